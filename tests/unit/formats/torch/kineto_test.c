#include "tests/support/harness.h"

#include "base/vector.h"
#include "formats/open.h"
#include "measure/collective_label.h"
#include "measure/memory_failures.h"
#include "tests/support/chrome_text.h"
#include "tests/support/inspect.h"
#include "tests/support/listing.h"
#include "tests/support/sketch.h"

#include <inttypes.h>

#define OP(name, ts, args) \
    "{'ph':'X','cat':'cpu_op','name':'" name "','pid':0,'tid':7,'ts':" #ts ",'dur':5,'args':{" args "}},"
#define CALL(name, ts, args) \
    "{'ph':'X','cat':'cuda_runtime','name':'" name "','pid':0,'tid':7,'ts':" #ts ",'dur':1,'args':{" args "}},"
#define WORK(category, name, ts, args) \
    "{'ph':'X','cat':'" category "','name':'" name "','pid':0,'tid':7,'ts':" #ts ",'dur':2,'args':{" args "}},"
#define MEMORY(name, ts, args) "{'ph':'i','name':'" name "','pid':0,'tid':7,'ts':" #ts ",'args':{" args "}},"

#define EVENTS(...) ((const char *const[]){__VA_ARGS__, NULL})

static const struct trace *open_events(struct arena *arena, const char *const *events, const char *keys)
{
    struct buffer text = {.arena = arena};
    buffer_append_text(&text, "{'traceEvents':[");
    for (; *events; events++) {
        buffer_append_text(&text, *events);
    }
    buffer_format(&text, "],%s}", keys);
    return inspect_bytes(arena, chrome_text(arena, buffer_text(&text)));
}

static const struct detail *detail_of(const struct trace *trace, const char *name)
{
    return slice_detail(trace, sketch_find(trace, name));
}

static void links_kernels_to_launches_and_ops(struct arena *arena)
{
    const struct trace *trace = open_events(
        arena,
        EVENTS(WORK("kernel", "launched", 20, "'correlation':31,'External id':2"), OP("aten::mm", 0, "'External id':1"),
               OP("aten::add", 10, "'External id':2"), CALL("cuLaunchKernelEx", 1, "'correlation':31"),
               CALL("cudaGraphLaunch", 11, "'correlation':40"),
               WORK("kernel", "by its op id", 23, "'correlation':32,'External id':2"),
               WORK("kernel", "with a copied id", 26, "'correlation':1,'External id':1"),
               WORK("kernel", "replayed", 29, "'correlation':40")),
        "");
    assert_string_equal(trace->facts.format, "kineto");
    assert_string_equal(listing_tracks(arena, trace), "GPU 0/stream 7; process 0/thread 7");
    assert_int_equal(slice_launch(trace, sketch_find(trace, "launched")), sketch_find(trace, "cuLaunchKernelEx"));
    assert_int_equal(slice_owner(trace, sketch_find(trace, "launched")), sketch_find(trace, "aten::mm"));
    assert_int_equal(slice_owner(trace, sketch_find(trace, "by its op id")), sketch_find(trace, "aten::add"));
    assert_int_equal(slice_owner(trace, sketch_find(trace, "with a copied id")), NO_INDEX);
    assert_int_equal(slice_owner(trace, sketch_find(trace, "replayed")), NO_INDEX);
    assert_true(slice_has_flag(trace, sketch_find(trace, "replayed"), SLICE_FROM_GRAPH));
}

