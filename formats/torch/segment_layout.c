#include "formats/torch/segment_layout.h"

#include "base/job.h"
#include "base/map.h"
#include "base/sort.h"

/* The allocator's own constants. */
enum {
    BLOCK_ROUNDING = 512,
    LARGEST_SMALL_REQUEST = 1 << 20,
    SMALL_SEGMENT = 2 << 20,      /* also a small expandable segment's page, and what large segments are rounded to */
    SHARED_SEGMENT = 20 << 20,    /* also a large expandable segment's page */
    LEAST_OWN_SEGMENT = 10 << 20, /* a smaller request gets a shared segment */
};

typedef VECTOR(struct layout_segment) segment_vector;

static int64_t round_up(int64_t bytes, int64_t unit)
{
    return saturating_add(bytes, unit - 1) / unit * unit;
}

static enum size_class class_of_request(int64_t bytes)
{
    return bytes <= LARGEST_SMALL_REQUEST ? SIZE_CLASS_SMALL : SIZE_CLASS_LARGE;
}

static int64_t segment_for(int64_t bytes, bool expandable)
{
    if (class_of_request(bytes) == SIZE_CLASS_SMALL) {
        return SMALL_SEGMENT;
    }
    return round_up(bytes, expandable || bytes < LEAST_OWN_SEGMENT ? SHARED_SEGMENT : SMALL_SEGMENT);
}

/* A plain segment comes and goes whole, so the earliest word on an address holds. */
static void add_plain_segments(struct arena *scratch, const struct layout *layout, segment_vector *held)
{
    struct map seen = {.arena = scratch};
    for (size_t index = layout->segments.count; index-- > 0;) {
        job_check_every(index);
        const struct layout_segment *segment = &layout->segments.items[index];
        if (!segment->expandable && map_get_or_put(&seen, segment->address, (uint32_t)index) == index &&
            !segment->taken_later) {
            VECTOR_PUSH(scratch, held, *segment);
        }
    }
}

/* An expandable one grows and shrinks by pages, so its ranges are added and taken away in one sweep. */
static void add_expandable_segments(struct arena *scratch, const struct layout *layout, segment_vector *held)
{
    struct edge {
        uint64_t address;
        int64_t change;
        const struct layout_segment *begins; /* or NULL */
    };
    VECTOR(struct edge) edges = {0};
    for (size_t index = 0; index < layout->segments.count; index++) {
        const struct layout_segment *segment = &layout->segments.items[index];
        const int64_t change = segment->taken_later ? -1 : 1;
        if (segment->expandable) {
            VECTOR_PUSH(scratch, &edges, (struct edge){segment->address, change, change > 0 ? segment : NULL});
            VECTOR_PUSH(scratch, &edges, (struct edge){segment->address + (uint64_t)segment->bytes, -change});
        }
    }
    SORT_BY(scratch, edges.items, edges.count, RISING(address));
    const size_t first = held->count;
    struct layout_segment run = {0};
    int64_t depth = 0;
    for (size_t index = 0; index + 1 < edges.count; index++) {
        const struct edge *edge = &edges.items[index];
        depth += edge->change;
        run = edge->begins ? *edge->begins : run;
        run.address = edge->address;
        run.bytes = (int64_t)((edge[1].address - edge->address) & INT64_MAX);
        if (depth <= 0 || run.bytes == 0) {
            continue;
        }
        struct layout_segment *last = held->count > first ? &VECTOR_LAST(held) : NULL;
        if (last && last->address + (uint64_t)last->bytes == run.address && last->stream == run.stream) {
            last->bytes = saturating_add(last->bytes, run.bytes);
        } else {
            VECTOR_PUSH(scratch, held, run);
        }
    }
}

static bool holds(const struct layout_segment *segment, uint64_t address)
{
    return address >= segment->address && address - segment->address < (uint64_t)segment->bytes;
}

struct room {
    int64_t bytes;
    int64_t largest_bytes;
    enum size_class size_class;
    bool guessed; /* the size of a block in it */
};

