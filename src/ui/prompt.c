#include "ui/prompt.h"

#include "base/text.h"

#include <stdio.h>

static bool continues_character(char byte)
{
    return ((uint8_t)byte & 0xc0) == 0x80;
}

static size_t previous_character(const char *text, size_t at)
{
    while (at > 0 && continues_character(text[--at])) {
    }
    return at;
}

static size_t next_character(const char *text, size_t at)
{
    while (text[at] && continues_character(text[++at])) {
    }
    return at;
}

static size_t word_start(const char *text, size_t at)
{
    while (at > 0 && text[at - 1] != ' ') {
        at--;
    }
    return at;
}

static size_t previous_word(const char *text, size_t at)
{
    while (at > 0 && text[at - 1] == ' ') {
        at--;
    }
    return word_start(text, at);
}

static size_t next_word(const char *text, size_t at)
{
    at += strspn(text + at, " ");
    return at + strcspn(text + at, " ");
}

static enum prompt_outcome replace(struct prompt *prompt, size_t start, size_t end, struct bytes with)
{
    const size_t size = strlen(prompt->text);
    if (size - (end - start) + with.size < PROMPT_CAPACITY) {
        memmove(prompt->text + start + with.size, prompt->text + end, size - end + 1);
        memcpy(prompt->text + start, with.data, with.size);
        prompt->caret = start + with.size;
    }
    return PROMPT_CHANGED;
}

static enum prompt_outcome erase(struct prompt *prompt, size_t start, size_t end)
{
    return replace(prompt, start, end, BYTES(""));
}

static enum prompt_outcome move(struct prompt *prompt, size_t caret)
{
    prompt->caret = caret;
    return PROMPT_MOVED;
}

void prompt_begin(struct prompt *prompt, const char *label, const char *initial, text_vector words)
{
    prompt->label = label;
    prompt->words = words;
    prompt->cycle = 0;
    prompt->recalled = prompt->history.count;
    snprintf(prompt->text, sizeof prompt->text, "%s", initial);
    prompt->caret = strlen(prompt->text);
}

static enum prompt_outcome recall(struct prompt *prompt, int step)
{
    const size_t count = prompt->history.count;
    if (prompt->recalled == count) {
        memcpy(prompt->typed, prompt->text, sizeof prompt->typed);
    }
    for (size_t at = prompt->recalled + (size_t)step; at <= count; at += (size_t)step) {
        const char *text = at == count ? prompt->typed : prompt->history.items[at].text;
        if (at == count ||
            (strcmp(prompt->history.items[at].label, prompt->label) == 0 && strcmp(text, prompt->text) != 0)) {
            prompt->recalled = at;
            return replace(prompt, 0, strlen(prompt->text), bytes_of(text));
        }
    }
    return PROMPT_MOVED;
}

void prompt_remember(struct prompt *prompt, const char *label, const char *text)
{
    if (*text) {
        const struct prompt_memory memory = {label, arena_copy(prompt->arena, bytes_of(text))};
        VECTOR_PUSH(prompt->arena, &prompt->history, memory);
    }
}

static struct bytes stem_of(const struct prompt *prompt)
{
    const size_t end = prompt->cycle ? prompt->stem_end : prompt->caret;
    const size_t start = word_start(prompt->text, end);
    return (struct bytes){prompt->text + start, end - start};
}

static bool completes(const char *word, struct bytes stem)
{
    return strncmp(word, stem.data, stem.size) == 0;
}

/* The words that fit, counted round and round; NULL when none does. */
static const char *completion(const struct prompt *prompt, size_t number)
{
    const struct bytes stem = stem_of(prompt);
    size_t count = 0;
    for (size_t i = 0; i < prompt->words.count; i++) {
        count += completes(prompt->words.items[i], stem);
    }
    for (size_t i = 0, seen = 0; count && i < prompt->words.count; i++) {
        if (completes(prompt->words.items[i], stem) && seen++ == number % count) {
            return prompt->words.items[i];
        }
    }
    return NULL;
}

static enum prompt_outcome complete(struct prompt *prompt)
{
    const char *word = completion(prompt, prompt->cycle);
    if (!word) {
        return PROMPT_MOVED;
    }
    const size_t stem_size = stem_of(prompt).size;
    if (prompt->cycle++ == 0) {
        prompt->stem_end = prompt->caret;
    }
    return replace(prompt, prompt->stem_end, prompt->caret, bytes_of(word + stem_size));
}

