/* What -o spares, and what the name of its file promises. */
#include "tests/support/harness.h"
#include "tests/support/program.h"
#include "wire/source.h"

#include <sys/stat.h>
#include <unistd.h>

static const char eager[] = "samples/torch/block-eager.json.gz";

static const char *rank_trace(struct arena *arena, const char *directory, const char *name, int rank)
{
    const char *text = arena_format(
        arena,
        "{\"schemaVersion\":1,\"distributedInfo\":{\"rank\":%d,\"world_size\":2},\"traceEvents\":[{\"ph\":\"X\","
        "\"cat\":\"kernel\",\"name\":\"gemm\",\"pid\":0,\"tid\":7,\"ts\":0,\"dur\":9,\"args\":{\"device\":0}}]}",
        rank);
    return harness_write_file(arena, directory, name, bytes_of(text));
}

static const char *make_job(struct arena *arena)
{
    const char *job = harness_directory(arena);
    rank_trace(arena, job, "rank0.json", 0);
    rank_trace(arena, job, "rank1.json", 1);
    return job;
}

/* The arguments must work with another output, so that the refusal has no other cause. */
static void assert_spared(struct arena *arena, const char *victim, const char *const *words)
{
    const struct bytes before = harness_read_file(arena, victim);
    const char *arguments[10] = {NULL};
    size_t count = 0;
    for (; words[count]; count++) {
        arguments[count] = words[count];
    }
    arguments[count] = "-o";
    arguments[count + 1] = "/dev/null";
    assert_int_equal(program_run(arena, &(struct program_setup){0}, arguments).status, 0);
    arguments[count + 1] = victim;
    const struct program_result result = program_run(arena, &(struct program_setup){0}, arguments);
    assert_int_equal(result.status, 2);
    assert_contains(result.errors, "will not write over");
    assert_true(bytes_equal(harness_read_file(arena, victim), before));
}
#define ASSERT_SPARED(arena, victim, ...) assert_spared(arena, victim, (const char *const[]){__VA_ARGS__, NULL})

static void traces_of_a_pattern_or_a_directory_are_spared(struct arena *arena)
{
    const char *job = make_job(arena);
    const char *pattern = arena_format(arena, "%s/rank*", job);
    const char *second = arena_format(arena, "%s/rank1.json", job);
    ASSERT_SPARED(arena, second, "summary", pattern);
    ASSERT_SPARED(arena, second, "compare", "analyze", eager, pattern);
    ASSERT_SPARED(arena, second, "summary", pattern, "--ranks", "0");
    ASSERT_SPARED(arena, second, "export", job, "--ranks", "0");
    ASSERT_SPARED(arena, rank_trace(arena, job, ".hidden.json", 0), "summary", job);
}

static void a_file_that_a_reader_opens_by_itself_is_spared(struct arena *arena)
{
    const char *directory = harness_directory(arena);
    const char *kernels =
        harness_write_file(arena, directory, "1_kernel_trace.csv",
                           harness_read_file(arena, "tests/data/amd/end-before-start_kernel_trace.csv"));
    const char *agents = harness_write_file(arena, directory, "1_agent_info.csv", BYTES("no format knows this\n"));
    const char *hard = arena_format(arena, "%s/hard.csv", harness_directory(arena));
    assert_int_equal(link(agents, hard), 0);
    ASSERT_SPARED(arena, agents, "kernels", kernels);
    ASSERT_SPARED(arena, hard, "kernels", kernels);
}

static void a_keymap_is_spared(struct arena *arena)
{
    const char *keys = harness_write_file(arena, harness_directory(arena), "keys", BYTES("# none\n"));
    ASSERT_SPARED(arena, keys, eager, "--keys", keys);
}

static void an_input_is_refused_before_it_is_read(struct arena *arena)
{
    const char *path = harness_write_file(arena, harness_directory(arena), "a.json", BYTES("no trace"));
    assert_contains(RUN_PROGRAM(arena, "summary", path, "-o", path).errors, "will not write over");
}

static void an_earlier_report_beside_the_inputs_is_replaced(struct arena *arena)
{
    static const char *const names[] = {"rank.csv", "rank.json", "rank.html", "results.json", "rank.csv.zst"};
    const char *job = make_job(arena);
    const char *const inputs[] = {job, job, arena_format(arena, "%s/rank*", job)};
    for (size_t input = 0; input < COUNT_OF(inputs); input++) {
        for (size_t name = 0; name < COUNT_OF(names); name++) {
            const char *path = arena_format(arena, "%s/%s", job, names[name]);
            assert_int_equal(RUN_PROGRAM(arena, "kernels", inputs[input], "-o", path).status, 0);
        }
    }
}

static void an_earlier_export_elsewhere_is_replaced(struct arena *arena)
{
    const char *job = make_job(arena);
    const char *pattern = arena_format(arena, "%s/rank*", job);
    const char *path = arena_format(arena, "%s/all.json", job);
    assert_int_equal(RUN_PROGRAM(arena, "export", pattern, "-o", path).status, 0);
    assert_int_equal(RUN_PROGRAM(arena, "export", pattern, "-o", path).status, 0);
}

