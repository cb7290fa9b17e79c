#include "analysis/reporting.h"
#include "tests/support/simulation.h"
#include "tests/support/sketch.h"

/* Each step loads for 2 ms and computes for 10, but step 2 loads for 8. The profiler opens a last, empty step. */
static const struct trace *training_run(struct arena *arena)
{
    struct simulation *simulation = simulation_start(arena, DEVICE_GPU);
    for (int step = 0; step < 5; step++) {
        const slice_id marker = simulation_begin_step(simulation);
        simulation_host(simulation, "load", MILLISECONDS(step == 2 ? 8 : 2) - MICROSECONDS(5));
        simulation_launch(simulation, SIMULATED_GEMM, MILLISECONDS(10));
        simulation_synchronize(simulation);
        simulation_end(simulation, marker);
    }
    const slice_id stub = simulation_begin_step(simulation);
    simulation_host(simulation, "stop", MICROSECONDS(20));
    simulation_end(simulation, stub);
    return simulation_finish(simulation);
}

static void a_step_splits_into_parts_that_add_up(struct arena *arena)
{
    const struct table *steps =
        report_main_table(simulation_report_in(arena, &steps_analysis, training_run(arena), "", RANGE_ALL));
    assert_int_equal(steps->row_count, 6);
    assert_int_equal(simulation_integer(steps, "time", 2), MILLISECONDS(18));
    assert_int_equal(simulation_integer(steps, "compute", 2), MILLISECONDS(10));
    assert_int_equal(simulation_integer(steps, "idle", 2), MILLISECONDS(8));
    assert_int_equal(steps->place(steps, 2, 0).step, 2);
    assert_false(reporting_cell(steps, "inferred", 2).flag);
}

static void statistics_leave_the_stub_out(struct arena *arena)
{
    const struct report *report = simulation_report_in(arena, &steps_analysis, training_run(arena), "", RANGE_ALL);
    const struct table *steps = report_main_table(report);
    assert_int_equal(simulation_figure(report, "median"), MILLISECONDS(12));
    assert_int_equal(simulation_figure(report, "fastest"), MILLISECONDS(12));
    assert_int_equal(simulation_figure(report, "slowest"), MILLISECONDS(18));
    assert_int_equal(simulation_figure(report, "outlier_count"), 1);
    assert_near(cell_number(report_find_scalar(report, "spread")), 100 * sqrt(7.2) / 13.2, 1e-6);
    assert_string_equal(reporting_cell(steps, "remark", 2).text, "outlier");
    assert_string_equal(reporting_cell(steps, "remark", 5).text, "cut short");
    assert_int_equal(simulation_integer(steps, "idle", 5), UNKNOWN);
}

static void neighbouring_steps_keep_the_gap_between_them(struct arena *arena)
{
    const struct trace *trace = training_run(arena);
    const struct report *one = simulation_report_in(arena, &summary_analysis, trace, "step=2", RANGE_ALL);
    assert_int_equal(simulation_figure(one, "step_count"), 1);
    assert_int_equal(simulation_figure(one, "device_span"), MILLISECONDS(10));
    const struct report *others = simulation_report_in(arena, &summary_analysis, trace, "!step=2", RANGE_ALL);
    assert_int_equal(simulation_figure(others, "compute"), MILLISECONDS(40));
    assert_int_equal(simulation_figure(others, "idle"), MILLISECONDS(4));
    assert_int_equal(
        report_main_table(simulation_report_in(arena, &gaps_analysis, trace, "!step=2", RANGE_ALL))->row_count, 2);
}

static void a_host_that_runs_ahead_has_the_device_time(struct arena *arena)
{
    struct simulation *simulation = simulation_start(arena, DEVICE_GPU);
    for (int step = 0; step < 3; step++) {
        const slice_id marker = simulation_begin_step(simulation);
        simulation_launch(simulation, SIMULATED_GEMM, MILLISECONDS(10));
        simulation_host(simulation, "log", MILLISECONDS(1));
        simulation_end(simulation, marker);
    }
    const struct table *steps = report_main_table(simulation_report(simulation, &steps_analysis));
    assert_int_equal(simulation_integer(steps, "time", 2), MILLISECONDS(10));
    assert_int_equal(simulation_integer(steps, "host_time", 2), MILLISECONDS(1) + SIMULATED_LAUNCH_NS);
    assert_int_equal(simulation_integer(steps, "idle", 2), 0);
}

