/* Tells which arguments must never be shown. */
#include "base/ascii.h"
#include "store/args.h"
#include "store/command_line.h"

#include <strings.h>

static bool ends_in_private_word(struct bytes key)
{
    static const struct bytes words[] = {
        BYTES_CONSTANT("env"),           BYTES_CONSTANT("environ"),      BYTES_CONSTANT("environment"),
        BYTES_CONSTANT("env_vars"),      BYTES_CONSTANT("envvars"),      BYTES_CONSTANT("envp"),
        BYTES_CONSTANT("argv"),          BYTES_CONSTANT("cmdline"),      BYTES_CONSTANT("command_line"),
        BYTES_CONSTANT("command line"),  BYTES_CONSTANT("commandline"),  BYTES_CONSTANT("secret"),
        BYTES_CONSTANT("secret_key"),    BYTES_CONSTANT("password"),     BYTES_CONSTANT("passwd"),
        BYTES_CONSTANT("api_key"),       BYTES_CONSTANT("apikey"),       BYTES_CONSTANT("access_key"),
        BYTES_CONSTANT("credentials"),   BYTES_CONSTANT("access_token"), BYTES_CONSTANT("auth_token"),
        BYTES_CONSTANT("api_token"),     BYTES_CONSTANT("hf_token"),     BYTES_CONSTANT("session_token"),
        BYTES_CONSTANT("authorization"), BYTES_CONSTANT("command"),      BYTES_CONSTANT("cmd"),
        BYTES_CONSTANT("cmd_line"),      BYTES_CONSTANT("command-line"), BYTES_CONSTANT("command_args"),
    };
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        const size_t size = words[i].size;
        const char *tail = key.data + key.size - min_size(size, key.size);
        if (key.size >= size && (tail[0] | 0x20) == words[i].data[0] &&
            (tail[size - 1] | 0x20) == words[i].data[size - 1] && strncasecmp(tail, words[i].data, size) == 0 &&
            (key.size == size || strchr("._- ", tail[-1]))) {
            return true;
        }
    }
    return false;
}

/* Readers leave the recorded environment out; this is the second guard, for keys that they do not know. */
bool args_key_is_private(struct bytes key)
{
    for (size_t end = 1; end < key.size; end++) {
        if ((key.data[end] == '.' || key.data[end] == '[') && ends_in_private_word((struct bytes){key.data, end})) {
            return true;
        }
    }
    return ends_in_private_word(key);
}

static bool is_quote(char byte)
{
    return byte == '"' || byte == '\'';
}

/* Looks for a quoted key before a colon, which finds those of JSON, of JSON in a string, and of a Python dict. */
bool args_value_is_private(struct bytes value)
{
    size_t digits = 0;
    while (digits < value.size && ascii_is_digit(value.data[digits])) {
        digits++;
    }
    if (digits == value.size) {
        return false; /* as most values are */
    }
    if (command_line_is_in(value)) {
        return true;
    }
    value = bytes_trim(value);
    if (!bytes_starts_with(value, "{") && !bytes_starts_with(value, "[")) {
        return false;
    }
    size_t opening = 0;
    for (size_t at = 1; at < value.size; at++) {
        if (!is_quote(value.data[at])) {
            continue;
        }
        struct bytes key = {value.data + opening + 1, at - opening - 1};
        while (bytes_ends_with(key, "\\")) {
            key.size--;
        }
        if (bytes_starts_with(bytes_trim(bytes_after(value, at + 1)), ":") && args_key_is_private(key)) {
            return true;
        }
        opening = at;
    }
    return false;
}
