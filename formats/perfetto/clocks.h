/* Perfetto's clocks, and the snapshots that relate them. Everything ends up on one, the trace's clock. */
#ifndef KERNAV_FORMATS_PERFETTO_CLOCKS_H
#define KERNAV_FORMATS_PERFETTO_CLOCKS_H

#include "base/arena.h"

#include <stdint.h>

struct clocks;

/* Which writer a clock's id is from. */
struct clock_scope {
    uint32_t machine;
    uint32_t sequence;
};

struct moment {
    int64_t time; /* nanoseconds, or UNKNOWN */
    uint32_t clock;
};

struct clocks *clocks_create(struct arena *arena);
void clocks_take_snapshot(struct clocks *clocks, struct clock_scope scope, struct bytes snapshot);

/* Reads a packet's timestamp. On an incremental clock, the timestamp is the difference from the previous one. An `id`
 * of 0 means the trace's clock. */
struct moment clocks_read(struct clocks *clocks, struct clock_scope scope, uint32_t id, uint64_t timestamp);

/* A time that is in nanoseconds already. */
struct moment clocks_moment(struct clocks *clocks, struct clock_scope scope, uint32_t id, int64_t time);

/* Whether the moment needs no conversion. The first call settles which clock is the trace's. */
bool clocks_is_final(struct clocks *clocks, struct moment moment);

/* Call it after the last snapshot, because a snapshot may come later in the file than the timestamps that need it. */
void clocks_finish(struct clocks *clocks);
int64_t clocks_convert(const struct clocks *clocks, struct moment moment);

/* What to add to the trace's clock for nanoseconds since 1970, or UNKNOWN. */
int64_t clocks_epoch_base(const struct clocks *clocks);

#endif
