#include "measure/peaks.h"
#include "tests/support/harness.h"
#include "tests/support/sketch.h"

#define GIB (INT64_C(1) << 30)

static const struct trace *trace_on(struct arena *arena, enum device_kind kind, const char *name,
                                    struct device_properties properties)
{
    struct sketch sketch = sketch_start(arena);
    const uint32_t device = builder_device(sketch.builder, kind, 0);
    builder_name_device(sketch.builder, device, sketch_string(&sketch, name));
    *builder_device_properties(sketch.builder, device) = properties;
    const uint32_t track = builder_track(sketch.builder, builder_device_group(sketch.builder, device), 0);
    builder_add_slice(sketch.builder, &(struct slice_input){.track = track, .duration = 10, .kind = KIND_KERNEL});
    return sketch_finish(&sketch);
}

#define GPU(name, ...) trace_on(arena, DEVICE_GPU, name, (struct device_properties){__VA_ARGS__})

static struct device_peaks own_peaks(const struct trace *trace)
{
    return peaks_of_device(trace, 0, (struct given_peaks){0});
}

/* 0 stands for no peak. */
static void expect(const struct trace *trace, double tflops, double gigabytes)
{
    assert_near(fmax(0, own_peaks(trace).gflops / 1e3), tflops, 0.1);
    assert_near(fmax(0, own_peaks(trace).bytes[LEVEL_HBM] / 1e9), gigabytes, 0.1);
}

static void models_are_known_by_name(struct arena *arena)
{
    expect(GPU("NVIDIA H100 80GB HBM3", 0), 989, 3350);
    expect(GPU("NVIDIA H100 PCIe", 80 * GIB, 114, 9, 0), 756, 2000);
    expect(GPU("NVIDIA H100 NVL", 93 * GIB, 132, 9, 0), 835.5, 3900);
    expect(GPU("NVIDIA A100-SXM4-40GB", 0), 312, 1555);
    expect(GPU("NVIDIA B300 SXM6 AC", 0, 148, 10, 3), 2250, 8000);
    expect(GPU("NVIDIA GB200", 0, 152, 10, 0), 2500, 8000);
    expect(GPU("NVIDIA RTX A6000", 0, 84, 8, 6), 154.8, 768);
    expect(GPU("AMD Instinct MI300X VF", 0, 304, 9, 4), 1307.4, 5300);
    expect(GPU("AMD Instinct MI250X/MI250", 0, 110, 9, 0), 191.5, 1638);
    expect(GPU("AMD Instinct MI250X/MI250", 0, 104, 9, 0), 181, 1638);
    expect(trace_on(arena, DEVICE_TPU, "TPU v5 Lite", (struct device_properties){0}), 197, 819);
    const char *const unlisted[] = {"NVIDIA RTX A1000", "NVIDIA A10G", "NVIDIA GeForce RTX 3090 Ti", ""};
    for (size_t index = 0; index < COUNT_OF(unlisted); index++) {
        expect(GPU(unlisted[index], 0), 0, 0);
    }
}

static void a_nameless_model_is_known_by_its_capability_cores_and_memory(struct arena *arena)
{
    expect(GPU("", 192 * GIB, 304, 9, 4), 1307.4, 5300);
    expect(GPU("gfx942", 256 * GIB, 304, 9, 4), 1307.4, 6000);
    expect(GPU("gfx942", 128 * GIB, 228, 9, 4), 980.6, 5300);
    expect(GPU("AMD Radeon Graphics", 64 * GIB, 104, 9, 0), 181, 1638);
    expect(GPU("AMD gfx95x", 288 * GIB, 256, 9, 5, 2306867), 2307, 8000);
    expect(GPU("AMD gfx95x", 288 * GIB, 256, 9, 5, 2516582), 2500, 8000);
    expect(GPU("NVIDIA sm_90", 95 * GIB, 78, 9, 0, 632586), 148, 4022);
    expect(GPU("AMD Radeon Graphics", 16 * GIB, 60, 9, 0), 0, 0);
    expect(GPU("NVIDIA RTX 6000 Ada Generation", 48 * GIB, 142, 8, 9), 0, 0);
}