static void waiting_for_earlier_work_is_not_idle(struct arena *arena)
{
    struct simulation *simulation = simulation_start(arena, DEVICE_GPU);
    for (int step = 0; step < 3; step++) {
        const slice_id marker = simulation_begin_step(simulation);
        simulation_launch(simulation, SIMULATED_GEMM, MILLISECONDS(10));
        simulation_host(simulation, "log", MILLISECONDS(1));
        if (step == 2) {
            simulation_synchronize(simulation);
        }
        simulation_end(simulation, marker);
    }
    const struct table *steps = report_main_table(simulation_report(simulation, &steps_analysis));
    assert_true(simulation_integer(steps, "latency", 2) > MILLISECONDS(27));
    assert_near((double)simulation_integer(steps, "time", 2), MILLISECONDS(10), MICROSECONDS(2));
    assert_near((double)simulation_integer(steps, "idle", 2), 0, MICROSECONDS(2));
}

static void each_device_has_its_own_split(struct arena *arena)
{
    struct simulation *simulation = simulation_start(arena, DEVICE_GPU);
    struct builder *builder = simulation->builder;
    simulation->streams[1] =
        builder_track(builder, builder_device_group(builder, builder_device(builder, DEVICE_GPU, 1)), 0);
    const slice_id marker = simulation_begin_step(simulation);
    simulation_launch(simulation, SIMULATED_GEMM, MILLISECONDS(10));
    simulation_queue(simulation, (struct simulated_work){SIMULATED_GEMM, MILLISECONDS(4), .stream = 1});
    simulation_host(simulation, "log", MILLISECONDS(1));
    simulation_end(simulation, marker);
    const struct report *report = simulation_report(simulation, &steps_analysis);
    assert_int_equal(simulation_integer(report_main_table(report), "compute", 0), MILLISECONDS(7));
    assert_int_equal(simulation_integer(report_find_table(report, "devices"), "idle", 0), SIMULATED_LAUNCH_NS);
    assert_int_equal(simulation_integer(report_find_table(report, "devices"), "idle", 1),
                     MILLISECONDS(6) + SIMULATED_LAUNCH_NS);
}

static void inferred_steps_are_marked(struct arena *arena)
{
    struct simulation *simulation = simulation_start(arena, DEVICE_GPU);
    static const char *const kernels[] = {"embed", "project", "attend", "normalize", "sample"};
    for (size_t count = 0; count < 8 * COUNT_OF(kernels); count++) {
        simulation_launch(simulation, kernels[count % COUNT_OF(kernels)], MILLISECONDS(1));
    }
    const struct table *steps = report_main_table(simulation_report(simulation, &steps_analysis));
    assert_int_equal(steps->row_count, 8);
    assert_true(reporting_cell(steps, "inferred", 0).flag);
}

/* Six steps that only the device marks, all queued at the start. The timeline draws the third twice as long. */
static const struct trace *queued_steps(struct arena *arena, int64_t third_own_ps)
{
    struct sketch sketch = sketch_start(arena);
    const uint32_t op = builder_hlo_op(sketch.builder, sketch_string(&sketch, "1"), sketch_string(&sketch, "add"));
    for (int64_t step = 0; step < 6; step++) {
        const int64_t length = step == 2 ? 200 : 100;
        const int64_t own_ps = step == 2 ? third_own_ps : 100000;
        sketch.detail = (struct detail){.known = DETAIL_STEP, .step = step};
        const int64_t start = step * 100 + (step > 2 ? 100 : 0);
        sketch_device(&sketch, KIND_STEP, "step", start, length);
        const slice_id program = sketch_device(&sketch, KIND_OTHER, step == 5 ? "last" : "run", start, length);
        sketch_link(&sketch, sketch_host(&sketch, KIND_RUNTIME_CALL, "enqueue", step, 1), program);
        sketch.detail = (struct detail){.known = DETAIL_HLO_OP, .hlo_op = op};
        builder_set_op_times(sketch.builder, sketch_device(&sketch, KIND_HLO_OP, "add", start, length), own_ps, own_ps);
    }
    return sketch_finish(&sketch);
}

