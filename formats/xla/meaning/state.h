/* What the files of this folder share while one profile is read. All of it lives in `scratch`. */
#ifndef KERNAV_FORMATS_XLA_MEANING_STATE_H
#define KERNAV_FORMATS_XLA_MEANING_STATE_H

#include "base/map.h"
#include "base/vector.h"
#include "formats/xla/meaning/profile.h"

enum plane_kind { PLANE_HOST, PLANE_GPU, PLANE_TPU, PLANE_UNKNOWN_DEVICE, PLANE_ANNOTATIONS, PLANE_OTHER };

enum line_kind {
    LINE_PLAIN,
    LINE_THREAD,
    LINE_ANNOTATIONS,
    LINE_STREAM,
    LINE_DERIVED, /* repeats the work of a GPU's streams */
    LINE_STEPS,
    LINE_PROGRAMS,
    LINE_OPS,
    LINE_TRANSFERS,
    LINE_WAITS,
};

struct plane {
    enum plane_kind kind;
    uint32_t device; /* or NO_INDEX */
    int64_t number;
    int64_t sparse_core; /* its number within the TPU, or UNKNOWN for the TensorCore */
    string_id name;
    uint32_t group;
    uint32_t line_count;
};

struct line {
    enum line_kind kind;
    uint32_t track;
    int64_t timestamp_ns;
    int64_t event_count;
    slice_id first_slice; /* its slices have consecutive ids */
    uint32_t slice_count;
    bool runs_user_code;
    bool on_sparse_core;
    integer_vector call_starts; /* of calls to compiled functions, in nanoseconds */
};

struct xla_profile {
    struct builder *builder;
    struct arena *scratch;
    struct xla_profile_facts facts;
    uint64_t plane_count;
    struct plane plane;
    struct line line;
    bool has_timeline;
    bool has_totals;
    bool has_work;
    string_id unread_plane; /* the first that may hold a device's work on lines of no known kind, or 0 */
    struct xla_ops *ops;
    struct xla_links *links;
    struct xla_cpu_runs *cpu_runs;
    struct xla_allocators *allocators;
};

/* Both ends are rounded, so what nests in picoseconds nests in nanoseconds. */
static inline struct time_range xla_range_on_line(int64_t timestamp_ns, int64_t offset_ps, int64_t duration_ps)
{
    return (struct time_range){saturating_add(timestamp_ns, picoseconds_to_ns(offset_ps)),
                               saturating_add(timestamp_ns, picoseconds_to_ns(saturating_add(offset_ps, duration_ps)))};
}

static inline struct time_range xla_event_range(const struct xla_profile *profile, const struct xla_event *event)
{
    return xla_range_on_line(profile->line.timestamp_ns, event->offset_ps, event->duration_ps);
}

/* Adds the event to the current line. `detail` may be NULL. NO_INDEX when it does not become a slice. */
slice_id xla_add_slice(struct xla_profile *profile, const struct xla_event *event, enum slice_kind kind, uint32_t flags,
                       const struct detail *detail);

/* devices.c: the current plane's name and peaks. */
void xla_describe_device(struct xla_profile *profile, const struct stats *stats);

/* threads.c and streams.c */
void xla_add_thread_event(struct xla_profile *profile, const struct xla_event *event);
void xla_end_thread(struct xla_profile *profile);
void xla_add_stream_event(struct xla_profile *profile, const struct xla_event *event);

/* allocators.c. xla_add_allocator_event is false for an event of any other kind. */
struct xla_allocators *xla_allocators_create(struct arena *arena);
bool xla_add_allocator_event(struct xla_profile *profile, const struct xla_event *event, struct bytes name);

#endif
