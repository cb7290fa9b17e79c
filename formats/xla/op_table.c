/* XProf's HLO Op Stats as JSON, {"cols":[{"id":…}…],"rows":[{"c":[{"v":…}…]}…]}, or as CSV under the columns' labels.
 * It states rates and shares, from which the costs and the device time are worked back. */
#include "base/job.h"
#include "base/tokens.h"
#include "formats/gpu/damage.h"
#include "formats/xla/family.h"
#include "wire/csv.h"
#include "wire/json.h"

#include <inttypes.h>
#include <stdio.h>

#define BYTES_PER_GIB 1073741824.0

enum cell {
    CELL_PROGRAM,
    CELL_CATEGORY,
    CELL_NAME,
    CELL_TEXT,
    CELL_FRAMEWORK_OP,
    CELL_SOURCE,
    CELL_BOUND,
    CELL_OCCURRENCES, /* the numbers start here */
    CELL_TOTAL_TIME,
    CELL_SELF_TIME,
    CELL_SELF_PERCENT,
    CELL_DMA_STALL,
    CELL_MODEL_RATE,
    CELL_NORMALIZED_RATE,
    CELL_MEMORY_RATE,
    CELL_HBM_RATE,
    CELL_CMEM_READ_RATE,
    CELL_CMEM_WRITE_RATE,
    CELL_OTHER,
};

static const char *const column_ids[CELL_OTHER] = {
    [CELL_PROGRAM] = "program_id",
    [CELL_CATEGORY] = "category",
    [CELL_NAME] = "hlo_op_name",
    [CELL_TEXT] = "hlo_op_expression",
    [CELL_FRAMEWORK_OP] = "tf_op_name",
    [CELL_SOURCE] = "source_info",
    [CELL_BOUND] = "bound_by",
    [CELL_OCCURRENCES] = "occurrences",
    [CELL_TOTAL_TIME] = "total_time",
    [CELL_SELF_TIME] = "total_self_time",
    [CELL_SELF_PERCENT] = "total_self_time_percent",
    [CELL_DMA_STALL] = "dma_stall_percent",
    [CELL_MODEL_RATE] = "model_flop_rate",
    [CELL_NORMALIZED_RATE] = "normalized_flop_rate",
    [CELL_MEMORY_RATE] = "measured_memory_bw",
    [CELL_HBM_RATE] = "hbm_bw",
    [CELL_CMEM_READ_RATE] = "cmem_read_bw",
    [CELL_CMEM_WRITE_RATE] = "cmem_write_bw",
};

static const struct csv_name column_labels[] = {
    {"Program id", CELL_PROGRAM},
    {"HLO op category", CELL_CATEGORY},
    {"HLO op name", CELL_NAME},
    {"HLO op text", CELL_TEXT},
    {"Framework op name", CELL_FRAMEWORK_OP},
    {"Source Info", CELL_SOURCE},
    {"Bound by", CELL_BOUND},
    {"#Occurrences", CELL_OCCURRENCES},
    {"Total time (us)", CELL_TOTAL_TIME},
    {"Total self time (us)", CELL_SELF_TIME},
    {"Total self time (%)", CELL_SELF_PERCENT},
    {"%time stalled by DMA", CELL_DMA_STALL},
    {"Model GFLOP/s", CELL_MODEL_RATE},
    {"Normalized GFLOP/s", CELL_NORMALIZED_RATE},
    {"Measured memory BW (GiB/s)", CELL_MEMORY_RATE},
    {"HBM BW (GiB/s)", CELL_HBM_RATE},
    {"CMEM Read BW (GiB/s)", CELL_CMEM_READ_RATE},
    {"CMEM Write BW (GiB/s)", CELL_CMEM_WRITE_RATE},
};

struct op_table {
    struct builder *builder;
    struct arena *scratch;
    VECTOR(enum cell) columns;
    VECTOR(struct json_value) early_rows; /* those that came before the columns */
    struct json_value cells[CELL_OTHER + 1];
    struct buffer text;
    int64_t longest_self_ps;
};

