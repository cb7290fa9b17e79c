#include "tests/support/comparing.h"
#include "tests/support/harness.h"
#include "tests/support/reports.h"
#include "tests/support/sketch.h"

static struct report *analyze(struct arena *arena, const char *a, const char *b)
{
    return COMPARE_REPORT(arena, compare_analyze_report, comparing_scripts(arena, a, b), 0);
}

static const char *top_cause(struct arena *arena, const char *a, const char *b)
{
    return comparing_cell(report_main_table(analyze(arena, a, b)), 0, "cause").text;
}

static void the_ratio_goes_by_steps_else_by_busy_time(struct arena *arena)
{
    const struct report *stepped = analyze(arena, "| gemm:900 | gemm:100 | gemm:300", "| gemm:300 ~100");
    assert_near(reports_scalar(stepped, "ratio"), 2, 0);
    assert_string_equal(report_find_scalar(stepped, "ratio_basis").text, "step time");
    assert_string_equal(report_find_scalar(stepped, "verdict").text, "A is 2.00× as fast");

    const struct report *plain = analyze(arena, "gemm:400 ~9000 add", "gemm:150 add");
    assert_near(reports_scalar(plain, "ratio"), 0.5, 0);
    assert_string_equal(report_find_scalar(plain, "ratio_basis").text, "device busy time");
}

static void the_parts_are_those_of_a_step_that_sets_the_pace(struct arena *arena)
{
    const struct report *report =
        analyze(arena, "| gemm:500 nccl:200 add", "| gemm nccl add | gemm:300 ~400 nccl:250 add");
    const struct table *parts = report_find_table(report, "parts");
    assert_near(reports_number(parts, "gemm", "delta"), -200, 0);
    assert_near(reports_number(parts, "communication", "delta"), 50, 0);
    assert_near(reports_number(parts, "idle", "delta"), 400, 0);
    assert_near(reports_scalar(report, "parts_delta"), 250, 0);
    assert_near(reports_number(report_find_table(report, "span_parts"), "gemm", "delta"), -400, 0);
    assert_near(reports_scalar(report, "span_parts_delta"), -500, 0);
    assert_string_equal(comparing_cell(report_find_table(report, "causes"), 0, "cause").text, "host gaps");
    const struct table *rows = report_main_table(report);
    assert_string_equal(comparing_cell(rows, rows->row_count - 1, "name_b").text, "(further steps)");
}

static void a_cause_of_several_kernels_says_how_much_is_the_named_ones(struct arena *arena)
{
    const struct table *causes =
        report_find_table(analyze(arena, "gemm relu:140 norm softmax", "gemm norm softmax gelu:380"), "causes");
    assert_int_equal(comparing_cell(causes, 0, "delta").integer, 240);
    assert_contains(comparing_cell(causes, 0, "evidence").text, "1 call in B (+380 ns; other kernels -140 ns)");
    causes = report_find_table(analyze(arena, "gemm norm softmax", "gemm norm softmax gelu:380"), "causes");
    assert_string_equal(comparing_cell(causes, 0, "evidence").text, "gelu: none in A, 1 call in B");
}

static void reports_that_count_overlap_differently_say_so(struct arena *arena)
{
    const struct comparison *early = comparing_scripts(arena, "| gemm:500 softmax", "| gemm:500 ~-400 softmax:500");
    assert_contains(reports_prose(arena, COMPARE_REPORT(arena, compare_analyze_report, early, 0)),
                    "overlap on a stream (400 ns in B)");
    assert_contains(reports_prose(arena, COMPARE_REPORT(arena, compare_layers_report, early, 0)),
                    "with overlaps (400 ns in B). By step time, B ÷ A is 1.00×.");
    const struct comparison *plain = comparing_scripts(arena, "| gemm:500 softmax", "| gemm:900 softmax");
    assert_null(strstr(reports_prose(arena, COMPARE_REPORT(arena, compare_analyze_report, plain, 0)), "overlap"));
    assert_null(strstr(reports_prose(arena, COMPARE_REPORT(arena, compare_layers_report, plain, 0)), "By step time"));
}

