/* Finds patterns in a name whatever its style: "all_reduce", "AllReduce" and "all-reduce" are alike.
 *
 * A pattern is lower-case letters and digits, at least two, and must begin where a word does.
 * With a leading * it may begin anywhere; with a trailing $ it must end where a word does. */
#ifndef KERNAV_NAMES_WORDS_H
#define KERNAV_NAMES_WORDS_H

#include "base/bytes.h"

#include <stdint.h>

enum { WORDS_CAPACITY = 512, WORDS_PAIR_BITS = 1024 };

struct words {
    char letters[WORDS_CAPACITY + 1];
    bool starts_word[WORDS_CAPACITY + 1];
    size_t size;
    /* Which pairs of letters occur anywhere, and at the start of a word: most patterns fail on this alone. */
    uint64_t pairs[2][WORDS_PAIR_BITS / 64];
};

/* The first rule with a pattern that matches gives the value. */
struct word_rule {
    uint32_t value;
    const char *const *patterns;
};

#define PATTERNS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* Reads the first WORDS_CAPACITY letters and digits of a text, and returns the rest. If that cuts an identifier in two,
 * the rest starts at that identifier. */
struct bytes words_read(struct words *words, struct bytes text);

/* Whether it has words, and each is a number or one of `allowed`, which end in NULL. */
bool words_are_all(const struct words *words, const char *const *allowed);

bool words_have(const struct words *words, const char *pattern);
bool words_have_any(const struct words *words, const char *const *patterns);
uint32_t words_classify(const struct words *words, const struct word_rule *rules, size_t count, uint32_t otherwise);

#endif