static void a_part_of_a_card_has_its_share_or_no_peak(struct arena *arena)
{
    expect(GPU("AMD Instinct MI300X", 24 * GIB, 38, 9, 4), 163.4, 5300);
    expect(GPU("", 96 * GIB, 152, 9, 4), 653.7, 5300);
    expect(GPU("AMD Instinct MI300A", 0, 76, 9, 4), 326.9, 5300);
    expect(GPU("NVIDIA A100-SXM4-40GB MIG 3g.20gb", 20 * GIB, 42, 8, 0), 121.3, 777.5);
    expect(GPU("NVIDIA A100-SXM4-40GB MIG 1g.5gb", 0), 0, 0);
    expect(GPU("NVIDIA GeForce RTX 4090 Laptop GPU", 16 * GIB, 76, 8, 9), 0, 0);
}

static void a_guess_from_the_clock_comes_last(struct arena *arena)
{
    expect(GPU("NVIDIA GeForce RTX 5090", 0, 170, 12, 0, 3352084, 1790e9), 209.5, 1790);
    expect(GPU("NVIDIA GeForce RTX 5080", 0, 84, 12, 0, 1800000), 0, 0);
    const struct device_peaks guessed = own_peaks(GPU("NVIDIA PG509-210", 0, 108, 8, 0, 320000));
    assert_near(guessed.gflops, 320000, 1e-6);
    assert_near(guessed.gflops_in[ARITHMETIC_FP64], 20000, 1e-6);
    assert_true(isnan(guessed.gflops_in[ARITHMETIC_FP8]));
    /* A TPU's profile states its peak, and an old export has half of an MI300X's bandwidth. */
    expect(trace_on(arena, DEVICE_TPU, "TPU v5 Lite", (struct device_properties){.peak_gflops = 5000}), 5, 819);
    expect(GPU("AMD gfx94x", 192 * GIB, 304, 9, 4, 1307443, 2662e9), 1307.4, 5300);
}

static void the_users_peaks_come_first(struct arena *arena)
{
    const struct trace *h100 = GPU("NVIDIA H100 80GB HBM3", .peak_gflops = 5, .peak_hbm_bytes = 3e12);
    const struct device_peaks both = peaks_of_device(h100, 0, (struct given_peaks){7, 2});
    assert_near(both.gflops_in[ARITHMETIC_FP32], 7, 0);
    assert_near(both.bytes[LEVEL_HBM], 2 * BYTES_PER_GIB, 0);
    assert_string_equal(peaks_origin(&both), "option");
    const struct device_peaks one = peaks_of_device(h100, 0, (struct given_peaks){.gib_per_second = 2});
    assert_near(one.gflops, 989000, 0);
    assert_string_equal(peaks_origin(&one), "option and data sheet");
}

static void beside_an_unknown_device_a_known_one_keeps_its_peaks(struct arena *arena)
{
    const struct trace *known = GPU("NVIDIA H100 80GB HBM3", 0);
    const struct trace *unknown = GPU("Example", .peak_hbm_bytes = 1e12);
    const struct given_peaks given = {7, 2};
    assert_near(peaks_given_beside(known, unknown, given).gflops, 0, 0);
    assert_near(peaks_given_beside(unknown, known, given).gflops, 7, 0);
    assert_near(peaks_given_beside(known, known, given).gflops, 7, 0);
    assert_near(peaks_given_beside(unknown, unknown, given).gflops, 7, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(models_are_known_by_name),
        TEST(a_nameless_model_is_known_by_its_capability_cores_and_memory),
        TEST(a_part_of_a_card_has_its_share_or_no_peak),
        TEST(a_guess_from_the_clock_comes_last),
        TEST(the_users_peaks_come_first),
        TEST(beside_an_unknown_device_a_known_one_keeps_its_peaks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
