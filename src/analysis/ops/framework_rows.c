#include "analysis/ops/framework_rows.h"

#include "base/job.h"
#include "base/map.h"
#include "base/sort.h"

/* A row while it is being summed. */
struct draft {
    string_id name;
    slice_id first; /* a call, or for an orphan's row the work */
    struct cost_sum costs;
    struct roof_sum roofs;
    int64_t redispatched; /* calls whose cost is that of a call inside them */
    bool wrapper;
};

struct row_builder {
    struct arena *scratch;
    const struct scope *scope;
    const struct device_peaks *peaks;
    enum host_grouping grouping;
    bool has_work;
    struct map row_of_key;
    struct map inputs;           /* numbers each pair of shapes and types */
    struct map estimate_of_call; /* by name and detail */
    VECTOR(struct op_estimate) estimates;
    VECTOR(struct draft) drafts;
};

static uint32_t row_of_key(struct row_builder *row_builder, string_id name, uint32_t variant, slice_id slice)
{
    const uint32_t row =
        map_get_or_put(&row_builder->row_of_key, map_pair(name, variant), (uint32_t)row_builder->drafts.count);
    if (row == row_builder->drafts.count) {
        VECTOR_PUSH(row_builder->scratch, &row_builder->drafts, (struct draft){.name = name, .first = slice});
    }
    return row;
}

static const struct op_estimate *estimate_of_call(struct row_builder *row_builder, slice_id call)
{
    const struct trace *trace = row_builder->scope->trace;
    const uint64_t key = map_pair(slice_name(trace, call), slice_detail_id(trace, call));
    const uint32_t index = map_get_or_put(&row_builder->estimate_of_call, key, (uint32_t)row_builder->estimates.count);
    if (index == row_builder->estimates.count) {
        VECTOR_PUSH(row_builder->scratch, &row_builder->estimates, op_estimate_of(trace, call));
    }
    return &row_builder->estimates.items[index];
}

static void add_cost(struct row_builder *row_builder, uint32_t row, const struct owned_call *call)
{
    const struct scope *scope = row_builder->scope;
    const struct trace *trace = scope->trace;
    const struct op_estimate *estimate = estimate_of_call(row_builder, call->slice);
    if (isnan(estimate->flops) && isnan(estimate->bytes) && !(slice_detail(trace, call->slice)->known & DETAIL_FLOPS)) {
        return;
    }
    const struct work_cost work = cost_of_call(trace, call->slice, estimate);
    if (!isnan(work.cost.model_flops) && call->parent_row != NO_INDEX && call->parent_row != row) {
        row_builder->drafts.items[call->parent_row].wrapper = true;
    }
    const int64_t duration = slice_duration(trace, call->slice);
    const bool whole = row_builder->has_work
                           ? call->whole && call->launched_ns > 0
                           : scope_has_properties(scope, call->slice) && scope_duration(scope, call->slice) == duration;
    struct draft *draft = &row_builder->drafts.items[row];
    if (whole && isnan(work.cost.model_flops) && isnan(work.cost.bytes)) {
        draft->redispatched++;
    } else if (whole) {
        const int64_t ns = row_builder->has_work ? call->launched_ns : duration;
        cost_sum_add(&draft->costs, &work.cost, ns);
        roof_sum_add(&draft->roofs, &work, (double)ns,
                     &row_builder->peaks[min_size(op_device(trace, call->slice), trace->device_count)]);
    }
}

static uint32_t row_of_call(void *context, const struct owned_call *call)
{
    struct row_builder *row_builder = context;
    const struct trace *trace = row_builder->scope->trace;
    const struct detail *detail = slice_detail(trace, call->slice);
    uint32_t variant = 0;
    if (row_builder->grouping == HOST_BY_SHAPE && detail->shapes) {
        const uint32_t fresh = (uint32_t)row_builder->inputs.count + 1;
        variant = map_get_or_put(&row_builder->inputs, map_pair(detail->shapes, detail->types), fresh);
    }
    const uint32_t row = row_of_key(row_builder, slice_name(trace, call->slice), variant, call->slice);
    if (slice_kind(trace, call->slice) == KIND_FRAMEWORK_OP && (detail->shapes || detail->known & DETAIL_FLOPS)) {
        add_cost(row_builder, row, call);
    }
    return row;
}

