/* Proposes which files may be the ranks of one job, from their names and their first bytes. */
#include "formats/runs/runs.h"

#include "base/path.h"
#include "base/sort.h"
#include "base/tokens.h"
#include "formats/runs/names.h"

/* Numbers that all lie above this are process ids or times, and no ranks. */
enum { HIGHEST_FIRST_RANK = 1023 };

/* Files that are no single job are cut apart at pauses of these lengths, each shorter one only where it must be. */
static const int64_t pauses_ns[] = {RUNS_CLOCK_SKEW_NS, RUNS_RESTART_NS / 2, RUNS_SECOND_NS / 5};

struct proposing {
    struct runs *runs;
    struct arena *scratch;
    enum run_standing standing;
};

static int compare_kinds(const void *a, const void *b, const void *context)
{
    (void)context;
    const struct recording *first = a;
    const struct recording *second = b;
    int order = strcmp(first->format->name, second->format->name);
    order = order ? order : COMPARE_VALUES(first->place.rank == UNKNOWN, second->place.rank == UNKNOWN);
    return order ? order : COMPARE_VALUES(first->place.world_size, second->place.world_size);
}

static int compare_series(const void *a, const void *b, const void *context)
{
    (void)context;
    return strcmp(((const struct recording *)a)->series, ((const struct recording *)b)->series);
}

static int compare_starts(const void *a, const void *b, const void *context)
{
    (void)context;
    return COMPARE_VALUES(((const struct recording *)a)->capture.start_ns,
                          ((const struct recording *)b)->capture.start_ns);
}

/* The path without what tells the ranks of one job apart: the rank, where the name has one, and else any number. */
static const char *series_of(struct arena *arena, const struct recording *file)
{
    if (file->place.rank == UNKNOWN) {
        const char *host = file->capture.host ? strstr(file->name, file->capture.host) : NULL;
        return runs_shape(arena, !host ? file->path
                                       : arena_format(arena, "%.*s%s", (int)(host - file->path), file->path,
                                                      host + strlen(file->capture.host)));
    }
    const struct bytes worker = runs_worker(file->path);
    const char *path = worker.size ? arena_copy(arena, worker) : file->path;
    const char *name = path_base_name(path);
    struct bytes digits;
    if (runs_place_in_name(name, &digits) == UNKNOWN) {
        const char *folder = path_directory(arena, path);
        return runs_place_in_name(path_base_name(folder), &digits) == UNKNOWN
                   ? path
                   : arena_format(arena, "%.*s%s/%s", (int)(digits.data - folder), folder, digits.data + digits.size,
                                  name);
    }
    return arena_format(arena, "%.*s%s", (int)(digits.data - path), path, digits.data + digits.size);
}

/* Sorts them. Unknown values never count as the same. */
static bool has_repeats(struct arena *scratch, int64_t *values, size_t count)
{
    sort_integers(scratch, values, count);
    for (size_t i = 1; i < count; i++) {
        if (values[i] == values[i - 1] && values[i] != UNKNOWN) {
            return true;
        }
    }
    return false;
}

static bool repeats(struct arena *scratch, struct stretch files, bool a_process)
{
    int64_t *values = ARENA_ARRAY(scratch, int64_t, files.count);
    for (size_t i = 0; i < files.count; i++) {
        values[i] = a_process ? files.items[i].capture.process : files.items[i].place.rank;
    }
    return has_repeats(scratch, values, files.count);
}

/* Some of a job's ranks include the first, or follow each other. A LoRA rank or a batch size does neither. */
static enum job_reason reason_of(struct stretch files)
{
    int64_t lowest = INT64_MAX;
    int64_t highest = 0;
    bool is_stated = true;
    for (size_t i = 0; i < files.count; i++) {
        lowest = min_i64(lowest, files.items[i].place.rank);
        highest = max_i64(highest, files.items[i].place.rank);
        is_stated &= files.items[i].states_rank;
    }
    const bool look_like_ranks = lowest == 0 || (lowest > 0 && (size_t)(highest - lowest) < files.count);
    return is_stated ? JOB_STATED : look_like_ranks ? JOB_BY_NAMES : JOB_BY_NUMBERS;
}

/* Takes the next number off a name; UNKNOWN when there is none. */
static int64_t take_number(const char **name)
{
    *name += strcspn(*name, RUNS_DIGITS);
    const struct bytes digits = {*name, strspn(*name, RUNS_DIGITS)};
    *name += digits.size;
    return bytes_first_number(digits);
}

/* One for each file, or NULL. `lowest` is UNKNOWN then. */
struct numbering {
    const int64_t *ranks;
    int64_t lowest;
};

/* Of the numbers that differ in every name, those that begin lowest are the ranks. */
static struct numbering number_by_names(struct arena *scratch, struct stretch files)
{
    const char **rests = ARENA_ARRAY(scratch, const char *, files.count);
    int64_t *sorted = ARENA_ARRAY(scratch, int64_t, files.count);
    for (size_t i = 0; i < files.count; i++) {
        rests[i] = files.items[i].name;
    }
    struct numbering best = {NULL, UNKNOWN};
    while (*rests[0]) {
        int64_t *numbers = ARENA_ARRAY(scratch, int64_t, files.count);
        for (size_t i = 0; i < files.count; i++) {
            sorted[i] = numbers[i] = take_number(&rests[i]);
        }
        if (!has_repeats(scratch, sorted, files.count) && sorted[0] != UNKNOWN &&
            sorted[0] <= (best.ranks ? best.lowest : HIGHEST_FIRST_RANK)) {
            best = (struct numbering){numbers, sorted[0]};
        }
    }
    return best;
}

