/* What PyTorch's profiler adds to a Chrome trace: details and links in the arguments of slices,
 * memory events, and facts in the top-level keys. */
#ifndef KERNAV_FORMATS_TORCH_KINETO_H
#define KERNAV_FORMATS_TORCH_KINETO_H

#include "base/map.h"
#include "formats/chrome/tracks.h"
#include "formats/common/keywords.h"

enum kineto_argument {
    ARGUMENT_EXTERNAL_ID,
    ARGUMENT_CORRELATION,
    ARGUMENT_DEVICE,
    ARGUMENT_GRAPH,
    ARGUMENT_GRID,
    ARGUMENT_BLOCK,
    ARGUMENT_REGISTERS,
    ARGUMENT_SHARED_BYTES,
    ARGUMENT_OCCUPANCY,
    ARGUMENT_BYTES,
    ARGUMENT_DIRECTION,
    ARGUMENT_SOURCE_MEMORY,
    ARGUMENT_TARGET_MEMORY,
    ARGUMENT_SHAPES,
    ARGUMENT_TYPES,
    ARGUMENT_VALUES,
    ARGUMENT_STRIDES,
    ARGUMENT_CALL_STACK,
    ARGUMENT_FLOPS,
    ARGUMENT_COLLECTIVE,
    ARGUMENT_ELEMENTS_IN,
    ARGUMENT_ELEMENTS_OUT,
    ARGUMENT_ELEMENT_TYPE,
    ARGUMENT_GROUP,
    ARGUMENT_GROUP_SIZE,
    ARGUMENT_GROUP_RANKS,
    ARGUMENT_SEQUENCE,
    ARGUMENT_PEER,
    ARGUMENT_BLOCK_BYTES,
    ARGUMENT_ADDRESS,
    ARGUMENT_ALLOCATED,
    ARGUMENT_RESERVED,
    ARGUMENT_POOL_TYPE,
    ARGUMENT_POOL_DEVICE,
    ARGUMENT_STREAM,
    ARGUMENT_AWAITED_STREAM,
    ARGUMENT_AWAITED_RECORD,
    ARGUMENT_COUNT,
};

/* The same raw argument occurs in many events, so this remembers the form in which each was stored. */
struct kineto_cache {
    struct strings *raw;
    index_vector converted;
};

struct kineto_work {
    int64_t correlation;
    slice_id slice;
};

struct kineto_pool {
    int64_t type;
    int64_t number;
    uint32_t pool;
};

struct kineto_device {
    int64_t number;
    const char *name;
    struct device_properties properties;
};

/* An event's arguments by their meaning; NULL where absent. */
typedef const struct json_value *kineto_arguments[ARGUMENT_COUNT];

/* The numbers that tie an event to others. Each is UNKNOWN where absent. */
struct kineto_ids {
    int64_t correlation;
    int64_t op;
};

/* What an event's name and arguments mean for its links. */
enum kineto_link_trait { LINKS_COUNT_ITEMS = 1, LINKS_LAUNCH_GRAPH = 2, LINKS_THROUGH_HIP = 4 };

/* A memory event's numbers, as they are written. */
struct kineto_memory_event {
    int64_t change;
    uint64_t address;
    int64_t allocated;
    int64_t reserved;
    int64_t pool_type;
    int64_t pool_device;
};

struct kineto {
    struct arena *arena;
    struct builder *builder;
    struct buffer text;
    struct buffer item_text;
    bool proven;      /* the file is PyTorch's */
    uint32_t options; /* enum recording_option, stated or seen */

    struct keywords argument_names;
    kineto_arguments arguments; /* of the event in hand */
    struct kineto_cache caches[ARGUMENT_CALL_STACK - ARGUMENT_SHAPES + 1];

    VECTOR(struct kineto_work) work;
    struct map call_details;   /* by correlation, where a call says what its work does not */
    struct map graph_launches; /* by correlation */
    bool has_hip_graphs;
    struct map item_launches; /* by correlation: calls that take a grid of work-items */
    bool has_launches;