static bool groups_ops(enum host_grouping grouping)
{
    return grouping == HOST_BY_OP || grouping == HOST_BY_SHAPE || grouping == HOST_BY_HOST_TIME;
}

static uint32_t row_of_orphan(void *context, slice_id work)
{
    struct row_builder *row_builder = context;
    const string_id named =
        groups_ops(row_builder->grouping) ? slice_detail(row_builder->scope->trace, work)->scope : 0;
    return row_of_key(row_builder, named, named ? 0 : NO_INDEX, work);
}

static uint32_t kinds_of(enum host_grouping grouping)
{
    switch (grouping) {
    case HOST_BY_ANNOTATION:
        return KIND_BIT(KIND_ANNOTATION);
    case HOST_BY_RUNTIME_CALL:
        return KIND_BIT(KIND_RUNTIME_CALL);
    case HOST_BY_SLICE:
        return HOST_KINDS;
    default:
        return KIND_BIT(KIND_FRAMEWORK_OP);
    }
}

static const char *orphanage_name(enum host_grouping grouping)
{
    return groups_ops(grouping) ? "(no op)" : grouping == HOST_BY_ANNOTATION ? "(in no range)" : "(no launch)";
}

static struct framework_row finish_row(struct arena *arena, const struct row_builder *row_builder, uint32_t index,
                                       const struct owned_time *time)
{
    const struct trace *trace = row_builder->scope->trace;
    const struct draft *draft = &row_builder->drafts.items[index];
    const struct cost_sum *costs = &draft->costs;
    const struct roof_use use = roof_sum_use(&draft->roofs);
    const bool called = time->calls > 0;
    const bool is_op = slice_kind(trace, draft->first) == KIND_FRAMEWORK_OP;
    const bool is_orphanage = !called && draft->name == 0;
    struct framework_row row = {
        .name = is_orphanage ? orphanage_name(row_builder->grouping) : trace_text(trace, draft->name),
        .occurrences = called ? time->calls : UNKNOWN,
        .op_source = owned_time_source(time),
        .host_total_ns = owned_time_is_on_host(time) ? time->host_total_ns : UNKNOWN,
        .host_self_ns = owned_time_is_on_host(time) ? time->host_self_ns : UNKNOWN,
        .device_total_ns = row_builder->has_work ? time->device_total_ns : UNKNOWN,
        .device_self_ns = row_builder->has_work ? time->device_self_ns : UNKNOWN,
        .launches = row_builder->has_work ? time->launches : UNKNOWN,
        .rates = rate_cells_of(cost_sum_rates(costs)),
        .bound = bound_cells_of(use),
        .peak_flop_rate = use.peak_gflops,
        .wrapper = draft->wrapper,
        .owned_row = index,
        .is_orphanage = is_orphanage,
        .has_class = is_op || (!called && !is_orphanage),
        .kernel_class = slice_class(trace, is_op ? draft->first : time->longest),
        .longest = time->longest,
    };
    row.category = row.has_class ? kernel_class_name(row.kernel_class)
                   : called      ? slice_kind_name(slice_kind(trace, draft->first))
                                 : NULL;
    if (costs->runs_with_flops > 0 && costs->runs_with_flops + draft->redispatched == time->calls) {
        row.flops = cell_estimated(cell_real(costs->flops), costs->estimated);
    }
    if (costs->runs_with_bytes > 0 && costs->runs_with_bytes + draft->redispatched == time->calls) {
        row.bytes_accessed = cell_estimated(cell_real(costs->bytes), costs->estimated);
    }
    if (row_builder->grouping == HOST_BY_SHAPE && called) {
        struct buffer shapes = {.arena = row_builder->scratch};
        detail_append_shapes(&shapes, trace, slice_detail(trace, draft->first));
        row.shapes = shapes.size ? arena_copy(arena, buffer_bytes(&shapes)) : NULL;
        arena_release(row_builder->scratch, shapes.data);
    }
    return row;
}

