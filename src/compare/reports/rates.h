/* FLOP/s, bytes/s and shares of the device's peak, for any set of a comparison's runs. */
#ifndef KERNAV_COMPARE_REPORTS_RATES_H
#define KERNAV_COMPARE_REPORTS_RATES_H

#include "compare/comparison.h"
#include "measure/costs.h"

struct rate_source;

/* NULL for METRIC_TIME, which needs none. */
const struct rate_source *rate_source_create(struct arena *arena, const struct comparison *comparison,
                                             const struct compare_options *options);

/* Start it zeroed. */
struct rate_sum {
    struct cost_sum costs;
    double percent_ns; /* each run's efficiency times its time */
    double rated_ns;
    bool estimated;
};

struct rates {
    struct cell flop_rate;
    struct cell bandwidth;
    struct cell efficiency;
};

/* A NULL source adds nothing. */
void rate_sum_add_row(struct rate_sum *sum, const struct rate_source *source, uint32_t side, const struct row *row);
struct rates rate_sum_rates(const struct rate_sum *sum);

/* Says how much of each side the metric is known for, and why it is not. */
void rates_add_notes(struct report *report, const struct rate_source *source);

/* Over all runs of a side. */
struct rates rates_of_side(const struct rate_source *source, uint32_t side);

#endif
