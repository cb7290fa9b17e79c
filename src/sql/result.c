/* The rows of a statement as a table, with the units that its columns' origins and names tell. */
#include "sql/session.h"

#include "base/ascii.h"
#include "base/tokens.h"

struct result {
    struct sql_session *session;
    size_t column_count;
    size_t row_count;
    VECTOR(struct cell) cells; /* row after row */
    struct strings *texts;
    bool has_infinity;
};

struct event_ids {
    const struct scope *scopes[2];
    size_t column;
};

/* A cell's text ends at its first NUL, so each NUL becomes the replacement character. */
static struct bytes without_nuls(struct buffer *room, struct bytes text)
{
    if (!memchr(text.data, '\0', text.size)) {
        return text;
    }
    for (size_t at = 0; at < text.size; at++) {
        buffer_append(room, text.data[at] ? (struct bytes){text.data + at, 1} : BYTES("\xef\xbf\xbd"));
    }
    return buffer_bytes(room);
}

static struct bytes as_blob_literal(struct buffer *room, const uint8_t *blob, size_t size)
{
    buffer_append_text(room, "x'");
    for (size_t at = 0; at < size; at++) {
        buffer_append_char(room, "0123456789ABCDEF"[blob[at] >> 4]);
        buffer_append_char(room, "0123456789ABCDEF"[blob[at] & 0xf]);
    }
    buffer_append_char(room, '\'');
    return buffer_bytes(room);
}

static struct cell take_cell(struct result *result, int column)
{
    struct sql_session *session = result->session;
    sqlite3_value *value = sqlite3_column_value(session->statement, column);
    const int type = sqlite3_value_type(value);
    if (type != SQLITE_TEXT && type != SQLITE_BLOB) {
        const struct cell cell = sql_cell_of_value(value);
        result->has_infinity |= type == SQLITE_FLOAT && cell.type == CELL_UNKNOWN;
        return cell;
    }
    const void *data = type == SQLITE_TEXT ? sqlite3_value_text(value) : sqlite3_value_blob(value);
    const size_t size = (size_t)sqlite3_value_bytes(value);
    if (!data && (size || type == SQLITE_TEXT)) {
        sql_fail(session, SQLITE_NOMEM);
    }
    session->text.size = 0;
    const struct bytes text = type == SQLITE_TEXT ? without_nuls(&session->text, (struct bytes){data, size})
                                                  : as_blob_literal(&session->text, data, size);
    return cell_text(strings_text(result->texts, strings_intern(result->texts, text)));
}

static void take_rows(struct result *result)
{
    struct sql_session *session = result->session;
    for (int status; (status = sqlite3_step(session->statement)) != SQLITE_DONE; result->row_count++) {
        if (status != SQLITE_ROW) {
            sql_fail(session, status);
        }
        if (result->row_count == NO_INDEX - 1) {
            job_fail(ERROR_LIMIT, "the query gives more rows than a table can hold; add a LIMIT");
        }
        sql_count_memory(session);
        for (size_t column = 0; column < result->column_count; column++) {
            VECTOR_PUSH(session->answer->arena, &result->cells, take_cell(result, (int)column));
        }
    }
}

/* The flag or the list that SQL saw as this number or text; else the cell itself. */
static struct cell restored(const struct sql_session *session, const struct sql_column *origin, struct cell cell)
{
    if (origin->gave_flag && cell.type == CELL_INTEGER && (cell.integer == 0 || cell.integer == 1)) {
        return cell_flag(cell.integer);
    }
    const string_id list = origin->gave_list && cell.type == CELL_TEXT && *cell.text
                               ? strings_find(session->list_texts, bytes_of(cell.text))
                               : NO_INDEX;
    return list == NO_INDEX ? cell : session->lists.items[list - 1];
}

