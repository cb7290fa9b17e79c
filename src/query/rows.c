#include "query/rows.h"

#include "base/job.h"
#include "query/order.h"
#include "query/term.h"

enum { REMEMBERED_TEXT_BITS = 14 };

/* Rows share their texts, so an answer is remembered by the text's address. */
struct remembered_text {
    const char *text;
    bool matches;
};

struct row_test {
    const struct table *table;
    const struct term *term;
    const uint32_t *columns; /* the term holds when it does for any of these */
    size_t column_count;
    double number;   /* the term's value in the column's unit; NAN when it is no number */
    int64_t integer; /* the same when it is written as a whole number; else UNKNOWN */
    struct remembered_text *remembered;
};

static bool has_name_column(const struct table *table)
{
    for (size_t column = 0; column < table->column_count; column++) {
        if (table->columns[column].flags & COLUMN_NAME) {
            return true;
        }
    }
    return false;
}

static bool names_rows(const struct column *column, bool table_has_names)
{
    return table_has_names ? (column->flags & COLUMN_NAME) != 0 : column->unit == UNIT_TEXT;
}

static bool text_matches(const struct row_test *test, const char *text)
{
    if (!text || !test->remembered) {
        return text && term_matches_text(test->term, bytes_of(text));
    }
    const uint64_t hash = (uintptr_t)text * UINT64_C(0x9e3779b97f4a7c15);
    struct remembered_text *slot = &test->remembered[hash >> (64 - REMEMBERED_TEXT_BITS)];
    if (slot->text != text) {
        job_check();
        *slot = (struct remembered_text){text, term_matches_text(test->term, bytes_of(text))};
    }
    return slot->matches;
}

static bool number_matches(const struct row_test *test, struct cell cell)
{
    if (test->term->relation == RELATION_MATCHES) {
        return cell.type == CELL_INTEGER &&
               term_matches_text(test->term, bytes_of(format_integer(cell.integer, UNIT_ID).text));
    }
    if (cell.type == CELL_INTEGER && test->integer != UNKNOWN) {
        return term_matches_real(test->term, (cell.integer > test->integer) - (cell.integer < test->integer), 0);
    }
    return term_matches_real(test->term, cell_number(cell), test->number);
}

static bool flag_matches(const struct term *term, bool flag)
{
    return term_matches_text(term, bytes_of(flag ? "yes" : "no")) || bytes_is(term->value, flag ? "true" : "false") ||
           bytes_is(term->value, flag ? "1" : "0");
}

static bool cell_matches(const struct row_test *test, struct cell cell)
{
    if (cell.type == CELL_TEXT) {
        return text_matches(test, cell.text);
    }
    if (test->term->view.kind == TERM_PROPERTY) {
        return cell.type == CELL_INTEGER && term_matches_integer(test->term, cell.integer);
    }
    const bool compares_values = test->term->view.kind == TERM_COLUMN;
    for (uint32_t item = 0; item < cell.count; item++) {
        const int64_t number = cell.type == CELL_INDEXES    ? cell.indexes[item]
                               : cell.type == CELL_INTEGERS ? cell.integers[item]
                                                            : UNKNOWN;
        if (cell.type == CELL_TEXTS
                ? text_matches(test, cell.texts[item])
                : compares_values && number != UNKNOWN && number_matches(test, cell_integer(number))) {
            return true;
        }
    }
    if (cell.type == CELL_FLAG) {
        return compares_values && flag_matches(test->term, cell.flag);
    }
    return compares_values && (cell.type == CELL_INTEGER || cell.type == CELL_REAL) && number_matches(test, cell);
}

static bool row_passes(const struct row_test *test, size_t row)
{
    for (size_t index = 0; index < test->column_count; index++) {
        if (cell_matches(test, table_cell(test->table, test->columns[index], row))) {
            return !test->term->negated;
        }
    }
    return test->term->negated;
}

static void read_value(struct arena *arena, struct row_test *test, const struct column *column)
{
    const struct term *term = test->term;
    if (!parse_i64(term->value, &test->integer)) {
        test->integer = UNKNOWN;
    }
    if (!parse_quantity(term->value, column->unit == UNIT_TEXT ? UNIT_NUMBER : column->unit, &test->number)) {
        test->number = NAN;
    }
    if (column->unit == UNIT_TEXT && term_is_ordering(term)) {
        term_fail(term, "that column is text, so compare it with = or ~");
    }
    const bool takes_text = column->unit == UNIT_TEXT || (column->unit == UNIT_ID && !term_is_ordering(term));
    if (!takes_text && (isnan(test->number) || term->relation == RELATION_MATCHES)) {
        term_fail(term, arena_format(arena, "that column takes =, < or > and a value such as \"%s\"",
                                     format_quantity(column->unit == UNIT_PERCENT ? 15 : 512, column->unit).text));
    }
}

static bool tests_duration(const struct term *term)
{
    return term->view.kind == TERM_PROPERTY && term->property == PROPERTY_DURATION;
}

bool rows_ignore_term(const struct table *table, const struct filter *filter, size_t index)
{
    return table->length_column && filter_term(filter, index).picks_events &&
           !tests_duration(&filter->terms.items[index]);
}

