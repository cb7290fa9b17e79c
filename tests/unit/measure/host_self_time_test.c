#include "measure/host_self_time.h"
#include "tests/support/comparing.h"
#include "tests/support/harness.h"
#include "tests/support/reports.h"
#include "tests/support/sketch.h"

/* An op of 100 ns holds a call of 60 ns, in which the profiler flushes for 25 ns. */
static struct trace *interrupted_call(struct arena *arena)
{
    struct sketch sketch = sketch_start(arena);
    sketch_host(&sketch, KIND_FRAMEWORK_OP, "aten::empty", 0, 100);
    sketch_host(&sketch, KIND_RUNTIME_CALL, "cudaMalloc", 20, 60);
    const slice_id flush = sketch_host(&sketch, KIND_OTHER, "flush", 30, 25);
    struct slice_input input = builder_slice(sketch.builder, flush);
    input.flags = SLICE_BOOKKEEPING;
    builder_update_slice(sketch.builder, flush, &input);
    return sketch_finish(&sketch);
}

static int64_t self_of(struct arena *arena, const char *name, uint32_t kinds, const char *range)
{
    const struct trace *trace = interrupted_call(arena);
    const struct scope *scope = reports_scope(arena, trace, &(struct question){.range = range});
    return host_self_times_of(arena, scope, kinds).self_ns[sketch_find(trace, name)];
}

static void members_and_the_profiler_are_taken_off(struct arena *arena)
{
    assert_int_equal(self_of(arena, "aten::empty", HOST_KINDS, NULL), 40);
    assert_int_equal(self_of(arena, "cudaMalloc", HOST_KINDS, NULL), 35);
    assert_int_equal(self_of(arena, "aten::empty", KIND_BIT(KIND_FRAMEWORK_OP), NULL), 75);
    assert_int_equal(self_of(arena, "cudaMalloc", HOST_KINDS, "40ns..70ns"), 15);
}

static void ops_and_compare_agree(struct arena *arena)
{
    const struct trace *trace = interrupted_call(arena);
    const struct table *ops = ASK_TABLE(arena, ops_analysis, trace, .options.group_by = "slice");
    const struct table *compared =
        COMPARE_TABLE(arena, compare_host_report, comparing_traces(arena, trace, trace, METHOD_HYBRID), 0);
    assert_near(reports_number(ops, "cudaMalloc", "host_self"), 35, 0);
    assert_near(reports_number(compared, "cudaMalloc", "a"), 35, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(members_and_the_profiler_are_taken_off),
        TEST(ops_and_compare_agree),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
