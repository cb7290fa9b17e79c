#include "formats/runs/runs.h"

#include "base/job.h"
#include "base/tokens.h"
#include "wire/inputs.h"

#include <inttypes.h>

enum { RUNS_NAMED = 5 };

static bool take_rank(struct bytes *list, int64_t *rank)
{
    const struct bytes digits = {list->data, strspn(list->data, "0123456789 ")};
    *list = bytes_after(*list, digits.size);
    return parse_i64(digits, rank);
}

/* Takes "2" or "2-5", and the comma after it, off `list`, which is the rest of `ranks`. Else it fails the job. */
static void take_rank_range(struct bytes *list, const char *ranks, int64_t *first, int64_t *last)
{
    bool is_range = take_rank(list, first);
    *last = *first;
    if (is_range && bytes_take_prefix(list, "-")) {
        is_range = take_rank(list, last) && *first <= *last;
    }
    if (!is_range || (list->size > 0 && !bytes_take_prefix(list, ","))) {
        job_fail(ERROR_USAGE, "--ranks %s is no list of ranks; write it like 0,2-3", ranks);
    }
}

const bool *runs_choose_in_file(const struct trace *trace, const char *ranks)
{
    bool *chosen = ARENA_ARRAY(trace->arena, bool, trace->rank_count);
    struct bytes list = bytes_of(ranks);
    do {
        int64_t first = 0;
        int64_t last = 0;
        take_rank_range(&list, ranks, &first, &last);
        bool found = false;
        for (uint32_t i = 0; i < trace->rank_count; i++) {
            if (trace->ranks[i].number >= first && trace->ranks[i].number <= last) {
                chosen[i] = found = true;
            }
        }
        if (!found) {
            job_fail(ERROR_USAGE, "%s: it has no rank %" PRId64 "; 'kernav ranks' lists them", trace->path, first);
        }
    } while (list.size > 0);
    return chosen;
}

static const char *describe_ranks(struct arena *arena, const struct run_group *job)
{
    struct buffer text = {.arena = arena};
    for (size_t first = 0, last = 0; first < job->member_count; first = ++last) {
        while (last + 1 < job->member_count && job->members[last + 1].place.rank - 1 == job->members[last].place.rank) {
            last++;
        }
        buffer_format(&text, "%s%" PRId64, first ? "," : "", job->members[first].place.rank);
        if (last > first) {
            buffer_format(&text, "-%" PRId64, job->members[last].place.rank);
        }
    }
    return buffer_text(&text);
}

/* Keeps the members and the lost ranks that the list names. */
static void choose_ranks(struct arena *arena, struct run_group *job, loss_vector *losses, const char *ranks)
{
    bool *chosen = ARENA_ARRAY(arena, bool, job->member_count);
    bool *chosen_losses = ARENA_ARRAY(arena, bool, losses->count);
    struct bytes list = bytes_of(ranks);
    do {
        int64_t first = 0;
        int64_t last = 0;
        take_rank_range(&list, ranks, &first, &last);
        bool found = false;
        for (size_t i = 0; i < job->member_count; i++) {
            if (job->members[i].place.rank >= first && job->members[i].place.rank <= last) {
                chosen[i] = found = true;
            }
        }
        for (size_t i = 0; i < losses->count; i++) {
            const struct loss *loss = &losses->items[i];
            chosen_losses[i] |= loss->rank >= first && loss->rank <= last;
            if (!found && loss->rank >= first && loss->rank <= last) {
                job_fail(ERROR_INPUT, "%s: %s", loss->recording->path, loss->recording->fault);
            }
        }
        if (!found) {
            job_fail(ERROR_USAGE, "it has no rank %" PRId64 "; choose from %s", first, describe_ranks(arena, job));
        }
    } while (list.size > 0);

    recording_vector members = {0};
    for (size_t i = 0; i < job->member_count; i++) {
        if (chosen[i]) {
            VECTOR_PUSH(arena, &members, job->members[i]);
        }
    }
    job->members = members.items;
    job->member_count = members.count;
    size_t kept = 0;
    for (size_t i = 0; i < losses->count; i++) {
        if (chosen_losses[i] || losses->items[i].rank == UNKNOWN) {
            losses->items[kept++] = losses->items[i];
        }
    }
    losses->count = kept;
}

