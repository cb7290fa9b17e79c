#include "query/rows.h"
#include "tests/support/demo_table.h"
#include "tests/support/harness.h"

struct attempt {
    struct arena *arena;
    const char *text;
};

static void select_rows(void *context)
{
    const struct attempt *attempt = context;
    const struct table table = demo_table();
    rows_select(attempt->arena, &table, filter_parse(attempt->arena, attempt->text, demo_knows_column),
                (struct row_order){.column = NO_INDEX});
}

static void parse_range(void *context)
{
    filter_parse_range(((const struct attempt *)context)->text);
}

static void match_runaway(void *arena)
{
    pattern_find(pattern_compile(arena, BYTES("^(a+)+$")), BYTES("aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaab"),
                 NULL);
}

static bool finds(struct arena *arena, const char *pattern, const char *text)
{
    return pattern_find(pattern_compile(arena, bytes_of(pattern)), bytes_of(text), NULL);
}

static void a_pattern_is_a_literal_or_a_regex(struct arena *arena)
{
    assert_true(finds(arena, "bf16[8,128]", "x = bf16[8,128] add"));
    assert_true(finds(arena, "foo(int,", "void foo(int, float)"));
    assert_true(finds(arena, "gemm|conv", "cudnn_CONV"));
    assert_true(finds(arena, "^\\D+$", "ABC"));
    assert_true(finds(arena, "a.c", "\xff\xfe abc"));
    assert_true(finds(arena, "é", "CAFÉ"));
    assert_false(finds(arena, "Gemm", "gemm"));
    assert_false(finds(arena, "gemm", "gem"));

    struct bytes found;
    assert_true(pattern_find(pattern_compile(arena, BYTES("[0-9]+")), BYTES("fusion.123 x"), &found));
    assert_true(bytes_is(found, "123"));
    assert_job_fails(match_runaway, arena, ERROR_USAGE, "match limit");
}

/* One letter for each term: name, property or column. */
static const char *kinds_of(struct arena *arena, const char *text)
{
    const struct filter *filter = filter_parse(arena, text, demo_knows_column);
    char *kinds = arena_allocate(arena, filter_term_count(filter) + 1, 1);
    for (size_t index = 0; index < filter_term_count(filter); index++) {
        kinds[index] = "npc"[filter_term(filter, index).kind];
    }
    return kinds;
}

static void only_a_known_field_starts_a_comparison(struct arena *arena)
{
    assert_null(filter_parse(arena, " \t", demo_knows_column));
    assert_string_equal(kinds_of(arena, "gemm !class=conv total_ns>5 track~\"stream 7\""), "npcp");
    assert_string_equal(kinds_of(arena, "kernel<128, 4> size<4> op<float> total<128, 4>"), "nnnnnn");
    assert_string_equal(kinds_of(arena, "dimensions={0} \"dur>1\" operator= !"), "nnnn");
    assert_string_equal(kinds_of(arena, "arg.\"Input Dims\"~128 arg.bytes>1e6"), "pp");
    assert_string_equal(kinds_of(arena, "kind=kernel kind=only_a"), "pc");

    const struct filter_term_view term = filter_term(filter_parse(arena, "a  !total>1ms b", demo_knows_column), 1);
    assert_true(bytes_is(term.text, "!total>1ms") && bytes_is(term.field, "total"));
}

static void a_bad_term_says_what_to_do(struct arena *arena)
{
    static const char *const cases[][2] = {
        {"durr>1ms", "did you mean 'dur'"},
        {"totla>1ms", "did you mean 'total'"},
        {"class=atention", "did you mean 'attention'"},
        {"class=zzzzzzzz", "the classes are"},
        {"dur>100", "ns, us, ms or s"},
        {"dur > 1ms", "without blanks"},
        {"step=three", "whole numbers"},
        {"step=5..3", "whole numbers"},
        {"step>1,2", "whole numbers"},
        {"total=", "needs a value"},
        {"track>1", "= or ~"},
        {"track~\"stream", "not closed"},
        {"arg.bytes>many", "take a number"},
        {"total>soon", "a value such as"},
        {"category>1", "is text"},
    };
    for (size_t index = 0; index < COUNT_OF(cases); index++) {
        assert_job_fails(select_rows, &(struct attempt){arena, cases[index][0]}, ERROR_USAGE, cases[index][1]);
    }
    struct buffer terms = {.arena = arena};
    for (size_t count = 0; count < 1000; count++) {
        buffer_append_text(&terms, "a ");
    }
    assert_non_null(filter_parse(arena, buffer_text(&terms), demo_knows_column));
    buffer_append_text(&terms, "a");
    assert_job_fails(select_rows, &(struct attempt){arena, buffer_text(&terms)}, ERROR_USAGE, "1000 terms at most");
}

static void a_range_may_lack_either_end(struct arena *arena)
{
    assert_int_equal(filter_parse_range("1.5us..25ms").start, 1500);
    assert_int_equal(filter_parse_range("1.5us..25ms").end, 25000000);
    assert_int_equal(filter_parse_range("..1s").start, RANGE_ALL.start);
    assert_int_equal(filter_parse_range("0..").end, RANGE_ALL.end);
    assert_job_fails(parse_range, &(struct attempt){arena, "10..20"}, ERROR_USAGE, "with units");
    assert_job_fails(parse_range, &(struct attempt){arena, "10ms"}, ERROR_USAGE, "FROM..TO");
    assert_job_fails(parse_range, &(struct attempt){arena, "2ms..1ms"}, ERROR_USAGE, "end after");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_pattern_is_a_literal_or_a_regex),
        TEST(only_a_known_field_starts_a_comparison),
        TEST(a_bad_term_says_what_to_do),
        TEST(a_range_may_lack_either_end),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
