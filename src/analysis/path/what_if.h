/* What a step would take after changes that a user types. */
#ifndef KERNAV_ANALYSIS_PATH_WHAT_IF_H
#define KERNAV_ANALYSIS_PATH_WHAT_IF_H

#include "analysis/analysis.h"

enum what_if_kind { WHAT_IF_SCALE, WHAT_IF_NO_WAIT };

struct what_if_change {
    enum what_if_kind kind;
    double factor;    /* for WHAT_IF_SCALE */
    const char *text; /* of the filter */
    const struct filter *filter;
};

/* Reads "FACTOR:FILTER" for WHAT_IF_SCALE, and "FILTER" for WHAT_IF_NO_WAIT. It needs no trace. Fails the job with
 * ERROR_USAGE. */
struct what_if_change what_if_parse(struct arena *arena, enum what_if_kind kind, const char *text,
                                    filter_knows_column *knows_column);

/* Replays the scope with the changes of `analysis_options`, whose filters select from the whole trace. Unlike other
 * analyses it fails the job: with ERROR_USAGE when there is no change or a filter matches nothing, and with ERROR_INPUT
 * when the scope has nothing to replay. Its main table is the new path's rows. */
extern const struct analysis what_if_analysis;

extern const struct column_set what_if_column_set;

#endif
