#include "compare/comparison.h"
#include "tests/support/comparing.h"
#include "tests/support/harness.h"
#include "tests/support/reports.h"
#include "tests/support/sketch.h"

#define VISION "fprop:900 bn_fw relu fprop:900 pool gemm:400 "
#define LANGUAGE "embedding flash_fwd:900 softmax topk flash_fwd:900 gemm:400 radix_sort:900 "

static const struct comparison *filtered(struct arena *arena, const char *a, const char *b, const char *filter,
                                         enum compare_method method)
{
    const struct question question = {.filter = filter};
    return compare_scopes(arena, reports_scope(arena, comparing_trace(arena, a), &question),
                          reports_scope(arena, comparing_trace(arena, b), &question), method);
}

/* The shared kernel weighs 10 of A's 10 + 30 and of B's 10 + 150; each call weighs the root of 1 ns more than its time.
 */
static void the_score_is_the_mean_share_of_common_work(struct arena *arena)
{
    assert_near(comparing_scripts(arena, "gemm:99 relu:899", "gemm:99 radix_sort:22499")->relatedness, 0.125, 1e-9);
    assert_near(comparing_scripts(arena, VISION, VISION)->relatedness, 1, 1e-9);
}

static void neither_the_method_nor_a_kernel_filter_changes_it(struct arena *arena)
{
    const double unrelated = comparing_scripts(arena, VISION, LANGUAGE)->relatedness;
    for (enum compare_method method = 0; method < METHOD_COUNT; method++) {
        const struct comparison *comparison = filtered(arena, VISION, LANGUAGE, "gemm", method);
        assert_true(comparison->unrelated);
        assert_near(comparison->relatedness, unrelated, 1e-9);
        assert_near(filtered(arena, LANGUAGE, VISION, NULL, method)->relatedness, unrelated, 1e-9);
        assert_int_equal(comparison->sides[SIDE_A].paired_calls, method == METHOD_NAME);
        assert_false(
            filtered(arena, VISION "softmax", VISION "flash_fwd", "class=softmax,attention", method)->unrelated);
    }
}

static void the_number_and_mix_of_steps_do_not_matter(struct arena *arena)
{
    assert_near(comparing_scripts(arena, "| " VISION "| " VISION "| " VISION "| " LANGUAGE,
                                  "| " LANGUAGE "| " LANGUAGE "| " VISION)
                    ->relatedness,
                1, 1e-9);
}

static void a_regression_stays_related(struct arena *arena)
{
    assert_near(comparing_scripts(arena, "gemm add", "gemm:900000 add")->relatedness, 1, 1e-9);
    assert_false(comparing_scripts(arena, VISION, VISION "workaround:90000")->unrelated);
    assert_false(
        comparing_scripts(arena, "gemm_v1:100 gemm_v1:110 gemm_v1:95", "gemm_v2:32 gemm_v2:29 gemm_v2:33")->unrelated);
}

static void one_product_is_not_a_whole_model(struct arena *arena)
{
    assert_true(
        comparing_scripts(arena, "matmul_naive", LANGUAGE LANGUAGE LANGUAGE "fprop:9000 bn_fw:4000")->unrelated);
}

static void a_librarys_kernel_on_other_weights_is_other_work(struct arena *arena)
{
    const char *model = "gemm:900@aten::mm[[8,64],[64,32]] fprop:100 pool relu";
    assert_false(comparing_scripts(arena, model, "gemm:900@aten::mm[[2,64],[64,32]] topk softmax")->unrelated);
    assert_true(comparing_scripts(arena, model, "gemm:900@aten::mm[[2,96],[96,48]] topk softmax")->unrelated);
}

/* Totals of the HLO ops fusion and copy, which take the times given and come from framework ops under `scope`. */
static struct trace *hlo_totals(struct arena *arena, const char *scope, int64_t fusion_ns, int64_t copy_ns)
{
    struct sketch sketch = sketch_start(arena);
    builder_facts(sketch.builder)->timing = TIMING_NONE;
    for (int32_t is_copy = 0; is_copy <= 1; is_copy++) {
        const string_id name = sketch_string(&sketch, is_copy ? "copy.2" : "fusion.1");
        const uint32_t op = builder_hlo_op(sketch.builder, sketch_string(&sketch, "1"), name);
        builder_edit_hlo_op(sketch.builder, op)->framework_op = sketch_string(&sketch, scope);
        builder_add_total(sketch.builder,
                          &(struct total){.name = name,
                                          .kind = KIND_HLO_OP,
                                          .device = NO_INDEX,
                                          .detail = builder_detail(
                                              sketch.builder, &(struct detail){.known = DETAIL_HLO_OP, .hlo_op = op}),
                                          .count = 1,
                                          .total_ps = 1000 * (is_copy ? copy_ns : fusion_ns),
                                          .self_ps = UNKNOWN,
                                          .min_ns = UNKNOWN,
                                          .max_ns = UNKNOWN});
    }
    return sketch_finish(&sketch);
}

static void totals_need_more_than_the_compilers_names(struct arena *arena)
{
    const struct trace *training = hlo_totals(arena, "jit(train)/mul", 9000, 10);
    assert_false(
        comparing_traces(arena, training, hlo_totals(arena, "jit(train)/mul", 10, 9000), METHOD_HYBRID)->unrelated);
    const struct comparison *other =
        comparing_traces(arena, training, hlo_totals(arena, "jit(serve)/add", 10, 9000), METHOD_HYBRID);
    assert_true(other->unrelated);
    assert_int_equal(other->sides[SIDE_A].paired_calls, 0);
}

/* Few kernels share a name, and an optimizer that only A has spoils the agreement. */
static void the_same_ops_on_other_libraries_are_related(struct arena *arena)
{
    const char *a = comparing_repeat(
        arena, "volta_fprop:9000@aten::conv2d bn_fw_old:900@aten::batch_norm relu_old:300@aten::relu ", 8);
    const char *b = comparing_repeat(
        arena, "sm80_fprop:4000@aten::conv2d bn_fw_new:500@aten::batch_norm relu_new:100@aten::relu ", 8);
    const char *other_ops = comparing_repeat(arena, "sm80_fprop:4000 bn_fw_new:500 relu_new:100 ", 8);
    a = arena_format(arena, "%s%s", a, comparing_repeat(arena, "radix_sort:100@aten::sort ", 11));
    assert_false(comparing_scripts(arena, a, b)->unrelated);
    assert_true(comparing_scripts(arena, a, other_ops)->unrelated);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(the_same_ops_on_other_libraries_are_related),
        TEST(the_score_is_the_mean_share_of_common_work),
        TEST(neither_the_method_nor_a_kernel_filter_changes_it),
        TEST(the_number_and_mix_of_steps_do_not_matter),
        TEST(a_regression_stays_related),
        TEST(one_product_is_not_a_whole_model),
        TEST(a_librarys_kernel_on_other_weights_is_other_work),
        TEST(totals_need_more_than_the_compilers_names),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
