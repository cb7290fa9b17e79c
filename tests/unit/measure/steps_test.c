#include "formats/open.h"
#include "measure/steps.h"
#include "tests/support/reports.h"
#include "tests/support/simulation.h"

enum { MOST_STEPS = 24 };

/* A synthetic loop. Each step launches two kernels of `work_ms` together, after `before_ms` in a range of that name. */
struct loop {
    size_t count;
    int64_t work_ms[MOST_STEPS]; /* 10 where it is 0 */
    int64_t before_ms[MOST_STEPS];
    const char *before_name;
    const char *names[MOST_STEPS]; /* of annotations, in place of the profiler's steps */
    const char *kernels[MOST_STEPS];
    bool runs_ahead;
};

static void run_loop(struct simulation *simulation, const struct loop *loop)
{
    for (size_t step = 0; step < loop->count; step++) {
        if (loop->before_ms[step]) {
            simulation_host(simulation, loop->before_name ? loop->before_name : "other",
                            MILLISECONDS(loop->before_ms[step]));
        }
        const slice_id marker =
            loop->names[step] ? simulation_begin(simulation, KIND_ANNOTATION, loop->names[step], (struct detail){0})
                              : simulation_begin_step(simulation);
        const int64_t ns = MILLISECONDS(loop->work_ms[step] ? loop->work_ms[step] : 10);
        simulation_launch(simulation, SIMULATED_GEMM, ns / 2);
        simulation_launch(simulation, loop->kernels[step] ? loop->kernels[step] : "relu", ns / 2);
        if (!loop->runs_ahead) {
            simulation_synchronize(simulation);
        }
        simulation_end(simulation, marker);
    }
}

static const struct step_times *measure(struct simulation *simulation)
{
    return measure_steps(scope_create(simulation->arena, simulation_finish(simulation), NULL, RANGE_ALL));
}

static const struct step_times *measure_loop(struct arena *arena, const struct loop *loop)
{
    struct simulation *simulation = simulation_start(arena, DEVICE_GPU);
    run_loop(simulation, loop);
    return measure(simulation);
}

#define LOOP(...) measure_loop(arena, &(struct loop){__VA_ARGS__})
#define assert_ms(ns, ms) assert_near((double)(ns) / 1e6, ms, 0.05)

static void a_checkpoint_is_a_pause_and_the_usual_wait_stays(struct arena *arena)
{
    const struct step_times *steps = LOOP(8, .before_ms = {3, 3, 3, 3, 703, 3, 3, 3});
    assert_ms(steps->list.items[4].window->pause_ns, 700);
    assert_ms(steps->list.items[4].time_ns, 13);
    assert_ms(steps->pace_ns, 13);
    assert_int_equal(steps->outlier_count, 0);
}

static void a_wait_at_a_steady_rhythm_is_step_time(struct arena *arena)
{
    const struct step_times *steps = LOOP(19, .before_ms = {[6] = 120, [12] = 130, [18] = 110});
    assert_ms(steps->pace_ns, 30);
    assert_ms(steps->median_ns, 10);
    assert_int_equal(steps->outlier_count, 0);
}

static void a_checkpoint_among_steady_waits_is_still_a_pause(struct arena *arena)
{
    const struct step_times *steps = LOOP(13, .before_ms = {[3] = 60, [6] = 60, [7] = 5000, [9] = 60, [12] = 60});
    assert_ms(steps->list.items[7].window->pause_ns, 5000);
    assert_ms(steps->list.items[6].time_ns, 70);
}

static void two_waits_are_pauses_unless_the_loader_causes_them(struct arena *arena)
{
    assert_ms(LOOP(9, .before_ms = {[3] = 80, [8] = 80})->pace_ns, 10);
    assert_ms(LOOP(9, .before_ms = {[3] = 80, [8] = 80}, .before_name = "DataLoader")->pace_ns, 30);
}

static void two_waits_that_keep_the_beat_from_the_first_step_are_a_rhythm(struct arena *arena)
{
    assert_ms(LOOP(9, .before_ms = {[4] = 70, [8] = 90})->pace_ns, 30);
    assert_ms(LOOP(9, .before_ms = {[4] = 70, [8] = 700})->pace_ns, 10);
    assert_ms(LOOP(16, .before_ms = {[4] = 70, [8] = 90})->pace_ns, 10);
}

