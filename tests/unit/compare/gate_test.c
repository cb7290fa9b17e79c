#include "compare/gate.h"
#include "tests/support/comparing.h"
#include "tests/support/harness.h"

static const struct gate_rule on_time = {.limit_percent = 5};
static const struct gate_rule on_memory = {.on_memory = true, .limit_percent = 5};

static struct gate judge(struct arena *arena, const struct gate_rule *rule, struct sketch a, struct sketch b)
{
    return gate_judge(arena, comparing_traces(arena, sketch_finish(&a), sketch_finish(&b), METHOD_HYBRID), rule);
}

#define SKETCH(script) comparing_sketch(arena, script)
#define REPEAT(script, count) comparing_repeat(arena, script, count)
#define JUDGE(a, b) judge(arena, &on_time, SKETCH(a), SKETCH(b))

static void assert_unjudged(struct gate gate, const char *words)
{
    assert_int_equal(gate.result, GATE_UNJUDGED);
    assert_contains(gate.reason, words);
    assert_true(isnan(gate.change_percent));
}

static struct gate_rule rule_with(struct arena *arena, const char *terms)
{
    const struct filter *filter = filter_parse(arena, terms, NULL);
    return (struct gate_rule){.limit_percent = 5, .terms = terms, .filters = {filter, filter}};
}

static void a_gate_with_a_filter_judges_those_kernels(struct arena *arena)
{
    const char *a = REPEAT("| gemm:900 softmax nccl", 2);
    const char *b = REPEAT("| gemm:500 softmax:106", 3);
    assert_int_equal(JUDGE(a, b).result, GATE_PASSED);
    struct gate_rule rule = rule_with(arena, "softmax");
    const struct gate gate = judge(arena, &rule, SKETCH(a), SKETCH(b));
    assert_int_equal(gate.result, GATE_FAILED);
    assert_near(gate.change_percent, 6, 0);
    rule = rule_with(arena, "class=collective");
    assert_unjudged(judge(arena, &rule, SKETCH(a), SKETCH(b)), "the filter matches no kernel in B");
    rule = rule_with(arena, "step=3");
    assert_unjudged(judge(arena, &rule, SKETCH(a), SKETCH(b)), "A has no whole step that matches the filter");
}

static struct sketch serialized(struct sketch sketch)
{
    builder_facts(sketch.builder)->serialized = true;
    return sketch;
}

static void serialized_kernels_are_judged_only_against_their_like_and_without_the_gaps(struct arena *arena)
{
    const char *a = REPEAT("| ~90000 gemm:100", 3);
    const char *b = REPEAT("| ~90000 gemm:200", 3);
    assert_unjudged(judge(arena, &on_time, serialized(SKETCH(a)), SKETCH(a)), "A's profiler replayed kernels");
    assert_near(judge(arena, &on_time, serialized(SKETCH(a)), serialized(SKETCH(b))).change_percent, 100, 0);
}

static void a_run_that_stopped_early_does_not_pass_for_a_faster_one(struct arena *arena)
{
    const char *a = "solve:100 solve:100 solve:100 solve:100";
    assert_unjudged(JUDGE(a, "solve:150 solve:150"), "lacks 50.0% of A's work; without that, B ÷ A is 1.50×");
    assert_int_equal(JUDGE(a, "solve:100 solve:100").result, GATE_PASSED);
    assert_int_equal(JUDGE("gemm:500 transpose:400 add", "gemm:560 add").result, GATE_PASSED);
    assert_unjudged(JUDGE("| gemm add | gemm add", "gemm add"), "A has steps and B has none");
}

static struct sketch loop_that_loads(struct arena *arena, int64_t step_count, int64_t loading_ns)
{
    struct sketch sketch = sketch_start(arena);
    for (int64_t step = 0; step < step_count; step++) {
        const int64_t start = step * (1000 + loading_ns);
        sketch_step(&sketch, step, start, 1000);
        sketch_launch(&sketch, "gemm", start, start, 1000);
    }
    return sketch;
}

static void a_lone_step_is_not_judged_against_a_loop_that_waits_between_steps(struct arena *arena)
{
    assert_unjudged(judge(arena, &on_time, loop_that_loads(arena, 5, 3000), loop_that_loads(arena, 1, 9000)),
                    "B has only a first step, and 75.0% of A's step time passes between steps");
    assert_int_equal(judge(arena, &on_time, loop_that_loads(arena, 5, 20), loop_that_loads(arena, 1, 20)).result,
                     GATE_PASSED);
}

