#include "tests/support/harness.h"

#include "tests/support/inspect.h"
#include "tests/support/run_files.h"

#define RANK(top, name, ...) run_files_write_rank(arena, top, name, (struct synthetic_rank){__VA_ARGS__})
#define assert_opens(top, under, expected) assert_string_equal(run_files_outcome(arena, top, under, NULL), expected)

struct pair {
    const char *names[2];
    struct synthetic_rank ranks[2];
    const char *outcome;
};

static void assert_pairs(struct arena *arena, const struct pair *pairs, size_t count)
{
    for (const struct pair *pair = pairs; pair < pairs + count; pair++) {
        const char *top = harness_directory(arena);
        run_files_write_rank(arena, top, pair->names[0], pair->ranks[0]);
        run_files_write_rank(arena, top, pair->names[1], pair->ranks[1]);
        if (pair->outcome) {
            assert_opens(top, NULL, pair->outcome);
        } else {
            assert_contains(run_files_outcome(arena, top, NULL, NULL), "it holds 2 separate runs");
            assert_int_equal(open_find_runs(arena, top).count, 2);
        }
        if (!pair->ranks[0].world_size) {
            run_files_listing(arena, top);
        }
    }
}

static void stated_ranks_are_joined_unless_they_ran_apart(struct arena *arena)
{
    const char *const both = "0:a.json 1:b.json";
    const char *const first = "0:a.json !stale_rank";
    const struct pair pairs[] = {
        {{"a.json", "b.json"}, {{0, 2, .reduces = true}, {1, 2, -45, .reduces = true}}, both},
        {{"a.json", "b.json"}, {{0, 2, .host = "x"}, {1, 2, -45, .host = "y"}}, both},
        {{"a.json", "b.json"}, {{0, 2}, {1, 2, .first_step = 50}}, both},
        {{"a.json", "b.json"}, {{0, 2, .reduces = true}, {1, 2, -86400, .reduces = true}}, first},
        {{"a.json", "b.json"}, {{0, 2}, {1, 2, -90}}, first},
        {{"a.json", "b.json"}, {{0, 2, .host = "x"}, {1, 2, -20, .host = "x"}}, first},
        {{"a.json", "b.json"}, {{0, 2, .first_step = 13}, {1, 2, -0.05, .first_step = 10}}, first},
        {{"a.json", "b.json"}, {{0, 2, .reduces = true}, {1, 2, -20, .extra_step_us = 900, .reduces = true}}, first},
        {{"a.json", "b.json"}, {{0, 2}, {1, 2, 3600}}, "1:b.json !stale_rank"},
        {{"a.json", "b.json"}, {{0, 2}, {1, 4}}, NULL},
    };
    assert_pairs(arena, pairs, COUNT_OF(pairs));
}

static void a_name_alone_makes_no_job(struct arena *arena)
{
    const struct pair pairs[] = {
        {{"rank0.json", "rank1.json"}, {{0}, {.start_seconds = 2, .device = 1}}, "0:rank0.json 1:rank1.json"},
        {{"rank0.json", "rank8.json"},
         {{.reduces = true}, {.start_seconds = 9, .reduces = true}},
         "0:rank0.json 8:rank8.json"},
        {{"rank0.json", "rank1.json"}, {{0}, {.start_seconds = 2}}, NULL},
        {{"rank0.json", "rank1.json"},
         {{.reduces = true}, {.start_seconds = 86400, .device = 1, .reduces = true}},
         NULL},
        {{"lora_rank4.json", "lora_rank8.json"}, {{0}, {.start_seconds = 300}}, NULL},
        {{"lora_rank4.json", "lora_rank8.json"}, {{0}, {.device = 1}}, NULL},
        {{"lora_rank4.json", "lora_rank8.json"}, {{.reduces = true}, {.start_seconds = 1, .reduces = true}}, NULL},
        {{"lora_rank4/t.json", "lora_rank8/t.json"}, {{0}, {.start_seconds = 20, .process = 5000}}, NULL},
        {{"rank4.json", "rank8.json"},
         {{.reduces = true}, {.device = 1, .reduces = true}},
         "4:rank4.json 8:rank8.json"},
        {{"t_0.json", "t_4.json"},
         {{.reduces = true}, {.start_seconds = 2, .device = 4, .reduces = true}},
         "0:t_0.json 4:t_4.json"},
        {{"p4100.json", "p4101.json"},
         {{.reduces = true}, {.device = 1, .reduces = true}},
         "0:p4100.json 1:p4101.json"},
        {{"t_0.json", "t_1.json"}, {{.reduces = true}, {.reduces = true}}, "0:t_0.json 1:t_1.json"},
        {{"t_0.json", "t_1.json"}, {{.reduces = true}, {.start_seconds = 1, .reduces = true}}, NULL},
        {{"seed_0.json", "seed_1.json"}, {{0}, {.device = 1}}, NULL},
        {{"batch_16.json", "batch_32.json"},
         {{.reduces = true}, {.device = 4, .extra_step_us = 2000, .reduces = true}},
         NULL},
        {{"before.json", "after.json"}, {{.reduces = true}, {.device = 1, .reduces = true}}, NULL},
    };
    assert_pairs(arena, pairs, COUNT_OF(pairs));
}

