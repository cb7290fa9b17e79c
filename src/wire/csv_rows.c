#include "wire/csv_rows.h"

#include "base/digits.h"
#include "wire/local_number.h"

enum { ROW_LINES = 16, SAMPLED_ROWS = 200 };

enum quoting {
    QUOTES_ESCAPED, /* "" is one quote, and a quoted cell may hold a few line ends */
    QUOTES_RAW,     /* as rocprofv3 writes: nothing is escaped, and no cell starts with a blank */
};

static bool closes_cell(char delimiter, struct bytes text, size_t after_quote, enum quoting quoting)
{
    if (after_quote == text.size || csv_is_line_end(text.data[after_quote])) {
        return true;
    }
    return text.data[after_quote] == delimiter &&
           (quoting == QUOTES_ESCAPED || after_quote + 1 == text.size || text.data[after_quote + 1] != ' ');
}

/* Takes the cell whose opening quote is at `at`, and returns the place after it. */
static size_t take_quoted(char delimiter, struct bytes text, size_t at, enum quoting quoting, uint32_t *spare_lines,
                          struct csv_cell *cell)
{
    size_t end = at + 1;
    for (; (end += strcspn(text.data + end, "\"\r\n")) < text.size; end++) {
        if (text.data[end] == '"') {
            if (quoting == QUOTES_ESCAPED && end + 1 < text.size && text.data[end + 1] == '"') {
                cell->has_doubled_quotes = true;
                end++;
            } else if (closes_cell(delimiter, text, end + 1, quoting)) {
                break;
            }
        } else if (csv_is_line_end(text.data[end])) {
            if (*spare_lines == 0) {
                break;
            }
            --*spare_lines;
        }
    }
    cell->text = text.data + at + 1;
    cell->size = (uint32_t)(end - at - 1);
    cell->is_open = end >= text.size;
    return end < text.size && text.data[end] == '"' ? end + 1 : end;
}

/* The high bit of the first byte of `word` that equals `byte` is set, and none below it. */
static uint64_t flag_equal(uint64_t word, char byte)
{
    const uint64_t differences = word ^ (uint8_t)byte * DIGITS_ONES;
    return (differences - DIGITS_ONES) & ~differences & 0x80 * DIGITS_ONES;
}

/* The place of the first delimiter or line end from `at` on, or the text's size. */
static size_t find_cell_end(struct bytes text, size_t at, char delimiter)
{
    for (; text.size - at >= sizeof(uint64_t); at += sizeof(uint64_t)) {
        const uint64_t word = bytes_load_64(text.data + at);
        const uint64_t ends = flag_equal(word, delimiter) | flag_equal(word, '\n') | flag_equal(word, '\r');
        if (ends) {
            return at + (size_t)__builtin_ctzll(ends) / 8;
        }
    }
    while (at < text.size && text.data[at] != delimiter && !csv_is_line_end(text.data[at])) {
        at++;
    }
    return at;
}

/* Splits the row at the start of `text` into the cells from `first_cell` on. Returns its length without the line end.
 */
static size_t split_row(struct csv_rows *rows, size_t first_cell, char delimiter, struct bytes text,
                        enum quoting quoting)
{
    uint32_t spare_lines = quoting == QUOTES_ESCAPED ? ROW_LINES : 0;
    for (size_t at = 0, count = first_cell;; at++) {
        if (text.data[at] == ' ' && quoting == QUOTES_ESCAPED) {
            const size_t blanks = strspn(text.data + at, " ");
            at += text.data[at + blanks] == '"' ? blanks : 0;
        }
        VECTOR_RESERVE(rows->unescaped.arena, &rows->cells, count + 1);
        struct csv_cell *cell = &rows->cells.items[count++];
        *cell = (struct csv_cell){.text = text.data + at, .digits = UNKNOWN};
        if (at < text.size && text.data[at] == '"') {
            at = take_quoted(delimiter, text, at, quoting, &spare_lines, cell);
        } else {
            const size_t end = find_cell_end(text, at, delimiter);
            cell->size = (uint32_t)(end - at);
            at = end;
        }
        if (at == text.size || csv_is_line_end(text.data[at])) {
            rows->cells.count = count;
            return at;
        }
    }
}

