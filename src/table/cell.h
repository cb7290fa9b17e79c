/* A typed value that may be unknown. It borrows its text and lists. */
#ifndef KERNAV_TABLE_CELL_H
#define KERNAV_TABLE_CELL_H

#include "base/numbers.h"

enum cell_type { CELL_UNKNOWN, CELL_INTEGER, CELL_REAL, CELL_TEXT, CELL_FLAG, CELL_INDEXES, CELL_TEXTS, CELL_INTEGERS };

struct cell {
    enum cell_type type;
    bool estimate;
    uint32_t count; /* of a list */
    union {
        int64_t integer;
        double real; /* JSON and CSV round times and sizes to integers */
        const char *text;
        bool flag;
        const uint32_t *indexes;
        const char *const *texts;
        const int64_t *integers; /* each may be UNKNOWN */
    };
};

static inline struct cell cell_unknown(void)
{
    return (struct cell){.type = CELL_UNKNOWN};
}

static inline struct cell cell_integer(int64_t value)
{
    return (struct cell){.type = value == UNKNOWN ? CELL_UNKNOWN : CELL_INTEGER, .integer = value};
}

static inline struct cell cell_real(double value)
{
    return (struct cell){.type = isfinite(value) ? CELL_REAL : CELL_UNKNOWN, .real = value};
}

static inline struct cell cell_text(const char *text)
{
    return (struct cell){.type = text ? CELL_TEXT : CELL_UNKNOWN, .text = text};
}

static inline struct cell cell_flag(bool flag)
{
    return (struct cell){.type = CELL_FLAG, .flag = flag};
}

static inline struct cell cell_indexes(const uint32_t *indexes, uint32_t count)
{
    return (struct cell){.type = CELL_INDEXES, .count = count, .indexes = indexes};
}

static inline struct cell cell_texts(const char *const *texts, uint32_t count)
{
    return (struct cell){.type = CELL_TEXTS, .count = count, .texts = texts};
}

static inline struct cell cell_integers(const int64_t *integers, uint32_t count)
{
    return (struct cell){.type = CELL_INTEGERS, .count = count, .integers = integers};
}

static inline struct cell cell_estimated(struct cell cell, bool estimate)
{
    cell.estimate = estimate;
    return cell;
}

static inline bool cell_is_estimate(struct cell cell)
{
    return cell.estimate && cell.type != CELL_UNKNOWN;
}

/* NAN for anything but a number. */
static inline double cell_number(struct cell cell)
{
    return cell.type == CELL_INTEGER ? (double)cell.integer : cell.type == CELL_REAL ? cell.real : (double)NAN;
}

#endif
