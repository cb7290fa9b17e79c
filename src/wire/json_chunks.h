/* A JSON stream whose arrays of objects are scanned ahead, a chunk of the text at a time, on every spare thread.
 *
 * A thread cannot know where in a chunk the first object starts, so it guesses. What it found counts only when the
 * stream itself arrives at the start of one of those objects. Everything else the stream reads as usual: an object that
 * lies across two chunks, damage, and what a wrong guess hid. So chunks change no result. */
#ifndef KERNAV_WIRE_JSON_CHUNKS_H
#define KERNAV_WIRE_JSON_CHUNKS_H

#include "wire/json.h"

/* What to do with the objects of a chunk, on the thread that scans it. A chunk is known by its slot, of which there are
 * `slot_count`. Its text stays as it is until the stream has passed it, but a record's members hold only during the
 * call. */
struct json_chunk_work {
    struct bytes inner_key; /* as in struct json_record */
    size_t slot_count;
    void (*begin)(void *context, size_t slot);
    void (*take)(void *context, size_t slot, const struct json_record *record);
    void (*end)(void *context, size_t slot);
    void *context;
};

struct json_chunks;

/* Its threads end when `arena` is destroyed at the latest. */
struct json_chunks *json_chunks_open(struct arena *arena, struct source *source, const struct json_chunk_work *work);
struct json *json_chunks_stream(const struct json_chunks *chunks);

/* Objects that follow one another, counted as `take` was called for their slot. */
struct json_chunk_run {
    size_t slot;
    size_t first;
    size_t end;
};

/* Call it after json_next_item. If that item was scanned ahead, this moves the stream past it and the objects that
 * follow it, and returns true. Their slot holds until the next call on the stream. */
bool json_chunks_pass(struct json_chunks *chunks, struct json_chunk_run *run);

#endif
