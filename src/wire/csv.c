#include "wire/csv.h"

#include "base/job.h"
#include "base/limits.h"
#include "base/parallel.h"
#include "base/tokens.h"
#include "wire/csv_rows.h"
#include "wire/local_number.h"
#include "wire/parts.h"

#include <strings.h>

enum { HEADER_LINES = 1000, FIELD_LIMIT = 64, READ_BYTES = 256 * 1024, PART_BYTES = 64 * 1024 };

/* What the empty rows of a spreadsheet are made of. */
#define FILLER ",; \t\r\n"

static const char delimiters[] = {',', ';', '\t'};

/* Whole lines of the file. */
struct csv_part {
    struct buffer text;
    bool ends_file;
    struct csv_rows rows;
    struct bytes open_row; /* the end of the text, where a quoted cell goes on in the next part */
};

struct csv {
    struct arena *arena;
    struct csv_dialect dialect;
    char decimal_mark; /* that of most numbers in the first rows; 0 when none of them tells */
    struct bytes *column_names;
    uint64_t fields;
    uint32_t field_columns[FIELD_LIMIT]; /* NO_INDEX for an absent field */

    struct source *source;
    struct buffer data; /* read from the source, and from `position` on in no part yet */
    size_t position;
    bool source_ended;
    bool is_all_cut;

    struct parts *parts;
    const struct csv_part *part; /* or NULL */
    size_t next_row;
    struct csv_row row;
    const struct csv_cell *cells;
    struct buffer open_row;
    size_t shortest_last_cell; /* as in csv_rows, of all parts so far */
};

static size_t line_length(struct bytes text)
{
    size_t length = 0;
    while (length < text.size && !csv_is_line_end(text.data[length])) {
        length++;
    }
    return length;
}

/* Headers */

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
            const uint32_t field = field_of(layout, csv_bare_name(bytes_take_until(&rest, delimiters[i])));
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

static struct bytes unread(const struct csv *csv)
{
    return bytes_after(buffer_bytes(&csv->data), csv->position);
}

static void check_row_size(size_t size)
{
    if (size > LIMIT_STRING_BYTES) {
        job_fail(ERROR_LIMIT, "a CSV row is longer than the limit of %u MiB", (unsigned)(LIMIT_STRING_BYTES >> 20));
    }
}

/* Reads at least as much again as is unread, so that a long header is not scanned too often. */
static void read_more(struct csv *csv)
{
    check_row_size(unread(csv).size);
    const size_t wanted = max_size(READ_BYTES, unread(csv).size);
    const size_t got = source_read(csv->source, buffer_room(&csv->data, wanted), wanted);
    csv->data.size += got;
    csv->data.data[csv->data.size] = '\0';
    csv->source_ended = got < wanted;
}

/* Cutting the text into parts */

/* Appends up to `wanted` bytes: first those that were read already. */
static void append_input(struct csv *csv, struct buffer *text, size_t wanted)
{
    const struct bytes held = {unread(csv).data, min_size(unread(csv).size, wanted)};
    buffer_append(text, held);
    csv->position += held.size;
    wanted -= held.size;
    if (wanted > 0 && !csv->source_ended) {
        const size_t got = source_read(csv->source, buffer_room(text, wanted), wanted);
        text->size += got;
        csv->source_ended = got < wanted;
    }
}

/* Undoes append_input from `size` on. */
static void give_back(struct csv *csv, struct buffer *text, size_t size)
{
    const struct bytes tail = bytes_after(buffer_bytes(text), size);
    if (unread(csv).size > 0) {
        csv->position -= tail.size;
    } else {
        csv->position = csv->data.size = 0;
        buffer_append(&csv->data, tail);
    }
    text->size = size;
}

static bool is_filler(char byte)
{
    return byte != '\0' && strchr(FILLER, byte);
}

static size_t whole_lines_size(const char *text, size_t size)
{
    while (size > 0 && !csv_is_line_end(text[size - 1])) {
        size--;
    }
    return size;
}

/* After a line end, or 0. The last line that holds something stays for the next part, so that the file's last row is
 * in its last part, unless a great many empty rows follow it. */
