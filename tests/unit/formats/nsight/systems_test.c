#include "base/vector.h"
#include "tests/support/harness.h"
#include "tests/support/inspect.h"
#include "tests/support/listing.h"
#include "tests/support/packing.h"
#include "tests/support/proto_text.h"
#include "tests/support/sketch.h"
#include "wire/protobuf.h"

#include <lz4.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define DATA "tests/data/nvidia/"

/* Process 5 and its thread 6, as global ids. */
#define PROCESS "83886080"
#define THREAD "83886086"

/* One synthetic capture, as an export and as the messages of a report. */
static const char export_statements[] =
    "CREATE TABLE StringIds (id INTEGER PRIMARY KEY, value);"
    "INSERT INTO StringIds VALUES (0, 'scale(float *)'), (1, 'cudaLaunchKernel_v7000'), (2, 'worker'), (3, 'SECRET=1');"
    "CREATE TABLE TARGET_INFO_GPU (id, name, cuDevice, smCount);"
    "INSERT INTO TARGET_INFO_GPU VALUES (0, 'Unused', 0, 1), (1, 'Example GPU', 1, 108);"
    "CREATE TABLE TARGET_INFO_CUDA_DEVICE (gpuId, cudaId, pid); INSERT INTO TARGET_INFO_CUDA_DEVICE VALUES (1, 0, 5);"
    "CREATE TABLE ThreadNames (nameId, globalTid); INSERT INTO ThreadNames VALUES (2, " THREAD "), (3, 99);"
    "CREATE TABLE NVTX_EVENTS (start, \"end\", eventType, text, globalTid);"
    "INSERT INTO NVTX_EVENTS VALUES (-10, 90, 59, 'XlaModule:#hlo_module=jit_f,program_id=3#', " THREAD "),"
    " (0, 50, 59, 'Thunk:#name=jit(f)/mul,hlo_op=fusion.1#', " THREAD "),"
    " (5, 40, 59, 'aten::mul, seq = 4, sizes = [[8, 2], []]', " THREAD ");"
    "CREATE TABLE CUPTI_ACTIVITY_KIND_RUNTIME (start, \"end\", eventClass, globalTid, correlationId, nameId);"
    "INSERT INTO CUPTI_ACTIVITY_KIND_RUNTIME VALUES (10, 20, 0, " THREAD ", 9, 1), (10, 20, 67, " THREAD ", 9, 1);"
    "CREATE TABLE CUPTI_ACTIVITY_KIND_KERNEL (start, \"end\", deviceId, streamId, correlationId, globalPid,"
    " demangledName, gridX, gridY, gridZ, blockX, blockY, blockZ, registersPerThread, staticSharedMemory, "
    "dynamicSharedMemory);"
    "INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL VALUES (100, 400, 0, 7, 9, " PROCESS ", 0, 4, 2, 1, 128, 1, 1, 32, 16, 48);"
    "CREATE TABLE CUPTI_ACTIVITY_KIND_MEMCPY (start, \"end\", deviceId, streamId, globalPid, bytes, copyKind, srcKind, "
    "dstKind);"
    "INSERT INTO CUPTI_ACTIVITY_KIND_MEMCPY VALUES (400, 450, 0, 7, " PROCESS ", 64, 2, 2, 0),"
    " (200, 250, 0, 0, " PROCESS ", 4096, 11, NULL, NULL);";

