#include "ui/keymap.h"

#include "base/job.h"
#include "base/numbers.h"
#include "base/suggestion.h"
#include "wire/inputs.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

enum { LARGEST_KEYMAP_BYTES = 1 << 20, LONGEST_QUOTED_WORD = 60 };

extern const char keymap_default_text[];
extern const char keymap_emacs_text[];

static void skip_blanks(struct bytes *line)
{
    while (line->size && byte_is_blank(line->data[0])) {
        *line = bytes_after(*line, 1);
    }
}

struct bytes take_word(struct bytes *line)
{
    skip_blanks(line);
    struct bytes word = {line->data, 0};
    while (word.size < line->size && !byte_is_blank(line->data[word.size])) {
        word.size++;
    }
    *line = bytes_after(*line, word.size);
    skip_blanks(line);
    return word;
}

/* Lines end in LF, CRLF or CR. */
static struct bytes take_line(struct bytes *text)
{
    struct bytes line = {text->data, 0};
    while (line.size < text->size && text->data[line.size] != '\n' && text->data[line.size] != '\r') {
        line.size++;
    }
    *text = bytes_after(*text, line.size);
    *text = bytes_after(*text, bytes_starts_with(*text, "\r\n") ? 2 : 1);
    return bytes_trim(line);
}

static _Noreturn void fail_unknown(const char *place, const char *what, const struct suggestion *suggestion)
{
    const int size = (int)min_size(suggestion->word.size, LONGEST_QUOTED_WORD);
    if (suggestion->nearest) {
        job_fail(ERROR_USAGE, "%sno %s \"%.*s\"; did you mean \"%s\"?", place, what, size, suggestion->word.data,
                 suggestion->nearest);
    }
    job_fail(ERROR_USAGE, "%sno %s \"%.*s\"; see kernav-keys(5)", place, what, size, suggestion->word.data);
}

const struct action *action_find(const struct action_set *const *sets, struct bytes name)
{
    for (; *sets; sets++) {
        for (size_t i = 0; i < (*sets)->count; i++) {
            if (bytes_is(name, (*sets)->actions[i].name)) {
                return &(*sets)->actions[i];
            }
        }
    }
    return NULL;
}

void action_fail_unknown(const struct action_set *const *sets, struct bytes name, const char *place)
{
    struct suggestion suggestion = {.word = name};
    for (; *sets; sets++) {
        for (size_t i = 0; i < (*sets)->count; i++) {
            suggestion_consider(&suggestion, (*sets)->actions[i].name);
        }
    }
    fail_unknown(place, "action of this pane is called", &suggestion);
}

static const struct action_set *find_set(const struct keymap *keymap, struct bytes name, const char *place)
{
    struct suggestion suggestion = {.word = name};
    for (const struct action_set *const *set = keymap->sets; *set; set++) {
        if (bytes_is(name, (*set)->name)) {
            return *set;
        }
        suggestion_consider(&suggestion, (*set)->name);
    }
    fail_unknown(place, "pane is called", &suggestion);
}

static struct binding *find_binding(const struct keymap *keymap, const struct action_set *set, key_press key)
{
    for (size_t i = 0; i < keymap->bindings.count; i++) {
        if (keymap->bindings.items[i].set == set && keymap->bindings.items[i].key == key) {
            return &keymap->bindings.items[i];
        }
    }
    return NULL;
}

static void read_binding(struct keymap *keymap, struct bytes line, const char *place)
{
    if (bytes_find(line, "\u00a0")) {
        job_fail(ERROR_USAGE, "%sthis line has a no-break space, as text from a web page may; type a plain one", place);
    }
    const struct bytes command = take_word(&line);
    const struct bytes pane = take_word(&line);
    const struct bytes key = take_word(&line);
    const struct bytes action = take_word(&line);
    if (!bytes_is(command, "bind") || action.size == 0) {
        job_fail(ERROR_USAGE, "%sexpected \"bind PANE KEY ACTION\"", place);
    }
    struct binding binding = {.set = find_set(keymap, pane, place), .file_number = keymap->file_count};
    if (!key_parse(key, &binding.key)) {
        fail_unknown(place, "key is called", &(struct suggestion){.word = key});
    }
    const struct action_set *const sets[] = {binding.set, keymap->sets[0], NULL};
    binding.action = action_find(sets, action);
    if (!binding.action && !bytes_is(action, "none")) {
        action_fail_unknown(sets, action, place);
    }
    const bool takes_argument = binding.action && binding.action->argument;
    if (!takes_argument && line.size && line.data[0] != '#') {
        job_fail(ERROR_USAGE, "%s\"%.*s\" takes no argument", place, (int)action.size, action.data);
    }
    binding.argument = takes_argument ? arena_copy(keymap->arena, line) : "";

    struct binding *earlier = find_binding(keymap, binding.set, binding.key);
    if (earlier) {
        *earlier = binding;
    } else {
        VECTOR_PUSH(keymap->arena, &keymap->bindings, binding);
    }
}

