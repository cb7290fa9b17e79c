#include "compare/compare.h"
#include "tests/support/harness.h"
#include "tests/support/reports.h"
#include "tests/support/sketch.h"

static void shaped_op(struct sketch *sketch, const char *name, const char *shapes, int64_t start, int64_t duration)
{
    sketch->detail =
        (struct detail){.shapes = sketch_string(sketch, shapes), .types = sketch_string(sketch, "float,float")};
    sketch_host(sketch, KIND_FRAMEWORK_OP, name, start, duration);
}

/* Net { train.py { Linear { linear { mm } }  mm  add { add } } }, and a kernel from before the recording. */
static struct trace *small_model(struct arena *arena)
{
    struct sketch sketch = sketch_start(arena);
    sketch_host(&sketch, KIND_MODULE, "Net_0", 0, 1000);
    sketch_host(&sketch, KIND_FUNCTION, "train.py(7): forward", 5, 990);
    sketch_host(&sketch, KIND_MODULE, "Linear_0", 10, 300);
    sketch_host(&sketch, KIND_FUNCTION, "torch/nn/modules/linear.py(1): forward", 15, 250);
    shaped_op(&sketch, "aten::linear", "[[100,100],[100,100]]", 20, 200);
    shaped_op(&sketch, "aten::mm", "[[100,100],[100,100]]", 50, 120);
    sketch_launch(&sketch, "volta_sgemm_128x64_nn", 60, 2000, 400);
    shaped_op(&sketch, "aten::mm", "[[10,100],[100,100]]", 400, 80);
    sketch_launch(&sketch, "volta_sgemm_128x64_nn", 410, 2400, 100);
    sketch_host(&sketch, KIND_FRAMEWORK_OP, "aten::add", 600, 100);
    sketch_host(&sketch, KIND_FRAMEWORK_OP, "aten::add", 610, 60);
    sketch_launch(&sketch, "elementwise_kernel", 620, 2500, 200);
    sketch_device(&sketch, KIND_KERNEL, "early", 1000, 300);
    builder_name_device(sketch.builder, 0, sketch_string(&sketch, "Tesla V100-SXM2-32GB"));
    return sketch_finish(&sketch);
}

static void ops_are_ranked_by_the_device_time_that_they_launched(struct arena *arena)
{
    const struct table *table = ASK_TABLE(arena, ops_analysis, small_model(arena), 0);
    assert_int_equal(reports_row(table, "aten::mm"), 0);
    assert_near(reports_number(table, "aten::mm", "self"), 500, 0);
    assert_near(reports_number(table, "aten::mm", "share"), 50, 1e-9);
    assert_near(reports_number(table, "aten::linear", "self"), 0, 0);
    assert_near(reports_number(table, "aten::linear", "total"), 400, 0);
    assert_near(reports_number(table, "aten::linear", "host_self"), 80, 0);
    assert_near(reports_sum(table, "self"), 1000, 0);
    assert_near(reports_number(report_main_table(reports_open_row(arena, table, "aten::linear")),
                               "volta_sgemm_128x64_nn", "total"),
                400, 0);
}

static void an_op_inside_itself_counts_its_time_once(struct arena *arena)
{
    const struct table *table = ASK_TABLE(arena, ops_analysis, small_model(arena), 0);
    assert_near(reports_number(table, "aten::add", "occurrences"), 2, 0);
    assert_near(reports_number(table, "aten::add", "total"), 200, 0);
    assert_near(reports_number(table, "aten::add", "host_total"), 100, 0);
    assert_near(reports_number(table, "aten::add", "host_self"), 100, 0);
}

static void work_that_no_op_owns_has_a_row_that_opens(struct arena *arena)
{
    const struct table *table = ASK_TABLE(arena, ops_analysis, small_model(arena), 0);
    assert_near(reports_number(table, "(no op)", "self"), 300, 0);
    assert_near(reports_number(report_main_table(reports_open_row(arena, table, "(no op)")), "early", "total"), 300, 0);
}

static void ops_can_be_ranked_by_host_time_or_split_by_shape(struct arena *arena)
{
    const struct trace *trace = small_model(arena);
    const struct table *host = ASK_TABLE(arena, ops_analysis, trace, .options.group_by = "host");
    assert_near(reports_number(host, "aten::mm", "self"), 200, 0);
    assert_near(reports_number(host, "aten::mm", "share"), 100 * 200 / 380.0, 1e-9);
    const struct table *shapes = ASK_TABLE(arena, ops_analysis, trace, .options.group_by = "shape");
    assert_string_equal(reports_text(shapes, "aten::mm", "shapes"), "[100,100] [100,100] float");
    assert_near(reports_number(shapes, "aten::mm", "self"), 400, 0);
}