static void add_hole(struct room *room, int64_t bytes)
{
    room->bytes = saturating_add(room->bytes, max_i64(bytes, 0));
    room->largest_bytes = max_i64(room->largest_bytes, bytes);
}

/* `next` is the first block that no earlier segment took. Both are in the order of their addresses. */
static struct room room_in(const struct layout *layout, const struct layout_segment *segment, size_t *next)
{
    const struct layout_block *blocks = layout->blocks.items;
    BISECT(*next, layout->blocks.count, blocks[middle].address < segment->address);
    struct room room = {.size_class = segment->size_class};
    int64_t used_until = 0;
    for (; *next < layout->blocks.count && holds(segment, blocks[*next].address); ++*next) {
        const struct layout_block *block = &blocks[*next];
        const int64_t offset = (int64_t)(block->address - segment->address);
        room.size_class = room.size_class ? room.size_class : class_of_request(block->requested_bytes);
        add_hole(&room, offset - used_until);
        used_until = saturating_add(offset, block->bytes == UNKNOWN ? round_up(block->requested_bytes, BLOCK_ROUNDING)
                                                                    : block->bytes);
        const bool last = *next + 1 == layout->blocks.count || !holds(segment, block[1].address);
        const int64_t limit = last ? segment->bytes : (int64_t)(block[1].address - segment->address);
        /* A large block keeps a remainder that is too small for any other large request. */
        if (block->bytes == UNKNOWN && room.size_class == SIZE_CLASS_LARGE && !segment->expandable &&
            limit - used_until <= LARGEST_SMALL_REQUEST) {
            used_until = limit;
        }
        room.guessed |= block->bytes == UNKNOWN && (layout->limits_splitting || layout->rounds_coarsely);
    }
    add_hole(&room, segment->bytes - used_until);
    if (!room.size_class) {
        room.size_class = segment->bytes == SMALL_SEGMENT ? SIZE_CLASS_SMALL : SIZE_CLASS_LARGE;
    }
    return room;
}

struct refusal segment_layout_explain(struct arena *scratch, struct layout *layout, struct layout_request request)
{
    segment_vector held = {0};
    add_plain_segments(scratch, layout, &held);
    const size_t plain_count = held.count;
    add_expandable_segments(scratch, layout, &held);
    struct refusal refusal = {.known = true,
                              .expandable = layout->expandable || held.count > plain_count,
                              .limits_splitting = layout->limits_splitting};
    refusal.segment_bytes = segment_for(request.bytes, refusal.expandable);
    SORT_BY(scratch, held.items, held.count, RISING(address));
    SORT_BY(scratch, layout->blocks.items, layout->blocks.count, RISING(address));
    for (size_t index = 0; request.neighbour && index < held.count; index++) {
        request.pool = holds(&held.items[index], request.neighbour) ? held.items[index].pool : request.pool;
    }
    refusal.in_private_pool = request.pool != 0;
    for (size_t index = 0, next = 0; index < held.count; index++) {
        job_check_every(index);
        const struct layout_segment *segment = &held.items[index];
        const struct room room = room_in(layout, segment, &next);
        const enum free_place place = segment->pool != request.pool                        ? FREE_IN_OTHER_POOLS
                                      : segment->stream != request.stream                  ? FREE_FOR_OTHER_STREAMS
                                      : room.size_class != class_of_request(request.bytes) ? FREE_FOR_OTHER_SIZES
                                                                                           : FREE_FOR_REQUEST;
        refusal.free_bytes[place] = saturating_add(refusal.free_bytes[place], room.bytes);
        refusal.largest_bytes = max_i64(refusal.largest_bytes, room.largest_bytes);
        if (place == FREE_FOR_REQUEST) {
            refusal.largest_usable_bytes = max_i64(refusal.largest_usable_bytes, room.largest_bytes);
        }
        refusal.estimated |= room.guessed;
    }
    return refusal;
}
