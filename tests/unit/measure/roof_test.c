/* Each duration is a cost over the rate that its test names. Ops and Compare must agree on all of them. */
#include "measure/roof.h"
#include "tests/support/comparing.h"
#include "tests/support/harness.h"
#include "tests/support/reports.h"
#include "tests/support/sketch.h"

#define H100 "NVIDIA H100 80GB HBM3"
#define BF16 "c10::BFloat16,c10::BFloat16"
#define SQUARES "[[10000,10000],[10000,10000]]"
#define VECTORS "[[100000000],[100000000]]"

enum { MOST_CALLS = 4, CALL_NS = 100 };

struct call {
    const char *op;
    const char *shapes;
    const char *types;
    double ns;
    const char *kernel;            /* "kernel" unless given */
    enum copy_direction direction; /* it launches a copy instead */
    const char *outer_types;       /* of a call of the same op around it */
};

/* The time of the product of SQUARES, and of a copy of VECTORS in 16 bits. */
static double at_tflops(double rate)
{
    return 2e12 / (rate * 1e3);
}

static double at_gigabytes(double rate)
{
    return 4e8 / rate;
}

static void add_op(struct sketch *sketch, const struct call *call, const char *types, int64_t start, int64_t duration)
{
    sketch->detail =
        (struct detail){.shapes = sketch_string(sketch, call->shapes), .types = sketch_string(sketch, types)};
    sketch_host(sketch, KIND_FRAMEWORK_OP, call->op, start, duration);
}

static const struct trace *trace_of(struct arena *arena, const char *device, const struct call calls[MOST_CALLS])
{
    struct sketch sketch = sketch_start(arena);
    int64_t busy_until = MOST_CALLS * CALL_NS;
    for (int64_t index = 0; index < MOST_CALLS && calls[index].op; index++) {
        const struct call *call = &calls[index];
        if (call->outer_types) {
            add_op(&sketch, call, call->outer_types, index * CALL_NS, 90);
        }
        add_op(&sketch, call, call->types, index * CALL_NS + 10, 50);
        const slice_id launch = sketch_host(&sketch, KIND_RUNTIME_CALL, "launch", index * CALL_NS + 20, 5);
        sketch.detail.direction = call->direction;
        sketch_link(&sketch, launch,
                    sketch_device(&sketch, call->direction ? KIND_COPY : KIND_KERNEL,
                                  call->kernel ? call->kernel : "kernel", busy_until, round_to_i64(call->ns)));
        busy_until += round_to_i64(call->ns);
    }
    builder_name_device(sketch.builder, 0, sketch_string(&sketch, device));
    return sketch_finish(&sketch);
}

#define TRACE(device, ...) trace_of(arena, device, (const struct call[MOST_CALLS]){__VA_ARGS__})

static const struct report *compare(struct arena *arena, const struct trace *a, const struct trace *b,
                                    struct given_peaks given)
{
    return COMPARE_REPORT(arena, compare_analyze_report, comparing_traces(arena, a, b, METHOD_HYBRID),
                          .metric = METRIC_EFFICIENCY, .analysis.peaks = given);
}

static void expect(struct arena *arena, const struct trace *trace, const char *op, const char *bound, double percent)
{
    const struct table *ops = ASK_TABLE(arena, ops_analysis, trace, 0);
    assert_string_equal(reports_text(ops, op, "bound_by"), bound);
    const double compared = reports_scalar(compare(arena, trace, trace, (struct given_peaks){0}), "a_efficiency");
    if (isnan(percent)) {
        assert_true(isnan(reports_number(ops, op, "roof_share")) && isnan(compared));
    } else {
        assert_near(reports_number(ops, op, "roof_share"), percent, 0.01);
        assert_near(compared, percent, 0.01);
    }
}

