#include "measure/kernel_statistics.h"

#include "base/job.h"
#include "base/map.h"
#include "base/sort.h"
#include "measure/durations.h"
#include "measure/event_context.h"

struct weighted_mean {
    double sum;
    double weight;
};

/* Sums by string id, which start again with each group. */
struct named_sum {
    size_t group_number;
    double sum;
    int64_t count;
    double highest;
    slice_id highest_call;
};

struct measurer {
    struct arena *arena;
    struct arena *scratch;
    struct kernel_groups *groups;
    const struct scope *scope;
    size_t group_number;
    integer_vector durations;
    index_vector touched;
    struct named_sum *sums;
    struct map column_of_metric;
};

static void measure_times(struct measurer *measurer, struct kernel_group *group)
{
    const struct scope *scope = measurer->scope;
    VECTOR_RESERVE(measurer->scratch, &measurer->durations, group->calls.count);
    int64_t *durations = measurer->durations.items;
    size_t count = 0;
    struct time_sum total = {0};
    group->longest = group->calls.items[0];
    for (size_t index = 0; index < group->calls.count; index++) {
        job_check_every(index + 1);
        const slice_id call = group->calls.items[index];
        if (slice_is_timed(scope->trace, call)) {
            const int64_t duration = scope_timed_duration(scope, call);
            group->longest = duration > group->max_ns ? call : group->longest;
            group->max_ns = max_i64(group->max_ns, duration);
            time_sum_add(&total, scope, call);
            durations[count++] = duration;
        }
    }
    if (count == 0) {
        return;
    }
    sort_integers(measurer->scratch, durations, count);
    const size_t middle = count / 2;
    group->total_ns = time_sum_ns(total);
    group->mean_ns = (double)group->total_ns / (double)count;
    group->median_ns = ((double)durations[count - 1 - middle] + (double)durations[middle]) / 2;
    group->p95_ns = durations[(count * 95 + 99) / 100 - 1];
    group->min_ns = durations[0];
}

static void add_named(struct measurer *measurer, string_id name, double value, slice_id call)
{
    struct named_sum *sum = &measurer->sums[name];
    if (sum->group_number != measurer->group_number) {
        *sum = (struct named_sum){.group_number = measurer->group_number};
        VECTOR_PUSH(measurer->scratch, &measurer->touched, name);
    }
    if (sum->count == 0 || value > sum->highest) {
        sum->highest = value;
        sum->highest_call = call;
    }
    sum->sum += value;
    sum->count++;
}

static void start_sums(struct measurer *measurer)
{
    measurer->group_number++;
    measurer->touched.count = 0;
}

static void measure_ops(struct measurer *measurer, struct kernel_group *group)
{
    const struct trace *trace = measurer->scope->trace;
    start_sums(measurer);
    for (size_t index = 0; index < group->calls.count; index++) {
        job_check_every(index + 1);
        const slice_id call = group->calls.items[index];
        const enum slice_kind kind = slice_kind(trace, call);
        const string_id op = kind == KIND_HLO_OP ? event_context_framework_op(trace, call) : slice_op_name(trace, call);
        if (op && kind != KIND_FRAMEWORK_OP) {
            add_named(measurer, op, (double)scope_timed_duration(measurer->scope, call), call);
        }
    }
    for (size_t index = 0; index < measurer->touched.count; index++) {
        const string_id op = measurer->touched.items[index];
        const int64_t time = round_to_i64(measurer->sums[op].sum);
        if (!group->op || time > group->op_ns) {
            group->op = trace_text(trace, op);
            group->op_ns = time;
            group->longest_of_op = measurer->sums[op].highest_call;
            group->op_count = (int64_t)measurer->touched.count;
        }
    }
}

static void add_weighted(struct weighted_mean *mean, bool known, double value, double weight)
{
    if (known && isfinite(value)) {
        mean->sum += value * weight;
        mean->weight += weight;
    }
}

static double mean_of(struct weighted_mean mean)
{
    return mean.weight > 0 ? mean.sum / mean.weight : (double)NAN;
}

