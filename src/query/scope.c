#include "query/scope.h"

#include "base/job.h"
#include "query/selection.h"

static bool *all_flags(struct arena *arena, size_t count, const bool *start)
{
    bool *flags = ARENA_ARRAY(arena, bool, count + 1);
    for (size_t index = 0; index < count; index++) {
        flags[index] = !start || start[index];
    }
    return flags;
}

static uint64_t *all_bits(struct arena *arena, const struct trace *trace, const uint64_t *start)
{
    const size_t words = selection_word_count(trace);
    uint64_t *bits = ARENA_ARRAY(arena, uint64_t, words);
    if (start) {
        return memcpy(bits, start, words * sizeof *bits);
    }
    memset(bits, 0xff, words * sizeof *bits);
    bits[words - 1] = (UINT64_C(1) << (trace->slice_count % 64)) - 1;
    return bits;
}

typedef bool index_test(const struct trace *trace, const struct term *term, uint32_t index);

static const bool *narrowed_flags(struct arena *arena, const struct trace *trace, const struct term *term,
                                  index_test *test, const bool *start, uint32_t count)
{
    bool *flags = all_flags(arena, count, start);
    for (uint32_t index = 0; index < count; index++) {
        flags[index] = flags[index] && test(trace, term, index) != term->negated;
    }
    return flags;
}

static bool device_has_rank(const struct trace *trace, const struct term *term, uint32_t device)
{
    return selection_has_rank(trace, term, trace->devices[device].rank);
}

static void narrow_flags(struct arena *arena, struct scope *scope, const struct term *term)
{
    const struct trace *trace = scope->trace;
    if (term->property == PROPERTY_STEP) {
        scope->steps = narrowed_flags(arena, trace, term, selection_has_step, scope->steps, trace->step_count);
    } else if (term->property == PROPERTY_DEVICE) {
        scope->devices = narrowed_flags(arena, trace, term, selection_has_device, scope->devices, trace->device_count);
        scope->omits_host |= !term->negated;
    } else if (term->property == PROPERTY_RANK) {
        scope->ranks = narrowed_flags(arena, trace, term, selection_has_rank, scope->ranks, trace->rank_count);
        scope->devices = narrowed_flags(arena, trace, term, device_has_rank, scope->devices, trace->device_count);
    }
}

struct scope *scope_copy(struct arena *arena, const struct scope *scope)
{
    struct scope *copy = ARENA_NEW(arena, struct scope);
    *copy = *scope;
    copy->measures = memo_table_create(arena, copy);
    return copy;
}

/* Returns the bits of those ranks' slices. */
static uint64_t *keep_chosen_ranks(struct arena *arena, struct scope *scope)
{
    const struct trace *trace = scope->trace;
    bool *devices = ARENA_ARRAY(arena, bool, trace->device_count + 1);
    for (uint32_t device = 0; device < trace->device_count; device++) {
        devices[device] = trace->chosen_ranks[trace->devices[device].rank];
    }
    scope->devices = devices;
    scope->ranks = trace->chosen_ranks;
    uint64_t *bits = ARENA_ARRAY(arena, uint64_t, selection_word_count(trace));
    for (slice_id slice = 0; slice < trace->slice_count; slice++) {
        job_check_every(slice);
        bits[slice / 64] |= (uint64_t)trace->chosen_ranks[slice_rank(trace, slice)] << slice % 64;
    }
    return bits;
}

struct scope *scope_create(struct arena *arena, const struct trace *trace, const struct filter *filter,
                           struct time_range range)
{
    struct scope *scope = scope_copy(arena, &(struct scope){.trace = trace, .filter = filter, .range = range});
    uint64_t *name_bits = NULL;
    uint64_t *property_bits = trace->chosen_ranks ? keep_chosen_ranks(arena, scope) : NULL;
    /* Arguments are slow to unpack, so their terms see only what the others have left. */
    for (int pass = 0; pass < 2; pass++) {
        for (size_t index = 0; index < filter_term_count(filter); index++) {
            const struct term *term = &filter->terms.items[index];
            if (term->view.kind == TERM_COLUMN || term_is_argument(term) != (pass == 1)) {
                continue;
            }
            uint64_t **bits = term->view.kind == TERM_NAME ? &name_bits : &property_bits;
            *bits = *bits ? *bits : all_bits(arena, trace, NULL);
            selection_narrow(arena, trace, term, *bits);
            if (term->view.kind == TERM_PROPERTY) {
                narrow_flags(arena, scope, term);
            }
        }
    }
    scope->name_bits = name_bits;
    scope->property_bits = property_bits;
    return scope;
}

typedef uint32_t slice_index(const struct trace *trace, slice_id slice);

