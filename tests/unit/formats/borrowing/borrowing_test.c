#include "tests/support/harness.h"

#include "measure/event_context.h"
#include "measure/op_estimates.h"
#include "tests/support/chrome_text.h"
#include "tests/support/inspect.h"
#include "tests/support/model_text.h"
#include "tests/support/program.h"
#include "tests/support/run_files.h"

#define DENSE "norm gemm attn gemm norm gemm gelu gemm"
#define STEP(size) "execute_" #size "_context_0(0)_generation_" #size "(" #size ")( "
#define NAMED ((struct model_setup){.names_launches = true})
#define ROWS(count) ((struct model_setup){.rows = (count)})

static const char *write_model(struct arena *arena, const char *words, struct model_setup setup)
{
    return run_files_write(arena, harness_directory(arena), "model.json", model_text(arena, words, setup));
}

static const struct trace *open_with(struct arena *arena, const char *path, const char *const *donors, size_t count)
{
    return open_trace(arena, path, &(struct open_options){.donors = {donors, count}});
}
#define OPEN_WITH(path, ...) \
    open_with(arena, path, (const char *const[]){__VA_ARGS__}, COUNT_OF(((const char *const[]){__VA_ARGS__})))

/* "rows×columns" for each replayed product; "?" for one without shapes, and "-" for one without an op. Then the codes
 * of the warnings. */
static const char *products_of(struct arena *arena, const struct trace *trace)
{
    struct buffer text = {.arena = arena};
    for (size_t i = 0; i < trace->kernels.count; i++) {
        const slice_id kernel = trace->kernels.items[i];
        const slice_id op = slice_owner(trace, kernel);
        struct gemm_shape shape;
        if (slice_class(trace, kernel) == CLASS_GEMM && slice_has_flag(trace, kernel, SLICE_FROM_GRAPH)) {
            buffer_format(&text, "%s%s", text.size ? " " : "",
                          op == NO_INDEX ? "-"
                          : !op_gemm_shape(trace, op, &shape)
                              ? "?"
                              : arena_format(arena, "%dx%d", (int)shape.m, (int)shape.n));
        }
    }
    for (uint32_t i = 0; i < trace->warning_count; i++) {
        buffer_format(&text, " !%s", trace->warnings[i].code);
    }
    return buffer_text(&text);
}

static const char *borrowed(struct arena *arena, const char *replay, const char *donor, struct model_setup setup)
{
    return products_of(
        arena, OPEN_WITH(write_model(arena, replay, (struct model_setup){0}), write_model(arena, donor, setup)));
}

static void each_kernel_borrows_by_its_place_and_warm_up_is_no_node(struct arena *arena)
{
    for (int named = 0; named < 2; named++) {
        const struct model_setup setup = {.names_launches = named};
        assert_string_equal(borrowed(arena, "2*[ <replay " DENSE " > ]", "gemm <capture " DENSE " >", setup),
                            "4x2 4x3 4x4 4x5 4x2 4x3 4x4 4x5");
        assert_string_equal(borrowed(arena, "<replay " DENSE "! >", "<capture " DENSE " >", setup), "4x1 4x2 4x3");
        assert_string_equal(
            borrowed(arena, "<replay gemm norm gemm attn gemm gelu norm gemm >", "<capture " DENSE " >", setup),
            "- - - - !unrelated_donor");
        assert_string_equal(borrowed(arena, "<replay " DENSE " >", "<capture 2*[ " DENSE " ] >", setup),
                            "- - - - !unrelated_donor");
    }
}

static void a_lost_kernel_among_its_like_leaves_them_without_shapes(struct arena *arena)
{
    assert_string_equal(
        borrowed(arena, "<replay norm gemm! gemm attn gemm gelu >", "<capture norm gemm gemm attn gemm gelu >", NAMED),
        "? 4x3");
}

static void branches_keep_their_order_within_each_stream(struct arena *arena)
{
    assert_string_equal(
        borrowed(arena, "<replay norm gelu@9 attn gemm gemm@9 add >", "<capture norm attn gemm gelu gemm add >", NAMED),
        "4x1 4x2");
}

static void a_step_borrows_from_the_smallest_size_that_holds_it(struct arena *arena)
{
    const char *graph = "norm gemm attn";
    const char *small = write_model(arena, arena_format(arena, "capture_4_FULL( <capture %s > )", graph), ROWS(4));
    const char *large = write_model(arena, arena_format(arena, "<capture %s >", graph), ROWS(16));
    const char *steps = write_model(
        arena, arena_format(arena, STEP(3) "<replay %s > ) " STEP(13) "<replay %s > )", graph, graph), NAMED);
    assert_string_equal(products_of(arena, OPEN_WITH(steps, large, small)), "4x1 16x1");
    assert_string_equal(products_of(arena, OPEN_WITH(steps, small)), "4x1 ? !donor_size");
    assert_string_equal(products_of(arena, OPEN_WITH(steps, large)), "? 16x1 !donor_size");
    const char *half = write_model(arena, arena_format(arena, STEP(7) "<replay %s > )", graph), NAMED);
    assert_string_equal(products_of(arena, OPEN_WITH(half, large)), "16x1");
    const char *unmarked = write_model(arena, arena_format(arena, "<replay %s >", graph), NAMED);
    assert_string_equal(products_of(arena, OPEN_WITH(unmarked, large, small)), "? !donor_size");
}

