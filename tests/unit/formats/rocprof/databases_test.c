#include "tests/support/harness.h"
#include "tests/support/inspect.h"
#include "tests/support/listing.h"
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

#define VERSION(number) \
    "CREATE TABLE rocpd_metadata (tag, value); INSERT INTO rocpd_metadata VALUES ('schema_version', '" number "');"

/* clang-format off */
static const char schema_4_tables[] =
    "CREATE TABLE rocpd_string (id, string); INSERT INTO rocpd_string VALUES"
    " (1, 'hipLaunchKernel'), (2, 'MEMORY_COPY_HOST_TO_DEVICE'), (3, 'power');"
    "CREATE TABLE rocpd_info_category (id, name); INSERT INTO rocpd_info_category VALUES (3, 'HIP_RUNTIME_API');"
    "CREATE TABLE rocpd_info_agent (id, type, type_index); INSERT INTO rocpd_info_agent VALUES (5, 'GPU', 3);"
    "CREATE TABLE rocpd_info_thread (id, tid); INSERT INTO rocpd_info_thread VALUES (1, 77);"
    "CREATE TABLE rocpd_info_kernel_symbol (id, display_name); INSERT INTO rocpd_info_kernel_symbol VALUES (1, 'k');"
    "CREATE TABLE rocpd_timestamp (id, value); INSERT INTO rocpd_timestamp VALUES (1, 100), (2, 110), (3, 130), (4, 170);"
    "CREATE TABLE rocpd_track (id, tid, agent_id, queue_id, stream_id);"
    "INSERT INTO rocpd_track VALUES (1, 1, NULL, NULL, NULL), (2, 1, 5, 1, 9);"
    "CREATE TABLE rocpd_event (id, category_id, stack_id); INSERT INTO rocpd_event VALUES (1, 3, 8), (2, 0, 8);"
    "CREATE TABLE rocpd_region (track_id, name_id, start_id, end_id, event_id); INSERT INTO rocpd_region VALUES (1, 1, 1, 2, 1);"
    "CREATE TABLE rocpd_kernel_dispatch (track_id, kernel_id, start_id, end_id, event_id, grid_size_x, workgroup_size_x);"
    "INSERT INTO rocpd_kernel_dispatch VALUES (2, 1, 3, 4, 2, 1000, 256);"
    "CREATE TABLE rocpd_memory_copy (track_id, name_id, start_id, end_id, dst_agent_id, size);"
    "INSERT INTO rocpd_memory_copy VALUES (2, 2, 2, 3, 5, 64);"
    "CREATE TABLE rocpd_sample (track_id, name_id, timestamp_id, event_id); INSERT INTO rocpd_sample VALUES (1, 3, 2, 3);"
    "CREATE TABLE rocpd_pmc_event (event_id, value); INSERT INTO rocpd_pmc_event VALUES (3, 250);";

/* The call is hipLaunchKernel, with a grid of 1024 and a workgroup of 256. */
static const char rpd_tables[] =
    "CREATE TABLE rocpd_string (id, string); INSERT INTO rocpd_string VALUES (1, 'hipLaunchKernel'), (2, 'k'),"
    " (3, 'UserMarker'), (4, 'RocprofDataSource::buffer_callback');"
    "CREATE TABLE rocpd_api (id, start, \"end\", apiName_id, args_id); INSERT INTO rocpd_api VALUES (1, 10, 20, 1, 0);"
    "CREATE TABLE rocpd_op (id, gpuId, start, \"end\", opType_id, description_id); INSERT INTO rocpd_op VALUES (1, 0, 30, 40, 9, 2);"
    "CREATE TABLE rocpd_api_ops (api_id, op_id); INSERT INTO rocpd_api_ops VALUES (1, 1);"
    "CREATE TABLE rocpd_kernelapi (api_ptr_id, gridX, workgroupX); INSERT INTO rocpd_kernelapi VALUES (1, 1024, 256);";
/* clang-format on */

static struct bytes rocpd_4_with(struct arena *arena, const char *statements)
{
    return inspect_database(arena, arena_format(arena, "%s%s", schema_4_tables, statements));
}

static const struct trace *rpd_with(struct arena *arena, const char *op_type, const char *statements)
{
    return inspect_bytes(arena,
                         inspect_database(arena, arena_format(arena, "%s INSERT INTO rocpd_string VALUES (9, '%s'); %s",
                                                              rpd_tables, op_type, statements)));
}