/* As it is typed into a shell. */
static const char *quoted_path(struct arena *arena, const struct run_group *group)
{
    const bool is_pattern = group->member_count > 1 && group->run.path != group->home;
    return is_pattern ? arena_format(arena, "'%s'", group->run.path) : group->run.path;
}

static _Noreturn void refuse_runs(const struct runs *runs, run_groups groups, enum run_standing standing)
{
    struct buffer list = {.arena = runs->arena};
    size_t count = 0;
    for (size_t i = 0; i < groups.count; i++) {
        if (groups.items[i].standing == standing && count++ < RUNS_NAMED) {
            buffer_format(&list, "%s%s", count > 1 ? ", " : "", quoted_path(runs->arena, &groups.items[i]));
        }
    }
    if (count > RUNS_NAMED) {
        buffer_format(&list, " and %zu more", count - RUNS_NAMED);
    }
    const recording_vector lost = runs_lost_recordings(runs);
    if (lost.count > 0) {
        buffer_format(&list, "; %s is unreadable", VECTOR_LAST(&lost).path);
    }
    job_fail(ERROR_INPUT, "it holds %zu separate runs; name one of them: %s", count, buffer_text(&list));
}

static _Noreturn void refuse_nothing_readable(const struct runs *runs, bool is_directory)
{
    const recording_vector lost = runs_lost_recordings(runs);
    const recording_vector *named = lost.count > 0 || is_directory ? &lost : &runs->unreadable;
    if (named->count > 0) {
        job_fail(ERROR_INPUT, "no trace here is readable; %s: %s", VECTOR_LAST(named).path, VECTOR_LAST(named).fault);
    }
    job_fail(ERROR_INPUT, "no trace %s; name a trace file, or the directory that the profiler wrote",
             is_directory ? "was found in this directory" : "matches this pattern");
}

static bool is_same_directory(const char *path, const char *given)
{
    const size_t size = strlen(path);
    return strncmp(path, given, size) == 0 && given[size + strspn(given + size, "/")] == '\0';
}

/* `directory` is what the user named, or NULL. */
static const struct run_group *choose_run(const struct runs *runs, const char *directory)
{
    size_t counts[RUN_ASIDE + 1] = {0};
    const struct run_group *newest[RUN_ASIDE + 1] = {0};
    for (size_t i = runs->groups.count; i-- > 0;) {
        const struct run_group *group = &runs->groups.items[i];
        if (directory && is_same_directory(group->run.path, directory)) {
            return group;
        }
        counts[group->standing]++;
        newest[group->standing] = group;
    }
    const enum run_standing standing = counts[RUN_MAIN] ? RUN_MAIN : RUN_ASIDE;
    if (counts[standing] > 1) {
        refuse_runs(runs, runs_list(runs), standing);
    }
    return newest[standing];
}

static void note_other_runs(const struct runs *runs, const struct run_group *chosen, struct load_plan *plan)
{
    struct arena *arena = runs->arena;
    bool told_of_earlier = false;
    for (size_t i = 0; i < runs->groups.count; i++) {
        const struct run_group *group = &runs->groups.items[i];
        const char *path = group->reason == JOB_BY_NUMBERS ? group->members->path : quoted_path(arena, group);
        if (group != chosen && group->standing == RUN_MAIN) {
            const char *message = arena_format(arena, "it also holds another run, which is left out: %s", path);
            VECTOR_PUSH(arena, &plan->notes, (struct load_note){WARNING_OTHER_RUNS, message, path});
        } else if (group->standing == RUN_EARLIER && !told_of_earlier) {
            const char *message = arena_format(
                arena, "opened the newest readable recording, %s; name an earlier one to see it, such as %s",
                chosen->members->path, path);
            VECTOR_PUSH(arena, &plan->notes, (struct load_note){WARNING_EARLIER_RUNS, message});
            told_of_earlier = true;
        }
    }
}

