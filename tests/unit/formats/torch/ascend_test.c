#include "tests/support/harness.h"

#include "tests/support/chrome_text.h"
#include "tests/support/inspect.h"
#include "tests/support/listing.h"
#include "tests/support/sketch.h"

/* Layers 13 and 14 of device 7, as msprof packs them. */
#define HARDWARE "4199847"
#define COMMUNICATION "4199879"

#define TASK(name, type, ts)                                                                                   \
    "{'ph':'X','name':'" name "','pid':" HARDWARE ",'tid':2,'ts':'" #ts "','dur':5,'args':{'Task Type':'" type \
    "','Physic Stream Id':2,'Task Id':1}},"
#define COLLECTIVE(name, ts) \
    "{'ph':'X','name':'" name "','pid':" COMMUNICATION ",'tid':2,'ts':'" #ts "','dur':9,'args':{'count':8}},"
#define FLOW(name, pid, tid, from, to)                                                          \
    "{'ph':'s','name':'" name "','id':" #to ",'pid':" #pid ",'tid':" #tid ",'ts':'" #from "'}," \
    "{'ph':'f','bp':'e','name':'" name "','id':" #to ",'pid':" HARDWARE ",'tid':2,'ts':'" #to "'},"

static const struct trace *open_events(struct arena *arena, const char *events)
{
    return inspect_bytes(arena, chrome_text(arena, arena_format(arena, "[%s]", events)));
}

static void tells_tasks_by_their_type(struct arena *arena)
{
    static const struct {
        const char *type;
        enum slice_kind kind;
    } cases[] = {{"AI_CORE", KIND_KERNEL},   {"AI_VECTOR_CORE", KIND_KERNEL}, {"KERNEL_MIX_AIC", KIND_KERNEL},
                 {"MIX_AIV", KIND_KERNEL},   {"KERNEL_AICPU", KIND_KERNEL},   {"DSA_SQE", KIND_KERNEL},
                 {"SDMA_SQE", KIND_COPY},    {"MEMCPY_ASYNC", KIND_COPY},     {"EVENT_WAIT", KIND_WAIT},
                 {"Notify Wait", KIND_WAIT}, {"NOTIFY_WAIT_SQE", KIND_WAIT},  {"PROFILING_ENABLE", KIND_WAIT},
                 {"VQ6_SQE", KIND_OTHER}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const struct trace *trace = open_events(arena, arena_format(arena, TASK("task", "%s", 1), cases[i].type));
        assert_int_equal(slice_kind(trace, 0), cases[i].kind);
        assert_string_equal(inspect_place(arena, trace, 0), "device 7/stream 2");
        assert_string_equal(listing_warnings(arena, trace), cases[i].kind == KIND_OTHER ? "unknown_device" : "");
    }
    const struct trace *other =
        open_events(arena, "{'ph':'X','name':'job','pid':1,'tid':1,'ts':0,'dur':1,'args':{'Task Type':'upload'}}");
    assert_true(other->device_count == 0 && other->warning_count == 0);
}

static void flows_give_tasks_their_op_and_step(struct arena *arena)
{
    const struct trace *trace = open_events(
        arena, "{'ph':'X','cat':'cpu_op','name':'ProfilerStep#1','pid':1,'tid':1,'ts':'1','dur':9},"
               "{'ph':'X','cat':'cpu_op','name':'aten::mm','pid':1,'tid':1,'ts':'2','dur':3},"
               "{'ph':'X','name':'Node@launch','pid':2,'tid':3,'ts':'12','dur':3}," TASK("MatMul", "AI_CORE", 20)
                   TASK("Add", "AI_CORE", 25) FLOW("HostToDevice", 2, 3, 12, 20) FLOW("torch_to_npu", 1, 1, 2, 20)
                       FLOW("HostToDevice", 2, 3, 13, 25));
    assert_string_equal(inspect_name(trace, slice_owner(trace, sketch_find(trace, "MatMul"))), "aten::mm");
    assert_int_equal(slice_step(trace, sketch_find(trace, "MatMul")), 0);
    assert_string_equal(inspect_name(trace, slice_launch(trace, sketch_find(trace, "Add"))), "Node@launch");
    assert_string_equal(trace_text(trace, trace->devices->name), "Ascend NPU");
}

static void a_collective_counts_once(struct arena *arena)
{
    const char *call = "{'ph':'X','name':'hcom_allGather_','pid':2,'tid':3,'ts':'1','dur':1,'args':{'level':'node'}},";
    const char *task = TASK("AivKernel", "COMMUNICATION", 11);
    const struct trace *both =
        open_events(arena, arena_format(arena, "%s%s%s", call, task, COLLECTIVE("hcom_allGather__5_0_1", 10)));
    assert_string_equal(inspect_kernels(arena, both), "hcom_allGather__5_0_1 9000+9000;");
    assert_int_equal(slice_class(both, both->kernels.items[0]), CLASS_COLLECTIVE);
    assert_int_equal(both->device_count, 1);
    assert_int_equal(both->groups[0].track_count, 2);

    static const char *const others[] = {TASK("AivKernel", "COMMUNICATION", 1), COLLECTIVE("hcom_allReduce__5_0_1", 1),
                                         COLLECTIVE("hcom_reduceScatter__5_0_1", 1),
                                         COLLECTIVE("hcom_broadcast__5_0_1", 1), COLLECTIVE("hcom_send__5_0_1", 1)};
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        assert_int_equal(slice_class(open_events(arena, others[i]), 0), CLASS_COLLECTIVE);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(tells_tasks_by_their_type),
        TEST(flows_give_tasks_their_op_and_step),
        TEST(a_collective_counts_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