static size_t place_to_cut(struct bytes text)
{
    size_t filled = text.size;
    while (filled > 0 && is_filler(text.data[filled - 1])) {
        filled--;
    }
    const size_t size = whole_lines_size(text.data, filled);
    return size == 0 && text.size >= READ_BYTES ? whole_lines_size(text.data, text.size) : size;
}

static bool cut_part(void *context, void *into, struct arena *arena)
{
    struct csv *csv = context;
    struct csv_part *part = into;
    if (csv->is_all_cut) {
        return false;
    }
    part->text.arena = part->rows.unescaped.arena = arena;
    part->text.size = 0;
    size_t size = 0;
    while (size == 0 && !csv->is_all_cut) {
        check_row_size(part->text.size);
        append_input(csv, &part->text, max_size(parallel_part_size(PART_BYTES), part->text.size));
        csv->is_all_cut = csv->source_ended && unread(csv).size == 0;
        size = csv->is_all_cut ? part->text.size : place_to_cut(buffer_bytes(&part->text));
    }
    give_back(csv, &part->text, size);
    part->ends_file = csv->is_all_cut;
    return true;
}

static void split_part(const void *context, void *into, struct arena *arena)
{
    (void)arena;
    const struct csv_dialect dialect = ((const struct csv *)context)->dialect;
    struct csv_part *part = into;
    csv_rows_clear(&part->rows);
    part->open_row = (struct bytes){buffer_text(&part->text), part->text.size};
    while (csv_rows_take(&part->rows, &dialect, &part->open_row, part->ends_file)) {
    }
}

/* Rows */

/* A part that begins inside a quoted cell was split wrongly, and is split again with the start of that row. */
static bool take_next_part(struct csv *csv)
{
    struct buffer *open_row = &csv->open_row;
    open_row->size = 0;
    buffer_append(open_row, csv->part ? csv->part->open_row : BYTES(""));
    check_row_size(open_row->size);
    struct csv_part *part = parts_next(csv->parts);
    csv->part = part;
    csv->next_row = 0;
    if (!part) {
        return false;
    }
    if (open_row->size > 0) {
        buffer_append(open_row, buffer_bytes(&part->text));
        part->text.size = 0;
        buffer_append(&part->text, buffer_bytes(open_row));
        split_part(csv, part, part->text.arena);
    }
    const size_t shortest = part->rows.shortest_last_cell;
    if (shortest > 0 && (csv->shortest_last_cell == 0 || shortest < csv->shortest_last_cell)) {
        csv->shortest_last_cell = shortest;
    }
    return true;
}

bool csv_next(struct csv *csv)
{
    csv->row.cell_count = 0;
    if (!csv->parts) {
        csv->parts = parts_start(csv->arena, &(struct parts_work){sizeof(struct csv_part), cut_part, split_part, csv});
    }
    while (!csv->part || csv->next_row == csv->part->rows.list.count) {
        if (!take_next_part(csv)) {
            return false;
        }
    }
    csv->row = csv->part->rows.list.items[csv->next_row++];
    csv->cells = &csv->part->rows.cells.items[csv->row.first_cell];
    return true;
}

bool csv_row_is_whole(const struct csv *csv)
{
    return csv->row.cell_count == csv->dialect.column_count;
}

/* Opening */

static void name_columns(struct csv *csv, const struct csv_layout *layout, const struct csv_rows *header)
{
    const uint32_t count = (uint32_t)header->cells.count;
    bool *is_field = ARENA_ARRAY(csv->arena, bool, count);
    csv->dialect.column_count = count;
    csv->dialect.column_is_field = is_field;
    csv->column_names = ARENA_ARRAY(csv->arena, struct bytes, count);
    memset(csv->field_columns, 0xff, sizeof(csv->field_columns));
    for (uint32_t column = 0; column < count; column++) {
        const struct csv_cell *cell = &header->cells.items[column];
        const struct bytes name = csv_bare_name((struct bytes){cell->text, cell->size});
        const uint32_t field = field_of(layout, name);
        csv->column_names[column] = (struct bytes){arena_copy(csv->arena, name), name.size};
        is_field[column] = field != NO_INDEX;
        if (field != NO_INDEX && !(csv->fields & CSV_FIELD(field))) {
            csv->fields |= CSV_FIELD(field);
            csv->field_columns[field] = column;
        }
    }
}

