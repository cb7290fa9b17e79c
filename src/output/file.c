#include "base/job.h"
#include "base/path.h"
#include "formats/detect.h"
#include "output/compression.h"
#include "output/output.h"
#include "wire/inputs.h"

#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <glob.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { NAME_ATTEMPTS = 100 };

struct output_file {
    const char *path;      /* as given */
    const char *target;    /* where its links lead */
    const char *temporary; /* NULL for a device or pipe, and once it has its name */
    int descriptor;
    FILE *stream; /* on a copy of the descriptor */
};

static _Noreturn void fail_to_write(const char *path)
{
    job_fail(ERROR_SYSTEM, "%s: cannot write: %s", path, strerror(errno));
}

struct examination {
    struct arena *arena;
    const char *path;
    bool is_readable;
};

static void examine(void *context)
{
    struct examination *file = context;
    const struct bytes head = source_head(source_peek(file->arena, file->path));
    const enum format_match match = detect_file(head).match;
    file->is_readable = match > MATCH_WEAK || (match == MATCH_WEAK && !bytes_starts_with(head, "{\n  \"schema\": "));
}

/* Unlike an earlier report, which may lie in the same directory. */
static bool may_be_trace(struct arena *arena, const char *path)
{
    struct examination file = {arena_create(arena), path, true};
    struct error ignored;
    job_run(NULL, examine, &file, &ignored);
    arena_destroy(file.arena);
    return file.is_readable;
}

/* Follows links, as the readers do. */
static bool trees_hold(char *const *roots, const struct stat *wanted)
{
    FTS *walk = fts_open(roots, FTS_LOGICAL | FTS_NOCHDIR, NULL);
    if (!walk) {
        job_fail(ERROR_SYSTEM, "%s: cannot check that the output is not in it: %s", roots[0], strerror(errno));
    }
    bool found = false;
    for (const FTSENT *entry; !found && (entry = fts_read(walk));) {
        found = entry->fts_info == FTS_F && entry->fts_statp->st_dev == wanted->st_dev &&
                entry->fts_statp->st_ino == wanted->st_ino;
    }
    fts_close(walk);
    return found;
}

static void free_matches(void *matches)
{
    globfree(matches);
}

/* A load reads only the newest recording and the chosen ranks, but the others are as precious. */
static void spare_traces_in(struct arena *arena, const char *input, const char *path, const struct stat *old)
{
    glob_t *matches = ARENA_NEW(arena, glob_t);
    arena_defer(arena, free_matches, matches);
    char *itself[] = {arena_copy(arena, bytes_of(input)), NULL};
    const bool is_pattern = access(input, F_OK) != 0 && glob(input, GLOB_NOSORT, NULL, matches) == 0;
    if (trees_hold(is_pattern ? matches->gl_pathv : itself, old)) {
        job_fail(ERROR_USAGE, "will not write over %s, which is the input %s or a trace in it; choose another name",
                 path, input);
    }
}

static void discard(void *resource)
{
    struct output_file *file = resource;
    if (file->stream) {
        fclose(file->stream);
    }
    if (file->descriptor >= 0) {
        close(file->descriptor);
    }
    if (file->temporary) {
        unlink(file->temporary);
    }
}

static int create_temporary(struct arena *arena, struct output_file *file)
{
    const int directory_size = (int)(path_base_name(file->target) - file->target);
    for (int attempt = 0; attempt < NAME_ATTEMPTS; attempt++) {
        const char *name = arena_format(arena, "%.*s.kernav-%d-%d", directory_size, file->target, getpid(), attempt);
        const int descriptor = open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (descriptor >= 0 || errno != EEXIST) {
            file->temporary = descriptor >= 0 ? name : NULL;
            return descriptor;
        }
    }
    return -1;
}

/* The new file takes the old one's place behind any link, and its permissions. */
static int create_replacement(struct arena *arena, struct output_file *file, const struct stat *old)
{
    char *target = arena_allocate(arena, PATH_MAX, 1);
    if (access(file->path, W_OK) != 0 || !realpath(file->path, target)) {
        return -1;
    }
    file->target = target;
    const int descriptor = create_temporary(arena, file);
    if (descriptor >= 0) {
        fchmod(descriptor, old->st_mode & 0777); /* some file systems have no permissions */
    }
    return descriptor;
}

/* NULL on failure. The stream has a descriptor of its own, so that the file can be synced once it is closed. */
static FILE *open_stream(const struct output_file *file)
{
    const int copy = fcntl(file->descriptor, F_DUPFD_CLOEXEC, 0);
    return copy < 0 ? NULL : compression_open(copy, output_compression_of_path(file->path));
}

struct output_file *output_file_open(struct arena *arena, const char *path, const char *const *inputs,
                                     size_t input_count)
{
    struct output_file *file = ARENA_NEW(arena, struct output_file);
    file->target = file->path = arena_copy(arena, bytes_of(path));
    file->descriptor = -1;
    arena_defer(arena, discard, file);

    struct stat old;
    const bool exists = stat(path, &old) == 0;
    inputs_check_output(path);
    if (exists && S_ISREG(old.st_mode) && input_count > 0 && may_be_trace(arena, path)) {
        for (size_t index = 0; index < input_count; index++) {
            spare_traces_in(arena, inputs[index], path, &old);
        }
    }
    if (!exists) {
        file->descriptor = create_temporary(arena, file);
    } else if (S_ISREG(old.st_mode)) {
        file->descriptor = create_replacement(arena, file, &old);
    } else {
        file->descriptor = open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
    }
    file->stream = file->descriptor < 0 ? NULL : open_stream(file);
    if (!file->stream) {
        fail_to_write(path);
    }
    return file;
}

FILE *output_file_stream(struct output_file *file)
{
    return file->stream;
}

void output_file_commit(struct output_file *file)
{
    const bool lost_some = ferror(file->stream);
    FILE *stream = file->stream;
    file->stream = NULL;
    if (fclose(stream) != 0 || lost_some || (file->temporary && fsync(file->descriptor) != 0)) {
        fail_to_write(file->path);
    }
    job_check();
    if (file->temporary && rename(file->temporary, file->target) != 0) {
        fail_to_write(file->path);
    }
    file->temporary = NULL;
}
