/* Where steps come from, and which work each gets. */
#include "tests/support/harness.h"
#include "tests/support/sketch.h"

static int64_t step_number_of(const struct trace *trace, const char *name)
{
    const uint32_t step = slice_step(trace, sketch_find(trace, name));
    return step == NO_INDEX ? UNKNOWN : trace->steps[step].number;
}

static void work_goes_with_its_launch(struct arena *arena)
{
    struct sketch sketch = sketch_start(arena);
    sketch_step(&sketch, 551, 0, 100);
    sketch_step(&sketch, 552, 100, 100);
    sketch_device(&sketch, KIND_KERNEL, "from before", 5, 10);
    sketch.thread = 2;
    sketch_launch(&sketch, "late", 90, 150, 300);
    sketch_device(&sketch, KIND_COPY, "unlinked", 450, 10);
    const struct trace *trace = sketch_finish(&sketch);
    assert_int_equal(trace->step_source, STEPS_RECORDED);
    assert_int_equal(trace->recorded_step_count, 2);
    assert_int_equal(step_number_of(trace, "from before"), UNKNOWN);
    assert_int_equal(step_number_of(trace, "late"), 551);
    assert_int_equal(step_number_of(trace, "unlinked"), 551);
    assert_int_equal(step_extent(&trace->steps[0]), 310);
    assert_int_equal(step_extent(&trace->steps[1]), 100);
}

static void serving_annotations_give_phase_and_batch(struct arena *arena)
{
    struct sketch sketch = sketch_start(arena);
    sketch_host(&sketch, KIND_ANNOTATION, "execute_context_2(512)_generation_0(0)", 0, 10);
    sketch_host(&sketch, KIND_ANNOTATION, "execute_context_1(9)_generation_7(7)", 10, 10);
    sketch_host(&sketch, KIND_ANNOTATION, "step[DECODE bs=32]", 20, 10);
    const struct trace *trace = sketch_finish(&sketch);
    assert_int_equal(trace->step_source, STEPS_SERVING);
    assert_int_equal(trace->recorded_step_count, 3);
    assert_true(trace->steps[0].phase == PHASE_PREFILL && trace->steps[0].batch_size == 2);
    assert_int_equal(trace->steps[0].token_count, 512);
    assert_true(trace->steps[1].phase == PHASE_MIXED && trace->steps[1].batch_size == 8);
    assert_true(trace->steps[2].phase == PHASE_DECODE && trace->steps[2].batch_size == 32);
}

static void add_batches(struct sketch *sketch, struct arena *arena)
{
    for (int batch = 0; batch < 3; batch++) {
        sketch_host(sketch, KIND_ANNOTATION, arena_format(arena, "batch %d", batch), 100 * batch, 90);
        sketch_host(sketch, KIND_ANNOTATION, "forward", 100 * batch + 1, 40);
        sketch_launch(sketch, "gemm", 100 * batch + 10, 100 * batch + 20, 30);
        sketch_launch(sketch, "update", 100 * batch + 60, 100 * batch + 70, 10);
    }
}

static void the_outermost_repeated_range_marks_steps(struct arena *arena)
{
    struct sketch sketch = sketch_start(arena);
    add_batches(&sketch, arena);
    const struct trace *trace = sketch_finish(&sketch);
    assert_int_equal(trace->step_source, STEPS_REPEATED_RANGE);
    assert_int_equal(trace->step_count, 3);
    assert_int_equal(trace->steps[2].work.count, 2);
}

static void a_bare_number_is_not_named_like_a_step(struct arena *arena)
{
    struct sketch sketch = sketch_start(arena);
    sketch_host(&sketch, KIND_ANNOTATION, "warm-up step", 0, 400);
    sketch_host(&sketch, KIND_ANNOTATION, "1", 400, 300);
    sketch_host(&sketch, KIND_ANNOTATION, "2", 700, 300);
    assert_int_equal(sketch_finish(&sketch)->step_source, STEPS_NONE);
}

static bool is_forward(const void *context, const char *name)
{
    return strcmp(name, context) == 0;
}

static void a_chosen_pattern_comes_first(struct arena *arena)
{
    struct sketch sketch = {.builder = builder_create(arena, &(struct build_options){is_forward, "forward"})};
    add_batches(&sketch, arena);
    const struct trace *trace = sketch_finish(&sketch);
    assert_int_equal(trace->step_source, STEPS_CHOSEN);
    assert_int_equal(step_number_of(trace, "gemm"), 1);
    assert_int_equal(step_number_of(trace, "update"), UNKNOWN);
}

static void processes_of_one_file_share_their_steps(struct arena *arena)
{
    struct sketch sketch = sketch_start(arena);
    for (int64_t process = 0; process < 2; process++) {
        const uint32_t track =
            builder_track(sketch.builder, builder_process_group(sketch.builder, (uint64_t)process), 1);
        sketch.device = process;
        for (int64_t step = 0; step < 2; step++) {
            const int64_t start = 100 * step + 60 * process;
            builder_add_slice(sketch.builder, &(struct slice_input){track, sketch_string(&sketch, "step"), start, 100,
                                                                    KIND_ANNOTATION});
            const slice_id call =
                builder_add_slice(sketch.builder, &(struct slice_input){track, 0, start + 90, 1, KIND_RUNTIME_CALL});
            sketch_link(&sketch, call, sketch_device(&sketch, KIND_KERNEL, "gemm", start + 95, 5));
        }
    }
    const struct trace *trace = sketch_finish(&sketch);
    assert_int_equal(trace->step_count, 2);
    assert_int_equal(trace->steps[0].work.count, 2);
    assert_int_equal(trace->steps[1].work.count, 2);
}

/* One letter is one kernel, and a blank is a pause. */
static const struct trace *trace_of_letters(struct arena *arena, const char *letters)
{
    struct sketch sketch = sketch_start(arena);
    for (int64_t at = 0; letters[at]; at++) {
        if (letters[at] != ' ') {
            sketch_device(&sketch, KIND_KERNEL, arena_copy(arena, (struct bytes){letters + at, 1}), 10 * at, 9);
        }
    }
    return sketch_finish(&sketch);
}

static void a_repeating_sequence_gives_inferred_steps(struct arena *arena)
{
    const struct trace *trace = trace_of_letters(arena, "bz eababz eababz eababz eababz ea");
    assert_int_equal(trace->step_source, STEPS_INFERRED);
    assert_int_equal(trace->step_count, 4);
    assert_string_equal(trace_text(trace, slice_name(trace, trace->steps[0].work.items[0])), "e");
    assert_int_equal(trace->steps[3].work.count, 6);
}

static void the_layers_of_one_step_are_no_steps(struct arena *arena)
{
    assert_int_equal(trace_of_letters(arena, "eabcabcabcabcabcabcz")->step_source, STEPS_NONE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(work_goes_with_its_launch),
        TEST(serving_annotations_give_phase_and_batch),
        TEST(the_outermost_repeated_range_marks_steps),
        TEST(a_bare_number_is_not_named_like_a_step),
        TEST(a_chosen_pattern_comes_first),
        TEST(processes_of_one_file_share_their_steps),
        TEST(a_repeating_sequence_gives_inferred_steps),
        TEST(the_layers_of_one_step_are_no_steps),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
