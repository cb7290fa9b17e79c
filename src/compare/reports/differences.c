#include "compare/reports/differences.h"

#include "base/job.h"
#include "base/parallel.h"
#include "base/sort.h"
#include "compare/reports/details.h"
#include "names/name_collisions.h"

enum {
    MOST_LABELLED = 12,
    DIFFERENCES_IN_PART = 4096,
    FURTHER_CHANGE_PERCENT = 3, /* more than a kernel's mean moves from one stretch of a steady run to the next */
};
enum surplus { SURPLUS_NONE, SURPLUS_STEPS, SURPLUS_OUTSIDE_STEPS, SURPLUS_DEVICES };

static enum surplus surplus_of(const struct comparison *comparison, const struct row *row)
{
    if (row_is_paired(row)) {
        return SURPLUS_NONE;
    }
    if (row->evidence == EVIDENCE_NO_DEVICE && comparison->sides[row->kind == ROW_ONLY_A].run_count) {
        return SURPLUS_DEVICES;
    }
    const uint32_t side = row->kind == ROW_ONLY_B;
    const struct kernel_run *run = row_run(comparison, row, side, 0);
    if (row->evidence == EVIDENCE_NO_STEP && run->step == NO_INDEX) {
        return SURPLUS_OUTSIDE_STEPS;
    }
    return run_is_surplus(&comparison->sides[side], run) ? SURPLUS_STEPS : SURPLUS_NONE;
}

static text_key difference_key(const struct comparison *comparison, const struct row *row)
{
    const enum surplus surplus = surplus_of(comparison, row);
    text_key key = key_mix(key_mix(row->kind, surplus), !surplus && row->evidence == EVIDENCE_NO_STRETCH);
    for (uint32_t side = 0; side < SIDE_COUNT && !surplus; side++) {
        for (uint32_t i = 0; i < row->count[side]; i++) {
            key = key_mix(key, row_signature(comparison, row, side, i)->label + side);
        }
    }
    return key;
}

/* "mul + 2 × add" */
static const char *label_of(struct arena *arena, const struct comparison *comparison, const struct row *row,
                            uint32_t side)
{
    if (row->count[side] < 2 || comparison->method == METHOD_NAME) {
        return row->count[side] ? row_signature(comparison, row, side, 0)->short_name : NULL;
    }
    struct buffer label = {.arena = arena};
    for (uint32_t i = 0, parts = 0; i < row->count[side]; parts++) {
        const char *name = row_signature(comparison, row, side, i)->short_name;
        buffer_append_text(&label, i ? " + " : "");
        if (parts == MOST_LABELLED) {
            buffer_format(&label, "%u more", row->count[side] - i);
            break;
        }
        const uint32_t first = i;
        while (i < row->count[side] && strcmp(row_signature(comparison, row, side, i)->short_name, name) == 0) {
            i++;
        }
        if (i - first > 1) {
            buffer_format(&label, "%u × ", i - first);
        }
        buffer_append_text(&label, name);
    }
    return buffer_text(&label);
}

static void name_difference(struct arena *arena, const struct comparison *comparison, struct difference *difference)
{
    static const char *const surplus_names[] = {[SURPLUS_STEPS] = "(further steps)",
                                                [SURPLUS_OUTSIDE_STEPS] = "(outside the steps)",
                                                [SURPLUS_DEVICES] = "(further devices)"};
    const struct row *row = difference->example;
    const enum surplus surplus = surplus_of(comparison, row);
    difference->kind_name = row_kind_name(row->kind);
    difference->reason = row->reason;
    difference->confidence = row->confidence;
    if (surplus) {
        const uint32_t side = row->kind == ROW_ONLY_B;
        difference->names[side] = difference->labels[side] = surplus_names[surplus];
        difference->cause = CAUSE_SURPLUS;
        return;
    }
    for (uint32_t side = 0; side < SIDE_COUNT; side++) {
        difference->labels[side] = label_of(arena, comparison, row, side);
        if (row->count[side]) {
            difference->names[side] = row_main_signature(comparison, row, side)->name;
        }
    }
    difference->kernel_class = details_class(comparison, row);
    difference->class_name = kernel_class_name(difference->kernel_class);
}

/* "gemm bf16 128x64 → 256x128" says the words that both begin with once. */
static const char *after_shared_words(const char *a, const char *b)
{
    size_t shared = 0;
    for (size_t at = 0; a[at] && a[at] == b[at]; at++) {
        shared = a[at] == ' ' ? at + 1 : shared;
    }
    return strstr(a, " + ") || strstr(b, " + ") || strstr(b, " × ") ? b : b + shared;
}

