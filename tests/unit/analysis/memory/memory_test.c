#include "analysis/live_memory.h"
#include "measure/live_groups.h"
#include "measure/memory_plans.h"
#include "tests/support/harness.h"
#include "tests/support/reports.h"
#include "tests/support/simulation.h"
#include "tests/support/sketch.h"

static uint32_t device_pool(struct sketch *sketch, const char *name)
{
    const uint32_t pool = builder_pool(sketch->builder, sketch_string(sketch, name));
    builder_pool_facts(sketch->builder, pool)->on_device = true;
    return pool;
}

static void add_event(struct sketch *sketch, uint32_t pool, struct memory_input event, const char *op)
{
    event.site = op ? builder_memory_site(sketch->builder, &(struct memory_site){.op = sketch_string(sketch, op)}) : 0;
    event.reserved_bytes = UNKNOWN;
    event.track = NO_INDEX;
    builder_add_memory_event(sketch->builder, pool, &event);
}

/* 500 bytes are in use before the recording, of a capacity of 1000. Address 16 is used twice. */
static struct trace *one_pool(struct arena *arena)
{
    struct sketch sketch = sketch_start(arena);
    const uint32_t pool = device_pool(&sketch, "GPU 0");
    builder_pool_facts(sketch.builder, pool)->capacity_bytes = 1000;
    add_event(&sketch, pool, (struct memory_input){0, MEMORY_ALLOCATE, 16, 100, 600}, "net/a");
    add_event(&sketch, pool, (struct memory_input){10, MEMORY_ALLOCATE, 32, 50, 650}, "net/b");
    add_event(&sketch, pool, (struct memory_input){20, MEMORY_FREE, 16, 100, 550}, NULL);
    add_event(&sketch, pool, (struct memory_input){30, MEMORY_ALLOCATE, 16, 350, 900}, "net/c");
    add_event(&sketch, pool, (struct memory_input){40, MEMORY_ALLOCATE, 48, 50, 950}, "net/b");
    add_event(&sketch, pool, (struct memory_input){40, MEMORY_FREE, 99, 200, 750}, NULL);
    return sketch_finish(&sketch);
}

static void what_is_live_at_the_peak_adds_up_to_it(struct arena *arena)
{
    const struct report *report = ASK(arena, live_memory_analysis, one_pool(arena), 0);
    const struct table *table = report_main_table(report);
    assert_near(reports_scalar(report, "headroom"), 50, 0);
    assert_contains(reports_prose(arena, report), "Near exhaustion");
    assert_int_equal(table->row_count, 3);
    assert_near(reports_number(table, "(allocated before the recording)", "size"), 500, 0);
    assert_near(reports_number(table, "net/b", "count"), 2, 0);
    assert_near(reports_number(table, "net/b", "age"), 30, 0);
    assert_near(reports_sum(table, "size"), 950, 0);
    assert_int_equal(report_main_table(reports_open_row(arena, table, "net/b"))->row_count, 1);
}

static void a_moment_a_range_and_a_grouping_change_the_answer(struct arena *arena)
{
    const struct trace *trace = one_pool(arena);
    const struct table *early =
        ASK_TABLE(arena, live_memory_analysis, trace, .options = {.has_moment = true, .moment = 15});
    assert_near(reports_number(early, "net/a", "age"), 15, 0);
    assert_near(reports_sum(early, "size"), 650, 0);
    assert_near(
        reports_sum(ASK_TABLE(arena, live_memory_analysis, trace, .options = {.has_moment = true, .moment = 40}),
                    "size"),
        950, 0);
    assert_near(
        reports_number(ASK_TABLE(arena, live_memory_analysis, trace, .options.group_by = "scope"), "net", "size"), 450,
        0);
    const struct table *pools = ASK_TABLE(arena, memory_analysis, trace, .range = "15ns..25ns");
    assert_near(reports_number(pools, "GPU 0", "peak"), 650, 0);
    assert_near(reports_number(pools, "GPU 0", "peak_time"), 15, 0);
    assert_near(reports_number(pools, "GPU 0", "frees"), 1, 0);
}

