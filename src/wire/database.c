#include "wire/database.h"

#include "base/job.h"
#include "base/map.h"
#include "base/parallel.h"
#include "base/strings.h"
#include "base/vector.h"
#include "wire/database_ahead.h"

#include <strings.h>

/* A table with fewer rows is not worth further connections. */
enum { ROWS_BEFORE_READING_AHEAD = 8192, CACHE_KIB = 4096, NUMBER_TEXT_BYTES = 32 };

struct database {
    struct arena *arena;
    struct database_file *file;
    sqlite3 *connection;
    struct strings *tables;
    int64_t row_limit; /* more than a table in a file of this size can hold */
    bool damaged;
    struct rows *reading_ahead; /* one scan at a time does, or NULL */
};

/* Every statement selects the row id and then the wanted columns, from the row id that is bound. */
struct rows {
    struct database *database;
    sqlite3_stmt *statement; /* NULL for a missing table */
    bool has_row;
    bool has_row_ids;
    bool hides_row_ids; /* behind a column of that name */
    bool ended;
    int64_t row_id; /* of a scan */
    int64_t next_row_id;
    int64_t found_row_id; /* where database_find has left the statement, or UNKNOWN */
    int64_t count;
    const char *key; /* NULL for a scan */
    bool key_is_row_id;
    struct map places; /* otherwise, from an id to its place in row_ids */
    integer_vector row_ids;

    struct arena *arena;
    struct scan_plan plan; /* without a table where the rows cannot be read ahead */
    struct rows *indexes[MOST_LOOKUPS];
    int64_t count_to_read_ahead;
    struct arena *ahead_arena;
    struct database_ahead *ahead;
    int64_t rows_to_skip;          /* that were read ahead, and which the statement has not passed */
    const struct row_batch *batch; /* the rows that were read ahead, or NULL */
    size_t next_value;
    bool batch_ends_table;
    const struct stored_value *values; /* of the row, if it lies in the batch */
    char (*number_texts)[NUMBER_TEXT_BYTES];
};

bool database_detect(struct bytes head)
{
    return bytes_starts_with(head, "SQLite format 3");
}

static void finalize(void *statement)
{
    sqlite3_finalize(statement);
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

static void use_batch(struct rows *rows, const struct row_batch *batch)
{
    rows->has_row = rows->has_row && !rows->values;
    rows->values = NULL;
    rows->batch = batch;
    rows->next_value = 0;
}

static void stop_reading_ahead(void *scan)
{
    struct rows *rows = scan;
    if (rows && rows->ahead_arena) {
        use_batch(rows, NULL);
        for (size_t i = 0; i < rows->plan.lookup_count; i++) {
            use_batch(rows->indexes[i], NULL);
        }
        arena_destroy(rows->ahead_arena);
        rows->ahead_arena = NULL;
        rows->ahead = NULL;
        rows->database->reading_ahead = NULL;
    }
}

static void stop_all_reading_ahead(void *database)
{
    stop_reading_ahead(((struct database *)database)->reading_ahead);
}

struct database *database_open(struct arena *arena, struct source *source)
{
    struct database *database = ARENA_NEW(arena, struct database);
    database->arena = arena;
    database->file = database_file_create(arena, source);
    database->tables = strings_create(arena);
    database->row_limit = database_file_size(database->file) / 4;
    const int status = database_file_connect(database->file, arena, CACHE_KIB, &database->connection);
    arena_defer(arena, stop_all_reading_ahead, database);
    if (status != SQLITE_OK) {
        check_failure(database, status);
        job_fail(ERROR_INPUT, "this SQLite database is cut short or damaged in its header; copy or export it again");
    }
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

const char *database_quote(struct arena *arena, const char *name)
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
        rows->hides_row_ids |= strcasecmp(name, "_rowid_") == 0;
        if (sqlite3_column_int(info, INFO_KEY_PART) > 0) {
            rows->key_is_row_id = key_parts++ == 0 && rows->key && strcasecmp(name, rows->key) == 0 &&
                                  strcasecmp(column_text(info, INFO_TYPE).data, "integer") == 0;
        }
    }
    struct buffer list = {.arena = arena};
    for (size_t i = 0; i < count; i++) {
        buffer_format(&list, ", %s", stored[i] ? database_quote(arena, columns[i]) : "NULL");
    }
    return buffer_text(&list);
}

