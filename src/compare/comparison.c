#include "compare/comparison.h"

#include "base/job.h"
#include "base/parallel.h"
#include "base/sort.h"
#include "compare/align/aligner.h"
#include "compare/align/both_sides.h"
#include "compare/align/reasons.h"
#include "compare/align/signatures.h"

const char *const compare_method_names[METHOD_COUNT + 1] = {
    [METHOD_HYBRID] = "hybrid", [METHOD_NAME] = "name", [METHOD_SEQUENCE] = "sequence"};

const char *const compare_metric_names[METRIC_COUNT + 1] = {
    [METRIC_TIME] = "time", [METRIC_THROUGHPUT] = "throughput", [METRIC_EFFICIENCY] = "efficiency"};

const char *row_kind_name(enum row_kind kind)
{
    static const char *const names[] = {[ROW_PAIR] = "pair",   [ROW_GROUP] = "group",   [ROW_FUSED] = "fused",
                                        [ROW_SPLIT] = "split", [ROW_ONLY_A] = "only_a", [ROW_ONLY_B] = "only_b"};
    return names[kind];
}

uint32_t row_main(const struct comparison *comparison, const struct row *row, uint32_t side)
{
    uint32_t main = 0;
    for (uint32_t i = 1; i < row->count[side]; i++) {
        if (run_outweighs(&comparison->sides[side], row_run(comparison, row, side, i),
                          row_run(comparison, row, side, main))) {
            main = i;
        }
    }
    return main;
}

/* Covers all that the alignment looks at, so sides with equal fingerprints align alike in either order. */
static text_key fingerprint(const struct side *side)
{
    text_key key = side->trace->step_source;
    for (uint32_t i = 0; i < side->run_count; i++) {
        const struct kernel_run *run = &side->runs[i];
        key = key_mix(key_mix(key, run_signature(side, run)->identity), (uint64_t)run->ns);
        key = key_mix(key, map_pair(run->step, run->slice == NO_INDEX ? 0 : slice_track(side->trace, run->slice)));
        key = key_mix(key, run->owner);
    }
    return key;
}

struct reading {
    struct arena *arena;
    struct side *sides;
    const struct scope *scopes[SIDE_COUNT];
    enum side_extent extent;
};

static void read_side(void *context, size_t side)
{
    const struct reading *reading = context;
    side_read(arena_create(reading->arena), &reading->sides[side], reading->scopes[side], reading->extent);
}

static void mark_side(void *context, size_t side)
{
    const struct reading *reading = context;
    side_mark_on_both_sides(arena_create(reading->arena), &reading->sides[side], &reading->sides[!side]);
}

static void read_sides(struct arena *arena, struct side sides[SIDE_COUNT], const struct scope *a, const struct scope *b,
                       enum side_extent extent)
{
    struct reading reading = {arena, sides, {a, b}, extent};
    parallel_run(SIDE_COUNT, read_side, &reading);
    parallel_run(SIDE_COUNT, mark_side, &reading);
}

static bool goes_by_name(const struct side sides[SIDE_COUNT], enum compare_method method)
{
    return method == METHOD_NAME || sides[SIDE_A].only_totals || sides[SIDE_B].only_totals;
}

static struct aligner aligned(struct arena *arena, const struct side sides[SIDE_COUNT], enum compare_method method)
{
    const bool swapped = fingerprint(&sides[SIDE_B]) < fingerprint(&sides[SIDE_A]);
    struct aligner aligner;
    aligner_start(&aligner, arena, method, &sides[swapped], &sides[!swapped]);
    (goes_by_name(sides, method) ? align_by_name : align_by_order)(&aligner);
    return aligner;
}

/* It goes by the hybrid alignment of all kernels, which is mostly the one at hand. */
static double relatedness_of(const struct aligner *aligner)
{
    const struct side *const *sides = aligner->sides;
    if (aligner->method == METHOD_HYBRID && !sides[0]->narrowed && !sides[1]->narrowed) {
        return aligner_relatedness(aligner);
    }
    struct arena *scratch = arena_create(aligner->arena);
    struct side wholes[SIDE_COUNT];
    read_sides(scratch, wholes, sides[0]->scope, sides[1]->scope, SIDE_WHOLE);
    const struct aligner of_wholes = aligned(scratch, wholes, METHOD_HYBRID);
    const double relatedness = aligner_relatedness(&of_wholes);
    arena_destroy(scratch);
    return relatedness;
}

