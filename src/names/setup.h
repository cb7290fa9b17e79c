/* Recognises, by name, a program's framework, hardware and optimizations, and chooses the advice that fits them. */
#ifndef KERNAV_NAMES_SETUP_H
#define KERNAV_NAMES_SETUP_H

#include "base/arena.h"
#include "names/devices.h"

/* A setup is a set of these. */
enum setup_trait {
    USES_PYTORCH = 1 << 0,
    USES_JAX = 1 << 1,
    USES_TENSORFLOW = 1 << 2,
    USES_COMPILER = 1 << 3,
    USES_GRAPHS = 1 << 4,
    USES_LOADER_WORKERS = 1 << 5,
    USES_PAGEABLE_MEMORY = 1 << 6, /* for much of what it copies to the device */
    USES_PINNED_MEMORY = 1 << 7,
    TRAINS = 1 << 8,
    SERVES = 1 << 9,
    ON_GPU = 1 << 10,
    ON_AMD = 1 << 11,
    ON_TPU = 1 << 12,
    HAS_TF32 = 1 << 13,
    LACKS_BF16 = 1 << 14,
    RECORDS_STACKS = 1 << 15,
};

#define USES_FRAMEWORK (USES_PYTORCH | USES_JAX | USES_TENSORFLOW)

/* What the name of a host slice, a kernel or a compiled program gives away. */
uint32_t names_setup_traits(struct bytes name);

/* ON_AMD, HAS_TF32 and LACKS_BF16 of a GPU. */
uint32_t names_gpu_traits(const struct device_traits *gpu);

/* AMD's matrix cores count. A GPU that is not described is taken to have them. */
bool names_gpu_has_tensor_cores(const struct device_traits *gpu);

enum advice_topic {
    ADVICE_LAUNCH_LESS,
    ADVICE_GRAPH_LAUNCH,
    ADVICE_HOST_WORK,
    ADVICE_NAME_HOST_WORK,
    ADVICE_RECORD_LAUNCHES,
    ADVICE_WAIT_LESS,
    ADVICE_LOAD_FASTER,
    ADVICE_REUSE_MEMORY,
    ADVICE_FIX_SHAPES,
    ADVICE_FUSE,
    ADVICE_FUSE_TINY,
    ADVICE_NARROW_TYPES,
    ADVICE_PIN,
    ADVICE_FASTER_LINK,
    ADVICE_HIDE_UPLOADS,
    ADVICE_HIDE_DOWNLOADS,
    ADVICE_COPY_LESS,
    ADVICE_CAST_LESS,
    ADVICE_ONE_LAYOUT,
    ADVICE_FUSED_ATTENTION,
    ADVICE_PREFETCH_PAGES,
    ADVICE_RECOMPUTE_LESS,
    /* For a request that a caching allocator refused. Only PyTorch records those. */
    ADVICE_EXPLAIN_FAILURE,
    ADVICE_SPLIT_REQUEST,
    ADVICE_HOLD_LESS,
    ADVICE_EXPAND_SEGMENTS,
    ADVICE_ALLOCATE_EARLY,
    ADVICE_ONE_STREAM,
    ADVICE_SHARE_POOL,
    ADVICE_EMPTY_BEFORE_CAPTURE,
    ADVICE_EXPLAIN_CACHE,
    ADVICE_ALLOW_SPLITS,
    ADVICE_RAISE_LIMIT,
    ADVICE_FIND_OTHER_USERS,
    ADVICE_TOPIC_COUNT,
};

/* One sentence. Every topic has one for every setup. */
const char *names_advice(struct arena *arena, enum advice_topic topic, uint32_t setup);

#endif