static void rocpd_4_has_times_and_places_in_tables_of_their_own(struct arena *arena)
{
    const struct trace *trace = inspect_bytes(arena, rocpd_4_with(arena, VERSION("4")));
    assert_int_equal(trace->warning_count, 0);
    assert_string_equal(listing_slices(arena, trace),
                        "MEMORY_COPY_HOST_TO_DEVICE 10+20; k 30+40; hipLaunchKernel 0+10");
    assert_string_equal(listing_counters(arena, trace), "power 10=250");
    const slice_id kernel = trace->kernels.items[0];
    assert_string_equal(inspect_place(arena, trace, kernel), "GPU 3/stream 9");
    assert_string_equal(inspect_place(arena, trace, slice_launch(trace, kernel)), "process/thread 77");
    assert_int_equal(slice_detail(trace, kernel)->grid[0], 4);
}

static void a_schema_that_is_not_known_is_named_as_the_cause(struct arena *arena)
{
    const struct trace *trace = inspect_bytes(arena, rocpd_4_with(arena, VERSION("5.0.0")));
    assert_int_equal(trace->kernels.count, 1);
    assert_contains(inspect_warning(trace, "unknown_version"), "schema version 5");

    trace = inspect_bytes(arena, rocpd_4_with(arena, "ALTER TABLE rocpd_kernel_dispatch RENAME start_id TO began;"));
    assert_string_equal(listing_warnings(arena, trace), "unknown_device");

    const struct bytes files[] = {
        rocpd_4_with(arena, VERSION("5") "DROP TABLE rocpd_timestamp;"),
        rocpd_4_with(arena, VERSION("5") "ALTER TABLE rocpd_kernel_dispatch RENAME TO rocpd_dispatch;"),
        inspect_database(arena, VERSION("5") "CREATE TABLE rocpd_op (began); INSERT INTO rocpd_op VALUES (1);"),
    };
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        assert_contains(inspect_bytes_refusal(arena, files[i]), "schema version 5");
    }
    const char *directory = harness_directory(arena);
    harness_write_file(arena, directory, "41_results.db", files[0]);
    assert_contains(inspect_path_refusal(arena, directory), "41_results.db: this rocpd database has schema version 5");
}

static void rpd_knows_the_op_types_of_each_source(struct arena *arena)
{
    assert_string_equal(inspect_kernels(arena, rpd_with(arena, "ConcurrentKernel", "")), "k 20+10;");
    assert_int_equal(rpd_with(arena, "MEMORY_COPY_HOST_TO_DEVICE", "")->kind_counts[KIND_COPY], 1);
    assert_int_equal(rpd_with(arena, "Memset", "")->kind_counts[KIND_FILL], 1);
    assert_string_equal(listing_warnings(arena, rpd_with(arena, "Barrier", "")), "no_kernels");
    assert_string_equal(listing_warnings(arena, rpd_with(arena, "Dispatch", "")), "unknown_device");
}

static void rpd_3_has_arguments_in_a_table_of_their_own(struct arena *arena)
{
    const struct trace *trace = rpd_with(
        arena, "KernelExecution",
        VERSION("3") "CREATE TABLE rocpd_ustring (id, string); INSERT INTO rocpd_ustring VALUES (2, 'aten::mm');"
                     "INSERT INTO rocpd_api VALUES (2, 5, 25, 3, 2);");
    assert_int_equal(trace->warning_count, 0);
    assert_string_equal(inspect_name(trace, slice_owner(trace, trace->kernels.items[0])), "aten::mm");
}

static void rpd_grids_count_work_items_where_the_sdk_traced_them(struct arena *arena)
{
    const struct trace *trace = rpd_with(arena, "KernelExecution", "");
    assert_int_equal(slice_detail(trace, trace->kernels.items[0])->grid[0], 1024);
    trace = rpd_with(arena, "KernelExecution", "INSERT INTO rocpd_api VALUES (2, 50, 60, 4, 0);");
    assert_int_equal(slice_detail(trace, trace->kernels.items[0])->grid[0], 4);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(rocpd_gives_kernels_with_launches_ranges_and_counters),
        TEST(rocpd_keeps_processes_with_equal_ids_apart),
        TEST(a_directory_of_rocpd_files_is_one_run),
        TEST(rocpd_gives_arguments_marks_samples_and_memory),
        TEST(rpd_counts_graph_tasks_as_kernels),
        TEST(rocpd_4_has_times_and_places_in_tables_of_their_own),
        TEST(a_schema_that_is_not_known_is_named_as_the_cause),
        TEST(rpd_knows_the_op_types_of_each_source),
        TEST(rpd_3_has_arguments_in_a_table_of_their_own),
        TEST(rpd_grids_count_work_items_where_the_sdk_traced_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
