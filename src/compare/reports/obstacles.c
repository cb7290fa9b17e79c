#include "compare/reports/obstacles.h"

#include "base/job.h"
#include "base/sort.h"
#include "measure/device_time.h"
#include "measure/memory_pools.h"
#include "measure/tally.h"
#include "store/index.h"

enum {
    /* One or two slow steps are accidents. More may be what changed. */
    FEWEST_TELLING_OUTLIERS = 3,
    /* Two recordings of one program seldom start and stop at the same kernel. */
    LEAST_LACKING_PERCENT = 10,
    /* A first step has no wait before it. Up to this share of a step, that stays within a usual limit. */
    MOST_UNSEEN_PERCENT = 5,
    /* Without steps nothing tells a loop's waits from its start-up, so only a gross change of them is a doubt. */
    LEAST_LONGER_WAITS_PERCENT = 25,
    FEWEST_TELLING_GAPS = 4,
    USUAL_GAPS_PERCENT = 90,
};

/* The two sides, and the one that is being checked. */
struct suspect {
    struct arena *arena;
    const char *letter;
    const char *other_letter;
    const struct scope *scope;
    const struct scope *other;
};

typedef const char *side_check(const struct suspect *suspect);

static const char *first_obstacle(struct arena *arena, const struct scope *const scopes[SIDE_COUNT],
                                  side_check *const *checks)
{
    for (; *checks; checks++) {
        for (uint32_t side = 0; side < SIDE_COUNT; side++) {
            const char *obstacle =
                (*checks)(&(struct suspect){arena, side_letter(side), side_letter(!side), scopes[side], scopes[!side]});
            if (obstacle) {
                return obstacle;
            }
        }
    }
    return NULL;
}

static const struct warning *find_warning(const struct trace *trace, enum warning_kind kind)
{
    for (uint32_t i = 0; i < trace->warning_count; i++) {
        if (trace->warnings[i].kind == kind) {
            return &trace->warnings[i];
        }
    }
    return NULL;
}

static const char *lost_in_part(const struct suspect *suspect, const struct warning *warning)
{
    return arena_format(suspect->arena, "%s (%s) was lost in part: %s", suspect->letter, suspect->scope->trace->path,
                        warning->message);
}

static const char *check_losses(const struct suspect *suspect)
{
    const struct trace *trace = suspect->scope->trace;
    for (uint32_t i = 0; i < trace->warning_count; i++) {
        if (warning_types[trace->warnings[i].kind].loses_data) {
            return lost_in_part(suspect, &trace->warnings[i]);
        }
    }
    return NULL;
}

static uint32_t rank_count_in(const struct scope *scope)
{
    uint32_t count = 0;
    for (uint32_t rank = 0; rank < scope->trace->rank_count; rank++) {
        count += scope_has_rank(scope, rank);
    }
    return count;
}

/* A smaller job that has all of its ranks is no obstacle. */
static const char *check_ranks(const struct suspect *suspect)
{
    const struct trace *trace = suspect->scope->trace;
    const uint32_t count = rank_count_in(suspect->scope);
    const uint32_t other_count = rank_count_in(suspect->other);
    if (count >= other_count || trace->rank_count >= suspect->other->trace->rank_count ||
        trace->facts.world_size == trace->rank_count) {
        return NULL;
    }
    return arena_format(suspect->arena, "%s has %u of its job's ranks and %s has %u; choose the same with --ranks",
                        suspect->letter, count, suspect->other_letter, other_count);
}

static const char *check_range(const struct suspect *suspect)
{
    const struct scope *scope = suspect->scope;
    if (range_is_all(scope->range)) {
        return NULL;
    }
    if (scope->trace->facts.timing != TIMING_RECORDED) {
        return arena_format(suspect->arena, "%s has no timeline for the range to select from", suspect->letter);
    }
    return range_holds_some(scope->range, scope->trace->span)
               ? NULL
               : arena_format(suspect->arena, "the range lies outside %s", suspect->letter);
}

static const char *check_profiler(const struct suspect *suspect)
{
    if (!suspect->scope->trace->facts.serialized || suspect->other->trace->facts.serialized) {
        return NULL;
    }
    return arena_format(suspect->arena, "%s's profiler replayed kernels or ran them one at a time, and %s's did not",
                        suspect->letter, suspect->other_letter);
}

