#include "compare/reports/columns.h"

#include "compare/gate.h"
#include "compare/reports/causes.h"
#include "compare/reports/details.h"

const struct column_set *const compare_column_sets[] = {
    &difference_column_set, &cause_column_set,    &named_total_column_set, &unpaired_column_set,
    &alignment_column_set,  &sequence_column_set, &fusion_column_set,      &member_column_set,
    &gate_column_set,       &run_column_set,      &run_kernel_column_set,  NULL,
};