void keymap_read(struct keymap *keymap, struct bytes text, const char *origin)
{
    if (text.size && memchr(text.data, 0, text.size)) {
        job_fail(ERROR_USAGE, "%s: this is UTF-16 or no text at all; save it as UTF-8", origin);
    }
    if (bytes_starts_with(text, "\xef\xbb\xbf")) {
        text = bytes_after(text, 3);
    }
    keymap->file_count++;
    for (size_t number = 1; text.size; number++) {
        const struct bytes line = take_line(&text);
        if (line.size && line.data[0] != '#') {
            char place[ERROR_MESSAGE_SIZE / 2];
            snprintf(place, sizeof place, "%s:%zu: ", origin, number);
            read_binding(keymap, line, place);
        }
    }
}

static void close_file(void *file)
{
    fclose(file);
}

static void read_file(struct keymap *keymap, const char *path, bool needed)
{
    struct arena *scratch = arena_create(keymap->arena);
    char *text = arena_resize(scratch, NULL, LARGEST_KEYMAP_BYTES, 1);
    FILE *file = fopen(path, "re");
    if (file) {
        arena_defer(scratch, close_file, file);
        inputs_add(fileno(file));
        const size_t size = fread(text, 1, LARGEST_KEYMAP_BYTES, file);
        if (ferror(file) || size == LARGEST_KEYMAP_BYTES) {
            job_fail(ERROR_USAGE, "%s: %s", path, ferror(file) ? strerror(errno) : "a keymap must be under 1 MiB");
        }
        keymap_read(keymap, (struct bytes){text, size}, path);
    } else if (needed) {
        job_fail(ERROR_USAGE, "%s: %s; --keys takes default, emacs or a file", path, strerror(errno));
    }
    arena_destroy(scratch);
}

void keymap_load(struct keymap *keymap, const char *chosen)
{
    const bool emacs = chosen && strcmp(chosen, "emacs") == 0;
    keymap_read(keymap, bytes_of(keymap_default_text), "default.keys");
    if (emacs) {
        keymap_read(keymap, bytes_of(keymap_emacs_text), "emacs.keys");
    }
    const char *configuration = getenv("XDG_CONFIG_HOME");
    const char *home = getenv("HOME");
    if (configuration && *configuration) {
        read_file(keymap, arena_format(keymap->arena, "%s/kernav/keys", configuration), false);
    } else if (home) {
        read_file(keymap, arena_format(keymap->arena, "%s/.config/kernav/keys", home), false);
    }
    if (chosen && !emacs && strcmp(chosen, "default") != 0) {
        read_file(keymap, chosen, true);
    }
}

const struct binding *keymap_find(const struct keymap *keymap, const struct action_set *const *sets, key_press key)
{
    for (; *sets; sets++) {
        const struct binding *binding = find_binding(keymap, *sets, key);
        if (binding) {
            return binding->action ? binding : NULL;
        }
    }
    return NULL;
}

size_t keymap_keys_of(const struct keymap *keymap, const struct action_set *const *sets, const struct action *action,
                      key_press *keys, size_t capacity)
{
    size_t count = 0;
    for (uint32_t file = keymap->file_count; file > 0; file--) {
        for (size_t i = 0; i < keymap->bindings.count && count < capacity; i++) {
            const struct binding *binding = &keymap->bindings.items[i];
            if (binding->action == action && binding->file_number == file &&
                keymap_find(keymap, sets, binding->key) == binding) {
                keys[count++] = binding->key;
            }
        }
    }
    return count;
}
