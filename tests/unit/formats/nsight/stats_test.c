/* The CSV files of nsys stats. All are synthetic. */
#include "tests/support/harness.h"
#include "tests/support/inspect.h"
#include "tests/support/listing.h"
#include "tests/support/sketch.h"

#define DATA "tests/data/nvidia/"
#define SUMMARY "Time (%),Total Time (ns),Instances,Avg (ns),Min (ns),Max (ns),"
#define LAUNCH "CorrId,GrdX,GrdY,GrdZ,BlkX,BlkY,BlkZ,Reg/Trd,"
#define PLACE "SrcMemKd,DstMemKd,Device,Ctx,Strm,Name\n"
#define TRACE(start, duration) start "," duration "," LAUNCH "StcSMem,DymSMem,Bytes,Thru(MB/s)," PLACE
#define KERNEL ",1,4,2,1,128,1,1,32,16,48,,,,,Example GPU (3),1,7,k\n"

/* "kind name count ns" */
static const char *totals_of(struct arena *arena, const struct trace *trace)
{
    const char *text = "";
    for (const struct total *total = trace->totals; total < trace->totals + trace->total_count; total++) {
        const char *kind = total->kind == KIND_KERNEL ? "kernel" : total->kind == KIND_COPY ? "copy" : "other";
        text = arena_format(arena, "%s%s %.12s %d %d;", text, kind, trace_text(trace, total->name), (int)total->count,
                            (int)(total->total_ps / 1000));
    }
    return text;
}

static void the_gpu_trace_is_a_timeline(struct arena *arena)
{
    const struct trace *trace = inspect_path(arena, DATA "decode_cuda_gpu_trace.csv");
    assert_string_equal(trace->facts.format, "nsys-csv");
    assert_int_equal(trace->warning_count, 0);
    assert_int_equal(trace->kernels.count, 4);
    assert_int_equal(trace->kind_counts[KIND_FILL], 2);
    const slice_id kernel = trace->kernels.items[0];
    assert_true(slice_start(trace, kernel) == 320000 && slice_duration(trace, kernel) == 2000000);
    assert_string_equal(inspect_place(arena, trace, kernel), "GPU 0/stream 7");
    assert_string_equal(trace_text(trace, trace->devices[0].name), "NVIDIA H100 80GB HBM3");
    assert_int_equal(slice_detail(trace, kernel)->known, DETAIL_GRID | DETAIL_BLOCK | DETAIL_REGISTERS);
    const struct detail *copy = slice_detail(trace, sketch_find(trace, "Memcpy HtoD (Pageable -> Device)"));
    assert_true(copy->bytes == 4194000 && copy->known & DETAIL_PAGEABLE && copy->direction == COPY_TO_DEVICE);
}

static void times_are_in_the_unit_of_their_column(struct arena *arena)
{
    static const struct {
        const char *text;
        const char *warnings;
    } files[] = {
        {TRACE("Start (ns)", "Duration (ns)") "1000000,2500" KERNEL "1004000,1000" KERNEL, ""},
        {TRACE("Start (us)", "Duration (us)") "1000.000,2.500" KERNEL "1004.000,1.000" KERNEL, ""},
        {TRACE("Start:ts_ns", "Duration:dur_ns") "1000000,2500" KERNEL "1004000,1000" KERNEL, ""},
        {TRACE("Start (ms)", "Duration (ms)") "1.0000,0.0025" KERNEL "1.0040,0.0010" KERNEL, "rounded_times"},
        {TRACE("Start(sec)", "Duration(nsec)") "0.001000,2500" KERNEL "0.001004,1000" KERNEL, "rounded_times"},
    };
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        const struct trace *trace = inspect_bytes(arena, bytes_of(files[i].text));
        assert_string_equal(inspect_kernels(arena, trace), "k 0+2500;k 4000+1000;");
        assert_string_equal(listing_warnings(arena, trace), files[i].warnings);
        assert_int_equal(trace->devices[0].number, 3);
        assert_int_equal(slice_detail(trace, trace->kernels.items[0])->shared_bytes, 64);
    }
}

static void times_that_are_lost_are_not_passed_off(struct arena *arena)
{
    const struct trace *trace =
        inspect_bytes(arena, BYTES(TRACE("Start (sec)", "Duration (sec)") "0.7926,0.0000" KERNEL));
    assert_contains(inspect_warning(trace, "destroyed_times"), "--timeunit");
    assert_contains(inspect_bytes_refusal(arena, BYTES(TRACE("Start (ns)", "Duration (ns)") "1.23457E+11,5" KERNEL)),
                    "spreadsheet");
    assert_contains(inspect_bytes_refusal(arena, BYTES(TRACE("Start (ns)", "Duration (min)") "1,5" KERNEL)),
                    "unit of time");
    trace = inspect_bytes(arena, BYTES(TRACE("Start (ns)", "Duration (ns)") "1,5" KERNEL "9,5,1,4"));
    assert_string_equal(listing_warnings(arena, trace), "cut_short");
}

