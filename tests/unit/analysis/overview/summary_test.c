#include "analysis/reporting.h"
#include "measure/device_time.h"
#include "tests/support/simulation.h"

static void place_work(struct simulation *simulation, int64_t start, struct simulated_work work)
{
    simulation->stream_free[work.stream] = start;
    work.unlaunched = true;
    simulation_queue(simulation, work);
}

/* Compute 0-100 and 300-400, a collective 50-150, a copy 120-200 and a fill 390-420. */
static const struct trace *overlapping_work(struct arena *arena)
{
    struct simulation *simulation = simulation_start(arena, DEVICE_GPU);
    place_work(simulation, 0, (struct simulated_work){SIMULATED_GEMM, 100});
    place_work(simulation, 50, (struct simulated_work){SIMULATED_ALL_REDUCE, 100, .stream = 1});
    place_work(simulation, 120, (struct simulated_work){"Memcpy", 80, KIND_COPY});
    place_work(simulation, 300, (struct simulated_work){SIMULATED_GEMM, 100});
    place_work(simulation, 390, (struct simulated_work){"Memset", 30, KIND_FILL, .stream = 1});
    return simulation_finish(simulation);
}

static void assert_parts(const struct report *report, int64_t compute, int64_t exposed, int64_t copy, int64_t idle)
{
    assert_int_equal(simulation_figure(report, "compute"), compute);
    assert_int_equal(simulation_figure(report, "exposed_communication"), exposed);
    assert_int_equal(simulation_figure(report, "copy"), copy);
    assert_int_equal(simulation_figure(report, "idle"), idle);
    assert_int_equal(simulation_figure(report, "device_span"), compute + exposed + copy + idle);
}

static void overlaps_go_to_the_earlier_part(struct arena *arena)
{
    const struct report *report =
        simulation_report_in(arena, &summary_analysis, overlapping_work(arena), "", RANGE_ALL);
    assert_parts(report, 200, 50, 70, 100);
    assert_near(cell_number(report_find_scalar(report, "overlap")), 50, 1e-9);
    assert_int_equal(simulation_figure(report, "kernel_count"), 3);
    assert_int_equal(simulation_figure(report, "kernel_time"), 300);
    assert_int_equal(simulation_figure(report, "memcpy_count"), 1);
    assert_int_equal(simulation_figure(report, "memset_count"), 1);
    assert_int_equal(simulation_integer(report_find_table(report, "devices"), "active", 0), 320);
}

static void a_range_clips(struct arena *arena)
{
    const struct report *report =
        simulation_report_in(arena, &summary_analysis, overlapping_work(arena), "", (struct time_range){90, 250});
    assert_parts(report, 10, 50, 50, 50);
    assert_int_equal(simulation_figure(report, "kernel_time"), 70);
}

static void a_filter_does_not_make_work_idle(struct arena *arena)
{
    const struct report *report =
        simulation_report_in(arena, &summary_analysis, overlapping_work(arena), "nccl", RANGE_ALL);
    assert_parts(report, 200, 50, 70, 100);
    assert_int_equal(simulation_figure(report, "kernel_count"), 1);
}

static void random_work_splits_as_counting_each_nanosecond_does(struct arena *arena)
{
    enum { LENGTH = 600, LONGEST = 30 };
    static const struct simulated_work kinds[] = {
        {SIMULATED_GEMM}, {SIMULATED_ALL_REDUCE}, {"Memcpy", .kind = KIND_COPY}};
    uint64_t seed = 1;
    for (int round = 0; round < 50; round++) {
        struct simulation *simulation = simulation_start(arena, DEVICE_GPU);
        bool running[COUNT_OF(kinds)][LENGTH + LONGEST] = {0};
        for (int count = 0; count < 40; count++) {
            const size_t kind = harness_random(&seed, COUNT_OF(kinds));
            const int64_t start = count == 0 ? 0 : (int64_t)harness_random(&seed, LENGTH);
            struct simulated_work work = kinds[kind];
            work.ns = (int64_t)harness_random(&seed, LONGEST);
            place_work(simulation, start, work);
            memset(&running[kind][start], true, (size_t)work.ns);
        }
        const struct trace *trace = simulation_finish(simulation);
        int64_t parts[4] = {0};
        for (int64_t time = 0; time < trace->devices[0].span.end; time++) {
            parts[running[0][time] ? 0 : running[1][time] ? 1 : running[2][time] ? 2 : 3]++;
        }
        assert_parts(simulation_report_in(arena, &summary_analysis, trace, "", RANGE_ALL), parts[0], parts[1], parts[2],
                     parts[3]);

        const struct table *gaps = report_main_table(simulation_report_in(arena, &gaps_analysis, trace, "", RANGE_ALL));
        for (size_t row = 0; row < gaps->row_count; row++) {
            parts[3] -= simulation_integer(gaps, "duration", row);
        }
        assert_int_equal(parts[3], 0);
    }
}

