#include "base/vector.h"
#include "tests/support/harness.h"
#include "tests/support/inspect.h"
#include "tests/support/packing.h"
#include "tests/support/proto_text.h"

static const char metric_names[] =
    "4{1:'gpu__time_duration.sum' 1:'sm__throughput.avg.pct_of_peak_sustained_elapsed'"
    " 1:'gpu__compute_memory_throughput.avg.pct_of_peak_sustained_elapsed'"
    " 1:'sm__warps_active.avg.pct_of_peak_sustained_active' 1:'launch__registers_per_thread'"
    " 1:'device__attribute_display_name' 1:'breakdown:x' 1:'lts__t_sector_hit_rate.pct' 1:'dram__bytes.sum.per_second'"
    " 1:'smsp__cycles_elapsed.avg.per_second' 1:'sm__pipe_tensor_cycles_active.avg.pct_of_peak_sustained_elapsed'"
    " 1:'smsp__sass_thread_inst_executed_op_fadd_pred_on.sum.per_cycle_elapsed'"
    " 1:'smsp__sass_thread_inst_executed_op_fmul_pred_on.sum.per_cycle_elapsed'"
    " 1:'smsp__sass_thread_inst_executed_op_ffma_pred_on.sum.per_cycle_elapsed'"
    " 1:'smsp__sass_thread_inst_executed_op_dadd_pred_on.sum.per_cycle_elapsed'"
    " 1:'smsp__sass_thread_inst_executed_op_dmul_pred_on.sum.per_cycle_elapsed'"
    " 1:'smsp__sass_thread_inst_executed_op_dfma_pred_on.sum.per_cycle_elapsed'"
    " 1:'launch__grid_size' 1:'smsp__pcsamp_warps_issue_stalled_wait'"
    " 1:'smsp__pcsamp_warps_issue_stalled_wait_not_issued' 1:'smsp__pcsamp_warps_issue_stalled_barrier'"
    " 1:'sm__sass_thread_inst_executed_op_ffma_pred_on.sum.peak_sustained'"
    " 1:'sm__sass_thread_inst_executed_op_dfma_pred_on.sum.peak_sustained' 1:'sm__cycles_elapsed.avg.per_second'}";

/* 2 µs at 1 GHz with 1 + 2 + 2 × 3 + 2 × 5 = 19 operations in a cycle. */
#define RESULT                                                                                                   \
    "6:'scale' 7:'scale(float *)' 10{1:4 2:2 3:1} 11{1:128 2:1 3:1} 23:7 13{1:0 2{3:2000.0}} 13{1:1 2{3:40.0}}"  \
    " 13{1:2 2{3:60.0}} 13{1:3 2{3:50.0}} 13{1:4 2{5:32}} 13{1:5 2{1:'Example GPU'}} 13{1:6 2{1:'list'}}"        \
    " 13{1:7 2{3:12.5}} 13{1:8 2{3:3000000000.0}} 13{1:9 2{3:1000000000.0}} 13{1:11 2{3:1.0}} 13{1:12 2{3:2.0}}" \
    " 13{1:13 2{3:3.0}} 13{1:14 2{3:0.0}} 13{1:15 2{3:0.0}} 13{1:16 2{3:5.0}} 19{2:'Bottleneck' 3{1{1{1:'Memory.'}}}}"

static void append_frame(struct buffer *file, const char *text)
{
    const struct bytes message = proto_from_text(file->arena, text);
    const uint32_t size = (uint32_t)message.size;
    buffer_append(file, (struct bytes){(const char *)&size, sizeof(size)});
    buffer_append(file, message);
}

static struct bytes make_report(struct arena *arena, const char *first, const char *second)
{
    struct buffer payload = {.arena = arena};
    append_frame(&payload, "1:'source text'");
    append_frame(&payload, first);
    append_frame(&payload, second);
    struct buffer file = {.arena = arena};
    buffer_append(&file, BYTES("NVR\0"));
    append_frame(&file, "1:7");
    append_frame(&file, metric_names);
    append_frame(&file, arena_format(arena, "1:1 2:2 5:%zu", payload.size));
    buffer_append(&file, buffer_bytes(&payload));
    return buffer_bytes(&file);
}

