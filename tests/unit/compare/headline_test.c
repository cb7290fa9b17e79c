#include "tests/support/comparing.h"
#include "tests/support/harness.h"
#include "tests/support/reports.h"

static struct report *analyze_in(struct arena *arena, const char *a, const char *b, struct question question)
{
    const struct comparison *comparison =
        compare_scopes(arena, reports_scope(arena, comparing_trace(arena, a), &question),
                       reports_scope(arena, comparing_trace(arena, b), &question), METHOD_HYBRID);
    return COMPARE_REPORT(arena, compare_analyze_report, comparison, 0);
}

#define ANALYZE(a, b, ...) analyze_in(arena, a, b, (struct question){__VA_ARGS__})
#define REPEAT(script, count) comparing_repeat(arena, script, count)
#define assert_text(report, id, expected) assert_string_equal(report_find_scalar(report, id).text, expected)

static void assert_figures(const struct report *report, double a_ns, double b_ns, const char *outcome)
{
    assert_near(reports_scalar(report, "a"), a_ns, 0);
    assert_near(reports_scalar(report, "b"), b_ns, 0);
    assert_text(report, "outcome", outcome);
}

static void another_mix_of_requests_is_no_change(struct arena *arena)
{
    const char *a = "|D8 gemm |P512 gemm:1000 |D8 gemm |D8 gemm |D8 gemm";
    assert_figures(ANALYZE(a, "|D8 gemm |P512 gemm:1000 |P512 gemm:1000 |D8 gemm", 0), 325, 325, "same");
    const struct report *slower = ANALYZE(a, "|D8 gemm |P512 gemm:1000 |P512 gemm:1000 |D8 gemm:200", 0);
    assert_figures(slower, 325, 400, "slower");
    assert_contains(reports_prose(arena, slower), "With its own mix of steps, B's step takes 733 ns");
}

static void a_kind_that_one_side_lacks_is_left_out_and_named(struct arena *arena)
{
    const struct report *report =
        ANALYZE("|D8 gemm |P512 gemm:900 |D8 gemm", "|D8 gemm |D8 gemm:150 |D8 gemm:150 |D64 gemm:200", 0);
    assert_figures(report, 100, 150, "slower");
    assert_contains(reports_prose(arena, report), "only A has it: prefill (512 tokens), 90.0% of its time");
    assert_contains(reports_prose(arena, report), "only B has it: decode (batch 64), 40.0% of its time");
}

static void a_size_between_two_near_ones_is_estimated(struct arena *arena)
{
    const char *a = "|P500 gemm |P500 gemm:500";
    const struct report *report = ANALYZE(a, "|P400 gemm |P400 gemm:400 |P800 gemm:800", 0);
    assert_figures(report, 500, 500, "same");
    assert_true(report_find_scalar(report, "b").estimate);
    assert_figures(ANALYZE(a, "|P505 gemm |P505 gemm:1000", 0), 500, 1000, "slower");
    assert_text(ANALYZE(a, "|P100 gemm |P100 gemm:100 |P800 gemm:800", 0), "outcome", "unclear");
    assert_text(ANALYZE(a, "|P400 gemm |P400 gemm:400", 0), "obstacle", "the runs have no kind of step in common");
    assert_text(ANALYZE(a, "|D500 gemm |D500 gemm:400", 0), "outcome", "unclear");
}

static void runs_that_barely_overlap_are_unclear(struct arena *arena)
{
    const struct report *report = ANALYZE("|D1 gemm |D1 gemm |D8 gemm:900", "|D1 gemm |D1 gemm |D64 gemm:900", 0);
    assert_figures(report, 100, 100, "unclear");
    assert_contains(report_find_scalar(report, "obstacle").text, "kinds of step that the other lacks");
}

static void steps_that_tell_no_kind_match_those_of_one_kind(struct arena *arena)
{
    assert_figures(ANALYZE("| gemm | gemm", "|D8 gemm |D8 gemm:200", 0), 100, 200, "slower");
}

static void two_chosen_steps_compare_whatever_their_kinds(struct arena *arena)
{
    const struct trace *trace = comparing_trace(arena, "|P512 gemm:900 |D8 gemm |D8 gemm");
    const struct scope *whole = reports_scope(arena, trace, &(struct question){0});
    const struct comparison *comparison =
        compare_scopes(arena, scope_of_step(arena, whole, 0), scope_of_step(arena, whole, 2), METHOD_HYBRID);
    const struct report *report = COMPARE_REPORT(arena, compare_analyze_report, comparison, 0);
    assert_figures(report, 900, 100, "faster");
    assert_contains(reports_prose(arena, report), "prefill (512 tokens) in A, decode (batch 8) in B");
}

