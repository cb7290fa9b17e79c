/* What the name, category, framework op and text of an HLO op mean. Any of them may be "". */
#ifndef KERNAV_NAMES_HLO_OPS_H
#define KERNAV_NAMES_HLO_OPS_H

#include "base/bytes.h"

bool names_hlo_is_fusion(const char *category);
bool names_hlo_is_loop(const char *category);

/* Whether a name without its number says only that the op is a fusion. */
bool names_hlo_is_bare_fusion(struct bytes stem);

/* Whether it computes a value again, to save memory. */
bool names_hlo_is_rematerialized(const char *name, const char *framework_op);

/* XLA splits a transfer into a `-start` op and a `-done` op; the wait shows in the second. */
bool names_hlo_waits_for_transfer(const char *name);

/* Whether it exchanges data with code on the host. */
bool names_hlo_is_outside_compilation(struct bytes framework_op, struct bytes text);

/* Whether it reads or writes host memory. */
bool names_hlo_touches_host(struct bytes text);

/* Whether it only runs other ops, to which it hands its operands. */
bool names_hlo_holds_ops(const char *category);

/* The value of `replica_groups=`, in any of its forms; empty without one. */
struct bytes names_hlo_replica_groups(struct bytes text);

#endif
