/* Synthetic XSpaces, each for one rule. Offsets and durations are picoseconds. */
#include "base/vector.h"
#include "formats/open.h"
#include "store/args.h"
#include "store/slice.h"
#include "tests/support/harness.h"
#include "tests/support/inspect.h"
#include "tests/support/listing.h"
#include "tests/support/proto_text.h"

#define PLANE(name, content) "1{2:'" name "' " content "}"
#define LINE(id, name, events) "3{1:" #id " 2:'" name "' " events "}"
#define EVENT(metadata, offset, duration, stats) "4{1:" #metadata " 2:" #offset " 3:" #duration " " stats "}"
#define STAT(id, value) "4{1:" #id " " value "}"
#define EVENT_NAME(id, name, rest) "4{1:" #id " 2{2:'" name "' " rest "}}"
#define STAT_NAME(id, name) "5{1:" #id " 2{2:'" name "'}}"

static const struct trace *open_text(struct arena *arena, const char *text)
{
    return open_trace_bytes(arena, proto_from_text(arena, text), "synthetic.xplane.pb", NULL);
}

static slice_id find_slice(const struct trace *trace, const char *name, uint32_t skip)
{
    for (slice_id slice = 0; slice < trace->slice_count; slice++) {
        if (strcmp(trace_text(trace, slice_name(trace, slice)), name) == 0 && skip-- == 0) {
            return slice;
        }
    }
    fail_msg("no slice named %s", name);
    return NO_INDEX;
}

static void append_arg(void *context, struct bytes key, struct bytes value)
{
    buffer_format(context, "%.*s=%.*s;", (int)key.size, key.data, (int)value.size, value.data);
}

static const char *args_of(struct arena *arena, const struct trace *trace, slice_id slice)
{
    struct buffer text = {.arena = arena};
    args_visit(args_reader_create(arena, trace), slice, &(struct args_visitor){append_arg, &text});
    return buffer_text(&text);
}

static bool warns(const struct trace *trace, const char *code)
{
    for (uint32_t i = 0; i < trace->warning_count; i++) {
        if (strcmp(trace->warnings[i].code, code) == 0) {
            return true;
        }
    }
    return false;
}

/* clang-format off */
static const char tpu_profile[] = PLANE("/device:TPU:3",
    LINE(3, "XLA Ops",
        EVENT(2, 2000, 3000, STAT(1, "3:502000") STAT(2, "3:3100") STAT(9, "4:310"))
        EVENT(1, 1000, 9000, STAT(1, "3:501000") STAT(2, "3:9250"))
        EVENT(3, 20000, 75, STAT(1, "3:520000") STAT(2, "3:75") STAT(4, "4:77"))
        EVENT(2, 20075, 3000, STAT(1, "3:520075") STAT(2, "3:2925"))
        EVENT(5, 30000, 1000, ""))
    LINE(2, "XLA Modules", EVENT(4, 0, 40000, ""))
    LINE(4, "Async XLA Ops", EVENT(2, 0, 90000, ""))
    EVENT_NAME(1, "%while.1 = while()", "4:'while.1' 5{1:3 4:-1}")
    EVENT_NAME(2, "%fusion.2 = fusion()", "4:'fusion.2' 5{1:3 4:-1} 5{1:4 4:600} 5{1:5 4:90} 5{1:6 7:20}"
                                          "5{1:7 6{1{1:1 2:1 3:30} 1{1:2 2:1 3:10} 1{1:1 2:3 3:50}}}")
    EVENT_NAME(3, "kernel", "5{1:3 4:-1} 5{1:6 5:'custom-call'} 5{1:4 4:0} 5{1:5 4:0}")
    EVENT_NAME(4, "jit_f(18446744073709551615)", "")
    EVENT_NAME(5, "no op", "5{1:8 4:0}")
    STAT_NAME(1, "device_offset_ps") STAT_NAME(2, "device_duration_ps") STAT_NAME(3, "program_id")
    STAT_NAME(4, "flops") STAT_NAME(5, "bytes_accessed") STAT_NAME(6, "hlo_category")
    STAT_NAME(7, "memory_access_breakdown") STAT_NAME(8, "symbol_id") STAT_NAME(9, "dma_stall_duration_ps")
    STAT_NAME(10, "peak_teraflops_per_second") STAT_NAME(20, "loop fusion") "6{1:10 2:197.0}");

