#include "base/job.h"
#include "base/path.h"
#include "compare/align/signatures.h"
#include "compare/reports/obstacles.h"
#include "compare/reports/runs.h"
#include "compare/reports/split.h"

/* How many bytes of whole folders all paths begin with. */
static size_t shared_folders(const char *const *paths, size_t count)
{
    size_t shared = 0;
    for (size_t at = 0; paths[0][at]; at++) {
        for (size_t i = 0; i < count; i++) {
            if (paths[i][at] != paths[0][at] || !paths[i][at + 1]) {
                return shared;
            }
        }
        shared = paths[0][at] == '/' ? at + 1 : shared;
    }
    return shared;
}

static bool file_names_differ(struct arena *scratch, const char *const *paths, size_t count)
{
    struct map seen = {.arena = scratch};
    for (size_t i = 0; i < count; i++) {
        if (*path_base_name(paths[i])) {
            map_put(&seen, key_of(bytes_of(path_base_name(paths[i]))), 0);
        }
    }
    return seen.count == count;
}

static struct run_row blank_row(size_t number, const char *name, const char *path)
{
    return (struct run_row){(int64_t)number, name, path, UNKNOWN, UNKNOWN, UNKNOWN, NAN, .noise_percent = NAN};
}

static uint32_t kernel_index(struct run_table *table, const struct signature *signature)
{
    const uint32_t known = map_get(&table->indexes, signature->label);
    if (known != NO_INDEX) {
        return known;
    }
    struct arena *arena = table->arena;
    const struct kernel_row kernel = {arena_copy(arena, bytes_of(signature->name)),
                                      arena_copy(arena, bytes_of(signature->short_name)), signature->kernel_class,
                                      kernel_class_name(signature->kernel_class),
                                      ARENA_ARRAY(arena, int64_t, table->run_count)};
    VECTOR_PUSH(arena, &table->kernels, kernel);
    return map_get_or_put(&table->indexes, signature->label, (uint32_t)table->kernels.count - 1);
}

/* One for each of the table's kernels. */
typedef VECTOR(double) kernel_times;

static void add_time(struct arena *scratch, kernel_times *times, uint32_t kernel, double ns)
{
    while (times->count <= kernel) {
        VECTOR_PUSH(scratch, times, 0);
    }
    times->items[kernel] += ns;
}

static void set_base(struct run_table *table, const struct scope *scope)
{
    struct arena *scratch = arena_create(table->arena);
    struct side side;
    side_read(scratch, &side, scope, SIDE_FILTERED);
    const struct headline headline = headline_alone(scratch, &side);
    struct run_row *base = &table->runs[0];
    table->per_step = headline_is_per_step(&headline);
    base->base_ns = base->ns = headline.sides[SIDE_A].ns;
    base->step_ns = table->per_step ? base->ns : UNKNOWN;
    base->ratio = headline.ratio;
    base->basis = headline_basis_name(&headline);
    base->outcome = outcome_name(OUTCOME_SAME);
    base->remark = "the base";
    base->has_kernels = true;
    kernel_times times = {0};
    for (const struct kernel_run *run = side.runs; run < side.runs + side.run_count; run++) {
        job_check_every((size_t)(run - side.runs));
        const double ns = headline_run_weight(&headline.sides[SIDE_A], run) * (double)run_own_ns(&side, run);
        add_time(scratch, &times, kernel_index(table, run_signature(&side, run)), ns);
    }
    for (size_t i = 0; i < times.count; i++) {
        table->kernels.items[i].times_ns[0] = round_to_i64(times.items[i]);
    }
    arena_destroy(scratch);
}

struct run_table *run_table_create(struct arena *arena, const struct scope *base, const char *const *paths,
                                   size_t count)
{
    struct run_table *table = ARENA_NEW(arena, struct run_table);
    *table = (struct run_table){arena, ARENA_ARRAY(arena, struct run_row, count), count, .indexes.arena = arena};
    const size_t shared = shared_folders(paths, count);
    const bool by_file = file_names_differ(arena, paths, count);
    for (size_t i = 0; i < count; i++) {
        table->runs[i] = blank_row(i, by_file ? path_base_name(paths[i]) : paths[i] + shared, paths[i]);
    }
    set_base(table, base);
    return table;
}

const char *run_table_name(const struct run_table *table, size_t run)
{
    return table->runs[run].name;
}

/* A kernel that took the place of one of the base's counts as that one. Fused kernels keep rows of their own. */
static const struct signature *counts_as(const struct comparison *comparison, const struct kernel_run *run)
{
    const struct row *row = &comparison->rows[run->row];
    const bool replaces =
        row->kind == ROW_PAIR || (row->kind == ROW_GROUP && row_main_run(comparison, row, SIDE_B) == run);
    return replaces ? row_main_signature(comparison, row, SIDE_A) : run_signature(&comparison->sides[SIDE_B], run);
}

