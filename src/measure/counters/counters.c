#include "measure/counters/counters.h"

#include "base/job.h"
#include "base/map.h"
#include "base/sort.h"
#include "base/tokens.h"

/* Shares that come from different replays of one launch differ by about this much. */
#define REPLAY_NOISE 0.05
/* A unit whose share includes that of another comes out this close to it. */
#define SAME_SHARE 0.01
#define FULL_OCCUPANCY_PERCENT 99.95

struct weighted_sum {
    double sum;
    double weight;
};

static void add_weighted(struct weighted_sum *sum, double value, double weight)
{
    if (!isnan(value)) {
        sum->sum += value * weight;
        sum->weight += weight;
    }
}

double launch_weight(const struct figures *launch)
{
    return fmax(launch->of[FIGURE_DURATION], 1) * launch->of[FIGURE_LAUNCHES];
}

static void blend_stalls(struct arena *arena, struct kernel_counters *kernel, const double *weights)
{
    VECTOR(struct stall) stalls = {0};
    struct map places = {.arena = arena};
    double whole_weight = 0;
    double all_cycles = 0;
    for (size_t index = 0; index < kernel->launches.count; index++) {
        job_check_every(index + 1);
        const struct metric_list metrics = slice_metrics(kernel->trace, kernel->launches.items[index]);
        bool any = false;
        for (size_t metric_at = 0; metric_at < metrics.count; metric_at++) {
            const struct metric *metric = &metrics.items[metric_at];
            struct bytes reason = strings_bytes(kernel->trace->strings, metric->name);
            if (bytes_take_prefix(&reason, FIGURE_STALL_PREFIX) && metric->value > 0) {
                const uint32_t place = map_get_or_put(&places, metric->name, (uint32_t)stalls.count);
                if (place == stalls.count) {
                    VECTOR_PUSH(arena, &stalls, (struct stall){.reason = reason.data});
                }
                stalls.items[place].cycles += metric->value * weights[index];
                all_cycles += metric->value * weights[index];
                any = true;
            }
        }
        whole_weight += any ? weights[index] : 0;
    }
    map_release(&places);
    for (size_t index = 0; index < stalls.count; index++) {
        stalls.items[index].percent = 100 * stalls.items[index].cycles / all_cycles;
        stalls.items[index].cycles /= whole_weight;
    }
    SORT_BY(arena, stalls.items, stalls.count, FALLING(cycles));
    kernel->stalls = stalls.items;
    kernel->stall_count = stalls.count;
}

static void blend(struct arena *arena, struct kernel_counters *kernel)
{
    const struct counted_launches *launches = measure_counted_launches(kernel->trace);
    double *weights = arena_resize(arena, NULL, kernel->launches.count, sizeof(*weights));
    struct weighted_sum sums[FIGURE_COUNT] = {0};
    double longest_ns = -1;
    for (size_t index = 0; index < kernel->launches.count; index++) {
        job_check_every(index + 1);
        const struct figures launch = launch_figures(launches, kernel->launches.items[index]);
        weights[index] = launch_weight(&launch);
        for (size_t figure = 0; figure < FIGURE_COUNT; figure++) {
            add_weighted(&sums[figure], launch.of[figure],
                         figure_types[figure].blend == BLEND_BY_TIME ? weights[index] : launch.of[FIGURE_LAUNCHES]);
        }
        if (fmax(launch.of[FIGURE_DURATION], 0) > longest_ns) {
            longest_ns = fmax(launch.of[FIGURE_DURATION], 0);
            kernel->longest = kernel->launches.items[index];
            kernel->figures = launch;
        }
    }
    for (size_t figure = 0; figure < FIGURE_COUNT; figure++) {
        if (figure_types[figure].blend != BLEND_LONGEST && sums[figure].weight > 0 && kernel->launches.count > 1) {
            kernel->figures.of[figure] = sums[figure].sum / sums[figure].weight;
        }
    }
    kernel->figures.of[FIGURE_LAUNCHES] = sums[FIGURE_LAUNCHES].weight;
    blend_stalls(arena, kernel, weights);
    arena_release(arena, weights);
}

