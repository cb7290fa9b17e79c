#include "formats/open.h"
#include "measure/op_repeats.h"
#include "tests/support/harness.h"
#include "tests/support/program.h"
#include "tests/support/reports.h"

#define DUMP "tests/data/hlo/decoder"
#define PROFILE "tests/data/hlo/decoder.xplane.pb"
#define BARE_TRACE "tests/data/hlo/decoder.trace.json.gz"

static void text_and_proto_give_the_same_instructions(struct arena *arena)
{
    const struct table *text = ASK_TABLE(arena, hlo_analysis, reports_open(arena, DUMP), 0);
    const struct table *proto = ASK_TABLE(arena, hlo_analysis, reports_open(arena, PROFILE), 0);
    assert_int_equal(text->row_count, 426);
    assert_int_equal(proto->row_count, 426);
    for (size_t row = 0; row < text->row_count; row++) {
        const char *name = reporting_cell(text, "name", row).text;
        assert_string_equal(reports_text(text, name, "shape"), reports_text(proto, name, "shape"));
        assert_string_equal(reports_text(text, name, "source"), reports_text(proto, name, "source"));
        assert_near(reports_number(text, name, "flops"), reports_number(proto, name, "flops"), 0);
    }
    assert_string_equal(reports_text(text, "dot_general.25", "source"), "model.py:14");
    assert_true(isnan(reports_number(text, "dot_general.49", "self")));
    assert_near(reports_number(proto, "dot_general.49", "self"), 126068, 1);
}

static const struct table *step_to(struct arena *arena, const struct table *from, const char *name)
{
    return report_find_table(reports_open_row(arena, from, name), "neighbours");
}

static void the_walk_leads_from_an_op_into_a_fusion_and_out(struct arena *arena)
{
    const struct table *at =
        step_to(arena, ASK_TABLE(arena, ops_analysis, reports_open(arena, PROFILE), 0), "dot_general.28");
    assert_string_equal(reports_text(at, "dot_general.25", "relation"), "operand");
    assert_string_equal(reports_text(at, "subtract_exponential_fusion.2", "relation"), "user");
    at = step_to(arena, at, "subtract_exponential_fusion.2");
    assert_string_equal(reporting_cell(at, "relation", at->row_count - 1).text, "inside, root");
    at = step_to(arena, at, reporting_cell(at, "name", at->row_count - 1).text);
    assert_string_equal(reports_text(at, "subtract_exponential_fusion.2", "relation"), "fusion");
    assert_string_equal(reporting_cell(at, "relation", at->row_count - 1).text, "outer user");
}

static size_t row_with(const struct table *table, const char *column, const char *text)
{
    size_t row = 0;
    while (row < table->row_count && strcmp(reporting_cell(table, column, row).text, text) != 0) {
        row++;
    }
    assert_true(row < table->row_count);
    return row;
}

static void each_pass_has_its_own_change_and_its_diff(struct arena *arena)
{
    const struct table *passes = ASK_TABLE(arena, hlo_passes_analysis, reports_open(arena, "samples/hlo/dump"), 0);
    assert_int_equal(reporting_cell(passes, "removed", row_with(passes, "pass", "cse")).integer, 2);
    assert_int_equal(reporting_cell(passes, "added", row_with(passes, "pass", "cse")).integer, 0);
    assert_int_equal(reporting_cell(passes, "fusion_count", row_with(passes, "pass", "fusion-wrapper")).integer, 3);
    assert_near(reports_sum_of_known(passes, "added") - reports_sum_of_known(passes, "removed"), 24 - 14, 0);
    const struct table *changes =
        report_main_table(passes->open(passes, row_with(passes, "pass", "tree_reduction_rewriter"), arena));
    assert_string_equal(reporting_cell(changes, "opcode", row_with(changes, "change", "added")).text, "reduce-window");
}

