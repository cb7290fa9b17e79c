/* How the answer to a query is written, where that differs from other reports. */
#ifndef KERNAV_CLI_QUERY_H
#define KERNAV_CLI_QUERY_H

#include "output/output.h"

/* Changes the options so that what the query asked for is shown whole, and is not filtered a second time.
 * CSV has no place for the answer's notes, so they go to stderr. */
void query_prepare_output(const struct report *answer, struct output_options *output);

#endif
