/* Splits CSV text into rows and cells. It changes no text, so a stretch can be split again. For wire/csv.c. */
#ifndef KERNAV_WIRE_CSV_ROWS_H
#define KERNAV_WIRE_CSV_ROWS_H

#include "base/numbers.h"
#include "base/vector.h"

struct csv_dialect {
    char delimiter;
    uint32_t column_count; /* 0 while the header is split */
    const bool *column_is_field;
};

struct csv_cell {
    const char *text; /* without quotes and surrounding blanks */
    int64_t digits;   /* its value, if it is a field and nothing but digits; else UNKNOWN */
    uint32_t size;
    bool has_doubled_quotes;
    bool is_open; /* the text ends before its closing quote */
};

struct csv_row {
    const char *end; /* after its line end */
    uint32_t first_cell;
    uint32_t cell_count;
};

/* Set `unescaped.arena` and leave the rest zeroed. Blank rows are left out. */
struct csv_rows {
    struct buffer unescaped;
    VECTOR(struct csv_cell) cells;
    VECTOR(struct csv_row) list;
    size_t shortest_last_cell; /* plus 1, of the whole rows that have a line end; 0 without any */
    size_t unterminated_cell;  /* the size plus 1 of the last row's last cell, if that row has no line end; else 0 */
};

static inline bool csv_is_line_end(char byte)
{
    return byte == '\n' || byte == '\r';
}

/* Without the blanks and quotes around it. */
struct bytes csv_bare_name(struct bytes name);

void csv_rows_clear(struct csv_rows *rows);

/* Takes one row off the text, which must have a NUL after it. False when the text is empty, or when the row may go on
 * after it. Until the rows are cleared, each call must be given what the one before it left. */
bool csv_rows_take(struct csv_rows *rows, const struct csv_dialect *dialect, struct bytes *text, bool ends_file);

/* That of most numbers in the first rows; 0 when none of them tells. It clears the rows. */
char csv_rows_decimal_mark(struct csv_rows *rows, char delimiter, struct bytes text);

#endif
