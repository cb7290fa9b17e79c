#include "compare/run_table.h"
#include "tests/support/comparing.h"
#include "tests/support/harness.h"
#include "tests/support/reports.h"

/* Each run is freed once it is in the table. The scripts are the runs' paths too. */
static const struct report *tabulate(struct arena *arena, const char *const *scripts, size_t count)
{
    const struct scope *base = scope_create(arena, comparing_trace(arena, scripts[0]), NULL, RANGE_ALL);
    struct run_table *table = run_table_create(arena, base, scripts, count);
    for (size_t run = 1; run < count; run++) {
        struct arena *own = arena_create(arena);
        const struct scope *scope = scope_create(own, comparing_trace(own, scripts[run]), NULL, RANGE_ALL);
        run_table_set(table, run, compare_scopes(own, base, scope, METHOD_HYBRID));
        arena_destroy(own);
    }
    return run_table_report(table, &(struct compare_options){0});
}

#define TABULATE(...) \
    tabulate(arena, (const char *const[]){__VA_ARGS__}, sizeof((const char *const[]){__VA_ARGS__}) / sizeof(char *))

static void assert_times(const struct report *report, const char *kernel, const int64_t *expected, uint32_t count)
{
    const struct table *rows = report_main_table(report);
    const struct cell times = comparing_cell(rows, comparing_row(rows, "name", kernel), "times");
    assert_int_equal(times.count, count);
    assert_memory_equal(times.integers, expected, count * sizeof(int64_t));
}

static void a_replaced_kernel_keeps_its_row_and_a_fused_one_gets_its_own(struct arena *arena)
{
    const struct report *report = TABULATE("| norm nvjet_tst:500 add mul gemm", "| norm Cijk_BBS:700 add mul gemm",
                                           "| norm nvjet_tst:500 triton_poi_fused_add_mul_0:50 gemm");
    assert_times(report, "nvjet_tst", (const int64_t[]){500, 700, 500}, 3);
    assert_times(report, "add", (const int64_t[]){100, 100, 0}, 3);
    assert_times(report, "triton_poi_fused_add_mul_0", (const int64_t[]){0, 0, 50}, 3);
    assert_string_equal(comparing_cell(report_find_table(report, "runs"), 1, "remark").text, "gemm +200 ns");
}

static void times_are_per_step_and_unknown_for_a_run_that_has_none(struct arena *arena)
{
    const struct report *report = TABULATE("| gemm:900 | gemm", "| gemm:900 | gemm:200 | gemm:400", "gemm:100");
    assert_times(report, "gemm", (const int64_t[]){100, 300, UNKNOWN}, 3);
    assert_int_equal(comparing_cell(report_find_table(report, "runs"), 1, "step").integer, 300);
    assert_int_equal(comparing_cell(report_find_table(report, "runs"), 2, "step").type, CELL_UNKNOWN);
}

static void a_run_without_prompts_does_not_look_faster(struct arena *arena)
{
    const struct report *report =
        TABULATE("|D8 gemm |P512 flash_fwd:600 gemm:300 |D8 gemm", "|D8 gemm |D8 gemm", "|D8 gemm |D8 gemm:200");
    assert_times(report, "gemm", (const int64_t[]){200, 200, 400}, 3);
    assert_times(report, "flash_fwd", (const int64_t[]){300, UNKNOWN, UNKNOWN}, 3);
    assert_contains(reports_prose(arena, report), "in the kinds of step that both have, where the base has 100 ns");
}

static void a_name_is_as_much_of_the_path_as_tells_the_runs_apart(struct arena *arena)
{
    const struct scope *base = scope_create(arena, comparing_trace(arena, "gemm"), NULL, RANGE_ALL);
    const char *const nights[] = {"/ci/night1/trace.json", "/ci/night12/trace.json"};
    const char *const files[] = {"/ci/old/a.json", "new/b.json"};
    const char *const jobs[] = {"ci/old/", "ci/new/"};
    assert_string_equal(run_table_name(run_table_create(arena, base, nights, 2), 1), "night12/trace.json");
    assert_string_equal(run_table_name(run_table_create(arena, base, files, 2), 0), "a.json");
    assert_string_equal(run_table_name(run_table_create(arena, base, jobs, 2), 1), "new/");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_replaced_kernel_keeps_its_row_and_a_fused_one_gets_its_own),
        TEST(times_are_per_step_and_unknown_for_a_run_that_has_none),
        TEST(a_run_without_prompts_does_not_look_faster),
        TEST(a_name_is_as_much_of_the_path_as_tells_the_runs_apart),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
