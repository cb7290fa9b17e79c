#include "measure/recurrence.h"

#include "base/map.h"
#include "base/sort.h"

#include <stdlib.h>

enum {
    LIKE_SIZE_FACTOR = 4, /* a loader's waits vary by less; a checkpoint among them is longer by more */
    FEWEST_FOR_RHYTHM = 3,
    FEWEST_FOR_FREQUENT = 4,
    FREQUENT_ONE_IN = 4,
    STEADY_PERCENT = 75, /* of the spacings agree, to that share of their length, over that share of the steps */
};

static bool has_like_size(int64_t ns, int64_t typical_ns)
{
    return ns / LIKE_SIZE_FACTOR <= typical_ns && typical_ns / LIKE_SIZE_FACTOR <= ns;
}

static bool is_steady(struct arena *scratch, integer_vector *spacings, size_t step_count)
{
    if (spacings->count + 1 < FEWEST_FOR_RHYTHM) {
        return false;
    }
    const int64_t usual = sort_for_lower_median(scratch, spacings->items, spacings->count);
    size_t agreeing = 0;
    for (size_t index = 0; index < spacings->count; index++) {
        agreeing += llabs(spacings->items[index] - usual) * 100 <= usual * (100 - STEADY_PERCENT);
    }
    return agreeing * 100 >= spacings->count * STEADY_PERCENT &&
           (spacings->count + 2) * (size_t)usual * 100 >= step_count * STEADY_PERCENT;
}

void recurrence_mark(struct arena *scratch, struct incident *incidents, size_t count, size_t step_count)
{
    if (count == 0) {
        return;
    }
    struct arena *arena = arena_create(scratch);
    struct map causes = {.arena = arena};
    int64_t *sizes = ARENA_ARRAY(arena, int64_t, count);
    for (size_t index = 0; index < count; index++) {
        sizes[index] = incidents[index].ns;
        map_put(&causes, incidents[index].cause, map_get_or_put(&causes, incidents[index].cause, 0) + 1);
    }
    const int64_t typical_ns = sort_for_lower_median(arena, sizes, count);
    integer_vector spacings = {0};
    const struct incident *previous = NULL;
    for (const struct incident *incident = incidents; incident < incidents + count; incident++) {
        if (has_like_size(incident->ns, typical_ns)) {
            if (previous) {
                VECTOR_PUSH(arena, &spacings, (int64_t)(incident->position - previous->position));
            }
            previous = incident;
        }
    }
    const size_t alike = spacings.count + 1;
    const bool frequent = alike >= FEWEST_FOR_FREQUENT && alike * FREQUENT_ONE_IN >= step_count;
    const bool regular = frequent || is_steady(arena, &spacings, step_count);
    for (struct incident *incident = incidents; incident < incidents + count; incident++) {
        /* What is smaller than the loop's regular incidents is no more remarkable than they are. */
        incident->recurs = (regular && incident->ns / LIKE_SIZE_FACTOR <= typical_ns) ||
                           (incident->cause && map_get(&causes, incident->cause) > 1);
    }
    arena_destroy(arena);
}
