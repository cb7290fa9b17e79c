#include "names/words.h"

#include "base/ascii.h"
#include "base/tokens.h"

static uint32_t pair_bit(const char *letters)
{
    return ((uint32_t)letters[0] & 31) << 5 | ((uint32_t)letters[1] & 31);
}

enum letter_kind { NO_LETTER, DIGIT, LOWER, UPPER };

static inline enum letter_kind kind_of(char byte)
{
    return (enum letter_kind)(ascii_is_digit(byte) * DIGIT + ascii_is_lower(byte) * LOWER +
                              ascii_is_upper(byte) * UPPER);
}

/* Of capitals in a row, the last starts a word when a small letter follows it, as in "CUDAFunctor". */
static inline bool starts_word(enum letter_kind before, enum letter_kind kind, enum letter_kind after)
{
    static const bool after_kind[UPPER + 1][UPPER + 1] = {
        [NO_LETTER] = {[DIGIT] = true, [LOWER] = true, [UPPER] = true},
        [DIGIT] = {[LOWER] = true, [UPPER] = true},
        [LOWER] = {[DIGIT] = true, [UPPER] = true},
        [UPPER] = {[DIGIT] = true},
    };
    return after_kind[before][kind] | ((kind == UPPER) & (after == LOWER));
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
    enum letter_kind before = NO_LETTER;
    enum letter_kind kind = text.size ? kind_of(text.data[0]) : NO_LETTER;
    for (; read < text.size && size < WORDS_CAPACITY; read++) {
        const enum letter_kind after = read + 1 < text.size ? kind_of(text.data[read + 1]) : NO_LETTER;
        words->starts_word[size] = starts_word(before, kind, after);
        words->letters[size] = (char)(text.data[read] | 0x20);
        size += kind != NO_LETTER;
        before = kind;
        kind = after;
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

static bool find_pattern(const struct words *words, const char *pattern, bool at_start)
{
    size_t size = strlen(pattern);
    const bool at_end = pattern[size - 1] == '$';
    size -= at_end;
    const char head[] = {pattern[0], pattern[1], '\0'};
    for (const char *found = words->letters; (found = strstr(found, head)); found++) {
        const size_t at = (size_t)(found - words->letters);
        if (at + size <= words->size && (!at_start || words->starts_word[at]) &&
            (!at_end || words->starts_word[at + size]) && memcmp(found, pattern, size) == 0) {
            return true;
        }
    }
    return false;
}

ALWAYS_INLINE bool has_pattern(const struct words *words, const char *pattern)
{
    const bool at_start = pattern[0] != '*';
    pattern += !at_start;
    const uint32_t bit = pair_bit(pattern);
    return words->pairs[at_start][bit / 64] >> (bit % 64) & 1 && find_pattern(words, pattern, at_start);
}

bool words_have(const struct words *words, const char *pattern)
{
    return has_pattern(words, pattern);
}

bool words_have_any(const struct words *words, const char *const *patterns)
{
    for (; *patterns; patterns++) {
        if (has_pattern(words, *patterns)) {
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
