/* Hands a table to SQLite. Conditions and orders go to its indexes, so that a join is not quadratic, and so that
 * GROUP BY and ORDER BY copy no values. SQLite still tests every condition on the rows that it gets. */
#include "sql/index.h"

#include "wire/database.h"

enum {
    MOST_TERMS = 16,         /* SQLite deals with any further ones */
    ROWS_FETCHED_AHEAD = 16, /* an index jumps about in memory, and waiting for that is most of a query's time */
};

/* The planner's guesses of the share of the rows that pass a condition. Only their order of size matters. */
#define SHARE_WITHIN_A_BOUND 0.25
#define SHARE_OF_A_CATEGORY 0.125
#define SHARE_OF_A_VALUE 0.01
#define ROWS_OF_A_LINK 4.0

struct term {
    int column;
    int operation; /* a condition's comparison; for an order, whether it falls */
};

/* SQLite carries it from xBestIndex to xFilter, as a number. */
struct plan {
    struct term conditions[MOST_TERMS];
    size_t condition_count;
    struct term orders[MOST_TERMS];
    size_t order_count;
};

struct virtual_table {
    sqlite3_vtab base;
    struct sql_table *table;
    const char *declaration;
    VECTOR(struct plan) plans;
};

struct cursor {
    sqlite3_vtab_cursor base;
    const uint32_t *rows; /* NULL for all, in the table's order */
    size_t count;
    size_t next;
    bool backwards;
    index_vector sorted;
};

static struct virtual_table *table_of(const sqlite3_vtab_cursor *cursor)
{
    return (struct virtual_table *)cursor->pVtab;
}

static int connect_table(sqlite3 *connection, void *context, int count, const char *const *arguments,
                         sqlite3_vtab **connected, char **error)
{
    (void)count;
    (void)arguments;
    (void)error;
    struct virtual_table *table = context;
    *connected = &table->base;
    return sqlite3_declare_vtab(connection, table->declaration);
}

static int disconnect_table(sqlite3_vtab *table)
{
    (void)table;
    return SQLITE_OK;
}

/* 1 for a condition that no index is to answer. Bounds on other columns are left alone, so that the rows which
 * pass them stay in their report's order. */
static double passing_share(const struct sql_column *column, int comparison)
{
    const double rows = fmax((double)column->table->rows.count, 2 * ROWS_OF_A_LINK);
    const enum unit unit = column->declared->unit;
    switch (comparison) {
    case SQLITE_INDEX_CONSTRAINT_EQ:
        return column->role == ROLE_ID                                            ? 1 / rows
               : column->role == ROLE_PARENT_ID || column->role == ROLE_LAUNCH_ID ? ROWS_OF_A_LINK / rows
               : column->declared->flags & COLUMN_CATEGORY                        ? SHARE_OF_A_CATEGORY
                                                                                  : SHARE_OF_A_VALUE;
    case SQLITE_INDEX_CONSTRAINT_LT:
    case SQLITE_INDEX_CONSTRAINT_LE:
    case SQLITE_INDEX_CONSTRAINT_GE:
    case SQLITE_INDEX_CONSTRAINT_GT:
        return unit == UNIT_TIME_NS || unit == UNIT_ID ? SHARE_WITHIN_A_BOUND : 1;
    default:
        return 1;
    }
}

struct planning {
    struct virtual_table *table;
    sqlite3_index_info *info;
};

static void make_plan(void *context)
{
    const struct planning *planning = context;
    const struct sql_table *table = planning->table->table;
    sqlite3_index_info *info = planning->info;
    struct plan plan = {0};
    double rows = (double)table->rows.count + 1;
    for (int at = 0; at < info->nConstraint && plan.condition_count < MOST_TERMS; at++) {
        const struct term term = {info->aConstraint[at].iColumn, info->aConstraint[at].op};
        const double share = term.column < 0 ? 1 : passing_share(&table->columns.items[term.column], term.operation);
        if (info->aConstraint[at].usable && share < 1 &&
            sqlite3_stricmp(sqlite3_vtab_collation(info, at), "BINARY") == 0) {
            plan.conditions[plan.condition_count++] = term;
            info->aConstraintUsage[at].argvIndex = (int)plan.condition_count;
            rows *= share;
        }
    }
    for (int at = 0; at < info->nOrderBy && at < MOST_TERMS && info->aOrderBy[at].iColumn >= 0; at++) {
        plan.orders[plan.order_count++] = (struct term){info->aOrderBy[at].iColumn, info->aOrderBy[at].desc};
    }
    info->orderByConsumed = plan.order_count == (size_t)info->nOrderBy;
    plan.order_count = info->orderByConsumed ? plan.order_count : 0;
    info->estimatedRows = (sqlite3_int64)ceil(rows);
    info->estimatedCost = rows + 1;
    info->idxNum = (int)planning->table->plans.count;
    VECTOR_PUSH(table->session->arena, &planning->table->plans, plan);
}

