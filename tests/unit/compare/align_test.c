#include "tests/support/comparing.h"
#include "tests/support/harness.h"
#include "tests/support/reports.h"
#include "tests/support/sketch.h"

#define assert_rows(a, b, rows) assert_string_equal(comparing_rows(arena, comparing_scripts(arena, a, b)), rows)

static const char *rows_by(struct arena *arena, enum compare_method method, const char *a, const char *b)
{
    return comparing_rows(arena, comparing_traces(arena, comparing_trace(arena, a), comparing_trace(arena, b), method));
}

static void vendors_pair_by_class_and_order(struct arena *arena)
{
    assert_rows("nvjet_tst rms_norm flash_fwd nvjet_tst", "Cijk_A rmsnorm2d fill attn_fwd Cijk_B",
                "0=0 1=1 +2 2=3 3=4");
}

static void an_op_keeps_its_kernels_together(struct arena *arena)
{
    assert_rows("transpose@aten::cudnn_convolution fprop@ transpose@ relu@aten::relu",
                "igemm@aten::miopen_convolution relu@aten::relu_", "0,1,2:0 3=1");
}

static void a_helper_goes_with_its_product_without_an_op(struct arena *arena)
{
    assert_rows("norm gemm splitKreduce norm", "norm gemm norm", "0=0 1,2:1 3=2");
}

static void shapes_settle_which_call_is_missing(struct arena *arena)
{
    const char *all = "gemm@aten::mm[[8,2],[2,3]] gemm@aten::mm[[8,4],[4,5]] gemm@aten::mm[[8,6],[6,7]]";
    assert_rows(all, "gemm@aten::mm[[8,2],[2,3]] gemm@aten::mm[[8,6],[6,7]]", "0=0 1- 2=1");
    assert_rows(all, "gemm@aten::mm[[9,4],[4,5]] gemm@aten::mm[[9,6],[6,7]]", "0- 1=0 2=1");
}

static void a_kernel_stays_paired_however_much_slower(struct arena *arena)
{
    assert_rows("first solve:10 last", "first solve:10000000 last", "0=0 1=1 2=2");
}

static void triton_names_share_out_the_ops(struct arena *arena)
{
    const char *eager = "gemm k@aten::pow k@aten::mean k@aten::silu k@aten::mul gemm";
    const char *compiled = "gemm triton_red_fused_mean_pow_0 triton_poi_fused_mul_silu_1 gemm";
    assert_rows(eager, compiled, "0=0 1,2>1 3,4>2 5=3");
    assert_rows(compiled, eager, "0=0 1<1,2 2<3,4 3=5");
}

static void one_op_compiled_is_no_fusion(struct arena *arena)
{
    assert_rows("gemm k@aten::gelu gemm", "gemm triton_poi_fused_gelu_0 gemm", "0=0 1=1 2=2");
}

static void a_bias_that_left_its_product_makes_a_fusion(struct arena *arena)
{
    assert_rows("gemm@aten::addmm k@aten::gelu gemm", "gemm@aten::mm triton_poi_fused_gelu_0 gemm", "0=0 1>1 2=2");
}

static void attention_replaces_its_products(struct arena *arena)
{
    assert_rows("norm qkv_gemm rope bmm softmax bmm rope2 out_gemm", "norm qkv_gemm rope flash_fwd rope2 out_gemm",
                "0=0 1=1 2=2 3,4,5>3 6=4 7=5");
}

static void a_copy_replaces_nothing(struct arena *arena)
{
    assert_lacks(
        comparing_rows(arena, comparing_scripts(arena, "gemm norm add mul gemm norm", "gemm norm transpose gemm norm")),
        ">");
}

static void a_kernel_that_both_sides_run_replaces_nothing(struct arena *arena)
{
    assert_lacks(comparing_rows(arena, comparing_scripts(arena, "norm gemm add mul gemm", "norm gemm norm gemm")), ">");
}

static void a_nameless_triton_kernel_may_be_the_product(struct arena *arena)
{
    assert_rows("flash_fwd gemm:900 add mul flash_fwd", "flash_fwd triton_:800 triton_:60 flash_fwd",
                "0=0 1=1 2,3>2 4=3");
}

static void a_product_that_two_nameless_kernels_fit_is_paired_with_neither(struct arena *arena)
{
    assert_rows("flash_fwd copy:700 gemm:900 flash_fwd", "flash_fwd triton_:800 triton_:600 flash_fwd",
                "0=0 1,2>1,2 3=3");
}

