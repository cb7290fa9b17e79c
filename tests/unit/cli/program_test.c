#include "tests/support/chrome_text.h"
#include "tests/support/harness.h"
#include "tests/support/program.h"
#include "views/registry.h"

#include <glob.h>
#include <sys/stat.h>
#include <unistd.h>

static const char eager[] = "samples/torch/block-eager.json.gz";

static const char *kernel_trace(struct arena *arena, const char *directory, const char *name, int microseconds)
{
    const char *text =
        arena_format(arena,
                     "{\"schemaVersion\":1,\"traceEvents\":[{\"ph\":\"X\",\"cat\":\"kernel\",\"name\":\"gemm\","
                     "\"pid\":0,\"tid\":7,\"ts\":0,\"dur\":%d,\"args\":{\"device\":0,\"stream\":7}}]}",
                     microseconds);
    return harness_write_file(arena, directory, name, bytes_of(text));
}

static void assert_refused(struct program_result result, const char *words)
{
    assert_int_equal(result.status, 2);
    assert_string_equal(result.output, "");
    assert_contains(result.errors, words);
    assert_string_equal(strchr(result.errors, '\n'), "\n");
}

static void bad_usage_is_one_line_that_says_what_to_do(struct arena *arena)
{
    const char *trace = kernel_trace(arena, harness_directory(arena), "a.json", 100);
    assert_refused(RUN_PROGRAM(arena, "kernls", trace), "did you mean 'kernav kernels'");
    assert_refused(RUN_PROGRAM(arena, "align", trace, trace), "did you mean 'kernav compare align'");
    assert_refused(RUN_PROGRAM(arena, "compare", "analyse", trace, trace), "did you mean 'compare analyze'");
    assert_refused(RUN_PROGRAM(arena, "compare", trace, trace), "analyze|fusion|align");
    assert_refused(RUN_PROGRAM(arena, "kernels", trace, "--fromat=json"), "did you mean --format");
    assert_refused(RUN_PROGRAM(arena, "kernels", trace, "--format", "yaml!"), "text, json, csv or html");
    assert_refused(RUN_PROGRAM(arena, "kernels", trace, "--sort", "-totl"), "did you mean 'total'");
    assert_refused(RUN_PROGRAM(arena, "kernels", trace, "--columns", "name,cuont"), "did you mean 'count'");
    assert_refused(RUN_PROGRAM(arena, "kernels", trace, "--filter", "clas=gemm"), "did you mean 'class'");
    assert_refused(RUN_PROGRAM(arena, "kernels", trace, "--limit"), "needs a value");
    assert_refused(RUN_PROGRAM(arena, "kernels", trace, "--limit", "-1"), "number of rows");
    assert_refused(RUN_PROGRAM(arena, "kernels", trace, "--cost", "1,2"), "does not apply to kernels");
    assert_refused(RUN_PROGRAM(arena, "kernels", trace, "--max-memory", "1KiB"), "--load-range");
    assert_refused(RUN_PROGRAM(arena, "kernels", trace, trace), "too many traces");
    assert_refused(RUN_PROGRAM(arena, "kernels"), "too few traces");
    assert_refused(RUN_PROGRAM(arena, "memory", trace, "--range-a", "..1ms"), "needs two traces");
    assert_refused(RUN_PROGRAM(arena, "summary", "no\033[2J\nfile"), "no\ufffd[2J file");
}

static void every_command_has_help_and_every_format(struct arena *arena)
{
    static const char *const formats[] = {"text", "json", "csv", "html"};
    const char *trace = kernel_trace(arena, harness_directory(arena), "a.json", 100);
    assert_string_equal(RUN_PROGRAM(arena, "--version").output, "kernav 0.1.0\n");
    for (size_t id = 1; registry_command(id) != &export_command; id++) {
        const char *name = registry_command(id)->name;
        const char *second = strchr(name, ' ') ? strchr(name, ' ') + 1 : NULL;
        const char *first = second ? "compare" : name;
        assert_contains(RUN_PROGRAM(arena, "--help", first, second).output,
                        arena_format(arena, "Examples:\n  kernav %s ", name));
        for (size_t format = 0; format < COUNT_OF(formats); format++) {
            const char *change = registry_command(id) == &what_if_command ? "--scale=0.5:kind=kernel" : NULL;
            const struct program_result result =
                RUN_PROGRAM(arena, "--format", formats[format], first, second ? second : trace, second ? trace : change,
                            second ? trace : NULL);
            assert_int_equal(result.status, 0);
            assert_true(*result.output);
            if (strcmp(formats[format], "json") == 0) {
                assert_true(cJSON_IsArray(json_at(program_json(arena, result), "warnings")));
            }
        }
    }
}

static void without_a_terminal_the_viewer_gives_a_report(struct arena *arena)
{
    const char *trace = kernel_trace(arena, harness_directory(arena), "a.json", 100);
    assert_string_equal(RUN_PROGRAM(arena, trace).output, RUN_PROGRAM(arena, "summary", trace).output);
    assert_near(json_number_at(RUN_PROGRAM_JSON(arena, trace, trace), "ratio"), 1, 0);
    const struct program_result piped = program_run(arena, &(struct program_setup){.input_path = trace},
                                                    (const char *const[]){"-", "--format=json", NULL});
    assert_int_equal(json_number_at(program_json(arena, piped), "kernel_time_ns"), 100000);
}

