/* The arguments of slices, kept compressed and decoded when asked for. */
#ifndef KERNAV_STORE_ARGS_H
#define KERNAV_STORE_ARGS_H

#include "store/model.h"

struct trace;

/* Every value is text: a number in decimal, a list or object as it was written. */
struct args_visitor {
    void (*visit)(void *context, struct bytes key, struct bytes value);
    void *context;
    size_t only_key_size; /* when not 0, keys of other lengths are of no interest, and may be left out */
    const char *last_key; /* when not NULL, the same holds for keys that begin after this place in the raw bytes */
};

/* A reader's function that turns its raw bytes into keys and values. `scratch` is emptied after the call. */
typedef void args_decode(const void *context, struct bytes raw, struct arena *scratch,
                         const struct args_visitor *visitor);

/* Raw arguments that are collected and packed into one block, which needs no builder and so can be done on any thread.
 * Start it with args_batch_create, and hand it over with builder_add_args_batch. */
struct args_batch;

/* The packed blocks go to a new child of `keeper`, which must last as long as the trace. */
struct args_batch *args_batch_create(struct arena *scratch, struct arena *keeper);

/* One of 64 bits, which is the same for all keys that args_key_matches takes for one. */
static inline uint64_t args_key_bit(struct bytes key)
{
    const size_t letter = key.size == 0 || key.data[0] == '_' ? ' ' % 32 : (uint8_t)key.data[0] % 32;
    return UINT64_C(1) << (key.size + 5 * letter) % 64;
}

/* The entry's number, from 1; or 0 when the batch is full. `key_bits` has the bit of each key as `raw` spells it, or
 * all bits, so that a search can skip the block. */
uint32_t args_batch_add(struct args_batch *batch, uint32_t decoder, struct bytes raw, uint64_t key_bits);

/* Packs the entries that were added since the last call. */
void args_batch_pack(struct args_batch *batch);

/* Caches unpacked blocks, so each thread needs its own. */
struct args_reader;
struct args_reader *args_reader_create(struct arena *arena, const struct trace *trace);

/* Keys and values hold only during the visit. Private keys are left out, and private values replaced. */
void args_visit(struct args_reader *reader, slice_id slice, const struct args_visitor *visitor);

/* Whether a key is the one that a user typed, in any letter case and with _ for a blank: input_dims is "Input Dims". */
bool args_key_matches(struct bytes key, struct bytes typed);

/* Whether a key, or a part of a dotted key, names an environment, a command line or a secret. */
bool args_key_is_private(struct bytes key);

/* Whether a value holds a command line, or is a list or an object with such a key inside. */
bool args_value_is_private(struct bytes value);

#endif