static void an_op_pairs_with_the_one_that_replaced_it(struct arena *arena)
{
    assert_rows("gemm elementwise<ThresholdFunctor>@aten::threshold_ gemm",
                "gemm elementwise<ClampFunctor>@aten::clamp_min gemm", "0=0 1=1 2=2");
    assert_rows("gemm elementwise<ThresholdFunctor> gemm", "gemm elementwise<ClampFunctor> gemm", "0=0 1=1 2=2");
    const char *a = "elementwise<MulFunctor> gemm elementwise<AddFunctor> gemm elementwise<AddFunctor>";
    const char *b = "elementwise<MulFunctor> gemm elementwise<MulFunctor> gemm elementwise<AddFunctor>";
    assert_contains(comparing_rows(arena, comparing_scripts(arena, a, b)), " 2- ");
}

static void an_unknown_kernel_pairs_with_the_anchor_of_its_time(struct arena *arena)
{
    assert_rows("norm gemm:9000 norm", "norm prepare:50 mystery:7000 norm", "0=0 +1 1=2 2=3");
}

static void an_unknown_kernel_is_what_its_op_says(struct arena *arena)
{
    assert_contains(comparing_rows(arena, comparing_scripts(arena, "norm gemm:9000@aten::addmm norm",
                                                            "norm mystery:900@aten::mm other@aten::other norm")),
                    "1=1");
}

static const char *repeated(struct arena *arena, const char *words, size_t count)
{
    struct buffer script = {.arena = arena};
    for (size_t i = 0; i < count; i++) {
        buffer_format(&script, "%s ", words);
    }
    return buffer_text(&script);
}

static void a_recording_that_begins_late_pairs_with_the_end(struct arena *arena)
{
    const char *whole = arena_format(arena, "fprop %s pool", repeated(arena, "norm gemm flash_fwd gemm", 12));
    const char *late = arena_format(arena, "%s pool", repeated(arena, "norm gemm flash_fwd gemm", 6));
    assert_contains(comparing_rows(arena, comparing_scripts(arena, whole, late)), "24- 25=0");
}

static void like_times_make_up_for_missing_anchors(struct arena *arena)
{
    const char *a = repeated(arena, "norm_a:50 gemm_a:900 attn_a:4000 gemm_a:300", 8);
    const char *half = repeated(arena, "rms_norm:90 Cijk:1500 fmha:9000 Cijk:500", 3);
    const char *b =
        arena_format(arena, "%s rms_norm:90 Cijk:1500 Cijk:500 %s rms_norm:90 Cijk:1500 Cijk:500", half, half);
    assert_contains(comparing_rows(arena, comparing_scripts(arena, a, b)), "0=0 1=1 2=2");
}

/* B does the small products in generated kernels. Pairing them with its large ones would pair more anchors. */
static void layers_stay_in_step_though_more_anchors_could_pair(struct arena *arena)
{
    const char *a = repeated(arena, "qkv_gemm:200 bmm:20 bmm:20 fmha:180 out_gemm:80 up_gemm:220 down_gemm:250", 8);
    const char *b =
        repeated(arena, "qkv_gemm:200 triton_poi_fused_sum_0:40 fmha:180 out_gemm:80 up_gemm:220 down_gemm:250", 16);
    assert_contains(comparing_rows(arena, comparing_scripts(arena, a, b)), " 52=44 ");
}

static void streams_match_by_content(struct arena *arena)
{
    assert_rows("/1 gemm /2 nccl /1 norm gemm /2 nccl", "/9 nccl nccl /5 gemm norm gemm", "0=2 2=3 3=4 1=0 4=1");
}

static void one_stream_matches_two(struct arena *arena)
{
    assert_rows("/1 gemm norm /2 flash_fwd softmax /1 gemm norm", "gemm norm flash_fwd softmax gemm norm",
                "0=0 1=1 2=2 3=3 4=4 5=5");
}

static void a_replay_on_another_stream_stays_in_line(struct arena *arena)
{
    const char *block = "gemm norm gemm norm gemm norm gemm norm gemm norm gemm norm gemm norm gemm norm";
    const char *a = arena_format(arena, "/1 %s %s /2 %s", block, block, block);
    const char *b = arena_format(arena, "/3 %s /1 %s %s", block, block, block);
    assert_contains(comparing_rows(arena, comparing_scripts(arena, a, b)), "0=0 1=1");
}

static void devices_pair_in_order(struct arena *arena)
{
    assert_rows("#0 gemm #1 norm #2 gemm", "#5 norm #4 gemm", "0=1 1=0 2-");
}