static const char report_events[] =
    "1{1:59 102{1:59 2:-10 10:90 9:" THREAD " 7:'XlaModule:#hlo_module=jit_f,program_id=3#'}}"
    "1{1:79 107{1:100 2:400 3:9 6:7 8:" PROCESS " 101{1:0 10:4 11:2 12:1 13:128 14:1 15:1 16:16 17:48 21:32}}}"
    "1{1:48 108{1:10 2:20 3:9 7:1 13:" THREAD "}} 1{1:48 108{1:10 2:20 3:9 6:67 7:1 13:" THREAD "}}"
    "1{1:59 102{1:59 10:50 9:" THREAD " 7:'Thunk:#name=jit(f)/mul,hlo_op=fusion.1#'}}"
    "1{1:59 102{1:59 2:5 10:40 9:" THREAD " 7:'aten::mul, seq = 4, sizes = [[8, 2], []]'}}"
    "1{1:80 107{1:400 2:450 6:7 8:" PROCESS " 102{1:64 2:2 4:2 5:0}}}"
    "1{1:80 107{1:200 2:250 8:" PROCESS " 102{1:4096 2:11}}} 1{1:999 555{1:1}} 2:'counter samples'";

static void append_sized(struct buffer *file, const char *text)
{
    protobuf_append_sized(file, proto_from_text(file->arena, text));
}

static void append_block(struct buffer *file, const char *text)
{
    struct buffer plain = {.arena = file->arena};
    append_sized(&plain, text);
    const int capacity = LZ4_compressBound((int)plain.size);
    char *packed = ARENA_ARRAY(file->arena, char, capacity);
    const size_t size = (size_t)LZ4_compress_default(plain.data, packed, (int)plain.size, capacity);
    protobuf_append_varint(file, size);
    protobuf_append_varint(file, plain.size);
    buffer_append(file, (struct bytes){packed, size});
}

static struct bytes report_of(struct arena *arena, const char *events, const char *codec, bool has_bad_block)
{
    struct buffer file = {.arena = arena};
    buffer_append_text(&file, "NVIDIA Tegra Profiler Report 1.");
    const size_t raw = file.size;
    buffer_append_text(&file, "QDTEXT00");
    const size_t base = file.size;
    append_sized(&file, "1:'SECRET=1'");
    append_sized(&file, "9:'lz4'");
    buffer_append(&file, has_bad_block ? BYTES("\x02\x40\xff\xff") : BYTES(""));
    append_block(&file, events);
    const size_t strings = file.size;
    append_block(&file, "1:'scale(float *)' 1:'cudaLaunchKernel_v7000' 1:'worker' 1:'SECRET=1' "
                        "1:'cudaStreamWaitEvent_v3020' 1:'cuStreamSynchronize'");
    append_sized(&file, "1{2:2 4:" THREAD "} 1{2:3 4:99}");
    append_sized(&file, "1{2{7{1:0 2:'Unused' 15:0} 7{1:1 2:'Example GPU' 14:108 15:1} 9{1:1 2:0 3:5}}}");
    const size_t offsets = file.size;
    buffer_append(&file, proto_from_text(arena, arena_format(arena, "1:'%s' 2:%zu", codec, strings - base)));
    const uint64_t table = file.size;
    buffer_append(
        &file,
        proto_from_text(
            arena, arena_format(arena, "1{1:'Raw Sampling Data' 2:%zu 3:%zu} 1{1:'Sampling Data Offsets' 2:%zu 3:%zu}",
                                raw, offsets - raw, offsets, file.size - offsets)));
    buffer_append(&file, (struct bytes){(const char *)&table, sizeof(table)});
    buffer_append_text(&file, "U3w[END]\n");
    return buffer_bytes(&file);
}

static struct bytes make_report(struct arena *arena, const char *codec, bool has_bad_block)
{
    return report_of(arena, report_events, codec, has_bad_block);
}

