/* Notices slices that no reader gave a meaning, but that look like the work of an accelerator. A trace with such
 * slices must not pass for one that has no device work. */
#ifndef KERNAV_FORMATS_CHROME_UNKNOWN_DEVICES_H
#define KERNAV_FORMATS_CHROME_UNKNOWN_DEVICES_H

#include "base/map.h"
#include "formats/chrome/tracks.h"

/* Set `seen.arena` and leave the rest zeroed. */
struct unknown_devices {
    struct map seen; /* pairs of a thread and a category */
    index_vector threads;
    const char *sign; /* what the first such slice was known by, for the warning */
};

void unknown_devices_note(struct unknown_devices *unknown, const struct chrome_event *event, uint32_t thread);

/* Call it once all names are known, for a trace without kernels. Returns whether it warned. */
bool unknown_devices_warn(struct unknown_devices *unknown, const struct chrome_tracks *tracks, struct builder *builder);

#endif
