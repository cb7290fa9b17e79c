/* Walks a tree breadth first, so that what lies near the top is found before the search is given up. */
#include "formats/runs/runs.h"

#include "base/clock.h"
#include "base/job.h"
#include "base/parallel.h"
#include "base/path.h"
#include "base/tokens.h"
#include "formats/detect.h"
#include "formats/runs/names.h"

#include <errno.h>
#include <glob.h>
#include <sys/stat.h>
#include <unistd.h>

enum { DEEPEST_LEVEL = 6, MOST_ENTRIES = 100000, MOST_IN_VAIN = 2000, QUICK_SEARCH_MILLISECONDS = 1500 };

/* So many entries are examined side by side, and the search cannot be given up in between. */
enum { ENTRIES_AT_ONCE = 32 };

/* The largest file that is read to its end to learn its rank or its time, in each kind of search. */
static const int64_t largest_read_bytes[] = {[SEARCH_QUICKLY] = 1 << 20, [SEARCH_THOROUGHLY] = 16 << 20};

struct folder {
    const char *path;
    uint32_t level;
    const struct format *claimed_by; /* this folder, or else its parent */
};

struct search {
    struct arena *arena;
    enum search_effort effort;
    int64_t deadline;
    size_t entries;
    size_t opened; /* files and folders */
    VECTOR(struct folder) folders;
    struct recordings found;
};

/* A look at one path, which may run on any thread. */
struct examination {
    struct arena *arena; /* of the candidate's texts */
    struct arena *scratch;
    enum search_effort effort;
    struct folder folder; /* that it lies in */
    struct recording candidate;
    struct stat status;
    int failure;     /* the errno of stat, or 0 */
    bool is_ignored; /* by its name */
};

typedef VECTOR(const char *) path_vector;

static bool must_give_up(struct search *search)
{
    job_check();
    if (search->entries > MOST_ENTRIES || search->opened > MOST_IN_VAIN + 4 * search->found.readable.count ||
        (search->effort == SEARCH_QUICKLY && monotonic_ms() > search->deadline)) {
        search->found.incomplete = true;
    }
    return search->found.incomplete;
}

