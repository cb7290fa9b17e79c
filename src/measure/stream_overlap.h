/* Time in which kernels overlap on one stream. A kernel may start early and wait for the one before it, so the
 * time that they share belongs to the one that started first. */
#ifndef KERNAV_MEASURE_STREAM_OVERLAP_H
#define KERNAV_MEASURE_STREAM_OVERLAP_H

#include "store/trace.h"

struct stream_overlaps;

const struct stream_overlaps *measure_stream_overlaps(const struct trace *trace);

/* The slice's range, less what earlier kernels of its stream cover. That of anything but a kernel stays whole. */
struct time_range stream_own_range(const struct stream_overlaps *overlaps, slice_id slice);

#endif
