/* The part of a text that a reader has in memory. Private to this folder. */
#ifndef KERNAV_HLO_READING_WINDOW_H
#define KERNAV_HLO_READING_WINDOW_H

#include "base/vector.h"
#include "wire/source.h"

/* Small enough to stay in the processor's cache. */
enum { WINDOW_STEP_BYTES = 256 << 10 };

struct window {
    struct source *source; /* NULL once the end of the text is in view */
    struct buffer held;    /* what is in view, and the start of the line after it */
    const char *counted;   /* lines are counted up to here */
    size_t line_count;
};

/* Reads more whole lines onto the end of `rest`, which must be the end of the text in memory. It drops all but one byte
 * of what lies before `rest`, and moves what it keeps, so earlier pointers become invalid. */
void window_extend(struct window *window, struct bytes *rest);

/* Keeps enough in view for anything but an instruction of many lines. */
static inline void window_look_ahead(struct window *window, struct bytes *rest)
{
    if (window->source && rest->size < WINDOW_STEP_BYTES / 4) {
        window_extend(window, rest);
    }
}

/* From 1. Places must be asked for in their order. */
size_t window_line_of(struct window *window, const char *place);

#endif
