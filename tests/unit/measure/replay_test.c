#include "measure/critical_path.h"
#include "measure/steps.h"
#include "tests/support/simulation.h"
#include "tests/support/sketch.h"

#define US(count) MICROSECONDS(count)

static const struct scope *scope_of(struct arena *arena, const struct trace *trace, const char *filter)
{
    return reports_scope(arena, trace, &(struct question){.filter = filter});
}

static struct change scaling(struct arena *arena, const struct trace *trace, double factor, const char *filter)
{
    return (struct change){CHANGE_SCALE, factor, replay_slices_to_scale(arena, scope_of(arena, trace, filter)).slices};
}

static int64_t predict(struct arena *arena, const struct scope *scope, struct change change)
{
    return replay_step_ns(arena, scope, (struct change_list){&change, 1});
}

static void assert_adds_up(const struct critical_path *path)
{
    int64_t of_parts = 0;
    int64_t of_rows = 0;
    for (enum path_part part = 0; part < PATH_PART_COUNT; part++) {
        assert_true(path->parts_ns[part] >= 0);
        of_parts += path->parts_ns[part];
    }
    for (size_t row = 0; row < path->row_count; row++) {
        assert_true(path->rows[row].on_path_ns >= 0);
        assert_true(path->rows[row].total_ns == UNKNOWN || path->rows[row].total_ns >= path->rows[row].on_path_ns);
        of_rows += path->rows[row].on_path_ns;
    }
    assert_int_equal(of_parts, path->step_ns);
    assert_int_equal(of_rows, path->step_ns);
    for (size_t index = 0; index < path->stretch_count; index++) {
        assert_in_range(path->stretches[index].row, 0, path->row_count - 1);
        assert_true(index == 0 || path->stretches[index - 1].range.start <= path->stretches[index].range.start);
    }
}

/* A program that is run twice, as it is and with its kernels and its loader scaled. */
struct program {
    uint64_t seed;
    double gemm_factor;
    double loader_factor;
    bool skips_waits;
    int64_t step_count;
};

static const struct trace *run_program(struct arena *arena, struct program program)
{
    struct simulation *simulation = simulation_start(arena, DEVICE_GPU);
    const uint64_t length = 10 + harness_random(&program.seed, 30);
    const uint64_t body = program.seed;
    for (int64_t step = 0; step < program.step_count; step++) {
        uint64_t state = body;
        const slice_id marker = simulation_begin_step(simulation);
        for (uint64_t item = 0; item < length; item++) {
            const uint64_t choice = harness_random(&state, 12);
            const double ns = (double)US(20 + 4 * harness_random(&state, 100));
            if (choice < 2) {
                simulation_host(simulation, choice ? "DataLoader" : "python",
                                (int64_t)(ns * (choice ? program.loader_factor : 1)));
            } else if (choice == 2 && !program.skips_waits) {
                simulation_synchronize(simulation);
            } else if (choice > 2) {
                const bool is_gemm = choice % 2;
                simulation_queue(simulation,
                                 (struct simulated_work){is_gemm ? SIMULATED_GEMM : "add",
                                                         (int64_t)(ns * (is_gemm ? program.gemm_factor : 1)),
                                                         .stream = choice == 11});
            }
        }
        simulation_host(simulation, "DataLoader", (int64_t)(US(40) * program.loader_factor));
        simulation_launch(simulation, SIMULATED_GEMM, (int64_t)(US(40) * program.gemm_factor));
        if (!program.skips_waits) {
            simulation_synchronize(simulation);
        }
        simulation_end(simulation, marker);
    }
    return simulation_finish(simulation);
}

static void a_prediction_is_the_pace_of_the_changed_program(struct arena *parent)
{
    static const double factors[] = {0.25, 0.5, 1, 2, 4};
    uint64_t state = 1;
    for (uint64_t seed = 1; seed <= 60; seed++) {
        struct arena *arena = arena_create(parent);
        const struct program twin = {seed, factors[harness_random(&state, COUNT_OF(factors))],
                                     factors[harness_random(&state, COUNT_OF(factors))], seed % 4 == 0, 40};
        const struct trace *trace = run_program(arena, (struct program){seed, 1, 1, false, twin.step_count});
        const struct change changes[] = {
            scaling(arena, trace, twin.gemm_factor, "class=gemm"),
            scaling(arena, trace, twin.loader_factor, "DataLoader"),
            {CHANGE_NO_WAIT, .slices = replay_host_slices(arena, scope_of(arena, trace, "Synchronize"))},
        };
        const struct critical_path *path =
            critical_path_after(arena, scope_of(arena, trace, ""), (struct change_list){changes, 2 + twin.skips_waits});
        const double truth = (double)measure_steps(scope_of(arena, run_program(arena, twin), ""))->pace_ns;
        assert_near((double)path->step_ns, truth, truth / 50);
        assert_adds_up(path);
        arena_destroy(arena);
    }
}

