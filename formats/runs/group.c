/* Files are joined only on evidence, since two runs taken for one job would give wrong numbers. */
#include "formats/runs/runs.h"

#include "base/path.h"
#include "base/sort.h"

/* Recordings that lie next to each other in the sorted array. */
struct stretch {
    struct recording *items;
    size_t count;
};

struct grouping {
    struct arena *arena;
    run_groups groups;
};

static int compare_bytes(struct bytes a, struct bytes b)
{
    const int order = memcmp(a.data, b.data, min_size(a.size, b.size));
    return order ? order : COMPARE_VALUES(a.size, b.size);
}

static int compare_homes(const void *a, const void *b, const void *context)
{
    (void)context;
    return strcmp(((const struct recording *)a)->home, ((const struct recording *)b)->home);
}

static int compare_paths(const void *a, const void *b, const void *context)
{
    (void)context;
    return strverscmp(((const struct recording *)a)->path, ((const struct recording *)b)->path);
}

/* `part` lies in the recording's name; the directory before it is compared too. */
static struct bytes path_up_to(const struct recording *recording, struct bytes part)
{
    return (struct bytes){recording->path, (size_t)(part.data - recording->path) + part.size};
}

static int compare_stems(const void *a, const void *b, const void *context)
{
    (void)context;
    const struct recording *first = a;
    const struct recording *second = b;
    uint32_t preference = 0;
    return compare_bytes(path_up_to(first, runs_stem(first->name, &preference)),
                         path_up_to(second, runs_stem(second->name, &preference)));
}

static int compare_workers(const void *a, const void *b, const void *context)
{
    const struct bytes first = runs_worker(((const struct recording *)a)->name);
    const struct bytes second = runs_worker(((const struct recording *)b)->name);
    if (first.size == 0 || second.size == 0) {
        return first.size || second.size ? COMPARE_VALUES(first.size, second.size) : compare_paths(a, b, context);
    }
    return compare_bytes(path_up_to(a, first), path_up_to(b, second));
}

static int compare_jobs(const void *a, const void *b, const void *context)
{
    (void)context;
    const struct recording *first = a;
    const struct recording *second = b;
    int order = strcmp(first->format->name, second->format->name);
    order = order ? order : COMPARE_VALUES(first->place.rank == UNKNOWN, second->place.rank == UNKNOWN);
    return order ? order : COMPARE_VALUES(first->place.world_size, second->place.world_size);
}

/* Names that differ only in their rank are equal. */
static int compare_templates(const void *a, const void *b, const void *context)
{
    (void)context;
    const char *first = ((const struct recording *)a)->name;
    const char *second = ((const struct recording *)b)->name;
    struct bytes first_digits;
    struct bytes second_digits;
    runs_place_in_name(first, &first_digits);
    runs_place_in_name(second, &second_digits);
    const int order = compare_bytes((struct bytes){first, (size_t)(first_digits.data - first)},
                                    (struct bytes){second, (size_t)(second_digits.data - second)});
    return order ? order : strcmp(first_digits.data + first_digits.size, second_digits.data + second_digits.size);
}

static int compare_ranks(const void *a, const void *b, const void *context)
{
    (void)context;
    return COMPARE_VALUES(((const struct recording *)a)->place.rank, ((const struct recording *)b)->place.rank);
}

static struct stretch sorted(struct grouping *grouping, struct stretch stretch, sort_compare *compare)
{
    sort_items(grouping->arena, stretch.items, stretch.count, sizeof(*stretch.items), compare, NULL);
    return stretch;
}

/* Takes the recordings that equal the first off `rest`, which is sorted that way and not empty. */
static struct stretch take_equal(struct stretch *rest, sort_compare *compare)
{
    struct stretch taken = {rest->items, 1};
    while (taken.count < rest->count && compare(rest->items, rest->items + taken.count, NULL) == 0) {
        taken.count++;
    }
    *rest = (struct stretch){rest->items + taken.count, rest->count - taken.count};
    return taken;
}

static const char *pattern_of(struct arena *arena, struct stretch members)
{
    const struct bytes first = bytes_of(members.items[0].path);
    size_t prefix = first.size;
    size_t suffix = first.size;
    for (size_t i = 1; i < members.count; i++) {
        const struct bytes other = bytes_of(members.items[i].path);
        while (prefix > other.size || memcmp(first.data, other.data, prefix) != 0) {
            prefix--;
        }
        suffix = min_size(suffix, min_size(first.size, other.size) - prefix);
        while (!bytes_ends_with(other, first.data + first.size - suffix)) {
            suffix--;
        }
    }
    return arena_format(arena, "%.*s*%s", (int)prefix, first.data, first.data + first.size - suffix);
}

static void add_group(struct grouping *grouping, struct stretch members, enum run_standing standing)
{
    struct recording *copy = ARENA_ARRAY(grouping->arena, struct recording, members.count);
    memcpy(copy, members.items, members.count * sizeof(*copy));
    struct run run = {.path = members.count > 1 ? pattern_of(grouping->arena, members) : copy->path,
                      .format = copy->format->name};
    for (size_t i = 0; i < members.count; i++) {
        run.size_bytes = saturating_add(run.size_bytes, copy[i].size_bytes);
        run.modified_seconds = max_i64(run.modified_seconds, copy[i].modified_seconds);
        run.file_count += copy[i].file_count;
    }
    VECTOR_PUSH(grouping->arena, &grouping->groups, (struct run_group){run, standing, copy->home, copy, members.count});
}

