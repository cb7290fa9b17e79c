#include "tests/support/harness.h"

#include "base/vector.h"
#include "formats/open.h"
#include "tests/support/chrome_text.h"
#include "tests/support/inspect.h"
#include "tests/support/listing.h"
#include "tests/support/packing.h"
#include "tests/support/run_files.h"

#include <unistd.h>

static const char three_slices[] = "[{'ph':'X','name':'a','ts':100,'dur':1},{'ph':'X','name':'b','ts':110,'dur':1},"
                                   "{'ph':'X','name':'c','ts':120,'dur':1}]";

struct attempt {
    struct arena *arena;
    const char *path;
    const struct open_options *options;
};

static void run_attempt(void *context)
{
    const struct attempt *attempt = context;
    open_trace(attempt->arena, attempt->path, attempt->options);
}

static const char *refusal_of(struct arena *arena, const char *path, const struct open_options *options)
{
    struct error error;
    assert_false(job_run(NULL, run_attempt, &(struct attempt){arena, path, options}, &error));
    return arena_copy(arena, bytes_of(error.message));
}

/* One kernel, named like the file, at `rank` milliseconds. A negative rank is not stated. */
static void write_rank(struct arena *arena, const char *top, const char *name, int rank)
{
    const char *place = rank < 0 ? "" : arena_format(arena, "'distributedInfo':{'rank':%d,'world_size':4},", rank);
    const char *text =
        arena_format(arena, "{%s'traceEvents':[{'ph':'X','cat':'kernel','name':'%s','pid':0,'tid':7,'ts':%d,'dur':1}]}",
                     place, name, 1000 * (rank + 2));
    run_files_write(arena, top, name, chrome_text(arena, text));
}

static const char *ranks_of(struct arena *arena, const struct trace *trace)
{
    struct buffer text = {.arena = arena};
    for (uint32_t i = 0; i < trace->rank_count; i++) {
        buffer_format(&text, "%s%lld:%s", i ? " " : "", (long long)trace->ranks[i].number,
                      strrchr(trace->ranks[i].path, '/') + 1);
    }
    return buffer_text(&text);
}

static void says_what_a_file_is_that_is_no_trace(struct arena *arena)
{
    static const char *const cases[][2] = {
        {"", ": the file is empty"},
        {"PK\x03\x04rest", "zip archive"},
        {"\xfd\x37zXZ", "xz -dc"},
        {"BZh91AY&SY", "bzip2 -dc"},
        {"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"},
        {"\n<!DOCTYPE html><html>", "web page"},
        {"{'schema':'1.0.1','nodes':[]}", "execution trace"},
        {"[[1,2],[3,4]]", "export_memory_timeline"},
        {"{'learning_rate':0.1}", "JSON with no trace events"},
        {"[]", "nothing is recorded"},
        {"{'traceEvents':[{'ph':'X','na", "cut short before its first event"},
        {"Kernel,From,To\nk,1,2\n", "its header lacks columns"},
        {"some words\n", "not a trace in a known format"},
        {"\x1f\x8b\x08", "the gzip data is cut short"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_contains(inspect_bytes_refusal(arena, chrome_text(arena, cases[i][0])), cases[i][1]);
    }
    char archive[512] = "trace.json";
    memcpy(archive + 257, "ustar", 5);
    assert_contains(inspect_bytes_refusal(arena, packing_gzip(arena, (struct bytes){archive, sizeof(archive)})),
                    "tar -xf");
    const char *capture = harness_write_file(arena, harness_directory(arena), "a.qdstrm", BYTES("\1\2\3"));
    assert_contains(refusal_of(arena, capture, NULL), "QdstrmImporter");
    assert_contains(refusal_of(arena, "tests/absent.json", NULL), "tests/absent.json: cannot open it");
}

static void warns_of_a_cut_that_only_the_compression_shows(struct arena *arena)
{
    struct bytes packed = packing_gzip(arena, chrome_text(arena, three_slices));
    packed.size -= 3;
    const struct trace *trace = inspect_bytes(arena, packed);
    assert_int_equal(trace->slice_count, 3);
    assert_string_equal(listing_warnings(arena, trace), "damaged_compression");
}

static void loads_a_range_of_a_file_or_a_pipe(struct arena *arena)
{
    const struct bytes text = chrome_text(arena, three_slices);
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    assert_int_equal(write(ends[1], text.data, text.size), text.size);
    close(ends[1]);
    const char *paths[] = {harness_write_file(arena, harness_directory(arena), "t.zst", packing_zstd(arena, text)),
                           arena_format(arena, "/dev/fd/%d", ends[0])};
    const struct open_options options = {.load_range = &(struct time_range){5000, 15000}};
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        assert_string_equal(listing_slices(arena, open_trace(arena, paths[i], &options)), "b 10000+1000");
    }
    close(ends[0]);
    const struct open_options beyond = {.load_range = &(struct time_range){50000, 60000}};
    assert_contains(refusal_of(arena, paths[0], &beyond), "no event lies in the range");
}