static enum prompt_outcome edit(struct prompt *prompt, key_press key)
{
    const char *text = prompt->text;
    const size_t caret = prompt->caret;
    switch (key) {
    case PRESS_LEFT:
    case PRESS_CONTROL('B'):
        return move(prompt, previous_character(text, caret));
    case PRESS_RIGHT:
    case PRESS_CONTROL('F'):
        return move(prompt, next_character(text, caret));
    case PRESS_ALT | 'b':
        return move(prompt, previous_word(text, caret));
    case PRESS_ALT | 'f':
        return move(prompt, next_word(text, caret));
    case PRESS_HOME:
    case PRESS_CONTROL('A'):
        return move(prompt, 0);
    case PRESS_END:
    case PRESS_CONTROL('E'):
        return move(prompt, strlen(text));
    case PRESS_BACKSPACE:
        return erase(prompt, previous_character(text, caret), caret);
    case PRESS_DELETE:
    case PRESS_CONTROL('D'):
        return erase(prompt, caret, next_character(text, caret));
    case PRESS_CONTROL('W'):
    case PRESS_ALT | PRESS_BACKSPACE:
        return erase(prompt, previous_word(text, caret), caret);
    case PRESS_CONTROL('U'):
        return erase(prompt, 0, caret);
    case PRESS_CONTROL('K'):
        return erase(prompt, caret, strlen(text));
    default:
        return PROMPT_UNBOUND;
    }
}

bool prompt_takes_alt(key_press key)
{
    return key == (PRESS_ALT | 'b') || key == (PRESS_ALT | 'f') || key == (PRESS_ALT | PRESS_BACKSPACE);
}

enum prompt_outcome prompt_press(struct prompt *prompt, key_press key)
{
    if (key == PRESS_TAB) {
        return complete(prompt);
    }
    prompt->cycle = 0;
    if (key_is_text(key)) {
        char utf8[TEXT_UTF8_MAX];
        return replace(prompt, prompt->caret, prompt->caret, (struct bytes){utf8, text_encode(key, utf8)});
    }
    switch (key) {
    case PRESS_ENTER:
        prompt_remember(prompt, prompt->label, prompt->text);
        return PROMPT_ACCEPTED;
    case PRESS_ESCAPE:
    case PRESS_CONTROL('G'):
        return PROMPT_ABANDONED;
    case PRESS_UP:
    case PRESS_CONTROL('P'):
        return recall(prompt, -1);
    case PRESS_DOWN:
    case PRESS_CONTROL('N'):
        return recall(prompt, 1);
    default:
        return edit(prompt, key);
    }
}

void prompt_draw(const struct prompt *prompt, struct canvas canvas)
{
    if (canvas.width == 0 || canvas.height == 0) {
        return;
    }
    const int32_t x = canvas_fitted(canvas, 0, 0, canvas.width * 2 / 3, STYLE(INK_ACCENT, STYLE_BOLD), prompt->label);
    struct bytes before = {prompt->text, prompt->caret};
    int32_t caret_x = x + text_width(before);
    while (before.size && caret_x >= canvas.width - 1) {
        caret_x -= text_character_width(text_decode_safe(&before));
    }
    canvas_text(canvas, x, 0, PLAIN, prompt->text + (prompt->caret - before.size));
    canvas.grid->has_caret = true;
    canvas.grid->caret_x = canvas.left + caret_x;
    canvas.grid->caret_y = canvas.top;
}

void prompt_draw_completions(const struct prompt *prompt, struct canvas canvas)
{
    const char *chosen = completion(prompt, prompt->cycle ? prompt->cycle - 1 : 0);
    if (!chosen) {
        return;
    }
    canvas_repeat(canvas, 0, 0, canvas.width, PLAIN, ' ');
    int32_t x = canvas_text(canvas, 0, 0, ACCENT, "Tab");
    const struct bytes stem = stem_of(prompt);
    bool reached = false;
    for (size_t i = 0; i < prompt->words.count && x < canvas.width; i++) {
        const char *word = prompt->words.items[i];
        reached = reached || word == chosen;
        if (reached && completes(word, stem)) {
            x = canvas_text(canvas, x + 2, 0, prompt->cycle && word == chosen ? STRONG : MUTED, word);
        }
    }
}