static void a_slip_of_the_shared_clock_is_no_outlier(struct arena *arena)
{
    const struct report *slow =
        simulation_report_in(arena, &steps_analysis, queued_steps(arena, 200000), "", RANGE_ALL);
    assert_int_equal(simulation_figure(slow, "outlier_count"), 1);
    const struct report *slip =
        simulation_report_in(arena, &steps_analysis, queued_steps(arena, 100000), "", RANGE_ALL);
    assert_int_equal(simulation_figure(slip, "outlier_count"), 0);
}

static void a_program_queued_early_is_in_the_step_that_runs_it(struct arena *arena)
{
    const struct trace *trace = queued_steps(arena, 100000);
    assert_int_equal(slice_step(trace, sketch_find(trace, "last")), 5);
}

static void the_time_between_steps_is_step_time(struct arena *arena)
{
    struct simulation *simulation = simulation_start(arena, DEVICE_GPU);
    for (int step = 0; step < 3; step++) {
        const slice_id marker = simulation_begin_step(simulation);
        simulation_host(simulation, "train", MILLISECONDS(8));
        simulation_end(simulation, marker);
        simulation_host(simulation, "load", MILLISECONDS(142));
    }
    const struct report *report = simulation_report(simulation, &steps_analysis);
    assert_int_equal(simulation_figure(report, "median"), MILLISECONDS(150));
    assert_int_equal(simulation_figure(report, "step"), MILLISECONDS(150));
    assert_int_equal(simulation_figure(report, "median_extent"), MILLISECONDS(8));
    assert_int_equal(simulation_integer(report_main_table(report), "between", 1), MILLISECONDS(142));
    assert_int_equal(simulation_figure(report, "period"), MILLISECONDS(150));
}

/* Every step of rank 0 takes 10 ms, and every step of rank 1 takes 20. */
static const struct report *steps_of_unlike_ranks(struct arena *arena, int step_count)
{
    struct trace *ranks[2];
    for (int rank = 0; rank < 2; rank++) {
        struct simulation *simulation = simulation_start(arena, DEVICE_GPU);
        builder_facts(simulation->builder)->rank = rank;
        for (int step = 0; step < step_count; step++) {
            const slice_id marker = simulation_begin_step(simulation);
            simulation_launch(simulation, SIMULATED_GEMM, MILLISECONDS(10 + 10 * rank));
            simulation_synchronize(simulation);
            simulation_end(simulation, marker);
        }
        ranks[rank] = simulation_finish(simulation);
    }
    return ASK(arena, steps_analysis, simulation_join(arena, ranks, 2), 0);
}

static void a_difference_between_ranks_is_no_spread_of_steps(struct arena *arena)
{
    assert_near(reports_scalar(steps_of_unlike_ranks(arena, 3), "spread"), 0, 1e-9);
    const struct report *report = steps_of_unlike_ranks(arena, 1);
    assert_true(isnan(reports_scalar(report, "spread")));
    assert_contains(reports_prose(arena, report), "1 step, recorded · 10.0 ms to 20.0 ms, depending on the rank");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_step_splits_into_parts_that_add_up),
        TEST(statistics_leave_the_stub_out),
        TEST(neighbouring_steps_keep_the_gap_between_them),
        TEST(a_host_that_runs_ahead_has_the_device_time),
        TEST(waiting_for_earlier_work_is_not_idle),
        TEST(each_device_has_its_own_split),
        TEST(inferred_steps_are_marked),
        TEST(a_slip_of_the_shared_clock_is_no_outlier),
        TEST(a_program_queued_early_is_in_the_step_that_runs_it),
        TEST(the_time_between_steps_is_step_time),
        TEST(a_difference_between_ranks_is_no_spread_of_steps),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