static void joins_the_ranks_of_a_job(struct arena *arena)
{
    const char *top = harness_directory(arena);
    write_rank(arena, top, "b.json", 0);
    write_rank(arena, top, "a.json", 1);
    write_rank(arena, top, "c.json", 3);
    run_files_write(arena, top, "config.json", BYTES("{\"layers\": 2}"));
    write_rank(arena, top, "n_1.async_llm.1700000000000.pt.trace.json", -1);
    run_files_write(arena, top, "train.log", BYTES("done\n"));
    assert_string_equal(ranks_of(arena, open_trace(arena, top, NULL)), "0:b.json 1:a.json 3:c.json");
    assert_string_equal(ranks_of(arena, open_trace(arena, top, &(struct open_options){.ranks = "0,2-3"})),
                        "0:b.json 3:c.json");
    assert_contains(refusal_of(arena, top, &(struct open_options){.ranks = "2"}), "no rank 2; choose from 0-1,3");
    assert_contains(refusal_of(arena, top, &(struct open_options){.ranks = "all"}), "write it like 0,2-3");

    const struct open_options ranged = {.load_range = &(struct time_range){500000, 1500000}};
    const struct trace *part = open_trace(arena, top, &ranged);
    assert_int_equal(part->slice_count, 1);
    assert_string_equal(trace_text(part, slice_name(part, 0)), "a.json");

    const struct run_list runs = open_find_runs(arena, top);
    assert_int_equal(runs.count, 2);
    assert_string_equal(runs.items[runs.items[0].file_count == 3 ? 0 : 1].path, top);
}

static void goes_on_without_a_rank_that_is_unreadable(struct arena *arena)
{
    const char *top = harness_directory(arena);
    write_rank(arena, top, "rank0/trace.json", -1);
    write_rank(arena, top, "rank10/trace.json", -1);
    run_files_write(arena, top, "rank2/trace.json", BYTES("{\"traceEvents\": [{"));
    const struct trace *trace = open_trace(arena, top, NULL);
    assert_string_equal(ranks_of(arena, trace), "0:trace.json 10:trace.json");
    assert_contains(listing_warnings(arena, trace), "unreadable_rank");
}

static void opens_the_newest_cycle_of_each_worker(struct arena *arena)
{
    const char *top = harness_directory(arena);
    write_rank(arena, top, "log/n_7.1700000000900.pt.trace.json", 0);
    write_rank(arena, top, "log/n_7.1700000000100.pt.trace.json", 0);
    write_rank(arena, top, "log/n_8.1700000000101.pt.trace.json", 1);
    write_rank(arena, top, "log/n_8.1700000000901.pt.trace.json", 1);
    const struct trace *trace = open_trace(arena, top, NULL);
    assert_string_equal(ranks_of(arena, trace), "0:n_7.1700000000900.pt.trace.json 1:n_8.1700000000901.pt.trace.json");
    assert_contains(listing_warnings(arena, trace), "earlier_runs");
}

