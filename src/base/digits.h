/* Plain decimal digits to a number, eight at a time, and back: the fast path of every reader and writer of text. */
#ifndef KERNAV_BASE_DIGITS_H
#define KERNAV_BASE_DIGITS_H

#include "base/bytes.h"

#include <stdint.h>

/* So many digits cannot overflow a uint64_t. */
enum { DIGITS_MOST = 19, DIGITS_IN_WORD = 8 };

#define DIGITS_ONES UINT64_C(0x0101010101010101)

/* One to eight bytes at the high end of a word, after zero digits. The loads overlap, and so need no loop. */
static inline uint64_t digits_load(const char *text, size_t size)
{
    const uint32_t padding = 8 * (DIGITS_IN_WORD - (uint32_t)size);
    const uint64_t zeros = '0' * DIGITS_ONES & ~(UINT64_MAX << padding);
    if (size >= sizeof(uint32_t)) {
        return zeros | (uint64_t)bytes_load_32(text) << padding | (uint64_t)bytes_load_32(text + size - 4) << 32;
    }
    const uint64_t first = (uint8_t)text[0];
    const uint64_t middle = (uint8_t)text[size / 2];
    const uint64_t last = (uint8_t)text[size - 1];
    return zeros | (first | middle << 8 * (size / 2)) << padding | last << 56;
}

/* Appends a word's eight digits to `value`. False when one is no digit. */
static inline bool digits_append(uint64_t word, uint64_t *value)
{
    uint64_t digits = word - '0' * DIGITS_ONES;
    const bool valid = !(((word + (0x7f - '9') * DIGITS_ONES) | digits) & 0x80 * DIGITS_ONES);
    digits = (digits * 10 + (digits >> 8)) & UINT64_C(0x00ff00ff00ff00ff);
    digits = (digits * 100 + (digits >> 16)) & UINT64_C(0x0000ffff0000ffff);
    *value = *value * 100000000 + (uint32_t)(digits * 10000 + (digits >> 32));
    return valid;
}

/* False, with `value` spoilt, unless the text is 1 to DIGITS_MOST digits and nothing else. */
ALWAYS_INLINE bool digits_parse(struct bytes text, uint64_t *value)
{
    if (text.size == 0 || text.size > DIGITS_MOST) {
        return false;
    }
    size_t at = (text.size - 1) % DIGITS_IN_WORD + 1;
    *value = 0;
    bool valid = digits_append(digits_load(text.data, at), value);
    for (; at < text.size; at += DIGITS_IN_WORD) {
        valid &= digits_append(bytes_load_64(text.data + at), value);
    }
    return valid;
}

/* Writes a number, with its sign, at the end of `room`, and returns that part. */
static inline struct bytes digits_write(int64_t value, char room[DIGITS_MOST + 1])
{
    size_t start = DIGITS_MOST + 1;
    uint64_t rest = value < 0 ? -(uint64_t)value : (uint64_t)value;
    do {
        room[--start] = (char)('0' + rest % 10);
        rest /= 10;
    } while (rest);
    if (value < 0) {
        room[--start] = '-';
    }
    return (struct bytes){room + start, DIGITS_MOST + 1 - start};
}

#endif
