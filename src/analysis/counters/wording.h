/* Hardware figures and problems as people read them. */
#ifndef KERNAV_ANALYSIS_COUNTERS_WORDING_H
#define KERNAV_ANALYSIS_COUNTERS_WORDING_H

#include "base/vector.h"
#include "measure/counters/problems.h"

/* "compute", "memory", "latency"; NULL when unknown. */
const char *bound_name(enum kernel_bound bound);

/* For a column, "L1"; and for a sentence, "the L1 cache". Both are NULL for FIGURE_COUNT. */
const char *unit_short_name(enum figure unit);
const char *unit_phrase(enum figure unit);

struct quantity format_figure(const struct figures *figures, enum figure figure);

/* One sentence on what bounds a kernel. */
void append_verdict(struct buffer *text, const struct figures *figures);

/* "registers", or "registers and warps" where several are as tight. The figures must have an occupancy limit. */
void append_occupancy_limits(struct buffer *text, const struct figures *figures);

struct problem_words {
    const char *code;     /* of its finding; it never changes */
    const char *title;    /* without the kernel's name */
    const char *evidence; /* a sentence without its subject: "runs 1 block on 24 multiprocessors." */
    const char *advice;
};

struct problem_words problem_words_of(struct arena *arena, const struct kernel_problem *problem);

#endif