static int choose_index(sqlite3_vtab *base, sqlite3_index_info *info)
{
    struct planning planning = {(struct virtual_table *)base, info};
    return sql_guard(planning.table->table->session, make_plan, &planning);
}

static int open_cursor(sqlite3_vtab *table, sqlite3_vtab_cursor **opened)
{
    (void)table;
    struct cursor *cursor = sqlite3_malloc(sizeof *cursor);
    if (!cursor) {
        return SQLITE_NOMEM;
    }
    *cursor = (struct cursor){0};
    *opened = &cursor->base;
    return SQLITE_OK;
}

static int close_cursor(sqlite3_vtab_cursor *base)
{
    struct cursor *cursor = (struct cursor *)base;
    VECTOR_RELEASE(table_of(base)->table->session->arena, &cursor->sorted);
    sqlite3_free(cursor);
    return SQLITE_OK;
}

struct cell sql_cell_of_value(sqlite3_value *value)
{
    switch (sqlite3_value_type(value)) {
    case SQLITE_INTEGER:
        return (struct cell){.type = CELL_INTEGER, .integer = sqlite3_value_int64(value)};
    case SQLITE_FLOAT:
        return cell_real(sqlite3_value_double(value));
    case SQLITE_TEXT:
        return cell_text((const char *)sqlite3_value_text(value));
    default:
        return cell_unknown();
    }
}

struct search {
    struct cursor *cursor;
    const struct plan *plan;
    sqlite3_value **values;
};

static struct sql_stretch passing_stretch(const struct search *search, const struct sql_index *index, int column)
{
    struct sql_stretch stretch = {0, index->count};
    for (size_t at = 0; at < search->plan->condition_count; at++) {
        const struct term *condition = &search->plan->conditions[at];
        if (condition->column != column) {
            continue;
        }
        sqlite3_value *value = search->values[at];
        const struct cell cell = sql_cell_of_value(value);
        const bool is_cut = cell.type == CELL_TEXT && strlen(cell.text) != (size_t)sqlite3_value_bytes(value);
        stretch = sqlite3_value_type(value) == SQLITE_NULL
                      ? (struct sql_stretch){0}
                      : sql_index_narrow(index, stretch, condition->operation, is_cut ? cell_unknown() : cell);
    }
    return stretch;
}

static void sort_rows(struct cursor *cursor, const struct plan *plan)
{
    struct sql_table *table = table_of(&cursor->base)->table;
    struct arena *arena = table->session->arena;
    VECTOR_RESERVE(arena, &cursor->sorted, cursor->count);
    for (uint32_t at = 0; at < cursor->count; at++) {
        cursor->sorted.items[at] = cursor->rows ? cursor->rows[at] : at;
    }
    for (size_t at = plan->order_count; at-- > 0;) {
        sql_index_sort(arena, sql_index_of(&table->columns.items[plan->orders[at].column]), plan->orders[at].operation,
                       cursor->sorted.items, cursor->count);
    }
    cursor->rows = cursor->sorted.items;
}

/* Takes the rows from the column whose conditions leave the fewest. */
static void find_rows(void *context)
{
    const struct search *search = context;
    const struct plan *plan = search->plan;
    struct cursor *cursor = search->cursor;
    struct sql_table *table = table_of(&cursor->base)->table;
    *cursor = (struct cursor){.base = cursor->base, .count = table->rows.count, .sorted = cursor->sorted};
    int chosen = -1;
    for (size_t at = 0; at < plan->condition_count && cursor->count > 1; at++) {
        const int column = plan->conditions[at].column;
        const struct sql_index *index = sql_index_of(&table->columns.items[column]);
        const struct sql_stretch stretch = passing_stretch(search, index, column);
        if (stretch.end - stretch.first < cursor->count) {
            cursor->rows = index->order + stretch.first;
            cursor->count = stretch.end - stretch.first;
            chosen = column;
        }
    }
    if (plan->order_count == 1 && plan->orders[0].column == chosen) {
        cursor->backwards = plan->orders[0].operation;
    } else if (plan->order_count && cursor->count > 1) {
        sort_rows(cursor, plan);
    }
}

static int start_search(sqlite3_vtab_cursor *base, int plan, const char *unused, int count, sqlite3_value **values)
{
    (void)unused;
    (void)count;
    const struct virtual_table *table = table_of(base);
    return sql_guard(table->table->session, find_rows,
                     &(struct search){(struct cursor *)base, &table->plans.items[plan], values});
}

