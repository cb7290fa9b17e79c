/* Each program is run twice: with its fault, and as a near miss that must not raise the finding. */
#include "tests/support/findings.h"

static void launch_slowly(struct simulation *simulation, bool faulty)
{
    for (int kernel = 0; kernel < 50; kernel++) {
        simulation_host(simulation, "dispatch", MICROSECONDS(46));
        simulation_launch(simulation, SIMULATED_GEMM, MICROSECONDS(faulty ? 20 : 49));
    }
}

static void host_bound_launching(struct arena *arena)
{
    assert_int_equal(expect(arena, launch_slowly, "host_bound", "49 gaps"), 49 * MICROSECONDS(30));
}

/* The host spends 5 ms in `name` in each step. In the near miss the device has enough queued to hide it. */
static void pause_in(struct simulation *simulation, const char *name, bool faulty)
{
    for (int step = 0; step < 5; step++) {
        const slice_id marker = simulation_begin_step(simulation);
        simulation_host(simulation, name, MILLISECONDS(5));
        simulation_launch(simulation, SIMULATED_GEMM, MILLISECONDS(faulty ? 2 : 5));
        simulation_end(simulation, marker);
    }
}

static void load_data(struct simulation *simulation, bool faulty)
{
    pause_in(simulation, "enumerate(DataLoader)#_SingleProcessDataLoaderIter.__next__", faulty);
}

static void tokenize(struct simulation *simulation, bool faulty)
{
    pause_in(simulation, "tokenize", faulty);
}

static void allocate(struct simulation *simulation, bool faulty)
{
    pause_in(simulation, "cudaMalloc", faulty);
}

static void collect_garbage(struct simulation *simulation, bool faulty)
{
    pause_in(simulation, "Python GC", faulty);
}

static void compile_each_step(struct simulation *simulation, bool faulty)
{
    pause_in(simulation, "backend_compile", faulty);
}

static void stalls_are_named_by_what_the_host_did(struct arena *arena)
{
    const int64_t idle = 4 * (MILLISECONDS(3) + SIMULATED_LAUNCH_NS);
    assert_int_equal(expect(arena, load_data, "input_stalls", "DataLoader"), idle);
    assert_int_equal(expect(arena, tokenize, "host_work", "tokenize"), idle);
    assert_int_equal(expect(arena, allocate, "allocation_stalls", "cudaMalloc"), idle);
    assert_int_equal(expect(arena, collect_garbage, "garbage_collection", "Python GC"), idle);
    assert_int_equal(expect(arena, compile_each_step, "recompilation", "backend_compile"), idle);
}

static void load_data_without_device(struct simulation *simulation, bool faulty)
{
    for (int step = 0; step < 3; step++) {
        const slice_id marker = simulation_begin_step(simulation);
        simulation_host(simulation, "DataLoader.__next__", MICROSECONDS(faulty ? 5000 : 200));
        simulation_host(simulation, "forward", MILLISECONDS(10));
        simulation_end(simulation, marker);
    }
}

static void input_stalls_on_a_cpu(struct arena *arena)
{
    assert_int_equal(expect(arena, load_data_without_device, "input_stalls", "DataLoader"), MILLISECONDS(15));
}

static void compile_in_one_step(struct simulation *simulation, bool faulty)
{
    for (int step = 0; step < 3; step++) {
        const slice_id marker = simulation_begin_step(simulation);
        simulation_launch(simulation, SIMULATED_GEMM, MILLISECONDS(1));
        if (step == (faulty ? 1 : 0)) {
            simulation_host(simulation, "backend_compile", MILLISECONDS(50));
        }
        simulation_launch(simulation, SIMULATED_GEMM, MILLISECONDS(1));
        simulation_synchronize(simulation);
        simulation_end(simulation, marker);
    }
}

static void compile_first(struct simulation *simulation, bool faulty)
{
    compile_in_one_step(simulation, !faulty);
}

static void compiling_in_the_first_step_is_warm_up(struct arena *arena)
{
    expect(arena, compile_in_one_step, "recompilation", "50.0 ms");
    expect(arena, compile_first, "compilation", "backend_compile");
}

