#include "analysis/counters/wording.h"

#include "analysis/reporting.h"

const char *bound_name(enum kernel_bound bound)
{
    static const char *const names[] = {
        [KERNEL_BOUND_COMPUTE] = "compute", [KERNEL_BOUND_MEMORY] = "memory", [KERNEL_BOUND_LATENCY] = "latency"};
    return names[bound];
}

static const struct {
    const char *short_name;
    const char *phrase;
} units[FIGURE_COUNT + 1] = {
    [FIGURE_COMPUTE] = {"compute", "compute"},
    [FIGURE_MEMORY] = {"memory", "memory"},
    [FIGURE_TENSOR] = {"tensor", "the tensor cores"},
    [FIGURE_FP64] = {"FP64", "the FP64 units"},
    [FIGURE_FMA] = {"FP32", "the FP32 units"},
    [FIGURE_INTEGER] = {"integer", "the integer units"},
    [FIGURE_SPECIAL] = {"special", "the special function units"},
    [FIGURE_VECTOR] = {"vector", "the vector units"},
    [FIGURE_SCALAR] = {"scalar", "the scalar units"},
    [FIGURE_LOAD_STORE] = {"load/store", "the load/store units"},
    [FIGURE_ISSUE] = {"issue", "instruction issue"},
    [FIGURE_L1] = {"L1", "the L1 cache"},
    [FIGURE_L2] = {"L2", "the L2 cache"},
    [FIGURE_DRAM] = {"DRAM", "DRAM"},
};

const char *unit_short_name(enum figure unit)
{
    return units[unit].short_name;
}

const char *unit_phrase(enum figure unit)
{
    return units[unit].phrase;
}

struct quantity format_figure(const struct figures *figures, enum figure figure)
{
    return format_quantity(figures->of[figure], figure_types[figure].unit);
}

void append_verdict(struct buffer *text, const struct figures *figures)
{
    const enum kernel_bound bound = figures_bound(figures);
    const enum figure unit = figures_busiest_unit(figures);
    const enum figure side = bound == KERNEL_BOUND_MEMORY ? FIGURE_MEMORY : FIGURE_COMPUTE;
    if (bound == KERNEL_BOUND_UNKNOWN) {
        buffer_append_text(text, "Its bottleneck is unknown, because compute or memory throughput was not measured.");
    } else if (bound == KERNEL_BOUND_LATENCY) {
        buffer_format(text, "Bound by latency: compute reaches only %s of peak, and memory %s.",
                      format_figure(figures, FIGURE_COMPUTE).text, format_figure(figures, FIGURE_MEMORY).text);
    } else if (unit == side || unit_is_of_memory(unit) != unit_is_of_memory(side)) {
        buffer_format(text, "Bound by %s, at %s of peak.", bound_name(bound), format_figure(figures, side).text);
    } else if (unit == FIGURE_LOAD_STORE) {
        buffer_format(text, "Bound by %s, at %s of peak, which counts as %s.", unit_phrase(unit),
                      format_figure(figures, unit).text, bound_name(bound));
    } else {
        buffer_format(text, "Bound by %s: %s, at %s of peak.", bound_name(bound), unit_phrase(unit),
                      format_figure(figures, unit).text);
    }
}

void append_occupancy_limits(struct buffer *text, const struct figures *figures)
{
    const enum figure first = figures_occupancy_limit(figures);
    for (enum figure room = first; room <= FIGURE_ROOM_BY_BARRIERS; room++) {
        if (figures->of[room] == figures->of[first]) {
            buffer_format(text, "%s%s", room == first ? "" : " and ", figure_types[room].title);
        }
    }
}

static struct problem_words divergence_words(struct arena *arena, const struct figures *launch)
{
    const double *of = launch->of;
    const double width = round(100 * of[FIGURE_ACTIVE_THREADS] / of[FIGURE_ACTIVE_LANES]);
    const double filled_percent = 100 * of[FIGURE_BLOCK_THREADS] / (ceil(of[FIGURE_BLOCK_THREADS] / width) * width);
    /* The block's size is the cause where it leaves most of the idle threads unused from the start. */
    const bool by_block_size = 100 - filled_percent > (100 - of[FIGURE_ACTIVE_LANES]) / 2;
    return (struct problem_words){
        "divergence", by_block_size ? "Blocks do not fill their warps" : "Threads of a warp diverge",
        isnan(width)
            ? arena_format(arena, "has only %s of a warp's threads active.",
                           format_figure(launch, FIGURE_ACTIVE_LANES).text)
            : arena_format(arena, "has only %s of a warp's %s threads active.",
                           format_figure(launch, FIGURE_ACTIVE_THREADS).text, format_quantity(width, UNIT_COUNT).text),
        by_block_size
            ? arena_format(arena, "Make the block's size, now %s, a multiple of %s threads.",
                           format_figure(launch, FIGURE_BLOCK_THREADS).text, format_quantity(width, UNIT_COUNT).text)
            : "Group the work so that neighbouring threads take the same branches and loop equally long."};
}

