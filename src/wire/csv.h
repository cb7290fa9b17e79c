/* CSV as people keep it, streamed: text above the header, a BOM, any line ends, commas, semicolons
 * or tabs, decimal commas, and quotes that were escaped or not.
 *
 * Columns are found by name, ignoring case. A layout maps the names to its reader's fields. */
#ifndef KERNAV_WIRE_CSV_H
#define KERNAV_WIRE_CSV_H

#include "base/numbers.h"
#include "wire/source.h"

struct csv;

/* A field is below 64 and may have several names. */
struct csv_name {
    const char *name;
    uint32_t field;
};

#define CSV_FIELD(field) (UINT64_C(1) << (field))

struct csv_layout {
    const struct csv_name *names;
    size_t name_count;
    bool (*is_header)(uint64_t fields); /* given the CSV_FIELD bits of the names on one line */
};

/* Whether one of the first lines is a header. */
bool csv_detect(struct bytes head, const struct csv_layout *layout);

/* Reads up to and including the header; NULL when there is none. */
struct csv *csv_open(struct arena *arena, struct source *source, const struct csv_layout *layout);

uint64_t csv_fields(const struct csv *csv);
uint32_t csv_column_count(const struct csv *csv);
struct bytes csv_column_name(const struct csv *csv, uint32_t column);
bool csv_column_is_field(const struct csv *csv, uint32_t column);

/* Goes to the next row that is not blank; false at the end.
 * Later rows are split ahead on spare threads, which end with the file or with the arena. */
bool csv_next(struct csv *csv);

/* Whether the row has a cell for each column. */
bool csv_row_is_whole(const struct csv *csv);

/* Whether the data ends in this row, with no line end. */
bool csv_row_is_unterminated(const struct csv *csv);

/* Returns whether the row is unterminated, and its last cell also lacks its closing quote or is shorter than all cells
 * above it. */
bool csv_row_looks_cut(const struct csv *csv);

/* Whether it is a last row that starts with "Total" or "Sum", as people add one in a spreadsheet. */
bool csv_row_is_total(const struct csv *csv);

/* Without surrounding blanks; empty when absent. They hold until the next row. */
struct bytes csv_cell(const struct csv *csv, uint32_t column);
struct bytes csv_field(const struct csv *csv, uint32_t field);

/* A cell as a number, with either decimal mark and any thousands separators; else NAN or UNKNOWN.
 * The other numbers of the first rows tell what "1.234" means. csv_integer is exact, and drops a fraction. */
double csv_real(const struct csv *csv, struct bytes cell);
int64_t csv_integer(const struct csv *csv, struct bytes cell);

/* csv_integer of a field, but quicker. csv_field_digits is UNKNOWN unless the cell is nothing but digits. */
int64_t csv_field_integer(const struct csv *csv, uint32_t field);
int64_t csv_field_digits(const struct csv *csv, uint32_t field);

#endif