static void assert_has_the_headline_metrics(struct arena *arena, const struct trace *trace)
{
    const slice_id kernel = trace->kernels.items[0];
    const struct detail *detail = slice_detail(trace, kernel);
    assert_int_equal(trace->facts.timing, TIMING_DURATIONS);
    assert_int_equal(trace->warning_count, 0);
    assert_contains(inspect_kernels(arena, trace), "scale(float *) 0+2000;");
    assert_string_equal(inspect_place(arena, trace, kernel), "GPU 0/stream 7");
    assert_true(detail->compute_percent == 40 && detail->memory_percent == 60 && detail->occupancy_percent == 50);
    assert_int_equal(detail->bytes, 6000);
    assert_near(inspect_metric(trace, kernel, "l2_hit_percent"), 12.5, 0);
    assert_contains(inspect_args(arena, trace, kernel), "grid=[4, 2, 1];block=[128, 1, 1];registers per thread=32;");
    assert_contains(inspect_args(arena, trace, kernel), "lts__t_sector_hit_rate.pct=12.5;");
}

static void a_report_gives_launches_with_their_metrics(struct arena *arena)
{
    const struct trace *trace =
        inspect_bytes(arena, packing_zstd(arena, make_report(arena, RESULT, RESULT " 13{1:10 2{3:30.0}}")));
    assert_has_the_headline_metrics(arena, trace);
    assert_string_equal(trace_text(trace, trace->devices[0].name), "Example GPU");
    assert_near(slice_detail(trace, trace->kernels.items[0])->flops, 38000, 1e-6);
    assert_contains(inspect_args(arena, trace, trace->kernels.items[0]), "rule: Bottleneck=Memory.;");
    assert_lacks(inspect_args(arena, trace, trace->kernels.items[0]), "breakdown");
    /* The instruction counts miss what tensor cores did. */
    assert_false(slice_detail(trace, trace->kernels.items[1])->known & DETAIL_FLOPS);
}

#define PEAKS " 13{1:21 2{3:64.0}} 13{1:22 2{3:32.0}} 13{1:23 2{3:1000000000.0}}"

/* Of its 19 operations in a cycle, 10 are FP64. The second launch has two more in FP32. */
static void a_launch_has_the_peak_of_what_it_mostly_counted(struct arena *arena)
{
    const struct trace *trace =
        inspect_bytes(arena, make_report(arena, RESULT PEAKS, RESULT PEAKS " 13{1:11 2{3:3.0}}"));
    assert_near(slice_detail(trace, trace->kernels.items[0])->peak_gflops, 2 * 32, 0);
    assert_near(slice_detail(trace, trace->kernels.items[1])->peak_gflops, 2 * 64, 0);
}

static void names_may_come_late_and_values_twice(struct arena *arena)
{
    const struct trace *trace = inspect_path(arena, "tests/data/nvidia/late-names-nan.ncu-rep");
    assert_int_equal(trace->kernels.count, 3);
    assert_contains(inspect_kernels(arena, trace), "fused_add 0+");
    assert_contains(inspect_kernels(arena, trace), "+20480;");
}

static void a_missing_duration_is_unknown(struct arena *arena)
{
    const struct trace *trace = inspect_bytes(arena, make_report(arena, "6:'b'", "6:'a'"));
    assert_int_equal(trace->facts.timing, TIMING_NONE);
    assert_string_equal(inspect_name(trace, trace->kernels.items[0]), "b");
    assert_true(slice_has_flag(trace, trace->kernels.items[1], SLICE_NO_DURATION));
    assert_contains(inspect_warning(trace, "no_duration"), "gpu__time_duration.sum");
}

