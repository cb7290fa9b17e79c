#include "base/vector.h"
#include "tests/support/harness.h"
#include "tests/support/inspect.h"
#include "tests/support/packing.h"
#include "tests/support/sketch.h"

#include <sys/stat.h>

#define DATA "tests/data/amd/"
#define KERNELS "Kernel_Name,Dispatch_Id,Agent_Id,Start_Timestamp,End_Timestamp\n"
#define COUNTERS \
    "Kernel_Name,Dispatch_Id,Agent_Id,Process_Id,Counter_Name,Counter_Value,Start_Timestamp,End_Timestamp\n"

static const char *write_text(struct arena *arena, const char *directory, const char *name, const char *text)
{
    return harness_write_file(arena, directory, name, bytes_of(text));
}

static const char *make_folder(struct arena *arena, const char *parent, const char *name)
{
    const char *path = arena_format(arena, "%s/%s", parent, name);
    assert_int_equal(mkdir(path, 0700), 0);
    return path;
}

static void any_sibling_or_directory_opens_the_whole_run(struct arena *arena)
{
    static const char *const paths[] = {DATA "quotes", DATA "quotes/node1", DATA "quotes/node1/41_marker_api_trace.csv",
                                        DATA "quotes/node1/41_kernel_stats.csv"};
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        const struct trace *trace = inspect_path(arena, paths[i]);
        assert_int_equal(trace->kernels.count, 3);
        assert_int_equal(trace->total_count + trace->warning_count, 0);
        const slice_id kernel = sketch_find(trace, "scale<\"fp8\" mode, 2>(float*, int)");
        assert_int_equal(slice_start(trace, slice_launch(trace, kernel)), 400);
        assert_contains(inspect_args(arena, trace, kernel),
                        "grid=[256, 1, 1];block=[256, 1, 1];registers per thread=32;");
        assert_int_equal(slice_duration(trace, sketch_find(trace, "step \"warm\" 1, of 2")), 16000);
        assert_int_equal(slice_kind(trace, sketch_find(trace, "checkpoint")), KIND_INSTANT);
        assert_int_equal(slice_device(trace, sketch_find(trace, "MEMORY_COPY_DEVICE_TO_HOST")),
                         slice_device(trace, kernel));
    }
}

static void a_file_saved_by_a_spreadsheet_reads_the_same(struct arena *arena)
{
    const struct trace *trace = inspect_path(arena, DATA "spreadsheet-semicolons.csv");
    assert_contains(inspect_kernels(arena, trace), "pack<\"a;b\">(char*) 3900+900;");
    assert_near(inspect_metric(trace, trace->kernels.items[0], "L2CacheHit"), 97.25, 0);
    assert_int_equal(inspect_path(arena, DATA "log-above-header.csv")->kernels.count, 3);

    struct buffer wide = {.arena = arena};
    buffer_append_text(&wide, "\xff\xfe");
    for (const char *text = "KernelName\tBeginNs\tEndNs\r\nf\t10\t30\r\n"; *text; text++) {
        buffer_append(&wide, (struct bytes){(const char[]){*text, 0}, 2});
    }
    assert_string_equal(inspect_kernels(arena, inspect_bytes(arena, buffer_bytes(&wide))), "f 0+20;");
}

static void an_added_column_is_no_counter(struct arena *arena)
{
    assert_int_equal(inspect_bytes(arena, BYTES("New_Id," KERNELS "5,f,1,0,10,30\n"))->warning_count, 0);
    assert_int_equal(inspect_bytes(arena, BYTES("KernelName,BeginNs,EndNs,note\nf,10,30,slow\n"))->warning_count, 0);
}

