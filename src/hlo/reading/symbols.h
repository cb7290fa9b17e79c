/* The names that a text has defined, numbered from 1. Unlike base/strings.h, it is emptied at no cost, so that each
 * computation has a table that is no larger than itself. Private to this folder. */
#ifndef KERNAV_HLO_READING_SYMBOLS_H
#define KERNAV_HLO_READING_SYMBOLS_H

#include "base/vector.h"

struct symbol_slot;

/* Set `names.arena`, and leave the rest zeroed. */
struct symbols {
    struct buffer names;
    VECTOR(size_t) ends;
    VECTOR(struct symbol_slot) slots;
};

void symbols_clear(struct symbols *symbols);

/* It gets the next number, and hides an earlier one of its name. */
void symbols_define(struct symbols *symbols, struct bytes name);

/* 0 when there is none. */
uint32_t symbols_find(const struct symbols *symbols, struct bytes name);

#endif