static void pieces_follow_the_order_of_capture_from_wherever_the_trace_begins(struct arena *arena)
{
    const char *capture = "<capture norm gemm > 3*[ attn <capture gemm gelu norm > ] attn <capture gemm add >";
    assert_string_equal(borrowed(arena,
                                 "attn <replay gemm gelu norm > attn <replay gemm add > <replay norm gemm > 2*[ attn "
                                 "<replay gemm gelu norm > ]",
                                 capture, NAMED),
                        "4x4 4x5 4x1 4x2 4x3");
    assert_string_equal(borrowed(arena, "2*[ attn <replay gemm gelu norm > ]", capture, NAMED), "? ? !donor_size");
}

static void a_run_without_graphs_lends_shapes_only_at_its_own_size(struct arena *arena)
{
    const char *replay = write_model(arena, "<replay 2*[ " DENSE " ] >", ROWS(8));
    const char *eager = "2*[ norm gemm add attn gemm norm gemm gelu gemm ]";
    assert_string_equal(products_of(arena, OPEN_WITH(replay, write_model(arena, eager, ROWS(8)))),
                        "8x1 8x2 8x3 8x4 8x5 8x6 8x7 8x8");
    assert_string_equal(products_of(arena, OPEN_WITH(replay, write_model(arena, eager, ROWS(2)))),
                        "? ? ? ? ? ? ? ? !donor_size");
    assert_string_equal(products_of(arena, OPEN_WITH(replay, write_model(arena, "3*[ " DENSE " ]", ROWS(8)))),
                        "- - - - - - - - !unrelated_donor");
    const char *pieces = write_model(arena,
                                     "2*[ <replay norm gemm > attn <replay gemm norm gemm gelu gemm norm gemm > attn "
                                     "<replay gemm norm gemm gelu gemm > argmax embed ]",
                                     ROWS(8));
    assert_string_equal(products_of(arena, OPEN_WITH(pieces, write_model(arena, eager, ROWS(8)))),
                        "8x1 8x2 8x3 8x4 8x5 8x6 8x7 8x8 8x1 8x2 8x3 8x4 8x5 8x6 8x7 8x8");
}

static void modules_are_borrowed_also_without_an_op_and_an_export_keeps_them(struct arena *arena)
{
    const char *replay = write_model(arena, "<replay 2*[ gemm own_kernel ] >", NAMED);
    const char *capture = write_model(arena, "<capture 2*[ Block_#{ MLP_#{ gemm own_kernel } } ] >", NAMED);
    const char *copy = arena_format(arena, "%s/copy.json", harness_directory(arena));
    assert_int_equal(
        RUN_PROGRAM(arena, "export", replay, "--with", capture, "--filter", "kind=kernel", "-o", copy).status, 0);
    const struct trace *traces[] = {OPEN_WITH(replay, capture), inspect_path(arena, copy)};
    for (size_t i = 0; i < COUNT_OF(traces); i++) {
        const slice_id *kernels = traces[i]->kernels.items;
        assert_string_equal(products_of(arena, traces[i]), "4x1 4x2");
        assert_string_equal(event_context_op_source(traces[i], kernels[2]), "borrowed");
        assert_null(event_context_op_source(traces[i], kernels[3]));
        assert_string_equal(event_context_path(arena, traces[i], kernels[3], KIND_MODULE), "Block_1/MLP_1");
    }
    assert_int_equal(json_number_at(RUN_PROGRAM_JSON(arena, "kernels", copy, "--filter", "under=Block_1"), "count"), 2);
}

static void a_donor_adds_no_time_and_no_counts(struct arena *arena)
{
    const char *const commands[] = {"steps", "gaps", "ranks"};
    const char *replay = "tests/data/layers/replay-batch-3-and-13.json.gz";
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        assert_string_equal(
            RUN_PROGRAM(arena, commands[i], replay, "--with", "tests/data/layers/capture-batch-*", "--format", "csv")
                .output,
            RUN_PROGRAM(arena, commands[i], replay, "--format", "csv").output);
    }
    const cJSON *ops = RUN_PROGRAM_JSON(arena, "ops", replay, "--with", "tests/data/layers/capture-batch-*");
    assert_string_equal(json_text_at(ops, "rows.0.op_source"), "borrowed");
    assert_int_equal(json_number_at(ops, "rows.0.occurrences"), 24);
    assert_true(cJSON_IsNull(json_at(ops, "rows.0.host_total_ns")));
    assert_int_equal(
        json_number_at(RUN_PROGRAM_JSON(arena, "events", replay, "--with", "tests/data/layers/capture-batch-*"),
                       "count"),
        54);
    const cJSON *tree =
        RUN_PROGRAM_JSON(arena, "ops", replay, "--with", "tests/data/layers/capture-batch-*", "--view", "tree");
    assert_contains(json_text_at(tree, "rows.0.name"), "execute_");
    assert_int_equal(json_number_at(tree, "rows.0.device_total_ns"), 840000);
    assert_contains(RUN_PROGRAM(arena, "ops", replay).output, "--with");
}

