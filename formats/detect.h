/* Tells an input's format from its content. */
#ifndef KERNAV_FORMATS_DETECT_H
#define KERNAV_FORMATS_DETECT_H

#include "formats/format.h"

struct detection {
    const struct format *format; /* NULL with MATCH_NONE */
    enum format_match match;
};

struct detection detect_file(struct bytes head);

/* The size of the log lines above a JSON trace that was captured from a program's output; else 0. */
size_t detect_log_lines(struct bytes head);

/* The format that reads this directory as one recording, or NULL. */
const struct format *detect_directory(struct arena *scratch, const char *path);

/* For a head that no format takes, or only weakly: what the file is and what to do. NULL when nothing tells. */
const char *detect_foreign(struct bytes head);

/* Whether a head that no format takes is that of sound JSON or of a table, and so of no broken trace. */
bool detect_other_data(struct bytes head);

/* What detect_foreign says, for a head that no format takes at all. Never NULL. */
const char *detect_explain(struct bytes head, const char *path);

#endif