static void each_difference_has_its_cause(struct arena *arena)
{
    assert_string_equal(top_cause(arena, "norm nvjet_tst", "norm Cijk_BBS:900"), "library");
    assert_string_equal(top_cause(arena, "norm ampere_sgemm", "norm ampere_bf16_gemm:900"), "precision");
    assert_string_equal(top_cause(arena, "gemm@aten::mm[[2,3],[3,4]]", "gemm:900@aten::mm[[9,3],[3,4]]"), "shape");
    assert_string_equal(top_cause(arena, "gemm norm add", "gemm norm norm add"), "call count");
    assert_string_equal(top_cause(arena, "gemm add", "gemm transpose add"), "copies");
    assert_string_equal(top_cause(arena, "gemm add", "gemm workaround add"), "one side only");
    assert_string_equal(top_cause(arena, "gemm add mul gemm", "gemm triton_poi_fused_add_mul_0 gemm"), "fusion");
    assert_string_equal(top_cause(arena, "gemm add", "gemm:900 add"), "same kernel");
}

static void evidence_points_the_way_of_its_cause(struct arena *arena)
{
    assert_string_equal(top_cause(arena, "fprop@aten::cudnn_convolution[[4,3],[8,3],[]]",
                                  "igemm:900@aten::miopen_convolution[[4,3],[8,3],[8]]"),
                        "other kernel");
    assert_string_equal(top_cause(arena, "k@aten::add[[4,3],[]]", "k:900@aten::add[[4,3],[],[]]"), "same kernel");
    /* B's further time is in a kernel that it calls less often. */
    assert_string_equal(top_cause(arena, "add add add gemm norm gemm", "gemm norm gemm add:900"), "one side only");
    const struct report *report =
        analyze(arena, "gemm up:600 gemm gemm gemm", "gemm gemm left:500 gemm right:400 gemm");
    assert_contains(comparing_cell(report_find_table(report, "causes"), 0, "evidence").text, "left");
}

static void further_devices_are_no_slowdown(struct arena *arena)
{
    const struct report *report = analyze(arena, "gemm:400 add", "#0 gemm:200 add:50 #1 gemm:200 ~900 add:50");
    assert_near(reports_scalar(report, "ratio"), 0.5, 0);
    assert_near(reports_scalar(report, "parts_delta"), -250, 0);

    const char *step = "| #0 gemm #1 gemm #2 gemm #3 gemm #4 gemm #5 gemm #6 gemm #7 gemm #8 gemm #9 gemm #10 gemm";
    report = analyze(arena, "| gemm | gemm", arena_format(arena, "| #0 gemm %s", step));
    assert_lacks(reports_prose(arena, report), "no counterpart");
}

static void a_ratio_that_could_mislead_has_a_note(struct arena *arena)
{
    assert_contains(reports_prose(arena, analyze(arena, "| gemm ~900 add", "| gemm:300 add")),
                    "By device busy time, B ÷ A is 2.00×: A's device is faster");
    assert_contains(reports_prose(arena, analyze(arena, "solve", "solve:200 solve:200 solve:200")),
                    "For the paired kernels alone, B ÷ A is 2.00×");
    assert_contains(reports_prose(arena, analyze(arena, "gemm add", "gemm ~900 add")),
                    "Busy time leaves out the idle time between kernels: 0 ns in A, 900 ns in B");
}

static void noise_is_told_from_a_change(struct arena *arena)
{
    assert_string_equal(top_cause(arena, "k:100 k:110 k:90 k:105", "k:108 k:95 k:112 k:94"), "noise");
    assert_string_equal(top_cause(arena, "k:100 k:110 k:90 k:105", "k:100 k:110 k:90 k:900"), "same kernel");
    /* Calls of two sizes spread widely, but every one is slower. */
    assert_string_equal(top_cause(arena, "k:100 k:900 k:100 k:900 k:100 k:900 k:100 k:900",
                                  "k:110 k:990 k:110 k:990 k:110 k:990 k:110 k:990"),
                        "same kernel");
}

static void cost_follows_from_the_step_time(struct arena *arena)
{
    const struct comparison *comparison = comparing_scripts(arena, "| gemm:3600000000", "| gemm:1800000000");
    const struct report *report = COMPARE_REPORT(arena, compare_analyze_report, comparison, .cost_per_hour = {1, 4});
    assert_near(reports_scalar(report, "a_cost"), 0.001, 1e-12);
    assert_near(reports_scalar(report, "b_cost"), 0.002, 1e-12);
    assert_near(reports_scalar(report, "a_per_dollar"), 1000, 1e-6);
    assert_contains(reports_prose(arena, report), "A gives 2.00× the performance per dollar");
}