static void load_a_kernel(struct simulation *simulation, bool faulty)
{
    simulation_launch(simulation, SIMULATED_GEMM, MICROSECONDS(100));
    simulation_queue(simulation,
                     (struct simulated_work){"new", MICROSECONDS(100), .launch_ns = MICROSECONDS(faulty ? 9000 : 290)});
}

static void slow_launch_calls(struct arena *arena)
{
    assert_int_equal(expect(arena, load_a_kernel, "slow_launch_calls", "cudaLaunchKernel"), MICROSECONDS(8900));
}

static void launch_graphs(struct simulation *simulation, bool faulty)
{
    for (int step = 0; step < 4; step++) {
        simulation_queue(simulation, (struct simulated_work){SIMULATED_GEMM, MILLISECONDS(3), .call = "cudaGraphLaunch",
                                                             .launch_ns = MILLISECONDS(1)});
        if (faulty) {
            simulation_synchronize(simulation);
        }
    }
}

static void slow_graph_launches(struct arena *arena)
{
    assert_int_equal(expect(arena, launch_graphs, "slow_graph_launches", "3 gaps"), 3 * MICROSECONDS(1001));
}

static void work_without_a_name(struct simulation *simulation, bool faulty)
{
    simulation_launch(simulation, SIMULATED_GEMM, MILLISECONDS(1));
    for (int op = 0; op < 100; op++) {
        simulation_host(simulation, "small op", MICROSECONDS(faulty ? 40 : 60));
        simulation->host_now += MICROSECONDS(faulty ? 60 : 40);
    }
    simulation_launch(simulation, SIMULATED_GEMM, MILLISECONDS(1));
}

static void unnamed_host_work(struct arena *arena)
{
    assert_int_equal(expect(arena, work_without_a_name, "unnamed_host_work", "1 gap"), MICROSECONDS(9004));
}

/* In the near miss the call is as slow every time. */
static void create_streams(struct simulation *simulation, bool faulty)
{
    for (int round = 0; round < 3; round++) {
        simulation_launch(simulation, SIMULATED_GEMM, MILLISECONDS(1));
        simulation_call(simulation, "cudaStreamCreate", faulty && round > 0 ? MICROSECONDS(2) : MILLISECONDS(50));
    }
}

static void capture_a_graph(struct simulation *simulation, bool faulty)
{
    simulation_launch(simulation, SIMULATED_GEMM, MICROSECONDS(1));
    simulation_host(simulation, "forward", MILLISECONDS(50));
    simulation_call(simulation, faulty ? "cudaStreamEndCapture" : "cudaStreamIsCapturing", MICROSECONDS(5));
    simulation_launch(simulation, SIMULATED_GEMM, MILLISECONDS(1));
}

/* In the near miss the kernel before the slow call was launched at once. */
static void time_a_first_kernel(struct simulation *simulation, bool faulty)
{
    simulation_call(simulation, "cudaEventElapsedTime", MICROSECONDS(2));
    simulation_launch(simulation, SIMULATED_GEMM, MICROSECONDS(1));
    simulation_call(simulation, "cudaStreamCreate", faulty ? MILLISECONDS(3) : MICROSECONDS(2));
    simulation_launch(simulation, SIMULATED_GEMM, MICROSECONDS(1));
    simulation_call(simulation, "cudaEventElapsedTime", MILLISECONDS(50));
    simulation_launch(simulation, SIMULATED_GEMM, MILLISECONDS(1));
}

static void a_run_that_was_not_warmed_up(struct arena *arena)
{
    assert_int_equal(expect(arena, create_streams, "cold_start", "cudaStreamCreate"), MICROSECONDS(49004));
    expect(arena, capture_a_graph, "cold_start", "forward");
    expect(arena, time_a_first_kernel, "cold_start", "in cudaEventElapsedTime");
}

static void read_results(struct simulation *simulation, bool faulty)
{
    for (int round = 0; round < 10; round++) {
        simulation_launch(simulation, SIMULATED_GEMM, MILLISECONDS(2));
        simulation_synchronize(simulation);
        simulation_host(simulation, "log", MICROSECONDS(faulty ? 500 : 30));
    }
}

static void synchronization_stalls(struct arena *arena)
{
    assert_int_equal(expect(arena, read_results, "synchronization_stalls", "cudaDeviceSynchronize"),
                     9 * MICROSECONDS(505));
}

