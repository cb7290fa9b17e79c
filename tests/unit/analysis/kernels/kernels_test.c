#include "tests/support/harness.h"
#include "tests/support/reports.h"
#include "tests/support/sketch.h"

/* "sgemm" runs for 10, 20, … 200 ns, launched by aten::mm but for the last, and "softmax" for 900. */
static struct trace *two_kernels(struct arena *arena)
{
    struct sketch sketch = sketch_start(arena);
    sketch_host(&sketch, KIND_ANNOTATION, "forward", 0, 20000);
    for (int64_t call = 0; call < 20; call++) {
        sketch_host(&sketch, KIND_FRAMEWORK_OP, call < 19 ? "aten::mm" : "aten::addmm", call * 1000, 50);
        sketch.detail = (struct detail){.known = DETAIL_GRID | DETAIL_BLOCK | DETAIL_OCCUPANCY,
                                        .grid = {call < 19 ? 1 : 8, 1, 1},
                                        .block = {128, 1, 1},
                                        .occupancy_percent = call < 19 ? 50 : 92};
        const slice_id kernel = sketch_launch(&sketch, "sgemm", call * 1000 + 10, call * 1000 + 100, 10 * (call + 1));
        builder_add_metric(sketch.builder, kernel, sketch_string(&sketch, "waves"), (double)call);
    }
    sketch_device(&sketch, KIND_KERNEL, "softmax", 30000, 900);
    sketch_device(&sketch, KIND_COPY, "Memcpy HtoD", 40000, 500);
    return sketch_finish(&sketch);
}

static void a_row_has_the_statistics_of_its_calls(struct arena *arena)
{
    const struct table *table = ASK_TABLE(arena, kernels_analysis, two_kernels(arena), 0);
    assert_int_equal(table->row_count, 2);
    assert_int_equal(reports_row(table, "sgemm"), 0);
    assert_near(reports_number(table, "sgemm", "count"), 20, 0);
    assert_near(reports_number(table, "sgemm", "total"), 2100, 0);
    assert_near(reports_number(table, "sgemm", "share"), 70, 1e-9);
    assert_near(reports_number(table, "sgemm", "mean"), 105, 0);
    assert_near(reports_number(table, "sgemm", "median"), 105, 0);
    assert_near(reports_number(table, "sgemm", "p95"), 190, 0);
    assert_near(reports_number(table, "sgemm", "min"), 10, 0);
    assert_near(reports_number(table, "sgemm", "max"), 200, 0);
    assert_near(reports_number(table, "sgemm", "occupancy"), 54, 1e-9); /* (1900 × 50 + 200 × 92) / 2100 */
    assert_near(reports_number(table, "sgemm", "metric.waves"), 9.5, 0);
    assert_string_equal(reports_text(table, "sgemm", "op"), "aten::mm");
    assert_near(reports_number(table, "sgemm", "op_count"), 2, 0);
    assert_true(isnan(reports_number(table, "softmax", "occupancy")));
    assert_true(isnan(reports_number(table, "softmax", "metric.waves")));
}

static void a_launch_parameter_that_varies_is_marked(struct arena *arena)
{
    const struct table *table = ASK_TABLE(arena, kernels_analysis, two_kernels(arena), 0);
    assert_true(reports_cell(table, "sgemm", "grid").estimate);
    assert_int_equal(reports_cell(table, "sgemm", "grid").indexes[0], 8);
    assert_false(reports_cell(table, "sgemm", "block").estimate);
}

static void a_filter_keeps_the_whole_and_a_range_clips_it(struct arena *arena)
{
    const struct trace *trace = two_kernels(arena);
    const struct table *filtered = ASK_TABLE(arena, kernels_analysis, trace, .filter = "softmax");
    assert_int_equal(filtered->row_count, 1);
    assert_near(reports_number(filtered, "softmax", "share"), 30, 1e-9);

    const struct table *clipped = ASK_TABLE(arena, kernels_analysis, trace, .range = "19250ns..30150ns");
    assert_near(reports_number(clipped, "sgemm", "total"), 50, 0);
    assert_near(reports_number(clipped, "softmax", "share"), 75, 1e-9);
}

