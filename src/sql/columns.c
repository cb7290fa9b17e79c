/* The columns of a table as SQL sees them: the keys and values of its report's JSON, and the ids of events. */
#include "sql/session.h"

#include "base/limits.h"
#include "output/values.h"
#include "output/writer.h"

#include <ctype.h>

_Static_assert(FIRST_ID_OF_B > LIMIT_EVENTS, "the ids of A and B must not meet");

static const struct column added_columns[] = {
    [ROLE_ID] = {.id = "id", .unit = UNIT_ID, .help = "Its number, which arg() takes; B's start at 10000000000"},
    [ROLE_PARENT_ID] = {.id = "parent_id", .unit = UNIT_ID, .help = "The innermost event around it on its track"},
    [ROLE_LAUNCH_ID] = {.id = "launch_id",
                        .unit = UNIT_ID,
                        .help = "The host call that launched it, or the run of a program that it is part of"},
    [ROLE_TREE_DEPTH] = {.id = "tree_depth", .unit = UNIT_ID, .help = "How many rows are above it in the tree"},
    [ROLE_TREE_PARENT] = {.id = "tree_parent", .unit = UNIT_ID, .help = "The rowid of its parent"},
    [ROLE_ESTIMATES] = {.id = "estimates", .help = "The columns that hold an estimate in this row; * leaves it out"},
};

const char *sql_unique_name(struct arena *arena, struct strings *taken, struct bytes wanted)
{
    const char *name = arena_copy(arena, wanted);
    struct buffer lowered = {.arena = arena};
    for (size_t at = 0; at < wanted.size; at++) {
        buffer_append_char(&lowered, (char)tolower((unsigned char)wanted.data[at]));
    }
    for (uint32_t number = 2; strings_find(taken, buffer_bytes(&lowered)) != NO_INDEX; number++) {
        lowered.size = wanted.size;
        buffer_format(&lowered, "_%u", number);
    }
    strings_intern(taken, buffer_bytes(&lowered));
    return lowered.size == wanted.size ? name : arena_format(arena, "%s%s", name, buffer_text(&lowered) + wanted.size);
}

static void add_column(struct sql_table *table, struct strings *names, const struct column *declared,
                       enum column_role role)
{
    struct sql_session *session = table->session;
    session->text.size = 0;
    column_append_key(&session->text, declared);
    const char *name = sql_unique_name(session->arena, names, buffer_bytes(&session->text));
    VECTOR_PUSH(session->arena, &table->columns, (struct sql_column){name, declared, role, table});
}

static void add_roles(struct sql_table *table, struct strings *names, enum column_role first, enum column_role last)
{
    for (enum column_role role = first; role <= last; role++) {
        add_column(table, names, &added_columns[role], role);
    }
}

struct sql_table *sql_table_create(struct sql_session *session, struct named_table named)
{
    struct arena *arena = session->arena;
    const struct table *source = named.table;
    const struct row_list rows = rows_select(arena, source, named.filter, (struct row_order){.column = NO_INDEX});
    const uint32_t *parents = listing_parents(arena, &(struct listing){.rows = rows, .shown_count = rows.count});
    struct sql_table *table = ARENA_NEW(arena, struct sql_table);
    *table =
        (struct sql_table){session, named.name, source, named.side, rows, parents, .is_filtered = named.filter != NULL};
    struct strings *names = strings_create(arena);
    if (named.lists_events) {
        add_roles(table, names, ROLE_ID, ROLE_LAUNCH_ID);
    }
    for (size_t column = 0; column < source->column_count; column++) {
        add_column(table, names, &source->columns[column], ROLE_CELL);
    }
    add_roles(table, names, parents ? ROLE_TREE_DEPTH : ROLE_ESTIMATES, ROLE_ESTIMATES);
    return table;
}

struct place sql_place_of_id(const struct scope *const scopes[2], int64_t id)
{
    const struct scope *scope = scopes[id >= FIRST_ID_OF_B];
    const int64_t slice = id >= FIRST_ID_OF_B ? id - FIRST_ID_OF_B : id;
    return scope && slice >= 0 && slice < scope->trace->slice_count ? place_of_slice(scope->trace, (slice_id)slice)
                                                                    : place_none();
}

