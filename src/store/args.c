#include "store/args.h"

#include "store/args_entry.h"
#include "store/private.h"

#include <ctype.h>
#include <lz4.h>

enum { CACHED_BLOCKS = 32 };

struct unpacked_block {
    uint32_t number; /* one more than the block's; 0 for none */
    char *data;
    index_vector entries;
};

struct args_reader {
    struct arena *arena;
    struct arena *scratch;
    const struct trace *trace;
    index_vector to_visit;
    struct unpacked_block cache[CACHED_BLOCKS];
};

struct args_reader *args_reader_create(struct arena *arena, const struct trace *trace)
{
    struct args_reader *reader = ARENA_NEW(arena, struct args_reader);
    reader->arena = arena;
    reader->scratch = arena_create(arena);
    reader->trace = trace;
    return reader;
}

struct bytes args_unpack(const struct args_block *block, char *room)
{
    LZ4_decompress_safe(block->packed, room, (int)block->packed_size, (int)block->size);
    return (struct bytes){room, block->size};
}

static const struct unpacked_block *unpack(struct args_reader *reader, uint32_t number, const struct args_block *block)
{
    struct unpacked_block *unpacked = &reader->cache[number % CACHED_BLOCKS];
    if (unpacked->number != number + 1) {
        unpacked->number = 0;
        unpacked->entries.count = 0;
        unpacked->data = arena_resize(reader->arena, unpacked->data, block->size, 1);
        for (struct bytes rest = args_unpack(block, unpacked->data); rest.size; args_take_entry(&rest)) {
            VECTOR_PUSH(reader->arena, &unpacked->entries, (uint32_t)(rest.data - unpacked->data));
        }
        unpacked->number = number + 1;
    }
    return unpacked;
}

static void visit_unless_private(void *context, struct bytes key, struct bytes value)
{
    const struct args_visitor *visitor = context;
    if ((!visitor->only_key_size || key.size == visitor->only_key_size) && !args_key_is_private(key)) {
        visitor->visit(visitor->context, key, args_guarded_value(value));
    }
}

static void visit_entry(struct args_reader *reader, args_id id, const struct args_visitor *visitor)
{
    const struct args_store *store = &reader->trace->private_parts->args;
    const uint32_t number = (id - 1) >> ARGS_ENTRY_BITS;
    const struct args_block *block = &store->blocks.items[number];
    const struct unpacked_block *unpacked = unpack(reader, number, block);
    struct bytes rest = bytes_after((struct bytes){unpacked->data, block->size},
                                    unpacked->entries.items[(id - 1) % ARGS_BLOCK_ENTRIES]);
    const struct args_entry entry = args_take_entry(&rest);
    if (entry.decoder == ARGS_JOINED) {
        args_id both[2];
        memcpy(both, entry.raw.data, sizeof(both));
        VECTOR_PUSH(reader->arena, &reader->to_visit, both[1] + block->id_shift);
        VECTOR_PUSH(reader->arena, &reader->to_visit, both[0] + block->id_shift);
        return;
    }
    arena_clear(reader->scratch);
    const struct args_decoder *decoder = &store->decoders.items[block->first_decoder + entry.decoder];
    decoder->decode(decoder->context, entry.raw, reader->scratch, visitor);
}

void args_visit_unguarded(struct args_reader *reader, args_id id, const struct args_visitor *visitor)
{
    reader->to_visit.count = 0;
    for (; id != 0; id = reader->to_visit.count ? reader->to_visit.items[--reader->to_visit.count] : 0) {
        visit_entry(reader, id, visitor);
    }
}

void args_visit(struct args_reader *reader, slice_id slice, const struct args_visitor *visitor)
{
    struct args_visitor inner = *visitor;
    args_visit_unguarded(reader, reader->trace->columns.args[slice],
                         &(struct args_visitor){visit_unless_private, &inner, visitor->only_key_size});
}

static int key_letter(char byte)
{
    return byte == ' ' ? '_' : tolower((unsigned char)byte);
}

bool args_key_matches(struct bytes key, struct bytes typed)
{
    size_t same = bytes_equal_short(key, typed) ? key.size : 0;
    while (key.size == typed.size && same < key.size && key_letter(key.data[same]) == key_letter(typed.data[same])) {
        same++;
    }
    return key.size == typed.size && same == key.size;
}
