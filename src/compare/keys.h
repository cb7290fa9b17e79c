/* Turns texts into keys that can be compared between two traces. The key of an empty text is 0. */
#ifndef KERNAV_COMPARE_KEYS_H
#define KERNAV_COMPARE_KEYS_H

#include "base/bytes.h"

#include <stdint.h>

typedef uint64_t text_key;

text_key key_of(struct bytes text);

/* Returns a key that ignores numbers, so that "layer 3" and "layer 17" get the same one. */
text_key key_without_numbers(struct bytes text);

/* "fusion" of "fusion.12", "triton_poi_fused_add" of "triton_poi_fused_add_3". */
struct bytes without_serial_number(struct bytes name);

static inline text_key key_mix(text_key key, uint64_t value)
{
    key = (key * UINT64_C(0x2545f4914f6cdd1d) ^ value) * UINT64_C(0x9e3779b97f4a7c15) + 1;
    return key ^ key >> 29;
}

static inline bool keys_agree(text_key a, text_key b)
{
    return a && a == b;
}

static inline bool keys_differ(text_key a, text_key b)
{
    return a && b && a != b;
}

#endif
