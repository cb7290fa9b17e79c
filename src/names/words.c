#include "names/words.h"

#include "base/ascii.h"
#include "base/tokens.h"

static uint32_t pair_bit(const char *letters)
{
    return ((uint32_t)letters[0] & 31) << 5 | ((uint32_t)letters[1] & 31);
}

static bool starts_word(struct bytes text, size_t at)
{
    if (at == 0) {
        return true;
    }
    const char before = text.data[at - 1];
    const char letter = text.data[at];
    if (ascii_is_digit(letter)) {
        return !ascii_is_digit(before);
    }
    if (ascii_is_upper(letter) && ascii_is_upper(before)) {
        return at + 1 < text.size && ascii_is_lower(text.data[at + 1]);
    }
    return ascii_is_upper(letter) || !ascii_is_letter(before);
}

/* A mangled name has no separators, but a length before each identifier. */
static struct bytes unread_part(struct bytes text, size_t read)
{
    size_t start = read;
    while (read < text.size && start > read / 2 &&
           (ascii_is_letter(text.data[start - 1]) || text.data[start - 1] == '_')) {
        start--;
    }
    return bytes_after(text, start);
}

struct bytes words_read(struct words *words, struct bytes text)
{
    size_t size = 0;
    size_t read = 0;
    for (; read < text.size && size < WORDS_CAPACITY; read++) {
        const char letter = text.data[read];
        if (ascii_is_letter(letter) || ascii_is_digit(letter)) {
            words->starts_word[size] = starts_word(text, read);
            words->letters[size++] = (char)(letter | 0x20);
        }
    }
    words->letters[size] = '\0';
    words->starts_word[size] = true;
    words->size = size;

    memset(words->pairs, 0, sizeof(words->pairs));
    for (size_t at = 0; at + 1 < size; at++) {
        const uint32_t bit = pair_bit(words->letters + at);
        words->pairs[false][bit / 64] |= UINT64_C(1) << (bit % 64);
        words->pairs[true][bit / 64] |= (uint64_t)words->starts_word[at] << (bit % 64);
    }
    return unread_part(text, read);
}

bool words_are_all(const struct words *words, const char *const *allowed)
{
    for (size_t start = 0, end = 1; end <= words->size; end++) {
        if (words->starts_word[end]) {
            const struct bytes word = {words->letters + start, end - start};
            if (!ascii_is_digit(word.data[0]) && !bytes_is_any(word, allowed)) {
                return false;
            }
            start = end;
        }
    }
    return words->size > 0;
}

bool words_have(const struct words *words, const char *pattern)
{
    const bool at_start = pattern[0] != '*';
    pattern += !at_start;
    const uint32_t bit = pair_bit(pattern);
    if (!(words->pairs[at_start][bit / 64] >> (bit % 64) & 1)) {
        return false;
    }
    size_t size = strlen(pattern);
    const bool at_end = pattern[size - 1] == '$';
    size -= at_end;
    for (size_t at = 0; at + size <= words->size; at++) {
        if (words->letters[at] == pattern[0] && (!at_start || words->starts_word[at]) &&
            (!at_end || words->starts_word[at + size]) && memcmp(words->letters + at, pattern, size) == 0) {
            return true;
        }
    }
    return false;
}

bool words_have_any(const struct words *words, const char *const *patterns)
{
    for (; *patterns; patterns++) {
        if (words_have(words, *patterns)) {
            return true;
        }
    }
    return false;
}

uint32_t words_classify(const struct words *words, const struct word_rule *rules, size_t count, uint32_t otherwise)
{
    for (size_t i = 0; i < count; i++) {
        if (words_have_any(words, rules[i].patterns)) {
            return rules[i].value;
        }
    }
    return otherwise;
}
