#include "measure/costs.h"
#include "tests/support/chrome_text.h"
#include "tests/support/comparing.h"
#include "tests/support/harness.h"
#include "tests/support/inspect.h"
#include "tests/support/reports.h"
#include "tests/support/sketch.h"

#define BF16 "c10::BFloat16,c10::BFloat16,c10::BFloat16"

static struct op_cost cost_of(struct arena *arena, const char *name, const char *shapes, const char *types,
                              const char *values)
{
    struct sketch sketch = sketch_start(arena);
    sketch.detail = (struct detail){.shapes = sketch_string(&sketch, shapes),
                                    .types = sketch_string(&sketch, types),
                                    .values = sketch_string(&sketch, values)};
    sketch_host(&sketch, KIND_FRAMEWORK_OP, name, 0, 10);
    return cost_of_slice(sketch_finish(&sketch), 0);
}

static void matrix_products(struct arena *arena)
{
    const struct op_cost mm = cost_of(arena, "aten::mm", "[[2,3],[3,5]]", "float,float", "");
    assert_near(mm.model_flops, 60, 0);
    assert_near(mm.bytes, 124, 0); /* (6 + 15 + 10) × 4 */
    assert_true(mm.estimated);
    assert_near(cost_of(arena, "aten::addmm", "[[5],[2,3],[3,5],[],[]]", BF16, "").bytes, 72, 0);
    assert_near(cost_of(arena, "aten::bmm", "[[7,2,3],[7,3,5]]", BF16, "").model_flops, 420, 0);
    assert_near(cost_of(arena, "aten::linear", "[[7,2,3],[5,3],[5]]", BF16, "").model_flops, 420, 0);
    assert_near(cost_of(arena, "aten::matmul", "[[4,1,2,3],[7,3,5]]", BF16, "").model_flops, 1680, 0);
    assert_near(cost_of(arena, "aten::_scaled_mm", "[[2,3],[3,5]]", "c10::Float8_e4m3fn", "").model_flops, 60, 0);
}

/* ResNet-50's first layer, which has 118,013,952 multiply-adds for an image. */
static void convolutions(struct arena *arena)
{
    const char *shapes = "[[1,3,224,224],[64,3,7,7],[]]";
    const struct op_cost cost = cost_of(arena, "aten::conv2d", shapes, BF16, ";;;[2, 2];[3, 3];[1, 1];1");
    assert_near(cost.model_flops, 236027904, 0);
    assert_near(cost.bytes, 1925504, 0); /* (150,528 + 9,408 + 802,816) × 2 */
    assert_near(cost_of(arena, "aten::cudnn_convolution", shapes, BF16, ";;[3, 3];[2, 2];[1, 1];1").model_flops,
                236027904, 0);
    assert_near(cost_of(arena, "aten::miopen_convolution", shapes, BF16, ";;;[3, 3];[2, 2];[1, 1];1").model_flops,
                236027904, 0);

    const char *backward = "[[1,64,112,112],[1,3,224,224],[64,3,7,7]]";
    assert_near(cost_of(arena, "aten::convolution_backward", backward, BF16,
                        ";;;[0];[2, 2];[3, 3];[1, 1];False;[0, 0];1;[True, True, False]")
                    .model_flops,
                472055808, 0);
    assert_near(cost_of(arena, "aten::convolution_backward", backward, BF16,
                        ";;;[0];[2, 2];[3, 3];[1, 1];False;[0, 0];1;[False, True, False]")
                    .model_flops,
                236027904, 0);
}

static void grouped_and_transposed_convolutions(struct arena *arena)
{
    /* 8 channels × 4 × 4 outputs of 9 taps each. */
    assert_near(cost_of(arena, "aten::conv2d", "[[1,8,6,6],[8,1,3,3]]", BF16, ";;;[1];[0];[1];8").model_flops, 2304, 0);
    /* Each of 4 × 3 × 3 inputs goes to 2 channels × 4 taps; the output is 2 × 6 × 6. */
    const struct op_cost cost =
        cost_of(arena, "aten::convolution", "[[1,4,3,3],[4,2,2,2]]", BF16, ";;;[2, 2];[0, 0];[1, 1];True;[0, 0];1");
    assert_near(cost.model_flops, 576, 0);
    assert_near(cost.bytes, 280, 0);
}