static bool has_device_work(const struct trace *trace)
{
    return trace->basis == BASIS_GPU_KERNELS || trace->basis == BASIS_HLO_OPS;
}

/* Without the work that it launched, a step ends on the host. */
static const char *check_device_work(const struct suspect *suspect)
{
    if (has_device_work(suspect->scope->trace) || !has_device_work(suspect->other->trace)) {
        return NULL;
    }
    return arena_format(suspect->arena, "%s has %s and %s has none", suspect->other_letter,
                        kernel_basis_name(suspect->other->trace->basis), suspect->letter);
}

static const char *check_terms(const struct suspect *suspect)
{
    const struct scope *scope = suspect->scope;
    const bool only_totals = !scope->trace->kernels.count && scope->trace->total_count;
    for (size_t i = 0; only_totals && i < filter_term_count(scope->filter); i++) {
        const struct filter_term_view term = filter_term(scope->filter, i);
        if (term.needs_events) {
            return arena_format(suspect->arena, "%s holds only totals, to which the filter term '%.*s' does not apply",
                                suspect->letter, (int)term.text.size, term.text.data);
        }
    }
    return NULL;
}

static const char *check_steps(const struct suspect *suspect)
{
    const struct trace *trace = suspect->scope->trace;
    if (find_warning(trace, WARNING_STEP_NOT_FOUND)) {
        return arena_format(suspect->arena, "--step matches no range in %s", suspect->letter);
    }
    if (!trace->step_count && trace_steps_are_marked(suspect->other->trace)) {
        return arena_format(suspect->arena, "%s has steps and %s has none", suspect->other_letter, suspect->letter);
    }
    if (!trace->step_count || !suspect->other->trace->step_count || measure_steps(suspect->scope)->pace_ns != UNKNOWN) {
        return NULL;
    }
    return arena_format(suspect->arena, "%s has no whole step%s", suspect->letter,
                        !range_is_all(suspect->scope->range) ? " in the range"
                        : suspect->scope->filter             ? " that matches the filter"
                                                             : "");
}

static const char *check_graphs(const struct suspect *suspect)
{
    const struct warning *warning = find_warning(suspect->scope->trace, WARNING_WHOLE_GRAPHS);
    return warning ? lost_in_part(suspect, warning) : NULL;
}

static const char *unrelated_runs(struct arena *arena, const struct comparison *comparison)
{
    return comparison->unrelated ? arena_format(arena, "the runs are unrelated: they have %s of their work in common",
                                                format_percent(100 * comparison->relatedness).text)
                                 : NULL;
}

static const char *no_figure(struct arena *arena, const struct headline *headline)
{
    const bool in_a = headline->sides[SIDE_A].ns <= 0;
    const char *where = in_a && headline->sides[SIDE_B].ns <= 0 ? "either run" : side_letter(!in_a);
    if (!headline->filtered) {
        return arena_format(arena, "there is no work to time in %s", where);
    }
    return arena_format(arena, "the filter matches no kernel in %s%s", where,
                        headline_is_per_step(headline) ? "'s steps" : "");
}

/* The share of the step time in which the device waits between two steps. NAN when only first steps set the pace. */
static double between_steps_percent(const struct weighted_steps *mixed, int64_t step_ns)
{
    double ns = NAN;
    for (size_t i = 0; i < mixed->steps->list.count; i++) {
        const struct step_time *time = &mixed->steps->list.items[i];
        if (time->sets_pace && !time->window->first) {
            const int64_t between_ns = time->window->between_ns;
            ns = fmax(ns, 0) + step_weight(mixed, time) *
                                   (double)(time->share_count ? min_i64(between_ns, time->parts.idle_ns) : between_ns);
        }
    }
    return 100 * ns / (double)step_ns;
}

static const char *lone_step(struct arena *arena, const struct headline *headline)
{
    const double percents[] = {between_steps_percent(&headline->mix.sides[SIDE_A], headline->sides[SIDE_A].ns),
                               between_steps_percent(&headline->mix.sides[SIDE_B], headline->sides[SIDE_B].ns)};
    for (uint32_t side = 0; side < SIDE_COUNT; side++) {
        if (isnan(percents[side]) && percents[!side] > MOST_UNSEEN_PERCENT) {
            return arena_format(arena, "%s has only a first step, and %s of %s's step time passes between steps",
                                side_letter(side), format_percent(percents[!side]).text, side_letter(!side));
        }
    }
    return NULL;
}

