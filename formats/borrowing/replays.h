/* The graph replays of a trace, and what each of them borrows. Private to this folder. */
#ifndef KERNAV_FORMATS_BORROWING_REPLAYS_H
#define KERNAV_FORMATS_BORROWING_REPLAYS_H

#include "formats/borrowing/donors.h"
#include "store/slice.h"

/* The call in the donor that corresponds to one replayed kernel, copy or fill. */
struct origin {
    slice_id call; /* in the donor; NO_INDEX when it borrows nothing */
    bool doubtful; /* its op is right, but its shapes may not be */
};

enum shape_verdict { SHAPES_FIT, SHAPES_OF_OTHER_SIZE, SHAPES_OF_UNKNOWN_SIZE };

struct loan {
    const struct donor *donor;    /* NULL when there is none */
    const struct origin *origins; /* one for each of the replay's work */
    int64_t since;                /* ops of the donor that began earlier hold the whole graph, and are not lent */
    enum shape_verdict shapes;
    bool lacks_modules; /* it could be any of several layers */
};

struct replay {
    slice_id launch;
    struct slice_list work; /* by stream, then by start */
    int64_t batch_size;     /* of its step, as the server pads it; or UNKNOWN */
    uint32_t pattern;       /* equal for replays of the same kernels and grids on the same streams */
    struct loan loan;
};

struct replays {
    struct replay *items; /* by thread, then by the time of the launch */
    size_t count;
    uint32_t pattern_count;
};

/* Returns the replays that have not borrowed anything yet. Those in an exported trace may have done so already. */
struct replays replays_find(struct arena *arena, const struct trace *trace);

/* Returns the batch size of the serving step that contains a host slice, or UNKNOWN. */
int64_t replays_batch_size_at(const struct trace *trace, slice_id call);

/* Returns the number of rows of the matrix product that contains a call, or UNKNOWN. In a language model, that is the
 * number of tokens. */
int64_t replays_product_rows(const struct trace *trace, slice_id call);

/* The innermost op around a slice, or NO_INDEX. */
slice_id replays_op_around(const struct trace *trace, slice_id call);

#endif