static void lifts_the_arguments_that_analyses_need(struct arena *arena)
{
    const struct trace *trace = open_events(
        arena,
        EVENTS(OP("aten::conv", 0,
                  "'Input Dims':[[8, 128], []],'Input type':['float', 'Scalar'],'Concrete Inputs':['', '[2, 2]'],"
                  "'flops':1e9,'Call stack':'lib/site-packages/torch/a.py(1): f;train (v2).py(20): main'"),
               WORK("kernel", "gemm", 1,
                    "'grid':[4, 2, 1],'block':[128, 1, 1],'registers per thread':96,'shared memory':512,"
                    "'est. achieved occupancy %':37.5"),
               WORK("kernel", "nccl", 4,
                    "'Collective name':'allgather','In msg nelems':100,'Out msg nelems':800,"
                    "'dtype':'BFloat16','Group size':8,'Process Group Name':'3','est. achieved occupancy %':N/A"),
               WORK("gpu_memcpy", "Memcpy HtoD (Pageable -> Device)", 7, "'bytes':4096")),
        "");
    const struct detail *op = detail_of(trace, "aten::conv");
    assert_string_equal(trace_text(trace, op->shapes), "[[8,128],[]]");
    assert_string_equal(trace_text(trace, op->types), "float,Scalar");
    assert_string_equal(trace_text(trace, op->values), ";[2, 2]");
    assert_string_equal(trace_text(trace, op->source), "train (v2).py:20");
    assert_near(op->flops, 1e9, 0);
    const struct detail *gemm = detail_of(trace, "gemm");
    assert_true(gemm->grid[1] == 2 && gemm->block[0] == 128 && gemm->registers == 96 && gemm->shared_bytes == 512);
    assert_near(gemm->occupancy_percent, 37.5, 0);
    const struct detail *collective = detail_of(trace, "nccl");
    assert_int_equal(collective->known, DETAIL_BYTES | DETAIL_GROUP_SIZE);
    assert_true(collective->bytes == 1600 && collective->group_size == 8);
    assert_string_equal(trace_text(trace, collective->group), "3");
    const struct detail *copy = detail_of(trace, "Memcpy HtoD (Pageable -> Device)");
    assert_int_equal(copy->known, DETAIL_BYTES | DETAIL_PAGEABLE);
    assert_int_equal(copy->direction, COPY_TO_DEVICE);
}

static void tells_a_failed_occupancy_estimate_from_a_low_one(struct arena *arena)
{
    const struct trace *trace =
        open_events(arena,
                    EVENTS(WORK("kernel", "tiny", 1, "'shared memory':0,'est. achieved occupancy %':0"),
                           WORK("kernel", "large", 4, "'shared memory':87568,'est. achieved occupancy %':0")),
                    "");
    assert_true(detail_of(trace, "tiny")->known & DETAIL_OCCUPANCY);
    assert_false(detail_of(trace, "large")->known & DETAIL_OCCUPANCY);
}

static void takes_from_the_call_what_rocm_leaves_off_the_work(struct arena *arena)
{
    const struct trace *trace =
        open_events(arena,
                    EVENTS(WORK("kernel", "k", 5, "'device':2,'correlation':1"),
                           WORK("gpu_memcpy", "copy", 8, "'device':2,'correlation':2,'kind':'DtoH'"),
                           CALL("hipModuleLaunchKernel", 0, "'correlation':1,'grid':[16, 1, 1],'block':[512, 1, 1]"),
                           CALL("hipMemcpyWithStream", 2, "'correlation':2,'size':'2560'"),
                           MEMORY("[memory]", 1, "'Device Type':1,'Device Id':0,'Bytes':8,'Total Allocated':8")),
                    "'deviceProperties':[{'id':0,'name':'AMD Instinct','totalGlobalMem':1000,'numSms':304}]");
    assert_true(detail_of(trace, "k")->grid[0] == 16 && detail_of(trace, "k")->block[0] == 512);
    assert_true(detail_of(trace, "copy")->bytes == 2560 && detail_of(trace, "copy")->direction == COPY_TO_HOST);
    assert_int_equal(trace->device_count, 1);
    assert_string_equal(trace_text(trace, trace->devices[0].name), "AMD Instinct");
    assert_int_equal(trace->devices[0].properties.core_count, 304);
    assert_true(trace->pools[0].facts.device == 0 && trace->pools[0].facts.capacity_bytes == 1000);
}

