/* Values that are computed when they are first asked for, and then kept. Any thread may ask. */
#ifndef KERNAV_BASE_MEMO_H
#define KERNAV_BASE_MEMO_H

#include "base/arena.h"

struct memo_table;

/* The table and its values last as long as `arena`. Every value is computed from `subject`. */
struct memo_table *memo_table_create(struct arena *arena, const void *subject);

/* Computes one value in `arena`. The function also serves as the value's key. */
typedef const void *memo_compute(struct arena *arena, const void *subject);

/* It waits while another thread computes the value. Nothing is kept when `compute` fails or is cancelled. */
const void *memo_get(struct memo_table *table, memo_compute *compute);

#endif
