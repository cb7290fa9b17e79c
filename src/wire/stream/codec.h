/* A common interface to the decompression libraries. */
#ifndef KERNAV_WIRE_STREAM_CODEC_H
#define KERNAV_WIRE_STREAM_CODEC_H

#include "base/arena.h"

enum codec_status { CODEC_IN_FRAME, CODEC_FRAME_END, CODEC_BAD_DATA, CODEC_BAD_CHECKSUM };

/* A step takes from `input` and fills `output`, moving both on. Both are under 4 GiB. */
struct codec_buffers {
    char *input;
    size_t input_size;
    char *output;
    size_t output_size;
};

struct codec {
    const char *name;
    bool (*starts_frame)(struct bytes head);
    void *(*create)(struct arena *arena);
    /* After the end of a frame, it is ready for the next. */
    enum codec_status (*step)(void *state, struct codec_buffers *buffers);
};

enum { CODEC_MAGIC_BYTES = 4 };

extern const struct codec codec_gzip;
extern const struct codec codec_zstd;

static inline void codec_advance(struct codec_buffers *buffers, size_t input_left, size_t output_left)
{
    buffers->input += buffers->input_size - input_left;
    buffers->input_size = input_left;
    buffers->output += buffers->output_size - output_left;
    buffers->output_size = output_left;
}

#endif
