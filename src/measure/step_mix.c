#include "measure/step_mix.h"

#include "base/sort.h"

enum {
    /* A step's time grows about as fast as its size, so sizes this close differ by less than most limits. */
    NEAR_SIZE_PERCENT = 2,
    /* Between two sizes within this factor, time is close to a straight line. */
    WIDEST_BRACKET = 2,
    MOST_LEFT_OUT_PERCENT = 50,
};

/* The tokens that a step computes, or UNKNOWN. */
static int64_t size_of(const struct step_kind *kind)
{
    return step_phase_has_prompts(kind->phase) ? kind->token_count : kind->batch_size;
}

static int compare_by_size(const void *first, const void *second, const void *context)
{
    (void)context;
    const struct step_kind *a = *(const struct step_kind *const *)first;
    const struct step_kind *b = *(const struct step_kind *const *)second;
    return a->phase != b->phase       ? COMPARE_VALUES(a->phase, b->phase)
           : size_of(a) != size_of(b) ? COMPARE_VALUES(size_of(a), size_of(b))
                                      : step_kind_compare(a, b);
}

typedef VECTOR(const struct step_kind *) kind_list;

/* Those that have a step that sets the pace, by phase and size. */
static kind_list paced_kinds(struct arena *scratch, const struct step_times *steps)
{
    kind_list kinds = {0};
    for (size_t index = 0; index < steps->kinds.count; index++) {
        if (steps->kinds.items[index].count) {
            VECTOR_PUSH(scratch, &kinds, &steps->kinds.items[index]);
        }
    }
    sort_items(scratch, kinds.items, kinds.count, sizeof(*kinds.items), compare_by_size, NULL);
    return kinds;
}

/* At most two kinds whose weighted mean stands for another. */
struct stand_in {
    const struct step_kind *kinds[2];
    double second_share;
};

static bool has_size_in_phase(const struct step_kind *kind, enum step_phase phase)
{
    return kind && kind->phase == phase && size_of(kind) > 0;
}

static struct stand_in find_stand_in(kind_list others, const struct step_kind *kind)
{
    size_t place = 0;
    BISECT(place, others.count, compare_by_size(&others.items[middle], &kind, NULL) < 0);
    const struct step_kind *below = place ? others.items[place - 1] : NULL;
    const struct step_kind *above = place < others.count ? others.items[place] : NULL;
    if (above && step_kind_compare(above, kind) == 0) {
        return (struct stand_in){{above}};
    }
    const double size = (double)size_of(kind);
    const double lower = has_size_in_phase(below, kind->phase) ? (double)size_of(below) : (double)NAN;
    const double upper = has_size_in_phase(above, kind->phase) ? (double)size_of(above) : (double)NAN;
    if (lower < upper && upper <= WIDEST_BRACKET * lower) {
        return (struct stand_in){{below, above}, (size - lower) / (upper - lower)};
    }
    const double reach = size * NEAR_SIZE_PERCENT / 100;
    return (struct stand_in){{size - lower <= reach ? below : upper - size <= reach ? above : NULL}};
}

static bool agree_where_known(int64_t a, int64_t b)
{
    return a == UNKNOWN || b == UNKNOWN || a == b;
}

/* One trace may tell less of its steps than the other. */
static bool may_be_same(const struct step_kind *a, const struct step_kind *b)
{
    return (a->phase == PHASE_UNKNOWN || b->phase == PHASE_UNKNOWN || a->phase == b->phase) &&
           agree_where_known(a->batch_size, b->batch_size) && agree_where_known(a->token_count, b->token_count);
}

/* `counts` holds, for each kind, how many steps of the mix it stands for. NULL is the run's own mix. */
static struct weighted_steps weigh(struct arena *arena, const struct step_times *steps, const double *counts)
{
    double *repeats = ARENA_ARRAY(arena, double, steps->kinds.count);
    double mix_count = 0;
    double whole_ns = 0;
    double left_out_ns = 0;
    size_t used = 0;
    size_t last_used = 0;
    for (size_t index = 0; index < steps->kinds.count; index++) {
        const struct step_kind *kind = &steps->kinds.items[index];
        const double count = counts ? counts[index] : (double)kind->count;
        whole_ns += (double)kind->total_ns;
        if (count > 0) {
            repeats[index] = count / (double)kind->count;
            mix_count += count;
            used++;
            last_used = index;
        } else {
            left_out_ns += (double)kind->total_ns;
        }
    }
    /* The mean of one kind needs no weights, and so is not rounded. */
    if (used == 1) {
        repeats[last_used] = 1;
        mix_count = (double)steps->kinds.items[last_used].count;
    }
    return (struct weighted_steps){steps, repeats, round_to_i64(mix_count),
                                   left_out_ns > 0 ? 100 * left_out_ns / whole_ns : 0};
}

struct step_mix step_mix_of(struct arena *arena, const struct step_times *first, const struct step_times *second)
{
    struct arena *scratch = arena_create(arena);
    const kind_list own = paced_kinds(scratch, first);
    const kind_list others = paced_kinds(scratch, second);
    double *first_counts = ARENA_ARRAY(scratch, double, first->kinds.count);
    double *second_counts = ARENA_ARRAY(scratch, double, second->kinds.count);
    struct step_mix mix = {.match = MIX_UNLIKE};
    for (size_t index = 0; index < own.count; index++) {
        const struct step_kind *kind = own.items[index];
        const bool sole = own.count == 1 && others.count == 1 && may_be_same(kind, others.items[0]);
        const struct stand_in stand_in = sole ? (struct stand_in){{others.items[0]}} : find_stand_in(others, kind);
        if (!stand_in.kinds[0]) {
            continue;
        }
        mix.match = MIX_ALIKE;
        mix.estimated = mix.estimated || (!sole && step_kind_compare(kind, stand_in.kinds[0]) != 0);
        first_counts[kind - first->kinds.items] = (double)kind->count;
        second_counts[stand_in.kinds[0] - second->kinds.items] += (double)kind->count * (1 - stand_in.second_share);
        if (stand_in.kinds[1]) {
            second_counts[stand_in.kinds[1] - second->kinds.items] += (double)kind->count * stand_in.second_share;
        }
    }
    mix.sides[0] = weigh(arena, first, mix.match == MIX_UNLIKE ? NULL : first_counts);
    mix.sides[1] = weigh(arena, second, mix.match == MIX_UNLIKE ? NULL : second_counts);
    if (fmin(mix.sides[0].left_out_percent, mix.sides[1].left_out_percent) > MOST_LEFT_OUT_PERCENT) {
        mix.match = MIX_SCANT;
    }
    arena_destroy(scratch);
    return mix;
}

int64_t step_mix_mean(const struct weighted_steps *side, const int64_t *values)
{
    double sum = 0;
    for (size_t index = 0; index < side->steps->list.count; index++) {
        const struct step_time *time = &side->steps->list.items[index];
        sum += time->sets_pace ? side->repeats[time->kind] * (double)values[index] : 0;
    }
    return round_to_i64(sum) / side->count;
}
