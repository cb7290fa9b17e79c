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

/* Raw arguments repeat, so each is put in the store's form once. */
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

struct kineto {
    struct arena *arena;
    struct builder *builder;
    struct buffer text;
    struct buffer item_text;
    bool proven;      /* the file is PyTorch's */
    uint32_t options; /* enum recording_option, stated or seen */

    struct keywords argument_names;
    const struct json_value *arguments[ARGUMENT_COUNT]; /* of the event in hand; NULL where absent */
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

/* Finds the event's arguments, for the calls below. */
void kineto_take_arguments(struct kineto *kineto, const struct chrome_event *event);

static inline struct json_value kineto_value(const struct kineto *kineto, enum kineto_argument argument)
{
    return kineto->arguments[argument] ? *kineto->arguments[argument] : (struct json_value){0};
}

static inline int64_t kineto_integer(const struct kineto *kineto, enum kineto_argument argument)
{
    return kineto->arguments[argument] ? json_integer(*kineto->arguments[argument]) : UNKNOWN;
}

/* `slice` is NO_INDEX for an event that is not kept. */
void kineto_link(struct kineto *kineto, const struct chrome_event *event, const struct slice_input *input,
                 slice_id slice);

/* Gives device work what only its launch tells. */
void kineto_finish_work(struct kineto *kineto);

/* Warns of replays whose names sit on the wrong times. It needs the work as kineto_finish_work leaves it. */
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
void kineto_add_memory_event(struct kineto *kineto, const struct chrome_event *event, uint32_t track);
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