static void a_cut_report_keeps_its_whole_launches(struct arena *arena)
{
    const struct bytes report = make_report(arena, RESULT, RESULT);
    const struct trace *trace = inspect_bytes(arena, (struct bytes){report.data, report.size - 1});
    assert_int_equal(trace->kernels.count, 1);
    assert_contains(inspect_warning(trace, "cut_short"), "cut short");
    assert_contains(inspect_bytes_refusal(arena, (struct bytes){report.data, 40}), "cut short");
}

#define CSV_HEADER \
    "==PROF== Connected\n\"ID\",\"Process ID\",\"Kernel Name\",\"Stream\",\"Block Size\",\"Grid Size\",\"Device\","
#define CSV_LAUNCH "\"0\",\"5\",\"scale(float *)\",\"7\",\"(128, 1, 1)\",\"(4, 2, 1)\",\"0\","

static void both_csv_pages_give_the_same_in_base_units(struct arena *arena)
{
    static const char *const rows[] = {
        "Duration,us,2",           "Compute (SM) Throughput,%,40",
        "Memory Throughput,%,60",  "Memory Throughput,Mbyte/s,\"3,000\"",
        "Achieved Occupancy,%,50", "Registers Per Thread,register/thread,32",
        "L2 Hit Rate,%,12.5",
    };
    struct buffer details = {.arena = arena};
    buffer_append_text(&details, CSV_HEADER "Metric Name,Metric Unit,Metric Value,Rule Name\n");
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        buffer_format(&details, CSV_LAUNCH "%s\n", rows[i]);
    }
    assert_has_the_headline_metrics(arena, inspect_bytes(arena, buffer_bytes(&details)));
    assert_has_the_headline_metrics(
        arena,
        inspect_bytes(
            arena, BYTES(CSV_HEADER
                         "gpu__time_duration.sum,sm__throughput.avg.pct_of_peak_sustained_elapsed,"
                         "gpu__compute_memory_throughput.avg.pct_of_peak_sustained_elapsed,dram__bytes.sum.per_second,"
                         "sm__warps_active.avg.pct_of_peak_sustained_active,launch__registers_per_thread,"
                         "lts__t_sector_hit_rate.pct\n,,,,,,,msecond,%,%,Gbyte/second,%,register/thread,%\n" CSV_LAUNCH
                         "0.002,40,60,3,50,32,12.5\n")));
}

static const char *args_of_first(struct arena *arena, const char *result)
{
    const struct trace *trace = inspect_bytes(arena, make_report(arena, result, RESULT));
    return inspect_args(arena, trace, trace->kernels.items[0]);
}

static void a_grid_in_threads_is_counted_in_blocks(struct arena *arena)
{
    assert_contains(args_of_first(arena, "6:'a' 10{1:640 2:4 3:1} 11{1:64 2:2 3:1} 13{1:17 2{5:20}}"),
                    "grid=[10, 2, 1];");
    assert_contains(args_of_first(arena, "6:'a' 10{1:640 2:4 3:1} 11{1:64 2:2 3:1} 13{1:17 2{5:2560}}"),
                    "grid=[640, 4, 1];");
}

static void samples_of_2020_are_the_sum_of_their_stalls(struct arena *arena)
{
    assert_contains(args_of_first(arena, "6:'a' 13{1:18 3{1{5:32} 2{5:3}} 3{1{5:16} 2{5:1}}} 13{1:19 3{1{5:32} 2{5:2}}}"
                                         " 13{1:20 3{1{5:32} 2{5:4}}}"),
                    "samples=0x10 1\n0x20 7\n;");
}

static void advice_keeps_its_text_and_speedup_and_no_traceback(struct arena *arena)
{
    const char *args =
        args_of_first(arena, "6:'a' 19{2:'R' 3{1{1{1:'See @section:X:Here@ or @url:a guide:https://x.example@, a@b.'}"
                             " 10{1:1 2:12.5}} 1{1{1:'Traceback' 2:3}} 1{1{1:'More.'}}}}");
    assert_contains(args, "rule: R=See Here or a guide, a@b.;unit speedup: R=12.5;rule: R #2=More.;");
    assert_lacks(args, "Traceback");
}

