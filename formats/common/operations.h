/* Tells what kind of GPU operation a name stands for. It is for profilers that record nothing but the name. */
#ifndef KERNAV_FORMATS_COMMON_OPERATIONS_H
#define KERNAV_FORMATS_COMMON_OPERATIONS_H

#include "store/model.h"

/* For AMD's tools: KIND_COPY, KIND_FILL, KIND_WAIT for a marker or a barrier, and else KIND_KERNEL. */
enum slice_kind operations_kind(struct bytes name);

/* From "Memcpy HtoD (Pageable -> Device)", "MEMORY_COPY_HOST_TO_DEVICE" and the like. */
enum copy_direction operations_copy_direction(struct bytes name);

#endif
