#include "base/ascii.h"
#include "base/tokens.h"
#include "formats/xla/meaning/cpu_runs.h"
#include "formats/xla/meaning/links.h"
#include "formats/xla/meaning/ops.h"

#include <inttypes.h>

/* The lines that XProf derives from a GPU's streams have ids from here on, which JSON cuts to 32 bits. */
#define DERIVED_LINE_FIRST UINT32_C(0xdeadbeef)
enum { DERIVED_LINE_IDS = 1024 };

static const struct {
    const char *name;
    enum line_kind on_gpu;
    enum line_kind on_tpu;
} device_lines[] = {
    {"Steps", LINE_STEPS, LINE_STEPS},
    {"XLA Modules", LINE_PROGRAMS, LINE_PROGRAMS},
    {"XLA Ops", LINE_DERIVED, LINE_OPS},
    {"Async XLA Ops", LINE_DERIVED, LINE_TRANSFERS},
    {"XLA TraceMe", LINE_PLAIN, LINE_WAITS},
    {"Sparse Core Steps", LINE_PLAIN, LINE_STEPS},
    {"Sparse Core Modules", LINE_PLAIN, LINE_PROGRAMS},
    {"Sparse Core Ops", LINE_PLAIN, LINE_OPS},
    {"TensorFlow Ops", LINE_DERIVED, LINE_DERIVED},
    {"Framework Ops", LINE_DERIVED, LINE_DERIVED},
    {"TensorFlow Name Scope", LINE_DERIVED, LINE_DERIVED},
    {"Framework Name Scope", LINE_DERIVED, LINE_DERIVED},
    {"Source code", LINE_DERIVED, LINE_DERIVED},
    {"Launch Stats", LINE_DERIVED, LINE_DERIVED},
};

/* The digits that follow `words` in `text`, or UNKNOWN. */
static int64_t number_after(struct bytes text, const char *words)
{
    const int64_t number = bytes_number_after(text, words);
    return number <= INT32_MAX ? number : UNKNOWN;
}

/* "/device:XPU:0". A plane such as "/device:CUSTOM:Megascale Trace" has no number, and is no device. */
static bool is_other_accelerator(struct bytes name)
{
    struct bytes rest = bytes_after(name, bytes_before(name, "/device:").size + strlen("/device:"));
    const struct bytes type = bytes_take_until(&rest, ':');
    return rest.size > 0 && ascii_is_digit(rest.data[0]) && !bytes_ends_with(type, "CPU");
}

static enum plane_kind plane_kind_of(struct bytes name)
{
    if (number_after(name, "/device:GPU:") != UNKNOWN) {
        return PLANE_GPU;
    }
    if (number_after(name, "/device:TPU:") != UNKNOWN) {
        return PLANE_TPU;
    }
    if (bytes_find(name, "/host:CPU") || bytes_ends_with(name, "/host:CUPTI") ||
        bytes_ends_with(name, "/host:ROCTRACER") || bytes_ends_with(name, "/host:python-tracer")) {
        return PLANE_HOST;
    }
    return bytes_find(name, "nvtx")     ? PLANE_ANNOTATIONS
           : is_other_accelerator(name) ? PLANE_UNKNOWN_DEVICE
                                        : PLANE_OTHER;
}

bool xla_is_device_plane(struct bytes name)
{
    const enum plane_kind kind = plane_kind_of(name);
    return kind == PLANE_GPU || kind == PLANE_TPU || kind == PLANE_UNKNOWN_DEVICE;
}

