/* Runs a synthetic program twice: with its fault, and as a near miss that must not raise the finding. */
#ifndef KERNAV_TESTS_SUPPORT_FINDINGS_H
#define KERNAV_TESTS_SUPPORT_FINDINGS_H

#include "analysis/reporting.h"
#include "tests/support/simulation.h"

#define ADD_KERNEL "void at::native::vectorized_elementwise_kernel<4, at::native::CUDAFunctor_add<float>>(int)"

typedef void program(struct simulation *simulation, bool faulty);

const struct table *findings_of(struct arena *arena, enum device_kind kind, program *run, bool faulty);

/* The count of rows when there is none with that code. */
size_t row_of(const struct table *findings, const char *code);

/* The finding must be there. */
const char *text_of(const struct table *findings, const char *code, const char *column);
int64_t saving_of(const struct table *findings, const char *code);

/* Its evidence must hold `words`. They return the time that it covers; the second runs on a GPU. */
int64_t expect_on(struct arena *arena, enum device_kind kind, program *run, const char *code, const char *words);
int64_t expect(struct arena *arena, program *run, const char *code, const char *words);

#endif
