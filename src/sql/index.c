#include "sql/index.h"

#include "base/map.h"
#include "base/sort.h"

typedef VECTOR(struct cell) cell_vector;

/* A long double holds any 64-bit integer, which a double does not. */
static long double exact_number(struct cell cell)
{
    return cell.type == CELL_INTEGER ? (long double)cell.integer : (long double)cell.real;
}

/* Neither is unknown. */
static int compare_cells(struct cell a, struct cell b)
{
    if (a.type == CELL_TEXT || b.type == CELL_TEXT) {
        return a.type != b.type ? (a.type == CELL_TEXT ? 1 : -1) : strcmp(a.text, b.text);
    }
    return a.type == CELL_INTEGER && b.type == CELL_INTEGER ? COMPARE_VALUES(a.integer, b.integer)
                                                            : COMPARE_VALUES(exact_number(a), exact_number(b));
}

static int compare_numbered(const void *a, const void *b, const void *context)
{
    const struct cell *values = context;
    return compare_cells(values[*(const uint32_t *)a], values[*(const uint32_t *)b]);
}

/* False, at the first value that is no integer. */
static bool take_integers(struct sql_index *index, int64_t *keys)
{
    for (uint32_t row = 0; row < index->count; row++) {
        job_check_every(row);
        const struct cell cell = sql_read(index->column, row);
        if (cell.type != CELL_INTEGER && cell.type != CELL_UNKNOWN) {
            return false;
        }
        keys[row] = cell.type == CELL_INTEGER ? cell.integer : UNKNOWN;
        index->has_numbers |= cell.type == CELL_INTEGER;
    }
    return true;
}

/* Gives each row the place of its value in the list that it returns. Rows share their texts, so that list is short. */
static cell_vector number_values(struct arena *scratch, struct sql_index *index, int64_t *keys)
{
    cell_vector values = {0};
    struct map of_address = {.arena = scratch};
    for (uint32_t row = 0; row < index->count; row++) {
        job_check_every(row);
        const struct cell cell = sql_read(index->column, row);
        keys[row] = cell.type == CELL_UNKNOWN ? UNKNOWN
                    : cell.type == CELL_TEXT ? map_get_or_put(&of_address, (uintptr_t)cell.text, (uint32_t)values.count)
                                             : (int64_t)values.count;
        if (keys[row] == (int64_t)values.count) {
            VECTOR_PUSH(scratch, &values, cell);
            *(cell.type == CELL_TEXT ? &index->has_text : &index->has_numbers) = true;
        }
    }
    return values;
}

static void take_ranks(struct arena *arena, struct sql_index *index, int64_t *keys)
{
    struct arena *scratch = arena_create(arena);
    const cell_vector values = number_values(scratch, index, keys);
    uint32_t *sorted = ARENA_ARRAY(scratch, uint32_t, values.count);
    uint32_t *ranks = ARENA_ARRAY(scratch, uint32_t, values.count);
    for (uint32_t value = 0; value < values.count; value++) {
        sorted[value] = value;
    }
    sort_items(scratch, sorted, values.count, sizeof *sorted, compare_numbered, values.items);
    for (size_t at = 1; at < values.count; at++) {
        job_check_every(at);
        ranks[sorted[at]] = ranks[sorted[at - 1]] + (compare_numbered(&sorted[at - 1], &sorted[at], values.items) != 0);
    }
    for (size_t row = 0; row < index->count; row++) {
        keys[row] = keys[row] == UNKNOWN ? -1 : (int64_t)ranks[keys[row]];
    }
    arena_destroy(scratch);
}

const struct sql_index *sql_index_of(struct sql_column *column)
{
    if (column->index) {
        return column->index;
    }
    struct sql_session *session = column->table->session;
    sql_count_memory(session);
    struct sql_index *index = ARENA_NEW(session->arena, struct sql_index);
    *index = (struct sql_index){.column = column, .count = column->table->rows.count};
    int64_t *keys = ARENA_ARRAY(session->arena, int64_t, index->count);
    index->keys_are_values = take_integers(index, keys);
    if (!index->keys_are_values) {
        take_ranks(session->arena, index, keys);
    }
    index->keys = keys;
    index->order = sort_order(session->arena, keys, index->count);
    const int64_t null_key = index->keys_are_values ? UNKNOWN : -1;
    BISECT(index->null_count, index->count, keys[index->order[middle]] == null_key);
    sql_count_memory(session);
    return column->index = index;
}

static int compare_at(const struct sql_index *index, size_t position, struct cell value)
{
    const uint32_t row = index->order[position];
    return compare_cells(index->keys_are_values ? cell_integer(index->keys[row]) : sql_read(index->column, row), value);
}

struct sql_stretch sql_index_narrow(const struct sql_index *index, struct sql_stretch stretch, int comparison,
                                    struct cell value)
{
    stretch.first = min_size(max_size(stretch.first, index->null_count), stretch.end);
    if (value.type == CELL_UNKNOWN || (value.type == CELL_TEXT ? index->has_numbers : index->has_text)) {
        return stretch;
    }
    size_t equal = stretch.first;
    BISECT(equal, stretch.end, compare_at(index, middle, value) < 0);
    size_t above = equal;
    BISECT_NEAR(above, stretch.end, equal + 1, compare_at(index, middle, value) == 0);
    switch (comparison) {
    case SQLITE_INDEX_CONSTRAINT_LT:
        return (struct sql_stretch){stretch.first, equal};
    case SQLITE_INDEX_CONSTRAINT_LE:
        return (struct sql_stretch){stretch.first, above};
    case SQLITE_INDEX_CONSTRAINT_GE:
        return (struct sql_stretch){equal, stretch.end};
    case SQLITE_INDEX_CONSTRAINT_GT:
        return (struct sql_stretch){above, stretch.end};
    default:
        return (struct sql_stretch){equal, above};
    }
}

static void reverse(uint32_t *rows, size_t count)
{
    for (size_t at = 0; at < count / 2; at++) {
        const uint32_t row = rows[at];
        rows[at] = rows[count - 1 - at];
        rows[count - 1 - at] = row;
    }
}

void sql_index_sort(struct arena *scratch, const struct sql_index *index, bool descending, uint32_t *rows, size_t count)
{
    reverse(rows, descending ? count : 0);
    sort_indexes(scratch, rows, count, index->keys);
    reverse(rows, descending ? count : 0);
}