static void align(struct arena *arena, struct comparison *comparison, enum compare_method method)
{
    struct arena *scratch = arena_create(arena);
    struct aligner aligner = aligned(scratch, comparison->sides, method);
    comparison->method = goes_by_name(comparison->sides, method) ? METHOD_NAME : method;
    comparison->relatedness = relatedness_of(&aligner);
    comparison->unrelated = comparison->relatedness < LEAST_RELATEDNESS;
    if (comparison->unrelated && method != METHOD_NAME) {
        aligner_dissolve(&aligner, aligner.sides[0] != &comparison->sides[SIDE_A], EVIDENCE_UNRELATED);
    }
    aligner_make_rows(&aligner, arena, comparison);
    arena_destroy(scratch);
}

static void count_paired(const struct comparison *comparison, struct side *side)
{
    for (uint32_t i = 0; i < side->run_count; i++) {
        if (row_is_paired(&comparison->rows[side->runs[i].row])) {
            side->paired_ns += side->runs[i].ns;
            side->paired_calls += side->runs[i].calls;
        }
    }
}

/* A step is surplus when next to none of it is paired, though other steps of its side are, and both sides have steps.
 */
static void find_surplus_steps(struct arena *arena, const struct comparison *comparison, struct side *side,
                               const struct side *other)
{
    enum { PAIRED_ONE_IN = 10 };
    struct arena *scratch = arena_create(arena);
    const uint32_t count = side->trace->step_count;
    bool *used = ARENA_ARRAY(scratch, bool, count);
    uint64_t *runs = ARENA_ARRAY(scratch, uint64_t, count);
    uint64_t *paired = ARENA_ARRAY(scratch, uint64_t, count);
    for (uint32_t i = 0; i < side->run_count; i++) {
        if (side->runs[i].step != NO_INDEX) {
            used[side->runs[i].step] = true;
            runs[side->runs[i].step] += !run_lacks_device(comparison, &side->runs[i]);
            paired[side->runs[i].step] += row_is_paired(&comparison->rows[side->runs[i].row]);
        }
    }
    side->surplus_steps = ARENA_ARRAY(arena, bool, count);
    for (uint32_t step = 0; step < count; step++) {
        side->surplus_steps[step] = used[step] && (!paired[step] || paired[step] * PAIRED_ONE_IN < runs[step]);
        side->step_count += used[step];
        side->surplus_step_count += side->surplus_steps[step];
    }
    if (side->surplus_step_count && (side->surplus_step_count == side->step_count || !other->trace->step_count)) {
        memset(side->surplus_steps, 0, count);
        side->surplus_step_count = 0;
    }
    arena_destroy(scratch);
}

struct comparison *compare_scopes(struct arena *arena, const struct scope *a, const struct scope *b,
                                  enum compare_method method)
{
    struct comparison *comparison = ARENA_NEW(arena, struct comparison);
    job_stage("aligning");
    read_sides(arena, comparison->sides, a, b, SIDE_FILTERED);
    align(arena, comparison, method);
    comparison_give_reasons(arena, comparison);
    for (uint32_t side = 0; side < SIDE_COUNT; side++) {
        count_paired(comparison, &comparison->sides[side]);
        find_surplus_steps(arena, comparison, &comparison->sides[side], &comparison->sides[!side]);
    }
    return comparison;
}

/* Runs are ordered by start, so only those that start with the slice need a look. */
static const struct kernel_run *find_run(const struct side *side, slice_id slice)
{
    const int64_t start = slice_start(side->trace, slice);
    size_t low = 0;
    BISECT(low, side->run_count, slice_start(side->trace, side->runs[middle].slice) < start);
    for (; low < side->run_count && slice_start(side->trace, side->runs[low].slice) == start; low++) {
        if (side->runs[low].slice == slice) {
            return &side->runs[low];
        }
    }
    return NULL;
}

slice_id compare_partner(const struct comparison *comparison, uint32_t side, slice_id slice)
{
    const struct side *own = &comparison->sides[side];
    const struct kernel_run *run = own->only_totals || slice == NO_INDEX ? NULL : find_run(own, slice);
    if (!run || !row_is_paired(&comparison->rows[run->row])) {
        return NO_INDEX;
    }
    const struct row *row = &comparison->rows[run->row];
    return row_main_run(comparison, row, !side)->slice;
}
