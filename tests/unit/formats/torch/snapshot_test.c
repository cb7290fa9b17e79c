/* Synthetic memory snapshots. */
#include "analysis/memory/failure_text.h"
#include "base/vector.h"
#include "formats/open.h"
#include "store/slice.h"
#include "tests/support/harness.h"

#include <stdlib.h>

/* Pickles words, numbers, [lists] and {key value …} dicts, all with blanks between them.
 * A word that starts with "!" is opcodes, and "8M" is 8 MiB. */
static struct bytes pickle_of(struct arena *arena, const char *text)
{
    struct buffer pickle = {.arena = arena};
    buffer_append_text(&pickle, "\x80\x04");
    char *rest = arena_copy(arena, bytes_of(text));
    for (const char *word; (word = strtok_r(rest, " ", &rest));) {
        if (strchr("[]{}!", word[0])) {
            const char *opening = word[0] == '[' ? "](" : word[0] == '{' ? "}(" : word + 1;
            buffer_append_text(&pickle, word[0] == ']' ? "e" : word[0] == '}' ? "u" : opening);
        } else if (word[0] >= '0' && word[0] <= '9') {
            const int64_t number = strtoll(word, NULL, 10) << (strchr(word, 'M') ? 20 : 0);
            buffer_append_text(&pickle, "\x8a\x08");
            buffer_append(&pickle, (struct bytes){(const char *)&number, sizeof(number)});
        } else {
            buffer_format(&pickle, "\x8c%c%s", (int)strlen(word), word);
        }
    }
    buffer_append_char(&pickle, '.');
    return buffer_bytes(&pickle);
}

static const struct trace *open_text(struct arena *arena, const char *text)
{
    return open_trace_bytes(arena, pickle_of(arena, text), "snapshot.pickle", NULL);
}

#define FRAMES                                                      \
    "frames [ { name torch::unwind::unwind() filename ?? line 0 } " \
    "{ name linear filename C:\\env\\torch\\nn.py line 5 } { name forward filename C:\\my\\model.py line 39 } ]"

/* Live from the start: 100 bytes that stay, and 50 that are freed. */
static const char history[] =
    "{ segments [ { device 1 address 1000 total_size 4096 segment_type small blocks [ "
    "  { address 1000 size 512 requested_size 100 state active_allocated } "
    "  { address 1512 size 512 requested_size 999 state inactive } "
    "  { address 2024 size 3072 requested_size 30 state active_awaiting_free } ] } ] "
    "device_traces [ [ ] [ "
    "  { action segment_alloc addr 9000 size 2048 time_us 10 } "
    "  { action alloc addr 9000 size 700 time_us 10 " FRAMES " } "
    "  { action free_requested addr 9000 size 700 time_us 11 } "
    "  { action alloc addr 2024 size 30 time_us 12 frames [ { name at::_ops::mm::call(Tensor) } "
    "    { name torch::autograd::generated::MmBackward0::apply(list) } ] } "
    "  { action free_completed addr 9000 size 700 time_us 11 } "
    "  { action free_completed addr 1512 size 50 time_us 14 } "
    "  { action segment_free addr 9000 size 2048 time_us 15 } "
    "  { action oom size 99999 device_free 7 time_us 16 } ] ] "
    "external_annotations [ { name step stage START time_us 9 } { name step stage END time_us 13 } ] }";

static void levels_start_at_what_was_live_before(struct arena *arena)
{
    static const double in_use[] = {150, 850, 880, 180, 130, 130, 130};
    static const int64_t reserved[] = {6144, 6144, 6144, 6144, 6144, 4096, 4096};
    const struct trace *trace = open_text(arena, history);
    const struct memory_pool *pool = &trace->pools[0];
    assert_string_equal(trace_text(trace, pool->facts.name), "GPU 1");
    assert_int_equal(pool->event_count, COUNT_OF(in_use));
    for (size_t i = 0; i < COUNT_OF(in_use); i++) {
        assert_near(pool->levels->values[i], in_use[i], 0);
        assert_int_equal(pool->events[i].reserved_bytes, reserved[i]);
    }
    assert_int_equal(pool->peak_bytes, 880);
    assert_int_equal(pool->initial_block_count, 2);
    assert_int_equal(pool->events[6].action, MEMORY_OUT_OF_MEMORY);
    assert_int_equal(pool->segments[0].in_use_bytes, 512 + 3072);
    assert_int_equal(slice_duration(trace, 0), 4000);
}

