#include "measure/replay/warp.h"

#include "base/sort.h"

/* The factor at `time`, which never falls from call to call. It lowers `until` to where that factor ends. */
static double factor_at(const warp_pieces *pieces, size_t *next, int64_t time, int64_t *until)
{
    while (*next < pieces->count && pieces->items[*next].range.end <= time) {
        ++*next;
    }
    if (*next == pieces->count) {
        return 1;
    }
    const struct warp_piece *piece = &pieces->items[*next];
    *until = min_i64(*until, piece->range.start > time ? piece->range.start : piece->range.end);
    return piece->range.start > time ? 1 : piece->factor;
}

void warp_multiply(struct arena *arena, struct warp *warp, warp_pieces *added)
{
    SORT_BY(arena, added->items, added->count, RISING(range.start), FALLING(range.end));
    warp_pieces product = {0};
    size_t next_known = 0;
    size_t next_added = 0;
    double gained = 0;
    for (int64_t time = INT64_MIN, until; time < INT64_MAX; time = until) {
        until = INT64_MAX;
        const double known = factor_at(&warp->pieces, &next_known, time, &until);
        const double factor = known * factor_at(added, &next_added, time, &until);
        if (factor != 1) {
            VECTOR_PUSH(arena, &product, (struct warp_piece){{time, until}, factor, gained});
            gained += (factor - 1) * (double)(until - time);
        }
    }
    VECTOR_RELEASE(arena, &warp->pieces);
    warp->pieces = product;
    added->count = 0;
}

static double gained_by(const struct warp *warp, int64_t time)
{
    size_t end = 0;
    BISECT(end, warp->pieces.count, warp->pieces.items[middle].range.start < time);
    if (end == 0) {
        return 0;
    }
    const struct warp_piece *piece = &warp->pieces.items[end - 1];
    return piece->gained_before + (piece->factor - 1) * (double)(min_i64(time, piece->range.end) - piece->range.start);
}

double warp_gain(const struct warp *warp, struct time_range range)
{
    return warp->pieces.count ? gained_by(warp, range.end) - gained_by(warp, range.start) : 0;
}
