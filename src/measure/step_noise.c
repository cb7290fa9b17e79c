/* The noise of a mean over steps: a confidence interval from how the steps of each kind scatter. */
#include "measure/step_mix.h"

enum {
    /* Steps have a rhythm, as with gradient accumulation, when runs of a few of them scatter far less than single
     * ones do. With six runs, chance alone gives a tenth of the variance about once in a hundred times. */
    LONGEST_RHYTHM = 16,
    FEWEST_BEATS = 6,
    RHYTHM_VARIANCE_DIVISOR = 10,
};

typedef VECTOR(double) deviation_list;

/* Student's t for 95%, to within 2%. */
static double t_quantile(double freedom)
{
    return 1.96 + 2.4 / freedom + 3 / pow(freedom, 2) + 5.3 / pow(freedom, 4);
}

struct scatter {
    double variance; /* of one step, as a share of its kind's mean */
    double freedom;
    double bias; /* of the mean, from a last beat that is not whole */
};

static struct scatter scatter_of_beats(deviation_list deviations, size_t length)
{
    const size_t beats = deviations.count / length;
    double sum = 0;
    double squares = 0;
    for (size_t beat = 0; beat < beats; beat++) {
        double own = 0;
        for (size_t index = 0; index < length; index++) {
            own += deviations.items[beat * length + index];
        }
        sum += own;
        squares += own * own;
    }
    const double freedom = (double)beats - 1;
    return (struct scatter){fmax(0, squares - sum * sum / (double)beats) / freedom / (double)length, freedom,
                            fabs(sum) / (double)(beats * length)};
}

static struct scatter scatter_of(deviation_list deviations, size_t kind_count, size_t rank_count)
{
    struct scatter single = {.freedom = (double)(deviations.count - kind_count)};
    for (size_t index = 0; index < deviations.count; index++) {
        single.variance += deviations.items[index] * deviations.items[index] / single.freedom;
    }
    for (size_t length = 2; length <= LONGEST_RHYTHM && deviations.count / rank_count / length >= FEWEST_BEATS;
         length++) {
        const struct scatter beats = scatter_of_beats(deviations, length);
        if (beats.variance * RHYTHM_VARIANCE_DIVISOR < single.variance) {
            return beats;
        }
    }
    return single;
}

double step_mix_noise_percent(struct arena *scratch, const struct weighted_steps *side, const int64_t *values)
{
    struct arena *arena = arena_create(scratch);
    const struct step_times *steps = side->steps;
    double *means = ARENA_ARRAY(arena, double, steps->kinds.count);
    for (size_t index = 0; index < steps->list.count; index++) {
        const struct step_time *time = &steps->list.items[index];
        if (step_weight(side, time) > 0) {
            means[time->kind] += (double)values[index] / (double)steps->kinds.items[time->kind].count;
        }
    }
    size_t kind_count = 0;
    for (size_t kind = 0; kind < steps->kinds.count; kind++) {
        kind_count += means[kind] > 0;
    }
    deviation_list deviations = {0};
    double mean = 0;
    double squared_shares = 0;
    size_t rank_count = 0;
    uint32_t rank = NO_INDEX;
    for (size_t index = 0; index < steps->list.count; index++) {
        const struct step_time *time = &steps->list.items[index];
        const double share = step_weight(side, time) * means[time->kind];
        if (share > 0) {
            VECTOR_PUSH(arena, &deviations, (double)values[index] / means[time->kind] - 1);
            mean += share;
            squared_shares += share * share;
            rank_count += time->step->rank != rank;
            rank = time->step->rank;
        }
    }
    /* Ranks wait for each other, so the same step on all of them is one sample. */
    double noise = NAN;
    if (rank_count && deviations.count >= kind_count + rank_count) {
        const struct scatter scatter = scatter_of(deviations, kind_count, rank_count);
        const double ranks = (double)rank_count;
        noise = t_quantile(floor(scatter.freedom / ranks)) * sqrt(scatter.variance * ranks * squared_shares) / mean +
                scatter.bias;
    }
    arena_destroy(arena);
    return 100 * noise;
}
