#include "tests/support/harness.h"
#include "tests/support/reports.h"
#include "tests/support/sketch.h"

#define GIB 1073741824.0
#define MS INT64_C(1000000)

static uint32_t add_op(struct sketch *sketch, const char *name, const char *category, const char *framework_op,
                       struct op_cost cost)
{
    const uint32_t index = builder_hlo_op(sketch->builder, sketch_string(sketch, "42"), sketch_string(sketch, name));
    struct hlo_op *op = builder_edit_hlo_op(sketch->builder, index);
    op->category = sketch_string(sketch, category);
    op->framework_op = sketch_string(sketch, framework_op);
    op->cost = cost;
    return index;
}

static slice_id run(struct sketch *sketch, enum slice_kind kind, uint32_t op, const char *name, int64_t start_ms,
                    int64_t ms)
{
    sketch->detail.known |= DETAIL_HLO_OP;
    sketch->detail.hlo_op = op;
    return sketch_device(sketch, kind, name, start_ms * MS, ms * MS);
}

/* One second of a device with peaks of 100 GFLOP/s, and 10 GiB/s of HBM and of VMEM reads. */
static struct trace *one_second(struct arena *arena)
{
    struct sketch sketch = sketch_start(arena);
    const uint32_t loop = add_op(&sketch, "while", "while", "jit(f)/while:", (struct op_cost){0});
    const uint32_t dot =
        add_op(&sketch, "dot", "convolution", "jit(f)/while/dot_general:", (struct op_cost){4e9, 8e9, GIB, GIB / 4});
    const uint32_t add =
        add_op(&sketch, "add.remat", "loop fusion",
               "jit(f)/add:", (struct op_cost){1e6, 1e6, GIB, GIB / 4, .vmem_read_bytes = GIB * 3 / 4});
    const uint32_t send =
        add_op(&sketch, "send", "all-reduce", "f/x:XlaSendToHost", (struct op_cost){0, 0, GIB / 2, GIB / 2});
    builder_edit_hlo_op(sketch.builder, send)->text =
        sketch_string(&sketch, "%send = all-reduce(), replica_groups={{0,1},{2,3}}, to_apply=%add");
    builder_set_op_times(sketch.builder, run(&sketch, KIND_HLO_OP, loop, "while", 0, 250), 250 * MS * 1000,
                         50 * MS * 1000);
    run(&sketch, KIND_HLO_OP, dot, "dot", 10, 100);
    sketch.detail = (struct detail){.known = DETAIL_DMA_STALL, .dma_stall_ps = 10 * MS * 1000};
    run(&sketch, KIND_HLO_OP, dot, "dot", 140, 100);
    run(&sketch, KIND_HLO_OP, add, "add.remat", 300, 150);
    run(&sketch, KIND_HLO_OP, send, "send", 900, 100);
    *builder_device_properties(sketch.builder, 0) =
        (struct device_properties){.peak_gflops = 100, .peak_hbm_bytes = 10 * GIB, .peak_vmem_read_bytes = 10 * GIB};
    return sketch_finish(&sketch);
}

static void each_column_follows_its_formula(struct arena *arena)
{
    const struct table *table = ASK_TABLE(arena, ops_analysis, one_second(arena), 0);
    const struct {
        const char *op;
        const char *column;
        double value;
    } expected[] = {
        {"dot", "rank", 1},
        {"dot", "occurrences", 2},
        {"dot", "average", 1e8},
        {"dot", "share", 20},
        {"dot", "dma_stall", 5},
        {"dot", "flops", 8e9},
        {"dot", "flop_rate", 40},
        {"dot", "model_flop_rate", 80},
        {"dot", "memory_bandwidth", 10},
        {"dot", "hbm_bandwidth", 2.5},
        {"dot", "intensity", 4e9 / GIB},
        {"dot", "roof_share", 40},
        {"add.remat", "cumulative_share", 35},
        {"add.remat", "vmem_read_bandwidth", 5},
        {"add.remat", "roof_share", 50},
        {"while", "total", 25e7},
        {"while", "self", 5e7},
        {"while", "cumulative_share", 50},
    };
    for (size_t index = 0; index < COUNT_OF(expected); index++) {
        assert_near(reports_number(table, expected[index].op, expected[index].column), expected[index].value, 1e-9);
    }
    assert_string_equal(reports_text(table, "dot", "bound_by"), "Compute");
    assert_string_equal(reports_text(table, "add.remat", "bound_by"), "VMEM Read");
    assert_string_equal(reports_text(table, "send", "bound_by"), "HBM");
    assert_true(reports_cell(table, "add.remat", "rematerialization").flag);
    assert_false(reports_cell(table, "dot", "rematerialization").flag);
    assert_true(reports_cell(table, "send", "outside_compilation").flag);
}