static void a_compressed_name_holds_the_same_text(struct arena *arena)
{
    static const char *const names[][2] = {
        {"a.csv.zst", "\x28\xb5\x2f\xfd"}, {"A.CSV.ZSTD", "\x28\xb5\x2f\xfd"}, {"A.Csv.GZ", "\x1f\x8b"}};
    const char *expected = RUN_PROGRAM(arena, "events", eager, "--format", "csv").output;
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const char *path = arena_format(arena, "%s/%s", harness_directory(arena), names[i][0]);
        assert_int_equal(RUN_PROGRAM(arena, "events", eager, "-o", path).status, 0);
        assert_true(bytes_starts_with(harness_read_file(arena, path), names[i][1]));
        struct source *source = source_open(arena, path);
        assert_true(bytes_is(source_read_all(source, arena), expected));
        assert_null(source_damage(source));

        const char *const arguments[] = {"events", eager, "-o", path, NULL};
        const struct bytes before = harness_read_file(arena, path);
        assert_int_equal(program_run(arena, &(struct program_setup){.file_size_limit = 512}, arguments).status, 2);
        assert_true(bytes_equal(harness_read_file(arena, path), before));
    }
}

static void a_name_that_promises_another_format_is_refused(struct arena *arena)
{
    static const char *const refused[][2] = {
        {"kernels", "a.xlsx"},   {"kernels", "a.PDF"},    {"kernels", "a.csv.xz"},  {"kernels", "a.parquet.gz"},
        {"kernels", "a.tar.gz"}, {"kernels", "a.gz.zst"}, {"kernels", ".zip"},      {"export", "a.pb"},
        {"export", "a.csv"},     {"export", "a.HTML.gz"}, {"export", "a.json.bz2"},
    };
    const char *directory = harness_directory(arena);
    for (size_t i = 0; i < COUNT_OF(refused); i++) {
        const char *path = arena_format(arena, "%s/%s", directory, refused[i][1]);
        const struct program_result result = RUN_PROGRAM(arena, refused[i][0], "no-such-trace", "-o", path);
        assert_int_equal(result.status, 2);
        assert_contains(result.errors, "add .gz or .zst");
        assert_int_not_equal(access(path, F_OK), 0);
    }
    static const char *const written[] = {"a.txt", "a.log", "a", "xlsx", "a.xlsx.txt", "a.v1.2", "a.zip/b"};
    assert_int_equal(mkdir(arena_format(arena, "%s/a.zip", directory), 0700), 0);
    for (size_t i = 0; i < COUNT_OF(written); i++) {
        const char *path = arena_format(arena, "%s/%s", directory, written[i]);
        assert_int_equal(RUN_PROGRAM(arena, "summary", eager, "-o", path).status, 0);
        assert_true(bytes_starts_with(harness_read_file(arena, path), "Summary"));
    }
}

static void a_rank_that_is_unreadable_is_spared(struct arena *arena)
{
    const char *job = make_job(arena);
    ASSERT_SPARED(arena, harness_write_file(arena, job, "rank7.json", BYTES("\1\2\3\4")), "summary", job);
}

static void ranks_are_chosen_from_an_exported_job(struct arena *arena)
{
    const char *job = make_job(arena);
    const char *path = arena_format(arena, "%s/all.json", harness_directory(arena));
    assert_int_equal(RUN_PROGRAM(arena, "export", job, "-o", path).status, 0);
    const char *chosen = RUN_PROGRAM(arena, "kernels", path, "--ranks", "1", "--format", "csv").output;
    assert_string_equal(chosen, RUN_PROGRAM(arena, "kernels", job, "--ranks", "1", "--format", "csv").output);
    assert_string_not_equal(chosen, RUN_PROGRAM(arena, "kernels", path, "--format", "csv").output);
    assert_contains(RUN_PROGRAM(arena, "summary", path, "--ranks", "1", "--format", "json").output,
                    "\"rank_count\": 1,");
    assert_contains(RUN_PROGRAM(arena, "kernels", path, "--ranks", "9").errors, "it has no rank 9");
}

static void newer_columns_follow_those_that_csv_adds(struct arena *arena)
{
    const char *path = "samples/gpu/synthetic-eager.json.gz";
    assert_contains(RUN_PROGRAM(arena, "kernels", path, "--format=csv").output, ",estimates,op_source,");
    assert_contains(RUN_PROGRAM(arena, "ops", path, "--format=csv").output, ",estimates,op_source\n");
    assert_contains(RUN_PROGRAM(arena, "ops", path, "--view=tree", "--format=csv").output, ",tree_parent,op_source\n");
}

static void the_estimates_of_a_comparison_keep_their_place_in_csv(struct arena *arena)
{
    const char *csv =
        RUN_PROGRAM(arena, "compare", "analyze", eager, eager, "--metric", "throughput", "--format", "csv").output;
    assert_contains(csv, ",reason,confidence,estimates,a_step_ns,");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(newer_columns_follow_those_that_csv_adds),
        TEST(the_estimates_of_a_comparison_keep_their_place_in_csv),
        TEST(a_rank_that_is_unreadable_is_spared),
        TEST(ranks_are_chosen_from_an_exported_job),
        TEST(traces_of_a_pattern_or_a_directory_are_spared),
        TEST(a_file_that_a_reader_opens_by_itself_is_spared),
        TEST(a_keymap_is_spared),
        TEST(an_input_is_refused_before_it_is_read),
        TEST(an_earlier_report_beside_the_inputs_is_replaced),
        TEST(an_earlier_export_elsewhere_is_replaced),
        TEST(a_compressed_name_holds_the_same_text),
        TEST(a_name_that_promises_another_format_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