static enum line_kind line_kind_of(enum plane_kind plane, uint64_t row, struct bytes name)
{
    if (plane != PLANE_GPU && plane != PLANE_TPU) {
        return plane == PLANE_HOST ? LINE_THREAD : plane == PLANE_ANNOTATIONS ? LINE_ANNOTATIONS : LINE_PLAIN;
    }
    for (size_t i = 0; i < COUNT_OF(device_lines); i++) {
        if (bytes_is(name, device_lines[i].name)) {
            return plane == PLANE_GPU ? device_lines[i].on_gpu : device_lines[i].on_tpu;
        }
    }
    if (plane == PLANE_TPU) {
        return LINE_PLAIN;
    }
    if (bytes_starts_with(name, "Stream")) {
        return LINE_STREAM;
    }
    if ((uint32_t)row - DERIVED_LINE_FIRST < DERIVED_LINE_IDS) {
        return LINE_DERIVED;
    }
    return name.size == 0 ? LINE_STREAM : LINE_PLAIN;
}

bool xla_is_program_line(struct bytes name)
{
    return line_kind_of(PLANE_TPU, 0, name) == LINE_PROGRAMS;
}

struct xla_profile *xla_profile_create(const struct reading *reading, struct xla_profile_facts facts)
{
    struct xla_profile *profile = ARENA_NEW(reading->scratch, struct xla_profile);
    profile->builder = reading->builder;
    profile->scratch = reading->scratch;
    profile->facts = facts;
    profile->ops = xla_ops_create(reading->scratch);
    profile->links = xla_links_create(reading->scratch);
    profile->cpu_runs = xla_cpu_runs_create(reading->scratch);
    profile->allocators = xla_allocators_create(reading->scratch);
    builder_drop_stray_times(reading->builder);
    return profile;
}

/* A SparseCore runs what its TPU's TensorCore hands it, and waits otherwise. So it is no device with an idle time of
 * its own: its lines join the TPU's, like further streams of a GPU. */
static void begin_device(struct xla_profile *profile, struct bytes name, const struct stats *stats)
{
    struct plane *plane = &profile->plane;
    const bool is_gpu = plane->kind == PLANE_GPU;
    plane->number = number_after(name, is_gpu ? "/device:GPU:" : "/device:TPU:");
    plane->device = builder_device(profile->builder, is_gpu ? DEVICE_GPU : DEVICE_TPU, plane->number);
    if (bytes_find(name, "SparseCore")) {
        plane->sparse_core = max_i64(number_after(name, "SparseCore "), 0);
    } else {
        xla_describe_device(profile, stats);
    }
    plane->group = builder_device_group(profile->builder, plane->device);
}

void xla_begin_plane(struct xla_profile *profile, struct bytes name, const struct stats *stats)
{
    struct plane *plane = &profile->plane;
    *plane = (struct plane){.kind = plane_kind_of(name),
                            .device = NO_INDEX,
                            .sparse_core = UNKNOWN,
                            .name = builder_string(profile->builder, name)};
    profile->plane_count++;
    xla_ops_begin_plane(profile);
    if (plane->kind == PLANE_GPU || plane->kind == PLANE_TPU) {
        begin_device(profile, name, stats);
        return;
    }
    plane->group = builder_process_group(profile->builder, profile->plane_count);
    builder_name_group(profile->builder, plane->group, plane->name, plane->kind == PLANE_HOST ? 0 : 1);
}

/* The planes of one TPU use the same ids and names for their lines. What tells them apart comes first in the name,
 * of which a narrow screen shows only the start. */
static uint32_t sparse_core_track(struct xla_profile *profile, uint64_t row, struct bytes name)
{
    struct builder *builder = profile->builder;
    const int64_t core = profile->plane.sparse_core;
    const uint32_t track = builder_track(builder, profile->plane.group, map_mix((uint64_t)core + 1, row));
    bytes_take_prefix(&name, "Sparse Core ");
    builder_name_track(builder, track,
                       builder_format(builder, "SC%" PRId64 " %.*s (SparseCore)", core, (int)name.size, name.data));
    builder_order_track(builder, track, (int64_t)map_pair((uint32_t)min_i64(core + 1, INT32_MAX), (uint32_t)row));
    return track;
}

