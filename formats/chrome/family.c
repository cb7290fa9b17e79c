#include "formats/chrome/onnxruntime.h"
#include "formats/torch/trace.h"

const struct format *const chrome_formats[] = {&onnxruntime_format, &torch_trace_format, NULL};
