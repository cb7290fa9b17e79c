#include "formats/torch/patterns.h"

#include <stdatomic.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

/* Real traces have some thousands of patterns. Past 65,536, newer ones push older ones out. */
enum { BUCKET_COUNT = 16384, BUCKET_ENTRIES = 4 };

/* In place of a pattern's number: a fingerprint that has come only once is not worth a pattern's memory. */
enum { SEEN_ONCE = 1, FIRST_PATTERN = 2 };

/* Longer texts enter a fingerprint as their own hash. */
enum { LONGEST_COPIED_TEXT = 192, MOST_TEXTS = 4 + ARGUMENT_COUNT };

/* One thread writes while others read, without a lock. `value` holds 32 bits of the fingerprint and the number, and
 * `check` is `value` xor 64 other bits of it, so a half-written entry matches nothing. */
struct entry {
    _Atomic uint64_t value;
    _Atomic uint64_t check;
};

struct event_patterns {
    struct arena *arena;
    struct torch_reader *reader;
    const struct builder *selective; /* the builder, unless it keeps every event */
    uint32_t decoder;
    struct entry *entries;
    VECTOR(struct event_pattern) *known; /* apart, since it changes while other threads read the members above */
};

struct note {
    uint32_t pattern;
    uint32_t args; /* the number in its batch, or 0 */
    int64_t time;
    union {
        struct {
            int64_t duration;
            struct kineto_ids ids;
        };
        struct kineto_memory_event memory;
    };
};

struct event_patterns *event_patterns_create(struct arena *arena, struct torch_reader *reader)
{
    struct event_patterns *patterns = ARENA_NEW(arena, struct event_patterns);
    *patterns = (struct event_patterns){arena, reader, builder_keeps_all(reader->builder) ? NULL : reader->builder,
                                        reader->chrome.decoder,
                                        ARENA_ARRAY(arena, struct entry, (size_t)BUCKET_COUNT * BUCKET_ENTRIES)};
    patterns->known = arena_allocate(arena_create(arena), 1, sizeof(*patterns->known));
    return patterns;
}

static struct entry *bucket_of(const struct event_patterns *patterns, XXH128_hash_t fingerprint)
{
    return &patterns->entries[fingerprint.low64 % BUCKET_COUNT * BUCKET_ENTRIES];
}

/* The number in an entry if it is that fingerprint's, else 0. */
static uint32_t number_in(const struct entry *entry, XXH128_hash_t fingerprint)
{
    const uint64_t value = atomic_load_explicit(&entry->value, memory_order_relaxed);
    const uint64_t check = atomic_load_explicit(&entry->check, memory_order_relaxed);
    return (value ^ check) == fingerprint.high64 && value >> 32 == fingerprint.low64 >> 32 ? (uint32_t)value : 0;
}

/* The fingerprint's entry, else a free one, else one to push out. */
static struct entry *entry_for(const struct event_patterns *patterns, XXH128_hash_t fingerprint)
{
    struct entry *bucket = bucket_of(patterns, fingerprint);
    for (struct entry *entry = bucket; entry < bucket + BUCKET_ENTRIES; entry++) {
        if (number_in(entry, fingerprint) || atomic_load_explicit(&entry->value, memory_order_relaxed) == 0) {
            return entry;
        }
    }
    return &bucket[fingerprint.high64 % BUCKET_ENTRIES];
}

static void write_entry(struct entry *entry, XXH128_hash_t fingerprint, uint32_t number)
{
    const uint64_t value = fingerprint.low64 >> 32 << 32 | number;
    atomic_store_explicit(&entry->value, value, memory_order_relaxed);
    atomic_store_explicit(&entry->check, value ^ fingerprint.high64, memory_order_relaxed);
}

ALWAYS_INLINE char *append_value(char *at, struct json_value value)
{
    const uint32_t header = (uint32_t)value.text.size << 3 | value.type;
    at = mempcpy(at, &header, sizeof(header));
    if (value.text.size > LONGEST_COPIED_TEXT) {
        const XXH128_hash_t hash = XXH3_128bits(value.text.data, value.text.size);
        return mempcpy(at, &hash, sizeof(hash));
    }
    return value.text.size ? mempcpy(at, value.text.data, value.text.size) : at;
}

static bool is_memory_event(const struct chrome_event *event)
{
    return bytes_is(event->name, "[memory]");
}