/* 4 × batch × heads × sequence² × width; half with a causal mask; 2.5 times that backward. */
static void attention(struct arena *arena)
{
    const char *heads_first = "[[2,8,128,64],[2,8,128,64],[2,8,128,64]]";
    const struct op_cost cost =
        cost_of(arena, "aten::_scaled_dot_product_flash_attention", heads_first, BF16, ";;;0.;False");
    assert_near(cost.model_flops, 67108864, 0);
    assert_near(cost.bytes, 1048576, 0);
    assert_near(cost_of(arena, "aten::scaled_dot_product_attention", heads_first, BF16, ";;;;0.;True").model_flops,
                33554432, 0);
    assert_near(cost_of(arena, "aten::_flash_attention_forward", "[[2,128,8,64],[2,128,2,64],[2,128,2,64]]", BF16,
                        ";;;;;128;128;0.;False")
                    .model_flops,
                67108864, 0);
    assert_near(cost_of(arena, "aten::_scaled_dot_product_flash_attention_for_cpu_backward",
                        "[[2,8,128,64],[2,8,128,64],[2,8,128,64],[2,8,128,64]]", BF16, ";;;;;;0.;False")
                    .model_flops,
                167772160, 0);
}

static void inputs_that_do_not_fit_give_no_cost(struct arena *arena)
{
    const char *const shapes[] = {"[[2,3],[4,5]]",
                                  "[[],[]]",
                                  "[[2,3]",
                                  "]]]",
                                  "[[-2,3],[3,5]]",
                                  "[[[2,3]],[3,5]]",
                                  "[[1,1,1,1,1,1,1,1,3],[3,5]]",
                                  "[[99999999999999999999,3],[3,5]]"};
    for (size_t index = 0; index < COUNT_OF(shapes); index++) {
        assert_true(isnan(cost_of(arena, "aten::mm", shapes[index], BF16, "").model_flops));
    }
    assert_true(isnan(cost_of(arena, "aten::conv2d", "[[1,8,6,6],[8,8,3,3]]", BF16, "").model_flops));
    assert_true(isnan(cost_of(arena, "aten::conv2d", "[[1,8,6,6],[8,8,3,3]]", BF16, ";;;[0];[0];[1];1").model_flops));
    assert_true(
        isnan(cost_of(arena, "aten::_flash_attention_forward", "[[9,8,64],[9,8,64],[9,8,64]]", BF16, ";;;;;4;4;0.;True")
                  .model_flops));
    assert_true(isnan(cost_of(arena, "aten::mm", "[[2,3],[3,5]]", "", "").bytes));
}

static void narrow_complex_and_grouped_products(struct arena *arena)
{
    const char *fp4 = "c10::Float4_e2m1fn_x2,c10::Float4_e2m1fn_x2";
    assert_near(cost_of(arena, "aten::_scaled_mm_v2", "[[2,3],[3,5]]", fp4, "").model_flops, 120, 0);
    assert_near(cost_of(arena, "aten::_scaled_mm", "[[2,3],[3,5]]", fp4, "").bytes, 6 + 15 + 2 * 10, 0);
    const struct op_cost of_complex =
        cost_of(arena, "aten::mm", "[[2,3],[3,5]]", "c10::complex<double>,c10::complex<double>", "");
    assert_near(of_complex.model_flops, 240, 0);
    assert_near(of_complex.bytes, 31 * 16, 0);
    static const struct {
        const char *shapes;
        double flops;
        double elements;
    } grouped[] = {
        {"[[20,3],[4,3,5],[4]]", 600, 60 + 60 + 100}, {"[[2,3],[4,3,5],[4]]", 60, 6 + 30 + 10},
        {"[[3,20],[20,5],[4]]", 600, 60 + 100 + 60},  {"[[4,2,3],[4,3,5],[]]", 240, 24 + 60 + 40},
        {"[[4,2,3],[3,20],[4]]", 240, 24 + 60 + 40},
    };
    for (size_t index = 0; index < COUNT_OF(grouped); index++) {
        const struct op_cost cost = cost_of(arena, "aten::_grouped_mm", grouped[index].shapes, BF16, "");
        assert_near(cost.model_flops, grouped[index].flops, 0);
        assert_near(cost.bytes, 2 * grouped[index].elements, 0);
    }
}

/* One head of width 1 over 8 positions costs 4 FLOPs for each pair. */
static double window_pairs(struct arena *arena, const char *causal, const char *reach)
{
    const char *forward = arena_format(arena, ";;;;;8;8;0.;%s;False;;%s", causal, reach);
    const char *backward = arena_format(arena, ";;;;;;;;8;8;0.;%s;;;;%s", causal, reach);
    const char *shapes = "[[1,8,1,1],[1,8,1,1],[1,8,1,1],[1,8,1,1]]";
    const double flops = cost_of(arena, "aten::_flash_attention_forward", shapes, BF16, forward).model_flops;
    assert_near(cost_of(arena, "aten::_flash_attention_backward", shapes, BF16, backward).model_flops, 2.5 * flops, 0);
    return flops / 4;
}

