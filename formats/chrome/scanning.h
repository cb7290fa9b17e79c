/* Turns the objects of an array into events and hands them to a visitor in order, with most of the work done ahead on
 * spare threads. */
#ifndef KERNAV_FORMATS_CHROME_SCANNING_H
#define KERNAV_FORMATS_CHROME_SCANNING_H

#include "formats/chrome/events.h"

struct event_scanner;

/* Its threads use the visitor until `arena` is destroyed. */
struct event_scanner *event_scanner_create(struct arena *arena, const struct reading *reading,
                                           const struct chrome_visitor *visitor);
struct json *event_scanner_stream(const struct event_scanner *scanner);

/* Call it after json_next_item. It visits that item and maybe some that follow, and returns how many. That is 0 when
 * the item is no object, or not whole. */
size_t event_scanner_visit(struct event_scanner *scanner);

#endif
