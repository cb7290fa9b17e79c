/* Walks protobuf messages that are too large to hold, through a window on the file. */
#ifndef KERNAV_FORMATS_XLA_XPLANE_WINDOW_H
#define KERNAV_FORMATS_XLA_XPLANE_WINDOW_H

#include "wire/protobuf.h"
#include "wire/source.h"

/* Set `arena` and `source`, and leave the rest zeroed. */
struct window {
    struct arena *arena;
    struct source *source;
    char *data;
    size_t capacity;
    int64_t start;
    size_t size;
};

/* A message in the file, or what is left of it. */
struct region {
    int64_t start;
    int64_t end;
    bool damaged; /* it stopped at `start`, where a field is cut or malformed */
};

struct region_field {
    uint32_t number;
    uint64_t value;        /* 0 for bytes */
    struct region content; /* empty for a number */
};

/* False at the end of the message, and at damage. It does not read the field's content. */
bool window_next(struct window *window, struct region *message, struct region_field *field);

/* Hops quickly over fields with this number, as far as they end before `limit` and the window holds them. */
void window_skip(const struct window *window, struct region *message, uint32_t number, int64_t limit);

/* They hold until the next call on this window. */
struct bytes window_bytes(struct window *window, struct region region);

#endif