static void attention_with_a_window_or_a_bias(struct arena *arena)
{
    assert_near(window_pairs(arena, "True", "2;0"), 1 + 2 + 6 * 3, 0);
    assert_near(window_pairs(arena, "True", "2;5"), 1 + 2 + 6 * 3, 0);
    assert_near(window_pairs(arena, "False", "1;1"), 2 + 6 * 3 + 2, 0);
    assert_near(window_pairs(arena, "False", "-1;0"), 36, 0);
    assert_near(window_pairs(arena, "False", "100;"), 64, 0);
    assert_near(window_pairs(arena, "True", "-1;-1"), 32, 0);
    /* An older version has the kind of mask one input earlier, and then whether to keep the log-sum-exp. */
    const struct op_cost biased =
        cost_of(arena, "aten::_efficient_attention_forward", "[[1,8,1,1],[1,8,1,1],[1,8,1,1],[1,1,8,8]]", BF16 ",float",
                ";;;;;;;0.;0;True");
    assert_near(biased.model_flops, 4 * 64, 0);
    assert_near(biased.bytes, 4 * 8 * 2 + 64 * 4, 0);
}

static void elementwise_ops_read_each_input_and_write_their_result(struct arena *arena)
{
    static const struct {
        const char *op;
        const char *shapes;
        const char *types;
        double bytes;
    } cases[] = {
        {"aten::silu", "[[4,5]]", "c10::Half", 40 + 40},
        {"aten::add", "[[4,1],[5],[]]", "float,float,Scalar", 16 + 20 + 80},
        {"aten::mul", "[[4,5],[5]]", "c10::BFloat16,float", 40 + 20 + 80},
        {"aten::mul_", "[[4,5],[5]]", "c10::BFloat16,float", 40 + 20 + 40},
        {"aten::mul", "[[4,5],[]]", "c10::BFloat16,double", 40 + 40},
        {"aten::mul", "[[4,5],[]]", "long int,double", 160 + 80},
        {"aten::mul", "[[4,5],[],[0]]", "c10::Half,double,float", 40 + 80},
        {"aten::div", "[[20],[20]]", "long int,long int", 320 + 80},
        {"aten::gt", "[[20],[]]", "double,Scalar", 160 + 20},
        {"aten::where", "[[20],[20],[]]", "bool,c10::Half,float", 20 + 40 + 40},
        {"aten::copy_", "[[4,5],[5],[]]", "float,c10::BFloat16,Scalar", 80 + 10},
        {"aten::fill_", "[[4,5],[]]", "float,Scalar", 80},
    };
    for (size_t index = 0; index < COUNT_OF(cases); index++) {
        const struct op_cost cost = cost_of(arena, cases[index].op, cases[index].shapes, cases[index].types, "");
        assert_near(cost.bytes, cases[index].bytes, 0);
        assert_true(isnan(cost.model_flops) && cost.estimated);
    }
    assert_true(isnan(cost_of(arena, "aten::add", "[[4],[5],[]]", "float,float,Scalar", "").bytes));
    assert_true(isnan(cost_of(arena, "aten::add", "[[4],[4],[]]", "", "").bytes));
    assert_true(isnan(cost_of(arena, "aten::fill_", "[[1,1,1,1,1,1,1,1,3],[]]", "float,Scalar", "").bytes));
    assert_true(isnan(cost_of(arena, "aten::ad", "[[4]]", "float", "").bytes));
}

static void a_dimension_of_stride_0_is_read_once(struct arena *arena)
{
    const struct trace *trace = inspect_bytes(
        arena, chrome_text(arena, "{'schemaVersion':1,'traceEvents':[{'ph':'X','cat':'cpu_op','name':'aten::copy_',"
                                  "'pid':1,'tid':1,'ts':0,'dur':1,'args':{'Input Dims':[[4, 5], [4, 5], []],"
                                  "'Input type':['float','float','Scalar'],'Input Strides':[[5, 1], [1, 0], []]}}]}"));
    assert_near(cost_of_slice(trace, 0).bytes, 80 + 16, 0);
}