#define GPU_FACTS(vendor, major, minor) \
    STAT_NAME(20, "device_vendor") STAT_NAME(21, "compute_cap_major") STAT_NAME(22, "compute_cap_minor") \
    STAT_NAME(23, "core_count") STAT_NAME(24, "clock_rate") \
    "6{1:20 5:'" vendor "'} 6{1:21 4:" #major "} 6{1:22 4:" #minor "} 6{1:23 4:100} 6{1:24 4:1500000}"

#define ONE_KERNEL LINE(1, "Stream #1", EVENT(1, 0, 1000, "")) EVENT_NAME(1, "k", "")

/* Step 7 hands its work to another thread, which launches it during step 8. */
static const char gpu_profile[] = PLANE("/device:GPU:0",
    LINE(5, "Stream #5(Compute)",
        EVENT(1, 160000, 1000, STAT(1, "4:9") STAT(2, "5:'while::conv.1'") STAT(3, "5:' regs:2191500840 static_shared:3 grid:4,2,1 block:64,1,1 occ_pct:0'"))
        EVENT(2, 162000, 1000, STAT(2, "5:'conv.1'") STAT(3, "5:'regs:32 static_shared:16 dynamic_shared:8 occ_pct:50'"))
        EVENT(1, 164000, 1000, STAT(2, "5:'conv.1'") STAT(3, "5:' regs:2191500840 static_shared:3 grid:4,2,1 block:64,1,1 occ_pct:0'"))
        EVENT(3, 166000, 4000, STAT(4, "5:'kind_src:pageable kind_dst:device size:4096'")))
    LINE(-559038733, "XLA Ops", EVENT(1, 160000, 5000, STAT(2, "5:'conv.1'")))
    EVENT_NAME(1, "prepare", "") EVENT_NAME(2, "multiply", "") EVENT_NAME(3, "MemcpyH2D", "")
    STAT_NAME(1, "correlation_id") STAT_NAME(2, "hlo_op") STAT_NAME(3, "kernel_details") STAT_NAME(4, "memcpy_details"))
    PLANE("/host:CPU",
    LINE(1, "worker", EVENT(5, 150000, 2000, STAT(6, "4:9") STAT(7, "5:'conv.1'"))
                      EVENT(4, 140000, 20000, STAT(4, "4:-2") STAT(5, "4:5")))
    LINE(2, "python", EVENT(1, 0, 100000, STAT(1, "4:7")) EVENT(1, 100000, 100000, STAT(1, "4:8"))
                      EVENT(6, 1000, 50000, "") EVENT(2, 2000, 40000, "") EVENT(7, 2500, 100, "")
                      EVENT(3, 3000, 1000, STAT(2, "3:18446744073709551614") STAT(3, "4:5")) EVENT(8, 60000, 1000, ""))
    EVENT_NAME(1, "train", "") EVENT_NAME(2, "PjitFunction(f)", "") EVENT_NAME(3, "Execute", "")
    EVENT_NAME(4, "Scheduled", "") EVENT_NAME(5, "cuLaunchKernel", "") EVENT_NAME(6, "forward", "")
    EVENT_NAME(7, "$a.py:1 f", "") EVENT_NAME(8, "dense/MatMul:MatMul", "4:'MatMul'")
    STAT_NAME(1, "step_num") STAT_NAME(2, "_p") STAT_NAME(3, "_pt") STAT_NAME(4, "_c") STAT_NAME(5, "_ct")
    STAT_NAME(6, "correlation_id") STAT_NAME(7, "hlo_op"))
    PLANE("Task Environment", STAT_NAME(1, "profile_start_time") STAT_NAME(2, "command_line_args")
                              "6{1:1 3:1700000000000000000} 6{1:2 5:'must-never-be-shown'}");