    VECTOR(struct kineto_pool) pools;
    struct map pool_numbers;
    VECTOR(struct kineto_device) devices;
    struct map device_numbers;
    index_vector collectives; /* the slices that have the arguments of one */
    struct map group_members; /* from the name of a process group to its members, as the file lists them */
};

/* kineto_slices.c */

void kineto_start(struct kineto *kineto, const struct reading *reading);

/* Any thread may call it. Returns one bit for each argument that it found. */
uint64_t kineto_find_arguments(const struct kineto *kineto, const struct chrome_event *event, kineto_arguments found);

/* Finds the event's arguments, for the calls below. */
static inline void kineto_take_arguments(struct kineto *kineto, const struct chrome_event *event)
{
    kineto_find_arguments(kineto, event, kineto->arguments);
}

static inline int64_t kineto_integer_in(const kineto_arguments arguments, enum kineto_argument argument)
{
    return arguments[argument] ? json_integer(*arguments[argument]) : UNKNOWN;
}

static inline struct kineto_ids kineto_ids_in(const kineto_arguments arguments)
{
    return (struct kineto_ids){kineto_integer_in(arguments, ARGUMENT_CORRELATION),
                               kineto_integer_in(arguments, ARGUMENT_EXTERNAL_ID)};
}

static inline struct json_value kineto_value(const struct kineto *kineto, enum kineto_argument argument)
{
    return kineto->arguments[argument] ? *kineto->arguments[argument] : (struct json_value){0};
}

static inline int64_t kineto_integer(const struct kineto *kineto, enum kineto_argument argument)
{
    return kineto_integer_in(kineto->arguments, argument);
}

/* Records what the current event says about collectives, waits and launches, and returns its enum kineto_link_trait
 * bits. `slice` is NO_INDEX for an event that is not kept. */
uint32_t kineto_note_slice(struct kineto *kineto, const struct chrome_event *event, enum slice_kind kind,
                           slice_id slice);

/* Links an op, a call or device work to the events that have the same ids. It does not use the current event. */
void kineto_link(struct kineto *kineto, const struct slice_input *input, slice_id slice, struct kineto_ids ids,
                 uint32_t traits);

/* Gives each kernel and copy the details that only its launch call recorded. */
void kineto_finish_work(struct kineto *kineto);

/* Warns of graph replays in which the profiler put kernel names on the wrong times. Call it after
 * kineto_finish_work. */
void kineto_check_replays(struct kineto *kineto);

/* kineto_details.c */

detail_id kineto_detail(struct kineto *kineto, const struct chrome_event *event, enum slice_kind kind);

/* kineto_collectives.c */

void kineto_take_collective(struct kineto *kineto, struct detail *detail);

/* Notes the groups that "distributedInfo" lists. */
void kineto_take_groups(struct kineto *kineto, struct json_value distributed_info);

/* Gives the collectives that only name their group the members that the file lists for it. */
void kineto_finish_groups(struct kineto *kineto);

/* kineto_memory.c */

bool kineto_is_memory_event(const struct chrome_event *event);
struct kineto_memory_event kineto_memory_event_in(const kineto_arguments arguments);
void kineto_add_memory_event(struct kineto *kineto, const struct kineto_memory_event *event, int64_t time,
                             uint32_t track, bool failed);
void kineto_finish_pools(struct kineto *kineto, const struct chrome_tracks *tracks);

/* kineto_facts.c */

void kineto_take_key(struct kineto *kineto, struct bytes key, struct json *json);
struct job_place kineto_find_place(struct bytes excerpt);
void kineto_find_capture(struct arena *arena, struct source *source, struct capture *capture);

/* Gives one rank of a merged file what the file's top-level keys said. It borrows from `file`. */
void kineto_copy_facts(struct kineto *kineto, const struct kineto *file);

/* The file's entry for a device, or NULL when it lists none. */
const struct kineto_device *kineto_device(const struct kineto *kineto, int64_t number);
void kineto_finish_facts(struct kineto *kineto, const struct chrome_tracks *tracks);

#endif
