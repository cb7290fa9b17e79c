/* A stream that compresses what is written to it. For output/file.c. */
#ifndef KERNAV_OUTPUT_COMPRESSION_H
#define KERNAV_OUTPUT_COMPRESSION_H

#include "output/output.h"

/* The stream owns the descriptor. On failure the descriptor is closed, and the result is NULL. */
FILE *compression_open(int descriptor, enum output_compression compression);

#endif