static void title_difference(struct arena *arena, struct difference *difference)
{
    const char *a = difference->labels[SIDE_A];
    const char *b = difference->labels[SIDE_B];
    if (!a || !b) {
        difference->title = arena_format(arena, "%s only: %s", a ? "A" : "B", a ? a : b);
    } else {
        /* Each trace tells its own kernels apart, so one kernel can have two short names. */
        const uint32_t *counts = difference->example->count;
        const bool same = strcmp(a, b) == 0 || (counts[SIDE_A] == 1 && counts[SIDE_B] == 1 &&
                                                strcmp(difference->names[SIDE_A], difference->names[SIDE_B]) == 0);
        difference->title = same ? a : arena_format(arena, "%s → %s", a, after_shared_words(a, b));
    }
    const int64_t *calls = difference->calls;
    difference->call_counts =
        calls[SIDE_A] == calls[SIDE_B]
            ? arena_format(arena, "%s", format_count(calls[SIDE_A]).text)
            : arena_format(arena, "%s → %s", format_count(calls[SIDE_A]).text, format_count(calls[SIDE_B]).text);
}

static int64_t distance(const int64_t ns[SIDE_COUNT])
{
    return max_i64(ns[SIDE_A] - ns[SIDE_B], ns[SIDE_B] - ns[SIDE_A]);
}

/* NAN unless both sides have the same few steps paired. */
static double paired_steps(const struct comparison *comparison)
{
    const struct side *sides = comparison->sides;
    const uint32_t steps = sides[SIDE_A].step_count - sides[SIDE_A].surplus_step_count;
    const bool alike = steps == sides[SIDE_B].step_count - sides[SIDE_B].surplus_step_count;
    return alike && steps > 1 && !comparison->unrelated ? steps : (double)NAN;
}

struct tallying {
    struct arena *scratch;
    const struct comparison *comparison;
    const struct rate_source *rates;
    const double *run_times[SIDE_COUNT]; /* in the headline; NULL without one */
    int64_t *times[SIDE_COUNT];          /* room for those of one difference's rows */
};

/* Returns the row's time. */
static int64_t add_runs(struct difference *difference, const struct tallying *tallying, const struct row *row,
                        uint32_t side)
{
    const struct side *own = &tallying->comparison->sides[side];
    const double *run_times = tallying->run_times[side];
    int64_t ns = 0;
    for (uint32_t member = 0; member < row->count[side]; member++) {
        const struct kernel_run *run = row_run(tallying->comparison, row, side, member);
        difference->calls[side] += run->calls;
        difference->headline_ns[side] += run_times ? run_times[run - own->runs] : 0;
        ns += run_times ? run_own_ns(own, run) : run->ns;
    }
    difference->ns[side] += ns;
    difference->recorded_ns[side] += row->ns[side];
    return ns;
}

/* The aligned calls may agree while those of further steps, which the headline counts, do not. */
static bool further_steps_differ(const struct comparison *comparison, const struct difference *difference)
{
    const double ratio = difference->headline_ns[SIDE_B] / difference->headline_ns[SIDE_A];
    const double aligned_ratio = (double)difference->ns[SIDE_B] / (double)difference->ns[SIDE_A];
    return (comparison->sides[SIDE_A].surplus_step_count || comparison->sides[SIDE_B].surplus_step_count) &&
           100 * (fabs(ratio - 1) - fabs(aligned_ratio - 1)) > FURTHER_CHANGE_PERCENT;
}

static struct difference add_up(const struct tallying *tallying, const uint32_t *rows, size_t count)
{
    const struct comparison *comparison = tallying->comparison;
    struct difference difference = {.repeats = (int64_t)count, .example = &comparison->rows[rows[0]]};
    struct rate_sum sums[SIDE_COUNT] = {0};
    for (size_t i = 0; i < count; i++) {
        const struct row *row = &comparison->rows[rows[i]];
        difference.example = distance(row->ns) > distance(difference.example->ns) ? row : difference.example;
        for (uint32_t side = 0; side < SIDE_COUNT; side++) {
            tallying->times[side][i] = add_runs(&difference, tallying, row, side);
            rate_sum_add_row(&sums[side], tallying->rates, side, row);
        }
    }
    const bool paired = row_is_paired(difference.example);
    difference.spread = spread_of(tallying->scratch, tallying->times, count);
    difference.spread.noise = difference.spread.noise && !further_steps_differ(comparison, &difference);
    difference.delta_ns = difference.ns[SIDE_B] - difference.ns[SIDE_A];
    difference.change_percent = paired ? percent_of(difference.delta_ns, difference.ns[SIDE_A]) : (double)NAN;
    if (paired) {
        difference.faster =
            difference.spread.noise || !difference.delta_ns ? "=" : side_letter(difference.delta_ns < 0);
    }
    for (uint32_t side = 0; side < SIDE_COUNT; side++) {
        difference.rates[side] = rate_sum_rates(&sums[side]);
    }
    return difference;
}

static int by_rank(const void *first, const void *second, const void *context)
{
    (void)context;
    const struct difference *a = first;
    const struct difference *b = second;
    const int surplus = COMPARE_VALUES(a->cause == CAUSE_SURPLUS, b->cause == CAUSE_SURPLUS);
    const int size = COMPARE_VALUES(distance(b->ns), distance(a->ns));
    return surplus ? surplus : size ? size : COMPARE_VALUES(b->ns[SIDE_A], a->ns[SIDE_A]);
}

