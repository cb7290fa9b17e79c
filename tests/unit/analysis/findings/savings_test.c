/* What findings would save, how that ranks them, and the advice that fits a program. */
#include "names/setup.h"
#include "tests/support/findings.h"

#define FP32_GEMM "ampere_sgemm_128x64_nn"
#define LOADER "enumerate(DataLoader)#_SingleProcessDataLoaderIter.__next__"

static void train(struct simulation *simulation, int steps, int64_t loading_ns, int64_t gemm_ns, bool waits)
{
    for (int step = 0; step < steps; step++) {
        const slice_id marker = simulation_begin_step(simulation);
        simulation_host(simulation, LOADER, loading_ns);
        simulation_launch(simulation, FP32_GEMM, gemm_ns);
        if (waits) {
            simulation_synchronize(simulation);
        }
        simulation_end(simulation, marker);
    }
}

static void load_beside_the_device(struct simulation *simulation, bool waits)
{
    train(simulation, 8, MILLISECONDS(10), MILLISECONDS(7), waits);
}

static void a_saving_is_what_a_step_gains(struct arena *arena)
{
    const struct table *in_turn = findings_of(arena, DEVICE_GPU, load_beside_the_device, true);
    assert_near((double)saving_of(in_turn, "input_stalls"), 10e6, 2e4);
    assert_near((double)saving_of(in_turn, "fp32_gemms"), 3.5e6, 2e4);

    /* The GEMM now runs while the host loads. It covers more time than the gaps do, yet halving it gains nothing. */
    const struct table *overlapped = findings_of(arena, DEVICE_GPU, load_beside_the_device, false);
    assert_int_equal(row_of(overlapped, "input_stalls"), 0);
    assert_true(simulation_integer(overlapped, "impact", 1) > simulation_integer(overlapped, "impact", 0));
    assert_near((double)saving_of(overlapped, "input_stalls"), 3e6, 2e4);
    assert_int_equal(saving_of(overlapped, "fp32_gemms"), 0);
    assert_string_equal(text_of(overlapped, "fp32_gemms", "severity"), "LOW");
    assert_true(reporting_cell(overlapped, "saving", 0).estimate);
}

static void hide_a_short_gemm(struct simulation *simulation, bool waits)
{
    train(simulation, 8, MILLISECONDS(10), MILLISECONDS(1), waits);
}

static void a_small_finding_that_saves_nothing_is_left_out(struct arena *arena)
{
    expect(arena, hide_a_short_gemm, "fp32_gemms", "8 calls");
}

static void wait_each_round(struct simulation *simulation, bool has_steps)
{
    for (int round = 0; round < 6; round++) {
        const slice_id marker = has_steps ? simulation_begin_step(simulation) : NO_INDEX;
        simulation_host(simulation, "log", MILLISECONDS(1));
        simulation_launch(simulation, arena_format(simulation->arena, "work_%d", has_steps ? 0 : round),
                          MILLISECONDS(3));
        simulation_synchronize(simulation);
        simulation_end(simulation, marker);
    }
}

static void without_steps_a_saving_is_of_the_whole(struct arena *arena)
{
    assert_near((double)saving_of(findings_of(arena, DEVICE_GPU, wait_each_round, true), "synchronization_stalls"), 1e6,
                2e4);
    assert_near((double)saving_of(findings_of(arena, DEVICE_GPU, wait_each_round, false), "synchronization_stalls"),
                5e6, 1e5);
}

static void run_long(struct simulation *simulation, bool has_steps)
{
    for (int round = 0; round < 700; round++) {
        const slice_id marker = has_steps ? simulation_begin_step(simulation) : NO_INDEX;
        for (int kernel = 0; kernel < 100; kernel++) {
            simulation_launch(simulation, FP32_GEMM, MICROSECONDS(20));
        }
        simulation_synchronize(simulation);
        simulation_end(simulation, marker);
    }
}

static void a_long_trace_is_replayed_in_part(struct arena *arena)
{
    assert_near((double)saving_of(findings_of(arena, DEVICE_GPU, run_long, true), "fp32_gemms"), 1e6, 2e4);
    assert_near((double)saving_of(findings_of(arena, DEVICE_GPU, run_long, false), "fp32_gemms"), 700e6, 14e6);
}