static void each_precision_has_its_own_peak(struct arena *arena)
{
    static const struct {
        const char *device;
        const char *types;
        const char *kernel;
        double peak;
    } cases[] = {
        {H100, BF16, NULL, 989},
        {H100, "float,float", NULL, 67},
        {H100, "float,float", "sm90_xmma_gemm_f32f32_tf32f32_f32", 494.5},
        {H100, "c10::Float8_e4m3fn,c10::Float8_e4m3fn", NULL, 1979},
        {"NVIDIA A100-SXM4-40GB", "double,double", NULL, 19.5},
        {"NVIDIA A100-SXM4-40GB", "signed char,signed char", NULL, 624},
        {"AMD Instinct MI210", "float,float", "gemm_tf32", 45.3},
        {"AMD Instinct MI210", "signed char,signed char", NULL, 181},
    };
    for (size_t index = 0; index < COUNT_OF(cases); index++) {
        const struct call call = {"aten::mm", SQUARES, cases[index].types, at_tflops(cases[index].peak * 0.7),
                                  cases[index].kernel};
        expect(arena, TRACE(cases[index].device, call), "aten::mm", "Compute", 70);
    }
}

static void fp32_that_outruns_its_peak_is_tf32_only_where_there_is_tf32(struct arena *arena)
{
    const struct call call = {"aten::mm", SQUARES, "float,float", at_tflops(247.25)};
    expect(arena, TRACE(H100, call), "aten::mm", "Compute", 50);
    expect(arena, TRACE("AMD Instinct MI210", call), "aten::mm", "", NAN);
    expect(arena, TRACE(H100, {"aten::mm", SQUARES, "float,float", at_tflops(68)}), "aten::mm", "Compute", 100);
}

static void a_precision_that_the_device_lacks_has_no_share(struct arena *arena)
{
    const struct call call = {"aten::mm", SQUARES, "c10::Float8_e4m3fn,c10::Float8_e4m3fn", at_tflops(100)};
    expect(arena, TRACE("AMD Instinct MI210", call), "aten::mm", "", NAN);
}

static void a_rows_share_is_the_mean_of_its_calls_by_time(struct arena *arena)
{
    const double fast = at_tflops(989 * 0.8);
    const double slow = at_tflops(67 * 0.4);
    const struct trace *trace =
        TRACE(H100, {"aten::mm", SQUARES, BF16, fast}, {"aten::mm", SQUARES, "float,float", slow});
    const double percent = (80 * fast + 40 * slow) / (fast + slow);
    expect(arena, trace, "aten::mm", "Compute", percent);
    const struct table *ops = ASK_TABLE(arena, ops_analysis, trace, 0);
    assert_near(100 * reports_number(ops, "aten::mm", "flop_rate") / reports_number(ops, "aten::mm", "peak_flop_rate"),
                percent, 0.01);
}

static void autocast_counts_once(struct arena *arena)
{
    const struct trace *trace =
        TRACE(H100, {"aten::mm", SQUARES, BF16, at_tflops(494.5), .outer_types = "float,float"});
    expect(arena, trace, "aten::mm", "Compute", 50);
    assert_near(reports_number(ASK_TABLE(arena, ops_analysis, trace, 0), "aten::mm", "flops"), 2e12, 0);
    assert_near(reports_sum_of_known(ASK_TABLE(arena, ops_analysis, trace, .options.group_by = "shape"), "flops"), 2e12,
                0);
    assert_int_equal(ASK_TABLE(arena, roofline_analysis, trace, 0)->row_count, 1);
}

static void an_op_that_streams_is_judged_by_bandwidth(struct arena *arena)
{
    expect(arena, TRACE(H100, {"aten::copy_", VECTORS, BF16, at_gigabytes(1675)}), "aten::copy_", "HBM", 50);
    expect(arena, TRACE(H100, {"aten::copy_", VECTORS, BF16, at_gigabytes(3450)}), "aten::copy_", "HBM", 100);
    expect(arena, TRACE(H100, {"aten::copy_", VECTORS, BF16, at_gigabytes(4300)}), "aten::copy_", "", NAN);
    expect(arena, TRACE("Example", {"aten::copy_", VECTORS, BF16, at_gigabytes(1675)}), "aten::copy_", "", NAN);
}