static void read_columns(struct op_table *table, struct json_value columns)
{
    struct json_cursor cursor = json_walk(columns);
    for (struct json_member column; json_walk_next(&cursor, &column);) {
        const struct bytes id = json_find(column.value, "id").text;
        enum cell cell = 0;
        while (cell < CELL_OTHER && !bytes_is(id, column_ids[cell])) {
            cell++;
        }
        VECTOR_PUSH(table->scratch, &table->columns, cell);
    }
}

static struct bytes cell_bytes(struct op_table *table, enum cell cell)
{
    const struct json_value value = table->cells[cell];
    const bool absent = value.type == JSON_ABSENT || (value.type == JSON_WORD && bytes_is(value.text, "null"));
    return absent ? BYTES("") : json_text(value, &table->text);
}

static string_id cell_text(struct op_table *table, enum cell cell)
{
    return builder_string(table->builder, cell_bytes(table, cell));
}

static double cell_amount(const struct op_table *table, enum cell cell)
{
    const double value = json_real(table->cells[cell]);
    return value >= 0 && isfinite(value) ? value : (double)NAN;
}

/* Older tables have no column for it, but the text begins "%name = ". */
static string_id op_name(struct op_table *table)
{
    struct bytes name = cell_bytes(table, table->cells[CELL_NAME].type != JSON_ABSENT ? CELL_NAME : CELL_TEXT);
    const char *end = bytes_find(name, " = ");
    name.size = end ? (size_t)(end - name.data) : name.size;
    return builder_string(table->builder, bytes_after(name, bytes_starts_with(name, "%")));
}

/* Newer tables wrap it in HTML, for its tooltip. */
static string_id op_source(struct op_table *table)
{
    struct bytes source = cell_bytes(table, CELL_SOURCE);
    const char *end = bytes_starts_with(source, "<div") ? bytes_find(source, "</div>") : NULL;
    const char *start = end ? memrchr(source.data, '>', (size_t)(end - source.data)) : NULL;
    return builder_string(table->builder, start ? (struct bytes){start + 1, (size_t)(end - start - 1)} : source);
}

/* Hand-written kernels often leave their cost at 0, which then says nothing. */
static double cost_from_rate(const struct op_table *table, enum cell rate, double factor)
{
    const double cost = cell_amount(table, rate) * factor;
    const bool unstated = cost == 0 && bytes_is(table->cells[CELL_CATEGORY].text, "custom-call");
    return unstated || !isfinite(cost) ? (double)NAN : cost;
}

static struct op_cost read_cost(const struct op_table *table, const struct total *total)
{
    const double run_ns = (double)total->total_ps / 1e3 / (double)total->count;
    const double bytes_per_rate = run_ns / 1e9 * BYTES_PER_GIB;
    return (struct op_cost){
        .flops = cost_from_rate(table, CELL_NORMALIZED_RATE, run_ns),
        .model_flops = cost_from_rate(table, CELL_MODEL_RATE, run_ns),
        .bytes = cost_from_rate(table, CELL_MEMORY_RATE, bytes_per_rate),
        .hbm_bytes = cost_from_rate(table, CELL_HBM_RATE, bytes_per_rate),
        .cmem_read_bytes = cost_from_rate(table, CELL_CMEM_READ_RATE, bytes_per_rate),
        .cmem_write_bytes = cost_from_rate(table, CELL_CMEM_WRITE_RATE, bytes_per_rate),
        .vmem_read_bytes = NAN,
        .vmem_write_bytes = NAN,
    };
}

static uint32_t add_op(struct op_table *table, const struct total *total)
{
    const uint32_t index = builder_hlo_op(table->builder, cell_text(table, CELL_PROGRAM), total->name);
    struct hlo_op *op = builder_edit_hlo_op(table->builder, index);
    op->category = cell_text(table, CELL_CATEGORY);
    op->text = cell_text(table, CELL_TEXT);
    op->framework_op = cell_text(table, CELL_FRAMEWORK_OP);
    op->source = op_source(table);
    op->stated_bound = cell_text(table, CELL_BOUND);
    op->cost = read_cost(table, total);
    return index;
}

