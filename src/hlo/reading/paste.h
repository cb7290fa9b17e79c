/* Undoes what terminals, loggers and chat programs do to a text. Private to this folder. */
#ifndef KERNAV_HLO_READING_PASTE_H
#define KERNAV_HLO_READING_PASTE_H

#include "base/vector.h"

/* Without color codes and carriage returns, and with the lines of a quoted string ("a\nb") as lines. */
struct bytes paste_plain(struct arena *arena, struct bytes text);

/* Joins each line that is as wide as the widest, or as most of the wide ones, to the next, as a terminal may have
 * broken it there. A line that holds one of `starts`, which end in NULL, or begins with the prefix, which may be empty,
 * is known to be a line of its own. */
struct bytes paste_joined(struct arena *arena, struct bytes text, const char *const *starts, struct bytes prefix);

/* Takes the prefix off each line that starts with it. Its numbers may differ from line to line. */
struct bytes paste_without_prefix(struct arena *arena, struct bytes text, struct bytes prefix);

#endif