struct load_input runs_input_of(const struct recording *member, bool is_rank)
{
    return (struct load_input){
        .path = member->path,
        .directory_format = member->is_directory ? member->format : NULL,
        .file_format = member->is_directory ? NULL : member->format,
        .size_bytes = member->is_directory ? 0 : member->size_bytes,
        .rank = is_rank ? member->place.rank : UNKNOWN,
    };
}

struct run_choice runs_plan(struct arena *arena, struct load_plan *plan, bool is_directory, const char *ranks)
{
    job_stage("Looking for traces");
    struct recordings recordings = is_directory ? runs_search_directory(arena, plan->path, SEARCH_THOROUGHLY)
                                                : runs_search_pattern(arena, plan->path);
    if (recordings.incomplete) {
        job_fail(ERROR_INPUT,
                 "it holds too many files to search; name the trace, or the directory that the profiler wrote");
    }
    runs_set_captures_aside(arena, &recordings, plan);
    const struct runs runs = runs_group(arena, &recordings);
    if (runs.groups.count == 0) {
        refuse_nothing_readable(&runs, is_directory);
    }
    const struct run_group *chosen = choose_run(&runs, is_directory ? plan->path : NULL);
    note_other_runs(&runs, chosen, plan);

    struct run_group run = *chosen;
    loss_vector losses = runs_losses_of(&runs, &run, is_directory && is_same_directory(run.run.path, plan->path));
    plan->is_job = run.member_count > 1;
    for (size_t i = 0; i < losses.count; i++) {
        plan->is_job |= losses.items[i].kind == WARNING_UNREADABLE_RANK && run.members->place.rank != UNKNOWN;
    }
    if (ranks && plan->is_job) {
        choose_ranks(arena, &run, &losses, ranks);
    }
    for (size_t i = 0; i < losses.count; i++) {
        const struct recording *lost = losses.items[i].recording;
        /* What is left of a recording may still be mended. */
        if (losses.items[i].kind != WARNING_OTHER_RUNS) {
            inputs_add_path(lost->path);
        }
        const char *age =
            losses.items[i].kind == WARNING_UNREADABLE_NEWEST ? ", which may be the newest recording," : "";
        const char *message = arena_format(arena, "%s%s is left out: %s", lost->path, age, lost->fault);
        VECTOR_PUSH(arena, &plan->notes, (struct load_note){losses.items[i].kind, message, lost->path});
    }
    for (size_t i = 0; i < run.member_count; i++) {
        VECTOR_PUSH(arena, &plan->inputs, runs_input_of(&run.members[i], plan->is_job));
    }
    return (struct run_choice){runs, run};
}

static void note_stale_ranks(struct arena *arena, const struct run_group *stale, const struct run_group *newest,
                             struct load_plan *plan)
{
    const char *ranks = describe_ranks(arena, stale);
    const char *message =
        arena_format(arena,
                     "%s is left out: it was recorded in an earlier run or profiler cycle than %s; to see it, use "
                     "--ranks %s",
                     stale->members->path, newest->members->path, ranks);
    for (size_t i = 0; i < stale->member_count; i++) {
        VECTOR_PUSH(arena, &plan->notes, (struct load_note){WARNING_STALE_RANK, message, stale->members[i].path});
    }
}

bool runs_confirm(const struct run_choice *choice, struct load_plan *plan, struct trace **traces)
{
    const run_groups parts = runs_split(&choice->runs, &choice->run, traces);
    if (parts.count == 1) {
        return true;
    }
    if (choice->run.reason != JOB_STATED) {
        refuse_runs(&choice->runs, parts, RUN_MAIN);
    }
    const struct run_group *newest = parts.items;
    for (size_t i = 1; i < parts.count; i++) {
        note_stale_ranks(choice->runs.arena, &parts.items[i], newest, plan);
    }
    /* Both lists are in the order of the ranks. */
    size_t kept = 0;
    for (size_t i = 0; i < plan->inputs.count; i++) {
        if (kept < newest->member_count && plan->inputs.items[i].path == newest->members[kept].path) {
            plan->inputs.items[kept] = plan->inputs.items[i];
            traces[kept++] = traces[i];
        } else if (traces[i]) {
            arena_destroy(traces[i]->arena);
        }
    }
    plan->inputs.count = kept;
    return false;
}
