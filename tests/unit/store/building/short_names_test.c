#include "base/strings.h"
#include "tests/support/harness.h"
#include "tests/support/reports.h"
#include "tests/support/simulation.h"
#include "tests/support/sketch.h"

#define ADD "at::native::CUDAFunctor_add<float>"
#define VECTORIZED "void at::native::vectorized_elementwise_kernel<4, " ADD ">(int)"
#define UNROLLED "void at::native::unrolled_elementwise_kernel<" ADD ">(int)"

static void the_kernel_with_the_most_time_keeps_the_plain_name(struct arena *arena)
{
    struct sketch sketch = sketch_start(arena);
    sketch_launch(&sketch, UNROLLED, 0, 10, 30);
    sketch_launch(&sketch, VECTORIZED, 2, 50, 20);
    sketch_launch(&sketch, VECTORIZED, 4, 80, 20);
    const struct trace *trace = sketch_finish(&sketch);
    assert_string_equal(slice_short_name(trace, sketch_find(trace, VECTORIZED)), "elementwise add f32");
    assert_string_equal(slice_short_name(trace, sketch_find(trace, UNROLLED)), "elementwise add f32 (unrolled)");
    assert_int_equal(ASK_TABLE(arena, kernels_analysis, trace, .filter = "name=\"elementwise add f32\"")->row_count, 2);
    assert_int_equal(
        ASK_TABLE(arena, kernels_analysis, trace, .filter = "name=\"elementwise add f32 (unrolled)\"")->row_count, 1);
}

static void an_op_of_two_programs_keeps_its_label_under_a_filter(struct arena *arena)
{
    struct simulation *simulation = simulation_start(arena, DEVICE_TPU);
    const string_id programs[] = {simulation_string(simulation, "jit_init"), simulation_string(simulation, "jit_step")};
    for (int64_t i = 0; i < 2; i++) {
        struct detail detail = {.known = DETAIL_HLO_OP};
        detail.hlo_op = builder_hlo_op(simulation->builder, programs[i], simulation_string(simulation, "fusion.1"));
        builder_edit_hlo_op(simulation->builder, detail.hlo_op)->module_name = programs[i];
        simulation_queue(simulation,
                         (struct simulated_work){"fusion.1", 1000 + 8000 * i, KIND_HLO_OP, .detail = detail});
    }
    const struct trace *trace = simulation_finish(simulation);
    const struct table *table = ASK_TABLE(arena, kernels_analysis, trace, .filter = "dur<2us");
    assert_string_equal(reporting_cell(table, "short_name", 0).text, "fusion.1 (init)");
    assert_string_equal(slice_short_name(trace, trace->kernels.items[1]), "fusion.1");
}

/* Up to 40 kernels share each short name, which is more than words can tell apart. */
static const struct trace *random_trace(struct arena *arena, uint64_t *seed)
{
    static const char *const kinds[] = {"vectorized", "unrolled"};
    static const char *const functors[] = {"CUDAFunctor_add", "MulFunctor", "FillFunctor"};
    struct sketch sketch = sketch_start(arena);
    const uint64_t variants = 1 + harness_random(seed, 20);
    for (int64_t call = 0; call < 120; call++) {
        const char *kind = kinds[harness_random(seed, 2)];
        const int variant = (int)harness_random(seed, variants);
        const char *name = arena_format(arena, "void at::native::%s_elementwise_kernel<%d, at::native::%s<float>>(int)",
                                        kind, variant, functors[harness_random(seed, 3)]);
        sketch.stream = 7 + harness_random(seed, 2);
        sketch_launch(&sketch, name, call * 1000, call * 1000 + 10, 100 * (1 + (int64_t)harness_random(seed, 9)));
    }
    return sketch_finish(&sketch);
}

static const char *short_name_in_trace(const struct trace *trace, const char *name)
{
    return slice_short_name(trace, sketch_find(trace, name));
}

static void a_short_name_is_unique_and_the_same_in_every_scope_and_view(struct arena *arena)
{
    static const char *const filters[] = {"", "unrolled", "dur>400ns", "dur<300ns", "!Mul", "track~8"};
    uint64_t seed = 18;
    size_t checked = 0;
    for (int round = 0; round < 12; round++) {
        const struct trace *trace = random_trace(arena, &seed);
        const struct table *all = ASK_TABLE(arena, kernels_analysis, trace, 0);
        struct strings *seen = strings_create(arena);
        for (size_t row = 0; row < all->row_count; row++) {
            const uint32_t fresh = strings_count(seen);
            assert_int_equal(strings_intern(seen, bytes_of(reporting_cell(all, "short_name", row).text)), fresh);
        }
        for (size_t i = 0; i < COUNT_OF(filters); i++) {
            const int start = (int)harness_random(&seed, 60);
            const char *range = arena_format(arena, "%dus..%dus", start, start + 1 + (int)harness_random(&seed, 60));
            const struct table *tables[] = {
                ASK_TABLE(arena, kernels_analysis, trace, filters[i], range),
                ASK_TABLE(arena, kernels_analysis, trace, filters[i], range, {.group_by = "launch"}),
                ASK_TABLE(arena, events_analysis, trace, filters[i], range),
            };
            for (size_t at = 0; at < COUNT_OF(tables); at++) {
                for (size_t row = 0; row < tables[at]->row_count; row++, checked++) {
                    assert_string_equal(reporting_cell(tables[at], "short_name", row).text,
                                        short_name_in_trace(trace, reporting_cell(tables[at], "name", row).text));
                }
            }
        }
    }
    assert_true(checked > 1000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(the_kernel_with_the_most_time_keeps_the_plain_name),
        TEST(an_op_of_two_programs_keeps_its_label_under_a_filter),
        TEST(a_short_name_is_unique_and_the_same_in_every_scope_and_view),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
