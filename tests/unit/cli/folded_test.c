/* The export of folded stacks, and the flame graph as a report, from the command line. */
#include "tests/support/harness.h"
#include "tests/support/program.h"

#define SMALL "tests/screen/synthetic-gpu.json"

static void the_format_comes_from_the_option_or_the_name(struct arena *arena)
{
    const char *folded = RUN_PROGRAM(arena, "export", SMALL, "--format", "folded").output;
    assert_contains(folded, "aten::mm;gemm bf16 128x256x64 1200000\n");
    const char *path = arena_format(arena, "%s/stacks.FOLDED", harness_directory(arena));
    assert_int_equal(RUN_PROGRAM(arena, "export", SMALL, "-o", path).status, 0);
    assert_true(bytes_is(harness_read_file(arena, path), folded));
    assert_contains(RUN_PROGRAM(arena, "export", SMALL, "--format", "json").output, "traceEvents");
}

static void mistakes_and_empty_scopes_are_told(struct arena *arena)
{
    assert_contains(RUN_PROGRAM(arena, "export", SMALL, "--format", "csv").errors, "it takes json or folded");
    assert_contains(RUN_PROGRAM(arena, "export", SMALL, "--group-by", "all").errors, "add --format folded");
    assert_int_equal(RUN_PROGRAM(arena, "kernels", SMALL, "--format", "folded").status, 2);
    const char *path = arena_format(arena, "%s/stacks.folded", harness_directory(arena));
    assert_contains(RUN_PROGRAM(arena, "ops", SMALL, "--view", "flame", "-o", path).errors, "by kernav export");
    const struct program_result empty =
        RUN_PROGRAM(arena, "export", SMALL, "--format", "folded", "--filter", "nothing");
    assert_int_equal(empty.status, 0);
    assert_string_equal(empty.output, "");
    assert_contains(empty.errors, "No device time passes the filter");
}

static void graph_replays_borrow_their_stacks(struct arena *arena)
{
    const char *replay = "tests/data/layers/replay-batch-3-and-13.json.gz";
    assert_lacks(RUN_PROGRAM(arena, "export", replay, "--format", "folded").output, "aten::mm;");
    assert_contains(
        RUN_PROGRAM(arena, "export", replay, "--format", "folded", "--with", "tests/data/layers/capture-batch-*")
            .output,
        "\ndecode step;aten::gelu;gelu_kernel ");
}

static void the_report_has_a_picture_for_people_and_rows_for_scripts(struct arena *arena)
{
    assert_contains(RUN_PROGRAM(arena, "ops", SMALL, "--view", "flame").output, "\n▏all ──");
    assert_contains(RUN_PROGRAM(arena, "ops", SMALL, "--view", "flame", "--format", "html").output,
                    "class=\"frame\">all</text>");
    assert_contains(RUN_PROGRAM(arena, "ops", SMALL, "--view", "flame", "--format", "csv").output,
                    "total_ns,share_percent,self_ns");
    const cJSON *flame = RUN_PROGRAM_JSON(arena, "ops", SMALL, "--view", "flame", "--filter", "kind=kernel");
    assert_string_equal(json_text_at(flame, "weight"), "device");
    assert_true(json_number_at(flame, "total_ns") > 0);
    assert_int_equal(json_number_at(flame, "total_ns"),
                     json_number_at(RUN_PROGRAM_JSON(arena, "summary", SMALL), "kernel_time_ns"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(the_format_comes_from_the_option_or_the_name),
        TEST(mistakes_and_empty_scopes_are_told),
        TEST(graph_replays_borrow_their_stacks),
        TEST(the_report_has_a_picture_for_people_and_rows_for_scripts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
