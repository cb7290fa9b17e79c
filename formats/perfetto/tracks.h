/* Perfetto's tracks, which may be described before or after their events, or never.
 * They are numbered from 0 here; the builder's tracks and counters are made when first needed. */
#ifndef KERNAV_FORMATS_PERFETTO_TRACKS_H
#define KERNAV_FORMATS_PERFETTO_TRACKS_H

#include "formats/format.h"

struct perfetto_tracks;

struct perfetto_tracks *perfetto_tracks_create(const struct reading *reading);

uint32_t perfetto_tracks_find(struct perfetto_tracks *tracks, uint64_t uuid);
void perfetto_tracks_describe(struct perfetto_tracks *tracks, uint32_t machine, struct bytes descriptor);
void perfetto_tracks_describe_process(struct perfetto_tracks *tracks, uint32_t machine, struct bytes descriptor);
void perfetto_tracks_take_process_tree(struct perfetto_tracks *tracks, uint32_t machine, struct bytes tree);

/* Tracks that have no uuid. */

enum implied_track { IMPLIED_THREAD, IMPLIED_ASYNC, IMPLIED_QUEUE, IMPLIED_COUNTER };

/* Finds or adds a track that has no uuid. It belongs to the process of the track `owner`, which may be NO_INDEX. Tracks
 * with different names are different tracks. */
uint32_t perfetto_tracks_imply(struct perfetto_tracks *tracks, enum implied_track kind, uint32_t owner, uint64_t id,
                               struct bytes name);

/* An UNKNOWN pid or tid is taken from `like`, a track or NO_INDEX. An empty name changes nothing. */
uint32_t perfetto_tracks_thread(struct perfetto_tracks *tracks, uint32_t machine, uint32_t like, int64_t pid,
                                int64_t tid, struct bytes name);

/* Returns whether an event of this track can go to the builder now. Once one event has had to wait, the later ones wait
 * too, so that they keep their order. */
bool perfetto_tracks_admit(struct perfetto_tracks *tracks, uint32_t track, bool is_ready);

/* The builder's track. `name` serves when the track has none; an UNKNOWN device is read from the track's name. */
uint32_t perfetto_tracks_on_host(struct perfetto_tracks *tracks, uint32_t track, string_id name);
uint32_t perfetto_tracks_on_device(struct perfetto_tracks *tracks, uint32_t track, int64_t device);

/* `device` is UNKNOWN for a counter of the host. */
void perfetto_tracks_add_sample(struct perfetto_tracks *tracks, uint32_t track, int64_t device, int64_t time,
                                double value);

void perfetto_tracks_finish(struct perfetto_tracks *tracks);

#endif