static void pause_unrecorded(struct simulation *simulation, bool faulty)
{
    for (int kernel = 0; kernel < 3; kernel++) {
        simulation_queue(simulation, (struct simulated_work){SIMULATED_GEMM, MILLISECONDS(5), .unlaunched = true});
        simulation->stream_free[0] += MICROSECONDS(faulty ? 2000 : 100);
    }
}

static void idle_time_without_a_host(struct arena *arena)
{
    assert_int_equal(expect(arena, pause_unrecorded, "unexplained_idle", "2 gaps"), MILLISECONDS(4));
}

static void launch_tiny_kernels(struct simulation *simulation, bool faulty)
{
    simulation_launch(simulation, SIMULATED_GEMM, MILLISECONDS(2));
    for (int kernel = 0; kernel < 200; kernel++) {
        simulation->stream_free[0] += MICROSECONDS(1);
        simulation_launch(simulation, "small", MICROSECONDS(faulty ? 2 : 5));
    }
}

static void tiny_kernels(struct arena *arena)
{
    assert_int_equal(expect(arena, launch_tiny_kernels, "tiny_kernels", "200 run in a row"), MICROSECONDS(600));
}

static void communicate(struct simulation *simulation, bool faulty)
{
    simulation_launch(simulation, SIMULATED_GEMM, MILLISECONDS(10));
    simulation_queue(simulation,
                     (struct simulated_work){SIMULATED_ALL_REDUCE, MILLISECONDS(faulty ? 14 : 10), .stream = 1});
}

static void exposed_communication(struct arena *arena)
{
    assert_int_equal(expect(arena, communicate, "exposed_communication", "4.00 ms"),
                     MILLISECONDS(4) + SIMULATED_LAUNCH_NS);
}

static void copy_then_compute(struct simulation *simulation, uint32_t known, int64_t bytes, uint32_t stream)
{
    const struct detail detail = {.known = DETAIL_BYTES | known, .bytes = bytes, .direction = COPY_TO_DEVICE};
    simulation_queue(simulation, (struct simulated_work){"Memcpy HtoD", MILLISECONDS(2), KIND_COPY, stream, detail});
    simulation_launch(simulation, SIMULATED_GEMM, MILLISECONDS(10));
}

static void copy_pageable(struct simulation *simulation, bool faulty)
{
    copy_then_compute(simulation, faulty ? DETAIL_PAGEABLE : 0, 20 << 20, 0);
}

static void copy_slowly(struct simulation *simulation, bool faulty)
{
    copy_then_compute(simulation, 0, faulty ? 4 << 20 : 9 << 20, 0);
}

static void copy_in_line(struct simulation *simulation, bool faulty)
{
    copy_then_compute(simulation, 0, 40 << 20, faulty ? 0 : 1);
}

static void copies(struct arena *arena)
{
    assert_int_equal(expect(arena, copy_pageable, "pageable_copies", "20.0 MiB"), MILLISECONDS(2));
    assert_int_equal(expect(arena, copy_slowly, "slow_copies", "2.10 GB/s"), MILLISECONDS(2));
    assert_int_equal(expect(arena, copy_in_line, "exposed_copies", "40.0 MiB"), MILLISECONDS(2));
}

static void stream_memory(struct simulation *simulation, bool faulty)
{
    *builder_device_properties(simulation->builder, simulation->device) =
        (struct device_properties){.peak_gflops = 1e5, .peak_hbm_bytes = 1e12};
    struct op_cost *cost = &simulation_run_op(simulation, "fusion.1", "loop fusion", MILLISECONDS(1))->cost;
    cost->flops = cost->model_flops = 1e6;
    cost->bytes = cost->hbm_bytes = faulty ? 7e7 : 3.5e8;
}

static void measure_counters(struct simulation *simulation, bool faulty)
{
    const struct detail detail = {.known = DETAIL_MEMORY_PERCENT | DETAIL_COMPUTE_PERCENT,
                                  .memory_percent = 14,
                                  .compute_percent = faulty ? 5 : 80};
    simulation_queue(simulation, (struct simulated_work){"stencil", MILLISECONDS(1), .detail = detail});
}

