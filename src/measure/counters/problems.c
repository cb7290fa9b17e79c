#include "measure/counters/problems.h"

#include "base/job.h"

enum {
    EXCESS_SECTORS_PERCENT = 15,    /* the edges of an array and a misaligned start cause less */
    CONFLICTED_PASSES_PERCENT = 10, /* NVIDIA's rule */
    CONFLICTED_CYCLES_PERCENT = 3,  /* fewer conflicts than this cannot matter, whatever their share of the passes */
    ACTIVE_LANES_PERCENT = 75,      /* NVIDIA's rule: 24 of 32 */
    LOCAL_SECTORS_PERCENT = 25,     /* less is mostly a stack frame */
    LOW_OCCUPANCY_PERCENT = 50,     /* more warps than half seldom hide more latency */
    SATURATED_PERCENT = 80,         /* NVIDIA's rule for a unit that can give no more */
    CACHE_LEAD = 2,                 /* a cache that bounds a kernel is this many times as busy as DRAM and arithmetic */
    MANY_PASSES = 4,                /* a 16-byte access of each thread needs this many */
};

/* Each gives the share of the launch's time that is at stake, or 0. A comparison with an unknown figure is false. */
typedef double problem_share(const struct figures *launch);

static double share_from(double percent, double least_percent)
{
    return percent >= least_percent ? percent / 100 : 0;
}

static double uncoalesced(const struct figures *launch)
{
    return share_from(launch->of[FIGURE_EXCESS_SECTORS], EXCESS_SECTORS_PERCENT);
}

/* A conflict costs a multiprocessor one cycle. */
static double bank_conflicts(const struct figures *launch)
{
    const double *of = launch->of;
    const double cycles = of[FIGURE_DURATION] * 1e-3 * of[FIGURE_CLOCK] * fmin(of[FIGURE_CORES], of[FIGURE_BLOCKS]);
    const bool too_few =
        !isnan(of[FIGURE_CORES]) && of[FIGURE_BANK_CONFLICTS] < cycles * CONFLICTED_CYCLES_PERCENT / 100;
    return too_few ? 0 : share_from(of[FIGURE_CONFLICTED_PASSES], CONFLICTED_PASSES_PERCENT);
}

static double divergence(const struct figures *launch)
{
    const double active = launch->of[FIGURE_ACTIVE_LANES];
    return active > 0 && active < ACTIVE_LANES_PERCENT ? 1 - active / 100 : 0;
}

static double spills(const struct figures *launch)
{
    return share_from(launch->of[FIGURE_LOCAL_SECTORS], LOCAL_SECTORS_PERCENT) * fmin(launch->of[FIGURE_MEMORY], 100) /
           100;
}

static double small_grid(const struct figures *launch)
{
    const double blocks = launch->of[FIGURE_BLOCKS];
    return blocks > 0 && blocks < launch->of[FIGURE_CORES] ? 1 - blocks / launch->of[FIGURE_CORES] : 0;
}

/* Room for more blocks is of no use when all of them run at once already. */
static double low_occupancy(const struct figures *launch)
{
    const double *of = launch->of;
    const bool holds = of[FIGURE_THEORETICAL_OCCUPANCY] <= LOW_OCCUPANCY_PERCENT && !(of[FIGURE_WAVES] <= 1) &&
                       small_grid(launch) == 0 && figures_bound(launch) == KERNEL_BOUND_LATENCY;
    return holds ? 1 - fmax(of[FIGURE_COMPUTE], of[FIGURE_MEMORY]) / BUSY_PERCENT : 0;
}

/* Compute throughput includes the share of each of its units, so it is at least as high. */
static double unit_or_compute(const struct figures *launch, enum figure unit)
{
    return isnan(launch->of[unit]) ? launch->of[FIGURE_COMPUTE] : launch->of[unit];
}

