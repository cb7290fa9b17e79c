/* The CSV files of `nsys stats`. */
#ifndef KERNAV_FORMATS_NSIGHT_STATS_READER_H
#define KERNAV_FORMATS_NSIGHT_STATS_READER_H

#include "formats/format.h"

extern const struct format nsys_stats_format;

#endif
