#include "formats/chrome/scanning.h"

#include "base/parallel.h"
#include "wire/json_chunks.h"

enum { MICROSECONDS_TO_NS = 3 };

struct scanned_event {
    struct chrome_event event; /* its name is as written until it is visited */
    bool name_is_escaped;
};

/* An event of a chunk that no note stands in for. Its own members come first, and then those of its arguments. */
struct held_event {
    struct scanned_event scanned;
    uint32_t number; /* among all objects of the chunk */
    uint32_t first_member;
    uint32_t field_count;
    uint32_t arg_count;
};

struct event_chunk {
    struct arena *arena;
    uint32_t count;
    VECTOR(struct held_event) held;
    VECTOR(struct json_member) members;
    struct buffer notes;
    struct args_batch *args;

    /* While it is visited */
    size_t next_held;
    bool has_args_base;
    args_id args_base;
};

struct event_scanner {
    struct builder *builder;
    const struct chrome_visitor *visitor;
    struct json_chunks *chunks;
    struct event_chunk **slots;
    struct json_record record;
    struct buffer name;
};

static inline bool key_is(struct bytes key, const char *text)
{
    return memcmp(key.data, text, strlen(text)) == 0;
}

ALWAYS_INLINE void take_field(struct scanned_event *scanned, const struct json_member *member)
{
    struct chrome_event *event = &scanned->event;
    const struct bytes key = member->key;
    switch (key.size) {
    case 2:
        if (key_is(key, "ts")) {
            event->time = json_scaled(member->value, MICROSECONDS_TO_NS);
        } else if (key_is(key, "ph") && member->value.text.size == 1) {
            event->phase = *member->value.text.data;
        }
        break;
    case 3:
        if (key_is(key, "pid")) {
            event->process = member->value;
        } else if (key_is(key, "tid")) {
            event->thread = member->value;
        } else if (key_is(key, "cat")) {
            event->category = member->value.text;
        } else if (key_is(key, "dur")) {
            event->duration = json_scaled(member->value, MICROSECONDS_TO_NS);
        }
        break;
    case 4:
        if (key_is(key, "name")) {
            event->name = member->value.text;
            scanned->name_is_escaped = member->value.escaped;
        } else if (key_is(key, "args") && member->value.type == JSON_OBJECT) {
            event->args = member->value;
        }
        break;
    default:
        break;
    }
}

static void scan_event(struct scanned_event *scanned, const struct json_record *record)
{
    /* Member by member, since an initializer of this size would be a call of memset. */
    struct chrome_event *event = &scanned->event;
    event->phase = 0;
    event->name = event->category = BYTES("");
    event->time = event->duration = UNKNOWN;
    event->process = event->thread = event->args = (struct json_value){0};
    event->arg = &record->inner;
    event->fields = &record->members;
    scanned->name_is_escaped = false;
    for (size_t i = 0; i < record->members.count; i++) {
        take_field(scanned, &record->members.items[i]);
    }
}

static void visit_event(struct event_scanner *scanner, struct scanned_event *scanned)
{
    struct chrome_event *event = &scanned->event;
    if (scanned->name_is_escaped) {
        event->name = json_text((struct json_value){event->name, JSON_STRING, true}, &scanner->name);
    }
    if (event->phase) {
        scanner->visitor->event(scanner->visitor->context, event);
    } else if (event->fields->count > 0) {
        builder_warn(scanner->builder, WARNING_NO_PHASE, "an object among the events has no \"ph\", and is left out");
    }
}

static void begin_chunk(void *context, size_t slot)
{
    struct event_chunk *chunk = ((const struct event_scanner *)context)->slots[slot];
    chunk->count = 0;
    chunk->held.count = chunk->members.count = chunk->notes.size = chunk->next_held = 0;
    chunk->has_args_base = false;
}

static void hold_members(struct event_chunk *chunk, const struct json_members *members)
{
    VECTOR_RESERVE(chunk->arena, &chunk->members, chunk->members.count + members->count + 1);
    memcpy(chunk->members.items + chunk->members.count, members->items, members->count * sizeof(*members->items));
    chunk->members.count += members->count;
}

