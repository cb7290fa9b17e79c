/* What the builder makes of what readers give it. */
#include "base/vector.h"
#include "tests/support/harness.h"
#include "tests/support/inspect.h"
#include "tests/support/simulation.h"
#include "tests/support/sketch.h"

static const char *name_of(const struct trace *trace, slice_id slice)
{
    return slice == NO_INDEX ? "none" : trace_text(trace, slice_name(trace, slice));
}

static void kernels_are_ordered_by_start_device_stream_and_file(struct arena *arena)
{
    struct sketch sketch = sketch_start(arena);
    sketch.device = 1;
    sketch_device(&sketch, KIND_KERNEL, "e", 1000, 5);
    sketch.device = 0;
    sketch.stream = 20;
    sketch_device(&sketch, KIND_KERNEL, "d", 1000, 5);
    sketch.stream = 7;
    sketch_device(&sketch, KIND_KERNEL, "b", 1000, 1);
    sketch_device(&sketch, KIND_KERNEL, "c", 1000, 9);
    sketch_device(&sketch, KIND_KERNEL, "a", 990, 50);
    const struct trace *trace = sketch_finish(&sketch);
    struct buffer order = {.arena = arena};
    for (size_t i = 0; i < trace->kernels.count; i++) {
        buffer_append_text(&order, name_of(trace, trace->kernels.items[i]));
    }
    assert_string_equal(buffer_text(&order), "abcde");
    assert_int_equal(trace->origin_ns, 990);
    assert_int_equal(slice_parent(trace, sketch_find(trace, "b")), NO_INDEX);
}

static void a_kernel_belongs_to_the_innermost_op_around_its_launch(struct arena *arena)
{
    struct sketch sketch = sketch_start(arena);
    sketch_launch(&sketch, "gemm", 20, 500, 10);
    sketch_host(&sketch, KIND_FRAMEWORK_OP, "aten::mm", 10, 20);
    sketch_host(&sketch, KIND_FRAMEWORK_OP, "aten::linear", 0, 100);
    sketch_link(&sketch, sketch_host(&sketch, KIND_RUNTIME_CALL, "cudaGraphLaunch", 50, 5),
                sketch_device(&sketch, KIND_KERNEL, "replayed", 600, 5));
    const struct trace *trace = sketch_finish(&sketch);
    assert_string_equal(name_of(trace, slice_owner(trace, sketch_find(trace, "gemm"))), "aten::mm");
    assert_string_equal(name_of(trace, slice_owner(trace, sketch_find(trace, "replayed"))), "none");
    const slice_id linear = sketch_find(trace, "aten::linear");
    assert_int_equal(slices_launched_by(trace, linear, slice_subtree_end(trace, linear)).count, 2);
}

static void a_reused_key_links_to_the_latest_launch(struct arena *arena)
{
    struct sketch sketch = sketch_start(arena);
    builder_link_source(sketch.builder, LINK_LAUNCH, 5, sketch_host(&sketch, KIND_RUNTIME_CALL, "second call", 100, 1));
    builder_link_source(sketch.builder, LINK_LAUNCH, 5, sketch_host(&sketch, KIND_RUNTIME_CALL, "first call", 0, 1));
    builder_link_target(sketch.builder, LINK_LAUNCH, 5, sketch_device(&sketch, KIND_KERNEL, "first", 50, 1));
    builder_link_target(sketch.builder, LINK_LAUNCH, 5, sketch_device(&sketch, KIND_KERNEL, "second", 150, 1));
    const struct trace *trace = sketch_finish(&sketch);
    assert_string_equal(name_of(trace, slice_launch(trace, sketch_find(trace, "first"))), "first call");
    assert_string_equal(name_of(trace, slice_launch(trace, sketch_find(trace, "second"))), "second call");
}

static void an_open_slice_is_repaired_and_not_counted(struct arena *arena)
{
    struct sketch sketch = sketch_start(arena);
    sketch_host(&sketch, KIND_ANNOTATION, "whole", 0, 100);
    sketch_host(&sketch, KIND_ANNOTATION, "open", 40, UNKNOWN);
    const struct trace *trace = sketch_finish(&sketch);
    assert_int_equal(slice_duration(trace, sketch_find(trace, "open")), 60);
    assert_int_equal(inspect_tally(arena, trace)->slice_count, 1);
    assert_string_equal(trace->warnings[0].code, "unended_slice");
}