static void a_dump_reads_a_program_only_when_it_is_asked_for(struct arena *arena)
{
    const char *directory = harness_directory(arena);
    harness_write_file(arena, directory, "module_0001.jit_f.cl_12.after_optimizations.txt",
                       BYTES("HloModule jit_f\nENTRY e {\n a = f32[] parameter(0)\n b = f32[] abs(a)\n}\n"));
    harness_write_file(arena, directory, "module_0001.jit_g.before_optimizations.txt", BYTES(""));
    const struct trace *trace = reports_open(arena, directory);
    assert_int_equal(trace->warning_count, 0);
    assert_int_equal(ASK_TABLE(arena, hlo_analysis, trace, 0)->row_count, 2);
    harness_write_file(arena, directory, "module_0001.jit_g.before_optimizations.txt",
                       BYTES("HloModule jit_g\nENTRY e {\n a = f32[] parameter(0)\n}\n"));
    const struct report *other = ASK(arena, hlo_analysis, trace, .options.module = "jit_g");
    assert_int_equal(report_main_table(other)->row_count, 1);
    assert_contains(reports_prose(arena, other), "no optimized jit_g");
}

static void an_export_keeps_every_program_of_a_dump(struct arena *arena)
{
    const char *path = arena_format(arena, "%s/dump.json", harness_directory(arena));
    assert_int_equal(RUN_PROGRAM(arena, "export", DUMP, "-o", path).status, 0);
    const struct trace *trace = reports_open(arena, path);
    assert_near(reports_number(ASK_TABLE(arena, hlo_modules_analysis, trace, 0), "jit__argmax", "instruction_count"),
                23, 0);
    assert_near(reports_number(ASK_TABLE(arena, memory_analysis, trace, 0), "jit_decoder", "peak"), 877224, 0);
}

static void comparing_is_blind_to_names_but_not_to_shapes(struct arena *arena)
{
    assert_near(
        json_number_at(RUN_PROGRAM_JSON(arena, "compare", "hlo", DUMP, "tests/data/hlo/renamed.txt.gz"), "changed"), 0,
        0);
    assert_near(json_number_at(RUN_PROGRAM_JSON(arena, "compare", "hlo", DUMP, PROFILE), "changed"), 0, 0);
    const cJSON *longer = RUN_PROGRAM_JSON(arena, "compare", "hlo", DUMP, "tests/data/hlo/longer.txt.gz");
    assert_near(json_number_at(longer, "added") + json_number_at(longer, "removed"), 0, 0);
    assert_string_equal(json_text_at(longer, "instructions.0.differs"), "shape");
    assert_int_equal(RUN_PROGRAM(arena, "hlo", DUMP, "--module", "none").status, 2);
}

static void ops_fold_by_repeat_and_by_source(struct arena *arena)
{
    const struct trace *trace = reports_open(arena, PROFILE);
    const struct table *repeats = ASK_TABLE(arena, ops_analysis, trace, .options.group_by = "repeat");
    assert_near(reports_number(repeats, "layer_*/query/dot_general", "self"), 146297, 1);
    assert_near(reports_number(repeats, "head/dot_general", "op_count"), 1, 0);
    const struct table *lines = ASK_TABLE(arena, ops_analysis, trace, .options.group_by = "source");
    assert_near(reports_number(lines, "model.py:20", "self"), 264373, 1);
}

/* A TPU runs one op of each scope for a millisecond, and then idles for another. */
static const struct trace *trace_of_scopes(struct arena *arena, const char *const *scopes, size_t count)
{
    struct buffer text = {.arena = arena};
    buffer_append_text(&text,
                       "[{\"ph\":\"M\",\"pid\":3,\"name\":\"process_name\",\"args\":{\"name\":\"/device:TPU:0\"}},"
                       "{\"ph\":\"M\",\"pid\":3,\"tid\":3,\"name\":\"thread_name\",\"args\":{\"name\":\"XLA Ops\"}}");
    for (size_t i = 0; i < count; i++) {
        buffer_format(
            &text,
            ",{\"ph\":\"X\",\"pid\":3,\"tid\":3,\"ts\":%zu,\"dur\":1000,\"name\":\"dot.%zu\",\"args\":{\"tf_op\":\"%s/"
            "dot:\","
            "\"hlo_category\":\"dot\",\"model_flops\":\"1000000000\",\"source\":\"/v/site-packages/nn.py:7\","
            "\"source_stack\":\"/v/site-packages/nn.py:7:1\\n/usr/lib/python3.12/abc.py:2:1\\n/me/net.py:30:4\\n\"}}",
            2000 * i, i, scopes[i]);
    }
    buffer_append_char(&text, ']');
    return open_trace_bytes(arena, buffer_bytes(&text), "scopes.json", NULL);
}

