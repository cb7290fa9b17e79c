#include "wire/database_ahead.h"

#include "base/numbers.h"
#include "base/parallel.h"
#include "base/sort.h"
#include "wire/parts.h"

/* A part takes about half a millisecond and half a megabyte. */
enum { IDS_IN_PART = 1024, TEXT_BYTES = 256 * 1024, CACHE_KIB = 128 };

/* With fewer rows than one for so many ids, reading a range does not pay. */
enum { MOST_IDS_PER_ROW = 8 };

struct id_range {
    int64_t first;
    int64_t end;
};

/* What the SQL function that collects rows works on. It must not allocate, as a job cannot unwind through SQLite. */
struct collector {
    struct row_batch *batch;
    struct id_range wanted; /* what is left */
    int64_t first_seen;     /* row ids, or UNKNOWN */
    int64_t stopped_at;
    char *text;
    size_t text_room;
};

struct range_part {
    struct id_range ids;
    struct rows_ahead rows;
    int64_t first_seen;
    int64_t following_id; /* UNKNOWN unless the range was read whole, and a row follows it */

    sqlite3 *connection;
    sqlite3_stmt *statements[1 + MOST_LOOKUPS];
    struct collector collector;
    char *texts;
};

struct database_ahead {
    const struct database_file *file;
    struct scan_plan plan;
    struct parts *parts;
    int64_t ids_in_part;
    int64_t uncut_id;
    int64_t expected_id; /* or UNKNOWN once it has given up */
};

static bool keep_value(struct collector *collector, sqlite3_value *value, struct stored_value *stored)
{
    stored->type = sqlite3_value_type(value);
    if (stored->type == SQLITE_INTEGER) {
        stored->integer = sqlite3_value_int64(value);
    } else if (stored->type == SQLITE_FLOAT) {
        stored->real = sqlite3_value_double(value);
    } else if (stored->type != SQLITE_NULL) {
        const void *text = sqlite3_value_text(value);
        stored->text_size = (uint32_t)sqlite3_value_bytes(value);
        if (!text || stored->text_size >= collector->text_room) {
            return false;
        }
        stored->text = memcpy(collector->text, text, stored->text_size);
        collector->text[stored->text_size] = '\0';
        collector->text += stored->text_size + 1;
        collector->text_room -= stored->text_size + 1;
    }
    return true;
}

/* Its arguments are a row, and it is true for the first that it does not keep. That spares a step for each row, and a
 * call into the statement for each cell. */
static void collect_row(sqlite3_context *call, int count, sqlite3_value **values)
{
    struct collector *collector = sqlite3_user_data(call);
    struct row_batch *batch = collector->batch;
    const int64_t id = sqlite3_value_int64(values[0]);
    collector->first_seen = batch->values.count == 0 ? id : collector->first_seen;
    bool kept = id >= collector->wanted.first && id < collector->wanted.end;
    for (int i = 0; kept && i < count; i++) {
        kept = keep_value(collector, values[i], &batch->values.items[batch->values.count + (size_t)i]);
    }
    if (kept) {
        batch->values.count += (size_t)count;
        collector->wanted.first = id + 1;
    } else {
        collector->stopped_at = id;
    }
    sqlite3_result_int(call, !kept);
}

static void finalize(void *statement)
{
    sqlite3_finalize(statement);
}

/* Returns SQLite's status, which is SQLITE_ROW when it stopped at a row. */
static int read_range(struct range_part *part, struct arena *arena, size_t statement_number,
                      const struct table_selection *selection, struct id_range ids, struct row_batch *batch)
{
    sqlite3_stmt **statement = &part->statements[statement_number];
    if (!*statement) {
        const char *sql = arena_format(arena, "SELECT 1 FROM %s NOT INDEXED WHERE _rowid_ >= ? AND collect(_rowid_%s)",
                                       selection->table, selection->columns);
        if (sqlite3_prepare_v2(part->connection, sql, -1, statement, NULL) != SQLITE_OK) {
            return SQLITE_ERROR;
        }
        arena_defer(arena, finalize, *statement);
    }
    batch->width = 1 + selection->column_count;
    VECTOR_RESERVE(arena, &batch->values, (size_t)(ids.end - ids.first) * batch->width);
    part->collector.batch = batch;
    part->collector.wanted = ids;
    sqlite3_reset(*statement);
    sqlite3_bind_int64(*statement, 1, ids.first);
    return sqlite3_step(*statement);
}