bool figures_show_many_passes(const struct figures *figures)
{
    return figures->of[FIGURE_L1] > MANY_PASSES * unit_or_compute(figures, FIGURE_LOAD_STORE);
}

/* With less work for a saturated cache, `next_percent` or DRAM would set the pace. Where a more exact cause of that
 * work shows, that is the problem. */
static double share_of_cache(const struct figures *launch, double cache_percent, double next_percent)
{
    const double next = fmax(next_percent, launch->of[FIGURE_DRAM]);
    const bool holds = cache_percent >= SATURATED_PERCENT && !isnan(next_percent) && !isnan(launch->of[FIGURE_DRAM]) &&
                       cache_percent >= CACHE_LEAD * next &&
                       uncoalesced(launch) + bank_conflicts(launch) + spills(launch) == 0;
    return holds ? 1 - next / cache_percent : 0;
}

static double many_passes(const struct figures *launch)
{
    const bool holds = figures_show_many_passes(launch) && isnan(launch->of[FIGURE_EXCESS_SECTORS]);
    return holds ? share_of_cache(launch, launch->of[FIGURE_L1], launch->of[FIGURE_COMPUTE]) : 0;
}

static double cache_bound(const struct figures *launch)
{
    double arithmetic = unit_or_compute(launch, FIGURE_ISSUE);
    for (const enum figure *unit = figure_units; *unit != FIGURE_LOAD_STORE; unit++) {
        arithmetic = fmax(arithmetic, launch->of[*unit]);
    }
    const double cache = fmax(launch->of[FIGURE_L1], launch->of[FIGURE_L2]);
    return many_passes(launch) > 0 ? 0 : share_of_cache(launch, cache, arithmetic);
}

struct kernel_problems kernel_problems_of(const struct kernel_counters *kernel)
{
    static problem_share *const shares[PROBLEM_COUNT] = {
        [PROBLEM_UNCOALESCED] = uncoalesced, [PROBLEM_BANK_CONFLICTS] = bank_conflicts,
        [PROBLEM_DIVERGENCE] = divergence,   [PROBLEM_SPILLS] = spills,
        [PROBLEM_SMALL_GRID] = small_grid,   [PROBLEM_LOW_OCCUPANCY] = low_occupancy,
        [PROBLEM_MANY_PASSES] = many_passes, [PROBLEM_CACHE_BOUND] = cache_bound,
    };
    const struct counted_launches *launches = measure_counted_launches(kernel->trace);
    struct kernel_problem all[PROBLEM_COUNT] = {0};
    double highest[PROBLEM_COUNT] = {0};
    double whole = 0;
    /* A collective takes few blocks on purpose, and its threads wait for other devices. */
    for (size_t index = 0; index < kernel->launches.count && kernel->group->kernel_class != CLASS_COLLECTIVE; index++) {
        job_check_every(index + 1);
        const struct figures launch = launch_figures(launches, kernel->launches.items[index]);
        whole += launch_weight(&launch);
        for (enum problem_kind kind = 0; kind < PROBLEM_COUNT; kind++) {
            const double stake = fmin(fmax(shares[kind](&launch), 0), 1) * launch_weight(&launch);
            all[kind].share += stake;
            if (stake > highest[kind]) {
                highest[kind] = stake;
                all[kind] = (struct kernel_problem){kind, all[kind].share, kernel->launches.items[index], launch};
            }
        }
    }
    struct kernel_problems problems = {0};
    for (enum problem_kind kind = 0; kind < PROBLEM_COUNT; kind++) {
        all[kind].share /= fmax(whole, 1);
        if (all[kind].share > 0 && !(kind == PROBLEM_SMALL_GRID && kernel->has_other_sizes)) {
            size_t place = problems.count++;
            for (; place > 0 && problems.items[place - 1].share < all[kind].share; place--) {
                problems.items[place] = problems.items[place - 1];
            }
            problems.items[place] = all[kind];
        }
    }
    return problems;
}
