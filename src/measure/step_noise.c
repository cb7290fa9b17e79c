/* The noise of a mean over steps: a confidence interval from how the steps of each kind scatter. */
#include "measure/step_mix.h"

enum {
    /* Steps have a rhythm, as with gradient accumulation, when runs of a few of them scatter less than chance allows.
     */
    LONGEST_RHYTHM = 16,
    FEWEST_BEATS = 3,
};

typedef VECTOR(double) deviation_list;

/* Student's t for 95%, to within 2%. */
static double t_quantile(double freedom)
{
    return 1.96 + 2.4 / freedom + 3 / pow(freedom, 2) + 5.3 / pow(freedom, 4);
}

/* Chance alone leaves a variance below this share of the true one once in a hundred times (Wilson and Hilferty). */
static double least_variance_by_chance(double freedom)
{
    const double spread = 2 / (9 * freedom);
    return pow(1 - spread - 2.33 * sqrt(spread), 3);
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
        if (beats.variance < single.variance * least_variance_by_chance(beats.freedom)) {
            return beats;
        }
    }
    return single;
}

/* Of one run's mean, as shares of it. */
struct mean_error {
    double standard; /* NAN when the steps are too few to tell */
    double freedom;
    double bias;
};

static struct mean_error error_of(struct arena *scratch, const struct weighted_steps *side, const int64_t *values)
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
    struct mean_error error = {NAN};
    if (rank_count && deviations.count >= kind_count + rank_count) {
        const struct scatter scatter = scatter_of(deviations, kind_count, rank_count);
        const double ranks = (double)rank_count;
        error = (struct mean_error){sqrt(scatter.variance * ranks * squared_shares) / mean,
                                    floor(scatter.freedom / ranks), scatter.bias};
    }
    arena_destroy(arena);
    return error;
}

/* The steps that count, each as a share of their mean. Empty unless they are all of one kind. */
static deviation_list shares_of_mean(struct arena *arena, const struct weighted_steps *side, const int64_t *values)
{
    deviation_list shares = {0};
    const double mean = (double)step_mix_mean(side, values);
    for (size_t index = 0; side->steps->kinds.count == 1 && index < side->steps->list.count; index++) {
        if (step_weight(side, &side->steps->list.items[index]) > 0) {
            VECTOR_PUSH(arena, &shares, (double)values[index] / mean);
        }
    }
    return shares;
}

/* Two recordings of the same steps of one program have their long steps in the same places, and those cancel in
 * the ratio. The noise of the ratio as a share of it; NAN unless the runs follow each other like that. */
static double noise_step_by_step(struct arena *arena, const struct step_mix *mix, const int64_t *const values[2])
{
    const deviation_list first = shares_of_mean(arena, &mix->sides[0], values[0]);
    const deviation_list second = shares_of_mean(arena, &mix->sides[1], values[1]);
    const double samples = floor((double)first.count / mix->sides[0].steps->trace->rank_count);
    if (first.count != second.count || samples < FEWEST_BEATS) {
        return NAN;
    }
    double apart = 0;
    double together = 0;
    for (size_t index = 0; index < first.count; index++) {
        apart += pow(first.items[index] - 1, 2) + pow(second.items[index] - 1, 2);
        together += pow(first.items[index] - second.items[index], 2);
    }
    return together < apart * least_variance_by_chance(samples - 1)
               ? t_quantile(samples - 1) * sqrt(together / (double)first.count / (samples - 1))
               : (double)NAN;
}

double step_mix_noise_percent(struct arena *scratch, const struct step_mix *mix, const int64_t *const values[2])
{
    struct arena *arena = arena_create(scratch);
    const double ratio =
        (double)step_mix_mean(&mix->sides[1], values[1]) / (double)step_mix_mean(&mix->sides[0], values[0]);
    const struct mean_error first = error_of(arena, &mix->sides[0], values[0]);
    const struct mean_error second = error_of(arena, &mix->sides[1], values[1]);
    /* Runs of one program scatter alike, so the steps of both tell how much. */
    const double by_chance =
        t_quantile(first.freedom + second.freedom) * hypot(first.standard, ratio * second.standard);
    const double apart = hypot(by_chance, hypot(first.bias, ratio * second.bias));
    const double together = ratio * noise_step_by_step(arena, mix, values);
    arena_destroy(arena);
    return 100 * fmin(apart, together);
}