/* An op of 6e6 FLOPs and 6,000 bytes, half of them in HBM, runs twice: once as one kernel, and once as two. */
static struct trace *hlo_op_in_three_kernels(struct arena *arena)
{
    static const int64_t durations[] = {3000, 2000, 1000};
    struct sketch sketch = sketch_start(arena);
    const uint32_t op = builder_hlo_op(sketch.builder, sketch_string(&sketch, "1"), sketch_string(&sketch, "dot"));
    builder_edit_hlo_op(sketch.builder, op)->cost = (struct op_cost){6e6, 6e6, 6000, 3000};
    for (int64_t index = 0; index < (int64_t)COUNT_OF(durations); index++) {
        sketch.detail = (struct detail){.known = DETAIL_HLO_OP | (index == 2 ? DETAIL_CONTINUES_RUN : 0), .hlo_op = op};
        sketch_device(&sketch, KIND_KERNEL, "gemm", 5000 * index, durations[index]);
    }
    *builder_device_properties(sketch.builder, 0) =
        (struct device_properties){.peak_gflops = 20000, .peak_hbm_bytes = 4e9};
    return sketch_finish(&sketch);
}

static void kernels_share_their_ops_cost_by_time(struct arena *arena)
{
    const struct trace *trace = hlo_op_in_three_kernels(arena);
    const struct scope *whole = reports_scope(arena, trace, &(struct question){0});
    assert_near(cost_of_work(whole, trace->kernels.items[2]).cost.flops, 2e6, 1e-3);
    const struct scope *half = reports_scope(arena, trace, &(struct question){.range = "0ns..1500ns"});
    assert_near(cost_of_work(half, trace->kernels.items[0]).cost.flops, 3e6, 1e-3);

    trace = comparing_trace(arena, "gemm:1500@aten::mm[[100,200],[200,300]] splitKreduce:500@");
    whole = reports_scope(arena, trace, &(struct question){0});
    assert_near(cost_of_work(whole, trace->kernels.items[1]).cost.model_flops, 3e6, 1e-3);
}

/* The device runs the later ops' kernels first, and the ops have from none to many. */
static void each_op_has_the_time_of_its_own_kernels(struct arena *arena)
{
    enum { OPS = 40 };
    struct sketch sketch = sketch_start(arena);
    for (int64_t op = 0; op < OPS; op++) {
        sketch_host(&sketch, KIND_FRAMEWORK_OP, arena_format(arena, "op%d", (int)op), 100 * op, 100);
        for (int64_t kernel = 0; kernel < op; kernel++) {
            sketch_launch(&sketch, "kernel", 100 * op + 2 * kernel + 1, 10000 * (OPS - op) + 100 * kernel, op);
        }
    }
    const struct trace *trace = sketch_finish(&sketch);
    for (int64_t op = 0; op < OPS; op++) {
        const struct own_work own = op_own_work(trace, sketch_find(trace, arena_format(arena, "op%d", (int)op)));
        assert_int_equal(own.kernel_ns, op * op);
        assert_int_equal(own.device, op > 0 ? 0 : NO_INDEX);
    }
}

/* 12e6 FLOPs and 6,000 bytes of HBM in 6,000 ns are 10% and 25% of the peaks. */
static void ops_and_compare_agree_on_rates_and_roofs(struct arena *arena)
{
    const struct trace *trace = hlo_op_in_three_kernels(arena);
    const struct table *ops = ASK_TABLE(arena, ops_analysis, trace, 0);
    const struct report *compared =
        COMPARE_REPORT(arena, compare_analyze_report, comparing_traces(arena, trace, trace, METHOD_HYBRID),
                       .metric = METRIC_EFFICIENCY);
    assert_string_equal(reports_text(ops, "dot", "bound_by"), "HBM");
    assert_near(reports_number(ops, "dot", "model_flop_rate"), 2000, 1e-6);
    assert_near(reports_scalar(compared, "a_flop_rate"), 2000, 1e-6);
    assert_near(reports_number(ops, "dot", "roof_share"), 25, 1e-6);
    assert_near(reports_scalar(compared, "a_efficiency"), 25, 1e-6);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(matrix_products),
        TEST(convolutions),
        TEST(grouped_and_transposed_convolutions),
        TEST(attention),
        TEST(inputs_that_do_not_fit_give_no_cost),
        TEST(narrow_complex_and_grouped_products),
        TEST(attention_with_a_window_or_a_bias),
        TEST(elementwise_ops_read_each_input_and_write_their_result),
        TEST(a_dimension_of_stride_0_is_read_once),
        TEST(kernels_share_their_ops_cost_by_time),
        TEST(each_op_has_the_time_of_its_own_kernels),
        TEST(ops_and_compare_agree_on_rates_and_roofs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
