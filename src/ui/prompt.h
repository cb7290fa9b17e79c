/* A line being typed, with the editing keys of a shell, history and completion. */
#ifndef KERNAV_UI_PROMPT_H
#define KERNAV_UI_PROMPT_H

#include "base/vector.h"
#include "ui/canvas.h"
#include "ui/key.h"

enum { PROMPT_CAPACITY = 8192 };

typedef VECTOR(const char *) text_vector;

struct prompt_memory {
    const char *label;
    const char *text;
};

/* Set `arena` and leave the rest zeroed. Lines are remembered by their label. */
struct prompt {
    struct arena *arena;
    const char *label;
    char text[PROMPT_CAPACITY];
    size_t caret;
    text_vector words; /* what Tab completes; borrowed */
    size_t stem_end;   /* of the word that Tab is cycling from */
    size_t cycle;      /* how many times in a row it has been pressed */
    VECTOR(struct prompt_memory) history;
    size_t recalled; /* history.count for the line that was being typed */
    char typed[PROMPT_CAPACITY];
};

enum prompt_outcome { PROMPT_UNBOUND, PROMPT_MOVED, PROMPT_CHANGED, PROMPT_ACCEPTED, PROMPT_ABANDONED };

void prompt_begin(struct prompt *prompt, const char *label, const char *initial, text_vector words);
/* Adds a line to the history of the prompt with this label, which is a literal. */
void prompt_remember(struct prompt *prompt, const char *label, const char *text);
bool prompt_takes_alt(key_press key);
enum prompt_outcome prompt_press(struct prompt *prompt, key_press key);

/* Each draws one line; the second only when some word fits what was typed. */
void prompt_draw(const struct prompt *prompt, struct canvas canvas);
void prompt_draw_completions(const struct prompt *prompt, struct canvas canvas);

#endif
