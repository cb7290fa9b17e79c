#include "wire/source.h"

#include "base/job.h"
#include "base/numbers.h"
#include "base/vector.h"
#include "wire/inputs.h"
#include "wire/stream/stream.h"

enum { COPY_BYTES = 256 * 1024, MOST_ENCODINGS = 4 };

/* A stream whose first bytes have been looked at, and are given again. */
struct replay {
    struct stream stream; /* with nothing below it when `head` is all */
    struct bytes head;
    size_t offset;
};

struct source {
    struct arena *arena;
    struct file_stream *file; /* NULL for memory */
    struct replay *top;
    bool encoded;
    bool begun;
    bool ended;
    const struct file_stream *seekable; /* the file, or a copy; NULL for plain memory */
    bool random_access;
    int64_t position;           /* of source_read, once there is random access */
    _Atomic int64_t unreported; /* below 0 once more was read than the file holds */
};

static size_t copy_from(struct bytes bytes, size_t offset, char *into, size_t size)
{
    const struct bytes rest = bytes_after(bytes, offset);
    const size_t count = min_size(size, rest.size);
    if (count > 0) {
        memcpy(into, rest.data, count);
    }
    return count;
}

static size_t read_replay(struct stream *stream, char *into, size_t size)
{
    struct replay *replay = (struct replay *)stream;
    const size_t done = copy_from(replay->head, replay->offset, into, size);
    replay->offset += done;
    if (done == size || !stream->below || replay->head.size < SOURCE_HEAD_BYTES) {
        return done;
    }
    return done + stream->below->read(stream->below, into + done, size - done);
}

static struct replay *replay_create(struct arena *arena, struct stream *below, struct bytes head)
{
    struct replay *replay = ARENA_NEW(arena, struct replay);
    *replay = (struct replay){.stream = {.read = read_replay, .below = below}, .head = head};
    return replay;
}

static struct replay *look_ahead(struct arena *arena, struct stream *below)
{
    char *head = arena_resize(arena, NULL, SOURCE_HEAD_BYTES, 1);
    return replay_create(arena, below, (struct bytes){head, below->read(below, head, SOURCE_HEAD_BYTES)});
}

/* Encodings can lie in one another: a download may gzip a file a second time. */
static struct source *source_create(struct arena *arena, struct file_stream *file, struct replay *top)
{
    struct source *source = ARENA_NEW(arena, struct source);
    *source = (struct source){.arena = arena, .file = file, .top = top};
    for (uint32_t count = 0;; count++) {
        struct stream *decoded = stream_decompress(arena, &source->top->stream, source->top->head);
        if (!decoded) {
            decoded = stream_from_utf16(arena, &source->top->stream, source->top->head);
        }
        if (!decoded) {
            return source;
        }
        if (count == MOST_ENCODINGS) {
            job_fail(ERROR_LIMIT, "it is compressed over and over, past the limit of %d times", MOST_ENCODINGS);
        }
        source->top = look_ahead(arena, decoded);
        source->encoded = true;
    }
}

struct source *source_open(struct arena *arena, const char *path)
{
    struct file_stream *file = stream_open_file(arena, path);
    inputs_add(file->descriptor);
    return source_create(arena, file, look_ahead(arena, &file->stream));
}

struct source *source_peek(struct arena *arena, const char *path)
{
    struct file_stream *file = stream_open_file(arena, path);
    return source_create(arena, file, look_ahead(arena, &file->stream));
}

struct source *source_from_memory(struct arena *arena, struct bytes bytes)
{
    return source_create(arena, NULL, replay_create(arena, NULL, bytes));
}

const char *source_path(const struct source *source)
{
    return source->file ? source->file->path : NULL;
}

struct bytes source_head(struct source *source)
{
    return (struct bytes){source->top->head.data, min_size(source->top->head.size, SOURCE_HEAD_BYTES)};
}

void source_drop_start(struct source *source, size_t size)
{
    if (size > 0) {
        source->top->offset = size;
        source->top = look_ahead(source->arena, &source->top->stream);
        source->encoded = true; /* offsets are no longer the file's */
    }
}

/* The thread that reads ahead may be waiting on a pipe when it is to end. */
static void abandon_file(void *resource)
{
    struct file_stream *file = resource;
    atomic_store(&file->abandoned, true);
}