static void what_the_profile_lacks_is_unknown(struct arena *arena)
{
    const struct table *table = ASK_TABLE(arena, ops_analysis, one_second(arena), 0);
    const char *const columns[] = {"dma_stall", "autotuned", "cmem_read_bandwidth", "bound_by", "intensity"};
    for (size_t index = 0; index < COUNT_OF(columns); index++) {
        assert_int_equal(reports_cell(table, "while", columns[index]).type, CELL_UNKNOWN);
    }
}

static void a_range_clips_time_and_cost_alike(struct arena *arena)
{
    const struct table *table = ASK_TABLE(arena, ops_analysis, one_second(arena), .range = "60ms..160ms");
    assert_near(reports_number(table, "dot", "self"), 7e7, 0);
    assert_near(reports_number(table, "dot", "flop_rate"), 40, 1e-9);
    assert_near(reports_number(table, "while", "self"), 3e7, 0);
    assert_near(reports_number(table, "while", "cumulative_share"), 100, 1e-9);
}

static void groups_add_up_and_open_into_their_ops(struct arena *arena)
{
    const struct trace *trace = one_second(arena);
    const struct table *scopes = ASK_TABLE(arena, ops_analysis, trace, .options.group_by = "scope");
    assert_near(reports_number(scopes, "jit(f)", "self"), 2e8, 0);
    assert_near(reports_number(scopes, "jit(f)", "rematerialized"), 15e7, 0);
    assert_int_equal(report_main_table(reports_open_row(arena, scopes, "jit(f)"))->row_count, 2);
    assert_near(reports_number(ASK_TABLE(arena, ops_analysis, trace, .options.group_by = "program"), "42", "self"), 5e8,
                0);
    const struct table *filtered =
        ASK_TABLE(arena, ops_analysis, trace, .filter = "category~fusion", .options.group_by = "program");
    assert_near(reports_number(filtered, "42", "self"), 15e7, 0);
}

static void a_filter_on_self_time_means_the_groups_own(struct arena *arena)
{
    const struct table *table =
        ASK_TABLE(arena, ops_analysis, one_second(arena), .filter = "self>180ms", .options.group_by = "scope");
    assert_near(reports_number(table, "jit(f)", "self"), 2e8, 0);
}

static void the_kernels_of_one_run_share_its_cost(struct arena *arena)
{
    struct sketch sketch = sketch_start(arena);
    const uint32_t op =
        add_op(&sketch, "conv", "custom-call", "", (struct op_cost){6e9, 6e9, GIB, GIB, .estimated = true});
    run(&sketch, KIND_KERNEL, op, "im2col", 0, 100);
    sketch.detail.known = DETAIL_CONTINUES_RUN;
    run(&sketch, KIND_KERNEL, op, "sgemm", 100, 200);
    sketch_device(&sketch, KIND_KERNEL, "replayed", 300 * MS, 50 * MS);
    const struct trace *trace = sketch_finish(&sketch);
    const struct report *report = ASK(arena, ops_analysis, trace, 0);
    const struct table *table = report_main_table(report);
    assert_near(reports_number(table, "conv", "occurrences"), 2, 0);
    assert_near(reports_number(table, "conv", "flop_rate"), 20, 1e-9);
    assert_true(reports_cell(table, "conv", "flop_rate").estimate);
    assert_near(reports_scalar(report, "uncovered"), 5e7, 0);
    assert_near(reports_number(report_main_table(reports_open_row(arena, table, "conv")), "sgemm", "total"), 2e8, 0);
    assert_near(reports_number(ASK_TABLE(arena, ops_analysis, trace, .filter = "sgemm"), "conv", "flop_rate"), 20,
                1e-9);
}

static const struct chart_point *points_of(const struct report *report, const char *id, size_t count)
{
    const struct chart *chart = reports_chart(report, id);
    assert_non_null(chart);
    assert_int_equal(chart->series->count, count);
    return chart->series->points;
}