static void a_stale_rank_is_named_and_can_be_opened(struct arena *arena)
{
    const char *top = harness_directory(arena);
    RANK(top, "rank0.json", 0, 3);
    RANK(top, "rank1.json", 1, 3, -86400);
    RANK(top, "rank2.json", 2, 3);
    assert_opens(top, NULL, "0:rank0.json 2:rank2.json !stale_rank");
    assert_contains(inspect_warning(open_trace(arena, top, NULL), "stale_rank"), "rank1.json is left out");
    assert_string_equal(run_files_outcome(arena, top, NULL, &(struct open_options){.ranks = "1"}), "1:rank1.json");

    /* The range counts from the first event of the ranks that are kept. */
    const struct open_options ranged = {.load_range = &(struct time_range){0, 2000000}};
    assert_string_equal(run_files_outcome(arena, top, NULL, &ranged), "0:rank0.json 2:rank2.json !stale_rank");
    assert_int_equal(open_trace(arena, top, &ranged)->kernels.count, 2);
}

static struct bytes nsight_export(struct arena *arena, int start_seconds, const char *kernel)
{
    return inspect_database(
        arena,
        arena_format(arena,
                     "CREATE TABLE StringIds (id INTEGER PRIMARY KEY, value); INSERT INTO StringIds VALUES (0, '%s');"
                     "CREATE TABLE TARGET_INFO_SESSION_START_TIME (utcEpochNs);"
                     "INSERT INTO TARGET_INFO_SESSION_START_TIME VALUES (%d000000000);"
                     "CREATE TABLE CUPTI_ACTIVITY_KIND_KERNEL (start, \"end\", deviceId, streamId, demangledName);"
                     "INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL VALUES (100, 400, 0, 7, 0);",
                     kernel, 1767189312 + start_seconds));
}

static void nsight_files_are_a_job_when_they_start_together_and_communicate(struct arena *arena)
{
    const char *top = "tests/data/nvidia/runs";
    assert_opens(top, "ranks", "0:ranks/pretrain_0.nsys-rep 4:ranks/pretrain_4.nsys-rep");
    assert_contains(run_files_outcome(arena, top, "sweep", NULL), "2 separate runs");
    assert_string_equal(run_files_listing(arena, top), "ranks sweep/batch_16.nsys-rep sweep/batch_32.nsys-rep");

    top = harness_directory(arena);
    run_files_write(arena, top, "job/t_8.sqlite", nsight_export(arena, 0, "ncclKernel_AllReduce"));
    run_files_write(arena, top, "job/t_12.sqlite", nsight_export(arena, 2, "ncclKernel_AllReduce"));
    run_files_write(arena, top, "again/t_0.sqlite", nsight_export(arena, 0, "ncclKernel_AllReduce"));
    run_files_write(arena, top, "again/t_1.sqlite", nsight_export(arena, 30, "ncclKernel_AllReduce"));
    run_files_write(arena, top, "seeds/t_0.sqlite", nsight_export(arena, 0, "gemm"));
    run_files_write(arena, top, "seeds/t_1.sqlite", nsight_export(arena, 0, "gemm"));
    assert_opens(top, "job", "8:job/t_8.sqlite 12:job/t_12.sqlite");
    assert_string_equal(run_files_listing(arena, top),
                        "again/t_0.sqlite again/t_1.sqlite job seeds/t_0.sqlite seeds/t_1.sqlite");
}

static void a_merged_copy_is_set_aside_only_beside_its_ranks(struct arena *arena)
{
    const char *top = harness_directory(arena);
    RANK(top, "17.5-TP-1.trace.json", 1, 2);
    RANK(top, "merged-17.5.trace.json", 0, 2);
    assert_opens(top, NULL, "1:17.5-TP-1.trace.json");
    RANK(top, "17.5-TP-0.trace.json", 0, 2);
    assert_opens(top, NULL, "0:17.5-TP-0.trace.json 1:17.5-TP-1.trace.json");
    assert_string_equal(run_files_listing(arena, top), ". merged-17.5.trace.json");
    RANK(top, "merged_weights.json", .start_seconds = 900);
    assert_contains(run_files_outcome(arena, top, NULL, NULL), "2 separate runs");
}

