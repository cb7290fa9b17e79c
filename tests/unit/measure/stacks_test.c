/* Call stacks, read as the folded text that they are exported as. */
#include "analysis/ops/flame.h"
#include "compare/reports/headline.h"
#include "compare/reports/stack_changes.h"
#include "measure/kernel_groups.h"
#include "output/output.h"
#include "tests/support/comparing.h"
#include "tests/support/simulation.h"

#include <inttypes.h>
#include <stdlib.h>

static const char *folded_text(struct arena *arena, const struct stacks *stacks)
{
    char *text;
    size_t size;
    FILE *stream = open_memstream(&text, &size);
    output_folded(stream, arena, stacks);
    fclose(stream);
    arena_defer(arena, free, text);
    return text;
}

static const char *fold(struct arena *arena, const struct trace *trace, const struct question *question)
{
    return folded_text(
        arena, stacks_of(arena, reports_scope(arena, trace, question), flame_rule(trace, question->options.group_by)));
}

#define FOLD(arena, trace, ...) fold(arena, trace, &(struct question){__VA_ARGS__})

static int64_t sum_of_weights(const char *text)
{
    int64_t sum = 0;
    for (const char *end; (end = strchr(text, '\n')); text = end + 1) {
        const char *blank = memrchr(text, ' ', (size_t)(end - text));
        assert_non_null(blank);
        int64_t weight;
        assert_true(parse_i64((struct bytes){blank, (size_t)(end - blank)}, &weight) && weight > 0);
        sum += weight;
    }
    assert_string_equal(text, "");
    return sum;
}

/* Two blocks that each run a product, and the backward op of the second on another thread. */
static struct trace *training(struct arena *arena)
{
    struct sketch sketch = sketch_start(arena);
    sketch_host(&sketch, KIND_FUNCTION, "src/train.py(7): main", 0, 1000);
    sketch_host(&sketch, KIND_MODULE, "Model_0", 10, 500);
    slice_id forward = NO_INDEX;
    for (int64_t block = 0; block < 2; block++) {
        sketch_host(&sketch, KIND_MODULE, block ? "Block_1" : "Block_0", 100 + 200 * block, 100);
        forward = sketch_host(&sketch, KIND_FRAMEWORK_OP, "aten::mm", 110 + 200 * block, 50);
        sketch_launch(&sketch, "gemm", 120 + 200 * block, 1000 + 1000 * block, 300);
    }
    sketch.thread = 2;
    sketch_host(&sketch, KIND_FRAMEWORK_OP, "autograd::engine::evaluate_function: MmBackward0", 600, 100);
    const slice_id backward = sketch_host(&sketch, KIND_FRAMEWORK_OP, "MmBackward0", 610, 80);
    builder_add_flow(sketch.builder, (struct flow_end){forward}, (struct flow_end){backward});
    sketch_launch(&sketch, "gemm", 620, 3000, 700);
    sketch_host(&sketch, KIND_FRAMEWORK_OP, "autograd::engine::evaluate_function: AccumulateGrad", 800, 20);
    sketch_launch(&sketch, "add", 810, 4000, 40);
    sketch_device(&sketch, KIND_COPY, "Memcpy", 5000, 5);
    return sketch_finish(&sketch);
}

static void kernels_lie_under_their_modules_and_ops(struct arena *arena)
{
    const struct trace *trace = training(arena);
    assert_string_equal(FOLD(arena, trace, 0), "(backward);Model_0;Block_1;autograd: MmBackward0;MmBackward0;gemm 700\n"
                                               "(backward);autograd: AccumulateGrad;add 40\n"
                                               "Model_0;Block;aten::mm;gemm 600\n"
                                               "(no caller);Memcpy 5\n");
    assert_contains(FOLD(arena, trace, .options.group_by = "function"),
                    "\nsrc/train.py(7): main;Model_0;Block;aten::mm;gemm 600\n");
    assert_string_equal(FOLD(arena, trace, .filter = "add"), "(backward);autograd: AccumulateGrad;add 40\n");
    assert_contains(FOLD(arena, trace, .range = "1100ns..2050ns"), "Model_0;Block;aten::mm;gemm 250\n");
    assert_string_equal(FOLD(arena, trace, .filter = "nothing"), "");
}

