#include "formats/rocprof/counters.h"

#include "formats/gpu/figures.h"

#include <stdio.h>

enum { WAVE_THREADS = 64, SIMDS_PER_CORE = 4, CYCLES_PER_COUNT = 4, FLOPS_PER_MATRIX_COUNT = 512, KIB = 1024 };

struct sample {
    const struct work_args *counters;
    const struct rocprof_gpu *gpu;
    double duration;
};

static double count(const struct sample *sample, const char *name)
{
    return work_args_get(sample->counters, name);
}

static double count_of(const struct sample *sample, const char *prefix, const char *suffix)
{
    char name[64];
    snprintf(name, sizeof(name), "%s%s", prefix, suffix);
    return count(sample, name);
}

/* The formulas for raw counters hold for the Instinct line; Radeon GPUs count differently. */
static bool is_instinct(const struct sample *sample)
{
    return sample->gpu->architecture >= GFX900 && sample->gpu->architecture < GFX1000;
}

/* The cycles for which the GPU was busy, summed over its compute units. */
static double core_cycles(const struct sample *sample)
{
    const struct rocprof_gpu *gpu = sample->gpu;
    const double dies = gpu->dies > 0 ? (double)gpu->dies : gpu->architecture < GFX940 ? 1 : (double)NAN;
    return is_instinct(sample) ? count(sample, "GRBM_GUI_ACTIVE") / dies * (double)gpu->cores : (double)NAN;
}

static double vector_percent(const struct sample *sample)
{
    return first_known(100 * known_ratio(count(sample, "SQ_ACTIVE_INST_VALU"), core_cycles(sample)),
                       count(sample, "VALUBusy"));
}

static double matrix_percent(const struct sample *sample)
{
    return first_known(100 *
                           known_ratio(count(sample, "SQ_VALU_MFMA_BUSY_CYCLES"), SIMDS_PER_CORE * core_cycles(sample)),
                       count(sample, "MfmaUtil"));
}

static double occupancy_percent(const struct sample *sample)
{
    const double waves = known_ratio(CYCLES_PER_COUNT * count(sample, "SQ_WAVE_CYCLES"), core_cycles(sample));
    return first_known(count(sample, "OccupancyPercent"),
                       100 * known_ratio(waves, (double)sample->gpu->waves_per_core));
}

struct counted_flops {
    double all;
    double most;        /* in one type on one kind of unit */
    double peak_gflops; /* of that */
};

static void add_flops(struct counted_flops *counted, double flops, double peak_gflops)
{
    counted->all += flops;
    if (flops > counted->most) {
        counted->most = flops;
        counted->peak_gflops = peak_gflops;
    }
}

static double vector_instruction_flops(const struct sample *sample, const char *type)
{
    return count_of(sample, "SQ_INSTS_VALU_ADD_", type) + count_of(sample, "SQ_INSTS_VALU_MUL_", type) +
           count_of(sample, "SQ_INSTS_VALU_TRANS_", type) + 2 * count_of(sample, "SQ_INSTS_VALU_FMA_", type);
}

static struct counted_flops count_flops(const struct sample *sample)
{
    static const struct {
        const char *name;
        enum arithmetic arithmetic;
        bool on_vector_units;
        bool only_on_newer_gpus;
    } types[] = {{"F16", ARITHMETIC_HALF, true},      {"F32", ARITHMETIC_FP32, true},
                 {"F64", ARITHMETIC_FP64, true},      {"BF16", ARITHMETIC_HALF},
                 {"F8", ARITHMETIC_FP8, false, true}, {"F6F4", ARITHMETIC_FP4, false, true}};
    struct counted_flops counted = {0};
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        const double matrix = count_of(sample, "SQ_INSTS_VALU_MFMA_MOPS_", types[i].name);
        add_flops(&counted, FLOPS_PER_MATRIX_COUNT * (types[i].only_on_newer_gpus ? first_known(matrix, 0) : matrix),
                  rocprof_gpu_peak_gflops(sample->gpu, types[i].arithmetic, true));
        if (types[i].on_vector_units) {
            add_flops(&counted, WAVE_THREADS * vector_instruction_flops(sample, types[i].name),
                      rocprof_gpu_peak_gflops(sample->gpu, types[i].arithmetic, false));
        }
    }
    return counted;
}

static double requests(const struct sample *sample, const char *suffix)
{
    return first_known(count_of(sample, "TCC_EA_", suffix), count_of(sample, "TCC_EA0_", suffix));
}

static double read_bytes(const struct sample *sample)
{
    const uint32_t architecture = sample->gpu->architecture;
    const double small = requests(sample, "RDREQ_32B_sum");
    /* gfx950 has requests of 128 bytes too, but TCC_BUBBLE no longer counts them. */
    const double large = !is_instinct(sample)     ? (double)NAN
                         : architecture >= GFX950 ? requests(sample, "RDREQ_128B_sum")
                         : architecture >= GFX940 ? count(sample, "TCC_BUBBLE_sum")
                                                  : 0;
    return first_known(32 * small + 128 * large + 64 * (requests(sample, "RDREQ_sum") - small - large),
                       KIB * count(sample, "FETCH_SIZE"));
}

