#include "store/args_store.h"

#include "base/job.h"
#include "base/limits.h"
#include "wire/protobuf.h"

#include <lz4.h>

enum { BLOCK_BYTES = 256 * 1024, MOST_BLOCKS = (1 << (32 - ARGS_ENTRY_BITS)) - 1 };

static inline void append_tagged(struct buffer *buffer, size_t tag, struct bytes bytes)
{
    protobuf_append_varint(buffer, tag);
    protobuf_append_sized(buffer, bytes);
}

enum { PAIR_TAG = 1 << 3 | PROTOBUF_BYTES };

void args_append_pair(struct buffer *raw, struct bytes key, struct bytes value)
{
    append_tagged(raw, PAIR_TAG, key);
    append_tagged(raw, PAIR_TAG, value);
}

static void decode_pairs(const void *context, struct bytes raw, struct arena *scratch,
                         const struct args_visitor *visitor)
{
    (void)context, (void)scratch;
    struct protobuf_field key;
    struct protobuf_field value;
    for (struct protobuf cursor = protobuf_open(raw); protobuf_next(&cursor, &key) && protobuf_next(&cursor, &value);) {
        visitor->visit(visitor->context, key.bytes, value.bytes);
    }
}

void args_store_start(struct args_store *store, struct arena *arena)
{
    *store = (struct args_store){.arena = arena, .open = {arena, .entries.arena = arena, .packing.arena = arena}};
    VECTOR_PUSH(arena, &store->decoders, (struct args_decoder){decode_pairs, NULL, true});
    VECTOR_PUSH(arena, &store->decoders, (struct args_decoder){NULL, NULL});
}

struct args_batch *args_batch_create(struct arena *scratch, struct arena *keeper)
{
    struct args_batch *batch = ARENA_NEW(scratch, struct args_batch);
    *batch = (struct args_batch){arena_create(keeper), .entries.arena = scratch, .packing.arena = scratch};
    return batch;
}

uint32_t args_batch_add(struct args_batch *batch, uint32_t decoder, struct bytes raw, uint64_t key_bits)
{
    if (batch->count == ARGS_BLOCK_ENTRIES || (batch->count > 0 && batch->entries.size + raw.size > BLOCK_BYTES)) {
        return 0;
    }
    append_tagged(&batch->entries, decoder, raw);
    batch->key_bits |= key_bits;
    return ++batch->count;
}

/* A backslash before a brace escapes nothing. Mostly it is the size of an entry, before its object. */
static bool may_hold_escape(struct bytes entries)
{
    const char *last = entries.data + entries.size - 1;
    const char *found = memchr(entries.data, '\\', entries.size - 1);
    while (found && found[1] == '{') {
        found = memchr(found + 1, '\\', (size_t)(last - found - 1));
    }
    return found != NULL;
}

void args_batch_pack(struct args_batch *batch)
{
    batch->block = (struct args_block){0};
    if (batch->count > 0) {
        const int size = (int)batch->entries.size;
        char *room = buffer_room(&batch->packing, (size_t)LZ4_compressBound(size));
        const int packed_size = LZ4_compress_default(batch->entries.data, room, size, LZ4_compressBound(size));
        char *packed = memcpy(arena_resize(batch->keeper, NULL, (size_t)packed_size, 1), room, (size_t)packed_size);
        /* A key with an escape in it may have any bit. */
        const uint64_t key_bits = may_hold_escape(buffer_bytes(&batch->entries)) ? UINT64_MAX : batch->key_bits;
        batch->block = (struct args_block){packed, (uint32_t)packed_size, (uint32_t)size, .key_bits = key_bits};
    }
    batch->entries.size = batch->count = 0;
    batch->key_bits = 0;
}

args_id args_store_add_block(struct args_store *store, struct args_block block)
{
    if (store->blocks.count >= MOST_BLOCKS - 1) {
        job_fail(ERROR_LIMIT, "has more arguments than the limit of %d blocks of 256 KiB", MOST_BLOCKS);
    }
    VECTOR_PUSH(store->arena, &store->blocks, block);
    return (args_id)((store->blocks.count - 1) << ARGS_ENTRY_BITS);
}

static void pack_open_block(struct args_store *store)
{
    if (store->open.count > 0) {
        args_batch_pack(&store->open);
        store->blocks.items[store->open_number] = store->open.block;
        store->last_id = 0;
    }
}

args_id args_store_add(struct args_store *store, uint32_t decoder, struct bytes raw)
{
    if (raw.size > LIMIT_STRING_BYTES) {
        job_fail(ERROR_LIMIT, "an event's arguments pass the limit of %s", format_size(LIMIT_STRING_BYTES).text);
    }
    store->last_entry_at = store->open.entries.size;
    uint32_t number = args_batch_add(&store->open, decoder, raw, UINT64_MAX);
    if (number == 0) {
        pack_open_block(store);
        store->last_entry_at = 0;
        number = args_batch_add(&store->open, decoder, raw, UINT64_MAX);
    }
    if (number == 1) {
        store->open_number = args_store_add_block(store, (struct args_block){0}) >> ARGS_ENTRY_BITS;
    }
    store->last_id = (store->open_number << ARGS_ENTRY_BITS) + number;
    return store->last_id;
}

void args_store_discard(struct args_store *store, args_id id)
{
    if (id != 0 && id == store->last_id) {
        /* The id stays taken, as an entry with no pairs, in case a reader uses it for another slice. */
        store->open.entries.size = store->last_entry_at;
        append_tagged(&store->open.entries, ARGS_PAIRS, BYTES(""));
    }
}

void args_store_close(struct args_store *store)
{
    pack_open_block(store);
    arena_release(store->arena, store->open.entries.data);
    arena_release(store->arena, store->open.packing.data);
    store->open.entries = store->open.packing = (struct buffer){.arena = store->arena};
}

args_id args_store_adopt(struct args_store *store, const struct args_store *other)
{
    pack_open_block(store);
    const args_id shift = (args_id)(store->blocks.count << ARGS_ENTRY_BITS);
    for (size_t i = 0; i < other->blocks.count; i++) {
        struct args_block block = other->blocks.items[i];
        block.first_decoder += (uint32_t)store->decoders.count;
        block.id_shift += shift;
        args_store_add_block(store, block);
    }
    for (size_t i = 0; i < other->decoders.count; i++) {
        VECTOR_PUSH(store->arena, &store->decoders, other->decoders.items[i]);
    }
    return shift;
}
