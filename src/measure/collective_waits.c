#include "measure/collective_waits.h"

#include "base/job.h"
#include "base/sort.h"
#include "base/vector.h"
#include "measure/collective_label.h"
#include "measure/collectives.h"
#include "measure/pipeline.h"
#include "store/slice.h"

typedef VECTOR(struct collective_wait) wait_vector;

/* When a device's recording began. Once it has shared a collective with a device that began later, it counts as having
 * begun with that one, since it was held up until then. */
struct beginning {
    int64_t time_ns;
    uint32_t device; /* whose beginning it is */
};

struct beginnings {
    struct beginning before; /* for calls that start before `from_ns` */
    struct beginning after;
    int64_t from_ns;
};

static void list_device(struct arena *arena, const struct trace *trace, uint32_t device, struct map *patterns,
                        wait_vector *waits)
{
    const struct slice_list work = trace->devices[device].work;
    for (size_t i = 0; i < work.count; i++) {
        job_check_every(i);
        const slice_id slice = work.items[i];
        if (slice_class(trace, slice) != CLASS_COLLECTIVE) {
            continue;
        }
        const char *operation = collective_label_of(trace, slice).operation;
        const uint64_t key = map_mix(slice_name(trace, slice), (uintptr_t)operation);
        if (map_get(patterns, key) == NO_INDEX) {
            map_put(patterns, key, collective_pattern_of(trace, slice, operation));
        }
        const enum collective_pattern pattern = (enum collective_pattern)map_get(patterns, key);
        const struct collective_wait wait = {
            .slice = slice,
            .match = NO_INDEX,
            .last = NO_INDEX,
            .pattern = pattern,
            /* On a TPU, sends and receives are transfers to and from the host as well. */
            .is_hand_over = pattern_is_point_to_point(pattern) && slice_kind(trace, slice) == KIND_KERNEL,
            .waiting_ns = UNKNOWN,
        };
        VECTOR_PUSH(arena, waits, wait);
    }
}

/* The first event of each process, leaving out the profiler's own. */
static const int64_t *group_starts(struct arena *scratch, const struct trace *trace)
{
    int64_t *starts = ARENA_ARRAY(scratch, int64_t, trace->group_count);
    for (uint32_t group = 0; group < trace->group_count; group++) {
        starts[group] = INT64_MAX;
    }
    for (const struct track *track = trace->tracks; track < trace->tracks + trace->track_count; track++) {
        for (slice_id slice = track->first_slice; slice < track->first_slice + track->slice_count; slice++) {
            if (!slice_has_flag(trace, slice, SLICE_BOOKKEEPING) && slice_kind(trace, slice) != KIND_INSTANT) {
                starts[track->group] = min_i64(starts[track->group], slice_start(trace, slice));
                break;
            }
        }
    }
    return starts;
}

/* A device begins with the process that launches its collectives, else with its rank. */
static struct beginnings *list_beginnings(struct arena *scratch, const struct trace *trace,
                                          const struct collective_waits *waits)
{
    const int64_t *of_group = group_starts(scratch, trace);
    int64_t *of_rank = ARENA_ARRAY(scratch, int64_t, trace->rank_count);
    for (uint32_t rank = 0; rank < trace->rank_count; rank++) {
        of_rank[rank] = INT64_MAX;
    }
    for (uint32_t group = 0; group < trace->group_count; group++) {
        of_rank[trace->groups[group].rank] = min_i64(of_rank[trace->groups[group].rank], of_group[group]);
    }
    struct beginnings *beginnings = ARENA_ARRAY(scratch, struct beginnings, trace->device_count);
    for (uint32_t device = 0; device < trace->device_count; device++) {
        const size_t end = waits->first_of_device[device + 1];
        const slice_id launch =
            end > waits->first_of_device[device] ? slice_host_launch(trace, waits->items[end - 1].slice) : NO_INDEX;
        const int64_t host_ns = launch == NO_INDEX ? of_rank[trace->devices[device].rank]
                                                   : of_group[trace->tracks[slice_track(trace, launch)].group];
        const struct beginning own = {min_i64(host_ns, trace->devices[device].span.start), device};
        beginnings[device] = (struct beginnings){own, own, own.time_ns};
    }
    return beginnings;
}

static struct beginning beginning_at(const struct trace *trace, const struct beginnings *beginnings, slice_id slice)
{
    const struct beginnings *own = &beginnings[slice_device(trace, slice)];
    return slice_start(trace, slice) < own->from_ns ? own->before : own->after;
}

/* How long its device had been recording when the call ended. That holds on any clock. */
static int64_t age_at(const struct trace *trace, const struct beginnings *beginnings, slice_id slice)
{
    return slice_end(trace, slice) - beginning_at(trace, beginnings, slice).time_ns;
}

