#include "tests/support/comparing.h"
#include "tests/support/harness.h"
#include "tests/support/reports.h"

#include <cJSON.h>

static void release_json(void *json)
{
    cJSON_Delete(json);
}

static int count_opcode(const cJSON *opcodes, const char *opcode)
{
    int count = 0;
    for (const cJSON *item = opcodes->child; item; item = item->next) {
        count += strcmp(item->valuestring, opcode) == 0;
    }
    return count;
}

/* An unfused op is wrapped in a fusion of its own. Each may be replaced no more often than the fusion holds it. */
static void assert_holds(const cJSON *fusion, const cJSON *unfused, struct cell replaces)
{
    for (uint32_t i = 0; i < replaces.count; i++) {
        const char *opcode = cJSON_GetObjectItem(unfused, replaces.texts[i])->child->valuestring;
        int count = 0;
        for (uint32_t j = 0; j < replaces.count; j++) {
            count += strcmp(cJSON_GetObjectItem(unfused, replaces.texts[j])->child->valuestring, opcode) == 0;
        }
        assert_in_range(count, 1, count_opcode(fusion, opcode));
    }
}

static void the_recorded_fusions_are_found_and_no_others(struct arena *arena)
{
    static const char *const models[] = {"saxpy", "matmul_chain", "softmax", "lstm", "cnn"};
    const struct bytes text = harness_read_file(arena, "samples/xla/fusions.json");
    cJSON *files = cJSON_ParseWithLength(text.data, text.size);
    arena_defer(arena, release_json, files);
    for (size_t i = 0; i < COUNT_OF(models); i++) {
        const char *names[] = {arena_format(arena, "%s-unfused.xplane.pb", models[i]),
                               arena_format(arena, "%s-fused.xplane.pb", models[i])};
        const struct trace *a = reports_open(arena, arena_format(arena, "samples/xla/%s", names[0]));
        const struct trace *b = reports_open(arena, arena_format(arena, "samples/xla/%s", names[1]));
        const struct table *table =
            COMPARE_TABLE(arena, compare_fusion_report, comparing_traces(arena, a, b, METHOD_HYBRID), 0);
        const cJSON *fusions = cJSON_GetObjectItem(files, names[1]);
        for (size_t row = 0; row < table->row_count; row++) {
            const cJSON *fusion = cJSON_GetObjectItem(fusions, comparing_cell(table, row, "fused").text);
            assert_true(cJSON_GetArraySize(fusion) > 1);
            assert_holds(fusion, cJSON_GetObjectItem(files, names[0]), comparing_cell(table, row, "replaces"));
        }
        for (const cJSON *fusion = fusions->child; fusion; fusion = fusion->next) {
            if (cJSON_GetArraySize(fusion) > 1) {
                comparing_row(table, "fused", fusion->string);
            }
        }
        comparing_assert_invariants(arena, a, b, METHOD_HYBRID);
    }
}

static void rematerialization_costs_time_and_saves_memory(struct arena *arena)
{
    const struct trace *plain = reports_open(arena, "samples/xla/mlp_train-plain.xplane.pb");
    const struct trace *checkpoint = reports_open(arena, "samples/xla/mlp_train-checkpoint.xplane.pb");
    const struct report *report =
        COMPARE_REPORT(arena, compare_analyze_report, comparing_traces(arena, plain, checkpoint, METHOD_HYBRID), 0);
    assert_near(reports_scalar(report, "a_rematerialization"), 0, 0);
    assert_true(reports_scalar(report, "b_rematerialization") > 0);
    const struct table *causes = report_find_table(report, "causes");
    assert_true(comparing_cell(causes, comparing_row(causes, "cause", "recomputation"), "delta").integer > 0);
    assert_near(comparing_sum(report_find_table(report, "categories"), "delta"),
                reports_scalar(report, "delta_kernel_time"), 0);

    const struct report *memory =
        compare_memory_report(arena, scope_create(arena, plain, NULL, RANGE_ALL),
                              scope_create(arena, checkpoint, NULL, RANGE_ALL), &(struct analysis_options){0});
    assert_true(reports_scalar(memory, "delta_static_peak") < 0);
    assert_near(reports_scalar(memory, "delta_static_peak"), reports_scalar(report, "delta_static_peak"), 0);
    assert_near(comparing_sum(report_main_table(memory), "delta"), reports_scalar(memory, "delta_static_peak"), 0);
    assert_int_equal(reports_chart(memory, "plan")->series_count, 2);
}

static void a_compiled_region_stands_for_the_eager_ops(struct arena *arena)
{
    const struct trace *eager = reports_open(arena, "samples/torch/block-eager.json.gz");
    const struct trace *compiled = reports_open(arena, "samples/torch/block-compiled.json.gz");
    const struct table *table =
        COMPARE_TABLE(arena, compare_fusion_report, comparing_traces(arena, eager, compiled, METHOD_HYBRID), 0);
    assert_int_equal(table->row_count, 2);
    const size_t forward = comparing_row(table, "fused", "Torch-Compiled Region: 0/0");
    assert_string_equal(comparing_cell(table, forward, "replaces").texts[0], "aten::layer_norm");

    const struct report *memory =
        compare_memory_report(arena, scope_create(arena, eager, NULL, RANGE_ALL),
                              scope_create(arena, compiled, NULL, RANGE_ALL), &(struct analysis_options){0});
    assert_near(comparing_sum(report_main_table(memory), "a"), (double)eager->pools[0].peak_bytes, 0);
    assert_near(comparing_sum(report_main_table(memory), "b"), (double)compiled->pools[0].peak_bytes, 0);
}

static void different_models_are_unrelated(struct arena *arena)
{
    const struct comparison *comparison =
        comparing_files(arena, "samples/xla/lstm-fused.xplane.pb", "samples/xla/mlp_train-plain.xplane.pb");
    assert_true(report_find_scalar(COMPARE_REPORT(arena, compare_align_report, comparison, 0), "unrelated").flag);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(the_recorded_fusions_are_found_and_no_others),
        TEST(rematerialization_costs_time_and_saves_memory),
        TEST(a_compiled_region_stands_for_the_eager_ops),
        TEST(different_models_are_unrelated),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