static void an_evaluation_is_a_pause_however_brief(struct arena *arena)
{
    struct simulation *simulation = simulation_start(arena, DEVICE_GPU);
    run_loop(simulation, &(struct loop){4});
    simulation_launch(simulation, "evaluate", MILLISECONDS(6));
    simulation_synchronize(simulation);
    run_loop(simulation, &(struct loop){4});
    const struct step_times *steps = measure(simulation);
    assert_ms(steps->list.items[4].window->pause_ns, 6);
    assert_ms(steps->list.items[4].parts.compute_ns, 10);
}

static void waits_that_jitter_about_the_length_of_a_pause_keep_their_rhythm(struct arena *arena)
{
    assert_ms(LOOP(21, .before_ms = {[5] = 8, [10] = 13, [15] = 7, [20] = 12})->pace_ns, 12);
}

static void a_large_rhythm_is_found_among_many_small_waits(struct arena *arena)
{
    assert_ms(LOOP(19, .before_ms = {[1] = 3, [2] = 3, [6] = 56, [9] = 3, [12] = 56, [14] = 3, [18] = 56})->pace_ns,
              20);
}

static void a_checkpoint_off_the_loaders_beat_is_a_pause_though_not_far_longer(struct arena *arena)
{
    const struct step_times *steps = LOOP(17, .before_ms = {[4] = 60, [8] = 60, [10] = 200, [12] = 60, [16] = 60});
    assert_ms(steps->list.items[10].window->pause_ns, 200);
    assert_ms(steps->pace_ns, 26);
}

static void a_checkpoint_little_longer_than_a_step_is_a_pause(struct arena *arena)
{
    assert_ms(LOOP(3, .before_ms = {[1] = 15})->pace_ns, 10);
}

static void what_is_named_a_checkpoint_is_a_pause_at_any_rhythm(struct arena *arena)
{
    assert_ms(LOOP(19, .before_ms = {[6] = 120, [12] = 130, [18] = 110}, .before_name = "save_checkpoint")->pace_ns,
              10);
    assert_ms(LOOP(19, .before_ms = {[6] = 120, [12] = 130, [18] = 110}, .before_name = "log_metrics")->pace_ns, 30);
}

static const struct step_times *loop_with_work_between(struct arena *arena, const char *kernel, bool runs_ahead)
{
    struct simulation *simulation = simulation_start(arena, DEVICE_GPU);
    for (size_t round = 0; round < 3; round++) {
        run_loop(simulation, &(struct loop){4, .runs_ahead = runs_ahead});
        simulation_launch(simulation, kernel, MILLISECONDS(40));
        if (!runs_ahead) {
            simulation_synchronize(simulation);
        }
    }
    run_loop(simulation, &(struct loop){1, .runs_ahead = runs_ahead});
    return measure(simulation);
}

static void evaluations_are_pauses_and_an_optimizer_is_not_wherever_the_host_is(struct arena *arena)
{
    for (int runs_ahead = 0; runs_ahead < 2; runs_ahead++) {
        const struct step_times *steps = loop_with_work_between(arena, SIMULATED_GEMM, runs_ahead);
        assert_ms(steps->list.items[8].window->pause_ns, 40);
        assert_ms(steps->pace_ns, 10);
        assert_ms(loop_with_work_between(arena, "adam", runs_ahead)->pace_ns, 20);
    }
}

static void a_gross_stall_in_one_of_three_steps_is_an_outlier(struct arena *arena)
{
    assert_ms(LOOP(3, .work_ms = {[1] = 700})->pace_ns, 10);
    assert_ms(LOOP(3, .work_ms = {[1] = 20})->pace_ns, 15);
    assert_ms(LOOP(3, .work_ms = {[1] = 50}, .kernels = {[1] = "adam"})->pace_ns, 30);
}

static void slow_steps_in_a_row_count_unless_they_warm_up(struct arena *arena)
{
    assert_ms(LOOP(21, .work_ms = {[18] = 30, 30, 30})->pace_ns, 13);
    assert_ms(LOOP(21, .work_ms = {30, 30, 30})->pace_ns, 10);
}

