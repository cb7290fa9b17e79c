/* The filter language: terms that must all hold. A NULL filter holds for everything. */
#ifndef KERNAV_QUERY_FILTER_H
#define KERNAV_QUERY_FILTER_H

#include "table/table.h"

struct filter;

/* Tells whether a word is the id or key of a column of any table, and so starts a comparison. */
typedef bool filter_knows_column(struct bytes name);

/* Fails the job with ERROR_USAGE on a bad term. NULL for a text without terms. */
struct filter *filter_parse(struct arena *arena, const char *text, filter_knows_column *knows_column);

enum term_kind { TERM_NAME, TERM_PROPERTY, TERM_COLUMN };

struct filter_term_view {
    enum term_kind kind;
    struct bytes text; /* as typed */
    struct bytes field;
    bool needs_events; /* a file of totals cannot answer it, and ignores it */
    bool picks_events; /* by what they are, not by their step, device or rank */
};

size_t filter_term_count(const struct filter *filter);
struct filter_term_view filter_term(const struct filter *filter, size_t index);

/* A property of events that a term can compare. */
struct filter_field {
    const char *name;
    const char *example;
    const char *help;
};

/* NULL after the last. */
const struct filter_field *filter_field(size_t index);

/* "10ms..25ms", with either end left out. Fails the job with ERROR_USAGE. */
struct time_range filter_parse_range(const char *text);

#endif
