#include "analysis/reporting.h"

#include "base/job.h"
#include "base/sort.h"
#include "measure/borrowing.h"

#include <assert.h>

struct report_part *reporting_add(struct report *report, const char *id, const char *title, enum unit unit,
                                  struct cell value)
{
    struct report_part *part =
        report_add_scalar(report, &(struct scalar){.id = id, .title = title, .unit = unit, .value = value});
    part->audience = value.type == CELL_UNKNOWN ? FOR_SCRIPTS : FOR_ALL;
    return part;
}

size_t reporting_find_grouping(const char *const *groupings, const char *name)
{
    if (!name) {
        return 0;
    }
    for (size_t index = 0; groupings[index]; index++) {
        if (strcmp(groupings[index], name) == 0) {
            return index;
        }
    }
    job_fail(ERROR_USAGE, "these rows cannot be grouped by \"%s\"; try \"%s\"", name, groupings[0]);
}

struct column *reporting_copy_columns(struct arena *arena, const struct column_set *set, size_t extra)
{
    struct column *columns = ARENA_ARRAY(arena, struct column, set->count + extra);
    memcpy(columns, set->columns, set->count * sizeof(*columns));
    return columns;
}

struct column *reporting_column(struct column *columns, size_t count, const char *id)
{
    size_t index = 0;
    while (index + 1 < count && strcmp(columns[index].id, id) != 0) {
        index++;
    }
    assert(strcmp(columns[index].id, id) == 0);
    return &columns[index];
}

void reporting_separate(struct buffer *lines)
{
    if (lines->size > 0 && lines->data[lines->size - 1] != '\n') {
        buffer_append_text(lines, " · ");
    }
}

void reporting_add_cells(struct report *report, const struct table *table, size_t row, const char *const *ids)
{
    for (; *ids; ids++) {
        const uint32_t found = table_find_column(table, bytes_of(*ids));
        if (found != NO_INDEX) {
            const struct column *column = &table->columns[found];
            reporting_add(report, column->id, column->title, column->unit, table_cell(table, found, row));
        }
    }
}

void reporting_describe_cell(struct buffer *lines, const char *before, struct cell cell, enum unit unit,
                             const char *after)
{
    if (cell.type != CELL_UNKNOWN) {
        reporting_separate(lines);
        buffer_append_text(lines, before);
        cell_append_text(lines, cell, unit, 0);
        buffer_append_text(lines, after);
    }
}

struct slice_list reporting_by_start(struct arena *arena, const struct trace *trace, index_vector slices)
{
    sort_indexes(arena, slices.items, slices.count, trace->columns.start);
    return (struct slice_list){slices.items, slices.count};
}

const struct chart_series *reporting_series(struct arena *arena, const struct chart_point *points, size_t count)
{
    struct chart_series *series = ARENA_NEW(arena, struct chart_series);
    *series = (struct chart_series){.points = points, .count = count};
    return series;
}

void reporting_add_text(struct report *report, const char *id, const char *title, const char *text)
{
    if (text) {
        report_add_text(report, id, title, text);
    }
}

void reporting_add_replay_advice(struct report *report, const struct trace *trace)
{
    enum { WORTH_A_NOTE_PERCENT = 10 };
    const struct borrowing *borrowing = measure_borrowing(trace);
    const double percent = percent_of(borrowing->bare_ns, borrowing->whole_ns);
    if (percent >= WORTH_A_NOTE_PERCENT && !borrowing->borrowed_count) {
        report_add_note(
            report,
            "%s of the kernel time is graph replays, which have no ops. Add --with and a trace of their capture "
            "(vLLM: capture_torch_profiler; SGLang: --enable-profile-cuda-graph) or of a run without graphs.",
            format_percent(percent).text);
    }
}

void reporting_add_empty_table(struct report *report, const struct column_set *set, const char *reason)
{
    report_add_table(
        report,
        &(struct table){.id = "rows", .columns = set->columns, .column_count = set->count, .empty_reason = reason});
}

struct column *reporting_change_column(struct arena *arena, struct table *table, const char *id)
{
    struct column *columns =
        reporting_copy_columns(arena, &(struct column_set){id, table->columns, table->column_count}, 0);
    table->columns = columns;
    return reporting_column(columns, table->column_count, id);
}

void reporting_hide_column_if(struct arena *arena, struct table *table, const char *id, bool uniform)
{
    if (uniform) {
        reporting_change_column(arena, table, id)->flags |= COLUMN_HIDDEN;
    }
}

void reporting_add_for_scripts(struct report *report, const char *id, enum unit unit, struct cell value)
{
    reporting_add(report, id, NULL, unit, value)->audience = FOR_SCRIPTS;
}

int64_t reporting_rank_number(const struct trace *trace, uint32_t rank)
{
    return trace->rank_count > 1 ? trace->ranks[rank].number : trace->facts.rank;
}

const char *reporting_counted(struct arena *arena, int64_t count, const char *noun)
{
    return arena_format(arena, "%s %s%s", format_count(count).text, noun, count == 1 ? "" : "s");
}
