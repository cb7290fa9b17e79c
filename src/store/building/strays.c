#include "store/building/strays.h"

#include "base/job.h"
#include "base/sort.h"
#include "store/building/state.h"
#include "store/slice.h"

#define MINUTE_NS (INT64_C(60) * 1000000000)

/* A time that was never stamped is 0, or a few microseconds to either side where the profiler pads it. */
#define UNSTAMPED_BELOW_NS INT64_C(100000)

/* No machine runs a program in its first minute, so a recording that starts later has a clock that 0 is no part of. */
#define UNSTAMPED_SILENCE_NS MINUTE_NS

/* A server may wait for hours, so such a silence only gets a warning. No recording is silent for a day. */
#define SUSPECT_SILENCE_NS (60 * MINUTE_NS)
#define IMPOSSIBLE_SILENCE_NS (24 * SUSPECT_SILENCE_NS)

/* More times than both of these are a second run or a second clock, and are kept. */
enum { MOST_STRAYS = 8, MOST_STRAYS_PERCENT = 1 };

struct minute {
    struct time_range range;
    int64_t count;
};

struct time_census {
    struct arena *arena;
    struct map places;
    VECTOR(struct minute) minutes;
    int64_t latest_number;
    uint32_t latest_place;
};

void builder_drop_stray_times(struct builder *builder)
{
    if (!builder->census) {
        builder->census = ARENA_NEW(builder->scratch, struct time_census);
        *builder->census =
            (struct time_census){.arena = builder->scratch, .places.arena = builder->scratch, .latest_number = UNKNOWN};
    }
}

static void count_time(struct time_census *census, int64_t time)
{
    /* Unstamped times share a minute with no others. */
    const int64_t number = saturating_subtract(time, UNSTAMPED_BELOW_NS) / MINUTE_NS - (time < UNSTAMPED_BELOW_NS);
    if (number != census->latest_number) {
        census->latest_number = number;
        census->latest_place = map_get_or_put(&census->places, (uint64_t)number, (uint32_t)census->minutes.count);
        if (census->latest_place == census->minutes.count) {
            VECTOR_PUSH(census->arena, &census->minutes, (struct minute){{time, time}, 0});
        }
    }
    struct minute *minute = &census->minutes.items[census->latest_place];
    minute->range = range_cover(minute->range, (struct time_range){time, time});
    minute->count++;
}

void time_census_add(struct time_census *census, struct time_range event)
{
    count_time(census, event.start);
    count_time(census, event.end);
}

/* One value over and over stands for "no time", however many records have it. */
static int64_t weight_of(const struct minute *minute)
{
    return minute->range.start == minute->range.end ? 1 : minute->count;
}

static int64_t silence_before(const struct minute *minute)
{
    return saturating_subtract(minute->range.start, minute[-1].range.end);
}

/* Whether the silence before `minute` parts strays of the weight `outer` from the recording. */
static bool parts_strays(const struct minute *minute, int64_t outer, int64_t total)
{
    const bool are_few = outer <= MOST_STRAYS || outer <= total / 100 * MOST_STRAYS_PERCENT;
    return outer < total - outer && are_few && silence_before(minute) > IMPOSSIBLE_SILENCE_NS;
}

static bool follows_unstamped(const struct minute *minute, int64_t before, int64_t total)
{
    return before < total - before && minute[-1].range.end < UNSTAMPED_BELOW_NS &&
           minute->range.start > UNSTAMPED_SILENCE_NS;
}

struct sound_times time_census_judge(const struct time_census *census)
{
    const size_t count = census->minutes.count;
    if (count == 0) {
        return (struct sound_times){{INT64_MAX, INT64_MIN}, 0};
    }
    struct minute *minutes = arena_resize(census->arena, NULL, count, sizeof(*minutes));
    memcpy(minutes, census->minutes.items, count * sizeof(*minutes));
    SORT_BY(census->arena, minutes, count, RISING(range.start));
    int64_t total = 0;
    for (size_t i = 0; i < count; i++) {
        total += weight_of(&minutes[i]);
    }
    size_t first = 0;
    size_t last = count - 1;
    int64_t before = 0;
    for (size_t i = 1; i <= last; i++) {
        before += weight_of(&minutes[i - 1]);
        if (parts_strays(&minutes[i], before, total) || follows_unstamped(&minutes[i], before, total)) {
            first = i;
        } else if (parts_strays(&minutes[i], total - before, total)) {
            last = i - 1;
        }
    }
    struct sound_times sound = {{minutes[first].range.start, minutes[last].range.end}, 0};
    for (size_t i = first + 1; i <= last; i++) {
        sound.longest_silence_ns = max_i64(sound.longest_silence_ns, silence_before(&minutes[i]));
    }
    arena_release(census->arena, minutes);
    return sound;
}

