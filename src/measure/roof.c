#include "measure/roof.h"

#include "measure/op_estimates.h"
#include "names/devices.h"
#include "names/traits.h"

#define DATA_SHEET "data sheet"

enum { MOST_KERNELS_OF_AN_OP = 16 };

/* A higher share means nothing: the start of an asynchronous transfer has the bytes of all of it and next to no time.
 */
enum { MOST_OF_PEAK = 2 };

static double positive(double peak)
{
    return peak > 0 ? peak : (double)NAN;
}

/* Takes only what is still unknown. */
static void offer(struct device_peaks *peaks, const char *origin, double gflops, double hbm_bytes)
{
    const bool takes_gflops = isnan(peaks->gflops) && gflops > 0 && isfinite(gflops);
    const bool takes_bytes = isnan(peaks->bytes[LEVEL_HBM]) && hbm_bytes > 0 && isfinite(hbm_bytes);
    peaks->gflops = takes_gflops ? gflops : peaks->gflops;
    peaks->bytes[LEVEL_HBM] = takes_bytes ? hbm_bytes : peaks->bytes[LEVEL_HBM];
    if (takes_gflops || takes_bytes) {
        peaks->origin = !peaks->origin ? origin : strcmp(origin, DATA_SHEET) == 0 ? "profile and " DATA_SHEET : origin;
    }
}

struct device_peaks peaks_of_device(const struct trace *trace, uint32_t device, struct given_peaks given)
{
    struct device_peaks peaks = {NAN, NAN, {NAN, NAN, NAN, NAN, NAN}};
    if (device != NO_INDEX) {
        const struct device_properties *stated = &trace->devices[device].properties;
        const struct data_sheet *sheet = names_data_sheet(trace_text(trace, trace->devices[device].name));
        peaks.bytes[LEVEL_CMEM_READ] = positive(stated->peak_cmem_read_bytes);
        peaks.bytes[LEVEL_CMEM_WRITE] = positive(stated->peak_cmem_write_bytes);
        peaks.bytes[LEVEL_VMEM_READ] = positive(stated->peak_vmem_read_bytes);
        peaks.bytes[LEVEL_VMEM_WRITE] = positive(stated->peak_vmem_write_bytes);
        peaks.states_gflops = stated->peak_gflops > 0;
        offer(&peaks, "profile", stated->peak_gflops, stated->peak_hbm_bytes);
        if (sheet) {
            offer(&peaks, DATA_SHEET, sheet->tflops * 1e3, sheet->gigabytes_per_second * 1e9);
            peaks.fp32_gflops = positive(sheet->fp32_tflops * 1e3);
        }
    }
    offer(&peaks, "option", given.gflops, given.gib_per_second * BYTES_PER_GIB);
    return peaks;
}

const struct device_peaks *peaks_of_devices(struct arena *arena, const struct trace *trace, struct given_peaks given)
{
    struct device_peaks *peaks = ARENA_ARRAY(arena, struct device_peaks, trace->device_count + 1);
    for (uint32_t device = 0; device <= trace->device_count; device++) {
        peaks[device] = peaks_of_device(trace, device < trace->device_count ? device : NO_INDEX, given);
    }
    return peaks;
}

static bool launched_tf32(const struct trace *trace, slice_id op)
{
    const struct slice_list kernels = slices_launched_by(trace, op, slice_subtree_end(trace, op));
    for (size_t index = 0; index < min_size(kernels.count, MOST_KERNELS_OF_AN_OP); index++) {
        const char *name = trace_demangled_name(trace, slice_name(trace, kernels.items[index]));
        if (names_says_tf32(name)) {
            return true;
        }
    }
    return false;
}

struct device_peaks peaks_for_op(const struct trace *trace, slice_id op, struct device_peaks peaks, double reached)
{
    const int64_t element_bytes = op_estimate_of(trace, op).element_bytes;
    /* A peak from the profile or the user stands for every precision. */
    const bool from_table = peaks.origin && strstr(peaks.origin, DATA_SHEET);
    if (element_bytes == 2 || (!from_table && isnan(peaks.fp32_gflops))) {
        return peaks;
    }
    if (element_bytes == 4) {
        peaks.gflops = reached > peaks.fp32_gflops || launched_tf32(trace, op) ? peaks.gflops / 2 : peaks.fp32_gflops;
    } else {
        peaks.gflops = element_bytes == 1 ? 2 * peaks.gflops : (double)NAN;
    }
    return peaks;
}

struct device_peaks peaks_for_counted(struct device_peaks peaks)
{
    peaks.gflops = peaks.states_gflops || isnan(peaks.fp32_gflops) ? peaks.gflops : peaks.fp32_gflops;
    return peaks;
}

/* Model FLOPs and all bytes stand in where the exact figures are unknown. The earlier resource wins a tie. */
struct roof_use roof_use_of(const struct cost_rates *rates, const struct device_peaks *peaks)
{
    static const char *const names[LEVEL_COUNT] = {"HBM", "CMEM Read", "CMEM Write", "VMEM Read", "VMEM Write"};
    const bool lacks_hbm = isnan(rates->level_gib_per_second[LEVEL_HBM]);
    const double compute = (isnan(rates->gflops) ? rates->model_gflops : rates->gflops) / peaks->gflops;
    double highest = compute;
    bool judges_both = !isnan(compute);
    const char *resource = "Compute";
    for (enum memory_level level = 0; level < LEVEL_COUNT; level++) {
        const double rate =
            level == LEVEL_HBM && lacks_hbm ? rates->gib_per_second : rates->level_gib_per_second[level];
        const double share = rate * BYTES_PER_GIB / peaks->bytes[level];
        judges_both &= level != LEVEL_HBM || !isnan(share);
        resource = share > highest ? names[level] : resource;
        highest = fmax(highest, share);
    }
    return (struct roof_use){judges_both && highest > 0 ? resource : NULL,
                             highest <= MOST_OF_PEAK ? 100 * highest : (double)NAN,
                             rates->estimated || lacks_hbm || isnan(rates->gflops)};
}

struct roof_use roof_use_measured(double compute_percent, double memory_percent)
{
    const char *resource = compute_percent >= memory_percent ? "Compute" : "Memory";
    return (struct roof_use){isnan(compute_percent + memory_percent) ? NULL : resource,
                             fmax(compute_percent, memory_percent)};
}

struct roof_use roof_use_of_work(const struct trace *trace, slice_id work, const struct work_cost *cost,
                                 int64_t nanoseconds, struct device_peaks peaks)
{
    const struct detail *detail = slice_detail(trace, work);
    if (detail->known & (DETAIL_COMPUTE_PERCENT | DETAIL_MEMORY_PERCENT)) {
        return roof_use_measured(detail->known & DETAIL_COMPUTE_PERCENT ? detail->compute_percent : NAN,
                                 detail->known & DETAIL_MEMORY_PERCENT ? detail->memory_percent : NAN);
    }
    struct cost_rates rates = cost_rates_of(&cost->cost, (double)nanoseconds);
    if (cost->framework_op != NO_INDEX) {
        rates.gflops = rates.model_gflops; /* the peak follows the precision instead */
        peaks = peaks_for_op(trace, cost->framework_op, peaks, rates.gflops);
    } else if (cost->counted) {
        peaks = peaks_for_counted(peaks);
    }
    return roof_use_of(&rates, &peaks);
}
