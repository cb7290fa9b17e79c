/* The SQLite export of Nsight Systems, in any of its schemas. */
#ifndef KERNAV_FORMATS_NSIGHT_SYSTEMS_DATABASE_H
#define KERNAV_FORMATS_NSIGHT_SYSTEMS_DATABASE_H

#include "formats/format.h"
#include "wire/database.h"

bool nsys_database_matches(const struct database *database);
void nsys_database_find_capture(struct arena *arena, struct source *source, struct capture *capture);
void nsys_database_read(const struct reading *reading, struct database *database);

#endif
