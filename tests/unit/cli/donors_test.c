#include "tests/support/harness.h"

#include "tests/support/listing.h"
#include "tests/support/program.h"
#include "tests/support/run_files.h"

static const char *write_trace(struct arena *arena, const char *top, const char *name)
{
    return run_files_write_rank(arena, top, name, (struct synthetic_rank){0});
}

static const char *write_cut_trace(struct arena *arena, const char *top, const char *name)
{
    struct bytes text = run_files_rank_text(arena, (struct synthetic_rank){0});
    text.size -= 30;
    return run_files_write(arena, top, name, text);
}

static void donors_are_loaded_whole_and_add_nothing(struct arena *arena)
{
    const char *top = harness_directory(arena);
    const char *path = write_trace(arena, top, "run.json");
    const char *const donors[] = {write_trace(arena, top, "one.json"), write_trace(arena, top, "two.json")};
    const struct trace *trace = open_trace(arena, path, &(struct open_options){.donors = {donors, 2}});
    assert_int_equal(trace->donor_count, 2);
    assert_string_equal(trace->donors[1]->path, donors[1]);
    assert_int_equal(trace->donors[1]->kernels.count, 3);
    assert_int_equal(trace->kernels.count, 3);
    assert_contains(listing_warnings(arena, trace), "unrelated_donor");
}

static void a_cut_donor_warns_and_leaves_the_gate_open(struct arena *arena)
{
    const char *top = harness_directory(arena);
    const char *path = write_trace(arena, top, "run.json");
    const char *cut = write_cut_trace(arena, top, "cut.json");
    const struct program_result result =
        RUN_PROGRAM(arena, "compare", "analyze", path, path, "--with-b", cut, "--fail-above", "5");
    assert_int_equal(result.status, 0);
    assert_contains(result.errors, "cut.json");
}

static void no_output_replaces_a_donor(struct arena *arena)
{
    const char *top = harness_directory(arena);
    const char *path = write_trace(arena, top, "run.json");
    const char *first = write_trace(arena, top, "one.json");
    const char *second = write_trace(arena, top, "two.json");
    const struct program_result result =
        RUN_PROGRAM(arena, "kernels", path, "--with", first, "--with", second, "-o", first);
    assert_int_equal(result.status, 2);
    assert_contains(result.errors, "will not write over");
}

static void a_donor_that_cannot_be_used_is_refused(struct arena *arena)
{
    const char *path = write_trace(arena, harness_directory(arena), "run.json");
    assert_contains(RUN_PROGRAM(arena, "kernels", path, "--with", "absent.json").errors, "absent.json");
    assert_contains(RUN_PROGRAM(arena, "kernels", path, "--with", "-").errors, "takes the path");
    assert_contains(RUN_PROGRAM(arena, "memory", path, "--with-a", path).errors, "needs two traces");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(donors_are_loaded_whole_and_add_nothing),
        TEST(a_cut_donor_warns_and_leaves_the_gate_open),
        TEST(no_output_replaces_a_donor),
        TEST(a_donor_that_cannot_be_used_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