/* Any event at any time, so that work runs before its launch and calls return before their work. */
static const struct trace *jumble(struct arena *arena, uint64_t *state)
{
    static const char *const calls[] = {"cudaLaunchKernel",     "cudaLaunchKernel",      "cudaGraphLaunch",
                                        "cudaMemcpy",           "cudaStreamSynchronize", "cudaDeviceSynchronize",
                                        "cudaEventSynchronize", "cudaEventRecord",       "cudaStreamWaitEvent",
                                        "cuLaunchHostFunc",     "block_until_ready",     "aten::mm"};
    struct sketch sketch = sketch_start(arena);
    const uint64_t unit = harness_random(state, 2) ? 10000 : 1;
    for (int64_t step = 0, count = (int64_t)harness_random(state, 6); step < count; step++) {
        sketch_step(&sketch, step, step * 200 * (int64_t)unit, 200 * (int64_t)unit);
    }
    for (uint64_t item = 0, count = 1 + harness_random(state, 80); item < count; item++) {
        const uint64_t choice = harness_random(state, COUNT_OF(calls));
        const int64_t start = (int64_t)(harness_random(state, 1000) * unit);
        sketch.thread = 1 + harness_random(state, 3) / 2;
        const slice_id call = sketch_host(&sketch, choice < 10 ? KIND_RUNTIME_CALL : KIND_FRAMEWORK_OP, calls[choice],
                                          start, (int64_t)(harness_random(state, 60) * unit));
        for (uint64_t launched = 0; choice < 4 && launched < 1 + 3 * (choice == 2); launched++) {
            sketch.device = (int64_t)harness_random(state, 2);
            sketch.stream = harness_random(state, 3);
            const int64_t work_start = max_i64(0, start + ((int64_t)harness_random(state, 300) - 100) * (int64_t)unit);
            const slice_id work = sketch_device(&sketch, choice == 3 ? KIND_COPY : KIND_KERNEL,
                                                choice == 1 ? SIMULATED_ALL_REDUCE : SIMULATED_GEMM, work_start,
                                                (int64_t)(harness_random(state, 80) * unit));
            if (harness_random(state, 8)) {
                sketch_link(&sketch, call, work);
            }
        }
    }
    return sketch_finish(&sketch);
}

static void no_change_gives_the_measured_time_and_parts_add_up(struct arena *parent)
{
    static const char *const filters[] = {"", "", "device=1", "step=1..2", "!step=1"};
    uint64_t state = 7;
    size_t replayed = 0;
    for (size_t round = 0; round < 600; round++) {
        struct arena *arena = arena_create(parent);
        const struct trace *trace = jumble(arena, &state);
        const struct scope *scope = scope_of(arena, trace, filters[round % COUNT_OF(filters)]);
        if (round % 3 == 0) {
            scope = scope_create(arena, trace, scope->filter,
                                 (struct time_range){trace->span.end / 4, trace->span.end / 2});
        }
        const int64_t step_ns = measure_replay_basis(scope)->step_ns;
        assert_int_equal(measure_critical_path(scope)->step_ns, step_ns);
        if (step_ns != UNKNOWN) {
            replayed++;
            assert_true(measure_steps(scope)->pace_ns == UNKNOWN || measure_steps(scope)->pace_ns == step_ns);
            assert_adds_up(measure_critical_path(scope));
            /* Together these change nothing, though each alone does. */
            const struct change both[] = {scaling(arena, trace, 2, "kind=kernel"),
                                          scaling(arena, trace, 0.5, "kind=kernel"), scaling(arena, trace, 4, "cuda"),
                                          scaling(arena, trace, 0.25, "cuda")};
            assert_int_equal(replay_step_ns(arena, scope, (struct change_list){both, COUNT_OF(both)}), step_ns);
            for (size_t index = 0; index < COUNT_OF(both); index++) {
                const struct critical_path *path =
                    critical_path_after(arena, scope, (struct change_list){&both[index], 1});
                assert_adds_up(path);
                assert_true(both[index].factor > 1 ? path->step_ns >= step_ns : path->step_ns <= step_ns);
            }
            assert_true(measure_path_savings(scope)->host_alone_ns <= step_ns);
        }
        arena_destroy(arena);
    }
    assert_true(replayed > 400);
}

