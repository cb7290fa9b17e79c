#include "wire/database.h"

#include "base/job.h"
#include "base/limits.h"
#include "base/map.h"
#include "base/strings.h"
#include "base/vector.h"
#include "wire/database_file.h"

#include <sqlite3.h>
#include <strings.h>

enum { STEPS_BETWEEN_CHECKS = 100000 };

struct database {
    struct arena *arena;
    struct database_file *file;
    sqlite3 *connection;
    struct strings *tables;
    int64_t row_limit; /* more than a table in a file of this size can hold */
    bool damaged;
};

/* Every statement selects the row id and then the wanted columns, from the row id that is bound. */
struct rows {
    struct database *database;
    sqlite3_stmt *statement; /* NULL for a missing table */
    bool has_row;
    bool has_row_ids;
    bool ended;
    int64_t next_row_id;
    int64_t found_row_id; /* where database_find has left the statement, or UNKNOWN */
    int64_t count;
    const char *key; /* NULL for a scan */
    bool key_is_row_id;
    struct map places; /* otherwise, from an id to its place in row_ids */
    integer_vector row_ids;
};

bool database_detect(struct bytes head)
{
    return bytes_starts_with(head, "SQLite format 3");
}

static void close_connection(void *connection)
{
    sqlite3_close_v2(connection);
}

static void finalize(void *statement)
{
    sqlite3_finalize(statement);
}

static int is_cancelled(void *job)
{
    return job && atomic_load(&((struct job *)job)->cancelled);
}

/* Fails the job when a call failed for another reason than the file's content. */
static void check_failure(const struct database *database, int status)
{
    database_file_check(database->file);
    job_check();
    if (status == SQLITE_NOMEM) {
        job_fail(ERROR_MEMORY, "out of memory in SQLite");
    }
}

/* NULL when the file does not allow it. A statement goes with its database, since it would keep the file open. */
static sqlite3_stmt *prepare(struct database *database, const char *sql)
{
    sqlite3_stmt *statement = NULL;
    const int status = sqlite3_prepare_v2(database->connection, sql, -1, &statement, NULL);
    if (status != SQLITE_OK) {
        check_failure(database, status);
        return NULL;
    }
    arena_defer(database->arena, finalize, statement);
    return statement;
}

static int step(struct database *database, sqlite3_stmt *statement)
{
    const int status = sqlite3_step(statement);
    if (status != SQLITE_ROW && status != SQLITE_DONE) {
        check_failure(database, status);
        database->damaged = true;
    }
    return status;
}

static struct bytes column_text(sqlite3_stmt *statement, int column)
{
    const char *text = (const char *)sqlite3_column_text(statement, column);
    return text ? (struct bytes){text, (size_t)sqlite3_column_bytes(statement, column)} : BYTES("");
}

