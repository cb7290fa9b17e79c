#include "base/units.h"

#include "base/ascii.h"
#include "base/numbers.h"

#include <inttypes.h>
#include <stdio.h>
#include <strings.h>

struct scale {
    const char *name; /* with the blank before it, if it has one */
    double size;
};

/* Each list rises, and ends in an entry without a name. */
static const struct scale time_scales[] = {{" ns", 1}, {" µs", 1e3}, {" ms", 1e6}, {" s", 1e9}, {0}};
static const struct scale size_scales[] = {
    {" B", 1}, {" KiB", 0x1p10}, {" MiB", 0x1p20}, {" GiB", 0x1p30}, {" TiB", 0x1p40}, {" PiB", 0x1p50}, {0}};
static const struct scale number_scales[] = {{"", 1},     {"k", 1e3},  {"M", 1e6}, {"G", 1e9},
                                             {"T", 1e12}, {"P", 1e15}, {0}};
static const struct scale flop_scales[] = {{" FLOP", 1},     {" kFLOP", 1e3},  {" MFLOP", 1e6},  {" GFLOP", 1e9},
                                           {" TFLOP", 1e12}, {" PFLOP", 1e15}, {" EFLOP", 1e18}, {0}};
static const struct scale flop_rate_scales[] = {{" FLOP/s", 1e-9},
                                                {" kFLOP/s", 1e-6},
                                                {" MFLOP/s", 1e-3},
                                                {" GFLOP/s", 1},
                                                {" TFLOP/s", 1e3},
                                                {" PFLOP/s", 1e6},
                                                {0}};
/* Rates are held in GiB/s, as their keys say, and shown in the GB/s of data sheets. */
static const struct scale byte_rate_scales[] = {
    {" B/s", 1 / 0x1p30}, {" kB/s", 1e3 / 0x1p30}, {" MB/s", 1e6 / 0x1p30}, {" GB/s", 1e9 / 0x1p30}, {0}};
static const struct scale percent_scales[] = {{"%", 1}, {0}};
static const struct scale ratio_scales[] = {{"×", 1}, {0}};
static const struct scale plain_scales[] = {{"", 1}, {0}};

/* Further spellings that people type. */
static const struct scale time_spellings[] = {{"us", 1e3}, {"μs", 1e3}, {0}};
static const struct scale size_spellings[] = {{"k", 0x1p10}, {"M", 0x1p20}, {"G", 0x1p30},
                                              {"T", 0x1p40}, {"kB", 1e3},   {"MB", 1e6},
                                              {"GB", 1e9},   {"TB", 1e12},  {0}};
static const struct scale byte_rate_spellings[] = {{"KiB/s", 0x1p-20}, {"MiB/s", 0x1p-10},      {"GiB/s", 1},
                                                   {"TiB/s", 0x1p10},  {"TB/s", 1e12 / 0x1p30}, {0}};
static const struct scale ratio_spellings[] = {{"x", 1}, {0}};

static const struct unit_form {
    const char *key_suffix;
    const struct scale *scales;
    const struct scale *spellings;
    bool whole_at_base; /* the smallest scale has no fractions */
} unit_forms[] = {
    [UNIT_TEXT] = {"", plain_scales},
    [UNIT_ID] = {"", plain_scales},
    [UNIT_COUNT] = {"", number_scales},
    [UNIT_NUMBER] = {"", number_scales, NULL, true},
    [UNIT_NS] = {"_ns", time_scales, time_spellings, true},
    [UNIT_TIME_NS] = {"_ns", time_scales, time_spellings, true},
    [UNIT_BYTES] = {"_bytes", size_scales, size_spellings, true},
    [UNIT_PERCENT] = {"_percent", percent_scales},
    [UNIT_RATIO] = {"", ratio_scales, ratio_spellings},
    [UNIT_FLOPS] = {"", flop_scales, number_scales, true},
    [UNIT_GFLOPS_PER_SECOND] = {"_gflops", flop_rate_scales},
    [UNIT_GIB_PER_SECOND] = {"_gib_per_s", byte_rate_scales, byte_rate_spellings},
    [UNIT_FLOPS_PER_BYTE] = {"", number_scales},
    [UNIT_DOLLARS] = {"_dollars", plain_scales},
};

enum { SHOWN_DIGITS = 3, MOMENT_DIGITS = 6, MOST_DECIMALS = 12 };

const char *unit_key_suffix(enum unit unit)
{
    return unit_forms[unit].key_suffix;
}

static struct quantity with_separators(uint64_t size)
{
    char digits[24];
    const int length = snprintf(digits, sizeof(digits), "%" PRIu64, size);
    struct quantity quantity = {{0}};
    for (int from = 0, to = 0; from < length; from++) {
        if (from > 0 && (length - from) % 3 == 0) {
            quantity.text[to++] = ',';
        }
        quantity.text[to++] = digits[from];
    }
    return quantity;
}