static void fail_above_sets_the_status_and_still_reports(struct arena *arena)
{
    const char *directory = harness_directory(arena);
    const char *a = kernel_trace(arena, directory, "a.json", 100);
    const char *b = kernel_trace(arena, directory, "b.json", 105);
    assert_int_equal(RUN_PROGRAM(arena, "compare", "analyze", a, b, "--fail-above", "5").status, 0);
    assert_int_equal(RUN_PROGRAM(arena, "compare", "analyze", b, a, "--fail-above", "0").status, 0);
    const struct program_result slower = RUN_PROGRAM(arena, "compare", "analyze", a, b, "--fail-above", "4.9%");
    assert_int_equal(slower.status, 1);
    assert_contains(slower.errors, "5.00%");
    assert_contains(slower.output, "gemm");
    assert_lacks(slower.errors, "unrelated");
    const struct program_result unrelated =
        RUN_PROGRAM(arena, "compare", "analyze", "samples/xla/lstm-fused.xplane.pb", a, "--fail-above", "5");
    assert_int_equal(unrelated.status, 2);
    assert_contains(unrelated.errors, "cannot judge, as the runs are unrelated");
    assert_contains(unrelated.output, "CANNOT JUDGE");
}

static void each_side_has_its_own_range(struct arena *arena)
{
    const char *trace = kernel_trace(arena, harness_directory(arena), "a.json", 100);
    const cJSON *json =
        RUN_PROGRAM_JSON(arena, "compare", "analyze", trace, trace, "--range", "..40us", "--range-b", "..80us");
    assert_near(json_number_at(json, "ratio"), 2, 1e-9);
}

static void what_a_filter_cannot_do_is_a_warning(struct arena *arena)
{
    const char *trace = kernel_trace(arena, harness_directory(arena), "a.json", 100);
    const struct program_result result =
        RUN_PROGRAM(arena, "kernels", trace, "--filter", "program_id=1", "--filter", "step=9", "--format", "json");
    assert_contains(result.errors, "'program_id=1' is ignored");
    assert_string_equal(json_text_at(program_json(arena, result), "warnings.0.code"), "empty_selection");
    assert_string_equal(json_text_at(program_json(arena, result), "warnings.1.code"), "ignored_term");
}

static void totals_take_the_terms_that_they_can_answer(struct arena *arena)
{
    const char *totals =
        harness_write_file(arena, harness_directory(arena), "results.stats.csv",
                           BYTES("\"Name\",\"Calls\",\"TotalDurationNs\",\"AverageNs\",\"Percentage\"\n"
                                 "\"sgemm\",2,300,150,75.0\n\"softmax\",1,100,100,25.0\n"));
    const cJSON *json = RUN_PROGRAM_JSON(arena, "kernels", totals, "--filter", "!class=gemm dur>1s");
    assert_int_equal(cJSON_GetArraySize(json_at(json, "rows")), 1);
    assert_int_equal(json_number_at(json, "rows.0.total_ns"), 100);
    assert_contains(RUN_PROGRAM(arena, "kernels", totals, "--filter", "dur>1s").errors, "'dur>1s' is ignored");
}

static void an_input_is_never_written_over(struct arena *arena)
{
    const char *directory = harness_directory(arena);
    const char *elsewhere = harness_directory(arena);
    const char *trace = kernel_trace(arena, directory, "a.json", 100);
    const struct bytes content = harness_read_file(arena, trace);
    const char *soft = arena_format(arena, "%s/soft.json", elsewhere);
    const char *hard = arena_format(arena, "%s/hard.json", elsewhere);
    assert_int_equal(symlink(trace, soft) | link(trace, hard), 0);
    const char *const pairs[][2] = {{trace, trace}, {trace, soft},      {soft, trace},
                                    {trace, hard},  {directory, trace}, {elsewhere, trace}};
    for (size_t index = 0; index < COUNT_OF(pairs); index++) {
        assert_refused(RUN_PROGRAM(arena, "summary", pairs[index][0], "-o", pairs[index][1]), "will not write over");
    }
    assert_refused(program_run(arena, &(struct program_setup){.input_path = trace},
                               (const char *const[]){"export", "-", "-o", trace, NULL}),
                   "will not write over");
    assert_true(bytes_equal(harness_read_file(arena, trace), content));
    const char *earlier = harness_write_file(arena, directory, "report.txt", BYTES("old"));
    assert_int_equal(RUN_PROGRAM(arena, "summary", directory, "-o", earlier).status, 0);
    assert_true(bytes_starts_with(harness_read_file(arena, earlier), "Summary"));
}

