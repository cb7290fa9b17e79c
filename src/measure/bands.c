#include "measure/bands.h"

#include "base/job.h"
#include "base/map.h"
#include "base/sort.h"
#include "measure/event_context.h"
#include "store/index.h"

enum {
    CELLS_FOR_A_NUMBER = 3, /* an edge and two digits */
    CELLS_FOR_A_NAME = 5,   /* on average, so the longer bands have room for a word */
    MOST_ANCESTORS = 64,    /* annotations are rarely ten deep; the bound keeps the work linear */
};

/* The bands that one kernel lies in, the outermost first. Kernels share a band as far as their keys agree. */
struct nest {
    size_t depth;
    uint64_t keys[BAND_LEVELS];
    struct band bands[BAND_LEVELS];
};

struct banding {
    struct arena *arena;
    const struct trace *trace;
    const struct model_map *map;
    struct strings *names;
    slice_id *annotations; /* by slice, the innermost one around it; NULL until it is needed */
};

/* The way through one device's work. */
struct walk {
    struct band_lane *lane;
    struct nest open;
    uint32_t step;
    uint32_t annotated_track; /* the thread that last launched work from inside an annotation, or NO_INDEX */
    uint64_t pass;
    int32_t direction; /* of the pass: 1 forwards, -1 backwards, 0 within its first layer */
};

/* The last level goes to whatever is innermost. */
static void nest_push(struct nest *nest, uint64_t key, struct band band)
{
    nest->depth = min_size(nest->depth + 1, BAND_LEVELS);
    nest->keys[nest->depth - 1] = key;
    nest->bands[nest->depth - 1] = band;
}

static void nest_in_model(const struct banding *banding, struct walk *walk, slice_id work, struct nest *nest)
{
    const struct model_place place = model_place_of(banding->map, work);
    const struct band part = {.layer = place.layer, .last_layer = place.layer, .part = place.part};
    if (place.layer == NO_LAYER) {
        /* These two turn up between layers, and would cut a pass into pieces. */
        if (place.part != MODEL_OTHER && place.part != MODEL_COMMUNICATION) {
            nest_push(nest, place.part, part);
        }
        return;
    }
    const uint16_t previous = walk->open.depth ? walk->open.bands[0].layer : NO_LAYER;
    const int32_t direction = previous == NO_LAYER ? 0 : COMPARE_VALUES(place.layer, previous);
    const bool turns = previous == NO_LAYER || direction * walk->direction < 0;
    walk->pass += turns;
    walk->direction = turns ? 0 : direction ? direction : walk->direction;
    const struct band layer = {.layer = place.layer, .last_layer = place.layer, .part = MODEL_PART_COUNT};
    nest_push(nest, MODEL_PART_COUNT + walk->pass, layer);
    nest_push(nest, place.layer, layer);
    nest_push(nest, place.part, part);
}

static slice_id annotation_around(struct banding *banding, slice_id slice)
{
    const struct trace *trace = banding->trace;
    if (slice == NO_INDEX || trace->kind_counts[KIND_ANNOTATION] + trace->kind_counts[KIND_MODULE] == 0) {
        return NO_INDEX;
    }
    if (!banding->annotations) {
        slice_id *around = banding->annotations =
            arena_resize(banding->arena, NULL, trace->slice_count, sizeof *around);
        for (slice_id each = 0; each < trace->slice_count; each++) {
            job_check_every(each);
            const slice_id parent = slice_parent(trace, each);
            const bool is_named = slice_kind(trace, each) == KIND_ANNOTATION || slice_kind(trace, each) == KIND_MODULE;
            around[each] = is_named ? each : parent == NO_INDEX ? NO_INDEX : around[parent];
        }
    }
    return banding->annotations[slice];
}

/* A scope has no slice of its own, so `slice` is NO_INDEX for one. */
static void push_named(const struct banding *banding, struct nest *nest, slice_id slice, struct bytes text)
{
    const string_id name = strings_intern(banding->names, text);
    if (name) {
        nest_push(nest, map_pair(slice, name),
                  (struct band){.name = name, .layer = NO_LAYER, .last_layer = NO_LAYER, .part = MODEL_PART_COUNT});
    }
}

static bool is_in_backward_function(const struct trace *trace, slice_id slice)
{
    for (size_t depth = 0; slice != NO_INDEX && depth < MOST_ANCESTORS; depth++, slice = slice_parent(trace, slice)) {
        if (names_is_backward_function(strings_bytes(trace->strings, slice_name(trace, slice)))) {
            return true;
        }
    }
    return false;
}

/* A backward pass runs on a thread of its own, while the thread with the annotations waits for it. */
static slice_id annotation_of_work(struct banding *banding, struct walk *walk, slice_id work)
{
    const struct trace *trace = banding->trace;
    const slice_id launch = slice_host_launch(trace, work);
    const slice_id own = annotation_around(banding, launch);
    if (own != NO_INDEX && !is_in_backward_function(trace, own)) {
        walk->annotated_track = slice_track(trace, own);
    } else if (own == NO_INDEX && walk->annotated_track != NO_INDEX && is_in_backward_function(trace, launch)) {
        return annotation_around(banding, track_slice_at(trace, walk->annotated_track, slice_start(trace, launch)));
    }
    return own;
}

