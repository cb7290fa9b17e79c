#include "formats/perfetto/clocks.h"

#include "base/job.h"
#include "base/map.h"
#include "base/sort.h"
#include "base/vector.h"
#include "formats/perfetto/fields.h"
#include "wire/protobuf.h"

enum { LONGEST_CHAIN = 8 };

/* Stands for the trace's clock, whichever that turns out to be. */
#define TRACE_CLOCK NO_INDEX

struct clock {
    bool incremental;
    int64_t unit_ns;
    int64_t last;
    uint32_t latest_reading;
    uint32_t distance; /* in snapshots from the trace's clock, or NO_INDEX */
    uint32_t first_hop;
    uint32_t hop_count;
};

/* One clock's value in one snapshot. The readings of a snapshot lie together. */
struct reading_of_clock {
    int64_t time;
    uint32_t clock;
    uint32_t earlier_reading; /* of this clock */
    uint32_t snapshot;        /* its first reading */
    bool visited;
};

/* One moment on a clock, and on a clock that is nearer to the trace's. */
struct hop {
    struct moment from;
    struct moment to;
};

struct clocks {
    struct arena *arena;
    struct map numbers;
    VECTOR(struct clock) clocks;
    VECTOR(struct reading_of_clock) readings;
    VECTOR(struct hop) hops;
    uint32_t primary;
    bool settled;
};

static uint64_t key_of(struct clock_scope scope, uint32_t id)
{
    return map_pair(id >= CLOCK_ID_FIRST_PRIVATE && id <= CLOCK_ID_LAST_PRIVATE ? scope.sequence : scope.machine, id);
}

static uint32_t find_clock(struct clocks *clocks, struct clock_scope scope, uint32_t id)
{
    const uint32_t number = map_get_or_put(&clocks->numbers, key_of(scope, id), (uint32_t)clocks->clocks.count);
    if (number == clocks->clocks.count) {
        VECTOR_PUSH(clocks->arena, &clocks->clocks,
                    (struct clock){.unit_ns = 1, .latest_reading = NO_INDEX, .distance = NO_INDEX});
    }
    return number;
}

struct clocks *clocks_create(struct arena *arena)
{
    struct clocks *clocks = ARENA_NEW(arena, struct clocks);
    clocks->arena = clocks->numbers.arena = arena;
    clocks->primary = find_clock(clocks, (struct clock_scope){0}, CLOCK_ID_BOOTTIME);
    return clocks;
}

static void take_reading(struct clocks *clocks, struct clock_scope scope, struct bytes message, uint32_t snapshot)
{
    const uint32_t number = find_clock(clocks, scope, (uint32_t)protobuf_find(message, CLOCK_FIELD_ID).value);
    struct clock *clock = &clocks->clocks.items[number];
    clock->incremental = protobuf_find(message, CLOCK_FIELD_INCREMENTAL).value != 0;
    clock->unit_ns = max_i64((int64_t)protobuf_find(message, CLOCK_FIELD_UNIT).value, 1);
    clock->last = (int64_t)protobuf_find(message, CLOCK_FIELD_TIMESTAMP).value;
    const struct reading_of_clock reading = {saturating_multiply(clock->last, clock->unit_ns), number,
                                             clock->latest_reading, snapshot};
    clock->latest_reading = (uint32_t)clocks->readings.count;
    VECTOR_PUSH(clocks->arena, &clocks->readings, reading);
}

void clocks_take_snapshot(struct clocks *clocks, struct clock_scope scope, struct bytes snapshot)
{
    const uint32_t first = (uint32_t)clocks->readings.count;
    struct protobuf_field field;
    for (struct protobuf cursor = protobuf_open(snapshot); protobuf_next(&cursor, &field);) {
        if (field.number == SNAPSHOT_CLOCK) {
            take_reading(clocks, scope, field.bytes, first);
        } else if (field.number == SNAPSHOT_PRIMARY_CLOCK && field.value != 0 && !clocks->settled) {
            clocks->primary = find_clock(clocks, scope, (uint32_t)field.value);
        }
    }
}

