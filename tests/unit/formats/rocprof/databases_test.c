#include "tests/support/harness.h"
#include "tests/support/inspect.h"
#include "tests/support/sketch.h"

#define DATA "tests/data/amd/"

static void rocpd_gives_kernels_with_launches_ranges_and_counters(struct arena *arena)
{
    const struct trace *trace = inspect_path(arena, DATA "rocpd-overlap.db");
    assert_string_equal(trace->facts.format, "rocpd");
    assert_contains(inspect_kernels(arena, trace), " 4000+5000;rms_norm(float*, int) 8800+1000;");
    const slice_id kernel = trace->kernels.items[1];
    assert_int_equal(slice_start(trace, slice_launch(trace, kernel)), 200);
    assert_string_equal(inspect_name(trace, slice_parent(trace, slice_launch(trace, kernel))), "step 1");
    assert_near(inspect_metric(trace, kernel, "SQ_WAVES"), 1024, 0);
    assert_int_equal(trace->device_count, 1);
    assert_string_equal(trace_text(trace, trace->devices[0].name), "AMD Instinct MI300X");
}

static void rocpd_keeps_processes_with_equal_ids_apart(struct arena *arena)
{
    const struct trace *trace = inspect_path(arena, DATA "rocpd-merged.db");
    assert_int_equal(trace->kernels.count, 4);
    assert_int_equal(trace->device_count, 2);
    for (size_t i = 0; i < trace->kernels.count; i++) {
        const slice_id kernel = trace->kernels.items[i];
        assert_contains(inspect_place(arena, trace, slice_launch(trace, kernel)),
                        slice_device(trace, kernel) == 0 ? "process 41" : "process 42");
    }
}

static void a_directory_of_rocpd_files_is_one_run(struct arena *arena)
{
    const char *directory = harness_directory(arena);
    harness_write_file(arena, directory, "41_results.db", harness_read_file(arena, DATA "rocpd-overlap.db"));
    harness_write_file(arena, directory, "41_results.json", harness_read_file(arena, DATA "v3-bad-utf8.json"));
    harness_write_file(arena, directory, "42_results.db", harness_read_file(arena, DATA "rocpd-overlap.db"));
    harness_write_file(arena, directory, "eval_results.json", BYTES("{\"loss\": 1}"));
    const struct trace *trace = inspect_path(arena, directory);
    assert_string_equal(trace->facts.format, "rocpd");
    assert_int_equal(trace->kernels.count, 8);
    assert_int_equal(trace->device_count, 1);
}

static void rocpd_gives_arguments_marks_samples_and_memory(struct arena *arena)
{
    const struct trace *trace = inspect_bytes(
        arena,
        inspect_database(
            arena, "CREATE TABLE rocpd_kernel_dispatch_a (id);"
                   "CREATE TABLE rocpd_string_a (id, string); INSERT INTO rocpd_string_a VALUES (1, 'hipMalloc'), (2, "
                   "'HIP_RUNTIME_API'), (3, 'MARKER_CORE_API'), (4, 'power');"
                   "CREATE TABLE rocpd_event_a (id, category_id, extdata); INSERT INTO rocpd_event_a VALUES (1, 2, "
                   "'{}'), (2, 3, '{\"message\":\"ready\"}'), (3, 4, '{}');"
                   "CREATE TABLE rocpd_region_a (start, \"end\", name_id, event_id); INSERT INTO rocpd_region_a VALUES "
                   "(10, 20, 1, 1);"
                   "CREATE TABLE rocpd_arg_a (id, event_id, name, value); INSERT INTO rocpd_arg_a VALUES (1, 9, "
                   "'other', 0), (2, 1, 'ptr', '0x10'), (3, 1, 'size', 64);"
                   "CREATE TABLE rocpd_track_a (id, name_id); INSERT INTO rocpd_track_a VALUES (1, 4);"
                   "CREATE TABLE rocpd_sample_a (timestamp, track_id, event_id); INSERT INTO rocpd_sample_a VALUES "
                   "(30, 1, 2), (40, 1, 3);"
                   "CREATE TABLE rocpd_pmc_event_a (event_id, value); INSERT INTO rocpd_pmc_event_a VALUES (3, 250);"
                   "CREATE TABLE rocpd_memory_allocate_a (start, \"end\", type, agent_id, address, size);"
                   "INSERT INTO rocpd_memory_allocate_a VALUES (10, 20, 'ALLOC', 1, 16, 64), (30, 31, 'FREE', 0, 16, "
                   "0), (40, 41, 'ALLOC', 1, 32, 8)"));
    assert_string_equal(inspect_args(arena, trace, sketch_find(trace, "hipMalloc")), "ptr=0x10;size=64;");
    assert_int_equal(slice_kind(trace, sketch_find(trace, "ready")), KIND_INSTANT);
    assert_int_equal(trace->pools[0].peak_bytes, 64);
    assert_int_not_equal(strings_find(trace->strings, BYTES("power")), NO_INDEX);
    assert_contains(inspect_warning(trace, "no_kernels"), "rocprofv3");
}

