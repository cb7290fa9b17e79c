/* The tables behind the Ops pane's views. */
#ifndef KERNAV_ANALYSIS_OPS_OP_TABLES_H
#define KERNAV_ANALYSIS_OPS_OP_TABLES_H

#include "analysis/analysis.h"

extern const struct column_set hlo_op_column_set;
extern const struct column_set hlo_group_column_set;
extern const struct column_set fusion_member_column_set;
extern const struct column_set framework_op_column_set;

enum host_grouping {
    HOST_BY_OP,
    HOST_BY_SHAPE,
    HOST_BY_HOST_TIME,
    HOST_BY_ANNOTATION,
    HOST_BY_RUNTIME_CALL,
    HOST_BY_SLICE,
};

/* Host slices by name, with the device time that they launched. Adds its scalars and its main table. */
void framework_table_add(struct report *report, const struct scope *scope, enum host_grouping grouping,
                         const struct analysis_options *options);

/* The main table of ops_analysis, grouped by `group_by` whatever the options say. */
const struct table *op_table_of_scope(struct arena *arena, const struct scope *scope,
                                      const struct analysis_options *options, const char *group_by);

/* Whether the profile names the framework op of its kernels, as TensorFlow's does. */
bool trace_has_recorded_scopes(const struct trace *trace);

#endif