static void further_steps_are_left_over(struct arena *arena)
{
    const struct comparison *comparison =
        comparing_scripts(arena, "| gemm add | gemm add", "| gemm add | gemm add | gemm add");
    assert_string_equal(comparing_rows(arena, comparison), "0=0 1=1 2=2 3=3 +4 +5");
    assert_contains(reports_prose(arena, COMPARE_REPORT(arena, compare_align_report, comparison, 0)),
                    "B has 3 steps; 1 has no counterpart");
}

static struct trace *serving_trace(struct arena *arena, const char *const *steps)
{
    struct sketch sketch = sketch_start(arena);
    for (int64_t i = 0; steps[i]; i++) {
        sketch_host(&sketch, KIND_ANNOTATION, steps[i], 100 * i, 50);
        sketch_launch(&sketch, "gemm", 100 * i, 100 * i, 10);
    }
    return sketch_finish(&sketch);
}

static void decode_pairs_with_decode_of_the_same_batch(struct arena *arena)
{
    const struct trace *a = serving_trace(
        arena, (const char *[]){"step[EXTEND bs=1 toks=9]", "step[DECODE bs=2]", "step[DECODE bs=4]", NULL});
    const struct trace *b = serving_trace(arena, (const char *[]){"step[DECODE bs=4]", "step[DECODE bs=2]", NULL});
    const char *rows = comparing_rows(arena, comparing_traces(arena, a, b, METHOD_HYBRID));
    assert_contains(rows, "1=1");
    assert_contains(rows, "2=0");
}

static void two_steps_of_one_trace_compare(struct arena *arena)
{
    const struct scope *scope =
        scope_create(arena, comparing_trace(arena, "| gemm add | gemm:300 copy add"), NULL, RANGE_ALL);
    const struct comparison *comparison =
        compare_scopes(arena, scope_of_step(arena, scope, 0), scope_of_step(arena, scope, 1), METHOD_HYBRID);
    assert_string_equal(comparing_rows(arena, comparison), "0=2 +3 1=4");
    assert_near(reports_scalar(COMPARE_REPORT(arena, compare_analyze_report, comparison, 0), "ratio"), 2.5, 0);
    const slice_id *kernels = scope->trace->kernels.items;
    assert_int_equal(compare_partner(comparison, 0, kernels[1]), kernels[4]);
    assert_int_equal(compare_partner(comparison, 1, kernels[3]), NO_INDEX);
    assert_int_equal(compare_partner(comparison, 1, kernels[0]), NO_INDEX);
}

/* Each letter is an HLO op, and they run one after another on two threads of a CPU. */
static struct trace *thread_pool_trace(struct arena *arena, const char *letters)
{
    struct sketch sketch = sketch_start(arena);
    for (int64_t i = 0; letters[i]; i++) {
        const char *name = arena_format(arena, "%s.%d", letters[i] < 'c' ? "dot" : "add", letters[i]);
        const uint32_t op = builder_hlo_op(sketch.builder, sketch_string(&sketch, "1"), sketch_string(&sketch, name));
        builder_edit_hlo_op(sketch.builder, op)->shape =
            sketch_string(&sketch, arena_format(arena, "f32[%d]", letters[i] < 'c' ? 1 : letters[i]));
        sketch.detail = (struct detail){.known = DETAIL_HLO_OP, .hlo_op = op};
        sketch.thread = (uint64_t)(1 + i % 2);
        sketch_host(&sketch, KIND_HLO_OP, name, 100 * i, 100);
    }
    return sketch_finish(&sketch);
}

static const char *thread_pool_rows(struct arena *arena, const char *a, const char *b)
{
    return comparing_rows(
        arena, comparing_traces(arena, thread_pool_trace(arena, a), thread_pool_trace(arena, b), METHOD_HYBRID));
}

static void order_means_nothing_on_a_thread_pool(struct arena *arena)
{
    assert_string_equal(thread_pool_rows(arena, "abcdabcd", "dbacbadc"), "0=2 1=1 2=3 3=0 4=5 5=4 6=7 7=6");
    /* With a further op in B they are aligned by order, and the one call that moved still finds its partner. */
    assert_lacks(thread_pool_rows(arena, "acdacdacdacd", "acdacdacdadce"), "-");
}

