/* Tells an input's format from its content. */
#ifndef KERNAV_FORMATS_DETECT_H
#define KERNAV_FORMATS_DETECT_H

#include "formats/format.h"

struct detection {
    const struct format *format; /* NULL with MATCH_NONE */
    enum format_match match;
};

struct detection detect_file(struct bytes head);

/* Returns how many bytes of log lines come before a JSON trace that was saved from a program's output, or 0. */
size_t detect_log_lines(struct bytes head);

/* The format that reads this directory as one recording, or NULL. */
const struct format *detect_directory(struct arena *scratch, const char *path);

/* `head` is the start of a file that matches no format, or matches only weakly. Returns a message that says what the
 * file is and what to do with it, or NULL if it is not recognised. */
const char *detect_foreign(struct bytes head);

/* Returns whether a file that matches no format starts as valid JSON or as a table. If so, it is some other data, and
 * not a broken trace. */
bool detect_other_data(struct bytes head);

/* As detect_foreign, for a file that matches no format at all. It always returns a message. */
const char *detect_explain(struct bytes head, const char *path);

#endif
