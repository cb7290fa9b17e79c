/* What Enter opens on a row of the framework op table or of the call tree. */
#ifndef KERNAV_ANALYSIS_OPS_OWNED_PARTS_H
#define KERNAV_ANALYSIS_OPS_OWNED_PARTS_H

#include "measure/ownership.h"
#include "table/report.h"

struct owned_parts {
    index_vector calls;
    index_vector work;
};

/* A row's calls, and the work under it. `inner_rows` flags further rows whose work is under it, or is NULL. */
struct owned_parts owned_parts_of(struct arena *arena, const struct ownership *ownership, uint32_t row,
                                  const bool *inner_rows);

/* Returns the events that a row stands for. They are its device work if the table is ranked by device time and the row
 * has some, and otherwise its calls. */
struct row_events owned_parts_events(const struct ownership *ownership, struct owned_parts parts, const char *title,
                                     bool by_device_time);

/* Adds a table of the row's calls and a table of its device work to the report. */
void owned_parts_add(struct report *report, const struct ownership *ownership, uint32_t row, const bool *inner_rows);

#endif