static void a_servers_wait_is_a_pause_though_shorter_than_its_steps(struct arena *arena)
{
    static const char prefill[] = "step[EXTEND bs=1 toks=2048]";
    assert_ms(
        LOOP(3, .work_ms = {60, 60, 60}, .before_ms = {30, 30, 30}, .names = {prefill, prefill, prefill})->pace_ns, 60);
}

static void one_slow_step_is_left_out_but_a_lasting_slowdown_is_not(struct arena *arena)
{
    const struct step_times *once = LOOP(11, .work_ms = {[5] = 50});
    assert_true(once->list.items[5].outlier);
    assert_ms(once->pace_ns, 10);
    assert_ms(LOOP(11, .work_ms = {[7] = 15, 15, 15, 15})->pace_ns, 12);
}

static void slow_steps_that_run_the_same_further_kernel_are_no_outliers(struct arena *arena)
{
    const struct step_times *steps = LOOP(9, .work_ms = {[3] = 30, [7] = 30}, .kernels = {[3] = "adam", [7] = "adam"});
    assert_int_equal(steps->outlier_count, 0);
    assert_ms(steps->pace_ns, 15);
}

static void a_server_that_waits_before_every_request_has_only_pauses(struct arena *arena)
{
    static const char prefill[] = "step[EXTEND bs=1 toks=64]";
    const struct step_times *steps =
        LOOP(5, .before_ms = {500, 500, 500, 500, 500}, .names = {prefill, prefill, prefill, prefill, prefill});
    assert_ms(steps->pace_ns, 10);
    assert_int_equal(steps->kinds.count, 1);
    assert_int_equal(steps->kinds.items[0].token_count, 64);
}

static void steps_are_judged_against_their_own_kind(struct arena *arena)
{
    static const char draft[] = "step[DECODE bs=4]";
    static const char verify[] = "step[TARGET_VERIFY bs=4]";
    const struct step_times *steps =
        LOOP(7, .work_ms = {2, 2, 2, 2, 2, 2, 20}, .names = {draft, draft, draft, draft, draft, draft, verify});
    assert_int_equal(steps->outlier_count, 0);
    assert_int_equal(steps->kinds.count, 2);
}

static void attention_kernels_tell_prefill_from_decode(struct arena *arena)
{
    static const char paged[] = "paged_attention_v1_kernel";
    const struct step_times *steps =
        LOOP(6, .work_ms = {[1] = 100}, .kernels = {paged, "flash_fwd_kernel", paged, paged, paged, paged});
    assert_int_equal(steps->list.items[1].step->phase, PHASE_PREFILL);
    assert_int_equal(steps->list.items[2].step->phase, PHASE_DECODE);
    assert_int_equal(steps->outlier_count, 0);
}

static void the_first_step_starts_after_earlier_work_recorded_or_not(struct arena *arena)
{
    for (int recorded = 0; recorded < 2; recorded++) {
        struct simulation *simulation = simulation_start(arena, DEVICE_GPU);
        if (recorded) {
            simulation_queue(simulation, (struct simulated_work){"earlier", MILLISECONDS(15), .unlaunched = true});
        } else {
            simulation->stream_free[0] = MILLISECONDS(15);
        }
        run_loop(simulation, &(struct loop){1});
        const struct step_times *steps = measure(simulation);
        assert_ms(steps->pace_ns, 10);
        assert_ms(steps->list.items[0].window->latency_ns, 25);
    }
}

static void a_step_whose_work_the_file_lacks_is_cut(struct arena *arena)
{
    struct simulation *simulation = simulation_start(arena, DEVICE_GPU);
    run_loop(simulation, &(struct loop){2, .runs_ahead = true});
    const slice_id marker = simulation_begin_step(simulation);
    simulation_launch(simulation, SIMULATED_GEMM, MILLISECONDS(5));
    const slice_id lost = simulation_begin(simulation, KIND_RUNTIME_CALL, "cudaLaunchKernel", (struct detail){0});
    simulation->host_now += SIMULATED_LAUNCH_NS;
    simulation_end(simulation, lost);
    simulation_end(simulation, marker);
    const struct step_times *steps = measure(simulation);
    assert_true(steps->list.items[2].window->cut);
    assert_ms(steps->median_ns, 10);
}