/* Whoever picks two steps of one trace means those, however unlike they are. */
static const char *unlike_steps(struct arena *arena, const struct headline *headline)
{
    if (headline->mix.match == MIX_SCANT) {
        return "most of each run's time is in kinds of step that the other lacks";
    }
    const struct scope *a = headline->sides[SIDE_A].scope;
    const struct scope *b = headline->sides[SIDE_B].scope;
    if (a->trace == b->trace && a->steps && b->steps) {
        return NULL;
    }
    return headline->mix.match == MIX_UNLIKE       ? "the runs have no kind of step in common"
           : headline->basis == HEADLINE_STEP_TIME ? lone_step(arena, headline)
                                                   : NULL;
}

const char *obstacle_to_time(struct arena *arena, const struct comparison *comparison, const struct headline *headline)
{
    static side_check *const of_files[] = {check_losses, check_profiler, NULL};
    static side_check *const of_contents[] = {check_ranks, check_device_work, check_range,
                                              check_terms, check_steps,       NULL};
    static side_check *const of_kernels[] = {check_graphs, NULL};
    const struct scope *const scopes[] = {headline->sides[SIDE_A].scope, headline->sides[SIDE_B].scope};
    const char *obstacle = first_obstacle(arena, scopes, of_files);
    obstacle = obstacle ? obstacle : unrelated_runs(arena, comparison);
    obstacle = obstacle ? obstacle : first_obstacle(arena, scopes, of_contents);
    if (!obstacle && headline->basis != HEADLINE_STEP_TIME) {
        obstacle = first_obstacle(arena, scopes, of_kernels);
    }
    return obstacle ? obstacle : isnan(headline->ratio) ? no_figure(arena, headline) : unlike_steps(arena, headline);
}

struct memory_peaks memory_peaks_of(const struct comparison *comparison)
{
    const struct tally *a = measure_tally(comparison->sides[SIDE_A].scope);
    const struct tally *b = measure_tally(comparison->sides[SIDE_B].scope);
    return a->device_peak_bytes != UNKNOWN || b->device_peak_bytes != UNKNOWN
               ? (struct memory_peaks){true, {a->device_peak_bytes, b->device_peak_bytes}}
               : (struct memory_peaks){false, {a->peak_bytes, b->peak_bytes}};
}

static const char *check_memory_recorded(const struct suspect *suspect)
{
    static const enum warning_kind losses[] = {WARNING_BAD_EVENT, WARNING_BAD_MEMORY_EVENT, WARNING_BAD_SEGMENT};
    for (size_t i = 0; i < COUNT_OF(losses); i++) {
        const struct warning *warning = find_warning(suspect->scope->trace, losses[i]);
        if (warning) {
            return lost_in_part(suspect, warning);
        }
    }
    return measure_tally(suspect->scope)->peak_bytes > 0
               ? NULL
               : arena_format(suspect->arena, "%s has no memory use recorded", suspect->letter);
}

static const char *check_pools(const struct suspect *suspect)
{
    const struct tally *own = measure_tally(suspect->scope);
    const struct tally *other = measure_tally(suspect->other);
    if (own->device_peak_bytes <= 0 && other->device_peak_bytes != UNKNOWN) {
        return arena_format(suspect->arena, "%s has a peak of device memory and %s only one of host memory",
                            suspect->other_letter, suspect->letter);
    }
    return NULL;
}

static bool peak_is_relative(const struct scope *scope, bool on_device)
{
    return scope->trace->pools[pool_fullest(scope, on_device).pool].facts.relative;
}

static const char *check_peak_origin(const struct suspect *suspect)
{
    const bool on_device = measure_tally(suspect->scope)->device_peak_bytes != UNKNOWN;
    if (!peak_is_relative(suspect->scope, on_device) || peak_is_relative(suspect->other, on_device)) {
        return NULL;
    }
    return arena_format(suspect->arena, "%s's peak counts only what was allocated while it was recorded, unlike %s's",
                        suspect->letter, suspect->other_letter);
}

static int64_t failures_in(const struct scope *scope)
{
    int64_t count = 0;
    for (uint32_t i = 0; i < scope->trace->pool_count; i++) {
        const struct memory_pool *pool = &scope->trace->pools[i];
        count += scope_has_pool(scope, pool) ? pool_history_in(scope, pool).failures : 0;
    }
    return count;
}

