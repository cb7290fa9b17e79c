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

/* Sums by string id, which start again with each row. */
struct named_sum {
    size_t row_number;
    double sum;
    int64_t count;
    double highest;
    slice_id highest_call;
};

struct measurer {
    struct arena *arena;
    struct arena *scratch;
    struct kernel_groups *rows;
    const struct scope *scope;
    size_t row_number;
    integer_vector durations;
    index_vector touched;
    struct named_sum *sums;
    struct map column_of_metric;
};

static void measure_times(struct measurer *measurer, struct kernel_group *row)
{
    const struct scope *scope = measurer->scope;
    VECTOR_RESERVE(measurer->scratch, &measurer->durations, row->calls.count);
    int64_t *durations = measurer->durations.items;
    size_t count = 0;
    struct time_sum total = {0};
    row->longest = row->calls.items[0];
    for (size_t index = 0; index < row->calls.count; index++) {
        job_check_every(index + 1);
        const slice_id call = row->calls.items[index];
        if (!slice_has_flag(scope->trace, call, SLICE_NO_DURATION | SLICE_REPAIRED)) {
            const int64_t duration = scope_timed_duration(scope, call);
            row->longest = duration > row->max_ns ? call : row->longest;
            row->max_ns = max_i64(row->max_ns, duration);
            time_sum_add(&total, scope, call);
            durations[count++] = duration;
        }
    }
    if (count == 0) {
        return;
    }
    sort_integers(measurer->scratch, durations, count);
    const size_t middle = count / 2;
    row->total_ns = time_sum_ns(total);
    row->mean_ns = (double)row->total_ns / (double)count;
    row->median_ns = ((double)durations[count - 1 - middle] + (double)durations[middle]) / 2;
    row->p95_ns = durations[(count * 95 + 99) / 100 - 1];
    row->min_ns = durations[0];
}

static void add_named(struct measurer *measurer, string_id name, double value, slice_id call)
{
    struct named_sum *sum = &measurer->sums[name];
    if (sum->row_number != measurer->row_number) {
        *sum = (struct named_sum){.row_number = measurer->row_number};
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
    measurer->row_number++;
    measurer->touched.count = 0;
}

static void measure_ops(struct measurer *measurer, struct kernel_group *row)
{
    const struct trace *trace = measurer->scope->trace;
    start_sums(measurer);
    for (size_t index = 0; index < row->calls.count; index++) {
        job_check_every(index + 1);
        const slice_id call = row->calls.items[index];
        const enum slice_kind kind = slice_kind(trace, call);
        const string_id op = kind == KIND_HLO_OP ? event_context_framework_op(trace, call) : slice_op_name(trace, call);
        if (op && kind != KIND_FRAMEWORK_OP) {
            add_named(measurer, op, (double)scope_timed_duration(measurer->scope, call), call);
        }
    }
    for (size_t index = 0; index < measurer->touched.count; index++) {
        const string_id op = measurer->touched.items[index];
        const int64_t time = round_to_i64(measurer->sums[op].sum);
        if (!row->op || time > row->op_ns) {
            row->op = trace_text(trace, op);
            row->op_ns = time;
            row->longest_of_op = measurer->sums[op].highest_call;
            row->op_count = (int64_t)measurer->touched.count;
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

static void measure_details(const struct scope *scope, struct kernel_group *row, bool one_kernel)
{
    const struct trace *trace = scope->trace;
    const struct detail *shown = slice_detail(trace, row->longest);
    struct weighted_mean occupancy = {0};
    struct weighted_mean compute = {0};
    struct weighted_mean memory = {0};
    struct cost_sum costs = {0};
    for (size_t index = 0; index < row->calls.count; index++) {
        job_check_every(index + 1);
        const slice_id call = row->calls.items[index];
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
            row->varying |= memcmp(detail->grid, shown->grid, sizeof(detail->grid)) != 0 ? DETAIL_GRID : 0;
            row->varying |= memcmp(detail->block, shown->block, sizeof(detail->block)) != 0 ? DETAIL_BLOCK : 0;
            row->varying |= detail->registers != shown->registers ? DETAIL_REGISTERS : 0;
            row->varying |= detail->shared_bytes != shown->shared_bytes ? DETAIL_SHARED_BYTES : 0;
        }
    }
    row->occupancy = mean_of(occupancy);
    row->compute_throughput = mean_of(compute);
    row->memory_throughput = mean_of(memory);
    row->rates = cost_sum_rates(&costs);
    row->launch = one_kernel ? shown : NULL;
}

static int compare_metric_columns(const void *a, const void *b, const void *context)
{
    (void)context;
    return COMPARE_VALUES(((const struct metric_mean *)a)->column, ((const struct metric_mean *)b)->column);
}

static void measure_metrics(struct measurer *measurer, struct kernel_group *row)
{
    index_vector *names = &measurer->rows->metric_names;
    start_sums(measurer);
    for (size_t index = 0; index < row->calls.count; index++) {
        job_check_every(index + 1);
        const struct metric_list metrics = slice_metrics(measurer->scope->trace, row->calls.items[index]);
        for (size_t at = 0; at < metrics.count; at++) {
            if (isfinite(metrics.items[at].value)) {
                add_named(measurer, metrics.items[at].name, metrics.items[at].value, row->calls.items[index]);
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
    sort_items(measurer->scratch, means, measurer->touched.count, sizeof(*means), compare_metric_columns, NULL);
    row->metrics = means;
    row->metric_count = measurer->touched.count;
}

void kernel_groups_measure(struct arena *arena, struct kernel_groups *rows)
{
    const struct trace *trace = rows->scope->trace;
    struct arena *scratch = arena_create(arena);
    struct measurer measurer = {
        .arena = arena,
        .scratch = scratch,
        .rows = rows,
        .scope = rows->scope,
        .sums = ARENA_ARRAY(scratch, struct named_sum, strings_count(trace->strings)),
        .column_of_metric = {.arena = scratch},
    };
    for (size_t index = 0; index < rows->count; index++) {
        job_check_every(index);
        struct kernel_group *row = &rows->items[index];
        measure_times(&measurer, row);
        measure_details(rows->scope, row, kernel_grouping_is_by_kernel(rows->grouping));
        if (rows->grouping != KERNELS_BY_OP) {
            measure_ops(&measurer, row);
        }
        if (trace->metric_count > 0) {
            measure_metrics(&measurer, row);
        }
    }
    arena_destroy(scratch);
}
