#include "formats/borrowing/lending.h"

#include "base/map.h"
#include "base/sort.h"
#include "measure/event_context.h"
#include "names/model_parts.h"
#include "store/merge.h"

/* Real modules and ops nest a dozen deep. Of more, the innermost are lent. */
enum { MOST_NESTED = 64 };

/* A slice that is to be added. */
struct copy {
    struct time_range range;
    uint32_t donor;
    slice_id original;
    uint32_t device;
    bool lacks_shapes;
};

struct tie {
    slice_id work;
    uint32_t copy;
};

struct lender {
    struct arena *scratch;
    const struct trace *trace;
    struct donor_list donors;
    slice_id **nearest; /* by donor and slice: the innermost slice to lend among it and those around it */
    int64_t *free_from; /* by device: where its track of copies ends so far */
    VECTOR(struct copy) copies;
    VECTOR(struct tie) ties;
    index_vector order;
};

static bool is_lent(const struct trace *donor, slice_id slice)
{
    const enum slice_kind kind = slice_kind(donor, slice);
    if (kind == KIND_ANNOTATION) {
        const struct scope_meaning meaning =
            names_scope_meaning(strings_bytes(donor->strings, slice_name(donor, slice)));
        return meaning.part != MODEL_OTHER || meaning.layer != NO_INDEX;
    }
    return kind == KIND_FRAMEWORK_OP || kind == KIND_MODULE;
}

static const slice_id *nearest_lent(struct lender *lender, uint32_t index)
{
    const struct trace *donor = lender->donors.items[index].trace;
    if (!lender->nearest[index]) {
        slice_id *nearest = lender->nearest[index] = ARENA_ARRAY(lender->scratch, slice_id, donor->slice_count);
        for (slice_id slice = 0; slice < donor->slice_count; slice++) {
            job_check_every(slice);
            const slice_id parent = slice_parent(donor, slice);
            nearest[slice] = is_lent(donor, slice) ? slice : parent == NO_INDEX ? NO_INDEX : nearest[parent];
        }
    }
    return lender->nearest[index];
}

/* Innermost first. */
static size_t chain_of(struct lender *lender, const struct loan *loan, slice_id call, slice_id *chain)
{
    const struct trace *donor = loan->donor->trace;
    const slice_id *nearest = nearest_lent(lender, (uint32_t)(loan->donor - lender->donors.items));
    size_t count = 0;
    slice_id around = nearest[call];
    for (size_t depth = 0; around != NO_INDEX && depth < MOST_NESTED; depth++) {
        const bool is_op = slice_kind(donor, around) == KIND_FRAMEWORK_OP;
        chain[count] = around;
        count += is_op ? slice_start(donor, around) >= loan->since : !loan->lacks_modules;
        around = slice_parent(donor, around) == NO_INDEX ? NO_INDEX : nearest[slice_parent(donor, around)];
    }
    return count;
}

static int compare_calls(const void *a, const void *b, const void *context)
{
    const struct loan *loan = context;
    return COMPARE_VALUES(slice_start(loan->donor->trace, loan->origins[*(const uint32_t *)a].call),
                          slice_start(loan->donor->trace, loan->origins[*(const uint32_t *)b].call));
}

/* Kernels may overlap, but slices nest by their times, so each kernel gets a stretch of its own. */
static struct time_range take_stretch(struct lender *lender, slice_id work, slice_id next)
{
    const struct trace *trace = lender->trace;
    int64_t *free_from = &lender->free_from[slice_device(trace, work)];
    const int64_t start = min_i64(max_i64(slice_start(trace, work), *free_from), trace->activity.end);
    const int64_t end =
        next == NO_INDEX ? slice_end(trace, work) : min_i64(slice_end(trace, work), slice_start(trace, next));
    *free_from = min_i64(max_i64(end, start + 1), trace->activity.end);
    return (struct time_range){start, *free_from};
}

static void plan_replay(struct lender *lender, const struct replay *replay)
{
    const struct loan *loan = &replay->loan;
    index_vector *order = &lender->order;
    order->count = 0;
    for (uint32_t i = 0; i < replay->work.count; i++) {
        if (loan->origins[i].call != NO_INDEX) {
            VECTOR_PUSH(lender->scratch, order, i);
        }
    }
    sort_items(lender->scratch, order->items, order->count, sizeof(uint32_t), compare_calls, loan);
    uint32_t open[MOST_NESTED]; /* copies, outermost first */
    size_t open_count = 0;
    for (size_t i = 0; i < order->count; i++) {
        const struct origin *origin = &loan->origins[order->items[i]];
        const slice_id work = replay->work.items[order->items[i]];
        const struct time_range range =
            take_stretch(lender, work, i + 1 < order->count ? replay->work.items[order->items[i + 1]] : NO_INDEX);
        slice_id chain[MOST_NESTED];
        const size_t depth = chain_of(lender, loan, origin->call, chain);
        uint32_t context = NO_INDEX;
        bool in_op = false;
        for (size_t level = 0; level < depth; level++) {
            const slice_id original = chain[depth - 1 - level];
            if (level >= open_count || lender->copies.items[open[level]].original != original) {
                open[level] = (uint32_t)lender->copies.count;
                open_count = level + 1;
                VECTOR_PUSH(lender->scratch, &lender->copies,
                            (struct copy){range, (uint32_t)(loan->donor - lender->donors.items), original,
                                          slice_device(lender->trace, work)});
            }
            struct copy *copy = &lender->copies.items[open[level]];
            copy->range.end = range.end;
            copy->lacks_shapes |= origin->doubtful || loan->shapes != SHAPES_FIT;
            const bool is_op = slice_kind(loan->donor->trace, original) == KIND_FRAMEWORK_OP;
            context = is_op || !in_op ? open[level] : context;
            in_op |= is_op;
        }
        open_count = depth;
        if (context != NO_INDEX) {
            VECTOR_PUSH(lender->scratch, &lender->ties, (struct tie){work, context});
        }
    }
}