static void memory_bound_ops_far_from_the_roofline(struct arena *arena)
{
    assert_int_equal(expect_on(arena, DEVICE_TPU, stream_memory, "far_from_roofline", "fusion.1"), MICROSECONDS(900));
    assert_int_equal(expect(arena, measure_counters, "far_from_roofline", "stencil"), MICROSECONDS(800));
}

static void multiply_in_fp32(struct simulation *simulation, bool faulty)
{
    simulation_launch(simulation, faulty ? "ampere_sgemm_128x64_nn" : SIMULATED_GEMM, MILLISECONDS(4));
}

static void multiply_in_fp32_on_an_old_gpu(struct simulation *simulation, bool faulty)
{
    builder_device_properties(simulation->builder, simulation->device)->compute_major = faulty ? 7 : 6;
    multiply_in_fp32(simulation, true);
}

static void accumulate_in_fp32(struct simulation *simulation, bool faulty)
{
    simulation_launch(
        simulation, faulty ? "void moe_gemm<float, float, 128>(int)" : "void moe_gemm<unsigned short, float, 128>(int)",
        MILLISECONDS(4));
}

static void multiply_without_tensor_cores(struct simulation *simulation, bool faulty)
{
    simulation_launch(simulation, faulty ? "cutlass_80_simt_hgemm_128x128_8x2_nn_align1" : SIMULATED_GEMM,
                      MILLISECONDS(4));
}

static void gemm_precision(struct arena *arena)
{
    assert_int_equal(expect(arena, multiply_in_fp32, "fp32_gemms", "4.00 ms"), MILLISECONDS(2));
    expect(arena, multiply_in_fp32_on_an_old_gpu, "fp32_gemms", "4.00 ms");
    expect(arena, accumulate_in_fp32, "fp32_gemms", "4.00 ms");
    expect(arena, multiply_without_tensor_cores, "off_tensor_cores", "4.00 ms");
}

static void multiply_odd_shapes(struct simulation *simulation, bool faulty)
{
    const struct detail detail = {
        .shapes = simulation_string(simulation, faulty ? "[[144,512],[512,4096]]" : "[[160,512],[512,4096]]"),
        .types = simulation_string(simulation, "c10::BFloat16,c10::BFloat16"),
    };
    const slice_id op = simulation_begin(simulation, KIND_FRAMEWORK_OP, "aten::mm", detail);
    simulation_launch(simulation, SIMULATED_GEMM, MILLISECONDS(4));
    simulation->host_now += MICROSECONDS(1);
    simulation_end(simulation, op);
}

static void multiply_odd_layouts(struct simulation *simulation, bool faulty)
{
    const string_id shape = simulation_string(simulation, faulty ? "bf16[1024,160]{1,0:T(8,128)(2,1)}"
                                                                 : "bf16[1024,160]{0,1:T(8,128)(2,1)}");
    simulation_run_op(simulation, "convolution.1", "convolution", MILLISECONDS(8))->shape = shape;
}

static void tile_padding(struct arena *arena)
{
    assert_int_equal(expect(arena, multiply_odd_shapes, "tile_padding", "144×4096"), MILLISECONDS(1));
    assert_int_equal(expect_on(arena, DEVICE_TPU, multiply_odd_layouts, "tile_padding", "8×128"), MILLISECONDS(3));
}

static void run_chains(struct simulation *simulation, const char *kernel, int length)
{
    for (int layer = 0; layer < 4; layer++) {
        simulation_launch(simulation, SIMULATED_GEMM, MILLISECONDS(2));
        for (int link = 0; link < length; link++) {
            simulation_launch(simulation, kernel, MICROSECONDS(300));
        }
    }
}

static void chain_three(struct simulation *simulation, bool faulty)
{
    run_chains(simulation, ADD_KERNEL, faulty ? 3 : 2);
}

static void chain_uncompiled(struct simulation *simulation, bool faulty)
{
    run_chains(simulation, faulty ? ADD_KERNEL : "triton_poi_fused_add_mul_0", 3);
}

static void elementwise_chains(struct arena *arena)
{
    assert_int_equal(expect(arena, chain_three, "elementwise_chains", "4 chains"), 4 * MICROSECONDS(600));
    expect(arena, chain_uncompiled, "elementwise_chains", "12 kernels");
}