static struct cell id_cell(const struct sql_table *table, enum column_role role, uint32_t row)
{
    const struct trace *trace = table->session->request->scopes[table->side]->trace;
    const slice_id own = *TABLE_ROW(table->source, slice_id, row);
    const slice_id slice = role == ROLE_ID          ? own
                           : role == ROLE_PARENT_ID ? slice_parent(trace, own)
                                                    : slice_launch(trace, own);
    const bool is_listed = slice != NO_INDEX && !slice_is_borrowed(trace, slice);
    return cell_integer(is_listed ? slice + table->side * FIRST_ID_OF_B : UNKNOWN);
}

static struct cell copy_list(struct arena *arena, struct cell list)
{
    if (list.type == CELL_TEXTS) {
        const char **texts = ARENA_ARRAY(arena, const char *, list.count);
        for (uint32_t item = 0; item < list.count; item++) {
            texts[item] = list.texts[item] ? arena_copy(arena, bytes_of(list.texts[item])) : NULL;
        }
        return cell_texts(texts, list.count);
    }
    int64_t *integers = ARENA_ARRAY(arena, int64_t, list.count);
    for (uint32_t item = 0; item < list.count; item++) {
        integers[item] = list.type == CELL_INDEXES ? list.indexes[item] : list.integers[item];
    }
    return cell_integers(integers, list.count);
}

static struct cell text_of_list(struct sql_column *column, struct cell list)
{
    struct sql_session *session = column->table->session;
    session->text.size = 0;
    value_append_json(&session->text, list, column->declared->unit);
    const string_id id = strings_intern(session->list_texts, buffer_bytes(&session->text));
    if (id > session->lists.count) {
        VECTOR_PUSH(session->arena, &session->lists, copy_list(session->answer->arena, list));
    }
    column->gave_list = true;
    return cell_text(strings_text(session->list_texts, id));
}

static struct cell estimates_cell(struct sql_column *column, uint32_t row)
{
    const struct sql_table *table = column->table;
    VECTOR(const char *) names = {0};
    for (size_t index = 0; index < table->columns.count; index++) {
        const struct sql_column *other = &table->columns.items[index];
        if (other->role == ROLE_CELL && cell_is_estimate(other->declared->value(table->source, other->declared, row))) {
            VECTOR_PUSH(table->session->arena, &names, other->name);
        }
    }
    const struct cell cell =
        names.count ? text_of_list(column, cell_texts(names.items, (uint32_t)names.count)) : cell_unknown();
    VECTOR_RELEASE(table->session->arena, &names);
    return cell;
}

static struct cell declared_cell(struct sql_column *column, uint32_t row)
{
    const struct cell cell = column->declared->value(column->table->source, column->declared, row);
    const enum unit unit = column->declared->unit;
    switch (cell.type) {
    case CELL_FLAG:
        column->gave_flag = true;
        return cell_integer(cell.flag);
    case CELL_REAL:
        /* As in JSON, times and sizes are whole numbers. */
        return (unit == UNIT_NS || unit == UNIT_TIME_NS || unit == UNIT_BYTES) && fabs(cell.real) < 0x1p63
                   ? cell_estimated(cell_integer(llround(cell.real)), cell.estimate)
                   : cell;
    case CELL_INDEXES:
    case CELL_TEXTS:
    case CELL_INTEGERS:
        return text_of_list(column, cell);
    default:
        return cell;
    }
}

struct cell sql_read(struct sql_column *column, uint32_t position)
{
    const struct sql_table *table = column->table;
    const uint32_t row = sql_source_row(table, position);
    switch (column->role) {
    case ROLE_CELL:
        return declared_cell(column, row);
    case ROLE_TREE_DEPTH:
        return cell_integer(table->rows.depths[position]);
    case ROLE_TREE_PARENT:
        return cell_integer(table->parents[position] == NO_INDEX ? UNKNOWN : table->parents[position]);
    case ROLE_ESTIMATES:
        return estimates_cell(column, row);
    default:
        return id_cell(table, column->role, row);
    }
}