void xla_begin_line(struct xla_profile *profile, uint64_t row, struct bytes name, int64_t timestamp_ns)
{
    struct line *line = &profile->line;
    const bool in_sparse_plane = profile->plane.sparse_core != UNKNOWN;
    *line = (struct line){
        .kind = line_kind_of(profile->plane.kind, row, name),
        .track = in_sparse_plane ? sparse_core_track(profile, row, name)
                                 : builder_track(profile->builder, profile->plane.group, row),
        .timestamp_ns = timestamp_ns,
        .first_slice = NO_INDEX,
        .on_sparse_core = in_sparse_plane || bytes_starts_with(name, "Sparse Core "),
    };
    profile->plane.line_count++;
    if (name.size > 0 && !in_sparse_plane) {
        builder_name_track(profile->builder, line->track, builder_string(profile->builder, name));
    }
    if (profile->plane.kind == PLANE_GPU) {
        const int64_t stream = number_after(name, "Stream #");
        builder_order_track(profile->builder, line->track, stream != UNKNOWN ? stream : (int64_t)(uint32_t)row);
    }
}

bool xla_keeps_event(const struct builder *builder, int64_t timestamp_ns, int64_t offset_ps, int64_t duration_ps)
{
    const struct time_range range = xla_range_on_line(timestamp_ns, offset_ps, duration_ps);
    return builder_keeps(builder, range.start, saturating_subtract(range.end, range.start));
}

static void add_total(struct xla_profile *profile, const struct xla_event *event, enum slice_kind kind,
                      detail_id detail)
{
    const int64_t self_ps = stats_amount(event->stats, STAT_SELF_DURATION);
    const struct total total = {
        .name = event->name,
        .kind = kind,
        .device = profile->plane.device,
        .detail = detail,
        .count = event->occurrences,
        .total_ps = event->duration_ps,
        .self_ps = self_ps != UNKNOWN || kind != KIND_HLO_OP ? self_ps : event->duration_ps,
        .min_ns = UNKNOWN,
        .max_ns = UNKNOWN,
    };
    builder_add_total(profile->builder, &total);
    profile->has_totals = true;
}

slice_id xla_add_slice(struct xla_profile *profile, const struct xla_event *event, enum slice_kind kind, uint32_t flags,
                       const struct detail *detail)
{
    const detail_id stored = detail ? builder_detail(profile->builder, detail) : 0;
    profile->has_work |= kind_is_gpu_work(kind) || kind == KIND_HLO_OP;
    if (event->occurrences > 0) {
        add_total(profile, event, kind, stored);
        return NO_INDEX;
    }
    const struct time_range range = xla_event_range(profile, event);
    const struct slice_input input = {
        .track = profile->line.track,
        .name = event->name,
        .start = range.start,
        .duration = saturating_subtract(range.end, range.start),
        .kind = kind == KIND_OTHER && event->duration_ps == 0 ? KIND_INSTANT : kind,
        .flags = flags,
        .detail = stored,
        .args = event->args,
    };
    const slice_id slice = builder_add_slice(profile->builder, &input);
    profile->has_timeline = true;
    if (slice != NO_INDEX && profile->line.slice_count++ == 0) {
        profile->line.first_slice = slice;
    }
    return slice;
}

/* A SparseCore's steps and programs repeat those of its TensorCore. */
static uint32_t repeat_flags(const struct xla_profile *profile)
{
    return profile->line.on_sparse_core ? SLICE_DERIVED : 0;
}

static void add_device_step(struct xla_profile *profile, const struct xla_event *event)
{
    struct detail detail = {.known = DETAIL_STEP, .step = stats_integer(event->stats, STAT_GROUP_ID)};
    if (detail.step == UNKNOWN && !parse_i64(builder_bytes(profile->builder, event->name), &detail.step)) {
        detail.step = profile->line.event_count;
    }
    const slice_id slice = xla_add_slice(profile, event, KIND_STEP, repeat_flags(profile), &detail);
    xla_links_add_device_step(profile, event, slice);
    if (profile->plane.kind == PLANE_TPU && slice != NO_INDEX) {
        xla_ops_extend_span(profile, profile->plane.device, event);
    }
}