/* Put off until the first read, so that a look at the head shows no progress and starts no thread. */
static void begin_reading(struct source *source)
{
    if (source->begun) {
        return;
    }
    source->begun = true;
    if (source->file) {
        job_expect(max_i64(source->file->size, 0));
        job_advance(source->file->position);
        source->file->shows_progress = true;
    }
    if (source->encoded && source->top->head.size == SOURCE_HEAD_BYTES) {
        struct stream *top = &source->top->stream;
        top->below = stream_read_ahead(source->arena, top->below);
        if (source->file) {
            arena_defer(source->arena, abandon_file, source->file);
        }
    }
}

size_t source_read(struct source *source, void *into, size_t size)
{
    if (source->random_access) {
        const size_t done = source_read_at(source, source->position, into, size);
        source->position += (int64_t)done;
        return done;
    }
    begin_reading(source);
    job_check();
    const size_t done = source->ended ? 0 : source->top->stream.read(&source->top->stream, into, size);
    source->ended = source->ended || done < size;
    return done;
}

void source_finish(struct source *source)
{
    char unread[16384];
    while (source->encoded && !source->random_access && !source->ended) {
        source_read(source, unread, sizeof(unread));
    }
}

const char *source_damage(const struct source *source)
{
    /* Before the end, the stages may be in use on another thread. */
    const bool settled = source->ended || source->top->head.size < SOURCE_HEAD_BYTES;
    const char *damage = NULL;
    for (const struct stream *stream = &source->top->stream; settled && stream; stream = stream->below) {
        damage = stream->damage ? stream->damage : damage;
    }
    return damage;
}

static const struct file_stream *copy_to_temporary_file(struct source *source)
{
    struct file_stream *copy = stream_create_temporary(source->arena);
    char *chunk = arena_resize(source->arena, NULL, COPY_BYTES, 1);
    while (!source->ended) {
        stream_append(copy, (struct bytes){chunk, source_read(source, chunk, COPY_BYTES)});
    }
    arena_release(source->arena, chunk);
    return copy;
}

static void prepare_random_access(struct source *source)
{
    if (source->random_access) {
        return;
    }
    const bool head_is_all = source->top->head.size < SOURCE_HEAD_BYTES || !source->top->stream.below;
    if (!head_is_all) {
        const bool needs_copy = source->encoded || source->file->size < 0;
        source->seekable = needs_copy ? copy_to_temporary_file(source) : source->file;
        source->unreported = source->seekable->size;
        job_expect(source->unreported);
    }
    source->random_access = true;
}

bool source_is_seekable(const struct source *source)
{
    return source->random_access || (!source->encoded && (!source->file || source->file->size >= 0));
}

int64_t source_size(struct source *source)
{
    prepare_random_access(source);
    return source->seekable ? source->seekable->size : (int64_t)source->top->head.size;
}

size_t source_read_at(struct source *source, int64_t offset, void *into, size_t size)
{
    if (offset < 0 || offset >= source_size(source)) {
        return 0;
    }
    const size_t wanted = min_size(size, (size_t)(source_size(source) - offset));
    const size_t done = source->seekable ? stream_read_at(source->seekable, offset, into, wanted)
                                         : copy_from(source->top->head, (size_t)offset, into, wanted);
    const int64_t unreported = atomic_fetch_sub(&source->unreported, (int64_t)done);
    job_advance(min_i64((int64_t)done, max_i64(unreported, 0)));
    return done;
}

void source_rewind(struct source *source)
{
    prepare_random_access(source);
    source->position = 0;
    const int64_t size = source->seekable ? source->seekable->size : 0;
    job_expect(size - max_i64(source->unreported, 0));
    source->unreported = size;
}

struct bytes source_read_all(struct source *source, struct arena *arena)
{
    VECTOR(char) all = {0};
    for (size_t size = COPY_BYTES; size == COPY_BYTES; all.count += size) {
        VECTOR_RESERVE(arena, &all, all.count + COPY_BYTES + 1);
        size = source_read(source, all.items + all.count, COPY_BYTES);
    }
    all.items[all.count] = '\0';
    return (struct bytes){arena_resize(arena, all.items, all.count + 1, 1), all.count};
}