static void measure_details(const struct scope *scope, struct kernel_group *group, bool one_kernel)
{
    const struct trace *trace = scope->trace;
    const struct detail *shown = slice_detail(trace, group->longest);
    struct weighted_mean occupancy = {0};
    struct weighted_mean compute = {0};
    struct weighted_mean memory = {0};
    struct cost_sum costs = {0};
    for (size_t index = 0; index < group->calls.count; index++) {
        job_check_every(index + 1);
        const slice_id call = group->calls.items[index];
        const struct detail *detail = slice_detail(trace, call);
        const double weight = (double)max_i64(1, scope_timed_duration(scope, call));
        add_weighted(&occupancy, detail->known & DETAIL_OCCUPANCY, detail->occupancy_percent, weight);
        add_weighted(&compute, detail->known & DETAIL_COMPUTE_PERCENT, detail->compute_percent, weight);
        add_weighted(&memory, detail->known & DETAIL_MEMORY_PERCENT, detail->memory_percent, weight);
        if (detail->known & (DETAIL_FLOPS | DETAIL_BYTES) && slice_kind(trace, call) == KIND_KERNEL &&
            !detail->collective) {
            const struct op_cost cost = cost_of_slice(trace, call);
            cost_sum_add(&costs, &cost, slice_duration(trace, call));
        }
        if (detail != shown) {
            group->varying |= memcmp(detail->grid, shown->grid, sizeof(detail->grid)) != 0 ? DETAIL_GRID : 0;
            group->varying |= memcmp(detail->block, shown->block, sizeof(detail->block)) != 0 ? DETAIL_BLOCK : 0;
            group->varying |= detail->registers != shown->registers ? DETAIL_REGISTERS : 0;
            group->varying |= detail->shared_bytes != shown->shared_bytes ? DETAIL_SHARED_BYTES : 0;
        }
    }
    group->occupancy = mean_of(occupancy);
    group->compute_throughput = mean_of(compute);
    group->memory_throughput = mean_of(memory);
    group->rates = cost_sum_rates(&costs);
    group->launch = one_kernel ? shown : NULL;
}

static void measure_metrics(struct measurer *measurer, struct kernel_group *group)
{
    index_vector *names = &measurer->groups->metric_names;
    start_sums(measurer);
    for (size_t index = 0; index < group->calls.count; index++) {
        job_check_every(index + 1);
        const struct metric_list metrics = slice_metrics(measurer->scope->trace, group->calls.items[index]);
        for (size_t at = 0; at < metrics.count; at++) {
            if (isfinite(metrics.items[at].value)) {
                add_named(measurer, metrics.items[at].name, metrics.items[at].value, group->calls.items[index]);
            }
        }
    }
    struct metric_mean *means = ARENA_ARRAY(measurer->arena, struct metric_mean, measurer->touched.count);
    for (size_t index = 0; index < measurer->touched.count; index++) {
        const string_id name = measurer->touched.items[index];
        const uint32_t column = map_get_or_put(&measurer->column_of_metric, name, (uint32_t)names->count);
        if (column == names->count) {
            VECTOR_PUSH(measurer->arena, names, name);
        }
        const struct named_sum *sum = &measurer->sums[name];
        means[index] = (struct metric_mean){column, sum->sum / (double)sum->count, (double)sum->count};
    }
    SORT_BY(measurer->scratch, means, measurer->touched.count, RISING(column));
    group->metrics = means;
    group->metric_count = measurer->touched.count;
}

void kernel_groups_measure(struct arena *arena, struct kernel_groups *groups)
{
    const struct trace *trace = groups->scope->trace;
    struct arena *scratch = arena_create(arena);
    struct measurer measurer = {
        .arena = arena,
        .scratch = scratch,
        .groups = groups,
        .scope = groups->scope,
        .sums = ARENA_ARRAY(scratch, struct named_sum, strings_count(trace->strings)),
        .column_of_metric = {.arena = scratch},
    };
    for (size_t index = 0; index < groups->count; index++) {
        job_check_every(index);
        struct kernel_group *group = &groups->items[index];
        measure_times(&measurer, group);
        measure_details(groups->scope, group, kernel_grouping_is_by_kernel(groups->grouping));
        if (groups->grouping != KERNELS_BY_OP) {
            measure_ops(&measurer, group);
        }
        if (trace->metric_count > 0) {
            measure_metrics(&measurer, group);
        }
    }
    arena_destroy(scratch);
}
