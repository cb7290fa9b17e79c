/* A table of named totals of both sides, with their differences. */
#ifndef KERNAV_COMPARE_REPORTS_NAMED_TOTALS_H
#define KERNAV_COMPARE_REPORTS_NAMED_TOTALS_H

#include "compare/comparison.h"

struct named_total {
    const char *name;
    int64_t values[SIDE_COUNT];
    int64_t counts[SIDE_COUNT];   /* of calls or blocks */
    slice_id longest[SIDE_COUNT]; /* of host calls, on a side that counts any */
};

/* Set the arena of `indexes` and leave the rest zeroed. */
struct named_totals {
    struct map indexes;
    VECTOR(struct named_total) list;
};

/* The total with this key, which gets `name` when it is new. Valid until the next call. */
struct named_total *named_totals_find(struct named_totals *totals, text_key key, const char *name);
void named_totals_add(struct named_totals *totals, const char *name, uint32_t side, int64_t value, int64_t count);

static inline int64_t named_total_delta(const struct named_total *total)
{
    return saturating_subtract(total->values[SIDE_B], total->values[SIDE_A]);
}

/* By falling size of the difference, after which nothing may be added. */
void named_totals_rank(struct named_totals *totals);

/* Without its id and title. `heading` is the title of the names; `unit` is UNIT_NS or UNIT_BYTES. */
struct table named_totals_table(const struct named_totals *totals, const char *heading, enum unit unit);

extern const struct column_set named_total_column_set;

#endif
