/* Undoes what terminals, loggers and chat programs do to a text. Private to this folder. */
#ifndef KERNAV_HLO_READING_PASTE_H
#define KERNAV_HLO_READING_PASTE_H

#include "base/vector.h"

/* Without color codes and carriage returns, and with the lines of a quoted string ("a\nb") as lines. */
struct bytes paste_plain(struct arena *arena, struct bytes text);

/* Joins lines that a terminal may have wrapped. A line is joined to the next if it is as wide as the widest line, or as
 * most of the wide lines. A line is never joined to the one before it if it contains one of `starts`, which ends in
 * NULL, or begins with the prefix, which may be empty. */
struct bytes paste_joined(struct arena *arena, struct bytes text, const char *const *starts, struct bytes prefix);

/* Takes the prefix off each line that starts with it. Its numbers may differ from line to line. */
struct bytes paste_without_prefix(struct arena *arena, struct bytes text, struct bytes prefix);

#endif
