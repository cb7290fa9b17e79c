#include "tests/support/harness.h"

#include "tests/support/chrome_text.h"
#include "tests/support/inspect.h"
#include "tests/support/listing.h"
#include "tests/support/program.h"

#define NAME(kind, key, text) "{'ph':'M','name':'" kind "','pid':3,'tid':4,'args':{'" key "':'" text "'}}"
#define PROCESS(text) NAME("process_name", "name", text)
#define THREAD(text) NAME("thread_name", "name", text)

struct example {
    const char *category;
    const char *other_event;
    const char *arguments;
};

static struct bytes text_of(struct arena *arena, struct example example)
{
    return chrome_text(
        arena, arena_format(arena, "[{'ph':'X','cat':'%s','name':'op','pid':3,'tid':4,'ts':1,'dur':2,'args':{%s}},%s]",
                            example.category, example.arguments ? example.arguments : "",
                            example.other_event ? example.other_event : ""));
}

static void work_that_is_not_understood_is_warned_of(struct arena *arena)
{
    static const struct example examples[] = {
        {"hpu_op"},
        {"mlu_kernel", "{'ph':'X','cat':'cuda_runtime','name':'cudaLaunchKernel','pid':1,'tid':1,'ts':1,'dur':1}"},
        {"NPU Kernel"},
        {"new", NULL, "'device':0,'stream':7"},
        {"new", NAME("process_labels", "labels", "GPU 0")},
        {"", PROCESS("Ascend Hardware")},
        {"Op", PROCESS("/job:localhost/replica:0/task:0/device:GPU:0 Compute")},
        {"", PROCESS("CUDA functions")},
        {"", PROCESS("NeuronCore_1")},
        {"", THREAD("Stream #12")},
    };
    for (size_t i = 0; i < COUNT_OF(examples); i++) {
        assert_string_equal(listing_warnings(arena, inspect_bytes(arena, text_of(arena, examples[i]))),
                            "unknown_device");
    }
}

static void the_work_of_a_host_is_not(struct arena *arena)
{
    static const struct example examples[] = {
        {"gpu", PROCESS("GPU Process")},
        {"gpu,toplevel", PROCESS("Gpu")},
        {"mlu_runtime"},
        {"", PROCESS("python gpu_test.py --device npu")},
        {"", PROCESS("python3 --gpu 1")},
        {"", PROCESS("/host:CPU")},
        {"", PROCESS("CUDA API")},
        {"", THREAD("stream reader")},
        {"hpu_op", "{'ph':'X','cat':'kernel','name':'k','pid':0,'tid':7,'ts':1,'dur':1}"},
    };
    for (size_t i = 0; i < COUNT_OF(examples); i++) {
        assert_string_equal(listing_warnings(arena, inspect_bytes(arena, text_of(arena, examples[i]))), "");
    }
}

static void the_summary_does_not_say_that_none_is_recorded(struct arena *arena)
{
    const char *path =
        harness_write_file(arena, harness_directory(arena), "t.json", text_of(arena, (struct example){"hpu_op"}));
    const struct program_result summary = RUN_PROGRAM(arena, "summary", path);
    assert_null(strstr(summary.output, "No device work is recorded"));
    assert_contains(summary.errors, "\"hpu_op\"");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(work_that_is_not_understood_is_warned_of),
        TEST(the_work_of_a_host_is_not),
        TEST(the_summary_does_not_say_that_none_is_recorded),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