/* 2 MFLOP in 400 ns is 5 of a V100's 15.7 FP32 TFLOP/s; 120 kB in that time is 300 of its 900 GB/s. */
static void an_fp32_op_is_held_to_the_fp32_peak(struct arena *arena)
{
    const struct table *table = ASK_TABLE(arena, roofline_analysis, small_model(arena), 0);
    assert_int_equal(table->row_count, 2); /* aten::linear only wraps one of them */
    assert_near(reports_number(table, "aten::mm", "flop_rate"), 5000, 1e-9);
    assert_near(reports_number(table, "aten::mm", "peak_flop_rate"), 15700, 1e-9);
    assert_near(reports_number(table, "aten::mm", "roof_share"), 100 / 3.0, 1e-9);
    assert_string_equal(reports_text(table, "aten::mm", "bound_by"), "HBM");
}

static const char *description_of_product(struct arena *arena, const struct table *table)
{
    struct buffer lines = {.arena = arena};
    table->describe(table, reports_row(table, "aten::mm"), &lines);
    return buffer_text(&lines);
}

static void only_an_op_near_a_peak_is_called_bound_by_it(struct arena *arena)
{
    const struct trace *trace = small_model(arena);
    assert_contains(description_of_product(arena, ASK_TABLE(arena, roofline_analysis, trace, 0)),
                    "\nreaches only ~33.3% of peak HBM");
    assert_contains(
        description_of_product(arena, ASK_TABLE(arena, roofline_analysis, trace, .options.peaks.gflops = 6000)),
        "\nbound by ~Compute · ~83.3% of peak");
}

static void a_range_on_the_device_finds_the_ops_and_inflates_no_rate(struct arena *arena)
{
    const struct table *table = ASK_TABLE(arena, ops_analysis, small_model(arena), .range = "2300ns..2500ns");
    assert_near(reports_number(table, "aten::mm", "self"), 200, 0);
    assert_near(reports_number(table, "aten::mm", "host_total"), 0, 0);
    assert_near(reports_number(table, "aten::mm", "flop_rate"), 2000, 1e-9); /* of the whole call alone */
    assert_true(isnan(reports_number(table, "aten::mm", "flops")));
}

static void named_ranges_stand_in_for_ops(struct arena *arena)
{
    struct sketch sketch = sketch_start(arena);
    sketch_host(&sketch, KIND_ANNOTATION, "epoch", 0, 100);
    sketch_host(&sketch, KIND_ANNOTATION, "forward", 10, 30);
    sketch_launch(&sketch, "inner", 20, 200, 70);
    sketch_launch(&sketch, "outer", 50, 300, 30);
    const struct table *table = ASK_TABLE(arena, ops_analysis, sketch_finish(&sketch), 0);
    assert_near(reports_number(table, "forward", "self"), 70, 0);
    assert_near(reports_number(table, "epoch", "self"), 30, 0);
    assert_near(reports_number(table, "epoch", "total"), 100, 0);
}

static void children_that_overlap_are_taken_off_once(struct arena *arena)
{
    struct sketch sketch = sketch_start(arena);
    sketch_host(&sketch, KIND_OTHER, "parent", 0, 100);
    sketch_host(&sketch, KIND_OTHER, "first", 10, 40);
    sketch_host(&sketch, KIND_OTHER, "second", 30, 40);
    assert_near(reports_number(ASK_TABLE(arena, ops_analysis, sketch_finish(&sketch), 0), "parent", "self"), 40, 0);
}

static void the_tree_sums_host_and_device_time_under_each_node(struct arena *arena)
{
    const struct table *table = ASK_TABLE(arena, call_tree_analysis, small_model(arena), 0);
    assert_near(reports_number(table, "Net_0", "device_total"), 700, 0);
    assert_near(reports_number(table, "Net_0", "host_self"), 520, 0);
    assert_near(reports_number(table, "Linear_0", "share"), 40, 1e-9);
    assert_int_equal(table->parent(table, reports_row(table, "Linear_0")), reports_row(table, "Net_0"));
    assert_near(reports_sum(table, "device_self"), 1000, 0);
    assert_near(reports_sum_of_known(table, "host_self"), 1000, 0);
    assert_near(reports_sum(report_main_table(reports_open_row(arena, table, "Net_0")), "total"), 700, 0);
}

static void bottom_up_splits_self_time_among_callers(struct arena *arena)
{
    const struct table *table =
        ASK_TABLE(arena, call_tree_analysis, small_model(arena), .options.group_by = "module-bottom-up");
    assert_int_equal(reports_row(table, "aten::mm"), 0);
    assert_near(reports_number(table, "aten::mm", "device_total"), 500, 0);
    assert_int_equal(table->parent(table, reports_row(table, "aten::linear")), 0);
    assert_near(reports_number(table, "aten::linear", "device_total"), 400, 0);
}

