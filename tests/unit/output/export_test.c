#include "base/vector.h"
#include "formats/export/schema.h"
#include "formats/open.h"
#include "measure/clocks.h"
#include "store/slice.h"
#include "tests/support/chrome_text.h"
#include "tests/support/harness.h"
#include "tests/support/program.h"

static const char torch[] = "samples/torch/block-eager.json.gz";
static const char job[] = "samples/gpu/synthetic-job";
static const char xla[] = "samples/xla/mlp_train-checkpoint.xplane.pb";

static const char *exported(struct arena *arena, const char *trace, const char *option, const char *value)
{
    const char *path = arena_format(arena, "%s/export.json", harness_directory(arena));
    assert_int_equal(RUN_PROGRAM(arena, "export", trace, "-o", path, option, value).status, 0);
    return path;
}

static void assert_same(const cJSON *before, const cJSON *after, const char *key)
{
    if (!cJSON_Compare(json_at(before, key), json_at(after, key), true)) {
        fail_msg("%s differs after the export", key);
    }
}

static void assert_same_report(struct arena *arena, const char *command, const char *trace, const char *copy)
{
    assert_same(RUN_PROGRAM_JSON(arena, command, trace), RUN_PROGRAM_JSON(arena, command, copy), "rows");
}

static void an_export_reopens_with_the_same_answers(struct arena *arena)
{
    static const char *const keys[] = {"span_ns",    "slice_count",     "annotation_count",  "kernel_count",
                                       "step_count", "hlo_op_count",    "hlo_self_ns",       "device_active_ns",
                                       "peak_bytes", "hlo_occurrences", "static_peak_bytes", "devices"};
    const char *const traces[] = {torch, xla};
    for (size_t index = 0; index < COUNT_OF(traces); index++) {
        const char *copy = exported(arena, traces[index], NULL, NULL);
        const cJSON *before = RUN_PROGRAM_JSON(arena, "summary", traces[index]);
        const cJSON *after = RUN_PROGRAM_JSON(arena, "summary", copy);
        assert_true(json_number_at(before, "slice_count") > 0);
        for (size_t key = 0; key < COUNT_OF(keys); key++) {
            assert_same(before, after, keys[key]);
        }
        assert_same_report(arena, "ops", traces[index], copy);
        assert_same_report(arena, "memory", traces[index], copy);
        assert_same_report(arena, "steps", traces[index], copy);
    }
}

static const char *gpu_trace(struct arena *arena)
{
    return harness_write_file(
        arena, harness_directory(arena), "gpu.json",
        BYTES("{\"schemaVersion\":1,\"traceEvents\":["
              "{\"ph\":\"X\",\"cat\":\"cpu_op\",\"name\":\"aten::mm\",\"pid\":9,\"tid\":9,\"ts\":0,\"dur\":10},"
              "{\"ph\":\"X\",\"cat\":\"cuda_runtime\",\"name\":\"cudaLaunchKernel\",\"pid\":9,\"tid\":9,\"ts\":1,"
              "\"dur\":2,"
              "\"args\":{\"correlation\":4}},"
              "{\"ph\":\"X\",\"cat\":\"kernel\",\"name\":\"sgemm\",\"pid\":0,\"tid\":7,\"ts\":5,\"dur\":20.005,"
              "\"args\":{\"device\":0,\"stream\":7,\"correlation\":4,\"grid\":[4,2,1],\"note\":\"007\"}},"
              "{\"ph\":\"X\",\"cat\":\"kernel\",\"name\":\"add\",\"pid\":0,\"tid\":7,\"ts\":20,\"dur\":10,"
              "\"args\":{\"device\":0,\"stream\":7}}]}"));
}

static const cJSON *find_event(const cJSON *events, const char *name)
{
    const cJSON *event = events->child;
    while (event && strcmp(json_text_at(event, "name"), name) != 0) {
        event = event->next;
    }
    assert_non_null(event);
    return event;
}

static void other_viewers_get_plain_chrome_events(struct arena *arena)
{
    const cJSON *json = program_json(arena, RUN_PROGRAM(arena, "export", gpu_trace(arena)));
    assert_int_equal(json_number_at(json, "kernavExport.version"), 1);
    const cJSON *events = json_at(json, "traceEvents");
    const cJSON *gemm = find_event(events, "sgemm");
    assert_string_equal(json_text_at(gemm, "cat"), "kernel");
    assert_near(json_number_at(gemm, "dur"), 20.005, 0);
    assert_int_equal(json_number_at(gemm, "args.correlation"), 4);
    assert_string_equal(json_text_at(gemm, "args.note"), "007");
    assert_int_equal(json_number_at(find_event(events, "ac2g"), "ts"), 1);
    /* They overlap without nesting, which one thread cannot hold. */
    assert_int_not_equal(json_number_at(gemm, "tid"), json_number_at(find_event(events, "add"), "tid"));
}