struct csv *csv_open(struct arena *arena, struct source *source, const struct csv_layout *layout)
{
    struct csv *csv = ARENA_NEW(arena, struct csv);
    csv->arena = csv->data.arena = csv->open_row.arena = arena;
    csv->source = source;
    read_more(csv);
    csv->dialect.delimiter = find_header(unread(csv), layout, &csv->position);
    if (!csv->dialect.delimiter) {
        return NULL;
    }
    struct csv_rows rows = {.unescaped.arena = arena_create(arena)};
    struct bytes rest = unread(csv);
    for (; !csv_rows_take(&rows, &csv->dialect, &rest, csv->source_ended); rest = unread(csv)) {
        read_more(csv);
    }
    csv->position = csv->data.size - rest.size;
    name_columns(csv, layout, &rows);
    csv->decimal_mark = csv_rows_decimal_mark(&rows, csv->dialect.delimiter, rest);
    arena_destroy(rows.unescaped.arena);
    return csv;
}

uint64_t csv_fields(const struct csv *csv)
{
    return csv->fields;
}

uint32_t csv_column_count(const struct csv *csv)
{
    return csv->dialect.column_count;
}

struct bytes csv_column_name(const struct csv *csv, uint32_t column)
{
    return csv->column_names[column];
}

bool csv_column_is_field(const struct csv *csv, uint32_t column)
{
    return csv->dialect.column_is_field[column];
}

bool csv_row_is_unterminated(const struct csv *csv)
{
    return csv->part && csv->part->rows.unterminated_cell > 0 && csv->next_row == csv->part->rows.list.count;
}

bool csv_row_looks_cut(const struct csv *csv)
{
    if (!csv_row_is_unterminated(csv)) {
        return false;
    }
    const bool is_short = csv->part->rows.unterminated_cell < csv->shortest_last_cell &&
                          !bytes_ends_with(buffer_bytes(&csv->part->text), "\"");
    return is_short || csv->cells[csv->row.cell_count - 1].is_open;
}

bool csv_row_is_total(const struct csv *csv)
{
    static const char *const labels[] = {"total", "totals", "grand total", "sum"};
    if (!csv->part || !csv->part->ends_file ||
        csv->row.end + strspn(csv->row.end, FILLER) < csv->part->text.data + csv->part->text.size) {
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
    return column < csv->row.cell_count ? (struct bytes){csv->cells[column].text, csv->cells[column].size} : BYTES("");
}

struct bytes csv_field(const struct csv *csv, uint32_t field)
{
    return csv_cell(csv, csv->field_columns[field]);
}

/* Numbers */

double csv_real(const struct csv *csv, struct bytes cell)
{
    char plain[LOCAL_NUMBER_BYTES];
    double value;
    const char usual = csv->dialect.delimiter == ';' ? ',' : '.';
    const struct bytes number = local_number_plain(cell, csv->decimal_mark ? csv->decimal_mark : usual, plain);
    return parse_double(number, &value) && isfinite(value) ? value : (double)NAN;
}

int64_t csv_integer(const struct csv *csv, struct bytes cell)
{
    int64_t value;
    if (cell.size == 0) {
        return UNKNOWN;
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

int64_t csv_field_digits(const struct csv *csv, uint32_t field)
{
    const uint32_t column = csv->field_columns[field];
    return column < csv->row.cell_count ? csv->cells[column].digits : UNKNOWN;
}

int64_t csv_field_integer(const struct csv *csv, uint32_t field)
{
    const int64_t digits = csv_field_digits(csv, field);
    return digits != UNKNOWN || csv->field_columns[field] == NO_INDEX ? digits
                                                                      : csv_integer(csv, csv_field(csv, field));
}
