/* What the phases of Chrome trace JSON mean, whoever wrote it: slices, instants, asynchronous slices, counters, flows
 * and names. A profiler's reader adds what its categories and arguments mean, and hands the other events on. */
#ifndef KERNAV_FORMATS_CHROME_READER_H
#define KERNAV_FORMATS_CHROME_READER_H

#include "formats/chrome/tracks.h"
#include "formats/chrome/unknown_devices.h"
#include "formats/common/chains.h"
#include "formats/common/pairing.h"

struct chrome_reader {
    struct arena *arena;
    struct builder *builder;
    struct chrome_tracks *tracks;
    bool has_content; /* more than the profiler's bookkeeping */
    bool has_kernels;
    bool has_unknown_work; /* in place of kernels; known once it is finished */

    uint32_t decoder;
    struct pairing thread_slices;
    struct pairing async_slices;
    struct strings *async_keys;
    struct strings *flow_keys;
    chain_points flows; /* with threads in place of tracks, until the end */
    struct buffer text;
    struct unknown_devices unknown_devices;
};

void chrome_reader_start(struct chrome_reader *reader, const struct reading *reading);

/* Returns whether an event has the times that its phase needs. If not, it warns, and the caller must not add the
 * event. */
bool chrome_reader_checks(struct chrome_reader *reader, const struct chrome_event *event);

/* Warns that an event is skipped. `fault` is the rest of a sentence that starts with "an event", such as "was not
 * timed". */
void chrome_reader_leave_out(struct chrome_reader *reader, const struct chrome_event *event, enum warning_kind kind,
                             const char *fault);

/* The track of the event's own process and thread. */
uint32_t chrome_reader_host_track(struct chrome_reader *reader, const struct chrome_event *event);

/* Whether the builder would keep a whole slice, a begin or an instant, so that it is worth describing. */
bool chrome_reader_keeps(const struct chrome_reader *reader, const struct chrome_event *event);

/* Adds a whole slice, a begin or an instant. `meaning` gives its track, kind, flags and detail. */
slice_id chrome_reader_add_slice(struct chrome_reader *reader, const struct chrome_event *event, struct bytes name,
                                 struct slice_input meaning);

/* Adds an event of any phase, with no meaning beyond that of the phase. */
void chrome_reader_add(struct chrome_reader *reader, const struct chrome_event *event);

/* Pairs begins with ends and flows with slices, names the tracks, and warns of device work that had no meaning. */
void chrome_reader_finish(struct chrome_reader *reader);

#endif