/* A string in place of a message: "zx" starts a field whose 120 bytes are not there. */
static void a_damaged_section_costs_only_itself(struct arena *arena)
{
    static const char *const sections[] = {"13:'zx'", "13{1:7 2:'zx'}", "19:'zx'", "19{2:'R' 3{1{1:'zx'}}}",
                                           "13{1:18 3:'zx'}"};
    for (size_t i = 0; i < COUNT_OF(sections); i++) {
        const struct trace *trace =
            inspect_bytes(arena, make_report(arena, arena_format(arena, "%s " RESULT, sections[i]), RESULT));
        assert_int_equal(trace->warning_count, 1);
        assert_contains(inspect_warning(trace, "damaged_section"), "left out");
        assert_contains(inspect_kernels(arena, trace), "scale(float *) 0+2000;");
        assert_contains(inspect_args(arena, trace, trace->kernels.items[0]), "rule: Bottleneck=Memory.;");
    }
}

static void a_summary_gives_totals_and_makes_up_no_launch(struct arena *arena)
{
    const struct trace *trace =
        inspect_bytes(arena, BYTES("Process ID,Kernel Name,Block Size,Grid Size,Device,Invocations,Metric Name,Metric "
                                   "Unit,Minimum,Maximum,Average\n"
                                   "5,scale,\"(64, 1, 1)\",\"(8, 1, 1)\",0,3,Duration,us,1.5,6.0,3.0\n"
                                   "5,scale,\"(64, 1, 1)\",\"(8, 1, 1)\",0,3,SOL SM,%,30.0,50.0,40.0\n"
                                   "5,scale,\"(64, 1, 1)\",\"(9, 1, 1)\",0,1,Duration,ms,1.0,1.0,1.0\n"
                                   "Total,,,,,7,,,,,\n"));
    assert_int_equal(trace->kernels.count, 0);
    assert_int_equal(trace->total_count, 2);
    const struct total *total = &trace->totals[0];
    assert_true(total->count == 3 && total->total_ps == 9000000 && total->min_ns == 1500 && total->max_ns == 6000);
    assert_true(trace->details[total->detail].compute_percent == 40);
    const struct trace *cut = inspect_bytes(
        arena,
        BYTES("Process ID,Kernel Name,Invocations,Metric Name,Metric Unit,Average\n5,a,2,Duration,us,3\n5,scal"));
    assert_int_equal(cut->total_count, 1);
    assert_contains(inspect_warning(cut, "cut_short"), "middle of a row");
}

static void counts_are_grouped_by_points_beside_fractions_with_points(struct arena *arena)
{
    const struct trace *trace =
        inspect_bytes(arena, BYTES("ID,Process ID,Kernel Name,Stream,gpu__time_duration.sum,lts__t_sector_hit_rate.pct,"
                                   "dram__bytes.sum,launch__registers_per_thread\n"
                                   ",,,,ms,%,byte,\n0,1,f,7,1.250,75.893911,98.442,32\n"));
    const struct detail *detail = slice_detail(trace, trace->kernels.items[0]);
    assert_string_equal(inspect_kernels(arena, trace), "f 0+1250000;");
    assert_int_equal(detail->bytes, 98442);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(counts_are_grouped_by_points_beside_fractions_with_points),
        TEST(a_report_gives_launches_with_their_metrics),
        TEST(a_launch_has_the_peak_of_what_it_mostly_counted),
        TEST(names_may_come_late_and_values_twice),
        TEST(a_missing_duration_is_unknown),
        TEST(a_cut_report_keeps_its_whole_launches),
        TEST(both_csv_pages_give_the_same_in_base_units),
        TEST(a_grid_in_threads_is_counted_in_blocks),
        TEST(samples_of_2020_are_the_sum_of_their_stalls),
        TEST(advice_keeps_its_text_and_speedup_and_no_traceback),
        TEST(a_damaged_section_costs_only_itself),
        TEST(a_summary_gives_totals_and_makes_up_no_launch),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