static void heap_stack_and_free_follow_the_allocator(struct arena *arena)
{
    struct sketch sketch = sketch_start(arena);
    const uint32_t pool = device_pool(&sketch, "TPU 0");
    add_event(&sketch, pool,
              (struct memory_input){0, MEMORY_ALLOCATE, 16, 300, 300, .state = &(struct allocator_state){0, 1700, 0}},
              "big");
    add_event(&sketch, pool,
              (struct memory_input){5, MEMORY_FREE, 16, 300, 0, .state = &(struct allocator_state){0, 2000, 0}}, NULL);
    add_event(
        &sketch, pool,
        (struct memory_input){9, MEMORY_ALLOCATE, 16, 100, 900, .state = &(struct allocator_state){800, 1100, 0.25}},
        "small");
    const struct trace *trace = sketch_finish(&sketch);
    const struct table *pools = ASK_TABLE(arena, memory_analysis, trace, 0);
    assert_near(reports_number(pools, "TPU 0", "capacity"), 2000, 0);
    assert_near(reports_number(pools, "TPU 0", "full"), 45, 1e-9);
    assert_near(reports_number(pools, "TPU 0", "peak_heap"), 300, 0);
    assert_near(reports_number(pools, "TPU 0", "peak_stack"), 800, 0);
    assert_near(reports_number(pools, "TPU 0", "fragmentation"), 25, 0);
    const struct report *live = ASK(arena, live_memory_analysis, trace, 0);
    assert_near(reports_number(report_main_table(live), "stack", "size"), 800, 0);
    assert_near(reports_sum(report_main_table(live), "size"), 900, 0);
    assert_lacks(reports_prose(arena, live), "Near exhaustion");
}

static void a_failed_request_is_reported(struct arena *arena)
{
    struct sketch sketch = sketch_start(arena);
    const uint32_t pool = device_pool(&sketch, "GPU 0");
    add_event(&sketch, pool, (struct memory_input){0, MEMORY_ALLOCATE, 16, 100, 100}, NULL);
    add_event(&sketch, pool, (struct memory_input){5, MEMORY_OUT_OF_MEMORY, 0, 4096, 100}, NULL);
    const struct report *report = ASK(arena, live_memory_analysis, sketch_finish(&sketch), 0);
    assert_contains(reports_prose(arena, report), "for 4.00 KiB with 100 B in use");
    assert_near(reports_sum(report_main_table(report), "size"), 100, 0);
}

static void relative_levels_have_no_headroom(struct arena *arena)
{
    struct sketch sketch = sketch_start(arena);
    const uint32_t pool = device_pool(&sketch, "GPU 0");
    builder_pool_facts(sketch.builder, pool)->capacity_bytes = 1000;
    builder_pool_facts(sketch.builder, pool)->relative = true;
    add_event(&sketch, pool, (struct memory_input){0, MEMORY_ALLOCATE, 0, 100, UNKNOWN}, NULL);
    const struct report *report = ASK(arena, live_memory_analysis, sketch_finish(&sketch), 0);
    assert_true(isnan(reports_scalar(report, "headroom")));
    assert_near(reports_number(report_main_table(report), "(blocks without addresses)", "size"), 100, 0);
}

static void the_fullest_device_pool_opens_first(struct arena *arena)
{
    struct sketch sketch = sketch_start(arena);
    add_event(&sketch, builder_pool(sketch.builder, sketch_string(&sketch, "CPU")),
              (struct memory_input){0, MEMORY_ALLOCATE, 16, 900, 900}, NULL);
    add_event(&sketch, device_pool(&sketch, "GPU 0"), (struct memory_input){0, MEMORY_ALLOCATE, 16, 100, 100}, NULL);
    add_event(&sketch, device_pool(&sketch, "GPU 1"), (struct memory_input){0, MEMORY_ALLOCATE, 16, 200, 200}, NULL);
    assert_string_equal(ASK(arena, live_memory_analysis, sketch_finish(&sketch), 0)->title, "GPU 1");
}

