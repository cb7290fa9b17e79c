/* The column sets of the reports that have no header of their own. */
#ifndef KERNAV_COMPARE_REPORTS_COLUMNS_H
#define KERNAV_COMPARE_REPORTS_COLUMNS_H

#include "analysis/analysis.h"

extern const struct column_set alignment_column_set;
extern const struct column_set sequence_column_set;
extern const struct column_set fusion_column_set;
extern const struct column_set run_column_set;
extern const struct column_set run_kernel_column_set;

#endif
