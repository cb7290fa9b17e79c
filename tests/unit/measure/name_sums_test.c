/* Sums by name over random ranges, against the Kernels pane's own. */
#include "measure/kernel_groups.h"
#include "measure/name_sums.h"
#include "store/index.h"
#include "tests/support/harness.h"
#include "tests/support/reports.h"
#include "tests/support/sketch.h"

enum { QUERIES = 16, SPACING = 10 };

/* Three streams of short kernels, with a few that run for a long time and some of no length. */
static const struct trace *random_trace(struct arena *arena, uint64_t *seed, size_t count, size_t name_count)
{
    struct sketch sketch = sketch_start(arena);
    for (size_t i = 0; i < count; i++) {
        const size_t longest = harness_random(seed, 1000) ? 2 * SPACING : count * SPACING / 4;
        sketch.stream = harness_random(seed, 3);
        sketch_device(&sketch, KIND_KERNEL,
                      arena_format(arena, "kernel%zu", i < name_count ? i : (size_t)harness_random(seed, name_count)),
                      (int64_t)i * SPACING, (int64_t)harness_random(seed, longest));
    }
    return sketch_finish(&sketch);
}

static void assert_like_kernels(struct arena *arena, const struct scope *scope, struct time_range range,
                                struct name_sums sums)
{
    const struct trace *trace = scope->trace;
    const struct kernel_groups *groups =
        kernel_groups_of_scope(arena, scope_create(arena, trace, scope->filter, range), KERNELS_BY_NAME);
    struct map group_of_key = {.arena = arena};
    for (uint32_t at = 0; at < groups->count; at++) {
        const slice_id call = groups->items[at].longest;
        map_put(&group_of_key, kernel_name_key(trace, slice_name(trace, call), slice_detail(trace, call)), at);
    }
    assert_true(sums.complete);
    assert_int_equal(sums.count, groups->count);
    for (size_t at = 0; at < sums.count; at++) {
        const slice_id call = sums.items[at].slice;
        const uint32_t group =
            map_get(&group_of_key, kernel_name_key(trace, slice_name(trace, call), slice_detail(trace, call)));
        assert_int_not_equal(group, NO_INDEX);
        assert_int_equal(sums.items[at].count, groups->items[group].count);
        assert_int_equal(sums.items[at].total_ns, groups->items[group].total_ns);
        assert_int_equal(sums.items[at].total_ns, groups->items[at].total_ns);
        assert_true(range_holds_some(range, slice_range(trace, call)));
    }
}

static void check_random_ranges(struct arena *arena, const struct trace *trace, const char *filter, uint64_t *seed)
{
    /* The scope's own range must not matter. */
    const struct scope *scope = reports_scope(arena, trace, &(struct question){filter, "5ns..6ns"});
    const struct event_list events = measure_event_lists(scope)->groups[0].events;
    const uint64_t span = (uint64_t)range_length(trace->span);
    for (size_t query = 0; query < QUERIES; query++) {
        const int64_t start = (int64_t)harness_random(seed, span) - (int64_t)span / 8;
        const struct time_range range = {start,
                                         start + 1 + (int64_t)harness_random(seed, query % 4 ? span : span / 50)};
        assert_like_kernels(arena, scope, range, name_sums_in(arena, scope, events, range, true));
    }
}

static void sums_are_those_of_the_kernels_in_a_range(struct arena *arena)
{
    uint64_t seed = 1;
    const struct trace *few_names = random_trace(arena, &seed, 6000, 7);
    check_random_ranges(arena, few_names, NULL, &seed);
    check_random_ranges(arena, few_names, "!kernel3 dur>4ns", &seed);
    check_random_ranges(arena, random_trace(arena, &seed, 6000, 300), NULL, &seed);
}

static void ops_on_a_cpu_are_summed_as_its_kernels(struct arena *arena)
{
    static const char *const paths[] = {"samples/xla/lstm-unfused.xplane.pb", "samples/torch/block-eager.json.gz"};
    for (size_t at = 0; at < COUNT_OF(paths); at++) {
        const struct trace *trace = reports_open(arena, paths[at]);
        const struct scope *scope = reports_scope(arena, trace, &(struct question){0});
        const slice_id first = trace->kernels.items[trace->kernels.count / 5];
        const struct time_range range = {slice_start(trace, first) + slice_duration(trace, first) / 2,
                                         slice_end(trace, trace->kernels.items[trace->kernels.count - 9]) - 1};
        const uint32_t group = trace->tracks[slice_track(trace, first)].group;
        assert_like_kernels(arena, scope, range,
                            name_sums_in(arena, scope, measure_event_lists(scope)->groups[group].events, range, true));
    }
}

static void too_many_names_give_no_sum_rather_than_a_part(struct arena *arena)
{
    enum { NAMES = 21000 };
    uint64_t seed = 2;
    const struct trace *trace = random_trace(arena, &seed, NAMES, NAMES);
    const struct scope *scope = reports_scope(arena, trace, &(struct question){0});
    const struct event_list events = measure_event_lists(scope)->groups[0].events;
    const struct name_sums hurried = name_sums_in(arena, scope, events, RANGE_ALL, true);
    assert_false(hurried.complete);
    assert_int_equal(hurried.count, 0);
    assert_int_equal(name_sums_in(arena, scope, events, RANGE_ALL, false).count, NAMES);
    const struct time_range late = {(NAMES - 500) * SPACING, NAMES * SPACING};
    assert_like_kernels(arena, scope, late, name_sums_in(arena, scope, events, late, true));
}

static void the_longest_call_goes_by_its_time_in_the_range(struct arena *arena)
{
    struct sketch sketch = sketch_start(arena);
    sketch_device(&sketch, KIND_KERNEL, "gemm", 0, 100);
    sketch_device(&sketch, KIND_KERNEL, "other", 100, 90);
    sketch_device(&sketch, KIND_KERNEL, "gemm", 200, 50);
    sketch_device(&sketch, KIND_KERNEL, "gemm", 300, 10);
    const struct trace *trace = sketch_finish(&sketch);
    const struct scope *scope = reports_scope(arena, trace, &(struct question){0});
    const slice_id last = trace->kernels.items[3];
    assert_int_equal(slice_start(trace, name_sums_longest(scope, trace->kernels, RANGE_ALL, last)), 0);
    assert_int_equal(slice_start(trace, name_sums_longest(scope, trace->kernels, (struct time_range){80, 400}, last)),
                     200);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(sums_are_those_of_the_kernels_in_a_range),
        TEST(ops_on_a_cpu_are_summed_as_its_kernels),
        TEST(too_many_names_give_no_sum_rather_than_a_part),
        TEST(the_longest_call_goes_by_its_time_in_the_range),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
