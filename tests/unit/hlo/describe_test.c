/* Each expected cost is worked out in its test from the shapes alone. */
#include "hlo/hlo.h"
#include "tests/support/harness.h"
#include "tests/support/proto_text.h"

#define F32(dimensions) "3{2:11 " dimensions "}"
#define PARAMETER(id, shape) "2{1:'p" #id "' 2:'parameter' 35:" #id " " shape "}"
#define OP(opcode, rest) "2{1:'op' 2:'" opcode "' 35:99 " rest "}"
#define ENTRY(instructions) "3{1:'main' 5:9 6:99 " instructions "}"
#define ADDER                                    \
    "3{1:'sum' 5:1 6:53 " PARAMETER(51, F32("")) \
        PARAMETER(52, F32("")) "2{1:'plus' 2:'add' 35:53 36:51 36:52 " F32("") "}}"

/* Batch, height, width, feature; the kernel is height, width, input, output. */
#define NHWC "16{7:0 8:3 11:1 11:2 3:2 4:3 6:0 6:1 9:0 10:3 12:1 12:2}"

static const struct hlo_module *module_of(struct arena *arena, const char *computations)
{
    const struct hlo_module *module =
        hlo_parse(arena, proto_from_text(arena, arena_format(arena, "1{1:'m' 2:'main' %s}", computations)));
    assert_non_null(module);
    return module;
}

static struct hlo_description describe(struct arena *arena, const char *computations)
{
    const struct hlo_module *module = module_of(arena, computations);
    return hlo_describe(arena, module, hlo_find(module, "op"));
}

static void assert_cost(struct hlo_description op, double flops, double bytes)
{
    assert_near(op.model_flops, flops, 0);
    assert_near(op.bytes_accessed, bytes, 0);
}

static void elementwise_ops_cost_one_flop_an_element(struct arena *arena)
{
    const struct hlo_description add =
        describe(arena, ENTRY(PARAMETER(1, F32("3:4 3:5")) OP("add", F32("3:4 3:5 5{1:1 1:0}") "36:1 36:1")));
    assert_cost(add, 20, 3 * 80);
    assert_string_equal(add.category, "non-fusion elementwise");
    assert_string_equal(add.text, "%op = f32[4,5]{1,0} add(f32[4,5] %p1, f32[4,5] %p1)");
    assert_cost(describe(arena, ENTRY(PARAMETER(1, F32("3:20")) OP("tanh", F32("3:20") "36:1"))), 0, 160);
    assert_cost(describe(arena, ENTRY(PARAMETER(1, F32("3:20")) OP("bitcast", F32("3:20") "36:1"))), 0, 0);
    assert_string_equal(describe(arena, ENTRY(OP("transpose", ""))).category, "data formatting");
}

static void a_dot_costs_two_flops_a_product(struct arena *arena)
{
    const struct hlo_description dot =
        describe(arena, ENTRY(PARAMETER(1, F32("3:2 3:3 3:7")) PARAMETER(2, F32("3:2 3:7 3:5"))
                                  OP("dot", F32("3:2 3:3 3:5") "36:1 36:2 30{1:2 2:1 3:0 4:0}")));
    assert_cost(dot, 2 * 2 * 3 * 5 * 7, 4 * (42 + 70 + 30));
    assert_near(dot.normalized_flops, dot.model_flops, 0);
    assert_contains(dot.text,
                    "lhs_batch_dims={0}, lhs_contracting_dims={2}, rhs_batch_dims={0}, rhs_contracting_dims={1}");
}

static void narrow_inputs_are_normalized(struct arena *arena)
{
#define SQUARE(type) ENTRY(PARAMETER(1, "3{2:" type " 3:8 3:8}") OP("dot", F32("3:8 3:8") "36:1 36:1 30{1:1 2:0}"))
    assert_near(describe(arena, SQUARE("20")).normalized_flops, 1024.0 / 2, 0);
    assert_near(describe(arena, SQUARE("21")).normalized_flops, 1024.0 / 4, 0);
}