static void add_program(struct xla_profile *profile, const struct xla_event *event)
{
    if (profile->plane.kind == PLANE_GPU) {
        xla_add_slice(profile, event, KIND_PROGRAM, SLICE_DERIVED, NULL);
        return;
    }
    const slice_id slice = xla_add_slice(profile, event, KIND_PROGRAM, repeat_flags(profile), NULL);
    xla_ops_add_program_run(profile, event, slice);
    xla_links_add_program_run(profile, event, slice);
}

static void add_wait(struct xla_profile *profile, const struct xla_event *event)
{
    const struct bytes name = builder_bytes(profile->builder, event->name);
    const bool waits = bytes_find(name, "wait") || bytes_find(name, "barrier");
    xla_add_slice(profile, event, waits ? KIND_WAIT : KIND_OTHER, 0, NULL);
}

void xla_add_event(struct xla_profile *profile, const struct xla_event *event)
{
    if (event->duration_ps < 0) {
        builder_warn(profile->builder, WARNING_NEGATIVE_DURATION, "an event that ends before it starts was left out");
        return;
    }
    switch (profile->line.kind) {
    case LINE_THREAD:
        xla_add_thread_event(profile, event);
        break;
    case LINE_STREAM:
        xla_add_stream_event(profile, event);
        break;
    case LINE_OPS:
        xla_ops_add_tpu_op(profile, event);
        break;
    case LINE_STEPS:
        add_device_step(profile, event);
        break;
    case LINE_PROGRAMS:
        add_program(profile, event);
        break;
    case LINE_WAITS:
        add_wait(profile, event);
        break;
    case LINE_TRANSFERS:
        xla_add_slice(profile, event, KIND_TRANSFER, 0, NULL);
        break;
    case LINE_ANNOTATIONS:
        xla_add_slice(profile, event, KIND_ANNOTATION, 0, NULL);
        break;
    case LINE_DERIVED:
        xla_add_slice(profile, event, KIND_OTHER, SLICE_DERIVED, NULL);
        break;
    case LINE_PLAIN:
        xla_add_slice(profile, event, KIND_OTHER, 0, NULL);
        break;
    }
    profile->line.event_count++;
}

static void warn_of_unread_plane(const struct xla_profile *profile, string_id plane)
{
    builder_warn(profile->builder, WARNING_UNKNOWN_DEVICE,
                 "kernav does not understand the events of %.80s; they are drawn, but not counted as a device's work",
                 builder_text(profile->builder, plane));
}

/* Known devices have plain lines too, and profiles have planes that are no device. Those are suspect only in a
 * profile that has no work anywhere else. */
static void note_plain_line(struct xla_profile *profile)
{
    const struct plane *plane = &profile->plane;
    const struct bytes name = builder_bytes(profile->builder, plane->name);
    if (plane->kind == PLANE_UNKNOWN_DEVICE) {
        warn_of_unread_plane(profile, plane->name);
    } else if (!profile->unread_plane && !bytes_holds_any(name, ANY_OF("/host:", "CPU:", "#Chip"))) {
        profile->unread_plane = plane->name;
    }
}

void xla_end_line(struct xla_profile *profile)
{
    if ((profile->line.kind == LINE_PLAIN || profile->line.kind == LINE_DERIVED) && profile->line.event_count > 0) {
        note_plain_line(profile);
    }
    xla_ops_end_line(profile);
    xla_links_end_line(profile);
    if (profile->line.kind == LINE_THREAD) {
        xla_end_thread(profile);
    }
}

void xla_profile_finish(struct xla_profile *profile)
{
    xla_ops_finish(profile);
    xla_links_finish(profile);
    xla_cpu_runs_finish(profile);
    if (profile->unread_plane && !profile->has_work) {
        warn_of_unread_plane(profile, profile->unread_plane);
    }
    if (profile->has_totals && !profile->has_timeline) {
        struct trace_facts *facts = builder_facts(profile->builder);
        facts->timing = TIMING_NONE;
        facts->no_timeline_reason = "This profile holds only totals; open the .xplane.pb that they were made from";
    }
}