static void each_launch_and_cycle_is_listed_by_a_pattern_of_its_own(struct arena *arena)
{
    const char *top = harness_directory(arena);
    for (int rank = 0; rank < 2; rank++) {
        RANK(top, arena_format(arena, "n_1%d.176719031200%d.pt.trace.json", rank, rank), rank, 2, 0);
        RANK(top, arena_format(arena, "n_1%d.176719031300%d.pt.trace.json", rank, rank), rank, 2, 1, 10);
        RANK(top, arena_format(arena, "n_2%d.176719099900%d.pt.trace.json", rank, rank), rank, 2, 687);
    }
    assert_string_equal(
        run_files_listing(arena, top),
        "n_*.176719031200*.pt.trace.json n_*.176719031300*.pt.trace.json n_*.176719099900*.pt.trace.json");

    top = harness_directory(arena);
    for (int rank = 0; rank < 4; rank++) {
        RANK(top, arena_format(arena, "x[1],y/rank[%d].json", rank), rank, rank < 2 ? 2 : 4);
    }
    assert_string_equal(run_files_listing(arena, top),
                        "x\\[1\\],y/rank\\[{0,1}\\].json x\\[1\\],y/rank\\[{2,3}\\].json");

    top = harness_directory(arena);
    for (int i = 0; i < 4; i++) {
        RANK(top, arena_format(arena, "lora_rank%d/rank%d.json", 4 << i / 2, i % 2), i % 2, 2, i < 2 ? 0 : 300);
    }
    assert_string_equal(run_files_listing(arena, top), "lora_rank4/rank*.json lora_rank8/rank*.json");
}

static void a_pattern_is_a_shells(struct arena *arena)
{
    const char *top = harness_directory(arena);
    for (int rank = 0; rank < 3; rank++) {
        RANK(top, arena_format(arena, "run[1]/rank%d/t.json", rank), rank, 3);
    }
    RANK(top, "run[1]/a[1].json", 0);
    RANK(top, "run[1]/a1.json", 0);
    assert_opens(top, "run[1]/a[1].json", "0:run[1]/a[1].json");
    assert_opens(top, "run[1]/a?.json", "0:run[1]/a1.json");
    assert_opens(top, "run?1?/rank[!1]/t.json", "0:run[1]/rank0/t.json 2:run[1]/rank2/t.json");
    assert_opens(top, "run[1]/rank{0,1}", "0:run[1]/rank0/t.json 1:run[1]/rank1/t.json");
    assert_contains(run_files_outcome(arena, top, "run[2].json", NULL), "no trace matches this pattern");
}

static void hosts_that_stop_a_second_apart_are_one_session(struct arena *arena)
{
    const char *top = harness_directory(arena);
    const struct bytes profile = harness_read_file(arena, "samples/xla/saxpy-fused.xplane.pb");
    run_files_write(arena, top, "2026_01_05_09_29_59/a.xplane.pb", profile);
    run_files_write(arena, top, "2026_01_05_09_30_00/b.xplane.pb", profile);
    assert_opens(top, NULL, "0:2026_01_05_09_29_59/a.xplane.pb 1:2026_01_05_09_30_00/b.xplane.pb");
    run_files_listing(arena, top);
    run_files_write(arena, top, "2026_01_05_09_30_02/b.xplane.pb", profile);
    assert_opens(top, NULL, "0:2026_01_05_09_30_02/b.xplane.pb !earlier_runs");
    run_files_write(arena, top, "2026_01_05_09_31_00/c.xplane.pb", profile);
    assert_opens(top, NULL, "0:2026_01_05_09_31_00/c.xplane.pb !earlier_runs");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(stated_ranks_are_joined_unless_they_ran_apart),
        TEST(a_name_alone_makes_no_job),
        TEST(a_stale_rank_is_named_and_can_be_opened),
        TEST(nsight_files_are_a_job_when_they_start_together_and_communicate),
        TEST(a_merged_copy_is_set_aside_only_beside_its_ranks),
        TEST(each_launch_and_cycle_is_listed_by_a_pattern_of_its_own),
        TEST(a_pattern_is_a_shells),
        TEST(hosts_that_stop_a_second_apart_are_one_session),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
