/* Builds synthetic traces from a line of words, compares two, and reads the answer. */
#ifndef KERNAV_TESTS_SUPPORT_COMPARING_H
#define KERNAV_TESTS_SUPPORT_COMPARING_H

#include "compare/compare.h"
#include "tests/support/sketch.h"

/* Each word is a kernel, NAME[:NS][@OP[SHAPES]], and they run back to back; the default time is 100 ns.
 * A kernel that ends in "@" is launched by the op of the one before. "|" starts a step, "/N" goes to
 * stream N, "#N" to device N, and "~N" idles for N ns. "|D8" starts a server's decode step of 8 requests, and
 * "|P512" a prefill step of 512 tokens. */
struct trace *comparing_trace(struct arena *arena, const char *script);

/* The same, not yet finished. */
struct sketch comparing_sketch(struct arena *arena, const char *script);

const char *comparing_repeat(struct arena *arena, const char *script, size_t count);

struct comparison *comparing_traces(struct arena *arena, const struct trace *a, const struct trace *b,
                                    enum compare_method method);
struct comparison *comparing_scripts(struct arena *arena, const char *a, const char *b);
struct comparison *comparing_files(struct arena *arena, const char *a, const char *b);

#define COMPARE_REPORT(arena, report, comparison, ...) report(arena, comparison, &(struct compare_options){__VA_ARGS__})
#define COMPARE_TABLE(...) report_main_table(COMPARE_REPORT(__VA_ARGS__))

struct cell comparing_cell(const struct table *table, size_t row, const char *column);

/* The first row in which the column has this text. The test fails without one. */
size_t comparing_row(const struct table *table, const char *column, const char *text);

/* The rows by kernel index, as "0=0 1,2>1 3- +2": a pair, a fusion in B ("<" in A, ":" a group), only A, only B. */
const char *comparing_rows(struct arena *arena, const struct comparison *comparison);

/* Of all rows, those below 0 too. */
double comparing_sum(const struct table *table, const char *column);

/* What holds for any two traces: each kernel is in one row, the rows add up, swapping the sides mirrors
 * them, and neither differs from itself. */
void comparing_assert_invariants(struct arena *arena, const struct trace *a, const struct trace *b,
                                 enum compare_method method);

#endif
