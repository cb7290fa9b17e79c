/* The JSON of PyTorch's profiler, and any Chrome trace that no other reader claims. */
#ifndef KERNAV_FORMATS_TORCH_TRACE_H
#define KERNAV_FORMATS_TORCH_TRACE_H

#include "formats/format.h"

extern const struct format torch_trace_format;

#endif