static void a_long_history_replays_like_brute_force_and_keeps_its_peak(struct arena *arena)
{
    enum { EVENTS = 40000, ADDRESSES = 200, ASKED = 31234 };
    struct sketch sketch = sketch_start(arena);
    const uint32_t pool = device_pool(&sketch, "GPU 0");
    int64_t sizes[ADDRESSES] = {0};
    int64_t level = 0;
    int64_t highest = 0;
    int64_t even_when_asked = 0;
    uint64_t seed = 1;
    for (int64_t time = 0; time < EVENTS; time++) {
        const uint64_t slot = harness_random(&seed, ADDRESSES);
        const bool frees = sizes[slot] > 0;
        const int64_t bytes = frees ? sizes[slot] : 1 + (int64_t)harness_random(&seed, 1000);
        sizes[slot] = frees ? 0 : bytes;
        level += frees ? -bytes : bytes;
        highest = max_i64(highest, level);
        even_when_asked += time <= ASKED && slot % 2 == 0 ? (frees ? -bytes : bytes) : 0;
        add_event(&sketch, pool,
                  (struct memory_input){time, frees ? MEMORY_FREE : MEMORY_ALLOCATE, slot + 1, bytes, level},
                  slot % 2 ? "odd" : "even");
    }
    const struct trace *trace = sketch_finish(&sketch);
    /* The last answer starts from what the memo kept of an earlier replay. */
    const int64_t moments[] = {ASKED, EVENTS, 0, ASKED};
    struct analysis_options options = {.has_moment = true, .pool_memo = pool_memo_create(arena)};
    const struct report *report = NULL;
    for (size_t index = 0; index < COUNT_OF(moments); index++) {
        options.moment = moments[index];
        report = ASK(arena, live_memory_analysis, trace, .options = options);
        if (options.moment == ASKED) {
            assert_int_equal(report_main_table(report)->row_count, 2);
            assert_near(reports_number(report_main_table(report), "even", "size"), (double)even_when_asked, 0);
        }
    }
    pool_memo_forget(options.pool_memo);
    const struct chart_series *curve = reports_chart(report, "levels")->series;
    double marked = 0;
    for (size_t index = 0; index < curve->count; index++) {
        marked += curve->points[index].marked ? curve->points[index].y : 0;
    }
    assert_true(curve->count < EVENTS);
    assert_near(marked, (double)highest, 0);
}

static void blocks_go_by_the_users_own_frame_and_segments_add_up(struct arena *arena)
{
    struct sketch sketch = sketch_start(arena);
    const uint32_t pool = device_pool(&sketch, "GPU 0");
    const struct memory_site site = {
        .stack = sketch_string(
            &sketch, "unwind (??:0)\nlinear (/x/torch/nn/linear.py:1)\nstep (train.py:9)\nmain (train.py:20)")};
    builder_pool_facts(sketch.builder, pool)->initial_bytes = 64;
    builder_add_initial_block(sketch.builder, pool,
                              &(struct memory_block){16, 64, builder_memory_site(sketch.builder, &site)});
    builder_add_segment(sketch.builder, pool,
                        &(struct memory_segment){.address = 16, .bytes = 256, .in_use_bytes = 64});
    builder_add_segment(sketch.builder, pool, &(struct memory_segment){.address = 512, .bytes = 1024});
    const struct trace *trace = sketch_finish(&sketch);
    assert_near(reports_number(ASK_TABLE(arena, live_memory_analysis, trace, 0), "step (train.py:9)", "size"), 64, 0);
    const struct table *blocks = ASK_TABLE(arena, live_memory_analysis, trace, .options.group_by = "block");
    assert_true(bytes_starts_with(bytes_of(reports_prose(arena, reports_open_row(arena, blocks, "step (train.py:9)"))),
                                  "linear"));
    const struct report *segments = ASK(arena, segments_analysis, trace, 0);
    assert_near(reports_scalar(segments, "reserved"), 1280, 0);
    assert_near(reports_scalar(segments, "stranded"), 192, 0);
    assert_near(reports_number(report_main_table(segments), "0x10", "full"), 25, 0);
}

/* The peak is that of samples/xla/expected.json. */
static void a_plans_buffers_add_up_at_every_position(struct arena *arena)
{
    const struct trace *trace = reports_open(arena, "samples/xla/mlp_train-checkpoint.xplane.pb");
    assert_int_equal(measure_static_peak_bytes(trace), 7536724);
    const struct hlo_memory_plan *plan = measure_memory_plans(trace).items[0].plan;
    for (size_t position = 0; position < plan->position_count; position++) {
        const struct table table = memory_plan_table(arena, plan, position, position % 2 ? "role" : NULL);
        assert_near(reports_sum(&table, "size"), (double)plan->in_use_bytes[position], 0);
    }
    const struct report *report = ASK(arena, static_memory_analysis, trace, 0);
    assert_near(reports_scalar(report, "temporaries"), 5439496, 0);
}

static struct trace *host_pool(struct arena *arena, int64_t bytes)
{
    struct sketch sketch = sketch_start(arena);
    const uint32_t pool = builder_pool(sketch.builder, sketch_string(&sketch, "host"));
    add_event(&sketch, pool, (struct memory_input){0, MEMORY_ALLOCATE, 16, bytes, bytes}, "a");
    return sketch_finish(&sketch);
}

