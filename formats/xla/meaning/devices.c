/* A device's name and peaks, from the stats of its plane. */
#include "names/devices.h"
#include "formats/xla/meaning/state.h"

#include <inttypes.h>

static double scaled(const struct stats *stats, enum stat_key key, double factor)
{
    const double value = stats_real_amount(stats, key) * factor;
    return isfinite(value) ? value : 0;
}

static uint32_t small_count(const struct stats *stats, enum stat_key key)
{
    return u32_or_zero(stats_amount(stats, key));
}

static bool is_amd(const struct stats *stats)
{
    return bytes_is(stats_text(stats, STAT_DEVICE_VENDOR), "AMD");
}

/* The ROCm collector records 2 × memory clock × bus width, but the HBM3 of gfx94x and gfx95x moves twice that. None of
 * them has less than 5.3 TB/s, and half of the fastest is 4.1 TB/s, so a figure that is already right stands apart. */
static double gpu_bandwidth(const struct stats *stats, const struct device_properties *device)
{
    const double most_when_halved = 4.5e12;
    const double recorded = scaled(stats, STAT_MEMORY_BANDWIDTH, 1);
    const bool has_hbm3 = is_amd(stats) && device->compute_major == 9 && device->compute_minor >= 4;
    return has_hbm3 && recorded < most_when_halved ? 2 * recorded : recorded;
}

static struct device_properties read_properties(const struct stats *stats)
{
    struct device_properties device = {
        .memory_bytes = max_i64(0, stats_amount(stats, STAT_MEMORY_SIZE)),
        .core_count = small_count(stats, STAT_CORE_COUNT),
        .compute_major = small_count(stats, STAT_COMPUTE_MAJOR),
        .compute_minor = small_count(stats, STAT_COMPUTE_MINOR),
        .peak_gflops = scaled(stats, STAT_PEAK_TERAFLOPS, 1e3),
        .peak_hbm_bytes = scaled(stats, STAT_PEAK_HBM, 1e9),
        .peak_cmem_read_bytes = scaled(stats, STAT_PEAK_CMEM_READ, 1e9),
        .peak_cmem_write_bytes = scaled(stats, STAT_PEAK_CMEM_WRITE, 1e9),
        .peak_vmem_read_bytes = scaled(stats, STAT_PEAK_VMEM_READ, 1e9),
        .peak_vmem_write_bytes = scaled(stats, STAT_PEAK_VMEM_WRITE, 1e9),
    };
    if (device.peak_hbm_bytes == 0) {
        device.peak_hbm_bytes = gpu_bandwidth(stats, &device);
    }
    return device;
}

/* Most GPU profiles do not record the model, and several models share a capability. */
static struct bytes device_name(struct arena *arena, const struct stats *stats, const struct device_properties *device)
{
    const struct bytes model = stats_text(stats, STAT_GPU_NAME);
    const struct bytes type = stats_text(stats, STAT_DEVICE_TYPE);
    if (model.size > 0 || type.size > 0 || device->compute_major == 0) {
        return model.size > 0 ? model : type;
    }
    const char *family = is_amd(stats) ? "AMD gfx" : "NVIDIA sm_";
    return bytes_of(arena_format(arena, "%s%" PRIu32 "%" PRIu32 "%s", family, device->compute_major,
                                 device->compute_minor, is_amd(stats) ? "x" : ""));
}

void xla_describe_device(struct xla_profile *profile, const struct stats *stats)
{
    struct device_properties device = read_properties(stats);
    const string_id name = builder_string(profile->builder, device_name(profile->scratch, stats, &device));
    if (device.peak_gflops == 0) {
        const struct device_traits traits = {builder_text(profile->builder, name), device.compute_major,
                                             device.compute_minor};
        const double per_cycle = names_core_rates(is_amd(stats), &traits).matrix[ARITHMETIC_HALF];
        device.peak_gflops = device.core_count * per_cycle * small_count(stats, STAT_CLOCK_RATE) / 1e6;
    }
    *builder_device_properties(profile->builder, profile->plane.device) = device;
    builder_name_device(profile->builder, profile->plane.device, name);
}
