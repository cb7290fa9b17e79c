/* The gates and `compare runs`, from the command line to the exit status. */
#include "base/text.h"
#include "tests/support/harness.h"
#include "tests/support/program.h"
#include "tests/support/run_files.h"

static const char eager[] = "samples/gpu/synthetic-eager.json.gz";

static const char *run_of(struct arena *arena, const char *directory, const char *name, int extra_step_us)
{
    return run_files_write_rank(arena, directory, name, (struct synthetic_rank){.extra_step_us = extra_step_us});
}

static const cJSON *json_of(struct arena *arena, struct program_result result, int status)
{
    assert_int_equal(result.status, status);
    result.status = 0;
    return program_json(arena, result);
}

static void the_worst_gate_decides_and_the_report_is_still_written(struct arena *arena)
{
    const cJSON *json = RUN_PROGRAM_JSON(arena, "compare", "analyze", eager, eager, "--fail-above", "5",
                                         "--fail-above-memory", "0", "--fail-above=1%:class=gemm");
    assert_string_equal(json_text_at(json, "gates.1.name"), "class=gemm");
    assert_true(cJSON_IsTrue(json_at(json, "gates.2.passed")));

    const struct program_result failed = RUN_PROGRAM(arena, "compare", "analyze", eager, eager, "--fail-above",
                                                     "-1:class=gemm", "--fail-above", "5", "--format", "json");
    assert_true(cJSON_IsFalse(json_at(json_of(arena, failed, 1), "gates.0.passed")));
    assert_contains(failed.errors, "past --fail-above -1:class=gemm");

    const struct program_result unjudged = RUN_PROGRAM(arena, "compare", "analyze", eager, eager, "--fail-above", "-1",
                                                       "--fail-above", "5:aten::absent", "--format", "json");
    assert_true(cJSON_IsNull(json_at(json_of(arena, unjudged, 2), "gates.1.passed")));
    assert_contains(unjudged.errors, "5:aten::absent cannot judge, as the filter matches no kernel in either run");
}

static void a_gate_that_would_judge_something_else_is_refused(struct arena *arena)
{
    static const char *const cases[][3] = {{"--fail-above", "5:", "is empty"},
                                           {"--fail-above", "5:delta>1ms", "column"},
                                           {"--fail-above", ":gemm", "percentage"},
                                           {"--fail-above", "5:clas=gemm", "did you mean"},
                                           {"--fail-above-memory", "5:gemm", "percentage"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const struct program_result result =
            RUN_PROGRAM(arena, "compare", "analyze", eager, eager, cases[i][0], cases[i][1]);
        assert_int_equal(result.status, 2);
        assert_contains(result.errors, cases[i][2]);
    }
}

static const char *job_of(struct arena *arena, int rank_count, int world_size)
{
    const char *directory = harness_directory(arena);
    for (int rank = 0; rank < rank_count; rank++) {
        run_files_write_rank(arena, directory, arena_format(arena, "rank%d.json", rank),
                             (struct synthetic_rank){rank, world_size, .device = rank});
    }
    return directory;
}

static void a_job_that_lacks_ranks_is_judged_only_when_they_are_chosen(struct arena *arena)
{
    const char *whole = job_of(arena, 3, 3);
    const char *part = job_of(arena, 2, 3);
    const struct program_result result = RUN_PROGRAM(arena, "compare", "analyze", whole, part, "--fail-above", "5");
    assert_int_equal(result.status, 2);
    assert_contains(result.errors, "B has 2 of its job's ranks and A has 3");
    assert_int_equal(RUN_PROGRAM(arena, "compare", "analyze", whole, part, "--fail-above=5", "--ranks=0-1").status, 0);
    assert_int_equal(RUN_PROGRAM(arena, "compare", "analyze", whole, job_of(arena, 2, 2), "--fail-above=5").status, 0);
}

static void a_device_of_a_job_is_judged_by_the_steps_of_its_rank(struct arena *arena)
{
    const char *even = job_of(arena, 2, 2);
    const char *uneven = job_of(arena, 1, 2);
    run_files_write_rank(arena, uneven, "rank1.json",
                         (struct synthetic_rank){1, 2, .extra_step_us = 5000, .device = 1});
    assert_int_equal(RUN_PROGRAM(arena, "compare", "analyze", even, uneven, "--fail-above=5:device=0").status, 0);
    assert_int_equal(RUN_PROGRAM(arena, "compare", "analyze", even, uneven, "--fail-above=5:device=1").status, 1);
}

static void a_run_that_is_unreadable_or_unrelated_does_not_stop_the_others(struct arena *arena)
{
    const char *directory = harness_directory(arena);
    const char *base = run_of(arena, directory, "base.json", 0);
    const char *empty = run_files_write(arena, directory, "empty.json", BYTES(""));
    const char *slow = run_of(arena, directory, "slow.json", 5000);
    const cJSON *json =
        RUN_PROGRAM_JSON(arena, "compare", "runs", base, empty, "samples/xla/lstm-fused.xplane.pb", slow);
    assert_string_equal(json_text_at(json, "runs.1.outcome"), "unreadable");
    assert_string_equal(json_text_at(json, "runs.2.outcome"), "unrelated");
    assert_string_equal(json_text_at(json, "runs.3.outcome"), "slower");
    assert_true(cJSON_IsNull(json_at(json, "rows.0.times_ns.1")));
    assert_true(json_number_at(json, "rows.0.times_ns.3") > 0);
    assert_contains(json_text_at(json, "warnings.0.message"), "empty.json");

    assert_int_equal(RUN_PROGRAM(arena, "compare", "runs", base, base, "--fail-above", "5").status, 0);
    assert_int_equal(RUN_PROGRAM(arena, "compare", "runs", base, slow, base, "--fail-above", "5").status, 1);
    assert_int_equal(RUN_PROGRAM(arena, "compare", "runs", base, empty, base, "--fail-above", "5").status, 2);
    assert_int_equal(RUN_PROGRAM(arena, "compare", "runs", empty, base).status, 2);
    assert_int_equal(RUN_PROGRAM(arena, "compare", "runs", base, base, base, slow, "-o", slow).status, 2);
}

static void ten_runs_fit_80_columns_and_the_memory_of_two(struct arena *arena)
{
    char *limit = NULL;
    for (int mib = 1; !limit; mib++) {
        limit = arena_format(arena, "--max-memory=%dMiB", mib);
        const struct program_result pair = RUN_PROGRAM(arena, "compare", "runs", eager, eager, limit, "--threads=1");
        limit = pair.status == 0 && !*pair.errors ? arena_format(arena, "--max-memory=%dMiB", mib + 1) : NULL;
        assert_true(mib < 64);
    }
    const struct program_result result = RUN_PROGRAM(arena, "compare", "runs", eager, eager, eager, eager, eager, eager,
                                                     eager, eager, eager, eager, eager, limit, "--threads=1");
    assert_string_equal(result.errors, "");
    assert_contains(result.output, "#10");
    for (const char *line = result.output; *line; line += strcspn(line, "\n") + 1) {
        assert_true(text_width((struct bytes){line, strcspn(line, "\n")}) <= 80);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(the_worst_gate_decides_and_the_report_is_still_written),
        TEST(a_gate_that_would_judge_something_else_is_refused),
        TEST(a_job_that_lacks_ranks_is_judged_only_when_they_are_chosen),
        TEST(a_device_of_a_job_is_judged_by_the_steps_of_its_rank),
        TEST(a_run_that_is_unreadable_or_unrelated_does_not_stop_the_others),
        TEST(ten_runs_fit_80_columns_and_the_memory_of_two),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