/* Earlier cells point into the buffer, so the first one makes room for all of the text that is left. */
static void undouble_quotes(struct buffer *unescaped, size_t text_left, struct csv_cell *cell)
{
    char *text = buffer_room(unescaped, unescaped->size == 0 ? text_left : 0);
    uint32_t size = 0;
    for (size_t at = 0; at < cell->size; at++) {
        const char byte = cell->text[at];
        at += byte == '"' && at + 1 < cell->size && cell->text[at + 1] == '"';
        text[size++] = byte;
    }
    unescaped->size += size;
    cell->text = text;
    cell->size = size;
}

struct bytes csv_bare_name(struct bytes name)
{
    while (name.size > 0 && (name.data[0] == ' ' || name.data[0] == '"')) {
        name = bytes_after(name, 1);
    }
    while (name.size > 0 && (name.data[name.size - 1] == ' ' || name.data[name.size - 1] == '"')) {
        name.size--;
    }
    return name;
}

static void trim_and_parse(struct csv_cell *cell, bool is_field)
{
    const struct bytes text = bytes_trim((struct bytes){cell->text, cell->size});
    uint64_t digits;
    if (is_field && digits_parse(text, &digits) && digits <= INT64_MAX) {
        cell->digits = (int64_t)digits;
    }
    cell->text = text.data;
    cell->size = (uint32_t)text.size;
}

void csv_rows_clear(struct csv_rows *rows)
{
    rows->unescaped.size = rows->cells.count = rows->list.count = 0;
    rows->shortest_last_cell = rows->unterminated_cell = 0;
}

bool csv_rows_take(struct csv_rows *rows, const struct csv_dialect *dialect, struct bytes *text, bool ends_file)
{
    const size_t first = rows->cells.count;
    const size_t whole = first + dialect->column_count;
    const char delimiter = dialect->delimiter;
    size_t length = split_row(rows, first, delimiter, *text, QUOTES_ESCAPED);
    if (text->size == 0 || (length == text->size && !ends_file)) {
        rows->cells.count = first;
        return false;
    }
    if (length > 0 && dialect->column_count > 0 && rows->cells.count != whole) {
        const size_t raw_length = split_row(rows, first, delimiter, *text, QUOTES_RAW);
        /* A short row keeps its escapes; one that ran into the next line gives that line back. */
        length = rows->cells.count == whole || raw_length < length
                     ? raw_length
                     : split_row(rows, first, delimiter, *text, QUOTES_ESCAPED);
    }
    const struct csv_row row = {text->data + min_size(length + 1, text->size), (uint32_t)first,
                                (uint32_t)(rows->cells.count - first)};
    bool is_blank = dialect->column_count > 0 && !bytes_is(*text, "\""); /* that one is cut at its start */
    size_t last_size = 0;
    for (uint32_t column = 0; column < row.cell_count; column++) {
        struct csv_cell *cell = &rows->cells.items[first + column];
        if (cell->has_doubled_quotes) {
            undouble_quotes(&rows->unescaped, text->size, cell);
        }
        is_blank = is_blank && csv_bare_name((struct bytes){cell->text, cell->size}).size == 0;
        last_size = cell->size + 1;
        trim_and_parse(cell, column < dialect->column_count && dialect->column_is_field[column]);
    }
    if (length == text->size) {
        rows->unterminated_cell = is_blank ? 0 : last_size;
    } else if (rows->cells.count == whole && (rows->shortest_last_cell == 0 || last_size < rows->shortest_last_cell)) {
        rows->shortest_last_cell = last_size;
    }
    if (is_blank) {
        rows->cells.count = first;
    } else {
        VECTOR_PUSH(rows->unescaped.arena, &rows->list, row);
    }
    *text = bytes_after(*text, length + 1);
    return true;
}

char csv_rows_decimal_mark(struct csv_rows *rows, char delimiter, struct bytes text)
{
    int64_t lead_of_points = 0;
    for (uint32_t row = 0; row < SAMPLED_ROWS && text.size > 0; row++) {
        text = bytes_after(text, split_row(rows, 0, delimiter, text, QUOTES_RAW) + 1);
        for (size_t i = 0; i < rows->cells.count; i++) {
            const struct csv_cell *cell = &rows->cells.items[i];
            const char mark = local_number_decimal_mark((struct bytes){cell->text, cell->size});
            lead_of_points += (mark == '.') - (mark == ',');
        }
    }
    csv_rows_clear(rows);
    return lead_of_points > 0 ? '.' : lead_of_points < 0 ? ',' : '\0';
}
