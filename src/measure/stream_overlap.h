/* Time in which kernels overlap on one stream. A kernel may start early and wait for the one before it, so the
 * time that they share belongs to the one that started first. */
#ifndef KERNAV_MEASURE_STREAM_OVERLAP_H
#define KERNAV_MEASURE_STREAM_OVERLAP_H

#include "store/trace.h"

struct stream_overlaps;

const struct stream_overlaps *measure_stream_overlaps(const struct trace *trace);

/* Returns a kernel's range without the part that earlier kernels of its stream cover. For any other slice, it returns
 * the whole range. */
struct time_range stream_own_range(const struct stream_overlaps *overlaps, slice_id slice);

#endif
