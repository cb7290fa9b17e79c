#include "analysis/ops/hlo_rows.h"

#include "analysis/reporting.h"
#include "base/job.h"
#include "base/sort.h"
#include "names/hlo_ops.h"

/* The start of an asynchronous transfer has the bytes of all of it and next to no time, so its share of a peak means
 * nothing. */
enum { MOST_OF_PEAK = 2 };

struct op_sum {
    int64_t occurrences;
    int64_t total_ps;
    int64_t self_ps;
    int64_t stall_ps;
    bool has_stall;
    double usual_runs;        /* those with the op's own cost; a clipped run counts in part */
    struct op_cost run_costs; /* of the other runs */
    bool has_run_costs;
    /* Over the whole trace, for an op that runs several kernels. */
    int64_t all_runs;
    int64_t all_kernels;
    int64_t all_ps;
    slice_id longest;
    int64_t longest_ps;
    uint32_t device;
};

struct device_time {
    bool used;
    struct time_range span;
    int64_t self_ps;
};

static void add_cost(struct op_cost *sum, const struct op_cost *cost, double runs)
{
    sum->flops += cost->flops * runs;
    sum->model_flops += cost->model_flops * runs;
    sum->bytes += cost->bytes * runs;
    sum->hbm_bytes += cost->hbm_bytes * runs;
    sum->cmem_read_bytes += cost->cmem_read_bytes * runs;
    sum->cmem_write_bytes += cost->cmem_write_bytes * runs;
    sum->vmem_read_bytes += cost->vmem_read_bytes * runs;
    sum->vmem_write_bytes += cost->vmem_write_bytes * runs;
    sum->estimated |= cost->estimated;
}

static void add_occurrence(struct op_sum *sum, const struct scope *scope, slice_id slice)
{
    const struct trace *trace = scope->trace;
    const struct detail *detail = slice_detail(trace, slice);
    const int64_t total_ps = scope_op_total_ps(scope, slice);
    const double part =
        scope_clips(scope, slice) ? (double)scope_duration(scope, slice) / (double)slice_duration(trace, slice) : 1;
    if (sum->occurrences++ == 0 || total_ps > sum->longest_ps) {
        sum->longest = slice;
        sum->longest_ps = total_ps;
        sum->device = slice_device(trace, slice);
    }
    sum->total_ps = saturating_add(sum->total_ps, total_ps);
    sum->self_ps = saturating_add(sum->self_ps, scope_op_self_ps(scope, slice));
    if (detail->known & DETAIL_DMA_STALL) {
        sum->stall_ps = saturating_add(sum->stall_ps, round_to_i64((double)detail->dma_stall_ps * part));
        sum->has_stall = true;
    }
    if (slice_kind(trace, slice) == KIND_HLO_OP && detail->known & (DETAIL_FLOPS | DETAIL_MODEL_FLOPS | DETAIL_BYTES)) {
        const struct op_cost cost = cost_of_slice(trace, slice);
        add_cost(&sum->run_costs, &cost, part);
        sum->has_run_costs = true;
    } else {
        sum->usual_runs += part;
    }
}

static void add_device_time(struct device_time *time, const struct scope *scope, slice_id slice)
{
    const struct time_range range = range_intersect(scope->range, slice_range(scope->trace, slice));
    time->span = time->used ? range_cover(time->span, range) : range;
    time->used = true;
    if (hlo_rows_counts(scope->trace, slice)) {
        time->self_ps = saturating_add(time->self_ps, scope_op_self_ps(scope, slice));
    }
}