static void the_methods_differ(struct arena *arena)
{
    const char *a = "gemm_a norm add mul gemm_a last";
    const char *b = "last gemm_b norm triton_poi_fused_add_mul_0 gemm_b";
    assert_contains(rows_by(arena, METHOD_HYBRID, a, b), "2,3>3");
    assert_contains(rows_by(arena, METHOD_HYBRID, a, b), "5=0");
    assert_contains(rows_by(arena, METHOD_SEQUENCE, a, b), "+0 0=1 1=2");
    assert_lacks(rows_by(arena, METHOD_SEQUENCE, a, b), ">");
    assert_contains(rows_by(arena, METHOD_NAME, a, b), "5=0");
    assert_contains(rows_by(arena, METHOD_NAME, a, b), "0-");
}

static void unrelated_runs_are_called_so(struct arena *arena)
{
    const struct comparison *comparison = comparing_scripts(arena, "fprop bn_fw relu fprop pool gemm_a",
                                                            "embedding gemm_b flash_fwd gemm_b softmax topk");
    assert_string_equal(comparing_rows(arena, comparison), "0- 1- 2- 3- 4- 5- +0 +1 +2 +3 +4 +5");
    const struct report *report = COMPARE_REPORT(arena, compare_analyze_report, comparison, 0);
    assert_true(report_find_scalar(report, "unrelated").flag);
    assert_int_equal(report_find_table(report, "causes")->row_count, 0);
}

static void totals_pair_by_name(struct arena *arena)
{
    struct sketch sketch = sketch_start(arena);
    builder_facts(sketch.builder)->timing = TIMING_NONE;
    builder_add_total(sketch.builder, &(struct total){.name = sketch_string(&sketch, "solve.kd"),
                                                      .kind = KIND_KERNEL,
                                                      .device = NO_INDEX,
                                                      .count = 4,
                                                      .total_ps = 900000,
                                                      .self_ps = UNKNOWN,
                                                      .min_ns = UNKNOWN,
                                                      .max_ns = UNKNOWN});
    const struct comparison *comparison =
        comparing_traces(arena, comparing_trace(arena, "solve other solve"), sketch_finish(&sketch), METHOD_HYBRID);
    assert_string_equal(comparing_rows(arena, comparison), "0,2: 1-");
    const struct table *table = COMPARE_TABLE(arena, compare_analyze_report, comparison, 0);
    assert_int_equal(comparing_cell(table, 0, "b_count").integer, 4);
    assert_int_equal(comparing_cell(table, 0, "delta").integer, 700);
    assert_string_equal(comparing_cell(table, 0, "cause").text, "call count");
}

static void a_filter_keeps_the_indexes_of_the_whole_trace(struct arena *arena)
{
    const struct question question = {.filter = "gemm"};
    const struct scope *a = reports_scope(arena, comparing_trace(arena, "add gemm add gemm"), &question);
    const struct scope *b = reports_scope(arena, comparing_trace(arena, "gemm gemm"), &question);
    assert_string_equal(comparing_rows(arena, compare_scopes(arena, a, b, METHOD_HYBRID)), "1=0 3=1");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(vendors_pair_by_class_and_order),
        TEST(an_op_keeps_its_kernels_together),
        TEST(a_helper_goes_with_its_product_without_an_op),
        TEST(shapes_settle_which_call_is_missing),
        TEST(a_kernel_stays_paired_however_much_slower),
        TEST(triton_names_share_out_the_ops),
        TEST(one_op_compiled_is_no_fusion),
        TEST(a_bias_that_left_its_product_makes_a_fusion),
        TEST(attention_replaces_its_products),
        TEST(a_copy_replaces_nothing),
        TEST(a_kernel_that_both_sides_run_replaces_nothing),
        TEST(a_nameless_triton_kernel_may_be_the_product),
        TEST(a_product_that_two_nameless_kernels_fit_is_paired_with_neither),
        TEST(an_op_pairs_with_the_one_that_replaced_it),
        TEST(an_unknown_kernel_pairs_with_the_anchor_of_its_time),
        TEST(an_unknown_kernel_is_what_its_op_says),
        TEST(a_recording_that_begins_late_pairs_with_the_end),
        TEST(like_times_make_up_for_missing_anchors),
        TEST(layers_stay_in_step_though_more_anchors_could_pair),
        TEST(streams_match_by_content),
        TEST(one_stream_matches_two),
        TEST(a_replay_on_another_stream_stays_in_line),
        TEST(devices_pair_in_order),
        TEST(further_steps_are_left_over),
        TEST(decode_pairs_with_decode_of_the_same_batch),
        TEST(two_steps_of_one_trace_compare),
        TEST(order_means_nothing_on_a_thread_pool),
        TEST(the_methods_differ),
        TEST(unrelated_runs_are_called_so),
        TEST(totals_pair_by_name),
        TEST(a_filter_keeps_the_indexes_of_the_whole_trace),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
