/* The arguments that are shown for a record of GPU work or of a runtime call. They depend on the record alone. */
#ifndef KERNAV_FORMATS_NSIGHT_SYSTEMS_ARGS_H
#define KERNAV_FORMATS_NSIGHT_SYSTEMS_ARGS_H

#include "formats/gpu/launch.h"
#include "formats/nsight/systems/record.h"

/* All unknown but for a kernel. */
struct launch nsys_launch_of(const struct nsys_record *record);

/* The raw arguments, which hold until `room` changes. They are empty for a record of another kind. */
struct bytes nsys_args_encode(struct buffer *room, enum nsys_record_type type, const struct nsys_record *record);

args_decode nsys_args_decode;

#endif