static void amd_grids_count_workgroups(struct arena *arena)
{
#define ITEMS "'grid':[1000, 8, 1],'block':[256, 1, 1]"
    const char *const *events = EVENTS(WORK("kernel", "own grid", 10, "'correlation':1," ITEMS),
                                       CALL("hipExtModuleLaunchKernel", 1, "'correlation':1," ITEMS),
                                       CALL("hipExtModuleLaunchKernel", 2, "'correlation':2," ITEMS),
                                       WORK("kernel", "grid on the call", 13, "'correlation':2"),
                                       CALL("hipExtLaunchKernel", 3, "'correlation':3," ITEMS),
                                       WORK("kernel", "in workgroups", 16, "'correlation':3," ITEMS),
                                       CALL("hipExtModuleLaunchKernel", 4, "'correlation':4"),
                                       WORK("kernel", "no block", 19, "'correlation':4,'grid':[512, 1, 1]"));
    const struct trace *trace = open_events(arena, events, "");
    assert_true(detail_of(trace, "own grid")->grid[0] == 4 && detail_of(trace, "own grid")->grid[1] == 8);
    assert_int_equal(detail_of(trace, "grid on the call")->grid[0], 4);
    assert_int_equal(detail_of(trace, "in workgroups")->grid[0], 1000);
    assert_false(detail_of(trace, "no block")->known & DETAIL_GRID);

    const struct open_options after_the_calls = {.load_range = &(struct time_range){8000, 20000}};
    const struct bytes text = chrome_text(arena, arena_format(arena, "[%s%s]", events[0], events[1]));
    assert_int_equal(detail_of(open_trace_bytes(arena, text, "part", &after_the_calls), "own grid")->grid[0], 4);
}

static void reads_copies_that_only_their_arguments_describe(struct arena *arena)
{
    const struct trace *trace = open_events(
        arena,
        EVENTS(WORK("gpu_memcpy", "in", 1, "'copy kind':'HtoD','src kind':'pageable','dst kind':'device'"),
               WORK("gpu_memcpy", "out", 4, "'copy kind':'DtoH','src kind':'device','dst kind':'pageable'"),
               WORK("gpu_memcpy", "pinned", 7, "'copy kind':'HtoD','src kind':'pinned','dst kind':'device'")),
        "");
    assert_true(detail_of(trace, "in")->direction == COPY_TO_DEVICE &&
                detail_of(trace, "in")->known == DETAIL_PAGEABLE);
    assert_true(detail_of(trace, "out")->direction == COPY_TO_HOST &&
                detail_of(trace, "out")->known == DETAIL_PAGEABLE);
    assert_int_equal(detail_of(trace, "pinned")->known, DETAIL_PINNED);
}

static void an_instant_that_is_written_as_a_slice_has_no_length(struct arena *arena)
{
    const struct trace *trace = open_events(
        arena,
        EVENTS(OP("aten::empty", 0, ""), WORK("cpu_instant_event", "[memory]", 4, "'Bytes':64,'Total Allocated':96"),
               WORK("cpu_instant_event", "mark", 5, "")),
        "");
    assert_string_equal(listing_slices(arena, trace), "aten::empty 0+5000; mark 5000+0");
    assert_int_equal(trace->pools->peak_bytes, 96);
    assert_int_equal(trace->pools->events->owner, sketch_find(trace, "aten::empty"));
}

static void a_wait_of_the_host_lies_on_its_thread(struct arena *arena)
{
    const struct trace *trace = open_events(
        arena,
        EVENTS("{'ph':'X','cat':'xpu_sync','name':'zeEventHostSynchronize','pid':-1,'tid':7,'ts':2,'dur':2},",
               "{'ph':'X','cat':'xpu_sync','name':'zeFenceHostSynchronize','pid':-1,'tid':8,'ts':2,'dur':2},",
               OP("aten::item", 1, ""), WORK("kernel", "k", 1, "'device':1"),
               WORK("cuda_sync", "Stream Sync", 4, "'device':1")),
        "");
    assert_string_equal(listing_tracks(arena, trace), "GPU 1/stream 7; process 0/thread 7; process -1/thread 8");
    assert_int_equal(slice_parent(trace, sketch_find(trace, "zeEventHostSynchronize")),
                     sketch_find(trace, "aten::item"));
}

