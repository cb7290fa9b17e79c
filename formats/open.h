/* From a path to a trace. Failures name the file, the cause and what to do. */
#ifndef KERNAV_FORMATS_OPEN_H
#define KERNAV_FORMATS_OPEN_H

#include "store/builder.h"
#include "store/trace.h"

struct path_list {
    const char *const *items;
    size_t count;
};

/* Zeroed options are the defaults. */
struct open_options {
    bool (*marks_step)(const void *context, const char *name); /* may be called from several threads */
    const void *step_context;
    const char *ranks;                   /* of a job: "0,2-3" */
    const struct time_range *load_range; /* read twice, and keep only this part */
    struct path_list donors;             /* other recordings of the program, which are loaded whole */
    bool without_lanes;                  /* for a trace that no timeline will show */
};

/* `path` is a file, "-", a directory, or a shell's pattern for the files of one job. The trace lives in a new child of
 * `parent`. */
struct trace *open_trace(struct arena *parent, const char *path, const struct open_options *options);

/* The same for bytes in memory; `name` stands for the path. */
struct trace *open_trace_bytes(struct arena *parent, struct bytes bytes, const char *name,
                               const struct open_options *options);

/* Something that open_trace can open: a file, or a directory or pattern that holds one run or job. */
struct run {
    const char *path;
    const char *format; /* NULL for a recording that is empty or unreadable, which open_trace refuses with its cause */
    int64_t size_bytes;
    int64_t modified_seconds;
    uint32_t file_count;
};

struct run_list {
    const struct run *items;
    size_t count;
};

/* The separate runs under a directory, newest first; in a large tree, those found in a second or two.
 * open_trace refuses a directory of unrelated runs. */
struct run_list open_find_runs(struct arena *arena, const char *directory);

#endif
