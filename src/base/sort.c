#include "base/sort.h"

#include "base/job.h"
#include "base/numbers.h"

enum { RADIX_BITS = 11, RADIX = 1 << RADIX_BITS, FEWEST_FOR_RADIX = 256, FEWEST_TO_CHECK = 4096 };

/* Larger items are moved only once, after pointers to them are sorted. */
enum { LARGEST_MERGED_ITEM = 128 };

struct merge_sort {
    struct arena *scratch;
    char *spare; /* allocated when first needed */
    size_t spare_count;
    size_t size;
    sort_compare *compare;
    const void *context;
};

/* Constant sizes let the compiler move the commonest items without a call. */
static void copy_item(char *to, const char *from, size_t size)
{
    if (size == sizeof(uint32_t)) {
        memcpy(to, from, sizeof(uint32_t));
    } else if (size == sizeof(uint64_t)) {
        memcpy(to, from, sizeof(uint64_t));
    } else {
        memcpy(to, from, size);
    }
}

static void merge(struct merge_sort *sort, char *out, char *right, const char *end)
{
    const size_t size = sort->size;
    while (sort->compare(out, right, sort->context) <= 0 && out + size < right) {
        out += size;
    }
    if (!sort->spare) {
        sort->spare = arena_resize(sort->scratch, NULL, sort->spare_count, size);
    }
    const char *left = memcpy(sort->spare, out, (size_t)(right - out));
    const char *left_end = left + (right - out);
    for (; left < left_end && right < end; out += size) {
        if (sort->compare(left, right, sort->context) <= 0) {
            copy_item(out, left, size);
            left += size;
        } else {
            copy_item(out, right, size);
            right += size;
        }
    }
    memcpy(out, left, (size_t)(left_end - left));
}

static void sort_part(struct merge_sort *sort, char *items, size_t count)
{
    if (count < 2) {
        return;
    }
    if (count >= FEWEST_TO_CHECK) {
        job_check();
    }
    char *middle = items + count / 2 * sort->size;
    sort_part(sort, items, count / 2);
    sort_part(sort, middle, count - count / 2);
    if (sort->compare(middle - sort->size, middle, sort->context) > 0) {
        merge(sort, items, middle, items + count * sort->size);
    }
}

static int compare_pointed_to(const void *a, const void *b, const void *context)
{
    const struct merge_sort *of_items = context;
    return of_items->compare(*(char *const *)a, *(char *const *)b, of_items->context);
}

static void sort_large_items(const struct merge_sort *of_items, char *items, size_t count)
{
    const size_t size = of_items->size;
    char **sources = arena_resize(of_items->scratch, NULL, count, sizeof(*sources));
    for (size_t i = 0; i < count; i++) {
        sources[i] = items + i * size;
    }
    struct merge_sort sort = {of_items->scratch, NULL, count / 2, sizeof(*sources), compare_pointed_to, of_items};
    sort_part(&sort, (char *)sources, count);
    char *held = arena_resize(of_items->scratch, sort.spare, 1, size);
    for (size_t first = 0; first < count; first++) {
        if (sources[first] && sources[first] != items + first * size) {
            memcpy(held, items + first * size, size);
            for (size_t at = first; sources[at];) {
                const size_t from = (size_t)(sources[at] - items) / size;
                memcpy(items + at * size, from == first ? held : sources[at], size);
                sources[at] = NULL;
                at = from;
            }
        }
    }
    arena_release(of_items->scratch, held);
    arena_release(of_items->scratch, sources);
}

void sort_items(struct arena *scratch, void *items, size_t count, size_t size, sort_compare *compare,
                const void *context)
{
    struct merge_sort sort = {scratch, NULL, count / 2, size, compare, context};
    if (size > LARGEST_MERGED_ITEM && count >= FEWEST_TO_CHECK) {
        sort_large_items(&sort, items, count);
        return;
    }
    sort_part(&sort, items, count);
    arena_release(scratch, sort.spare);
}

static int compare_member(const void *a, const void *b, enum sort_type type)
{
    switch (type) {
    case SORT_BOOL:
        return COMPARE_VALUES(*(const bool *)a, *(const bool *)b);
    case SORT_U32:
        return COMPARE_VALUES(*(const uint32_t *)a, *(const uint32_t *)b);
    case SORT_I64:
        return COMPARE_VALUES(*(const int64_t *)a, *(const int64_t *)b);
    case SORT_U64:
        return COMPARE_VALUES(*(const uint64_t *)a, *(const uint64_t *)b);
    case SORT_DOUBLE:
        return COMPARE_VALUES(*(const double *)a, *(const double *)b);
    default:
        return strcmp(*(const char *const *)a, *(const char *const *)b);
    }
}

int sort_compare_members(const void *a, const void *b, const void *context)
{
    int order = 0;
    for (const struct sort_key *key = context; order == 0 && key->type != SORT_END; key++) {
        const char *first = key->falling ? b : a;
        const char *second = key->falling ? a : b;
        order = compare_member(first + key->offset, second + key->offset, key->type);
    }
    return order;
}

