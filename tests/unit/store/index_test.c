/* Seeded random traces: nesting, lanes and every index query against brute force. */
#include "store/index.h"
#include "tests/support/harness.h"
#include "tests/support/sketch.h"

enum { SPAN = 3000, SLICES = 400, QUERIES = 150, SEEDS = 12 };

static const struct trace *random_trace(struct arena *arena, uint64_t *seed)
{
    static const enum slice_kind kinds[] = {KIND_FRAMEWORK_OP, KIND_FUNCTION, KIND_ANNOTATION, KIND_KERNEL, KIND_COPY};
    struct sketch sketch = sketch_start(arena);
    sketch_host(&sketch, KIND_INSTANT, "start", 0, 0);
    const uint32_t counter = builder_counter(sketch.builder, builder_process_group(sketch.builder, 1), 0, UNIT_NUMBER);
    for (size_t i = 0; i < SLICES; i++) {
        const enum slice_kind kind = kinds[harness_random(seed, COUNT_OF(kinds))];
        const int64_t start = (int64_t)harness_random(seed, SPAN);
        const int64_t duration = (int64_t)harness_random(seed, harness_random(seed, 10) ? 12 : 400);
        sketch.thread = sketch.stream = harness_random(seed, 2);
        (kind == KIND_KERNEL || kind == KIND_COPY ? sketch_device : sketch_host)(&sketch, kind, "slice", start,
                                                                                 duration);
        builder_add_sample(sketch.builder, counter, start, (double)harness_random(seed, 50));
    }
    return sketch_finish(&sketch);
}

static struct time_range random_range(uint64_t *seed)
{
    const int64_t start = (int64_t)harness_random(seed, SPAN + 100) - 50;
    return (struct time_range){start, start + 1 + (int64_t)harness_random(seed, harness_random(seed, 2) ? 20 : SPAN)};
}

static void check_lane(const struct trace *trace, uint32_t lane, struct time_range range)
{
    const struct slice_list slices = lane_slices(trace, lane);
    struct lane_summary expected = {0, 0, NO_INDEX};
    int64_t longest = -1;
    for (size_t i = 0; i < slices.count; i++) {
        struct time_range own = slice_range(trace, slices.items[i]);
        own.start = i == 0 ? own.start : max_i64(own.start, slice_end(trace, slices.items[i - 1]));
        if (range_holds_some(range, own)) {
            const int64_t inside = range_length(range_intersect(range, own));
            expected.count++;
            expected.busy_ns += inside;
            expected.longest = inside > longest ? slices.items[i] : expected.longest;
            longest = max_i64(longest, inside);
        }
    }
    const struct lane_summary summary = lane_summarize(trace, lane, range);
    assert_int_equal(summary.count, expected.count);
    assert_int_equal(summary.busy_ns, expected.busy_ns);
    assert_int_equal(summary.longest, expected.longest);
}

static void check_busy(const struct trace *trace, struct time_range range)
{
    const struct device *device = &trace->devices[0];
    bool busy[2 * SPAN] = {false};
    for (size_t i = 0; i < device->work.count; i++) {
        memset(busy + slice_start(trace, device->work.items[i]), true,
               (size_t)slice_duration(trace, device->work.items[i]));
    }
    int64_t expected = 0;
    for (int64_t time = max_i64(range.start, 0); time < min_i64(range.end, 2 * SPAN); time++) {
        expected += busy[time];
    }
    assert_int_equal(coverage_in(&device->busy, range), expected);
}

static void check_counter(const struct counter *counter, struct time_range range)
{
    uint32_t expected = NO_INDEX;
    for (uint32_t i = 0; i < counter->count; i++) {
        const int64_t until = i + 1 < counter->count ? counter->times[i + 1] : INT64_MAX;
        if (range_holds_some(range, (struct time_range){counter->times[i], until}) &&
            (expected == NO_INDEX || counter->values[i] > counter->values[expected])) {
            expected = i;
        }
    }
    assert_int_equal(counter_highest_in(counter, range), expected);
}

