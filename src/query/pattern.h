/* What a user types to find a name: it matches literally or as PCRE2, and ignores case unless it
 * has a capital. Text that is no valid regex still matches literally. Any thread may match. */
#ifndef KERNAV_QUERY_PATTERN_H
#define KERNAV_QUERY_PATTERN_H

#include "base/arena.h"

struct pattern;

struct pattern *pattern_compile(struct arena *arena, struct bytes text);

/* A plain PCRE2 pattern, which minds case and never matches literally. A bad one fails the job with ERROR_USAGE. */
struct pattern *pattern_compile_regex(struct arena *arena, struct bytes text);

/* Fails the job with ERROR_USAGE when the regex passes its match limit. `found` may be NULL. */
bool pattern_find(const struct pattern *pattern, struct bytes text, struct bytes *found);

#endif