/* Integer arithmetic keeps the locale's decimal point out. */
static struct quantity with_digits(double size, int32_t digits, int32_t most_decimals)
{
    struct quantity quantity;
    if (size >= 1e15) {
        const double exponent = floor(log10(size));
        snprintf(quantity.text, sizeof(quantity.text), "%.0fe%.0f", size / pow(10, exponent - 2), exponent - 2);
        return quantity;
    }
    const double enough = pow(10, digits - 1);
    int32_t decimals = 0;
    int64_t power = 1;
    for (; size > 0 && decimals < most_decimals && round(size * (double)power * 10) < enough * 10; decimals++) {
        power *= 10;
    }
    const int64_t scaled = llround(size * (double)power);
    quantity = with_separators((uint64_t)(scaled / power));
    if (decimals > 0) {
        char *end = quantity.text + strlen(quantity.text);
        snprintf(end, sizeof(quantity.text) - (size_t)(end - quantity.text), "%" PRId64, power + scaled % power);
        *end = '.';
    }
    return quantity;
}

static struct quantity joined(const char *before, struct quantity number, const char *after)
{
    struct quantity quantity;
    snprintf(quantity.text, sizeof(quantity.text), "%.2s%.26s%.10s", before, number.text, after);
    return quantity;
}

static struct quantity format_scaled(double value, enum unit unit)
{
    const struct unit_form *form = &unit_forms[unit];
    const double size = fabs(value);
    const struct scale *scale = form->scales;
    const int32_t digits = unit == UNIT_TIME_NS ? MOMENT_DIGITS : SHOWN_DIGITS;
    while (scale[1].name && size / scale->size >= 1000 - 0.5 * pow(10, 3 - digits)) {
        scale++;
    }
    const bool whole = form->whole_at_base && scale == form->scales && (size == floor(size) || size >= 10) &&
                       (unit != UNIT_NUMBER || size == floor(size));
    const int32_t decimals = whole                  ? 0
                             : unit == UNIT_TIME_NS ? (int32_t)lround(log10(scale->size))
                             : unit == UNIT_PERCENT ? 2
                                                    : MOST_DECIMALS;
    const char *sign = unit == UNIT_DOLLARS ? (value < 0 ? "-$" : "$") : value < 0 ? "-" : "";
    return joined(sign, with_digits(size / scale->size, digits, decimals), scale->name);
}

struct quantity format_quantity(double value, enum unit unit)
{
    if (!isfinite(value)) {
        return (struct quantity){"–"};
    }
    if (unit == UNIT_PERCENT && value != 0 && fabs(value) < 0.005) {
        return (struct quantity){"<0.01%"};
    }
    if ((unit == UNIT_COUNT || unit == UNIT_ID || unit == UNIT_TEXT) &&
        (value == floor(value) || fabs(value) >= 1000)) {
        return format_integer(round_to_i64(value), unit);
    }
    return format_scaled(value, unit);
}

struct quantity format_integer(int64_t value, enum unit unit)
{
    if (value == UNKNOWN) {
        return (struct quantity){"–"};
    }
    if (unit == UNIT_ID || unit == UNIT_TEXT) {
        struct quantity quantity;
        snprintf(quantity.text, sizeof(quantity.text), "%" PRId64, value);
        return quantity;
    }
    if (unit == UNIT_COUNT) {
        return joined(value < 0 ? "-" : "", with_separators((uint64_t)(value < 0 ? -value : value)), "");
    }
    return format_scaled((double)value, unit);
}

struct quantity format_duration(int64_t nanoseconds)
{
    return format_integer(nanoseconds, UNIT_NS);
}

struct quantity format_size(int64_t bytes)
{
    return format_integer(bytes, UNIT_BYTES);
}

struct quantity format_count(int64_t count)
{
    return format_integer(count, UNIT_COUNT);
}

struct quantity format_percent(double percent)
{
    return format_quantity(percent, UNIT_PERCENT);
}

/* Cuts the unit off the end of `text` and gives its size: 0 when there is no unit, NAN for an unknown one. */
static double take_unit(struct bytes *text, enum unit unit)
{
    size_t length = text->size;
    while (length > 0 && !ascii_is_digit(text->data[length - 1]) && text->data[length - 1] != '.') {
        length--;
    }
    const struct bytes typed = bytes_trim(bytes_after(*text, length));
    text->size = length;
    const struct scale *const lists[] = {unit_forms[unit].scales, unit_forms[unit].spellings};
    for (size_t i = 0; typed.size && i < COUNT_OF(lists); i++) {
        for (const struct scale *scale = lists[i]; scale && scale->name; scale++) {
            const struct bytes name = bytes_trim(bytes_of(scale->name));
            if (name.size == typed.size && strncasecmp(name.data, typed.data, name.size) == 0) {
                return scale->size;
            }
        }
    }
    return typed.size ? (double)NAN : 0;
}

bool parse_quantity(struct bytes text, enum unit unit, double *value)
{
    int64_t nanoseconds;
    if (unit_forms[unit].scales == time_scales && parse_duration(text, &nanoseconds)) {
        *value = (double)nanoseconds;
        return true;
    }
    const double size = take_unit(&text, unit);
    double number;
    if (isnan(size) || !parse_double(text, &number)) {
        return false;
    }
    *value = size > 0 ? number * size : number;
    return isfinite(*value);
}

bool parse_duration(struct bytes text, int64_t *nanoseconds)
{
    const double size = take_unit(&text, UNIT_NS);
    if (size > 0) {
        return parse_scaled(text, (int32_t)lround(log10(size)), nanoseconds);
    }
    return size == 0 && parse_scaled(text, 9, nanoseconds) && *nanoseconds == 0;
}
