/* Numbers inferred steps so that one number is one call of the program on every device. */
#include "store/steps/steps.h"

#include "base/job.h"
#include "base/sort.h"

/* The marks of one device. */
struct mark_run {
    struct step_mark *items;
    size_t count;
};

/* A mark inside another of its device is no further step. */
static void drop_inner_marks(step_marks *marks)
{
    size_t kept = 1;
    for (size_t i = 1; i < marks->count; i++) {
        const struct step_mark *outer = &marks->items[kept - 1];
        if (marks->items[i].holder != outer->holder || marks->items[i].range.end > outer->range.end) {
            marks->items[kept++] = marks->items[i];
        }
    }
    marks->count = kept;
}

static struct mark_run run_at(const step_marks *marks, size_t first)
{
    size_t end = first;
    while (end < marks->count && marks->items[end].holder == marks->items[first].holder) {
        end++;
    }
    return (struct mark_run){&marks->items[first], end - first};
}

static int64_t nearest_in(struct mark_run run, int64_t time)
{
    size_t after = 0;
    BISECT(after, run.count - 1, run.items[middle].range.start < time);
    return (int64_t)after - (after && time - run.items[after - 1].range.start < run.items[after].range.start - time);
}

/* A device's recording can begin a step before or after the leader's, so it gets the offset that most steps agree on.
 */
static void number_run(struct arena *scratch, struct mark_run run, struct mark_run leader)
{
    int64_t *offsets = ARENA_ARRAY(scratch, int64_t, run.count);
    for (size_t i = 0; i < run.count; i++) {
        job_check_every(i);
        offsets[i] = nearest_in(leader, run.items[i].range.start) - (int64_t)i;
    }
    const int64_t offset = sort_for_lower_median(scratch, offsets, run.count);
    for (size_t i = 0; i < run.count; i++) {
        run.items[i].number = (int64_t)i + offset;
    }
}

/* Times tell nothing across ranks whose clocks are not aligned, so each of those is numbered on its own. */
static uint32_t clock_of(const struct trace *trace, const struct step_mark *mark)
{
    return trace->ranks[mark->rank].clock_error_ns != UNKNOWN ? trace->rank_count : mark->rank;
}

void steps_number_in_phase(struct builder *builder, step_marks *marks)
{
    if (marks->count == 0 || marks->items[0].on_host) {
        return;
    }
    const struct trace *trace = builder->trace;
    struct arena *scratch = arena_create(builder->scratch);
    sort_items(scratch, marks->items, marks->count, sizeof(*marks->items), step_marks_compare_by_holder, NULL);
    drop_inner_marks(marks);
    struct mark_run *leaders = ARENA_ARRAY(scratch, struct mark_run, trace->rank_count + 1);
    int64_t *lowest = ARENA_ARRAY(scratch, int64_t, trace->rank_count + 1);
    for (size_t first = 0; first < marks->count; first += run_at(marks, first).count) {
        const struct mark_run run = run_at(marks, first);
        struct mark_run *leader = &leaders[clock_of(trace, run.items)];
        *leader = run.count > leader->count ? run : *leader;
    }
    for (size_t first = 0; first < marks->count; first += run_at(marks, first).count) {
        const uint32_t clock = clock_of(trace, &marks->items[first]);
        number_run(scratch, run_at(marks, first), leaders[clock]);
        lowest[clock] = min_i64(lowest[clock], marks->items[first].number);
    }
    for (size_t i = 0; i < marks->count; i++) {
        marks->items[i].number += 1 - lowest[clock_of(trace, &marks->items[i])];
    }
    arena_destroy(scratch);
}
