/* The fallback for a report that cannot be decoded: running NVIDIA's own `nsys export`, if that is on PATH. */
#ifndef KERNAV_FORMATS_NSIGHT_SYSTEMS_EXPORT_H
#define KERNAV_FORMATS_NSIGHT_SYSTEMS_EXPORT_H

#include "formats/format.h"

/* What a user would type to export the report. */
const char *nsys_export_command(const struct reading *reading);

/* Exports a temporary copy and reads the result; or fails the job with `obstacle` and the command. */
void nsys_export_and_read(const struct reading *reading, const char *obstacle);

#endif