static void sum_slices(struct arena *scratch, struct hlo_rows *rows, struct op_sum *sums)
{
    const struct scope *scope = rows->scope;
    const struct trace *trace = scope->trace;
    const bool whole_is_stated = trace->facts.op_device_time_ps != UNKNOWN && range_is_all(scope->range) &&
                                 !scope->steps && !scope->devices && !scope->ranks;
    /* The last is for ops on no device. */
    struct device_time *times = ARENA_ARRAY(scratch, struct device_time, trace->device_count + 1);
    for (slice_id slice = 0; slice < trace->slice_count; slice++) {
        job_check_every(slice);
        const bool is_op = hlo_rows_counts(trace, slice);
        if (!is_op && !slice_is_work(trace, slice)) {
            continue;
        }
        if (!whole_is_stated && reporting_in_whole(scope, slice)) {
            add_device_time(&times[min_size(slice_device(trace, slice), trace->device_count)], scope, slice);
        }
        if (!is_op) {
            rows->uncovered_ns += scope_has(scope, slice) ? scope_duration(scope, slice) : 0;
            continue;
        }
        struct op_sum *sum = &sums[slice_hlo_op(trace, slice)];
        sum->all_kernels++;
        sum->all_runs += !(slice_detail(trace, slice)->known & DETAIL_CONTINUES_RUN);
        sum->all_ps = saturating_add(sum->all_ps, slice_op_total_ps(trace, slice));
        if (scope_has(scope, slice)) {
            add_occurrence(sum, scope, slice);
        }
    }
    rows->device_time_ps = whole_is_stated ? trace->facts.op_device_time_ps : 0;
    for (uint32_t device = 0; device <= trace->device_count; device++) {
        const int64_t span_ps = saturating_multiply(range_length(times[device].span), 1000);
        rows->device_time_ps = saturating_add(rows->device_time_ps, max_i64(span_ps, times[device].self_ps));
    }
}

static void sum_totals(struct hlo_rows *rows, struct op_sum *sums)
{
    const struct trace *trace = rows->scope->trace;
    int64_t self_ps = 0;
    for (uint32_t index = 0; index < trace->total_count; index++) {
        job_check_every(index);
        const struct total *total = &trace->totals[index];
        const struct detail *detail = &trace->details[total->detail];
        if (detail_hlo_op(detail) == NO_INDEX || total->count == UNKNOWN || total->total_ps == UNKNOWN) {
            continue;
        }
        const int64_t own_ps = total_own_ps(total);
        self_ps = saturating_add(self_ps, own_ps);
        if (scope_has_total(rows->scope, total)) {
            struct op_sum *sum = &sums[detail->hlo_op];
            sum->occurrences = saturating_add(sum->occurrences, total->count);
            sum->total_ps = saturating_add(sum->total_ps, total->total_ps);
            sum->self_ps = saturating_add(sum->self_ps, own_ps);
            sum->usual_runs += (double)total->count;
            sum->has_stall |= (detail->known & DETAIL_DMA_STALL) != 0;
            sum->stall_ps = saturating_add(sum->stall_ps, detail->dma_stall_ps);
            sum->longest = NO_INDEX;
            sum->device = total->device;
        }
    }
    rows->device_time_ps = max_i64(rows->device_time_ps, self_ps);
}

static struct op_cost cost_of_sum(const struct trace *trace, const struct hlo_op *op, const struct op_sum *sum)
{
    struct op_cost cost = sum->run_costs;
    if (sum->all_runs != sum->all_kernels) {
        /* The kernels of one run share its cost by their time. */
        const double part = sum->all_ps > 0 ? (double)sum->total_ps / (double)sum->all_ps : 1;
        add_cost(&cost, &op->cost, (double)sum->all_runs * part);
    } else if (sum->usual_runs > 0 || !sum->has_run_costs) {
        add_cost(&cost, &op->cost, sum->usual_runs);
    }
    if (cost.estimated && names_hlo_is_loop(trace_text(trace, op->category))) {
        add_cost(&cost, &cost, NAN); /* an estimate does not know the trip count */
    }
    return cost;
}

