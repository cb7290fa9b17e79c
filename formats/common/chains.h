/* Turns the points of flows into arrows. Points may be added in any order, and each is joined to the next in time that
 * has the same key. */
#ifndef KERNAV_FORMATS_COMMON_CHAINS_H
#define KERNAV_FORMATS_COMMON_CHAINS_H

#include "base/vector.h"
#include "store/builder.h"

enum chain_role { CHAIN_STARTS, CHAIN_CONTINUES, CHAIN_ENDS };

struct chain_point {
    uint64_t key;
    struct flow_end end; /* with its time, also where it has a slice */
    enum chain_role role;
};

typedef VECTOR(struct chain_point) chain_points;

/* Releases the points. */
void chains_finish(struct arena *arena, chain_points *points, struct builder *builder);

#endif