static void distrust(sqlite3 *connection)
{
    static const int unwanted[] = {SQLITE_DBCONFIG_ENABLE_VIEW, SQLITE_DBCONFIG_ENABLE_TRIGGER,
                                   SQLITE_DBCONFIG_TRUSTED_SCHEMA, SQLITE_DBCONFIG_DQS_DML};
    for (size_t i = 0; i < COUNT_OF(unwanted); i++) {
        sqlite3_db_config(connection, unwanted[i], 0, NULL);
    }
    sqlite3_db_config(connection, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
    sqlite3_db_config(connection, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    /* Nothing can be written; this only keeps one bad entry of the schema from hiding the others. */
    sqlite3_db_config(connection, SQLITE_DBCONFIG_WRITABLE_SCHEMA, 1, NULL);
    sqlite3_drop_modules(connection, NULL);
    sqlite3_limit(connection, SQLITE_LIMIT_LENGTH, (int)LIMIT_STRING_BYTES);
    sqlite3_limit(connection, SQLITE_LIMIT_ATTACHED, 0);
    sqlite3_progress_handler(connection, STEPS_BETWEEN_CHECKS, is_cancelled, job_current());
    sqlite3_exec(connection, "PRAGMA cell_size_check = ON", NULL, NULL, NULL);
    sqlite3_exec(connection, "PRAGMA cache_size = -4096", NULL, NULL, NULL);
}

static void list_tables(struct database *database)
{
    sqlite3_stmt *list = prepare(database, "SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage > 0");
    for (int64_t count = 0; list && count < database->row_limit && step(database, list) == SQLITE_ROW; count++) {
        strings_intern(database->tables, column_text(list, 0));
    }
    if (!list || (database->damaged && database_table_count(database) == 0)) {
        job_fail(ERROR_INPUT, "this SQLite database is %s, and its list of tables is lost; copy or export it again",
                 database_is_cut(database) ? "cut short" : "damaged");
    }
}

struct database *database_open(struct arena *arena, struct source *source)
{
    struct database *database = ARENA_NEW(arena, struct database);
    database->arena = arena;
    database->file = database_file_create(arena, source);
    database->tables = strings_create(arena);
    database->row_limit = database_file_size(database->file) / 4;
    const int status = sqlite3_open_v2("input", &database->connection, SQLITE_OPEN_READONLY | SQLITE_OPEN_NOMUTEX,
                                       database_file_system(database->file));
    arena_defer(arena, close_connection, database->connection);
    if (status != SQLITE_OK) {
        check_failure(database, status);
        job_fail(ERROR_INPUT, "this SQLite database is cut short or damaged in its header; copy or export it again");
    }
    distrust(database->connection);
    list_tables(database);
    return database;
}

size_t database_table_count(const struct database *database)
{
    return strings_count(database->tables) - 1;
}

const char *database_table_name(const struct database *database, size_t table)
{
    return strings_text(database->tables, (string_id)table + 1);
}

bool database_has_table(const struct database *database, const char *table)
{
    return strings_find(database->tables, bytes_of(table)) != NO_INDEX;
}

bool database_is_cut(const struct database *database)
{
    return database_file_is_cut(database->file);
}

bool database_is_damaged(const struct database *database)
{
    return database->damaged;
}

const char *database_unread_log(const struct database *database)
{
    return database_file_log_problem(database->file);
}

static const char *quoted(struct arena *arena, const char *name)
{
    struct buffer text = {.arena = arena};
    buffer_append_char(&text, '"');
    for (; *name; name++) {
        buffer_append(&text, *name == '"' ? BYTES("\"\"") : (struct bytes){name, 1});
    }
    buffer_append_char(&text, '"');
    return buffer_text(&text);
}

/* The wanted columns as SQL, with NULL for those that are not stored. table_info leaves out generated ones. */
static const char *select_list(struct rows *rows, struct arena *arena, const char *table, const char *const *columns,
                               size_t count)
{
    enum { INFO_NAME = 1, INFO_TYPE = 2, INFO_KEY_PART = 5 };
    bool *stored = ARENA_ARRAY(arena, bool, count);
    uint32_t key_parts = 0;
    sqlite3_stmt *info = prepare(rows->database, arena_format(arena, "PRAGMA table_info(%s)", table));
    while (info && step(rows->database, info) == SQLITE_ROW) {
        const char *name = column_text(info, INFO_NAME).data;
        for (size_t i = 0; i < count; i++) {
            stored[i] |= strcasecmp(name, columns[i]) == 0;
        }
        if (sqlite3_column_int(info, INFO_KEY_PART) > 0) {
            rows->key_is_row_id = key_parts++ == 0 && rows->key && strcasecmp(name, rows->key) == 0 &&
                                  strcasecmp(column_text(info, INFO_TYPE).data, "integer") == 0;
        }
    }
    struct buffer list = {.arena = arena};
    for (size_t i = 0; i < count; i++) {
        buffer_format(&list, ", %s", stored[i] ? quoted(arena, columns[i]) : "NULL");
    }
    return buffer_text(&list);
}

static struct rows *select_rows(struct database *database, struct arena *arena, const char *table,
                                const char *const *columns, size_t count, const char *key)
{
    struct rows *rows = ARENA_NEW(arena, struct rows);
    rows->database = database;
    rows->key = key;
    rows->found_row_id = UNKNOWN;
    if (!database_has_table(database, table)) {
        return rows;
    }
    table = quoted(arena, table);
    const char *list = select_list(rows, arena, table, columns, count);
    rows->statement =
        prepare(database, arena_format(arena, "SELECT _rowid_%s FROM %s NOT INDEXED WHERE _rowid_ >= ?", list, table));
    rows->has_row_ids = rows->statement != NULL;
    if (!rows->has_row_ids) {
        const char *condition = rows->key_is_row_id ? arena_format(arena, "WHERE %s = ?", quoted(arena, key)) : "";
        rows->statement = prepare(database, arena_format(arena, "SELECT 0%s FROM %s %s", list, table, condition));
    }
    database->damaged |= !rows->statement;
    return rows;
}

static void restart(struct rows *rows, int64_t row_id)
{
    sqlite3_reset(rows->statement);
    sqlite3_bind_int64(rows->statement, 1, row_id);
}

struct rows *database_scan(struct database *database, struct arena *arena, const char *table,
                           const char *const *columns, size_t count)
{
    struct rows *rows = select_rows(database, arena, table, columns, count, NULL);
    rows->ended = !rows->statement;
    rows->next_row_id = INT64_MIN;
    if (rows->statement) {
        restart(rows, INT64_MIN);
    }
    return rows;
}

bool database_next(struct rows *rows)
{
    rows->has_row = false;
    job_check_every((size_t)rows->count);
    /* After damage, look for a sound page at row ids that lie further and further on. */
    for (int64_t leap = 1; !rows->ended; leap = saturating_multiply(leap, 2)) {
        const int status = step(rows->database, rows->statement);
        if (status == SQLITE_DONE) {
            break;
        }
        const int64_t row_id = status == SQLITE_ROW ? sqlite3_column_int64(rows->statement, 0) : 0;
        if (status == SQLITE_ROW && (!rows->has_row_ids || row_id >= rows->next_row_id)) {
            rows->next_row_id = saturating_add(row_id, 1);
            rows->ended = ++rows->count > rows->database->row_limit;
            rows->has_row = true;
            return true;
        }
        rows->database->damaged = true;
        rows->ended = !rows->has_row_ids || leap == INT64_MAX;
        restart(rows, saturating_add(rows->count > 0 ? rows->next_row_id : 0, leap));
    }
    rows->ended = true;
    return false;
}

struct rows *database_index(struct database *database, struct arena *arena, const char *table, const char *key,
                            const char *const *columns, size_t count)
{
    struct rows *rows = select_rows(database, arena, table, columns, count, key);
    rows->places.arena = arena;
    if (rows->has_row_ids && !rows->key_is_row_id) {
        struct rows *ids = database_scan(database, arena, table, (const char *const[]){key}, 1);
        while (database_next(ids)) {
            map_put(&rows->places, (uint64_t)database_integer(ids, 0), (uint32_t)rows->row_ids.count);
            VECTOR_PUSH(arena, &rows->row_ids, sqlite3_column_int64(ids->statement, 0));
        }
    }
    return rows;
}

static void step_on(struct rows *rows)
{
    const bool has_row = step(rows->database, rows->statement) == SQLITE_ROW;
    rows->found_row_id = has_row ? sqlite3_column_int64(rows->statement, 0) : UNKNOWN;
}

/* Ids are mostly asked for in order, and a few steps cost far less than a new search. */
static bool reach_row(struct rows *rows, int64_t row_id)
{
    enum { MOST_STEPS = 4 };
    const bool is_near = rows->found_row_id != UNKNOWN && saturating_subtract(row_id, rows->found_row_id) <= MOST_STEPS;
    for (uint32_t steps = 0;
         is_near && steps < MOST_STEPS && rows->found_row_id != UNKNOWN && rows->found_row_id < row_id; steps++) {
        step_on(rows);
    }
    if (rows->found_row_id != row_id) {
        restart(rows, row_id);
        step_on(rows);
    }
    return rows->found_row_id != UNKNOWN && rows->found_row_id == row_id;
}

bool database_find(struct rows *rows, int64_t id)
{
    rows->has_row = false;
    if (!rows->statement || id == UNKNOWN) {
        return false;
    }
    if (!rows->key_is_row_id) {
        const uint32_t place = map_get(&rows->places, (uint64_t)id);
        if (place == NO_INDEX) {
            return false;
        }
        id = rows->row_ids.items[place];
    }
    if (rows->has_row_ids) {
        rows->has_row = reach_row(rows, id);
    } else {
        restart(rows, id);
        rows->has_row = step(rows->database, rows->statement) == SQLITE_ROW;
    }
    return rows->has_row;
}

/* NULL when there is no row. */
static sqlite3_value *value_of(const struct rows *rows, size_t column)
{
    return rows->has_row ? sqlite3_column_value(rows->statement, (int)column + 1) : NULL;
}

int64_t database_integer(const struct rows *rows, size_t column)
{
    sqlite3_value *stored = value_of(rows, column);
    int64_t value;
    switch (stored ? sqlite3_value_type(stored) : SQLITE_NULL) {
    case SQLITE_INTEGER:
        return sqlite3_value_int64(stored);
    case SQLITE_FLOAT:
        return round_to_i64(database_real(rows, column));
    case SQLITE_TEXT:
        return parse_i64(database_text(rows, column), &value) ? value : UNKNOWN;
    default:
        return UNKNOWN;
    }
}

double database_real(const struct rows *rows, size_t column)
{
    sqlite3_value *stored = value_of(rows, column);
    const int type = stored ? sqlite3_value_type(stored) : SQLITE_NULL;
    double value = NAN;
    if (type == SQLITE_INTEGER || type == SQLITE_FLOAT) {
        value = sqlite3_value_double(stored);
    } else if (!parse_double(database_text(rows, column), &value)) {
        return NAN;
    }
    return isfinite(value) ? value : (double)NAN;
}

struct bytes database_text(const struct rows *rows, size_t column)
{
    return rows->has_row ? column_text(rows->statement, (int)column + 1) : BYTES("");
}