#define ALLOCATOR(heap, stack, free) \
    STAT(1, "4:2") STAT(2, "4:" #heap) STAT(3, "4:" #stack) STAT(4, "4:" #free) STAT(5, "4:0") STAT(6, "4:9000")

/* The second line starts later, though its offset is smaller. */
static const char memory_profile[] = PLANE("/host:CPU",
    LINE(1, "a", "3:100 " EVENT(1, 5000, 0, ALLOCATOR(300, 500, 200) STAT(7, "5:'dummy'") STAT(8, "4:14")))
    LINE(2, "b", "3:200 " EVENT(2, 1000, 0, ALLOCATOR(100, 0, 950)))
    EVENT_NAME(1, "MemoryAllocation", "") EVENT_NAME(2, "MemoryDeallocation", "")
    STAT_NAME(1, "index_on_host") STAT_NAME(2, "bytes_allocated") STAT_NAME(3, "bytes_reserved")
    STAT_NAME(4, "bytes_available") STAT_NAME(5, "fragmentation") STAT_NAME(6, "peak_bytes_in_use")
    STAT_NAME(7, "tf_op") STAT_NAME(8, "data_type"));

#define CPU_OP(marker_offset) PLANE("/host:CPU", \
    LINE(1, "pool", EVENT(1, 0, 10000, STAT(1, "5:'dot.1'") STAT(2, "4:1") STAT(4, "4:2")) \
                    EVENT(2, marker_offset, 100, STAT(3, "4:1"))) \
    EVENT_NAME(1, "dot.1", "") EVENT_NAME(2, "end: dot.1", "") \
    STAT_NAME(1, "hlo_op") STAT_NAME(2, "_p") STAT_NAME(3, "_c") STAT_NAME(4, "device_ordinal"))

/* Both calls return at once, and both runs come after the last step. */
static const char queued_runs[] = PLANE("/host:CPU",
    LINE(1, "python", EVENT(1, 0, 5000, STAT(1, "4:1")) EVENT(2, 1000, 1000, "")
                      EVENT(1, 5000, 5000, STAT(1, "4:2")) EVENT(2, 6000, 1000, ""))
    LINE(2, "pool", EVENT(3, 20000, 9000, STAT(2, "5:'dot.1'") STAT(3, "4:-77"))
                    EVENT(3, 30000, 9000, STAT(2, "5:'dot.1'") STAT(3, "4:12")))
    EVENT_NAME(1, "train", "") EVENT_NAME(2, "CommonPjRtLoadedExecutable::ExecuteHelperOnSingleDevice", "")
    EVENT_NAME(3, "dot.1", "") STAT_NAME(1, "step_num") STAT_NAME(2, "hlo_op") STAT_NAME(3, "run_id"));
/* clang-format on */

static void tpu_ops_are_timed_by_the_device_clock(struct arena *arena)
{
    const struct trace *trace = open_text(arena, tpu_profile);
    const slice_id loop = find_slice(trace, "while.1", 0);
    assert_int_equal(trace->hlo_op_count, 3);
    assert_int_equal(trace->kind_counts[KIND_HLO_OP], 4);
    assert_int_equal(trace->kind_counts[KIND_TRANSFER], 1);
    assert_int_equal(slice_op_total_ps(trace, loop), 9250);
    assert_int_equal(slice_op_self_ps(trace, loop), 9250 - 3100);
    assert_int_equal(trace->facts.op_device_time_ps, 523000 - 501000);
    assert_int_equal(slice_launch(trace, loop), find_slice(trace, "jit_f(18446744073709551615)", 0));
    assert_int_equal(trace->devices[0].number, 3);
    assert_near(trace->devices[0].properties.peak_gflops, 197000, 0);
    /* The op of 75 ps starts in the same nanosecond as the next, and both are work. */
    assert_int_equal(trace->devices[0].work.count, 3);
}

static void tpu_ops_have_their_stated_costs(struct arena *arena)
{
    const struct trace *trace = open_text(arena, tpu_profile);
    const slice_id fusion = find_slice(trace, "fusion.2", 0);
    const struct hlo_op *op = &trace->hlo_ops[slice_hlo_op(trace, fusion)];
    assert_string_equal(trace_text(trace, op->program), "18446744073709551615");
    assert_string_equal(trace_text(trace, op->module_name), "jit_f");
    assert_string_equal(trace_text(trace, op->category), "loop fusion");
    assert_string_equal(trace_text(trace, op->text), "%fusion.2 = fusion()");
    assert_true(op->cost.flops == 600 && op->cost.model_flops == 600 && op->cost.bytes == 90);
    assert_true(op->cost.hbm_bytes == 40 && op->cost.vmem_read_bytes == 50 && !op->cost.estimated);
    assert_int_equal(slice_detail(trace, fusion)->dma_stall_ps, 310);
    assert_contains(args_of(arena, trace, fusion), "program_id=18446744073709551615;flops=600;");
    assert_contains(args_of(arena, trace, fusion), "=HBM read 30, HBM write 10, VMEM read 50;long_name=%fusion.2");

    const slice_id kernel = find_slice(trace, "kernel", 0);
    assert_true(isnan(trace->hlo_ops[slice_hlo_op(trace, kernel)].cost.bytes));
    assert_contains(args_of(arena, trace, kernel), "flops=77;");
    assert_lacks(args_of(arena, trace, kernel), "flops=0;");
}