static void steps_that_a_loaded_range_cuts_count_in_no_statistic(struct arena *arena)
{
    static const char path[] = "samples/gpu/synthetic-eager.json.gz";
    const struct step_time *whole =
        measure_steps(scope_create(arena, reports_open(arena, path), NULL, RANGE_ALL))->list.items;
    const struct time_range part = {whole[1].step->host.start + MILLISECONDS(1),
                                    whole[3].step->host.start + MILLISECONDS(3)};
    const struct trace *trace = open_trace(arena, path, &(struct open_options){.load_range = &part});
    const struct step_times *steps = measure_steps(scope_create(arena, trace, NULL, RANGE_ALL));
    assert_int_equal(steps->list.count, 3);
    assert_int_equal(steps->median_ns, whole[2].time_ns);
    assert_int_equal(steps->pace_ns, whole[2].time_ns);
}

/* Three steps of 10 ms. Before each, the host loads for 30 ms and the device then prepares the batch for 2 ms. */
static const struct step_times *part_from(struct arena *arena, int64_t start_ms)
{
    struct simulation *simulation = simulation_start(arena, DEVICE_GPU);
    for (size_t step = 0; step < 3; step++) {
        simulation_host(simulation, "load", MILLISECONDS(30));
        simulation_launch(simulation, "prepare", MILLISECONDS(2));
        simulation_synchronize(simulation);
        run_loop(simulation, &(struct loop){1});
    }
    struct trace *trace = simulation_finish(simulation);
    struct rank *rank = ARENA_NEW(arena, struct rank);
    *rank = trace->ranks[0];
    rank->is_part = true;
    rank->part = (struct time_range){MILLISECONDS(start_ms), MILLISECONDS(120)};
    trace->ranks = rank;
    return measure_steps(scope_create(arena, trace, NULL, RANGE_ALL));
}

static void the_edge_of_a_part_does_not_shorten_the_waits_in_its_median(struct arena *arena)
{
    assert_ms(part_from(arena, 20)->median_ns, 42);
    assert_ms(part_from(arena, 35)->median_ns, 42);
}

static void numbered_sections_that_do_different_work_are_no_steps(struct arena *arena)
{
    static const char *const kernels[] = {"resize", "encode", "sample"};
    struct simulation *simulation = simulation_start(arena, DEVICE_GPU);
    for (size_t section = 0; section < COUNT_OF(kernels); section++) {
        const slice_id range = simulation_begin(simulation, KIND_ANNOTATION, arena_format(arena, "batch %zu", section),
                                                (struct detail){0});
        simulation_launch(simulation, kernels[section], MILLISECONDS(1));
        simulation_end(simulation, range);
    }
    assert_int_equal(measure(simulation)->list.count, 0);
}

/* The second GPU's recording lacks the first call, and the third copies a varying number of times before each. */
static void inferred_steps_hold_one_call_on_every_device(struct arena *arena)
{
    static const char *const kernels[] = {"embed", "project", "sample"};
    struct simulation *simulation = simulation_start(arena, DEVICE_GPU);
    struct builder *builder = simulation->builder;
    for (int64_t gpu = 0; gpu < 3; gpu++) {
        const uint32_t stream =
            builder_track(builder, builder_device_group(builder, builder_device(builder, DEVICE_GPU, gpu)), 9);
        for (int64_t call = gpu == 1; call < 6; call++) {
            for (int64_t at = gpu == 2 ? -call : 0; at < 3; at++) {
                const string_id name = simulation_string(simulation, at < 0 ? "stage" : kernels[at]);
                builder_add_slice(builder, &(struct slice_input){stream, name, MILLISECONDS(20 * call + at + 9),
                                                                 MILLISECONDS(1), KIND_KERNEL});
            }
        }
    }
    const struct step_times *steps = measure(simulation);
    assert_int_equal(steps->list.count, 6);
    for (size_t call = 0; call < 6; call++) {
        assert_int_equal(steps->list.items[call].step->work.count, call ? 9 + call : 6);
        assert_ms(steps->list.items[call].window->range.end, 20 * (double)call + 3);
    }
}

