/* The interface of a reader, which turns one file format into calls of the builder (store/builder.h).
 *
 * A reader fails the job with ERROR_INPUT only when nothing is readable, and its caller then adds the file's name to
 * the message. Otherwise it keeps what it can, and reports the rest with builder_warn. */
#ifndef KERNAV_FORMATS_FORMAT_H
#define KERNAV_FORMATS_FORMAT_H

#include "store/builder.h"
#include "wire/source.h"

struct reading {
    struct builder *builder;
    struct arena *scratch; /* destroyed after the reader returns */
    struct source *source; /* NULL for a directory */
    const char *path;      /* NULL when the input is no file, and so has no siblings */
};

/* How well a file matches a format. The format that matches best reads the file. */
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

/* This format is tried on a long text whose start matches no format, because a log reports its failure at its end. */
extern const struct format oom_log_format;

/* Each is defined by its reader and listed in detect.c. */
extern const struct format export_format;
extern const struct format hlo_proto_format;
extern const struct format hlo_text_format;
extern const struct format ncu_csv_format;    /* ncu --csv, with --page details or raw */
extern const struct format ncu_report_format; /* .ncu-rep; the source has already unpacked a .ncu-repz */
extern const struct format nsys_report_format;
extern const struct format nsys_stats_format;
extern const struct format onnxruntime_format;
extern const struct format op_table_format;
extern const struct format perfetto_format;
extern const struct format rocprof_chrome_format;  /* rocprof v1 and v2 */
extern const struct format rocprof_compute_format; /* a workload's directory */
extern const struct format rocprof_csv_format;
extern const struct format rocprof_json_format;    /* rocprofv3 */
extern const struct format rocprof_systems_format; /* the totals of ROCprof Systems */
extern const struct format snapshot_format;
extern const struct format sqlite_format; /* the export of Nsight Systems, rocpd and RPD */
extern const struct format torch_trace_format;
extern const struct format xla_json_format;
extern const struct format xplane_format;

#endif
