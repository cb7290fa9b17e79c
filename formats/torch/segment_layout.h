/* Works out where PyTorch's caching allocator had free bytes when it refused a request. */
#ifndef KERNAV_FORMATS_TORCH_SEGMENT_LAYOUT_H
#define KERNAV_FORMATS_TORCH_SEGMENT_LAYOUT_H

#include "base/vector.h"
#include "store/model.h"

enum size_class { SIZE_CLASS_UNKNOWN, SIZE_CLASS_SMALL, SIZE_CLASS_LARGE };

/* Memory that the allocator took from the device or gave back. Only one stream and one pool may use it. */
struct layout_segment {
    uint64_t address;
    int64_t bytes;
    uint64_t stream;
    uint64_t pool; /* 0 is the default one; a graph has a private one */
    enum size_class size_class;
    bool expandable;
    bool taken_later; /* after the request, so it is to be taken away from what was held later still */
};

struct layout_block {
    uint64_t address;
    int64_t requested_bytes;
    int64_t bytes; /* as the allocator rounded it; UNKNOWN for a block that was freed before the dump */
};

struct layout {
    /* Those at the dump, and then what was taken or given back since the request, the latest first. */
    VECTOR(struct layout_segment) segments;
    VECTOR(struct layout_block) blocks; /* live at the request */
    bool expandable;                    /* these three are the allocator's settings */
    bool limits_splitting;
    bool rounds_coarsely;
};

struct layout_request {
    int64_t bytes;
    uint64_t stream;
    uint64_t pool;
    /* Where the file does not tell the pool: the stream's latest allocation, whose pool it is taken to be. Else 0. */
    uint64_t neighbour;
};

/* Leaves the members that name the event to the caller. It reorders the layout. */
struct refusal segment_layout_explain(struct arena *scratch, struct layout *layout, struct layout_request request);

#endif
