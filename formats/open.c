#include "formats/open.h"

#include "base/job.h"
#include "base/sort.h"
#include "formats/borrowing/borrowing.h"
#include "formats/runs/runs.h"
#include "measure/modules.h"
#include "store/slice.h"

#include <sys/stat.h>

struct opening {
    struct arena *parent;
    struct arena *arena; /* takes everything with it on failure */
    const struct open_options *options;
    const struct bytes *bytes;
    struct load_plan plan;
    struct run_choice choice;
    struct trace **parts;
    bool is_confirmed;
    struct trace *trace;
};

static void make_plan(void *context)
{
    struct opening *opening = context;
    struct load_plan *plan = &opening->plan;
    const bool on_disk = !opening->bytes && strcmp(plan->path, "-") != 0;
    struct stat status;
    const bool is_directory = on_disk && stat(plan->path, &status) == 0 && S_ISDIR(status.st_mode);
    if (is_directory || (on_disk && strpbrk(plan->path, "*?[{") && lstat(plan->path, &status) != 0)) {
        opening->choice = runs_plan(opening->arena, plan, is_directory, opening->options->ranks);
    } else {
        const struct load_input input = {.path = plan->path, .bytes = opening->bytes, .rank = UNKNOWN};
        VECTOR_PUSH(opening->arena, &plan->inputs, input);
    }
}

static void confirm_job(void *context)
{
    struct opening *opening = context;
    opening->is_confirmed =
        opening->plan.inputs.count == 1 || runs_confirm(&opening->choice, &opening->plan, opening->parts);
}

static void run_naming_path(struct opening *opening, job_work *work)
{
    struct error error;
    if (!job_run(NULL, work, opening, &error)) {
        load_fail_in(opening->plan.path, &error);
    }
}

static bool has_replays(const struct trace *trace)
{
    for (size_t i = 0; i < trace->kernels.count; i++) {
        if (slice_has_flag(trace, trace->kernels.items[i], SLICE_FROM_GRAPH)) {
            return true;
        }
    }
    return false;
}

static void borrow_from_donors(struct opening *opening)
{
    const struct load_plan *plan = &opening->plan;
    const struct path_list found = {plan->captures.items,
                                    plan->captures.count && has_replays(opening->trace) ? plan->captures.count : 0};
    if (found.count + opening->options->donors.count == 0) {
        return;
    }
    const struct donor_list donors = donors_load(opening->arena, opening->trace, found, opening->options);
    struct trace *trace = opening->trace = borrowing_apply(opening->arena, opening->trace, donors, opening->options);
    const struct trace **kept = ARENA_ARRAY(trace->arena, const struct trace *, donors.count);
    for (size_t i = 0; i < donors.count; i++) {
        if (!donors.items[i].was_found) {
            kept[trace->donor_count++] = donors.items[i].trace;
            arena_move(donors.items[i].trace->arena, trace->arena);
        }
    }
    trace->donors = kept;
    const char *refusal = trace->donor_count > 0 ? measure_lent_ops(trace)->refusal : NULL;
    if (refusal) {
        load_warn(trace, WARNING_OTHER_HLO, arena_format(trace->arena, "--with lends no HLO: %s", refusal));
    }
}

/* A job's files were chosen before they were read. */
static void choose_ranks_in_file(struct trace *trace, const char *ranks)
{
    if (trace->rank_count > 1) {
        trace->chosen_ranks = runs_choose_in_file(trace, ranks);
    } else {
        load_warn(trace, WARNING_NOT_A_JOB, "--ranks is ignored, as this is one trace and not a job's directory");
    }
}

static void plan_and_load(void *context)
{
    struct opening *opening = context;
    run_naming_path(opening, make_plan);
    opening->parts = load_parts(opening->arena, &opening->plan, opening->options);
    run_naming_path(opening, confirm_job);
    if (!opening->is_confirmed && opening->options->load_range) {
        /* The range was counted from the first event of a file that is now left out. */
        opening->parts = load_parts(opening->arena, &opening->plan, opening->options);
    }
    opening->trace = load_join(opening->arena, &opening->plan, opening->parts, opening->options);
    if (opening->options->ranks && !opening->plan.is_job) {
        choose_ranks_in_file(opening->trace, opening->options->ranks);
    }
    borrow_from_donors(opening);
    arena_move(opening->trace->arena, opening->parent);
}

static struct trace *open_input(struct arena *parent, const char *path, const struct bytes *bytes,
                                const struct open_options *options)
{
    static const struct open_options defaults;
    struct opening opening = {
        .parent = parent,
        .arena = arena_create(parent),
        .options = options ? options : &defaults,
        .bytes = bytes,
        .plan = {.path = path},
    };
    arena_destroy_after(opening.arena, plan_and_load, &opening);
    return opening.trace;
}

struct trace *open_trace(struct arena *parent, const char *path, const struct open_options *options)
{
    return open_input(parent, path, NULL, options);
}

struct trace *open_trace_bytes(struct arena *parent, struct bytes bytes, const char *name,
                               const struct open_options *options)
{
    return open_input(parent, name, &bytes, options);
}

struct run_list open_find_runs(struct arena *arena, const char *directory)
{
    struct arena *scratch = arena_create(arena);
    struct recordings recordings = runs_search_directory(scratch, directory, SEARCH_QUICKLY);
    const struct runs runs = runs_group(scratch, &recordings);
    const run_groups groups = runs_list(&runs);
    const recording_vector lost = runs_lost_recordings(&runs);
    const size_t count = groups.count + lost.count;
    struct run *items = ARENA_ARRAY(arena, struct run, count);
    for (size_t i = 0; i < count; i++) {
        items[i] =
            i < groups.count ? groups.items[i].run : runs_make_group(&runs, &lost.items[i - groups.count], 1).run;
        items[i].path = arena_copy(arena, bytes_of(items[i].path));
    }
    SORT_BY(scratch, items, count, FALLING(modified_seconds));
    arena_destroy(scratch);
    return (struct run_list){items, count};
}
