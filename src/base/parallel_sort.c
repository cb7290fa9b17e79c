/* A merge sort that moves only the items where two runs overlap, and splits long merges among threads. */
#include "base/parallel_lists.h"

enum { MOST_TO_INSERT = 16 };

struct sort {
    struct arena *scratch;
    uint32_t *items;
    size_t count;
    const int64_t *keys;
    sort_compare *compare;
    const void *context;
    size_t run_length; /* of the runs that are in order so far */
};

/* Two runs in order, of which the second follows the first. */
struct merge {
    const struct sort *sort;
    uint32_t *left;
    size_t left_count;
    size_t right_count;
    uint32_t *merged;
};

static inline bool precedes(const struct sort *sort, const uint32_t *a, const uint32_t *b)
{
    if (sort->keys && sort->keys[*a] != sort->keys[*b]) {
        return sort->keys[*a] < sort->keys[*b];
    }
    return sort->compare && sort->compare(a, b, sort->context) < 0;
}

/* Without the items at either end that are in place already. */
static struct merge overlap_of(const struct sort *sort, uint32_t *left, size_t left_count, size_t count)
{
    const uint32_t *right = left + left_count;
    if (!precedes(sort, right, right - 1)) {
        return (struct merge){sort};
    }
    size_t first = 0;
    BISECT(first, left_count, !precedes(sort, right, &left[middle]));
    size_t right_count = 0;
    BISECT(right_count, count - left_count, precedes(sort, &right[middle], right - 1));
    return (struct merge){sort, left + first, left_count - first, right_count};
}

/* Writes the merged items from `begin` up to `end`. */
static void merge_stretch(void *context, size_t begin, size_t end)
{
    const struct merge *merge = context;
    const struct sort sort = *merge->sort;
    const uint32_t *const left_end = merge->left + merge->left_count;
    const uint32_t *const right_end = left_end + merge->right_count;
    size_t from_left = begin - min_size(begin, merge->right_count);
    BISECT(from_left, min_size(begin, merge->left_count),
           !precedes(&sort, &left_end[begin - middle - 1], &merge->left[middle]));
    const uint32_t *left = merge->left + from_left;
    const uint32_t *right = left_end + (begin - from_left);
    for (size_t at = begin; at < end; at++) {
        const bool takes_right = left == left_end || (right < right_end && precedes(&sort, right, left));
        merge->merged[at] = takes_right ? *right++ : *left++;
    }
}

static void copy_back(void *context, size_t begin, size_t end)
{
    const struct merge *merge = context;
    memcpy(merge->left + begin, merge->merged + begin, (end - begin) * sizeof(uint32_t));
}

static void sort_run(const struct sort *sort, uint32_t *items, size_t count, uint32_t *spare)
{
    if (count <= MOST_TO_INSERT) {
        for (size_t next = 1; next < count; next++) {
            const uint32_t item = items[next];
            size_t at = next;
            for (; at > 0 && precedes(sort, &item, &items[at - 1]); at--) {
                items[at] = items[at - 1];
            }
            items[at] = item;
        }
        return;
    }
    sort_run(sort, items, count / 2, spare);
    sort_run(sort, items + count / 2, count - count / 2, spare);
    struct merge merge = overlap_of(sort, items, count / 2, count);
    if (merge.left_count > 0) {
        merge.merged = spare;
        merge_stretch(&merge, 0, merge.left_count + merge.right_count);
        copy_back(&merge, 0, merge.left_count + merge.right_count);
    }
}

static void sort_stretch(void *context, size_t begin, size_t end)
{
    const struct sort *sort = context;
    uint32_t *spare = arena_resize(sort->scratch, NULL, end - begin, sizeof(*spare));
    sort_run(sort, sort->items + begin, end - begin, spare);
    arena_release(sort->scratch, spare);
}

static void merge_pair(void *context, size_t pair)
{
    const struct sort *sort = context;
    const size_t begin = 2 * pair * sort->run_length;
    struct merge merge =
        overlap_of(sort, sort->items + begin, sort->run_length, min_size(2 * sort->run_length, sort->count - begin));
    const size_t count = merge.left_count + merge.right_count;
    merge.merged = arena_resize(sort->scratch, NULL, count, sizeof(uint32_t));
    parallel_run_stretches(count, STRETCH_ITEMS, merge_stretch, &merge);
    parallel_run_stretches(count, STRETCH_ITEMS, copy_back, &merge);
    arena_release(sort->scratch, merge.merged);
}

void parallel_sort(struct arena *scratch, uint32_t *indexes, size_t count, const int64_t *keys, sort_compare *compare,
                   const void *context)
{
    struct sort sort = {scratch, indexes, count, keys, compare, context, parallel_part_size(STRETCH_ITEMS)};
    if (count <= MOST_TO_INSERT) {
        sort_run(&sort, indexes, count, NULL);
        return;
    }
    parallel_run_stretches(count, STRETCH_ITEMS, sort_stretch, &sort);
    for (; sort.run_length < count; sort.run_length *= 2) {
        parallel_run((count + sort.run_length - 1) / (2 * sort.run_length), merge_pair, &sort);
    }
}