static void nest_in_annotations(struct banding *banding, struct walk *walk, slice_id work, struct nest *nest)
{
    const struct trace *trace = banding->trace;
    slice_id around[MOST_ANCESTORS];
    size_t count = 0;
    for (slice_id at = annotation_of_work(banding, walk, work); at != NO_INDEX && count < MOST_ANCESTORS;
         at = annotation_around(banding, slice_parent(trace, at))) {
        around[count++] = at;
    }
    while (count--) {
        push_named(banding, nest, around[count], strings_bytes(trace->strings, slice_name(trace, around[count])));
    }
    struct bytes scope =
        event_context_scope_of_op(strings_bytes(trace->strings, event_context_framework_op(trace, work)));
    for (size_t depth = 0; scope.size && depth < MOST_ANCESTORS; depth++) {
        const char *slash = memchr(scope.data, '/', scope.size);
        const size_t length = slash ? (size_t)(slash - scope.data) : scope.size;
        push_named(banding, nest, NO_INDEX, (struct bytes){scope.data, length});
        scope = bytes_after(scope, length + (slash != NULL));
    }
    /* Once more a level down, so that what it launched itself keeps its name beside the annotations inside it. */
    if (nest->depth && nest->depth < BAND_LEVELS) {
        nest_push(nest, UINT64_MAX, nest->bands[nest->depth - 1]);
    }
}

static void add_to_bands(struct arena *arena, struct walk *walk, const struct nest *nest, struct time_range range)
{
    band_vector *levels = walk->lane->levels;
    bool continues = true;
    for (size_t level = 0; level < nest->depth; level++) {
        continues = continues && level < walk->open.depth && nest->keys[level] == walk->open.keys[level];
        if (!continues) {
            VECTOR_PUSH(arena, &levels[level], nest->bands[level]);
            VECTOR_LAST(&levels[level]).range.start = range.start;
        }
        if (!continues && level > 0) {
            VECTOR_LAST(&levels[level - 1]).inner_count++;
        }
        VECTOR_LAST(&levels[level]).range.end = range.end;
        VECTOR_LAST(&levels[level]).last_layer = nest->bands[level].layer;
    }
    walk->open = *nest;
}

static void fill_lane(struct banding *banding, struct band_lane *lane, struct slice_list work)
{
    const struct trace *trace = banding->trace;
    struct walk walk = {lane, .annotated_track = NO_INDEX};
    uint32_t main_track = NO_INDEX;
    int64_t covered_to = INT64_MIN;
    for (size_t at = 0; at < work.count; at++) {
        job_check_every(at);
        const slice_id slice = work.items[at];
        const enum kernel_class kernel_class = slice_class(trace, slice);
        if (kernel_class != CLASS_COLLECTIVE && kernel_class != CLASS_COPY) {
            main_track = slice_track(trace, slice);
        }
        const struct time_range own = {max_i64(slice_start(trace, slice), covered_to), slice_end(trace, slice)};
        if (range_length(own) == 0 || (main_track != NO_INDEX && slice_track(trace, slice) != main_track)) {
            continue;
        }
        /* An annotation may hold many steps, but a pass or a scope starts again with each. */
        const uint32_t step = slice_step(trace, slice) == NO_INDEX ? walk.step : slice_step(trace, slice);
        if (step != walk.step && (lane->of_model || walk.open.keys[0] >> 32 == NO_INDEX)) {
            walk.open.depth = 0;
        }
        walk.step = step;
        struct nest nest;
        nest.depth = 0;
        if (lane->of_model) {
            nest_in_model(banding, &walk, slice, &nest);
        } else {
            nest_in_annotations(banding, &walk, slice, &nest);
        }
        if (nest.depth) {
            add_to_bands(banding->arena, &walk, &nest, own);
            covered_to = own.end;
        }
    }
}

static const void *find_bands(struct arena *arena, const void *subject)
{
    const struct trace *trace = subject;
    struct banding banding = {arena, trace, model_map_of(trace), strings_create(arena)};
    struct band_lane *lanes = ARENA_ARRAY(arena, struct band_lane, trace->device_count);
    for (uint32_t device = 0; device < trace->device_count; device++) {
        struct band_lane *lane = &lanes[device];
        lane->names = banding.names;
        lane->of_model = banding.map->source != LAYERS_UNKNOWN;
        if (lane->of_model) {
            fill_lane(&banding, lane, trace->devices[device].work);
        }
        if (lane->levels[0].count == 0) {
            lane->of_model = false;
            fill_lane(&banding, lane, trace->devices[device].work);
        }
    }
    arena_release(arena, banding.annotations);
    return lanes;
}

const struct band_lane *measure_bands(const struct trace *trace)
{
    return memo_get(trace->measures, find_bands);
}

const struct band *band_beyond(const struct band_lane *lane, int64_t time, bool backwards, int64_t cell_ns)
{
    for (size_t level = 0;; level++) {
        const band_vector *bands = &lane->levels[level];
        size_t before = 0;
        BISECT(before, bands->count,
               backwards ? bands->items[middle].range.start < time : bands->items[middle].range.end <= time);
        if (before == (backwards ? 0 : bands->count)) {
            return NULL;
        }
        const struct band *band = &bands->items[before - backwards];
        const int64_t cells = lane->of_model && level == 0 ? CELLS_FOR_A_NUMBER : CELLS_FOR_A_NAME;
        if (band->inner_count == 0 || range_length(band->range) / band->inner_count / cells < cell_ns) {
            return band;
        }
    }
}