static struct rows *select_rows(struct database *database, struct arena *arena, const char *table,
                                const char *const *columns, size_t count, const char *key)
{
    struct rows *rows = ARENA_NEW(arena, struct rows);
    rows->database = database;
    rows->arena = arena;
    rows->key = key;
    rows->found_row_id = UNKNOWN;
    if (!database_has_table(database, table)) {
        return rows;
    }
    table = database_quote(arena, table);
    const char *list = select_list(rows, arena, table, columns, count);
    rows->statement =
        prepare(database, arena_format(arena, "SELECT _rowid_%s FROM %s NOT INDEXED WHERE _rowid_ >= ?", list, table));
    rows->has_row_ids = rows->statement != NULL;
    if (!rows->has_row_ids) {
        const char *condition =
            rows->key_is_row_id ? arena_format(arena, "WHERE %s = ?", database_quote(arena, key)) : "";
        rows->statement = prepare(database, arena_format(arena, "SELECT 0%s FROM %s %s", list, table, condition));
    }
    if (rows->has_row_ids && !rows->hides_row_ids && database_file_can_be_shared(database->file)) {
        rows->plan.selection = (struct table_selection){table, list, count};
        rows->number_texts = arena_allocate(arena, count, NUMBER_TEXT_BYTES);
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
    rows->count_to_read_ahead = (int64_t)parallel_part_size(ROWS_BEFORE_READING_AHEAD);
    if (rows->statement) {
        restart(rows, INT64_MIN);
    }
    return rows;
}

void database_expect_finds(struct rows *rows, uint64_t id_columns, struct rows *index)
{
    struct scan_plan *plan = &rows->plan;
    if (index->plan.selection.table && index->key_is_row_id && plan->lookup_count < MOST_LOOKUPS && !rows->ahead) {
        rows->indexes[plan->lookup_count] = index;
        plan->lookups[plan->lookup_count++] = (struct table_lookup){index->plan.selection, id_columns};
    }
}

static void count_row(struct rows *rows, int64_t row_id)
{
    rows->row_id = row_id;
    rows->next_row_id = saturating_add(row_id, 1);
    rows->ended = ++rows->count > rows->database->row_limit;
    rows->has_row = true;
}

static bool take_batch(struct rows *rows)
{
    const struct rows_ahead *ahead = database_ahead_next(rows->ahead);
    if (ahead) {
        use_batch(rows, &ahead->scanned);
        for (size_t i = 0; i < rows->plan.lookup_count; i++) {
            use_batch(rows->indexes[i], &ahead->looked_up[i]);
        }
        rows->batch_ends_table = ahead->ends_table;
        rows->database->damaged |= ahead->lookup_met_damage;
    }
    return ahead != NULL;
}

/* It starts at the row that the statement has just given. */
static void start_reading_ahead(struct rows *rows)
{
    struct database *database = rows->database;
    arena_defer(rows->arena, stop_reading_ahead, rows);
    rows->ahead_arena = arena_create(database->arena);
    database->reading_ahead = rows;
    rows->ahead = database_ahead_start(rows->ahead_arena, database->file, &rows->plan, rows->row_id);
    if (take_batch(rows)) {
        rows->next_value = rows->batch->width;
    } else {
        stop_reading_ahead(rows);
    }
}

static bool take_row_from_batch(struct rows *rows)
{
    if (rows->next_value == rows->batch->values.count) {
        rows->ended = rows->batch_ends_table;
        if (rows->ended || !take_batch(rows)) {
            return false;
        }
    }
    const struct stored_value *row = &rows->batch->values.items[rows->next_value];
    rows->next_value += rows->batch->width;
    rows->values = row + 1;
    rows->rows_to_skip++;
    count_row(rows, row->integer);
    return true;
}

/* Where reading ahead gave up, the statement goes on from where it stood, as a search may be misled by damage. */
static int step_past_skipped_rows(struct rows *rows)
{
    int status = step(rows->database, rows->statement);
    for (; status == SQLITE_ROW && rows->rows_to_skip > 0; rows->rows_to_skip--) {
        job_check_every((size_t)rows->rows_to_skip);
        status = step(rows->database, rows->statement);
    }
    rows->rows_to_skip = 0;
    return status;
}

bool database_next(struct rows *rows)
{
    rows->has_row = false;
    job_check_every((size_t)rows->count);
    const bool may_read_ahead = rows->plan.selection.table && !rows->database->reading_ahead && !rows->ended;
    if (may_read_ahead && rows->count >= rows->count_to_read_ahead) {
        rows->count_to_read_ahead = INT64_MAX;
        start_reading_ahead(rows);
    }
    if (rows->ahead && !rows->ended && take_row_from_batch(rows)) {
        return true;
    }
    if (rows->count_to_read_ahead == INT64_MAX) {
        stop_reading_ahead(rows);
        /* Each try costs some parts, so tries get rarer. */
        rows->count_to_read_ahead = 2 * rows->count;
    }
    /* After damage, look for a sound page at row ids that lie further and further on. */
    for (int64_t leap = 1; !rows->ended; leap = saturating_multiply(leap, 2)) {
        const int status = step_past_skipped_rows(rows);
        if (status == SQLITE_DONE) {
            break;
        }
        const int64_t row_id = status == SQLITE_ROW ? sqlite3_column_int64(rows->statement, 0) : 0;
        if (status == SQLITE_ROW && (!rows->has_row_ids || row_id >= rows->next_row_id)) {
            count_row(rows, row_id);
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
            VECTOR_PUSH(arena, &rows->row_ids, ids->row_id);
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
    const struct stored_value *row = rows->batch && id != UNKNOWN ? row_batch_find(rows->batch, id) : NULL;
    rows->values = row ? row + 1 : NULL;
    rows->has_row = row != NULL;
    if (row || !rows->statement || id == UNKNOWN) {
        return rows->has_row;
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

/* Without its text. */
static struct stored_value value_of(const struct rows *rows, size_t column)
{
    if (!rows->has_row) {
        return (struct stored_value){.type = SQLITE_NULL};
    }
    if (rows->values) {
        return rows->values[column];
    }
    sqlite3_value *value = sqlite3_column_value(rows->statement, (int)column + 1);
    const int type = sqlite3_value_type(value);
    return type == SQLITE_FLOAT ? (struct stored_value){.real = sqlite3_value_double(value), .type = type}
                                : (struct stored_value){
                                      .integer = type == SQLITE_INTEGER ? sqlite3_value_int64(value) : 0, .type = type};
}

int64_t database_integer(const struct rows *rows, size_t column)
{
    if (LIKELY(rows->has_row && rows->values && rows->values[column].type == SQLITE_INTEGER)) {
        return rows->values[column].integer;
    }
    const struct stored_value stored = value_of(rows, column);
    int64_t value;
    switch (stored.type) {
    case SQLITE_INTEGER:
        return stored.integer;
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
    const struct stored_value stored = value_of(rows, column);
    double value = NAN;
    if (stored.type == SQLITE_INTEGER || stored.type == SQLITE_FLOAT) {
        value = stored.type == SQLITE_FLOAT ? stored.real : (double)stored.integer;
    } else if (!parse_double(database_text(rows, column), &value)) {
        return NAN;
    }
    return isfinite(value) ? value : (double)NAN;
}

struct bytes database_text(const struct rows *rows, size_t column)
{
    if (!rows->has_row || !rows->values) {
        return rows->has_row ? column_text(rows->statement, (int)column + 1) : BYTES("");
    }
    const struct stored_value *stored = &rows->values[column];
    char *room = rows->number_texts[column];
    switch (stored->type) {
    case SQLITE_NULL:
        return BYTES("");
    case SQLITE_INTEGER:
        return bytes_of(sqlite3_snprintf(NUMBER_TEXT_BYTES, room, "%lld", (long long)stored->integer));
    case SQLITE_FLOAT:
        return bytes_of(sqlite3_snprintf(NUMBER_TEXT_BYTES, room, "%!.15g", stored->real));
    default:
        return (struct bytes){stored->text, stored->text_size};
    }
}
