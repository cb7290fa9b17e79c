/* A connection to SQLite that has no file, only reads, and obeys the job and its budget. */
#include "sql/session.h"

#include "base/limits.h"

/* Some tens of microseconds. */
enum { INSTRUCTIONS_BETWEEN_CHECKS = 1000 };

int sql_guard(struct sql_session *session, job_work *work, void *context)
{
    struct error error;
    if (job_run(NULL, work, context, &error)) {
        return SQLITE_OK;
    }
    if (session->failure.code == ERROR_NONE) {
        session->failure = error;
    }
    return SQLITE_ERROR;
}

void sql_count_memory(struct sql_session *session)
{
    struct budget *budget = arena_budget(session->arena);
    const int64_t held = max_i64(sqlite3_memory_used() - session->heap_before, 0);
    if (held > session->heap_counted) {
        budget_take(budget, (size_t)(held - session->heap_counted));
    } else if (held < session->heap_counted) {
        budget_return(budget, (size_t)(session->heap_counted - held));
    }
    session->heap_counted = held;
    const int64_t limit = saturating_add(session->heap_before + held, budget->limit_bytes - budget->used_bytes);
    if (budget->limit_bytes > 0 && limit != session->heap_limit) {
        session->heap_limit = limit;
        sqlite3_hard_heap_limit64(max_i64(limit, 1));
    }
}

static void check_job(void *session)
{
    job_check();
    sql_count_memory(session);
}

static int must_stop(void *session)
{
    return sql_guard(session, check_job, session) != SQLITE_OK;
}

static bool is_schema_table(const char *name)
{
    return sqlite3_strlike("sqlite\\_%", name, '\\') == 0;
}

static int authorize(void *context, int action, const char *subject, const char *detail, const char *database,
                     const char *view)
{
    (void)database;
    (void)view;
    struct sql_session *session = context;
    /* SQLite asks to update its schema when it connects a virtual table, and does not do it. No query may do so.
     * That schema is empty, so reading it would only mislead. */
    const bool allowed = action == SQLITE_SELECT || action == SQLITE_RECURSIVE ||
                         (action == SQLITE_UPDATE && is_schema_table(subject)) ||
                         (action == SQLITE_READ && (!is_schema_table(subject) || strcmp(detail, "ROWID") == 0)) ||
                         (action == SQLITE_FUNCTION && sqlite3_stricmp(detail, "load_extension") != 0 &&
                          sqlite3_stricmp(detail, "fts3_tokenizer") != 0);
    session->was_denied |= !allowed;
    return allowed ? SQLITE_OK : SQLITE_DENY;
}

static void disconnect(void *context)
{
    struct sql_session *session = context;
    sqlite3_finalize(session->statement);
    sqlite3_close(session->connection);
    sqlite3_hard_heap_limit64(0);
    budget_return(arena_budget(session->arena), (size_t)session->heap_counted);
}

void sql_connect(struct sql_session *session)
{
    static const char *kept_modules[] = {"json_each", "json_tree", NULL};
    session->heap_before = sqlite3_memory_used();
    arena_defer(session->arena, disconnect, session);
    int status = sqlite3_open_v2(":memory:", &session->connection, SQLITE_OPEN_READONLY | SQLITE_OPEN_NOMUTEX, NULL);
    sqlite3 *connection = session->connection;
    /* A sort would otherwise write what the trace holds to a temporary file. */
    status = status == SQLITE_OK ? sqlite3_exec(connection, "PRAGMA temp_store = MEMORY", NULL, NULL, NULL) : status;
    if (status != SQLITE_OK) {
        sql_fail(session, status);
    }
    sqlite3_db_config(connection, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
    /* A mistyped column in double quotes would otherwise be taken for text. */
    sqlite3_db_config(connection, SQLITE_DBCONFIG_DQS_DML, 0, NULL);
    sqlite3_drop_modules(connection, kept_modules);
    sqlite3_limit(connection, SQLITE_LIMIT_ATTACHED, 0);
    sqlite3_limit(connection, SQLITE_LIMIT_LENGTH, (int)LIMIT_STRING_BYTES);
    sqlite3_set_authorizer(connection, authorize, session);
    sqlite3_progress_handler(connection, INSTRUCTIONS_BETWEEN_CHECKS, must_stop, session);
    sql_count_memory(session);
}
