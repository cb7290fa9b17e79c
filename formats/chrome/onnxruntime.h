/* The profile of an ONNX Runtime session. */
#ifndef KERNAV_FORMATS_CHROME_ONNXRUNTIME_H
#define KERNAV_FORMATS_CHROME_ONNXRUNTIME_H

#include "formats/format.h"

extern const struct format onnxruntime_format;

#endif
