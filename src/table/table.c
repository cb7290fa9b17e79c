#include "table/table.h"

#include "store/slice.h"

#include <inttypes.h>

enum { LIST_ITEMS_SHOWN = 16, EXACT_DIGITS = 12 };

static const void *member(const struct table *table, const struct column *column, size_t row)
{
    return (const char *)table->rows + row * table->row_size + column->argument;
}

struct cell column_integer_member(const struct table *table, const struct column *column, size_t row)
{
    return cell_integer(*(const int64_t *)member(table, column, row));
}

struct cell column_real_member(const struct table *table, const struct column *column, size_t row)
{
    return cell_real(*(const double *)member(table, column, row));
}

struct cell column_text_member(const struct table *table, const struct column *column, size_t row)
{
    return cell_text(*(const char *const *)member(table, column, row));
}

struct cell column_flag_member(const struct table *table, const struct column *column, size_t row)
{
    return cell_flag(*(const bool *)member(table, column, row));
}

struct cell column_cell_member(const struct table *table, const struct column *column, size_t row)
{
    return *(const struct cell *)member(table, column, row);
}

struct place place_none(void)
{
    return (struct place){.slice = NO_INDEX, .device = NO_INDEX, .step = NO_INDEX, .rank = NO_INDEX, .pool = NO_INDEX};
}

struct place place_of_range(const struct trace *trace, struct time_range range)
{
    struct place place = place_none();
    place.trace = trace;
    place.range = range;
    return place;
}

struct place place_of_slice(const struct trace *trace, slice_id slice)
{
    if (slice == NO_INDEX) {
        return place_none();
    }
    struct place place = place_of_range(trace, slice_range(trace, slice));
    place.slice = slice;
    place.device = slice_device(trace, slice);
    return place;
}

struct place table_slice_place(const struct table *table, size_t row, uint32_t side)
{
    (void)side;
    const void *slice = (const char *)table->rows + row * table->row_size + table->slice_offset;
    return place_of_slice(table->trace, *(const slice_id *)slice);
}

/* An id that already ends in its unit, as "bytes" and "peak_bytes" do, does not get it twice. */
static const char *key_suffix(const struct column *column)
{
    const char *suffix = unit_key_suffix(column->unit);
    const bool has_unit = *suffix && (bytes_ends_with(bytes_of(column->id), suffix) || !strcmp(column->id, suffix + 1));
    return has_unit || (column->flags & COLUMN_BARE_KEY) ? "" : suffix;
}

void column_append_key(struct buffer *buffer, const struct column *column)
{
    buffer_append_text(buffer, column->id);
    buffer_append_text(buffer, key_suffix(column));
}

bool column_is_named(const struct column *column, struct bytes name)
{
    /* Guessing at a mistyped field asks every column about thousands of words. */
    if (!name.size || name.data[0] != column->id[0] || !bytes_starts_with(name, column->id)) {
        return false;
    }
    const struct bytes rest = bytes_after(name, strlen(column->id));
    return rest.size == 0 || bytes_is(rest, key_suffix(column));
}

uint32_t table_find_column(const struct table *table, struct bytes name)
{
    uint32_t found = NO_INDEX;
    for (uint32_t column = 0; column < table->column_count; column++) {
        if (bytes_is(name, table->columns[column].id)) {
            return column;
        }
        if (found == NO_INDEX && column_is_named(&table->columns[column], name)) {
            found = column;
        }
    }
    return found;
}

static void append_number(struct buffer *buffer, struct cell cell, enum unit unit, uint32_t column_flags)
{
    const bool has_no_unit = unit == UNIT_TEXT || unit == UNIT_ID || unit == UNIT_COUNT;
    if (cell.type == CELL_INTEGER && cell.integer == UNKNOWN) { /* only a query gives the lowest integer as a value */
        buffer_format(buffer, "%" PRId64, cell.integer);
        return;
    }
    if (cell.type == CELL_REAL && has_no_unit && (column_flags & COLUMN_EXACT)) {
        buffer_format(buffer, "%.*g", EXACT_DIGITS, cell.real);
        return;
    }
    const struct quantity quantity =
        cell.type == CELL_INTEGER ? format_integer(cell.integer, unit) : format_quantity(cell.real, unit);
    if ((column_flags & COLUMN_SIGNED) && cell_number(cell) > 0 && quantity.text[0] != '<') {
        buffer_append_char(buffer, '+');
    }
    buffer_append_text(buffer, quantity.text);
}

static void append_list(struct buffer *buffer, struct cell cell, enum unit unit)
{
    const size_t shown = min_size(cell.count, LIST_ITEMS_SHOWN);
    for (size_t item = 0; item < shown; item++) {
        buffer_append_text(buffer, item ? ", " : "");
        if (cell.type == CELL_INDEXES) {
            buffer_append_text(buffer, format_integer(cell.indexes[item], UNIT_ID).text);
        } else if (cell.type == CELL_INTEGERS) {
            buffer_append_text(buffer, format_integer(cell.integers[item], unit).text);
        } else {
            buffer_append_text(buffer, cell.texts[item] ? cell.texts[item] : "–");
        }
    }
    if (shown < cell.count) {
        buffer_format(buffer, " and %s more", format_count((int64_t)(cell.count - shown)).text);
    }
}

void cell_append_text(struct buffer *buffer, struct cell cell, enum unit unit, uint32_t column_flags)
{
    if (cell_is_estimate(cell)) {
        buffer_append_char(buffer, '~');
    }
    switch (cell.type) {
    case CELL_UNKNOWN:
        buffer_append_text(buffer, "–");
        break;
    case CELL_INTEGER:
    case CELL_REAL:
        append_number(buffer, cell, unit, column_flags);
        break;
    case CELL_TEXT:
        buffer_append_text(buffer, cell.text);
        buffer->size -= (column_flags & COLUMN_OP_NAME) && bytes_ends_with(bytes_of(cell.text), ":");
        break;
    case CELL_FLAG:
        buffer_append_text(buffer, cell.flag ? "yes" : "no");
        break;
    case CELL_INDEXES:
    case CELL_TEXTS:
    case CELL_INTEGERS:
        append_list(buffer, cell, unit);
        break;
    }
}