static void resolve_name_collisions(struct arena *arena, struct arena *scratch, struct differences *differences)
{
    struct labelled_name *names = ARENA_ARRAY(scratch, struct labelled_name, differences->count);
    for (size_t i = 0; i < differences->count; i++) {
        struct difference *difference = &differences->items[i];
        const uint32_t side = row_leading_side(difference->example);
        names[i] = (struct labelled_name){&difference->title, names_demangle(scratch, difference->names[side])};
    }
    name_collisions_resolve(arena, names, differences->count);
}

static void set_step_times(struct difference *difference, const struct comparison *comparison,
                           const struct headline *headline)
{
    const struct side *sides = comparison->sides;
    const bool counts = difference->headline_ns[SIDE_A] > 0 || difference->headline_ns[SIDE_B] > 0;
    const bool per_step = headline && headline_is_per_step(headline) && counts;
    for (uint32_t side = 0; side < SIDE_COUNT; side++) {
        difference->step_ns[side] = per_step ? difference->headline_ns[side] : (double)NAN;
    }
    difference->step_delta_ns = sides[SIDE_A].step_count > 1 || sides[SIDE_B].step_count > 1
                                    ? difference->step_ns[SIDE_B] - difference->step_ns[SIDE_A]
                                    : (double)NAN;
    const int64_t recorded_delta_ns = difference->recorded_ns[SIDE_B] - difference->recorded_ns[SIDE_A];
    difference->paired_step_delta_ns =
        difference->cause == CAUSE_SURPLUS ? (double)NAN : (double)recorded_delta_ns / paired_steps(comparison);
}

/* The rows of each difference lie together in `rows`. */
struct grouped_rows {
    struct arena *arena;
    struct tallying tallying;
    const struct headline *headline;
    const uint32_t *rows;
    const uint32_t *firsts; /* of each difference, and then the end of the last */
    struct difference *differences;
};

static void make_differences(void *context, size_t begin, size_t end)
{
    const struct grouped_rows *grouped = context;
    const struct comparison *comparison = grouped->tallying.comparison;
    const uint32_t *firsts = grouped->firsts;
    struct arena *arena = arena_create(grouped->arena);
    struct tallying tallying = grouped->tallying;
    tallying.scratch = arena_create(arena);
    for (uint32_t side = 0; side < SIDE_COUNT; side++) {
        tallying.times[side] = arena_resize(tallying.scratch, NULL, firsts[end] - firsts[begin], sizeof(int64_t));
    }
    for (size_t i = begin; i < end; i++) {
        struct difference *difference = &grouped->differences[i];
        *difference = add_up(&tallying, grouped->rows + firsts[i], firsts[i + 1] - firsts[i]);
        name_difference(arena, comparison, difference);
        title_difference(arena, difference);
        set_step_times(difference, comparison, grouped->headline);
    }
    arena_destroy(tallying.scratch);
}

struct differences *differences_find(struct arena *arena, const struct comparison *comparison,
                                     const struct headline *headline, const struct rate_source *rates)
{
    struct arena *scratch = arena_create(arena);
    const uint32_t row_count = comparison->row_count;
    struct map indexes = {.arena = scratch};
    int64_t *groups = ARENA_ARRAY(scratch, int64_t, row_count);
    uint32_t *firsts = ARENA_ARRAY(scratch, uint32_t, row_count + 1);
    for (uint32_t i = 0; i < row_count; i++) {
        job_check_every(i);
        groups[i] = map_get_or_put(&indexes, difference_key(comparison, &comparison->rows[i]), (uint32_t)indexes.count);
        firsts[groups[i] + 1]++;
    }
    const size_t count = indexes.count;
    for (size_t i = 0; i < count; i++) {
        firsts[i + 1] += firsts[i];
    }
    struct differences *differences = ARENA_NEW(arena, struct differences);
    *differences = (struct differences){comparison, arena_resize(arena, NULL, count, sizeof(struct difference)), count};
    struct grouped_rows grouped = {
        .arena = arena,
        .tallying = {.comparison = comparison, .rates = rates},
        .headline = headline,
        .rows = sort_order(scratch, groups, row_count),
        .firsts = firsts,
        .differences = differences->items,
    };
    for (uint32_t side = 0; side < SIDE_COUNT && headline; side++) {
        grouped.tallying.run_times[side] = headline_run_times(scratch, comparison, headline, side);
    }
    parallel_run_stretches(count, DIFFERENCES_IN_PART, make_differences, &grouped);
    arena_clear(scratch);
    sort_items(scratch, differences->items, count, sizeof(struct difference), by_rank, NULL);
    resolve_name_collisions(arena, scratch, differences);
    arena_destroy(scratch);
    return differences;
}