static double written_bytes(const struct sample *sample)
{
    const double large = requests(sample, "WRREQ_64B_sum");
    return first_known(64 * large + 32 * (requests(sample, "WRREQ_sum") - large), KIB * count(sample, "WRITE_SIZE"));
}

static double dram_percent(const struct sample *sample)
{
    return 100 * known_ratio(read_bytes(sample) + written_bytes(sample),
                             sample->duration * 1e-9 * sample->gpu->peak_bytes_per_second);
}

/* Each compute unit's cache serves one access in a cycle. */
static double l1_percent(const struct sample *sample)
{
    const double cycles = sample->duration * 1e-3 * sample->gpu->clock_mhz * (double)sample->gpu->cores;
    return is_instinct(sample) ? 100 * known_ratio(count(sample, "TCP_TOTAL_CACHE_ACCESSES_sum"), cycles) : (double)NAN;
}

void rocprof_counters_fill_detail(const struct work_args *counters, const struct rocprof_gpu *gpu, double duration,
                                  struct detail *detail)
{
    const struct sample sample = {counters, gpu, duration};
    const double dram = dram_percent(&sample);
    const struct counted_flops flops = count_flops(&sample);
    /* As in Nsight Compute, each is the share of the busiest unit of its kind. */
    const struct measurements measurements = {
        .occupancy_percent = occupancy_percent(&sample),
        .compute_percent = fmax(vector_percent(&sample), matrix_percent(&sample)),
        .memory_percent = isnan(dram) ? count(&sample, "MemUnitBusy") : fmax(dram, l1_percent(&sample)),
        .flops = flops.all,
        .peak_gflops = flops.peak_gflops,
        .bytes = read_bytes(&sample) + written_bytes(&sample),
    };
    measurements_fill_detail(&measurements, detail);
}

/* Every request that the L1 caches pass on to L2 is a miss. */
static double l1_hit_percent(const struct sample *sample)
{
    static const char *const kinds[] = {"READ_REQ_sum", "WRITE_REQ_sum", "ATOMIC_WITH_RET_REQ_sum",
                                        "ATOMIC_WITHOUT_RET_REQ_sum"};
    double misses = 0;
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        misses += count_of(sample, "TCP_TCC_", kinds[i]);
    }
    return 100 - 100 * known_ratio(misses, count(sample, "TCP_TOTAL_CACHE_ACCESSES_sum"));
}

void rocprof_counters_add_metrics(const struct work_args *counters, const struct rocprof_gpu *gpu, double duration,
                                  struct builder *builder, slice_id slice)
{
    const struct sample sample = {counters, gpu, duration};
    const double hits = count(&sample, "TCC_HIT_sum");
    const double vector_cycles = count(&sample, "SQ_ACTIVE_INST_VALU");
    struct figures figures = figures_unknown();
    double *of = figures.of;
    of[FIGURE_PROFILER] = PROFILER_ROCPROF;
    of[FIGURE_VECTOR] = vector_percent(&sample);
    of[FIGURE_TENSOR] = matrix_percent(&sample);
    of[FIGURE_SCALAR] = first_known(100 * known_ratio(count(&sample, "SQ_ACTIVE_INST_SCA"), core_cycles(&sample)),
                                    count(&sample, "SALUBusy"));
    of[FIGURE_DRAM] = dram_percent(&sample);
    of[FIGURE_L1] = l1_percent(&sample);
    of[FIGURE_L1_HIT] = l1_hit_percent(&sample);
    of[FIGURE_L2_HIT] =
        first_known(100 * known_ratio(hits, hits + count(&sample, "TCC_MISS_sum")), count(&sample, "L2CacheHit"));
    of[FIGURE_ACTIVE_THREADS] = known_ratio(count(&sample, "SQ_THREAD_CYCLES_VALU"), vector_cycles);
    of[FIGURE_ACTIVE_LANES] =
        first_known(count(&sample, "VALUUtilization"),
                    is_instinct(&sample) ? 100 * of[FIGURE_ACTIVE_THREADS] / WAVE_THREADS : (double)NAN);
    of[FIGURE_INSTRUCTIONS] = count(&sample, "SQ_INSTS");
    of[FIGURE_BANK_CONFLICTS] = count(&sample, "SQ_LDS_BANK_CONFLICT");
    of[FIGURE_CONFLICTED_PASSES] = 100 * known_ratio(of[FIGURE_BANK_CONFLICTS], count(&sample, "SQ_LDS_IDX_ACTIVE"));
    figures_add(builder, slice, &figures);
}