static void split_match(const struct trace *trace, const struct collective_waits *waits, struct collective_wait *items,
                        struct beginnings *beginnings, uint32_t index)
{
    const struct slice_list match = measure_collectives(trace)->items[index];
    slice_id last = match.items[0];
    slice_id youngest = match.items[0];
    for (const slice_id *slice = match.items; slice < match.items + match.count; slice++) {
        last = slice_duration(trace, *slice) < slice_duration(trace, last) ? *slice : last;
        youngest = age_at(trace, beginnings, *slice) < age_at(trace, beginnings, youngest) ? *slice : youngest;
    }
    const int64_t least_age_ns = age_at(trace, beginnings, youngest);
    const uint32_t latest = beginning_at(trace, beginnings, youngest).device;
    for (const slice_id *slice = match.items; slice < match.items + match.count; slice++) {
        struct collective_wait *wait = &items[map_get(&waits->places, *slice)];
        wait->match = index;
        wait->last = last;
        wait->waiting_ns = slice_duration(trace, *slice) - slice_duration(trace, last);
        wait->is_hand_over &= match.count == 2;
        if (beginning_at(trace, beginnings, *slice).device != latest) {
            struct beginnings *own = &beginnings[slice_device(trace, *slice)];
            const int64_t end_ns = slice_end(trace, *slice);
            wait->startup_ns = min_i64(wait->waiting_ns, age_at(trace, beginnings, *slice) - least_age_ns);
            wait->late_starter = latest;
            if (slice_start(trace, *slice) >= own->from_ns) {
                *own = (struct beginnings){own->after, {end_ns - least_age_ns, latest}, end_ns};
            }
        }
    }
}

/* A late beginning passes from device to device in this order. */
static const uint32_t *order_by_end(struct arena *scratch, const struct trace *trace,
                                    const struct collective_matches *matches)
{
    int64_t *ends = ARENA_ARRAY(scratch, int64_t, matches->count);
    for (uint32_t i = 0; i < matches->count; i++) {
        ends[i] = slice_end(trace, matches->items[i].items[0]);
    }
    return sort_order(scratch, ends, matches->count);
}

static void estimate_hand_overs(const struct trace *trace, struct collective_wait *items, size_t count)
{
    int64_t shortest_ns = INT64_MAX;
    for (size_t wait_at = 0; wait_at < count; wait_at++) {
        const struct collective_wait *wait = &items[wait_at];
        shortest_ns = wait->is_hand_over ? min_i64(shortest_ns, slice_duration(trace, wait->slice)) : shortest_ns;
    }
    for (size_t wait_at = 0; wait_at < count; wait_at++) {
        struct collective_wait *wait = &items[wait_at];
        if (wait->is_hand_over && wait->match == NO_INDEX) {
            wait->waiting_ns = slice_duration(trace, wait->slice) - shortest_ns;
        }
    }
}

static const void *compute_waits(struct arena *arena, const void *subject)
{
    const struct trace *trace = subject;
    struct arena *scratch = arena_create(arena);
    struct map patterns = {.arena = scratch};
    wait_vector list = {0};
    size_t *firsts = ARENA_ARRAY(arena, size_t, trace->device_count + 1);
    for (uint32_t device = 0; device < trace->device_count && trace->facts.timing == TIMING_RECORDED; device++) {
        list_device(arena, trace, device, &patterns, &list);
        firsts[device + 1] = list.count;
    }
    struct collective_waits *waits = ARENA_NEW(arena, struct collective_waits);
    *waits = (struct collective_waits){list.items, list.count, firsts, {.arena = arena}};
    for (uint32_t i = 0; i < list.count; i++) {
        map_put(&waits->places, list.items[i].slice, i);
    }
    if (list.count > 0) {
        const struct collective_matches *matches = measure_collectives(trace);
        struct beginnings *beginnings = list_beginnings(scratch, trace, waits);
        const uint32_t *order = order_by_end(scratch, trace, matches);
        for (uint32_t i = 0; i < matches->count; i++) {
            job_check_every(i);
            split_match(trace, waits, list.items, beginnings, order[i]);
        }
        for (uint32_t device = 0; device < trace->device_count; device++) {
            estimate_hand_overs(trace, &list.items[firsts[device]], firsts[device + 1] - firsts[device]);
        }
        waits->stage_count = pipeline_mark_bubbles(scratch, trace, waits, list.items);
    }
    arena_destroy(scratch);
    return waits;
}

const struct collective_waits *measure_collective_waits(const struct trace *trace)
{
    return memo_get(trace->measures, compute_waits);
}