static void destroyed_timestamps_give_no_time(struct arena *arena)
{
    const struct trace *trace = inspect_bytes(arena, BYTES(KERNELS "g,1,0,1.7E+15,1.7E+15\nf,2,0,1.7E+15,1.7E+15\n"));
    assert_int_equal(trace->facts.timing, TIMING_NONE);
    assert_string_equal(inspect_name(trace, trace->kernels.items[0]), "g");
    assert_contains(inspect_warning(trace, "destroyed_times"), "1.7E+15");

    trace = inspect_bytes(arena, BYTES("KernelName;BeginNs;EndNs;DurationNs\nf;2,0014E+15;2,0014E+15;700\n"));
    assert_int_equal(trace->facts.timing, TIMING_DURATIONS);
    assert_string_equal(inspect_kernels(arena, trace), "f 0+700;");

    trace = inspect_bytes(arena, BYTES(KERNELS "f,1,0,1.70000000000001E+015,1.70000000000009E+015\n"));
    assert_string_equal(inspect_kernels(arena, trace), "f 0+80;");
    assert_contains(inspect_warning(trace, "rounded_times"), "last digits");

    trace = inspect_bytes(arena, BYTES("Name,Calls,TotalDurationNs\nf,3,2.6E+11\n"));
    assert_true(trace->totals[0].count == 3 && trace->totals[0].total_ps == UNKNOWN);
    assert_contains(inspect_warning(trace, "destroyed_times"), "2.6E+11");
    assert_contains(
        inspect_bytes_refusal(arena, BYTES("Function,Start_Timestamp,End_Timestamp\nhipFree,1.7E+15,1.7E+15\n")),
        "spreadsheet");
}

static void bad_rows_are_dropped_with_a_warning(struct arena *arena)
{
    const struct trace *trace = inspect_path(arena, DATA "end-before-start_kernel_trace.csv");
    assert_int_equal(trace->kernels.count, 3);
    assert_contains(inspect_warning(trace, "end_before_start"), "dropped");
    trace = inspect_bytes(arena, BYTES(KERNELS "f,1,0,10,30\ng,2\nunstamped,3,0,0,1700000000000000\nh,3,0,4"));
    assert_string_equal(inspect_kernels(arena, trace), "f 0+20;");
    assert_int_equal(trace->warning_count, 3);
    assert_contains(inspect_path_refusal(arena, DATA "header-only_kernel_trace.csv"), "recorded nothing");
}

static void totals_are_kernels_only_when_they_are_of_kernels(struct arena *arena)
{
    const struct trace *trace = inspect_bytes(
        arena, BYTES("Name,Calls,TotalDurationNs\nhipKernel(int),3,900\nhipMalloc,1,5\nCopyHostToDevice,1,5\n"));
    assert_int_equal(trace->facts.timing, TIMING_NONE);
    assert_contains(trace->facts.no_timeline_reason, "only totals");
    assert_true(trace->totals[0].kind == KIND_KERNEL && trace->totals[0].count == 3 &&
                trace->totals[0].total_ps == 900000);
    assert_true(trace->totals[1].kind == KIND_RUNTIME_CALL && trace->totals[2].kind == KIND_COPY);
}

static void agents_name_the_devices_and_their_memory(struct arena *arena)
{
    const char *directory = harness_directory(arena);
    write_text(arena, directory, "7_agent_info.csv",
               "Logical_Node_Id,Agent_Type,Name,Product_Name\n0,CPU,x,x\n1,GPU,gfx942,First\n2,GPU,gfx942,Second\n");
    write_text(arena, directory, "7_memory_allocation_trace.csv",
               "Operation,Agent_Id,Allocation_Size,Address,Start_Timestamp,End_Timestamp\nMEMORY_ALLOCATION_FREE,0,0,"
               "0x10,5,6\n"
               "MEMORY_ALLOCATION_ALLOCATE,2,100,0x10,1,2\nMEMORY_ALLOCATION_ALLOCATE,2,70,0x20,7,8\n");
    const struct bytes kernels = BYTES(KERNELS "f,1,Agent 2,10,30\n");
    harness_write_file(arena, directory, "7_kernel_trace.csv", kernels);
    harness_write_file(arena, directory, "7_kernel_trace.csv.gz", packing_gzip(arena, kernels));
    write_text(arena, directory, "7_hip_api_trace.csv", "overwritten\n");
    const struct trace *trace = inspect_path(arena, directory);
    assert_int_equal(trace->kernels.count, 1);
    assert_string_equal(trace->devices[0].label, "GPU 1");
    assert_string_equal(trace_text(trace, trace->devices[0].name), "Second");
    assert_int_equal(trace->pools[0].peak_bytes, 100);
    assert_contains(inspect_warning(trace, "unreadable_file"), "7_hip_api_trace.csv");
}