static int advance(sqlite3_vtab_cursor *base)
{
    struct cursor *cursor = (struct cursor *)base;
    const struct sql_table *table = table_of(base)->table;
    const size_t ahead = ++cursor->next + ROWS_FETCHED_AHEAD;
    if (cursor->rows && ahead < cursor->count && !cursor->backwards && table->source->rows) {
        __builtin_prefetch((const char *)table->source->rows +
                           sql_source_row(table, cursor->rows[ahead]) * table->source->row_size);
        if (table->source->prefetch) {
            table->source->prefetch(table->source, sql_source_row(table, cursor->rows[ahead - ROWS_FETCHED_AHEAD / 2]));
        }
    }
    return SQLITE_OK;
}

static int is_at_end(sqlite3_vtab_cursor *base)
{
    const struct cursor *cursor = (const struct cursor *)base;
    return cursor->next >= cursor->count;
}

static uint32_t row_of(const sqlite3_vtab_cursor *base)
{
    const struct cursor *cursor = (const struct cursor *)base;
    const size_t at = cursor->backwards ? cursor->count - 1 - cursor->next : cursor->next;
    return cursor->rows ? cursor->rows[at] : (uint32_t)at;
}

static int give_row_id(sqlite3_vtab_cursor *base, sqlite3_int64 *row_id)
{
    *row_id = row_of(base);
    return SQLITE_OK;
}

struct reading {
    struct sql_column *column;
    uint32_t row;
    struct cell cell;
};

static void read_cell(void *context)
{
    struct reading *reading = context;
    reading->cell = sql_read(reading->column, reading->row);
    reading->column->gave_estimate |= cell_is_estimate(reading->cell);
}

static int give_column(sqlite3_vtab_cursor *base, sqlite3_context *result, int column)
{
    const struct sql_table *table = table_of(base)->table;
    struct reading reading = {&table->columns.items[column], row_of(base)};
    const int status = sql_guard(table->session, read_cell, &reading);
    if (reading.cell.type == CELL_INTEGER) {
        sqlite3_result_int64(result, reading.cell.integer);
    } else if (reading.cell.type == CELL_REAL) {
        sqlite3_result_double(result, reading.cell.real);
    } else if (reading.cell.type == CELL_TEXT) {
        sqlite3_result_text(result, reading.cell.text, -1, SQLITE_STATIC);
    }
    return status;
}

/* Each type carries the column's number in the session, as in INTEGER(12). SQLite hands the type on to a column of
 * the result, which so learns its origin. A column of text may also hold flags, and BLOB converts nothing. */
static const char *declaration_of(const struct sql_table *table)
{
    struct buffer text = {.arena = table->session->arena};
    buffer_append_text(&text, "CREATE TABLE x(");
    for (size_t at = 0; at < table->columns.count; at++) {
        const struct sql_column *column = &table->columns.items[at];
        const enum unit unit = column->declared->unit;
        const bool is_whole =
            unit == UNIT_ID || unit == UNIT_COUNT || unit == UNIT_NS || unit == UNIT_TIME_NS || unit == UNIT_BYTES;
        buffer_format(&text, "%s%s %s%s(%zu)", at ? ", " : "", database_quote(text.arena, column->name),
                      column->role == ROLE_ESTIMATES ? "HIDDEN " : "",
                      unit == UNIT_TEXT ? "BLOB"
                      : is_whole        ? "INTEGER"
                                        : "REAL",
                      table->first_column + at);
    }
    buffer_append_char(&text, ')');
    return buffer_text(&text);
}

const struct sql_column *sql_origin(const struct sql_session *session, int result_column)
{
    const char *type = sqlite3_column_decltype(session->statement, result_column);
    const char *digits = type && strchr(type, '(') ? strchr(type, '(') + 1 : "";
    uint64_t number;
    return parse_u64((struct bytes){digits, strcspn(digits, ")")}, &number) && number < session->columns.count
               ? session->columns.items[number]
               : NULL;
}

void sql_offer_table(struct sql_table *table)
{
    static const sqlite3_module module = {
        .xConnect = connect_table,
        .xBestIndex = choose_index,
        .xDisconnect = disconnect_table,
        .xOpen = open_cursor,
        .xClose = close_cursor,
        .xFilter = start_search,
        .xNext = advance,
        .xEof = is_at_end,
        .xColumn = give_column,
        .xRowid = give_row_id,
    };
    struct sql_session *session = table->session;
    VECTOR_PUSH(session->arena, &session->tables, table);
    table->first_column = session->columns.count;
    for (size_t at = 0; at < table->columns.count; at++) {
        VECTOR_PUSH(session->arena, &session->columns, &table->columns.items[at]);
    }
    struct virtual_table *offered = ARENA_NEW(session->arena, struct virtual_table);
    *offered = (struct virtual_table){.table = table, .declaration = declaration_of(table)};
    sql_count_memory(session);
    const int status = sqlite3_create_module(session->connection, table->name, &module, offered);
    if (status != SQLITE_OK) {
        sql_fail(session, status);
    }
}
