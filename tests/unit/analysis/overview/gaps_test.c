#include "analysis/reporting.h"
#include "tests/support/simulation.h"

static struct simulation *after_a_kernel(struct arena *arena, const char *kernel)
{
    struct simulation *simulation = simulation_start(arena, DEVICE_GPU);
    simulation_launch(simulation, kernel, MILLISECONDS(1));
    return simulation;
}

/* Launches one more kernel, and checks the only gap. `host` is NULL where no host slice should be named. */
static void assert_cause(struct simulation *simulation, uint32_t stream, const char *cause, const char *host)
{
    simulation_queue(simulation, (struct simulated_work){"next", MILLISECONDS(1), .stream = stream});
    const struct table *gaps = report_main_table(simulation_report(simulation, &gaps_analysis));
    assert_int_equal(gaps->row_count, 1);
    assert_string_equal(reporting_cell(gaps, "cause", 0).text, cause);
    const struct cell named = reporting_cell(gaps, "host_activity", 0);
    assert_string_equal(named.type == CELL_TEXT ? named.text : "", host ? host : "");
}

static void the_host_activity_gives_the_cause(struct arena *arena)
{
    static const char *const cases[][2] = {
        {"DataLoader.__next__", "data loading"},
        {"cudaMalloc", "allocation"},
        {"backend_compile", "compilation"},
        {"cuModuleLoadDataEx", "compilation"},
        {"block_until_ready", "synchronization"},
        {"Python GC", "garbage collection"},
        {"cudaMemcpy", "host copy"},
        {"Buffer Flush", "profiler"},
        {"tokenize", "late launch"},
    };
    for (size_t index = 0; index < COUNT_OF(cases); index++) {
        struct simulation *simulation = after_a_kernel(arena, SIMULATED_GEMM);
        const slice_id outer = simulation_begin(simulation, KIND_FUNCTION, "main", (struct detail){0});
        simulation_host(simulation, cases[index][0], MILLISECONDS(5));
        simulation_host(simulation, "cudaFree", MILLISECONDS(1));
        simulation_end(simulation, outer);
        assert_cause(simulation, 0, cases[index][1], cases[index][0]);
    }
}

static void a_wait_explains_only_a_gap_of_its_own_size(struct arena *arena)
{
    struct simulation *simulation = after_a_kernel(arena, SIMULATED_GEMM);
    simulation_synchronize(simulation);
    simulation_host(simulation, "log", MILLISECONDS(1));
    assert_cause(simulation, 0, "synchronization", "cudaDeviceSynchronize");

    simulation = after_a_kernel(arena, SIMULATED_GEMM);
    simulation_synchronize(simulation);
    simulation_host(simulation, "log", MILLISECONDS(50));
    assert_cause(simulation, 0, "late launch", "log");
}

static void a_background_loader_is_not_blamed(struct arena *arena)
{
    struct simulation *simulation = after_a_kernel(arena, SIMULATED_GEMM);
    const struct slice_input loading = {
        .track = builder_track(simulation->builder, builder_process_group(simulation->builder, 1), 2),
        .name = simulation_string(simulation, "DataLoader.__next__"),
        .duration = MILLISECONDS(10),
    };
    builder_add_slice(simulation->builder, &loading);
    simulation_host(simulation, "tokenize", MILLISECONDS(5));
    assert_cause(simulation, 0, "late launch", "tokenize");
}

static void python_is_blamed_when_another_thread_launches(struct arena *arena)
{
    struct simulation *simulation = after_a_kernel(arena, SIMULATED_GEMM);
    const uint32_t launcher = simulation->thread;
    simulation->thread = builder_track(simulation->builder, builder_process_group(simulation->builder, 1), 2);
    simulation_host(simulation, "/lib/input.py(7): next_batch", MILLISECONDS(5));
    simulation->thread = launcher;
    assert_cause(simulation, 0, "data loading", "input.py(7): next_batch");
}

/* A second thread feeds a device of its own, and loads data at the same time. */
static void only_the_feeding_thread_is_blamed(struct arena *arena)
{
    for (int64_t process = 1; process <= 2; process++) {
        struct simulation *first = after_a_kernel(arena, SIMULATED_GEMM);
        struct builder *builder = first->builder;
        struct simulation second = {arena, builder, builder_device(builder, DEVICE_GPU, 1),
                                    builder_track(builder, builder_process_group(builder, process), 2),
                                    .launch_count = 100};
        second.streams[0] = builder_track(builder, builder_device_group(builder, second.device), 0);
        simulation_host(&second, "DataLoader.__next__", MILLISECONDS(6));
        simulation_launch(&second, SIMULATED_GEMM, MILLISECONDS(1));
        simulation_host(first, "tokenize", MILLISECONDS(5));
        assert_cause(first, 0, "late launch", "tokenize");
    }
}

static void time_in_the_launch_call_is_no_late_launch(struct arena *arena)
{
    static const char *const cases[][2] = {{"cudaGraphLaunch", "graph launch"},
                                           {"cudaLaunchKernel", "slow launch call"}};
    for (size_t index = 0; index < COUNT_OF(cases); index++) {
        struct simulation *simulation = after_a_kernel(arena, SIMULATED_GEMM);
        simulation_queue(simulation, (struct simulated_work){"slow", MILLISECONDS(1), .launch_ns = MICROSECONDS(1500),
                                                             .call = cases[index][0]});
        assert_cause(simulation, 0, cases[index][1], cases[index][0]);
    }
}

