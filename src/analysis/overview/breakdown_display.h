/* The columns, chart and words that show where a device's time went. */
#ifndef KERNAV_ANALYSIS_OVERVIEW_BREAKDOWN_DISPLAY_H
#define KERNAV_ANALYSIS_OVERVIEW_BREAKDOWN_DISPLAY_H

#include "measure/device_time.h"
#include "table/report.h"

/* Why nothing is measured, and what to do about it. */
const char *breakdown_empty_reason(const struct scope *scope);

/* One bar of a CHART_SHARES. */
struct chart_series breakdown_bar(struct arena *arena, const char *name, const struct breakdown *parts);

/* "compute 56% · exposed communication 9% · copies 4% · idle 31%", without the parts that are 0. */
void breakdown_append_shares(struct buffer *buffer, const struct breakdown *parts);

/* The columns of a row struct's `struct breakdown parts`. */
column_value breakdown_overlap_cell;
/* clang-format off */
#define BREAKDOWN_COLUMNS(type)                                                                                    \
    {.id = "compute", .title = "Compute", .unit = UNIT_NS, .priority = 1, COLUMN_MEMBER(type, parts.compute_ns),   \
     .help = "Time in which a kernel or op other than a collective ran"},                                          \
    {.id = "exposed_communication", .title = "Exposed", .unit = UNIT_NS, .priority = 2,                            \
     COLUMN_MEMBER(type, parts.exposed_communication_ns), .help = "Exposed communication: time in collectives while no compute ran"}, \
    {.id = "copy", .title = "Copies", .unit = UNIT_NS, .priority = 3, COLUMN_MEMBER(type, parts.copy_ns),          \
     .help = "Time in which only memory copies and fills ran, or an op waited for one"},                                  \
    {.id = "idle", .title = "Idle", .unit = UNIT_NS, .priority = 2, COLUMN_MEMBER(type, parts.idle_ns),            \
     .help = "Time in which the device ran nothing"},                                                                              \
    {.id = "communication", .title = "Communication", .unit = UNIT_NS, .flags = COLUMN_HIDDEN,                     \
     COLUMN_MEMBER(type, parts.communication_ns), .help = "All time in collectives, whether or not compute overlapped it"},                   \
    {.id = "overlap", .title = "Overlap", .unit = UNIT_PERCENT, .priority = 5, .value = breakdown_overlap_cell,  \
     .argument = offsetof(type, parts), .help = "The share of communication time that overlapped with compute"}
/* clang-format on */

#endif
