/* The peaks of common devices. docs/columns.md lists the sources. */
#include "analysis/costs.h"
#include "analysis/costs/op_rules.h"
#include "analysis/reporting.h"
#include "names/devices.h"
#include "names/traits.h"

#define DATA_SHEET "data sheet"

enum { MOST_KERNELS_OF_AN_OP = 16 };

/* Takes only what is still unknown. */
static void offer(struct device_peaks *peaks, const char *origin, double gflops, double hbm_bytes)
{
    const bool takes_gflops = isnan(peaks->gflops) && gflops > 0 && isfinite(gflops);
    const bool takes_bytes = isnan(peaks->hbm_bytes) && hbm_bytes > 0 && isfinite(hbm_bytes);
    peaks->gflops = takes_gflops ? gflops : peaks->gflops;
    peaks->hbm_bytes = takes_bytes ? hbm_bytes : peaks->hbm_bytes;
    if (takes_gflops || takes_bytes) {
        peaks->origin = !peaks->origin ? origin : strcmp(origin, DATA_SHEET) == 0 ? "profile and " DATA_SHEET : origin;
    }
}

struct device_peaks peaks_of_device(const struct trace *trace, uint32_t device, const struct analysis_options *options)
{
    struct device_peaks peaks = {NAN, NAN, NAN, NULL};
    if (device != NO_INDEX) {
        const struct device_properties *stated = &trace->devices[device].properties;
        const struct data_sheet *sheet = names_data_sheet(trace_text(trace, trace->devices[device].name));
        offer(&peaks, "profile", stated->peak_gflops, stated->peak_hbm_bytes);
        if (sheet) {
            offer(&peaks, DATA_SHEET, sheet->tflops * 1e3, sheet->gigabytes_per_second * 1e9);
            peaks.fp32_gflops = sheet->fp32_tflops > 0 ? sheet->fp32_tflops * 1e3 : (double)NAN;
        }
    }
    if (options) {
        offer(&peaks, "option", options->peak_gflops, options->peak_gib_per_second * BYTES_PER_GIB);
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

double peak_gflops_for_op(const struct trace *trace, slice_id op, const struct device_peaks *peaks, double reached)
{
    const int64_t element_bytes = op_rules_estimate(trace, op).element_bytes;
    /* A peak from the profile or the user stands for every precision. */
    const bool from_table = peaks->origin && strstr(peaks->origin, DATA_SHEET);
    if (element_bytes == 2 || (!from_table && isnan(peaks->fp32_gflops))) {
        return peaks->gflops;
    }
    if (element_bytes == 4) {
        return reached > peaks->fp32_gflops || launched_tf32(trace, op) ? peaks->gflops / 2 : peaks->fp32_gflops;
    }
    return element_bytes == 1 ? 2 * peaks->gflops : (double)NAN;
}