static struct problem_words occupancy_words(struct arena *arena, const struct figures *launch)
{
    const enum figure limit = figures_occupancy_limit(launch);
    struct buffer evidence = {.arena = arena};
    buffer_format(&evidence, "is limited to %s occupancy", format_figure(launch, FIGURE_THEORETICAL_OCCUPANCY).text);
    if (limit != FIGURE_COUNT) {
        buffer_append_text(&evidence, " by ");
        append_occupancy_limits(&evidence, launch);
    }
    if (limit == FIGURE_ROOM_BY_REGISTERS) {
        buffer_format(&evidence, " (%s a thread)", format_figure(launch, FIGURE_REGISTERS).text);
    } else if (limit == FIGURE_ROOM_BY_SHARED) {
        buffer_format(&evidence, " (%s a block)", format_figure(launch, FIGURE_SHARED_BYTES).text);
    }
    buffer_format(&evidence, ", and reaches %s of peak.",
                  format_percent(fmax(launch->of[FIGURE_COMPUTE], launch->of[FIGURE_MEMORY])).text);
    static const char *const advice[FIGURE_COUNT + 1] = {
        [FIGURE_ROOM_BY_REGISTERS] = "Use fewer registers: set __launch_bounds__, unroll less, or split the kernel.",
        [FIGURE_ROOM_BY_SHARED] = "Use less shared memory for each thread: smaller tiles, or more threads to a tile.",
        [FIGURE_ROOM_BY_WARPS] = "Use smaller blocks, such as 256 threads, so that more of them fit.",
        [FIGURE_ROOM_BY_BLOCKS] = "Use larger blocks, such as 128 threads or more.",
        [FIGURE_ROOM_BY_BARRIERS] = "Use fewer named barriers, or larger blocks.",
        [FIGURE_COUNT] = "Use fewer registers or less shared memory, or another block size.",
    };
    return (struct problem_words){"low_occupancy", "Too few warps to hide latency", buffer_text(&evidence),
                                  advice[limit]};
}

static struct problem_words cache_words(struct arena *arena, const struct figures *launch)
{
    const enum figure cache =
        launch->of[FIGURE_L2] > launch->of[FIGURE_L1] || isnan(launch->of[FIGURE_L1]) ? FIGURE_L2 : FIGURE_L1;
    return (struct problem_words){
        "cache_bound", "The same data is loaded repeatedly",
        arena_format(arena, "keeps %s %s busy, and DRAM only %s.", unit_phrase(cache),
                     format_figure(launch, cache).text, format_figure(launch, FIGURE_DRAM).text),
        launch->of[FIGURE_SHARED_BYTES] > 0 && cache == FIGURE_L1
            ? "Tile in registers: let each thread compute several results from what it loads."
            : "Tile it: load each value once into shared memory or registers, and use it there many times."};
}

struct problem_words problem_words_of(struct arena *arena, const struct kernel_problem *problem)
{
    const struct figures *launch = &problem->worst;
    switch (problem->kind) {
    case PROBLEM_UNCOALESCED:
        return (struct problem_words){
            "uncoalesced_access", "Accesses are not coalesced",
            arena_format(arena, "would not need %s of its global memory sectors with coalesced accesses.",
                         format_figure(launch, FIGURE_EXCESS_SECTORS).text),
            "Make neighbouring threads use neighbouring, aligned addresses, or reorder the data in shared memory."};
    case PROBLEM_BANK_CONFLICTS:
        return (struct problem_words){"bank_conflicts", "Shared memory banks conflict",
                                      arena_format(arena, "spends %s of its shared memory passes on %s conflicts.",
                                                   format_figure(launch, FIGURE_CONFLICTED_PASSES).text,
                                                   format_figure(launch, FIGURE_BANK_CONFLICTS).text),
                                      "Pad each row of the shared array by one element, or swizzle its indexes."};
    case PROBLEM_DIVERGENCE:
        return divergence_words(arena, launch);
    case PROBLEM_SPILLS:
        return (struct problem_words){
            "register_spills", "Registers or arrays spill to local memory",
            arena_format(arena, "sends %s of its sectors to local memory: spilled registers, or local arrays.",
                         format_figure(launch, FIGURE_LOCAL_SECTORS).text),
            "Index local arrays with constants, keep fewer values live, or allow each thread more registers."};
    case PROBLEM_SMALL_GRID:
        return (struct problem_words){
            "small_grid", "The grid is too small",
            arena_format(arena, "runs %s on %s multiprocessors.",
                         reporting_counted(arena, round_to_i64(launch->of[FIGURE_BLOCKS]), "block"),
                         format_figure(launch, FIGURE_CORES).text),
            "Split the work into more blocks, batch several launches, or run other kernels beside it."};
    case PROBLEM_LOW_OCCUPANCY:
        return occupancy_words(arena, launch);
    case PROBLEM_MANY_PASSES:
        return (struct problem_words){
            "scattered_access", "Memory accesses need many L1 passes",
            arena_format(arena, "keeps the L1 cache %s busy with few loads and stores: compute is at %s.",
                         format_figure(launch, FIGURE_L1).text, format_figure(launch, FIGURE_COMPUTE).text),
            launch->of[FIGURE_SHARED_BYTES] == 0
                ? "Coalesce: make neighbouring threads use neighbouring addresses."
                : "Make neighbouring threads use neighbouring addresses, in global and in shared memory."};
    default:
        return cache_words(arena, launch);
    }
}
