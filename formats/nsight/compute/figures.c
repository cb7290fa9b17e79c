#include "formats/nsight/compute/figures.h"

#include <stdio.h>

enum { WARP_THREADS = 32, SECTOR_BYTES = 32 };

/* Where a figure has several rows, the first metric that was collected counts. */
static const struct {
    enum figure figure;
    const char *metric;
} plain_figures[] = {
    {FIGURE_THEORETICAL_OCCUPANCY, "sm__maximum_warps_per_active_cycle_pct"},
    {FIGURE_TENSOR, "sm__pipe_tensor_cycles_active" OF_ELAPSED},
    {FIGURE_DRAM, "gpu__dram_throughput" OF_ELAPSED},
    {FIGURE_DRAM, "dram__throughput" OF_ELAPSED},
    {FIGURE_L1, "l1tex__throughput" OF_ELAPSED},
    {FIGURE_L2, "lts__throughput" OF_ELAPSED},
    {FIGURE_L1_HIT, "l1tex__t_sector_hit_rate.pct"},
    {FIGURE_L2_HIT, "lts__t_sector_hit_rate.pct"},
    {FIGURE_ACTIVE_THREADS, "smsp__thread_inst_executed_per_inst_executed.ratio"},
    {FIGURE_WAVES, "launch__waves_per_multiprocessor"},
    {FIGURE_CORES, "launch__sm_count"},
    {FIGURE_CORES, "device__attribute_multiprocessor_count"},
    {FIGURE_BLOCKS, "launch__grid_size"},
    {FIGURE_BLOCK_THREADS, "launch__block_size"},
    {FIGURE_INSTRUCTIONS, "smsp__inst_executed.sum"},
    {FIGURE_ISSUE, "sm__issue_active" OF_ELAPSED},
    {FIGURE_LOAD_STORE, "sm__inst_executed_pipe_lsu" OF_ELAPSED},
    {FIGURE_FMA, "sm__pipe_fma_cycles_active" OF_ELAPSED},
    {FIGURE_FP64, "sm__pipe_fp64_cycles_active" OF_ELAPSED},
    {FIGURE_INTEGER, "sm__pipe_alu_cycles_active" OF_ELAPSED},
    {FIGURE_SPECIAL, "sm__inst_executed_pipe_xu" OF_ELAPSED},
    {FIGURE_BANK_CONFLICTS, "l1tex__data_bank_conflicts_pipe_lsu_mem_shared.sum"},
    {FIGURE_L1_BYTES, "l1tex__t_bytes.sum"},
    {FIGURE_L2_BYTES, "lts__t_bytes.sum"},
    {FIGURE_ROOM_BY_REGISTERS, "launch__occupancy_limit_registers"},
    {FIGURE_ROOM_BY_SHARED, "launch__occupancy_limit_shared_mem"},
    {FIGURE_ROOM_BY_WARPS, "launch__occupancy_limit_warps"},
    {FIGURE_ROOM_BY_BLOCKS, "launch__occupancy_limit_blocks"},
    {FIGURE_ROOM_BY_BARRIERS, "launch__occupancy_limit_barriers"},
};

/* `precision` is 'f' or 'd'. */
static double flops_per_cycle(const struct work_args *metrics, char precision)
{
    static const struct {
        const char *name;
        double flops;
    } instructions[] = {{"add", 1}, {"mul", 1}, {"fma", 2}};
    double sum = 0;
    for (size_t i = 0; i < COUNT_OF(instructions); i++) {
        char metric[96];
        snprintf(metric, sizeof(metric), "smsp__sass_thread_inst_executed_op_%c%s_pred_on.sum.per_cycle_elapsed",
                 precision, instructions[i].name);
        sum += instructions[i].flops * work_args_get(metrics, metric);
    }
    return sum;
}

/* The counts leave out tensor cores and mostly half precision, so a kernel that uses those has no figure. */
static double flops_per_second(const struct work_args *metrics)
{
    if (work_args_get(metrics, "sm__pipe_tensor_cycles_active" OF_ELAPSED) > 0 ||
        work_args_get(metrics, "sm__pipe_tensor_cycles_active" OF_ACTIVE) > 0 ||
        work_args_get(metrics, "sm__inst_executed_pipe_fp16" OF_ACTIVE) > 1) {
        return NAN;
    }
    return (flops_per_cycle(metrics, 'f') + flops_per_cycle(metrics, 'd')) *
           work_args_get(metrics, "smsp__cycles_elapsed.avg.per_second");
}

/* In FLOP/s, at the clock rate of this launch. */
static double peak_rate(const struct work_args *metrics, char precision)
{
    char metric[96];
    snprintf(metric, sizeof(metric), "sm__sass_thread_inst_executed_op_%cfma_pred_on.sum.peak_sustained", precision);
    return 2 * work_args_get(metrics, metric) * work_args_get(metrics, "sm__cycles_elapsed.avg.per_second");
}

static double percent_of_peak(const struct work_args *metrics, char precision)
{
    const double reached =
        flops_per_cycle(metrics, precision) * work_args_get(metrics, "smsp__cycles_elapsed.avg.per_second");
    return 100 * known_ratio(reached, peak_rate(metrics, precision));
}