static void windows_tile_time_and_parts_add_up(struct arena *parent)
{
    for (uint64_t seed = 1; seed <= 300; seed++) {
        struct arena *arena = arena_create(parent);
        uint64_t state = seed;
        struct loop loop = {1 + harness_random(&state, MOST_STEPS), .runs_ahead = harness_random(&state, 2)};
        const bool server = harness_random(&state, 3) == 0;
        for (size_t step = 0; step < loop.count; step++) {
            loop.work_ms[step] = 1 + (int64_t)harness_random(&state, harness_random(&state, 6) ? 12 : 90);
            loop.before_ms[step] = (int64_t)harness_random(&state, harness_random(&state, 6) ? 4 : 900);
            loop.names[step] = !server ? NULL : harness_random(&state, 3) ? "step[DECODE bs=2]" : "step[EXTEND bs=1]";
        }
        const struct step_times *steps = measure_loop(arena, &loop);
        assert_int_equal(steps->list.count, loop.count);
        int64_t compute_ns = 0;
        for (size_t index = 0; index < loop.count; index++) {
            const struct step_time *time = &steps->list.items[index];
            assert_int_equal(time->window->range.end, step_range(time->step).end);
            assert_true(index == 0 || time->window->range.start == time[-1].window->range.end + time->window->pause_ns);
            assert_true(time->window->pause_ns >= 0 && time->parts.idle_ns >= 0);
            assert_int_equal(time->parts.compute_ns + time->parts.idle_ns, time->time_ns);
            compute_ns += time->parts.compute_ns - MILLISECONDS(loop.work_ms[index]);
        }
        assert_int_equal(compute_ns, 0);
        assert_in_range(steps->pace_ns, steps->fastest_ns, steps->slowest->time_ns);
        arena_destroy(arena);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(the_edge_of_a_part_does_not_shorten_the_waits_in_its_median),
        TEST(two_waits_that_keep_the_beat_from_the_first_step_are_a_rhythm),
        TEST(waits_that_jitter_about_the_length_of_a_pause_keep_their_rhythm),
        TEST(a_large_rhythm_is_found_among_many_small_waits),
        TEST(a_checkpoint_off_the_loaders_beat_is_a_pause_though_not_far_longer),
        TEST(a_checkpoint_little_longer_than_a_step_is_a_pause),
        TEST(what_is_named_a_checkpoint_is_a_pause_at_any_rhythm),
        TEST(evaluations_are_pauses_and_an_optimizer_is_not_wherever_the_host_is),
        TEST(a_gross_stall_in_one_of_three_steps_is_an_outlier),
        TEST(slow_steps_in_a_row_count_unless_they_warm_up),
        TEST(a_servers_wait_is_a_pause_though_shorter_than_its_steps),
        TEST(a_checkpoint_is_a_pause_and_the_usual_wait_stays),
        TEST(a_wait_at_a_steady_rhythm_is_step_time),
        TEST(a_checkpoint_among_steady_waits_is_still_a_pause),
        TEST(two_waits_are_pauses_unless_the_loader_causes_them),
        TEST(an_evaluation_is_a_pause_however_brief),
        TEST(one_slow_step_is_left_out_but_a_lasting_slowdown_is_not),
        TEST(slow_steps_that_run_the_same_further_kernel_are_no_outliers),
        TEST(a_server_that_waits_before_every_request_has_only_pauses),
        TEST(steps_are_judged_against_their_own_kind),
        TEST(attention_kernels_tell_prefill_from_decode),
        TEST(the_first_step_starts_after_earlier_work_recorded_or_not),
        TEST(a_step_whose_work_the_file_lacks_is_cut),
        TEST(steps_that_a_loaded_range_cuts_count_in_no_statistic),
        TEST(numbered_sections_that_do_different_work_are_no_steps),
        TEST(inferred_steps_hold_one_call_on_every_device),
        TEST(windows_tile_time_and_parts_add_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
