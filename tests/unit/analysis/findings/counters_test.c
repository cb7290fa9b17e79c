#include "tests/support/counted.h"
#include "tests/support/harness.h"
#include "tests/support/reports.h"

static const struct table *findings_of(struct arena *arena, const struct trace *trace)
{
    return report_find_table(ASK(arena, summary_analysis, trace, 0), "findings");
}

static size_t row_of_code(const struct table *findings, const char *code)
{
    size_t row = 0;
    while (row < findings->row_count && strcmp(reporting_cell(findings, "code", row).text, code) != 0) {
        row++;
    }
    return row;
}

struct case_of_finding {
    const char *code;
    const char *launch; /* of 1,000,000 ns */
    double impact_ns;
    const char *words; /* in its evidence or its advice */
    const char *near_misses[3];
};

static const struct case_of_finding cases[] = {
    {"uncoalesced_access", "sectors=100 ideal=80", 200000, "20.0%", {"sectors=100 ideal=86", "sectors=0 ideal=0"}},
    {"bank_conflicts",
     "conflicts=500000 passes=1000000 cores=10 hz=1e9",
     500000,
     "Pad",
     {"conflicts=9 passes=100", "conflicts=50 passes=100 cores=10 hz=1e9"}},
    {"divergence", "active=16", 500000, "16 of a warp's 32", {"active=24"}},
    {"divergence", "active=16 threads=16", 500000, "a multiple of 32", {"active=24 threads=48"}},
    {"register_spills", "local=50 global=50 memory=80", 400000, "local arrays", {"local=24 global=76 memory=80"}},
    {"small_grid", "blocks=20 cores=80", 750000, "20 blocks on 80", {"blocks=80 cores=80", "blocks=20"}},
    {"low_occupancy",
     "possible=25 compute=30 memory=10 by_registers=4 by_shared=2",
     500000,
     "by shared memory",
     {"possible=51 compute=30 memory=10", "possible=25 compute=61 memory=10",
      "possible=25 compute=30 memory=10 waves=0.9"}},
    {"cache_bound",
     "l1=90 lsu=90 compute=90 issue=18 dram=5",
     800000,
     "Tile",
     {"l1=90 lsu=90 compute=90 issue=18 dram=70", "l1=79 lsu=79 compute=79 issue=18 dram=5",
      "l1=90 lsu=90 compute=90 issue=18 dram=5 conflicts=50 passes=100"}},
    {"scattered_access",
     "l1=90 lsu=9 compute=9 dram=5",
     900000,
     "neighbouring",
     {"l1=90 lsu=30 compute=30 dram=5", "l1=90 lsu=9 compute=9 dram=5 sectors=100 ideal=100"}},
};

static const struct table *findings_of_launch(struct arena *arena, const char *launch)
{
    return findings_of(arena, COUNTED(arena, arena_format(arena, "suspect|ns=1000000 %s", launch)));
}

static void each_finding_has_its_kernel_its_stake_and_a_near_miss(struct arena *arena)
{
    for (const struct case_of_finding *test = cases; test < cases + COUNT_OF(cases); test++) {
        const struct table *findings = findings_of_launch(arena, test->launch);
        const size_t row = row_of_code(findings, test->code);
        assert_true(row < findings->row_count);
        const char *evidence = reporting_cell(findings, "evidence", row).text;
        assert_contains(evidence, "suspect");
        assert_contains(arena_format(arena, "%s %s", evidence, reporting_cell(findings, "advice", row).text),
                        test->words);
        assert_near(cell_number(reporting_cell(findings, "impact", row)), test->impact_ns, 1);
        for (size_t miss = 0; miss < COUNT_OF(test->near_misses) && test->near_misses[miss]; miss++) {
            findings = findings_of_launch(arena, test->near_misses[miss]);
            assert_int_equal(row_of_code(findings, test->code), findings->row_count);
        }
    }
}

static void only_the_launches_that_have_a_problem_are_at_stake(struct arena *arena)
{
    const struct table *findings =
        findings_of(arena, COUNTED(arena, "a|ns=900000 blocks=800 cores=80", "a|ns=400000 blocks=40 cores=80",
                                   "b|ns=100000 blocks=40 cores=80"));
    const size_t row = row_of_code(findings, "small_grid");
    assert_near(cell_number(reporting_cell(findings, "impact", row)), 250000, 1);
    assert_contains(reporting_cell(findings, "evidence", row).text,
                    "a runs 40 blocks on 80 multiprocessors. It accounts for 80.0%");
}

static void a_collective_may_have_a_small_grid(struct arena *arena)
{
    const struct table *findings =
        findings_of(arena, COUNTED(arena, "ncclDevKernel_AllReduce_Sum_f32|ns=1000000 blocks=8 cores=80"));
    assert_int_equal(row_of_code(findings, "small_grid"), findings->row_count);
}

static void a_launch_without_a_time_is_judged_too(struct arena *arena)
{
    const struct table *findings = findings_of(arena, COUNTED(arena, "a|conflicts=50 passes=100"));
    assert_int_equal(row_of_code(findings, "bank_conflicts"), 0);
    assert_int_equal(reporting_cell(findings, "impact", 0).type, CELL_UNKNOWN);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(each_finding_has_its_kernel_its_stake_and_a_near_miss),
        TEST(only_the_launches_that_have_a_problem_are_at_stake),
        TEST(a_collective_may_have_a_small_grid),
        TEST(a_launch_without_a_time_is_judged_too),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
