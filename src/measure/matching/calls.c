#include "measure/matching/calls.h"

#include "base/job.h"
#include "base/map.h"
#include "base/sort.h"
#include "hlo/device_groups.h"
#include "measure/collective_label.h"
#include "names/hlo_ops.h"
#include "store/slice.h"

#include <inttypes.h>

/* What all calls of a device with one label have in common, which is worked out once. */
struct heading {
    uint32_t series;
    uint32_t kind;
    enum collective_pattern pattern;
};

struct listing {
    struct arena *arena;
    struct job_calls job;
    struct strings *texts; /* of families, kinds and hosts, which are compared across traces */
    struct buffer text;
    struct strings *labels;
    VECTOR(struct heading) headings; /* one for each label */
    struct strings *series_keys;     /* one for each series */
    struct map replica_groups;       /* from a family to its replica groups among the texts */

    const struct trace *trace; /* the one in hand */
    uint32_t trace_index;
    int64_t offset_ns;
    struct series device; /* what all series of the device in hand have in common */
};

int64_t calls_common_base(const struct trace *const *traces, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (traces[i]->facts.clock_base_ns == UNKNOWN) {
            return UNKNOWN;
        }
    }
    return traces[0]->facts.clock_base_ns;
}

int64_t calls_recorded_offset(const struct trace *trace, int64_t base_ns)
{
    return saturating_add(trace->origin_ns,
                          base_ns == UNKNOWN ? 0 : saturating_subtract(trace->facts.clock_base_ns, base_ns));
}

static uint32_t take_text(struct listing *listing)
{
    const uint32_t id = strings_intern(listing->texts, buffer_bytes(&listing->text));
    listing->text.size = 0;
    return id;
}

static void describe_replica_groups(struct listing *listing, struct bytes groups, struct series *series)
{
    buffer_append_text(&listing->text, "replicas\n");
    buffer_append(&listing->text, groups);
    series->family = take_text(listing);
    series->membership = MEMBERS_PRESUMED;
    map_put(&listing->replica_groups, series->family, strings_intern(listing->texts, groups));
}

/* Sibling groups can share a name, so a name alone does not tell the members. Sends and receives involve only two. */
static void describe_group(struct listing *listing, slice_id slice, const struct collective_label *label,
                           enum collective_pattern pattern, struct series *series)
{
    const struct trace *trace = listing->trace;
    const bool is_one_way = pattern == PATTERN_SEND || pattern == PATTERN_RECEIVE;
    const bool is_everyone = label->group_size != UNKNOWN && label->group_size == trace->facts.world_size;
    const bool knows_own_rank = trace->facts.rank != UNKNOWN || trace->rank_count > 1;
    buffer_format(&listing->text, "%s\n%s\n", trace_text(trace, label->group),
                  is_everyone ? "all" : trace_text(trace, label->members));
    if (is_one_way && label->peer != UNKNOWN && (label->members || is_everyone) && knows_own_rank) {
        const int64_t own = trace->ranks[slice_rank(trace, slice)].number;
        buffer_format(&listing->text, "%" PRId64 ">%" PRId64, pattern == PATTERN_SEND ? own : label->peer,
                      pattern == PATTERN_SEND ? label->peer : own);
        series->membership = MEMBERS_KNOWN;
    } else if (series->is_point_to_point) {
        buffer_append_text(&listing->text, "peers");
    } else if (label->members || label->has_unique_group || is_everyone) {
        series->membership = MEMBERS_KNOWN;
    } else {
        buffer_format(&listing->text, "%" PRId64 "\n%s", label->group_size, label->group ? "" : label->operation);
    }
    series->family = take_text(listing);
    series->most_members = is_one_way ? 2 : u32_or_zero(label->group_size);
}

/* A group keeps to its stream, so where none is named the stream tells groups apart. A graph picks its streams anew. */
static uint32_t telling_track(const struct trace *trace, slice_id slice)
{
    const bool tells = slice_kind(trace, slice) == KIND_KERNEL && !slice_has_flag(trace, slice, SLICE_FROM_GRAPH);
    return tells ? slice_track(trace, slice) : NO_INDEX;
}

static struct heading new_heading(struct listing *listing, slice_id slice, const struct collective_label *label)
{
    const struct trace *trace = listing->trace;
    struct heading heading = {.pattern = collective_pattern_of(trace, slice, label->operation)};
    struct series series = listing->device;
    series.is_point_to_point = pattern_is_point_to_point(heading.pattern);
    const struct hlo_op *op =
        slice_hlo_op(trace, slice) == NO_INDEX ? NULL : &trace->hlo_ops[slice_hlo_op(trace, slice)];
    if (!series.is_point_to_point) {
        buffer_format(&listing->text, "%s\n%s", label->operation, op ? trace_text(trace, op->name) : "");
        heading.kind = take_text(listing);
    }
    const struct bytes groups = names_hlo_replica_groups(strings_bytes(trace->strings, op ? op->text : 0));
    if (groups.size > 0) {
        describe_replica_groups(listing, groups, &series);
    } else {
        describe_group(listing, slice, label, heading.pattern, &series);
    }
    const bool is_unknown = series.membership == MEMBERS_UNKNOWN;
    const int64_t key[] = {series.device, series.family, is_unknown && !label->group ? telling_track(trace, slice) : 0,
                           is_unknown ? label->peer : 0, is_unknown && label->peer != UNKNOWN ? heading.pattern : 0};
    heading.series = strings_intern(listing->series_keys, (struct bytes){(const char *)key, sizeof(key)}) - 1;
    if (heading.series == listing->job.series.count) {
        VECTOR_PUSH(listing->arena, &listing->job.series, series);
    }
    return heading;
}