static void compile_once(struct simulation *simulation, bool faulty)
{
    (void)faulty;
    for (int step = 0; step < 8; step++) {
        const slice_id marker = simulation_begin_step(simulation);
        simulation_host(simulation, "backend_compile", step == 4 ? MILLISECONDS(300) : 0);
        simulation_launch(simulation, SIMULATED_GEMM, MILLISECONDS(5));
        simulation_synchronize(simulation);
        simulation_end(simulation, marker);
    }
}

static void record_no_host(struct simulation *simulation, bool faulty)
{
    (void)faulty;
    for (int kernel = 0; kernel < 5; kernel++) {
        simulation_queue(simulation, (struct simulated_work){FP32_GEMM, MILLISECONDS(1), .unlaunched = true});
        simulation->stream_free[0] += MILLISECONDS(1);
    }
}

static void where_no_replay_can_tell_the_time_covered_decides(struct arena *arena)
{
    const struct table *once = findings_of(arena, DEVICE_GPU, compile_once, true);
    assert_int_equal(saving_of(once, "recompilation"), UNKNOWN);
    assert_string_equal(text_of(once, "recompilation", "severity"), "HIGH");
    assert_int_equal(saving_of(findings_of(arena, DEVICE_GPU, record_no_host, true), "fp32_gemms"), UNKNOWN);
}

/* Each step is 4 ms of compute and a transfer of 1 ms. With a straggler, rank 2 computes for 6 ms; without one, each
 * rank does in its turn. */
static const struct table *findings_of_job(struct arena *arena, bool has_straggler)
{
    enum { RANKS = 3 };
    struct trace *parts[RANKS];
    for (int rank = 0; rank < RANKS; rank++) {
        struct simulation *simulation = simulation_start(arena, DEVICE_GPU);
        builder_facts(simulation->builder)->rank = rank;
        for (int step = 0; step < 13; step++) {
            const bool is_slow = rank == (has_straggler ? 2 : step % RANKS);
            const slice_id marker = simulation_begin_step(simulation);
            simulation_launch(simulation, SIMULATED_GEMM, MILLISECONDS(is_slow ? 6 : 4));
            simulation_launch(simulation, SIMULATED_ALL_REDUCE, MILLISECONDS(is_slow ? 1 : 3));
            simulation_synchronize(simulation);
            simulation_end(simulation, marker);
        }
        parts[rank] = simulation_finish(simulation);
    }
    const struct trace *job = simulation_join(arena, parts, RANKS);
    return report_find_table(simulation_report_in(arena, &summary_analysis, job, "", RANGE_ALL), "findings");
}

static void waiting_for_ranks_and_transfers_have_savings_of_their_own(struct arena *arena)
{
    const struct table *straggling = findings_of_job(arena, true);
    assert_near((double)saving_of(straggling, "straggler"), 2e6, 5e4);
    assert_near((double)saving_of(straggling, "exposed_communication"), 1e6, 5e4);
    assert_near((double)saving_of(findings_of_job(arena, false), "rank_waiting"), 4e6 / 3, 5e4);
}

static void describe_gpu(struct simulation *simulation, const char *name, uint32_t major)
{
    builder_name_device(simulation->builder, simulation->device, simulation_string(simulation, name));
    builder_device_properties(simulation->builder, simulation->device)->compute_major = major;
}

static const char *advice_on(struct simulation *simulation, const char *code)
{
    return text_of(report_find_table(simulation_report(simulation, &summary_analysis), "findings"), code, "advice");
}

