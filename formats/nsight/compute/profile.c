#include "formats/nsight/compute/profile.h"

#include "base/job.h"
#include "base/map.h"
#include "base/tokens.h"
#include "base/vector.h"
#include "formats/nsight/compute/figures.h"
#include "store/counter_args.h"

#include <inttypes.h>

/* The profiler knows about twenty reasons. Each is looked up for every launch, so a damaged file may not name more. */
enum { MOST_STALL_REASONS = 64 };

struct stall_metric {
    const char *metric;
    string_id key;
};

struct ncu_profile {
    struct builder *builder;
    struct arena *scratch;
    struct work_args *metrics;
    string_id newest_metric;
    VECTOR(struct stall_metric) stalls;
    struct map messages; /* how many the launch has of each rule, by the key of its first */
    struct buffer key;
    struct buffer text;
    int64_t time; /* launches are laid end to end */
    int64_t timed_count;
    int64_t untimed_count;
    int64_t summary_count;
};

struct ncu_profile *ncu_profile_create(struct builder *builder, struct arena *scratch)
{
    struct ncu_profile *profile = ARENA_NEW(scratch, struct ncu_profile);
    *profile = (struct ncu_profile){.builder = builder,
                                    .scratch = scratch,
                                    .metrics = work_args_create(builder, scratch),
                                    .messages.arena = scratch,
                                    .key.arena = scratch,
                                    .text.arena = scratch};
    return profile;
}

string_id ncu_profile_metric(struct ncu_profile *profile, struct bytes name)
{
    if (bytes_starts_with_any(name, ANY_OF("breakdown:", "group:", "regex:", "pmsampling:"))) {
        return 0;
    }
    const string_id metric = work_args_name(profile->metrics, name);
    struct bytes reason = name;
    /* A selected warp is running, and no stall. */
    if (metric > profile->newest_metric && profile->stalls.count < MOST_STALL_REASONS &&
        bytes_take_prefix(&reason, STALL_METRIC_START) && bytes_take_suffix(&reason, STALL_METRIC_END) &&
        !bytes_is(reason, "selected")) {
        const char *key = arena_format(profile->scratch, FIGURE_STALL_PREFIX "%.*s", (int)reason.size, reason.data);
        const struct stall_metric stall = {arena_copy(profile->scratch, name),
                                           builder_string(profile->builder, bytes_of(key))};
        VECTOR_PUSH(profile->scratch, &profile->stalls, stall);
    }
    profile->newest_metric = (string_id)max_size(profile->newest_metric, metric);
    return metric;
}

void ncu_profile_set_number(struct ncu_profile *profile, string_id metric, double value)
{
    work_args_put(profile->metrics, metric, value);
}

void ncu_profile_set_text(struct ncu_profile *profile, string_id metric, struct bytes text)
{
    work_args_put_text(profile->metrics, metric, text);
}

static string_id rule_key(struct ncu_profile *profile, const char *start, struct bytes rule, uint32_t number)
{
    profile->key.size = 0;
    buffer_append_text(&profile->key, start);
    buffer_append(&profile->key, rule);
    if (number > 1) {
        buffer_format(&profile->key, ARG_RULE_NUMBER "%" PRIu32, number);
    }
    return work_args_name(profile->metrics, buffer_bytes(&profile->key));
}

/* Of the links "@section:ID:text@", "@source:ID:text@" and "@url:text:address@", only the text is kept. */
static void append_without_links(struct buffer *text, struct bytes message)
{
    while (message.size > 0) {
        const char *mark = memchr(message.data, '@', message.size);
        const size_t plain = mark ? (size_t)(mark - message.data) : message.size;
        buffer_append(text, (struct bytes){message.data, plain});
        message = bytes_after(message, plain + 1);
        if (bytes_starts_with_any(message, ANY_OF("section:", "source:", "url:", "metric:"))) {
            struct bytes link = bytes_take_until(&message, '@');
            const bool is_url = bytes_is(bytes_take_until(&link, ':'), "url");
            const struct bytes first = bytes_take_until(&link, ':');
            buffer_append(text, is_url || link.size == 0 ? first : link);
        } else if (mark) {
            buffer_append_char(text, '@');
        }
    }
}

void ncu_profile_add_advice(struct ncu_profile *profile, const struct ncu_advice *advice)
{
    profile->text.size = 0;
    append_without_links(&profile->text, advice->message);
    const struct bytes message = bytes_trim(buffer_bytes(&profile->text));
    if (message.size == 0) {
        return;
    }
    const string_id first = rule_key(profile, ARG_RULE, advice->rule, 1);
    const uint32_t number = map_get_or_put(&profile->messages, first, 0) + 1;
    map_put(&profile->messages, first, number);
    work_args_put_text(profile->metrics, rule_key(profile, ARG_RULE, advice->rule, number), message);
    const char *kind = advice->is_of_one_unit ? ARG_UNIT_SPEEDUP : ARG_KERNEL_SPEEDUP;
    work_args_put(profile->metrics, rule_key(profile, kind, advice->rule, number), advice->speedup_percent);
}

