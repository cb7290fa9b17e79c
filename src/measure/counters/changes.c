#include "measure/counters/changes.h"

static double ratio_of(const struct kernel_change *change, enum figure figure)
{
    const double a = change->sides[0]->figures.of[figure];
    return a > 0 ? change->sides[1]->figures.of[figure] / a : (double)NAN;
}

/* A unit that one version does not use at all counts as nearly idle, so that the factors stay finite. */
static double share_ratio(const struct kernel_change *change, enum figure unit)
{
    const double nearly_idle = 0.01;
    const double a = change->sides[0]->figures.of[unit];
    const double b = change->sides[1]->figures.of[unit];
    return isnan(a + b) ? (double)NAN : fmax(b, nearly_idle) / fmax(a, nearly_idle);
}

static const char *device_name(const struct kernel_counters *kernel)
{
    const uint32_t device = slice_device(kernel->trace, kernel->longest);
    return device == NO_INDEX ? "" : trace_text(kernel->trace, kernel->trace->devices[device].name);
}

/* What is unknown on one side is taken to be the same. */
static bool is_same_device(const struct kernel_change *change)
{
    const char *a = device_name(change->sides[0]);
    const char *b = device_name(change->sides[1]);
    const double cores = ratio_of(change, FIGURE_CORES);
    return (!*a || !*b || strcmp(a, b) == 0) && (isnan(cores) || cores == 1) &&
           !(fabs(ratio_of(change, FIGURE_PROFILER) - 1) > 0);
}

/* DRAM and L2 have clocks of their own. */
static double clock_ratio(const struct kernel_change *change, enum figure unit)
{
    const double ratio = ratio_of(change, FIGURE_CLOCK);
    const bool has_own_clock = unit == FIGURE_DRAM || unit == FIGURE_L2 || unit == FIGURE_MEMORY;
    return change->same_device && !has_own_clock && ratio > 0 ? ratio : 1;
}

double change_work_ratio(const struct kernel_change *change, enum figure unit)
{
    return share_ratio(change, unit) * change->time_ratio * clock_ratio(change, unit);
}

struct kernel_change kernel_change_of(const struct kernel_counters *a, const struct kernel_counters *b)
{
    struct kernel_change change = {{a, b}, .unit = FIGURE_COUNT, .factors = {NAN, NAN, NAN}};
    change.time_ratio = ratio_of(&change, FIGURE_DURATION);
    change.same_device = is_same_device(&change);
    if (!(change.time_ratio > 0)) {
        return change;
    }
    const struct figures *slower = &change.sides[change.time_ratio > 1]->figures;
    change.unit = figures_busiest_unit(slower);
    if (change.unit != FIGURE_COUNT && isnan(share_ratio(&change, change.unit))) {
        const enum figure side =
            slower->of[FIGURE_MEMORY] > slower->of[FIGURE_COMPUTE] ? FIGURE_MEMORY : FIGURE_COMPUTE;
        change.unit = isnan(share_ratio(&change, side)) ? FIGURE_COUNT : side;
    }
    if (change.unit != FIGURE_COUNT) {
        change.factors[FACTOR_WORK] = change_work_ratio(&change, change.unit);
        change.factors[FACTOR_USE] = 1 / share_ratio(&change, change.unit);
        change.factors[FACTOR_CLOCK] = 1 / clock_ratio(&change, change.unit);
    }
    return change;
}
