/* Scans and sorts long lists on several threads. No result depends on how many there are, or on how a list is split.
 * The functions that are passed in run on any thread. */
#ifndef KERNAV_BASE_PARALLEL_LISTS_H
#define KERNAV_BASE_PARALLEL_LISTS_H

#include "base/parallel.h"
#include "base/sort.h"
#include "base/vector.h"

/* A simple pass over this many items takes several times as long as starting a thread. */
enum { STRETCH_ITEMS = 1 << 16 };

struct stretch_results {
    void *items; /* one for each stretch, in order */
    size_t count;
};

/* Gives each stretch of 0 … count - 1 a zeroed result to fill in. */
typedef void stretch_scan(void *context, size_t begin, size_t end, void *result);
struct stretch_results parallel_scan(struct arena *arena, size_t count, size_t result_size, stretch_scan *scan,
                                     void *context);

/* Writes the indexes that it chooses from a stretch, at most one for each item, and returns how many they are. */
typedef size_t stretch_choice(const void *context, uint32_t begin, uint32_t end, uint32_t *chosen);

/* What was chosen from all stretches of 0 … count - 1, in their order. */
index_vector parallel_choose(struct arena *arena, size_t count, stretch_choice *choose, const void *context);

/* A stable sort of indexes by rising keys[index], and then by `compare`. Either may be NULL.
 * It is quickest on a list that is nearly in order; for any other, sort_indexes is better. */
void parallel_sort(struct arena *scratch, uint32_t *indexes, size_t count, const int64_t *keys, sort_compare *compare,
                   const void *context);

/* As parallel_run, for parts that each go through up to `item_count` items. With few, it starts no thread. */
void parallel_run_if_long(size_t item_count, size_t count, parallel_part *work, void *context);

/* The same for tasks that do not depend on each other. They begin in their order. */
typedef void parallel_task(void *context);
void parallel_run_tasks(size_t item_count, parallel_task *const *tasks, size_t count, void *context);

#endif