static void assert_is_the_capture(struct arena *arena, const struct trace *trace)
{
    assert_string_equal(inspect_kernels(arena, trace), "scale(float *) 110+300;");
    const slice_id kernel = trace->kernels.items[0];
    assert_string_equal(inspect_place(arena, trace, kernel), "GPU 0/stream 7");
    assert_string_equal(trace_text(trace, trace->devices[0].name), "Example GPU");
    assert_int_equal(trace->devices[0].properties.core_count, 108);
    assert_contains(inspect_args(arena, trace, kernel),
                    "grid=[4, 2, 1];block=[128, 1, 1];registers per thread=32;shared memory=64;");
    assert_int_equal(trace->kind_counts[KIND_RUNTIME_CALL], 1);
    assert_string_equal(inspect_name(trace, slice_launch(trace, kernel)), "cudaLaunchKernel");
    assert_string_equal(inspect_place(arena, trace, slice_launch(trace, kernel)), "process 5/thread 6 (worker)");

    assert_int_equal(inspect_tally(arena, trace)->annotation_count, 3);
    assert_string_equal(inspect_name(trace, slice_owner(trace, kernel)), "aten::mul");
    assert_string_equal(trace_text(trace, slice_detail(trace, slice_owner(trace, kernel))->shapes), "[[8,2],[]]");
    assert_contains(inspect_args(arena, trace, sketch_find(trace, "XlaModule jit_f")), "program_id=3;");
    const struct hlo_op *op = &trace->hlo_ops[slice_hlo_op(trace, kernel)];
    assert_string_equal(trace_text(trace, op->name), "fusion.1");
    assert_string_equal(trace_text(trace, op->program), "3");
    assert_string_equal(trace_text(trace, op->framework_op), "jit(f)/mul");

    const struct detail *copy = slice_detail(trace, sketch_find(trace, "Memcpy DtoH (Device -> Pageable)"));
    assert_true(copy->known & DETAIL_PAGEABLE && copy->bytes == 64 && copy->direction == COPY_TO_HOST);
    assert_string_equal(inspect_place(arena, trace, sketch_find(trace, "Unified Memory HtoD")), "GPU 0/unified memory");
    assert_int_equal(strings_find(trace->strings, BYTES("SECRET=1")), NO_INDEX);
}

static void a_report_and_its_export_mean_the_same(struct arena *arena)
{
    const struct bytes forms[] = {make_report(arena, "lz4", false), inspect_database(arena, export_statements)};
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        const struct trace *trace = inspect_bytes(arena, forms[i]);
        assert_string_equal(trace->facts.format, i == 0 ? "nsys-rep" : "nsys-sqlite");
        assert_int_equal(trace->warning_count, 0);
        assert_is_the_capture(arena, trace);
        assert_is_the_capture(arena, inspect_bytes(arena, packing_gzip(arena, forms[i])));
    }
}

static void a_bad_block_does_not_hide_the_others(struct arena *arena)
{
    const struct trace *trace = inspect_bytes(arena, make_report(arena, "lz4", true));
    assert_is_the_capture(arena, trace);
    assert_contains(inspect_warning(trace, "damaged"), "nsys export --type sqlite");
}

static void processes_keep_their_own_ids_and_memory(struct arena *arena)
{
    const struct trace *trace = inspect_path(arena, DATA "graph-nodes-memory.nsys-rep");
    assert_int_equal(trace->kernels.count, 12);
    for (size_t i = 0; i < trace->kernels.count; i++) {
        const slice_id kernel = trace->kernels.items[i];
        assert_true(slice_has_flag(trace, kernel, SLICE_FROM_GRAPH));
        assert_contains(inspect_place(arena, trace, slice_launch(trace, kernel)),
                        slice_device(trace, kernel) == 0 ? "process 4100" : "process 4101");
    }
    assert_int_equal(max_i64(trace->pools[0].peak_bytes, trace->pools[1].peak_bytes), 117440512);
}

static void warnings_name_the_option_that_records_what_is_missing(struct arena *arena)
{
    const struct trace *graphs = inspect_path(arena, DATA "graph-level.sqlite");
    assert_int_equal(graphs->kernels.count, 1);
    assert_contains(inspect_warning(graphs, "whole_graphs"), "--cuda-graph-trace=node");
    assert_contains(inspect_warning(inspect_path(arena, DATA "no-kernel-table.sqlite"), "no_kernels"), "--trace=cuda");
    assert_contains(inspect_path_refusal(arena, DATA "truncated.nsys-rep"), "truncated");
}