static void add_group(const struct proposing *proposing, struct stretch files, enum job_reason reason)
{
    struct runs *runs = proposing->runs;
    VECTOR_PUSH(runs->arena, &runs->groups, runs_make_group(runs, files.items, files.count));
    VECTOR_LAST(&runs->groups).standing = proposing->standing;
    VECTOR_LAST(&runs->groups).reason = reason;
}

static void add_each(const struct proposing *proposing, struct stretch files)
{
    for (size_t i = 0; i < files.count; i++) {
        add_group(proposing, (struct stretch){&files.items[i], 1}, JOB_STATED);
    }
}

/* Files whose names have no ranks are worth reading together when their numbers begin at 0, or else when they are of
 * one time and of different processes. Ranks in containers of their own may all have one process id. */
static bool add_if_job(const struct proposing *proposing, struct stretch files, bool are_timed)
{
    if (files.items->place.rank != UNKNOWN || files.count == 1) {
        const bool is_job = !repeats(proposing->scratch, files, false);
        if (is_job) {
            add_group(proposing, files, reason_of(files));
        }
        return is_job;
    }
    const struct numbering numbering = number_by_names(proposing->scratch, files);
    if (numbering.lowest != 0 && (!are_timed || repeats(proposing->scratch, files, true))) {
        return false;
    }
    if (!numbering.ranks) {
        stretch_sorted(proposing->scratch, files, runs_compare_paths);
    }
    for (size_t i = 0; i < files.count; i++) {
        files.items[i].place.rank = numbering.ranks ? numbering.ranks[i] : (int64_t)i;
        files.items[i].is_counted = !numbering.ranks;
    }
    add_group(proposing, files, JOB_BY_NUMBERS);
    return true;
}

static int64_t end_of(const struct capture *capture)
{
    return saturating_add(capture->start_ns, max_i64(capture->duration_ns, 0));
}

/* The files are in the order of their starts. */
static bool may_be_simultaneous(struct stretch files)
{
    const struct capture *last = &files.items[files.count - 1].capture;
    for (size_t i = 0; i < files.count; i++) {
        const struct capture *capture = &files.items[i].capture;
        const bool on_one_host = capture->host && last->host && strcmp(capture->host, last->host) == 0;
        if (saturating_subtract(last->start_ns, end_of(capture)) >
            (on_one_host ? RUNS_RESTART_NS : RUNS_CLOCK_SKEW_NS)) {
            return false;
        }
    }
    return true;
}

/* It calls itself once for each of pauses_ns at most. */
static void add_by_time(const struct proposing *proposing, struct stretch files, size_t pause)
{
    stretch_sorted(proposing->scratch, files, compare_starts);
    const bool are_timed = files.items->capture.start_ns != UNKNOWN;
    if ((!are_timed || may_be_simultaneous(files)) && add_if_job(proposing, files, are_timed)) {
        return;
    }
    if (!are_timed || pause == COUNT_OF(pauses_ns)) {
        add_each(proposing, files);
    } else {
        for (size_t first = 0, end = 1; first < files.count; end++) {
            if (end == files.count || saturating_subtract(files.items[end].capture.start_ns,
                                                          files.items[end - 1].capture.start_ns) > pauses_ns[pause]) {
                add_by_time(proposing, (struct stretch){files.items + first, end - first}, pause + 1);
                first = end;
            }
        }
    }
}

/* The time of an early event is too rough to part ranks that say that they are such: reading them will tell. */
static bool add_if_ranks(const struct proposing *proposing, struct stretch files)
{
    return reason_of(files) != JOB_BY_NUMBERS && add_if_job(proposing, files, false);
}

static bool has_one_rank(struct stretch files)
{
    size_t same = 1;
    while (same < files.count && files.items[same].place.rank == files.items->place.rank) {
        same++;
    }
    return same == files.count;
}

static void add_of_one_kind(const struct proposing *proposing, struct stretch alike)
{
    if (add_if_ranks(proposing, alike)) {
        return;
    }
    for (size_t i = 0; i < alike.count; i++) {
        alike.items[i].series = series_of(proposing->scratch, &alike.items[i]);
    }
    /* Ranks that are named after their processes are in no series. */
    struct stretch loose = {alike.items, 0};
    for (struct stretch rest = stretch_sorted(proposing->scratch, alike, compare_series); rest.count > 0;) {
        const struct stretch series = stretch_take_equal(&rest, compare_series);
        if (series.items->states_rank && has_one_rank(series)) {
            memmove(loose.items + loose.count, series.items, series.count * sizeof(*series.items));
            loose.count += series.count;
        } else if (!add_if_ranks(proposing, series)) {
            add_by_time(proposing, series, 0);
        }
    }
    if (loose.count > 0) {
        add_by_time(proposing, loose, 0);
    }
}

void runs_propose_jobs(struct runs *runs, struct stretch traces, enum run_standing standing)
{
    const struct proposing proposing = {runs, arena_create(runs->arena), standing};
    for (struct stretch rest = stretch_sorted(proposing.scratch, traces, compare_kinds); rest.count > 0;) {
        add_of_one_kind(&proposing, stretch_take_equal(&rest, compare_kinds));
    }
    arena_destroy(proposing.scratch);
}
