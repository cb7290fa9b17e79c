/* An input that is cut into parts, which are decoded ahead on spare threads and used in their order on this one.
 *
 * A part is a struct of the caller's. It starts zeroed and is used again for later parts, so that its vectors keep
 * their room. They grow in the arena that comes with it. A failure to cut or decode a part is reported only once all
 * earlier parts are used, so the first error of a file is the same on any number of threads. */
#ifndef KERNAV_WIRE_PARTS_H
#define KERNAV_WIRE_PARTS_H

#include "base/arena.h"

struct parts;

struct parts_work {
    size_t part_size; /* of the struct */
    /* On this thread, in order: puts the next stretch of the input into the part. False when none is left. */
    bool (*cut)(void *context, void *part, struct arena *arena);
    /* On any thread. It must not read what cutting or using a part changes. */
    void (*decode)(const void *context, void *part, struct arena *arena);
    void *context;
};

/* Calls `use` for each part. No thread is left when it returns or fails, so the context may be on the stack. */
void parts_read(struct arena *scratch, const struct parts_work *work, void (*use)(void *context, void *part));

/* For a caller that asks for one part after another. The threads end when `arena` is destroyed at the latest, and
 * whatever `decode` reads must last until then. A part holds until the next call, which returns NULL after the last. */
struct parts *parts_start(struct arena *arena, const struct parts_work *work);
void *parts_next(struct parts *parts);

#endif
