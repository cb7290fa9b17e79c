#include "wire/stream/stream.h"

#include "base/job.h"
#include "base/path.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { CANCEL_CHECK_MILLISECONDS = 20 };

static _Noreturn void fail_with_errno(enum error_code code, const char *action, const char *advice)
{
    char text[128];
    job_fail(code, "cannot %s: %s; %s", action, strerror_r(errno, text, sizeof(text)), advice);
}

static void close_file(void *resource)
{
    const struct file_stream *file = resource;
    close(file->descriptor);
}

static void wait_for_data(const struct file_stream *file)
{
    struct pollfd waiting = {.fd = file->descriptor, .events = POLLIN};
    int ready = 0;
    while (ready == 0 || (ready < 0 && errno == EINTR)) {
        job_check();
        if (atomic_load(&file->abandoned)) {
            job_fail(ERROR_CANCELLED, "cancelled");
        }
        ready = poll(&waiting, 1, CANCEL_CHECK_MILLISECONDS);
    }
}

static size_t read_pipe(const struct file_stream *file, char *into, size_t size)
{
    size_t done = 0;
    while (done < size) {
        wait_for_data(file);
        const ssize_t count = read(file->descriptor, into + done, size - done);
        if (count == 0) {
            break;
        }
        if (count > 0) {
            done += (size_t)count;
        } else if (errno != EINTR && errno != EAGAIN) {
            fail_with_errno(ERROR_SYSTEM, "read it", "save it to a file and open that");
        }
    }
    return done;
}

size_t stream_read_at(const struct file_stream *file, int64_t offset, char *into, size_t size)
{
    size_t done = 0;
    while (done < size) {
        const ssize_t count = pread(file->descriptor, into + done, size - done, file->start + offset + (int64_t)done);
        if (count == 0) {
            break;
        }
        if (count > 0) {
            done += (size_t)count;
        } else if (errno != EINTR) {
            fail_with_errno(ERROR_SYSTEM, "read it", "check the disk or the mount");
        }
    }
    return done;
}

static size_t read_file(struct stream *stream, char *into, size_t size)
{
    struct file_stream *file = (struct file_stream *)stream;
    const size_t done = file->size < 0 ? read_pipe(file, into, size) : stream_read_at(file, file->position, into, size);
    file->position += (int64_t)done;
    job_advance(file->shows_progress ? (int64_t)done : 0);
    return done;
}

struct file_stream *stream_open_file(struct arena *arena, const char *path)
{
    struct file_stream *file = ARENA_NEW(arena, struct file_stream);
    file->stream.read = read_file;
    if (strcmp(path, "-") == 0) {
        file->path = "/dev/stdin";
        file->descriptor = STDIN_FILENO;
    } else {
        file->path = arena_copy(arena, bytes_of(path));
        /* Without O_NONBLOCK, opening a named pipe would wait for its writer beyond cancelling. */
        file->descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
        if (file->descriptor < 0) {
            fail_with_errno(ERROR_INPUT, "open it", errno == EACCES ? "check its permissions" : "check the path");
        }
        arena_defer(arena, close_file, file);
    }
    struct stat status;
    if (fstat(file->descriptor, &status) != 0) {
        fail_with_errno(ERROR_INPUT, "read it", "give the path of a trace");
    }
    if (S_ISDIR(status.st_mode) || isatty(file->descriptor)) {
        job_fail(ERROR_INPUT, "it is a %s; pipe a trace in, or give its path",
                 S_ISDIR(status.st_mode) ? "directory" : "terminal");
    }
    file->start = S_ISREG(status.st_mode) ? lseek(file->descriptor, 0, SEEK_CUR) : -1;
    file->size = file->start < 0 ? -1 : status.st_size - file->start;
    return file;
}

struct file_stream *stream_create_temporary(struct arena *arena)
{
    char *path = path_temporary_template(arena);
    struct file_stream *file = ARENA_NEW(arena, struct file_stream);
    file->stream.read = read_file;
    file->descriptor = mkostemp(path, O_CLOEXEC);
    if (file->descriptor < 0) {
        fail_with_errno(ERROR_SYSTEM, "make a temporary copy", "set TMPDIR to a directory that you can write to");
    }
    unlink(path);
    arena_defer(arena, close_file, file);
    return file;
}

void stream_append(struct file_stream *file, struct bytes bytes)
{
    while (bytes.size > 0) {
        const ssize_t count = write(file->descriptor, bytes.data, bytes.size);
        if (count >= 0) {
            file->size += count;
            bytes = bytes_after(bytes, (size_t)count);
        } else if (errno != EINTR) {
            fail_with_errno(ERROR_SYSTEM, "write a temporary copy", "set TMPDIR to a directory with more room");
        }
    }
}