static void stream_events_are_kernels_and_copies(struct arena *arena)
{
    const struct trace *trace = open_text(arena, gpu_profile);
    const struct detail *garbage = slice_detail(trace, trace->kernels.items[0]);
    const struct detail *sound = slice_detail(trace, trace->kernels.items[1]);
    const struct detail *copy = slice_detail(trace, find_slice(trace, "MemcpyH2D", 0));
    assert_int_equal(trace->kernels.count, 3);
    assert_int_equal(garbage->known, DETAIL_GRID | DETAIL_BLOCK | DETAIL_HLO_OP);
    assert_true(garbage->grid[1] == 2 && garbage->block[0] == 64);
    assert_true(sound->registers == 32 && sound->shared_bytes == 24 && sound->occupancy_percent == 50);
    assert_true(copy->bytes == 4096 && copy->direction == COPY_TO_DEVICE && (copy->known & DETAIL_PAGEABLE));
    assert_int_equal(trace->facts.op_device_time_ps, 10000);
}

static void further_kernels_continue_the_run_of_their_op(struct arena *arena)
{
    const struct trace *trace = open_text(arena, gpu_profile);
    assert_int_equal(trace->hlo_op_count, 1);
    assert_int_equal(trace->kind_counts[KIND_HLO_OP], 0);
    for (size_t i = 0; i < trace->kernels.count; i++) {
        assert_int_equal((slice_detail(trace, trace->kernels.items[i])->known & DETAIL_CONTINUES_RUN) != 0, i == 1);
    }
}

static void work_belongs_to_the_step_that_handed_it_over(struct arena *arena)
{
    const struct trace *trace = open_text(arena, gpu_profile);
    const slice_id kernel = trace->kernels.items[0];
    assert_int_equal(slice_launch(trace, kernel), find_slice(trace, "cuLaunchKernel", 0));
    assert_int_equal(trace->steps[slice_step(trace, kernel)].number, 7);
    assert_int_equal(slice_flow_partner(trace, find_slice(trace, "Execute", 0)), find_slice(trace, "Scheduled", 0));
}

static void host_events_have_kinds_and_no_plumbing(struct arena *arena)
{
    const struct trace *trace = open_text(arena, gpu_profile);
    assert_int_equal(slice_kind(trace, find_slice(trace, "forward", 0)), KIND_ANNOTATION);
    assert_int_equal(slice_kind(trace, find_slice(trace, "Execute", 0)), KIND_OTHER);
    assert_int_equal(slice_kind(trace, find_slice(trace, "$a.py:1 f", 0)), KIND_FUNCTION);
    assert_int_equal(slice_kind(trace, find_slice(trace, "MatMul", 0)), KIND_FRAMEWORK_OP);
    assert_string_equal(args_of(arena, trace, find_slice(trace, "Execute", 0)), "");
    assert_int_equal(trace->facts.clock_base_ns, 1700000000000000000);
    assert_int_equal(strings_find(trace->strings, BYTES("must-never-be-shown")), NO_INDEX);
}

static double peak_gflops(struct arena *arena, const char *facts)
{
    return open_text(arena, arena_format(arena, PLANE("/device:GPU:0", ONE_KERNEL "%s"), facts))
        ->devices[0]
        .properties.peak_gflops;
}

/* 100 cores at 1.5 GHz. */
static void gpu_peaks_follow_from_the_capability(struct arena *arena)
{
    assert_near(peak_gflops(arena, GPU_FACTS("Nvidia", 9, 0)), 150 * 4096, 1e-6);
    assert_near(peak_gflops(arena, GPU_FACTS("Nvidia", 12, 0)), 0, 0);
    assert_near(peak_gflops(arena, GPU_FACTS("AMD", 9, 4)), 150 * 2048, 1e-6);
    assert_near(peak_gflops(arena, GPU_FACTS("AMD", 11, 0)), 0, 0);
}

static double peak_bytes(struct arena *arena, const char *facts, const char *recorded)
{
    const char *text =
        arena_format(arena, PLANE("/device:GPU:0", ONE_KERNEL "%s" STAT_NAME(25, "memory_bandwidth") "6{1:25 4:%s}"),
                     facts, recorded);
    return open_text(arena, text)->devices[0].properties.peak_hbm_bytes;
}

