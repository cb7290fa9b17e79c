/* XLA's profiler writes a folder for each session, with one file for each host in it. */
#include "formats/runs/runs.h"

#include "base/path.h"
#include "base/sort.h"
#include "base/strings.h"
#include "formats/runs/names.h"

/* Each host names the session by the second in which it stops, so those of one job can differ by a few. */
#define HOSTS_STOP_WITHIN_NS (5 * RUNS_SECOND_NS)

typedef VECTOR(struct recording *) host_files;

static struct bytes directory_of(const char *session)
{
    return (struct bytes){session, (size_t)(path_base_name(session) - session)};
}

static void add_host_files(struct arena *arena, const recording_vector *recordings, host_files *files)
{
    for (size_t i = 0; i < recordings->count; i++) {
        struct recording *file = &recordings->items[i];
        const bool is_trace = file->format ? strcmp(file->format->name, "xplane") == 0 || strstr(file->name, ".trace.")
                                           : strstr(file->name, ".xplane.pb") || strstr(file->name, ".trace.json");
        if (is_trace && !file->states_rank && runs_is_session(file->home)) {
            VECTOR_PUSH(arena, files, file);
        }
    }
}

static int compare_newest_first(const void *a, const void *b, const void *context)
{
    (void)context;
    return strcmp((*(struct recording *const *)b)->home, (*(struct recording *const *)a)->home);
}

static int compare_names(const void *a, const void *b, const void *context)
{
    (void)context;
    return strverscmp((*(struct recording *const *)a)->name, (*(struct recording *const *)b)->name);
}

static struct bytes host_of(const struct recording *file)
{
    uint32_t preference = 0;
    return runs_stem(file->name, &preference);
}

static bool follows_closely(const char *earlier, const char *later)
{
    const int64_t times[] = {runs_session_time(earlier), runs_session_time(later)};
    return times[0] != UNKNOWN && times[1] != UNKNOWN && times[1] - times[0] <= HOSTS_STOP_WITHIN_NS &&
           bytes_equal(directory_of(earlier), directory_of(later));
}

/* Returns how many of the files, from the first on, are of one job. A host that comes again begins another. */
static size_t count_one_job(struct arena *arena, struct recording *const *files, size_t count)
{
    struct strings *hosts = strings_create(arena);
    size_t taken = 0;
    while (taken < count && (taken == 0 || follows_closely(files[taken]->home, files[0]->home))) {
        size_t end = taken;
        for (; end < count && strcmp(files[end]->home, files[taken]->home) == 0; end++) {
            if (strings_find(hosts, host_of(files[end])) != NO_INDEX && taken > 0) {
                return taken;
            }
        }
        for (; taken < end; taken++) {
            strings_intern(hosts, host_of(files[taken]));
        }
    }
    return taken;
}

/* An unreadable host is counted, so that the others keep their numbers. */
void runs_place_hosts(struct arena *arena, struct recordings *recordings)
{
    struct arena *scratch = arena_create(arena);
    host_files files = {0};
    add_host_files(scratch, &recordings->readable, &files);
    add_host_files(scratch, &recordings->unreadable, &files);
    sort_items(scratch, files.items, files.count, sizeof(*files.items), compare_newest_first, NULL);
    for (size_t first = 0, count = 0; first < files.count; first += count) {
        struct arena *work = arena_create(scratch);
        struct recording **job = files.items + first;
        const char *home = job[0]->home;
        count = count_one_job(work, job, files.count - first);
        sort_items(work, job, count, sizeof(*job), compare_names, NULL);
        struct strings *hosts = strings_create(work);
        for (size_t i = 0; i < count; i++) {
            job[i]->home = home;
            job[i]->place.rank = (int64_t)strings_intern(hosts, host_of(job[i])) - 1;
            job[i]->states_rank = true;
        }
        arena_destroy(work);
    }
    arena_destroy(scratch);
}

/* A session is named by its time, which survives copying better than a file's time does. */
static int compare_sessions(const void *a, const void *b, const void *context)
{
    (void)context;
    const struct run_group *first = a;
    const struct run_group *second = b;
    const int order = runs_compare_bytes(directory_of(first->home), directory_of(second->home));
    const bool first_dated = *path_base_name(first->home) == '2';
    const bool second_dated = *path_base_name(second->home) == '2';
    if (order || first_dated != second_dated) {
        return order ? order : COMPARE_VALUES(second_dated, first_dated);
    }
    const int by_time = first_dated ? 0 : COMPARE_VALUES(second->run.modified_seconds, first->run.modified_seconds);
    return by_time ? by_time : strverscmp(second->home, first->home);
}

void runs_mark_earlier_sessions(struct runs *runs)
{
    const run_groups *groups = &runs->groups;
    sort_items(runs->arena, groups->items, groups->count, sizeof(*groups->items), compare_sessions, NULL);
    const struct run_group *newest = NULL;
    for (size_t i = 0; i < groups->count; i++) {
        struct run_group *group = &groups->items[i];
        if (group->standing != RUN_MAIN || !runs_is_session(group->home)) {
            continue;
        }
        if (!newest || !bytes_equal(directory_of(newest->home), directory_of(group->home))) {
            newest = group;
        } else if (strcmp(newest->home, group->home) != 0) {
            group->standing = RUN_EARLIER;
        }
    }
}
