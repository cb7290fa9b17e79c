/* Matches streams by what runs on them, since their numbers mean nothing from one run to the next. */
#include "base/sort.h"
#include "compare/align/partition.h"

enum {
    MOST_STREAMS = 64, /* the smaller ones beyond these are taken as one */
    STEM_BUCKETS = 128,
    FEATURES = CLASS_COUNT + STEM_BUCKETS,
    WHOLE = 1 << 16,
    LEAST_OVERLAP = WHOLE / 8,
    WIDEST_SHARE_RATIO = 8,
    SHORTEST_TURN = 16,
    NO_LANE = UINT8_MAX,
};

struct stream {
    uint32_t run_count;
    int64_t share;              /* of its device's runs; this and the features are parts of WHOLE */
    int64_t features[FEATURES]; /* how much of it is of each class, and of each kind of name */
    uint8_t lane;
};

struct streams {
    group_vector groups; /* the largest first */
    struct stream *items;
    size_t count;
};

static int64_t stream_key(const struct side *side, uint32_t run)
{
    return run_is_on_thread_pool(side, &side->runs[run]) ? -1
                                                         : (int64_t)slice_track(side->trace, side->runs[run].slice);
}

/* Streams that take long turns, as one that a graph is replayed on does, are one sequence of work. */
static void join_streams_in_turn(struct arena *arena, int64_t *keys, uint32_t count)
{

    struct map runs = {.arena = arena};
    struct map turns = {.arena = arena};
    int64_t largest = keys[0];
    for (uint32_t i = 0; i < count; i++) {
        const uint64_t key = (uint64_t)keys[i];
        map_put(&runs, key, map_get_or_put(&runs, key, 0) + 1);
        map_put(&turns, key, map_get_or_put(&turns, key, 0) + (i == 0 || keys[i] != keys[i - 1]));
        largest = map_get(&runs, key) > map_get(&runs, (uint64_t)largest) ? keys[i] : largest;
    }
    for (uint32_t i = 0; i < count; i++) {
        const uint64_t key = (uint64_t)keys[i];
        keys[i] = map_get(&runs, key) / map_get(&turns, key) >= SHORTEST_TURN ? largest : keys[i];
    }
}

static struct streams find_streams(struct arena *arena, const struct side *side, struct run_indexes runs)
{
    int64_t *keys = ARENA_ARRAY(arena, int64_t, runs.count);
    for (uint32_t i = 0; i < runs.count; i++) {
        keys[i] = stream_key(side, runs.items[i]);
    }
    join_streams_in_turn(arena, keys, runs.count);
    struct streams streams = {.groups = group_runs(arena, runs, keys)};
    SORT_BY(arena, streams.groups.items, streams.groups.count, FALLING(runs.count));
    streams.count = min_size(streams.groups.count, MOST_STREAMS);
    streams.items = ARENA_ARRAY(arena, struct stream, streams.count);
    for (size_t i = 0; i < streams.groups.count; i++) {
        struct stream *stream = &streams.items[min_size(i, MOST_STREAMS - 1)];
        const struct run_indexes own = streams.groups.items[i].runs;
        stream->run_count += own.count;
        for (uint32_t j = 0; j < own.count; j++) {
            const struct signature *signature = run_signature(side, &side->runs[own.items[j]]);
            stream->features[signature->kernel_class]++;
            stream->features[CLASS_COUNT + key_mix(signature->stem_key, 0) % STEM_BUCKETS]++;
        }
    }
    for (size_t i = 0; i < streams.count; i++) {
        struct stream *stream = &streams.items[i];
        stream->lane = NO_LANE;
        stream->share = 1 + (int64_t)stream->run_count * WHOLE / runs.count;
        for (size_t feature = 0; feature < FEATURES; feature++) {
            stream->features[feature] = stream->features[feature] * (WHOLE / 2) / stream->run_count;
        }
    }
    return streams;
}

static int64_t overlap(const struct stream *a, const struct stream *b)
{
    int64_t shared = 0;
    for (size_t feature = 0; feature < FEATURES; feature++) {
        shared += min_i64(a->features[feature], b->features[feature]);
    }
    return shared;
}

