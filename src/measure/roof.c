#include "measure/roof.h"

/* A device can run this far above the clock of its data sheet. Any more means that the cost is wrong: a cache served
 * the reads, two inputs were one tensor, or the start of an asynchronous copy has all of its bytes. */
#define HIGHEST_CLOCK 1.05

const char *resource_name(enum resource resource)
{
    static const char *const names[] = {
        [LEVEL_HBM] = "HBM",
        [LEVEL_CMEM_READ] = "CMEM Read",
        [LEVEL_CMEM_WRITE] = "CMEM Write",
        [LEVEL_VMEM_READ] = "VMEM Read",
        [LEVEL_VMEM_WRITE] = "VMEM Write",
        [RESOURCE_COMPUTE] = "Compute",
        [RESOURCE_MEMORY] = "Memory",
        [RESOURCE_HOST_LINK] = "Host link",
        [RESOURCE_PEER_LINK] = "Peer link",
        [RESOURCE_UNKNOWN] = NULL,
    };
    return names[resource];
}

/* FP32 is TF32 only on a part that has it, where its kernel says so or outruns FP32. Counters count the work of the
 * ordinary cores, so without a peak of their own they get that of FP32. */
static double own_peak(const struct work_cost *work, double reached, const struct device_peaks *peaks)
{
    const double fp32 = peaks->gflops_in[ARITHMETIC_FP32];
    const double tf32 = peaks->gflops_in[ARITHMETIC_TF32];
    if (work->counted) {
        const bool states_peak = work->counters->known & DETAIL_PEAK_GFLOPS && peaks->gflops_source != PEAK_FROM_OPTION;
        return states_peak ? (double)work->counters->peak_gflops : fp32;
    }
    switch (work->arithmetic) {
    case ARITHMETIC_NONE:
        return work->framework_op != NO_INDEX && !work->streams ? peaks->gflops_in[ARITHMETIC_NONE] : (double)NAN;
    case ARITHMETIC_FP32:
    case ARITHMETIC_TF32:
        return !isnan(tf32) && (work->arithmetic == ARITHMETIC_TF32 || reached > fp32 * HIGHEST_CLOCK) ? tf32 : fp32;
    default:
        return peaks->gflops_in[work->arithmetic];
    }
}

/* An HLO op of no known arithmetic has FLOPs normalized to 16 bits, or else its model FLOPs stand in. */
static double compute_share(const struct work_cost *work, const struct cost_rates *rates, double peak_gflops,
                            const struct device_peaks *peaks)
{
    if (work->streams) {
        return 0;
    }
    if (work->counted || work->framework_op != NO_INDEX || work->arithmetic != ARITHMETIC_NONE) {
        return rates->model_gflops / peak_gflops;
    }
    const double gflops = isnan(rates->gflops) ? rates->model_gflops : rates->gflops;
    return gflops == 0 ? 0 : gflops / peaks->gflops;
}

/* All bytes stand in where those of HBM are unknown. The earlier resource wins a tie. */
static struct roof_use use_by_rates(const struct work_cost *work, const struct cost_rates *rates, double peak_gflops,
                                    const struct device_peaks *peaks)
{
    const bool lacks_hbm = isnan(rates->level_gib_per_second[LEVEL_HBM]);
    const double compute = compute_share(work, rates, peak_gflops, peaks);
    struct roof_use use = {RESOURCE_COMPUTE, 100 * compute, peak_gflops,
                           rates->estimated || lacks_hbm || isnan(rates->gflops)};
    bool judges_memory = true;
    for (enum memory_level level = 0; level < LEVEL_COUNT; level++) {
        const double rate =
            level == LEVEL_HBM && lacks_hbm ? rates->gib_per_second : rates->level_gib_per_second[level];
        const double percent = 100 * rate * BYTES_PER_GIB / peaks->bytes[level];
        judges_memory &= level != LEVEL_HBM || !isnan(percent);
        if (percent > use.percent) {
            use.resource = (enum resource)level;
            use.percent = percent;
        }
    }
    use.percent = judges_memory || use.percent > 0 ? use.percent : (double)NAN;
    use.resource = judges_memory && use.percent > 0 ? use.resource : RESOURCE_UNKNOWN;
    return use;
}

