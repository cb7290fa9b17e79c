/* Exports that a release wrote must open whole in every later one, so never write these files again.
 * They are of samples/gpu/synthetic-job (its rank 0; steps 2 and 3 of all ranks) and samples/xla/cnn-fused. */
#include "tests/support/harness.h"
#include "tests/support/program.h"

struct figure {
    const char *key;
    int64_t value;
};

static void assert_figures(struct arena *arena, const char *path, const struct figure *figures)
{
    const cJSON *summary = RUN_PROGRAM_JSON(arena, "summary", path);
    assert_int_equal(cJSON_GetArraySize(json_at(summary, "warnings")), 0);
    for (const struct figure *figure = figures; figure->key; figure++) {
        assert_int_equal(json_number_at(summary, figure->key), figure->value);
    }
}

static void assert_same_rows(struct arena *arena, const char *command, const char *export, const char *sample)
{
    const cJSON *rows = json_at(RUN_PROGRAM_JSON(arena, command, export), "rows");
    assert_true(cJSON_GetArraySize(rows) > 0);
    if (!cJSON_Compare(rows, json_at(RUN_PROGRAM_JSON(arena, command, sample), "rows"), true)) {
        fail_msg("%s differs between %s and %s", command, export, sample);
    }
}

static void version_1_of_a_gpu_trace_opens_whole(struct arena *arena)
{
    const char *path = "tests/data/export/v1-gpu.json.gz";
    assert_figures(arena, path,
                   (const struct figure[]){{"span_ns", 167976902},
                                           {"world_size", 4},
                                           {"slice_count", 1440},
                                           {"kernel_count", 330},
                                           {"kernel_time_ns", 179367679},
                                           {"memcpy_count", 12},
                                           {"device_active_ns", 158547656},
                                           {"step_count", 6},
                                           {"peak_bytes", 3575644160},
                                           {0}});
    static const char *const commands[] = {"kernels", "ops", "steps", "memory"};
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        assert_same_rows(arena, commands[i], path, "samples/gpu/synthetic-job/rank0.json.gz");
    }
}

static void version_1_of_an_xla_profile_opens_whole(struct arena *arena)
{
    const char *path = "tests/data/export/v1-xla.json.gz";
    assert_figures(arena, path,
                   (const struct figure[]){{"slice_count", 180},
                                           {"step_count", 5},
                                           {"hlo_op_count", 10},
                                           {"hlo_occurrences", 50},
                                           {"hlo_self_ns", 24065880},
                                           {"static_peak_bytes", 2224476},
                                           {0}});
    assert_same_rows(arena, "ops", path, "samples/xla/cnn-fused.xplane.pb");
}

/* Version 1 has no ranks: a job is one process with all the devices. */
static void version_1_of_a_job_opens_whole(struct arena *arena)
{
    const char *path = "tests/data/export/v1-job.json.gz";
    assert_figures(arena, path,
                   (const struct figure[]){{"rank_count", 1},
                                           {"slice_count", 1920},
                                           {"kernel_count", 440},
                                           {"kernel_time_ns", 233548308},
                                           {"memcpy_count", 16},
                                           {"device_active_ns", 212090732},
                                           {"step_count", 2},
                                           {"peak_bytes", 3575644160},
                                           {0}});
    assert_int_equal(cJSON_GetArraySize(json_at(RUN_PROGRAM_JSON(arena, "summary", path), "devices")), 4);
    assert_contains(RUN_PROGRAM(arena, "memory", path).output, "GPU 3 of rank 3");
}

static void only_a_pool_that_refused_a_request_has_those_fields(struct arena *arena)
{
    static const struct {
        const char *sample;
        const char *version;
        bool refused;
    } cases[] = {{"samples/gpu/synthetic-job/rank0.json.gz", "\"version\":1", false},
                 {"samples/gpu/synthetic-job", "\"version\":2", false},
                 {"samples/memory/synthetic-oom.pickle", "\"version\":1", true}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *text = RUN_PROGRAM(arena, "export", cases[i].sample).output;
        assert_contains(text, cases[i].version);
        assert_int_equal(strstr(text, "refusal_") != NULL, cases[i].refused);
        const char *path = harness_write_file(arena, harness_directory(arena), "export.json", bytes_of(text));
        if (!cJSON_Compare(RUN_PROGRAM_JSON(arena, "memory", path), RUN_PROGRAM_JSON(arena, "memory", cases[i].sample),
                           true)) {
            fail_msg("memory differs between %s and its export", cases[i].sample);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(version_1_of_a_gpu_trace_opens_whole),
        TEST(version_1_of_an_xla_profile_opens_whole),
        TEST(version_1_of_a_job_opens_whole),
        TEST(only_a_pool_that_refused_a_request_has_those_fields),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
