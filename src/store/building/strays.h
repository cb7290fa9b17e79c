/* Finds the times that cannot belong to a recording, because they were never stamped, have wrapped, or are garbage.
 *
 * No value is wrong by itself, as a clock may count from the start of the capture, from boot or from 1970. A time is a
 * stray when it lies far from nearly all the others. They are counted by the minute, so the answer is the same
 * whichever events the builder keeps. */
#ifndef KERNAV_STORE_BUILDING_STRAYS_H
#define KERNAV_STORE_BUILDING_STRAYS_H

#include "base/arena.h"
#include "base/range.h"

struct builder;
struct time_census;

void time_census_add(struct time_census *census, struct time_range event);

struct sound_times {
    struct time_range range; /* from the first time that is no stray to the last; inverted while there is none */
    int64_t longest_silence_ns;
};

struct sound_times time_census_judge(const struct time_census *census);

/* The first stage of freezing. It leaves out the strays, and warns of them and of a silence of hours. */
void freeze_strays(struct builder *builder);

#endif