static void a_block_is_labelled_by_the_program_s_own_frame(struct arena *arena)
{
    const struct trace *trace = open_text(arena, history);
    const struct memory_site *forward = &trace->sites[trace->pools[0].events[1].site];
    const struct memory_site *backward = &trace->sites[trace->pools[0].events[2].site];
    assert_string_equal(trace_text(trace, forward->op), "forward (model.py:39)");
    assert_string_equal(trace_text(trace, forward->stack),
                        "linear (C:\\env\\torch\\nn.py:5)\nforward (C:\\my\\model.py:39)");
    assert_string_equal(trace_text(trace, backward->op), "MmBackward0");
}

static void old_files_lack_times_and_block_addresses(struct arena *arena)
{
    const struct trace *trace =
        open_text(arena, "{ segments [ { address 1000 total_size 1024 blocks [ "
                         "{ size 512 state active_allocated history [ { real_size 40 " FRAMES " } ] } "
                         "{ size 512 state active_allocated history [ { real_size 8 } ] } ] } ] "
                         "device_traces [ [ { action alloc addr 1512 size 8 } ] ] }");
    assert_true(trace->pools[0].facts.untimed);
    assert_int_equal(trace->pools[0].facts.initial_bytes, 40);
    assert_int_equal(trace->pools[0].peak_bytes, 48);
    assert_int_not_equal(trace->pools[0].initial_blocks[0].site, 0);
}

static void without_history_the_peak_is_the_state_at_the_dump(struct arena *arena)
{
    const struct trace *trace = open_trace(arena, "tests/data/torch/snapshot-no-history.pickle", NULL);
    assert_int_equal(trace->pools[0].peak_bytes, 5096);
    assert_contains(trace->facts.no_timeline_reason, "_record_memory_history");
    assert_int_equal(
        open_text(arena, "[ { total_size 8 blocks [ { size 8 state active_allocated } ] } ]")->pools[0].peak_bytes, 8);
}

struct opening {
    struct arena *arena;
    const char *text;
};

static void open_pickle(void *context)
{
    const struct opening *opening = context;
    open_text(opening->arena, opening->text);
}

static void other_pickles_are_refused(struct arena *arena)
{
    assert_job_fails(open_pickle, &(struct opening){arena, "{ weights [ 1 2 ] }"}, ERROR_INPUT, "no memory snapshot");
    const char *repeats = "{ segments [ ] device_traces [ [ !NNNNNNNN ] !22222222 ] }";
    assert_job_fails(open_pickle, &(struct opening){arena, repeats}, ERROR_INPUT, "over and over");
}

#define MIB ((int64_t)1 << 20)
#define USED(address, size) "{ address " #address " size " #size " requested_size " #size " state active_allocated } "

/* 1000 MiB, with holes of 300 and 200. */
#define HOLED(facts)                                                                                              \
    "{ address 1000M total_size 1000M segment_type large " facts " blocks [ " USED(1000M, 200M) USED(1500M, 200M) \
        USED(1900M, 100M) "] } "
#define OOM(size, free) "{ action oom size " #size " device_free " #free " } "

static const struct trace *failed_snapshot(struct arena *arena, const char *segments, const char *events,
                                           const char *settings)
{
    return open_text(arena,
                     arena_format(arena, "{ segments [ %s ] device_traces [ [ %s ] ] allocator_settings { %s } }",
                                  segments, events, settings ? settings : "max_split_size 0"));
}

static struct memory_failure last_failure(const struct trace *trace)
{
    return memory_failure_at(trace, trace->pools, trace->pools->last_failure);
}

