#include "measure/recurrence.h"

#include "base/map.h"
#include "base/sort.h"

#include <stdlib.h>

enum {
    CLOSE_SIZE_FACTOR = 2, /* most of a loader's waits vary by less */
    LIKE_SIZE_FACTOR = 4,  /* all of them do; a checkpoint among them is longer by more */
    FEWEST_FOR_RHYTHM = 3,
    FEWEST_FOR_FREQUENT = 4,
    FEWEST_IN_A_ROW = 3,
    FREQUENT_ONE_IN = 4,
    STEADY_PERCENT = 75, /* of the spacings agree, to that share of their length, over that share of the steps */
};

struct series {
    struct arena *scratch;
    struct incident *items;
    size_t count;
    size_t step_count;
};

static bool is_within(int64_t ns, int64_t typical_ns, int64_t factor)
{
    return ns / factor <= typical_ns && typical_ns / factor <= ns;
}

static integer_vector spacings_of(const struct series *series, int64_t typical_ns, int64_t factor)
{
    integer_vector spacings = {0};
    const struct incident *previous = NULL;
    for (const struct incident *incident = series->items; incident < series->items + series->count; incident++) {
        if (is_within(incident->ns, typical_ns, factor)) {
            if (previous) {
                VECTOR_PUSH(series->scratch, &spacings, (int64_t)(incident->position - previous->position));
            }
            previous = incident;
        }
    }
    return spacings;
}

static bool agrees(int64_t spacing, int64_t beat)
{
    return llabs(spacing - beat) * 100 <= beat * (100 - STEADY_PERCENT);
}

/* The usual spacing if it is steady; else 0. */
static int64_t steady_beat(const struct series *series, integer_vector spacings)
{
    if (spacings.count + 1 < FEWEST_FOR_RHYTHM) {
        return 0;
    }
    const int64_t beat = sort_for_lower_median(series->scratch, spacings.items, spacings.count);
    size_t agreeing = 0;
    for (size_t index = 0; index < spacings.count; index++) {
        agreeing += agrees(spacings.items[index], beat);
    }
    const bool steady = agreeing * 100 >= spacings.count * STEADY_PERCENT &&
                        (spacings.count + 2) * (size_t)beat * 100 >= series->step_count * STEADY_PERCENT;
    return steady ? beat : 0;
}

/* What is smaller than the loop's regular incidents is no more remarkable than they are. What is somewhat larger
 * belongs to them too, unless they keep a beat and it does not. */
static void mark_around(const struct series *series, int64_t typical_ns)
{
    const int64_t beat = steady_beat(series, spacings_of(series, typical_ns, CLOSE_SIZE_FACTOR));
    const integer_vector alike = spacings_of(series, typical_ns, LIKE_SIZE_FACTOR);
    const bool frequent =
        alike.count + 1 >= FEWEST_FOR_FREQUENT && (alike.count + 1) * FREQUENT_ONE_IN >= series->step_count;
    if (!beat && !frequent && !steady_beat(series, alike)) {
        return;
    }
    const struct incident *previous = NULL;
    for (struct incident *incident = series->items; incident < series->items + series->count; incident++) {
        const bool on_beat = !beat || !previous || (int64_t)(incident->position - previous->position) >= beat;
        const bool belongs = incident->ns / (on_beat ? LIKE_SIZE_FACTOR : CLOSE_SIZE_FACTOR) <= typical_ns;
        incident->recurs |= belongs;
        previous = belongs && is_within(incident->ns, typical_ns, LIKE_SIZE_FACTOR) ? incident : previous;
    }
}

/* A loop may have small incidents and large ones, so each round looks at those that are larger than the last. */
static void mark_regular(const struct series *series)
{
    int64_t *sizes = ARENA_ARRAY(series->scratch, int64_t, series->count);
    for (size_t index = 0; index < series->count; index++) {
        sizes[index] = series->items[index].ns;
    }
    sort_integers(series->scratch, sizes, series->count);
    for (size_t first = 0; first < series->count;) {
        const int64_t typical_ns = sizes[first + (series->count - first - 1) / 2];
        mark_around(series, typical_ns);
        while (first < series->count && sizes[first] / LIKE_SIZE_FACTOR <= typical_ns) {
            first++;
        }
    }
}

/* A loader's first wait comes before the first step, where no window shows it. Two more make a rhythm if they keep
 * the beat from there exactly, and the loop ends before another is due. */
static void mark_pair_in_step_with_start(const struct series *series)
{
    struct incident *items = series->items;
    if (series->count == FEWEST_FOR_RHYTHM - 1 && items[1].position == 2 * items[0].position && items[0].position > 1 &&
        FEWEST_FOR_RHYTHM * items[0].position >= series->step_count &&
        is_within(items[0].ns, items[1].ns, CLOSE_SIZE_FACTOR)) {
        items[0].recurs = items[1].recurs = true;
    }
}

/* Several in a row are a lasting change, unless the loop starts with them and is only warming up. */
static void mark_lasting(const struct series *series)
{
    struct incident *items = series->items;
    for (size_t first = 0, end = 1; first < series->count; first = end++) {
        while (end < series->count && items[end].position == items[end - 1].position + 1 &&
               is_within(items[end].ns, items[first].ns, LIKE_SIZE_FACTOR)) {
            end++;
        }
        for (size_t index = first; index < end; index++) {
            items[index].recurs |= end - first >= FEWEST_IN_A_ROW && items[first].position > 1;
        }
    }
}

static void mark_shared_causes(const struct series *series)
{
    struct map causes = {.arena = series->scratch};
    for (const struct incident *incident = series->items; incident < series->items + series->count; incident++) {
        map_put(&causes, incident->cause, map_get_or_put(&causes, incident->cause, 0) + 1);
    }
    for (struct incident *incident = series->items; incident < series->items + series->count; incident++) {
        incident->recurs |= incident->cause && map_get(&causes, incident->cause) > 1;
    }
}

void recurrence_mark(struct arena *scratch, struct incident *incidents, size_t count, size_t step_count)
{
    if (count == 0) {
        return;
    }
    const struct series series = {arena_create(scratch), incidents, count, step_count};
    mark_regular(&series);
    mark_pair_in_step_with_start(&series);
    mark_lasting(&series);
    mark_shared_causes(&series);
    arena_destroy(series.scratch);
}
