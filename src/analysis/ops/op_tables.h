/* The tables behind the Ops pane's views. */
#ifndef KERNAV_ANALYSIS_OPS_OP_TABLES_H
#define KERNAV_ANALYSIS_OPS_OP_TABLES_H

#include "analysis/analysis.h"
#include "analysis/detail_cells.h"

extern const struct column_set hlo_op_column_set;
extern const struct column_set hlo_group_column_set;
extern const struct column_set framework_op_column_set;
extern const struct column_set model_group_column_set;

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

/* The same for the parts of the model, or its layers. */
void model_groups_add(struct report *report, const struct scope *scope, bool by_layer);

/* What the charts and the roofline show of an HLO op, a framework op or a kernel. */
struct op_figures {
    const char *name;
    const char *shapes; /* these three may be NULL */
    const char *category;
    const char *text;
    int64_t rank;
    int64_t self_ns;
    double share;
    struct rate_cells rates;
    struct cell roof_flop_rate; /* normalized as the peak is, where that is known */
    struct bound_cells bound;
    double peak_flop_rate;
    struct cell rematerialization;
    struct cell outside_compilation;
    bool wrapper;
    uint32_t row; /* in the table */
};

struct op_list {
    const struct table *table;
    struct op_figures *items; /* the table's rows that pass the filter, by rank */
    size_t count;
};

/* The ops of ops_analysis in the trace's default grouping, or framework ops by shape. */
struct op_list op_list_of_scope(struct arena *arena, const struct scope *scope, const struct analysis_options *options,
                                bool by_shape);

#endif