const char *obstacle_to_memory(struct arena *arena, const struct comparison *comparison)
{
    static side_check *const checks[] = {check_losses, check_ranks,       check_range, check_memory_recorded,
                                         check_pools,  check_peak_origin, NULL};
    const struct scope *const scopes[] = {comparison->sides[SIDE_A].scope, comparison->sides[SIDE_B].scope};
    const char *obstacle = first_obstacle(arena, scopes, checks);
    if (!obstacle && failures_in(scopes[SIDE_B]) > failures_in(scopes[SIDE_A])) {
        return "B ran out of memory, so its peak is less than it needs";
    }
    return obstacle ? obstacle : unrelated_runs(arena, comparison);
}

/* How much longer the steps take with their outliers than without. */
static double outlier_factor(const struct weighted_steps *mixed, int64_t *most_in_a_rank)
{
    const struct step_times *steps = mixed->steps;
    double usual_ns = 0;
    double excess_ns = 0;
    int64_t count = 0;
    for (size_t i = 0; i < steps->list.count; i++) {
        const struct step_time *time = &steps->list.items[i];
        const bool stalled = time->outlier && !time->at_edge;
        count = (i && time[-1].step->rank == time->step->rank ? count : 0) + stalled;
        *most_in_a_rank = max_i64(*most_in_a_rank, count);
        usual_ns += stalled ? (double)time->typical->time_ns : time->sets_pace ? (double)time->time_ns : 0;
        excess_ns += stalled ? (double)(time->time_ns - time->typical->time_ns) : 0;
    }
    return 1 + excess_ns / usual_ns;
}

static struct doubt doubt_from_outliers(struct arena *arena, const struct headline *headline)
{
    int64_t counts[SIDE_COUNT] = {0};
    const double in_a = outlier_factor(&headline->mix.sides[SIDE_A], &counts[SIDE_A]);
    const double ratio = headline->ratio * outlier_factor(&headline->mix.sides[SIDE_B], &counts[SIDE_B]) / in_a;
    if (counts[SIDE_B] - counts[SIDE_A] < FEWEST_TELLING_OUTLIERS || !(ratio > headline->ratio)) {
        return (struct doubt){NAN};
    }
    return (struct doubt){
        ratio, arena_format(arena, "B has %s slow steps that are left out as outliers; with them, B ÷ A is %s",
                            format_count(counts[SIDE_B]).text, format_quantity(ratio, UNIT_RATIO).text)};
}

static int64_t calls_of(const struct comparison *comparison, const struct row *row, uint32_t side)
{
    int64_t calls = 0;
    for (uint32_t i = 0; i < row->count[side]; i++) {
        calls += row_run(comparison, row, side, i)->calls;
    }
    return calls;
}

/* The share of a row's time in A that B lacks because it was recorded for less long, not because it does without. */
static double lacking_share(const struct comparison *comparison, const struct row *row)
{
    if (row->count[SIDE_B] == 0) {
        return row->evidence == EVIDENCE_NO_STRETCH || row->evidence == EVIDENCE_NO_STEP ||
               row_signature(comparison, row, SIDE_A, 0)->name_on_both_sides;
    }
    if (!comparison->sides[SIDE_A].only_totals && !comparison->sides[SIDE_B].only_totals) {
        return 0;
    }
    return fmax(0, 1 - (double)calls_of(comparison, row, SIDE_B) / (double)calls_of(comparison, row, SIDE_A));
}

static double counted_ns(const struct comparison *comparison, const struct headline *headline, const struct row *row,
                         uint32_t side)
{
    double ns = 0;
    for (uint32_t member = 0; member < row->count[side]; member++) {
        const struct kernel_run *run = row_run(comparison, row, side, member);
        const bool counts = headline->basis != HEADLINE_BUSIEST_DEVICE
                                ? headline_run_weight(&headline->sides[side], run) > 0
                                : !run_lacks_device(comparison, run);
        ns += counts ? (double)run->ns : 0;
    }
    return ns;
}