static string_id copy_string(struct builder *builder, const struct trace *donor, string_id id)
{
    return builder_string(builder, strings_bytes(donor->strings, id));
}

static struct slice_input input_of(struct builder *builder, const struct trace *donor, const struct copy *copy)
{
    const struct detail *original = slice_detail(donor, copy->original);
    const char *source = event_context_source(donor, copy->original);
    struct detail detail = {.known = DETAIL_BORROWED};
    detail.source = builder_string(builder, bytes_of(source ? source : ""));
    if (!copy->lacks_shapes) {
        detail.shapes = copy_string(builder, donor, original->shapes);
        detail.types = copy_string(builder, donor, original->types);
        detail.values = copy_string(builder, donor, original->values);
        detail.strides = copy_string(builder, donor, original->strides);
        detail.flops = original->flops;
        detail.known |= original->known & DETAIL_FLOPS;
    }
    return (struct slice_input){
        .name = copy_string(builder, donor, slice_name(donor, copy->original)),
        .kind = slice_kind(donor, copy->original),
        .flags = SLICE_DERIVED | SLICE_UNCOUNTED,
        .detail = builder_detail(builder, &detail),
    };
}

/* A merge of one trace keeps the numbers of its devices and slices. */
static void add_copies(const struct lender *lender, struct builder *builder, int64_t origin_ns)
{
    const uint64_t track_key = UINT32_MAX;
    struct map input_of_original = {.arena = lender->scratch};
    VECTOR(struct slice_input) inputs = {0};
    slice_id *added = ARENA_ARRAY(lender->scratch, slice_id, lender->copies.count);
    for (size_t i = 0; i < lender->copies.count; i++) {
        job_check_every(i);
        const struct copy *copy = &lender->copies.items[i];
        const uint32_t index = map_get_or_put(
            &input_of_original, map_pair(2 * copy->donor + copy->lacks_shapes, copy->original), (uint32_t)inputs.count);
        if (index == inputs.count) {
            VECTOR_PUSH(lender->scratch, &inputs, input_of(builder, lender->donors.items[copy->donor].trace, copy));
        }
        struct slice_input input = inputs.items[index];
        input.track = builder_track(builder, builder_device_group(builder, copy->device), track_key);
        input.start = saturating_add(origin_ns, copy->range.start);
        input.duration = range_length(copy->range);
        builder_name_track(builder, input.track, builder_string(builder, BYTES("borrowed ops")));
        added[i] = builder_add_slice(builder, &input);
        builder_link_source(builder, LINK_OWNER, added[i], added[i]);
    }
    for (size_t i = 0; i < lender->ties.count; i++) {
        builder_link_target(builder, LINK_OWNER, added[lender->ties.items[i].copy], lender->ties.items[i].work);
    }
}

struct trace *lending_rebuild(struct arena *arena, struct trace *trace, struct replays replays,
                              struct donor_list donors, const struct open_options *options)
{
    struct arena *scratch = arena_create(arena);
    struct lender lender = {scratch, trace, donors, ARENA_ARRAY(scratch, slice_id *, donors.count),
                            ARENA_ARRAY(scratch, int64_t, trace->device_count)};
    uint32_t *by_start = ARENA_ARRAY(scratch, uint32_t, replays.count);
    int64_t *starts = ARENA_ARRAY(scratch, int64_t, replays.count);
    for (uint32_t i = 0; i < replays.count; i++) {
        by_start[i] = i;
        starts[i] = slice_start(
            trace, slices_launched_by(trace, replays.items[i].launch, replays.items[i].launch + 1).items[0]);
    }
    sort_indexes(scratch, by_start, replays.count, starts);
    for (size_t i = 0; i < replays.count; i++) {
        job_check();
        if (replays.items[by_start[i]].loan.donor) {
            plan_replay(&lender, &replays.items[by_start[i]]);
        }
    }
    if (lender.copies.count > 0) {
        /* The merge puts a rank's path before its warnings. What they point to stays, and moves to the new trace. */
        const struct trace before = *trace;
        trace->warning_count = 0;
        struct builder *builder =
            builder_create(arena, &(struct build_options){options->marks_step, options->step_context,
                                                          .without_lanes = options->without_lanes});
        const struct clock_fit fit = {.offset_ns = before.origin_ns,
                                      .error_ns = before.rank_count > 1 ? UNKNOWN : before.ranks->clock_error_ns};
        trace_merge_into(builder, &trace, 1, (struct clock_fits){&fit, before.facts.clock_base_ns});
        add_copies(&lender, builder, before.origin_ns);
        trace = builder_finish(builder, before.path);
        trace->warnings = before.warnings;
        trace->warning_count = before.warning_count;
    }
    arena_destroy(scratch);
    return trace;
}