/* 2 × 100 × 200 × 300 operations, in 1,000 ns in A and over two kernels of 2,000 ns in all in B. */
static void throughput_comes_from_shapes(struct arena *arena)
{
    const struct comparison *comparison = comparing_scripts(
        arena, "gemm:1000@aten::mm[[100,200],[200,300]]", "gemm:1500@aten::mm[[100,200],[200,300]] splitKreduce:500@");
    const struct table *table = COMPARE_TABLE(arena, compare_analyze_report, comparison, .metric = METRIC_THROUGHPUT);
    assert_near(cell_number(comparing_cell(table, 0, "a_flop_rate")), 12000, 1e-6);
    assert_near(cell_number(comparing_cell(table, 0, "b_flop_rate")), 6000, 1e-6);

    table = COMPARE_TABLE(arena, compare_analyze_report, comparison, .metric = METRIC_EFFICIENCY,
                          .analysis.peaks.gflops = 48000);
    assert_near(cell_number(comparing_cell(table, 0, "a_efficiency")), 25, 1e-6);
    assert_contains(
        reports_prose(arena, COMPARE_REPORT(arena, compare_analyze_report, comparison, .metric = METRIC_EFFICIENCY)),
        "A gives no efficiency: its device's peak is unknown");
    assert_contains(
        reports_prose(arena, COMPARE_REPORT(arena, compare_analyze_report, comparing_scripts(arena, "gemm", "gemm"),
                                            .metric = METRIC_THROUGHPUT)),
        "B gives no throughput");
}

static void fusions_are_summed_and_thresholded(struct arena *arena)
{
    const struct comparison *comparison =
        comparing_scripts(arena, "gemm add mul gemm add mul gemm silu:20 neg:20 gemm triton_poi_fused_exp_log_0 gemm",
                          "gemm triton_poi_fused_add_mul_0:50 gemm triton_poi_fused_add_mul_0:50 gemm "
                          "triton_poi_fused_neg_silu_1:70 gemm exp log gemm");
    const struct report *report = COMPARE_REPORT(arena, compare_fusion_report, comparison, 0);
    const struct table *table = report_main_table(report);
    assert_int_equal(table->row_count, 3);
    assert_string_equal(comparing_cell(table, 0, "fused").text, "triton_poi_fused_add_mul_0");
    assert_string_equal(comparing_cell(table, 0, "replaces").texts[1], "mul");
    assert_int_equal(comparing_cell(table, 0, "count").integer, 2);
    assert_near(cell_number(comparing_cell(table, 0, "speedup")), 4, 0);
    assert_true(comparing_cell(table, 1, "undone").flag);
    assert_near(reports_scalar(report, "saved"), 300 - 100 - 30, 0);

    report = COMPARE_REPORT(arena, compare_fusion_report, comparison, .fusion_threshold_ns = 41);
    assert_int_equal(report_main_table(report)->row_count, 2);
    assert_near(reports_scalar(report, "saved"), 200, 0);
}

