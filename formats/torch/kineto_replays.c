/* Notices graph replays whose names ROCm's profiler has put on the wrong times. The names of a model's kernels repeat
 * with its layers. Where they do so in the order of the file but not in that of time, the two do not belong together.
 */
#include "formats/torch/kineto.h"

#include "base/job.h"
#include "base/sort.h"

/* One pair of kernels that is swapped makes up to three new pairs of neighbours, and is no cause for a warning. */
enum { FEWEST_NEW_NEIGHBOURS = 8 };

struct replayed {
    int64_t correlation;
    int64_t start;
    uint32_t track;
    string_id name;
};

static int compare_streams(const void *a, const void *b, const void *context)
{
    (void)context;
    const struct replayed *first = a;
    const struct replayed *second = b;
    return first->correlation != second->correlation ? COMPARE_VALUES(first->correlation, second->correlation)
                                                     : COMPARE_VALUES(first->track, second->track);
}

static int compare_starts(const void *a, const void *b, const void *context)
{
    const int order = compare_streams(a, b, context);
    return order ? order : COMPARE_VALUES(((const struct replayed *)a)->start, ((const struct replayed *)b)->start);
}

static size_t count_distinct_neighbours(struct arena *arena, const struct replayed *kernels, size_t count)
{
    struct map pairs = {.arena = arena};
    for (size_t i = 1; i < count; i++) {
        job_check_every(i);
        if (compare_streams(&kernels[i - 1], &kernels[i], NULL) == 0) {
            map_put(&pairs, map_pair(kernels[i - 1].name, kernels[i].name), true);
        }
    }
    return pairs.count;
}

void kineto_check_replays(struct kineto *kineto)
{
    if (!kineto->has_hip_graphs) {
        return;
    }
    struct arena *arena = arena_create(kineto->arena);
    VECTOR(struct replayed) kernels = {0};
    for (size_t i = 0; i < kineto->work.count; i++) {
        job_check_every(i);
        const struct slice_input input = builder_slice(kineto->builder, kineto->work.items[i].slice);
        if (input.flags & SLICE_FROM_GRAPH && input.kind == KIND_KERNEL) {
            VECTOR_PUSH(arena, &kernels,
                        (struct replayed){kineto->work.items[i].correlation, input.start, input.track, input.name});
        }
    }
    sort_items(arena, kernels.items, kernels.count, sizeof(*kernels.items), compare_streams, NULL);
    const size_t in_file = count_distinct_neighbours(arena, kernels.items, kernels.count);
    sort_items(arena, kernels.items, kernels.count, sizeof(*kernels.items), compare_starts, NULL);
    const size_t in_time = count_distinct_neighbours(arena, kernels.items, kernels.count);
    if (in_time >= in_file + max_size(FEWEST_NEW_NEIGHBOURS, in_file / 2)) {
        builder_warn(
            kineto->builder, WARNING_MISPLACED_NAMES,
            "the kernel names of its graph replays repeat in the order of the file but not in time, so ROCm has put "
            "them on the wrong times; the sum is right, but times by kernel, op, part and layer are not");
    }
    arena_destroy(arena);
}