static void a_done_op_is_waiting(struct arena *arena)
{
    struct simulation *simulation = simulation_start(arena, DEVICE_TPU);
    simulation_run_op(simulation, "fusion.1", "loop fusion", 100);
    simulation_run_op(simulation, "copy.2", "data formatting", 50);
    simulation_run_op(simulation, "copy-done.3", "copy-done", 30);
    simulation_run_op(simulation, "all-gather-done.4", "all-gather-done", 20);
    const struct report *report = simulation_report(simulation, &summary_analysis);
    assert_parts(report, 150, 20, 30, 0);
    assert_int_equal(simulation_figure(report, "hlo_op_count"), 4);
    assert_int_equal(simulation_figure(report, "hlo_self"), 200);
    assert_int_equal(simulation_figure(report, "kernel_count"), 0);
}

static double overlap_on_a_tpu(struct arena *arena, bool flight_recorded)
{
    struct simulation *simulation = simulation_start(arena, DEVICE_TPU);
    simulation_run_op(simulation, "fusion.1", "loop fusion", 75);
    simulation_run_op(simulation, "all-gather-done.2", "all-gather-done", 25);
    if (flight_recorded) {
        const struct detail detail = {.known = DETAIL_HLO_OP, .hlo_op = 1};
        place_work(simulation, 0, (struct simulated_work){"all-gather-start.2", 100, KIND_TRANSFER, 1, detail});
    }
    return cell_number(report_find_scalar(simulation_report(simulation, &summary_analysis), "overlap"));
}

static void an_asynchronous_collective_is_hidden_while_in_flight(struct arena *arena)
{
    assert_near(overlap_on_a_tpu(arena, true), 75, 1e-9);
    assert_true(isnan(overlap_on_a_tpu(arena, false)));
}

static void totals_leave_the_timeline_unknown(struct arena *arena)
{
    struct simulation *simulation = simulation_start(arena, DEVICE_GPU);
    builder_facts(simulation->builder)->timing = TIMING_NONE;
    builder_facts(simulation->builder)->no_timeline_reason = "Totals only.";
    const struct total total = {.name = simulation_string(simulation, "k"),
                                .kind = KIND_KERNEL,
                                NO_INDEX,
                                0,
                                7,
                                9000,
                                UNKNOWN,
                                UNKNOWN,
                                UNKNOWN};
    builder_add_total(simulation->builder, &total);
    const struct trace *trace = simulation_finish(simulation);
    const struct report *report = simulation_report_in(arena, &summary_analysis, trace, "", RANGE_ALL);
    assert_int_equal(simulation_figure(report, "kernel_count"), 7);
    assert_int_equal(simulation_figure(report, "kernel_time"), 9);
    static const char *const unknown[] = {"span", "device_active", "idle", "memcpy_count", "peak", "static_peak"};
    for (size_t index = 0; index < COUNT_OF(unknown); index++) {
        assert_int_equal(simulation_figure(report, unknown[index]), UNKNOWN);
    }
    const struct analysis *const others[] = {&steps_analysis, &gaps_analysis, &ranks_analysis};
    for (size_t index = 0; index < COUNT_OF(others); index++) {
        const struct table *table = report_main_table(simulation_report_in(arena, others[index], trace, "", RANGE_ALL));
        assert_int_equal(table->row_count, 0);
        assert_string_equal(table->empty_reason, "Totals only.");
    }
}

static void nested_compiling_counts_once(struct arena *arena)
{
    struct simulation *simulation = simulation_start(arena, DEVICE_GPU);
    const slice_id outer = simulation_begin(simulation, KIND_FUNCTION, "entire_frame_compile", (struct detail){0});
    simulation_host(simulation, "backend_compile", 70);
    simulation_host(simulation, "guards", 30);
    simulation_end(simulation, outer);
    simulation_host(simulation, "forward", 500);
    assert_int_equal(simulation_figure(simulation_report(simulation, &summary_analysis), "compilation"), 100);
}

static void a_device_without_recorded_work_has_no_busy_time(struct arena *arena)
{
    struct simulation *simulation = simulation_start(arena, DEVICE_GPU);
    simulation_host(simulation, "train", 100);
    const struct report *report = simulation_report(simulation, &summary_analysis);
    assert_int_equal(simulation_figure(report, "device_active"), UNKNOWN);
    assert_int_equal(simulation_figure(report, "idle"), UNKNOWN);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(overlaps_go_to_the_earlier_part),
        TEST(a_range_clips),
        TEST(a_filter_does_not_make_work_idle),
        TEST(random_work_splits_as_counting_each_nanosecond_does),
        TEST(a_done_op_is_waiting),
        TEST(an_asynchronous_collective_is_hidden_while_in_flight),
        TEST(totals_leave_the_timeline_unknown),
        TEST(nested_compiling_counts_once),
        TEST(a_device_without_recorded_work_has_no_busy_time),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
