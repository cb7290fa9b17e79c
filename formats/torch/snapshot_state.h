/* The state of reading a memory snapshot, which snapshot.c and snapshot_failure.c share. */
#ifndef KERNAV_FORMATS_TORCH_SNAPSHOT_STATE_H
#define KERNAV_FORMATS_TORCH_SNAPSHOT_STATE_H

#include "base/map.h"
#include "base/vector.h"
#include "formats/torch/stacks.h"

enum action { ACTION_OTHER, ACTION_ALLOCATE, ACTION_FREE, ACTION_RESERVE, ACTION_RELEASE, ACTION_OUT_OF_MEMORY };

struct event {
    pickle_id record;
    enum action action;
    uint64_t address;
    int64_t bytes;
    int64_t time;
};

struct gpu {
    int64_t number;
    uint32_t pool;
    VECTOR(struct event) events;
    struct map live; /* from an address to the event that allocated it, while that is not freed */
    VECTOR(struct memory_block) initial_blocks;
    VECTOR(pickle_id) segments;
    uint32_t last_failure;    /* an event, or NO_INDEX */
    struct map dumped_blocks; /* from an address in use at the dump to the block's record; only after a failure */
    int64_t initial_bytes;
    int64_t reserved_bytes; /* at the dump, until the events are undone */
};

struct snapshot {
    struct builder *builder;
    struct arena *scratch;
    const struct pickle *pickle;
    struct stacks *stacks;
    size_t visits;
    struct map gpu_numbers;
    VECTOR(struct gpu) gpus;
    size_t event_count;
    bool untimed;
    uint32_t annotation_track; /* or NO_INDEX */
};

static inline int64_t integer_of(const struct snapshot *snapshot, pickle_id record, const char *key)
{
    return pickle_integer(snapshot->pickle, pickle_get(snapshot->pickle, record, key));
}

static inline struct bytes text_of(const struct snapshot *snapshot, pickle_id record, const char *key)
{
    return pickle_text(snapshot->pickle, pickle_get(snapshot->pickle, record, key));
}

static inline uint64_t address_of(const struct snapshot *snapshot, pickle_id record, const char *key)
{
    const int64_t address = integer_of(snapshot, record, key);
    return address == UNKNOWN ? 0 : (uint64_t)address;
}

static inline struct pickle_cursor list_of(const struct snapshot *snapshot, pickle_id record, const char *key)
{
    return pickle_walk(snapshot->pickle, pickle_get(snapshot->pickle, record, key));
}

/* What an event adds to the bytes that `rising` adds to. */
static inline int64_t change_of(const struct event *event, enum action rising, enum action falling)
{
    return event->action == rising ? event->bytes : event->action == falling ? -event->bytes : 0;
}

/* Works out where the free bytes lay at the GPU's last failed request. It must have one. */
struct refusal snapshot_explain_last_failure(struct snapshot *snapshot, const struct gpu *gpu);

#endif