static void the_outcome_respects_the_noise(struct arena *arena)
{
    const char *steady = REPEAT("| gemm:1000", 6);
    assert_text(ANALYZE(steady, REPEAT("| gemm:1005", 6), 0), "outcome", "same");
    assert_text(ANALYZE(steady, REPEAT("| gemm:1015", 6), 0), "outcome", "slower");
    assert_text(ANALYZE(REPEAT("| gemm:1015", 6), steady, 0), "outcome", "faster");

    /* A mean of 1,050 with a standard error of 43.3, and Student's t of 2.36 for the seven degrees of freedom of both
     * runs. */
    const char *noisy = "| gemm | gemm:975 | gemm:1125 | gemm:975 | gemm:1125";
    const struct report *report = ANALYZE(steady, noisy, 0);
    assert_figures(report, 1000, 1050, "unclear");
    assert_near(reports_scalar(report, "noise"), 10.2, 0.2);
    assert_text(ANALYZE(steady, "| gemm | gemm:1000 | gemm:10000", 0), "outcome", "unclear");
    report = ANALYZE(steady, arena_format(arena, "%s | gemm:10000", steady), 0);
    assert_figures(report, 1000, 1000, "same");
    assert_contains(reports_prose(arena, report), "Outliers are left out: 0 steps in A, 1 in B");
    assert_text(ANALYZE(noisy, noisy, 0), "outcome", "same");

    assert_text(ANALYZE("| gemm:1000", "| gemm:1010", 0), "outcome", "same");
    assert_text(ANALYZE("| gemm:1000", "| gemm:1025", 0), "verdict", "unclear, too few steps");
    assert_text(ANALYZE("| gemm:1000", "| gemm:1040", 0), "outcome", "slower");
}

static void a_steady_rhythm_is_no_noise(struct arena *arena)
{
    const char *a = arena_format(arena, "| gemm %s", REPEAT("| gemm:1000 | gemm:1000 | gemm:1000 adam:3000", 7));
    const char *b = arena_format(arena, "| gemm %s", REPEAT("| gemm:1000 | gemm:1000 | gemm:1000 adam:3300", 7));
    assert_figures(ANALYZE(a, b, 0), 2000, 2100, "slower");
}

static void a_filter_on_kernels_compares_their_time_per_step(struct arena *arena)
{
    const char *a = REPEAT("| gemm:900 softmax", 3);
    const char *b = REPEAT("| gemm:500 ~50 softmax:300", 7);
    const struct report *report = ANALYZE(a, b, .filter = "softmax");
    assert_figures(report, 100, 300, "slower");
    assert_text(report, "ratio_basis", "filtered kernel time per step");
    assert_near(reports_scalar(report, "b_step_time"), 850, 0);
    assert_figures(ANALYZE(a, b, .filter = "dur>0"), 1000, 800, "faster");
    assert_figures(ANALYZE(a, b, .filter = "step=2 device=0"), 1000, 850, "faster");

    report = ANALYZE("tune:50 | gemm | gemm", "tune:150 | gemm | gemm", .filter = "tune");
    assert_figures(report, 50, 150, "slower");
    assert_text(report, "ratio_basis", "filtered kernel time");
}

static void one_device_of_several_is_compared_by_its_kernels(struct arena *arena)
{
    const char *a = REPEAT("| #0 gemm:500 #1 gemm:100", 2);
    const char *b = REPEAT("| #0 gemm:300 #1 gemm:300", 2);
    assert_figures(ANALYZE(a, b, 0), 600, 600, "same");
    assert_figures(ANALYZE(a, b, .filter = "device=1"), 100, 300, "slower");
}

static void a_range_without_a_whole_step_is_unclear(struct arena *arena)
{
    const struct report *report = ANALYZE(REPEAT("| gemm:1000", 3), REPEAT("| gemm:2000", 3), .range = "500ns..1500ns");
    assert_figures(report, 1000, 1000, "unclear");
    assert_text(report, "obstacle", "A has no whole step in the range");
}