static kernel_times times_of_side(struct arena *scratch, struct run_table *table, const struct comparison *comparison,
                                  const struct headline *headline, uint32_t side)
{
    const struct side *own = &comparison->sides[side];
    const double *run_times = headline_run_times(scratch, comparison, headline, side);
    kernel_times times = {0};
    for (uint32_t i = 0; i < own->run_count; i++) {
        job_check_every(i);
        if (run_times[i] > 0) {
            const struct kernel_run *run = &own->runs[i];
            const struct signature *signature = side == SIDE_A ? run_signature(own, run) : counts_as(comparison, run);
            add_time(scratch, &times, kernel_index(table, signature), run_times[i]);
        }
    }
    return times;
}

static void set_kernels(struct arena *scratch, struct run_table *table, size_t run, const struct comparison *comparison,
                        const struct headline *headline)
{
    const kernel_times own = times_of_side(scratch, table, comparison, headline, SIDE_B);
    /* Where the run lacks some of the base's kinds of step, each kernel changes as it does in the others. */
    const bool partial = headline->mix.sides[SIDE_A].left_out_percent > 0;
    const kernel_times base = partial ? times_of_side(scratch, table, comparison, headline, SIDE_A) : (kernel_times){0};
    for (size_t i = 0; i < table->kernels.count; i++) {
        int64_t *times_ns = table->kernels.items[i].times_ns;
        const double ns = i < own.count ? own.items[i] : 0;
        if (!partial || times_ns[0] == 0) {
            times_ns[run] = round_to_i64(ns);
        } else {
            const bool compared = i < base.count && base.items[i] > 0;
            times_ns[run] = compared ? round_to_i64(ns * (double)times_ns[0] / base.items[i]) : UNKNOWN;
        }
    }
    table->runs[run].has_kernels = true;
}

/* The part that moved most in the direction of the whole. */
static const char *largest_change(struct arena *arena, struct arena *scratch, const struct headline *headline)
{
    const struct split split = split_of_headline(scratch, headline);
    for (size_t i = 0; i < split.parts.list.count; i++) {
        const int64_t delta_ns = named_total_delta(&split.parts.list.items[i]);
        if ((delta_ns > 0) == (headline->ratio > 1)) {
            return arena_format(arena, "%s %s%s", split.parts.list.items[i].name, delta_ns > 0 ? "+" : "",
                                format_duration(delta_ns).text);
        }
    }
    return NULL;
}

/* Why the row does not read as the others do; or NULL. */
static const char *reason_for_care(struct arena *scratch, const struct run_table *table,
                                   const struct comparison *comparison, const struct headline *headline)
{
    const char *doubt = doubt_about(scratch, comparison, headline).reason;
    if (headline->obstacle || doubt) {
        return headline->obstacle ? headline->obstacle : doubt;
    }
    if (headline->sides[SIDE_A].ns == table->runs[0].ns) {
        return NULL;
    }
    return arena_format(scratch, "compared by %s%s, where the base has %s", headline_basis_name(headline),
                        headline->mix.sides[SIDE_A].left_out_percent > 0 ? " in the kinds of step that both have" : "",
                        format_duration(headline->sides[SIDE_A].ns).text);
}

void run_table_set(struct run_table *table, size_t run, const struct comparison *comparison)
{
    struct arena *scratch = arena_create(table->arena);
    const struct headline headline = headline_of(scratch, comparison);
    const struct headline own = comparison->unrelated ? headline_alone(scratch, &comparison->sides[SIDE_B]) : headline;
    struct run_row *row = &table->runs[run];
    row->ns = own.sides[SIDE_B].ns;
    row->step_ns = headline_is_per_step(&own) ? row->ns : UNKNOWN;
    row->basis = headline_basis_name(&own);
    row->outcome = outcome_name(headline.outcome);
    const char *reason = reason_for_care(scratch, table, comparison, &headline);
    row->reason = reason ? arena_copy(table->arena, bytes_of(reason)) : NULL;
    row->tone = headline.outcome == OUTCOME_SLOWER   ? TONE_BAD
                : headline.outcome == OUTCOME_FASTER ? TONE_GOOD
                : headline.outcome == OUTCOME_SAME   ? TONE_PLAIN
                                                     : TONE_NOTICE;
    if (!comparison->unrelated) {
        row->base_ns = headline.sides[SIDE_A].ns;
        row->ratio = headline.ratio;
        row->noise_percent = headline.noise_percent;
    }
    if (headline.outcome == OUTCOME_SLOWER || headline.outcome == OUTCOME_FASTER) {
        row->remark = largest_change(table->arena, scratch, &headline);
    } else if (headline.outcome == OUTCOME_UNCLEAR && !headline.obstacle) {
        row->remark = headline_noise_in_words(table->arena, &headline);
    }
    if (!comparison->unrelated && headline_is_per_step(&headline) == table->per_step) {
        set_kernels(scratch, table, run, comparison, &headline);
    }
    arena_destroy(scratch);
}

void run_table_set_unreadable(struct run_table *table, size_t run, const char *cause)
{
    struct run_row *row = &table->runs[run];
    *row = blank_row(run, row->name, row->path);
    row->outcome = "unreadable";
    row->reason = arena_copy(table->arena, bytes_of(cause));
    row->tone = TONE_NOTICE;
}
