/* How a kernel was launched, and what was measured of it, as detail, arguments and columns. */
#ifndef KERNAV_FORMATS_GPU_LAUNCH_H
#define KERNAV_FORMATS_GPU_LAUNCH_H

#include "base/vector.h"
#include "store/builder.h"

/* UNKNOWN where it was not recorded. Only the first of three sizes is needed. */
struct launch {
    int64_t grid[3]; /* in blocks */
    int64_t block[3];
    int64_t registers;
    int64_t shared_bytes;
};

#define LAUNCH_UNKNOWN ((struct launch){{UNKNOWN, UNKNOWN, UNKNOWN}, {UNKNOWN, UNKNOWN, UNKNOWN}, UNKNOWN, UNKNOWN})

/* Reads "(64, 1, 1)". A size that is missing or no number is UNKNOWN. */
void launch_parse_sizes(struct bytes text, int64_t sizes[3]);

/* AMD's grids count work-items; this makes them count blocks. */
void launch_count_blocks(struct launch *launch);
void launch_count_detail_blocks(struct detail *detail);
void launch_count_slice_blocks(struct builder *builder, slice_id slice);

/* Whether this HIP call takes its grid in work-items, which its kernel then repeats. All others take blocks. */
bool launch_call_counts_items(struct bytes call);

void launch_fill_detail(const struct launch *launch, struct detail *detail);

/* One adds a launch to raw arguments. The other, for their decoder, takes it off them and shows it. */
void launch_append(struct buffer *raw, const struct launch *launch);
void launch_visit_stored(struct bytes *raw, const struct args_visitor *visitor);

/* NAN where it was not measured. */
struct measurements {
    double occupancy_percent;
    double compute_percent;
    double memory_percent;
    double flops;
    double bytes;       /* to and from device memory */
    double peak_gflops; /* of the arithmetic that most of its FLOPs were in; may be 0 for unknown too */
};

void measurements_fill_detail(const struct measurements *measurements, struct detail *detail);

/* Does nothing with an unknown value. */
void launch_add_known_metric(struct builder *builder, slice_id slice, const char *name, double value);

#endif