static void overlap_on_one_stream_counts_once(struct arena *arena)
{
    const struct report *report = ANALYZE("| gemm:500 softmax", "| gemm:500 ~-400 softmax:500", 0);
    assert_figures(report, 600, 600, "same");
    const struct table *rows = report_main_table(report);
    assert_near(reports_number(rows, "softmax", "b"), 100, 0);
    assert_near(reports_number(rows, "softmax", "b_recorded"), 500, 0);
    assert_near(reports_number(report_find_table(report, "parts"), "gemm", "b"), 500, 0);

    report = ANALYZE("| gemm:500 /8 softmax:500", "| gemm:500 ~-400 /8 softmax:500", 0);
    assert_near(reports_number(report_main_table(report), "softmax", "b"), 500, 0);
    assert_string_equal(comparing_cell(report_find_table(report, "causes"), 0, "cause").text, "overlap");
    assert_int_equal(comparing_cell(report_find_table(report, "causes"), 0, "delta").integer, -400);
}

static void causes_count_the_steps_that_the_other_run_has_no_counterpart_for(struct arena *arena)
{
    const char *b = arena_format(arena, "%s %s", REPEAT("| gemm:500 add", 5), REPEAT("| gemm:900 add", 4));
    const struct report *report = ANALYZE(REPEAT("| gemm:500 add", 4), b, 0);
    assert_near(reports_scalar(report, "parts_delta"), 200, 0);
    const struct table *causes = report_find_table(report, "causes");
    assert_int_equal(causes->row_count, 1);
    assert_int_equal(comparing_cell(causes, 0, "delta").integer, 200);
    assert_near(reports_number(report_main_table(report), "gemm", "step_delta"), 200, 0);
}

static void communication_that_is_hidden_is_no_cause(struct arena *arena)
{
    const struct report *report = ANALYZE("| /8 nccl:100 ~-100 /7 gemm:900", "| /8 nccl:800 ~-800 /7 gemm:900", 0);
    assert_figures(report, 900, 900, "same");
    assert_int_equal(report_find_table(report, "causes")->row_count, 0);
}

static void a_few_long_steps_in_the_same_places_are_no_noise(struct arena *arena)
{
    const char *a = "| gemm:1000 | gemm:1003 adam:600 | gemm:998 | gemm:1001 adam:600 | gemm:1002";
    const char *again = "| gemm:1001 | gemm:999 adam:601 | gemm:1002 | gemm:1000 adam:598 | gemm:999";
    const char *slower = "| gemm:1100 | gemm:1099 adam:601 | gemm:1102 | gemm:1100 adam:598 | gemm:1099";
    assert_text(ANALYZE(a, again, 0), "outcome", "same");
    assert_text(ANALYZE(a, slower, 0), "outcome", "slower");
}

static void an_uneven_alternation_is_less_noise_than_its_steps_scatter(struct arena *arena)
{
    const char *turns = REPEAT("| gemm:50 | gemm:1400 | gemm:50 | gemm:2300 | gemm:50 | gemm:1850 ", 10);
    assert_text(ANALYZE(REPEAT("| gemm:1100", 20), turns, 0), "outcome", "faster");
}

static void a_run_of_three_steps_is_judged_by_the_scatter_of_both(struct arena *arena)
{
    assert_text(ANALYZE(REPEAT("| gemm:990 | gemm:1010 ", 4), "| gemm | gemm:1090 | gemm:1110", 0), "outcome",
                "slower");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_run_of_three_steps_is_judged_by_the_scatter_of_both),
        TEST(a_few_long_steps_in_the_same_places_are_no_noise),
        TEST(an_uneven_alternation_is_less_noise_than_its_steps_scatter),
        TEST(another_mix_of_requests_is_no_change),
        TEST(a_kind_that_one_side_lacks_is_left_out_and_named),
        TEST(a_size_between_two_near_ones_is_estimated),
        TEST(runs_that_barely_overlap_are_unclear),
        TEST(steps_that_tell_no_kind_match_those_of_one_kind),
        TEST(two_chosen_steps_compare_whatever_their_kinds),
        TEST(the_outcome_respects_the_noise),
        TEST(a_steady_rhythm_is_no_noise),
        TEST(a_filter_on_kernels_compares_their_time_per_step),
        TEST(one_device_of_several_is_compared_by_its_kernels),
        TEST(a_range_without_a_whole_step_is_unclear),
        TEST(overlap_on_one_stream_counts_once),
        TEST(causes_count_the_steps_that_the_other_run_has_no_counterpart_for),
        TEST(communication_that_is_hidden_is_no_cause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