static void attend_with(struct simulation *simulation, const char *op, const char *softmax)
{
    for (int layer = 0; layer < 3; layer++) {
        const slice_id product = simulation_begin(simulation, KIND_FRAMEWORK_OP, op, (struct detail){0});
        simulation_launch(simulation, SIMULATED_GEMM, MILLISECONDS(1));
        simulation->host_now += MICROSECONDS(1);
        simulation_end(simulation, product);
        simulation_launch(simulation, ADD_KERNEL, MICROSECONDS(300));
        simulation_launch(simulation, softmax, MICROSECONDS(700));
        simulation_launch(simulation, SIMULATED_GEMM, MILLISECONDS(1));
    }
}

static void attend_or_route(struct simulation *simulation, bool faulty)
{
    attend_with(simulation, faulty ? "aten::bmm" : "aten::mm", "softmax_warp_forward");
}

static void attend_or_classify(struct simulation *simulation, bool faulty)
{
    attend_with(simulation, "aten::bmm", faulty ? "cunn_SoftMaxForward" : "log_softmax_kernel");
}

static void unfused_attention(struct arena *arena)
{
    assert_int_equal(expect(arena, attend_or_route, "unfused_attention", "9.00 ms in 3 runs"), MILLISECONDS(3));
    expect(arena, attend_or_classify, "unfused_attention", "3 runs");
}

static void cast_much(struct simulation *simulation, bool faulty)
{
    simulation_launch(simulation, SIMULATED_GEMM, MILLISECONDS(faulty ? 8 : 20));
    simulation_launch(simulation, "bfloat16_copy_kernel", MILLISECONDS(2));
}

static void copy_or_fill_a_cache(struct simulation *simulation, bool faulty)
{
    simulation_launch(simulation, SIMULATED_GEMM, MILLISECONDS(8));
    simulation_launch(simulation, faulty ? "CatArrayBatchedCopy" : "reshape_and_cache_kernel", MILLISECONDS(2));
}

static void change_layouts(struct simulation *simulation, bool faulty)
{
    simulation_launch(simulation, "batched_transpose_32x32_half", MILLISECONDS(1));
    simulation_launch(simulation, faulty ? "igemm_fwd_gtcx_nhwc_fp16" : SIMULATED_GEMM, MILLISECONDS(8));
}

static void kernels_that_only_move_data(struct arena *arena)
{
    assert_int_equal(expect(arena, cast_much, "copy_kernels", "20.0% of kernel time"), MILLISECONDS(2));
    expect(arena, copy_or_fill_a_cache, "copy_kernels", "CatArrayBatchedCopy");
    assert_int_equal(expect(arena, change_layouts, "layout_changes", "batched_transpose"), MILLISECONDS(1));
}

/* In the near miss the program prefetches, so the same pages move, but not on demand. */
static void touch_managed_memory(struct simulation *simulation, bool faulty)
{
    const struct detail detail = {.known = DETAIL_BYTES | (faulty ? DETAIL_ON_DEMAND : 0), .bytes = 1 << 20};
    simulation_launch(simulation, "stencil", MILLISECONDS(10));
    simulation_queue(simulation, (struct simulated_work){"Unified Memory HtoD", MILLISECONDS(2), KIND_COPY, 1, detail,
                                                         .unlaunched = true});
    simulation_launch(simulation, "stencil", MILLISECONDS(1));
}

static void page_faults(struct arena *arena)
{
    assert_int_equal(expect(arena, touch_managed_memory, "page_faults", "stencil takes 10.0 ms"), MILLISECONDS(9));
}

static void rematerialize_ops(struct simulation *simulation, bool faulty)
{
    simulation_run_op(simulation, "fusion.1", "loop fusion", MILLISECONDS(10));
    simulation_run_op(simulation, "fusion.1.remat", "loop fusion", MICROSECONDS(faulty ? 2000 : 200));
}

static void run_checkpoint(struct simulation *simulation, bool faulty)
{
    const slice_id checkpoint =
        simulation_begin(simulation, KIND_FRAMEWORK_OP, "CheckpointFunctionBackward", (struct detail){0});
    simulation_launch(simulation, SIMULATED_GEMM, MICROSECONDS(faulty ? 2000 : 100));
    const slice_id backward = simulation_begin(simulation, KIND_FRAMEWORK_OP,
                                               "autograd::engine::evaluate_function: MmBackward0", (struct detail){0});
    simulation_launch(simulation, SIMULATED_GEMM, MILLISECONDS(4));
    simulation->host_now += MICROSECONDS(1);
    simulation_end(simulation, backward);
    simulation_end(simulation, checkpoint);
}

