/* Finds the slices that have an argument of one key whose value passes a test. It unpacks only the blocks,
 * and decodes only the entries, that may hold the key, on several threads. It sees just what args_visit shows. */
#ifndef KERNAV_STORE_ARGS_SEARCH_H
#define KERNAV_STORE_ARGS_SEARCH_H

#include "store/args.h"

struct args_query {
    struct bytes key; /* as args_key_matches takes it */
    bool (*accepts)(const void *context, struct bytes value);
    const void *context;
};

/* `slices` has a bit set for each slice to test. Returns a bit set of the same size, in `arena`, of those that
 * match. */
uint64_t *args_search(struct arena *arena, const struct trace *trace, const struct args_query *query,
                      const uint64_t *slices);

#endif