static void host_time_is_self_time(struct arena *arena)
{
    const char *text = FOLD(arena, training(arena), .options.group_by = "module-host");
    assert_contains(
        text, "Model_0 300\nModel_0;Block 100\nModel_0;Block;aten::mm 98\nModel_0;Block;aten::mm;cudaLaunchKernel 2\n");
    assert_int_equal(sum_of_weights(text), 500 + 100 + 20);

    struct sketch sketch = sketch_start(arena);
    sketch_host(&sketch, KIND_FRAMEWORK_OP, "aten::linear", 0, 100);
    sketch_host(&sketch, KIND_FRAMEWORK_OP, "aten::mm", 10, 70);
    assert_string_equal(FOLD(arena, sketch_finish(&sketch), 0), "aten::linear 30\naten::linear;aten::mm 70\n");
}

static void the_rounds_of_a_loop_share_a_frame_and_other_numbers_do_not(struct arena *arena)
{
    static const char *const ranges[] = {"Batch 1", "Batch 2", "train_step#8", "train_step#9", "conv1", "conv2"};
    struct sketch sketch = sketch_start(arena);
    for (int64_t index = 0; index < (int64_t)COUNT_OF(ranges); index++) {
        sketch_host(&sketch, KIND_ANNOTATION, ranges[index], 100 * index, 50);
        sketch_launch(&sketch, "k", 100 * index + 1, 100 * index + 10, 60 - 10 * index);
    }
    assert_string_equal(FOLD(arena, sketch_finish(&sketch), 0),
                        "Batch;k 110\ntrain_step;k 70\nconv1;k 20\nconv2;k 10\n");
}

static void an_hlo_op_lies_under_its_scopes(struct arena *arena)
{
    struct simulation *simulation = simulation_start(arena, DEVICE_TPU);
    const string_id path = simulation_string(simulation, "jit(f)/attention/dot_general:");
    simulation_run_op(simulation, "fusion.3", "convolution", 500)->framework_op = path;
    simulation_run_op(simulation, "copy.1", "copy", 20);
    assert_string_equal(FOLD(arena, simulation_finish(simulation), 0),
                        "jit(f);attention;dot_general;fusion.3 500\n(no framework op);copy.1 20\n");
}

static void no_name_breaks_a_line(struct arena *arena)
{
    struct sketch sketch = sketch_start(arena);
    sketch_host(&sketch, KIND_ANNOTATION, "#a;b\nc 5\r\td\x1b[2J\xe2\x80\xa8\xff", 0, 100);
    sketch_host(&sketch, KIND_ANNOTATION, " \n", 1, 50);
    sketch_launch(&sketch, "k 2", 2, 10, 7);
    const char *text = FOLD(arena, sketch_finish(&sketch), 0);
    assert_contains(text, "_#a,b c 5  d\xef\xbf\xbd[2J");
    assert_lacks(text, "\xe2\x80\xa8");
    assert_string_equal(strchr(text, ';'), ";_;k_2 7\n");
}

static void very_deep_calls_share_a_frame(struct arena *arena)
{
    enum { DEPTH = 20000 };
    struct sketch sketch = sketch_start(arena);
    for (int64_t depth = 0; depth < DEPTH; depth++) {
        sketch_host(&sketch, KIND_FUNCTION, "f", depth, 2 * (DEPTH - depth) + 2);
    }
    sketch_launch(&sketch, "k", DEPTH, 3 * (int64_t)DEPTH, 9);
    const struct trace *trace = sketch_finish(&sketch);
    const char *text = FOLD(arena, trace, 0);
    assert_string_equal(text + STACK_MOST_CALLS * strlen("f;"), "(deeper calls);k 9\n");
    assert_int_equal(sum_of_weights(FOLD(arena, trace, .options.group_by = "function-host")), 2 * DEPTH + 2);
}

