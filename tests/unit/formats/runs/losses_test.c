#include "tests/support/harness.h"

#include "base/path.h"
#include "tests/support/inspect.h"
#include "tests/support/program.h"
#include "tests/support/run_files.h"

#include <sys/stat.h>
#include <unistd.h>
#include <utime.h>

#define RANK(top, name, ...) run_files_write_rank(arena, top, name, (struct synthetic_rank){__VA_ARGS__})
#define assert_opens(top, under, expected) assert_string_equal(run_files_outcome(arena, top, under, NULL), expected)

enum damage { EMPTY, GZIP_HEADER, GARBAGE, CUT_JSON, DANGLING, FORBIDDEN, DAMAGE_COUNT };
enum { NOBODY = 65534 };

static const char *write_damaged(struct arena *arena, const char *top, const char *name, enum damage damage)
{
    const struct bytes content = damage == GZIP_HEADER ? BYTES("\x1f\x8b\x08\0\0\0\0\0\0\x03")
                                 : damage == GARBAGE   ? BYTES("\x93\x01\xfe garbage")
                                 : damage == CUT_JSON  ? BYTES("{\n  \"schemaV")
                                 : damage == FORBIDDEN ? run_files_rank_text(arena, (struct synthetic_rank){0})
                                                       : BYTES("");
    const char *path = run_files_write(arena, top, name, content);
    assert_true(damage != FORBIDDEN || chmod(path, 0) == 0);
    assert_true(damage != DANGLING || (unlink(path) == 0 && symlink("gone", path) == 0));
    return path;
}

/* The messages of the warnings that stop a gate. It opens as a user, since nothing is forbidden to root. */
static const char *losses_of(struct arena *arena, const char *top, const char *under)
{
    assert_int_equal(chmod(top, 0755), 0);
    const uid_t user = geteuid();
    assert_true(user != 0 || seteuid(NOBODY) == 0);
    const char *path = under ? arena_format(arena, "%s/%s", top, under) : top;
    const char *refusal = inspect_path_refusal(arena, path);
    const struct trace *trace = refusal ? NULL : inspect_path(arena, path);
    assert_int_equal(seteuid(user), 0);
    const char *messages = refusal ? arena_format(arena, "refused: %s", refusal) : "";
    for (uint32_t i = 0; trace && i < trace->warning_count; i++) {
        const struct warning *warning = &trace->warnings[i];
        if (warning_types[warning->kind].loses_data) {
            messages = arena_format(arena, "%s%s: %s", messages, warning->code, warning->message);
        }
    }
    return messages;
}

struct layout {
    const char *source; /* NULL for PyTorch traces of ranks 0 and 1 of 3 */
    const char *readable[2];
    const char *damaged;
    const char *code; /* NULL when nothing is lost */
};

#define XPLANE "samples/xla/saxpy-fused.xplane.pb"
#define NSIGHT "tests/data/nvidia/runs/ranks/pretrain_0.nsys-rep"
#define ROCPD "tests/data/amd/rocpd-overlap.db"
#define ROCPROF_CSV "tests/data/amd/quotes/node1/41_kernel_trace.csv"
#define EARLY "plugins/profile/2026_01_05_09_30_00/"
#define LATE "plugins/profile/2026_01_05_09_30_20/"

