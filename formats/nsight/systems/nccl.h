/* Reads the payloads of NCCL's own NVTX ranges, which name each call's communicator, size and peer. The range that
 * launches a collective's kernel gets them as its detail. */
#ifndef KERNAV_FORMATS_NSIGHT_SYSTEMS_NCCL_H
#define KERNAV_FORMATS_NSIGHT_SYSTEMS_NCCL_H

#include "base/map.h"
#include "base/vector.h"
#include "store/builder.h"

struct nccl_call {
    int64_t start;
    int64_t bytes; /* or UNKNOWN */
    int64_t peer;  /* or UNKNOWN */
    slice_id range;
    uint32_t track;
    string_id operation;
    string_id communicator;
};

/* Set `builder` and `arena`, and leave the rest zeroed. */
struct nccl_calls {
    struct builder *builder;
    struct arena *arena;
    VECTOR(struct nccl_call) calls;
    struct map sizes; /* from a communicator to its number of ranks, where its creation was recorded */
};

/* In any order. Ranges that are not NCCL's are ignored. */
void nccl_calls_add(struct nccl_calls *nccl, slice_id range, struct bytes name, struct bytes payload);

void nccl_calls_finish(struct nccl_calls *nccl);

#endif