/* A test without columns is one that the table does not answer. */
static struct row_test prepare_test(struct arena *arena, const struct table *table, const struct term *term)
{
    uint32_t *columns = ARENA_ARRAY(arena, uint32_t, table->column_count + 1);
    struct row_test test = {.table = table, .term = term, .columns = columns};
    if (term->view.kind == TERM_NAME && !table->names_filtered) {
        const bool has_names = has_name_column(table);
        for (uint32_t column = 0; column < table->column_count; column++) {
            if (names_rows(&table->columns[column], has_names)) {
                columns[test.column_count++] = column;
            }
        }
    } else if (term->view.kind == TERM_COLUMN) {
        columns[0] = table_find_column(table, term->view.field);
        if (columns[0] != NO_INDEX) {
            test.column_count = 1;
            read_value(arena, &test, &table->columns[columns[0]]);
        }
    }
    if (table->length_column && tests_duration(term)) {
        columns[test.column_count++] = table_find_column(table, bytes_of(table->length_column));
    }
    if (test.column_count) {
        test.remembered = ARENA_ARRAY(arena, struct remembered_text, (size_t)1 << REMEMBERED_TEXT_BITS);
    }
    return test;
}

static size_t keep_passing(const struct row_test *test, uint32_t *rows, size_t count)
{
    size_t kept = 0;
    for (size_t index = 0; index < count; index++) {
        job_check_every(index);
        rows[kept] = rows[index];
        kept += row_passes(test, rows[index]);
    }
    return kept;
}

static uint32_t parent_of(const struct table *table, uint32_t row)
{
    const uint32_t parent = table->parent(table, row);
    return parent < row ? parent : NO_INDEX;
}

static size_t add_ancestors(struct arena *scratch, const struct table *table, uint32_t *rows, size_t count)
{
    bool *kept = ARENA_ARRAY(scratch, bool, table->row_count);
    for (size_t index = 0; index < count; index++) {
        job_check_every(index);
        for (uint32_t row = rows[index]; row != NO_INDEX && !kept[row]; row = parent_of(table, row)) {
            kept[row] = true;
        }
    }
    count = 0;
    for (uint32_t row = 0; row < table->row_count; row++) {
        if (kept[row]) {
            rows[count++] = row;
        }
    }
    return count;
}

/* Puts each row after its parent, and keeps siblings in the order that they have. */
static void arrange_tree(struct arena *scratch, const struct table *table, uint32_t *rows, uint32_t *depths,
                         size_t count)
{
    uint32_t *first_child = ARENA_ARRAY(scratch, uint32_t, table->row_count);
    uint32_t *next_sibling = ARENA_ARRAY(scratch, uint32_t, table->row_count);
    memset(first_child, 0xff, table->row_count * sizeof *first_child);
    uint32_t row = NO_INDEX;
    for (size_t index = count; index-- > 0;) {
        const uint32_t parent = parent_of(table, rows[index]);
        uint32_t *first = parent == NO_INDEX ? &row : &first_child[parent];
        next_sibling[rows[index]] = *first;
        *first = rows[index];
    }
    uint32_t depth = 0;
    for (size_t index = 0; index < count; index++) {
        job_check_every(index);
        rows[index] = row;
        depths[index] = depth;
        if (first_child[row] != NO_INDEX) {
            row = first_child[row];
            depth++;
            continue;
        }
        for (; depth > 0 && next_sibling[row] == NO_INDEX; depth--) {
            row = parent_of(table, row);
        }
        row = next_sibling[row];
    }
}

struct row_list rows_select(struct arena *arena, const struct table *table, const struct filter *filter,
                            struct row_order order)
{
    struct arena *scratch = arena_create(arena);
    size_t count = table->row_count;
    uint32_t *rows = ARENA_ARRAY(arena, uint32_t, count);
    for (size_t row = 0; row < count; row++) {
        rows[row] = (uint32_t)row;
    }
    for (size_t index = 0; index < filter_term_count(filter); index++) {
        const struct row_test test = prepare_test(scratch, table, &filter->terms.items[index]);
        count = test.column_count ? keep_passing(&test, rows, count) : count;
    }
    if (table->parent && count < table->row_count) {
        count = add_ancestors(scratch, table, rows, count);
    }
    if (order.column != NO_INDEX) {
        order_rows(scratch, table, order, rows, count);
    }
    uint32_t *depths = NULL;
    if (table->parent) {
        depths = ARENA_ARRAY(arena, uint32_t, count + 1);
        arrange_tree(scratch, table, rows, depths, count);
    }
    arena_destroy(scratch);
    return (struct row_list){rows, depths, count};
}

bool rows_match(const struct table *table, size_t row, const struct pattern *pattern)
{
    const struct term term = {.view.kind = TERM_NAME, .relation = RELATION_MATCHES, .pattern = pattern};
    const struct row_test test = {.table = table, .term = &term};
    const bool has_names = has_name_column(table);
    for (size_t column = 0; column < table->column_count; column++) {
        if (names_rows(&table->columns[column], has_names) && cell_matches(&test, table_cell(table, column, row))) {
            return true;
        }
    }
    return false;
}

size_t rows_find(struct arena *scratch, const struct table *table, struct row_list list, size_t start, bool backwards,
                 const struct pattern *pattern)
{
    struct table unfiltered = *table;
    unfiltered.names_filtered = false;
    struct arena *arena = arena_create(scratch);
    const struct term term = {.view.kind = TERM_NAME, .relation = RELATION_MATCHES, .pattern = pattern};
    struct row_test test = prepare_test(arena, &unfiltered, &term);
    test.table = table;
    size_t found = list.count;
    size_t position = list.count ? start % list.count : 0;
    for (size_t tried = 0; tried < list.count && found == list.count; tried++) {
        job_check_every(tried);
        found = row_passes(&test, list.rows[position]) ? position : found;
        if (backwards) {
            position = (position ? position : list.count) - 1;
        } else {
            position = position + 1 < list.count ? position + 1 : 0;
        }
    }
    arena_destroy(arena);
    return found;
}