static void copies_go_by_their_old_and_new_names(struct arena *arena)
{
    const struct trace *trace = inspect_bytes(
        arena,
        BYTES(TRACE("Start (ns)",
                    "Duration (ns)") "1,1" KERNEL "2,1,,,,,,,,,,,8,1,Device,Pinned,G (3),1,7,[CUDA memcpy DtoH]\n"
                                     "3,1,,,,,,,,,,,8,1,Device,Device,G (3),1,7,[CUDA memcpy Peer-to-Peer]\n"
                                     "4,1,,,,,,,,,,,8,1,,,G (3),,,[CUDA Unified Memory memcpy HtoD]\n"
                                     "5,1,,,,,,,,,,,8,1,,,G (3),,,[CUDA memcpy Unified Device-to-Host]\n"));
    assert_string_equal(listing_slices(arena, trace),
                        "k 0+1; Memcpy DtoH (Device -> Pinned) 1+1; Memcpy PtoP (Device -> Device) 2+1; "
                        "Unified Memory HtoD 3+1; Unified Memory DtoH 4+1");
}

static void summaries_are_totals(struct arena *arena)
{
    const struct trace *trace = inspect_path(arena, DATA "prefill_cuda_gpu_kern_sum.csv");
    assert_int_equal(trace->facts.timing, TIMING_NONE);
    assert_string_equal(totals_of(arena, trace), "kernel sm90_xmma_ge 40 80000000;kernel void at::nat 40 6000000;");
    trace = inspect_bytes(
        arena, BYTES("Time(%),Total Time (ns),Instances,Average,Minimum,Maximum,Name\n100.0,30,2,15.0,10,20,k\n"));
    assert_true(trace->totals[0].min_ns == 10 && trace->totals[0].max_ns == 20);
}

static void several_reports_count_the_same_work_once(struct arena *arena)
{
    const struct bytes reports = harness_read_file(arena, "tests/fuzz/inputs/nsys-stats-several-reports.csv");
    const struct trace *trace = inspect_bytes(arena, reports);
    assert_int_equal(trace->warning_count, 0);
    assert_string_equal(totals_of(arena, trace), "kernel scale<float, 2 3000;kernel scale<float, 1 1000;"
                                                 "other cudaLaunchKe 3 6000;copy [CUDA memcpy 1 700;");
    assert_int_equal(trace->details[trace->totals[0].detail].grid[1], 4);

    trace = inspect_bytes(arena, bytes_of(arena_format(arena, "%.*s%s", (int)reports.size, reports.data,
                                                       TRACE("Start (ns)", "Duration (ns)") "1,5" KERNEL)));
    assert_true(trace->total_count == 0 && trace->kernels.count == 1);

    trace = inspect_bytes(arena, BYTES(SUMMARY "Name\n100,30,2,15,10,20,k\n" SUMMARY "Name\n100,50,2,25,20,30,k\n"));
    assert_string_equal(totals_of(arena, trace), "kernel k 2 30;");
    assert_contains(inspect_warning(trace, "trailing_text"), "second table");
}

static void other_reports_are_refused_by_name(struct arena *arena)
{
    static const char *const files[][2] = {
        {SUMMARY "Style,Range\n100,30,2,15,10,20,PushPop,step\n", "nvtx_sum"},
        {SUMMARY "Source,Name\n100,30,2,15,10,20,p2p,MPI_Send\n", "mpi_event_sum"},
        {"Time (%),Total Time (ns),Count,Name\n100,30,2,Parallel\n", "openmp_sum"},
        {"Time (%),Total Time (ns),Count,Operation\n100,30,2,[CUDA memset]\n", "cuda_gpu_mem_time_sum"},
        {"Total (MB),Count,StdDev (MB),Operation\n1,2,0,[CUDA memset]\n", "cuda_gpu_mem_size_sum"},
        {"NVTX Range,TID,Kern Inst,Total Time (ns),Kernel Name\n:step,1,2,30,k\n", "nvtx_kern_sum"},
        {"Start (ns),Duration (ns),Name,Result,CorrID,Pid,Tid\n1,2,cuInit,0,2,5,6\n", "cuda_api_trace"},
    };
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        assert_contains(inspect_bytes_refusal(arena, bytes_of(files[i][0])), files[i][1]);
    }
    assert_contains(inspect_path_refusal(arena, DATA "warmup_cuda_api_sum.csv"), "host calls (cuda_api_sum");
    assert_contains(
        inspect_bytes_refusal(arena, BYTES(" Time (%)  Total Time (ns)  Instances  Name\n 100.0  30  2  k\n")),
        "--format csv");
}

static void its_files_do_not_hide_the_report_beside_them(struct arena *arena)
{
    const char *directory = harness_directory(arena);
    harness_write_file(arena, directory, "run.nsys-rep", harness_read_file(arena, DATA "graph-nodes-memory.nsys-rep"));
    harness_write_file(arena, directory, "run_cuda_api_sum.csv",
                       harness_read_file(arena, DATA "warmup_cuda_api_sum.csv"));
    harness_write_file(arena, directory, "run_cuda_gpu_trace.csv",
                       harness_read_file(arena, DATA "decode_cuda_gpu_trace.csv"));
    assert_string_equal(inspect_path(arena, directory)->facts.format, "nsys-rep");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(the_gpu_trace_is_a_timeline),
        TEST(times_are_in_the_unit_of_their_column),
        TEST(times_that_are_lost_are_not_passed_off),
        TEST(copies_go_by_their_old_and_new_names),
        TEST(summaries_are_totals),
        TEST(several_reports_count_the_same_work_once),
        TEST(other_reports_are_refused_by_name),
        TEST(its_files_do_not_hide_the_report_beside_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