/* Any row gives the device time; the longest gives it most exactly. */
static void note_device_time(struct op_table *table, int64_t self_ps)
{
    const double percent = cell_amount(table, CELL_SELF_PERCENT);
    if (self_ps > table->longest_self_ps && percent > 0) {
        table->longest_self_ps = self_ps;
        builder_facts(table->builder)->op_device_time_ps = round_to_i64((double)self_ps * 100 / percent);
    }
}

static void add_row(struct op_table *table)
{
    enum { MICROSECONDS_TO_PICOSECONDS = 6 };
    struct total total = {
        .name = op_name(table),
        .kind = KIND_HLO_OP,
        .device = NO_INDEX,
        .count = json_scaled(table->cells[CELL_OCCURRENCES], 0),
        .total_ps = json_scaled(table->cells[CELL_TOTAL_TIME], MICROSECONDS_TO_PICOSECONDS),
        .self_ps = json_scaled(table->cells[CELL_SELF_TIME], MICROSECONDS_TO_PICOSECONDS),
        .min_ns = UNKNOWN,
        .max_ns = UNKNOWN,
    };
    if (bytes_is(table->cells[CELL_CATEGORY].text, "IDLE")) {
        return;
    }
    if (total.name == 0 || total.count <= 0 || total.total_ps < 0 || total.self_ps < 0) {
        builder_warn(table->builder, WARNING_BAD_ROW, "a row without a name, a count or times was left out");
        return;
    }
    struct detail detail = {.known = DETAIL_HLO_OP, .hlo_op = add_op(table, &total)};
    /* XProf writes this as a fraction, and 0 where it has no data. */
    const double stalled = cell_amount(table, CELL_DMA_STALL);
    if (stalled > 0 && stalled <= 1) {
        detail.dma_stall_ps = round_to_i64(stalled * (double)total.total_ps);
        detail.known |= DETAIL_DMA_STALL;
    }
    total.detail = builder_detail(table->builder, &detail);
    builder_add_total(table->builder, &total);
    note_device_time(table, total.self_ps);
}

static void read_row(struct op_table *table, struct json_value row)
{
    memset(table->cells, 0, sizeof(table->cells));
    struct json_member cell;
    struct json_cursor cursor = json_walk(json_find(row, "c"));
    for (size_t i = 0; i < table->columns.count && json_walk_next(&cursor, &cell); i++) {
        table->cells[table->columns.items[i]] = json_find(cell.value, "v");
    }
    add_row(table);
}

static void read_rows(struct op_table *table, struct json *json)
{
    for (size_t count = 0; json_next_item(json); count++) {
        job_check_every(count);
        const struct json_value row = json_take(json);
        if (row.type != JSON_ABSENT && table->columns.count > 0) {
            read_row(table, row);
        } else if (row.type != JSON_ABSENT) {
            const struct bytes text = {arena_copy(table->scratch, row.text), row.text.size};
            VECTOR_PUSH(table->scratch, &table->early_rows, (struct json_value){text, row.type});
        }
    }
}

static bool has_column(const struct op_table *table, enum cell cell)
{
    for (size_t i = 0; i < table->columns.count; i++) {
        if (table->columns.items[i] == cell) {
            return true;
        }
    }
    return false;
}

static void read_json(struct op_table *table, struct source *source)
{
    struct json *json = json_open(table->scratch, source);
    if (json_enter(json, JSON_OBJECT)) {
        for (struct bytes key; json_next_key(json, &key);) {
            if (bytes_is(key, "cols")) {
                read_columns(table, json_take(json));
            } else if (bytes_is(key, "rows") && json_enter(json, JSON_ARRAY)) {
                read_rows(table, json);
            }
        }
    }
    if (table->columns.count == 0) {
        job_fail(ERROR_INPUT,
                 "this table has \"rows\", but the \"cols\" that name their cells are %s; save it from XProf again",
                 json_state(json) == JSON_SOUND ? "missing" : "cut off");
    }
    if (!has_column(table, CELL_TEXT)) {
        job_fail(ERROR_INPUT, "this table has no column hlo_op_expression, so it is not XProf's HLO Op Stats; open the "
                              ".xplane.pb that it was made from");
    }
    for (size_t i = 0; i < table->early_rows.count; i++) {
        job_check_every(i);
        read_row(table, table->early_rows.items[i]);
    }
    if (json_state(json) != JSON_SOUND) {
        builder_warn(table->builder, WARNING_CUT_SHORT,
                     "the table is cut short or damaged at byte %" PRId64 "; the rows before that are shown",
                     json_offset(json));
    }
}

