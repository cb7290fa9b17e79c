#include "wire/csv.h"

#include "base/digits.h"
#include "base/job.h"
#include "base/limits.h"
#include "base/tokens.h"
#include "base/vector.h"
#include "wire/local_number.h"

#include <strings.h>

enum { HEADER_LINES = 1000, FIELD_LIMIT = 64, READ_BYTES = 256 * 1024, ROW_LINES = 16, SAMPLED_ROWS = 200 };

static const char delimiters[] = {',', ';', '\t'};

struct cell {
    struct bytes text;
    bool has_doubled_quotes;
    bool is_open; /* the text ends before its closing quote */
};

struct csv {
    struct arena *arena;
    struct source *source;
    VECTOR(char) data; /* with a NUL after it */
    size_t position;
    bool source_ended;
    char delimiter;
    char decimal_mark; /* that of most numbers in the first rows; 0 when none of them tells */
    VECTOR(struct cell) cells;
    size_t shortest_last_cell; /* plus 1, of the whole rows so far; 0 before the first */
    bool unterminated;
    bool looks_cut;
    size_t row_number;
    struct bytes *column_names;
    bool *column_is_field;
    uint32_t column_count;
    uint64_t fields;
    uint32_t field_columns[FIELD_LIMIT];
};

static bool is_line_end(char byte)
{
    return byte == '\n' || byte == '\r';
}

static size_t line_length(struct bytes text)
{
    size_t length = 0;
    while (length < text.size && !is_line_end(text.data[length])) {
        length++;
    }
    return length;
}

/* Headers */

static struct bytes bare_name(struct bytes name)
{
    while (name.size > 0 && (name.data[0] == ' ' || name.data[0] == '"')) {
        name = bytes_after(name, 1);
    }
    while (name.size > 0 && (name.data[name.size - 1] == ' ' || name.data[name.size - 1] == '"')) {
        name.size--;
    }
    return name;
}

static uint32_t field_of(const struct csv_layout *layout, struct bytes name)
{
    for (size_t i = 0; i < layout->name_count && name.size > 0; i++) {
        const char *known = layout->names[i].name;
        if ((known[0] | ' ') == (name.data[0] | ' ') && strlen(known) == name.size &&
            strncasecmp(known, name.data, name.size) == 0) {
            return layout->names[i].field;
        }
    }
    return NO_INDEX;
}

/* The delimiter with which the line is a header, or 0. */
static char header_delimiter(struct bytes line, const struct csv_layout *layout)
{
    for (size_t i = 0; i < COUNT_OF(delimiters); i++) {
        uint64_t fields = 0;
        for (struct bytes rest = line; rest.size > 0;) {
            const uint32_t field = field_of(layout, bare_name(bytes_take_until(&rest, delimiters[i])));
            fields |= field == NO_INDEX ? 0 : CSV_FIELD(field);
        }
        if (layout->is_header(fields)) {
            return delimiters[i];
        }
    }
    return 0;
}

/* The delimiter, with the header's place in `offset`; or 0. */
static char find_header(struct bytes head, const struct csv_layout *layout, size_t *offset)
{
    struct bytes rest = head;
    bytes_take_prefix(&rest, UTF8_BYTE_ORDER_MARK);
    for (uint32_t lines = 0; lines < HEADER_LINES && rest.size > 0;) {
        const struct bytes line = {rest.data, line_length(rest)};
        /* JSON and binary files may quote a header, and are not CSV for that. */
        if (memchr(line.data, 0, line.size)) {
            return 0;
        }
        const char delimiter = memchr(line.data, '{', line.size) ? '\0' : header_delimiter(line, layout);
        if (delimiter) {
            *offset = (size_t)(line.data - head.data);
            return delimiter;
        }
        lines += line.size > 0;
        rest = bytes_after(rest, line.size + 1);
    }
    return 0;
}

bool csv_detect(struct bytes head, const struct csv_layout *layout)
{
    size_t offset;
    return find_header(head, layout, &offset) != 0;
}

/* Splitting rows */

static struct bytes unread(const struct csv *csv)
{
    return (struct bytes){csv->data.items + csv->position, csv->data.count - csv->position};
}

/* Reads at least as much again as is unread, so that a long row is not scanned too often. */
static void read_more(struct csv *csv)
{
    const struct bytes kept = unread(csv);
    if (kept.size > LIMIT_STRING_BYTES) {
        job_fail(ERROR_LIMIT, "a CSV row is longer than the limit of %u MiB", (unsigned)(LIMIT_STRING_BYTES >> 20));
    }
    memmove(csv->data.items, kept.data, kept.size);
    const size_t wanted = max_size(READ_BYTES, kept.size);
    VECTOR_RESERVE(csv->arena, &csv->data, kept.size + wanted + 1);
    const size_t got = source_read(csv->source, csv->data.items + kept.size, wanted);
    csv->position = 0;
    csv->data.count = kept.size + got;
    csv->data.items[csv->data.count] = '\0';
    csv->source_ended = got < wanted;
}