static void rpd_counts_graph_tasks_as_kernels(struct arena *arena)
{
    const struct trace *trace = inspect_bytes(
        arena,
        inspect_database(
            arena,
            "CREATE TABLE rocpd_string (id INTEGER PRIMARY KEY, string);"
            "INSERT INTO rocpd_string VALUES (1, 'KernelExecution'), (2, 'Task'), (3, 'CopyHostToDevice'), (4, "
            "'Barrier'), (5, ''), (6, 'f'),"
            " (4294967303, 'g'), (8, 'hipExtModuleLaunchKernel'), (9, 'UserMarker'), (10, 'aten::mm'), (11, "
            "'hipMemcpy');"
            "CREATE TABLE rocpd_api (id INTEGER PRIMARY KEY, pid, tid, start, \"end\", apiName_id, args_id);"
            "INSERT INTO rocpd_api VALUES (1, 5, 6, 10, 30, 9, 10), (2, 5, 6, 15, 20, 8, 5), (3, 5, 6, 35, 38, 11, 5);"
            "CREATE TABLE rocpd_op (id INTEGER PRIMARY KEY, gpuId, queueId, start, \"end\", opType_id, description_id);"
            "INSERT INTO rocpd_op VALUES (1, 2, 0, 40, 50, 1, 6), (2, 2, 0, 50, 70, 2, 4294967303), (3, 2, 0, 70, 80, "
            "3, 5), (4, 2, 0, 80, 81, 4, 5);"
            "CREATE TABLE rocpd_api_ops (id INTEGER PRIMARY KEY, api_id, op_id); INSERT INTO rocpd_api_ops VALUES (1, "
            "3, 3), (2, 2, 1);"
            "CREATE TABLE rocpd_kernelapi (api_ptr_id INTEGER PRIMARY KEY, gridX, workgroupX); INSERT INTO "
            "rocpd_kernelapi VALUES (2, 1792, 256);"
            "CREATE TABLE rocpd_copyapi (api_ptr_id INTEGER PRIMARY KEY, size); INSERT INTO rocpd_copyapi VALUES (3, "
            "4096)"));
    assert_string_equal(trace->facts.format, "rpd");
    assert_string_equal(inspect_kernels(arena, trace), "f 30+10;g 40+20;");
    assert_string_equal(inspect_name(trace, slice_owner(trace, trace->kernels.items[0])), "aten::mm");
    assert_int_equal(slice_detail(trace, trace->kernels.items[0])->grid[0], 7);
    assert_true(slice_has_flag(trace, trace->kernels.items[1], SLICE_FROM_GRAPH));
    assert_int_equal(slice_detail(trace, sketch_find(trace, "CopyHostToDevice"))->bytes, 4096);
    assert_int_equal(trace->devices[0].work.count, 3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(rocpd_gives_kernels_with_launches_ranges_and_counters),
        TEST(rocpd_keeps_processes_with_equal_ids_apart),
        TEST(a_directory_of_rocpd_files_is_one_run),
        TEST(rocpd_gives_arguments_marks_samples_and_memory),
        TEST(rpd_counts_graph_tasks_as_kernels),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
