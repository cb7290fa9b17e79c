/* Each awkward input and PyTorch sample, against the outcome and the totals in the expected.json beside it. */
#include "tests/support/harness.h"
#include "tests/support/program.h"
#include "wire/json_document.h"

static bool has_outcome(const cJSON *listed, const char *outcome)
{
    const char *stated = cJSON_GetStringValue(cJSON_GetObjectItem(listed, "outcome"));
    return stated && strcmp(stated, outcome) == 0;
}

static void check_file(struct arena *arena, const char *path, const cJSON *listed)
{
    const struct program_result result = RUN_PROGRAM(arena, "summary", path, "--format", "json");
    if (has_outcome(listed, "error")) {
        assert_contains(result.errors, listed->string);
        assert_int_equal(result.status, 2);
        return;
    }
    const cJSON *summary = program_json(arena, result);
    assert_string_equal(json_text_at(summary, "format"), json_text_at(listed, "format"));
    if (has_outcome(listed, "warn") && !strstr(result.errors, "warning")) {
        fail_msg("%s gives no warning", path);
    }
    for (const cJSON *total = listed->child; total; total = total->next) {
        const cJSON *shown = cJSON_GetObjectItem(summary, total->string);
        const double value = cJSON_GetNumberValue(shown);
        if (cJSON_IsNumber(total) ? value != total->valuedouble : cJSON_IsNull(total) && !cJSON_IsNull(shown)) {
            fail_msg("%s: %s is %.0f, not %.0f", path, total->string, value, cJSON_GetNumberValue(total));
        }
    }
}

static void totals_are_as_listed(struct arena *arena)
{
    static const char *const folders[] = {"tests/data/amd", "tests/data/nvidia", "tests/data/torch", "tests/data/xla",
                                          "samples/torch"};
    for (size_t index = 0; index < COUNT_OF(folders); index++) {
        const cJSON *listing = json_document_parse(
            arena, harness_read_file(arena, arena_format(arena, "%s/expected.json", folders[index])));
        assert_true(cJSON_GetArraySize(listing) > 0);
        for (const cJSON *listed = listing->child; listed; listed = listed->next) {
            check_file(arena, arena_format(arena, "%s/%s", folders[index], listed->string), listed);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {TEST(totals_are_as_listed)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