static void the_cause_of_a_failure_follows_from_what_was_free(struct arena *arena)
{
    static const struct {
        const char *segments;
        const char *events;
        const char *cause;
        const char *advice;
        const char *settings;
    } cases[] = {
        {HOLED(""), OOM(400M, 10M), "fragmentation", "expandable_segments:True"},
        {HOLED(""), OOM(510M, 10M), "fragmentation", "leaves only 0 B"},
        {HOLED(""), OOM(511M, 10M), "full", "smaller batch"},
        {HOLED(""), OOM(1011M, 10M), "too_large", "chunks"},
        {HOLED(""), OOM(400M, 5000M), "limit", "memory_fraction"},
        {HOLED(""), OOM(600M, 602M), "full", "smaller batch"},
        {HOLED(""), OOM(250M, 10M), "split_limit", "max_split_size_mb", "max_split_size 100M"},
        {HOLED("is_expandable 1"), OOM(400M, 10M), "fragmentation", "already on"},
        {HOLED(""), OOM(400M, 10M), "fragmentation", "already on", "expandable_segments 1"},
        {HOLED("stream 7"), OOM(250M, 10M), "other_streams", "one stream"},
        {HOLED("stream 7"), "{ action oom size 400M device_free 0 stream 7 }", "fragmentation", "expandable"},
        {HOLED("stream 7"), OOM(511M, 10M), "full", "smaller batch"},
        {HOLED(""), OOM(1M, 1M), "other_sizes", "expandable_segments:True"},
        {HOLED("segment_pool_id [ 0 1 ]"), OOM(250M, 10M), "other_pools", "share one pool"},
        {HOLED(""), "{ action oom size 250M device_free 0 pool_id [ 0 1 ] }", "other_pools", "before the capture"},
        {HOLED("stream 7 segment_pool_id [ 0 1 ]"),
         "{ action alloc addr 1900M size 100M stream 7 } { action oom size 400M device_free 0 stream 7 }",
         "fragmentation", "expandable"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const struct trace *trace = failed_snapshot(arena, cases[i].segments, cases[i].events, cases[i].settings);
        const struct memory_failure failure = last_failure(trace);
        assert_string_equal(failure_cause_name(failure.cause), cases[i].cause);
        assert_contains(failure_advice(arena, trace, &failure), cases[i].advice);
        assert_int_equal(failure.cached_bytes, 500 * MIB);
        assert_near(failure.fragmentation, 40, 1e-9);
        assert_int_equal(failure.state.capacity_bytes, 1000 * MIB + failure.device_free_bytes);
        assert_true(trace_ends_in_failed_request(trace));
    }
}

static void fragmentation_names_no_block_that_the_request_fits(struct arena *arena)
{
    struct memory_failure failure = last_failure(failed_snapshot(arena, HOLED(""), OOM(400M, 350M), NULL));
    assert_contains(failure_reason(arena, &failure), "850 MiB was free for it, but no block above 350 MiB");
    /* The device refused although it seemed to have enough. */
    failure = last_failure(failed_snapshot(arena, HOLED(""), OOM(400M, 402M), NULL));
    assert_contains(failure_reason(arena, &failure), "500 MiB was free for it, but no block above 300 MiB");
}

static void a_failure_is_judged_by_its_own_moment(struct arena *arena)
{
    /* The holes were in use then, and so was a segment that is gone, with half a MiB too little to split off. */
    const struct trace *trace = failed_snapshot(
        arena, HOLED(""),
        "{ action alloc addr 1200M size 300M } " OOM(
            400M,
            10M) "{ action free_completed addr 1200M size 300M } "
                 "{ action free_completed addr 1700M size 150M } { action free_completed addr 4000M size 20447232 } "
                 "{ action segment_free addr 4000M size 20M }",
        NULL);
    struct memory_failure failure = last_failure(trace);
    assert_int_equal(failure.cause, CAUSE_FULL);
    assert_int_equal(failure.cached_bytes, 50 * MIB);
    assert_int_equal(failure.state.reserved_bytes, 1020 * MIB);
    assert_true(trace_ends_in_failed_request(trace));

    /* The segment's last 300 MiB were mapped later, and the 100 MiB before its start were unmapped. */
    trace = failed_snapshot(
        arena, HOLED("is_expandable 1"),
        OOM(400M, 0) "{ action segment_unmap addr 900M size 100M } { action segment_map addr 1700M size 300M } "
                     "{ action alloc addr 1900M size 100M }",
        NULL);
    failure = last_failure(trace);
    assert_int_equal(failure.cached_bytes, 400 * MIB);
    assert_int_equal(failure.layout->largest_bytes, 300 * MIB);
    assert_true(trace_has_failed_request(trace) && !trace_ends_in_failed_request(trace));
}

static void an_earlier_failure_has_no_layout(struct arena *arena)
{
    const struct trace *trace = failed_snapshot(arena, HOLED(""), OOM(400M, 10M) OOM(900M, 10M), NULL);
    const struct memory_failure first = memory_failure_at(trace, trace->pools, 0);
    assert_true(!first.layout && first.estimated && first.cause == CAUSE_CACHED);
    assert_int_equal(last_failure(trace).cause, CAUSE_FULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(levels_start_at_what_was_live_before),
        TEST(a_block_is_labelled_by_the_program_s_own_frame),
        TEST(the_cause_of_a_failure_follows_from_what_was_free),
        TEST(fragmentation_names_no_block_that_the_request_fits),
        TEST(a_failure_is_judged_by_its_own_moment),
        TEST(an_earlier_failure_has_no_layout),
        TEST(old_files_lack_times_and_block_addresses),
        TEST(without_history_the_peak_is_the_state_at_the_dump),
        TEST(other_pickles_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