static void ranges_may_lack_a_name_or_an_end(struct arena *arena)
{
    const struct trace *trace = inspect_path(arena, DATA "nvtx-null-columns.sqlite");
    assert_int_equal(inspect_tally(arena, trace)->annotation_count, 5);
    assert_true(slice_has_flag(trace, sketch_find(trace, "never closed"), SLICE_REPAIRED));
    assert_int_equal(slice_kind(trace, sketch_find(trace, "ready")), KIND_INSTANT);
    assert_string_equal(inspect_place(arena, trace, sketch_find(trace, "forward")), "process 900/thread 900 (main)");
    assert_string_equal(inspect_place(arena, trace, sketch_find(trace, "request 1")),
                        "process 900/ranges across threads");
}

static void restore_path(void *path)
{
    setenv("PATH", path, 1);
    unsetenv("TMPDIR");
}

/* Leaves only a mock of nsys on PATH. Returns a directory for temporary files, which starts empty. */
static const char *mock_nsys(struct arena *arena, const char *last_command)
{
    const char *tools = harness_directory(arena);
    const char *temporary = harness_directory(arena);
    const char *path = getenv("PATH");
    const char *exported = harness_write_file(arena, tools, "exported", inspect_database(arena, export_statements));
    if (last_command) {
        const char *script =
            arena_format(arena,
                         "#!/bin/sh\nPATH='%s'\n[ \"$1 $2 $3 $4\" = 'export --type sqlite --output' ] || exit 9\n"
                         "grep -q 'Tegra Profiler' \"$6\" || exit 9\ncp '%s' \"$5\"\n%s\n",
                         path, exported, last_command);
        assert_int_equal(chmod(harness_write_file(arena, tools, "nsys", bytes_of(script)), 0700), 0);
    }
    arena_defer(arena, restore_path, arena_copy(arena, bytes_of(path)));
    setenv("PATH", tools, 1);
    setenv("TMPDIR", temporary, 1);
    return temporary;
}

static void an_unknown_version_goes_through_nsys_export(struct arena *arena)
{
    const char *path = harness_write_file(arena, harness_directory(arena), "-a b;$c.gz",
                                          packing_gzip(arena, make_report(arena, "other", false)));
    const char *temporary = mock_nsys(arena, "exit 0");
    assert_is_the_capture(arena, inspect_path(arena, path));
    assert_int_equal(rmdir(temporary), 0);
}

static void a_failed_export_is_not_taken_for_the_report(struct arena *arena)
{
    const char *temporary = mock_nsys(arena, "exit 1");
    assert_contains(inspect_bytes_refusal(arena, make_report(arena, "other", false)), "nsys export failed");
    assert_int_equal(rmdir(temporary), 0);
}

static void without_nsys_the_error_gives_the_command(struct arena *arena)
{
    const char *directory = harness_directory(arena);
    const char *plain = harness_write_file(arena, directory, "run.nsys-rep", make_report(arena, "other", false));
    const char *odd = harness_write_file(arena, directory, "$(run).nsys-rep", make_report(arena, "other", false));
    mock_nsys(arena, NULL);
    assert_contains(inspect_path_refusal(arena, plain),
                    arena_format(arena, "nsys export --type sqlite --output report.sqlite %s", plain));
    assert_contains(inspect_path_refusal(arena, odd), "--output report.sqlite REPORT.nsys-rep");
}

/* Each sync record lasts as many nanoseconds as its correlation id. Only 1 and 4 are stream waits, whatever their type.
 */
