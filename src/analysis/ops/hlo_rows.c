#include "analysis/ops/hlo_rows.h"

#include "analysis/reporting.h"
#include "base/job.h"
#include "base/sort.h"
#include "measure/durations.h"
#include "measure/modules.h"
#include "names/hlo_ops.h"

struct op_sum {
    int64_t occurrences;
    int64_t total_ps;
    int64_t self_ps;
    int64_t stall_ps;
    bool has_stall;
    struct op_cost cost;
    struct work_cost longest_work; /* which tells the roof of all runs */
    slice_id longest;
    int64_t longest_ps;
    uint32_t device;
};

struct device_time {
    bool used;
    struct time_range span;
    int64_t self_ps;
};

static void add_occurrence(struct op_sum *sum, const struct scope *scope, slice_id slice)
{
    const struct trace *trace = scope->trace;
    const struct detail *detail = slice_detail(trace, slice);
    const int64_t total_ps = scope_op_total_ps(scope, slice);
    const double part =
        scope_clips(scope, slice) ? (double)scope_duration(scope, slice) / (double)slice_duration(trace, slice) : 1;
    const struct work_cost work = cost_of_work(scope, slice);
    if (sum->occurrences++ == 0 || total_ps > sum->longest_ps) {
        sum->longest_work = work;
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
    op_cost_add(&sum->cost, &work.cost, 1);
}

static void add_device_time(struct device_time *time, const struct scope *scope, slice_id slice)
{
    const struct time_range range = range_intersect(scope->range, slice_range(scope->trace, slice));
    time->span = time->used ? range_cover(time->span, range) : range;
    time->used = true;
    if (slice_runs_hlo_op(scope->trace, slice)) {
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
        const bool is_op = slice_runs_hlo_op(trace, slice);
        if (!is_op && !slice_is_work(trace, slice)) {
            continue;
        }
        if (!whole_is_stated && scope_in_whole(scope, slice)) {
            add_device_time(&times[min_size(slice_device(trace, slice), trace->device_count)], scope, slice);
        }
        if (!is_op) {
            rows->uncovered_ns += scope_has(scope, slice) ? scope_duration(scope, slice) : 0;
            continue;
        }
        if (scope_has(scope, slice)) {
            add_occurrence(&sums[slice_hlo_op(trace, slice)], scope, slice);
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
            sum->longest_work = cost_of_total(trace, total);
            op_cost_add(&sum->cost, &sum->longest_work.cost, 1);
            sum->has_stall |= (detail->known & DETAIL_DMA_STALL) != 0;
            sum->stall_ps = saturating_add(sum->stall_ps, detail->dma_stall_ps);
            sum->longest = NO_INDEX;
            sum->device = total->device;
        }
    }
    rows->device_time_ps = max_i64(rows->device_time_ps, self_ps);
}

/* Fills in what follows from a row's cost and time. */
static void fill_rates(struct hlo_row *row, struct work_cost work, const struct device_peaks *peaks)
{
    const struct op_cost *cost = &row->cost;
    const struct cost_rates rates = cost_rates_of(cost, (double)row->total_ps / 1000);
    row->flops = cell_estimated(cell_real(round(cost->flops)), cost->estimated);
    row->model_flops = cell_estimated(cell_real(round(cost->model_flops)), cost->estimated);
    row->bytes_accessed = cell_estimated(cell_real(round(cost->bytes)), cost->estimated);
    row->rates = rate_cells_of(rates);
    row->flop_rate = cell_estimated(cell_real(rates.gflops), cost->estimated);
    for (enum memory_level level = 0; level < LEVEL_COUNT; level++) {
        row->level_bandwidths[level] = cell_estimated(cell_real(rates.level_gib_per_second[level]), cost->estimated);
    }
    work.cost = *cost;
    const struct roof_use use = roof_use_of(&work, (double)row->total_ps / 1000, peaks);
    row->bound = bound_cells_of(use);
    row->peak_flop_rate = use.peak_gflops;
}

static struct hlo_row row_of_op(const struct trace *trace, uint32_t index, const struct op_sum *sum,
                                const struct device_peaks *peaks)
{
    const struct hlo_op *op = &trace->hlo_ops[index];
    const struct hlo_description texts = op_description(trace, index);
    const bool rematerialized = hlo_op_is_rematerialized(trace, op);
    const bool outside = names_hlo_is_outside_compilation(strings_bytes(trace->strings, op->framework_op),
                                                          strings_bytes(trace->strings, op->text));
    struct hlo_row row = {
        .op = index,
        .name = trace_text(trace, op->name),
        .program_id = trace_known_text(trace, op->program),
        .program = trace_known_text(trace, op->module_name),
        .category = *texts.category ? texts.category : NULL,
        .text = *texts.text ? texts.text : NULL,
        .framework_op = *texts.framework_op ? texts.framework_op : NULL,
        .source = *texts.source ? texts.source : NULL,
        .shape = *texts.shape ? texts.shape : NULL,
        .op_count = 1,
        .occurrences = sum->occurrences,
        .total_ps = sum->total_ps,
        .self_ps = sum->self_ps,
        .rematerialized_ns = rematerialized ? picoseconds_to_ns(sum->self_ps) : 0,
        .dma_stall = sum->has_stall ? percent_of(sum->stall_ps, sum->total_ps) : (double)NAN,
        .rematerialization =
            rematerialized || op->framework_op || op->text ? cell_flag(rematerialized) : cell_unknown(),
        .outside_compilation = op->framework_op || op->text ? cell_flag(outside) : cell_unknown(),
        .cost = sum->cost,
        .longest = sum->longest,
    };
    /* A profile gives 0 bytes for a memory that the device does not have. */
    if (isnan(peaks->bytes[LEVEL_CMEM_READ]) && row.cost.cmem_read_bytes <= 0) {
        row.cost.cmem_read_bytes = NAN;
    }
    if (isnan(peaks->bytes[LEVEL_CMEM_WRITE]) && row.cost.cmem_write_bytes <= 0) {
        row.cost.cmem_write_bytes = NAN;
    }
    fill_rates(&row, sum->longest_work, peaks);
    if (op->stated_bound && sum->longest_work.link == TRANSFER_NONE) {
        row.bound.resource = cell_text(trace_text(trace, op->stated_bound));
    }
    return row;
}

void hlo_rows_rank(struct arena *scratch, struct hlo_rows *rows)
{
    SORT_BY(scratch, rows->items, rows->count, FALLING(self_ps), RISING(name));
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

    const struct device_peaks *peaks = peaks_of_devices(scratch, trace, options->peaks);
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