static void opens_the_newest_xplane_and_not_its_json(struct arena *arena)
{
    const char *top = harness_directory(arena);
    const struct bytes profile = harness_read_file(arena, "samples/xla/softmax-fused.xplane.pb");
    const struct bytes json = harness_read_file(arena, "samples/xla/softmax-fused.trace.json.gz");
    const char *newest = run_files_write(arena, top, "plugins/profile/2025_03_02_10_00_00/vm.xplane.pb", profile);
    run_files_write(arena, top, "plugins/profile/2025_03_02_10_00_00/vm.trace.json.gz", json);
    run_files_write(arena, top, "plugins/profile/2025_03_02_10_00_00/perfetto_trace.json.gz", json);
    run_files_write(arena, top, "plugins/profile/2025_03_01_10_00_00/vm.xplane.pb", profile);
    const struct trace *trace = open_trace(arena, top, NULL);
    assert_string_equal(trace->path, newest);
    assert_string_equal(listing_warnings(arena, trace), "earlier_runs");
    assert_int_equal(open_find_runs(arena, top).count, 2);

    run_files_write(arena, top, "plugins/profile/2025_03_02_10_00_00/other.xplane.pb", profile);
    assert_string_equal(ranks_of(arena, open_trace(arena, top, NULL)), "0:other.xplane.pb 1:vm.xplane.pb");
}

static void warns_of_another_run_beside_the_files_of_rocprof(struct arena *arena)
{
    const char *top = harness_directory(arena);
    run_files_write(arena, top, "41_kernel_trace.csv",
                    harness_read_file(arena, "tests/data/amd/quotes/node1/41_kernel_trace.csv"));
    run_files_write(arena, top, "41_results.pftrace",
                    harness_read_file(arena, "tests/data/amd/interned-names.pftrace"));
    assert_lacks(listing_warnings(arena, open_trace(arena, top, NULL)), "other_runs");
    write_rank(arena, top, "other.json", -1);
    assert_contains(inspect_warning(open_trace(arena, top, NULL), "other_runs"), "other.json");
}

static void refuses_unrelated_runs_and_lists_them(struct arena *arena)
{
    const char *top = harness_directory(arena);
    assert_contains(refusal_of(arena, top, NULL), "no trace was found in this directory");
    write_rank(arena, top, "node1.json", -1);
    write_rank(arena, top, "node2.json", -1);
    assert_contains(refusal_of(arena, top, NULL), "2 separate runs");
    write_rank(arena, top, "before_rank0.json", 0);
    write_rank(arena, top, "before_rank1.json", 1);
    write_rank(arena, top, "after_rank0.json", 0);
    write_rank(arena, top, "after_rank1.json", 1);
    assert_contains(refusal_of(arena, top, NULL), "/after_rank*.json'");
    const struct run_list runs = open_find_runs(arena, top);
    assert_int_equal(runs.count, 4);
    for (size_t i = 0; i < runs.count; i++) {
        assert_int_equal(open_trace(arena, runs.items[i].path, NULL)->rank_count, runs.items[i].file_count);
    }
}

static void log_lines_above_json_are_passed_over(struct arena *arena)
{
    struct buffer text = {.arena = arena};
    assert_contains(inspect_bytes_refusal(arena, BYTES("INFO: tracing\n[rank0] done\n")), "not a trace");
    buffer_format(&text, "INFO: tracing\n[rank0] done\n%.*s%300000s]", (int)strlen(three_slices) - 1, three_slices, "");
    const struct trace *trace = inspect_bytes(arena, chrome_text(arena, buffer_text(&text)));
    assert_int_equal(trace->slice_count, 3);
    assert_int_equal(trace->warning_count, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(says_what_a_file_is_that_is_no_trace),
        TEST(warns_of_a_cut_that_only_the_compression_shows),
        TEST(loads_a_range_of_a_file_or_a_pipe),
        TEST(joins_the_ranks_of_a_job),
        TEST(goes_on_without_a_rank_that_is_unreadable),
        TEST(opens_the_newest_cycle_of_each_worker),
        TEST(opens_the_newest_xplane_and_not_its_json),
        TEST(refuses_unrelated_runs_and_lists_them),
        TEST(warns_of_another_run_beside_the_files_of_rocprof),
        TEST(log_lines_above_json_are_passed_over),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