static void tells_kinds_by_category_and_name(struct arena *arena)
{
    static const struct {
        const char *category;
        const char *name;
        const char *shown;
        enum slice_kind kind;
    } cases[] = {
        {"user_annotation", "ProfilerStep#12", "ProfilerStep#12", KIND_STEP},
        {"Operator", "ProfilerStep#12", "ProfilerStep#12", KIND_STEP},
        {"gpu_user_annotation", "ProfilerStep#12", "ProfilerStep#12", KIND_ANNOTATION},
        {"Operator", "Optimizer.step#SGD.step", "Optimizer.step#SGD.step", KIND_ANNOTATION},
        {"python_function", "nn.Module: Linear_0", "Linear_0", KIND_MODULE},
        {"cuda_sync", "Stream Sync", "Stream Sync", KIND_WAIT},
        {"mtia_ccp_events", "dma_request", "dma_request", KIND_COPY},
        {"Memset", "Memset (Device)", "Memset (Device)", KIND_FILL},
        {"new_category", "x", "x", KIND_OTHER},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *event = arena_format(arena, WORK("%s", "%s", 1, ""), cases[i].category, cases[i].name);
        const struct trace *trace = open_events(arena, EVENTS(event), "");
        assert_int_equal(slice_kind(trace, sketch_find(trace, cases[i].shown)), cases[i].kind);
        assert_int_equal(slice_detail(trace, 0)->step, cases[i].kind == KIND_STEP ? 12 : 0);
    }
}

static void follows_memory_by_pool(struct arena *arena)
{
    const struct trace *trace = open_events(
        arena,
        EVENTS(OP("aten::empty", 0, ""),
               MEMORY("[memory]", 3, "'Device Type':1,'Device Id':0,'Bytes':-512,'Addr':64,'Total Allocated':9000"),
               MEMORY("[memory]", 1, "'Device Type':1,'Device Id':0,'Bytes':512,'Addr':64,'Total Allocated':9512"),
               MEMORY("[OutOfMemory]", 4, "'Device Type':1,'Device Id':0,'Bytes':99999,'Total Allocated':9000"),
               MEMORY("[memory]", 1, "'Device Type':0,'Device Id':-1,'Bytes':4"),
               MEMORY("[memory]", 2, "'Device Type':0,'Device Id':-1,'Bytes':6")),
        "");
    assert_string_equal(listing_counters(arena, trace), "GPU 0 1000=9512 3000=9000 4000=9000; CPU 1000=4 2000=10");
    assert_true(!trace->pools[0].facts.relative && trace->pools[1].facts.relative);
    assert_int_equal(trace->pools[0].events[0].owner, sketch_find(trace, "aten::empty"));
    assert_int_equal(trace->pools[0].events[2].action, MEMORY_OUT_OF_MEMORY);
}

static void reads_the_facts_that_follow_the_events(struct arena *arena)
{
    const struct trace *trace =
        open_events(arena, EVENTS(CALL("cudaLaunchKernel", 0, ""), OP("aten::mm", 0, "'Input Dims':[[]]")),
                    "'baseTimeNanoseconds':1751410836000000001,'with_flops':1,'host_name':'n1',"
                    "'distributedInfo':{'rank':3,'world_size':8},"
                    "'WARNING':['Exceeded max GPU buffer count (33 > 32)']");
    assert_int_equal(trace->facts.clock_base_ns, INT64_C(1751410836000000001));
    assert_true(trace->facts.rank == 3 && trace->facts.world_size == 8);
    assert_string_equal(trace_text(trace, trace->facts.host), "n1");
    assert_int_equal(trace->facts.options, RECORDED_FLOPS | RECORDED_SHAPES);
    assert_string_equal(listing_warnings(arena, trace), "profiler_buffer_full; no_kernels");
}

static void refuses_a_recording_of_only_the_profiler(struct arena *arena)
{
    const char *text = "{'schemaVersion':1,'traceEvents':[" WORK("Trace", "PyTorch Profiler (0)", 0, "")
        MEMORY("Record Window End", 2, "") "]}";
    assert_contains(inspect_bytes_refusal(arena, chrome_text(arena, text)), ": nothing is recorded");
}