static void a_failed_write_leaves_the_old_file_and_nothing_else(struct arena *arena)
{
    const char *directory = harness_directory(arena);
    const char *path = harness_write_file(arena, directory, "events.csv", BYTES("old"));
    const char *const arguments[] = {"events", eager, "-o", path, NULL};
    assert_refused(program_run(arena, &(struct program_setup){.file_size_limit = 4096}, arguments),
                   "events.csv: cannot write");
    assert_true(bytes_is(harness_read_file(arena, path), "old"));
    glob_t leftovers;
    assert_int_equal(glob(arena_format(arena, "%s/.kernav*", directory), 0, NULL, &leftovers), GLOB_NOMATCH);

    struct stat status;
    assert_int_equal(chmod(path, 0600), 0);
    assert_int_equal(program_run(arena, &(struct program_setup){0}, arguments).status, 0);
    assert_contains(arena_copy(arena, harness_read_file(arena, path)), "duration_ns,");
    assert_true(stat(path, &status) == 0 && (status.st_mode & 0777) == 0600);
    assert_refused(program_run(arena, &(struct program_setup){.output_path = "/dev/full"},
                               (const char *const[]){"summary", eager, NULL}),
                   "stdout: cannot write");
}

static void gaps_and_steps_take_a_duration_and_warn_of_other_terms(struct arena *arena)
{
    const char *trace = harness_write_file(
        arena, harness_directory(arena), "a.json",
        chrome_text(
            arena,
            "[{'ph':'X','cat':'kernel','name':'a','ts':1,'dur':1},{'ph':'X','cat':'kernel','name':'b','ts':5,'dur':1},"
            "{'ph':'X','cat':'kernel','name':'c','ts':56,'dur':1}]"));
    const cJSON *json = RUN_PROGRAM_JSON(arena, "gaps", trace, "--filter", "dur>10us device=0");
    assert_int_equal(cJSON_GetArraySize(json_at(json, "rows")), 1);
    assert_int_equal(json_number_at(json, "rows.0.duration_ns"), 50000);
    assert_int_equal(json_number_at(json, "idle_ns"), 53000);
    assert_int_equal(cJSON_GetArraySize(json_at(json, "warnings")), 0);
    assert_contains(RUN_PROGRAM(arena, "steps", trace, "--filter", "class=gemm").errors, "'class=gemm' is ignored");
}

static void every_view_that_is_a_report_is_printed_by_its_full_name(struct arena *arena)
{
    const char *directory = harness_directory(arena);
    const char *a = kernel_trace(arena, directory, "a.json", 100);
    const char *b = kernel_trace(arena, directory, "b.json", 150);
    const char *analysis = RUN_PROGRAM(arena, a, b).output;
    for (const struct view_entry *entry = registry; entry < registry + registry_count; entry++) {
        if (entry->compare || entry->needs_two_traces) {
            const struct program_result result = RUN_PROGRAM(arena, a, b, "--view", entry->id);
            const struct program_result named = RUN_PROGRAM(arena, "compare", "layers", a, b, "--view", entry->id);
            assert_int_equal(result.status, named.status);
            assert_lacks(result.errors, "--view");
            assert_string_equal(result.output, named.output);
            assert_int_equal(strcmp(result.output, analysis) == 0, strcmp(entry->id, "compare.summary") == 0);
        }
    }
    assert_contains(RUN_PROGRAM(arena, "compare", "analyze", a, b, "--view", "host").output, "Host · A a.json");
    assert_string_equal(RUN_PROGRAM(arena, a, "--view", "gaps").output, RUN_PROGRAM(arena, "gaps", a).output);
    assert_int_equal(RUN_PROGRAM(arena, "compare", "analyze", a, b, "--view=host", "--fail-above=5").status, 1);
    assert_refused(RUN_PROGRAM(arena, "compare", "analyze", a, b, "--view=memory.both", "--fail-above=5"), "gate");
    assert_string_equal(RUN_PROGRAM(arena, a, "--view", "timeline").output, RUN_PROGRAM(arena, "summary", a).output);
    assert_string_equal(RUN_PROGRAM(arena, a, b, "--view", "kernels").output, RUN_PROGRAM(arena, a, b).output);
    assert_refused(RUN_PROGRAM(arena, "compare", "analyze", a, b, "--view", "compare.timelines"), "only the viewer");
    assert_refused(RUN_PROGRAM(arena, "summary", a, "--view", "compare.host"), "two traces");
    assert_refused(RUN_PROGRAM(arena, "compare", "runs", a, b, b, "--view", "compare.host"), "two traces");
    assert_refused(RUN_PROGRAM(arena, "compare", "analyze", a, b, "--view", "kernels.table"), "one trace");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(bad_usage_is_one_line_that_says_what_to_do),
        TEST(every_command_has_help_and_every_format),
        TEST(without_a_terminal_the_viewer_gives_a_report),
        TEST(fail_above_sets_the_status_and_still_reports),
        TEST(each_side_has_its_own_range),
        TEST(what_a_filter_cannot_do_is_a_warning),
        TEST(totals_take_the_terms_that_they_can_answer),
        TEST(an_input_is_never_written_over),
        TEST(a_failed_write_leaves_the_old_file_and_nothing_else),
        TEST(gaps_and_steps_take_a_duration_and_warn_of_other_terms),
        TEST(every_view_that_is_a_report_is_printed_by_its_full_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