static void add_totals(struct framework_rows *rows, uint32_t kinds)
{
    const struct trace *trace = rows->scope->trace;
    for (uint32_t index = 0; index < trace->total_count; index++) {
        job_check_every(index);
        const struct total *total = &trace->totals[index];
        if (!(kinds & KIND_BIT(total->kind))) {
            continue;
        }
        /* Runtime calls do not hold one another. */
        const bool is_leaf = total->self_ps == UNKNOWN && total->kind == KIND_RUNTIME_CALL;
        const int64_t self_ns = picoseconds_to_ns(is_leaf ? total->total_ps : total->self_ps);
        rows->whole_ns = saturating_add(rows->whole_ns, max_i64(0, self_ns));
        if (scope_has_total(rows->scope, total)) {
            rows->items[rows->count++] = (struct framework_row){
                .name = trace_demangled_name(trace, total->name),
                .category = slice_kind_name(total->kind),
                .occurrences = total->count,
                .host_total_ns = picoseconds_to_ns(total->total_ps),
                .host_self_ns = self_ns,
                .device_total_ns = UNKNOWN,
                .device_self_ns = UNKNOWN,
                .launches = UNKNOWN,
                .peak_flop_rate = NAN,
                .owned_row = NO_INDEX,
                .longest = NO_INDEX,
            };
        }
    }
}

static void rank_rows(struct arena *scratch, struct framework_rows *rows)
{
    for (size_t index = 0; index < rows->count; index++) {
        struct framework_row *row = &rows->items[index];
        row->self_ns = rows->by_device_time ? row->device_self_ns : row->host_self_ns;
        row->total_ns = rows->by_device_time ? row->device_total_ns : row->host_total_ns;
    }
    SORT_BY(scratch, rows->items, rows->count, FALLING(self_ns), FALLING(total_ns), FALLING(host_self_ns),
            RISING(name));
    int64_t so_far = 0;
    for (size_t index = 0; index < rows->count; index++) {
        struct framework_row *row = &rows->items[index];
        const bool averages = row->occurrences > 0 && row->total_ns != UNKNOWN;
        so_far = saturating_add(so_far, max_i64(0, row->self_ns));
        row->rank = (int64_t)index + 1;
        row->average_ns = averages ? (double)row->total_ns / (double)row->occurrences : (double)NAN;
        row->share = percent_of(row->self_ns, rows->whole_ns);
        row->cumulative_share = percent_of(row->self_ns == UNKNOWN ? UNKNOWN : so_far, rows->whole_ns);
    }
}

static bool has_work(const struct trace *trace)
{
    for (uint32_t device = 0; device < trace->device_count; device++) {
        if (trace->devices[device].work.count > 0) {
            return true;
        }
    }
    return false;
}

struct framework_rows *framework_rows_of_scope(struct arena *arena, const struct scope *scope,
                                               enum host_grouping grouping, const struct analysis_options *options)
{
    const struct trace *trace = scope->trace;
    struct arena *scratch = arena_create(arena);
    struct row_builder row_builder = {scratch,   scope,           peaks_of_devices(scratch, trace, options->peaks),
                                      grouping,  has_work(trace), {scratch},
                                      {scratch}, {scratch}};
    const struct ownership_rules rules = {kinds_of(grouping), row_of_call, row_of_orphan, &row_builder};
    const struct ownership *ownership = ownership_sum(arena, scope, &rules);
    const bool wants_device_time =
        grouping == HOST_BY_OP || grouping == HOST_BY_SHAPE || grouping == HOST_BY_ANNOTATION;
    const bool by_device_time = row_builder.has_work && (wants_device_time || ownership->host_whole_ns == 0);
    struct framework_rows *rows = ARENA_NEW(arena, struct framework_rows);
    *rows = (struct framework_rows){
        .scope = scope,
        .ownership = ownership,
        .grouping = grouping,
        .by_device_time = by_device_time,
        .whole_ns = by_device_time ? ownership->device_whole_ns : ownership->host_whole_ns,
        .items = ARENA_ARRAY(arena, struct framework_row, ownership->times.count + trace->total_count),
    };
    for (uint32_t index = 0; index < ownership->times.count; index++) {
        job_check_every(index);
        const struct owned_time *time = &ownership->times.items[index];
        if (time->calls > 0 || time->launches > 0) {
            rows->items[rows->count++] = finish_row(arena, &row_builder, index, time);
        }
    }
    if (trace->slice_count == 0) {
        add_totals(rows, rules.kinds);
    }
    rank_rows(scratch, rows);
    arena_destroy(scratch);
    return rows;
}
