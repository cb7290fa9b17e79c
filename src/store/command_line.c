#include "store/command_line.h"

#include "base/ascii.h"
#include "base/tokens.h"

#define DROPPED "…"
#define STORED_NUL "\ufffd" /* the kernel parts arguments with NUL bytes */

enum {
    MOST_ID_DIGITS = 7,       /* of a process id */
    LONGEST_PLAIN_WORD = 16,  /* "Device-to-device" */
    SHORTEST_RANDOM_RUN = 20, /* of letters and digits; names in camel case are seldom as long, and tokens no shorter */
    FEWEST_RANDOM_TURNS = 2,  /* from a digit to a letter; "H2D" and "80GB" have one */
};

/* Takes the next word off the text. Brackets, commas and quotes part words too, since arguments may come as a list. */
static struct bytes take_word(struct bytes *text)
{
    struct bytes word = {text->data, 0};
    while (text->size > 0) {
        const size_t gap = (uint8_t)text->data[0] <= ' ' || strchr("()[]{},;\"'", text->data[0]) ? 1
                           : bytes_starts_with(*text, STORED_NUL)                                ? strlen(STORED_NUL)
                                                                                                 : 0;
        if (gap && word.size) {
            break;
        }
        word.data += gap;
        word.size += !gap;
        *text = (struct bytes){text->data + (gap ? gap : 1), text->size - (gap ? gap : 1)};
    }
    return word;
}

static bool is_id(struct bytes word)
{
    int64_t number = 0;
    bytes_take_suffix(&word, "#");
    return word.size <= MOST_ID_DIGITS && parse_i64(word, &number);
}

static bool is_option(struct bytes word)
{
    return word.size > 1 && word.data[0] == '-' && !ascii_is_digit(word.data[1]);
}

/* "https://…" or "user:password@host" */
static bool is_address(struct bytes word)
{
    return bytes_find(word, "://") || (bytes_find(word, "@") && bytes_find(bytes_before(word, "@"), ":"));
}

/* Unlike "rank=3". */
static bool is_assignment(struct bytes word)
{
    bytes_take_until(&word, '=');
    return word.size > 0 && !is_id(word);
}

static bool is_script(struct bytes word)
{
    static const char *const endings[] = {"py", "pyc", "ipynb", "sh", "jl", "js", "jar", "exe", "out", "bin", NULL};
    const struct bytes ending = bytes_after_last(word, '.');
    return ending.size < word.size && bytes_is_any(ending, endings) && !is_option(word) && !is_address(word) &&
           !bytes_find(word, "=");
}

/* Unlike "/device:GPU:0". */
static bool is_path(struct bytes word)
{
    return bytes_starts_with_any(word, ANY_OF("/", "./", "../", "~/", "bin/", "build/")) && !bytes_find(word, ":");
}

static bool is_python(struct bytes word)
{
    const struct bytes program = bytes_after_last(word, '/');
    return bytes_is(program, "python") || bytes_starts_with(program, "python3");
}

static bool looks_random(struct bytes word)
{
    size_t run = 0;
    size_t turns = 0;
    for (size_t i = 0; i < word.size && run < SHORTEST_RANDOM_RUN; i++) {
        run = ascii_is_letter(word.data[i]) || ascii_is_digit(word.data[i]) ? run + 1 : 0;
        turns += i > 0 && ascii_is_digit(word.data[i - 1]) && ascii_is_letter(word.data[i]);
    }
    return run >= SHORTEST_RANDOM_RUN || turns >= FEWEST_RANDOM_TURNS;
}

/* A name, or a part of it in round brackets, as in "thread 12 (python train.py)". */
struct phrase {
    struct bytes last_word;
    bool may_be_command; /* labels mostly start with a capital, and programs do not */
    bool is_command;
    bool has_script;
};

/* Whether a word is sure not to be an argument, as far as its shape and those before it tell. */
static bool keeps(struct phrase *phrase, struct bytes word)
{
    const struct bytes last = phrase->last_word;
    phrase->last_word = word;
    phrase->may_be_command |= !last.size && !ascii_is_upper(word.data[0]);
    if (is_id(word) || bytes_is(word, DROPPED) || (bytes_is(word, "-m") && is_python(last))) {
        return true;
    }
    if (is_option(word) || is_address(word) || is_assignment(word)) {
        return false;
    }
    if (!phrase->has_script && (bytes_is(last, "-m") || is_script(word))) {
        phrase->is_command = phrase->has_script = true;
        return true;
    }
    if (!last.size || (bytes_is(last, DROPPED) && is_path(word))) {
        phrase->is_command = is_path(word);
        return true;
    }
    return !phrase->is_command && !looks_random(word) && !(phrase->may_be_command && word.size > LONGEST_PLAIN_WORD);
}

