/* Joins the calls of a job into collectives, and links its clocks on the way. */
#ifndef KERNAV_MEASURE_MATCHING_MATCHER_H
#define KERNAV_MEASURE_MATCHING_MATCHER_H

#include "measure/matching/calls.h"
#include "measure/matching/clock_links.h"

struct matching {
    struct job_calls job;
    const uint32_t *collective_of; /* for each call, the id of one call that stands for all of its collective */
    const struct clock_link *clocks;
};

struct matching matcher_run(struct arena *arena, const struct trace *const *traces, size_t count);

#endif
