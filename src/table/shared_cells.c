#include "table/shared_cells.h"

#include "base/job.h"

enum {
    MOST_ROWS = 200000,       /* more would hold up the first frame */
    FEWEST_EQUAL_TEXTS = 3,   /* with fewer rows, a caption is longer than what it replaces */
    FEWEST_EQUAL_NUMBERS = 6, /* a few numbers are often equal by chance */
    SHORTEST_PREFIX = 12,
    MOST_BLANKS_IN_A_LEAF = 2, /* "model.py(12): forward" ends a path; more words make a sentence */
};

bool text_is_path(struct bytes text)
{
    const char *first_slash = bytes_find(text, "/");
    if (!first_slash || memchr(text.data, ' ', (size_t)(first_slash - text.data))) {
        return false;
    }
    size_t blanks = 0;
    for (size_t at = text.size; text.data[at - 1] != '/'; at--) {
        blanks += text.data[at - 1] == ' ';
    }
    return blanks <= MOST_BLANKS_IN_A_LEAF;
}

/* Names, bars, marks and the figures that a table is there to show stay in their rows. */
static bool is_constant(const struct table *table, uint32_t number, const uint32_t *rows, size_t row_count,
                        struct arena *scratch)
{
    const struct column *column = &table->columns[number];
    const bool is_figure = column->unit != UNIT_TEXT && column->unit != UNIT_ID;
    if (column->flags & (COLUMN_NAME | COLUMN_BAR) || !*column->title ||
        (is_figure && (column->priority == 0 || row_count < FEWEST_EQUAL_NUMBERS))) {
        return false;
    }
    struct buffer first = {.arena = scratch};
    struct buffer other = {.arena = scratch};
    for (size_t at = 0; at < row_count; at++) {
        job_check_every(at);
        const struct cell cell = table_cell(table, number, rows[at]);
        other.size = 0;
        cell_append_text(at ? &other : &first, cell, column->unit, column->flags);
        if (cell.type == CELL_UNKNOWN || !first.size ||
            (at && !bytes_equal(buffer_bytes(&first), buffer_bytes(&other)))) {
            return false;
        }
    }
    return true;
}

static struct bytes shared_prefix(const struct table *table, uint32_t number, const uint32_t *rows, size_t row_count)
{
    struct bytes prefix = BYTES("");
    size_t known = 0;
    for (size_t at = 0; at < row_count && (known == 0 || prefix.size >= SHORTEST_PREFIX); at++) {
        job_check_every(at);
        const struct cell cell = table_cell(table, number, rows[at]);
        if (cell.type == CELL_UNKNOWN) {
            continue;
        }
        if (cell.type != CELL_TEXT || cell.estimate) {
            return BYTES("");
        }
        prefix = known++ ? prefix : bytes_of(cell.text);
        size_t size = 0;
        /* Something is left of every cell. */
        for (size_t i = 0; i < prefix.size && cell.text[i] == prefix.data[i] && cell.text[i + 1]; i++) {
            size = cell.text[i] == '/' ? i + 1 : size;
        }
        prefix.size = size;
    }
    return known >= FEWEST_EQUAL_TEXTS && prefix.size >= SHORTEST_PREFIX && text_is_path(prefix) ? prefix : BYTES("");
}

const struct shared_cells *shared_cells_find(struct arena *arena, const struct table *table, const uint32_t *rows,
                                             size_t row_count)
{
    if (row_count < FEWEST_EQUAL_TEXTS || row_count > MOST_ROWS) {
        return NULL;
    }
    struct shared_cells *shared = ARENA_ARRAY(arena, struct shared_cells, table->column_count);
    struct arena *scratch = arena_create(arena);
    for (uint32_t number = 0; number < table->column_count; number++) {
        const struct column *column = &table->columns[number];
        if (column->flags & (COLUMN_HIDDEN | COLUMN_DATA_ONLY)) {
            continue;
        }
        shared[number].constant = is_constant(table, number, rows, row_count, scratch);
        shared[number].value = table_cell(table, number, rows[0]);
        if (!shared[number].constant && column->unit == UNIT_TEXT && !(column->flags & COLUMN_SENTENCE)) {
            shared[number].prefix = shared_prefix(table, number, rows, row_count);
        }
    }
    arena_destroy(scratch);
    return shared;
}