static void only_a_halved_bandwidth_is_doubled(struct arena *arena)
{
    assert_near(peak_bytes(arena, GPU_FACTS("AMD", 9, 4), "2662000000000"), 5324e9, 0);
    assert_near(peak_bytes(arena, GPU_FACTS("AMD", 9, 5), "4096000000000"), 8192e9, 0);
    assert_near(peak_bytes(arena, GPU_FACTS("AMD", 9, 4), "5300000000000"), 5300e9, 0);
    assert_near(peak_bytes(arena, GPU_FACTS("AMD", 9, 0), "1638000000000"), 1638e9, 0);
}

static void allocators_give_their_own_totals(struct arena *arena)
{
    const struct trace *trace = open_text(arena, memory_profile);
    const struct memory_pool *pool = &trace->pools[0];
    assert_string_equal(trace_text(trace, pool->facts.name), "TPU 2");
    assert_true(pool->facts.on_device);
    assert_int_equal(pool->peak_bytes, 800);
    assert_int_equal(pool->peak_event, 0);
    assert_int_equal(pool->facts.capacity_bytes, 1000);
    assert_int_equal(pool->facts.lifetime_peak_bytes, 9000);
    assert_int_equal(pool->states[0].stack_bytes, 500);
    assert_int_equal(trace->sites[pool->events[0].site].op, 0);
    assert_string_equal(trace_text(trace, trace->sites[pool->events[0].site].type), "bfloat16");
}

static void cpu_ops_that_finish_after_their_event_are_warned_of(struct arena *arena)
{
    const struct trace *whole = open_text(arena, CPU_OP(9000));
    assert_int_equal(whole->warning_count, 0);
    assert_true(whole->devices[0].kind == DEVICE_CPU && whole->devices[0].number == 2);
    assert_true(warns(open_text(arena, CPU_OP(90000)), "ops_finish_later"));
}

static void cpu_runs_belong_to_the_step_that_queued_them(struct arena *arena)
{
    const struct trace *trace = open_text(arena, queued_runs);
    assert_int_equal(trace->steps[slice_step(trace, trace->kernels.items[0])].number, 1);
    assert_int_equal(trace->steps[slice_step(trace, trace->kernels.items[1])].number, 2);
}

static void bad_events_are_counted_and_the_rest_is_kept(struct arena *arena)
{
    const struct trace *trace = open_text(
        arena,
        PLANE("/host:CPU",
              LINE(1, "t", EVENT(9, 0, 1000, "") "4:'\x0f'" EVENT(9, 5, -1, ""))) "3:'buffers were full' 3:'twice'");
    assert_int_equal(trace->slice_count, 1);
    assert_true(warns(trace, "unnamed_event") && warns(trace, "damaged") && warns(trace, "negative_duration"));
    assert_contains(trace->warnings[0].message, "buffers were full; twice");
}

static void a_plane_of_totals_has_no_timeline(struct arena *arena)
{
    const struct trace *trace =
        open_text(arena, PLANE("/device:TPU:0", LINE(1, "XLA Ops", "4{1:1 3:9000 5:3}") EVENT_NAME(1, "op", "")));
    assert_int_equal(trace->facts.timing, TIMING_NONE);
    assert_true(trace->total_count == 1 && trace->totals[0].count == 3 && trace->totals[0].self_ps == 9000);
}

static void a_line_longer_than_the_window_is_read_whole(struct arena *arena)
{
    enum { EVENTS = 40000 };
    struct buffer events = {.arena = arena};
    for (int i = 0; i < EVENTS; i++) {
        buffer_format(&events, "4{1:1 2:%d000 3:1000}", 2 * i);
    }
    const struct trace *trace =
        open_text(arena, arena_format(arena, PLANE("/device:GPU:0", "3{%s 2:'Stream #1'}" EVENT_NAME(1, "k", "")),
                                      buffer_text(&events)));
    assert_int_equal(trace->kernels.count, EVENTS);
    assert_int_equal(trace->span.end, 2 * EVENTS - 1);
}

static void is_recognised_whatever_comes_first(struct arena *arena)
{
    const char *const plane = PLANE("Host Threads", LINE(1, "main", EVENT(1, 0, 5000, "")) EVENT_NAME(1, "f", ""));
    assert_int_equal(open_text(arena, plane)->slice_count, 1);
    assert_true(warns(open_text(arena, arena_format(arena, "4:'host' 2:'no CUPTI' %s", plane)), "profiler_error"));
    assert_contains(inspect_bytes_refusal(arena, proto_from_text(arena, "2:'no CUPTI' 4:'host'")),
                    "nothing but this: no CUPTI");
}