static void reads_the_awkward_files_exactly(struct arena *arena)
{
    const struct trace *trace = open_trace(arena, "tests/data/torch/string-epoch-timestamps.json", NULL);
    assert_int_equal(slice_start(trace, trace->kernels.items[1]) - slice_end(trace, trace->kernels.items[0]), 1);
    assert_int_equal(trace->facts.clock_base_ns, 0);
    trace = open_trace(arena, "tests/data/torch/quotes-in-names.json", NULL);
    assert_int_equal(slice_kind(trace, sketch_find(trace, "{\"mode\": \"fast\", \"bits\": 8}(3): build")),
                     KIND_FUNCTION);
    assert_int_equal(trace->kernels.count, 4);
    trace = open_trace(arena, "tests/data/torch/zero-timestamps.json", NULL);
    assert_string_equal(listing_warnings(arena, trace), "untimed_event");
    assert_true(trace->span.end < 1000000);
}

struct cut {
    struct arena *arena;
    struct bytes text;
};

static void open_cut(void *context)
{
    const struct cut *cut = context;
    assert_true(inspect_bytes(cut->arena, cut->text)->warning_count > 0);
}

static void never_passes_a_cut_file_off_as_whole(struct arena *arena)
{
    const struct bytes text = harness_read_file(arena, "tests/data/torch/overlap-on-one-stream.json");
    for (size_t size = 0; size <= (size_t)(strrchr(text.data, '}') - text.data); size += size < 2800 ? 7 : 1) {
        struct cut cut = {arena_create(arena), {text.data, size}};
        struct error error;
        assert_true(job_run(NULL, open_cut, &cut, &error) || error.code == ERROR_INPUT);
        arena_destroy(cut.arena);
    }
}

static void one_absurd_time_does_not_spoil_the_totals(struct arena *arena)
{
    const struct trace *trace = open_events(
        arena,
        EVENTS(WORK("kernel", "sound", 1712195495519689, ""), WORK("kernel", "never stamped", 0, ""),
               WORK("kernel", "negative", -5, ""), CALL("cudaLaunchKernel", 0, ""),
               "{'ph':'X','cat':'kernel','name':'only ended','pid':0,'ts':0,'dur':1712195495519699},",
               "{'ph':'X','cat':'kernel','name':'wrapped','pid':0,'ts':1712195495519699,'dur':18446744073709.551},"),
        "");
    assert_string_equal(inspect_kernels(arena, trace), "sound 0+2000;");
    assert_int_equal(range_length(trace->span), 2000);
    assert_contains(inspect_warning(trace, "untimed_event"), "never stamped");
    assert_contains(inspect_warning(trace, "bad_time"), "negative");
    assert_contains(inspect_warning(trace, "impossible_time"), "30 days");
}

static void tells_devices_apart_by_a_named_process(struct arena *arena)
{
    const struct trace *trace =
        open_events(arena,
                    EVENTS("{'ph':'X','cat':'kernel','name':'a','pid':'GPU 0','ts':1,'dur':2},",
                           "{'ph':'X','cat':'kernel','name':'b','pid':'GPU 3','ts':1,'dur':2},"),
                    "");
    assert_contains(inspect_place(arena, trace, sketch_find(trace, "b")), "GPU 3/");
    assert_int_equal(trace->device_count, 2);
}

static void a_failed_request_changes_no_level(struct arena *arena)
{
    const struct trace *trace =
        open_events(arena,
                    EVENTS(MEMORY("[memory]", 1, "'Bytes':10,'Total Allocated':110,'Device Type':1"),
                           MEMORY("[OutOfMemory]", 2, "'Bytes':900,'Total Allocated':1010,'Device Type':1")),
                    "");
    assert_int_equal(trace->pools[0].peak_bytes, 110);
}