static void processes_that_never_met_are_warned_of(struct arena *arena)
{
    const char *directory = harness_directory(arena);
    const char *first = write_text(arena, directory, "7_kernel_trace.csv", KERNELS "f,1,0,10,30\n");
    write_text(arena, directory, "8_kernel_trace.csv", KERNELS "g,1,1,20,50\n");
    assert_string_equal(inspect_kernels(arena, inspect_path(arena, first)), "f 0+20;");
    assert_string_equal(inspect_kernels(arena, inspect_path(arena, directory)), "f 0+20;g 10+30;");
    assert_int_equal(inspect_path(arena, directory)->warning_count, 0);
    write_text(arena, directory, "9_kernel_trace.csv", KERNELS "f,1,0,9000,9030\n");
    assert_contains(inspect_warning(inspect_path(arena, directory), "separate_runs"), "separate runs");
}

static void passes_are_joined_and_not_added(struct arena *arena)
{
    const char *directory = harness_directory(arena);
    const char *first = make_folder(arena, make_folder(arena, directory, "pmc_1"), "node");
    write_text(arena, first, "7_counter_collection.csv",
               COUNTERS "f,1,0,7,TCC_HIT_sum,10,10,30\nf,1,0,7,TCC_HIT_sum,20,10,30\nf,1,0,7,SQ_WAVES,4,10,30\n");
    write_text(arena, make_folder(arena, directory, "pmc_2"), "8_counter_collection.csv",
               COUNTERS "f,1,0,8,TCC_MISS_sum,10,900,990\nf,1,0,8,SQ_WAVES,4,900,990\n");
    for (int with_trace = 0; with_trace <= 1; with_trace++) {
        const struct trace *trace = inspect_path(arena, directory);
        assert_string_equal(inspect_kernels(arena, trace), "f 0+20;");
        assert_near(inspect_metric(trace, trace->kernels.items[0], "SQ_WAVES"), 4, 0);
        assert_near(inspect_metric(trace, trace->kernels.items[0], "l2_hit_percent"), 75, 0);
        write_text(arena, first, "7_kernel_trace.csv", KERNELS "f,1,0,10,30\n");
    }
}

static void rocprofv2_tells_operations_by_name(struct arena *arena)
{
    const char *directory = harness_directory(arena);
    write_text(
        arena, directory, "hcc_ops_trace_7.csv",
        "Domain,Operation,Kernel_Name,Start_Timestamp,Stop_Timestamp,Correlation_ID\n"
        "OPS,KernelExecution,f,20,50,1\nOPS,FillBuffer,,50,60,2\nOPS,CopyDeviceToHost,,60,70,3\nOPS,Marker,,70,71,4\n");
    const struct trace *trace = inspect_path(
        arena,
        write_text(arena, directory, "hip_api_trace_7.csv",
                   "Domain,Function,Start_Timestamp,End_Timestamp,Correlation_ID\nHIP,hipLaunchKernel,10,15,1\n"));
    assert_string_equal(inspect_kernels(arena, trace), "f 10+30;");
    assert_string_equal(inspect_name(trace, slice_launch(trace, trace->kernels.items[0])), "hipLaunchKernel");
    assert_true(trace->kind_counts[KIND_FILL] == 1 && trace->kind_counts[KIND_COPY] == 1);
}

static const struct trace *open_workload(struct arena *arena, const char *architecture, const char *kernels)
{
    const char *directory = harness_directory(arena);
    write_text(arena, directory, "pmc_perf.csv", kernels);
    const char *system = arena_format(arena,
                                      "command,gpu_model,gpu_arch,cu_per_gpu,max_waves_per_cu,max_sclk,num_xcd,hbm_bw\n"
                                      "./train --key secret,MI300X_A1,%s,10,32,1000,2,100\n",
                                      architecture);
    const struct trace *trace = inspect_path(arena, write_text(arena, directory, "sysinfo.csv", system));
    assert_string_equal(trace->facts.format, "rocprof-compute");
    assert_string_equal(inspect_kernels(arena, inspect_path(arena, directory)), inspect_kernels(arena, trace));
    return trace;
}

