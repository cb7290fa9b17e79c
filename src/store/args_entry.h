/* Reading single entries of the blocks of arguments. Private to the store. */
#ifndef KERNAV_STORE_ARGS_ENTRY_H
#define KERNAV_STORE_ARGS_ENTRY_H

#include "store/args_store.h"
#include "wire/protobuf.h"

struct args_entry {
    uint64_t decoder; /* counts from its block's first */
    struct bytes raw;
};

/* Takes the next entry off the rest of an unpacked block. */
static inline struct args_entry args_take_entry(struct bytes *rest)
{
    struct args_entry entry = {0};
    uint64_t size = 0;
    protobuf_varint(rest, &entry.decoder);
    protobuf_varint(rest, &size);
    entry.raw = (struct bytes){rest->data, size};
    *rest = bytes_after(*rest, size);
    return entry;
}

/* Unpacks a block into `room`, which holds at least its size. */
struct bytes args_unpack(const struct args_block *block, char *room);

/* Visits the pairs of an entry, or of all that it joins. Private keys and values are among them. */
void args_visit_unguarded(struct args_reader *reader, args_id id, const struct args_visitor *visitor);

/* What is shown in the place of a value. */
static inline struct bytes args_guarded_value(struct bytes value)
{
    return args_value_is_private(value) ? BYTES("(hidden: it holds an environment or a secret)") : value;
}

#endif
