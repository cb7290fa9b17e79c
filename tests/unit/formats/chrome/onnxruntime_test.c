#include "tests/support/harness.h"

#include "tests/support/chrome_text.h"
#include "tests/support/inspect.h"
#include "tests/support/listing.h"
#include "tests/support/sketch.h"

#define NODE(ts)                                                                   \
    "{'cat':'Node','ph':'X','name':'Conv_0_kernel_time','pid':6,'tid':6,'ts':" #ts \
    ",'dur':2,'args':{'op_name':'Conv'}},"
#define WORK(name, ts, args)                                                             \
    "{'cat':'Kernel','ph':'X','name':'" name "','pid':-1,'tid':-1,'ts':" #ts ",'dur':3," \
    "'args':{'parent_name':'Conv_0_kernel_time'," args "}},"

static const struct trace *open_events(struct arena *arena, const char *events)
{
    return inspect_bytes(arena, chrome_text(arena, arena_format(arena, "[%s]", events)));
}

static void copies_and_fills_are_not_kernels(struct arena *arena)
{
    static const struct {
        const char *event;
        enum slice_kind kind;
        enum copy_direction direction;
    } cases[] = {
        {WORK("MemcpyHostToDevice", 5, "'grid_x':'-1'"), KIND_COPY, COPY_TO_DEVICE},
        {WORK("MemcpyDeviceToHost", 5, "'grid_x':'-1'"), KIND_COPY, COPY_TO_HOST},
        {WORK("<unknown>", 5, "'grid_x':'-1'"), KIND_COPY},
        {WORK("hipMemcpyAsync", 5, "'kind':'D2D'"), KIND_COPY, COPY_ON_DEVICE},
        {WORK("hipMemsetAsync", 5, "'size':'64'"), KIND_FILL},
        {WORK("MemcpyKernel", 5, "'grid_x':'98'"), KIND_KERNEL},
        {WORK("sgemm", 5, ""), KIND_KERNEL},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const struct trace *trace = open_events(arena, arena_format(arena, NODE(0) "%s", cases[i].event));
        assert_int_equal(slice_kind(trace, 0), cases[i].kind);
        assert_int_equal(slice_detail(trace, 0)->direction, cases[i].direction);
    }
}

static void work_has_its_stream_and_the_node_before_it(struct arena *arena)
{
    const struct trace *trace =
        open_events(arena, NODE(0) WORK("late", 20, "'stream':'13'") NODE(10) WORK("next", 23, "'stream':'0x7f00a0'"));
    assert_string_equal(listing_tracks(arena, trace), "GPU 0/stream 1; GPU 0/stream 13; process 6/thread 6");
    assert_int_equal(slice_start(trace, slice_owner(trace, sketch_find(trace, "late"))), 0);
    assert_int_equal(slice_start(trace, slice_owner(trace, sketch_find(trace, "next"))), 10000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(copies_and_fills_are_not_kernels),
        TEST(work_has_its_stream_and_the_node_before_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
