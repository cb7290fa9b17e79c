/* Says why a query failed, and what may have been meant. */
#include "sql/session.h"

#include "base/suggestion.h"
#include "base/tokens.h"

#define WHERE_TO_LOOK "'select * from tables' lists the tables, and 'select * from kernels_columns' the columns of one"

void sql_fail_for_writing(void)
{
    job_fail(ERROR_USAGE, "a query may only read the trace's tables, with SELECT, WITH or VALUES; " WHERE_TO_LOOK);
}

/* Whether the report's manual has a table by this name, as the summary's has "findings". */
static bool has_column_set(const struct sql_report *report, struct bytes name)
{
    const struct column_set *const *set = report->analysis ? report->analysis->column_sets : NULL;
    while (set && *set && !bytes_is(name, (*set)->name)) {
        set++;
    }
    return set && *set;
}

void sql_fail_for_table(struct sql_session *session, const char *name)
{
    const struct sql_request *request = session->request;
    struct bytes bare = bytes_of(name);
    const uint32_t side = bytes_take_prefix(&bare, "b_");
    const char *ending = bytes_take_suffix(&bare, "_columns") ? "_columns" : "";
    if ((side || bytes_starts_with(bare, "compare_")) && !request->scopes[1]) {
        job_fail(ERROR_USAGE, "no table '%.100s': it needs a second trace", name);
    }
    const size_t prefix_size = side ? strlen("b_") : 0;
    struct suggestion suggestion = {.word = bare};
    suggestion_consider(&suggestion, side ? "" : "tables");
    for (size_t index = 0; index < request->reports.count; index++) {
        const struct sql_report *report = &request->reports.items[index];
        if (report->analysis || (request->scopes[1] && !side)) {
            suggestion_consider(&suggestion, report->name);
        }
        const bool has_set = has_column_set(report, bare);
        if (has_set || bytes_starts_with(bare, report->name)) {
            const named_table_list tables = sql_tables_of_report(session, index, side);
            for (size_t at = 0; at < tables.count; at++) {
                const char *candidate = tables.items[at].name + prefix_size;
                suggestion_consider(&suggestion, candidate);
                if (has_set && bytes_ends_with(bytes_of(candidate), arena_copy(session->arena, bare))) {
                    suggestion = (struct suggestion){.word = bare, .nearest = candidate};
                }
            }
        }
    }
    if (suggestion.nearest && *suggestion.nearest) {
        job_fail(ERROR_USAGE, "no table '%.100s'; did you mean '%s%s%s'?", name, side ? "b_" : "", suggestion.nearest,
                 ending);
    }
    job_fail(ERROR_USAGE, "no table '%.100s'; " WHERE_TO_LOOK, name);
}

static _Noreturn void fail_for_column(struct sql_session *session, const char *name)
{
    const char *dot = strrchr(name, '.');
    struct suggestion suggestion = {.word = bytes_of(dot ? dot + 1 : name)};
    const struct sql_column *nearest = NULL;
    for (size_t at = 0; at < session->columns.count; at++) {
        const struct sql_column *column = session->columns.items[at];
        /* A column's id is its name without the unit. */
        suggestion_consider(&suggestion, column->name);
        suggestion_consider(&suggestion, column->declared->id);
        const bool is_nearest = suggestion.nearest == column->name || suggestion.nearest == column->declared->id;
        nearest = is_nearest && (!nearest || nearest->declared != column->declared) ? column : nearest;
    }
    const bool is_quoted = strstr(session->request->query, arena_format(session->arena, "\"%s\"", name)) != NULL;
    const char *quoting = is_quoted ? " (text goes in single quotes)" : "";
    if (nearest && sqlite3_stricmp(nearest->name, suggestion.word.data) == 0) {
        job_fail(ERROR_USAGE, "no column '%.100s' at that place; the table %s has one", name, nearest->table->name);
    }
    if (nearest) {
        job_fail(ERROR_USAGE, "no column '%.100s'%s; did you mean '%s'?", name, quoting, nearest->name);
    }
    if (session->tables.count == 0) {
        job_fail(ERROR_USAGE, "no column '%.100s'%s; the query reads no table of the trace", name, quoting);
    }
    const char *table = VECTOR_LAST(&session->tables)->name;
    job_fail(ERROR_USAGE, "no column '%.100s'%s; 'select * from %s%s' shows the columns", name, quoting, table,
             bytes_ends_with(bytes_of(table), "_columns") ? "" : "_columns");
}

void sql_fail(struct sql_session *session, int status)
{
    if (session->failure.code != ERROR_NONE) {
        job_fail_again(&session->failure);
    }
    if (status == SQLITE_NOMEM) {
        job_fail(ERROR_MEMORY, "the query needs more memory than kernav may use; raise --max-memory, or narrow the "
                               "query with WHERE or a filter");
    }
    struct bytes message = bytes_of(arena_copy(session->arena, bytes_of(sqlite3_errmsg(session->connection))));
    if (session->was_denied || bytes_ends_with(message, "may not be modified") ||
        bytes_ends_with(message, "may not be altered")) {
        sql_fail_for_writing();
    }
    if (bytes_take_prefix(&message, "no such column: ")) {
        fail_for_column(session, message.data);
    }
    const bool is_near_where = sqlite3_strlike("near \"where\"%", message.data, 0) == 0;
    const bool is_of_another_shell = session->request->query[0] == '.' ||
                                     sqlite3_strlike("near \"show\"%", message.data, 0) == 0 ||
                                     sqlite3_strlike("near \"describe\"%", message.data, 0) == 0;
    job_fail(ERROR_USAGE, "the query fails: %s%s", message.data,
             is_near_where         ? "; a column of that name is written in double quotes"
             : is_of_another_shell ? "; " WHERE_TO_LOOK
                                   : "");
}