struct moment clocks_moment(struct clocks *clocks, struct clock_scope scope, uint32_t id, int64_t time)
{
    return (struct moment){time, find_clock(clocks, scope, id)};
}

struct moment clocks_read(struct clocks *clocks, struct clock_scope scope, uint32_t id, uint64_t timestamp)
{
    if (id == 0) {
        return (struct moment){(int64_t)timestamp, TRACE_CLOCK};
    }
    const uint32_t number = find_clock(clocks, scope, id);
    struct clock *clock = &clocks->clocks.items[number];
    clock->last = clock->incremental ? saturating_add(clock->last, (int64_t)timestamp) : (int64_t)timestamp;
    return (struct moment){saturating_multiply(clock->last, clock->unit_ns), number};
}

bool clocks_is_final(struct clocks *clocks, struct moment moment)
{
    clocks->settled = true;
    return moment.clock == TRACE_CLOCK || moment.clock == clocks->primary;
}

/* The other clocks of this reading's snapshot are one hop further out, unless they are nearer already. */
static void spread_from(struct clocks *clocks, const struct reading_of_clock *known, index_vector *queue)
{
    const uint32_t distance = clocks->clocks.items[known->clock].distance + 1;
    for (size_t i = known->snapshot;
         i < clocks->readings.count && clocks->readings.items[i].snapshot == known->snapshot; i++) {
        struct reading_of_clock *reading = &clocks->readings.items[i];
        struct clock *clock = &clocks->clocks.items[reading->clock];
        reading->visited = true;
        if (clock->distance == NO_INDEX && distance <= LONGEST_CHAIN) {
            clock->distance = distance;
            VECTOR_PUSH(clocks->arena, queue, reading->clock);
        }
        if (clock->distance == distance) {
            VECTOR_PUSH(clocks->arena, &clocks->hops,
                        (struct hop){{reading->time, reading->clock}, {known->time, known->clock}});
        }
    }
}

void clocks_finish(struct clocks *clocks)
{
    index_vector queue = {0};
    VECTOR_PUSH(clocks->arena, &queue, clocks->primary);
    clocks->clocks.items[clocks->primary].distance = 0;
    for (size_t i = 0; i < queue.count; i++) {
        job_check_every(i);
        uint32_t at = clocks->clocks.items[queue.items[i]].latest_reading;
        for (; at != NO_INDEX; at = clocks->readings.items[at].earlier_reading) {
            if (!clocks->readings.items[at].visited) {
                spread_from(clocks, &clocks->readings.items[at], &queue);
            }
        }
    }
    SORT_BY(clocks->arena, clocks->hops.items, clocks->hops.count, RISING(from.clock), RISING(from.time));
    for (size_t i = clocks->hops.count; i-- > 0;) {
        struct clock *clock = &clocks->clocks.items[clocks->hops.items[i].from.clock];
        clock->first_hop = (uint32_t)i;
        clock->hop_count++;
    }
}

/* The latest that is not after `time`, or else the first. */
static const struct hop *hop_at(const struct clocks *clocks, const struct clock *clock, int64_t time)
{
    const struct hop *hops = &clocks->hops.items[clock->first_hop];
    size_t after = 1;
    BISECT(after, clock->hop_count, hops[middle].from.time <= time);
    return &hops[after - 1];
}

int64_t clocks_convert(const struct clocks *clocks, struct moment moment)
{
    while (moment.clock != TRACE_CLOCK && clocks->clocks.items[moment.clock].hop_count > 0) {
        const struct hop *hop = hop_at(clocks, &clocks->clocks.items[moment.clock], moment.time);
        moment = (struct moment){saturating_add(saturating_subtract(moment.time, hop->from.time), hop->to.time),
                                 hop->to.clock};
    }
    return moment.time;
}

int64_t clocks_epoch_base(const struct clocks *clocks)
{
    const uint32_t realtime = map_get(&clocks->numbers, key_of((struct clock_scope){0}, CLOCK_ID_REALTIME));
    if (realtime == NO_INDEX || clocks->clocks.items[realtime].distance == NO_INDEX) {
        return UNKNOWN;
    }
    return saturating_subtract(0, clocks_convert(clocks, (struct moment){0, realtime}));
}
