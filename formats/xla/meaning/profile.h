/* What the planes, lines and events of an XLA profile mean, whether they come from an XSpace or from
 * its trace JSON. A reader hands over one plane after another, each line by line. */
#ifndef KERNAV_FORMATS_XLA_MEANING_PROFILE_H
#define KERNAV_FORMATS_XLA_MEANING_PROFILE_H

#include "formats/format.h"
#include "formats/xla/meaning/stats.h"

struct xla_profile;

struct xla_event {
    string_id name;
    struct bytes long_name; /* the full name, where the shown one is shorter; else empty */
    int64_t offset_ps;      /* from its line's timestamp */
    int64_t duration_ps;
    int64_t occurrences; /* above 0 for a total, which has no time of its own */
    args_id args;
    const struct stats *stats;
};

struct xla_profile_facts {
    bool has_device_events; /* then host events are never HLO ops */
    bool drops_costs;       /* the form leaves out `flops` and the memory breakdown */
};

/* Whether a plane of this name is an accelerator. */
bool xla_is_device_plane(struct bytes name);

/* A line that must be given before the others of its plane, where ops do not name their program. */
bool xla_is_program_line(struct bytes name);

struct xla_profile *xla_profile_create(const struct reading *reading, struct xla_profile_facts facts);
void xla_begin_plane(struct xla_profile *profile, struct bytes name, const struct stats *stats);

/* Lines with equal `row` share a track. */
void xla_begin_line(struct xla_profile *profile, uint64_t row, struct bytes name, int64_t timestamp_ns);
void xla_add_event(struct xla_profile *profile, const struct xla_event *event);
void xla_end_line(struct xla_profile *profile);

/* Whether an event at this time of a line would be kept. If not, it needs no arguments. Any thread may ask. */
bool xla_keeps_event(const struct builder *builder, int64_t timestamp_ns, int64_t offset_ps, int64_t duration_ps);

/* Only after all lines, as it describes the module's ops. `name` is "module(program id)". */
void xla_add_module(struct xla_profile *profile, struct bytes name, struct bytes proto);

void xla_profile_finish(struct xla_profile *profile);

#endif
