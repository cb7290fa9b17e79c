/* A slice's detail and its costs, as cells and as text. */
#ifndef KERNAV_ANALYSIS_DETAIL_CELLS_H
#define KERNAV_ANALYSIS_DETAIL_CELLS_H

#include "measure/roof.h"
#include "table/table.h"

/* The recorded launch parameters, and the like; unknown where the detail lacks them. */
/* `parameter` is DETAIL_GRID, DETAIL_BLOCK, DETAIL_REGISTERS or DETAIL_SHARED_BYTES. */
struct cell detail_launch_cell(const struct detail *detail, uint32_t parameter);

/* "[[8,128],[]]" of "float,Scalar" as people write it: "[8,128] float". Nothing without shapes. */
void detail_append_shapes(struct buffer *buffer, const struct trace *trace, const struct detail *detail);

/* Rates, and the resource that bounds them, as members of a table's row. */
struct rate_cells {
    struct cell flop_rate; /* of model FLOPs */
    struct cell memory_bandwidth;
    struct cell intensity;
};

struct rate_cells rate_cells_of(struct cost_rates rates);

struct bound_cells {
    struct cell resource;
    struct cell share;
};

/* Both are unknown unless the resource is known. */
struct bound_cells bound_cells_of(struct roof_use use);

/* Adds to a row's description. It calls the resource a bound only if the row comes near its peak. */
void bound_cells_describe(struct buffer *lines, const struct bound_cells *bound);

#endif
