/* Units, and quantities written for people: three significant digits, in no locale. */
#ifndef KERNAV_BASE_UNITS_H
#define KERNAV_BASE_UNITS_H

#include "base/bytes.h"

#include <stdint.h>

enum unit {
    UNIT_TEXT,    /* also flags and lists */
    UNIT_ID,      /* a number that names something: written whole, without separators */
    UNIT_COUNT,   /* 1,204 */
    UNIT_NUMBER,  /* 0.125, 12.3k */
    UNIT_NS,      /* a duration: 71.9 ms */
    UNIT_TIME_NS, /* a moment, with more digits: 62.2814 ms */
    UNIT_BYTES,   /* 2.10 GiB */
    UNIT_PERCENT, /* 0 to 100 */
    UNIT_RATIO,   /* 1.28× */
    UNIT_FLOPS,   /* operations: 537 GFLOP */
    UNIT_GFLOPS_PER_SECOND,
    UNIT_GIB_PER_SECOND, /* written in decimal units: 3,350 GB/s */
    UNIT_FLOPS_PER_BYTE,
    UNIT_DOLLARS,
};

/* Returned by value, so that `format_duration(ns).text` can be an argument. UTF-8. */
struct quantity {
    char text[40];
};

/* NAN and UNKNOWN are written as "–". */
struct quantity format_quantity(double value, enum unit unit);
struct quantity format_integer(int64_t value, enum unit unit);
struct quantity format_duration(int64_t nanoseconds);
struct quantity format_size(int64_t bytes);
struct quantity format_count(int64_t count);
struct quantity format_percent(double percent);

/* What a JSON key or CSV header adds to a column's id: "_ns", "_bytes", "_percent", … or "". */
const char *unit_key_suffix(enum unit unit);

/* Reads "100us", "1.5 GiB", "1e6" or "40%" in the given unit. A bare number is in the unit itself. */
bool parse_quantity(struct bytes text, enum unit unit, double *value);

/* Exact. Needs one of ns, us, µs, ms, s, except for 0. */
bool parse_duration(struct bytes text, int64_t *nanoseconds);

#endif
