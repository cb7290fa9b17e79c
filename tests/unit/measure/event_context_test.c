/* Where the kernels of a backward pass come from. */
#include "formats/open.h"
#include "measure/event_context.h"
#include "tests/support/chrome_text.h"
#include "tests/support/harness.h"
#include "tests/support/sketch.h"

#define SLICE(category, name, thread, start, duration, arguments)                                                 \
    "{'ph':'X','cat':'" category "','name':'" name "','pid':9,'tid':" #thread ",'ts':" #start ",'dur':" #duration \
    ",'args':{" arguments "}},"
#define FLOW(phase, thread, time) \
    "{'ph':'" phase "','cat':'fwdbwd','name':'fwdbwd','id':1,'bp':'e','pid':9,'tid':" #thread ",'ts':" #time "},"

static void a_backward_kernel_has_the_line_and_module_of_its_forward_op(struct arena *arena)
{
    /* clang-format off */
    const char *events = "["
        SLICE("python_function", "nn.Module: Linear_0", 1, 0, 20, "")
        SLICE("python_function", "model.py(7): forward", 1, 1, 18, "")
        SLICE("cpu_op", "aten::mm", 1, 2, 10, "") FLOW("s", 1, 2)
        SLICE("cuda_runtime", "cudaLaunchKernel", 1, 4, 1, "'correlation':1")
        SLICE("cpu_op", "MmBackward0", 2, 30, 10, "") FLOW("f", 2, 30)
        SLICE("cuda_runtime", "cudaLaunchKernel", 2, 32, 1, "'correlation':2")
        SLICE("cpu_op", "AccumulateGrad", 2, 50, 10, "")
        SLICE("cuda_runtime", "cudaLaunchKernel", 2, 52, 1, "'correlation':3")
        SLICE("kernel", "forward", 7, 6, 1, "'device':0,'correlation':1")
        SLICE("kernel", "backward", 7, 34, 1, "'device':0,'correlation':2")
        SLICE("kernel", "unlinked", 7, 54, 1, "'device':0,'correlation':3") "]";
    /* clang-format on */
    const char *path = harness_write_file(arena, harness_directory(arena), "trace.json", chrome_text(arena, events));
    const struct trace *trace = open_trace(arena, path, NULL);
    assert_string_equal(event_context_source(trace, sketch_find(trace, "forward")), "model.py(7): forward");
    assert_string_equal(event_context_source(trace, sketch_find(trace, "backward")), "model.py(7): forward");
    assert_string_equal(event_context_path(arena, trace, sketch_find(trace, "backward"), KIND_MODULE), "Linear_0");
    assert_null(event_context_source(trace, sketch_find(trace, "unlinked")));
}

int main(void)
{
    const struct CMUnitTest tests[] = {TEST(a_backward_kernel_has_the_line_and_module_of_its_forward_op)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
