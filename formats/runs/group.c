/* Sorts what a search found into runs: one form of each recording, its newest cycle, and the ranks that go with it. */
#include "formats/runs/runs.h"

#include "base/path.h"
#include "base/sort.h"
#include "formats/runs/names.h"

#include <stdlib.h>

struct stretch stretch_sorted(struct arena *arena, struct stretch stretch, recording_order *order)
{
    sort_items(arena, stretch.items, stretch.count, sizeof(*stretch.items), order, NULL);
    return stretch;
}

struct stretch stretch_take_equal(struct stretch *rest, recording_order *order)
{
    struct stretch taken = {rest->items, 1};
    while (taken.count < rest->count && order(rest->items, rest->items + taken.count, NULL) == 0) {
        taken.count++;
    }
    *rest = (struct stretch){rest->items + taken.count, rest->count - taken.count};
    return taken;
}

int runs_compare_bytes(struct bytes a, struct bytes b)
{
    const int order = memcmp(a.data, b.data, min_size(a.size, b.size));
    return order ? order : COMPARE_VALUES(a.size, b.size);
}

static int compare_homes(const void *a, const void *b, const void *context)
{
    (void)context;
    return strcmp(((const struct recording *)a)->home, ((const struct recording *)b)->home);
}

int runs_compare_paths(const void *a, const void *b, const void *context)
{
    (void)context;
    return strverscmp(((const struct recording *)a)->path, ((const struct recording *)b)->path);
}

static int compare_stems(const void *a, const void *b, const void *context)
{
    (void)context;
    uint32_t preference = 0;
    return runs_compare_bytes(runs_stem(((const struct recording *)a)->path, &preference),
                              runs_stem(((const struct recording *)b)->path, &preference));
}

static int compare_workers(const void *a, const void *b, const void *context)
{
    const struct bytes first = runs_worker(((const struct recording *)a)->path);
    const struct bytes second = runs_worker(((const struct recording *)b)->path);
    return first.size || second.size ? runs_compare_bytes(first, second) : runs_compare_paths(a, b, context);
}

struct run_group runs_make_group(const struct runs *runs, const struct recording *members, size_t count)
{
    struct recording *copy = ARENA_ARRAY(runs->arena, struct recording, count);
    memcpy(copy, members, count * sizeof(*copy));
    SORT_BY(runs->arena, copy, count, RISING(place.rank));
    struct run run = {.path = count > 1 ? runs_pattern_of(runs, copy, count) : copy->path,
                      .format = copy->format ? copy->format->name : NULL};
    for (size_t i = 0; i < count; i++) {
        run.size_bytes = saturating_add(run.size_bytes, copy[i].size_bytes);
        run.modified_seconds = max_i64(run.modified_seconds, copy[i].modified_seconds);
        run.file_count += copy[i].file_count;
    }
    return (struct run_group){run, RUN_MAIN, JOB_STATED, copy->home, copy, count};
}

static void add_aside(struct runs *runs, const struct recording *recording)
{
    VECTOR_PUSH(runs->arena, &runs->groups, runs_make_group(runs, recording, 1));
    VECTOR_LAST(&runs->groups).standing = RUN_ASIDE;
}

static bool is_format(const struct recording *recording, const char *name)
{
    return strcmp(recording->format->name, name) == 0;
}

/* One run of rocprof may write several formats into its directory. */
static bool is_other_form(const struct recording *recording)
{
    return recording->in_claimed_directory &&
           (is_format(recording, "perfetto") || strstr(recording->format->name, "sqlite") ||
            bytes_starts_with(bytes_of(recording->format->name), "roc"));
}

/* "async_llm" is vLLM's front end, beside the traces of its workers. */
static bool is_aside(const struct recording *recording)
{
    return is_other_form(recording) || strstr(recording->name, ".async_llm.") ||
           is_format(recording, "torch-memory-snapshot") ||
           bytes_starts_with(bytes_of(recording->format->name), "hlo-") || is_format(recording, "oom-log") ||
           is_format(recording, "xprof-table") || is_format(recording, "nsys-csv");
}

/* Keeps one form of each recording, and sets aside what is no trace of its own. */
static struct stretch drop_companions(struct runs *runs, struct stretch all)
{
    bool has_profile = false;
    for (size_t i = 0; i < all.count; i++) {
        has_profile = has_profile || is_format(&all.items[i], "xplane");
    }
    struct stretch kept = {all.items, 0};
    for (struct stretch rest = stretch_sorted(runs->arena, all, compare_stems); rest.count > 0;) {
        const struct stretch forms = stretch_take_equal(&rest, compare_stems);
        struct recording *best = NULL;
        uint32_t lowest = UINT32_MAX;
        for (size_t i = 0; i < forms.count; i++) {
            uint32_t preference = 0;
            runs_stem(forms.items[i].name, &preference);
            best = preference < lowest ? &forms.items[i] : best;
            lowest = preference < lowest ? preference : lowest;
        }
        if (has_profile && !is_format(best, "xplane") &&
            (runs_is_session(best->home) || strstr(best->name, "perfetto_trace.json"))) {
            continue;
        }
        if (is_aside(best)) {
            add_aside(runs, best);
        } else {
            kept.items[kept.count++] = *best;
        }
    }
    return kept;
}