static void rematerialization(struct arena *arena)
{
    assert_int_equal(expect_on(arena, DEVICE_TPU, rematerialize_ops, "rematerialization", "2.00 ms"), MILLISECONDS(2));
    assert_int_equal(expect(arena, run_checkpoint, "rematerialization", "2.00 ms"), MILLISECONDS(2));
}

static void use_memory(struct simulation *simulation, enum memory_action action, int64_t mebibytes)
{
    const uint32_t pool = builder_pool(simulation->builder, simulation_string(simulation, "GPU 0"));
    builder_pool_facts(simulation->builder, pool)->on_device = true;
    builder_pool_facts(simulation->builder, pool)->capacity_bytes = INT64_C(1000) << 20;
    const struct memory_input event = {.time = simulation->host_now + 1,
                                       .action = action,
                                       .bytes = 1 << 20,
                                       .in_use_bytes = mebibytes << 20,
                                       .reserved_bytes = UNKNOWN,
                                       .track = NO_INDEX};
    builder_add_memory_event(simulation->builder, pool, &event);
}

static void fill_memory(struct simulation *simulation, bool faulty)
{
    use_memory(simulation, MEMORY_ALLOCATE, faulty ? 950 : 890);
}

static void fill_memory_for_a_cache(struct simulation *simulation, bool faulty)
{
    simulation_host(simulation, faulty ? "train.py(3): main" : "vllm/worker.py(3): execute_model", MILLISECONDS(1));
    fill_memory(simulation, true);
}

static void exhaust_memory(struct simulation *simulation, bool faulty)
{
    use_memory(simulation, MEMORY_ALLOCATE, 500);
    use_memory(simulation, faulty ? MEMORY_OUT_OF_MEMORY : MEMORY_ALLOCATE, 500);
}

static void leak(struct simulation *simulation, bool faulty)
{
    for (int step = 0; step < 5; step++) {
        const slice_id marker = simulation_begin_step(simulation);
        use_memory(simulation, MEMORY_ALLOCATE, 100 + 10 * (faulty || step < 3 ? step : 3));
        simulation_host(simulation, "forward", MILLISECONDS(1));
        simulation_end(simulation, marker);
    }
}

static void memory_at_risk(struct arena *arena)
{
    assert_int_equal(expect(arena, fill_memory, "memory_near_capacity", "950 MiB"), UNKNOWN);
    expect(arena, fill_memory_for_a_cache, "memory_near_capacity", "950 MiB");
    assert_int_equal(expect(arena, exhaust_memory, "out_of_memory", "500 MiB"), UNKNOWN);
    assert_int_equal(expect(arena, leak, "memory_growth", "from 100 MiB to 140 MiB"), UNKNOWN);
}

static void run_steps(struct simulation *simulation, int slow_step, int64_t slow_ns)
{
    for (int step = 0; step < 6; step++) {
        const slice_id marker = simulation_begin_step(simulation);
        simulation_launch(simulation, SIMULATED_GEMM, step == slow_step ? slow_ns : MILLISECONDS(10));
        simulation_synchronize(simulation);
        simulation_end(simulation, marker);
    }
}

static void slow_one_step(struct simulation *simulation, bool faulty)
{
    run_steps(simulation, 3, MICROSECONDS(faulty ? 15000 : 11900));
}

static void slow_an_inner_step(struct simulation *simulation, bool faulty)
{
    run_steps(simulation, faulty ? 1 : 0, MILLISECONDS(30));
}

static void outlier_steps(struct arena *arena)
{
    assert_int_equal(expect(arena, slow_one_step, "outlier_step", "5.00 ms more compute"), MILLISECONDS(5));
    expect(arena, slow_an_inner_step, "outlier_step", "Step 1 ");
}