static void sync_records_go_by_their_call(struct arena *arena)
{
    static const struct {
        int type;
        const char *stream;
        const char *event;
        int call; /* the id of its name, or 0 */
    } records[] = {{3, "7", "4294967295", 4},
                   {2, "7", "9", 5},
                   {2, "7", "4294967295", 0},
                   {3, "7", "9", 0},
                   {2, "4294967295", "9", 0}};
    struct buffer events = {.arena = arena};
    struct buffer statements = {.arena = arena};
    buffer_format(&events, "%s", report_events);
    buffer_format(&statements,
                  "%s INSERT INTO StringIds VALUES (4, 'cudaStreamWaitEvent_v3020'), (5, 'cuStreamSynchronize');"
                  "CREATE TABLE CUPTI_ACTIVITY_KIND_SYNCHRONIZATION (start, \"end\", streamId, correlationId, "
                  "globalPid, syncType, eventId);",
                  export_statements);
    for (int i = 0, id = 1; id <= (int)COUNT_OF(records); i++, id++) {
        buffer_format(&events, " 1{1:106 107{1:500 2:%d 3:%d 6:%s 8:" PROCESS " 105{1:%s 4:%d}}}", 500 + id, id,
                      records[i].stream, records[i].event, records[i].type);
        buffer_format(&statements,
                      "INSERT INTO CUPTI_ACTIVITY_KIND_SYNCHRONIZATION VALUES (500, %d, %s, %d, " PROCESS ", %d, %s);",
                      500 + id, records[i].stream, id, records[i].type, records[i].event);
        if (records[i].call) {
            buffer_format(&events, " 1{1:48 108{1:490 2:510 3:%d 7:%d 13:" THREAD "}}", id, records[i].call);
            buffer_format(&statements,
                          "INSERT INTO CUPTI_ACTIVITY_KIND_RUNTIME VALUES (490, 510, 0, " THREAD ", %d, %d);", id,
                          records[i].call);
        }
    }
    const struct bytes forms[] = {report_of(arena, buffer_text(&events), "lz4", false),
                                  inspect_database(arena, buffer_text(&statements))};
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        const struct trace *trace = inspect_bytes(arena, forms[i]);
        assert_int_equal(trace->kind_counts[KIND_WAIT], 2);
        assert_contains(listing_slices(arena, trace), "Stream Wait Event 510+1; Stream Wait Event 510+4");
        assert_string_equal(inspect_name(trace, slice_launch(trace, sketch_find(trace, "Stream Wait Event"))),
                            "cudaStreamWaitEvent");
    }
}

/* Event 9 is recorded on stream 8 and then on stream 7. The wait between those two is for the first. */
static void a_wait_is_for_the_latest_record_of_its_event(struct arena *arena)
{
    struct buffer events = {.arena = arena};
    struct buffer statements = {.arena = arena};
    buffer_format(&events, "%s", report_events);
    buffer_format(
        &statements,
        "%s INSERT INTO StringIds VALUES (4, 'cudaStreamWaitEvent_v3020');"
        "CREATE TABLE CUPTI_ACTIVITY_KIND_SYNCHRONIZATION (start, \"end\", streamId, correlationId, globalPid, "
        "eventId);"
        "CREATE TABLE CUPTI_ACTIVITY_KIND_CUDA_EVENT (timestamp, streamId, correlationId, globalPid, eventId);"
        "INSERT INTO CUPTI_ACTIVITY_KIND_SYNCHRONIZATION VALUES (520, 521, 6, 2, " PROCESS ", 9);"
        "INSERT INTO CUPTI_ACTIVITY_KIND_CUDA_EVENT VALUES (0, 7, 3, " PROCESS ", 9), (0, 8, 1, " PROCESS ", 9);",
        export_statements);
    buffer_format(&events, " 1{1:106 107{1:520 2:521 3:2 6:6 8:" PROCESS " 105{1:9}}} 1{1:127 107{3:3 6:7 8:" PROCESS
                           " 106{1:9}}} 1{1:127 107{3:1 6:8 8:" PROCESS " 106{1:9}}}");
    for (int id = 1; id <= 3; id++) {
        buffer_format(&events, " 1{1:48 108{1:%d 2:%d 3:%d 7:4 13:" THREAD "}}", 500 + 10 * id, 500 + 11 * id, id);
        buffer_format(&statements, "INSERT INTO CUPTI_ACTIVITY_KIND_RUNTIME VALUES (%d, %d, 0, " THREAD ", %d, 4);",
                      500 + 10 * id, 500 + 11 * id, id);
    }
    const struct bytes forms[] = {report_of(arena, buffer_text(&events), "lz4", false),
                                  inspect_database(arena, buffer_text(&statements))};
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        const struct trace *trace = inspect_bytes(arena, forms[i]);
        assert_int_equal(trace->wait_count, 1);
        assert_int_equal(slice_duration(trace, trace->waits[0].call), 2);
        assert_int_equal(slice_duration(trace, trace->waits[0].record), 1);
        assert_int_equal(trace->waits[0].stream, 6);
        assert_int_equal(trace->waits[0].awaited_stream, 8);
    }
}