/* clang-format off */
#define TWO_RUNS(duration) EVENT(1, 0, duration, "") EVENT(1, 100000, duration, "")
#define SPARSE_CORE(number) PLANE("/device:TPU:0 SparseCore " #number, \
    LINE(1, "Sparse Core Ops", TWO_RUNS(10000)) LINE(2, "Sparse Core Steps", TWO_RUNS(10000)) EVENT_NAME(1, "gather", ""))
#define TENSOR_CORE PLANE("/device:TPU:0", LINE(1, "XLA Ops", TWO_RUNS(100000)) LINE(2, "Steps", TWO_RUNS(100000)) \
    EVENT_NAME(1, "fusion", "") STAT_NAME(10, "peak_teraflops_per_second") "6{1:10 2:197.0}")
#define PLAIN(plane, line) PLANE(plane, LINE(1, line, TWO_RUNS(10)) EVENT_NAME(1, "k", ""))
/* clang-format on */

static void sparse_cores_are_part_of_their_tpu(struct arena *arena)
{
    const struct trace *trace = open_text(arena, SPARSE_CORE(1) TENSOR_CORE SPARSE_CORE(0));
    assert_int_equal(trace->device_count, 1);
    assert_near(trace->devices[0].properties.peak_gflops, 197000, 0);
    assert_string_equal(listing_tracks(arena, trace),
                        "TPU 0/XLA Ops; TPU 0/Steps; TPU 0/SC0 Ops (SparseCore); "
                        "TPU 0/SC0 Steps (SparseCore); TPU 0/SC1 Ops (SparseCore); TPU 0/SC1 Steps (SparseCore)");
    assert_int_equal(trace->kind_counts[KIND_HLO_OP], 6);
    assert_int_equal(trace->step_count, 2);
    assert_int_equal(trace->facts.op_device_time_ps, 240000);
}

static void a_device_that_is_not_understood_is_named(struct arena *arena)
{
    static const char *const profiles[][2] = {
        {PLAIN("/device:XPU:0", "Stream #1"), "/device:XPU:0"},
        {TENSOR_CORE PLAIN("/device:CUSTOM:0", "Queue"), "/device:CUSTOM:0"},
        {PLAIN("/device:GPU:0", "Queue 1"), "/device:GPU:0"},
        {PLAIN("Example NPU", "Core 0"), "Example NPU"},
    };
    for (size_t i = 0; i < COUNT_OF(profiles); i++) {
        assert_contains(inspect_warning(open_text(arena, profiles[i][0]), "unknown_device"), profiles[i][1]);
    }
    assert_int_equal(
        open_text(arena, TENSOR_CORE PLAIN("/device:CUSTOM:Megascale Trace", "x") PLAIN("/device:TPU:1", "_counters_"))
            ->warning_count,
        0);
    assert_int_equal(open_text(arena, PLAIN("/host:CPU", "main") PLAIN("/host:tfstreamz", "x"))->warning_count, 0);
    /* Its launches are no ops of the CPU. */
    assert_int_equal(open_text(arena, PLAIN("/device:XPU:0", "x") CPU_OP(9000))->hlo_op_count, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(tpu_ops_are_timed_by_the_device_clock),
        TEST(tpu_ops_have_their_stated_costs),
        TEST(stream_events_are_kernels_and_copies),
        TEST(further_kernels_continue_the_run_of_their_op),
        TEST(work_belongs_to_the_step_that_handed_it_over),
        TEST(host_events_have_kinds_and_no_plumbing),
        TEST(gpu_peaks_follow_from_the_capability),
        TEST(only_a_halved_bandwidth_is_doubled),
        TEST(allocators_give_their_own_totals),
        TEST(cpu_ops_that_finish_after_their_event_are_warned_of),
        TEST(cpu_runs_belong_to_the_step_that_queued_them),
        TEST(bad_events_are_counted_and_the_rest_is_kept),
        TEST(a_plane_of_totals_has_no_timeline),
        TEST(a_line_longer_than_the_window_is_read_whole),
        TEST(is_recognised_whatever_comes_first),
        TEST(sparse_cores_are_part_of_their_tpu),
        TEST(a_device_that_is_not_understood_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
