#include "store/slice.h"
#include "tests/support/comparing.h"
#include "tests/support/harness.h"
#include "tests/support/reports.h"

#define TRACES "../shared/traces/"
#define TORCH(name) TRACES "torch/" name ".json.gz"

static struct report *align(struct arena *arena, const char *a, const char *b)
{
    return COMPARE_REPORT(arena, compare_align_report, comparing_files(arena, a, b), 0);
}

static void triton_time_in_the_image_encoder_is_accounted_for(struct arena *arena)
{
    enum { ENCODER_KERNELS = 556 };
    const struct trace *compiled = reports_open(arena, TORCH("sam-compiled"));
    const struct comparison *comparison =
        comparing_traces(arena, reports_open(arena, TORCH("sam-eager")), compiled, METHOD_HYBRID);
    const struct table *table = COMPARE_TABLE(arena, compare_align_report, comparison, 0);
    int64_t triton_ns = 0;
    int64_t fused_ns = 0;
    for (size_t row = 0; row < table->row_count; row++) {
        const struct cell kernels = comparing_cell(table, row, "b");
        for (uint32_t i = 0; i < kernels.count && kernels.indexes[i] < ENCODER_KERNELS; i++) {
            const slice_id kernel = compiled->kernels.items[kernels.indexes[i]];
            if (strstr(trace_text(compiled, slice_name(compiled, kernel)), "triton")) {
                triton_ns += slice_duration(compiled, kernel);
                fused_ns += strcmp(comparing_cell(table, row, "kind").text, "fused") == 0
                                ? slice_duration(compiled, kernel)
                                : 0;
            }
        }
    }
    print_message("%.1f%% of the encoder's Triton time is in fusions\n", percent_of(fused_ns, triton_ns));
    assert_true(percent_of(fused_ns, triton_ns) >= 90);

    const struct report *fusions = COMPARE_REPORT(arena, compare_fusion_report, comparison, 0);
    assert_true(percent_of(round_to_i64(comparing_sum(report_main_table(fusions), "b")), triton_ns) < 101);
    assert_contains(reports_prose(arena, fusions), "of A's kernel time is in stretches that have no counterpart in B");
    assert_contains(reports_prose(arena, fusions), "of B's kernel time is in stretches that have no counterpart in A");
}

static void other_libraries_are_no_fusions(struct arena *arena)
{
    static const char *const pairs[][2] = {{TORCH("bert-h100"), TORCH("bert-mi300x")},
                                           {TORCH("vit-h100"), TORCH("vit-mi300x")},
                                           {TORCH("qwen-h100"), TORCH("qwen-mi300x")}};
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        const struct comparison *comparison = comparing_files(arena, pairs[i][0], pairs[i][1]);
        assert_int_equal(COMPARE_TABLE(arena, compare_fusion_report, comparison, 0)->row_count, 0);
        comparing_row(report_find_table(COMPARE_REPORT(arena, compare_analyze_report, comparison, 0), "causes"),
                      "cause", "library");
    }
}

static void all_to_all_is_named_as_the_cause(struct arena *arena)
{
    const struct comparison *comparison = comparing_files(arena, TRACES "xla/vllm-tpu-qwen3-before.trace.json.gz",
                                                          TRACES "xla/vllm-tpu-qwen3-after.trace.json.gz");
    const struct table *causes =
        report_find_table(COMPARE_REPORT(arena, compare_analyze_report, comparison, 0), "causes");
    assert_string_equal(comparing_cell(causes, 0, "cause").text, "communication");
    assert_contains(comparing_cell(causes, 0, "evidence").text, "all-to-all: 1.34 ms in A; none in B");
}

static const char *owner_shapes(const struct trace *trace, uint32_t index)
{
    const slice_id owner = slice_owner(trace, trace->kernels.items[index]);
    return owner == NO_INDEX ? NULL : trace_known_text(trace, slice_detail(trace, owner)->shapes);
}

/* The list of pairs for these two files slips by a block at each kernel without an op, and then pairs a 3×3
 * convolution with a 1×1. So the recorded shapes are the judge, also of an alignment that did not see them. */
static void resnet_convolutions_pair_with_their_own_shapes(struct arena *arena)
{
    static const enum compare_method methods[] = {METHOD_HYBRID, METHOD_SEQUENCE};
    const struct trace *a = reports_open(arena, TORCH("old-2020-resnet50"));
    const struct trace *b = reports_open(arena, TORCH("old-2021-resnet50"));
    for (size_t i = 0; i < COUNT_OF(methods); i++) {
        const struct table *table =
            COMPARE_TABLE(arena, compare_align_report, comparing_traces(arena, a, b, methods[i]), 0);
        int64_t right_ns = 0;
        int64_t all_ns = 0;
        for (size_t row = 0; row < table->row_count; row++) {
            const struct cell own = comparing_cell(table, row, "b");
            const struct cell other = comparing_cell(table, row, "a");
            if (own.count && slice_class(b, b->kernels.items[own.indexes[0]]) == CLASS_CONV) {
                const char *shapes = other.count ? owner_shapes(a, other.indexes[0]) : NULL;
                all_ns += comparing_cell(table, row, "b_ns").integer;
                right_ns += shapes && strcmp(shapes, owner_shapes(b, own.indexes[0])) == 0
                                ? comparing_cell(table, row, "b_ns").integer
                                : 0;
            }
        }
        print_message("%s: %.1f%% of convolution time\n", compare_method_names[methods[i]],
                      percent_of(right_ns, all_ns));
        assert_true(percent_of(right_ns, all_ns) >= (methods[i] == METHOD_HYBRID ? 99 : 95));
    }
}