static void add_random_calls(struct arena *arena, struct simulation *simulation, uint64_t *seed, uint32_t depth)
{
    static const enum slice_kind kinds[] = {KIND_MODULE, KIND_FUNCTION, KIND_ANNOTATION, KIND_FRAMEWORK_OP};
    static const char *const names[] = {"Block_", "batch ", "a;b\n", "autograd::engine::evaluate_function: "};
    for (uint64_t count = 1 + harness_random(seed, 4); count > 0; count--) {
        const uint64_t number = harness_random(seed, 3);
        if (depth > 0 && harness_random(seed, 3)) {
            const char *name = arena_format(arena, "%s%" PRIu64, names[harness_random(seed, COUNT_OF(names))], number);
            const slice_id call =
                simulation_begin(simulation, kinds[harness_random(seed, COUNT_OF(kinds))], name, (struct detail){0});
            add_random_calls(arena, simulation, seed, depth - 1);
            simulation_end(simulation, call);
        } else {
            struct simulated_work work = {.name = number ? arena_format(arena, "k%" PRIu64, number) : SIMULATED_GEMM};
            work.ns = 1 + (int64_t)harness_random(seed, 20000);
            work.kind = harness_random(seed, 5) ? KIND_KERNEL : KIND_COPY;
            work.stream = (uint32_t)harness_random(seed, SIMULATED_STREAMS);
            work.unlaunched = harness_random(seed, 9) == 0;
            simulation_queue(simulation, work);
        }
    }
}

static struct trace *random_job(struct arena *arena, uint64_t *seed)
{
    struct trace *ranks[2];
    const size_t count = 1 + harness_random(seed, COUNT_OF(ranks));
    for (size_t rank = 0; rank < count; rank++) {
        struct simulation *simulation = simulation_start(arena, DEVICE_GPU);
        for (int32_t step = 0; step < 3; step++) {
            const slice_id marker = simulation_begin_step(simulation);
            simulation_launch(simulation, "k1", 100);
            add_random_calls(arena, simulation, seed, 4);
            simulation_end(simulation, marker);
        }
        ranks[rank] = simulation_finish(simulation);
    }
    return count > 1 ? simulation_join(arena, ranks, count) : ranks[0];
}

static int64_t copy_time(const struct scope *scope)
{
    int64_t ns = 0;
    for (slice_id slice = 0; slice < scope->trace->slice_count; slice++) {
        ns +=
            slice_kind(scope->trace, slice) == KIND_COPY && scope_has(scope, slice) ? scope_duration(scope, slice) : 0;
    }
    return ns;
}

static void assert_callees_tile_their_caller(const struct stacks *stacks)
{
    for (uint32_t index = 0; index < stacks->count; index++) {
        const struct stack_frame *frame = &stacks->frames[index];
        int64_t ns = 0;
        for (uint32_t child = frame->first_child; child < frame->first_child + frame->child_count; child++) {
            assert_int_equal(stacks->frames[child].parent, index);
            assert_int_equal(stacks->frames[child].start_ns, frame->start_ns + ns);
            assert_true(child == frame->first_child ||
                        stacks->frames[child].total_ns <= stacks->frames[child - 1].total_ns);
            ns += stacks->frames[child].total_ns;
        }
        assert_int_equal(ns + frame->self_ns, frame->total_ns);
    }
}