enum quoting {
    QUOTES_ESCAPED, /* "" is one quote, and a quoted cell may hold a few line ends */
    QUOTES_RAW,     /* as rocprofv3 writes: nothing is escaped, and no cell starts with a blank */
};

static bool closes_cell(const struct csv *csv, struct bytes text, size_t after_quote, enum quoting quoting)
{
    if (after_quote == text.size || is_line_end(text.data[after_quote])) {
        return true;
    }
    return text.data[after_quote] == csv->delimiter &&
           (quoting == QUOTES_ESCAPED || after_quote + 1 == text.size || text.data[after_quote + 1] != ' ');
}

/* Takes the cell whose opening quote is at `at`, and returns the place after it. */
static size_t take_quoted(const struct csv *csv, struct bytes text, size_t at, enum quoting quoting,
                          uint32_t *spare_lines, struct cell *cell)
{
    size_t end = at + 1;
    for (; (end += strcspn(text.data + end, "\"\r\n")) < text.size; end++) {
        if (text.data[end] == '"') {
            if (quoting == QUOTES_ESCAPED && end + 1 < text.size && text.data[end + 1] == '"') {
                cell->has_doubled_quotes = true;
                end++;
            } else if (closes_cell(csv, text, end + 1, quoting)) {
                break;
            }
        } else if (is_line_end(text.data[end])) {
            if (*spare_lines == 0) {
                break;
            }
            --*spare_lines;
        }
    }
    cell->text = (struct bytes){text.data + at + 1, end - at - 1};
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
    while (at < text.size && text.data[at] != delimiter && !is_line_end(text.data[at])) {
        at++;
    }
    return at;
}

/* Splits the row at the start of `text`, and returns its length without the line end. */
static size_t split_row(struct csv *csv, struct bytes text, enum quoting quoting)
{
    uint32_t spare_lines = quoting == QUOTES_ESCAPED ? ROW_LINES : 0;
    csv->cells.count = 0;
    for (size_t at = 0;; at++) {
        const size_t blanks = quoting == QUOTES_ESCAPED && text.data[at] == ' ' ? strspn(text.data + at, " ") : 0;
        at += text.data[at + blanks] == '"' ? blanks : 0;
        VECTOR_PUSH(csv->arena, &csv->cells, (struct cell){.text = {text.data + at, 0}});
        struct cell *cell = &VECTOR_LAST(&csv->cells);
        if (at < text.size && text.data[at] == '"') {
            at = take_quoted(csv, text, at, quoting, &spare_lines, cell);
        } else {
            cell->text.size = find_cell_end(text, at, csv->delimiter) - at;
            at += cell->text.size;
        }
        if (at == text.size || is_line_end(text.data[at])) {
            return at;
        }
    }
}

static void undouble_quotes(struct csv *csv, struct cell *cell)
{
    char *text = csv->data.items + (cell->text.data - csv->data.items);
    size_t size = 0;
    for (size_t at = 0; at < cell->text.size; at++) {
        const char byte = text[at];
        at += byte == '"' && at + 1 < cell->text.size && text[at + 1] == '"';
        text[size++] = byte;
    }
    cell->text.size = size;
}

bool csv_row_is_whole(const struct csv *csv)
{
    return csv->cells.count == csv->column_count;
}

static void take_row(struct csv *csv)
{
    size_t length = split_row(csv, unread(csv), QUOTES_ESCAPED);
    while (length == unread(csv).size && !csv->source_ended) {
        read_more(csv);
        length = split_row(csv, unread(csv), QUOTES_ESCAPED);
    }
    if (csv->column_count > 0 && !csv_row_is_whole(csv)) {
        const size_t raw_length = split_row(csv, unread(csv), QUOTES_RAW);
        /* A short row keeps its escapes; one that ran into the next line gives that line back. */
        length =
            csv_row_is_whole(csv) || raw_length < length ? raw_length : split_row(csv, unread(csv), QUOTES_ESCAPED);
    }
    for (size_t i = 0; i < csv->cells.count; i++) {
        if (csv->cells.items[i].has_doubled_quotes) {
            undouble_quotes(csv, &csv->cells.items[i]);
        }
    }
    csv->unterminated = length == unread(csv).size;
    const size_t last_size = csv->cells.count ? VECTOR_LAST(&csv->cells).text.size + 1 : 0;
    const bool is_short = last_size < csv->shortest_last_cell && !bytes_ends_with(unread(csv), "\"");
    csv->looks_cut = csv->unterminated && (is_short || (csv->cells.count && VECTOR_LAST(&csv->cells).is_open));
    if (csv->column_count > 0 && csv_row_is_whole(csv)) {
        csv->shortest_last_cell = csv->shortest_last_cell ? min_size(csv->shortest_last_cell, last_size) : last_size;
    }
    csv->position += length + !csv->unterminated;
}

static bool row_is_blank(const struct csv *csv)
{
    for (size_t i = 0; i < csv->cells.count; i++) {
        if (bare_name(csv->cells.items[i].text).size > 0) {
            return false;
        }
    }
    return true;
}

