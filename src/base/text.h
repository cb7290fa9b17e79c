/* Text from a trace may hold anything. These make it safe to show, whatever the locale is. */
#ifndef KERNAV_BASE_TEXT_H
#define KERNAV_BASE_TEXT_H

#include "base/vector.h"

enum { TEXT_REPLACEMENT = 0xfffd, TEXT_UTF8_MAX = 4 };

/* Takes one character off a text that is not empty. A byte that is not valid UTF-8 gives TEXT_REPLACEMENT. */
uint32_t text_decode(struct bytes *text);

/* As text_decode, but white space becomes a blank, and controls, direction overrides and other
 * characters that could disturb a terminal become TEXT_REPLACEMENT. */
uint32_t text_decode_safe(struct bytes *text);

size_t text_encode(uint32_t character, char utf8[TEXT_UTF8_MAX]);

/* Terminal cells: 0, 1 or 2. */
int32_t text_character_width(uint32_t character);

/* The cells that the safe form takes. */
int32_t text_width(struct bytes text);

void text_append_character(struct buffer *buffer, uint32_t character); /* as it is, safe or not */
void text_append_safe(struct buffer *buffer, struct bytes text);

/* The safe form in at most `width` cells, ending in "…" when cut. Returns the cells used. */
int32_t text_append_fitted(struct buffer *buffer, struct bytes text, int32_t width);

#endif