static void check_slice_at(const struct trace *trace, uint32_t track, int64_t time)
{
    slice_id latest_holder = NO_INDEX;
    for (slice_id slice = 0; slice < trace->slice_count; slice++) {
        if (slice_track(trace, slice) == track && slice_start(trace, slice) <= time && time < slice_end(trace, slice)) {
            latest_holder = slice;
        }
    }
    const slice_id found = track_slice_at(trace, track, time);
    assert_true(found == latest_holder || (found != NO_INDEX && slice_end(trace, found) == time));
}

static void queries_agree_with_brute_force(struct arena *arena)
{
    for (uint64_t round = 0; round < SEEDS; round++) {
        uint64_t seed = round;
        const struct trace *trace = random_trace(arena, &seed);
        for (size_t query = 0; query < QUERIES; query++) {
            const struct time_range range = random_range(&seed);
            for (uint32_t lane = 0; lane < trace->lane_count; lane++) {
                check_lane(trace, lane, range);
            }
            check_busy(trace, range);
            check_counter(&trace->counters[0], range);
            check_slice_at(trace, trace->track_count - 1, range.start);
        }
    }
}

static void lanes_hold_every_slice_once_and_hide_none(struct arena *arena)
{
    for (uint64_t round = 0; round < SEEDS; round++) {
        uint64_t seed = round;
        const struct trace *trace = random_trace(arena, &seed);
        size_t count = 0;
        for (uint32_t lane = 0; lane < trace->lane_count; lane++) {
            const struct slice_list slices = lane_slices(trace, lane);
            for (size_t i = 0; i < slices.count; i++, count++) {
                assert_int_equal(slice_lane(trace, slices.items[i]), lane);
                const int64_t free_from = i == 0 ? INT64_MIN : slice_end(trace, slices.items[i - 1]);
                assert_true(
                    free_from <= slice_start(trace, slices.items[i]) ||
                    (trace->lanes[lane].family == LANES_OF_WORK && free_from < slice_end(trace, slices.items[i])));
            }
        }
        assert_int_equal(count, SLICES + 1);
    }
}

static void a_parent_holds_its_child_and_lies_above_it(struct arena *arena)
{
    size_t children = 0;
    for (uint64_t round = 0; round < SEEDS; round++) {
        uint64_t seed = round;
        const struct trace *trace = random_trace(arena, &seed);
        for (slice_id slice = 0; slice < trace->slice_count; slice++) {
            const slice_id parent = slice_parent(trace, slice);
            if (parent == NO_INDEX) {
                continue;
            }
            children++;
            assert_true(parent < slice && slice_track(trace, parent) == slice_track(trace, slice));
            assert_true(slice_start(trace, parent) <= slice_start(trace, slice) &&
                        slice_end(trace, slice) <= slice_end(trace, parent));
            assert_false(slice_is_work(trace, parent));
            const uint32_t lane = slice_lane(trace, slice);
            const uint32_t parent_lane = slice_lane(trace, parent);
            assert_true(trace->lanes[lane].family != trace->lanes[parent_lane].family || lane > parent_lane);
        }
    }
    assert_true(children > SLICES);
}

static uint32_t lanes_for_second_kernel(struct arena *arena, int64_t start, int64_t duration)
{
    struct sketch sketch = sketch_start(arena);
    sketch_device(&sketch, KIND_KERNEL, "first", 0, 1000000);
    sketch_device(&sketch, KIND_KERNEL, "second", start, duration);
    return sketch_finish(&sketch)->lane_count;
}

static void only_a_slight_overlap_stays_in_one_lane(struct arena *arena)
{
    assert_int_equal(lanes_for_second_kernel(arena, 996000, 5000), 1);   /* a dependent launch */
    assert_int_equal(lanes_for_second_kernel(arena, 950000, 900000), 1); /* a small share of a long kernel */
    assert_int_equal(lanes_for_second_kernel(arena, 950000, 100000), 2);
    assert_int_equal(lanes_for_second_kernel(arena, 998000, 2000), 2); /* it would never show */
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(queries_agree_with_brute_force), TEST(lanes_hold_every_slice_once_and_hide_none),
        TEST(a_parent_holds_its_child_and_lies_above_it), TEST(only_a_slight_overlap_stays_in_one_lane)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
