/* Keys: from the bytes that a terminal sends, and to and from their names in a keymap. */
#ifndef KERNAV_UI_KEY_H
#define KERNAV_UI_KEY_H

#include "base/bytes.h"

#include <stdint.h>

/* A character, or one of the codes below; with or without PRESS_ALT. */
typedef uint32_t key_press;

enum {
    PRESS_NONE = 0x110000, /* a sequence that names no key of ours */
    PRESS_UP,
    PRESS_DOWN,
    PRESS_LEFT,
    PRESS_RIGHT,
    PRESS_HOME,
    PRESS_END,
    PRESS_PAGE_UP,
    PRESS_PAGE_DOWN,
    PRESS_DELETE,
    PRESS_BACK_TAB,
    PRESS_TAB = '\t',
    PRESS_ENTER = '\r',
    PRESS_ESCAPE = 0x1b,
    PRESS_BACKSPACE = 0x7f,
    PRESS_ALT = 1 << 24,
    PRESS_PASTED = 1 << 25, /* with a character that was not typed, and must not act as a key */
};

#define PRESS_CONTROL(letter) ((letter)&0x1f)

/* Returns the bytes that the first key takes, or 0 when more of it may follow. With `complete`, none will. */
size_t key_decode(struct bytes input, bool complete, key_press *key);

static inline bool key_is_text(key_press key)
{
    return key >= ' ' && key != PRESS_BACKSPACE && key < PRESS_NONE;
}

/* "j", "Space", "PgUp", "Ctrl-N", "Alt-v". */
struct key_label {
    char text[16];
};

struct key_label key_label(key_press key);
bool key_parse(struct bytes name, key_press *key);

#endif