static void a_rank_keeps_its_host_pool_and_a_device_does_not(struct arena *arena)
{
    struct trace *parts[] = {host_pool(arena, 100), host_pool(arena, 40)};
    const struct trace *job = simulation_join(arena, parts, COUNT_OF(parts));
    assert_near(reports_sum(ASK_TABLE(arena, memory_analysis, job, .filter = "rank=1"), "peak"), 40, 0);
    assert_near(reports_scalar(ASK(arena, summary_analysis, job, .filter = "rank=1"), "peak"), 40, 0);
    assert_int_equal(ASK_TABLE(arena, memory_analysis, job, .filter = "!device=0")->row_count, 2);
    assert_int_equal(ASK_TABLE(arena, memory_analysis, job, .filter = "device=0")->row_count, 0);
}

static void the_summary_and_the_memory_report_agree_on_the_peak_of_a_range(struct arena *arena)
{
    struct sketch sketch = sketch_start(arena);
    const uint32_t late = device_pool(&sketch, "late");
    const uint32_t early = device_pool(&sketch, "early");
    builder_pool_facts(sketch.builder, early)->initial_bytes = 500;
    add_event(&sketch, early, (struct memory_input){0, MEMORY_FREE, 16, 400, 100}, NULL);
    add_event(&sketch, early, (struct memory_input){50, MEMORY_ALLOCATE, 16, 600, 700}, "a");
    add_event(&sketch, late, (struct memory_input){0, MEMORY_ALLOCATE, 16, 10, 10}, "b");
    add_event(&sketch, late, (struct memory_input){50, MEMORY_ALLOCATE, 32, 890, 900}, "b");
    const struct trace *trace = sketch_finish(&sketch);
    assert_near(reports_scalar(ASK(arena, live_memory_analysis, trace, .range = "0..20ns"), "peak"), 500, 0);
    assert_near(reports_scalar(ASK(arena, summary_analysis, trace, .range = "0..20ns"), "device_peak"), 500, 0);
}

static void a_finding_takes_the_allocators_capacity_and_points_at_a_moment(struct arena *arena)
{
    struct sketch sketch = sketch_start(arena);
    const uint32_t pool = device_pool(&sketch, "TPU 0");
    const struct allocator_state states[] = {{0, 900, 0}, {0, 50, 0}};
    add_event(&sketch, pool, (struct memory_input){0, MEMORY_ALLOCATE, 16, 100, 100, .state = &states[0]}, "a");
    add_event(&sketch, pool, (struct memory_input){10, MEMORY_ALLOCATE, 32, 850, 950, .state = &states[1]}, "b");
    const struct table *findings =
        report_find_table(ASK(arena, summary_analysis, sketch_finish(&sketch), 0), "findings");
    assert_int_equal(findings->row_count, 1);
    assert_contains(table_cell(findings, table_find_column(findings, BYTES("title")), 0).text, "95");
    assert_int_equal(findings->place(findings, 0, 0).range.start, 10);
    assert_int_equal(findings->place(findings, 0, 0).range.end, 10);
}

static void a_frame_loses_its_directories_and_keeps_its_function(struct arena *arena)
{
    assert_string_equal(live_frame_without_directories(arena, "silu (/src/net/model.py:12)"), "silu (model.py:12)");
    assert_string_equal(live_frame_without_directories(arena, "net/model.py(12): silu"), "model.py(12): silu");
    assert_string_equal(live_frame_without_directories(arena, "(no Python frame)"), "(no Python frame)");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(what_is_live_at_the_peak_adds_up_to_it),
        TEST(a_moment_a_range_and_a_grouping_change_the_answer),
        TEST(a_frame_loses_its_directories_and_keeps_its_function),
        TEST(heap_stack_and_free_follow_the_allocator),
        TEST(a_failed_request_is_reported),
        TEST(relative_levels_have_no_headroom),
        TEST(the_fullest_device_pool_opens_first),
        TEST(a_long_history_replays_like_brute_force_and_keeps_its_peak),
        TEST(blocks_go_by_the_users_own_frame_and_segments_add_up),
        TEST(a_plans_buffers_add_up_at_every_position),
        TEST(a_rank_keeps_its_host_pool_and_a_device_does_not),
        TEST(the_summary_and_the_memory_report_agree_on_the_peak_of_a_range),
        TEST(a_finding_takes_the_allocators_capacity_and_points_at_a_moment),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
