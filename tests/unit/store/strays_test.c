/* Times that lie far from all others. Each trace has ten synthetic kernels of 1 us, 1 ms apart. */
#include "store/builder.h"
#include "tests/support/harness.h"
#include "tests/support/inspect.h"
#include "tests/support/listing.h"
#include "tests/support/sketch.h"

#define MINUTE INT64_C(60000000000)
#define HOUR (60 * MINUTE)
#define DAY (24 * HOUR)

enum { KERNELS = 10, KERNEL_NS = 1000, PERIOD_NS = 1000000, SPAN_NS = (KERNELS - 1) * PERIOD_NS + KERNEL_NS };

static void add_kernels(struct sketch *sketch, int64_t start)
{
    for (int64_t i = 0; i < KERNELS; i++) {
        sketch_device(sketch, KIND_KERNEL, "k", start + i * PERIOD_NS, KERNEL_NS);
    }
}

static struct sketch recording_at(struct arena *arena, int64_t start)
{
    struct sketch sketch = sketch_start(arena);
    builder_drop_stray_times(sketch.builder);
    add_kernels(&sketch, start);
    return sketch;
}

static void add_sample(struct sketch *sketch, int64_t time, double value)
{
    struct builder *builder = sketch->builder;
    const uint32_t group = builder_process_group(builder, 1);
    builder_add_sample(builder, builder_counter(builder, group, sketch_string(sketch, "power"), UNIT_NUMBER), time,
                       value);
}

static void a_stray_of_any_kind_is_left_out(struct arena *arena)
{
    static const struct {
        int64_t start;
        int64_t stray;
    } cases[] = {
        {24 * DAY, -5000}, {5 * MINUTE, 0}, {5 * MINUTE, 5000},      {20000 * DAY, HOUR},
        {0, 2 * DAY},      {0, -(2 * DAY)}, {HOUR, INT64_MAX - 100}, {HOUR, -INT64_MAX},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct sketch sketch = recording_at(arena, cases[i].start);
        add_sample(&sketch, cases[i].stray, 1);
        add_sample(&sketch, cases[i].start + 7, 2);
        sketch_host(&sketch, KIND_INSTANT, "mark", cases[i].stray, 0);
        sketch_host(&sketch, KIND_RUNTIME_CALL, "call", cases[i].stray, 10);
        assert_int_equal(builder_first_time(sketch.builder), cases[i].start);
        const struct trace *trace = sketch_finish(&sketch);
        assert_int_equal(range_length(trace->span), SPAN_NS);
        assert_int_equal(trace->slice_count, KERNELS);
        assert_string_equal(listing_counters(arena, trace), "power 7=2");
        assert_string_equal(listing_warnings(arena, trace), "bad_time");
        assert_int_equal(trace->warnings[0].count, 3);
    }
}

static void a_kernel_with_one_stray_end_is_lost_data(struct arena *arena)
{
    static const struct time_range kernels[] = {{0, HOUR + 5}, {HOUR + 5, 3 * DAY}};
    for (size_t i = 0; i < COUNT_OF(kernels); i++) {
        struct sketch sketch = recording_at(arena, HOUR);
        sketch_device(&sketch, KIND_KERNEL, "stray", kernels[i].start, range_length(kernels[i]));
        const struct trace *trace = sketch_finish(&sketch);
        assert_int_equal(range_length(trace->span), SPAN_NS);
        assert_int_equal(trace->kernels.count, KERNELS);
        assert_true(warning_types[trace->warnings[0].kind].loses_data);
        assert_contains(trace->warnings[0].message, "\"stray\"");
    }
}

static void unstamped_samples_may_outnumber_the_rest(struct arena *arena)
{
    struct sketch sketch = recording_at(arena, HOUR);
    for (int i = 0; i < 100; i++) {
        add_sample(&sketch, 0, 1);
    }
    assert_int_equal(range_length(sketch_finish(&sketch)->span), SPAN_NS);
}

static void a_stray_allocation_still_counts(struct arena *arena)
{
    struct sketch sketch = recording_at(arena, HOUR);
    const uint32_t pool = builder_pool(sketch.builder, sketch_string(&sketch, "pool"));
    struct memory_input event = {0, MEMORY_ALLOCATE, 1, 64, UNKNOWN, UNKNOWN, 0, NO_INDEX};
    builder_add_memory_event(sketch.builder, pool, &event);
    event.time = HOUR + 5;
    builder_add_memory_event(sketch.builder, pool, &event);
    const struct trace *trace = sketch_finish(&sketch);
    assert_int_equal(range_length(trace->span), SPAN_NS);
    assert_int_equal(trace->pools[0].peak_bytes, 128);
}

static void real_pauses_lose_nothing(struct arena *arena)
{
    static const struct {
        int64_t start;
        int64_t other;
        const char *warnings;
    } cases[] = {
        {MINUTE / 2, 0, ""},         /* a clock that counts from the first event */
        {1000000, -20 * MINUTE, ""}, /* set up before a delayed capture */
        {HOUR, HOUR + 30 * MINUTE, ""},
        {HOUR, 9 * HOUR, "separate_runs"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct sketch sketch = recording_at(arena, cases[i].start);
        sketch_device(&sketch, KIND_KERNEL, "other", cases[i].other, KERNEL_NS);
        const struct trace *trace = sketch_finish(&sketch);
        assert_int_equal(trace->kernels.count, KERNELS + 1);
        assert_string_equal(listing_warnings(arena, trace), cases[i].warnings);
    }
}

static void a_second_run_is_kept_with_a_warning(struct arena *arena)
{
    struct sketch sketch = recording_at(arena, HOUR);
    add_kernels(&sketch, HOUR + 1);
    add_kernels(&sketch, 7 * DAY);
    const struct trace *trace = sketch_finish(&sketch);
    assert_int_equal(trace->kernels.count, 3 * KERNELS);
    assert_contains(inspect_warning(trace, "separate_runs"), "two clocks");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_stray_of_any_kind_is_left_out),
        TEST(a_kernel_with_one_stray_end_is_lost_data),
        TEST(unstamped_samples_may_outnumber_the_rest),
        TEST(a_stray_allocation_still_counts),
        TEST(real_pauses_lose_nothing),
        TEST(a_second_run_is_kept_with_a_warning),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