static bool is_named_merged(const struct recording *recording)
{
    struct bytes digits;
    return strcasestr(recording->name, "merged") && !strcasestr(recording->name, "unmerged") &&
           runs_rank_in_name(recording->name, &digits) == UNKNOWN;
}

static bool is_copy_of(const struct recording *merged, const struct recording *rank)
{
    const bool are_timed = merged->capture.start_ns != UNKNOWN && rank->capture.start_ns != UNKNOWN;
    return rank->place.rank != UNKNOWN && !is_named_merged(rank) &&
           (!are_timed ||
            llabs(saturating_subtract(merged->capture.start_ns, rank->capture.start_ns)) <= RUNS_CLOCK_SKEW_NS);
}

/* SGLang and others leave a file that repeats the events of the ranks beside it. */
static struct stretch drop_merged_copies(struct runs *runs, struct stretch all)
{
    struct stretch kept = {ARENA_ARRAY(runs->arena, struct recording, all.count), 0};
    for (size_t i = 0; i < all.count; i++) {
        size_t rank = is_named_merged(&all.items[i]) ? 0 : all.count;
        while (rank < all.count && !is_copy_of(&all.items[i], &all.items[rank])) {
            rank++;
        }
        if (rank < all.count) {
            add_aside(runs, &all.items[i]);
        } else {
            kept.items[kept.count++] = all.items[i];
        }
    }
    return kept;
}

static struct stretch drop_earlier_cycles(struct runs *runs, struct stretch all)
{
    struct stretch earlier = {ARENA_ARRAY(runs->arena, struct recording, all.count), 0};
    struct stretch kept = {all.items, 0};
    for (struct stretch rest = stretch_sorted(runs->arena, all, compare_workers); rest.count > 0;) {
        const struct stretch cycles =
            stretch_sorted(runs->arena, stretch_take_equal(&rest, compare_workers), runs_compare_paths);
        for (size_t i = 0; i + 1 < cycles.count; i++) {
            earlier.items[earlier.count++] = cycles.items[i];
        }
        kept.items[kept.count++] = cycles.items[cycles.count - 1];
    }
    runs_propose_jobs(runs, earlier, RUN_EARLIER);
    return kept;
}

/* The hosts of a job may have written sessions of their own, which the newest one does not hold. */
static bool lies_in_home(const struct run_group *group)
{
    for (size_t i = 0; i < group->member_count && runs_is_session(group->home); i++) {
        if (!bytes_starts_with(bytes_of(group->members[i].path), group->home)) {
            return false;
        }
    }
    return true;
}

static void group_home(struct runs *runs, struct stretch all)
{
    const struct stretch traces = drop_earlier_cycles(runs, drop_merged_copies(runs, drop_companions(runs, all)));
    const size_t first = runs->groups.count;
    runs_propose_jobs(runs, traces, RUN_MAIN);
    struct run_group *only = runs->groups.count == first + 1 ? &runs->groups.items[first] : NULL;
    if (only && only->member_count > 1 && lies_in_home(only)) {
        only->run.path = only->home;
    }
}

static int compare_ages(const void *a, const void *b, const void *context)
{
    (void)context;
    const struct run_group *first = a;
    const struct run_group *second = b;
    int order = COMPARE_VALUES(second->run.modified_seconds, first->run.modified_seconds);
    order = order ? order : COMPARE_VALUES(first->standing, second->standing);
    return order ? order : strverscmp(first->run.path, second->run.path);
}

static int compare_texts(const void *a, const void *b, const void *context)
{
    (void)context;
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

struct runs runs_group(struct arena *arena, struct recordings *recordings)
{
    runs_place_hosts(arena, recordings);
    const struct stretch all = {recordings->readable.items, recordings->readable.count};
    struct runs runs = {.arena = arena,
                        .unreadable = recordings->unreadable,
                        .paths = ARENA_ARRAY(arena, const char *, all.count),
                        .path_count = all.count};
    stretch_sorted(arena, (struct stretch){runs.unreadable.items, runs.unreadable.count}, runs_compare_paths);
    for (size_t i = 0; i < all.count; i++) {
        runs.paths[i] = all.items[i].path;
    }
    sort_items(arena, runs.paths, all.count, sizeof(*runs.paths), compare_texts, NULL);
    for (struct stretch rest = stretch_sorted(arena, all, compare_homes); rest.count > 0;) {
        group_home(&runs, stretch_take_equal(&rest, compare_homes));
    }
    runs_mark_earlier_sessions(&runs);
    sort_items(arena, runs.groups.items, runs.groups.count, sizeof(struct run_group), compare_ages, NULL);
    return runs;
}