static struct scope *narrowed_scope(struct arena *arena, const struct scope *scope, slice_index *index_of,
                                    uint32_t wanted)
{
    uint64_t *bits = all_bits(arena, scope->trace, scope->property_bits);
    for (slice_id slice = 0; slice < scope->trace->slice_count; slice++) {
        job_check_every(slice);
        if (scope_bit(bits, slice) && index_of(scope->trace, slice) != wanted) {
            bits[slice / 64] &= ~(UINT64_C(1) << (slice % 64));
        }
    }
    struct scope *narrowed = scope_copy(arena, scope);
    narrowed->property_bits = bits;
    return narrowed;
}

static const bool *one_flag(struct arena *arena, size_t count, const bool *start, uint32_t index)
{
    bool *flags = ARENA_ARRAY(arena, bool, count);
    flags[index] = !start || start[index];
    return flags;
}

static void keep_one_rank(struct arena *arena, struct scope *scope, uint32_t rank)
{
    const struct trace *trace = scope->trace;
    bool *devices = all_flags(arena, trace->device_count, scope->devices);
    for (uint32_t device = 0; device < trace->device_count; device++) {
        devices[device] = devices[device] && trace->devices[device].rank == rank;
    }
    scope->devices = devices;
    scope->ranks = one_flag(arena, trace->rank_count, scope->ranks, rank);
}

struct scope *scope_of_step(struct arena *arena, const struct scope *scope, uint32_t step)
{
    const struct trace *trace = scope->trace;
    struct scope *narrowed = narrowed_scope(arena, scope, slice_step, step);
    narrowed->steps = one_flag(arena, trace->step_count, scope->steps, step);
    narrowed->label = arena_format(arena, "step %s", format_integer(trace->steps[step].number, UNIT_ID).text);
    if (trace->rank_count > 1) {
        const uint32_t rank = trace->steps[step].rank;
        keep_one_rank(arena, narrowed, rank);
        narrowed->label = arena_format(arena, "%s of rank %s", narrowed->label,
                                       format_integer(trace->ranks[rank].number, UNIT_ID).text);
    }
    return narrowed;
}

struct scope *scope_of_rank(struct arena *arena, const struct scope *scope, uint32_t rank)
{
    struct scope *narrowed = narrowed_scope(arena, scope, slice_rank, rank);
    keep_one_rank(arena, narrowed, rank);
    narrowed->label = arena_format(arena, "rank %s", format_integer(scope->trace->ranks[rank].number, UNIT_ID).text);
    return narrowed;
}

/* An op's time may be by another clock than the timeline's. A range takes its share of that time, so that the
 * parts of a trace add up to the whole. */
int64_t scope_op_total_ps(const struct scope *scope, slice_id slice)
{
    const int64_t whole_ps = slice_op_total_ps(scope->trace, slice);
    if (!scope_clips(scope, slice)) {
        return whole_ps;
    }
    return round_to_i64((double)whole_ps * (double)scope_duration(scope, slice) /
                        (double)slice_duration(scope->trace, slice));
}

int64_t scope_op_self_ps(const struct scope *scope, slice_id slice)
{
    const struct trace *trace = scope->trace;
    if (!scope_clips(scope, slice)) {
        return slice_op_self_ps(trace, slice);
    }
    int64_t self_ps = scope_op_total_ps(scope, slice);
    const bool holds_ops = slice_kind(trace, slice) == KIND_HLO_OP && !slice_has_flag(trace, slice, SLICE_LEAF);
    const slice_id end = holds_ops ? slice_subtree_end(trace, slice) : slice;
    for (slice_id inner = slice + 1; inner < end;) {
        const bool is_op =
            slice_kind(trace, inner) == KIND_HLO_OP && !slice_has_flag(trace, inner, SLICE_DERIVED | SLICE_REPAIRED);
        self_ps = saturating_subtract(self_ps, is_op ? scope_op_total_ps(scope, inner) : 0);
        inner = is_op ? slice_subtree_end(trace, inner) : inner + 1;
    }
    return max_i64(self_ps, 0);
}

bool scope_has_total(const struct scope *scope, const struct total *total)
{
    for (size_t index = 0; index < filter_term_count(scope->filter); index++) {
        if (!selection_keeps_total(scope->trace, &scope->filter->terms.items[index], total)) {
            return false;
        }
    }
    return total->device == NO_INDEX || scope_has_device(scope, total->device);
}

bool scope_meets_step(const struct scope *scope, uint32_t step)
{
    const struct step *facts = &scope->trace->steps[step];
    return scope_has_step(scope, step) && scope_has_rank(scope, facts->rank) &&
           range_holds_some(scope->range, step_range(facts));
}
