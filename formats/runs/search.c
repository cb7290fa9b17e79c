/* Walks a tree breadth first, so that what lies near the top is found before the search is given up. */
#include "formats/runs/runs.h"

#include "base/job.h"
#include "base/path.h"
#include "base/tokens.h"
#include "formats/detect.h"

#include <errno.h>
#include <glob.h>
#include <sys/stat.h>
#include <time.h>

enum { DEEPEST_LEVEL = 6, MOST_ENTRIES = 100000, MOST_IN_VAIN = 2000, QUICK_SEARCH_MILLISECONDS = 1500 };
enum { LARGEST_READ_FOR_RANK = 16 << 20 };

struct folder {
    const char *path;
    uint32_t level;
    const struct format *claimed_by; /* this folder, or else its parent */
};

struct search {
    struct arena *arena;
    struct arena *scratch;
    enum search_effort effort;
    int64_t deadline;
    size_t entries;
    size_t opened; /* files and folders */
    VECTOR(struct folder) folders;
    struct recordings found;
    struct recording candidate;
};

typedef VECTOR(const char *) path_vector;

static int64_t milliseconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static bool must_give_up(struct search *search)
{
    job_check();
    if (search->entries > MOST_ENTRIES || search->opened > MOST_IN_VAIN + 4 * search->found.count ||
        (search->effort == SEARCH_QUICKLY && milliseconds_now() > search->deadline)) {
        search->found.incomplete = true;
    }
    return search->found.incomplete;
}

/* What cannot be read is no recording, and no reason to stop looking. */
static void attempt(struct search *search, job_work *work)
{
    struct error error;
    search->scratch = arena_create(search->arena);
    const bool done = job_run(NULL, work, search, &error);
    arena_destroy(search->scratch);
    if (!done && (error.code == ERROR_CANCELLED || error.code == ERROR_MEMORY)) {
        job_fail_again(&error);
    }
}

static struct bytes read_tail(struct arena *arena, struct source *source)
{
    char *text = arena_resize(arena, NULL, 2, SOURCE_HEAD_BYTES);
    size_t size = source_read(source, text, (size_t)2 * SOURCE_HEAD_BYTES);
    while (size == (size_t)2 * SOURCE_HEAD_BYTES) {
        memcpy(text, text + SOURCE_HEAD_BYTES, SOURCE_HEAD_BYTES);
        size = SOURCE_HEAD_BYTES + source_read(source, text + SOURCE_HEAD_BYTES, SOURCE_HEAD_BYTES);
    }
    return (struct bytes){text, size};
}

static void examine_file(void *context)
{
    struct search *search = context;
    struct recording *file = &search->candidate;
    struct source *source = source_peek(search->scratch, file->path);
    const struct bytes head = source_head(source);
    const struct detection detection = detect_file(head);
    if (detection.match == MATCH_NONE ||
        (detection.match == MATCH_WEAK && (detect_foreign(head) || !strstr(file->name, "trace")))) {
        return;
    }
    file->format = detection.format;
    if (file->format->find_place) {
        file->place = file->format->find_place(head);
        /* A file that went through another JSON library may state its rank last. */
        if (file->place.rank == UNKNOWN && search->effort == SEARCH_THOROUGHLY && head.size == SOURCE_HEAD_BYTES &&
            file->size_bytes <= LARGEST_READ_FOR_RANK && strpbrk(file->name, "0123456789")) {
            file->place = file->format->find_place(read_tail(search->scratch, source));
        }
    }
}

static void examine_directory(void *context)
{
    struct search *search = context;
    search->candidate.format = detect_directory(search->scratch, search->candidate.path);
}

static void start_candidate(struct search *search, const char *path)
{
    search->candidate = (struct recording){.path = path, .name = path_base_name(path), .place = {UNKNOWN, UNKNOWN}};
}

static void count_file(struct recording *recording, const struct stat *status)
{
    recording->size_bytes = saturating_add(recording->size_bytes, status->st_size);
    recording->modified_seconds = max_i64(recording->modified_seconds, status->st_mtime);
    recording->file_count++;
}

/* Ranks may have a file each, or a folder each. */
static void add_recording(struct search *search, struct recording recording, bool may_be_in_rank_folder)
{
    struct bytes digits;
    recording.home = path_directory(search->arena, recording.path);
    /* Where a format can state a rank and does not, a host's name may well be that of an unrelated run. */
    int64_t (*const rank_in)(const char *, struct bytes *) =
        recording.format->find_place ? runs_rank_in_name : runs_place_in_name;
    const char *folder = path_base_name(recording.home);
    int64_t rank = rank_in(recording.name, &digits);
    if (may_be_in_rank_folder && runs_place_in_name(folder, &digits) != UNKNOWN) {
        recording.home = path_directory(search->arena, recording.home);
        rank = rank == UNKNOWN ? rank_in(folder, &digits) : rank;
    }
    recording.place.rank = recording.place.rank == UNKNOWN ? rank : recording.place.rank;
    VECTOR_PUSH(search->arena, &search->found, recording);
}

