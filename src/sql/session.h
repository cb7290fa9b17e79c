/* The state of one query, which the files of this folder share. */
#ifndef KERNAV_SQL_SESSION_H
#define KERNAV_SQL_SESSION_H

#include "base/job.h"
#include "query/rows.h"
#include "sql/sql.h"

#include <sqlite3.h>

/* B's event ids start here, above any of A's, so that an id tells its trace. */
#define FIRST_ID_OF_B INT64_C(10000000000)

enum column_role {
    ROLE_CELL,
    ROLE_ID,
    ROLE_PARENT_ID,
    ROLE_LAUNCH_ID,
    ROLE_TREE_DEPTH,
    ROLE_TREE_PARENT,
    ROLE_ESTIMATES,
};

struct sql_column {
    const char *name;
    const struct column *declared;
    enum column_role role;
    struct sql_table *table;
    struct sql_index *index; /* NULL until a query needs it */
    bool gave_flag;          /* these three tell what the query has read from it */
    bool gave_list;
    bool gave_estimate;
};

struct sql_table {
    struct sql_session *session;
    const char *name;
    const struct table *source;
    uint32_t side;
    struct row_list rows;    /* what the filter leaves; a position in it is a row of the SQL table */
    const uint32_t *parents; /* by position; NULL for a flat table */
    VECTOR(struct sql_column) columns;
    bool is_filtered;    /* the filter's terms on columns were applied to it */
    size_t first_column; /* its place in the session's `columns` */
};

/* The row of `source` at a position. Most tables are whole, and then it costs no read from memory. */
static inline uint32_t sql_source_row(const struct sql_table *table, uint32_t position)
{
    return table->rows.count == table->source->row_count && !table->parents ? position : table->rows.rows[position];
}

struct named_table {
    const char *name;
    const struct table *table;
    const struct filter *filter; /* NULL unless it is the main table of a report of one trace */
    uint32_t side;
    bool lists_events;
};

typedef VECTOR(struct named_table) named_table_list;

struct sql_session {
    const struct sql_request *request;
    struct arena *arena; /* goes when the query ends */
    struct report *answer;
    sqlite3 *connection;
    sqlite3_stmt *statement;
    struct error failure; /* of a callback, kept until SQLite has returned */
    bool was_denied;

    named_table_list *computed[2]; /* by side and by report; empty until the report is run */
    const struct comparison *comparison;
    VECTOR(struct sql_table *) tables;   /* that the query names */
    VECTOR(struct sql_column *) columns; /* of all those */

    struct strings *list_texts; /* SQL sees a list as its JSON text */
    VECTOR(struct cell) lists;  /* by that text's id, less one; their items are in the answer's arena */
    struct buffer text;         /* for any one call to use */
    struct args_reader *argument_readers[2];

    int64_t heap_before; /* what SQLite held before the query */
    int64_t heap_counted;
    int64_t heap_limit;
};

/* connection.c */
void sql_connect(struct sql_session *session);
/* Runs `work` for a callback, since a failure must not unwind through SQLite. Returns SQLite's status code. */
int sql_guard(struct sql_session *session, job_work *work, void *context);
/* Counts SQLite's heap in the budget, and limits it to what the budget has left. */
void sql_count_memory(struct sql_session *session);

/* catalog.c */
/* Runs the report that has a table of this name. Its `table` is NULL when there is none. */
struct named_table sql_find_table(struct sql_session *session, const char *name);
/* Every table of one report, which it runs the first time. */
named_table_list sql_tables_of_report(struct sql_session *session, size_t report, uint32_t side);

/* columns.c */
struct sql_table *sql_table_create(struct sql_session *session, struct named_table named);
/* An integer, a real number, text or unknown. Text lasts as long as the session. It may fail. */
struct cell sql_read(struct sql_column *column, uint32_t position);
/* `wanted`, or that with "_2", "_3", … where `taken` has it already in any letter case. It adds the name to `taken`. */
const char *sql_unique_name(struct arena *arena, struct strings *taken, struct bytes wanted);
/* Nowhere for a number that is no event's id. */
struct place sql_place_of_id(const struct scope *const scopes[2], int64_t id);

/* virtual_table.c */
void sql_offer_table(struct sql_table *table);
/* The column that a column of the result is taken from unchanged; or NULL. */
const struct sql_column *sql_origin(const struct sql_session *session, int result_column);
/* A blob is unknown. Text is borrowed from the value. */
struct cell sql_cell_of_value(sqlite3_value *value);

/* functions.c */
void sql_add_functions(struct sql_session *session);

/* result.c: steps through the statement, and adds its rows to the answer. */
void sql_collect_result(struct sql_session *session);

/* mistakes.c */
/* Fails the job with the cause of a status code that is not SQLITE_OK. */
_Noreturn void sql_fail(struct sql_session *session, int status);
_Noreturn void sql_fail_for_table(struct sql_session *session, const char *name);
_Noreturn void sql_fail_for_writing(void);

#endif