/* As in every report, a key ends in its unit. An expression such as 1000/duration_ns is no key. */
static enum unit unit_of_name(const char *name)
{
    static const enum unit units[] = {UNIT_NS, UNIT_BYTES, UNIT_PERCENT, UNIT_GFLOPS_PER_SECOND, UNIT_GIB_PER_SECOND};
    for (const char *letter = name; *letter; letter++) {
        if (!ascii_is_identifier(*letter)) {
            return UNIT_COUNT;
        }
    }
    for (size_t at = 0; at < COUNT_OF(units); at++) {
        if (bytes_ends_with(bytes_of(name), unit_key_suffix(units[at]))) {
            return units[at];
        }
    }
    return strcmp(name, "id") == 0 || bytes_ends_with(bytes_of(name), "_id") ? UNIT_ID : UNIT_COUNT;
}

static struct column make_column(struct result *result, struct strings *names, size_t number)
{
    struct sql_session *session = result->session;
    const char *given = sqlite3_column_name(session->statement, (int)number);
    if (!given) {
        sql_fail(session, SQLITE_NOMEM);
    }
    const struct bytes trimmed = bytes_trim(bytes_of(given));
    const char *name = sql_unique_name(session->answer->arena, names, trimmed.size ? trimmed : BYTES("column"));
    const struct sql_column *origin = sql_origin(session, (int)number);
    bool has_text = false;
    for (size_t row = 0; row < result->row_count; row++) {
        job_check_every(row);
        struct cell *cell = &result->cells.items[row * result->column_count + number];
        *cell = origin ? restored(session, origin, *cell) : *cell;
        has_text |= cell->type == CELL_TEXT;
    }
    /* A UNION has only its first part's origin, so a column that was given another name goes by that name. */
    const bool is_unchanged = origin && strcmp(origin->name, given) == 0;
    const enum unit unit = has_text ? UNIT_TEXT : is_unchanged ? origin->declared->unit : unit_of_name(given);
    return (struct column){
        .id = name,
        .title = name,
        .help = is_unchanged ? origin->declared->help : NULL,
        .value = column_cell_member,
        .argument = number * sizeof(struct cell),
        .unit = unit == UNIT_NUMBER ? UNIT_COUNT : unit,
        .flags = COLUMN_BARE_KEY | COLUMN_EXACT | (has_text ? COLUMN_NAME | COLUMN_FLEXIBLE : 0),
    };
}

static struct place place_of_row(const struct table *table, size_t row, uint32_t side)
{
    (void)side;
    const struct event_ids *ids = table->context;
    const struct cell id = table_cell(table, ids->column, row);
    return id.type == CELL_INTEGER ? sql_place_of_id(ids->scopes, id.integer) : place_none();
}

static void link_to_events(const struct sql_session *session, struct table *table)
{
    for (size_t column = 0; column < table->column_count; column++) {
        if (sqlite3_stricmp(table->columns[column].id, "id") == 0) {
            struct event_ids *ids = ARENA_NEW(session->answer->arena, struct event_ids);
            *ids = (struct event_ids){{session->request->scopes[0], session->request->scopes[1]}, column};
            table->context = ids;
            table->place = place_of_row;
        }
    }
}

void sql_collect_result(struct sql_session *session)
{
    struct arena *arena = session->answer->arena;
    struct result result = {.session = session,
                            .column_count = (size_t)sqlite3_column_count(session->statement),
                            .texts = strings_create(arena)};
    take_rows(&result);
    struct strings *names = strings_create(session->arena);
    struct column *columns = ARENA_ARRAY(arena, struct column, result.column_count);
    for (size_t column = 0; column < result.column_count; column++) {
        columns[column] = make_column(&result, names, column);
    }
    struct table table = {.id = "rows",
                          .columns = columns,
                          .column_count = result.column_count,
                          .rows = result.cells.items,
                          .row_size = result.column_count * sizeof(struct cell),
                          .row_count = result.row_count,
                          .empty_reason = "The query gives no rows."};
    link_to_events(session, &table);
    report_add_table(session->answer, &table);
    if (result.has_infinity) {
        report_add_note(session->answer, "An infinite value is shown as unknown.");
    }
}
