/* The stages that a source is put together from. Each reads from the one below it. */
#ifndef KERNAV_WIRE_STREAM_STREAM_H
#define KERNAV_WIRE_STREAM_STREAM_H

#include "base/arena.h"

#include <stdatomic.h>
#include <stdint.h>

struct stream {
    /* Less than `size` means the end, and it is not called again. It allocates nothing. */
    size_t (*read)(struct stream *stream, char *into, size_t size);
    struct stream *below;
    const char *damage; /* why it ended early */
};

struct file_stream {
    struct stream stream;
    const char *path; /* NULL for a temporary file */
    int descriptor;
    int64_t start; /* where the content begins, which on standard input need not be 0 */
    int64_t size;  /* negative for a pipe or a device */
    int64_t position;
    bool shows_progress;
    atomic_bool abandoned; /* makes a read that waits on a pipe give up */
};

/* "-" is standard input. */
struct file_stream *stream_open_file(struct arena *arena, const char *path);

/* An empty file with no name, to append to. */
struct file_stream *stream_create_temporary(struct arena *arena);
void stream_append(struct file_stream *file, struct bytes bytes);

size_t stream_read_at(const struct file_stream *file, int64_t offset, char *into, size_t size);

/* Each is NULL unless `head`, the first bytes of `below`, is in its encoding. */
struct stream *stream_decompress(struct arena *arena, struct stream *below, struct bytes head);
struct stream *stream_from_utf16(struct arena *arena, struct stream *below, struct bytes head);

/* Runs `below` on a thread of its own, under the current job, until the arena goes. */
struct stream *stream_read_ahead(struct arena *arena, struct stream *below);

#endif
