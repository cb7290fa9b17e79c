/* Reads the events that repeat an earlier one's pattern, which are nearly all, mostly on the threads that scan them.
 *
 * An event's pattern follows from its phase, category, name, thread and the arguments that say what it did. The first
 * events with a fingerprint of those go through torch_reader_add, and the pattern that it returns is remembered. For a
 * later one, a scanning thread only finds the pattern, converts the numbers and packs the arguments. Either way gives
 * the same trace, so it does not matter when a thread learns of a pattern. */
#ifndef KERNAV_FORMATS_TORCH_PATTERNS_H
#define KERNAV_FORMATS_TORCH_PATTERNS_H

#include "formats/torch/events.h"

struct event_patterns;

struct event_patterns *event_patterns_create(struct arena *arena, struct torch_reader *reader);
struct chrome_shortcut event_patterns_shortcut(struct event_patterns *patterns);

/* Adds an event through torch_reader_add, and learns from it. */
void event_patterns_add(struct event_patterns *patterns, const struct chrome_event *event);

#endif