static void finish_sketch(void *sketch)
{
    sketch_finish(sketch);
}

static void times_near_the_ends_of_the_clock_do_not_overflow(struct arena *arena)
{
    struct sketch sketch = sketch_start(arena);
    sketch_device(&sketch, KIND_KERNEL, "fits", INT64_MAX - 10, 10);
    sketch_device(&sketch, KIND_KERNEL, "ends too late", INT64_MAX - 10, 11);
    const struct trace *trace = sketch_finish(&sketch);
    assert_int_equal(trace->span.end, 10);
    assert_string_equal(trace->warnings[0].code, "impossible_time");

    sketch = sketch_start(arena);
    sketch_device(&sketch, KIND_KERNEL, "first", -INT64_MAX, 10);
    sketch_device(&sketch, KIND_KERNEL, "last", INT64_MAX - 10, 10);
    assert_job_fails(finish_sketch, &sketch, ERROR_LIMIT, "limit");
}

static void append_pair(void *context, struct bytes key, struct bytes value)
{
    buffer_format(context, "%.*s=%.*s;", (int)key.size, key.data, (int)value.size, value.data);
}

static const char *arguments_of(struct arena *arena, struct args_reader *reader, slice_id slice)
{
    struct buffer text = {.arena = arena};
    args_visit(reader, slice, &(struct args_visitor){append_pair, &text});
    return buffer_text(&text);
}

static struct trace *trace_with_arguments(struct arena *arena, int64_t rank, int64_t count)
{
    struct sketch sketch = sketch_start(arena);
    builder_facts(sketch.builder)->rank = rank;
    for (int64_t i = count - 1; i >= 0; i--) {
        const slice_id slice = sketch_host(&sketch, KIND_OTHER, "slice", i, 1);
        struct slice_input input = builder_slice(sketch.builder, slice);
        builder_arg_integer(sketch.builder, BYTES("index"), -i);
        builder_arg_text(sketch.builder, BYTES("job.env.HOME"), BYTES("private"));
        input.args = builder_take_args(sketch.builder);
        builder_arg_integer(sketch.builder, BYTES("rank"), rank);
        input.args = builder_join_args(sketch.builder, input.args, builder_take_args(sketch.builder));
        builder_update_slice(sketch.builder, slice, &input);
    }
    return sketch_finish(&sketch);
}

static void arguments_survive_many_blocks_and_a_merge(struct arena *arena)
{
    enum { COUNT = 5000 };
    struct trace *parts[] = {trace_with_arguments(arena, 1, COUNT), trace_with_arguments(arena, 0, COUNT)};
    const struct trace *job = simulation_join(arena, parts, COUNT_OF(parts));
    struct args_reader *reader = args_reader_create(arena, job);
    for (slice_id slice = 0; slice < 2 * COUNT; slice += 37) {
        assert_string_equal(arguments_of(arena, reader, slice),
                            arena_format(arena, "index=%d;rank=%u;", -(int)(slice % COUNT), slice / COUNT));
    }
}

static void private_keys_are_told_from_ordinary_ones(struct arena *arena)
{
    (void)arena;
    assert_true(args_key_is_private(BYTES("HF_TOKEN")));
    assert_true(args_key_is_private(BYTES("process.argv[0]")));
    assert_false(args_key_is_private(BYTES("num_tokens")));
    assert_false(args_key_is_private(BYTES("venv")));
}

static void pools_sum_sizes_where_no_level_is_stated(struct arena *arena)
{
    struct sketch sketch = sketch_start(arena);
    const slice_id op = sketch_host(&sketch, KIND_FRAMEWORK_OP, "aten::empty", 0, 25);
    const uint32_t track = builder_slice(sketch.builder, op).track;
    const uint32_t pool = builder_pool(sketch.builder, sketch_string(&sketch, "CPU"));
    builder_add_memory_event(sketch.builder, pool,
                             &(struct memory_input){30, MEMORY_FREE, 1, 100, UNKNOWN, UNKNOWN, 0, track});
    builder_add_memory_event(sketch.builder, pool,
                             &(struct memory_input){10, MEMORY_ALLOCATE, 1, 100, UNKNOWN, UNKNOWN, 0, track});
    builder_add_memory_event(sketch.builder, pool,
                             &(struct memory_input){20, MEMORY_ALLOCATE, 2, 50, UNKNOWN, UNKNOWN, 0, track});
    const struct trace *trace = sketch_finish(&sketch);
    assert_int_equal(trace->pools[0].peak_bytes, 150);
    assert_int_equal(trace->pools[0].peak_event, 1);
    assert_true(trace->pools[0].facts.relative);
    assert_string_equal(name_of(trace, trace->pools[0].events[1].owner), "aten::empty");
    assert_string_equal(name_of(trace, trace->pools[0].events[2].owner), "none");
}