static void a_product_has_the_arithmetic_of_its_own_operands(struct arena *arena)
{
    assert_int_equal(describe(arena, SQUARE("12")).arithmetic, ARITHMETIC_FP64);
    assert_int_equal(describe(arena, SQUARE("11")).arithmetic, ARITHMETIC_FP32);
    assert_int_equal(describe(arena, SQUARE("2")).arithmetic, ARITHMETIC_INT8);
#define FUSED(type, precision)                                                                                      \
    "3{1:'body' 5:1 6:53 " PARAMETER(                                                                               \
        51, F32("3:8 3:8")) "2{1:'cast' 2:'convert' 35:52 36:51 3{2:" type " 3:8 3:8}}"                             \
                            "2{1:'dot' 2:'dot' 35:53 36:52 36:52 30{1:1 2:0} " precision F32("3:8 3:8") "}}" ENTRY( \
                                PARAMETER(1, F32("3:8 3:8")) OP("fusion", F32("3:8 3:8") "36:1 38:1"))
    assert_int_equal(describe(arena, FUSED("16", "")).arithmetic, ARITHMETIC_HALF);
    assert_int_equal(describe(arena, FUSED("11", "")).arithmetic, ARITHMETIC_TF32);
    assert_int_equal(describe(arena, FUSED("11", "51{1:2 1:2}")).arithmetic, ARITHMETIC_FP32);
    const struct hlo_description add =
        describe(arena, ENTRY(PARAMETER(1, F32("3:4")) OP("add", F32("3:4") "36:1 36:1")));
    assert_int_equal(add.arithmetic, ARITHMETIC_NONE);
#define C64 "3{2:15 3:8 3:8}"
    assert_near(describe(arena, ENTRY(PARAMETER(1, C64) OP("dot", C64 "36:1 36:1 30{1:1 2:0}"))).model_flops, 4096, 0);
}

static void a_convolution_leaves_out_padding(struct arena *arena)
{
    /* A window of 3 over 4 padded inputs reads 2 + 3 + 3 + 2 of them, in each of two dimensions. */
    const struct hlo_description same = describe(
        arena,
        ENTRY(PARAMETER(1, F32("3:2 3:4 3:4 3:6")) PARAMETER(2, F32("3:3 3:3 3:3 3:8")) OP(
            "convolution", F32("3:2 3:4 3:4 3:8") "36:1 36:2 50:2 15{1{1:3 2:1 3:1 4:1} 1{1:3 2:1 3:1 4:1}}" NHWC)));
    assert_near(same.model_flops, 2 * 2 * 3 * 8 * 10 * 10, 0);
    assert_string_equal(same.category, "convolution");
    assert_contains(same.text, "window={size=3x3 pad=1_1x1_1}, dim_labels=b01f_01io->b01f, feature_group_count=2");
}

static void convolutions_agree_with_counting_every_product(struct arena *arena)
{
    uint64_t seed = 1;
    for (int round = 0; round < 500; round++) {
        int values[7];
        for (size_t i = 0; i < COUNT_OF(values); i++) {
            values[i] = 1 + (int)harness_random(&seed, i < 3 ? 9 : 4);
        }
        const int input = values[0], kernel = values[1], output = values[2], stride = values[3];
        const int padding = 2 * values[4] - 4, dilation = values[5], base = values[6];
        int pairs = 0;
        for (int at = 0; at < output * kernel; at++) {
            const int place = at / kernel * stride + at % kernel * dilation - padding;
            pairs += place >= 0 && place % base == 0 && place / base < input;
        }
        const struct hlo_description op = describe(
            arena,
            arena_format(
                arena,
                ENTRY(PARAMETER(1, F32("3:1 3:%d 3:1")) PARAMETER(2, F32("3:%d 3:1 3:1")) OP(
                    "convolution",
                    F32("3:1 3:%d 3:1") "36:1 36:2 15{1{2:%d 3:%d 5:%d 6:%d}} 16{8:2 11:1 3:1 4:2 6:0 10:2 12:1}")),
                input, kernel, output, stride, padding, dilation, base));
        assert_near(op.model_flops, 2 * pairs, 0);
        assert_int_equal(strstr(op.category, " base-dilated") != NULL, base > 1);
        assert_int_equal(strstr(op.category, " window-dilated") != NULL, dilation > 1);
    }
}

static void reductions_apply_their_computation(struct arena *arena)
{
    const struct hlo_description sum = describe(arena, ADDER ENTRY(PARAMETER(1, F32("3:4 3:5")) PARAMETER(2, F32(""))
                                                                       OP("reduce", F32("3:4") "36:1 36:2 38:1 14:1")));
    assert_cost(sum, 4 * 4, 80 + 4 + 16);
    assert_contains(sum.text, "), dimensions={1}, to_apply=%sum");
    const struct hlo_description pool =
        describe(arena, ADDER ENTRY(PARAMETER(1, F32("3:6 3:6"))
                                        OP("reduce-window", F32("3:3 3:2") "36:1 38:1 15{1{1:2 2:2} 1{1:3 2:3}}")));
    assert_near(pool.model_flops, 6 * 5, 0);
    assert_contains(pool.text, "window={size=2x3 stride=2x3}");
    assert_cost(describe(arena, ADDER ENTRY(PARAMETER(1, F32("3:10")) OP("all-reduce", F32("3:10") "36:1 38:1"))), 10,
                80);
}

