/* What the endings of an output's name promise. */
#include "base/job.h"
#include "base/tokens.h"
#include "output/output.h"

#include <strings.h>

/* Whoever picks up such a file hands it to a program that cannot read text, or not this text. */
/* clang-format off */
static const char *const unwritten_endings[] = {
    "xls", "xlsx", "xlsm", "xlsb", "ods", "numbers", "doc", "docx", "odt", "rtf", "ppt", "pptx", "pdf",
    "png", "jpg", "jpeg", "gif", "webp", "bmp", "tif", "tiff", "svg", "eps",
    "zip", "7z", "rar", "tar", "tgz", "tzst", "txz", "tbz2", "gz", "gzip", "zst", "zstd", "xz", "bz2", "lz4", "lzma",
    "parquet", "feather", "arrow", "orc", "avro", "h5", "hdf5", "npy", "npz", "pkl", "pickle", "pt", "pth",
    "sqlite", "sqlite3", "db", "duckdb", "rpd", "pb", "pprof", "pftrace", "perfetto-trace", "nsys-rep", "ncu-rep",
    "tsv", "jsonl", "ndjson", "xml", "yaml", "yml", "toml", "ipynb", NULL,
};
/* clang-format on */

/* Takes a dot and one of the endings, in any letter case, off the name. */
static bool take_ending(struct bytes *name, const char *const *endings)
{
    const struct bytes last = bytes_after_last(*name, '.');
    for (; last.size < name->size && *endings; endings++) {
        if (strlen(*endings) == last.size && strncasecmp(last.data, *endings, last.size) == 0) {
            name->size -= last.size + 1;
            return true;
        }
    }
    return false;
}

static enum output_compression take_compression(struct bytes *name)
{
    return take_ending(name, ANY_OF("gz", "gzip"))    ? COMPRESSION_GZIP
           : take_ending(name, ANY_OF("zst", "zstd")) ? COMPRESSION_ZSTD
                                                      : COMPRESSION_NONE;
}

enum output_compression output_compression_of_path(const char *path)
{
    struct bytes name = bytes_of(path);
    return take_compression(&name);
}

enum output_format output_format_of_path(const char *path)
{
    struct bytes name = bytes_of(path);
    take_compression(&name);
    for (enum output_format format = 0; output_format_names[format]; format++) {
        if (take_ending(&name, ANY_OF(output_format_names[format]))) {
            return format;
        }
    }
    return take_ending(&name, ANY_OF("htm")) ? OUTPUT_HTML : OUTPUT_TEXT;
}

enum export_format export_format_of_path(const char *path)
{
    struct bytes name = bytes_of(path);
    take_compression(&name);
    return take_ending(&name, ANY_OF("folded", "collapsed")) ? EXPORT_FOLDED : EXPORT_CHROME;
}

void output_check_name(const char *path, bool is_trace)
{
    struct bytes name = bytes_of(path);
    take_compression(&name);
    const enum output_format format = output_format_of_path(path);
    if (take_ending(&name, unwritten_endings) || (is_trace && (format == OUTPUT_CSV || format == OUTPUT_HTML))) {
        job_fail(ERROR_USAGE, "%s: %s; add .gz or .zst to compress it", path,
                 is_trace ? "a trace is exported only as .json or .folded"
                          : "a report is written as .csv, .json, .html or .txt");
    }
}