/* What cannot be read is no recording, and no reason to stop looking. */
static void attempt(struct examination *examination, job_work *work)
{
    struct error error;
    examination->scratch = arena_create(examination->arena);
    const bool done = job_run(NULL, work, examination, &error);
    arena_destroy(examination->scratch);
    if (!done && (error.code == ERROR_CANCELLED || error.code == ERROR_MEMORY)) {
        job_fail_again(&error);
    }
    if (!done && !examination->candidate.format) {
        examination->candidate.fault = arena_copy(examination->arena, bytes_of(error.message));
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

static void examine_trace(struct examination *examination, struct source *source)
{
    struct recording *file = &examination->candidate;
    const struct bytes head = source_head(source);
    const bool is_small = file->size_bytes <= largest_read_bytes[examination->effort];
    if (file->format->find_place) {
        file->place = file->format->find_place(head);
    }
    if (file->format->find_capture &&
        (is_small || !file->format->capture_needs_seeking || !runs_is_compressed(file->name))) {
        struct capture capture = file->capture;
        file->format->find_capture(examination->scratch, source, &capture);
        capture.host = capture.host && *capture.host ? arena_copy(examination->arena, bytes_of(capture.host)) : NULL;
        file->capture = capture;
    }
    /* A file that went through another JSON library may state its rank last. */
    if (file->format->find_place && file->place.rank == UNKNOWN && head.size == SOURCE_HEAD_BYTES && is_small &&
        strpbrk(file->name, RUNS_DIGITS)) {
        file->place = file->format->find_place(read_tail(examination->scratch, source));
    }
    file->states_rank = file->place.rank != UNKNOWN;
}

static void examine_file(void *context)
{
    struct examination *examination = context;
    struct recording *file = &examination->candidate;
    struct source *source = source_peek(examination->scratch, file->path);
    if (bytes_is(runs_ending(file->name), ".json")) {
        source_drop_start(source, detect_log_lines(source_head(source)));
    }
    const struct bytes head = source_head(source);
    const struct detection detection = detect_file(head);
    if (detection.match > MATCH_WEAK ||
        (detection.match == MATCH_WEAK && !detect_foreign(head) && strstr(file->name, "trace"))) {
        file->format = detection.format;
        examine_trace(examination, source);
    } else if (head.size < SOURCE_HEAD_BYTES && source_damage(source)) {
        job_fail(ERROR_INPUT, "%s; copy or record it again", source_damage(source));
    } else {
        file->fault = detect_explain(head, file->path);
        file->holds_other_data = detect_other_data(head);
    }
}

static void examine_directory(void *context)
{
    struct examination *examination = context;
    examination->candidate.format = detect_directory(examination->scratch, examination->candidate.path);
}

static struct recording candidate_at(const char *path)
{
    return (struct recording){
        .path = path,
        .name = path_base_name(path),
        .place = {UNKNOWN, UNKNOWN},
        .capture = {UNKNOWN, UNKNOWN, UNKNOWN},
    };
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
        recording.format && recording.format->find_place ? runs_rank_in_name : runs_place_in_name;
    const char *folder = path_base_name(recording.home);
    int64_t rank = rank_in(recording.name, &digits);
    if (may_be_in_rank_folder && runs_place_in_name(folder, &digits) != UNKNOWN) {
        recording.home = path_directory(search->arena, recording.home);
        rank = rank == UNKNOWN ? rank_in(folder, &digits) : rank;
    }
    recording.place.rank = recording.place.rank == UNKNOWN ? rank : recording.place.rank;
    recording_vector *list = recording.format ? &search->found.readable : &search->found.unreadable;
    VECTOR_PUSH(search->arena, list, recording);
}

/* For a path that cannot be followed, and for a folder that gives nothing. */
static void add_unreachable(struct search *search, const char *path, struct folder parent, const char *fault)
{
    struct recording candidate = candidate_at(path);
    struct stat status;
    if (lstat(path, &status) == 0) {
        candidate.modified_seconds = status.st_mtime;
        candidate.is_directory = !S_ISREG(status.st_mode) && runs_ending(candidate.name).size == 0;
    }
    candidate.fault = fault;
    candidate.in_claimed_directory = parent.claimed_by != NULL;
    add_recording(search, candidate, parent.level > 0 && !candidate.is_directory);
}

static const char *describe_errno(struct arena *arena, const char *action, int number)
{
    char text[128];
    return arena_format(arena, "cannot %s it: %s; check the path", action, strerror_r(number, text, sizeof(text)));
}

static void examine_entry(void *context, size_t index)
{
    struct examination *examination = (struct examination *)context + index;
    struct recording *file = &examination->candidate;
    examination->failure = stat(file->path, &examination->status) == 0 ? 0 : errno;
    if (examination->failure || !S_ISREG(examination->status.st_mode)) {
        return;
    }
    const struct format *claimed_by = examination->folder.claimed_by;
    count_file(file, &examination->status);
    file->in_claimed_directory = claimed_by != NULL;
    examination->is_ignored =
        runs_is_never_trace(file->name) || (claimed_by && claimed_by->owns_name && claimed_by->owns_name(file->name));
    if (file->size_bytes == 0) {
        file->fault = detect_explain(BYTES(""), file->path);
    } else if (!examination->is_ignored) {
        attempt(examination, examine_file);
    }
}

/* The paths of one folder, of which those from `first` up to `end` have been examined. */
struct entries {
    struct arena *arena;
    struct folder folder;
    const char *const *paths;
    size_t count;
    size_t first;
    size_t end;
    struct examination examined[ENTRIES_AT_ONCE];
};

/* Ask for the entries in order. Each lasts until the next is asked for. */
static const struct examination *examined_entry(const struct search *search, struct entries *entries, size_t index)
{
    if (index == entries->end) {
        arena_clear(entries->arena);
        entries->first = index;
        entries->end = min_size(index + parallel_part_size(ENTRIES_AT_ONCE), entries->count);
        for (size_t i = index; i < entries->end; i++) {
            entries->examined[i - index] = (struct examination){
                .arena = arena_create(entries->arena),
                .effort = search->effort,
                .folder = entries->folder,
                .candidate = candidate_at(entries->paths[i]),
            };
        }
        parallel_run(entries->end - index, examine_entry, entries->examined);
    }
    return &entries->examined[index - entries->first];
}

static const char *kept_text(const struct search *search, const char *text)
{
    return text ? arena_copy(search->arena, bytes_of(text)) : NULL;
}

/* Adds the entry if it is a file or cannot be reached. True when it is a folder instead. */
static bool take_entry(struct search *search, const struct examination *examination)
{
    const struct folder folder = examination->folder;
    struct recording file = examination->candidate;
    if (examination->failure) {
        add_unreachable(search, file.path, folder, describe_errno(search->arena, "open", examination->failure));
        return false;
    }
    if (S_ISREG(examination->status.st_mode) && !examination->is_ignored) {
        search->opened += file.size_bytes > 0 && !folder.claimed_by;
        file.fault = kept_text(search, file.fault);
        file.capture.host = kept_text(search, file.capture.host);
        if (!file.format || file.format != folder.claimed_by) {
            add_recording(search, file, folder.level > 0);
        }
    }
    return S_ISDIR(examination->status.st_mode);
}

static path_vector list_folder(struct search *search, struct folder folder)
{
    path_vector paths = {0};
    struct arena *scratch = arena_create(search->arena);
    DIR *directory = path_open_directory(scratch, folder.path);
    const char *fault = directory ? "the folder is empty; let the profiler finish, and check that the disk was not full"
                                  : describe_errno(search->arena, "list", errno);
    if (!directory && folder.level == 0) {
        job_fail(ERROR_INPUT, "%s", fault);
    }
    const char *slash = strcmp(folder.path, "/") == 0 ? "" : "/";
    for (const char *name; (name = path_next_name(directory)) && !must_give_up(search);) {
        search->entries++;
        const char *path = arena_format(search->arena, "%s%s%s", folder.path, slash, name);
        VECTOR_PUSH(search->arena, &paths, path);
    }
    arena_destroy(scratch);
    if (paths.count == 0 && folder.level > 0 && !search->found.incomplete) {
        add_unreachable(search, folder.path, folder, fault);
    }
    return paths;
}

/* A link such as "latest" would show a run twice, but one to a rank's folder is the only way to that rank. */
static bool is_worth_entering(const char *path)
{
    const char *name = path_base_name(path);
    struct stat status;
    struct bytes digits;
    return !bytes_is_any(bytes_of(name), ANY_OF("node_modules", "site-packages", "__pycache__")) &&
           lstat(path, &status) == 0 && (!S_ISLNK(status.st_mode) || runs_place_in_name(name, &digits) != UNKNOWN);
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
    struct examination itself = {.arena = search->arena, .candidate = candidate_at(folder.path)};
    if (!holds_profile(&paths)) {
        attempt(&itself, examine_directory);
    }
    struct recording whole = itself.candidate;
    const bool is_own_recording = whole.format && whole.format != folder.claimed_by;
    /* One pass of rocprofv3 keeps its files in a folder for each host. */
    const bool is_pass = !whole.format && bytes_starts_with(bytes_of(whole.name), "pmc_");
    folder.claimed_by = is_pass ? folder.claimed_by : whole.format;
    struct entries entries = {arena_create(search->arena), folder, paths.items, paths.count};
    for (size_t i = 0; i < paths.count && !must_give_up(search); i++) {
        const struct examination *entry = examined_entry(search, &entries, i);
        const char *path = entry->candidate.path;
        if (entry->candidate.file_count) {
            count_file(&whole, &entry->status);
        }
        if (take_entry(search, entry) && folder.level < DEEPEST_LEVEL && is_worth_entering(path)) {
            VECTOR_PUSH(search->arena, &search->folders, (struct folder){path, folder.level + 1, folder.claimed_by});
        }
    }
    arena_destroy(entries.arena);
    if (is_own_recording) {
        whole.is_directory = true;
        add_recording(search, whole, false);
    }
}

static void add_top_folder(struct search *search, const char *directory, uint32_t level)
{
    struct bytes top = bytes_of(directory);
    while (top.size > 1 && bytes_ends_with(top, "/")) {
        top.size--;
    }
    VECTOR_PUSH(search->arena, &search->folders, (struct folder){arena_copy(search->arena, top), level, NULL});
}

static void search_folders(struct search *search)
{
    for (size_t i = 0; i < search->folders.count && !must_give_up(search); i++) {
        search_folder(search, search->folders.items[i]);
    }
}

struct recordings runs_search_directory(struct arena *arena, const char *directory, enum search_effort effort)
{
    struct search search = {.arena = arena, .effort = effort, .deadline = monotonic_ms() + QUICK_SEARCH_MILLISECONDS};
    add_top_folder(&search, directory, 0);
    search_folders(&search);
    return search.found;
}

static void free_matches(void *matches)
{
    globfree(matches);
}

static const glob_t *expand(struct arena *arena, const char *pattern)
{
    glob_t *matches = ARENA_NEW(arena, glob_t);
    if (glob(pattern, GLOB_BRACE, NULL, matches) == GLOB_NOSPACE) {
        job_fail(ERROR_MEMORY, "out of memory for the files that match it");
    }
    arena_defer(arena, free_matches, matches);
    return matches;
}

struct recordings runs_search_pattern(struct arena *arena, const char *pattern)
{
    struct search search = {.arena = arena, .effort = SEARCH_THOROUGHLY};
    const struct folder parent = {.level = 1};
    const char *directory = path_directory(arena, pattern);
    const size_t directory_size = (size_t)(path_base_name(pattern) - pattern);
    if (euidaccess(directory, F_OK) == 0) {
        /* A directory that is there means itself, whatever characters its name has. */
        const char *literal = runs_escape_path(arena, arena_copy(arena, (struct bytes){pattern, directory_size}));
        pattern = arena_format(arena, "%s%s", literal, pattern + directory_size);
    } else {
        /* A pattern matches nothing in a folder that cannot be entered, and does not say so. */
        const glob_t *folders = expand(arena, directory);
        for (size_t i = 0; i < folders->gl_pathc; i++) {
            if (!path_is_file(folders->gl_pathv[i]) && euidaccess(folders->gl_pathv[i], R_OK | X_OK) != 0) {
                add_unreachable(&search, folders->gl_pathv[i], parent, describe_errno(arena, "list", errno));
            }
        }
    }
    const glob_t *matches = expand(arena, pattern);
    struct entries entries = {arena_create(arena), parent, (const char *const *)matches->gl_pathv, matches->gl_pathc};
    for (size_t i = 0; i < matches->gl_pathc; i++) {
        if (take_entry(&search, examined_entry(&search, &entries, i))) {
            add_top_folder(&search, matches->gl_pathv[i], parent.level);
        }
    }
    arena_destroy(entries.arena);
    if (search.found.readable.count == 0) {
        search_folders(&search);
    }
    return search.found;
}
