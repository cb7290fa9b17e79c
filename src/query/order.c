#include "query/order.h"

#include "base/job.h"
#include "base/map.h"
#include "base/sort.h"

#include <ctype.h>

/* What the keys of a column stand for. The first cell that does not fit changes it. */
enum key_form { KEYS_INTEGER, KEYS_REAL, KEYS_TEXT };

struct keys {
    struct arena *arena;
    enum key_form form;
    int64_t *of_row;
    struct map text_numbers; /* by address */
    VECTOR(const char *) texts;
};

/* Rises with the value. */
static int64_t key_of_real(double value)
{
    int64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits < 0 ? -(bits & INT64_MAX) : bits;
}

/* A list goes by its first item. */
static struct cell sorted_value(struct cell cell)
{
    switch (cell.type) {
    case CELL_FLAG:
        return cell_integer(cell.flag);
    case CELL_INDEXES:
        return cell.count ? cell_integer(cell.indexes[0]) : cell_unknown();
    case CELL_INTEGERS:
        return cell.count ? cell_integer(cell.integers[0]) : cell_unknown();
    case CELL_TEXTS:
        return cell.count ? cell_text(cell.texts[0]) : cell_unknown();
    default:
        return cell;
    }
}

static int64_t number_of_text(struct keys *keys, const char *text)
{
    const uint32_t number = map_get_or_put(&keys->text_numbers, (uintptr_t)text, (uint32_t)keys->texts.count);
    if (number == keys->texts.count) {
        VECTOR_PUSH(keys->arena, &keys->texts, text);
    }
    return number;
}

/* Ignores case, and takes runs of digits as numbers, so that "fusion.9" is before "fusion.10". */
static int compare_naturally(const char *a, const char *b)
{
    while (*a && *b) {
        if (isdigit((unsigned char)*a) && isdigit((unsigned char)*b)) {
            a += strspn(a, "0");
            b += strspn(b, "0");
            const size_t digits = strspn(a, "0123456789");
            const size_t other_digits = strspn(b, "0123456789");
            const int order = digits == other_digits ? memcmp(a, b, digits) : COMPARE_VALUES(digits, other_digits);
            if (order) {
                return order;
            }
            a += digits;
            b += digits;
        } else if (tolower((unsigned char)*a) == tolower((unsigned char)*b)) {
            a++;
            b++;
        } else {
            break;
        }
    }
    return tolower((unsigned char)*a) - tolower((unsigned char)*b);
}

static int compare_texts(const void *a, const void *b, const void *context)
{
    const char *const *texts = context;
    const char *first = texts[*(const uint32_t *)a];
    const char *second = texts[*(const uint32_t *)b];
    const int order = compare_naturally(first, second);
    return order ? order : strcmp(first, second);
}

static void rank_texts(struct keys *keys, const uint32_t *rows, size_t count)
{
    uint32_t *sorted = ARENA_ARRAY(keys->arena, uint32_t, keys->texts.count);
    uint32_t *ranks = ARENA_ARRAY(keys->arena, uint32_t, keys->texts.count);
    for (uint32_t number = 0; number < keys->texts.count; number++) {
        sorted[number] = number;
    }
    sort_items(keys->arena, sorted, keys->texts.count, sizeof *sorted, compare_texts, keys->texts.items);
    for (size_t index = 1; index < keys->texts.count; index++) {
        const bool differs = strcmp(keys->texts.items[sorted[index - 1]], keys->texts.items[sorted[index]]) != 0;
        ranks[sorted[index]] = ranks[sorted[index - 1]] + differs;
    }
    for (size_t index = 0; index < count; index++) {
        keys->of_row[rows[index]] = ranks[keys->of_row[rows[index]]];
    }
}

/* False for a cell that sorts last: an unknown one, or text among numbers and the reverse. */
static bool take_key(struct keys *keys, struct cell cell, uint32_t row, const uint32_t *known_rows, size_t known)
{
    if (cell.type == CELL_TEXT && known == 0) {
        keys->form = KEYS_TEXT;
    }
    if (cell.type == CELL_UNKNOWN || (cell.type == CELL_TEXT) != (keys->form == KEYS_TEXT)) {
        return false;
    }
    if (cell.type == CELL_REAL && keys->form == KEYS_INTEGER) {
        keys->form = KEYS_REAL;
        for (size_t index = 0; index < known; index++) {
            keys->of_row[known_rows[index]] = key_of_real((double)keys->of_row[known_rows[index]]);
        }
    }
    if (keys->form == KEYS_TEXT) {
        keys->of_row[row] = number_of_text(keys, cell.text);
    } else {
        keys->of_row[row] = keys->form == KEYS_REAL ? key_of_real(cell_number(cell)) : cell.integer;
    }
    return true;
}

void order_rows(struct arena *scratch, const struct table *table, struct row_order order, uint32_t *rows, size_t count)
{
    struct keys keys = {
        .arena = scratch, .of_row = ARENA_ARRAY(scratch, int64_t, table->row_count), .text_numbers.arena = scratch};
    index_vector last = {0};
    size_t known = 0;
    for (size_t index = 0; index < count; index++) {
        job_check_every(index);
        const uint32_t row = rows[index];
        if (take_key(&keys, sorted_value(table_cell(table, order.column, row)), row, rows, known)) {
            rows[known++] = row;
        } else {
            VECTOR_PUSH(scratch, &last, row);
        }
    }
    if (last.count) {
        memcpy(rows + known, last.items, last.count * sizeof *rows);
    }
    if (keys.form == KEYS_TEXT) {
        rank_texts(&keys, rows, known);
    }
    for (size_t index = 0; order.descending && index < known; index++) {
        keys.of_row[rows[index]] = ~keys.of_row[rows[index]];
    }
    sort_indexes(scratch, rows, known, keys.of_row);
}
