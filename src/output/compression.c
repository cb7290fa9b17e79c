#include "output/compression.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>
#include <zlib.h>
#include <zstd.h>

static ssize_t write_gzip(void *packed, const char *data, size_t size)
{
    return (ssize_t)gzfwrite(data, 1, size, packed);
}

static int close_gzip(void *packed)
{
    return gzclose(packed) == Z_OK ? 0 : EOF;
}

static FILE *open_gzip(int descriptor)
{
    gzFile packed = gzdopen(descriptor, "wb3");
    FILE *stream =
        packed ? fopencookie(packed, "w", (cookie_io_functions_t){.write = write_gzip, .close = close_gzip}) : NULL;
    if (!stream) {
        (void)(packed ? gzclose(packed) : close(descriptor));
    }
    return stream;
}

struct zstd_writer {
    FILE *below;
    ZSTD_CCtx *context;
    char packed[ZSTD_BLOCKSIZE_MAX];
};

static bool pack(struct zstd_writer *writer, ZSTD_inBuffer input, ZSTD_EndDirective directive)
{
    size_t unflushed = 0;
    do {
        ZSTD_outBuffer output = {writer->packed, sizeof(writer->packed), 0};
        unflushed = ZSTD_compressStream2(writer->context, &output, &input, directive);
        if (ZSTD_isError(unflushed)) {
            errno = ENOMEM; /* with these parameters it fails for nothing else */
            return false;
        }
        if (fwrite(writer->packed, 1, output.pos, writer->below) != output.pos) {
            return false;
        }
    } while (directive == ZSTD_e_end ? unflushed > 0 : input.pos < input.size);
    return true;
}

static ssize_t write_zstd(void *writer, const char *data, size_t size)
{
    return pack(writer, (ZSTD_inBuffer){data, size, 0}, ZSTD_e_continue) ? (ssize_t)size : 0;
}

static int close_zstd(void *cookie)
{
    struct zstd_writer *writer = cookie;
    const bool ended = pack(writer, (ZSTD_inBuffer){0}, ZSTD_e_end);
    const bool closed = fclose(writer->below) == 0;
    ZSTD_freeCCtx(writer->context);
    free(writer);
    return ended && closed ? 0 : EOF;
}

static FILE *open_zstd(FILE *below)
{
    static const cookie_io_functions_t functions = {.write = write_zstd, .close = close_zstd};
    struct zstd_writer *writer = malloc(sizeof(*writer));
    ZSTD_CCtx *context = ZSTD_createCCtx();
    FILE *stream = writer && context ? fopencookie(writer, "w", functions) : NULL;
    if (!stream) {
        ZSTD_freeCCtx(context);
        free(writer);
        fclose(below);
        return NULL;
    }
    ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, 1);
    writer->below = below;
    writer->context = context;
    return stream;
}

FILE *compression_open(int descriptor, enum output_compression compression)
{
    if (compression == COMPRESSION_GZIP) {
        return open_gzip(descriptor);
    }
    FILE *stream = fdopen(descriptor, "w");
    if (!stream) {
        close(descriptor);
    }
    return stream && compression == COMPRESSION_ZSTD ? open_zstd(stream) : stream;
}
