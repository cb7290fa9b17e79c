#include "measure/peaks.h"

#include "names/devices.h"

/* A bandwidth that ROCm's tools work out from clocks lies within a few percent of the data sheet's. */
#define AMD_BANDWIDTH_TOLERANCE 1.05

static double positive(double peak)
{
    return peak > 0 && isfinite(peak) ? peak : (double)NAN;
}

static void set_every_precision(struct device_peaks *peaks, double gflops)
{
    for (enum arithmetic arithmetic = 0; arithmetic < ARITHMETIC_COUNT; arithmetic++) {
        peaks->gflops_in[arithmetic] = positive(gflops);
    }
}

static void set_precisions(struct device_peaks *peaks, const double rates[ARITHMETIC_COUNT], double factor)
{
    for (enum arithmetic arithmetic = 0; arithmetic < ARITHMETIC_COUNT; arithmetic++) {
        peaks->gflops_in[arithmetic] = positive(rates[arithmetic] * factor);
    }
}

/* A GPU's profile states no peak. The one that its reader works out from the clock is a guess, which comes last. */
static enum peak_source find_gflops(struct device_peaks *peaks, const struct device *device,
                                    const struct device_traits *traits, const struct data_sheet *sheet)
{
    const double stated = device->properties.peak_gflops;
    if (sheet->tflops[ARITHMETIC_HALF] > 0 && (device->kind == DEVICE_GPU || !(stated > 0))) {
        set_precisions(peaks, sheet->tflops, 1e3);
        return PEAK_FROM_DATA_SHEET;
    }
    if (device->kind == DEVICE_GPU && traits->major > 0) {
        const struct core_rates rates = names_core_rates(names_device_is_amd(traits->name), traits);
        set_precisions(peaks, rates.matrix, stated / positive(rates.matrix[ARITHMETIC_HALF]));
    } else {
        set_every_precision(peaks, stated);
    }
    return isnan(peaks->gflops_in[ARITHMETIC_HALF]) ? PEAK_UNKNOWN : PEAK_FROM_PROFILE;
}

/* A lower figure from ROCm's tools is a benchmark's result or half of the truth, and no bound. */
static enum peak_source find_bandwidth(struct device_peaks *peaks, const struct device *device,
                                       const struct device_traits *traits, const struct data_sheet *sheet)
{
    const double stated = positive(device->properties.peak_hbm_bytes);
    const double listed = positive(sheet->gigabytes_per_second * 1e9);
    const bool takes_listed =
        isnan(stated) || (names_device_is_amd(traits->name) && stated < listed * AMD_BANDWIDTH_TOLERANCE);
    peaks->bytes[LEVEL_HBM] = takes_listed ? listed : stated;
    return isnan(peaks->bytes[LEVEL_HBM]) ? PEAK_UNKNOWN : takes_listed ? PEAK_FROM_DATA_SHEET : PEAK_FROM_PROFILE;
}

const char *peaks_origin(const struct device_peaks *peaks)
{
    static const char *const origins[PEAK_SOURCE_COUNT][PEAK_SOURCE_COUNT] = {
        [PEAK_UNKNOWN] = {NULL, "option", "profile", "data sheet"},
        [PEAK_FROM_OPTION] = {"option", "option", "option and profile", "option and data sheet"},
        [PEAK_FROM_PROFILE] = {"profile", "option and profile", "profile", "profile and data sheet"},
        [PEAK_FROM_DATA_SHEET] = {"data sheet", "option and data sheet", "profile and data sheet", "data sheet"},
    };
    return origins[peaks->gflops_source][peaks->bytes_source];
}

struct device_peaks peaks_of_device(const struct trace *trace, uint32_t device, struct given_peaks given)
{
    const struct device *described =
        device == NO_INDEX ? &(struct device){.kind = DEVICE_OTHER} : &trace->devices[device];
    const struct device_properties *stated = &described->properties;
    const struct device_traits traits = {trace_text(trace, described->name),
                                         stated->compute_major,
                                         stated->compute_minor,
                                         stated->core_count,
                                         stated->memory_bytes,
                                         stated->peak_gflops / 1e3};
    const struct data_sheet sheet = names_data_sheet(&traits);
    struct device_peaks peaks = {
        .bytes = {[LEVEL_CMEM_READ] = positive(stated->peak_cmem_read_bytes),
                  [LEVEL_CMEM_WRITE] = positive(stated->peak_cmem_write_bytes),
                  [LEVEL_VMEM_READ] = positive(stated->peak_vmem_read_bytes),
                  [LEVEL_VMEM_WRITE] = positive(stated->peak_vmem_write_bytes)},
    };
    set_every_precision(&peaks, given.gflops);
    peaks.bytes[LEVEL_HBM] = positive(given.gib_per_second * BYTES_PER_GIB);
    peaks.gflops_source = given.gflops > 0 ? PEAK_FROM_OPTION : find_gflops(&peaks, described, &traits, &sheet);
    peaks.bytes_source =
        given.gib_per_second > 0 ? PEAK_FROM_OPTION : find_bandwidth(&peaks, described, &traits, &sheet);
    peaks.gflops = peaks.gflops_in[ARITHMETIC_HALF];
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

/* A device that did nothing needs no peaks. */
static bool has_own_peaks(const struct trace *trace)
{
    bool any = false;
    for (uint32_t device = 0; device < trace->device_count; device++) {
        const struct device_peaks peaks = peaks_of_device(trace, device, (struct given_peaks){0});
        const bool known = !isnan(peaks.gflops + peaks.bytes[LEVEL_HBM]);
        if (!known && trace->devices[device].work.count > 0) {
            return false;
        }
        any |= known;
    }
    return any;
}

struct given_peaks peaks_given_beside(const struct trace *trace, const struct trace *other, struct given_peaks given)
{
    return has_own_peaks(trace) && !has_own_peaks(other) ? (struct given_peaks){0} : given;
}