static void slices_and_updates_touch_only_their_part(struct arena *arena)
{
#define OPERANDS PARAMETER(1, F32("3:100 3:8")) PARAMETER(2, F32("3:1 3:8")) PARAMETER(3, "3{2:4}")
    assert_cost(describe(arena, ENTRY(OPERANDS OP("dynamic-slice", F32("3:1 3:8") "36:1 36:3"))), 0, 32 + 4 + 32);
    assert_cost(describe(arena, ENTRY(OPERANDS OP("dynamic-update-slice", F32("3:100 3:8") "36:1 36:2 36:3"))), 0,
                32 + 4 + 32);
    /* Reads a row of p1 and the index, adds p2, and writes the row back. */
    const struct hlo_description fusion = describe(
        arena,
        "3{1:'body' 5:1 6:6 " OPERANDS "2{1:'row' 2:'dynamic-slice' 35:4 36:1 36:3 " F32(
            "3:1 3:8") "}"
                       "2{1:'more' 2:'add' 35:5 36:4 36:2 " F32(
                           "3:1 3:8") "}"
                                      "2{1:'put' 2:'dynamic-update-slice' 35:6 36:1 36:5 36:3 " F32(
                                          "3:100 3:8") "}}" ENTRY(OP("fusion", F32("3:100 3:8") "38:1 11:'kLoop'")));
    assert_cost(fusion, 8, 32 + 32 + 4 + 32);
    assert_string_equal(fusion.category, "loop fusion");
    assert_contains(fusion.text, "fusion(), kind=kLoop, calls=%body");
}

static void library_calls_cost_what_they_compute(struct arena *arena)
{
#define GEMM(config)                                                \
    ENTRY(PARAMETER(1, F32("3:7 3:3")) PARAMETER(2, F32("3:7 3:5")) \
              OP("custom-call", "3{2:13 4{2:11 3:3 3:5} 4{2:2 3:4096}} 36:1 36:2 28:'__cublas$gemm' " config))
#define CONFIG \
    "'{\"dot_dimension_numbers\":{\"lhs_contracting_dimensions\":[\"0\"],\"rhs_contracting_dimensions\":[\"0\"]}}'"
    const struct hlo_description gemm = describe(arena, GEMM("43:" CONFIG));
    assert_cost(gemm, 2 * 3 * 5 * 7, 4 * (21 + 35 + 15));
    assert_string_equal(gemm.shape, "(f32[3,5], s8[4096])");
    assert_contains(gemm.text, "custom_call_target=\"__cublas$gemm\"");
    assert_near(describe(arena, GEMM("99{2:1}") "22:'' 22:" CONFIG).model_flops, 210, 0);
    assert_true(isnan(describe(arena, GEMM("")).model_flops));
    /* The gradient of a 2×2 convolution from 5×5×3 to 4×4×7 costs as much as that convolution. */
    const struct hlo_description backward = describe(
        arena,
        ENTRY(PARAMETER(1, F32("3:1 3:4 3:4 3:7")) PARAMETER(2, F32("3:2 3:2 3:3 3:7")) OP(
            "custom-call", F32("3:1 3:5 3:5 3:3") "36:1 36:2 28:'__cudnn$convBackwardInput' 15{1{1:2} 1{1:2}}" NHWC)));
    assert_near(backward.model_flops, 2 * 16 * 4 * 3 * 7, 0);
}

static void scatters_pads_and_transfers_have_costs(struct arena *arena)
{
    const struct hlo_description scatter =
        describe(arena, ADDER ENTRY(PARAMETER(1, F32("3:100")) PARAMETER(2, "3{2:4 3:6}") PARAMETER(3, F32("3:6"))
                                        OP("scatter", F32("3:100") "36:1 36:2 36:3 38:1")));
    assert_near(scatter.model_flops, 6, 0);
    assert_contains(describe(arena, ENTRY(OP("pad", "21{1{} 1{2:1 3:1}}"))).text, "padding=0_0_0x0_1_1");
    const struct hlo_description start = describe(
        arena, ENTRY(PARAMETER(1, F32("3:10")) OP("all-gather-start", "3{2:13 4{2:11 3:10} 4{2:11 3:40}} 36:1")));
    assert_cost(start, 0, 40 + 160);
    assert_true(isnan(describe(arena, ENTRY(OP("all-gather-done", F32("3:40")))).bytes_accessed));
}

