#include "formats/runs/runs.h"

#include "base/job.h"
#include "base/tokens.h"

#include <inttypes.h>

enum { RUNS_NAMED = 5 };

static bool take_rank(struct bytes *list, int64_t *rank)
{
    const struct bytes digits = {list->data, strspn(list->data, "0123456789 ")};
    *list = bytes_after(*list, digits.size);
    return parse_i64(digits, rank);
}

/* Takes "2" or "2-5", and the comma after it, off the list. */
static bool take_rank_range(struct bytes *list, int64_t *first, int64_t *last)
{
    if (!take_rank(list, first)) {
        return false;
    }
    *last = *first;
    if (bytes_take_prefix(list, "-") && !take_rank(list, last)) {
        return false;
    }
    const bool ends_well = list->size == 0 || *list->data == ',';
    *list = bytes_after(*list, 1);
    return ends_well && *first <= *last;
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

static bool *choose_ranks(struct arena *arena, const struct run_group *job, const char *ranks)
{
    bool *chosen = ARENA_ARRAY(arena, bool, job->member_count);
    struct bytes list = bytes_of(ranks);
    do {
        int64_t first = 0;
        int64_t last = 0;
        if (!take_rank_range(&list, &first, &last)) {
            job_fail(ERROR_USAGE, "--ranks %s is no list of ranks; write it like 0,2-3", ranks);
        }
        bool found = false;
        for (size_t i = 0; i < job->member_count; i++) {
            if (job->members[i].place.rank >= first && job->members[i].place.rank <= last) {
                chosen[i] = found = true;
            }
        }
        if (!found) {
            job_fail(ERROR_USAGE, "it has no rank %" PRId64 "; choose from %s", first, describe_ranks(arena, job));
        }
    } while (list.size > 0);
    return chosen;
}

static _Noreturn void refuse_runs(struct arena *arena, const run_groups *groups, enum run_standing standing,
                                  size_t count)
{
    struct buffer list = {.arena = arena};
    for (size_t i = 0, named = 0; i < groups->count && named < RUNS_NAMED; i++) {
        if (groups->items[i].standing == standing) {
            const char *quote = strchr(groups->items[i].run.path, '*') ? "'" : "";
            buffer_format(&list, "%s%s%s%s", named++ ? ", " : "", quote, groups->items[i].run.path, quote);
        }
    }
    if (count > RUNS_NAMED) {
        buffer_format(&list, " and %zu more", count - RUNS_NAMED);
    }
    job_fail(ERROR_INPUT, "it holds %zu separate runs; name one of them: %s", count, buffer_text(&list));
}

static bool is_same_directory(const char *path, const char *given)
{
    const size_t size = strlen(path);
    return strncmp(path, given, size) == 0 && given[size + strspn(given + size, "/")] == '\0';
}

static const struct run_group *choose_run(struct arena *arena, struct load_plan *plan, const run_groups *groups)
{
    size_t counts[RUN_ASIDE + 1] = {0};
    const struct run_group *newest[RUN_ASIDE + 1] = {0};
    const struct run_group *whole = NULL;
    for (size_t i = groups->count; i-- > 0;) {
        const struct run_group *group = &groups->items[i];
        counts[group->standing]++;
        newest[group->standing] = group;
        whole = is_same_directory(group->run.path, plan->path) ? group : whole;
    }
    const enum run_standing standing = counts[RUN_MAIN] ? RUN_MAIN : RUN_ASIDE;
    if (!whole && counts[standing] > 1) {
        refuse_runs(arena, groups, standing, counts[standing]);
    }
    const struct run_group *chosen = whole ? whole : newest[standing];
    for (size_t i = 0; whole && !strchr(plan->path, '*') && i < groups->count; i++) {
        if (&groups->items[i] != whole && groups->items[i].standing == RUN_MAIN) {
            const char *message =
                arena_format(arena, "it also holds another run, which is left out: %s", groups->items[i].run.path);
            VECTOR_PUSH(arena, &plan->notes, (struct load_note){WARNING_OTHER_RUNS, message});
        }
    }
    if (counts[RUN_EARLIER] > 0) {
        const char *message =
            arena_format(arena, "opened the newest recording, %s; name an earlier one to see it, such as %s",
                         chosen->members->path, newest[RUN_EARLIER]->run.path);
        VECTOR_PUSH(arena, &plan->notes, (struct load_note){WARNING_EARLIER_RUNS, message});
    }
    return chosen;
}

void runs_plan(struct arena *arena, struct load_plan *plan, bool is_directory, const char *ranks)
{
    job_stage("Looking for traces");
    struct recordings recordings = is_directory ? runs_search_directory(arena, plan->path, SEARCH_THOROUGHLY)
                                                : runs_search_pattern(arena, plan->path);
    if (recordings.incomplete) {
        job_fail(ERROR_INPUT,
                 "it holds too many files to search; name the trace, or the directory that the profiler wrote");
    }
    const run_groups groups = runs_group(arena, &recordings);
    if (groups.count == 0) {
        job_fail(ERROR_INPUT, "no trace %s; name a trace file, or the directory that the profiler wrote",
                 is_directory ? "was found in this directory" : "matches this pattern");
    }
    const struct run_group *run = choose_run(arena, plan, &groups);
    const bool *chosen = ranks && run->member_count > 1 ? choose_ranks(arena, run, ranks) : NULL;
    plan->is_job = run->member_count > 1;
    for (size_t i = 0; i < run->member_count; i++) {
        const struct recording *member = &run->members[i];
        const struct load_input input = {
            .path = member->path,
            .directory_format = member->is_directory ? member->format : NULL,
            .size_bytes = member->is_directory ? 0 : member->size_bytes,
            .rank = plan->is_job ? member->place.rank : UNKNOWN,
        };
        if (!chosen || chosen[i]) {
            VECTOR_PUSH(arena, &plan->inputs, input);
        }
    }
}
