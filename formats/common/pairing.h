/* Pairs the begins and ends of slices, which a file may hold in any order. */
#ifndef KERNAV_FORMATS_COMMON_PAIRING_H
#define KERNAV_FORMATS_COMMON_PAIRING_H

#include "base/vector.h"
#include "store/builder.h"

struct pairing_mark {
    uint32_t stack : 31; /* marks pair within one stack; the reader numbers them from 0 */
    uint32_t begins : 1;
    string_id name; /* when not 0, an end closes only a begin of that name */
    uint32_t item;  /* a begin's slice, or NO_INDEX; an end's arguments */
};

/* Set `arena` and leave the rest zeroed. */
struct pairing {
    struct arena *arena;
    integer_vector times;
    VECTOR(struct pairing_mark) marks;
    integer_vector latest_times; /* of each stack */
    bool disordered;             /* some stack's marks did not come in the order of time */
};

void pairing_add(struct pairing *pairing, int64_t time, struct pairing_mark mark);

/* Lets each end close the latest open begin and add its arguments to that slice. It warns of an end that has no begin,
 * and leaves `pairing` empty. */
void pairing_finish(struct pairing *pairing, struct builder *builder);

#endif
