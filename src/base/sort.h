/* Stable sorts that can be cancelled. Their work space comes from `scratch` and is given back. */
#ifndef KERNAV_BASE_SORT_H
#define KERNAV_BASE_SORT_H

#include "base/arena.h"
#include "base/range.h"

#include <stdint.h>

/* Negative, zero or positive, as for qsort. */
typedef int sort_compare(const void *a, const void *b, const void *context);

/* Linear on input that is already in order. */
void sort_items(struct arena *scratch, void *items, size_t count, size_t size, sort_compare *compare,
                const void *context);

enum sort_type { SORT_END, SORT_BOOL, SORT_U32, SORT_I64, SORT_U64, SORT_DOUBLE, SORT_TEXT };

struct sort_key {
    enum sort_type type;
    size_t offset;
    bool falling;
};

/* The comparison behind SORT_BY. Its context is a list of keys that ends in SORT_END. */
sort_compare sort_compare_members;

/* Sorts an array of structs by their members, as in SORT_BY(scratch, rows, count, FALLING(total_ns), RISING(name)).
 * A later member decides where the earlier ones are equal. Texts compare as strcmp has it. */
#define SORT_BY(scratch, items, count, ...)                                                      \
    do {                                                                                         \
        typedef __typeof__(*(items)) sorted_item;                                                \
        const struct sort_key sort_keys[] = {__VA_ARGS__, {SORT_END}};                           \
        sort_items(scratch, items, count, sizeof(sorted_item), sort_compare_members, sort_keys); \
    } while (0)

/* clang-format off */
#define RISING(member) {SORT_TYPE_OF(member), offsetof(sorted_item, member), false}
#define FALLING(member) {SORT_TYPE_OF(member), offsetof(sorted_item, member), true}
#define SORT_TYPE_OF(member)                                                                     \
    _Generic(((sorted_item *)0)->member, bool: SORT_BOOL, uint32_t: SORT_U32, int64_t: SORT_I64, \
             uint64_t: SORT_U64, double: SORT_DOUBLE, const char *: SORT_TEXT)
/* clang-format on */

/* Orders `indexes` by rising keys[index], in linear time. */
void sort_indexes(struct arena *scratch, uint32_t *indexes, size_t count, const int64_t *keys);

/* The positions from 0 to count - 1 in that order, in a block of `arena` that can be released. */
uint32_t *sort_order(struct arena *arena, const int64_t *keys, size_t count);

void sort_integers(struct arena *scratch, int64_t *values, size_t count);
void sort_ranges(struct arena *scratch, struct time_range *ranges, size_t count); /* by start */

/* Of an even count, halfway between the two in the middle. UNKNOWN for none. */
int64_t median_of_sorted(const int64_t *values, size_t count);

/* These sort the values first. The lower median is one of them, also of an even count. */
int64_t sort_for_median(struct arena *scratch, int64_t *values, size_t count);
int64_t sort_for_lower_median(struct arena *scratch, int64_t *values, size_t count);

#define COMPARE_VALUES(a, b) (((a) > (b)) - ((a) < (b)))

/* Raises the size_t `low` to the first position below `high` at which `is_before`, an expression in
 * `middle`, is false. */
#define BISECT(low, high, is_before)                            \
    do {                                                        \
        for (size_t bisect_end = (high); (low) < bisect_end;) { \
            const size_t middle = ((low) + bisect_end) / 2;     \
            if (is_before) {                                    \
                (low) = middle + 1;                             \
            } else {                                            \
                bisect_end = middle;                            \
            }                                                   \
        }                                                       \
    } while (0)

/* The same, and quicker when the answer lies a little after `hint`, as when what is sought comes in order. */
#define BISECT_NEAR(low, high, hint, is_before)                                                \
    do {                                                                                       \
        size_t near_end = (high);                                                              \
        for (size_t middle = (size_t)(hint)-1, leap = 1; middle >= (low) && middle < near_end; \
             middle += leap, leap *= 2) {                                                      \
            if (is_before) {                                                                   \
                (low) = middle + 1;                                                            \
            } else {                                                                           \
                near_end = middle;                                                             \
            }                                                                                  \
        }                                                                                      \
        BISECT(low, near_end, is_before);                                                      \
    } while (0)

#endif