static const struct layout layouts[] = {
    {NULL, {"rank0.json", "rank1.json"}, "rank2.json.gz", "unreadable_rank"},
    {NULL, {"rank0.json"}, "rank1.json", "unreadable_rank"},
    {NULL, {"rank0/a.json", "rank1/b.json"}, "rank2/c.json", "unreadable_rank"},
    {NULL, {"north.json", "south.json"}, "west.json", "unreadable_rank"},
    {NULL,
     {"a_1.1767190312000.pt.trace.json", "b_2.1767190312001.pt.trace.json"},
     "c_3.1767190311999.pt.trace.json.tmp",
     "unreadable_rank"},
    {NULL, {"a_1.1767190312000.pt.trace.json"}, "a_1.1767190313000.pt.trace.json.gz", "unreadable_newest"},
    {NULL, {"a_1.1767190312000.pt.trace.json"}, "a_2.1767190999000000000.pt.trace.json", "unreadable_rank"},
    {NULL, {"a_1.1767190312000.pt.trace.json"}, "a_1.1767190311000.pt.trace.json", NULL},
    {NULL, {"a_1.1767190312000.pt.trace.json"}, "a_2.1767190000000.pt.trace.json", NULL},
    {NULL, {"iteration_10/rank0.json", "iteration_10/rank1.json"}, "iteration_20/rank0.json", "unreadable_newest"},
    {XPLANE, {"t.json"}, "t.json.tmp", "unreadable_newest"},
    {NULL, {"rank0.json", "rank1.json"}, "rank2.err", NULL},
    {NULL, {"rank0.json", "rank1.json"}, "rank2.log.gz", NULL},
    {NULL, {"rank0.json", "rank1.json"}, "config.json", NULL},
    {NULL, {"rank0.json", "rank1.json"}, "rank2_metrics.json", NULL},
    {NULL, {"rank0.json", "rank1.json"}, "rank1.json.gz", NULL},
    {NULL, {"rank0.json", "rank1.json"}, "n_1.async_llm.1767190312000.pt.trace.json", NULL},
    {XPLANE, {EARLY "vm.xplane.pb"}, LATE "vm.xplane.pb", "unreadable_newest"},
    {XPLANE, {LATE "vm.xplane.pb"}, EARLY "vm.xplane.pb", NULL},
    {XPLANE, {LATE "a.xplane.pb"}, LATE "b.xplane.pb", "unreadable_rank"},
    {XPLANE, {LATE "a.xplane.pb"}, LATE "a.trace.json.gz", NULL},
    {XPLANE, {LATE "a.xplane.pb"}, LATE "perfetto_trace.json.gz", NULL},
    {XPLANE, {LATE "a.xplane.pb"}, "events.out.tfevents.1", NULL},
    {"samples/xla/softmax-fused.trace.json.gz", {LATE "a.trace.json.gz"}, LATE "a.xplane.pb", "unreadable_file"},
    {NSIGHT, {"t_0.nsys-rep", "t_1.nsys-rep"}, "t_2.nsys-rep", "unreadable_rank"},
    {NSIGHT, {"t_0.nsys-rep", "t_1.nsys-rep"}, "t_2.qdstrm", "unreadable_rank"},
    {NSIGHT, {"report1.nsys-rep"}, "report2.nsys-rep", "unreadable_newest"},
    {NSIGHT, {"report1.nsys-rep"}, "report1.sqlite", NULL},
    {NSIGHT, {"report1.nsys-rep"}, "report1_nvtx_pushpop_trace.csv", NULL},
    {ROCPD, {"41_results.db"}, "42_results.db", "unreadable_file"},
    {ROCPD, {"rank0/41_results.db"}, "rank1/42_results.db", "unreadable_rank"},
    {ROCPROF_CSV, {"41_kernel_trace.csv"}, "42_kernel_trace.csv", "unreadable_file"},
    {ROCPROF_CSV, {"41_kernel_trace.csv"}, "41_hip_api_trace.csv", "unreadable_file"},
    {ROCPROF_CSV,
     {"node0/41_kernel_trace.csv", "node1/41_kernel_trace.csv"},
     "node2/41_kernel_trace.csv",
     "unreadable_rank"},
};