static struct roof_use use_by_counters(const struct detail *counters, double peak_gflops)
{
    const double compute = counters->known & DETAIL_COMPUTE_PERCENT ? (double)counters->compute_percent : (double)NAN;
    const double memory = counters->known & DETAIL_MEMORY_PERCENT ? (double)counters->memory_percent : (double)NAN;
    const enum resource resource = compute >= memory ? RESOURCE_COMPUTE : RESOURCE_MEMORY;
    return (struct roof_use){isnan(compute + memory) ? RESOURCE_UNKNOWN : resource, fmax(compute, memory), peak_gflops};
}

struct roof_use roof_use_of(const struct work_cost *work, double nanoseconds, const struct device_peaks *peaks)
{
    if (work->link != TRANSFER_NONE) {
        const enum resource link = work->link == TRANSFER_HOST   ? RESOURCE_HOST_LINK
                                   : work->link == TRANSFER_PEER ? RESOURCE_PEER_LINK
                                                                 : RESOURCE_UNKNOWN;
        return (struct roof_use){link, NAN, NAN};
    }
    const struct cost_rates rates = cost_rates_of(&work->cost, nanoseconds);
    const double peak_gflops = own_peak(work, rates.model_gflops, peaks);
    struct roof_use use = use_by_rates(work, &rates, peak_gflops, peaks);
    const bool overridden = (peaks->gflops_source == PEAK_FROM_OPTION || peaks->bytes_source == PEAK_FROM_OPTION) &&
                            use.resource != RESOURCE_UNKNOWN;
    if (work->counters && work->counters->known & (DETAIL_COMPUTE_PERCENT | DETAIL_MEMORY_PERCENT) && !overridden) {
        use = use_by_counters(work->counters, peak_gflops);
    }
    if (use.percent > 100 * HIGHEST_CLOCK) {
        return (struct roof_use){RESOURCE_UNKNOWN, NAN, peak_gflops};
    }
    use.percent = use.percent > 100 ? 100 : use.percent;
    return use;
}

void roof_sum_add(struct roof_sum *sum, const struct work_cost *work, double nanoseconds,
                  const struct device_peaks *peaks)
{
    const struct roof_use use = roof_use_of(work, nanoseconds, peaks);
    sum->resource_ns[use.resource] += nanoseconds;
    if (!isnan(use.percent)) {
        sum->percent_ns += use.percent * nanoseconds;
        sum->rated_ns += nanoseconds;
        sum->estimated |= use.estimated;
    }
    if (use.peak_gflops > 0 && work->cost.model_flops > 0) {
        sum->lowest_peak = sum->flops > 0 ? fmin(sum->lowest_peak, use.peak_gflops) : use.peak_gflops;
        sum->highest_peak = fmax(sum->highest_peak, use.peak_gflops);
        sum->flops += work->cost.model_flops;
        sum->ns_at_peak += work->cost.model_flops / use.peak_gflops;
    }
}

struct roof_use roof_sum_use(const struct roof_sum *sum)
{
    enum resource resource = RESOURCE_UNKNOWN;
    for (enum resource other = 0; other < RESOURCE_UNKNOWN; other++) {
        resource = sum->resource_ns[other] > sum->resource_ns[resource] ? other : resource;
    }
    const bool on_link = resource == RESOURCE_HOST_LINK || resource == RESOURCE_PEER_LINK;
    const double peak = sum->lowest_peak == sum->highest_peak ? sum->highest_peak : sum->flops / sum->ns_at_peak;
    return (struct roof_use){resource, sum->rated_ns > 0 && !on_link ? sum->percent_ns / sum->rated_ns : (double)NAN,
                             sum->flops > 0 ? peak : (double)NAN, sum->estimated && !on_link};
}
