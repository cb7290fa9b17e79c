#include "names/name_collisions.h"
#include "tests/support/harness.h"

static void kernels_with_one_short_name_get_a_word_or_a_number(struct arena *arena)
{
    static const struct {
        const char *label;
        const char *name;
        const char *expected;
    } cases[] = {
        {"gemm", "sm90_gemm_bf16_tn_128x128", "gemm"},
        {"Mul", "elementwise_kernel<128, 4, Mul>", "Mul"},
        {"gemm", "sm90_gemm_bf16_nt_128x128", "gemm (nt)"},
        {"Mul", "vectorized_elementwise_kernel<4, Mul>", "Mul (vectorized)"},
        {"gemm", "sm90_gemm_bf16_nn_128x128", "gemm (nn)"},
        {"gemm", "sm90_gemm_bf16_nt_128x128", "gemm (nt)"},
        {"gemm", "sm90_gemm_bf16_tn_128x128", "gemm"},
        {"cat", "cat<2, 4>", "cat"},
        {"cat", "cat<4, 4>", "cat (4)"},
        {"cat", "cat", "cat #3"},
        {"alone", "alone<float>", "alone"},
    };
    const char *labels[COUNT_OF(cases)];
    struct labelled_name twins[COUNT_OF(cases)];
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        labels[i] = cases[i].label;
        twins[i] = (struct labelled_name){&labels[i], cases[i].name};
    }
    name_collisions_resolve(arena, twins, COUNT_OF(cases));
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_string_equal(labels[i], cases[i].expected);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {TEST(kernels_with_one_short_name_get_a_word_or_a_number)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
