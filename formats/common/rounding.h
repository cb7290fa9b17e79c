/* A spreadsheet saves a long number as 1.70123E+15, and so drops its last digits. */
#ifndef KERNAV_FORMATS_COMMON_ROUNDING_H
#define KERNAV_FORMATS_COMMON_ROUNDING_H

#include "base/ascii.h"
#include "base/bytes.h"

/* How many digits stand before an exponent; 0 when there is no exponent. */
static inline size_t rounding_mantissa_digits(struct bytes cell)
{
    size_t digits = 0;
    for (size_t at = 0; at < cell.size; at++) {
        if (cell.data[at] == 'E' || cell.data[at] == 'e') {
            return digits;
        }
        digits += ascii_is_digit(cell.data[at]);
    }
    return 0;
}

#endif