/* Work that only B has may be the same work in another form or order, so it makes up for what B lacks. */
static struct doubt doubt_from_lacking_work(struct arena *arena, const struct comparison *comparison,
                                            const struct headline *headline)
{
    double whole_ns = 0;
    double lacking_ns = 0;
    for (uint32_t i = 0; i < comparison->row_count; i++) {
        job_check_every(i);
        const struct row *row = &comparison->rows[i];
        const double ns = counted_ns(comparison, headline, row, SIDE_A);
        whole_ns += ns;
        lacking_ns += ns > 0 ? ns * lacking_share(comparison, row) : 0;
        lacking_ns -= row->count[SIDE_A] ? 0 : counted_ns(comparison, headline, row, SIDE_B);
    }
    const double percent = 100 * lacking_ns / whole_ns;
    if (!(percent >= LEAST_LACKING_PERCENT)) {
        return (struct doubt){NAN};
    }
    const double ratio = headline->ratio * whole_ns / (whole_ns - lacking_ns);
    return (struct doubt){ratio, arena_format(arena, "B's recording lacks %s of A's work; without that, B ÷ A is %s",
                                              format_percent(percent).text, format_quantity(ratio, UNIT_RATIO).text)};
}

/* The devices' idle time, with the longest gaps counted as the usual ones are, since starting up and pauses make those.
 * UNKNOWN when there are too few gaps to tell. */
static int64_t usual_idle_ns(struct arena *arena, const struct headline_side *own)
{
    struct arena *scratch = arena_create(arena);
    const struct trace *trace = own->scope->trace;
    const struct device_times *times = measure_device_times(own->scope);
    integer_vector gaps = {0};
    for (uint32_t device = 0; device < trace->device_count; device++) {
        const struct coverage *busy = &trace->devices[device].busy;
        const struct windows windows = times->items[device].windows;
        for (size_t window = 0; window < windows.count && (own->device == NO_INDEX || own->device == device);
             window++) {
            for (size_t i = coverage_first_after(busy, windows.items[window].start) + 1;
                 i < busy->count && busy->ranges[i].start < windows.items[window].end; i++) {
                job_check_every(i);
                VECTOR_PUSH(scratch, &gaps, busy->ranges[i].start - busy->ranges[i - 1].end);
            }
        }
    }
    sort_integers(scratch, gaps.items, gaps.count);
    int64_t idle_ns = gaps.count < FEWEST_TELLING_GAPS ? UNKNOWN : 0;
    for (size_t i = 0; idle_ns != UNKNOWN && i < gaps.count; i++) {
        idle_ns = saturating_add(idle_ns, gaps.items[min_size(i, (gaps.count - 1) * USUAL_GAPS_PERCENT / 100)]);
    }
    arena_destroy(scratch);
    return idle_ns;
}

/* Busy time does not show a host that has become slower. */
static struct doubt doubt_from_idle_time(struct arena *arena, const struct headline *headline)
{
    double spans[SIDE_COUNT];
    for (uint32_t side = 0; side < SIDE_COUNT; side++) {
        const struct headline_side *own = &headline->sides[side];
        const bool has_timeline =
            own->scope->trace->facts.timing == TIMING_RECORDED && !own->scope->trace->facts.serialized;
        const int64_t idle_ns = has_timeline ? usual_idle_ns(arena, own) : UNKNOWN;
        spans[side] = idle_ns == UNKNOWN ? (double)NAN : (double)own->ns + (double)idle_ns;
    }
    const double ratio = spans[SIDE_B] / spans[SIDE_A];
    if (!(100 * (ratio / fmax(1, headline->ratio) - 1) > LEAST_LONGER_WAITS_PERCENT)) {
        return (struct doubt){NAN};
    }
    return (struct doubt){ratio, arena_format(arena,
                                              "B's device waits longer between its kernels, which busy time leaves "
                                              "out; with the usual waits, B ÷ A is %s",
                                              format_quantity(ratio, UNIT_RATIO).text)};
}

struct doubt doubt_about(struct arena *arena, const struct comparison *comparison, const struct headline *headline)
{
    if (headline->obstacle || headline->basis == HEADLINE_KERNELS_PER_STEP) {
        return (struct doubt){NAN};
    }
    if (headline->basis == HEADLINE_STEP_TIME) {
        return doubt_from_outliers(arena, headline);
    }
    const struct doubt lacking = doubt_from_lacking_work(arena, comparison, headline);
    return lacking.reason || headline_is_of_kernels(headline) ? lacking : doubt_from_idle_time(arena, headline);
}