static double value(const struct ncu_profile *profile, const char *metric)
{
    return work_args_get(profile->metrics, metric);
}

static uint32_t small_count(const struct ncu_profile *profile, const char *metric)
{
    return u32_or_zero(round_to_i64(value(profile, metric)));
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

/* Version 2020.2 gives the grid in threads, except in its launch statistics. */
static void complete_launch(const struct ncu_profile *profile, struct launch *launch)
{
    double threads = 1;
    double block_threads = 1;
    for (size_t axis = 0; axis < 3; axis++) {
        threads *= (double)max_i64(launch->grid[axis], 1);
        block_threads *= (double)max_i64(launch->block[axis], 1);
    }
    if (threads == value(profile, "launch__grid_size") * block_threads) {
        launch_count_blocks(launch);
    }
    launch->registers = round_to_i64(value(profile, "launch__registers_per_thread"));
    launch->shared_bytes = round_to_i64(value(profile, "launch__shared_mem_per_block_static") +
                                        value(profile, "launch__shared_mem_per_block_dynamic"));
}

/* UNKNOWN when it was not timed. */
static int64_t duration_of(const struct ncu_profile *profile)
{
    const int64_t duration = round_to_i64(value(profile, "gpu__time_duration.sum"));
    return duration >= 0 ? duration : UNKNOWN;
}

/* Adds `slice` with the metrics that were set, and forgets those. */
static void add_slice(struct ncu_profile *profile, struct slice_input *slice, struct launch launch,
                      const struct figures *figures)
{
    struct builder *builder = profile->builder;
    job_check();
    complete_launch(profile, &launch);
    const int64_t duration = duration_of(profile);
    const struct measurements measurements =
        ncu_measurements(profile->metrics, duration == UNKNOWN ? (double)NAN : (double)duration * 1e-9);
    struct detail detail = {0};
    launch_fill_detail(&launch, &detail);
    measurements_fill_detail(&measurements, &detail);
    slice->start = profile->time;
    slice->detail = builder_detail(builder, &detail);
    slice->args = work_args_store(profile->metrics, &launch);
    const slice_id added = builder_add_slice(builder, slice);
    figures_add(builder, added, figures);
    for (size_t i = 0; i < profile->stalls.count; i++) {
        builder_add_metric(builder, added, profile->stalls.items[i].key,
                           value(profile, profile->stalls.items[i].metric));
    }
    /* A launch without a duration still takes a place, so that the order of the file is kept. */
    profile->time = saturating_add(profile->time, max_i64(slice->duration, 1));
    profile->untimed_count += duration == UNKNOWN;
    work_args_clear(profile->metrics);
    map_release(&profile->messages);
}

void ncu_profile_add_launch(struct ncu_profile *profile, struct bytes name, int64_t stream, struct launch launch)
{
    const int64_t duration = duration_of(profile);
    const struct figures figures = ncu_figures(profile->metrics);
    struct slice_input slice = {
        .track = stream_track(profile, max_i64(stream, 0)),
        .name = builder_string(profile->builder, name),
        .duration = max_i64(duration, 0),
        .kind = KIND_KERNEL,
        .flags = duration == UNKNOWN ? SLICE_NO_DURATION : 0,
    };
    profile->timed_count += duration != UNKNOWN;
    add_slice(profile, &slice, launch, &figures);
}

/* The times are a total, so that no launch is made up. An instant holds the metrics. */
void ncu_profile_add_summary(struct ncu_profile *profile, struct bytes name, struct launch launch,
                             struct ncu_summary summary)
{
    const double mean_ns = duration_of(profile) == UNKNOWN ? (double)NAN : value(profile, "gpu__time_duration.sum");
    struct figures figures = ncu_figures(profile->metrics);
    figures.of[FIGURE_LAUNCHES] = (double)summary.count;
    figures.of[FIGURE_DURATION] = mean_ns;
    const uint32_t device = describe_device(profile);
    struct slice_input slice = {
        .track = builder_track(profile->builder, builder_device_group(profile->builder, device), 0),
        .name = builder_string(profile->builder, name),
        .kind = KIND_INSTANT,
    };
    builder_name_track(profile->builder, slice.track, builder_string(profile->builder, BYTES("summaries")));
    add_slice(profile, &slice, launch, &figures);
    builder_add_total(profile->builder, &(struct total){
                                            .name = slice.name,
                                            .kind = KIND_KERNEL,
                                            .device = device,
                                            .detail = slice.detail,
                                            .count = summary.count,
                                            .total_ps = round_to_i64(1e3 * mean_ns * (double)summary.count),
                                            .self_ps = UNKNOWN,
                                            .min_ns = summary.min_ns >= 0 ? summary.min_ns : UNKNOWN,
                                            .max_ns = summary.max_ns >= 0 ? summary.max_ns : UNKNOWN,
                                        });
    profile->summary_count++;
}

void ncu_profile_finish(struct ncu_profile *profile)
{
    if (profile->timed_count + profile->untimed_count + profile->summary_count == 0) {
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