static void the_weights_sum_to_the_kernels_and_copies_in_scope(struct arena *arena)
{
    static const char *const filters[] = {"",       "k1",     "!k2",         "class=gemm", "dur>5us",
                                          "step=1", "rank=0", "under~Block", "kind=kernel"};
    uint64_t seed = 18;
    for (int32_t round = 0; round < 40; round++) {
        struct arena *scratch = arena_create(arena);
        const struct trace *trace = random_job(scratch, &seed);
        for (size_t filter = 0; filter < COUNT_OF(filters); filter++) {
            const uint64_t from = harness_random(&seed, (uint64_t)trace->span.end);
            const uint64_t to = from + 1 + harness_random(&seed, (uint64_t)trace->span.end);
            const char *range = arena_format(scratch, "%" PRIu64 "ns..%" PRIu64 "ns", from, to);
            const struct scope *scope =
                reports_scope(scratch, trace, &(struct question){filters[filter], round % 2 ? range : NULL});
            const int64_t expected_ns =
                kernel_groups_of_scope(scratch, scope, KERNELS_BY_NAME)->total_ns + copy_time(scope);
            for (enum call_nesting nesting = NESTING_MODULES; nesting <= NESTING_SCOPES; nesting++) {
                const struct stacks *stacks = stacks_of(scratch, scope, (struct stack_rule){nesting, false});
                assert_int_equal(sum_of_weights(folded_text(scratch, stacks)), expected_ns);
                assert_callees_tile_their_caller(stacks);
            }
        }
        arena_destroy(scratch);
    }
}

static void hlo_ops_sum_to_the_kernel_table_to_the_nanosecond(struct arena *arena)
{
    const struct trace *trace = reports_open(arena, "samples/xla/lstm-fused.xplane.pb");
    const struct report *kernels = ASK(arena, kernels_analysis, trace, 0);
    assert_true(reports_scalar(kernels, "total") > 0);
    assert_int_equal(sum_of_weights(FOLD(arena, trace, 0)), (int64_t)reports_scalar(kernels, "total"));
}

static struct stack_changes changes_of(struct arena *arena, const char *a, const char *b, uint32_t side)
{
    const struct stack_basis *basis = stack_basis_of(arena, comparing_scripts(arena, a, b));
    return stack_changes_of(arena, basis, side, (struct stack_rule){NESTING_ANNOTATIONS, false});
}

static void runs_of_different_lengths_are_compared_per_step(struct arena *arena)
{
    const char *a = comparing_repeat(arena, "| gemm:1000@aten::mm relu_1:200@aten::relu ", 4);
    const char *b = comparing_repeat(arena, "| gemm:1500@aten::mm relu_2:200@aten::relu fill:30@aten::zero_ ", 9);
    for (uint32_t side = 0; side < SIDE_COUNT; side++) {
        const struct stack_changes changes = changes_of(arena, a, b, side);
        assert_string_equal(stack_changes_basis_name(&changes), "per step");
        assert_int_equal(changes.stacks->frames[0].total_ns, side == SIDE_A ? 1200 : 1730);
        assert_callees_tile_their_caller(changes.stacks);
        const struct table *table = report_main_table(stack_changes_report(arena, &changes));
        assert_int_equal(reports_number(table, "aten::mm", "delta"), 500);
        assert_int_equal(reports_number(table, "relu", "a"), 200);
        assert_int_equal(reports_number(table, "relu", "b"), 200);
        assert_int_equal(reports_number(table, "fill", "a"), 0);
        assert_int_equal(reports_number(table, "all", "delta"), 530);
    }
}

static void runs_without_steps_are_compared_whole(struct arena *arena)
{
    const struct stack_changes changes = changes_of(arena, "gemm:1000 relu:200", "gemm:700 relu:200", SIDE_B);
    assert_string_equal(stack_changes_basis_name(&changes), "in all");
    assert_int_equal(stack_delta_ns(&changes, &changes.stacks->frames[0]), -300);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(kernels_lie_under_their_modules_and_ops),
        TEST(host_time_is_self_time),
        TEST(the_rounds_of_a_loop_share_a_frame_and_other_numbers_do_not),
        TEST(an_hlo_op_lies_under_its_scopes),
        TEST(no_name_breaks_a_line),
        TEST(very_deep_calls_share_a_frame),
        TEST(the_weights_sum_to_the_kernels_and_copies_in_scope),
        TEST(hlo_ops_sum_to_the_kernel_table_to_the_nanosecond),
        TEST(runs_of_different_lengths_are_compared_per_step),
        TEST(runs_without_steps_are_compared_whole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
