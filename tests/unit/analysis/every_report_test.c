#include "tests/support/harness.h"
#include "tests/support/reports.h"
#include "views/registry.h"

static void every_analysis_answers_on_every_kind_of_file(struct arena *arena)
{
    const char *const paths[] = {
        "samples/torch/block-compiled.json.gz",      "samples/xla/collectives-4dev.xplane.pb",
        "samples/xla/softmax-fused.trace.json.gz",   "tests/data/torch/overlap-on-one-stream.json",
        "tests/data/torch/unmatched-begin-end.json", "tests/data/torch/snapshot-no-history.pickle",
        "tests/data/xla/command-buffer.xplane.pb",   "tests/data/xla/tpu-no-hlo-proto.xplane.pb"};
    const struct question questions[] = {
        {0}, {.range = "100us..2ms"}, {.filter = "nothing-is-called-this"}, {.filter = "dur>5us device=0"}};
    for (size_t path = 0; path < COUNT_OF(paths); path++) {
        const struct trace *trace = reports_open(arena, paths[path]);
        for (size_t question = 0; question < COUNT_OF(questions); question++) {
            reports_exercise(arena, trace, &questions[question]);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(every_analysis_answers_on_every_kind_of_file),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
