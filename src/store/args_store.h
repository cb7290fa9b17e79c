/* The compressed blocks that hold all arguments. Private to the store. */
#ifndef KERNAV_STORE_ARGS_STORE_H
#define KERNAV_STORE_ARGS_STORE_H

#include "base/vector.h"
#include "store/args.h"

/* An id is a block's number and an entry's number in it, plus 1. An entry is the varints of its
 * decoder and its size, then its bytes. */
enum { ARGS_ENTRY_BITS = 12, ARGS_BLOCK_ENTRIES = 1 << ARGS_ENTRY_BITS };

/* The first decoders: pairs as args_append_pair writes them, and two ids to visit in turn. */
enum { ARGS_PAIRS, ARGS_JOINED };

struct args_block {
    const char *packed;
    uint32_t packed_size;
    uint32_t size;
    uint32_t first_decoder; /* both 0 until the block is adopted */
    args_id id_shift;
    uint64_t key_bits; /* of all its entries */
};

struct args_decoder {
    args_decode *decode;
    const void *context;
    bool spells_keys; /* each key stands in the raw bytes as it is, or with escapes that begin with a backslash */
};

struct args_batch {
    struct arena *keeper;
    struct buffer entries;
    uint32_t count;
    uint64_t key_bits;
    struct buffer packing;
    struct args_block block; /* that was packed last */
};

struct args_store {
    struct arena *arena;
    VECTOR(struct args_block) blocks;
    VECTOR(struct args_decoder) decoders;
    struct args_batch open; /* the block being filled, which has its place among the others already */
    uint32_t open_number;
    size_t last_entry_at;
    args_id last_id;
};

void args_store_start(struct args_store *store, struct arena *arena);
void args_append_pair(struct buffer *raw, struct bytes key, struct bytes value);

args_id args_store_add(struct args_store *store, uint32_t decoder, struct bytes raw);

/* Returns what to add to the numbers of the block's entries to make them ids. */
args_id args_store_add_block(struct args_store *store, struct args_block block);

/* Frees the entry's room if it was the last one added. */
void args_store_discard(struct args_store *store, args_id id);

void args_store_close(struct args_store *store);

/* Borrows the blocks of a closed store; returns what to add to its ids. */
args_id args_store_adopt(struct args_store *store, const struct args_store *other);

#endif