/* Sorts `keys`, and moves `indexes` with them unless that is NULL. */
static void radix_sort(struct arena *scratch, int64_t *keys, uint32_t *indexes, size_t count)
{
    int64_t lowest = keys[0];
    int64_t highest = keys[0];
    for (size_t i = 1; i < count; i++) {
        lowest = min_i64(lowest, keys[i]);
        highest = max_i64(highest, keys[i]);
    }
    const uint64_t spread = (uint64_t)highest - (uint64_t)lowest;
    int64_t *key_sets[] = {keys, arena_resize(scratch, NULL, count, sizeof(*keys))};
    uint32_t *index_sets[] = {indexes, indexes ? arena_resize(scratch, NULL, count, sizeof(*indexes)) : NULL};
    size_t from = 0;
    for (uint32_t shift = 0; shift < 64 && spread >> shift; shift += RADIX_BITS, from ^= 1) {
        job_check();
        const int64_t *source = key_sets[from];
        size_t starts[RADIX + 1] = {0};
        for (size_t i = 0; i < count; i++) {
            starts[(((uint64_t)source[i] - (uint64_t)lowest) >> shift & (RADIX - 1)) + 1]++;
        }
        for (size_t digit = 1; digit < RADIX; digit++) {
            starts[digit] += starts[digit - 1];
        }
        for (size_t i = 0; i < count; i++) {
            const size_t to = starts[((uint64_t)source[i] - (uint64_t)lowest) >> shift & (RADIX - 1)]++;
            key_sets[from ^ 1][to] = source[i];
            if (indexes) {
                index_sets[from ^ 1][to] = index_sets[from][i];
            }
        }
    }
    if (from) {
        memcpy(keys, key_sets[1], count * sizeof(*keys));
    }
    if (from && indexes) {
        memcpy(indexes, index_sets[1], count * sizeof(*indexes));
    }
    arena_release(scratch, key_sets[1]);
    arena_release(scratch, index_sets[1]);
}

static int compare_by_key(const void *a, const void *b, const void *context)
{
    const int64_t *keys = context;
    return COMPARE_VALUES(keys[*(const uint32_t *)a], keys[*(const uint32_t *)b]);
}

void sort_indexes(struct arena *scratch, uint32_t *indexes, size_t count, const int64_t *keys)
{
    size_t in_order = 1;
    while (in_order < count && keys[indexes[in_order - 1]] <= keys[indexes[in_order]]) {
        in_order++;
    }
    if (in_order >= count) {
        return;
    }
    if (count < FEWEST_FOR_RADIX) {
        sort_items(scratch, indexes, count, sizeof(*indexes), compare_by_key, keys);
        return;
    }
    int64_t *gathered = arena_resize(scratch, NULL, count, sizeof(*gathered));
    for (size_t i = 0; i < count; i++) {
        gathered[i] = keys[indexes[i]];
    }
    radix_sort(scratch, gathered, indexes, count);
    arena_release(scratch, gathered);
}

uint32_t *sort_order(struct arena *arena, const int64_t *keys, size_t count)
{
    uint32_t *order = arena_resize(arena, NULL, count, sizeof(*order));
    for (uint32_t position = 0; position < count; position++) {
        order[position] = position;
    }
    sort_indexes(arena, order, count, keys);
    return order;
}

static int compare_integers(const void *a, const void *b, const void *context)
{
    (void)context;
    return COMPARE_VALUES(*(const int64_t *)a, *(const int64_t *)b);
}

void sort_integers(struct arena *scratch, int64_t *values, size_t count)
{
    if (count < FEWEST_FOR_RADIX) {
        sort_items(scratch, values, count, sizeof(*values), compare_integers, NULL);
    } else {
        radix_sort(scratch, values, NULL, count);
    }
}

static int compare_ranges(const void *a, const void *b, const void *context)
{
    (void)context;
    return COMPARE_VALUES(((const struct time_range *)a)->start, ((const struct time_range *)b)->start);
}

void sort_ranges(struct arena *scratch, struct time_range *ranges, size_t count)
{
    sort_items(scratch, ranges, count, sizeof(*ranges), compare_ranges, NULL);
}

int64_t median_of_sorted(const int64_t *values, size_t count)
{
    if (count == 0) {
        return UNKNOWN;
    }
    const int64_t low = values[(count - 1) / 2];
    return low + (int64_t)(((uint64_t)values[count / 2] - (uint64_t)low) / 2);
}

int64_t sort_for_median(struct arena *scratch, int64_t *values, size_t count)
{
    sort_integers(scratch, values, count);
    return median_of_sorted(values, count);
}

int64_t sort_for_lower_median(struct arena *scratch, int64_t *values, size_t count)
{
    sort_integers(scratch, values, count);
    return count ? values[(count - 1) / 2] : UNKNOWN;
}
