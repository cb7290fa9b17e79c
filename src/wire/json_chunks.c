#include "wire/json_chunks.h"

#include "base/parallel.h"
#include "wire/json/scan.h"
#include "wire/source.h"

/* A chunk and what is made of it stay in a core's own cache. The stream's window holds only what lies between runs. */
enum { CHUNK_BYTES = 256 * 1024, FIRST_WINDOW_BYTES = 16 * 1024 };

/* A failed scan may have run through all of the chunk, so only a few are allowed. */
enum { MOST_FAILED_SCANS = 16 };

/* An object with more members is left to the stream. */
enum { MOST_MEMBERS = 32, MOST_INNER_MEMBERS = 256 };

/* Objects with nothing but separators between them. Places count from the chunk's start. */
struct run {
    uint32_t end;
    uint32_t next_object; /* the first after the run */
    uint32_t repairs;     /* in the chunk up to `end` */
};

struct object {
    uint32_t start;
    uint32_t run;
    uint32_t repairs; /* in the chunk before it */
};

struct chunk {
    struct arena *arena;
    int64_t offset;
    char *text;
    size_t size;
    VECTOR(struct object) objects;
    VECTOR(struct run) runs;
};

struct json_chunks {
    struct source *source;
    struct json_chunk_work work;
    struct json *json;
    struct parallel_queue *queue;
    struct chunk *slots;
    size_t chunk_size;
    int64_t seekable_size; /* UNKNOWN when the source is read in order, by the stream's thread */
    int64_t assigned_bytes;

    const struct chunk *current; /* that the stream is given bytes of; NULL before the first and after the last */
    size_t given;
    size_t next_object; /* the first that the stream has not passed */
    size_t next_stop;   /* the first whose start the stream has not been given */
};

static bool assign_chunk(void *context, size_t slot)
{
    struct json_chunks *chunks = context;
    struct chunk *chunk = &chunks->slots[slot];
    const bool in_order = chunks->seekable_size == UNKNOWN;
    chunk->offset = chunks->assigned_bytes;
    chunk->size =
        in_order ? chunks->chunk_size : min_size(chunks->chunk_size, (size_t)(chunks->seekable_size - chunk->offset));
    if (!chunk->text && chunk->size > 0) {
        chunk->text = arena_resize(chunk->arena, NULL, chunk->size, 1);
    }
    if (in_order) {
        chunk->size = source_read(chunks->source, chunk->text, chunk->size);
    }
    chunks->assigned_bytes += (int64_t)chunk->size;
    return chunk->size > 0;
}

/* The next brace with a key after it, or `end`. */
static const char *guess_object(const char *at, const char *end)
{
    for (; (at = memchr(at, '{', (size_t)(end - at))); at++) {
        const char *key = scan_blanks(at + 1, end);
        if (key < end && *key == '"') {
            return at;
        }
    }
    return end;
}

static void scan_chunk(const struct json_chunks *chunks, size_t slot)
{
    struct chunk *chunk = &chunks->slots[slot];
    const struct json_path *path = json_paths()[0];
    struct json_member members[MOST_MEMBERS];
    struct json_member inner[MOST_INNER_MEMBERS];
    struct json_record record = {chunks->work.inner_key, {members, 0, MOST_MEMBERS}, {inner, 0, MOST_INNER_MEMBERS}};
    struct scan scan = {.end = chunk->text + chunk->size};
    uint32_t failed_scans = 0;
    for (const char *at = chunk->text; (at = guess_object(at, scan.end)) < scan.end;) {
        struct run run = {.repairs = (uint32_t)scan.repairs};
        for (const char *after; at < scan.end && *at == '{' && (after = path->record(&scan, at, &record));) {
            VECTOR_PUSH(chunk->arena, &chunk->objects,
                        (struct object){(uint32_t)(at - chunk->text), (uint32_t)chunk->runs.count, run.repairs});
            chunks->work.take(chunks->work.context, slot, &record);
            run = (struct run){(uint32_t)(after - chunk->text), (uint32_t)chunk->objects.count, (uint32_t)scan.repairs};
            at = scan_separators(after, scan.end);
        }
        if (run.end > 0) {
            VECTOR_PUSH(chunk->arena, &chunk->runs, run);
        }
        const bool has_failed = at < scan.end && *at == '{';
        if (has_failed && (scan.fault == SCAN_STARVED || ++failed_scans == MOST_FAILED_SCANS)) {
            return;
        }
        at += has_failed;
    }
}