struct measurements ncu_measurements(const struct work_args *metrics, double seconds)
{
    const double bytes =
        work_args_get(metrics, "dram__bytes_read.sum") + work_args_get(metrics, "dram__bytes_write.sum");
    return (struct measurements){
        .occupancy_percent = work_args_get(metrics, "sm__warps_active" OF_ACTIVE),
        .compute_percent = work_args_get(metrics, "sm__throughput" OF_ELAPSED),
        .memory_percent = work_args_get(metrics, "gpu__compute_memory_throughput" OF_ELAPSED),
        .flops = flops_per_second(metrics) * seconds,
        .peak_gflops =
            peak_rate(metrics, flops_per_cycle(metrics, 'd') > flops_per_cycle(metrics, 'f') ? 'd' : 'f') / 1e9,
        .bytes = first_known(first_known(bytes, work_args_get(metrics, "dram__bytes.sum")),
                             work_args_get(metrics, "dram__bytes.sum.per_second") * seconds),
    };
}

/* The sum of "l1tex__NAME_op_ld.sum" and its twin for stores. People often collect only one of the two. */
static double loads_and_stores(const struct work_args *metrics, const char *name)
{
    double sum = NAN;
    static const char *const operations[] = {"ld", "st"};
    for (size_t i = 0; i < COUNT_OF(operations); i++) {
        char metric[96];
        snprintf(metric, sizeof(metric), "l1tex__%s_op_%s.sum", name, operations[i]);
        const double value = work_args_get(metrics, metric);
        sum = first_known(sum + value, first_known(sum, value));
    }
    return sum;
}

static double excess_sectors_percent(const struct work_args *metrics)
{
    const double sectors = first_known(work_args_get(metrics, "memory_l2_theoretical_sectors_global"),
                                       work_args_get(metrics, "memory_l2_sectors_global"));
    const double ideal = first_known(work_args_get(metrics, "memory_l2_theoretical_sectors_global_ideal"),
                                     work_args_get(metrics, "memory_l2_sectors_global_ideal"));
    return 100 * known_ratio(ideal > sectors ? 0 : sectors - ideal, sectors);
}

static void add_accesses(const struct work_args *metrics, double *of)
{
    const double global = loads_and_stores(metrics, "t_sectors_pipe_lsu_mem_global");
    const double local = loads_and_stores(metrics, "t_sectors_pipe_lsu_mem_local");
    const double passes = first_known(work_args_get(metrics, "l1tex__data_pipe_lsu_wavefronts_mem_shared.sum"),
                                      loads_and_stores(metrics, "data_pipe_lsu_wavefronts_mem_shared"));
    of[FIGURE_SECTORS_PER_REQUEST] = known_ratio(global, loads_and_stores(metrics, "t_requests_pipe_lsu_mem_global"));
    of[FIGURE_EXCESS_SECTORS] = excess_sectors_percent(metrics);
    of[FIGURE_LOCAL_SECTORS] = 100 * known_ratio(local, local + global);
    of[FIGURE_BANK_CONFLICTS] =
        first_known(of[FIGURE_BANK_CONFLICTS], loads_and_stores(metrics, "data_bank_conflicts_pipe_lsu_mem_shared"));
    of[FIGURE_CONFLICTED_PASSES] = 100 * known_ratio(of[FIGURE_BANK_CONFLICTS], passes);
    of[FIGURE_L1_BYTES] = first_known(of[FIGURE_L1_BYTES], SECTOR_BYTES * (global + local));
    of[FIGURE_L2_BYTES] = first_known(of[FIGURE_L2_BYTES], SECTOR_BYTES * work_args_get(metrics, "lts__t_sectors.sum"));
}

struct figures ncu_figures(const struct work_args *metrics)
{
    struct figures figures = figures_unknown();
    double *of = figures.of;
    for (size_t i = 0; i < COUNT_OF(plain_figures); i++) {
        of[plain_figures[i].figure] =
            first_known(of[plain_figures[i].figure], work_args_get(metrics, plain_figures[i].metric));
    }
    add_accesses(metrics, of);
    of[FIGURE_PROFILER] = PROFILER_NSIGHT_COMPUTE;
    of[FIGURE_CLOCK] = work_args_get(metrics, "gpc__cycles_elapsed.avg.per_second") / 1e6;
    of[FIGURE_ACTIVE_LANES] = 100 * of[FIGURE_ACTIVE_THREADS] / WARP_THREADS;
    of[FIGURE_FP32_FLOPS] = percent_of_peak(metrics, 'f');
    of[FIGURE_FP64_FLOPS] = percent_of_peak(metrics, 'd');

    /* Some shares are recorded only of the cycles in which a multiprocessor had work. The two counts of cycles come
     * from different replays, so their ratio can pass 1. */
    const double ratio =
        known_ratio(work_args_get(metrics, "sm__cycles_active.avg"), work_args_get(metrics, "gpc__cycles_elapsed.max"));
    const double active = ratio > 1 ? 1 : ratio;
    of[FIGURE_CORES_ACTIVE] = 100 * active;
    of[FIGURE_L1] = first_known(of[FIGURE_L1], active * work_args_get(metrics, "l1tex__throughput" OF_ACTIVE));
    of[FIGURE_ISSUE] = first_known(of[FIGURE_ISSUE], active * work_args_get(metrics, "sm__inst_issued" OF_ACTIVE));
    return figures;
}
