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
};

/* A reader's way from its raw bytes to keys and values. `scratch` is emptied after the call. */
typedef void args_decode(const void *context, struct bytes raw, struct arena *scratch,
                         const struct args_visitor *visitor);

/* Caches unpacked blocks, so each thread needs its own. */
struct args_reader;
struct args_reader *args_reader_create(struct arena *arena, const struct trace *trace);

/* Keys and values hold only during the visit. Private keys are left out, and private values replaced. */
void args_visit(struct args_reader *reader, slice_id slice, const struct args_visitor *visitor);

/* Whether a key, or a part of a dotted key, names an environment, a command line or a secret. */
bool args_key_is_private(struct bytes key);

/* Whether a value holds a command line, or is a list or an object with such a key inside. */
bool args_value_is_private(struct bytes value);

#endif