static bool is_stray(const struct builder *builder, int64_t time)
{
    return time < builder->offered.start || time > builder->offered.end;
}

/* Device work that is left out is missing from the totals, which a gate must know. */
static void warn_of_stray(struct builder *builder, bool is_work, string_id name, int64_t time, const char *outcome)
{
    builder_warn(builder, is_work ? WARNING_MISSING_TIME : WARNING_BAD_TIME,
                 "\"%.60s\" has a time %s from all others, which has wrapped or was never stamped; it is %s",
                 builder_text(builder, name),
                 format_duration(max_i64(saturating_subtract(builder->offered.start, time),
                                         saturating_subtract(time, builder->offered.end)))
                     .text,
                 outcome);
}

static void drop_slices(struct builder *builder)
{
    struct trace *trace = builder->trace;
    for (slice_id slice = 0; slice < trace->slice_count; slice++) {
        job_check_every(slice);
        const int64_t start = slice_start(trace, slice);
        const int64_t end = saturating_add(start, max_i64(slice_duration(trace, slice), 0));
        if (!is_stray(builder, start) && !is_stray(builder, end)) {
            continue;
        }
        const enum slice_kind kind = slice_kind(trace, slice);
        warn_of_stray(builder, kind_is_gpu_work(kind) || kind == KIND_HLO_OP, slice_name(trace, slice),
                      is_stray(builder, start) ? start : end, "left out");
        trace->columns.track[slice] = NO_INDEX;
        trace->columns.start[slice] = builder->offered.start;
        trace->columns.duration[slice] = 0;
        if (trace->columns.total_ps) {
            trace->columns.total_ps[slice] = UNKNOWN;
        }
        trace->facts.op_device_time_ps = UNKNOWN; /* the reader counted the stray in it */
    }
}

/* A pool's later levels depend on each of its events, so those are moved instead. */
static void drop_samples(struct builder *builder, struct pending_counter *counter)
{
    const bool is_pool = counter->pool != NO_INDEX;
    size_t kept = 0;
    for (size_t i = 0; i < counter->times.count; i++) {
        job_check_every(i);
        const int64_t time = counter->times.items[i];
        if (is_stray(builder, time)) {
            warn_of_stray(builder, false, counter->name, time, is_pool ? "moved to the trace's edge" : "left out");
        }
        if (is_pool || !is_stray(builder, time)) {
            counter->times.items[kept] = clamp_i64(time, builder->offered.start, builder->offered.end);
            counter->values.items[kept++] = counter->values.items[i];
        }
    }
    counter->times.count = counter->values.count = kept;
}

void freeze_strays(struct builder *builder)
{
    if (!builder->census || builder->trace->facts.timing != TIMING_RECORDED) {
        return;
    }
    const struct sound_times sound = time_census_judge(builder->census);
    if (sound.longest_silence_ns > SUSPECT_SILENCE_NS) {
        builder_warn(builder, WARNING_SEPARATE_RUNS,
                     "no event starts or ends for %s, so the trace may hold two runs, two clocks or a wrong time; "
                     "--range or --load-range takes one part",
                     format_duration(sound.longest_silence_ns).text);
    }
    if (sound.range.start == builder->offered.start && sound.range.end == builder->offered.end) {
        return;
    }
    builder->offered = sound.range;
    drop_slices(builder);
    for (size_t i = 0; i < builder->counters.count; i++) {
        struct pending_counter *counter = &builder->counters.items[i];
        if (counter->pool == NO_INDEX || !builder->pools.items[counter->pool].facts.untimed) {
            drop_samples(builder, counter);
        }
    }
}
