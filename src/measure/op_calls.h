/* What the calls of framework ops launched, as far as it bears on their cost. */
#ifndef KERNAV_MEASURE_OP_CALLS_H
#define KERNAV_MEASURE_OP_CALLS_H

#include "store/slice.h"

/* The link that a copy uses when its data leaves or enters a device. */
enum transfer_link { TRANSFER_NONE, TRANSFER_HOST, TRANSFER_PEER, TRANSFER_UNTOLD };

/* TRANSFER_NONE for anything but a copy, and for a copy inside its device. */
enum transfer_link slice_transfer_link(const struct trace *trace, slice_id slice);

/* The device work that one call launched directly, and not through an op nested in it. */
struct own_work {
    int64_t kernel_ns;
    int64_t local_ns;        /* of fills, and copies inside the device */
    int64_t transfer_ns;     /* of the other copies */
    enum transfer_link link; /* theirs, if they take most of the time: a product may send a few arguments */
    uint32_t device;         /* NO_INDEX when it launched nothing */
    bool says_tf32;          /* a replayed product among it does */
};

struct own_work op_own_work(const struct trace *trace, slice_id op);

/* The device of its own work, or else of the first that an op inside it launched; or NO_INDEX. */
uint32_t op_device(const struct trace *trace, slice_id op);

/* Whether it only hands its work on to a call of the same op. Autocast records an op so, first with the FP32 inputs
 * and then with the cast ones, as does a tensor subclass. */
bool op_is_redispatched(const struct trace *trace, slice_id op);

/* Whether a kernel that it or an op inside it launched is named as one that rounds to TF32. */
bool op_launched_tf32(const struct trace *trace, slice_id op);

#endif