static void links_survive_and_the_range_clips(struct arena *arena)
{
    const char *trace = gpu_trace(arena);
    assert_same_report(arena, "kernels", trace, exported(arena, trace, NULL, NULL));
    const cJSON *clipped = RUN_PROGRAM_JSON(arena, "summary", exported(arena, trace, "--range", "10us..22us"));
    assert_int_equal(json_number_at(clipped, "kernel_time_ns"), 12000 + 2000);
    const cJSON *filtered = RUN_PROGRAM_JSON(arena, "summary", exported(arena, trace, "--filter", "sgemm"));
    assert_int_equal(json_number_at(filtered, "slice_count"), 1);
    assert_contains(RUN_PROGRAM(arena, "export", trace, "--filter", "nothing").errors, "nothing to export");
}

static void assert_part(const struct rank *rank, int64_t start, int64_t end)
{
    assert_true(rank->is_part);
    assert_int_equal(rank->part.start, start);
    assert_int_equal(rank->part.end, end);
}

static const struct trace *loaded(struct arena *arena, const char *path, int64_t start, int64_t end)
{
    return open_trace(arena, path, &(struct open_options){.load_range = &(struct time_range){start, end}});
}

static void a_part_knows_where_it_was_cut(struct arena *arena)
{
    const char *trace = gpu_trace(arena);
    assert_false(open_trace(arena, exported(arena, trace, NULL, NULL), NULL)->ranks->is_part);
    assert_false(open_trace(arena, exported(arena, trace, "--range", "0us..1s"), NULL)->ranks->is_part);
    assert_false(loaded(arena, trace, 0, 1000000)->ranks->is_part);
    assert_part(loaded(arena, trace, 12000, 22000)->ranks, 12000, 22000);
    assert_part(loaded(arena, trace, 0, 22000)->ranks, RANGE_ALL.start, 22000);

    /* An export's clock starts at its first event. Work that was launched before the range stays. */
    const char *part = exported(arena, trace, "--range", "12us..22us");
    assert_part(open_trace(arena, part, NULL)->ranks, 0, 10000);
    assert_int_equal(open_trace(arena, part, NULL)->kernels.count, 2);
    assert_part(open_trace(arena, exported(arena, part, NULL, NULL), NULL)->ranks, 0, 10000);
    assert_part(open_trace(arena, exported(arena, part, "--range", "3us..1s"), NULL)->ranks, 0, 7000);
    assert_part(loaded(arena, part, 2000, 1000000)->ranks, 2000, 10000);
    assert_part(open_trace(arena, exported(arena, trace, "--load-range", "12us..22us"), NULL)->ranks, 7000, 17000);
}

static void each_rank_of_a_job_is_cut_on_its_own_clock(struct arena *arena)
{
    const struct trace *part = loaded(arena, job, 5000000, 60000000);
    const struct trace *again = open_trace(arena, exported(arena, job, "--load-range", "5ms..60ms"), NULL);
    assert_int_equal(part->rank_count, 4);
    for (uint32_t i = 0; i < part->rank_count; i++) {
        assert_true(part->ranks[i].is_part && again->ranks[i].is_part);
        assert_int_equal(part->ranks[i].part.end - part->ranks->part.end, part->ranks[i].clock_shift_ns);
        assert_int_equal(again->ranks[i].part.end + part->span.start, part->ranks[i].part.end);
    }
    for (slice_id slice = 0; slice < part->slice_count; slice++) {
        assert_true(range_holds_some(part->ranks[slice_rank(part, slice)].part, slice_range(part, slice)));
    }
}

static void a_job_reopens_with_its_ranks(struct arena *arena)
{
    const char *copy = exported(arena, job, NULL, NULL);
    static const char *const commands[] = {"ranks", "steps", "memory", "kernels", "gaps"};
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        assert_same_report(arena, commands[i], job, copy);
    }
    const cJSON *ranks = RUN_PROGRAM_JSON(arena, "ranks", copy);
    assert_int_equal(json_number_at(ranks, "world_size"), 4);
    assert_int_equal(json_number_at(ranks, "straggler_rank"), 2);
    const struct trace *before = open_trace(arena, job, NULL);
    const struct trace *after = open_trace(arena, copy, NULL);
    assert_int_equal(after->rank_count, 4);
    for (uint32_t i = 0; i < after->rank_count; i++) {
        assert_int_equal(after->ranks[i].clock_shift_ns, before->ranks[i].clock_shift_ns);
        assert_int_equal(after->ranks[i].clock_error_ns, before->ranks[i].clock_error_ns);
    }
}