static void layers_fold_inside_steps(struct arena *arena)
{
    const char *a = comparing_repeat(
        arena, arena_format(arena, "| embedding %s", comparing_repeat(arena, "gemm add mul flash_fwd", 24)), 3);
    const char *b =
        comparing_repeat(arena,
                         arena_format(arena, "| embedding %s",
                                      comparing_repeat(arena, "gemm:110 triton_poi_fused_add_mul_0:50 flash_fwd", 24)),
                         3);
    const struct table *table = COMPARE_TABLE(arena, compare_sequence_report, comparing_scripts(arena, a, b), 0);
    static const char *const lines[][3] = {{"step × 3", "", ""},           {"embedding", "=", "embedding"},
                                           {"layer × 24", "", ""},         {"gemm", "=", "gemm"},
                                           {"add", "┐", "triton add_mul"}, {"mul", "┘", ""},
                                           {"flash_fwd", "=", "flash_fwd"}};
    assert_int_equal(table->row_count, COUNT_OF(lines));
    for (size_t row = 0; row < COUNT_OF(lines); row++) {
        assert_string_equal(comparing_cell(table, row, "short_name_a").text, lines[row][0]);
        assert_string_equal(comparing_cell(table, row, "mark").text, lines[row][1]);
        assert_string_equal(comparing_cell(table, row, "short_name_b").text, lines[row][2]);
    }
    assert_int_equal(table->parent(table, 3), 2);
    assert_near(cell_number(comparing_cell(table, 2, "a")), 400, 0);
    assert_int_equal(comparing_cell(table, 3, "delta").integer, 72 * 10);
    assert_true(table->look(table, 4).interest > table->look(table, 3).interest);
    assert_ptr_not_equal(table->place(table, 4, 0).trace, table->place(table, 4, 1).trace);
    assert_int_equal(report_main_table(table->open(table, 5, arena))->row_count, 3);
}

static struct trace *host_trace(struct arena *arena, int64_t steps, int64_t op_ns, bool with_stacks)
{
    struct sketch sketch = sketch_start(arena);
    for (int64_t step = 0; step < steps; step++) {
        sketch_step(&sketch, step, 1000 * step, 1000);
        if (with_stacks) {
            sketch_host(&sketch, KIND_FUNCTION, "lib/model.py(12): forward", 1000 * step, op_ns + 40);
        }
        sketch_host(&sketch, KIND_FRAMEWORK_OP, "aten::mm", 1000 * step + 10, op_ns);
        sketch_launch(&sketch, "gemm", 1000 * step + 20, 1000 * step + 30, 10);
    }
    return sketch_finish(&sketch);
}

static void the_host_is_compared_for_each_step(struct arena *arena)
{
    const struct comparison *comparison =
        comparing_traces(arena, host_trace(arena, 2, 101, false), host_trace(arena, 5, 301, true), METHOD_HYBRID);
    const struct report *report = COMPARE_REPORT(arena, compare_host_report, comparison, 0);
    assert_near(reports_number(report_main_table(report), "aten::mm", "a"), 100, 0);
    assert_near(reports_number(report_main_table(report), "aten::mm", "b"), 300, 0);
    assert_near(reports_number(report_main_table(report), "model.py(12): forward", "delta"), 40, 0);
    assert_contains(reports_prose(arena, report), "different options (Python stacks only in B)");
}

static void every_report_stands_without_kernels(struct arena *arena)
{
    static compare_report *const reports[] = {compare_align_report,   compare_listing_report,
                                              compare_analyze_report, compare_differences_report,
                                              compare_fusion_report,  compare_host_report};
    const struct scope *nothing =
        reports_scope(arena, comparing_trace(arena, "| gemm"), &(struct question){.filter = "absent"});
    const struct comparison *comparison = compare_scopes(arena, nothing, nothing, METHOD_HYBRID);
    for (size_t i = 0; i < COUNT_OF(reports); i++) {
        const struct table *table = COMPARE_TABLE(arena, reports[i], comparison, .metric = METRIC_EFFICIENCY);
        assert_int_equal(table->row_count, 0);
        assert_non_null(table->empty_reason);
    }
    assert_contains(
        report_main_table(compare_memory_report(arena, nothing, nothing, &(struct analysis_options){0}))->empty_reason,
        "A and B have no memory events");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(the_ratio_goes_by_steps_else_by_busy_time),
        TEST(the_parts_are_those_of_a_step_that_sets_the_pace),
        TEST(a_cause_of_several_kernels_says_how_much_is_the_named_ones),
        TEST(reports_that_count_overlap_differently_say_so),
        TEST(each_difference_has_its_cause),
        TEST(evidence_points_the_way_of_its_cause),
        TEST(further_devices_are_no_slowdown),
        TEST(a_ratio_that_could_mislead_has_a_note),
        TEST(noise_is_told_from_a_change),
        TEST(cost_follows_from_the_step_time),
        TEST(throughput_comes_from_shapes),
        TEST(fusions_are_summed_and_thresholded),
        TEST(layers_fold_inside_steps),
        TEST(the_host_is_compared_for_each_step),
        TEST(every_report_stands_without_kernels),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