static void a_kept_range_leaves_time_zero_where_it_was(struct arena *arena)
{
    const struct time_range keep = {1100, 1200};
    struct sketch sketch = {.builder = builder_create(arena, &(struct build_options){.keep = &keep})};
    sketch_device(&sketch, KIND_KERNEL, "before", 1000, 50);
    sketch_device(&sketch, KIND_KERNEL, "across", 1090, 20);
    builder_end_slice(sketch.builder, sketch_host(&sketch, KIND_OTHER, "ends before", 1010, UNKNOWN), 1020);
    const struct trace *trace = sketch_finish(&sketch);
    assert_int_equal(trace->slice_count, 1);
    assert_int_equal(slice_start(trace, 0), 90);
}

static void a_kernel_whose_name_says_nothing_has_the_class_of_its_op(struct arena *arena)
{
    struct sketch sketch = sketch_start(arena);
    sketch_host(&sketch, KIND_FRAMEWORK_OP, "triton_red_fused_sum_1", 0, 10);
    sketch_launch(&sketch, "triton__0d1d", 1, 100, 5);
    sketch_host(&sketch, KIND_FRAMEWORK_OP, "aten::mm", 20, 10);
    sketch_launch(&sketch, "alone", 21, 110, 5);
    sketch_host(&sketch, KIND_FRAMEWORK_OP, "aten::mm", 40, 10);
    sketch_launch(&sketch, "helper", 41, 120, 5);
    sketch_launch(&sketch, "ampere_sgemm_128x64_nn", 43, 130, 5);
    sketch_launch(&sketch, "without an op", 60, 140, 5);
    const struct trace *trace = sketch_finish(&sketch);
    static const enum kernel_class classes[] = {CLASS_REDUCE, CLASS_GEMM, CLASS_OTHER, CLASS_GEMM, CLASS_OTHER};
    for (size_t i = 0; i < COUNT_OF(classes); i++) {
        assert_int_equal(slice_class(trace, trace->kernels.items[i]), classes[i]);
    }
}

static struct trace *rank_with_collectives(struct arena *arena, int64_t rank, int64_t clock, size_t first)
{
    static const int64_t ends[] = {100000, 170000, 390000, 430000, 700000, 790000};
    struct sketch sketch = sketch_start(arena);
    builder_facts(sketch.builder)->rank = rank;
    for (size_t i = first; i < COUNT_OF(ends); i++) {
        sketch_device(&sketch, KIND_KERNEL, "ncclDevKernel_AllReduce_Sum_f32_RING_LL",
                      clock + ends[i] - 100 - 50 * rank, 100 + 50 * rank);
    }
    return sketch_finish(&sketch);
}

static void clocks_meet_at_the_ends_of_collectives(struct arena *arena)
{
    struct trace *parts[] = {rank_with_collectives(arena, 0, 0, 0), rank_with_collectives(arena, 1, 123456, 2)};
    const struct trace *job = simulation_join(arena, parts, COUNT_OF(parts));
    assert_int_equal(job->ranks[1].clock_shift_ns, -123456);
    assert_int_equal(job->ranks[1].clock_error_ns, 0);
    assert_int_equal(job->devices[0].span.end, job->devices[1].span.end);
    assert_string_equal(job->devices[1].label, "rank 1 GPU 0");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(kernels_are_ordered_by_start_device_stream_and_file),
        TEST(a_kernel_belongs_to_the_innermost_op_around_its_launch),
        TEST(a_reused_key_links_to_the_latest_launch),
        TEST(an_open_slice_is_repaired_and_not_counted),
        TEST(times_near_the_ends_of_the_clock_do_not_overflow),
        TEST(arguments_survive_many_blocks_and_a_merge),
        TEST(private_keys_are_told_from_ordinary_ones),
        TEST(pools_sum_sizes_where_no_level_is_stated),
        TEST(a_kept_range_leaves_time_zero_where_it_was),
        TEST(a_kernel_whose_name_says_nothing_has_the_class_of_its_op),
        TEST(clocks_meet_at_the_ends_of_collectives),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