static void advice_on_precision_fits_the_gpu(struct arena *arena)
{
    static const struct {
        const char *gpu;
        uint32_t major;
        const char *kernel;
        bool advises_tf32;
        bool advises_bf16;
    } cases[] = {
        {"NVIDIA A100-SXM4-40GB", 8, FP32_GEMM, true, true},
        {"NVIDIA A100-SXM4-40GB", 8, "cutlass_80_tensorop_s1688gemm_64x256_16x4_nn", false, true},
        {"Tesla V100-SXM2-16GB", 7, "volta_sgemm_128x64_nn", false, false},
        {"AMD Instinct MI210", 9, "Cijk_Ailk_Bljk_SB_MT64x64x16", false, true},
    };
    for (size_t index = 0; index < COUNT_OF(cases); index++) {
        struct simulation *simulation = simulation_start(arena, DEVICE_GPU);
        describe_gpu(simulation, cases[index].gpu, cases[index].major);
        simulation_launch(simulation, cases[index].kernel, MILLISECONDS(4));
        const char *advice = advice_on(simulation, "fp32_gemms");
        assert_int_equal(strstr(advice, "TF32") != NULL, cases[index].advises_tf32);
        assert_int_equal(strstr(advice, "bf16") != NULL, cases[index].advises_bf16);
    }
}

static void advice_on_launches_fits_the_program(struct arena *arena)
{
    static const char *const cases[][3] = {
        {"aten::add", "cudaLaunchKernel", "CUDA graphs, torch.compile"},
        {"aten::add", "hipLaunchKernel", "HIP graphs"},
        {"aten::add", "cudaGraphLaunch", "already in use"},
        {"PjitFunction(step)", "cuLaunchKernel", "jax.jit"},
        {"EagerExecute: AddV2", "cuLaunchKernel", "tf.function"},
        {"vllm/model.py(9): forward", "cudaLaunchKernel", "server"},
        {"advance", "cudaLaunchKernel", "Replay the kernels from a CUDA graph"},
    };
    for (size_t index = 0; index < COUNT_OF(cases); index++) {
        struct simulation *simulation = simulation_start(arena, DEVICE_GPU);
        for (int kernel = 0; kernel < 20; kernel++) {
            simulation_host(simulation, cases[index][0], MICROSECONDS(50));
            simulation_queue(simulation, (struct simulated_work){"work", MICROSECONDS(10), .call = cases[index][1]});
        }
        assert_contains(advice_on(simulation, "host_bound"), cases[index][2]);
    }
}

static void advice_on_copies_fits_their_memory(struct arena *arena)
{
    for (int pageable = 0; pageable < 2; pageable++) {
        struct simulation *simulation = simulation_start(arena, DEVICE_GPU);
        const struct detail detail = {.known = pageable ? DETAIL_PAGEABLE : 0, .direction = COPY_TO_DEVICE};
        simulation_host(simulation, "aten::to", MICROSECONDS(1));
        simulation_queue(simulation,
                         (struct simulated_work){"Memcpy HtoD", MICROSECONDS(10), KIND_COPY, .detail = detail});
        load_beside_the_device(simulation, true);
        assert_int_equal(strstr(advice_on(simulation, "input_stalls"), "pin") != NULL, pageable);
    }
    struct simulation *simulation = simulation_start(arena, DEVICE_GPU);
    simulation_queue(simulation, (struct simulated_work){"Memcpy DtoD", MILLISECONDS(1), KIND_COPY,
                                                         .detail = {.direction = COPY_ON_DEVICE}});
    assert_contains(advice_on(simulation, "exposed_copies"), "in place of copying");
}

static void every_topic_has_advice_for_any_setup(struct arena *arena)
{
    for (enum advice_topic topic = 0; topic < ADVICE_TOPIC_COUNT; topic++) {
        const char *plain = names_advice(arena, topic, 0);
        assert_true(bytes_ends_with(bytes_of(plain), "."));
        assert_null(strstr(plain, "torch"));
        assert_null(strstr(names_advice(arena, topic, USES_JAX | USES_COMPILER | ON_GPU), "torch"));
        assert_null(strstr(names_advice(arena, topic, ON_GPU | ON_AMD), "cuda"));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_saving_is_what_a_step_gains),
        TEST(a_small_finding_that_saves_nothing_is_left_out),
        TEST(without_steps_a_saving_is_of_the_whole),
        TEST(a_long_trace_is_replayed_in_part),
        TEST(where_no_replay_can_tell_the_time_covered_decides),
        TEST(waiting_for_ranks_and_transfers_have_savings_of_their_own),
        TEST(advice_on_precision_fits_the_gpu),
        TEST(advice_on_launches_fits_the_program),
        TEST(advice_on_copies_fits_their_memory),
        TEST(every_topic_has_advice_for_any_setup),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