static void nesting_of_any_depth_is_summed_and_its_inversion_cut(struct arena *arena)
{
    enum { DEPTH = 20000 };
    struct sketch sketch = sketch_start(arena);
    for (int64_t level = 0; level < DEPTH; level++) {
        sketch_host(&sketch, KIND_OTHER, "call", level, 2 * (DEPTH - level));
    }
    const struct trace *trace = sketch_finish(&sketch);
    assert_near(reports_number(ASK_TABLE(arena, ops_analysis, trace, 0), "call", "total"), 2 * DEPTH, 0);
    assert_int_equal(ASK_TABLE(arena, call_tree_analysis, trace, 0)->row_count, DEPTH);
    assert_contains(reports_prose(arena, ASK(arena, call_tree_analysis, trace, .options.group_by = "all-bottom-up")),
                    "cut after");
}

static void a_kernel_tells_its_op_module_and_line(struct arena *arena)
{
    const struct trace *trace = small_model(arena);
    const struct report *report = slice_report(arena, reports_scope(arena, trace, &(struct question){0}),
                                               sketch_find(trace, "volta_sgemm_128x64_nn"));
    const struct table *table = report_main_table(report);
    assert_near(reports_scalar(report, "launch_delay"), 1939, 0);
    assert_string_equal(reports_text(table, "op", "value"), "aten::mm [100,100] [100,100] float");
    assert_string_equal(reports_text(table, "module", "value"), "Net_0/Linear_0");
    assert_string_equal(reports_text(table, "source", "value"), "train.py(7): forward");
    assert_near(reports_scalar(reports_open_row(arena, table, "op"), "flop_rate"), 5000, 1e-9);
}

/* 1 GiB in a second among four ranks: each link carries 2 × 3/4 of it. */
static void a_collective_tells_its_bus_bandwidth_and_arguments(struct arena *arena)
{
    struct sketch sketch = sketch_start(arena);
    sketch.detail = (struct detail){.known = DETAIL_BYTES | DETAIL_GROUP_SIZE,
                                    .bytes = 1 << 30,
                                    .group_size = 4,
                                    .collective = sketch_string(&sketch, "allreduce")};
    const slice_id kernel = sketch_device(&sketch, KIND_KERNEL, "ncclDevKernel_AllReduce", 0, 1000000000);
    struct slice_input input = builder_slice(sketch.builder, kernel);
    builder_arg_text(sketch.builder, BYTES("dtype"), BYTES("Float"));
    input.args = builder_take_args(sketch.builder);
    builder_update_slice(sketch.builder, kernel, &input);
    const struct trace *trace = sketch_finish(&sketch);
    const struct report *report = slice_report(arena, reports_scope(arena, trace, &(struct question){0}), 0);
    assert_near(reports_scalar(report, "bus_bandwidth"), 1.5, 1e-9);
    assert_true(report_find_scalar(report, "bus_bandwidth").estimate);
    assert_string_equal(reports_text(report_main_table(report), "dtype", "value"), "Float");
}

static void a_comparison_has_the_same_self_time_under_overlapping_calls(struct arena *arena)
{
    struct sketch sketch = sketch_start(arena);
    sketch_host(&sketch, KIND_FRAMEWORK_OP, "outer", 0, 100);
    sketch_host(&sketch, KIND_FRAMEWORK_OP, "first", 10, 50);
    sketch_host(&sketch, KIND_FRAMEWORK_OP, "second", 40, 50);
    const struct scope *scope = reports_scope(arena, sketch_finish(&sketch), &(struct question){0});
    const struct comparison *comparison = compare_scopes(arena, scope, scope, METHOD_HYBRID);
    const struct report *host = compare_host_report(arena, comparison, &(struct compare_options){0});
    assert_near(reports_number(ASK_TABLE(arena, ops_analysis, scope->trace, 0), "outer", "host_self"), 20, 0);
    assert_near(reports_number(report_main_table(host), "outer", "a"), 20, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(ops_are_ranked_by_the_device_time_that_they_launched),
        TEST(an_op_inside_itself_counts_its_time_once),
        TEST(work_that_no_op_owns_has_a_row_that_opens),
        TEST(ops_can_be_ranked_by_host_time_or_split_by_shape),
        TEST(an_fp32_op_is_held_to_the_fp32_peak),
        TEST(only_an_op_near_a_peak_is_called_bound_by_it),
        TEST(a_range_on_the_device_finds_the_ops_and_inflates_no_rate),
        TEST(named_ranges_stand_in_for_ops),
        TEST(children_that_overlap_are_taken_off_once),
        TEST(the_tree_sums_host_and_device_time_under_each_node),
        TEST(bottom_up_splits_self_time_among_callers),
        TEST(nesting_of_any_depth_is_summed_and_its_inversion_cut),
        TEST(a_kernel_tells_its_op_module_and_line),
        TEST(a_collective_tells_its_bus_bandwidth_and_arguments),
        TEST(a_comparison_has_the_same_self_time_under_overlapping_calls),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
