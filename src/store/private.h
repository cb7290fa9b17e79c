/* The indexes of a trace that only the store reads. */
#ifndef KERNAV_STORE_PRIVATE_H
#define KERNAV_STORE_PRIVATE_H

#include "base/map.h"
#include "store/args_store.h"
#include "store/trace.h"

enum { BUSY_SAMPLE_SPACING = 8 };

/* What a name means. It is worked out only for the kinds of slice that bear the name. */
struct name_facts {
    const char *demangled; /* NULL where it is the name itself */
    const char *shortened;
    const char *unique; /* `shortened`, told apart from that of other kernels */
    uint8_t kernel_class;
    uint8_t op_class;
};

struct trace_private {
    struct arena *bulk; /* all that grows with the number of events, but for the arguments */
    struct args_store args;
    struct name_facts *names;
    uint8_t *hlo_op_classes;
    const char **hlo_op_labels; /* each op's name, told apart from that of other programs' ops */
    bool has_origin;            /* an event gave it its time 0, even if that event was not loaded */

    slice_id *lane_slices;  /* all slices, lane after lane */
    uint64_t *starts_early; /* a bit for each: it starts before the one ahead of it in its lane ends */
    int64_t *busy_before;   /* their summed own time, before every BUSY_SAMPLE_SPACING-th */
    const struct maxima *longest;

    /* For a slice that is nested very deep, a far ancestor; else NO_INDEX. NULL when there is no such slice. */
    slice_id *shortcuts;

    /* Device tracks come first, so these columns can stop at the last slice that needs them. */
    uint32_t linked_count;
    slice_id *launch;
    uint32_t owned_count; /* the same, or 0 where nothing could own a slice */
    slice_id *owner;
    uint8_t *classes_by_op; /* of kernels whose own names tell none; NULL when no op tells one either */
    uint32_t stepped_count;
    uint32_t *step;

    struct slice_list launched; /* by launch, then by start */
    struct slice_list launches_without_work;
    const struct flow *reversed_flows;
    struct map step_numbers; /* from a rank and a number to an index into the steps */
};

#endif