/* Fills in what follows from a row's cost and time. */
static void fill_rates(struct hlo_row *row, double nanoseconds)
{
    const struct op_cost *cost = &row->cost;
    const double flops = isnan(cost->flops) ? cost->model_flops : cost->flops;
    const struct {
        struct cell *cell;
        double value;
    } values[] = {
        {&row->flops, round(cost->flops)},
        {&row->model_flops, round(cost->model_flops)},
        {&row->bytes_accessed, round(cost->bytes)},
        {&row->flop_rate, reporting_gflops(cost->flops, nanoseconds)},
        {&row->model_flop_rate, reporting_gflops(cost->model_flops, nanoseconds)},
        {&row->memory_bandwidth, reporting_gib_per_second(cost->bytes, nanoseconds)},
        {&row->hbm_bandwidth, reporting_gib_per_second(cost->hbm_bytes, nanoseconds)},
        {&row->cmem_read_bandwidth, reporting_gib_per_second(cost->cmem_read_bytes, nanoseconds)},
        {&row->cmem_write_bandwidth, reporting_gib_per_second(cost->cmem_write_bytes, nanoseconds)},
        {&row->vmem_read_bandwidth, reporting_gib_per_second(cost->vmem_read_bytes, nanoseconds)},
        {&row->vmem_write_bandwidth, reporting_gib_per_second(cost->vmem_write_bytes, nanoseconds)},
        {&row->intensity, cost->bytes > 0 ? flops / cost->bytes : (double)NAN},
    };
    for (size_t index = 0; index < COUNT_OF(values); index++) {
        *values[index].cell = cell_estimated(cell_real(values[index].value), cost->estimated);
    }
}

/* The resource that is used closest to its peak; the earlier wins a tie. */
static void judge_bound(struct hlo_row *row, const struct device_peaks *peaks, const struct device_properties *stated)
{
    const struct op_cost *cost = &row->cost;
    const bool substitutes = isnan(cost->flops) || isnan(cost->hbm_bytes);
    const double flops = isnan(cost->flops) ? cost->model_flops : cost->flops;
    const double bytes = isnan(cost->hbm_bytes) ? cost->bytes : cost->hbm_bytes;
    const struct {
        const char *name;
        double amount;
        double peak;
    } resources[] = {
        {"Compute", flops, peaks->gflops * 1e9},
        {"HBM", bytes, peaks->hbm_bytes},
        {"CMEM Read", cost->cmem_read_bytes, stated->peak_cmem_read_bytes},
        {"CMEM Write", cost->cmem_write_bytes, stated->peak_cmem_write_bytes},
        {"VMEM Read", cost->vmem_read_bytes, stated->peak_vmem_read_bytes},
        {"VMEM Write", cost->vmem_write_bytes, stated->peak_vmem_write_bytes},
    };
    if (isnan(flops + bytes + peaks->gflops + peaks->hbm_bytes) || row->total_ps <= 0) {
        return;
    }
    double highest = 0;
    for (size_t index = 0; index < COUNT_OF(resources); index++) {
        const double rate = resources[index].amount / ((double)row->total_ps / 1e12);
        if (resources[index].peak > 0 && rate / resources[index].peak > highest) {
            highest = rate / resources[index].peak;
            row->bound_by = cell_estimated(cell_text(resources[index].name), cost->estimated || substitutes);
            row->roof_share = cell_estimated(cell_real(highest <= MOST_OF_PEAK ? 100 * highest : (double)NAN),
                                             cost->estimated || substitutes);
        }
    }
}

static struct hlo_row row_of_op(const struct trace *trace, uint32_t index, const struct op_sum *sum,
                                const struct device_peaks *peaks)
{
    const struct hlo_op *op = &trace->hlo_ops[index];
    const bool rematerialized = hlo_op_is_rematerialized(trace, op);
    const bool outside = names_hlo_is_outside_compilation(strings_bytes(trace->strings, op->framework_op),
                                                          strings_bytes(trace->strings, op->text));
    struct hlo_row row = {
        .op = index,
        .name = trace_text(trace, op->name),
        .program_id = trace_known_text(trace, op->program),
        .program = trace_known_text(trace, op->module_name),
        .category = trace_known_text(trace, op->category),
        .text = trace_known_text(trace, op->text),
        .framework_op = trace_known_text(trace, op->framework_op),
        .source = trace_known_text(trace, op->source),
        .shape = trace_known_text(trace, op->shape),
        .op_count = 1,
        .occurrences = sum->occurrences,
        .total_ps = sum->total_ps,
        .self_ps = sum->self_ps,
        .rematerialized_ns = rematerialized ? picoseconds_to_ns(sum->self_ps) : 0,
        .dma_stall = sum->has_stall ? percent_of(sum->stall_ps, sum->total_ps) : (double)NAN,
        .rematerialization =
            rematerialized || op->framework_op || op->text ? cell_flag(rematerialized) : cell_unknown(),
        .outside_compilation = op->framework_op || op->text ? cell_flag(outside) : cell_unknown(),
        .cost = cost_of_sum(trace, op, sum),
        .longest = sum->longest,
    };
    const struct device_properties stated =
        sum->device == NO_INDEX ? (struct device_properties){0} : trace->devices[sum->device].properties;
    /* A profile gives 0 bytes for a memory that the device does not have. */
    row.cost.cmem_read_bytes =
        stated.peak_cmem_read_bytes > 0 || row.cost.cmem_read_bytes > 0 ? row.cost.cmem_read_bytes : (double)NAN;
    row.cost.cmem_write_bytes =
        stated.peak_cmem_write_bytes > 0 || row.cost.cmem_write_bytes > 0 ? row.cost.cmem_write_bytes : (double)NAN;
    fill_rates(&row, (double)row.total_ps / 1000);
    judge_bound(&row, peaks, &stated);
    if (op->stated_bound) {
        row.bound_by = cell_text(trace_text(trace, op->stated_bound));
    }
    return row;
}

