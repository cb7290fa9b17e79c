#include "wire/database_log.h"

#include "base/job.h"
#include "base/tokens.h"

#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* SQLite's file formats: the log is a header and frames of one page each, and its index lists the frames. */
enum { HEADER_BYTES = 32, FRAME_HEADER_BYTES = 24, FRAME_SALT_AT = 8, SALT_BYTES = 8, SMALLEST_PAGE = 512 };
enum { INDEX_REGION_BYTES = 32768, FRAMES_IN_REGION = 4062 };

struct index_header {
    uint8_t unused[14];
    uint16_t page_size; /* 1 for 65536 */
    uint32_t committed_frames;
    uint8_t more_unused[12];
    uint8_t salt[SALT_BYTES];
};

struct database_log {
    struct arena *arena;
    const char *path;
    struct stat status;
    struct source *source;
    char *index;
    int64_t index_bytes;
};

static bool is_at(struct database_log *log, struct bytes database, const char *packing)
{
    log->path = arena_format(log->arena, "%.*s-wal%s", (int)database.size, database.data, packing);
    return stat(log->path, &log->status) == 0 && S_ISREG(log->status.st_mode);
}

/* Either file may have been compressed since. But while "a.db" is there, "a.db-wal" is not the log of "a.db.gz". */
static bool is_beside(struct database_log *log, const char *path)
{
    struct bytes names[] = {bytes_of(path), bytes_of(path)};
    const bool is_packed = bytes_take_suffix(&names[1], ".gz") || bytes_take_suffix(&names[1], ".zst");
    const bool has_twin = is_packed && access(arena_copy(log->arena, names[1]), F_OK) == 0;
    return is_at(log, names[0], "") || (!has_twin && is_at(log, names[1], "")) || is_at(log, names[1], ".gz") ||
           is_at(log, names[1], ".zst");
}

static void open_log(void *context)
{
    struct database_log *log = context;
    struct source *source = source_open(log->arena, log->path);
    const int64_t most_frames = source_size(source) / (FRAME_HEADER_BYTES + SMALLEST_PAGE);
    log->index_bytes = (most_frames / FRAMES_IN_REGION + 1) * INDEX_REGION_BYTES;
    log->index = ARENA_ARRAY(log->arena, char, log->index_bytes);
    log->source = source;
}

struct database_log *database_log_find(struct arena *arena, const char *path)
{
    struct database_log *log = ARENA_NEW(arena, struct database_log);
    log->arena = arena;
    /* SQLite writes it where a link leads. In a cache of links to blobs, it is a link beside the first. */
    char real[PATH_MAX];
    if (!path || !((realpath(path, real) && is_beside(log, real)) || is_beside(log, path))) {
        return NULL;
    }
    struct error error;
    if (!job_run(NULL, open_log, log, &error) && error.code != ERROR_INPUT) {
        job_fail_again(&error);
    }
    const bool is_empty = log->source && !source_damage(log->source) && source_size(log->source) <= HEADER_BYTES;
    return is_empty || log->status.st_size == 0 ? NULL : log;
}

struct source *database_log_source(const struct database_log *log)
{
    return log->source;
}

void *database_log_index(const struct database_log *log, int64_t offset, int64_t size)
{
    return offset + size <= log->index_bytes ? log->index + offset : NULL;
}

/* A log is used over and over, so it may end in frames of an earlier round, which have another salt. */
static bool has_unread_frames(const struct database_log *log)
{
    struct index_header index;
    memcpy(&index, log->index, sizeof(index));
    const int64_t frame_bytes = FRAME_HEADER_BYTES + (index.page_size == 1 ? 1 << 16 : index.page_size);
    for (int64_t frame = index.committed_frames; frame > 0; frame++) {
        uint8_t header[FRAME_HEADER_BYTES];
        const size_t size = source_read_at(log->source, HEADER_BYTES + frame * frame_bytes, header, sizeof(header));
        if (size < sizeof(header) || memcmp(header + FRAME_SALT_AT, index.salt, SALT_BYTES) == 0) {
            return size > 0;
        }
    }
    return true;
}

/* No lock is taken, so a writer can move pages under the reader. */
static bool has_changed(const struct database_log *log)
{
    struct stat now;
    return stat(log->path, &now) != 0 || now.st_size != log->status.st_size ||
           memcmp(&now.st_mtim, &log->status.st_mtim, sizeof(now.st_mtim)) != 0;
}

const char *database_log_problem(const struct database_log *log)
{
    if (!log->source) {
        return "cannot be opened, so its rows are left out; check its permissions";
    }
    if (has_changed(log)) {
        return "is still being written, so rows may be missing; open it again once the profiler has stopped";
    }
    return source_damage(log->source) || has_unread_frames(log)
               ? "has an unfinished or damaged part, whose rows are left out; copy both files or record again"
               : NULL;
}