/* It fills in `arguments`. */
static XXH128_hash_t fingerprint_of(const struct event_patterns *patterns, const struct chrome_event *event,
                                    kineto_arguments arguments)
{
    const uint64_t found = kineto_find_arguments(&patterns->reader->kineto, event, arguments);
    const uint64_t ids = UINT64_C(1) << ARGUMENT_EXTERNAL_ID | UINT64_C(1) << ARGUMENT_CORRELATION;
    const uint64_t telling = is_memory_event(event) ? 0 : found & ~ids;
    char text[sizeof(telling) + 1 + MOST_TEXTS * (sizeof(uint32_t) + LONGEST_COPIED_TEXT)];
    char *at = mempcpy(text, &telling, sizeof(telling));
    *at++ = event->phase;
    at = append_value(at, (struct json_value){event->category});
    at = append_value(at, (struct json_value){event->name});
    at = append_value(at, event->process);
    at = append_value(at, event->thread);
    for (uint64_t left = telling; left; left &= left - 1) {
        at = append_value(at, *arguments[__builtin_ctzll(left)]);
    }
    return XXH3_128bits(text, (size_t)(at - text));
}

void event_patterns_add(struct event_patterns *patterns, const struct chrome_event *event)
{
    const struct event_pattern pattern = torch_reader_add(patterns->reader, event);
    if (pattern.form == PATTERN_NONE) {
        return;
    }
    kineto_arguments arguments;
    const XXH128_hash_t fingerprint = fingerprint_of(patterns, event, arguments);
    struct entry *entry = entry_for(patterns, fingerprint);
    const uint32_t number = number_in(entry, fingerprint);
    if (number == 0) {
        write_entry(entry, fingerprint, SEEN_ONCE);
    } else if (number == SEEN_ONCE) {
        VECTOR_PUSH(patterns->arena, patterns->known, pattern);
        write_entry(entry, fingerprint, (uint32_t)patterns->known->count - 1 + FIRST_PATTERN);
    }
}

static uint64_t key_bits_of(const struct json_members *members)
{
    uint64_t bits = 0;
    for (size_t i = 0; i < members->count; i++) {
        bits |= args_key_bit(members->items[i].key);
    }
    return bits;
}

static bool write_note(void *context, const struct chrome_event *event, struct args_batch *batch, void *room)
{
    const struct event_patterns *patterns = context;
    const bool is_slice = event->phase == 'X' && !is_memory_event(event);
    /* Such times have warnings of their own. */
    if (event->time <= 0 || (is_slice && event->duration < 0)) {
        return false;
    }
    kineto_arguments arguments;
    const XXH128_hash_t fingerprint = fingerprint_of(patterns, event, arguments);
    const uint32_t number = number_in(entry_for(patterns, fingerprint), fingerprint);
    if (number < FIRST_PATTERN) {
        return false;
    }
    struct note *note = room;
    note->pattern = number - FIRST_PATTERN;
    note->time = event->time;
    if (!is_slice) {
        note->memory = kineto_memory_event_in(arguments);
        return true;
    }
    note->duration = event->duration;
    note->ids = kineto_ids_in(arguments);
    const bool has_args = event->arg->count > 0 &&
                          (!patterns->selective || builder_keeps(patterns->selective, event->time, event->duration));
    note->args = has_args ? args_batch_add(batch, patterns->decoder, event->args.text, key_bits_of(event->arg)) : 0;
    return note->args || !has_args;
}

static void add_slice(struct torch_reader *reader, const struct event_pattern *pattern, const struct note *note,
                      args_id args_base)
{
    if (pattern->device_thread != NO_INDEX) {
        chrome_tracks_on_device(reader->chrome.tracks, pattern->device_thread, pattern->stream); /* its latest device */
    }
    const struct slice_input input = {
        .track = pattern->track,
        .name = pattern->name,
        .start = note->time,
        .duration = note->duration,
        .kind = (enum slice_kind)pattern->kind,
        .flags = pattern->flags,
        .detail = pattern->detail,
        .args = note->args ? args_base + note->args : 0,
    };
    const slice_id slice = builder_add_slice(reader->builder, &input);
    if (kind_has_links(input.kind)) {
        kineto_link(&reader->kineto, &input, slice, note->ids, pattern->link_traits);
    }
}

static void take_notes(void *context, const void *notes, size_t count, args_id args_base)
{
    const struct event_patterns *patterns = context;
    for (const struct note *note = notes; note < (const struct note *)notes + count; note++) {
        const struct event_pattern *pattern = &patterns->known->items[note->pattern];
        if (pattern->form == PATTERN_SLICE) {
            add_slice(patterns->reader, pattern, note, args_base);
        } else if (pattern->form == PATTERN_MEMORY) {
            kineto_add_memory_event(&patterns->reader->kineto, &note->memory, note->time, pattern->track, false);
        }
    }
}

struct chrome_shortcut event_patterns_shortcut(struct event_patterns *patterns)
{
    return (struct chrome_shortcut){sizeof(struct note), write_note, take_notes, patterns};
}
