/* A trace and its reports are the same on one thread as in short stretches on several. */
#include "base/parallel_lists.h"
#include "store/index.h"
#include "tests/support/exercise.h"
#include "tests/support/simulation.h"
#include "tests/support/sketch.h"

enum { THREADS = 4, JUMBLE_SEEDS = 10, PROGRAM_SEEDS = 4, SLICES = 300, DEPTH = 600 };

static void work_alone(void)
{
    parallel_set_threads(1);
    parallel_shrink_parts(1);
}

static void work_in_stretches(uint64_t items)
{
    parallel_set_threads(THREADS);
    parallel_shrink_parts((uint32_t)(STRETCH_ITEMS / items));
}

static void describe_list(struct buffer *text, struct slice_list list)
{
    for (size_t index = 0; index < list.count; index++) {
        buffer_format(text, "%u ", list.items[index]);
    }
    buffer_append_char(text, '\n');
}

static const char *describe(struct arena *arena, const struct trace *trace)
{
    struct buffer text = {.arena = arena};
    for (slice_id slice = 0; slice < trace->slice_count; slice++) {
        buffer_format(&text, "%u %u %u %u %u %u %u %u %u\n", slice_name(trace, slice), slice_track(trace, slice),
                      slice_parent(trace, slice), trace->columns.flags[slice], slice_launch(trace, slice),
                      slice_owner(trace, slice), slice_step(trace, slice), slice_class(trace, slice),
                      track_slice_at(trace, slice_track(trace, slice), slice_end(trace, slice)));
    }
    describe_list(&text, trace->kernels);
    describe_list(&text, trace->lost_launches);
    describe_list(&text, trace_launches_without_work(trace));
    describe_list(&text, slices_launched_by(trace, 0, trace->slice_count));
    for (uint32_t step = 0; step < trace->step_count; step++) {
        describe_list(&text, trace->steps[step].work);
    }
    return buffer_text(&text);
}

/* Slices that overlap in every way, and often start or end together. */
static const struct trace *jumble(struct arena *arena, uint64_t seed)
{
    static const enum slice_kind kinds[] = {KIND_FRAMEWORK_OP, KIND_FRAMEWORK_OP, KIND_FUNCTION, KIND_ANNOTATION,
                                            KIND_HLO_OP,       KIND_INSTANT,      KIND_WAIT,     KIND_KERNEL};
    struct sketch sketch = sketch_start(arena);
    sketch_step(&sketch, 1, 0, 100);
    sketch_step(&sketch, 2, 100, 100);
    for (size_t index = 0; index < SLICES; index++) {
        const enum slice_kind kind = kinds[harness_random(&seed, COUNT_OF(kinds))];
        const int64_t start = (int64_t)harness_random(&seed, 200);
        const int64_t duration = (int64_t)harness_random(&seed, harness_random(&seed, 4) ? 4 : 150);
        const char *name = arena_format(arena, "slice %zu", index);
        sketch.thread = sketch.stream = harness_random(&seed, 8) == 0;
        if (kind != KIND_KERNEL) {
            sketch_host(&sketch, kind, name, start, kind == KIND_INSTANT ? 0 : duration);
        } else if (harness_random(&seed, 4)) {
            sketch_launch(&sketch, name, start, start + (int64_t)harness_random(&seed, 20), duration);
        } else {
            sketch_device(&sketch, kind, name, start, duration);
        }
    }
    return sketch_finish(&sketch);
}

static void a_jumble_is_built_alike(struct arena *arena)
{
    for (uint64_t seed = 1; seed <= JUMBLE_SEEDS; seed++) {
        work_alone();
        const char *expected = describe(arena, jumble(arena, seed));
        work_in_stretches(7 * seed);
        assert_string_equal(describe(arena, jumble(arena, seed)), expected);
    }
}

static void deep_slices_nest_across_stretches(struct arena *arena)
{
    work_in_stretches(50);
    struct sketch sketch = sketch_start(arena);
    for (int64_t depth = DEPTH; depth-- > 0;) {
        sketch_host(&sketch, KIND_FUNCTION, "call", 2 * depth, 4 * (DEPTH - depth));
    }
    const struct trace *trace = sketch_finish(&sketch);
    for (slice_id slice = 0; slice < DEPTH; slice++) {
        assert_int_equal(slice_parent(trace, slice), (slice_id)(slice - 1));
        assert_int_equal(slice_has_flag(trace, slice, SLICE_LEAF), slice == DEPTH - 1);
        assert_int_equal(track_slice_at(trace, 0, slice_end(trace, slice) - 1), slice);
    }
}

/* The same steps again and again; with an odd seed, nothing marks them. */
static const struct trace *program(struct arena *arena, uint64_t seed)
{
    static const char *const kernels[] = {SIMULATED_GEMM, SIMULATED_ALL_REDUCE, "elementwise_kernel<AddFunctor>",
                                          "elementwise_kernel<MulFunctor>", "elementwise_kernel<GeluFunctor>"};
    struct simulation *simulation = simulation_start(arena, DEVICE_GPU);
    uint64_t noise = seed;
    for (int step = 0; step < 6; step++) {
        const slice_id marker = seed % 2 ? NO_INDEX : simulation_begin_step(simulation);
        uint64_t plan = seed;
        for (int op = 0; op < 40; op++) {
            const slice_id slice = simulation_begin(simulation, KIND_FRAMEWORK_OP, "aten::mul", (struct detail){0});
            simulation_host(simulation, "work", MICROSECONDS(1 + harness_random(&noise, 80)));
            const char *name = kernels[harness_random(&plan, COUNT_OF(kernels))];
            const int64_t ns = MICROSECONDS(1 + harness_random(&noise, 60));
            simulation_queue(simulation, (struct simulated_work){name, ns, .stream = op % 7 == 0, .unlaunched = op == 5,
                                                                 .unrecorded = op > 35});
            simulation_end(simulation, slice);
        }
        simulation_synchronize(simulation);
        simulation_end(simulation, marker);
    }
    return simulation_finish(simulation);
}

static const char *report_on(struct arena *arena, const struct trace *trace)
{
    const struct analysis *const analyses[] = {&summary_analysis, &gaps_analysis, &steps_analysis};
    const struct output_options options = {.format = OUTPUT_JSON, .has_limit = true, .limit = SIZE_MAX};
    struct buffer text = {.arena = arena};
    for (size_t index = 0; index < COUNT_OF(analyses); index++) {
        const struct report *report = simulation_report_in(arena, analyses[index], trace, "", RANGE_ALL);
        buffer_append(&text, exercise_write_report(arena, report, &options));
    }
    buffer_append_text(&text, describe(arena, trace));
    return buffer_text(&text);
}

static void a_program_is_reported_alike(struct arena *arena)
{
    for (uint64_t seed = 1; seed <= PROGRAM_SEEDS; seed++) {
        work_alone();
        const char *expected = report_on(arena, program(arena, seed));
        assert_contains(expected, "saving_ns");
        work_in_stretches(25 * seed);
        assert_string_equal(report_on(arena, program(arena, seed)), expected);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_jumble_is_built_alike),
        TEST(deep_slices_nest_across_stretches),
        TEST(a_program_is_reported_alike),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
