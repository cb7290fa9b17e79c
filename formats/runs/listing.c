/* Lists runs as they will open, in a time that does not grow with the size of their files. */
#include "formats/runs/runs.h"

/* To list runs, files of this size in all are read. That takes about a second where they are compressed. */
enum { LISTING_READS_BYTES = 4 << 20 };

struct trial {
    const struct runs *runs;
    const struct run_group *job;
    struct arena *scratch;
    run_groups parts;
};

static void read_and_split(void *context)
{
    struct trial *trial = context;
    struct load_plan plan = {.path = trial->job->run.path};
    for (size_t i = 0; i < trial->job->member_count; i++) {
        VECTOR_PUSH(trial->scratch, &plan.inputs, runs_input_of(&trial->job->members[i], true));
    }
    trial->parts = runs_split(trial->runs, trial->job, load_parts(trial->scratch, &plan, &(struct open_options){0}));
}

/* Empty when it cannot be read. */
static run_groups try_splitting(const struct runs *runs, const struct run_group *job)
{
    struct trial trial = {runs, job, arena_create(runs->arena)};
    struct error error;
    if (!job_run(NULL, read_and_split, &trial, &error) && error.code == ERROR_CANCELLED) {
        job_fail_again(&error);
    }
    arena_destroy(trial.scratch);
    return trial.parts;
}

/* A job that is not read is listed where its names or its times make it likely, and else its files are. When it is all
 * that there is, both are, so that there is something to open if it proves to be none. */
static void list_unread(const struct runs *runs, const struct run_group *job, run_groups *list)
{
    const bool is_likely = job->reason == JOB_BY_NAMES || job->members->capture.duration_ns != UNKNOWN;
    const bool is_all = runs->groups.count == 1;
    if (is_likely || is_all) {
        VECTOR_PUSH(runs->arena, list, *job);
    }
    for (size_t i = 0; i < job->member_count && (!is_likely || is_all); i++) {
        VECTOR_PUSH(runs->arena, list, runs_make_group(runs, &job->members[i], 1));
        VECTOR_LAST(list).standing = job->standing;
    }
}

run_groups runs_list(const struct runs *runs)
{
    run_groups list = {0};
    int64_t bytes_left = LISTING_READS_BYTES;
    for (size_t i = 0; i < runs->groups.count; i++) {
        const struct run_group *group = &runs->groups.items[i];
        if (group->member_count == 1 || group->reason == JOB_STATED) {
            VECTOR_PUSH(runs->arena, &list, *group);
            continue;
        }
        /* Even a tiny file takes as long to read as this many bytes of a large one. */
        enum { LEAST_FILE_BYTES = 8 << 10 };
        const int64_t cost = saturating_add(group->run.size_bytes, (int64_t)group->member_count * LEAST_FILE_BYTES);
        const run_groups parts = cost <= bytes_left ? try_splitting(runs, group) : (run_groups){0};
        bytes_left -= cost <= bytes_left ? cost : 0;
        for (size_t part = 0; part < parts.count; part++) {
            VECTOR_PUSH(runs->arena, &list, parts.items[part]);
        }
        if (parts.count == 0) {
            list_unread(runs, group, &list);
        }
    }
    return list;
}