static bool is_csv_header(uint64_t fields)
{
    const uint64_t needed = CSV_FIELD(CELL_OCCURRENCES) | CSV_FIELD(CELL_TOTAL_TIME) | CSV_FIELD(CELL_SELF_TIME);
    return (fields & needed) == needed && fields & (CSV_FIELD(CELL_NAME) | CSV_FIELD(CELL_TEXT));
}

static const struct csv_layout csv_layout = {column_labels, COUNT_OF(column_labels), is_csv_header};

static void read_csv(struct op_table *table, struct source *source)
{
    enum { NUMBER_BYTES = 32 };
    char numbers[CELL_OTHER][NUMBER_BYTES];
    struct csv *csv = csv_open(table->scratch, source, &csv_layout);
    for (size_t count = 0; csv && damage_next_whole_row(table->builder, csv); count++) {
        job_check_every(count);
        for (enum cell cell = 0; cell < CELL_OTHER; cell++) {
            struct bytes text = csv_field(csv, cell);
            if (cell >= CELL_OCCURRENCES) { /* without a spreadsheet's decimal commas and separators */
                snprintf(numbers[cell], NUMBER_BYTES, "%.17g", csv_real(csv, text));
                text = bytes_of(numbers[cell]);
            }
            table->cells[cell] = (struct json_value){text, text.size > 0 ? JSON_STRING : JSON_ABSENT};
        }
        add_row(table);
    }
}

/* Whether the object's own "rows" start with a row of cells. They may run past the head, and hide the columns. */
static bool has_rows_of_cells(struct json_value object)
{
    struct json_cursor members = json_walk(object);
    struct bytes rest = members.rest;
    for (struct json_member member; json_walk_next(&members, &member) && !bytes_is(member.key, "rows");) {
        rest = members.rest;
    }
    const char *key = memchr(rest.data, '"', rest.size);
    rest = bytes_after(rest, key ? (size_t)(key - rest.data) : rest.size);
    if (!bytes_take_prefix(&rest, "\"rows\"")) {
        return false;
    }
    bytes_take_until(&rest, ':');
    struct json_cursor rows = json_walk(json_container(rest));
    struct json_member first;
    return json_walk_next(&rows, &first) && json_find(first.value, "c").type == JSON_ARRAY;
}

static bool is_json_table(struct bytes head)
{
    const struct json_value object = json_container(head);
    if (object.type != JSON_OBJECT) {
        return false;
    }
    const bool names_ops = bytes_find(head, "\"hlo_op_expression\"");
    return json_find(object, "cols").type == JSON_ARRAY ? names_ops : has_rows_of_cells(object);
}

static void op_table_read(const struct reading *reading)
{
    struct op_table table = {.builder = reading->builder, .scratch = reading->scratch, .text.arena = reading->scratch};
    if (is_json_table(source_head(reading->source))) {
        read_json(&table, reading->source);
    } else {
        read_csv(&table, reading->source);
    }
    if (builder_is_empty(reading->builder)) {
        job_fail(ERROR_INPUT, "this XProf op table has no readable row; open the .xplane.pb that it was made from");
    }
    builder_facts(reading->builder)->timing = TIMING_NONE;
    builder_facts(reading->builder)->no_timeline_reason =
        "XProf's op table has only totals; open the .xplane.pb that it was made from";
}

static enum format_match op_table_detect(struct bytes head)
{
    return is_json_table(head) || csv_detect(head, &csv_layout) ? MATCH_CERTAIN : MATCH_NONE;
}

const struct format op_table_format = {.name = "xprof-table", .detect = op_table_detect, .read = op_table_read};
