/* What one name or property term selects in a trace. Private to src/query. */
#ifndef KERNAV_QUERY_SELECTION_H
#define KERNAV_QUERY_SELECTION_H

#include "query/term.h"

static inline size_t selection_word_count(const struct trace *trace)
{
    return trace->slice_count / 64 + 1;
}

/* Clears the bit of each slice that fails the term. */
void selection_narrow(struct arena *scratch, const struct trace *trace, const struct term *term, uint64_t *bits);

/* Returns whether a row of a file of totals passes the term. It does if the term cannot be checked without events. */
bool selection_keeps_total(const struct trace *trace, const struct term *term, const struct total *total);

/* These leave negation to the caller, and are false for NO_INDEX. */
bool selection_has_step(const struct trace *trace, const struct term *term, uint32_t step);
bool selection_has_device(const struct trace *trace, const struct term *term, uint32_t device);
bool selection_has_rank(const struct trace *trace, const struct term *term, uint32_t rank);

#endif