static void every_grouping_adds_up_to_the_same_time(struct arena *arena)
{
    const struct trace *trace = two_kernels(arena);
    for (const char *const *grouping = kernels_analysis.groupings(trace); *grouping; grouping++) {
        assert_near(reports_sum(ASK_TABLE(arena, kernels_analysis, trace, .options.group_by = *grouping), "total"),
                    3000, 0);
    }
    assert_int_equal(ASK_TABLE(arena, kernels_analysis, trace, .options.group_by = "launch")->row_count, 3);
    const struct table *scopes = ASK_TABLE(arena, kernels_analysis, trace, .options.group_by = "scope");
    assert_near(reports_number(scopes, "forward", "total"), 2100, 0);
    assert_near(reports_number(report_main_table(reports_open_row(arena, scopes, "(no scope)")), "softmax", "total"),
                900, 0);
}

static void a_kernel_opens_into_its_calls_and_ops(struct arena *arena)
{
    const struct report *report =
        reports_open_row(arena, ASK_TABLE(arena, kernels_analysis, two_kernels(arena), 0), "sgemm");
    assert_int_equal(report_main_table(report)->row_count, 20);
    assert_near(reports_number(report_main_table(report), "sgemm", "launch_delay"), 89, 0);
    assert_near(reports_number(report_find_table(report, "ops"), "aten::addmm", "total"), 200, 0);
    const struct chart_series *bins = reports_chart(report, "histogram")->series;
    double calls = 0;
    for (size_t bin = 0; bin < bins->count; bin++) {
        calls += bins->points[bin].y;
    }
    assert_near(calls, 20, 0);
}

static void a_call_without_a_duration_counts_but_has_no_time(struct arena *arena)
{
    struct sketch sketch = sketch_start(arena);
    const slice_id kernel = sketch_device(&sketch, KIND_KERNEL, "counted", 0, 0);
    struct slice_input input = builder_slice(sketch.builder, kernel);
    input.flags |= SLICE_NO_DURATION;
    builder_update_slice(sketch.builder, kernel, &input);
    const struct report *report = ASK(arena, kernels_analysis, sketch_finish(&sketch), 0);
    assert_near(reports_number(report_main_table(report), "counted", "count"), 1, 0);
    assert_true(isnan(reports_number(report_main_table(report), "counted", "total")));
    assert_true(isnan(reports_scalar(report, "total")));
}

static void totals_fill_what_they_know(struct arena *arena)
{
    struct sketch sketch = sketch_start(arena);
    const string_id name = sketch_string(&sketch, "stencil");
    const string_id metric = sketch_string(&sketch, "busy");
    builder_facts(sketch.builder)->timing = TIMING_NONE;
    builder_add_total(
        sketch.builder,
        &(struct total){
            .name = name, .metric_name = metric, .kind = KIND_KERNEL, NO_INDEX, 0, 3, 90000, UNKNOWN, 20, 40, 10});
    builder_add_total(
        sketch.builder,
        &(struct total){
            .name = name, .metric_name = metric, .kind = KIND_KERNEL, NO_INDEX, 0, 1, 10000, UNKNOWN, 10, 10, 50});
    const struct trace *trace = sketch_finish(&sketch);
    const struct table *table = ASK_TABLE(arena, kernels_analysis, trace, 0);
    assert_near(reports_number(table, "stencil", "mean"), 25, 0);
    assert_near(reports_number(table, "stencil", "min"), 10, 0);
    assert_near(reports_number(table, "stencil", "max"), 40, 0);
    assert_near(reports_number(table, "stencil", "metric.busy"), 20, 0);
    assert_true(isnan(reports_number(table, "stencil", "median")));
    reports_exercise(arena, trace, &(struct question){0});
}

static void a_share_of_host_ops_is_of_the_whole_rank(struct arena *arena)
{
    struct sketch sketch = sketch_start(arena);
    sketch_host(&sketch, KIND_FRAMEWORK_OP, "aten::mm", 0, 25);
    sketch_host(&sketch, KIND_FRAMEWORK_OP, "aten::add", 30, 75);
    const struct table *table = ASK_TABLE(arena, kernels_analysis, sketch_finish(&sketch), .filter = "rank=0 mm");
    assert_near(reports_sum(table, "share"), 25, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_row_has_the_statistics_of_its_calls),
        TEST(a_launch_parameter_that_varies_is_marked),
        TEST(a_filter_keeps_the_whole_and_a_range_clips_it),
        TEST(every_grouping_adds_up_to_the_same_time),
        TEST(a_kernel_opens_into_its_calls_and_ops),
        TEST(a_call_without_a_duration_counts_but_has_no_time),
        TEST(totals_fill_what_they_know),
        TEST(a_share_of_host_ops_is_of_the_whole_rank),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