static void a_workload_gives_throughput_from_its_counters(struct arena *arena)
{
    static const char kernels[] =
        "Dispatch_ID,GPU_ID,Kernel_Name,obj_2,GRBM_GUI_ACTIVE,SQ_ACTIVE_INST_VALU,SQ_WAVE_CYCLES,TCC_EA0_RDREQ_sum,"
        "TCC_EA0_RDREQ_32B_sum,TCC_BUBBLE_sum,TCC_EA0_WRREQ_sum,TCC_EA0_WRREQ_64B_sum,Start_Timestamp,End_Timestamp\n"
        "0,2,f,7,2000,2500,40000,100,10,50,30,20,5000.5,6000.25\n";
    const struct trace *trace = open_workload(arena, "gfx942", kernels);
    const struct detail *detail = slice_detail(trace, trace->kernels.items[0]);
    assert_string_equal(trace_text(trace, trace->devices[0].name), "AMD MI300X");
    assert_int_equal(trace->facts.timing, TIMING_DURATIONS);
    assert_lacks(inspect_args(arena, trace, trace->kernels.items[0]), "obj");
    /* 1,000 cycles on 10 units; 320 + 6,400 + 2,560 bytes read and 1,280 + 320 written, of 100,000. */
    assert_near(detail->compute_percent, 25, 1e-4);
    assert_near(detail->occupancy_percent, 50, 1e-4);
    assert_int_equal(detail->bytes, 10880);
    assert_near(detail->memory_percent, 10.88, 1e-4);
    assert_false(detail->known & DETAIL_FLOPS);
    /* On gfx950 these counters do not tell the size of a read. */
    trace = open_workload(arena, "gfx950", kernels);
    assert_false(slice_detail(trace, trace->kernels.items[0])->known & DETAIL_BYTES);
    /* Without a recorded bandwidth, the data sheet's 5,300 GB/s is the peak. */
    const char *directory = harness_directory(arena);
    write_text(arena, directory, "pmc_perf.csv", kernels);
    write_text(arena, directory, "sysinfo.csv",
               "command,gpu_model,gpu_arch,cu_per_gpu,max_waves_per_cu,max_sclk,max_mclk\n"
               "./train,MI300X_A1,gfx942,304,32,2100,\n");
    trace = inspect_path(arena, directory);
    assert_near(slice_detail(trace, trace->kernels.items[0])->memory_percent, 100 * 10.88 / 5300, 1e-3);
}

#define OF_TYPE(type)                                                                                             \
    ",SQ_INSTS_VALU_ADD_" type ",SQ_INSTS_VALU_MUL_" type ",SQ_INSTS_VALU_TRANS_" type ",SQ_INSTS_VALU_FMA_" type \
    ",SQ_INSTS_VALU_MFMA_MOPS_" type

/* A kernel with 640 FLOPs in FP64 on the vector units, and 512 in bf16 for each count of the matrix cores. */
static double counted_peak(struct arena *arena, const char *matrix_count)
{
    const char *kernels = arena_format(
        arena,
        "Dispatch_ID,GPU_ID,Kernel_Name,Start_Timestamp,End_Timestamp,SQ_INSTS_VALU_MFMA_MOPS_BF16" OF_TYPE("F64")
            OF_TYPE("F32") OF_TYPE("F16") "\n0,2,f,5000,6000,%s,10,0,0,0,0,1,0,0,0,0,0,0,0,0,0\n",
        matrix_count);
    const struct trace *trace = open_workload(arena, "gfx942", kernels);
    return (double)slice_detail(trace, trace->kernels.items[0])->peak_gflops;
}

/* 10 cores at 1 GHz. */
static void a_kernel_has_the_peak_of_what_it_mostly_counted(struct arena *arena)
{
    assert_near(counted_peak(arena, "1"), 10 * 128, 0);
    assert_near(counted_peak(arena, "2"), 10 * 2048, 0);
}

static void the_long_layout_takes_the_lower_median_of_its_passes(struct arena *arena)
{
    const struct trace *trace =
        open_workload(arena, "gfx942",
                      "GPU_ID,Dispatch_ID,Kernel_Name,Start_Timestamp,End_Timestamp,Counter_Name,Counter_Value\n"
                      "0,1,f,13386742234691801,13386742234691808,A,1\n0,2,g,30,35,A,\n"
                      "0,1,f,100,190,A,1\n0,1,f,200,211,B,2\n0,1,f,300,320,C,1.25e-07\n");
    assert_string_equal(inspect_kernels(arena, trace), "f 0+11;g 11+5;");
    assert_contains(inspect_args(arena, trace, trace->kernels.items[0]), "A=1;B=2;C=1.25e-7;");
    assert_lacks(inspect_args(arena, trace, trace->kernels.items[1]), "A=");
}

