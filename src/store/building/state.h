/* A builder's state, shared by the files that fill it and those that freeze it. */
#ifndef KERNAV_STORE_BUILDING_STATE_H
#define KERNAV_STORE_BUILDING_STATE_H

#include "base/map.h"
#include "store/builder.h"
#include "store/building/strays.h"
#include "store/private.h"

struct link {
    uint64_t key;
    slice_id slice;
} __attribute__((packed, aligned(4)));

typedef VECTOR(struct link) link_vector;

struct pending_flow {
    struct flow_end from;
    struct flow_end to;
};

struct pending_device {
    struct device device;
    uint32_t group; /* or NO_INDEX */
};

struct pending_group {
    struct group group;
    int64_t order;
};

struct pending_counter {
    string_id name;
    uint32_t group;
    uint32_t pool;
    enum unit unit;
    integer_vector times;
    VECTOR(double) values;
};

/* Until the trace is frozen, an event's `owner` holds its track. */
struct pending_pool {
    struct pool_facts facts;
    uint32_t rank;
    uint32_t counter;
    VECTOR(struct memory_event) events;
    VECTOR(struct allocator_state) states;
    VECTOR(struct memory_block) initial_blocks;
    VECTOR(struct memory_segment) segments;
};

/* From readers' keys to indexes. Each rank has its own devices, processes and pools. */
struct builder_keys {
    struct map devices;
    struct map processes;
    struct map track_keys; /* a key to a small number, which with the group keys `tracks` */
    struct map tracks;
    struct map counters;
    struct map pools;
};

struct builder {
    struct trace *trace;
    struct trace_private *parts;
    struct arena *arena;
    struct arena *scratch; /* goes when the trace is frozen */
    struct build_options options;
    struct time_range keep;
    struct strings *strings;
    struct time_range offered; /* the first and last time; inverted while there is none */
    bool offered_any;
    bool is_copy;
    struct time_census *census; /* NULL unless stray times are dropped */

    uint32_t rank; /* that things are added to */
    struct builder_keys keys;
    VECTOR(struct rank) ranks;
    VECTOR(struct warning) warnings;
    VECTOR(struct pending_device) devices;
    VECTOR(struct pending_group) groups;
    VECTOR(struct track) tracks;

    size_t slice_capacity; /* of trace->columns; a slice whose track is NO_INDEX has been dropped */
    VECTOR(struct detail) details;
    struct map detail_hashes;
    struct buffer pairs;
    link_vector sources[LINK_KIND_COUNT];
    link_vector targets[LINK_KIND_COUNT];
    VECTOR(struct pending_flow) flows;
    bool launches_by_flows;
    VECTOR(struct wait_input) waits;
    VECTOR(struct metric) metrics;

    VECTOR(struct pending_counter) counters;
    VECTOR(struct pending_pool) pools;
    VECTOR(struct memory_site) sites;
    struct map site_hashes;
    VECTOR(struct hlo_op) hlo_ops;
    struct map hlo_op_keys;
    VECTOR(struct module) modules;
    struct map module_keys;
    VECTOR(struct total) totals;

    /* The trace's own arrays, for the later stages of freezing to complete. */
    struct device *frozen_devices;
    struct group *frozen_groups;
    struct track *frozen_tracks;

    slice_id *leads_to_op;  /* for nearest_op */
    struct slice_list work; /* all slices that are work, by id */
};

/* Notes an event's time, and tells whether to keep the event. */
static inline bool builder_offer(struct builder *builder, struct time_range event)
{
    builder->offered_any = true;
    builder->offered = range_cover(builder->offered, event);
    if (builder->census) {
        time_census_add(builder->census, event);
    }
    return !builder->options.survey && (!builder->options.keep || range_holds_some(builder->keep, event));
}

/* The stretch that a rank holds, moved by `offset_ns`. An edge that cut nothing off stays that of RANGE_ALL. */
struct time_range rank_moved_part(const struct rank *rank, int64_t offset_ns);

/* Returns the first of them. The caller fills in their columns, and offers their times. */
slice_id builder_add_blank_slices(struct builder *builder, size_t count);

void builder_count_warning(struct builder *builder, enum warning_kind kind, int64_t count, const char *message);
void builder_check_limit(size_t count, uint32_t limit, const char *things);

/* The position of an item equal to `item` in an array that `hashes` indexes; `count` when it is new. */
uint32_t builder_find_equal(struct map *hashes, const void *items, size_t count, const void *item, size_t size);

/* The stages of freezing. builder_finish gives their order, and runs some of them side by side. */
void freeze_times(struct builder *builder);
void freeze_topology(struct builder *builder);
void freeze_slice_order(struct builder *builder);
void freeze_nesting(struct builder *builder);
void freeze_names(struct builder *builder);
void freeze_short_names(struct builder *builder);
void freeze_classes_by_op(struct builder *builder);
void freeze_links(struct builder *builder);
void freeze_series(struct builder *builder);
void freeze_work(struct builder *builder);
void freeze_missing_work(struct builder *builder);
void freeze_lanes(struct builder *builder);

/* Part of freeze_links, once the sources of launches are sorted. */
void link_waits(struct builder *builder);

/* These lie side by side: none is another's parent. */
static inline bool kind_is_flat(enum slice_kind kind)
{
    return kind_is_gpu_work(kind) || kind == KIND_TRANSFER || kind == KIND_WAIT;
}

/* The nearest framework op among a slice and its ancestors, or NO_INDEX. Call find_nearest_ops first. */
void find_nearest_ops(struct builder *builder);
slice_id nearest_op(const struct builder *builder, slice_id slice);

/* Puts the items of a releasable block in the given order, and returns the block that then holds them. */
void *reorder_block(struct arena *arena, void *items, size_t size, const uint32_t *order, size_t count);

/* A block of NO_INDEX, which can be released. */
uint32_t *new_index_block(struct arena *arena, size_t count);

#endif