static void a_long_run_is_sampled_and_still_gives_its_pace(struct arena *arena)
{
    const struct trace *trace = run_program(arena, (struct program){3, 1, 1, false, 4000});
    const struct scope *scope = scope_of(arena, trace, "");
    assert_true(measure_replay_basis(scope)->is_sample);
    assert_in_range(measure_replay_basis(scope)->step_count, 100, 3000);
    assert_int_equal(measure_critical_path(scope)->step_ns, measure_steps(scope)->pace_ns);
    assert_adds_up(measure_critical_path(scope));
    const double truth =
        (double)measure_steps(scope_of(arena, run_program(arena, (struct program){3, 0.5, 1, false, 10}), ""))->pace_ns;
    assert_near((double)predict(arena, scope, scaling(arena, trace, 0.5, "class=gemm")), truth, truth / 100);
}

/* Each step loads for 3 ms, of which 2 ms are nested in a second range, then waits for a kernel of 1 ms. */
static const struct trace *loading_loop(struct arena *arena, bool has_device)
{
    struct simulation *simulation = simulation_start(arena, DEVICE_GPU);
    for (int step = 0; step < 4; step++) {
        const slice_id marker = simulation_begin_step(simulation);
        const slice_id outer = simulation_begin(simulation, KIND_ANNOTATION, "DataLoader", (struct detail){0});
        simulation_host(simulation, "DataLoader.next", US(2000));
        simulation->host_now += US(1000);
        simulation_end(simulation, outer);
        if (has_device) {
            simulation_launch(simulation, SIMULATED_GEMM, US(995));
            simulation_synchronize(simulation);
        } else {
            simulation->host_now += US(1000);
        }
        simulation_end(simulation, marker);
    }
    return simulation_finish(simulation);
}

static void the_path_names_its_rows_and_their_stretches(struct arena *arena)
{
    const struct trace *trace = loading_loop(arena, true);
    const struct scope *scope = scope_of(arena, trace, "");
    const struct critical_path *path = measure_critical_path(scope);
    assert_int_equal(path->step_ns, US(4000));
    assert_int_equal(path->limit, PATH_HOST);
    assert_string_equal(path->rows[0].name, "DataLoader");
    assert_near((double)path->rows[0].on_path_ns, US(3000), 5);
    assert_near((double)path->parts_ns[PATH_COMPUTE], US(995), 1);
    assert_near((double)path->parts_ns[PATH_LAUNCH], US(4), 1);
    assert_int_equal(measure_path_savings(scope)->step_ns[0], US(1000));
    assert_int_equal(path->stretches[0].range.start, US(4000));
    for (size_t index = 1; index < path->stretch_count; index++) {
        assert_int_equal(path->stretches[index].range.start, path->stretches[index - 1].range.end);
    }
    assert_int_equal(path->stretches[path->stretch_count - 1].range.end, US(16000));
}

static void host_time_is_scaled_once_with_or_without_a_device(struct arena *arena)
{
    for (int has_device = 0; has_device < 2; has_device++) {
        const struct trace *trace = loading_loop(arena, has_device);
        const struct scope *scope = scope_of(arena, trace, "");
        assert_int_equal(predict(arena, scope, scaling(arena, trace, 0.5, "DataLoader")), US(2500));
        const uint32_t thread = slice_track(trace, trace->steps[0].marker);
        const struct host_stretch stretches[] = {{{US(8000), US(9500)}, thread}, {{US(4000), US(5500)}, thread}};
        const struct change change = {CHANGE_HOST_TIME, .factors = (const double[]){0, 0}, stretches,
                                      COUNT_OF(stretches)};
        assert_int_equal(replay_saving_ns(arena, scope, &change), US(1000));
        assert_int_equal(predict(arena, scope_of(arena, trace, "step=3"), change), US(4000));
    }
}