/* The calls themselves; in a file of summaries, the records of that name. */
static void take_own_launches(struct arena *arena, const struct kernel_groups *groups, struct kernel_counters *kernel)
{
    const struct trace *trace = groups->scope->trace;
    const struct counted_launches *launches = measure_counted_launches(trace);
    struct slice_list candidates = kernel->group->calls;
    if (candidates.count == 0) {
        const uint32_t named = counted_kernel_named(arena, launches, kernel->group->demangled_name);
        const bool by_size = groups->grouping == KERNELS_BY_LAUNCH;
        if (named == NO_INDEX || (by_size && !kernel->group->launch)) {
            return;
        }
        candidates = counted_kernel_launches(launches, named, by_size ? launch_size_key(kernel->group->launch) : 0);
    }
    index_vector chosen = {0};
    for (size_t index = 0; index < candidates.count; index++) {
        job_check_every(index + 1);
        const slice_id launch = candidates.items[index];
        if (launch_is_counted(launches, launch) && scope_has_device(groups->scope, slice_device(trace, launch))) {
            VECTOR_PUSH(arena, &chosen, launch);
        }
    }
    kernel->trace = trace;
    kernel->launches = (struct slice_list){chosen.items, chosen.count};
}

/* One kernel runs very differently at different sizes, so launches of the sizes that the calls have come first. */
static void borrow_launches(struct arena *arena, const struct kernel_groups *groups, const struct trace *donor,
                            struct kernel_counters *kernel)
{
    const struct trace *trace = groups->scope->trace;
    const struct counted_launches *launches = measure_counted_launches(donor);
    const uint32_t named = counted_kernel_named(arena, launches, kernel->group->demangled_name);
    if (named == NO_INDEX) {
        return;
    }
    index_vector chosen = {0};
    struct map seen_sizes = {.arena = arena};
    int64_t covered_ns = 0;
    for (size_t index = 0; index < kernel->group->calls.count; index++) {
        job_check_every(index + 1);
        const slice_id call = kernel->group->calls.items[index];
        const uint64_t size = launch_size_key(slice_detail(trace, call));
        const struct slice_list alike = size ? counted_kernel_launches(launches, named, size) : (struct slice_list){0};
        if (alike.count > 0) {
            covered_ns += scope_duration(groups->scope, call);
            for (size_t at = 0; map_get_or_put(&seen_sizes, size, call) == call && at < alike.count; at++) {
                VECTOR_PUSH(arena, &chosen, alike.items[at]);
            }
        }
    }
    map_release(&seen_sizes);
    kernel->trace = donor;
    kernel->is_lent = true;
    if (chosen.count > 0) {
        kernel->launches = (struct slice_list){chosen.items, chosen.count};
        kernel->covered_ns = kernel->covered_ns == UNKNOWN ? UNKNOWN : covered_ns;
    } else if (groups->grouping == KERNELS_BY_NAME) {
        kernel->launches = counted_kernel_launches(launches, named, 0);
        kernel->has_other_sizes = kernel->group->launch && launch_size_key(kernel->group->launch) &&
                                  launch_size_key(slice_detail(donor, kernel->launches.items[0]));
    }
}

const struct kernel_counters *kernel_counters_of(struct arena *arena, const struct kernel_groups *groups,
                                                 const struct kernel_group *group)
{
    const struct trace *trace = groups->scope->trace;
    struct kernel_counters kernel = {.group = group, .covered_ns = group->total_ns};
    if (!group->demangled_name) {
        return NULL;
    }
    if (trace->metric_count > 0) {
        take_own_launches(arena, groups, &kernel);
    }
    for (uint32_t donor = 0; kernel.launches.count == 0 && donor < trace->donor_count; donor++) {
        borrow_launches(arena, groups, trace->donors[donor], &kernel);
    }
    if (kernel.launches.count == 0) {
        return NULL;
    }
    blend(arena, &kernel);
    return memcpy(ARENA_NEW(arena, struct kernel_counters), &kernel, sizeof(kernel));
}