static void every_kind_of_damage_is_named_in_every_layout(struct arena *arena)
{
    for (const struct layout *layout = layouts; layout < layouts + COUNT_OF(layouts); layout++) {
        for (enum damage damage = EMPTY; damage < DAMAGE_COUNT; damage++) {
            struct arena *scratch = arena_create(arena);
            const char *top = harness_directory(scratch);
            for (int i = 0; i < 2 && layout->readable[i]; i++) {
                run_files_write(scratch, top, layout->readable[i],
                                layout->source ? harness_read_file(scratch, layout->source)
                                               : run_files_rank_text(scratch, (struct synthetic_rank){i, 3}));
            }
            write_damaged(scratch, top, layout->damaged, damage);
            const char *losses = losses_of(scratch, top, NULL);
            const bool is_named =
                layout->code && strstr(losses, layout->code) && strstr(losses, path_base_name(layout->damaged));
            if (layout->code ? !is_named : *losses != '\0') {
                fail_msg("%s with damage %d gives: %s", layout->damaged, (int)damage, losses);
            }
            arena_destroy(scratch);
        }
    }
}

static void a_folder_that_gives_nothing_is_lost_too(struct arena *arena)
{
    const char *top = harness_directory(arena);
    RANK(top, "rank0/t.json", 0, 3);
    RANK(top, "rank1/t.json", 1, 3);
    mkdir(arena_format(arena, "%s/checkpoints", top), 0755);
    assert_string_equal(losses_of(arena, top, NULL), "");
    const char *folder = arena_format(arena, "%s/rank2", top);
    assert_int_equal(symlink(".elsewhere", folder), 0);
    assert_contains(losses_of(arena, top, NULL), "rank2 is left out: cannot open it");
    assert_contains(losses_of(arena, top, "rank*/t.json"), "rank2 is left out");
    mkdir(arena_format(arena, "%s/.elsewhere", top), 0755);
    assert_contains(losses_of(arena, top, NULL), "rank2 is left out: the folder is empty");
    RANK(top, "rank2/t.json", 2, 3);
    assert_opens(top, NULL, "0:rank0/t.json 1:rank1/t.json 2:rank2/t.json");
    chmod(folder, 0);
    const char *of_directory = losses_of(arena, top, NULL);
    const char *of_pattern = losses_of(arena, top, "rank*/t.json");
    chmod(folder, 0755);
    assert_contains(of_directory, "rank2 is left out: cannot list it: Permission denied");
    assert_contains(of_pattern, "rank2 is left out: cannot list it: Permission denied");

    top = harness_directory(arena);
    run_files_write(arena, top, EARLY "vm.xplane.pb", harness_read_file(arena, XPLANE));
    mkdir(arena_format(arena, "%s/" LATE, top), 0755);
    assert_contains(losses_of(arena, top, NULL), "09_30_20, which may be the newest");
}

static void lost_ranks_are_all_named_unless_others_were_asked_for(struct arena *arena)
{
    const char *top = harness_directory(arena);
    write_damaged(arena, top, "rank1.trace.json", EMPTY);
    assert_contains(run_files_outcome(arena, top, NULL, NULL),
                    "no trace here is readable; rank1.trace.json: the file is empty");
    write_damaged(arena, top, "rank2.trace.json", GARBAGE);
    RANK(top, "rank0.trace.json", 0, 4);
    RANK(top, "rank3.trace.json", 3, 4);
    assert_contains(losses_of(arena, top, NULL), "rank1.trace.json is left out");
    assert_contains(losses_of(arena, top, NULL), "rank2.trace.json");
    assert_opens(top, "rank[03]*", "0:rank0.trace.json 3:rank3.trace.json");
    assert_opens(top, "rank[0-1]*", "0:rank0.trace.json !unreadable_rank");
    assert_string_equal(run_files_listing(arena, top), ". !rank1.trace.json !rank2.trace.json");
    static const char *const choices[][2] = {
        {"0,3", "0:rank0.trace.json 3:rank3.trace.json"},
        {"2-3", "3:rank3.trace.json !unreadable_rank"},
        {"1", ".: rank1.trace.json: the file is empty; let the profiler finish, and check that the disk was not full"},
    };
    for (size_t i = 0; i < COUNT_OF(choices); i++) {
        assert_string_equal(run_files_outcome(arena, top, NULL, &(struct open_options){.ranks = choices[i][0]}),
                            choices[i][1]);
    }
}

