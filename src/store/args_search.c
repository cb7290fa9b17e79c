#include "store/args_search.h"

#include "base/ascii.h"
#include "base/job.h"
#include "base/parallel.h"
#include "store/args_entry.h"
#include "store/private.h"

#include <stdatomic.h>

/* Each part takes a millisecond or so. */
enum { WORDS_IN_PART = 4096, BLOCKS_IN_PART = 16 };

enum { WORDS_OF_BLOCK = ARGS_BLOCK_ENTRIES / 64, CASE_BIT = 0x20 };

struct search {
    struct arena *scratch;
    const struct trace *trace;
    const struct args_query *query;
    const uint64_t *asked_slices;
    uint64_t *found_slices;
    _Atomic uint64_t *entries; /* a bit for each id less 1: first of those to ask about, then of those that match */
    size_t probes[2];          /* the first and last place in the key whose byte has no spelling but its two cases */
};

/* One thread's way through some blocks. */
struct pass {
    const struct search *search;
    struct arena *decoding;
    struct args_reader *reader; /* for joined entries */
    char *room;
    struct buffer public_key; /* the last spelling of the key that was found not to be private */
    struct strings *values;   /* that were tested, and are no numbers */
    VECTOR(bool) verdicts;    /* on each of those */
    struct arena *arena;
    bool matches;
};

static void mark_asked_entries(void *context, size_t begin, size_t end)
{
    const struct search *search = context;
    const args_id *ids = search->trace->columns.args;
    size_t open_word = 0;
    uint64_t open_bits = 0;
    for (size_t word = begin; word < end; word++) {
        for (uint64_t left = search->asked_slices[word]; left; left &= left - 1) {
            const args_id id = ids[word * 64 + (size_t)__builtin_ctzll(left)];
            if (id == 0) {
                continue;
            }
            if ((id - 1) / 64 != open_word) {
                atomic_fetch_or_explicit(&search->entries[open_word], open_bits, memory_order_relaxed);
                open_word = (id - 1) / 64;
                open_bits = 0;
            }
            open_bits |= UINT64_C(1) << (id - 1) % 64;
        }
    }
    atomic_fetch_or_explicit(&search->entries[open_word], open_bits, memory_order_relaxed);
}

static void mark_found_slices(void *context, size_t begin, size_t end)
{
    const struct search *search = context;
    const args_id *ids = search->trace->columns.args;
    for (size_t word = begin; word < end; word++) {
        uint64_t found = 0;
        for (uint64_t left = search->asked_slices[word]; left; left &= left - 1) {
            const int bit = __builtin_ctzll(left);
            const args_id id = ids[word * 64 + (size_t)bit];
            const uint64_t bits = id ? atomic_load_explicit(&search->entries[(id - 1) / 64], memory_order_relaxed) : 0;
            found |= (bits >> (id - 1) % 64 & 1) << bit;
        }
        search->found_slices[word] = found;
    }
}

typedef char byte_vector __attribute__((vector_size(16)));
typedef uint64_t word_vector __attribute__((vector_size(16)));

enum { SIEVED_BYTES = 2 * sizeof(byte_vector) };

static inline byte_vector load_vector(const char *at)
{
    byte_vector bytes;
    memcpy(&bytes, at, sizeof(bytes));
    return bytes;
}

/* The first place from `at` on that spells the key, or else `end`. SIEVED_BYTES after `end` must be readable. */
static const char *find_key(const struct search *search, const char *at, const char *end)
{
    const struct bytes key = search->query->key;
    const size_t first = search->probes[0];
    const size_t last = search->probes[1];
    const byte_vector firsts = (byte_vector){0} + (char)(key.data[first] | CASE_BIT);
    const byte_vector lasts = (byte_vector){0} + (char)(key.data[last] | CASE_BIT);
    for (; end - at >= (ptrdiff_t)key.size; at += SIEVED_BYTES) {
        word_vector hits[2];
        for (size_t half = 0; half < COUNT_OF(hits); half++) {
            const char *from = at + half * sizeof(byte_vector);
            hits[half] = (word_vector)(((load_vector(from + first) | CASE_BIT) == firsts) &
                                       ((load_vector(from + last) | CASE_BIT) == lasts));
        }
        const word_vector any = hits[0] | hits[1];
        if (LIKELY(!(any[0] | any[1]))) {
            continue;
        }
        const char *marks = (const char *)hits;
        for (const char *mark = marks; (mark = memchr(mark, -1, (size_t)(marks + SIEVED_BYTES - mark))); mark++) {
            const char *place = at + (mark - marks);
            if (end - place >= (ptrdiff_t)key.size && args_key_matches((struct bytes){place, key.size}, key)) {
                return place;
            }
        }
    }
    return end;
}

/* A key with an escape in it may be spelled in any way. */
static const char *find_escape(const char *at, const char *end)
{
    const char *found = memchr(at, '\\', (size_t)(end - at));
    return found ? found : end;
}

static bool is_public(struct pass *pass, struct bytes key)
{
    if (!bytes_equal(key, buffer_bytes(&pass->public_key))) {
        if (args_key_is_private(key)) {
            return false;
        }
        pass->public_key.size = 0;
        buffer_append(&pass->public_key, key);
    }
    return true;
}

/* Numbers are quick to test. Texts such as shapes are not, and the same few come again and again. */
static bool accepts(struct pass *pass, struct bytes value)
{
    const struct args_query *query = pass->search->query;
    if (value.size == 0 || ascii_is_digit(value.data[0])) {
        return query->accepts(query->context, args_guarded_value(value));
    }
    const size_t index = strings_intern(pass->values, value) - 1;
    if (index == pass->verdicts.count) {
        VECTOR_PUSH(pass->arena, &pass->verdicts, query->accepts(query->context, args_guarded_value(value)));
    }
    return pass->verdicts.items[index];
}

