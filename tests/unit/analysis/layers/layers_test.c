#include "tests/support/harness.h"

#include "tests/support/inspect.h"
#include "tests/support/model_text.h"
#include "tests/support/program.h"
#include "tests/support/reports.h"
#include "tests/support/run_files.h"
#include "tests/support/sketch.h"

#define DENSE "norm gemm attn gemm norm gemm gelu gemm"

static const struct trace *model(struct arena *arena, const char *words)
{
    return inspect_bytes(arena, model_text(arena, words, (struct model_setup){0}));
}

static void parts_sum_to_the_kernel_time_in_scope(struct arena *arena)
{
    const struct trace *trace = model(arena, "embed 4*[ " DENSE " ] norm gemm:25");
    const struct report *report = ASK(arena, layers_analysis, trace, 0);
    assert_int_equal(reports_scalar(report, "layer_count"), 4);
    assert_int_equal(reports_number(report_main_table(report), "attention", "total"), 120000);
    assert_int_equal(reports_sum(report_main_table(report), "total"), 365000);
    assert_int_equal(reports_sum(ASK_TABLE(arena, each_layer_analysis, trace, 0), "total"), 365000);
    assert_int_equal(reports_sum(ASK_TABLE(arena, layer_stack_analysis, trace, 0), "total"), 320000);
    assert_int_equal(reports_sum(ASK_TABLE(arena, layers_analysis, trace, .filter = "layer=1..2 gemm"), "total"),
                     80000);
    assert_int_equal(reports_sum(report_main_table(reports_open_row(arena, report_main_table(report), "mlp")), "count"),
                     12);
}

static void layer_and_part_are_terms_and_groupings(struct arena *arena)
{
    const struct trace *trace = model(arena, "embed 4*[ " DENSE " ] norm gemm:25");
    assert_int_equal(
        reports_sum(ASK_TABLE(arena, kernels_analysis, trace, .filter = "part=mlp,head !layer=0"), "count"), 10);
    assert_int_equal(
        reports_number(ASK_TABLE(arena, ops_analysis, trace, .filter = "part=attention"), "aten::mm", "occurrences"),
        8);
    assert_int_equal(
        reports_number(ASK_TABLE(arena, kernels_analysis, trace, .options.group_by = "layer"), "(no layer)", "total"),
        45000);
    assert_int_equal(reports_number(ASK_TABLE(arena, ops_analysis, trace, .options.group_by = "part"), "norm", "self"),
                     90000);
    assert_contains(RUN_PROGRAM(arena, "kernels", "absent.json", "--filter", "part=atention").errors,
                    "did you mean 'attention'");
}

static void a_slow_layer_stands_out_and_one_that_ran_more_often_does_not(struct arena *arena)
{
    const struct trace *slow =
        model(arena, "2*[ " DENSE " ] norm gemm attn:50 gemm norm gemm gelu gemm 2*[ " DENSE " ]");
    assert_contains(reports_prose(arena, ASK(arena, layers_analysis, slow, 0)),
                    "Layer 2 is slow: it takes 1.50× the time of the median layer, mostly because of attention");
    const struct trace *cut = model(arena, "attn gemm norm gemm gelu gemm " DENSE " embed 7*[ " DENSE " ]");
    assert_string_equal(reports_prose(arena, ASK(arena, layers_analysis, cut, 0)), "");
    const struct trace *cut_of_three = model(arena, "2*[ " DENSE " ] 3*[ embed 7*[ " DENSE " ] ]");
    assert_string_equal(reports_prose(arena, ASK(arena, layers_analysis, cut_of_three, 0)), "");
}

static void assert_every_layer_takes(struct arena *arena, const struct trace *trace, const char *range, int64_t pass_ns)
{
    const struct report *report = ASK(arena, layer_stack_analysis, trace, .range = range);
    const struct table *stack = report_main_table(report);
    assert_int_equal(stack->row_count, reports_scalar(report, "layer_count"));
    for (size_t row = 0; row < stack->row_count; row++) {
        assert_int_equal(reporting_cell(stack, "per_pass", row).integer, pass_ns);
        assert_near(cell_number(reporting_cell(stack, "of_median", row)), 1, 0);
    }
    assert_int_equal(reports_sum(ASK_TABLE(arena, each_layer_analysis, trace, .range = range), "total"),
                     reports_scalar(report, "total"));
}