static void the_charts_follow_the_table_and_its_filter(struct arena *arena)
{
    const struct trace *trace = one_second(arena);
    const struct report *report = ASK(arena, op_charts_analysis, trace, .options.top_count = 2);
    assert_string_equal(points_of(report, "categories", 4)[0].label, "convolution");
    assert_string_equal(points_of(report, "top_ops", 3)[2].label, "Other");
    assert_near(points_of(report, "top_ops", 3)[2].y, 15e7, 0);
    assert_near(points_of(report, "rematerialization", 2)[0].y, 15e7, 0);
    assert_string_equal(points_of(report, "rematerialization_by_category", 1)[0].label, "loop fusion");
    assert_near(points_of(report, "outside_compilation", 2)[0].y, 1e8, 0);
    assert_near(points_of(report, "flop_rate_by_rank", 4)[0].y, 80, 1e-9);
    assert_string_equal(points_of(report, "replica_groups", 1)[0].label, "{{0,1},{2,3}}");
    points_of(ASK(arena, op_charts_analysis, trace, .filter = "self>120ms"), "categories", 2);
    assert_contains(reports_prose(arena, ASK(arena, op_charts_analysis, trace, .options.collective = "all-to-all")),
                    "all-to-all");
}

static void the_roofline_has_a_point_for_each_op_with_costs(struct arena *arena)
{
    const struct report *report = ASK(arena, roofline_analysis, one_second(arena), 0);
    const struct chart_point *dot = points_of(report, "roofline", 2);
    assert_near(dot->x, 4e9 / GIB, 1e-9);
    assert_near(dot->y, 40, 1e-9);
    assert_int_equal(dot->row_number, reports_row(report_main_table(report), "dot") + 1);
    assert_near(reports_chart(report, "roofline")->ceiling, 100, 0);
    assert_near(reports_chart(report, "roofline")->peak_gib_per_second, 10, 0);
}

static void the_call_tree_follows_framework_scopes(struct arena *arena)
{
    const struct table *table = ASK_TABLE(arena, call_tree_analysis, one_second(arena), 0);
    assert_near(reports_number(table, "jit(f)", "device_total"), 35e7, 0);
    assert_int_equal(table->parent(table, reports_row(table, "dot_general")), reports_row(table, "while"));
    assert_int_equal(report_main_table(reports_open_row(arena, table, "jit(f)"))->row_count, 2);
}

static void a_fusion_opens_into_its_text_and_members(struct arena *arena)
{
    const struct table *table =
        ASK_TABLE(arena, ops_analysis, reports_open(arena, "samples/xla/mlp_train-checkpoint.xplane.pb"), 0);
    const struct report *report = reports_open_row(arena, table, "multiply_tanh_fusion");
    assert_contains(reports_prose(arena, report), "%multiply_tanh_fusion = f32[1024,256]");
    assert_true(report_find_table(report, "neighbours")->row_count > 1);
    /* 30 runs of 1024 × 64 by 64 × 256. */
    assert_near(reports_number(table, "dot_general.23", "flops"), 30 * 2.0 * 1024 * 64 * 256, 0);
}

/* The peaks are those of samples/xla/expected.json. */
static void rematerialization_costs_time_and_saves_memory(struct arena *arena)
{
    const struct trace *plain = reports_open(arena, "samples/xla/mlp_train-plain.xplane.pb");
    const struct trace *checkpoint = reports_open(arena, "samples/xla/mlp_train-checkpoint.xplane.pb");
    assert_near(reports_scalar(ASK(arena, ops_analysis, plain, 0), "rematerialized"), 0, 0);
    const double recomputed =
        reports_scalar(ASK(arena, ops_analysis, checkpoint, .filter = "rematted_computation"), "self");
    assert_true(recomputed > 0);
    assert_near(reports_scalar(ASK(arena, ops_analysis, checkpoint, 0), "rematerialized"), recomputed, 0);
    assert_near(reports_scalar(ASK(arena, static_memory_analysis, plain, 0), "peak"), 44499028, 0);
    assert_near(reports_scalar(ASK(arena, static_memory_analysis, checkpoint, 0), "peak"), 7536724, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(each_column_follows_its_formula),
        TEST(what_the_profile_lacks_is_unknown),
        TEST(a_range_clips_time_and_cost_alike),
        TEST(groups_add_up_and_open_into_their_ops),
        TEST(a_filter_on_self_time_means_the_groups_own),
        TEST(the_kernels_of_one_run_share_its_cost),
        TEST(the_charts_follow_the_table_and_its_filter),
        TEST(the_roofline_has_a_point_for_each_op_with_costs),
        TEST(the_call_tree_follows_framework_scopes),
        TEST(a_fusion_opens_into_its_text_and_members),
        TEST(rematerialization_costs_time_and_saves_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