static void only_the_number_of_the_layer_is_dropped(struct arena *arena)
{
    static const char *const scopes[] = {"jvp(Block0)/Dense_0", "jvp(Block1)/Dense_0", "jvp(Block1)/Dense_1",
                                         "jvp(Block1)/Dense_2", "Net_0/h_0",           "Net_0/h_1",
                                         "Net_0/h_2",           "LayerNorm_0",         "LayerNorm_1"};
    static const uint32_t keys[] = {1, 1, 2, 3, 4, 4, 4, 5, 6};
    const struct op_repeat *repeats = measure_op_repeats(trace_of_scopes(arena, scopes, COUNT_OF(scopes)));
    for (size_t i = 0; i < COUNT_OF(scopes); i++) {
        assert_int_equal(repeats[i].key, keys[i]);
    }
}

static void a_tpu_trace_has_the_users_line_and_the_rate_of_the_whole_run(struct arena *arena)
{
    const struct trace *trace = trace_of_scopes(arena, (const char *const[]){"a", "b"}, 2);
    assert_string_equal(trace_text(trace, trace->hlo_ops[0].source), "/me/net.py:30");
    const struct report *summary = ASK(arena, summary_analysis, trace, .options.peaks.gflops = 1000);
    /* Two GFLOP in three milliseconds, one of them idle. */
    assert_near(reports_scalar(summary, "flop_rate"), 2000.0 / 3, 1e-6);
    assert_near(reports_scalar(summary, "flop_utilization"), 200.0 / 3, 1e-6);
    assert_true(isnan(reports_scalar(summary, "hbm_bandwidth")));
}

static const struct trace *open_with(struct arena *arena, const char *const *donors, size_t count)
{
    return open_trace(arena, BARE_TRACE, &(struct open_options){.donors = {donors, count}});
}

static void a_dump_lends_to_the_program_that_ran_and_to_no_other(struct arena *arena)
{
    const struct trace *trace = open_with(arena, (const char *const[]){DUMP}, 1);
    assert_int_equal(trace->warning_count, reports_open(arena, BARE_TRACE)->warning_count);
    assert_near(reports_number(ASK_TABLE(arena, ops_analysis, trace, 0), "dot_general.49", "flops"), 15728640, 0);
    assert_near(reports_number(ASK_TABLE(arena, hlo_analysis, trace, 0), "dot_general.49", "self"), 126068, 5);
    trace = open_with(arena, (const char *const[]){"samples/hlo/dump"}, 1);
    assert_string_equal(trace->warnings[trace->warning_count - 1].code, "other_hlo");
    assert_true(isnan(reports_number(ASK_TABLE(arena, ops_analysis, trace, 0), "dot_general.49", "flops")));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(text_and_proto_give_the_same_instructions),
        TEST(the_walk_leads_from_an_op_into_a_fusion_and_out),
        TEST(each_pass_has_its_own_change_and_its_diff),
        TEST(a_dump_reads_a_program_only_when_it_is_asked_for),
        TEST(an_export_keeps_every_program_of_a_dump),
        TEST(comparing_is_blind_to_names_but_not_to_shapes),
        TEST(ops_fold_by_repeat_and_by_source),
        TEST(only_the_number_of_the_layer_is_dropped),
        TEST(a_tpu_trace_has_the_users_line_and_the_rate_of_the_whole_run),
        TEST(a_dump_lends_to_the_program_that_ran_and_to_no_other),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
