/* Reads the inputs that make up one trace, side by side, and joins them. */
#ifndef KERNAV_FORMATS_LOAD_H
#define KERNAV_FORMATS_LOAD_H

#include "base/job.h"
#include "base/vector.h"
#include "formats/format.h"
#include "formats/open.h"

struct load_input {
    const char *path;
    const struct bytes *bytes;             /* to read in place of the path, or NULL */
    const struct format *directory_format; /* when the path is a directory */
    const struct format *file_format;      /* when a search has told it already */
    int64_t size_bytes;                    /* for progress; 0 when unknown */
    int64_t rank;                          /* for a file that does not state one; or UNKNOWN */
};

/* A warning about which inputs were chosen. */
struct load_note {
    enum warning_kind kind;
    const char *message;
    const char *path; /* of the input that it is about, or NULL */
};

struct load_plan {
    const char *path; /* as the user gave it */
    bool is_job;
    VECTOR(struct load_input) inputs;
    VECTOR(struct load_note) notes;
    VECTOR(const char *) captures; /* of its graphs, which lie among the inputs */
};

/* Returns one trace for each input. A job goes on without a file that is unreadable: its trace is NULL, and the plan
 * gets a note. All that it allocates, the traces too, is in `arena`. */
struct trace **load_parts(struct arena *arena, struct load_plan *plan, const struct open_options *options);

/* Joins the parts into one trace, and adds the plan's notes to it as warnings. The caller must not use the parts
 * afterwards. */
struct trace *load_join(struct arena *arena, const struct load_plan *plan, struct trace **parts,
                        const struct open_options *options);

/* Adds a warning to a trace that is still being opened. The message must live as long as the trace. */
void load_warn(struct trace *trace, enum warning_kind kind, const char *message);

/* Fails the job with the same error, with the path before it. */
_Noreturn void load_fail_in(const char *path, const struct error *error);

#endif
