#include "compare/reports/rates.h"

#include "analysis/detail_cells.h"
#include "base/job.h"
#include "measure/durations.h"

struct run_cost {
    double flops; /* NAN where unknown, as are the next two */
    double bytes;
    double efficiency;
    bool estimated;
};

struct rate_source {
    const struct comparison *comparison;
    enum compare_metric metric;
    struct run_cost *costs[SIDE_COUNT];
    struct rate_sum wholes[SIDE_COUNT];
};

/* The time of all runs of each op, among which its cost is shared out. */
struct op_times {
    struct map indexes;
    integer_vector ns;
};

static struct op_times time_ops(struct arena *arena, const struct side *side)
{
    struct op_times times = {.indexes = {.arena = arena}};
    for (size_t i = 0; i < side->trace->kernels.count; i++) {
        const slice_id kernel = side->trace->kernels.items[i];
        const slice_id owner = slice_owner(side->trace, kernel);
        if (owner != NO_INDEX) {
            const uint32_t index = map_get_or_put(&times.indexes, owner, (uint32_t)times.ns.count);
            if (index == times.ns.count) {
                VECTOR_PUSH(arena, &times.ns, 0);
            }
            times.ns.items[index] += slice_duration(side->trace, kernel);
        }
    }
    return times;
}

static struct run_cost cost_of_run(const struct side *side, const struct kernel_run *run, const struct op_times *times)
{
    const struct trace *trace = side->trace;
    if (side->only_totals) {
        const struct detail *detail = run_detail(side, run);
        const struct op_cost *cost = detail_hlo_op(detail) != NO_INDEX ? &trace->hlo_ops[detail->hlo_op].cost : NULL;
        const double calls = (double)run->calls;
        return cost ? (struct run_cost){cost->model_flops * calls, cost->bytes * calls, NAN, cost->estimated}
                    : (struct run_cost){NAN, NAN, NAN, false};
    }
    struct op_cost cost = cost_of_slice(trace, run->slice);
    const struct scope whole = {.trace = trace, .range = RANGE_ALL};
    int64_t whole_ns = scope_timed_duration(&whole, run->slice);
    const uint32_t op = run->owner == NO_INDEX ? NO_INDEX : map_get(&times->indexes, run->owner);
    if (isnan(cost.model_flops) && isnan(cost.bytes) && op != NO_INDEX) {
        cost = cost_of_slice(trace, run->owner);
        whole_ns = times->ns.items[op];
    }
    const double share = whole_ns > 0 ? (double)run->ns / (double)whole_ns : (double)NAN;
    return (struct run_cost){cost.model_flops * share, cost.bytes * share, NAN, cost.estimated};
}

/* The higher of the two shares is that of the roof that the kernel is nearest to. Counters come first. */
static double efficiency_of(const struct side *side, const struct kernel_run *run, const struct run_cost *cost,
                            const struct device_peaks *peaks)
{
    const struct detail *detail = run_detail(side, run);
    if (detail->known & (DETAIL_COMPUTE_PERCENT | DETAIL_MEMORY_PERCENT)) {
        return fmaxf(detail->known & DETAIL_COMPUTE_PERCENT ? detail->compute_percent : NAN,
                     detail->known & DETAIL_MEMORY_PERCENT ? detail->memory_percent : NAN);
    }
    if (run->ns <= 0) {
        return NAN;
    }
    const double peak_gflops =
        run->owner == NO_INDEX ? peaks->gflops
                               : peaks_for_op(side->trace, run->owner, *peaks, cost->flops / (double)run->ns).gflops;
    return 100 * fmax(cost->flops / (double)run->ns / peak_gflops,
                      cost->bytes / ((double)run->ns / 1e9) / peaks->bytes[LEVEL_HBM]);
}

/* `run` is an index into the side's runs. */
static void add_run(struct rate_sum *sum, const struct rate_source *source, uint32_t side, uint32_t run)
{
    const struct run_cost *cost = &source->costs[side][run];
    const int64_t ns = source->comparison->sides[side].runs[run].ns;
    const struct op_cost op_cost = {
        .flops = cost->flops, .model_flops = cost->flops, .bytes = cost->bytes, .estimated = cost->estimated};
    cost_sum_add(&sum->costs, &op_cost, ns);
    if (isfinite(cost->efficiency)) {
        sum->percent_ns += cost->efficiency * (double)ns;
        sum->rated_ns += (double)ns;
        sum->estimated = sum->estimated || cost->estimated;
    }
}