static void hosts_keep_their_numbers_around_one_that_is_lost(struct arena *arena)
{
    const char *top = harness_directory(arena);
    run_files_write(arena, top, LATE "a.xplane.pb", harness_read_file(arena, XPLANE));
    write_damaged(arena, top, LATE "b.xplane.pb", EMPTY);
    run_files_write(arena, top, LATE "c.xplane.pb", harness_read_file(arena, XPLANE));
    assert_opens(top, NULL, "0:" LATE "a.xplane.pb 2:" LATE "c.xplane.pb !unreadable_rank");
}

static void a_file_that_is_doubtful_or_much_older_is_no_loss(struct arena *arena)
{
    const char *top = harness_directory(arena);
    RANK(top, "trace_2.json", 0);
    const char *older = write_damaged(arena, top, "trace_1.json", EMPTY);
    assert_opens(top, NULL, "0:trace_2.json !unreadable_newest");
    assert_int_equal(utime(older, &(struct utimbuf){1000, 1000}), 0);
    run_files_write(arena, top, "loss_trace.json", BYTES("{\"loss\": [2.5]}\n"));
    run_files_write(arena, top, "loss_trace.csv", BYTES("step,loss,rate\n1,2.5,0.1\n"));
    assert_opens(top, NULL, "0:trace_2.json");
    write_damaged(arena, top, "gate.json", EMPTY);
    assert_opens(top, NULL, "0:trace_2.json !other_runs");

    top = harness_directory(arena);
    assert_int_equal(utime(RANK(top, "t.json", 0), &(struct utimbuf){1000, 1000}), 0);
    write_damaged(arena, top, "t.json.gz", EMPTY);
    assert_opens(top, NULL, "0:t.json !unreadable_newest");
}

static void a_rank_under_log_lines_is_found(struct arena *arena)
{
    const char *top = harness_directory(arena);
    RANK(top, "rank0.json", 0, 2);
    const struct bytes text = run_files_rank_text(arena, (struct synthetic_rank){1, 2});
    run_files_write(arena, top, "rank1.json", bytes_of(arena_format(arena, "INFO: writing\n%s", text.data)));
    assert_opens(top, NULL, "0:rank0.json 1:rank1.json");
}

static void a_gate_does_not_judge_what_was_lost_in_part(struct arena *arena)
{
    const char *whole = harness_directory(arena);
    const char *part = harness_directory(arena);
    RANK(whole, "rank0.json", 0, 2);
    RANK(whole, "rank1.json", 1, 2);
    RANK(part, "rank0.json", 0, 2);
    write_damaged(arena, part, "rank1.json", EMPTY);
    const char *const pairs[][3] = {{whole, whole, NULL}, {whole, part, "as B ("}, {part, whole, "as A ("}};
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        const char *const arguments[] = {"compare", "analyze", pairs[i][0], pairs[i][1], "--fail-above", "5", NULL};
        const struct program_result result = program_run(arena, &(struct program_setup){0}, arguments);
        assert_int_equal(result.status, pairs[i][2] ? 2 : 0);
        if (pairs[i][2]) {
            assert_contains(result.errors, arena_format(arena, "%s%s", pairs[i][2], part));
            assert_contains(result.errors, arena_format(arena, "was lost in part: %s/rank1.json", part));
        }
    }
}

int main(void)
{
    umask(022);
    const struct CMUnitTest tests[] = {
        TEST(every_kind_of_damage_is_named_in_every_layout),
        TEST(a_folder_that_gives_nothing_is_lost_too),
        TEST(lost_ranks_are_all_named_unless_others_were_asked_for),
        TEST(hosts_keep_their_numbers_around_one_that_is_lost),
        TEST(a_file_that_is_doubtful_or_much_older_is_no_loss),
        TEST(a_rank_under_log_lines_is_found),
        TEST(a_gate_does_not_judge_what_was_lost_in_part),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