static void a_collective_reopens_with_its_members_number_and_peer(struct arena *arena)
{
    const char *path = harness_write_file(
        arena, harness_directory(arena), "send.json",
        chrome_text(arena,
                    "{'traceEvents':[{'ph':'X','cat':'kernel','name':'nccl','pid':0,'tid':7,'ts':1,'dur':2,'args':"
                    "{'Collective name':'send','Process Group Ranks':'[4, 5]','Seq':0,'Dst Rank':5}}]}"));
    const struct trace *again = open_trace(arena, exported(arena, path, NULL, NULL), NULL);
    const struct detail *detail = slice_detail(again, again->kernels.items[0]);
    assert_string_equal(trace_text(again, detail->members), "4-5");
    assert_int_equal(detail->known, DETAIL_SEQUENCE | DETAIL_PEER);
    assert_int_equal(detail->peer, 5);
}

/* Ranks that all use device 0, with the same pid, on the hosts "node0" and so on. */
static const char *job_of_like_ranks(struct arena *arena, int32_t first, int32_t second)
{
    const char *directory = harness_directory(arena);
    for (int32_t rank = first; rank <= second; rank += second - first) {
        const char *text =
            arena_format(arena,
                         "{'distributedInfo':{'rank':%d,'world_size':8},'host_name':'node%d','traceEvents':["
                         "{'ph':'X','cat':'cpu_op','name':'aten::mm','pid':9,'tid':9,'ts':0,'dur':10},"
                         "{'ph':'X','cat':'kernel','name':'sgemm','pid':0,'tid':7,'ts':5,'dur':20},"
                         "{'ph':'i','name':'[memory]','pid':9,'tid':9,'ts':2,'args':{'Bytes':8,'Total "
                         "Allocated':%d,'Device Type':1}}]}",
                         rank, rank, 100 + rank);
        harness_write_file(arena, directory, arena_format(arena, "rank%d.json", rank), chrome_text(arena, text));
    }
    return directory;
}

static const char *places_of(struct arena *arena, const struct trace *trace)
{
    struct buffer text = {.arena = arena};
    for (uint32_t i = 0; i < trace->rank_count; i++) {
        assert_int_equal(trace->pools[i].rank, i);
        buffer_format(&text, "%s on %s, peak %d;", trace->devices[trace->pools[i].facts.device].label,
                      trace_text(trace, trace->ranks[i].host), (int)trace->pools[i].peak_bytes);
    }
    return arena_copy(arena, buffer_bytes(&text));
}

static void ranks_keep_their_numbers_hosts_devices_and_pools(struct arena *arena)
{
    const char *directory = job_of_like_ranks(arena, 2, 5);
    assert_string_equal(places_of(arena, open_trace(arena, exported(arena, directory, NULL, NULL), NULL)),
                        "rank 2 GPU 0 on node2, peak 102;rank 5 GPU 0 on node5, peak 105;");
    const struct trace *one = open_trace(arena, exported(arena, directory, "--filter", "rank=5"), NULL);
    assert_string_equal(places_of(arena, one), "GPU 0 on node5, peak 105;");
    assert_int_equal(one->facts.rank, 5);

    const struct program_result written = RUN_PROGRAM(arena, "export", directory);
    assert_int_equal(json_number_at(program_json(arena, written), "kernavExport.version"), 2);
    assert_contains(written.output, "{\"name\":\"rank 5 GPU 0\"}");
    assert_contains(written.output, "{\"name\":\"rank 5 process 9\"}");
    assert_contains(written.output, "{\"labels\":\"node5\"}");
}

static void exports_of_some_ranks_join_as_one_job(struct arena *arena)
{
    struct trace *parts[] = {open_trace(arena, exported(arena, job_of_like_ranks(arena, 2, 5), NULL, NULL), NULL),
                             open_trace(arena, exported(arena, job_of_like_ranks(arena, 0, 3), NULL, NULL), NULL)};
    const struct clock_fits clocks = clocks_fit(arena, (const struct trace *const *)parts, COUNT_OF(parts));
    assert_string_equal(places_of(arena, trace_merge(arena, parts, COUNT_OF(parts), clocks, "job", NULL)),
                        "rank 0 GPU 0 on node0, peak 100;rank 2 GPU 0 on node2, peak 102;"
                        "rank 3 GPU 0 on node3, peak 103;rank 5 GPU 0 on node5, peak 105;");
}