static void a_transfer_is_bound_by_its_link(struct arena *arena)
{
    static const char *const bounds[] = {[COPY_TO_DEVICE] = "Host link",
                                         [COPY_TO_HOST] = "Host link",
                                         [COPY_ON_DEVICE] = "HBM",
                                         [COPY_PEER] = "Peer link"};
    for (enum copy_direction direction = COPY_TO_DEVICE; direction <= COPY_PEER; direction++) {
        const struct trace *trace = TRACE(H100, {"aten::copy_", VECTORS, BF16, at_gigabytes(67), NULL, direction});
        const struct table *ops = ASK_TABLE(arena, ops_analysis, trace, 0);
        const bool stays = direction == COPY_ON_DEVICE;
        assert_string_equal(reports_text(ops, "aten::copy_", "bound_by"), bounds[direction]);
        assert_int_equal(isnan(reports_number(ops, "aten::copy_", "roof_share")) == 0, stays);
        assert_near(reports_number(ops, "aten::copy_", "bytes_accessed"), stays ? 4e8 : 2e8, 0);
    }
}

static const struct trace *hlo_op_on_a100(struct arena *arena, const char *text, enum arithmetic arithmetic,
                                          struct op_cost cost, double ns)
{
    struct sketch sketch = sketch_start(arena);
    const uint32_t index = builder_hlo_op(sketch.builder, sketch_string(&sketch, "1"), sketch_string(&sketch, "op"));
    const string_id stored_text = sketch_string(&sketch, text);
    struct hlo_op *op = builder_edit_hlo_op(sketch.builder, index);
    op->text = stored_text;
    op->arithmetic = arithmetic;
    op->cost = cost;
    sketch.detail = (struct detail){.known = DETAIL_HLO_OP, .hlo_op = index};
    sketch_device(&sketch, KIND_KERNEL, "kernel", 0, round_to_i64(ns));
    builder_name_device(sketch.builder, 0, sketch_string(&sketch, "NVIDIA A100-SXM4-40GB"));
    return sketch_finish(&sketch);
}

static void hlo_ops_follow_the_same_rules(struct arena *arena)
{
    const struct op_cost product = {2e12, 2e12, 1e6, 1e6};
    const struct op_cost narrow = {1e12, 2e12, 1e6, 1e6};
    const struct op_cost copy = {0, 0, 4e8, 4e8};
    expect(arena, hlo_op_on_a100(arena, "", ARITHMETIC_FP64, product, at_tflops(17.55)), "op", "Compute", 90);
    expect(arena, hlo_op_on_a100(arena, "", ARITHMETIC_TF32, product, at_tflops(15.6)), "op", "Compute", 10);
    expect(arena, hlo_op_on_a100(arena, "", ARITHMETIC_INT8, narrow, at_tflops(312)), "op", "Compute", 50);
    expect(arena, hlo_op_on_a100(arena, "%op = f32[8]{0:S(1)} copy(f32[8] %x)", 0, copy, at_gigabytes(31.1)), "op",
           "HBM", 2);
    expect(arena, hlo_op_on_a100(arena, "%op = f32[8] copy(f32[8]{0:S(5)} %x)", 0, copy, at_gigabytes(31.1)), "op",
           "Host link", NAN);
}

static void the_users_peak_is_for_the_unknown_side_or_else_for_both(struct arena *arena)
{
    const struct call call = {"aten::mm", SQUARES, BF16, at_tflops(98.9)};
    const struct given_peaks given = {197800, 1000};
    const struct report *mixed = compare(arena, TRACE(H100, call), TRACE("Example", call), given);
    assert_near(reports_scalar(mixed, "a_efficiency"), 10, 0.01);
    assert_near(reports_scalar(mixed, "b_efficiency"), 50, 0.01);
    assert_near(reports_scalar(compare(arena, TRACE(H100, call), TRACE(H100, call), given), "a_efficiency"), 50, 0.01);
}

