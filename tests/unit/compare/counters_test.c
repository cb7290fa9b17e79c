#include "compare/compare.h"
#include "tests/support/counted.h"
#include "tests/support/harness.h"
#include "tests/support/program.h"
#include "tests/support/reports.h"

static const char *explanation_of_versions(struct arena *arena, const char *before, const char *after)
{
    const struct trace *trace =
        COUNTED(arena, arena_format(arena, "before|%s", before), arena_format(arena, "after|%s", after));
    return reports_text(ASK_TABLE(arena, counter_versions_analysis, trace, 0), "after", "explanation");
}

static void a_change_in_time_is_put_down_to_work_use_or_clock(struct arena *arena)
{
    static const char *const cases[][3] = {
        {"ns=2000 compute=9 memory=80 dram=80 bytes=2048", "ns=1000 compute=18 memory=80 dram=80 bytes=1024",
         "2.00× as fast. It gives DRAM 50% less work: traffic 2.00 KiB → 1.00 KiB."},
        {"ns=1000 compute=80 memory=9 issue=80 blocks=160 cores=80",
         "ns=2000 compute=40 memory=5 issue=40 blocks=40 cores=80",
         "2.00× as slow. It keeps instruction issue less busy (80.0% → 40.0%): 160 → 40 blocks for 80 "
         "multiprocessors."},
        {"ns=1500 compute=80 memory=9 issue=80 hz=1e9", "ns=1000 compute=80 memory=9 issue=80 hz=15e8",
         "1.50× as fast. It ran at a higher clock (1,000 → 1,500 MHz)."},
        {"ns=4000 compute=90 memory=20 fp64=90 dram=20", "ns=1000 compute=10 memory=80 fp64=0 dram=80",
         "FP64 units 100% less work. But it keeps the FP64 units less busy (90.0% → 0%): the limit is now DRAM"},
        {"ns=1000 compute=80 memory=9", "ns=1020 compute=40 memory=9", "the same, within the noise"},
        {"ns=2000 compute=9 memory=10", "ns=1000 compute=9 memory=10", "a hint only"},
        {"ns=2000 compute=9 memory=80 dram=80", "ns=1000 compute=9", "so the cause is unknown"},
        {"ns=2000 conflicts=90 passes=100", "ns=1000 conflicts=0 passes=10", "conflicted passes 90.0% → 0%"},
        {"ns=2000 compute=80 memory=9 cores=80", "ns=1000 compute=80 memory=9 cores=132", "on another GPU"},
        {"ns=2000", "compute=5", "not timed"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_contains(explanation_of_versions(arena, cases[i][0], cases[i][1]), cases[i][2]);
    }
}

static void kernels_pair_by_name_and_then_by_function(struct arena *arena)
{
    const struct trace *a = COUNTED(arena, "void tile<16>(float *)|ns=4000", "same|ns=2000", "gone|ns=1000");
    const struct trace *b = COUNTED(arena, "same|ns=3000", "void tile<32>(float *, int)|ns=1000", "added|ns=1000");
    const struct question whole = {0};
    const struct report *report = compare_counters_report(
        arena, compare_scopes(arena, reports_scope(arena, a, &whole), reports_scope(arena, b, &whole), METHOD_HYBRID),
        &(struct compare_options){0});
    const struct table *pairs = report_find_table(report, "kernels");
    assert_int_equal(pairs->row_count, 2);
    assert_near(cell_number(reporting_cell(pairs, "ratio", 0)), 0.25, 0);
    assert_near(reports_number(pairs, "same", "ratio"), 1.5, 0);
    assert_contains(reports_prose(arena, report), "Only in A: gone.\nOnly in B: added.");
}

static void two_kernels_of_one_report_are_compared(struct arena *arena)
{
    const cJSON *json = RUN_PROGRAM_JSON(arena, "compare", "counters", COUNTED_SAMPLE, COUNTED_SAMPLE, "--filter-a",
                                         "naive", "--filter-b", "coalesced");
    assert_string_equal(json_text_at(json, "rows.0.metric"), "mean_ns");
    assert_near(json_number_at(json, "rows.0.ratio"), 1350.0 / 9600, 1e-4);
    assert_string_equal(json_text_at(json, "rows.1.metric"), "excess_sectors_percent");
    assert_true(cJSON_IsTrue(json_at(json, "rows.1.explains")));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_change_in_time_is_put_down_to_work_use_or_clock),
        TEST(kernels_pair_by_name_and_then_by_function),
        TEST(two_kernels_of_one_report_are_compared),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
