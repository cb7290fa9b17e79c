#include "formats/nsight/compute/report.h"
#include "formats/nsight/stats/reader.h"
#include "formats/nsight/systems/report.h"

/* The SQLite export of Nsight Systems is among sqlite_formats. */
const struct format *const nsight_formats[] = {&nsys_report_format, &nsys_stats_format, &ncu_report_format,
                                               &ncu_csv_format, NULL};
