/* XProf's HLO Op Stats: a row for each op of each program, summed over devices. Private to this folder. */
#ifndef KERNAV_ANALYSIS_OPS_HLO_ROWS_H
#define KERNAV_ANALYSIS_OPS_HLO_ROWS_H

#include "analysis/analysis.h"
#include "analysis/detail_cells.h"

enum hlo_grouping { HLO_BY_OP, HLO_BY_CATEGORY, HLO_BY_PROGRAM, HLO_BY_SCOPE, HLO_BY_REPEAT, HLO_BY_SOURCE };

/* An op, or a group of ops. A group has only a name, times, and the rates of its ops that hold no others. */
struct hlo_row {
    uint32_t op; /* NO_INDEX for a group */
    uint32_t group;
    int64_t rank;
    const char *name;
    const char *program_id;
    const char *program;
    const char *category;
    const char *text;
    const char *framework_op;
    const char *source;
    const char *shape;
    int64_t op_count;
    int64_t occurrences;
    int64_t total_ps;
    int64_t self_ps;
    int64_t total_ns;
    int64_t self_ns;
    int64_t rematerialized_ns;
    double average_ns;
    double average_self_ns;
    double share;
    double cumulative_share;
    double dma_stall;
    struct cell flops;
    struct cell model_flops;
    struct cell bytes_accessed;
    struct rate_cells rates;
    struct cell flop_rate; /* normalized */
    struct cell level_bandwidths[LEVEL_COUNT];
    struct bound_cells bound;
    double peak_flop_rate; /* for its model FLOPs, where its arithmetic is known */
    struct cell rematerialization;
    struct cell outside_compilation;
    struct cell autotuned; /* no profile holds it */

    struct op_cost cost; /* of all its runs */
    slice_id longest;    /* or NO_INDEX */
};

struct hlo_rows {
    const struct scope *scope;
    struct hlo_row *items; /* by rank */
    size_t count;
    int64_t device_time_ps;     /* what shares are of */
    int64_t self_ps;            /* of all rows */
    int64_t rematerialized_ps;  /* of all rows */
    int64_t uncovered_ns;       /* device work that names no op */
    const struct hlo_rows *ops; /* of a table of groups, with `group` set; else NULL */
};

struct hlo_rows *hlo_rows_of_scope(struct arena *arena, const struct scope *scope,
                                   const struct analysis_options *options);
struct hlo_rows *hlo_rows_group(struct arena *arena, struct hlo_rows *ops, enum hlo_grouping grouping);

/* Sorts rows that have their picoseconds, and fills in ranks, nanoseconds, averages and shares. */
void hlo_rows_rank(struct arena *scratch, struct hlo_rows *rows);

struct table hlo_table_create(struct arena *arena, const struct hlo_rows *rows, enum hlo_grouping grouping);
struct report *hlo_row_open(const struct table *table, size_t row, struct arena *arena);
void hlo_row_describe(const struct table *table, size_t row, struct buffer *lines);

#endif