static void backward_on_another_thread_is_part_of_the_callers_time(struct arena *arena)
{
    struct simulation *simulation = simulation_start(arena, DEVICE_GPU);
    const uint32_t threads[] = {simulation->thread,
                                builder_track(simulation->builder, builder_process_group(simulation->builder, 1), 2)};
    for (int step = 0; step < 4; step++) {
        const slice_id marker = simulation_begin_step(simulation);
        for (int turn = 0; turn < 3; turn++) {
            simulation->thread = threads[turn % 2];
            simulation_host(simulation, turn == 1 ? "backward" : "forward", US(995));
            simulation_launch(simulation, SIMULATED_GEMM, US(turn == 1 ? 500 : 1));
            if (turn == 1) {
                simulation_synchronize(simulation);
            }
        }
        simulation_end(simulation, marker);
    }
    const struct trace *trace = simulation_finish(simulation);
    const struct scope *scope = scope_of(arena, trace, "");
    struct change change = scaling(arena, trace, 0, "backward");
    assert_int_equal(replay_saving_ns(arena, scope, &change), US(995));
    change = scaling(arena, trace, 0.5, "dur>100us kind=kernel");
    assert_int_equal(replay_saving_ns(arena, scope, &change), US(250));
}

static void a_late_rank_is_named_and_its_lateness_can_be_removed(struct arena *arena)
{
    struct trace *parts[3];
    for (int64_t rank = 0; rank < 3; rank++) {
        struct simulation *simulation = simulation_start(arena, DEVICE_GPU);
        builder_facts(simulation->builder)->rank = rank;
        for (int step = 0; step < 5; step++) {
            const slice_id marker = simulation_begin_step(simulation);
            const int64_t compute_us = rank == 2 ? 1500 : 1000 + 100 * rank;
            simulation_launch(simulation, SIMULATED_GEMM, US(compute_us));
            simulation_launch(simulation, SIMULATED_ALL_REDUCE, US(1700 - compute_us));
            simulation_synchronize(simulation);
            simulation_end(simulation, marker);
        }
        parts[rank] = simulation_finish(simulation);
    }
    const struct trace *job = simulation_join(arena, parts, COUNT_OF(parts));
    const struct scope *scope = scope_of(arena, job, "rank=0");
    const struct critical_path *path = measure_critical_path(scope);
    assert_near((double)path->parts_ns[PATH_COMMUNICATION], US(200), 1);
    assert_int_equal(path->rows[0].rank, 2);
    assert_int_equal(path->rows[1].rank, 2);
    assert_false(measure_replay_basis(scope)->has_lone_collectives);
    assert_int_equal(replay_saving_ns(arena, scope_of(arena, job, ""), &(struct change){CHANGE_ON_TIME, .rank = 2}),
                     US(400));
    assert_int_equal(replay_saving_ns(arena, scope, &(struct change){CHANGE_ON_TIME, .rank = 1}), 0);
    assert_int_equal(predict(arena, scope, scaling(arena, job, 0.5, "class=collective rank=1")),
                     path->step_ns - US(100));
}

static void the_wait_for_a_rank_that_begins_late_is_named(struct arena *arena)
{
    struct trace *parts[2];
    for (int64_t rank = 0; rank < 2; rank++) {
        struct simulation *simulation = simulation_start(arena, DEVICE_GPU);
        builder_facts(simulation->builder)->rank = rank;
        simulation->host_now = US(8000 * rank);
        const slice_id marker = simulation_begin_step(simulation);
        for (int layer = 0; layer < 4; layer++) {
            simulation_launch(simulation, SIMULATED_GEMM, US(500));
            simulation_launch(simulation, SIMULATED_ALL_REDUCE, US(layer + rank == 0 ? 8100 : 100));
        }
        simulation_synchronize(simulation);
        simulation_end(simulation, marker);
        parts[rank] = simulation_finish(simulation);
    }
    const struct critical_path *path = measure_critical_path(scope_of(arena, simulation_join(arena, parts, 2), ""));
    assert_int_equal(path->rows[0].subject, SUBJECT_LATE_START);
    assert_int_equal(path->rows[0].rank, 1);
    assert_near((double)path->late_start_ns, US(4000), 10);
    assert_int_equal(path->unexplained_ns, 0);
    assert_int_equal(path->limit, PATH_COMPUTE);
    assert_adds_up(path);
}

