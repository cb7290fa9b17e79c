/* What a reader is. It turns one format into the builder's neutral terms.
 *
 * It fails the job with ERROR_INPUT only when nothing is readable (the caller adds the file's
 * name); otherwise it keeps what it can and calls builder_warn. */
#ifndef KERNAV_FORMATS_FORMAT_H
#define KERNAV_FORMATS_FORMAT_H

#include "store/builder.h"
#include "wire/source.h"

struct reading {
    struct builder *builder;
    struct arena *scratch; /* destroyed after the reader returns */
    struct source *source; /* NULL for a directory */
    const char *path;      /* NULL when the input is no file, and so has no siblings */
    uint32_t threads;      /* how many it may use; at least 1 */
};

/* The best match reads the file. */
enum format_match { MATCH_NONE, MATCH_WEAK, MATCH_SYNTAX, MATCH_CERTAIN };

/* A file's place in a job. Each is UNKNOWN where it is not stated. */
struct job_place {
    int64_t rank;
    int64_t world_size;
};

/* When and where a file was recorded, as far as it says so without being read. */
struct capture {
    int64_t start_ns;    /* on the host's wall clock, which may show local time; or UNKNOWN */
    int64_t duration_ns; /* where it is UNKNOWN, start_ns is only the time of some early event */
    int64_t process;     /* or UNKNOWN */
    const char *host;    /* or NULL */
};

struct format {
    const char *name; /* facts.format starts as this; the reader may refine it */

    /* Both are NULL for a format of directories alone. */
    enum format_match (*detect)(struct bytes head);
    void (*read)(const struct reading *reading);
    /* For a directory whose files together are one recording. Both may be NULL. */
    bool (*claims_directory)(struct arena *scratch, const char *path);
    void (*read_directory)(const struct reading *reading);
    /* Whether a file in such a directory is its own by its name, so that a search need not open it. May be NULL. */
    bool (*owns_name)(const char *name);
    /* Looks in the first or the last bytes of a file. May be NULL. */
    struct job_place (*find_place)(struct bytes excerpt);
    /* Fills in what it finds, from a source that nothing has been read from yet. May be NULL. */
    void (*find_capture)(struct arena *arena, struct source *source, struct capture *capture);
    bool capture_needs_seeking; /* so that find_capture has to unpack all of a compressed file */
};

/* For a long text that no format takes by its start, as a log tells of its failure at its end. */
extern const struct format oom_log_format;

/* Each family's folder defines its list, which ends in NULL. */
extern const struct format *const chrome_formats[];
extern const struct format *const export_formats[];
extern const struct format *const nsight_formats[];
extern const struct format *const perfetto_formats[];
extern const struct format *const rocprof_formats[];
extern const struct format *const sqlite_formats[];
extern const struct format *const torch_formats[];
extern const struct format *const xla_formats[];

#endif
