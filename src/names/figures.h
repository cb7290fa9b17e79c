/* What hardware counters say about one launch of a kernel, in terms that hold for every vendor. Readers work these
 * figures out from their own metrics and store them under the keys below, so that a merge and an export keep them. */
#ifndef KERNAV_NAMES_FIGURES_H
#define KERNAV_NAMES_FIGURES_H

#include "base/units.h"

/* How the figures of several launches become one. */
enum figure_blend { BLEND_BY_TIME, BLEND_MEAN, BLEND_LONGEST };

enum figure_profiler { PROFILER_UNKNOWN, PROFILER_NSIGHT_COMPUTE, PROFILER_ROCPROF };

/* A row holds the name, the key, the title, the unit and the blend. Exports hold the keys, so they never change.
 * A figure without a key is in the launch's detail. A key without a dot is also a column of the kernel table. */
/* clang-format off */
#define FIGURE_TABLE(ROW) \
    ROW(COMPUTE, NULL, "Compute throughput", PERCENT, BY_TIME) \
    ROW(MEMORY, NULL, "Memory throughput", PERCENT, BY_TIME) \
    ROW(OCCUPANCY, NULL, "Achieved occupancy", PERCENT, BY_TIME) \
    ROW(DRAM_BYTES, NULL, "DRAM traffic", BYTES, MEAN) \
    ROW(REGISTERS, NULL, "Registers of a thread", COUNT, LONGEST) \
    ROW(SHARED_BYTES, NULL, "Shared memory of a block", BYTES, LONGEST) \
    ROW(THEORETICAL_OCCUPANCY, "theoretical_occupancy_percent", "Theoretical occupancy", PERCENT, BY_TIME) \
    ROW(VECTOR, "vector_percent", "Vector units", PERCENT, BY_TIME) \
    ROW(TENSOR, "tensor_percent", "Tensor cores", PERCENT, BY_TIME) \
    ROW(SCALAR, "scalar_percent", "Scalar units", PERCENT, BY_TIME) \
    ROW(DRAM, "dram_percent", "DRAM", PERCENT, BY_TIME) \
    ROW(L1, "l1_percent", "L1 and shared memory", PERCENT, BY_TIME) \
    ROW(L1_HIT, "l1_hit_percent", "L1 hit rate", PERCENT, BY_TIME) \
    ROW(L2_HIT, "l2_hit_percent", "L2 hit rate", PERCENT, BY_TIME) \
    ROW(ACTIVE_THREADS, "active_threads", "Active threads of a warp", NUMBER, BY_TIME) \
    ROW(WAVES, "waves_per_core", "Waves of blocks", NUMBER, LONGEST) \
    ROW(FP32_FLOPS, "fp32_percent", "FP32 FLOP/s of peak", PERCENT, BY_TIME) \
    ROW(FP64_FLOPS, "fp64_percent", "FP64 FLOP/s of peak", PERCENT, BY_TIME) \
    ROW(PROFILER, "figure.profiler", "Profiler", ID, LONGEST) /* enum figure_profiler; every launch has it */ \
    ROW(LAUNCHES, "figure.launches", "Launches", COUNT, MEAN) /* only where one record is the mean of several */ \
    ROW(DURATION, "figure.duration_ns", "Time of a launch", NS, MEAN) /* stored only in such a record */ \
    ROW(CLOCK, "figure.clock_mhz", "Clock in MHz", COUNT, BY_TIME) \
    ROW(CORES, "figure.cores", "Multiprocessors", COUNT, LONGEST) \
    ROW(CORES_ACTIVE, "figure.cores_active_percent", "Multiprocessors with work", PERCENT, BY_TIME) \
    ROW(BLOCKS, "figure.blocks", "Blocks", COUNT, LONGEST) \
    ROW(BLOCK_THREADS, "figure.block_threads", "Threads of a block", COUNT, LONGEST) \
    ROW(INSTRUCTIONS, "figure.instructions", "Instructions", NUMBER, MEAN) \
    ROW(ISSUE, "figure.issue_percent", "Instruction issue", PERCENT, BY_TIME) \
    ROW(LOAD_STORE, "figure.load_store_percent", "Load/store units", PERCENT, BY_TIME) \
    ROW(FMA, "figure.fma_percent", "FP32 units", PERCENT, BY_TIME) \
    ROW(FP64, "figure.fp64_units_percent", "FP64 units", PERCENT, BY_TIME) \
    ROW(INTEGER, "figure.integer_percent", "Integer units", PERCENT, BY_TIME) \
    ROW(SPECIAL, "figure.special_percent", "Special function units", PERCENT, BY_TIME) \
    ROW(L2, "figure.l2_percent", "L2 cache", PERCENT, BY_TIME) \
    ROW(L1_BYTES, "figure.l1_bytes", "L1 traffic", BYTES, MEAN) \
    ROW(L2_BYTES, "figure.l2_bytes", "L2 traffic", BYTES, MEAN) \
    ROW(SECTORS_PER_REQUEST, "figure.sectors_per_request", "Sectors of a request", NUMBER, BY_TIME) \
    ROW(EXCESS_SECTORS, "figure.excess_sectors_percent", "Excess sectors", PERCENT, BY_TIME) \
    ROW(LOCAL_SECTORS, "figure.local_sectors_percent", "Local memory's sectors", PERCENT, BY_TIME) \
    ROW(BANK_CONFLICTS, "figure.bank_conflicts", "Bank conflicts", COUNT, MEAN) \
    ROW(CONFLICTED_PASSES, "figure.conflicted_passes_percent", "Conflicted shared passes", PERCENT, BY_TIME) \
    ROW(ACTIVE_LANES, "figure.active_lanes_percent", "Active threads", PERCENT, BY_TIME) \
    /* The blocks that a multiprocessor has room for, by each limit. */ \
    ROW(ROOM_BY_REGISTERS, "figure.room_by_registers", "registers", COUNT, LONGEST) \
    ROW(ROOM_BY_SHARED, "figure.room_by_shared_memory", "shared memory", COUNT, LONGEST) \
    ROW(ROOM_BY_WARPS, "figure.room_by_warps", "warps", COUNT, LONGEST) \
    ROW(ROOM_BY_BLOCKS, "figure.room_by_blocks", "block slots", COUNT, LONGEST) \
    ROW(ROOM_BY_BARRIERS, "figure.room_by_barriers", "barriers", COUNT, LONGEST)
/* clang-format on */

#define FIGURE_NAME(name, ...) FIGURE_##name,
enum figure { FIGURE_TABLE(FIGURE_NAME) FIGURE_COUNT };

struct figure_type {
    const char *key;
    const char *title;
    enum unit unit;
    enum figure_blend blend;
};

extern const struct figure_type figure_types[FIGURE_COUNT];

/* Each is NAN where it was not measured. A share of a unit is of its peak over the whole launch. */
struct figures {
    double of[FIGURE_COUNT];
};

struct figures figures_unknown(void);

/* Followed by the vendor's name for a reason, it is the key of the cycles that a warp stalls for each instruction. */
#define FIGURE_STALL_PREFIX "stall."

/* Whether a stored metric is a figure or a stall that the kernel table leaves to the counter views. */
bool figure_key_is_unlisted(const char *key);

#endif