static void add_each(struct grouping *grouping, struct stretch members, enum run_standing standing)
{
    for (size_t i = 0; i < members.count; i++) {
        add_group(grouping, (struct stretch){&members.items[i], 1}, standing);
    }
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
           is_format(recording, "torch-memory-snapshot") || is_format(recording, "hlo-proto") ||
           is_format(recording, "xprof-table") || is_format(recording, "nsys-csv");
}

/* Keeps one form of each recording, and sets aside what is no trace of its own. */
static struct stretch drop_companions(struct grouping *grouping, struct stretch all)
{
    bool has_profile = false;
    for (size_t i = 0; i < all.count; i++) {
        has_profile = has_profile || is_format(&all.items[i], "xplane");
    }
    struct stretch kept = {all.items, 0};
    for (struct stretch rest = sorted(grouping, all, compare_stems); rest.count > 0;) {
        const struct stretch forms = take_equal(&rest, compare_stems);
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
            add_each(grouping, (struct stretch){best, 1}, RUN_ASIDE);
        } else {
            kept.items[kept.count++] = *best;
        }
    }
    return kept;
}

static struct stretch drop_earlier_cycles(struct grouping *grouping, struct stretch all)
{
    struct stretch kept = {all.items, 0};
    for (struct stretch rest = sorted(grouping, all, compare_workers); rest.count > 0;) {
        const struct stretch cycles = sorted(grouping, take_equal(&rest, compare_workers), compare_paths);
        add_each(grouping, (struct stretch){cycles.items, cycles.count - 1}, RUN_EARLIER);
        kept.items[kept.count++] = cycles.items[cycles.count - 1];
    }
    return kept;
}

static bool add_if_job(struct grouping *grouping, struct stretch members)
{
    sorted(grouping, members, compare_ranks);
    for (size_t i = 1; i < members.count; i++) {
        if (members.items[i].place.rank == members.items[i - 1].place.rank) {
            return false;
        }
    }
    add_group(grouping, members, RUN_MAIN);
    return true;
}

static void add_jobs(struct grouping *grouping, struct stretch alike)
{
    if (add_if_job(grouping, alike)) {
        return;
    }
    for (struct stretch rest = sorted(grouping, alike, compare_templates); rest.count > 0;) {
        const struct stretch named_alike = take_equal(&rest, compare_templates);
        if (!add_if_job(grouping, named_alike)) {
            add_each(grouping, named_alike, RUN_MAIN);
        }
    }
}

static void group_home(struct grouping *grouping, struct stretch all)
{
    const char *home = all.items->home;
    const struct stretch traces = drop_earlier_cycles(grouping, drop_companions(grouping, all));
    const size_t first = grouping->groups.count;
    if (runs_is_session(home) && traces.count > 1) {
        sorted(grouping, traces, compare_paths);
        for (size_t i = 0; i < traces.count; i++) {
            traces.items[i].place = (struct job_place){(int64_t)i, UNKNOWN};
        }
    }
    for (struct stretch rest = sorted(grouping, traces, compare_jobs); rest.count > 0;) {
        add_jobs(grouping, take_equal(&rest, compare_jobs));
    }
    if (grouping->groups.count == first + 1 && grouping->groups.items[first].member_count > 1) {
        grouping->groups.items[first].run.path = home;
    }
}

static struct bytes directory_of_session(const struct run_group *group)
{
    return (struct bytes){group->home, (size_t)(path_base_name(group->home) - group->home)};
}

/* A session is named by its time, which survives copying better than a file's time does. */
static int compare_sessions(const void *a, const void *b, const void *context)
{
    (void)context;
    const struct run_group *first = a;
    const struct run_group *second = b;
    const int order = compare_bytes(directory_of_session(first), directory_of_session(second));
    const bool first_dated = *path_base_name(first->home) == '2';
    const bool second_dated = *path_base_name(second->home) == '2';
    if (order || first_dated != second_dated) {
        return order ? order : COMPARE_VALUES(second_dated, first_dated);
    }
    const int by_time = first_dated ? 0 : COMPARE_VALUES(second->run.modified_seconds, first->run.modified_seconds);
    return by_time ? by_time : strverscmp(second->home, first->home);
}

static void mark_earlier_sessions(struct grouping *grouping)
{
    const run_groups *groups = &grouping->groups;
    sort_items(grouping->arena, groups->items, groups->count, sizeof(*groups->items), compare_sessions, NULL);
    const struct run_group *newest = NULL;
    for (size_t i = 0; i < groups->count; i++) {
        struct run_group *group = &groups->items[i];
        if (group->standing != RUN_MAIN || !runs_is_session(group->home)) {
            continue;
        }
        if (!newest || !bytes_equal(directory_of_session(newest), directory_of_session(group))) {
            newest = group;
        } else if (strcmp(newest->home, group->home) != 0) {
            group->standing = RUN_EARLIER;
        }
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

run_groups runs_group(struct arena *arena, struct recordings *recordings)
{
    struct grouping grouping = {.arena = arena};
    const struct stretch all = {recordings->items, recordings->count};
    for (struct stretch rest = sorted(&grouping, all, compare_homes); rest.count > 0;) {
        group_home(&grouping, take_equal(&rest, compare_homes));
    }
    mark_earlier_sessions(&grouping);
    sort_items(arena, grouping.groups.items, grouping.groups.count, sizeof(struct run_group), compare_ages, NULL);
    return grouping.groups;
}
