/* Which table a name stands for: one of a report, or one that lists the tables or a table's columns. */
#include "sql/session.h"

#include "analysis/events/slice_table.h"
#include "analysis/reporting.h"
#include "base/tokens.h"
#include "measure/peaks.h"

struct naming {
    struct arena *arena;
    named_table_list *tables;
    uint32_t side;
};

static struct table *copy_of(struct arena *arena, struct table table)
{
    return memcpy(ARENA_NEW(arena, struct table), &table, sizeof table);
}

/* One row of a report's single values; NULL when it has none. */
static const struct table *table_of_scalars(struct arena *arena, const struct report *report)
{
    struct column *columns = ARENA_ARRAY(arena, struct column, report->parts.count);
    struct cell *cells = ARENA_ARRAY(arena, struct cell, report->parts.count);
    size_t count = 0;
    for (size_t index = 0; index < report->parts.count; index++) {
        const struct report_part *part = &report->parts.items[index];
        if (part->id && part->audience != FOR_PEOPLE && (part->kind == PART_SCALAR || part->kind == PART_TEXT)) {
            const struct scalar scalar =
                part->kind == PART_SCALAR ? *part->scalar : (struct scalar){.value = cell_text(part->text)};
            columns[count] = (struct column){.id = part->id,
                                             .title = part->title,
                                             .unit = scalar.unit,
                                             .flags = scalar.flags,
                                             .value = column_cell_member,
                                             .argument = count * sizeof *cells};
            cells[count++] = scalar.value;
        }
    }
    const struct table table = {.columns = columns, .column_count = count, .rows = cells, .row_count = 1};
    return count ? copy_of(arena, table) : NULL;
}

static void add_table(const struct naming *naming, const char *prefix, const char *key, const struct table *table,
                      const struct filter *filter)
{
    const char *name = key ? arena_format(naming->arena, "%s_%s", prefix, key) : prefix;
    if (table && table->column_count) {
        VECTOR_PUSH(naming->arena, naming->tables, (struct named_table){name, table, filter, naming->side});
    }
}

static void add_tables(const struct naming *naming, const char *name, const struct report *report,
                       const struct filter *filter)
{
    const struct table *rows = report_find_table(report, "rows");
    add_table(naming, name, NULL, rows, filter);
    add_table(naming, name, rows ? "totals" : NULL, table_of_scalars(naming->arena, report), NULL);
    for (size_t index = 0; index < report->parts.count; index++) {
        const struct report_part *part = &report->parts.items[index];
        if (part->id && part->audience != FOR_PEOPLE && part->kind == PART_TABLE && part->table != rows) {
            add_table(naming, name, part->id, part->table, NULL);
        } else if (part->id && part->audience != FOR_PEOPLE && part->kind == PART_REPORT) {
            add_tables(naming, arena_format(naming->arena, "%s_%s", name, part->id), part->report, NULL);
        }
    }
}

static const struct report *run_report(struct sql_session *session, const struct sql_report *report, uint32_t side)
{
    const struct sql_request *request = session->request;
    const struct scope *const *scopes = request->scopes;
    if (report->compare) {
        if (!session->comparison) {
            session->comparison = compare_scopes(session->arena, scopes[0], scopes[1], request->method);
        }
        return report->compare(session->arena, session->comparison, &request->options);
    }
    if (report->analysis == &events_analysis) {
        return events_report_unmeasured(session->arena, scopes[side]);
    }
    struct analysis_options options = request->options.analysis;
    if (scopes[1]) {
        options.peaks = peaks_given_beside(scopes[side]->trace, scopes[!side]->trace, options.peaks);
    }
    return report->analysis->run(session->arena, scopes[side], &options);
}

named_table_list sql_tables_of_report(struct sql_session *session, size_t report, uint32_t side)
{
    const struct sql_request *request = session->request;
    const struct sql_report *declared = &request->reports.items[report];
    if (!session->computed[side]) {
        session->computed[side] = ARENA_ARRAY(session->arena, named_table_list, request->reports.count);
    }
    named_table_list *tables = &session->computed[side][report];
    const bool exists = declared->compare ? request->scopes[1] && side == 0 : request->scopes[side] != NULL;
    if (exists && tables->count == 0) {
        add_tables(&(struct naming){session->arena, tables, side},
                   arena_format(session->arena, "%s%s", side ? "b_" : "", declared->name),
                   run_report(session, declared, side), declared->compare ? NULL : request->scopes[side]->filter);
        if (declared->analysis == &events_analysis) {
            tables->items[0].lists_events = true;
        }
    }
    return *tables;
}