static void what_has_no_rule_is_unknown(struct arena *arena)
{
    assert_true(isnan(describe(arena, ENTRY(OP("custom-call", F32("3:4") "28:'mine'"))).model_flops));
    assert_true(isnan(describe(arena, ENTRY(OP("sort", F32("3:4")))).model_flops));
    const struct hlo_description loop = describe(arena, ADDER ENTRY(OP("while", F32("") "38:1 38:9")));
    assert_true(isnan(loop.model_flops) && isnan(loop.bytes_accessed));
    assert_contains(loop.text, "condition=%main, body=%sum");
}

static void replica_groups_keep_their_form(struct arena *arena)
{
    static const char *const cases[][2] = {
        {"", "replica_groups={}"},
        {"49{1:0 1:2} 49{1:1 1:3}", "replica_groups={{0,2},{1,3}}"},
        {"87{1{1:0 1:1} 1{1:2 1:3}} 26:1 71:1",
         "channel_id=1, replica_groups={{0,1},{2,3}}, use_global_device_ids=true"},
        {"92{1:4 2:2 3:2 3:4 4:1 4:0}", "replica_groups=[4,2]<=[2,4]T(1,0)"},
        {"87{2{1:1 2:4 3:4 4:0}} 14:0", "replica_groups=[1,4]<=[4], dimensions={0}"},
        {"93{1{1{1:'data' 2:2} 1{1:'fsdp' 2:4}} 2{1:1}}", "replica_groups=mesh['data'=2,'fsdp'=4] {'fsdp'}"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_contains(describe(arena, arena_format(arena, ENTRY(OP("all-gather", "%s")), cases[i][0])).text,
                        cases[i][1]);
    }
    assert_contains(describe(arena, ENTRY(OP("collective-permute", "52{2:1} 52{1:1}"))).text,
                    "source_target_pairs={{0,1},{1,0}}");
}

static void layouts_and_sources_are_written(struct arena *arena)
{
    const struct hlo_description old = describe(
        arena,
        ENTRY(OP("iota",
                 "3{2:16 3:8 3:128 5{1:1 1:0 6{1:8 1:128} 6{1:2 1:1} 8:1}} 7{1:'Range' 2:'a/b' 3:'old.py' 4:7}")));
    assert_string_equal(old.shape, "bf16[8,128]{1,0:T(8,128)(2,1)S(1)}");
    assert_string_equal(old.framework_op, "a/b:Range");
    assert_string_equal(old.source, "old.py:7");
    const struct hlo_description new = describe(
        arena,
        ENTRY(OP("iota", "7{2:'jit(f)/iota' 15:2}")) "17{1:'a.py' 1:'b.py' 3{1:2 3:40} 3{1:1 3:9} 4{1:2} 4{1:1 2:1}}");
    assert_string_equal(new.framework_op, "jit(f)/iota:");
    assert_string_equal(new.source, "b.py:40");
}

static void nested_fusions_open_and_cycles_end(struct arena *arena)
{
    const struct hlo_module *module =
        module_of(arena, "3{5:1 2{1:'b' 2:'add' 35:1} 2{1:'again' 2:'fusion' 35:2 38:2}}"
                         "3{5:2 2{1:'a' 2:'negate' 35:3} 2{1:'inner' 2:'fusion' 35:4 38:1} 2{1:'t' 2:'tuple' 35:5} "
                         "2{1:'c' 2:'abs' 35:6}}" ENTRY(OP("fusion", "38:2")));
    const struct hlo_members members = hlo_fusion_members(arena, module, hlo_find(module, "op"));
    assert_int_equal(members.count, 3);
    assert_ptr_equal(members.items[0], hlo_find(module, "a"));
    assert_ptr_equal(members.items[1], hlo_find(module, "b"));
    assert_ptr_equal(members.items[2], hlo_find(module, "c"));
    assert_true(isnan(hlo_describe(arena, module, hlo_find(module, "op")).model_flops));
    assert_int_equal(hlo_fusion_members(arena, module, hlo_find(module, "a")).count, 0);
    assert_null(hlo_find(module, "absent"));
    assert_null(hlo_parse(arena, BYTES("not a module")));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(elementwise_ops_cost_one_flop_an_element),
        TEST(a_dot_costs_two_flops_a_product),
        TEST(narrow_inputs_are_normalized),
        TEST(a_product_has_the_arithmetic_of_its_own_operands),
        TEST(a_convolution_leaves_out_padding),
        TEST(convolutions_agree_with_counting_every_product),
        TEST(reductions_apply_their_computation),
        TEST(slices_and_updates_touch_only_their_part),
        TEST(library_calls_cost_what_they_compute),
        TEST(scatters_pads_and_transfers_have_costs),
        TEST(what_has_no_rule_is_unknown),
        TEST(replica_groups_keep_their_form),
        TEST(layouts_and_sources_are_written),
        TEST(nested_fusions_open_and_cycles_end),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
