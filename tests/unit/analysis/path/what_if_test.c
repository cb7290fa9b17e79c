#include "tests/support/harness.h"
#include "tests/support/program.h"

#include "base/vector.h"

/* Each step of 1,000 µs launches a product of 600 µs, then a collective of 200 µs after `delay_us`, and waits for both.
 */
static const char *write_loop(struct arena *arena, int delay_us)
{
    static const struct {
        const char *category, *name;
        int start, duration, correlation;
        bool is_delayed, is_lengthened;
    } events[] = {
        {"cpu_op", "aten::mm", 0, 190},
        {"cuda_runtime", "cudaLaunchKernel", 180, 5, 1},
        {"kernel", "sgemm_128x64_nn", 190, 600, 1},
        {"cuda_runtime", "cudaLaunchKernel", 192, 5, 2},
        {"kernel", "ncclDevKernel_AllReduce_Sum_f32_RING_LL", 791, 200, 2, .is_delayed = true},
        {"cpu_op", "aten::item", 200, 800, .is_lengthened = true},
        {"cuda_runtime", "cudaStreamSynchronize", 201, 795, 3, .is_lengthened = true},
    };
    struct buffer json = {.arena = arena};
    for (int step = 0; step < 4; step++) {
        const int start = step * (1000 + delay_us);
        buffer_format(&json,
                      "%c{\"ph\":\"X\",\"cat\":\"user_annotation\",\"name\":\"ProfilerStep#%d\",\"pid\":9,\"tid\":9,"
                      "\"ts\":%d,\"dur\":%d}",
                      step ? ',' : '[', step, start, 1000 + delay_us);
        for (size_t index = 0; index < COUNT_OF(events); index++) {
            const int place = *events[index].category == 'k' ? 0 : 9;
            buffer_format(&json,
                          ",{\"ph\":\"X\",\"cat\":\"%s\",\"name\":\"%s\",\"pid\":%d,\"tid\":%d,\"ts\":%d,\"dur\":%d,"
                          "\"args\":{\"correlation\":%d}}",
                          events[index].category, events[index].name, place, place,
                          start + events[index].start + events[index].is_delayed * delay_us,
                          events[index].duration + events[index].is_lengthened * delay_us,
                          10 * step + events[index].correlation);
        }
    }
    buffer_append_char(&json, ']');
    return harness_write_file(arena, harness_directory(arena), "loop.json", buffer_bytes(&json));
}

static void the_path_has_parts_rows_and_what_each_is_worth(struct arena *arena)
{
    const cJSON *path = RUN_PROGRAM_JSON(arena, "path", write_loop(arena, 0));
    assert_int_equal(json_number_at(path, "step_ns"), 1000000);
    assert_string_equal(json_text_at(path, "limit"), "compute");
    assert_string_equal(json_text_at(path, "parts.1.kind"), "communication");
    assert_near(json_number_at(path, "parts.1.total_ns"), 200000, 1);
    assert_string_equal(json_text_at(path, "rows.0.kind"), "compute");
    assert_near(json_number_at(path, "rows.0.on_path_ns"), 600000, 10);
    assert_near(json_number_at(path, "rows.0.step_if_free_ns"), 411000, 1);
    assert_string_equal(json_text_at(path, "rows.0.estimates.0"), "step_if_free_ns");
    assert_contains(json_text_at(path, "notes.0"), "transferring data or waiting");
    assert_int_equal(cJSON_GetArraySize(json_at(path, "warnings")), 0);
    path = RUN_PROGRAM_JSON(arena, "path", write_loop(arena, 0), "--filter", "class=gemm");
    assert_string_equal(json_text_at(path, "warnings.0.code"), "ignored_term");
}

static void changes_add_up_and_the_next_limit_is_named(struct arena *arena)
{
    const char *loop = write_loop(arena, 0);
    const cJSON *report = RUN_PROGRAM_JSON(arena, "what-if", loop, "--scale", "0.5:class=gemm", "--scale=0.5: sgemm",
                                           "--scale", "2:nccl");
    assert_int_equal(json_number_at(report, "predicted_step_ns"), 750000);
    assert_near(json_number_at(report, "ratio"), 0.75, 1e-9);
    assert_string_equal(json_text_at(report, "estimates.0"), "predicted_step_ns");
    assert_string_equal(json_text_at(report, "changes.0.target"), "device");
    assert_contains(json_text_at(report, "notes.0"), "Then communication is the limit");

    report = RUN_PROGRAM_JSON(arena, "what-if", loop, "--no-wait", "aten::item");
    assert_int_equal(json_number_at(report, "predicted_step_ns"), 802000);
    assert_contains(RUN_PROGRAM(arena, "what-if", loop, "--no-wait", "aten::mm").output, "but none waits");
}

static void a_path_that_is_much_unexplained_raises_a_warning(struct arena *arena)
{
    const cJSON *report = RUN_PROGRAM_JSON(arena, "what-if", write_loop(arena, 3000), "--scale", "1:kind=kernel");
    assert_near(json_number_at(report, "unexplained_percent"), 75, 0.1);
    assert_string_equal(json_text_at(report, "warnings.1.code"), "unexplained_path");
    assert_true(cJSON_IsNull(json_at(report, "limit")));
}

static void what_cannot_be_answered_is_refused_with_the_reason(struct arena *arena)
{
    static const char *const cases[][3] = {
        {"--scale", "0.5:softmax", "matches 'softmax'"}, {"--no-wait", "kind=kernel", "no host event matches"},
        {"--scale", "gemm", "a colon and a filter"},     {"--scale", "-1:gemm", "a factor from 0"},
        {"--scale", "nan:gemm", "a factor from 0"},      {"--scale", "1e99:gemm", "a factor from 0"},
        {"--scale", "0.5: ", "say which events"},        {"--scale", "0.5:total>1ms", "a table's rows"},
        {"--filter", "step=1", "say what is to change"},
    };
    const char *loop = write_loop(arena, 0);
    for (size_t index = 0; index < COUNT_OF(cases); index++) {
        const struct program_result result = RUN_PROGRAM(arena, "what-if", loop, cases[index][0], cases[index][1]);
        assert_int_equal(result.status, 2);
        assert_contains(result.errors, cases[index][2]);
    }
    const char *totals = "tests/data/amd/quotes/node1/41_kernel_stats.csv";
    const struct bytes content = harness_read_file(arena, totals);
    const char *alone = harness_write_file(arena, harness_directory(arena), "41_kernel_stats.csv", content);
    const struct program_result result = RUN_PROGRAM(arena, "what-if", alone, "--scale", "0.5:kind=kernel");
    assert_int_equal(result.status, 2);
    assert_contains(result.errors, "without a timeline");
    assert_true(cJSON_IsNull(json_at(RUN_PROGRAM_JSON(arena, "path", alone), "step_ns")));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(the_path_has_parts_rows_and_what_each_is_worth),
        TEST(changes_add_up_and_the_next_limit_is_named),
        TEST(a_path_that_is_much_unexplained_raises_a_warning),
        TEST(what_cannot_be_answered_is_refused_with_the_reason),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
