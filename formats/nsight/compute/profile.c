#include "formats/nsight/compute/profile.h"

#include "base/job.h"
#include "base/tokens.h"
#include "base/vector.h"
#include "formats/gpu/work_args.h"

#include <inttypes.h>
#include <stdio.h>

#define OF_ELAPSED ".avg.pct_of_peak_sustained_elapsed"
#define OF_ACTIVE ".avg.pct_of_peak_sustained_active"

static const struct {
    const char *column;
    const char *metric;
} columns[] = {
    {"theoretical_occupancy_percent", "sm__maximum_warps_per_active_cycle_pct"},
    {"tensor_percent", "sm__pipe_tensor_cycles_active" OF_ELAPSED},
    {"dram_percent", "gpu__dram_throughput" OF_ELAPSED},
    {"l1_hit_percent", "l1tex__t_sector_hit_rate.pct"},
    {"l2_hit_percent", "lts__t_sector_hit_rate.pct"},
    {"active_threads", "smsp__thread_inst_executed_per_inst_executed.ratio"},
    {"waves_per_core", "launch__waves_per_multiprocessor"},
};

struct ncu_profile {
    struct builder *builder;
    struct work_args *metrics;
    int64_t time; /* launches are laid end to end */
    int64_t timed_count;
    int64_t untimed_count;
};

struct ncu_profile *ncu_profile_create(struct builder *builder, struct arena *scratch)
{
    struct ncu_profile *profile = ARENA_NEW(scratch, struct ncu_profile);
    *profile = (struct ncu_profile){.builder = builder, .metrics = work_args_create(builder, scratch)};
    return profile;
}

string_id ncu_profile_metric(struct ncu_profile *profile, struct bytes name)
{
    const bool is_list = bytes_starts_with_any(name, ANY_OF("breakdown:", "group:", "regex:", "pmsampling:"));
    return is_list ? 0 : work_args_name(profile->metrics, name);
}

void ncu_profile_set_number(struct ncu_profile *profile, string_id metric, double value)
{
    work_args_put(profile->metrics, metric, value);
}

void ncu_profile_set_text(struct ncu_profile *profile, string_id metric, struct bytes text)
{
    work_args_put_text(profile->metrics, metric, text);
}

static double value(const struct ncu_profile *profile, const char *metric)
{
    return work_args_get(profile->metrics, metric);
}

static uint32_t small_count(const struct ncu_profile *profile, const char *metric)
{
    return u32_or_zero(round_to_i64(value(profile, metric)));
}

/* `precision` is 'f' or 'd'. */
static double flops_per_cycle(const struct ncu_profile *profile, char precision)
{
    static const struct {
        const char *name;
        double flops;
    } instructions[] = {{"add", 1}, {"mul", 1}, {"fma", 2}};
    double sum = 0;
    for (size_t i = 0; i < COUNT_OF(instructions); i++) {
        char metric[96];
        snprintf(metric, sizeof(metric), "smsp__sass_thread_inst_executed_op_%c%s_pred_on.sum.per_cycle_elapsed",
                 precision, instructions[i].name);
        sum += instructions[i].flops * value(profile, metric);
    }
    return sum;
}

/* The counts leave out tensor cores and mostly half precision, so a kernel that uses those has no figure. */
static double flops_per_second(const struct ncu_profile *profile)
{
    if (value(profile, "sm__pipe_tensor_cycles_active" OF_ELAPSED) > 0 ||
        value(profile, "sm__pipe_tensor_cycles_active" OF_ACTIVE) > 0 ||
        value(profile, "sm__inst_executed_pipe_fp16" OF_ACTIVE) > 1) {
        return NAN;
    }
    return (flops_per_cycle(profile, 'f') + flops_per_cycle(profile, 'd')) *
           value(profile, "smsp__cycles_elapsed.avg.per_second");
}

/* Of the peak at the clock rate of this launch. */
static double percent_of_peak(const struct ncu_profile *profile, char precision)
{
    char metric[96];
    snprintf(metric, sizeof(metric), "sm__sass_thread_inst_executed_op_%cfma_pred_on.sum.peak_sustained", precision);
    const double peak = 2 * value(profile, metric) * value(profile, "sm__cycles_elapsed.avg.per_second");
    const double reached = flops_per_cycle(profile, precision) * value(profile, "smsp__cycles_elapsed.avg.per_second");
    return peak > 0 ? 100 * reached / peak : (double)NAN;
}

