/* A warp speeds up or slows down stretches of one process's time, each by its own factor. A zeroed warp changes
 * nothing. */
#ifndef KERNAV_MEASURE_REPLAY_WARP_H
#define KERNAV_MEASURE_REPLAY_WARP_H

#include "base/range.h"
#include "base/vector.h"

struct warp_piece {
    struct time_range range;
    double factor;
    double gained_before; /* by the pieces before it */
};

typedef VECTOR(struct warp_piece) warp_pieces;

struct warp {
    warp_pieces pieces; /* in order, and apart */
};

/* Multiplies the warp's factors by those of `added`, which may be in any order. Where added pieces overlap, the one
 * that starts first applies. It leaves `added` empty. */
void warp_multiply(struct arena *arena, struct warp *warp, warp_pieces *added);

/* How much longer a stretch gets; negative when it gets shorter. */
double warp_gain(const struct warp *warp, struct time_range range);

#endif
