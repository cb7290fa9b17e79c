#include "base/numbers.h"

#include "base/ascii.h"
#include "base/digits.h"
#include "base/tokens.h"

#include <float.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { LARGEST_EXPONENT = 100000, DOUBLE_DIGITS = 64 };

int64_t round_to_i64(double value)
{
    if (isnan(value)) {
        return UNKNOWN;
    }
    if (fabs(value) >= 0x1p63) {
        return value < 0 ? -INT64_MAX : INT64_MAX;
    }
    return llround(value);
}

/* True for a minus. */
static bool take_sign(struct bytes *text)
{
    const bool negative = text->size && text->data[0] == '-';
    if (negative || (text->size && text->data[0] == '+')) {
        *text = bytes_after(*text, 1);
    }
    return negative;
}

static struct bytes take_digits(struct bytes *text)
{
    const struct bytes digits = bytes_leading_digits(*text);
    *text = bytes_after(*text, digits.size);
    return digits;
}

static bool parse_digits(struct bytes text, uint32_t base, uint64_t *value)
{
    uint64_t result = 0;
    for (size_t i = 0; i < text.size; i++) {
        const char lower = (char)(text.data[i] | 0x20);
        const uint32_t digit = ascii_is_digit(text.data[i]) ? (uint32_t)(text.data[i] - '0')
                               : lower >= 'a'               ? (uint32_t)(lower - 'a' + 10)
                                                            : base;
        if (digit >= base || __builtin_mul_overflow(result, base, &result) ||
            __builtin_add_overflow(result, digit, &result)) {
            return false;
        }
    }
    if (text.size) {
        *value = result;
    }
    return text.size > 0;
}

bool parse_u64(struct bytes text, uint64_t *value)
{
    text = bytes_trim(text);
    if (bytes_starts_with(text, "0x") || bytes_starts_with(text, "0X")) {
        return parse_digits(bytes_after(text, 2), 16, value);
    }
    return !take_sign(&text) && parse_digits(text, 10, value);
}

bool parse_i64(struct bytes text, int64_t *value)
{
    text = bytes_trim(text);
    const bool negative = take_sign(&text);
    uint64_t size;
    if (!(digits_parse(text, &size) || parse_digits(text, 10, &size)) || size > INT64_MAX) {
        return false;
    }
    *value = negative ? -(int64_t)size : (int64_t)size;
    return true;
}

struct decimal {
    bool negative;
    struct bytes whole;
    struct bytes fraction;
    int64_t exponent;
};

static bool split_decimal(struct bytes text, struct decimal *decimal)
{
    text = bytes_trim(text);
    *decimal = (struct decimal){.negative = take_sign(&text)};
    decimal->whole = take_digits(&text);
    if (text.size && text.data[0] == '.') {
        text = bytes_after(text, 1);
        decimal->fraction = take_digits(&text);
    }
    if (text.size && (text.data[0] | 0x20) == 'e') {
        text = bytes_after(text, 1);
        const bool negative = take_sign(&text);
        const struct bytes digits = take_digits(&text);
        for (size_t i = 0; i < digits.size; i++) {
            decimal->exponent = min_i64(decimal->exponent * 10 + (digits.data[i] - '0'), LARGEST_EXPONENT);
        }
        decimal->exponent *= negative ? -1 : 1;
        if (digits.size == 0) {
            return false;
        }
    }
    return text.size == 0 && decimal->whole.size + decimal->fraction.size > 0;
}

/* Counted from the first digit; zeros lie beyond both ends. */
static int32_t digit_at(const struct decimal *decimal, int64_t position)
{
    const int64_t whole = (int64_t)decimal->whole.size;
    if (position < 0 || position >= whole + (int64_t)decimal->fraction.size) {
        return 0;
    }
    return (position < whole ? decimal->whole.data[position] : decimal->fraction.data[position - whole]) - '0';
}

bool parse_scaled(struct bytes text, int32_t shift, int64_t *value)
{
    struct decimal decimal;
    if (!split_decimal(text, &decimal)) {
        return false;
    }
    const int64_t digits = (int64_t)(decimal.whole.size + decimal.fraction.size);
    const int64_t point = (int64_t)decimal.whole.size + decimal.exponent + shift;
    int64_t result = 0;
    for (int64_t position = 0; position < point && (position < digits || result != 0); position++) {
        if (__builtin_mul_overflow(result, 10, &result) ||
            __builtin_add_overflow(result, digit_at(&decimal, position), &result)) {
            return false;
        }
    }
    if (__builtin_add_overflow(result, digit_at(&decimal, point) >= 5 ? 1 : 0, &result)) {
        return false;
    }
    *value = decimal.negative ? -result : result;
    return true;
}

bool parse_double(struct bytes text, double *value)
{
    struct decimal decimal;
    if (!split_decimal(text, &decimal)) {
        return false;
    }
    uint64_t whole = 0;
    if (decimal.fraction.size == 0 && decimal.exponent == 0 && decimal.whole.size <= DBL_DIG &&
        digits_parse(decimal.whole, &whole)) {
        *value = decimal.negative ? -(double)whole : (double)whole;
        return true;
    }
    /* Without a decimal point, strtod reads the same in every locale. */
    const int64_t digits = (int64_t)(decimal.whole.size + decimal.fraction.size);
    int64_t position = 0;
    while (position < digits - 1 && digit_at(&decimal, position) == 0) {
        position++;
    }
    char plain[DOUBLE_DIGITS + 32];
    size_t size = 0;
    for (; position < digits && size < DOUBLE_DIGITS; position++) {
        plain[size++] = (char)('0' + digit_at(&decimal, position));
    }
    const int64_t exponent = decimal.exponent + (int64_t)decimal.whole.size - position;
    snprintf(plain + size, sizeof(plain) - size, "e%" PRId64, exponent);
    const double result = strtod(plain, NULL);
    if (isfinite(result)) {
        *value = decimal.negative ? -result : result;
    }
    return isfinite(result);
}
