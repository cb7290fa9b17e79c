#include "formats/common/chains.h"

#include "base/job.h"
#include "base/sort.h"

void chains_finish(struct arena *arena, chain_points *points, struct builder *builder)
{
    SORT_BY(arena, points->items, points->count, RISING(key), RISING(end.time), RISING(role));
    for (size_t i = 1; i < points->count; i++) {
        job_check_every(i);
        const struct chain_point *from = &points->items[i - 1];
        const struct chain_point *to = &points->items[i];
        if (from->key == to->key && from->role != CHAIN_ENDS && to->role != CHAIN_STARTS) {
            builder_add_flow(builder, from->end, to->end);
        }
    }
    VECTOR_RELEASE(arena, points);
}
