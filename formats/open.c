#include "formats/open.h"

#include "base/job.h"
#include "formats/load.h"
#include "formats/runs/runs.h"

#include <sys/stat.h>

struct opening {
    struct arena *parent;
    struct arena *arena; /* takes everything with it on failure */
    const struct open_options *options;
    const struct bytes *bytes;
    struct load_plan plan;
    struct trace *trace;
};

static void make_plan(void *context)
{
    struct opening *opening = context;
    struct load_plan *plan = &opening->plan;
    const bool on_disk = !opening->bytes && strcmp(plan->path, "-") != 0;
    struct stat status;
    const bool exists = on_disk && stat(plan->path, &status) == 0;
    if (exists ? S_ISDIR(status.st_mode) : on_disk && strchr(plan->path, '*')) {
        runs_plan(opening->arena, plan, exists, opening->options->ranks);
    } else {
        const struct load_input input = {.path = plan->path, .bytes = opening->bytes, .rank = UNKNOWN};
        VECTOR_PUSH(opening->arena, &plan->inputs, input);
    }
    if (opening->options->ranks && !plan->is_job) {
        const struct load_note note = {WARNING_NOT_A_JOB,
                                       "--ranks is ignored, as this is one trace and not a job's directory"};
        VECTOR_PUSH(opening->arena, &plan->notes, note);
    }
}

static void plan_and_load(void *context)
{
    struct opening *opening = context;
    struct error error;
    if (!job_run(NULL, make_plan, opening, &error)) {
        load_fail_in(opening->plan.path, &error);
    }
    opening->trace = load_trace(opening->arena, &opening->plan, opening->options);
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
    struct error error;
    const bool done = job_run(NULL, plan_and_load, &opening, &error);
    arena_destroy(opening.arena);
    if (!done) {
        job_fail_again(&error);
    }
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
    const run_groups groups = runs_group(scratch, &recordings);
    struct run *runs = ARENA_ARRAY(arena, struct run, groups.count);
    for (size_t i = 0; i < groups.count; i++) {
        runs[i] = groups.items[i].run;
        runs[i].path = arena_copy(arena, bytes_of(runs[i].path));
    }
    arena_destroy(scratch);
    return (struct run_list){runs, groups.count};
}