static const void *count_kernels(struct arena *arena, const void *subject)
{
    const struct scope *scope = subject;
    struct counted_kernels *counted = ARENA_NEW(arena, struct counted_kernels);
    if (!trace_has_counters(scope->trace)) {
        return counted;
    }
    const struct kernel_groups *groups = kernel_groups_of_scope(arena, scope, KERNELS_BY_NAME);
    VECTOR(struct kernel_counters) kernels = {0};
    for (size_t index = 0; index < groups->count; index++) {
        job_check_every(index);
        const struct kernel_counters *kernel = kernel_counters_of(arena, groups, &groups->items[index]);
        if (kernel) {
            VECTOR_PUSH(arena, &kernels, *kernel);
        }
    }
    *counted = (struct counted_kernels){kernels.items, kernels.count, groups};
    return counted;
}

const struct counted_kernels *measure_counters(const struct scope *scope)
{
    return memo_get(scope->measures, count_kernels);
}

enum figure_profiler kernel_profiler(const struct kernel_counters *kernel)
{
    const double profiler = kernel->figures.of[FIGURE_PROFILER];
    return profiler == PROFILER_ROCPROF          ? PROFILER_ROCPROF
           : profiler == PROFILER_NSIGHT_COMPUTE ? PROFILER_NSIGHT_COMPUTE
                                                 : PROFILER_UNKNOWN;
}

enum kernel_bound figures_bound(const struct figures *figures)
{
    const double compute = figures->of[FIGURE_COMPUTE];
    const double memory = figures->of[FIGURE_MEMORY];
    if (isnan(compute) || isnan(memory)) {
        return KERNEL_BOUND_UNKNOWN;
    }
    if (compute < BUSY_PERCENT && memory < BUSY_PERCENT) {
        return KERNEL_BOUND_LATENCY;
    }
    return memory > compute ? KERNEL_BOUND_MEMORY : KERNEL_BOUND_COMPUTE;
}

/* A unit comes before those whose share includes its own. */
const enum figure figure_units[] = {
    FIGURE_TENSOR,     FIGURE_FP64,  FIGURE_FMA,  FIGURE_INTEGER, FIGURE_SPECIAL, FIGURE_VECTOR, FIGURE_SCALAR,
    FIGURE_LOAD_STORE, FIGURE_ISSUE, FIGURE_DRAM, FIGURE_L2,      FIGURE_L1,      FIGURE_COUNT,
};

enum figure figures_busiest_unit(const struct figures *figures)
{
    const double *of = figures->of;
    double highest = fmax(of[FIGURE_COMPUTE], of[FIGURE_MEMORY]);
    double highest_unit = NAN;
    for (const enum figure *unit = figure_units; *unit != FIGURE_COUNT; unit++) {
        highest_unit = fmax(highest_unit, of[*unit]);
    }
    highest = fmax(highest, highest_unit);
    if (figures_bound(figures) == KERNEL_BOUND_UNKNOWN && !(highest >= BUSY_PERCENT)) {
        return FIGURE_COUNT;
    }
    if (highest_unit >= highest * (1 - REPLAY_NOISE)) {
        const enum figure *unit = figure_units;
        while (!(of[*unit] >= highest_unit - fabs(highest_unit) * SAME_SHARE) && unit[1] != FIGURE_COUNT) {
            unit++;
        }
        return *unit;
    }
    return of[FIGURE_COMPUTE] == highest ? FIGURE_COMPUTE : FIGURE_MEMORY;
}

enum figure figures_occupancy_limit(const struct figures *figures)
{
    enum figure limit = FIGURE_COUNT;
    for (enum figure room = FIGURE_ROOM_BY_REGISTERS; room <= FIGURE_ROOM_BY_BARRIERS; room++) {
        if (figures->of[room] >= 0 && (limit == FIGURE_COUNT || figures->of[room] < figures->of[limit])) {
            limit = room;
        }
    }
    return figures->of[FIGURE_THEORETICAL_OCCUPANCY] >= FULL_OCCUPANCY_PERCENT ? FIGURE_COUNT : limit;
}
