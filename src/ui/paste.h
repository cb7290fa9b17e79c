/* Tells pasted text from typed keys, by the markers that a terminal in bracketed paste mode puts around it. */
#ifndef KERNAV_UI_PASTE_H
#define KERNAV_UI_PASTE_H

#include "ui/key.h"

#define PASTE_MODE_ON "\x1b[?2004h"
#define PASTE_MODE_OFF "\x1b[?2004l"

/* Start it zeroed. */
struct paste {
    bool is_open;
    bool has_text;
    bool owes_blank; /* for a line end, if more text follows */
};

/* Takes the next key off the input, as key_decode does. False when the input holds no further whole key.
 * A paste gives only text, with PRESS_PASTED: its lines are joined by a blank, and other controls are dropped. */
bool paste_take_key(struct paste *paste, struct bytes *input, bool complete, key_press *key);

#endif
