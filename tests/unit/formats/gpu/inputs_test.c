/* What holds for every file of NVIDIA's and AMD's profilers. */
#include "tests/support/harness.h"
#include "tests/support/inspect.h"
#include "tests/support/program.h"

#include <stdio.h>
#include <unistd.h>

#define SECRET "must-never-be-shown"

static const char *const planted_files[] = {
    "tests/data/nvidia/graph-level.sqlite",
    "tests/data/nvidia/graph-nodes-memory.nsys-rep",
    "tests/data/nvidia/late-names-nan.ncu-rep",
    "tests/data/nvidia/no-kernel-table.sqlite",
    "tests/data/nvidia/nvtx-null-columns.sqlite",
    "tests/data/amd/rocpd-merged.db",
    "tests/data/amd/rocpd-overlap.db",
};

/* Panes and searches can show only what the trace holds. */
static void the_recorded_environment_is_in_no_string_or_argument(struct arena *arena)
{
    for (size_t i = 0; i < COUNT_OF(planted_files); i++) {
        assert_non_null(bytes_find(harness_read_file(arena, planted_files[i]), SECRET));
        const struct trace *trace = inspect_path(arena, planted_files[i]);
        for (string_id id = 0; id < strings_count(trace->strings); id++) {
            assert_lacks(trace_text(trace, id), SECRET);
        }
        for (slice_id slice = 0; slice < trace->slice_count; slice++) {
            assert_lacks(inspect_args(arena, trace, slice), SECRET);
        }
    }
    assert_lacks(inspect_path_refusal(arena, "tests/data/nvidia/truncated.nsys-rep"), SECRET);
}

static void assert_keeps_the_secret(struct program_result result)
{
    assert_int_equal(result.status, 0);
    assert_lacks(result.output, SECRET);
    assert_lacks(result.errors, SECRET);
}

static void the_recorded_environment_is_in_no_report_or_export(struct arena *arena)
{
    static const char *const commands[] = {"summary", "kernels", "ops", "memory", "events"};
    const char *exported = arena_format(arena, "%s/exported.json", harness_directory(arena));
    for (size_t i = 0; i < COUNT_OF(planted_files); i++) {
        const char *path = planted_files[i];
        for (size_t command = 0; command < COUNT_OF(commands); command++) {
            assert_keeps_the_secret(RUN_PROGRAM(arena, commands[command], path, "--format", "json"));
        }
        assert_keeps_the_secret(RUN_PROGRAM(arena, "compare", "analyze", path, path, "--format", "html"));
        assert_keeps_the_secret(RUN_PROGRAM(arena, "export", path, "-o", exported));
        assert_null(bytes_find(harness_read_file(arena, exported), SECRET));
    }
}

static void a_database_is_told_by_its_tables(struct arena *arena)
{
    assert_contains(inspect_bytes_refusal(arena, inspect_database(arena, "CREATE TABLE KERN (a)")), "rocprof v1");
    assert_contains(inspect_bytes_refusal(arena, inspect_database(arena, "CREATE TABLE StringTable (a)")), "nvprof");
    assert_contains(inspect_bytes_refusal(arena, inspect_database(arena, "CREATE TABLE notes (a)")),
                    "none of the tables");
}

static void nothing_is_written_beside_a_database(struct arena *arena)
{
    enum { WRITE_VERSION_AT = 18, READ_VERSION_AT = 19, WAL_VERSION = 2 };
    const struct bytes original = harness_read_file(arena, "tests/data/amd/rocpd-overlap.db");
    char *content = arena_copy(arena, original);
    content[WRITE_VERSION_AT] = content[READ_VERSION_AT] = WAL_VERSION;
    const char *directory = harness_directory(arena);
    const char *path = harness_write_file(arena, directory, "run.db", (struct bytes){content, original.size});
    assert_string_equal(inspect_warning(inspect_path(arena, path), "unread_log"), "");
    const char *log = harness_write_file(arena, directory, "run.db-wal", original);
    assert_contains(inspect_warning(inspect_path(arena, path), "unread_log"), "damaged");
    assert_true(bytes_equal(harness_read_file(arena, path), (struct bytes){content, original.size}));
    assert_true(remove(path) == 0 && remove(log) == 0 && rmdir(directory) == 0);
}

static void a_cut_binary_file_is_never_passed_off_as_whole(struct arena *arena)
{
    enum { CUTS = 40 };
    uint64_t seed = 1;
    for (size_t i = 0; i < COUNT_OF(planted_files); i++) {
        const struct bytes whole = harness_read_file(arena, planted_files[i]);
        /* A report of Nsight Compute has no end marker. */
        for (uint32_t cut = 0; cut < CUTS && !strstr(planted_files[i], "ncu-rep"); cut++) {
            const struct bytes part = {whole.data, 1 + harness_random(&seed, whole.size - 1)};
            if (!inspect_bytes_refusal(arena, part)) {
                assert_contains(inspect_warning(inspect_bytes(arena, part), "cut_short"), "cut short");
            }
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(the_recorded_environment_is_in_no_string_or_argument),
        TEST(the_recorded_environment_is_in_no_report_or_export),
        TEST(a_database_is_told_by_its_tables),
        TEST(nothing_is_written_beside_a_database),
        TEST(a_cut_binary_file_is_never_passed_off_as_whole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
