#include "tests/support/counted.h"

#include "base/tokens.h"
#include "base/vector.h"
#include "formats/nsight/compute/figures.h"
#include "tests/support/harness.h"
#include "tests/support/inspect.h"

static const char *const metrics[][2] = {
    {"ns", "gpu__time_duration.sum"},
    {"hz", "gpc__cycles_elapsed.avg.per_second"},
    {"compute", "sm__throughput" OF_ELAPSED},
    {"memory", "gpu__compute_memory_throughput" OF_ELAPSED},
    {"issue", "sm__issue_active" OF_ELAPSED},
    {"lsu", "sm__inst_executed_pipe_lsu" OF_ELAPSED},
    {"fp64", "sm__pipe_fp64_cycles_active" OF_ELAPSED},
    {"l1", "l1tex__throughput" OF_ELAPSED},
    {"dram", "gpu__dram_throughput" OF_ELAPSED},
    {"bytes", "dram__bytes.sum"},
    {"occupancy", "sm__warps_active" OF_ACTIVE},
    {"possible", "sm__maximum_warps_per_active_cycle_pct"},
    {"by_registers", "launch__occupancy_limit_registers"},
    {"by_shared", "launch__occupancy_limit_shared_mem"},
    {"waves", "launch__waves_per_multiprocessor"},
    {"cores", "device__attribute_multiprocessor_count"},
    {"blocks", "launch__grid_size"},
    {"threads", "launch__block_size"},
    {"active", "smsp__thread_inst_executed_per_inst_executed.ratio"},
    {"sectors", "memory_l2_theoretical_sectors_global"},
    {"ideal", "memory_l2_theoretical_sectors_global_ideal"},
    {"global", "l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum"},
    {"local", "l1tex__t_sectors_pipe_lsu_mem_local_op_st.sum"},
    {"conflicts", "l1tex__data_bank_conflicts_pipe_lsu_mem_shared.sum"},
    {"passes", "l1tex__data_pipe_lsu_wavefronts_mem_shared.sum"},
    {"barrier", STALL_METRIC_START "barrier" STALL_METRIC_END},
    {"selected", STALL_METRIC_START "selected" STALL_METRIC_END},
};

static const char *metric_of(struct bytes key)
{
    size_t index = 0;
    while (index + 1 < COUNT_OF(metrics) && !bytes_is(key, metrics[index][0])) {
        index++;
    }
    assert_true(bytes_is(key, metrics[index][0]));
    return metrics[index][1];
}

const struct trace *counted_trace(struct arena *arena, const char *const *launches)
{
    struct buffer csv = {.arena = arena};
    buffer_append_text(&csv,
                       "ID,Process ID,Stream,Kernel Name,Grid Size,Block Size,Metric Name,Metric Unit,Metric Value\n");
    for (size_t id = 0; launches[id]; id++) {
        struct bytes pairs = bytes_of(launches[id]);
        const char *name = arena_copy(arena, bytes_take_until(&pairs, '|'));
        const long long blocks = max_i64(bytes_number_after(pairs, "blocks="), 1000 * !bytes_find(pairs, "blocks="));
        const long long threads = max_i64(bytes_number_after(pairs, "threads="), 128 * !bytes_find(pairs, "threads="));
        while (pairs.size > 0) {
            struct bytes value = bytes_take_until(&pairs, ' ');
            const char *metric = metric_of(bytes_take_until(&value, '='));
            buffer_format(&csv, "%zu,1,7,\"%s\",\"(%lld, 1, 1)\",\"(%lld, 1, 1)\",%s,,%s\n", id, name, blocks, threads,
                          metric, arena_copy(arena, value));
        }
    }
    return inspect_bytes(arena, buffer_bytes(&csv));
}