/* Work before and after the steps, far from them, and a flush of the profiler in between. */
static void run_healthily(struct simulation *simulation, bool faulty)
{
    (void)faulty;
    simulation_launch(simulation, "warm_up", MILLISECONDS(1));
    simulation_host(simulation, "start", MILLISECONDS(500));
    run_steps(simulation, 0, MILLISECONDS(10));
    simulation_host(simulation, "Buffer Flush", MILLISECONDS(100));
    run_steps(simulation, 0, MILLISECONDS(10));
    simulation_host(simulation, "stop", MILLISECONDS(500));
    simulation_launch(simulation, "clean_up", MILLISECONDS(1));
}

static void a_healthy_program_is_not_blamed_for_the_profiler(struct arena *arena)
{
    assert_int_equal(findings_of(arena, DEVICE_GPU, run_healthily, false)->row_count, 0);
}

static void have_three_faults(struct simulation *simulation, bool faulty)
{
    (void)faulty;
    simulation_launch(simulation, "ampere_sgemm_128x64_nn", MILLISECONDS(4));
    simulation_launch(simulation, SIMULATED_ALL_REDUCE, MILLISECONDS(20));
    copy_then_compute(simulation, DETAIL_PAGEABLE, 1 << 20, 0);
    copy_then_compute(simulation, DETAIL_PAGEABLE, 1 << 20, 0);
}

static void findings_are_ranked_by_their_saving(struct arena *arena)
{
    static const char *const expected[][2] = {
        {"exposed_communication", "HIGH"}, {"pageable_copies", "MEDIUM"}, {"fp32_gemms", "LOW"}};
    const struct table *findings = findings_of(arena, DEVICE_GPU, have_three_faults, true);
    assert_int_equal(findings->row_count, COUNT_OF(expected));
    for (size_t row = 0; row < COUNT_OF(expected); row++) {
        assert_string_equal(reporting_cell(findings, "code", row).text, expected[row][0]);
        assert_string_equal(reporting_cell(findings, "severity", row).text, expected[row][1]);
    }
}

/* The device still runs three chains of an earlier pass when the host begins the step, which has five. */
static void begin_behind_earlier_work(struct simulation *simulation, bool faulty)
{
    slice_id marker = NO_INDEX;
    for (int chain = 0; chain < (faulty ? 8 : 3) + 1; chain++) {
        marker = chain == 3 ? simulation_begin_step(simulation) : marker;
        for (int kernel = 0; kernel < 4 && chain < (faulty ? 8 : 3); kernel++) {
            simulation_launch(simulation, ADD_KERNEL, MILLISECONDS(1));
        }
        simulation_launch(simulation, SIMULATED_GEMM, MILLISECONDS(1));
    }
    simulation_end(simulation, marker);
}

static void work_from_before_the_first_step_is_not_counted_in_it(struct arena *arena)
{
    const struct table *findings = findings_of(arena, DEVICE_GPU, begin_behind_earlier_work, true);
    assert_contains(text_of(findings, "elementwise_chains", "evidence"), "20.0 ms in 5 chains");
    assert_string_equal(findings->title, "Findings within the steps (26.0 ms of 41.0 ms)");
    findings = findings_of(arena, DEVICE_GPU, begin_behind_earlier_work, false);
    assert_string_equal(findings->title, "Findings in and outside the steps");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(host_bound_launching),
        TEST(stalls_are_named_by_what_the_host_did),
        TEST(input_stalls_on_a_cpu),
        TEST(compiling_in_the_first_step_is_warm_up),
        TEST(slow_launch_calls),
        TEST(slow_graph_launches),
        TEST(unnamed_host_work),
        TEST(a_run_that_was_not_warmed_up),
        TEST(unfused_attention),
        TEST(kernels_that_only_move_data),
        TEST(page_faults),
        TEST(synchronization_stalls),
        TEST(idle_time_without_a_host),
        TEST(tiny_kernels),
        TEST(exposed_communication),
        TEST(copies),
        TEST(memory_bound_ops_far_from_the_roofline),
        TEST(gemm_precision),
        TEST(tile_padding),
        TEST(elementwise_chains),
        TEST(work_from_before_the_first_step_is_not_counted_in_it),
        TEST(rematerialization),
        TEST(memory_at_risk),
        TEST(outlier_steps),
        TEST(a_healthy_program_is_not_blamed_for_the_profiler),
        TEST(findings_are_ranked_by_their_saving),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
