#include "ui/paste.h"

#include "base/tokens.h"

static const char start_marker[] = "\x1b[200~";
static const char end_marker[] = "\x1b[201~";

/* A sequence that the pasted text leaves unfinished must not swallow the end marker. */
static size_t decode_pasted(struct bytes input, key_press *key)
{
    const char *next = input.size ? memchr(input.data + 1, PRESS_ESCAPE, input.size - 1) : NULL;
    return key_decode((struct bytes){input.data, next ? (size_t)(next - input.data) : input.size}, next != NULL, key);
}

static bool take_pasted(struct paste *paste, struct bytes *input, key_press *key)
{
    for (size_t size; (size = decode_pasted(*input, key)); *input = bytes_after(*input, size)) {
        if (bytes_take_prefix(input, end_marker)) {
            paste->is_open = false;
            break;
        }
        if (*key == PRESS_ENTER || *key == PRESS_TAB) {
            paste->owes_blank = paste->has_text;
        } else if (key_is_text(*key)) {
            *key = (paste->owes_blank ? ' ' : *key) | PRESS_PASTED;
            *input = bytes_after(*input, paste->owes_blank ? 0 : size);
            *paste = (struct paste){.is_open = true, .has_text = true};
            return true;
        }
    }
    return false;
}

bool paste_take_key(struct paste *paste, struct bytes *input, bool complete, key_press *key)
{
    while (paste->is_open || bytes_take_prefix(input, start_marker)) {
        if (!paste->is_open) {
            *paste = (struct paste){.is_open = true};
        }
        const bool taken = take_pasted(paste, input, key);
        if (paste->is_open) {
            return taken;
        }
    }
    /* Nobody types this much of the start marker, so its rest is awaited however slow the link is. */
    const size_t size = key_decode(*input, complete && !bytes_starts_with(*input, "\x1b[2"), key);
    *input = bytes_after(*input, size);
    return size > 0;
}