static void a_bound_needs_both_peaks(struct arena *arena)
{
    const struct trace *trace = TRACE("Example", {"aten::mm", SQUARES, BF16, at_tflops(100)});
    const struct work_cost work =
        cost_of_work(reports_scope(arena, trace, &(struct question){0}), trace->kernels.items[0]);
    const struct device_peaks of_compute = peaks_of_device(trace, 0, (struct given_peaks){.gflops = 200000});
    assert_int_equal(roof_use_of(&work, at_tflops(100), &of_compute).resource, RESOURCE_UNKNOWN);
    assert_near(roof_use_of(&work, at_tflops(100), &of_compute).percent, 50, 1e-9);
    const struct device_peaks of_memory = peaks_of_device(trace, 0, (struct given_peaks){.gib_per_second = 1000});
    assert_true(isnan(roof_use_of(&work, at_tflops(100), &of_memory).percent));
}

/* It runs at 2,000 GFLOP/s and 100 GB/s. */
static void a_kernel_with_counters_has_its_own_peak_unless_the_user_gives_one(struct arena *arena)
{
    struct sketch sketch = sketch_start(arena);
    sketch.detail = (struct detail){.known = DETAIL_FLOPS | DETAIL_BYTES | DETAIL_PEAK_GFLOPS | DETAIL_COMPUTE_PERCENT |
                                             DETAIL_MEMORY_PERCENT,
                                    .flops = 2e6,
                                    .bytes = 100000,
                                    .peak_gflops = 6600,
                                    .compute_percent = 35,
                                    .memory_percent = 20};
    sketch_device(&sketch, KIND_KERNEL, "stencil", 0, 1000);
    builder_name_device(sketch.builder, 0, sketch_string(&sketch, "Tesla V100-SXM2-32GB"));
    const struct trace *trace = sketch_finish(&sketch);
    const struct report *own = ASK(arena, roofline_analysis, trace, 0);
    assert_near(reports_scalar(own, "peak_flop_rate"), 6600, 0);
    assert_contains(reports_chart(own, "roofline")->caption, "from the profile and data sheet");
    assert_near(reports_number(report_main_table(own), "stencil", "roof_share"), 35, 1e-6);
    const struct table *given = ASK_TABLE(arena, roofline_analysis, trace, .options.peaks.gflops = 4000);
    assert_near(reports_number(given, "stencil", "peak_flop_rate"), 4000, 0);
    assert_near(reports_number(given, "stencil", "roof_share"), 50, 1e-6);
}

/* 1,000 GB/s are 931 GiB/s. */
static void bandwidth_is_shown_in_gigabytes_and_filtered_in_any_unit(struct arena *arena)
{
    const struct trace *trace = TRACE(H100, {"aten::copy_", VECTORS, BF16, at_gigabytes(1000)});
    const double rate = reports_number(ASK_TABLE(arena, ops_analysis, trace, 0), "aten::copy_", "memory_bandwidth");
    assert_near(rate, 931.32, 0.01);
    assert_string_equal(format_quantity(rate, UNIT_GIB_PER_SECOND).text, "1,000 GB/s");
    assert_string_equal(format_quantity(rate / 1e4, UNIT_GIB_PER_SECOND).text, "100 MB/s");
    const char *const spellings[] = {"931.32", "931.32GiB/s", "1000GB/s", "1TB/s", "953674MiB/s", "0.90949TiB/s"};
    for (size_t index = 0; index < COUNT_OF(spellings); index++) {
        double typed = 0;
        assert_true(parse_quantity(bytes_of(spellings[index]), UNIT_GIB_PER_SECOND, &typed));
        assert_near(typed, rate, 0.01);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(each_precision_has_its_own_peak),
        TEST(fp32_that_outruns_its_peak_is_tf32_only_where_there_is_tf32),
        TEST(a_precision_that_the_device_lacks_has_no_share),
        TEST(a_rows_share_is_the_mean_of_its_calls_by_time),
        TEST(autocast_counts_once),
        TEST(an_op_that_streams_is_judged_by_bandwidth),
        TEST(a_transfer_is_bound_by_its_link),
        TEST(hlo_ops_follow_the_same_rules),
        TEST(the_users_peak_is_for_the_unknown_side_or_else_for_both),
        TEST(a_bound_needs_both_peaks),
        TEST(a_kernel_with_counters_has_its_own_peak_unless_the_user_gives_one),
        TEST(bandwidth_is_shown_in_gigabytes_and_filtered_in_any_unit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