static void consider_file(struct search *search, const char *path, const struct stat *status, struct folder folder)
{
    start_candidate(search, path);
    count_file(&search->candidate, status);
    search->candidate.in_claimed_directory = folder.claimed_by != NULL;
    if (status->st_size > 0 && !runs_is_never_trace(search->candidate.name)) {
        attempt(search, examine_file);
        search->opened += !folder.claimed_by;
    }
    if (search->candidate.format && search->candidate.format != folder.claimed_by) {
        add_recording(search, search->candidate, folder.level > 0);
    }
}

static path_vector list_folder(struct search *search, struct folder folder)
{
    path_vector paths = {0};
    struct arena *scratch = arena_create(search->arena);
    DIR *directory = path_open_directory(scratch, folder.path);
    if (!directory && folder.level == 0) {
        char text[128];
        job_fail(ERROR_INPUT, "cannot list it: %s; check the path", strerror_r(errno, text, sizeof(text)));
    }
    const char *slash = strcmp(folder.path, "/") == 0 ? "" : "/";
    for (const char *name; (name = path_next_name(directory)) && !must_give_up(search);) {
        search->entries++;
        const char *path = arena_format(search->arena, "%s%s%s", folder.path, slash, name);
        VECTOR_PUSH(search->arena, &paths, path);
    }
    arena_destroy(scratch);
    return paths;
}

static bool is_worth_entering(const char *path)
{
    return !bytes_is_any(bytes_of(path_base_name(path)), ANY_OF("node_modules", "site-packages", "__pycache__"));
}

/* XProf leaves HLO files beside a profile, and these must not claim its directory. */
static bool holds_profile(const path_vector *paths)
{
    for (size_t i = 0; i < paths->count; i++) {
        if (strstr(path_base_name(paths->items[i]), ".xplane.pb")) {
            return true;
        }
    }
    return false;
}

static void search_folder(struct search *search, struct folder folder)
{
    const path_vector paths = list_folder(search, folder);
    search->opened++;
    start_candidate(search, folder.path);
    if (!holds_profile(&paths)) {
        attempt(search, examine_directory);
    }
    struct recording whole = search->candidate;
    const bool is_own_recording = whole.format && whole.format != folder.claimed_by;
    /* One pass of rocprofv3 keeps its files in a folder for each host. */
    const bool is_pass = !whole.format && bytes_starts_with(bytes_of(whole.name), "pmc_");
    folder.claimed_by = is_pass ? folder.claimed_by : whole.format;
    for (size_t i = 0; i < paths.count && !must_give_up(search); i++) {
        struct stat status;
        if (stat(paths.items[i], &status) != 0) {
            continue;
        }
        if (S_ISREG(status.st_mode)) {
            count_file(&whole, &status);
            consider_file(search, paths.items[i], &status, folder);
        } else if (S_ISDIR(status.st_mode) && folder.level < DEEPEST_LEVEL && is_worth_entering(paths.items[i]) &&
                   lstat(paths.items[i], &status) == 0 && !S_ISLNK(status.st_mode)) {
            VECTOR_PUSH(search->arena, &search->folders,
                        (struct folder){paths.items[i], folder.level + 1, folder.claimed_by});
        }
    }
    if (is_own_recording) {
        whole.is_directory = true;
        add_recording(search, whole, false);
    }
}

struct recordings runs_search_directory(struct arena *arena, const char *directory, enum search_effort effort)
{
    struct search search = {
        .arena = arena, .effort = effort, .deadline = milliseconds_now() + QUICK_SEARCH_MILLISECONDS};
    struct bytes top = bytes_of(directory);
    while (top.size > 1 && bytes_ends_with(top, "/")) {
        top.size--;
    }
    VECTOR_PUSH(arena, &search.folders, (struct folder){arena_copy(arena, top), 0, NULL});
    for (size_t i = 0; i < search.folders.count && !must_give_up(&search); i++) {
        search_folder(&search, search.folders.items[i]);
    }
    return search.found;
}

static void free_matches(void *matches)
{
    globfree(matches);
}

struct recordings runs_search_pattern(struct arena *arena, const char *pattern)
{
    struct search search = {.arena = arena, .effort = SEARCH_THOROUGHLY};
    glob_t *matches = ARENA_NEW(arena, glob_t);
    if (glob(pattern, 0, NULL, matches) != 0) {
        return search.found;
    }
    arena_defer(arena, free_matches, matches);
    for (size_t i = 0; i < matches->gl_pathc; i++) {
        struct stat status;
        if (stat(matches->gl_pathv[i], &status) == 0 && S_ISREG(status.st_mode)) {
            consider_file(&search, matches->gl_pathv[i], &status, (struct folder){.level = 1});
        }
    }
    return search.found;
}