/* 0 for streams that are no match. */
static int64_t affinity(const struct stream *a, const struct stream *b)
{
    const int64_t smaller = min_i64(a->share, b->share);
    const int64_t larger = max_i64(a->share, b->share);
    const int64_t shared = overlap(a, b);
    return shared < LEAST_OVERLAP || larger > WIDEST_SHARE_RATIO * smaller ? 0 : shared * (larger + smaller) / larger;
}

static void match_one_to_one(struct arena *arena, const struct streams streams[SIDE_COUNT])
{
    const size_t count = streams[0].count * streams[1].count;
    int64_t *keys = ARENA_ARRAY(arena, int64_t, count);
    for (uint32_t i = 0; i < count; i++) {
        keys[i] = -affinity(&streams[0].items[i / streams[1].count], &streams[1].items[i % streams[1].count]);
    }
    uint32_t *pairs = sort_order(arena, keys, count);
    bool matched = false;
    for (size_t i = 0; i < count && (keys[pairs[i]] < 0 || !matched); i++) {
        struct stream *first = &streams[0].items[pairs[i] / streams[1].count];
        struct stream *second = &streams[1].items[pairs[i] % streams[1].count];
        if (first->lane == NO_LANE && second->lane == NO_LANE) {
            first->lane = second->lane = (uint8_t)(first - streams[0].items);
            matched = true;
        }
    }
}

/* How much of a stream's work a matched stream of the other side has beyond its partner's. */
static int64_t unexplained_overlap(const struct stream *stream, const struct stream *partner,
                                   const struct stream *other)
{
    int64_t shared = 0;
    for (size_t feature = 0; feature < FEATURES; feature++) {
        const int64_t surplus = other->features[feature] * other->share - partner->features[feature] * partner->share;
        shared += min_i64(stream->features[feature], max_i64(0, surplus) / stream->share);
    }
    return shared;
}

/* One side may spread over several streams what the other runs on one, as a graph replay does. */
static uint8_t lane_to_join(const struct streams streams[SIDE_COUNT], uint32_t side, const struct stream *stream,
                            const struct stream *(*matched)[SIDE_COUNT])
{
    uint8_t lane = NO_LANE;
    int64_t best = WHOLE / 4;
    for (size_t i = 0; i < streams[0].count; i++) {
        const int64_t shared = matched[i][0] ? unexplained_overlap(stream, matched[i][side], matched[i][!side]) : 0;
        if (shared > best) {
            best = shared;
            lane = (uint8_t)i;
        }
    }
    return lane;
}

void assign_lanes(struct arena *arena, const struct aligner *aligner, const struct part *device,
                  uint8_t *const lanes[SIDE_COUNT])
{
    const struct streams streams[] = {find_streams(arena, aligner->sides[0], device->runs[0]),
                                      find_streams(arena, aligner->sides[1], device->runs[1])};
    match_one_to_one(arena, streams);
    const struct stream *matched[MOST_STREAMS][SIDE_COUNT] = {0};
    for (uint32_t side = 0; side < SIDE_COUNT; side++) {
        for (size_t i = 0; i < streams[side].count; i++) {
            if (streams[side].items[i].lane != NO_LANE) {
                matched[streams[side].items[i].lane][side] = &streams[side].items[i];
            }
        }
    }
    uint8_t free_lane = MOST_STREAMS;
    for (uint32_t side = 0; side < SIDE_COUNT; side++) {
        for (size_t i = 0; i < streams[side].groups.count; i++) {
            struct stream *stream = &streams[side].items[min_size(i, MOST_STREAMS - 1)];
            stream->lane = stream->lane == NO_LANE ? lane_to_join(streams, side, stream, matched) : stream->lane;
            stream->lane = stream->lane == NO_LANE ? free_lane++ : stream->lane;
            const struct run_indexes runs = streams[side].groups.items[i].runs;
            for (uint32_t j = 0; j < runs.count; j++) {
                lanes[side][runs.items[j]] = stream->lane;
            }
        }
    }
}
