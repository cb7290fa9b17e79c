#include "tests/support/findings.h"

static void queue(struct simulation *simulation, int count, const char *call, bool unrecorded)
{
    for (int kernel = 0; kernel < count; kernel++) {
        simulation_queue(simulation, (struct simulated_work){SIMULATED_GEMM, MILLISECONDS(1), .unrecorded = unrecorded,
                                                             .call = call});
    }
}

static void run_rounds(struct simulation *simulation, int count)
{
    for (int round = 0; round < count; round++) {
        queue(simulation, 4, NULL, false);
        simulation_synchronize(simulation);
    }
}

static struct simulation *after_some_work(struct arena *arena)
{
    struct simulation *simulation = simulation_start(arena, DEVICE_GPU);
    run_rounds(simulation, 2);
    return simulation;
}

/* `code` is NULL for none. */
static const struct trace *assert_warning(struct simulation *simulation, const char *code)
{
    const struct trace *trace = simulation_finish(simulation);
    assert_int_equal(trace->warning_count, code != NULL);
    if (code) {
        assert_string_equal(trace->warnings[0].code, code);
    }
    return trace;
}

static void assert_not_blamed(struct arena *arena, const struct trace *trace, const char *cause)
{
    const struct table *gaps = report_main_table(simulation_report_in(arena, &gaps_analysis, trace, "", RANGE_ALL));
    assert_string_equal(reporting_cell(gaps, "cause", 0).text, cause);
    const struct report *summary = simulation_report_in(arena, &summary_analysis, trace, "", RANGE_ALL);
    assert_int_equal(report_find_table(summary, "findings")->row_count, 0);
}

static void kernels_that_are_lost_in_the_middle(struct arena *arena)
{
    struct simulation *simulation = after_some_work(arena);
    queue(simulation, 4, NULL, true);
    simulation_synchronize(simulation);
    run_rounds(simulation, 2);
    const struct trace *trace = assert_warning(simulation, "lost_kernels");
    assert_int_equal(trace->lost_launches.count, 4);
    assert_true(warning_types[trace->warnings[0].kind].loses_data);
    assert_not_blamed(arena, trace, "lost records");
}

static void kernels_that_stop_while_the_host_goes_on(struct arena *arena)
{
    struct simulation *simulation = after_some_work(arena);
    for (int round = 0; round < 4; round++) {
        queue(simulation, 4, NULL, true);
        simulation_synchronize(simulation);
    }
    assert_warning(simulation, "lost_kernels");
}

static void launches_at_the_end_are_normal(struct arena *arena)
{
    struct simulation *simulation = after_some_work(arena);
    queue(simulation, 4, NULL, false);
    queue(simulation, 20, NULL, true);
    simulation_queue(simulation, (struct simulated_work){"elsewhere", MICROSECONDS(5), .stream = 1});
    simulation_synchronize(simulation);
    assert_warning(simulation, NULL);
}

static void captured_launches_are_normal(struct arena *arena)
{
    for (int has_beginning = 0; has_beginning < 2; has_beginning++) {
        struct simulation *simulation = after_some_work(arena);
        simulation_call(simulation, has_beginning ? "cudaStreamBeginCapture" : "cudaGetDevice", MICROSECONDS(2));
        for (int kernel = 0; kernel < 10; kernel++) {
            simulation_call(simulation, "cudaLaunchKernel", MICROSECONDS(2));
        }
        simulation_call(simulation, "cudaStreamEndCapture", MICROSECONDS(2));
        run_rounds(simulation, 2);
        assert_warning(simulation, NULL);
    }
}

static void a_lone_launch_counts_only_if_the_host_waits_for_it(struct arena *arena)
{
    for (int runs = 0; runs < 2; runs++) {
        struct simulation *simulation = after_some_work(arena);
        simulation_queue(simulation, (struct simulated_work){"lone", runs * MILLISECONDS(1), .unrecorded = true});
        simulation_synchronize(simulation);
        run_rounds(simulation, 2);
        assert_warning(simulation, runs ? "lost_kernels" : NULL);
    }
}

static void graphs_without_kernels(struct arena *arena)
{
    for (int only_unlinked = 0; only_unlinked < 2; only_unlinked++) {
        struct simulation *simulation = after_some_work(arena);
        simulation_call(simulation, "cudaGraphLaunch", MICROSECONDS(20));
        simulation_queue(simulation, (struct simulated_work){SIMULATED_GEMM, MILLISECONDS(5), .unlaunched = true,
                                                             .unrecorded = !only_unlinked});
        simulation_synchronize(simulation);
        run_rounds(simulation, 2);
        assert_warning(simulation, only_unlinked ? NULL : "empty_graphs");
    }
}

static void a_stream_that_holds_work_back(struct arena *arena)
{
    struct simulation *simulation = after_some_work(arena);
    simulation->stream_free[0] += MILLISECONDS(200);
    run_rounds(simulation, 1);
    const struct trace *trace = assert_warning(simulation, "held_back");
    assert_false(warning_types[trace->warnings[0].kind].loses_data);
    assert_not_blamed(arena, trace, "held back");

    /* The step before the recording is still running. */
    simulation = simulation_start(arena, DEVICE_GPU);
    simulation->stream_free[0] = MILLISECONDS(4);
    run_rounds(simulation, 2);
    assert_warning(simulation, NULL);
}

static void a_job_warns_once_for_each_rank(struct arena *arena)
{
    struct trace *parts[2];
    for (int rank = 0; rank < 2; rank++) {
        struct simulation *simulation = after_some_work(arena);
        builder_facts(simulation->builder)->rank = rank;
        queue(simulation, 4, NULL, true);
        simulation_synchronize(simulation);
        run_rounds(simulation, 4);
        parts[rank] = simulation_finish(simulation);
    }
    const struct trace *job = simulation_join(arena, parts, 2);
    assert_int_equal(job->warnings[0].count, 2);
    assert_int_equal(job->lost_launches.count, 8);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(kernels_that_are_lost_in_the_middle),
        TEST(kernels_that_stop_while_the_host_goes_on),
        TEST(launches_at_the_end_are_normal),
        TEST(captured_launches_are_normal),
        TEST(a_lone_launch_counts_only_if_the_host_waits_for_it),
        TEST(graphs_without_kernels),
        TEST(a_stream_that_holds_work_back),
        TEST(a_job_warns_once_for_each_rank),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