static void prepare_chunk(void *context, size_t slot)
{
    const struct json_chunks *chunks = context;
    struct chunk *chunk = &chunks->slots[slot];
    if (chunks->seekable_size != UNKNOWN) {
        chunk->size = source_read_at(chunks->source, chunk->offset, chunk->text, chunk->size);
    }
    chunk->objects.count = chunk->runs.count = 0;
    chunks->work.begin(chunks->work.context, slot);
    scan_chunk(chunks, slot);
    chunks->work.end(chunks->work.context, slot);
}

/* False at the end of the text. */
static bool reach_ungiven_bytes(struct json_chunks *chunks)
{
    size_t slot = 0;
    while (!chunks->current || chunks->given == chunks->current->size) {
        const bool was_last = chunks->current && chunks->current->size < chunks->chunk_size;
        if (was_last) {
            return false;
        }
        chunks->current = NULL;
        if (!parallel_queue_next(chunks->queue, &slot)) {
            return false;
        }
        chunks->current = &chunks->slots[slot];
        chunks->given = chunks->next_object = chunks->next_stop = 0;
    }
    return true;
}

/* The stream needs no more than the first byte of an object that was scanned ahead. */
static size_t bytes_to_next_stop(struct json_chunks *chunks)
{
    const struct chunk *chunk = chunks->current;
    while (chunks->next_stop < chunk->objects.count && chunk->objects.items[chunks->next_stop].start < chunks->given) {
        chunks->next_stop++;
    }
    const bool stops = chunks->next_stop < chunk->objects.count;
    return (stops ? chunk->objects.items[chunks->next_stop].start + 1 : chunk->size) - chunks->given;
}

static size_t give_bytes(void *context, void *into, size_t least, size_t most)
{
    struct json_chunks *chunks = context;
    size_t done = 0;
    while (done < least && reach_ungiven_bytes(chunks)) {
        const size_t count = min_size(bytes_to_next_stop(chunks), most - done);
        memcpy((char *)into + done, chunks->current->text + chunks->given, count);
        chunks->given += count;
        done += count;
    }
    return done;
}

struct json_chunks *json_chunks_open(struct arena *arena, struct source *source, const struct json_chunk_work *work)
{
    struct json_chunks *chunks = ARENA_NEW(arena, struct json_chunks);
    *chunks = (struct json_chunks){
        .source = source,
        .work = *work,
        .slots = ARENA_ARRAY(arena, struct chunk, work->slot_count),
        .chunk_size = parallel_part_size(CHUNK_BYTES),
        .seekable_size = source_is_seekable(source) ? source_size(source) : UNKNOWN,
    };
    for (size_t slot = 0; slot < work->slot_count; slot++) {
        chunks->slots[slot].arena = arena_create(arena);
    }
    chunks->queue =
        parallel_queue_start(arena, work->slot_count, &(struct queue_work){assign_chunk, prepare_chunk, chunks});
    chunks->json = json_open_on(arena, (struct json_supply){give_bytes, chunks}, json_paths()[0], FIRST_WINDOW_BYTES);
    return chunks;
}

struct json *json_chunks_stream(const struct json_chunks *chunks)
{
    return chunks->json;
}

bool json_chunks_pass(struct json_chunks *chunks, struct json_chunk_run *run)
{
    const struct chunk *chunk = chunks->current;
    if (!chunk) {
        return false;
    }
    const int64_t place = json_offset(chunks->json) - chunk->offset;
    while (chunks->next_object < chunk->objects.count && chunk->objects.items[chunks->next_object].start < place) {
        chunks->next_object++;
    }
    if (chunks->next_object == chunk->objects.count || chunk->objects.items[chunks->next_object].start != place) {
        return false;
    }
    const struct object *object = &chunk->objects.items[chunks->next_object];
    const struct run *found = &chunk->runs.items[object->run];
    *run = (struct json_chunk_run){(size_t)(chunk - chunks->slots), chunks->next_object, found->next_object};
    json_pass_items(chunks->json, chunk->offset + found->end, found->repairs - object->repairs);
    chunks->given = max_size(chunks->given, found->end);
    chunks->next_object = found->next_object;
    chunks->next_stop = max_size(chunks->next_stop, found->next_object);
    return true;
}
