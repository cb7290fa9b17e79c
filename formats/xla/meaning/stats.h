/* The stats of an XLA profile that mean something to us. A stat's type varies by writer, so each
 * getter converts what it finds. Texts are borrowed. */
#ifndef KERNAV_FORMATS_XLA_MEANING_STATS_H
#define KERNAV_FORMATS_XLA_MEANING_STATS_H

#include "base/numbers.h"

enum stat_key {
    STAT_OTHER,
    /* HLO ops */
    STAT_HLO_OP,
    STAT_HLO_MODULE,
    STAT_HLO_CATEGORY,
    STAT_HLO_PROTO,
    STAT_PROGRAM_ID,
    STAT_SYMBOL_ID,
    STAT_NAME,
    STAT_LONG_NAME,
    STAT_TF_OP,
    STAT_LEVEL_0,
    STAT_SOURCE,
    STAT_SOURCE_STACK,
    STAT_SHAPE_WITH_LAYOUT,
    STAT_FLOPS,
    STAT_MODEL_FLOPS,
    STAT_BYTES_ACCESSED,
    STAT_MEMORY_BREAKDOWN,
    STAT_DMA_STALL,
    STAT_DEVICE_OFFSET,
    STAT_DEVICE_DURATION,
    STAT_SELF_DURATION,
    STAT_DEVICE_ORDINAL,
    /* GPU work */
    STAT_KERNEL_DETAILS,
    STAT_MEMCPY_DETAILS,
    STAT_MEMSET_DETAILS,
    STAT_CORRELATION_ID,
    STAT_GRAPH_ID,
    STAT_SCOPE_RANGE_ID,
    /* links and steps */
    STAT_PRODUCER_ID,
    STAT_PRODUCER_KIND,
    STAT_CONSUMER_ID,
    STAT_CONSUMER_KIND,
    STAT_RUN_ID,
    STAT_STEP_NUMBER,
    STAT_STEP_NAME,
    STAT_GROUP_ID,
    /* allocators */
    STAT_ALLOCATOR_NAME,
    STAT_INDEX_ON_HOST,
    STAT_BYTES_ALLOCATED,
    STAT_BYTES_RESERVED,
    STAT_BYTES_AVAILABLE,
    STAT_FRAGMENTATION,
    STAT_PEAK_BYTES_IN_USE,
    STAT_ALLOCATION_BYTES,
    STAT_ADDRESS,
    STAT_REGION_TYPE,
    STAT_SHAPE,
    STAT_DATA_TYPE,
    /* planes */
    STAT_START_TIME,
    STAT_DEVICE_TYPE,
    STAT_GPU_NAME,
    STAT_DEVICE_VENDOR,
    STAT_CLOCK_RATE,
    STAT_CORE_COUNT,
    STAT_MEMORY_BANDWIDTH,
    STAT_MEMORY_SIZE,
    STAT_COMPUTE_MAJOR,
    STAT_COMPUTE_MINOR,
    STAT_PEAK_TERAFLOPS,
    STAT_PEAK_HBM,
    STAT_PEAK_CMEM_READ,
    STAT_PEAK_CMEM_WRITE,
    STAT_PEAK_VMEM_READ,
    STAT_PEAK_VMEM_WRITE,
    STAT_KEY_COUNT,
};

enum stat_type { STAT_IS_SIGNED, STAT_IS_UNSIGNED, STAT_IS_REAL, STAT_IS_TEXT, STAT_IS_BYTES };

struct stat_value {
    enum stat_type type;
    union {
        uint64_t bits;
        double real;
        struct bytes bytes;
    };
};

__extension__ typedef unsigned __int128 stat_set;

/* Empty it by setting `present` to 0. */
struct stats {
    stat_set present;
    struct stat_value values[STAT_KEY_COUNT];
};

_Static_assert(STAT_KEY_COUNT <= 8 * sizeof(stat_set), "`present` has a bit for each key");

enum stat_key stats_key(struct bytes name);

/* Whether a stat is the profiler's own plumbing, and not meant for display. */
static inline bool stats_is_internal(struct bytes name)
{
    return bytes_starts_with(name, "_");
}

static inline void stats_set(struct stats *stats, enum stat_key key, struct stat_value value)
{
    stats->present |= (stat_set)1 << key;
    stats->values[key] = value;
}

static inline bool stats_has(const struct stats *stats, enum stat_key key)
{
    return (stats->present >> key & 1) != 0;
}

/* The lowest key of a set that is not empty. */
static inline enum stat_key stat_set_first(stat_set keys)
{
    return (enum stat_key)((uint64_t)keys ? __builtin_ctzll((uint64_t)keys)
                                          : 64 + __builtin_ctzll((uint64_t)(keys >> 64)));
}

/* An id is 64 bits, whether it was written signed or not. False when there is none. */
bool stats_id(const struct stats *stats, enum stat_key key, uint64_t *id);

/* UNKNOWN, NAN or empty when the stat is absent or of no such type. Amounts are finite and never negative. */
int64_t stats_integer(const struct stats *stats, enum stat_key key);
int64_t stats_amount(const struct stats *stats, enum stat_key key);
double stats_real_amount(const struct stats *stats, enum stat_key key);
struct bytes stats_text(const struct stats *stats, enum stat_key key);

#endif