static void cost_side(struct arena *arena, struct rate_source *source, uint32_t side,
                      const struct analysis_options *options)
{
    const struct side *own = &source->comparison->sides[side];
    struct arena *scratch = arena_create(arena);
    const struct op_times times = time_ops(scratch, own);
    const uint32_t device_count = own->trace->device_count;
    const struct device_peaks *peaks = peaks_of_devices(scratch, own->trace, options->peaks);
    source->costs[side] = ARENA_ARRAY(arena, struct run_cost, own->run_count);
    for (uint32_t i = 0; i < own->run_count; i++) {
        job_check_every(i);
        const struct kernel_run *run = &own->runs[i];
        struct run_cost *cost = &source->costs[side][i];
        *cost = cost_of_run(own, run, &times);
        if (source->metric == METRIC_EFFICIENCY) {
            const uint32_t device =
                own->only_totals ? own->trace->totals[run->index].device : slice_device(own->trace, run->slice);
            cost->efficiency = efficiency_of(own, run, cost, &peaks[min_size(device, device_count)]);
        }
        add_run(&source->wholes[side], source, side, i);
    }
    arena_destroy(scratch);
}

const struct rate_source *rate_source_create(struct arena *arena, const struct comparison *comparison,
                                             const struct compare_options *options)
{
    if (options->metric == METRIC_TIME) {
        return NULL;
    }
    struct rate_source *source = ARENA_NEW(arena, struct rate_source);
    source->comparison = comparison;
    source->metric = options->metric;
    cost_side(arena, source, SIDE_A, &options->analysis);
    cost_side(arena, source, SIDE_B, &options->analysis);
    return source;
}

void rate_sum_add_row(struct rate_sum *sum, const struct rate_source *source, uint32_t side, const struct row *row)
{
    for (uint32_t i = 0; source && i < row->count[side]; i++) {
        add_run(sum, source, side, source->comparison->members[side][row->first[side] + i]);
    }
}

struct rates rate_sum_rates(const struct rate_sum *sum)
{
    const struct rate_cells rates = rate_cells_of(cost_sum_rates(&sum->costs));
    const double efficiency = sum->rated_ns > 0 ? sum->percent_ns / sum->rated_ns : (double)NAN;
    return (struct rates){rates.flop_rate, rates.memory_bandwidth,
                          cell_estimated(cell_real(efficiency), sum->estimated)};
}

struct rates rates_of_side(const struct rate_source *source, uint32_t side)
{
    return rate_sum_rates(source ? &source->wholes[side] : &(struct rate_sum){0});
}

void rates_add_notes(struct report *report, const struct rate_source *source)
{
    double shares[SIDE_COUNT] = {0};
    for (uint32_t side = 0; source && side < SIDE_COUNT; side++) {
        const struct rate_sum *whole = &source->wholes[side];
        const double costed_ns = fmax(whole->costs.flops_ns, whole->costs.bytes_ns);
        const double known_ns = source->metric == METRIC_EFFICIENCY ? whole->rated_ns : costed_ns;
        shares[side] = percent_of(round_to_i64(known_ns), source->comparison->sides[side].ns);
        if (known_ns <= 0) {
            report_add_note(report, "%s gives no %s: %s.", side_letter(side), compare_metric_names[source->metric],
                            costed_ns > 0 ? "its device's peak is unknown; give --peak-tflops and --peak-bandwidth"
                                          : "it has no costs, counters or op shapes (PyTorch: record_shapes=True)");
        }
    }
    if (shares[SIDE_A] > 0 || shares[SIDE_B] > 0) {
        report_add_note(report, "The %s is known for %s of A's kernel time and %s of B's.",
                        compare_metric_names[source->metric], format_percent(shares[SIDE_A]).text,
                        format_percent(shares[SIDE_B]).text);
    }
}