static struct measurements measure(const struct ncu_profile *profile, double seconds)
{
    const double bytes = value(profile, "dram__bytes_read.sum") + value(profile, "dram__bytes_write.sum");
    return (struct measurements){
        .occupancy_percent = value(profile, "sm__warps_active" OF_ACTIVE),
        .compute_percent = value(profile, "sm__throughput" OF_ELAPSED),
        .memory_percent = value(profile, "gpu__compute_memory_throughput" OF_ELAPSED),
        .flops = flops_per_second(profile) * seconds,
        .bytes = isnan(bytes) ? value(profile, "dram__bytes.sum.per_second") * seconds : bytes,
    };
}

static uint32_t describe_device(const struct ncu_profile *profile)
{
    struct builder *builder = profile->builder;
    const uint32_t device = builder_device(builder, DEVICE_GPU, small_count(profile, "device__attribute_device_index"));
    const struct bytes name = work_args_get_text(profile->metrics, "device__attribute_display_name");
    if (name.size > 0) {
        builder_name_device(builder, device, builder_string(builder, name));
    }
    struct device_properties *properties = builder_device_properties(builder, device);
    if (properties->core_count == 0) {
        properties->core_count = small_count(profile, "device__attribute_multiprocessor_count");
        properties->compute_major = small_count(profile, "device__attribute_compute_capability_major");
        properties->compute_minor = small_count(profile, "device__attribute_compute_capability_minor");
        properties->memory_bytes = max_i64(round_to_i64(value(profile, "device__attribute_total_memory")), 0);
    }
    const double peak =
        value(profile, "dram__bytes.sum.peak_sustained") * value(profile, "dram__cycles_elapsed.avg.per_second");
    if (isfinite(peak) && peak > properties->peak_hbm_bytes) {
        properties->peak_hbm_bytes = peak;
    }
    return device;
}

static uint32_t stream_track(const struct ncu_profile *profile, int64_t stream)
{
    struct builder *builder = profile->builder;
    const uint32_t track =
        builder_track(builder, builder_device_group(builder, describe_device(profile)), (uint64_t)stream);
    builder_name_track(builder, track, builder_format(builder, "stream %" PRId64, stream));
    return track;
}

void ncu_profile_add_launch(struct ncu_profile *profile, struct bytes name, int64_t stream, struct launch launch)
{
    struct builder *builder = profile->builder;
    job_check();
    const int64_t duration = round_to_i64(value(profile, "gpu__time_duration.sum"));
    const bool timed = duration >= 0;
    launch.registers = round_to_i64(value(profile, "launch__registers_per_thread"));
    launch.shared_bytes = round_to_i64(value(profile, "launch__shared_mem_per_block_static") +
                                       value(profile, "launch__shared_mem_per_block_dynamic"));
    const struct measurements measurements = measure(profile, timed ? (double)duration * 1e-9 : (double)NAN);
    struct detail detail = {0};
    launch_fill_detail(&launch, &detail);
    measurements_fill_detail(&measurements, &detail);
    const struct slice_input slice = {
        .track = stream_track(profile, max_i64(stream, 0)),
        .name = builder_string(builder, name),
        .start = profile->time,
        .duration = timed ? duration : 0,
        .kind = KIND_KERNEL,
        .flags = timed ? 0 : SLICE_NO_DURATION,
        .detail = builder_detail(builder, &detail),
        .args = work_args_store(profile->metrics, &launch),
    };
    const slice_id added = builder_add_slice(builder, &slice);
    for (size_t i = 0; i < COUNT_OF(columns); i++) {
        launch_add_known_metric(builder, added, columns[i].column, value(profile, columns[i].metric));
    }
    launch_add_known_metric(builder, added, "fp32_percent", percent_of_peak(profile, 'f'));
    launch_add_known_metric(builder, added, "fp64_percent", percent_of_peak(profile, 'd'));
    /* A launch without a duration still takes a place, so that the order of the file is kept. */
    profile->time = saturating_add(profile->time, max_i64(slice.duration, 1));
    profile->timed_count += timed;
    profile->untimed_count += !timed;
    work_args_clear(profile->metrics);
}

void ncu_profile_finish(struct ncu_profile *profile)
{
    if (profile->timed_count + profile->untimed_count == 0) {
        job_fail(ERROR_INPUT, "Nsight Compute profiled no whole kernel launch here; record with: ncu --set full "
                              "--target-processes all -o REPORT PROGRAM");
    }
    struct trace_facts *facts = builder_facts(profile->builder);
    facts->timing = profile->timed_count > 0 ? TIMING_DURATIONS : TIMING_NONE;
    facts->serialized = true;
    facts->no_timeline_reason = "Nsight Compute replays each kernel alone and records no start times; for a timeline, "
                                "record with: nsys profile PROGRAM";
    for (int64_t i = 0; i < profile->untimed_count; i++) {
        builder_warn(profile->builder, WARNING_NO_DURATION,
                     "launches without a duration add no time; record with: ncu --metrics gpu__time_duration.sum");
    }
}