static size_t count_named(const struct trace *trace, uint32_t end, const char *prefix)
{
    size_t count = 0;
    for (uint32_t i = 0; i < end; i++) {
        count += bytes_starts_with(bytes_of(trace_text(trace, slice_name(trace, trace->kernels.items[i]))), prefix);
    }
    return count;
}

static void a_graph_replay_stays_in_step_with_its_eager_run(struct arena *arena)
{
    enum { WINDOWED_LAYERS = 28 };
    const struct trace *a = reports_open(arena, TORCH("sam-eager"));
    const struct trace *b = reports_open(arena, TORCH("sam-cudagraphs"));
    const struct table *table =
        COMPARE_TABLE(arena, compare_align_report, comparing_traces(arena, a, b, METHOD_HYBRID), 0);
    size_t in_step = 0;
    for (size_t row = 0; row < table->row_count; row++) {
        const struct cell own = comparing_cell(table, row, "a");
        const struct cell other = comparing_cell(table, row, "b");
        if (own.count && other.count && slice_class(a, a->kernels.items[own.indexes[0]]) == CLASS_ATTENTION) {
            const size_t layer = count_named(a, own.indexes[0] + 1, "fmha");
            in_step += layer <= WINDOWED_LAYERS && layer > count_named(a, own.indexes[0], "fmha") &&
                       layer == count_named(b, other.indexes[0] + 1, "fmha");
        }
    }
    assert_int_equal(in_step, WINDOWED_LAYERS);
}

static void two_forms_of_one_recording_differ_nowhere(struct arena *arena)
{
    static const char *const pairs[][2] = {
        {TRACES "nvidia/jax-rtx4070-2026.nsys-rep.gz", TRACES "nvidia/jax-rtx4070-2026.sqlite.gz"},
        {TRACES "nvidia/laplace-v100-2020.qdrep.gz", TRACES "nvidia/laplace-v100-2020.sqlite.gz"},
    };
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        const struct table *table = report_main_table(align(arena, pairs[i][0], pairs[i][1]));
        for (size_t row = 0; row < table->row_count; row++) {
            assert_string_equal(comparing_cell(table, row, "kind").text, "pair");
            assert_int_equal(comparing_cell(table, row, "delta").integer, 0);
        }
    }
}

static void totals_compare_with_a_timeline(struct arena *arena)
{
    const struct report *report =
        align(arena, TRACES "amd/v1-laplacian-a.csv.gz", TRACES "amd/v1-laplacian-totals.stats.csv.gz");
    assert_string_equal(report_find_scalar(report, "method").text, "name");
    assert_near(reports_scalar(report, "paired_time"), 100, 0);
}

static void different_models_are_unrelated(struct arena *arena)
{
    static const char *const paths[] = {TORCH("bert-h100"),
                                        TORCH("qwen-h100"),
                                        TORCH("qwen3-moe-b300"),
                                        TORCH("a100-alexnet"),
                                        TORCH("dlrm-rank0"),
                                        TORCH("vllm-decode-hipgraph"),
                                        TORCH("vit-h100"),
                                        TORCH("ddp-a100-nccl"),
                                        TRACES "amd/v3-llama",
                                        TRACES "xla/tpu-v5-train.hlo_stats.json.gz",
                                        TRACES "xla/vllm-tpu-qwen3-after.trace.json.gz"};
    const struct trace *traces[COUNT_OF(paths)];
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        traces[i] = reports_open(arena, paths[i]);
        for (size_t j = 0; j < i; j++) {
            const struct report *report = COMPARE_REPORT(
                arena, compare_align_report, comparing_traces(arena, traces[i], traces[j], METHOD_HYBRID), 0);
            if (!report_find_scalar(report, "unrelated").flag) {
                fail_msg("%s is paired with %s", paths[i], paths[j]);
            }
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(triton_time_in_the_image_encoder_is_accounted_for),
        TEST(other_libraries_are_no_fusions),
        TEST(all_to_all_is_named_as_the_cause),
        TEST(resnet_convolutions_pair_with_their_own_shapes),
        TEST(a_graph_replay_stays_in_step_with_its_eager_run),
        TEST(two_forms_of_one_recording_differ_nowhere),
        TEST(totals_compare_with_a_timeline),
        TEST(different_models_are_unrelated),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
