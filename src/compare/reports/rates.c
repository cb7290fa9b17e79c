#include "compare/reports/rates.h"

#include "analysis/detail_cells.h"
#include "base/job.h"

struct run_cost {
    double flops; /* NAN where unknown, as are the next two */
    double bytes;
    double efficiency;
    bool estimated;
    bool efficiency_estimated;
};

struct rate_source {
    const struct comparison *comparison;
    enum compare_metric metric;
    struct run_cost *costs[SIDE_COUNT];
    struct rate_sum wholes[SIDE_COUNT];
};

static struct run_cost cost_of_run(const struct side *side, const struct kernel_run *run,
                                   const struct device_peaks *peaks)
{
    const struct trace *trace = side->trace;
    const struct total *total = side->only_totals ? &trace->totals[run->index] : NULL;
    if (total && total_own_ps(total) != total->total_ps) {
        return (struct run_cost){NAN, NAN, NAN}; /* its cost includes that of the ops that it holds */
    }
    const struct work_cost work = total ? cost_of_total(trace, total) : cost_of_work(side->scope, run->slice);
    const uint32_t device = total ? total->device : slice_device(trace, run->slice);
    const struct roof_use use = roof_use_of(&work, (double)run->ns, &peaks[min_size(device, trace->device_count)]);
    return (struct run_cost){work.cost.model_flops, work.cost.bytes, use.percent, work.cost.estimated, use.estimated};
}

/* `run` is an index into the side's runs. */
static void add_run(struct rate_sum *sum, const struct rate_source *source, uint32_t side, uint32_t run)
{
    const struct run_cost *cost = &source->costs[side][run];
    const int64_t ns = source->comparison->sides[side].runs[run].ns;
    const struct op_cost op_cost = {
        .flops = cost->flops, .model_flops = cost->flops, .bytes = cost->bytes, .estimated = cost->estimated};
    cost_sum_add(&sum->costs, &op_cost, ns);
    if (source->metric == METRIC_EFFICIENCY && isfinite(cost->efficiency)) {
        sum->percent_ns += cost->efficiency * (double)ns;
        sum->rated_ns += (double)ns;
        sum->estimated = sum->estimated || cost->efficiency_estimated;
    }
}

static void cost_side(struct arena *arena, struct rate_source *source, uint32_t side,
                      const struct analysis_options *options)
{
    const struct side *own = &source->comparison->sides[side];
    struct arena *scratch = arena_create(arena);
    const struct trace *other = source->comparison->sides[!side].trace;
    const struct device_peaks *peaks =
        peaks_of_devices(scratch, own->trace, peaks_given_beside(own->trace, other, options->peaks));
    source->costs[side] = ARENA_ARRAY(arena, struct run_cost, own->run_count);
    for (uint32_t i = 0; i < own->run_count; i++) {
        job_check_every(i);
        source->costs[side][i] = cost_of_run(own, &own->runs[i], peaks);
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