#define STRINGS "CREATE TABLE StringIds (id, value);"
#define RANGE \
    "CREATE TABLE NVTX_EVENTS (start, \"end\", eventType, text); INSERT INTO NVTX_EVENTS VALUES (1, 2, 59, 'step');"
#define VERSION(number)                                                                                           \
    "CREATE TABLE META_DATA_EXPORT (name, value); INSERT INTO META_DATA_EXPORT VALUES ('EXPORT_SCHEMA_VERSION', " \
    "'" number "');"

static void work_that_is_not_understood_is_not_called_missing(struct arena *arena)
{
    static const char *const tables[] = {"CUPTI_ACTIVITY_KIND_KERNEL", "CUDA_KERNELS", "VULKAN_WORKLOAD"};
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        const char *statements =
            arena_format(arena, STRINGS "CREATE TABLE %s (began); INSERT INTO %s VALUES (5);", tables[i], tables[i]);
        assert_contains(inspect_bytes_refusal(arena, inspect_database(arena, statements)), tables[i]);
        const struct trace *trace =
            inspect_bytes(arena, inspect_database(arena, arena_format(arena, "%s" RANGE, statements)));
        assert_contains(inspect_warning(trace, "unknown_device"), tables[i]);
        assert_string_equal(inspect_warning(trace, "no_kernels"), "");
    }
    assert_contains(inspect_bytes_refusal(arena, inspect_database(arena, STRINGS VERSION("4.0.1"))),
                    "schema version 4");
    assert_string_equal(
        listing_warnings(arena, inspect_bytes(arena, inspect_database(arena, STRINGS RANGE VERSION("4.0.1")))),
        "unknown_version");
    assert_string_equal(
        listing_warnings(arena, inspect_bytes(arena, inspect_database(arena, STRINGS RANGE VERSION("3.99.0")))),
        "no_kernels");

    const struct bytes graphics = report_of(arena, "1{1:50 108{1:10 2:20}} 1{1:48 108{1:10 2:20 7:1}}", "lz4", false);
    assert_string_equal(listing_warnings(arena, inspect_bytes(arena, graphics)), "unknown_device");
    const struct bytes changed =
        report_of(arena, "1{1:79 107{1:10 2:20 7:3 120{}}} 1{1:48 108{1:10 2:20 7:1}}", "lz4", false);
    assert_string_equal(listing_warnings(arena, inspect_bytes(arena, changed)), "damaged");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_report_and_its_export_mean_the_same),
        TEST(a_bad_block_does_not_hide_the_others),
        TEST(processes_keep_their_own_ids_and_memory),
        TEST(warnings_name_the_option_that_records_what_is_missing),
        TEST(ranges_may_lack_a_name_or_an_end),
        TEST(an_unknown_version_goes_through_nsys_export),
        TEST(a_failed_export_is_not_taken_for_the_report),
        TEST(without_nsys_the_error_gives_the_command),
        TEST(sync_records_go_by_their_call),
        TEST(a_wait_is_for_the_latest_record_of_its_event),
        TEST(work_that_is_not_understood_is_not_called_missing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