static void a_partial_pass_is_in_the_totals_but_not_in_the_time_per_pass(struct arena *arena)
{
    static const char *const recordings[] = {
        "2*[ " DENSE " ] embed 7*[ " DENSE " ]",
        "5*[ " DENSE " ] embed 7*[ " DENSE " ]",
        "attn gemm norm gemm gelu gemm 3*[ embed 7*[ " DENSE " ] ] embed 4*[ " DENSE " ]",
        "2*[ norm gemm attn:90 gemm norm gemm gelu gemm ] 2*[ embed 7*[ " DENSE " ] ]",
    };
    for (size_t index = 0; index < COUNT_OF(recordings); index++) {
        const struct trace *trace = model(arena, recordings[index]);
        assert_every_layer_takes(arena, trace, NULL, 80000);
        assert_int_equal(reports_number(ASK_TABLE(arena, layers_analysis, trace, 0), "attention", "layer_median"),
                         30000);
    }
}

/* Each digit is a kernel of 100 ns in that layer's forward run, and each letter one of 200 ns in its backward run. */
static const struct trace *walk_through_layers(struct arena *arena, const char *walk)
{
    struct sketch sketch = sketch_start(arena);
    for (int64_t at = 0; walk[at]; at++) {
        const bool is_backward = walk[at] >= 'a';
        const char *name = arena_format(arena, "model.layers.%d.mlp", walk[at] - (is_backward ? 'a' : '0'));
        sketch_host(&sketch, KIND_ANNOTATION, name, at * 1000, 900);
        sketch_launch(&sketch, "gemm", at * 1000 + 1, at * 1000 + 10, is_backward ? 200 : 100);
    }
    return sketch_finish(&sketch);
}

static void a_pass_holds_its_backward_run_wherever_it_is_cut(struct arena *arena)
{
    static const char *const walks[] = {
        "0123dcba",         "0123dcba0123dcba",     "cba0123dcba",  "0123dcba012",
        "23dcba0123dcba01", "0123dcba0123dcba0123", "23dcba0123dc", "01230123dcba0123dcbadcba",
    };
    for (size_t index = 0; index < COUNT_OF(walks); index++) {
        assert_every_layer_takes(arena, walk_through_layers(arena, walks[index]), NULL, 300);
    }
    assert_every_layer_takes(arena, walk_through_layers(arena, "012345012345"), "1us..10500ns", 100);
    assert_every_layer_takes(arena, walk_through_layers(arena, "012012012"), NULL, 100);
}

static void without_layers_it_says_so(struct arena *arena)
{
    const struct report *report = ASK(arena, layers_analysis, model(arena, "9*[ gemm gelu ]"), 0);
    assert_true(isnan(reports_scalar(report, "layer_count")));
    assert_contains(reports_prose(arena, report), "No layers were found");
}

static void the_call_tree_folds_numbered_siblings(struct arena *arena)
{
    const struct table *tree =
        ASK_TABLE(arena, call_tree_analysis, model(arena, "2*[ Model_0{ 3*[ Block_#{ MLP_#{ gemm } } ] } ]"), 0);
    assert_int_equal(tree->row_count, 4);
    assert_int_equal(reports_number(tree, "Model_0", "calls"), 2);
    assert_int_equal(reports_number(tree, "Block × 3", "calls"), 6);
    assert_int_equal(reports_number(tree, "MLP", "device_total"), 60000);
    const struct table *ranges =
        ASK_TABLE(arena, call_tree_analysis, model(arena, "3*[ layer_#( gemm ) batch_#( gemm ) ]"), 0);
    assert_int_equal(reports_number(ranges, "layer × 3", "calls"), 3);
    assert_int_equal(reports_number(ranges, "batch_2", "calls"), 1);
}

static void a_comparison_names_the_part_that_is_slower(struct arena *arena)
{
    const char *top = harness_directory(arena);
    const char *a =
        run_files_write(arena, top, "a.json", model_text(arena, "3*[ " DENSE " ]", (struct model_setup){0}));
    const char *b = run_files_write(
        arena, top, "b.json",
        model_text(arena, "3*[ norm:8 Cijk_A attn:40 Cijk_A norm:8 Cijk_B gelu Cijk_B ]", (struct model_setup){0}));
    const cJSON *json = RUN_PROGRAM_JSON(arena, "compare", "layers", a, b);
    assert_string_equal(json_text_at(json, "rows.0.part"), "attention");
    assert_int_equal(json_number_at(json, "rows.0.delta_ns"), 90000);
    assert_true(json_number_at(json, "rows.1.delta_ns") == -12000);
    assert_contains(RUN_PROGRAM(arena, "compare", "layers", a, b).output,
                    "B takes 78.0 µs more kernel time. The largest cause is attention");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(parts_sum_to_the_kernel_time_in_scope),
        TEST(layer_and_part_are_terms_and_groupings),
        TEST(a_slow_layer_stands_out_and_one_that_ran_more_often_does_not),
        TEST(a_partial_pass_is_in_the_totals_but_not_in_the_time_per_pass),
        TEST(a_pass_holds_its_backward_run_wherever_it_is_cut),
        TEST(without_layers_it_says_so),
        TEST(the_call_tree_folds_numbered_siblings),
        TEST(a_comparison_names_the_part_that_is_slower),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
