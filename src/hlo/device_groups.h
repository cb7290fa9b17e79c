/* Which devices take part in a collective together, by the replica groups in its text. */
#ifndef KERNAV_HLO_DEVICE_GROUPS_H
#define KERNAV_HLO_DEVICE_GROUPS_H

#include "base/arena.h"
#include "base/numbers.h"

struct device_groups {
    const uint32_t *group_of; /* for each id, a number that its group shares; NO_INDEX where the text does not tell */
    uint32_t size;            /* of the largest group; 0 when it is not stated */
};

/* `groups` is a list ("{{0,1},{2,3}}"), an iota ("[2,2]<=[4]") or a mesh ("mesh['a'=2,'b'=2] {'b'}"). The ids are the
 * program's own, from 0 up to `id_count`. Which device has which id is not recorded. */
struct device_groups hlo_device_groups(struct arena *arena, struct bytes groups, uint32_t id_count);

#endif