static void steps_that_stall_again_and_again_do_not_pass_as_outliers(struct arena *arena)
{
    struct buffer once = {.arena = arena};
    struct buffer often = {.arena = arena};
    for (int step = 0; step < 30; step++) {
        buffer_format(&once, "| ~%d gemm ", step == 2 ? 900 : 0);
        buffer_format(&often, "| ~%d gemm ", step == 2 || step == 4 || step == 25 ? 900 : 0);
    }
    const char *steady = REPEAT("| gemm", 30);
    assert_int_equal(JUDGE(steady, buffer_text(&once)).result, GATE_PASSED);
    assert_unjudged(JUDGE(steady, buffer_text(&often)), "B has 3 slow steps that are left out as outliers");
    assert_int_equal(JUDGE(buffer_text(&often), buffer_text(&often)).result, GATE_PASSED);
}

static struct sketch warned(struct sketch sketch, enum warning_kind kind)
{
    builder_warn(sketch.builder, kind, "something");
    return sketch;
}

static void what_a_reader_missed_stops_the_gates_that_it_concerns(struct arena *arena)
{
    const char *run = "| gemm | gemm";
    const struct gate_rule filtered = rule_with(arena, "gemm");
    assert_unjudged(judge(arena, &on_time, SKETCH(run), warned(SKETCH(run), WARNING_CUT_SHORT)), "lost in part");
    assert_unjudged(judge(arena, &on_time, SKETCH(run), warned(SKETCH(run), WARNING_STEP_NOT_FOUND)), "--step");
    assert_unjudged(judge(arena, &filtered, SKETCH(run), warned(SKETCH(run), WARNING_WHOLE_GRAPHS)), "lost in part");
    assert_unjudged(judge(arena, &on_time, SKETCH("gemm"), warned(SKETCH("gemm"), WARNING_WHOLE_GRAPHS)), "lost");
    assert_int_equal(judge(arena, &on_time, SKETCH(run), warned(SKETCH(run), WARNING_WHOLE_GRAPHS)).result,
                     GATE_PASSED);
}

struct pool_sketch {
    int64_t bytes;
    bool on_host;
    bool relative;
    bool fails;
};

static struct sketch with_pool(struct arena *arena, struct pool_sketch wanted)
{
    struct sketch sketch = SKETCH("| gemm");
    const uint32_t pool = builder_pool(sketch.builder, sketch_string(&sketch, "pool"));
    builder_pool_facts(sketch.builder, pool)->on_device = !wanted.on_host;
    builder_pool_facts(sketch.builder, pool)->relative = wanted.relative;
    struct memory_input event = {1, MEMORY_ALLOCATE, 16, wanted.bytes, wanted.bytes, UNKNOWN, .track = NO_INDEX};
    builder_add_memory_event(sketch.builder, pool, &event);
    if (wanted.fails) {
        event.action = MEMORY_OUT_OF_MEMORY;
        builder_add_memory_event(sketch.builder, pool, &event);
    }
    return sketch;
}

#define POOL(...) with_pool(arena, (struct pool_sketch){__VA_ARGS__})

static void the_memory_gate_judges_only_peaks_of_one_sort(struct arena *arena)
{
    assert_int_equal(judge(arena, &on_memory, POOL(1000), POOL(1050)).result, GATE_PASSED);
    assert_int_equal(judge(arena, &on_memory, POOL(1000), POOL(1051)).result, GATE_FAILED);
    assert_string_equal(judge(arena, &on_memory, POOL(1000, true), POOL(900, true)).basis, "peak host memory");
    assert_unjudged(judge(arena, &on_memory, POOL(1000), SKETCH("| gemm")), "B has no memory use recorded");
    assert_unjudged(judge(arena, &on_memory, POOL(1000), POOL(10, true)), "B only one of host memory");
    assert_unjudged(judge(arena, &on_memory, POOL(1000), POOL(10, .relative = true)), "B's peak counts only");
    assert_unjudged(judge(arena, &on_memory, POOL(1000), POOL(900, .fails = true)), "B ran out of memory");
}

static void a_slower_host_does_not_pass_for_want_of_steps(struct arena *arena)
{
    const char *a = "embed ~200 gemm ~200 relu ~200 softmax ~200 topk ~200 add";
    assert_unjudged(JUDGE(a, "embed ~400 gemm ~400 relu ~400 softmax ~400 topk ~400 add"), "waits longer");
    assert_int_equal(JUDGE(a, "embed ~90000 gemm ~200 relu ~200 softmax ~200 topk ~200 add").result, GATE_PASSED);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_slower_host_does_not_pass_for_want_of_steps),
        TEST(a_gate_with_a_filter_judges_those_kernels),
        TEST(serialized_kernels_are_judged_only_against_their_like_and_without_the_gaps),
        TEST(a_run_that_stopped_early_does_not_pass_for_a_faster_one),
        TEST(a_lone_step_is_not_judged_against_a_loop_that_waits_between_steps),
        TEST(steps_that_stall_again_and_again_do_not_pass_as_outliers),
        TEST(what_a_reader_missed_stops_the_gates_that_it_concerns),
        TEST(the_memory_gate_judges_only_peaks_of_one_sort),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
