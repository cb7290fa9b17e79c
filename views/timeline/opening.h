/* What a timeline shows first. */
#ifndef KERNAV_VIEWS_TIMELINE_OPENING_H
#define KERNAV_VIEWS_TIMELINE_OPENING_H

#include "query/scope.h"

struct opening {
    struct time_range range; /* RANGE_ALL for the window that the timeline has anyway */
    slice_id slice;          /* for the cursor; NO_INDEX when the scope has no kernel there */
};

/* Chooses a typical step of the kind that takes the most time, and its longest kernel. Without steps, it chooses the
 * stretch in which kernels ran. A `stretch` other than RANGE_ALL is the user's choice, and is used instead. It may be
 * slow, so call it in a job. */
struct opening opening_find(const struct scope *scope, struct time_range stretch);

#endif
