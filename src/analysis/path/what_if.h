/* What a step would take after changes that a user types. */
#ifndef KERNAV_ANALYSIS_PATH_WHAT_IF_H
#define KERNAV_ANALYSIS_PATH_WHAT_IF_H

#include "analysis/analysis.h"
#include "analysis/path/what_if_row.h"

#define WHAT_IF_NO_WAIT_WORD "no-wait"

enum what_if_kind { WHAT_IF_SCALE, WHAT_IF_NO_WAIT };

struct what_if_change {
    enum what_if_kind kind;
    double factor;    /* for WHAT_IF_SCALE */
    const char *text; /* of the filter */
    const struct filter *filter;
    const struct what_if_row *row; /* in place of a filter; or NULL */
};

/* Reads "FACTOR:FILTER" for WHAT_IF_SCALE, and "FILTER" for WHAT_IF_NO_WAIT. It needs no trace. Fails the job with
 * ERROR_USAGE. */
struct what_if_change what_if_parse(struct arena *arena, enum what_if_kind kind, const char *text,
                                    filter_knows_column *knows_column);

/* Reads changes with semicolons between, each "FACTOR:FILTER" or "no-wait FILTER", into options for the analysis. In
 * place of a filter may stand the reference of one of `rows`. Fails the job with ERROR_USAGE. */
struct analysis_options what_if_parse_line(struct arena *arena, const char *line, filter_knows_column *knows_column,
                                           const struct what_if_row *rows, size_t row_count);

/* Fails the job with ERROR_INPUT, and the reason, for a trace without a timeline. It takes no time. */
void what_if_check_timeline(const struct scope *scope);

/* Replays the scope with the changes of `analysis_options`, whose filters select from the whole trace. Unlike other
 * analyses it fails the job: with ERROR_USAGE when there is no change or a filter matches nothing, and with ERROR_INPUT
 * when the scope has nothing to replay. Its main table is the new path's rows. */
extern const struct analysis what_if_analysis;

extern const struct column_set what_if_column_set;

#endif
