#include "base/parallel_lists.h"

#include "base/job.h"

struct scan {
    stretch_scan *scan;
    void *context;
    char *results;
    size_t result_size;
};

static void scan_stretch(void *context, size_t begin, size_t end)
{
    const struct scan *scan = context;
    scan->scan(scan->context, begin, end,
               scan->results + begin / parallel_part_size(STRETCH_ITEMS) * scan->result_size);
}

struct stretch_results parallel_scan(struct arena *arena, size_t count, size_t result_size, stretch_scan *scan,
                                     void *context)
{
    const size_t size = parallel_part_size(STRETCH_ITEMS);
    const size_t stretch_count = (count + size - 1) / size;
    struct scan whole = {scan, context, arena_allocate(arena, stretch_count, result_size), result_size};
    parallel_run_stretches(count, STRETCH_ITEMS, scan_stretch, &whole);
    return (struct stretch_results){whole.results, stretch_count};
}

struct choice {
    stretch_choice *choose;
    const void *context;
    uint32_t *chosen;
};

static void choose_in_stretch(void *context, size_t begin, size_t end, void *result)
{
    const struct choice *choice = context;
    *(size_t *)result = choice->choose(choice->context, (uint32_t)begin, (uint32_t)end, choice->chosen + begin);
}

/* Each stretch writes to its own place in one block. The pages that none writes to take no memory. */
index_vector parallel_choose(struct arena *arena, size_t count, stretch_choice *choose, const void *context)
{
    struct choice choice = {choose, context, arena_resize(arena, NULL, count, sizeof(uint32_t))};
    const struct stretch_results results = parallel_scan(arena, count, sizeof(size_t), choose_in_stretch, &choice);
    const size_t *counts = results.items;
    size_t total = 0;
    for (size_t stretch = 0; stretch < results.count; stretch++) {
        memmove(choice.chosen + total, choice.chosen + stretch * parallel_part_size(STRETCH_ITEMS),
                counts[stretch] * sizeof(uint32_t));
        total += counts[stretch];
    }
    return (index_vector){arena_resize(arena, choice.chosen, total, sizeof(uint32_t)), total, total};
}

void parallel_run_if_long(size_t item_count, size_t count, parallel_part *work, void *context)
{
    if (item_count > parallel_part_size(STRETCH_ITEMS)) {
        parallel_run(count, work, context);
        return;
    }
    for (size_t index = 0; index < count; index++) {
        work(context, index);
    }
}

struct tasks {
    parallel_task *const *items;
    void *context;
};

static void run_task(void *context, size_t index)
{
    const struct tasks *tasks = context;
    job_check();
    tasks->items[index](tasks->context);
}

void parallel_run_tasks(size_t item_count, parallel_task *const *tasks, size_t count, void *context)
{
    parallel_run_if_long(item_count, count, run_task, &(struct tasks){tasks, context});
}