static void a_directory_uses_its_captures_and_says_so(struct arena *arena)
{
    const char *top = harness_directory(arena);
    run_files_write(arena, top, "rank0.pt.trace.json",
                    model_text(arena, STEP(3) "<replay norm gemm > ) " STEP(7) "<replay norm gemm > )", NAMED));
    run_files_write(arena, top, "capture_traces/one.json", model_text(arena, "<capture norm gemm >", ROWS(4)));
    run_files_write(arena, top, "capture_traces/two.json", model_text(arena, "<capture norm gemm >", ROWS(16)));
    assert_string_equal(products_of(arena, inspect_path(arena, top)), "4x1 16x1 !captures_used");
    run_files_write(arena, top, "capture_traces/execution_details.json",
                    chrome_text(arena, "[{'file':'one.json','batch_size':4},{'file':'gone.json','batch_size':'8'},7]"));
    assert_string_equal(products_of(arena, inspect_path(arena, top)), "4x1 ? !captures_used !donor_size");
}

static void a_borrowed_op_reads_a_broadcast_input_once(struct arena *arena)
{
    const char *top = harness_directory(arena);
    const char *capture = run_files_write(
        arena, top, "capture.json",
        chrome_text(arena,
                    "{'schemaVersion':1,'traceEvents':["
                    "{'ph':'X','cat':'cuda_runtime','name':'cudaStreamBeginCapture','pid':1,'tid':1,'ts':1,'dur':1},"
                    "{'ph':'X','cat':'cpu_op','name':'aten::mul','pid':1,'tid':1,'ts':3,'dur':5,'args':{'Input Dims':"
                    "[[8,16],[8,16]],'Input type':['float','float'],'Input Strides':[[16,1],[0,1]]}},"
                    "{'ph':'X','cat':'cuda_runtime','name':'cudaLaunchKernel','pid':1,'tid':1,'ts':4,'dur':1},"
                    "{'ph':'X','cat':'cuda_runtime','name':'cudaStreamEndCapture','pid':1,'tid':1,'ts':9,'dur':1}]}"));
    const struct trace *trace = OPEN_WITH(write_model(arena, "<replay add >", NAMED), capture);
    assert_int_equal(op_estimate_of(trace, slice_owner(trace, trace->kernels.items[0])).bytes, 4 * (128 + 16 + 128));
}

static const char *rocm_replay(struct arena *arena, int stride)
{
    enum { KERNELS = 61, NAMES = 6 };
    struct buffer text = {.arena = arena};
    buffer_append_text(&text, "{'schemaVersion':1,'traceEvents':[{'ph':'X','cat':'cuda_runtime','name':'hipGraphLaunch'"
                              ",'pid':1,'tid':1,'ts':1,'dur':1,'args':{'correlation':5}}");
    for (int i = 0, place = 1; i < KERNELS - 1; i++, place = stride ? place * stride % KERNELS : place + 1) {
        buffer_format(&text,
                      ",{'ph':'X','cat':'kernel','name':'k%d','pid':0,'tid':0,'ts':%d,'dur':5,'args':{'device':0,'"
                      "stream':0,'correlation':5}}",
                      i % NAMES, 10 * place);
    }
    buffer_append_text(&text, "]}");
    return inspect_warning(inspect_bytes(arena, chrome_text(arena, buffer_text(&text))), "misplaced_names");
}

static void names_on_the_wrong_times_are_warned_of(struct arena *arena)
{
    assert_string_equal(rocm_replay(arena, 0), "");
    assert_contains(rocm_replay(arena, 2), "wrong times");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(each_kernel_borrows_by_its_place_and_warm_up_is_no_node),
        TEST(a_lost_kernel_among_its_like_leaves_them_without_shapes),
        TEST(branches_keep_their_order_within_each_stream),
        TEST(a_step_borrows_from_the_smallest_size_that_holds_it),
        TEST(pieces_follow_the_order_of_capture_from_wherever_the_trace_begins),
        TEST(a_run_without_graphs_lends_shapes_only_at_its_own_size),
        TEST(modules_are_borrowed_also_without_an_op_and_an_export_keeps_them),
        TEST(a_donor_adds_no_time_and_no_counts),
        TEST(a_directory_uses_its_captures_and_says_so),
        TEST(a_borrowed_op_reads_a_broadcast_input_once),
        TEST(names_on_the_wrong_times_are_warned_of),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