static void test_pair(void *context, struct bytes key, struct bytes value)
{
    struct pass *pass = context;
    if (!pass->matches && args_key_matches(key, pass->search->query->key) && is_public(pass, key)) {
        pass->matches = accepts(pass, value);
    }
}

/* Where the search for the key, and that for escapes, have got to in a block. */
struct sightings {
    const char *key;
    const char *escape;
    const char *end; /* of the block */
};

/* The last place in an entry of text at which the key may begin, or NULL. Ask about the entries in their order. */
static const char *last_sighting(const struct search *search, struct sightings *sightings, struct bytes raw)
{
    const char *end = raw.data + raw.size;
    if (sightings->escape < raw.data) {
        sightings->escape = find_escape(raw.data, sightings->end);
    }
    if (sightings->escape < end || search->probes[0] == search->query->key.size) {
        return end;
    }
    if (sightings->key < raw.data) {
        sightings->key = find_key(search, raw.data, sightings->end);
    }
    const char *last = NULL;
    while (sightings->key < end) {
        last = sightings->key;
        sightings->key = find_key(search, last + 1, sightings->end);
    }
    return last;
}

/* Leaves only the bits of the entries that match. */
static void search_block(struct pass *pass, size_t number)
{
    const struct search *search = pass->search;
    const struct args_store *store = &search->trace->private_parts->args;
    const struct args_block *block = &store->blocks.items[number];
    _Atomic uint64_t *words = &search->entries[number * WORDS_OF_BLOCK];
    if (!(block->key_bits & args_key_bit(search->query->key))) {
        for (size_t word = 0; word < WORDS_OF_BLOCK; word++) {
            atomic_store_explicit(&words[word], 0, memory_order_relaxed);
        }
        return;
    }
    size_t word_count = WORDS_OF_BLOCK;
    while (word_count > 0 && !words[word_count - 1]) {
        word_count--;
    }
    if (word_count == 0) {
        return;
    }
    job_check();
    struct bytes rest = args_unpack(block, pass->room);
    memset(pass->room + rest.size, 0, SIEVED_BYTES);
    struct sightings sightings = {rest.data, rest.data, rest.data + rest.size};
    for (size_t word = 0; word < word_count; word++) {
        const uint64_t asked = words[word];
        uint64_t found = 0;
        for (uint32_t bit = 0; bit < 64 && rest.size > 0; bit++) {
            const struct args_entry entry = args_take_entry(&rest);
            if (!(asked >> bit & 1)) {
                continue;
            }
            const struct args_decoder *decoder = &store->decoders.items[block->first_decoder + entry.decoder];
            struct args_visitor visitor = {test_pair, pass, search->query->key.size};
            if (decoder->spells_keys && !(visitor.last_key = last_sighting(search, &sightings, entry.raw))) {
                continue;
            }
            pass->matches = false;
            if (entry.decoder == ARGS_JOINED) {
                args_visit_unguarded(pass->reader, (args_id)((number * WORDS_OF_BLOCK + word) * 64 + bit + 1),
                                     &visitor);
            } else {
                arena_clear(pass->decoding);
                decoder->decode(decoder->context, entry.raw, pass->decoding, &visitor);
            }
            found |= (uint64_t)pass->matches << bit;
        }
        atomic_store_explicit(&words[word], found, memory_order_relaxed);
    }
}

static void search_blocks(void *context, size_t begin, size_t end)
{
    const struct search *search = context;
    size_t largest = 0;
    for (size_t number = begin; number < end; number++) {
        largest = max_size(largest, search->trace->private_parts->args.blocks.items[number].size);
    }
    struct arena *arena = arena_create(search->scratch);
    struct pass pass = {
        .search = search,
        .decoding = arena_create(arena),
        .reader = args_reader_create(arena, search->trace),
        .room = arena_resize(arena, NULL, largest + SIEVED_BYTES, 1),
        .public_key = {.arena = arena},
        .values = strings_create(arena),
        .arena = arena,
    };
    for (size_t number = begin; number < end; number++) {
        search_block(&pass, number);
    }
    arena_destroy(arena);
}

/* A key of nothing but blanks and underscores has no such places, and gets its size for both. */
static void choose_probes(struct search *search)
{
    const struct bytes key = search->query->key;
    search->probes[0] = search->probes[1] = key.size;
    for (size_t at = 0; at < key.size; at++) {
        if (key.data[at] != ' ' && key.data[at] != '_') {
            search->probes[0] = min_size(search->probes[0], at);
            search->probes[1] = at;
        }
    }
}

uint64_t *args_search(struct arena *arena, const struct trace *trace, const struct args_query *query,
                      const uint64_t *slices)
{
    const size_t block_count = trace->private_parts->args.blocks.count;
    const size_t word_count = trace->slice_count / 64 + 1;
    struct search search = {
        .scratch = arena_create(arena),
        .trace = trace,
        .query = query,
        .asked_slices = slices,
        .found_slices = ARENA_ARRAY(arena, uint64_t, word_count),
    };
    search.entries = arena_allocate(search.scratch, block_count * WORDS_OF_BLOCK + 1, sizeof(uint64_t));
    choose_probes(&search);
    parallel_run_stretches(word_count, WORDS_IN_PART, mark_asked_entries, &search);
    parallel_run_stretches(block_count, BLOCKS_IN_PART, search_blocks, &search);
    parallel_run_stretches(word_count, WORDS_IN_PART, mark_found_slices, &search);
    arena_destroy(search.scratch);
    return search.found_slices;
}
