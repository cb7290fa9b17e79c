#include "formats/torch/trace.h"

const struct format *const chrome_formats[] = {&torch_trace_format, NULL};