static void add_call(struct listing *listing, slice_id slice)
{
    const struct trace *trace = listing->trace;
    const struct collective_label label = collective_label_of(trace, slice);
    const int64_t key[] = {listing->device.device,
                           (int64_t)(uintptr_t)label.operation,
                           slice_name(trace, slice),
                           slice_hlo_op(trace, slice),
                           telling_track(trace, slice),
                           label.group,
                           label.members,
                           label.group_size,
                           label.peer};
    const uint32_t index = strings_intern(listing->labels, (struct bytes){(const char *)key, sizeof(key)}) - 1;
    if (index == listing->headings.count) {
        const struct heading heading = new_heading(listing, slice, &label);
        VECTOR_PUSH(listing->arena, &listing->headings, heading);
    }
    const struct heading heading = listing->headings.items[index];
    const uint32_t step = trace->step_source == STEPS_RECORDED ? slice_step(trace, slice) : NO_INDEX;
    const struct call call = {
        .end =
            clamp_i64(saturating_add(slice_end(trace, slice), listing->offset_ns), -CALL_TIME_LIMIT, CALL_TIME_LIMIT),
        .duration = min_i64(slice_duration(trace, slice), CALL_TIME_LIMIT),
        .shortest = min_i64(slice_duration(trace, slice), CALL_TIME_LIMIT),
        /* Each rank counts its sends and receives for itself. */
        .sequence = pattern_is_point_to_point(heading.pattern) ? UNKNOWN : label.sequence,
        .step = step == NO_INDEX ? UNKNOWN : trace->steps[step].number,
        .id = (uint32_t)listing->job.calls.count,
        .kind = heading.kind,
        .pattern = heading.pattern,
    };
    VECTOR_PUSH(listing->arena, &listing->job.calls,
                (struct call_origin){call, listing->trace_index, slice, listing->device.clock});
    VECTOR_PUSH(listing->arena, &listing->job.series.items[heading.series].calls, call);
}

static void list_trace(struct listing *listing, bool is_alone)
{
    const struct trace *trace = listing->trace;
    for (uint32_t device = 0; device < trace->device_count; device++, listing->device.device++) {
        const uint32_t rank = trace->devices[device].rank;
        listing->device.clock = is_alone ? rank : listing->trace_index;
        listing->device.host = strings_intern(listing->texts, strings_bytes(trace->strings, trace->ranks[rank].host));
        const struct slice_list work = trace->devices[device].work;
        for (size_t i = 0; i < work.count; i++) {
            job_check_every(i);
            if (slice_class(trace, work.items[i]) == CLASS_COLLECTIVE) {
                add_call(listing, work.items[i]);
            }
        }
    }
}

void calls_sort(struct arena *scratch, struct series *series)
{
    SORT_BY(scratch, series->calls.items, series->calls.count, RISING(end));
}

/* `family` holds all its series, by device. */
static void presume_groups(struct listing *listing, struct series *family, uint32_t count)
{
    const struct bytes text = strings_bytes(listing->texts, map_get(&listing->replica_groups, family->family));
    const struct device_groups groups = hlo_device_groups(listing->arena, text, count);
    for (uint32_t i = 0; i < count; i++) {
        family[i].group = groups.group_of[i];
        family[i].most_members = groups.size;
        family[i].membership = groups.group_of[i] == NO_INDEX ? MEMBERS_UNKNOWN : MEMBERS_PRESUMED;
    }
}

struct job_calls calls_list(struct arena *arena, const struct trace *const *traces, size_t count)
{
    struct listing listing = {
        .arena = arena,
        .job.clock_count = count == 1 ? traces[0]->rank_count : (uint32_t)count,
        .texts = strings_create(arena),
        .text.arena = arena,
        .labels = strings_create(arena),
        .series_keys = strings_create(arena),
        .replica_groups.arena = arena,
    };
    const int64_t base_ns = calls_common_base(traces, count);
    const int64_t first_offset_ns = calls_recorded_offset(traces[0], base_ns);
    for (; listing.trace_index < count; listing.trace_index++) {
        listing.trace = traces[listing.trace_index];
        listing.offset_ns = saturating_subtract(calls_recorded_offset(listing.trace, base_ns), first_offset_ns);
        listing.job.span_ns = max_i64(listing.job.span_ns, range_length(listing.trace->span));
        list_trace(&listing, count == 1);
    }
    struct series *series = listing.job.series.items;
    SORT_BY(arena, series, listing.job.series.count, RISING(family));
    for (uint32_t i = 0, first = 0; i < listing.job.series.count; i++) {
        calls_sort(arena, &series[i]);
        if (i + 1 == listing.job.series.count || series[i + 1].family != series[i].family) {
            if (series[i].membership == MEMBERS_PRESUMED) {
                presume_groups(&listing, &series[first], i + 1 - first);
            }
            first = i + 1;
        }
    }
    return listing.job;
}
