/* A scope is the part of a trace that a filter and a time range select. It is read-only once made. */
#ifndef KERNAV_QUERY_SCOPE_H
#define KERNAV_QUERY_SCOPE_H

#include "query/filter.h"
#include "store/slice.h"

struct scope {
    const struct trace *trace;
    const struct filter *filter; /* may be NULL */
    struct time_range range;     /* RANGE_ALL when none is set */
    const char *label;           /* "step 3" or "rank 2" for a narrowed scope, else NULL */
    /* One bit for each slice, or NULL when all pass. */
    const uint64_t *name_bits;
    const uint64_t *property_bits;
    /* One flag for each, or NULL when all pass: what the step=, device= and rank= terms leave.
     * Busy and idle time follow these and the range, and no other term. */
    const bool *steps;
    const bool *devices;
    const bool *ranks;
    bool omits_host;             /* a device= term leaves out what is on no device */
    struct memo_table *measures; /* of this scope alone, so copy a scope only through scope_copy */
};

struct scope *scope_create(struct arena *arena, const struct trace *trace, const struct filter *filter,
                           struct time_range range);

/* A scope that the caller may change until its first use. It borrows from `scope`. */
struct scope *scope_copy(struct arena *arena, const struct scope *scope);

/* Narrowed to one index of trace->steps or trace->ranks. They borrow from `scope`. */
struct scope *scope_of_step(struct arena *arena, const struct scope *scope, uint32_t step);
struct scope *scope_of_rank(struct arena *arena, const struct scope *scope, uint32_t rank);

static inline bool scope_bit(const uint64_t *bits, slice_id slice)
{
    return !bits || (bits[slice / 64] >> (slice % 64) & 1);
}

/* Name terms look at a slice's full and short name, and its HLO op's name, text and framework op. */
static inline bool scope_has_name(const struct scope *scope, slice_id slice)
{
    return scope_bit(scope->name_bits, slice);
}

/* Returns whether a slice is in the range and passes the property terms. */
static inline bool scope_has_properties(const struct scope *scope, slice_id slice)
{
    return scope_bit(scope->property_bits, slice) && range_holds_some(scope->range, slice_range(scope->trace, slice));
}

static inline bool scope_has(const struct scope *scope, slice_id slice)
{
    return scope_has_name(scope, slice) && scope_has_properties(scope, slice);
}

/* A slice's time inside the range. */
static inline int64_t scope_duration(const struct scope *scope, slice_id slice)
{
    return range_length(range_intersect(scope->range, slice_range(scope->trace, slice)));
}

static inline bool scope_clips(const struct scope *scope, slice_id slice)
{
    return scope_duration(scope, slice) < slice_duration(scope->trace, slice);
}

/* The total and self time inside the range of an occurrence of an HLO op. */
int64_t scope_op_total_ps(const struct scope *scope, slice_id slice);
int64_t scope_op_self_ps(const struct scope *scope, slice_id slice);

static inline bool scope_has_step(const struct scope *scope, uint32_t step)
{
    return !scope->steps || (step != NO_INDEX && scope->steps[step]);
}

/* NO_INDEX is the host. The devices of a rank that is left out are left out too. */
static inline bool scope_has_device(const struct scope *scope, uint32_t device)
{
    return device == NO_INDEX ? !scope->omits_host : !scope->devices || scope->devices[device];
}

static inline bool scope_has_rank(const struct scope *scope, uint32_t rank)
{
    return !scope->ranks || scope->ranks[rank];
}

/* Returns whether a pool is in the scope. A device pool whose device is unknown passes any filter on devices. */
static inline bool scope_has_pool(const struct scope *scope, const struct memory_pool *pool)
{
    const bool of_any_device = pool->facts.on_device && pool->facts.device == NO_INDEX;
    return scope_has_rank(scope, pool->rank) && (of_any_device || scope_has_device(scope, pool->facts.device));
}

/* Returns whether any part of a step passes the scope's range and its terms on steps and ranks. */
bool scope_meets_step(const struct scope *scope, uint32_t step);

/* Returns whether a row of a file of totals passes the name terms, and those property terms that can be checked without
 * events. */
bool scope_has_total(const struct scope *scope, const struct total *total);

#endif