static int compare_rows(const void *a, const void *b, const void *context)
{
    (void)context;
    const struct hlo_row *first = a;
    const struct hlo_row *second = b;
    return first->self_ps != second->self_ps ? COMPARE_VALUES(second->self_ps, first->self_ps)
                                             : strcmp(first->name, second->name);
}

void hlo_rows_rank(struct arena *scratch, struct hlo_rows *rows)
{
    sort_items(scratch, rows->items, rows->count, sizeof(*rows->items), compare_rows, NULL);
    rows->self_ps = 0;
    for (size_t index = 0; index < rows->count; index++) {
        struct hlo_row *row = &rows->items[index];
        const bool is_op = row->op != NO_INDEX;
        rows->self_ps = saturating_add(rows->self_ps, row->self_ps);
        row->rank = (int64_t)index + 1;
        row->total_ns = is_op ? picoseconds_to_ns(row->total_ps) : UNKNOWN;
        row->self_ns = picoseconds_to_ns(row->self_ps);
        row->average_ns = is_op ? (double)row->total_ps / 1000 / (double)row->occurrences : (double)NAN;
        row->average_self_ns = (double)row->self_ps / 1000 / (double)row->occurrences;
        row->share = percent_of(row->self_ps, rows->device_time_ps);
        row->cumulative_share = percent_of(rows->self_ps, rows->device_time_ps);
    }
}

struct hlo_rows *hlo_rows_of_scope(struct arena *arena, const struct scope *scope,
                                   const struct analysis_options *options)
{
    const struct trace *trace = scope->trace;
    struct arena *scratch = arena_create(arena);
    struct hlo_rows *rows = ARENA_NEW(arena, struct hlo_rows);
    struct op_sum *sums = ARENA_ARRAY(scratch, struct op_sum, trace->hlo_op_count);
    rows->scope = scope;
    sum_slices(scratch, rows, sums);
    sum_totals(rows, sums);

    struct device_peaks *peaks = ARENA_ARRAY(scratch, struct device_peaks, trace->device_count + 1);
    for (uint32_t device = 0; device <= trace->device_count; device++) {
        peaks[device] = peaks_of_device(trace, device < trace->device_count ? device : NO_INDEX, options);
    }
    VECTOR(struct hlo_row) items = {0};
    for (uint32_t op = 0; op < trace->hlo_op_count; op++) {
        job_check_every(op);
        if (sums[op].occurrences > 0) {
            const struct device_peaks *its_peaks = &peaks[min_size(sums[op].device, trace->device_count)];
            VECTOR_PUSH(arena, &items, row_of_op(trace, op, &sums[op], its_peaks));
            const bool rematerialized = hlo_op_is_rematerialized(trace, &trace->hlo_ops[op]);
            rows->rematerialized_ps = saturating_add(rows->rematerialized_ps, rematerialized ? sums[op].self_ps : 0);
        }
    }
    rows->items = items.items;
    rows->count = items.count;
    hlo_rows_rank(scratch, rows);
    arena_destroy(scratch);
    return rows;
}