/* Empty when the rows name no id, or ids that lie far apart. */
static struct id_range ids_named(const struct row_batch *batch, uint64_t id_columns)
{
    struct id_range ids = {INT64_MAX, INT64_MIN};
    for (uint64_t left = id_columns; left != 0; left &= left - 1) {
        for (size_t at = 1 + (size_t)__builtin_ctzll(left); at < batch->values.count; at += batch->width) {
            if (batch->values.items[at].type == SQLITE_INTEGER) {
                ids.first = min_i64(ids.first, batch->values.items[at].integer);
                ids.end = max_i64(ids.end, saturating_add(batch->values.items[at].integer, 1));
            }
        }
    }
    const bool is_dense = ids.first < ids.end && (uint64_t)ids.end - (uint64_t)ids.first <=
                                                     batch->values.count / batch->width * MOST_IDS_PER_ROW;
    return is_dense ? ids : (struct id_range){0, 0};
}

static void connect_part(const struct database_ahead *ahead, struct range_part *part, struct arena *arena)
{
    part->texts = arena_resize(arena, NULL, TEXT_BYTES, 1);
    if (database_file_connect(database_file_again(arena, ahead->file), arena, CACHE_KIB, &part->connection) ==
        SQLITE_OK) {
        sqlite3_create_function(part->connection, "collect", -1, SQLITE_UTF8 | SQLITE_DIRECTONLY, &part->collector,
                                collect_row, NULL, NULL);
    }
}

static void read_part(const void *context, void *into, struct arena *arena)
{
    const struct database_ahead *ahead = context;
    struct range_part *part = into;
    if (!part->texts) {
        connect_part(ahead, part, arena);
    }
    struct rows_ahead *rows = &part->rows;
    rows->scanned.values.count = 0;
    part->collector = (struct collector){.first_seen = UNKNOWN, .text = part->texts, .text_room = TEXT_BYTES};
    const int status = read_range(part, arena, 0, &ahead->plan.selection, part->ids, &rows->scanned);
    const bool is_whole = status == SQLITE_ROW && part->collector.stopped_at >= part->ids.end;
    part->first_seen = part->collector.first_seen;
    part->following_id = is_whole ? part->collector.stopped_at : UNKNOWN;
    rows->ends_table = status == SQLITE_DONE;
    rows->lookup_met_damage = false;
    for (size_t i = 0; i < ahead->plan.lookup_count; i++) {
        const struct table_lookup *lookup = &ahead->plan.lookups[i];
        const struct id_range ids = ids_named(&rows->scanned, lookup->id_columns);
        rows->looked_up[i].values.count = 0;
        if (ids.first < ids.end) {
            rows->lookup_met_damage |=
                read_range(part, arena, 1 + i, &lookup->selection, ids, &rows->looked_up[i]) == SQLITE_CORRUPT;
        }
    }
}

static bool cut_range(void *context, void *into, struct arena *arena)
{
    (void)arena;
    struct database_ahead *ahead = context;
    struct range_part *part = into;
    if (ahead->uncut_id > INT64_MAX - ahead->ids_in_part) {
        return false;
    }
    part->ids = (struct id_range){ahead->uncut_id, ahead->uncut_id + ahead->ids_in_part};
    ahead->uncut_id = part->ids.end;
    return true;
}

struct database_ahead *database_ahead_start(struct arena *arena, const struct database_file *file,
                                            const struct scan_plan *plan, int64_t first_id)
{
    struct database_ahead *ahead = ARENA_NEW(arena, struct database_ahead);
    *ahead = (struct database_ahead){
        .file = file,
        .plan = *plan,
        .ids_in_part = (int64_t)parallel_part_size(IDS_IN_PART),
        .uncut_id = first_id,
        .expected_id = first_id,
    };
    ahead->parts = parts_start(arena, &(struct parts_work){sizeof(struct range_part), cut_range, read_part, ahead});
    return ahead;
}

/* In a damaged table a search may end elsewhere than a scan, so a part counts only if it starts with the row at which
 * the one before it stopped. */
const struct rows_ahead *database_ahead_next(struct database_ahead *ahead)
{
    const struct range_part *part = ahead->expected_id == UNKNOWN ? NULL : parts_next(ahead->parts);
    if (!part || part->first_seen != ahead->expected_id || part->rows.scanned.values.count == 0) {
        return NULL;
    }
    const size_t count = part->rows.scanned.values.count / part->rows.scanned.width;
    ahead->expected_id = (int64_t)count * MOST_IDS_PER_ROW < ahead->ids_in_part ? UNKNOWN : part->following_id;
    return &part->rows;
}

const struct stored_value *row_batch_find(const struct row_batch *batch, int64_t id)
{
    if (batch->values.count == 0) {
        return NULL;
    }
    const struct stored_value *values = batch->values.items;
    const uint64_t without_gaps = (uint64_t)id - (uint64_t)values[0].integer;
    if (without_gaps < batch->values.count && without_gaps * batch->width < batch->values.count &&
        values[without_gaps * batch->width].integer == id) {
        return &values[without_gaps * batch->width];
    }
    const size_t count = batch->values.count / batch->width;
    size_t row = 0;
    BISECT(row, count, values[middle * batch->width].integer < id);
    return row < count && values[row * batch->width].integer == id ? &values[row * batch->width] : NULL;
}
