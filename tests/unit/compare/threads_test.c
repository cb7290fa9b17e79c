/* A comparison, and a job that is searched for and joined, are the same on any number of threads. */
#include "base/parallel.h"
#include "output/output.h"
#include "tests/support/comparing.h"
#include "tests/support/harness.h"
#include "tests/support/reports.h"
#include "tests/support/run_files.h"

#include <stdlib.h>

static const char *as_json(struct arena *arena, const struct report *report)
{
    char *text = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);
    output_report(stream, arena, report, &(struct output_options){.format = OUTPUT_JSON});
    fclose(stream);
    arena_defer(arena, free, text);
    return text;
}

static void use_threads(uint32_t threads)
{
    parallel_set_threads(threads);
    parallel_shrink_parts(threads == 1 ? 1 : 1024 / threads);
}

/* Most kernels have a name of their own, and some come again with other ops. */
static const char *random_script(struct arena *arena, uint64_t *state)
{
    static const char *const families[] = {"sgemm_128x", "triton_poi_fused_add_", "softmax_", "kernel_"};
    struct buffer script = {.arena = arena};
    for (int i = 0; i < 150; i++) {
        const int number = harness_random(state, 3) ? i : (int)harness_random(state, 8);
        const int ns = 100 + (int)harness_random(state, 300);
        if (harness_random(state, 20)) {
            buffer_format(&script, "%s%d:%d@aten::op%d ", families[i % COUNT_OF(families)], number, ns, i % 7);
        }
    }
    return buffer_text(&script);
}

static const char *compared(struct arena *arena, const char *a, const char *b, uint32_t threads)
{
    use_threads(threads);
    const struct comparison *comparison = comparing_scripts(arena, a, b);
    return arena_format(arena, "%s%s", as_json(arena, COMPARE_REPORT(arena, compare_analyze_report, comparison, 0)),
                        as_json(arena, COMPARE_REPORT(arena, compare_listing_report, comparison, 0)));
}

static void comparisons_are_the_same(struct arena *arena)
{
    for (uint64_t seed = 1; seed <= 3; seed++) {
        uint64_t state = seed;
        const char *a = random_script(arena, &state);
        const char *b = random_script(arena, &state);
        const char *alone = compared(arena, a, b, 1);
        assert_contains(alone, "softmax_");
        assert_string_equal(compared(arena, a, b, 1 + (uint32_t)seed), alone);
    }
}

static const char *summarized(struct arena *arena, const char *path, uint32_t threads)
{
    use_threads(threads);
    const struct trace *trace = reports_open(arena, path);
    assert_int_equal(trace->rank_count, 39);
    return as_json(arena, ASK(arena, summary_analysis, trace, 0));
}

static void jobs_are_the_same(struct arena *arena)
{
    const char *top = harness_directory(arena);
    for (int rank = 0; rank < 40; rank++) {
        const char *name = arena_format(arena, "rank%d.json", rank);
        if (rank == 33) {
            run_files_write(arena, top, name, BYTES("{\"traceEv"));
        } else {
            run_files_write_rank(arena, top, name, (struct synthetic_rank){rank, 40, .reduces = true});
        }
    }
    const char *const paths[] = {top, arena_format(arena, "%s/*.json", top)};
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        const char *alone = summarized(arena, paths[i], 1);
        assert_string_equal(summarized(arena, paths[i], 4), alone);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {TEST(comparisons_are_the_same), TEST(jobs_are_the_same)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