static void times_of_nothing_but_zeros_are_no_times(struct arena *arena)
{
    const struct trace *unstamped = inspect_bytes(arena, BYTES(KERNELS "f,1,2,5000000001,5000000021\ng,2,2,0,0\n"));
    assert_string_equal(inspect_kernels(arena, unstamped), "f 0+20;");
    assert_contains(inspect_warning(unstamped, "missing_time"), "dropped");
    const struct trace *rounded = inspect_bytes(arena, BYTES(KERNELS "f,1,2,810970000000000,810970000000000\n"));
    assert_int_equal(rounded->facts.timing, TIMING_NONE);
    assert_contains(inspect_warning(rounded, "destroyed_times"), "spreadsheet");
}

static void the_hosts_of_a_pass_are_no_other_runs(struct arena *arena)
{
    const char *run = harness_directory(arena);
    write_text(arena, make_folder(arena, make_folder(arena, run, "pmc_1"), "nid7"), "9_counter_collection.csv",
               COUNTERS "f,1,2,9,A,1,100,130\n");
    write_text(arena, make_folder(arena, make_folder(arena, run, "pmc_2"), "nid7"), "10_counter_collection.csv",
               COUNTERS "f,1,2,10,B,2,500,530\n");
    const struct trace *trace = inspect_path(arena, run);
    assert_near(inspect_metric(trace, trace->kernels.items[0], "B"), 2, 0);
    assert_string_equal(inspect_warning(trace, "other_runs"), "");
}

static void a_total_row_or_a_cut_last_value_is_warned_of(struct arena *arena)
{
    const struct trace *summed = inspect_bytes(arena, BYTES(KERNELS "total,1,0,10,20\nb,2,0,30,40\nTotal,3,0,40,60\n"));
    assert_string_equal(inspect_kernels(arena, summed), "total 0+10;b 20+10;");
    assert_contains(inspect_warning(summed, "total_row"), "was dropped");
    const struct trace *unended = inspect_bytes(arena, BYTES(KERNELS "a,1,0,10,200\nb,2,0,30,400"));
    assert_string_equal(inspect_warning(unended, "maybe_cut_short"), "");
    const struct trace *cut = inspect_bytes(arena, BYTES(KERNELS "a,1,0,10,200\nb,2,0,30,40"));
    assert_contains(inspect_warning(cut, "maybe_cut_short"), "no line end");
    assert_contains(inspect_warning(inspect_bytes(arena, BYTES(KERNELS "a,1,0,10,20\n\"")), "cut_short"), "middle");
}

static void a_garbage_end_loses_only_its_kernel(struct arena *arena)
{
    const struct trace *trace =
        inspect_bytes(arena, BYTES(KERNELS "f,1,2,5000000001,5000000021\ng,2,2,5000000030,9000000000000000000\n"));
    assert_string_equal(inspect_kernels(arena, trace), "f 0+20;");
    assert_contains(inspect_warning(trace, "impossible_time"), "30 days");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(any_sibling_or_directory_opens_the_whole_run),
        TEST(a_file_saved_by_a_spreadsheet_reads_the_same),
        TEST(a_total_row_or_a_cut_last_value_is_warned_of),
        TEST(an_added_column_is_no_counter),
        TEST(destroyed_timestamps_give_no_time),
        TEST(bad_rows_are_dropped_with_a_warning),
        TEST(totals_are_kernels_only_when_they_are_of_kernels),
        TEST(agents_name_the_devices_and_their_memory),
        TEST(processes_that_never_met_are_warned_of),
        TEST(passes_are_joined_and_not_added),
        TEST(rocprofv2_tells_operations_by_name),
        TEST(a_workload_gives_throughput_from_its_counters),
        TEST(a_kernel_has_the_peak_of_what_it_mostly_counted),
        TEST(the_long_layout_takes_the_lower_median_of_its_passes),
        TEST(times_of_nothing_but_zeros_are_no_times),
        TEST(the_hosts_of_a_pass_are_no_other_runs),
        TEST(a_garbage_end_loses_only_its_kernel),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
