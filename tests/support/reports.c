#include "tests/support/reports.h"

#include "formats/open.h"
#include "tests/support/harness.h"
#include "views/registry.h"

enum { ROWS_READ = 50, ROWS_OPENED = 2, DEEPEST_DRILL = 2 };

struct trace *reports_open(struct arena *arena, const char *path)
{
    return open_trace(arena, path, &(struct open_options){0});
}

struct scope *reports_scope(struct arena *arena, const struct trace *trace, const struct question *question)
{
    return scope_create(arena, trace,
                        question->filter ? filter_parse(arena, question->filter, registry_knows_column) : NULL,
                        question->range ? filter_parse_range(question->range) : RANGE_ALL);
}

struct report *reports_ask(struct arena *arena, const struct analysis *analysis, const struct trace *trace,
                           const struct question *question)
{
    return analysis->run(arena, reports_scope(arena, trace, question), &question->options);
}

static uint32_t column_of(const struct table *table, const char *id)
{
    const uint32_t column = table_find_column(table, bytes_of(id));
    if (column == NO_INDEX) {
        fail_msg("no column %s", id);
    }
    return column;
}

struct cell reporting_cell(const struct table *table, const char *id, size_t row)
{
    const uint32_t column = table_find_column(table, bytes_of(id));
    return column == NO_INDEX ? cell_unknown() : table_cell(table, column, row);
}

size_t reports_row(const struct table *table, const char *name)
{
    const uint32_t named = table_find_column(table, BYTES("name"));
    for (size_t row = 0; row < table->row_count; row++) {
        if (strcmp(table_cell(table, named == NO_INDEX ? 0 : named, row).text, name) == 0) {
            return row;
        }
    }
    fail_msg("no row %s", name);
    return 0;
}

struct cell reports_cell(const struct table *table, const char *name, const char *column)
{
    return table_cell(table, column_of(table, column), reports_row(table, name));
}

double reports_number(const struct table *table, const char *name, const char *column)
{
    return cell_number(reports_cell(table, name, column));
}

const char *reports_text(const struct table *table, const char *name, const char *column)
{
    const struct cell cell = reports_cell(table, name, column);
    return cell.type == CELL_TEXT ? cell.text : "";
}

double reports_scalar(const struct report *report, const char *id)
{
    return cell_number(report_find_scalar(report, id));
}

double reports_sum(const struct table *table, const char *column)
{
    const uint32_t found = column_of(table, column);
    double sum = 0;
    for (size_t row = 0; row < table->row_count; row++) {
        sum += cell_number(table_cell(table, found, row));
    }
    return sum;
}

double reports_sum_of_known(const struct table *table, const char *column)
{
    const uint32_t found = column_of(table, column);
    double sum = NAN;
    for (size_t row = 0; row < table->row_count; row++) {
        const double value = cell_number(table_cell(table, found, row));
        sum = isnan(value) ? sum : isnan(sum) ? value : sum + value;
    }
    return sum;
}

const struct chart *reports_chart(const struct report *report, const char *id)
{
    for (size_t index = 0; index < report->parts.count; index++) {
        const struct report_part *part = &report->parts.items[index];
        if (part->kind == PART_CHART && (!id || (part->id && strcmp(part->id, id) == 0))) {
            return part->chart;
        }
    }
    return NULL;
}

struct report *reports_open_row(struct arena *arena, const struct table *table, const char *name)
{
    return table->open(table, reports_row(table, name), arena);
}

const char *reports_prose(struct arena *arena, const struct report *report)
{
    struct buffer prose = {.arena = arena};
    for (size_t index = 0; index < report->parts.count; index++) {
        const struct report_part *part = &report->parts.items[index];
        if (part->kind == PART_NOTE || part->kind == PART_TEXT) {
            buffer_format(&prose, "%s\n", part->text);
        }
    }
    return buffer_text(&prose);
}

static void exercise_report(struct arena *arena, const struct report *report, int32_t depth);

static void exercise_row(struct arena *arena, const struct table *table, size_t row, int32_t depth)
{
    struct buffer text = {.arena = arena};
    for (size_t column = 0; column < table->column_count; column++) {
        const struct cell cell = table_cell(table, column, row);
        cell_append_text(&text, cell, table->columns[column].unit, 0);
        assert_false(table->columns[column].unit == UNIT_NS && cell_number(cell) < 0);
    }
    if (table->look) {
        assert_true(table->look(table, row).kernel_class < CLASS_COUNT);
    }
    if (table->place) {
        const struct place place = table->place(table, row, 0);
        assert_true(place.slice == NO_INDEX || place.slice < place.trace->slice_count);
    }
    if (table->describe) {
        table->describe(table, row, &text);
    }
    if (table->open && depth < DEEPEST_DRILL && (row < ROWS_OPENED || row + 1 == table->row_count)) {
        const struct report *opened = table->open(table, row, arena);
        assert_true(opened->parts.count > 0);
        exercise_report(arena, opened, depth + 1);
    }
}

static void exercise_report(struct arena *arena, const struct report *report, int32_t depth)
{
    for (size_t index = 0; index < report->parts.count; index++) {
        const struct report_part *part = &report->parts.items[index];
        if (part->kind != PART_TABLE) {
            continue;
        }
        const struct table *table = part->table;
        assert_true(table->row_count > 0 || table->empty_reason);
        for (size_t row = 0; row < table->row_count; row++) {
            assert_true(!table->parent || table->parent(table, row) == NO_INDEX || table->parent(table, row) < row);
            if (row < ROWS_READ || row + 1 == table->row_count) {
                struct arena *scratch = arena_create(arena);
                exercise_row(scratch, table, row, depth);
                arena_destroy(scratch);
            }
        }
    }
}

void reports_exercise(struct arena *arena, const struct trace *trace, const struct question *question)
{
    static const struct analysis *const analyses[] = {
        &kernels_analysis,     &events_analysis,        &ops_analysis,     &op_charts_analysis,
        &roofline_analysis,    &call_tree_analysis,     &flame_analysis,   &memory_analysis,
        &live_memory_analysis, &static_memory_analysis, &segments_analysis};
    static const char *const only_the_default[] = {NULL, NULL};
    const struct scope *scope = reports_scope(arena, trace, question);
    for (size_t index = 0; index < COUNT_OF(analyses); index++) {
        const char *const *grouping = analyses[index]->groupings ? analyses[index]->groupings(trace) : only_the_default;
        do {
            struct arena *scratch = arena_create(arena);
            const struct report *report =
                analyses[index]->run(scratch, scope, &(struct analysis_options){.group_by = *grouping});
            assert_true(report->parts.count > 0);
            exercise_report(scratch, report, 0);
            arena_destroy(scratch);
        } while (*++grouping);
    }
}
