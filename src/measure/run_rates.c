#include "measure/run_rates.h"

#include "base/job.h"
#include "measure/device_time.h"
#include "measure/durations.h"

struct amount {
    double sum;
    double seconds_at_peak;
    double costed_ps;
};

struct run_sums {
    struct amount flops;
    struct amount hbm;
    double op_ps;
    bool estimated;
};

static void add_amount(struct amount *amount, double value, double seconds_at_peak, int64_t picoseconds)
{
    if (!isnan(value)) {
        amount->sum += value;
        amount->seconds_at_peak += seconds_at_peak;
        amount->costed_ps += (double)picoseconds;
    }
}

/* Each op's FLOPs count against the peak of its own precision. What crosses a link is no traffic of the HBM's. */
static void add_cost(struct run_sums *sums, struct work_cost work, const struct device_peaks *peaks,
                     int64_t picoseconds)
{
    const double flops = work.cost.model_flops;
    struct roof_sum roof = {0};
    roof_sum_add(&roof, &work, (double)picoseconds / 1000, peaks);
    add_amount(&sums->flops, flops, roof.flops > 0 ? roof.ns_at_peak / 1e9 : flops / (peaks->gflops * 1e9),
               picoseconds);
    const double bytes = work.link == TRANSFER_NONE ? work.cost.hbm_bytes : (double)NAN;
    add_amount(&sums->hbm, bytes, bytes / peaks->bytes[LEVEL_HBM], picoseconds);
    sums->op_ps += (double)picoseconds;
    sums->estimated |= work.cost.estimated;
}

static struct run_rate rate_of(const struct amount *amount, double op_ps, double seconds, double unit)
{
    if (amount->costed_ps == 0 || !(seconds > 0)) {
        return (struct run_rate){NAN, NAN, NAN};
    }
    const double percent = 100 * amount->seconds_at_peak / seconds;
    return (struct run_rate){amount->sum / unit / seconds, percent <= 100 ? percent : (double)NAN,
                             100 * (1 - amount->costed_ps / op_ps)};
}

/* The cost of an op that holds others includes theirs, so only the others count. */
struct run_rates measure_run_rates(struct arena *scratch, const struct scope *scope, struct given_peaks given)
{
    const struct trace *trace = scope->trace;
    const struct device_peaks *peaks = peaks_of_devices(scratch, trace, given);
    struct run_sums sums = {0};
    for (slice_id slice = 0; trace->hlo_op_count > 0 && slice < trace->slice_count; slice++) {
        job_check_every(slice);
        if (!slice_runs_hlo_op(trace, slice)) {
            sums.op_ps += slice_kind(trace, slice) == KIND_KERNEL && scope_has(scope, slice)
                              ? 1000 * (double)scope_duration(scope, slice)
                              : 0;
        } else if (scope_has(scope, slice) && scope_op_self_ps(scope, slice) == scope_op_total_ps(scope, slice)) {
            add_cost(&sums, cost_of_work(scope, slice),
                     &peaks[min_size(slice_device(trace, slice), trace->device_count)], scope_op_self_ps(scope, slice));
        }
    }
    for (const struct total *total = trace->totals; total && total < trace->totals + trace->total_count; total++) {
        if (total->kind == KIND_HLO_OP && total->total_ps != UNKNOWN && total_own_ps(total) == total->total_ps &&
            scope_has_total(scope, total)) {
            add_cost(&sums, cost_of_total(trace, total), &peaks[min_size(total->device, trace->device_count)],
                     total->total_ps);
        }
    }
    const double seconds = trace->facts.timing == TIMING_RECORDED
                               ? (double)measure_device_times(scope)->sum.span_ns / 1e9
                               : (double)trace->facts.op_device_time_ps / 1e12;
    return (struct run_rates){rate_of(&sums.flops, sums.op_ps, seconds, 1e9),
                              rate_of(&sums.hbm, sums.op_ps, seconds, BYTES_PER_GIB), sums.estimated};
}
