/* What differs between two modules in opcodes, shapes, attributes and wiring. Names, order and metadata do not count.
 * The time that it takes is linear in the size of the modules. */
#ifndef KERNAV_HLO_DIFFERENCE_H
#define KERNAV_HLO_DIFFERENCE_H

#include "hlo/hlo.h"

enum hlo_aspect {
    DIFFERS_IN_SHAPE = 1,
    DIFFERS_IN_ATTRIBUTES = 2,
    DIFFERS_IN_OPERANDS = 4,
    DIFFERS_IN_BODY = 8, /* a fusion holds something else, or another computation is called */
    DIFFERS_AS_ROOT = 16,
};

/* Instructions go by their indexes, as in hlo/graph.h. `a` is NO_INDEX for one that was added, and `b` for one that was
 * removed. One that changed has the same opcode on both sides. */
struct hlo_change {
    uint32_t a;
    uint32_t b;
    uint32_t aspects; /* enum hlo_aspect; 0 unless it changed */
};

struct hlo_difference {
    const struct hlo_change *changes;
    size_t count;
    int64_t added;
    int64_t removed;
    int64_t changed;
    bool
        across_forms; /* one is text and one a proto, so constants' values and the rarer attributes were not compared */
};

struct hlo_difference hlo_compare(struct arena *arena, const struct hlo_module *a, const struct hlo_module *b);

bool hlo_same_structure(struct arena *scratch, const struct hlo_module *a, const struct hlo_module *b);

#endif