static void a_failed_request_is_explained_by_what_was_held(struct arena *arena)
{
    static const struct {
        int64_t request_mib, in_use_mib, reserved_mib;
        enum failure_cause cause;
    } cases[] = {
        {2000, 500, 600, CAUSE_TOO_LARGE},
        {200, 900, 950, CAUSE_FULL},
        {200, 500, 950, CAUSE_CACHED},
        {200, 100, 120, CAUSE_OUTSIDE},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *held =
            arena_format(arena, "'Device Type':1,'Total Allocated':%" PRId64 ",'Total Reserved':%" PRId64,
                         cases[i].in_use_mib << 20, cases[i].reserved_mib << 20);
        const struct trace *trace =
            open_events(arena,
                        EVENTS(arena_format(arena, MEMORY("[memory]", 1, "'Bytes':512,%s"), held),
                               arena_format(arena, MEMORY("[OutOfMemory]", 2, "'Bytes':%" PRId64 ",%s"),
                                            cases[i].request_mib << 20, held)),
                        "'deviceProperties':[{'id':0,'totalGlobalMem':1048576000}]");
        assert_int_equal(memory_failure_at(trace, trace->pools, 1).cause, cases[i].cause);
    }
}

#define COLLECTIVE(name, ts, args) WORK("kernel", name, ts, "'correlation':" #ts ",'Collective name':" args)

static void a_collective_knows_its_members_its_number_and_its_peer(struct arena *arena)
{
    const struct trace *trace = open_events(
        arena,
        EVENTS(COLLECTIVE("listed", 1, "'send','Process Group Ranks':'[0, 1, 2, 5, 8, 9]','Seq':7,'Dst Rank':5"),
               COLLECTIVE("abbreviated", 4, "'allreduce','Process Group Ranks':'[64, 65, 66, ..., 127]'"),
               COLLECTIVE("named", 7, "'allreduce','Process Group Name':'3','Process Group Ranks':'[]'"),
               COLLECTIVE("unlisted", 10, "'allreduce','Process Group Name':'4'"),
               OP("record_param_comms", 20, "'Collective name':'broadcast','Process Group Name':'3','Seq':8"),
               CALL("cudaLaunchKernel", 21, "'correlation':30"), WORK("kernel", "nccl_by_op", 30, "'correlation':30"),
               OP("nccl:all_to_all", 40, ""), CALL("cudaLaunchKernel", 41, "'correlation':50"),
               WORK("kernel", "ncclKernel_SendRecv", 50, "'correlation':50")),
        "'distributedInfo':{'rank':2,'pg_config':[{'pg_name':'3','ranks':[2,6]}]}");
    const struct collective_label listed = collective_label_of(trace, sketch_find(trace, "listed"));
    assert_string_equal(trace_text(trace, listed.members), "0-2,5,8-9");
    assert_int_equal(listed.sequence, 7);
    assert_int_equal(listed.peer, 5);
    assert_string_equal(trace_text(trace, detail_of(trace, "abbreviated")->members), "64-66,...,127");
    assert_string_equal(trace_text(trace, detail_of(trace, "named")->members), "2,6");
    assert_int_equal(detail_of(trace, "unlisted")->members, 0);
    const struct collective_label by_op = collective_label_of(trace, sketch_find(trace, "nccl_by_op"));
    assert_string_equal(trace_text(trace, by_op.members), "2,6");
    assert_int_equal(by_op.sequence, 8);
    assert_string_equal(collective_label_of(trace, sketch_find(trace, "ncclKernel_SendRecv")).operation, "all_to_all");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_collective_knows_its_members_its_number_and_its_peer),
        TEST(links_kernels_to_launches_and_ops),
        TEST(lifts_the_arguments_that_analyses_need),
        TEST(takes_from_the_call_what_rocm_leaves_off_the_work),
        TEST(amd_grids_count_workgroups),
        TEST(reads_copies_that_only_their_arguments_describe),
        TEST(an_instant_that_is_written_as_a_slice_has_no_length),
        TEST(a_wait_of_the_host_lies_on_its_thread),
        TEST(tells_kinds_by_category_and_name),
        TEST(follows_memory_by_pool),
        TEST(tells_a_failed_occupancy_estimate_from_a_low_one),
        TEST(reads_the_facts_that_follow_the_events),
        TEST(refuses_a_recording_of_only_the_profiler),
        TEST(reads_the_awkward_files_exactly),
        TEST(never_passes_a_cut_file_off_as_whole),
        TEST(one_absurd_time_does_not_spoil_the_totals),
        TEST(tells_devices_apart_by_a_named_process),
        TEST(a_failed_request_changes_no_level),
        TEST(a_failed_request_is_explained_by_what_was_held),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
