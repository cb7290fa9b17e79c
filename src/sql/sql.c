#include "sql/session.h"

#include "base/tokens.h"

#include <ctype.h>

static bool is_offered(const struct sql_session *session, const char *name)
{
    for (size_t at = 0; at < session->tables.count; at++) {
        if (strcmp(session->tables.items[at]->name, name) == 0) {
            return true;
        }
    }
    return false;
}

/* A report's columns depend on the trace, so a table can only be declared once its report has run. SQLite's complaint
 * tells which table the query needs next, and the report then runs outside of SQLite. */
static void offer_missing_table(struct sql_session *session, int status)
{
    struct bytes message = bytes_of(sqlite3_errmsg(session->connection));
    if (session->was_denied || !bytes_take_prefix(&message, "no such table: ")) {
        sql_fail(session, status);
    }
    char *name = arena_copy(session->arena, message);
    for (char *letter = name; *letter; letter++) {
        *letter = (char)tolower((unsigned char)*letter);
    }
    name += bytes_starts_with(bytes_of(name), "main.") ? strlen("main.") : 0;
    if (is_offered(session, name)) {
        sql_fail_for_writing(); /* only statements such as DROP and ALTER overlook a virtual table */
    }
    const struct named_table found = sql_find_table(session, name);
    if (!found.table) {
        sql_fail_for_table(session, name);
    }
    sql_offer_table(sql_table_create(session, found));
}

/* Whether anything but blanks, comments and semicolons is left. */
static bool has_statement(sqlite3 *connection, const char *text)
{
    sqlite3_stmt *statement = NULL;
    const int status = sqlite3_prepare_v2(connection, text, -1, &statement, NULL);
    sqlite3_finalize(statement);
    return statement || (status != SQLITE_OK && status != SQLITE_NOMEM);
}

static void prepare(struct sql_session *session)
{
    const char *rest = NULL;
    for (int status; (status = sqlite3_prepare_v2(session->connection, session->request->query, -1, &session->statement,
                                                  &rest)) != SQLITE_OK;) {
        offer_missing_table(session, status);
    }
    if (!session->statement) {
        job_fail(ERROR_USAGE, "the query is empty; try 'select * from kernels'");
    }
    if (!sqlite3_stmt_readonly(session->statement) || sqlite3_column_count(session->statement) == 0) {
        sql_fail_for_writing();
    }
    if (has_statement(session->connection, rest)) {
        job_fail(ERROR_USAGE, "a query is one statement, and another follows: %.60s", bytes_trim(bytes_of(rest)).data);
    }
    if (sqlite3_bind_parameter_count(session->statement) > 0) {
        const char *name = sqlite3_bind_parameter_name(session->statement, 1);
        job_fail(ERROR_USAGE, "the parameter %.100s has no value; write the value into the query", name ? name : "?");
    }
}

/* What the numbers alone would hide. */
static void add_notes(const struct sql_session *session, const struct sql_table *table)
{
    if (table->source->row_count == 0 && table->source->empty_reason) {
        report_add_note(session->answer, "The table %s is empty. %s", table->name, table->source->empty_reason);
    }
    struct buffer estimated = {.arena = session->arena};
    for (size_t at = 0; at < table->columns.count; at++) {
        if (table->columns.items[at].gave_estimate) {
            buffer_format(&estimated, "%s%s", estimated.size ? ", " : "", table->columns.items[at].name);
        }
    }
    if (estimated.size) {
        report_add_note(session->answer, "In %s, some values of %s are estimates; its column estimates tells which.",
                        table->name, buffer_text(&estimated));
    }
    const struct filter *filter = session->request->scopes[table->side]->filter;
    for (size_t at = 0; at < filter_term_count(filter); at++) {
        const struct filter_term_view term = filter_term(filter, at);
        const bool lacks_column = term.kind == TERM_COLUMN &&
                                  (!table->is_filtered || table_find_column(table->source, term.field) == NO_INDEX);
        if (lacks_column || rows_ignore_term(table->source, filter, at)) {
            report_add_note(session->answer, "The filter term '%.*s' does not apply to %s.", (int)term.text.size,
                            term.text.data, table->name);
        }
    }
}

static void answer(void *context)
{
    struct sql_session *session = context;
    session->list_texts = strings_create(session->arena);
    sql_connect(session);
    sql_add_functions(session);
    prepare(session);
    sql_collect_result(session);
    for (size_t at = 0; at < session->tables.count; at++) {
        add_notes(session, session->tables.items[at]);
    }
}

struct report *sql_run(struct arena *arena, const struct sql_request *request)
{
    struct sql_session session = {.request = request, .answer = report_create(arena, "Query")};
    session.text.arena = session.arena = arena_create(arena);
    arena_destroy_after(session.arena, answer, &session);
    return session.answer;
}
