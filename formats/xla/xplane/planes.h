/* Reads the planes of an XSpace into a profile. */
#ifndef KERNAV_FORMATS_XLA_XPLANE_PLANES_H
#define KERNAV_FORMATS_XLA_XPLANE_PLANES_H

#include "formats/xla/meaning/profile.h"
#include "formats/xla/xplane/window.h"

struct xspace {
    struct builder *builder;
    struct arena *scratch;
    struct window window;
    struct xla_profile *profile;
    struct strings *texts;
    int64_t start_time_ns; /* of the recording, since 1970; or UNKNOWN */
};

struct xplane {
    struct region region;
    struct bytes name;
    bool has_events;
};

void xplane_warn_of_damage(struct xspace *space, int64_t offset);

/* Skims a plane, without decoding its events. */
struct xplane xplane_survey(struct xspace *space, struct region region);

void xplane_read_events(struct xspace *space, const struct xplane *plane);

/* For a plane without events: its HLO modules, and when the recording began. */
void xplane_read_facts(struct xspace *space, const struct xplane *plane);

#endif