static void take_object(void *context, size_t slot, const struct json_record *record)
{
    const struct event_scanner *scanner = context;
    const struct chrome_shortcut *shortcut = scanner->visitor->shortcut;
    struct event_chunk *chunk = scanner->slots[slot];
    const uint32_t number = chunk->count++;
    struct scanned_event scanned;
    scan_event(&scanned, record);
    if (shortcut && !scanned.name_is_escaped &&
        shortcut->write_note(shortcut->context, &scanned.event, chunk->args,
                             buffer_room(&chunk->notes, shortcut->note_size))) {
        chunk->notes.size += shortcut->note_size;
        return;
    }
    VECTOR_PUSH(chunk->arena, &chunk->held,
                (struct held_event){scanned, number, (uint32_t)chunk->members.count, (uint32_t)record->members.count,
                                    (uint32_t)record->inner.count});
    hold_members(chunk, &record->members);
    hold_members(chunk, &record->inner);
}

static void end_chunk(void *context, size_t slot)
{
    args_batch_pack(((const struct event_scanner *)context)->slots[slot]->args);
}

struct event_scanner *event_scanner_create(struct arena *arena, const struct reading *reading,
                                           const struct chrome_visitor *visitor)
{
    struct event_scanner *scanner = ARENA_NEW(arena, struct event_scanner);
    const struct json_chunk_work work = {BYTES("args"), parallel_queue_slots(), begin_chunk, take_object, end_chunk,
                                         scanner};
    *scanner = (struct event_scanner){
        .builder = reading->builder,
        .visitor = visitor,
        .slots = ARENA_ARRAY(arena, struct event_chunk *, work.slot_count),
        .record.inner_key = work.inner_key,
        .name.arena = arena,
    };
    for (size_t slot = 0; slot < work.slot_count; slot++) {
        struct arena *own = arena_create(arena); /* which also keeps two threads off one cache line */
        scanner->slots[slot] = ARENA_NEW(own, struct event_chunk);
        *scanner->slots[slot] = (struct event_chunk){
            .arena = own, .notes.arena = own, .args = args_batch_create(own, builder_arena(reading->builder))};
    }
    scanner->chunks = json_chunks_open(arena, reading->source, &work);
    return scanner;
}

struct json *event_scanner_stream(const struct event_scanner *scanner)
{
    return json_chunks_stream(scanner->chunks);
}

static void visit_held(struct event_scanner *scanner, struct event_chunk *chunk)
{
    struct held_event *held = &chunk->held.items[chunk->next_held++];
    const struct json_members fields = {chunk->members.items + held->first_member, held->field_count};
    const struct json_members arg = {fields.items + fields.count, held->arg_count};
    held->scanned.event.fields = &fields;
    held->scanned.event.arg = &arg;
    visit_event(scanner, &held->scanned);
}

/* Every object from `first` to `end` has a note. */
static void visit_notes(const struct event_scanner *scanner, struct event_chunk *chunk, size_t first, size_t end)
{
    const struct chrome_shortcut *shortcut = scanner->visitor->shortcut;
    if (!chunk->has_args_base) {
        chunk->args_base = builder_add_args_batch(scanner->builder, chunk->args);
        chunk->has_args_base = true;
    }
    shortcut->take_notes(shortcut->context, chunk->notes.data + (first - chunk->next_held) * shortcut->note_size,
                         end - first, chunk->args_base);
}

static void visit_run(struct event_scanner *scanner, struct json_chunk_run run)
{
    struct event_chunk *chunk = scanner->slots[run.slot];
    while (chunk->next_held < chunk->held.count && chunk->held.items[chunk->next_held].number < run.first) {
        chunk->next_held++;
    }
    for (size_t next = run.first; next < run.end;) {
        const size_t held = chunk->next_held < chunk->held.count ? chunk->held.items[chunk->next_held].number : run.end;
        if (held == next) {
            visit_held(scanner, chunk);
            next++;
        } else {
            visit_notes(scanner, chunk, next, min_size(held, run.end));
            next = held;
        }
    }
}

size_t event_scanner_visit(struct event_scanner *scanner)
{
    struct json_chunk_run run;
    if (json_chunks_pass(scanner->chunks, &run)) {
        visit_run(scanner, run);
        return run.end - run.first;
    }
    if (!json_take_record(event_scanner_stream(scanner), &scanner->record)) {
        return 0;
    }
    struct scanned_event scanned;
    scan_event(&scanned, &scanner->record);
    visit_event(scanner, &scanned);
    return 1;
}