/* After each launch the host shows nothing until `waking_us` after the kernel's end. */
static int64_t saving_of_quiet_host(struct arena *arena, int64_t waking_us, bool synchronizes_at_end)
{
    struct simulation *simulation = simulation_start(arena, DEVICE_GPU);
    for (int step = 0; step < 6; step++) {
        const slice_id marker = simulation_begin_step(simulation);
        simulation_launch(simulation, SIMULATED_GEMM, US(2000));
        simulation->host_now = simulation->stream_free[0] + US(waking_us);
        simulation_end(simulation, marker);
    }
    if (synchronizes_at_end) {
        simulation_synchronize(simulation);
    }
    const struct trace *trace = simulation_finish(simulation);
    const struct scope *scope = scope_of(arena, trace, "");
    const struct change change = scaling(arena, trace, 0.5, "class=gemm");
    assert_int_equal(measure_replay_basis(scope)->lacks_host_waits, !synchronizes_at_end);
    return replay_saving_ns(arena, scope, &change);
}

static void a_host_that_always_goes_on_as_its_work_ends_was_waiting(struct arena *arena)
{
    assert_near((double)saving_of_quiet_host(arena, 10, false), US(1000), US(10));
    assert_near((double)saving_of_quiet_host(arena, -20, false), US(1000), US(30));
    assert_int_equal(saving_of_quiet_host(arena, 700, false), 0);
    assert_int_equal(saving_of_quiet_host(arena, 10, true), 0);
}

static void run_function(struct simulation *simulation, const char *name, int64_t us)
{
    const slice_id slice = simulation_begin(simulation, KIND_FUNCTION, name, (struct detail){0});
    simulation->host_now += US(us);
    simulation_end(simulation, slice);
}

static void the_profilers_own_time_is_no_limit(struct arena *arena)
{
    struct simulation *simulation = simulation_start(arena, DEVICE_GPU);
    run_function(simulation, "$profiler.py:101 start_trace", 9000);
    run_function(simulation, "$<unknown> acquire", 50000);
    run_function(simulation, "prepare", 500);
    simulation_launch(simulation, SIMULATED_GEMM, US(2000));
    simulation_synchronize(simulation);
    run_function(simulation, "$profiler.py:213 stop_trace", 90000);
    const struct trace *trace = simulation_finish(simulation);
    const struct critical_path *path = measure_critical_path(scope_of(arena, trace, ""));
    assert_near((double)path->step_ns, US(2500), US(30));
    assert_int_equal(path->limit, PATH_COMPUTE);

    simulation = simulation_start(arena, DEVICE_GPU);
    simulation_launch(simulation, SIMULATED_GEMM, US(2000));
    simulation_synchronize(simulation);
    run_function(simulation, "Buffer Flush", 9000);
    simulation_launch(simulation, "add", US(2000));
    simulation_synchronize(simulation);
    path = measure_critical_path(scope_of(arena, simulation_finish(simulation), ""));
    assert_near((double)path->profiler_ns, US(9000), 10);
    assert_int_equal(path->limit, PATH_COMPUTE);
}

static void a_queue_that_drains_does_not_outrun_the_host(struct arena *arena)
{
    struct simulation *simulation = simulation_start(arena, DEVICE_GPU);
    simulation_queue(simulation, (struct simulated_work){"earlier", US(20000), .unlaunched = true});
    simulation->host_now = US(10);
    for (int step = 0; step < 4; step++) {
        const slice_id marker = simulation_begin_step(simulation);
        simulation_host(simulation, "python", US(596));
        simulation_launch(simulation, SIMULATED_GEMM, US(1000));
        simulation_end(simulation, marker);
    }
    simulation_launch(simulation, "later", US(1));
    const struct trace *trace = simulation_finish(simulation);
    const struct change change = scaling(arena, trace, 0.1, "class=gemm");
    const struct critical_path *path =
        critical_path_after(arena, scope_of(arena, trace, ""), (struct change_list){&change, 1});
    assert_int_equal(path->step_ns, US(600));
    assert_int_equal(path->limit, PATH_HOST);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_prediction_is_the_pace_of_the_changed_program),
        TEST(no_change_gives_the_measured_time_and_parts_add_up),
        TEST(a_long_run_is_sampled_and_still_gives_its_pace),
        TEST(the_path_names_its_rows_and_their_stretches),
        TEST(host_time_is_scaled_once_with_or_without_a_device),
        TEST(backward_on_another_thread_is_part_of_the_callers_time),
        TEST(a_late_rank_is_named_and_its_lateness_can_be_removed),
        TEST(the_wait_for_a_rank_that_begins_late_is_named),
        TEST(a_host_that_always_goes_on_as_its_work_ends_was_waiting),
        TEST(the_profilers_own_time_is_no_limit),
        TEST(a_queue_that_drains_does_not_outrun_the_host),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