bool csv_next(struct csv *csv)
{
    while (unread(csv).size > 0 || !csv->source_ended) {
        job_check_every(csv->row_number++);
        const bool is_cut_at_start = csv->source_ended && bytes_is(unread(csv), "\"");
        take_row(csv);
        if (is_cut_at_start || !row_is_blank(csv)) {
            return true;
        }
    }
    return false;
}

static void name_columns(struct csv *csv, const struct csv_layout *layout)
{
    csv->column_count = (uint32_t)csv->cells.count;
    csv->column_names = ARENA_ARRAY(csv->arena, struct bytes, csv->column_count);
    csv->column_is_field = ARENA_ARRAY(csv->arena, bool, csv->column_count);
    for (uint32_t column = 0; column < csv->column_count; column++) {
        const struct bytes name = bare_name(csv_cell(csv, column));
        const uint32_t field = field_of(layout, name);
        csv->column_names[column] = (struct bytes){arena_copy(csv->arena, name), name.size};
        csv->column_is_field[column] = field != NO_INDEX;
        if (field != NO_INDEX && !(csv->fields & CSV_FIELD(field))) {
            csv->fields |= CSV_FIELD(field);
            csv->field_columns[field] = column;
        }
    }
}

static char find_decimal_mark(struct csv *csv)
{
    int64_t lead_of_points = 0;
    struct bytes rest = unread(csv);
    for (uint32_t row = 0; row < SAMPLED_ROWS && rest.size > 0; row++) {
        rest = bytes_after(rest, split_row(csv, rest, QUOTES_RAW) + 1);
        for (size_t i = 0; i < csv->cells.count; i++) {
            const char mark = local_number_decimal_mark(csv->cells.items[i].text);
            lead_of_points += (mark == '.') - (mark == ',');
        }
    }
    return lead_of_points > 0 ? '.' : lead_of_points < 0 ? ',' : '\0';
}

struct csv *csv_open(struct arena *arena, struct source *source, const struct csv_layout *layout)
{
    struct csv *csv = ARENA_NEW(arena, struct csv);
    csv->arena = arena;
    csv->source = source;
    VECTOR_RESERVE(arena, &csv->data, READ_BYTES);
    read_more(csv);
    csv->delimiter = find_header(unread(csv), layout, &csv->position);
    if (!csv->delimiter) {
        return NULL;
    }
    take_row(csv);
    name_columns(csv, layout);
    csv->decimal_mark = find_decimal_mark(csv);
    return csv;
}

uint64_t csv_fields(const struct csv *csv)
{
    return csv->fields;
}

uint32_t csv_column_count(const struct csv *csv)
{
    return csv->column_count;
}

struct bytes csv_column_name(const struct csv *csv, uint32_t column)
{
    return csv->column_names[column];
}

bool csv_column_is_field(const struct csv *csv, uint32_t column)
{
    return csv->column_is_field[column];
}

bool csv_row_is_unterminated(const struct csv *csv)
{
    return csv->unterminated;
}

bool csv_row_looks_cut(const struct csv *csv)
{
    return csv->looks_cut;
}

bool csv_row_is_total(const struct csv *csv)
{
    static const char *const labels[] = {"total", "totals", "grand total", "sum"};
    const struct bytes rest = unread(csv);
    if (!csv->source_ended || strspn(rest.data, ",; \t\r\n") < rest.size) {
        return false;
    }
    const struct bytes first = csv_cell(csv, 0);
    for (size_t i = 0; i < COUNT_OF(labels); i++) {
        if (first.size == strlen(labels[i]) && strncasecmp(first.data, labels[i], first.size) == 0) {
            return true;
        }
    }
    return false;
}

struct bytes csv_cell(const struct csv *csv, uint32_t column)
{
    return column < csv->cells.count ? bytes_trim(csv->cells.items[column].text) : BYTES("");
}

struct bytes csv_field(const struct csv *csv, uint32_t field)
{
    return csv->fields & CSV_FIELD(field) ? csv_cell(csv, csv->field_columns[field]) : BYTES("");
}

/* Numbers */

double csv_real(const struct csv *csv, struct bytes cell)
{
    char plain[LOCAL_NUMBER_BYTES];
    double value;
    const char usual = csv->delimiter == ';' ? ',' : '.';
    const struct bytes number = local_number_plain(cell, csv->decimal_mark ? csv->decimal_mark : usual, plain);
    return parse_double(number, &value) && isfinite(value) ? value : (double)NAN;
}

int64_t csv_integer(const struct csv *csv, struct bytes cell)
{
    int64_t value;
    if (cell.size == 0) {
        return UNKNOWN;
    }
    uint64_t digits;
    if (digits_parse(cell, &digits) && digits <= INT64_MAX) {
        return (int64_t)digits;
    }
    if (parse_i64(cell, &value)) {
        return value;
    }
    char plain[LOCAL_NUMBER_BYTES];
    struct bytes number = local_number_plain(cell, csv->decimal_mark, plain);
    const char *point = memchr(number.data, '.', number.size);
    if (point && !memchr(number.data, 'E', number.size) && !memchr(number.data, 'e', number.size)) {
        number.size = (size_t)(point - number.data);
    }
    return parse_scaled(number, 0, &value) ? value : UNKNOWN;
}