static void a_counter_starts_at_the_value_in_force(struct arena *arena)
{
    const char *trace =
        harness_write_file(arena, harness_directory(arena), "counter.json",
                           BYTES("[{\"ph\":\"X\",\"name\":\"work\",\"pid\":1,\"tid\":1,\"ts\":0,\"dur\":30},"
                                 "{\"ph\":\"C\",\"name\":\"power\",\"pid\":1,\"ts\":0,\"args\":{\"value\":1}},"
                                 "{\"ph\":\"C\",\"name\":\"power\",\"pid\":1,\"ts\":5,\"args\":{\"value\":0.1}},"
                                 "{\"ph\":\"C\",\"name\":\"power\",\"pid\":1,\"ts\":25,\"args\":{\"value\":3}}]"));
    const cJSON *again =
        program_json(arena, RUN_PROGRAM(arena, "export", exported(arena, trace, "--range", "10us..20us")));
    const cJSON *sample = find_event(json_at(again, "traceEvents"), json_text_at(again, "kernavCounters.0.name"));
    assert_int_equal(json_number_at(sample, "ts"), 0);
    assert_near(json_number_at(sample, "args.value"), 0.1, 0);
    assert_null(sample->next);
}

static void a_cut_or_newer_export_is_not_passed_off_as_whole(struct arena *arena)
{
    const char *directory = harness_directory(arena);
    struct bytes whole = harness_read_file(arena, exported(arena, torch, NULL, NULL));
    whole.size -= whole.size / 8;
    assert_contains(RUN_PROGRAM(arena, "summary", harness_write_file(arena, directory, "cut.json", whole)).errors,
                    "warning");
    const char *newer = harness_write_file(arena, directory, "newer.json",
                                           BYTES("{\"kernavExport\":{\"version\":3},\"traceEvents\":[]}"));
    assert_contains(RUN_PROGRAM(arena, "summary", newer).errors, "newer kernav");
}

static void an_edited_export_says_so(struct arena *arena)
{
    static const char *const cases[][2] = {
        {"{\"kernavExport\":{},\"kernavRanks\":[{\"id\":0},{\"id\":1}],\"kernavGroups\":[{\"id\":0,\"rank\":0},{\"id\":"
         "1}],"
         "\"kernavTracks\":[{\"id\":0,\"group\":0}],\"traceEvents\":[{\"ph\":\"X\",\"ts\":0,\"dur\":1,\"kernav\":{"
         "\"track\":0}}]}",
         "refers to one that the file lacks"},
        {"{\"kernavTracks\":[],\"kernavExport\":{},\"traceEvents\":[]}", "keys were reordered"},
        {"{\"kernavExport\":{},\"kernavGroups\":[{\"id\":0}],\"kernavTracks\":[{\"id\":0,\"group\":0}],\"traceEvents\":"
         "["
         "{\"ph\":\"X\",\"ts\":0,\"dur\":1,\"kernav\":{\"track\":0,\"kind\":\"Kernel\"}}]}",
         "\"kind\" is not one that kernav wrote"},
    };
    for (size_t index = 0; index < COUNT_OF(cases); index++) {
        const char *path = harness_write_file(arena, harness_directory(arena), "a.json", bytes_of(cases[index][0]));
        assert_contains(RUN_PROGRAM(arena, "summary", path).errors, cases[index][1]);
    }
}

static size_t string_field_count(enum record_type type)
{
    size_t count = 0;
    for (const struct field *field = export_schemas[type].fields; field->key; field++) {
        count += field->type == FIELD_STRING;
    }
    return count;
}

#define STRING_COUNT(type) COUNT_OF(((struct type){0}).strings)

static void every_string_of_a_record_is_exported(struct arena *arena)
{
    (void)arena;
    assert_int_equal(string_field_count(RECORD_FACTS), STRING_COUNT(trace_facts));
    assert_int_equal(string_field_count(RECORD_MODULE), STRING_COUNT(module));
    assert_int_equal(string_field_count(RECORD_OP), STRING_COUNT(hlo_op));
    assert_int_equal(string_field_count(RECORD_DETAIL), STRING_COUNT(detail));
    assert_int_equal(string_field_count(RECORD_TOTAL), STRING_COUNT(total));
    assert_int_equal(string_field_count(RECORD_POOL), STRING_COUNT(pool_facts));
    assert_int_equal(string_field_count(RECORD_SITE), STRING_COUNT(memory_site));
    assert_int_equal(string_field_count(RECORD_SEGMENT), STRING_COUNT(memory_segment));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(an_export_reopens_with_the_same_answers),
        TEST(other_viewers_get_plain_chrome_events),
        TEST(links_survive_and_the_range_clips),
        TEST(a_part_knows_where_it_was_cut),
        TEST(each_rank_of_a_job_is_cut_on_its_own_clock),
        TEST(a_job_reopens_with_its_ranks),
        TEST(a_collective_reopens_with_its_members_number_and_peer),
        TEST(ranks_keep_their_numbers_hosts_devices_and_pools),
        TEST(exports_of_some_ranks_join_as_one_job),
        TEST(a_counter_starts_at_the_value_in_force),
        TEST(every_string_of_a_record_is_exported),
        TEST(an_edited_export_says_so),
        TEST(a_cut_or_newer_export_is_not_passed_off_as_whole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