static void queued_work_does_not_blame_the_host(struct arena *arena)
{
    static const struct {
        const char *before;
        uint32_t stream;
        int64_t gap_ns;
        const char *cause;
    } cases[] = {
        {SIMULATED_GEMM, 0, 2000, "turnaround"},       {SIMULATED_GEMM, 1, 2000, "another stream"},
        {SIMULATED_ALL_REDUCE, 1, 2000, "collective"}, {SIMULATED_GEMM, 0, 500000, "unknown"},
        {SIMULATED_GEMM, 0, 2000000, "held back"},
    };
    for (size_t index = 0; index < COUNT_OF(cases); index++) {
        struct simulation *simulation = after_a_kernel(arena, cases[index].before);
        simulation->stream_free[cases[index].stream] = simulation->stream_free[0] + cases[index].gap_ns;
        assert_cause(simulation, cases[index].stream, cases[index].cause, NULL);
    }
}

static void a_recorded_wait_or_program_explains_a_long_gap(struct arena *arena)
{
    static const enum slice_kind kinds[] = {KIND_WAIT, KIND_PROGRAM};
    static const char *const causes[] = {"another stream", "inside a program"};
    for (size_t index = 0; index < COUNT_OF(kinds); index++) {
        struct simulation *simulation = after_a_kernel(arena, SIMULATED_GEMM);
        simulation_queue(simulation,
                         (struct simulated_work){"mark", MILLISECONDS(3), kinds[index], .unlaunched = true});
        assert_cause(simulation, 0, causes[index], NULL);
    }
}

static void gaps_are_ranked_and_grouped(struct arena *arena)
{
    struct simulation *simulation = after_a_kernel(arena, SIMULATED_GEMM);
    static const char *const pauses[] = {"cudaMalloc", "cudaMalloc", "tokenize"};
    for (size_t index = 0; index < COUNT_OF(pauses); index++) {
        simulation_host(simulation, pauses[index], MILLISECONDS(4 + index) - SIMULATED_LAUNCH_NS);
        simulation_launch(simulation, SIMULATED_GEMM, MILLISECONDS(1));
    }
    const struct report *report = simulation_report(simulation, &gaps_analysis);
    const struct table *gaps = report_main_table(report);
    assert_int_equal(simulation_integer(gaps, "duration", 0), MILLISECONDS(5));
    assert_int_equal(range_length(gaps->place(gaps, 0, 0).range), MILLISECONDS(5));
    const struct table *causes = report_find_table(report, "causes");
    assert_string_equal(reporting_cell(causes, "cause", 0).text, "allocation");
    assert_int_equal(simulation_integer(causes, "total", 0), MILLISECONDS(7));
    assert_int_equal(report_main_table(causes->open(causes, 0, arena))->row_count, 2);
}

static const struct report *gap_before_test(struct arena *arena, const char *first_call, bool changes_phase)
{
    struct simulation *simulation = simulation_start(arena, DEVICE_GPU);
    const slice_id epoch = simulation_begin(simulation, KIND_ANNOTATION, "Epoch", (struct detail){0});
    slice_id phase = simulation_begin(simulation, KIND_ANNOTATION, "Train", (struct detail){0});
    simulation_launch(simulation, SIMULATED_GEMM, MILLISECONDS(1));
    simulation_host(simulation, "log", MILLISECONDS(2));
    if (changes_phase) {
        simulation_end(simulation, phase);
        phase = simulation_begin(simulation, KIND_ANNOTATION, "Test", (struct detail){0});
    }
    simulation_host(simulation, first_call, MILLISECONDS(5));
    simulation_host(simulation, "poll", MILLISECONDS(90));
    simulation_launch(simulation, SIMULATED_GEMM, MILLISECONDS(1));
    simulation_end(simulation, phase);
    simulation_end(simulation, epoch);
    return simulation_report(simulation, &gaps_analysis);
}

static void a_gap_is_placed_in_the_program(struct arena *arena)
{
    const struct report *report = gap_before_test(arena, "fork", true);
    assert_string_equal(reporting_cell(report_main_table(report), "annotation", 0).text, "Test");
    assert_contains(reports_prose(arena, report),
                    "\"Train\" ends. \"Test\" begins. The host starts a process, and then spends 90.0 ms in poll.");
    assert_contains(reports_prose(arena, gap_before_test(arena, "forklift", true)),
                    "\"Test\" begins. The host spends 90.0 ms in poll.");
    report = gap_before_test(arena, "read", false);
    assert_string_equal(reporting_cell(report_main_table(report), "annotation", 0).text, "Train");
    assert_lacks(reports_prose(arena, report), "longest gap");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(the_host_activity_gives_the_cause),   TEST(a_wait_explains_only_a_gap_of_its_own_size),
        TEST(a_background_loader_is_not_blamed),   TEST(python_is_blamed_when_another_thread_launches),
        TEST(queued_work_does_not_blame_the_host), TEST(a_recorded_wait_or_program_explains_a_long_gap),
        TEST(only_the_feeding_thread_is_blamed),   TEST(time_in_the_launch_call_is_no_late_launch),
        TEST(gaps_are_ranked_and_grouped),         TEST(a_gap_is_placed_in_the_program),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
