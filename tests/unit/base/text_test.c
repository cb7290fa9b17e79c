/* Numbers, units and safe text. */
#include "base/numbers.h"
#include "base/suggestion.h"
#include "base/text.h"
#include "base/units.h"
#include "tests/support/harness.h"

static int64_t scaled(const char *text, int32_t shift)
{
    int64_t value;
    return parse_scaled(bytes_of(text), shift, &value) ? value : UNKNOWN;
}

static void microseconds_keep_every_nanosecond(struct arena *arena)
{
    (void)arena;
    assert_int_equal(scaled("1712195495519689.047", 3), INT64_C(1712195495519689047));
    assert_int_equal(scaled("20.12599945068359", 3), 20126);
    assert_int_equal(scaled("1e-05", 3), 0);
    assert_int_equal(scaled("5e-4", 3), 1);
    assert_int_equal(scaled(" -1.5E+3 ", 3), -1500000);
    assert_int_equal(scaled("0e999999999", 3), 0);
    static const char *const refused[] = {"", "-", ".", "1e", "1.2.3", "nan", "9223372036854775.808", "1e400"};
    for (size_t i = 0; i < COUNT_OF(refused); i++) {
        assert_int_equal(scaled(refused[i], 3), UNKNOWN);
    }
}

static void integers_and_doubles_are_read_whole(struct arena *arena)
{
    (void)arena;
    uint64_t address;
    int64_t integer;
    double real;
    assert_true(parse_u64(BYTES("0xFFffffffffffffff"), &address) && address == UINT64_MAX);
    assert_false(parse_u64(BYTES("18446744073709551616"), &address));
    assert_false(parse_u64(BYTES("-1"), &address));
    assert_true(parse_i64(BYTES("-42"), &integer) && integer == -42);
    assert_false(parse_i64(BYTES("4a"), &integer));
    assert_true(parse_double(BYTES("-0.00125e2"), &real) && real == -0.125);
    assert_true(parse_double(BYTES("-0042"), &real) && real == -42);
    assert_false(parse_double(BYTES("1,5"), &real));
    assert_int_equal(picoseconds_to_ns(1500), 2);
    assert_int_equal(picoseconds_to_ns(1499), 1);
    assert_int_equal(round_to_i64(1e300), INT64_MAX);
}

static void quantities_have_three_digits(struct arena *arena)
{
    (void)arena;
    assert_string_equal(format_duration(7).text, "7 ns");
    assert_string_equal(format_duration(71949999).text, "71.9 ms");
    assert_string_equal(format_duration(999600).text, "1.00 ms");
    assert_string_equal(format_duration(9996).text, "10.0 µs");
    assert_string_equal(format_duration(-264000).text, "-264 µs");
    assert_string_equal(format_duration(UNKNOWN).text, "–");
    assert_string_equal(format_integer(62281400, UNIT_TIME_NS).text, "62.2814 ms");
    assert_string_equal(format_size(2254857830).text, "2.10 GiB");
    assert_string_equal(format_size(1000).text, "0.977 KiB");
    assert_string_equal(format_count(1204).text, "1,204");
    assert_string_equal(format_percent(49.04).text, "49.0%");
    assert_string_equal(format_percent(0.001).text, "<0.01%");
    assert_string_equal(format_quantity(1.284, UNIT_RATIO).text, "1.28×");
    assert_string_equal(format_quantity(164578, UNIT_GFLOPS_PER_SECOND).text, "165 TFLOP/s");
    assert_string_equal(format_quantity(0.0000174, UNIT_DOLLARS).text, "$0.0000174");
}

static void quantities_are_read_with_their_units(struct arena *arena)
{
    (void)arena;
    int64_t nanoseconds;
    double value;
    assert_true(parse_duration(BYTES("62.28ms"), &nanoseconds) && nanoseconds == 62280000);
    assert_true(parse_duration(BYTES("1e2 µs"), &nanoseconds) && nanoseconds == 100000);
    assert_true(parse_duration(BYTES("0"), &nanoseconds) && nanoseconds == 0);
    assert_false(parse_duration(BYTES("5"), &nanoseconds));
    assert_false(parse_duration(BYTES("5 weeks"), &nanoseconds));
    assert_true(parse_quantity(BYTES("1.5 GiB"), UNIT_BYTES, &value) && value == 1610612736);
    assert_true(parse_quantity(BYTES("1e6"), UNIT_BYTES, &value) && value == 1e6);
    assert_true(parse_quantity(BYTES("40%"), UNIT_PERCENT, &value) && value == 40);
    assert_false(parse_quantity(BYTES("3ms"), UNIT_BYTES, &value));
}

static void unsafe_text_is_replaced(struct arena *arena)
{
    struct buffer safe = {.arena = arena};
    text_append_safe(&safe, BYTES("a\x1b[2J\tb\xff\xc0\xaf\xed\xa0\x80\xc2\x9b\0"));
    assert_string_equal(buffer_text(&safe), "a�[2J b��������");
}

static void text_is_cut_at_whole_cells(struct arena *arena)
{
    struct buffer fitted = {.arena = arena};
    assert_int_equal(text_width(BYTES("漢e\xcc\x81")), 3);
    assert_int_equal(text_append_fitted(&fitted, BYTES("漢字漢"), 4), 3);
    assert_int_equal(text_append_fitted(&fitted, BYTES("abcd"), 4), 4);
    assert_string_equal(buffer_text(&fitted), "漢…abcd");
}

static const char *nearest(const char *word)
{
    static const char *const commands[] = {"summary", "kernels", "steps", "gaps"};
    struct suggestion suggestion = {bytes_of(word)};
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        suggestion_consider(&suggestion, commands[i]);
    }
    return suggestion.nearest;
}

static void near_words_are_suggested(struct arena *arena)
{
    (void)arena;
    assert_string_equal(nearest("kernles"), "kernels");
    assert_string_equal(nearest("sum"), "summary");
    assert_null(nearest("timeline"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(microseconds_keep_every_nanosecond),
        TEST(integers_and_doubles_are_read_whole),
        TEST(quantities_have_three_digits),
        TEST(quantities_are_read_with_their_units),
        TEST(unsafe_text_is_replaced),
        TEST(text_is_cut_at_whole_cells),
        TEST(near_words_are_suggested),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