/* The text after KEY=value, whose value may be quoted. */
static struct bytes after_assignment(struct bytes text)
{
    size_t size = 0;
    for (char quote = 0; size < text.size && (quote || !byte_is_blank(text.data[size])); size++) {
        const char byte = text.data[size];
        size += byte == '\\';
        quote = byte == quote ? 0 : !quote && (byte == '"' || byte == '\'') ? byte : quote;
    }
    return bytes_after(text, size);
}

/* Of the arguments only the script stays, as in "torchrun --standalone train.py", and an id that no option takes. */
static void append_in_place_of(struct buffer *shown, struct bytes arguments, bool has_script, bool may_end_in_id)
{
    buffer_append_text(shown, DROPPED);
    struct bytes last = take_word(&arguments);
    for (struct bytes word; (word = take_word(&arguments)).size; last = word) {
        if (!has_script && is_script(word)) {
            has_script = true;
            buffer_append_char(shown, ' ');
            buffer_append(shown, bytes_after_last(word, '/'));
            buffer_append_text(shown, arguments.size ? " " DROPPED : "");
        } else if (may_end_in_id && !arguments.size && word.data[-1] == ' ' && is_id(word) &&
                   (!is_option(last) || bytes_find(last, "="))) {
            buffer_append_char(shown, ' ');
            buffer_append(shown, word);
        }
    }
}

void command_line_append_name(struct buffer *shown, struct bytes name)
{
    struct phrase phrase = {0};
    bool in_brackets = false;
    while (name.size > 0) {
        const char *gap = name.data;
        const struct bytes word = take_word(&name);
        const struct bytes before = {gap, (size_t)(word.data - gap)};
        buffer_append(shown, before);
        in_brackets = bytes_ends_with(before, " (") || (in_brackets && !bytes_find(before, ")"));
        phrase = bytes_ends_with(before, " (") ? (struct phrase){0} : phrase;
        const struct bytes from_word = {word.data, word.size + name.size};
        const bool sets_variable = !phrase.is_command && !is_option(word) && !is_address(bytes_before(word, "=")) &&
                                   (is_assignment(word) || bytes_ends_with(word, "="));
        if (sets_variable) {
            buffer_append_text(shown, DROPPED);
            name = after_assignment(from_word);
            buffer_append_text(shown, in_brackets && !name.size ? ")" : "");
            keeps(&phrase, BYTES(DROPPED));
        } else if (!word.size || keeps(&phrase, word)) {
            buffer_append(shown, word);
        } else {
            append_in_place_of(shown, from_word, phrase.has_script, !in_brackets);
            buffer_append_text(shown, in_brackets ? ")" : "");
            return;
        }
    }
}

/* "https://user:password@host" or "https://host/file?signature=…" */
static bool holds_credentials(struct bytes word)
{
    const char *scheme_end = bytes_find(word, "://");
    const struct bytes rest = bytes_after(word, scheme_end ? (size_t)(scheme_end - word.data) + 3 : word.size);
    return bytes_find(bytes_before(rest, "/"), "@") || bytes_find(rest, "=");
}

bool command_line_is_in(struct bytes text)
{
    if (!bytes_holds_any(text, ANY_OF("--", "://", "python"))) {
        return false;
    }
    /* A profiler's advice may name an option. */
    const bool is_sentence = ascii_is_upper(text.data[0]) && (bytes_find(text, ". ") || bytes_ends_with(text, "."));
    for (struct bytes word, last = {0}; (word = take_word(&text)).size; last = word) {
        const bool is_long_option = bytes_starts_with(word, "--") && word.size > 2 && ascii_is_letter(word.data[2]);
        if ((is_long_option && !is_sentence) || holds_credentials(word) ||
            (is_python(last) && (is_option(word) || is_script(word)))) {
            return true;
        }
    }
    return false;
}