struct table_row {
    const char *name;
    int64_t rows;
    const char *empty_reason;
};

static struct named_table list_tables(struct sql_session *session)
{
    static const struct column columns[] = {
        {.id = "name", .help = "The table's name", COLUMN_MEMBER(struct table_row, name)},
        {.id = "row_count", .help = "Its rows", .unit = UNIT_COUNT, COLUMN_MEMBER(struct table_row, rows)},
        {.id = "empty_reason", .help = "Why it has none", COLUMN_MEMBER(struct table_row, empty_reason)},
    };
    VECTOR(struct table_row) rows = {0};
    for (uint32_t side = 0; side < 2; side++) {
        for (size_t report = 0; report < session->request->reports.count; report++) {
            const named_table_list tables = sql_tables_of_report(session, report, side);
            for (size_t index = 0; index < tables.count; index++) {
                const struct named_table *named = &tables.items[index];
                const size_t count = sql_table_create(session, *named)->rows.count;
                VECTOR_PUSH(session->arena, &rows,
                            (struct table_row){named->name, (int64_t)count,
                                               named->table->row_count ? NULL : named->table->empty_reason});
            }
        }
    }
    return (struct named_table){"tables",
                                copy_of(session->arena, (struct table){TABLE_OF(columns, rows.items, rows.count)})};
}

struct column_row {
    const char *name;
    const char *meaning;
};

static struct named_table list_columns(struct sql_session *session, const char *name, struct named_table described)
{
    static const struct column columns[] = {
        {.id = "name", .help = "The column's name", COLUMN_MEMBER(struct column_row, name)},
        {.id = "meaning", .help = "What it holds", COLUMN_MEMBER(struct column_row, meaning)},
    };
    const struct sql_table *table = sql_table_create(session, described);
    struct column_row *rows = ARENA_ARRAY(session->arena, struct column_row, table->columns.count);
    for (size_t index = 0; index < table->columns.count; index++) {
        const struct sql_column *column = &table->columns.items[index];
        rows[index].name = column->name;
        rows[index].meaning = column->declared->help ? column->declared->help : column->declared->title;
    }
    return (struct named_table){name,
                                copy_of(session->arena, (struct table){TABLE_OF(columns, rows, table->columns.count)})};
}

/* Looks in the reports that have this name, or else in those whose name starts it. */
static struct named_table find_in_reports(struct sql_session *session, const char *name, bool by_whole_name)
{
    struct bytes bare = bytes_of(name);
    const uint32_t side = bytes_take_prefix(&bare, "b_");
    for (size_t report = 0; report < session->request->reports.count; report++) {
        struct bytes rest = bare;
        if (!bytes_take_prefix(&rest, session->request->reports.items[report].name) ||
            (by_whole_name ? rest.size > 0 : !bytes_starts_with(rest, "_"))) {
            continue;
        }
        const named_table_list tables = sql_tables_of_report(session, report, side);
        for (size_t index = 0; index < tables.count; index++) {
            if (strcmp(tables.items[index].name, name) == 0) {
                return tables.items[index];
            }
        }
    }
    return (struct named_table){0};
}

static struct named_table find_data(struct sql_session *session, const char *name)
{
    const struct named_table found =
        strcmp(name, "tables") == 0 ? list_tables(session) : find_in_reports(session, name, true);
    return found.table ? found : find_in_reports(session, name, false);
}

struct named_table sql_find_table(struct sql_session *session, const char *name)
{
    struct bytes described = bytes_of(name);
    if (!bytes_take_suffix(&described, "_columns")) {
        return find_data(session, name);
    }
    const struct named_table found = find_data(session, arena_copy(session->arena, described));
    return found.table ? list_columns(session, name, found) : found;
}
