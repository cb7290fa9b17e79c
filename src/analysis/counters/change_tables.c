#include "analysis/counters/change_tables.h"

#include "analysis/counters/kernel_page.h"
#include "analysis/reporting.h"
#include "base/job.h"
#include "base/sort.h"

struct figure_change {
    const struct counter_row *b_row; /* first, where counter_short_name_value looks for it */
    const struct kernel_pair *pair;
    const char *metric;
    const char *title;
    struct cell a;
    struct cell b;
    const char *a_text;
    const char *b_text;
    double ratio;
    bool explains;
    double distance; /* from no change: 0 for none, and infinite for the time */
};

static struct cell label_value(const struct table *table, const struct column *column, size_t row)
{
    (void)column;
    return cell_text(TABLE_ROW(table, struct figure_change, row)->pair->label);
}

static struct cell whole_name_value(const struct table *table, const struct column *column, size_t row)
{
    (void)column;
    return cell_text(TABLE_ROW(table, struct figure_change, row)->pair->a->kernel->group->name);
}

static struct cell explains_value(const struct table *table, const struct column *column, size_t row)
{
    (void)column;
    const struct figure_change *change = TABLE_ROW(table, struct figure_change, row);
    return isinf(change->distance) ? cell_unknown() : cell_flag(change->explains);
}

#define CHANGE(member) COLUMN_MEMBER(struct figure_change, member)

static const struct column figure_columns[] = {
    {.id = "short_name",
     .title = "Kernel",
     .flags = COLUMN_NAME | COLUMN_FLEXIBLE,
     .value = label_value,
     .help = "The kernel's name, shortened; both names where they differ"},
    {.id = "kernel",
     .title = "Name in A",
     .flags = COLUMN_NAME | COLUMN_FLEXIBLE | COLUMN_HIDDEN,
     .value = whole_name_value,
     .help = "The name as A spells it"},
    {.id = "kernel_b",
     .title = "Name in B",
     .flags = COLUMN_NAME | COLUMN_FLEXIBLE | COLUMN_HIDDEN,
     .value = counter_whole_name_value,
     .help = "The name as B spells it"},
    {.id = "figure", .title = "Figure", .flags = COLUMN_NAME, CHANGE(title), .help = "What is compared"},
    {.id = "metric",
     .title = "Key",
     .flags = COLUMN_NAME | COLUMN_HIDDEN,
     CHANGE(metric),
     .help = "Its key in the counters report"},
    {.id = "a", .title = "A", .unit = UNIT_NUMBER, .flags = COLUMN_DATA_ONLY, CHANGE(a), .help = "Its value in A"},
    {.id = "b", .title = "B", .unit = UNIT_NUMBER, .flags = COLUMN_DATA_ONLY, CHANGE(b), .help = "Its value in B"},
    {.id = "a_text", .title = "A", CHANGE(a_text), .help = "The value in A with its unit"},
    {.id = "b_text", .title = "B", CHANGE(b_text), .help = "The value in B with its unit"},
    {.id = "ratio", .title = "B ÷ A", .unit = UNIT_RATIO, .flags = COLUMN_BARE_KEY, CHANGE(ratio), .help = "B ÷ A"},
    {.id = "explains",
     .title = "Explains",
     .value = explains_value,
     .help = "Whether this figure is part of the explanation for the change in time"},
};

const struct column_set figure_change_column_set = {"compare counters", figure_columns, COUNT_OF(figure_columns)};

static const char *cell_as_text(struct arena *arena, struct cell cell, enum unit unit)
{
    struct buffer text = {.arena = arena};
    cell_append_text(&text, cell, unit, 0);
    return cell.type == CELL_UNKNOWN ? NULL : buffer_text(&text);
}

static double distance_between(struct cell a, struct cell b, enum unit unit)
{
    if (a.type == CELL_TEXT || b.type == CELL_TEXT) {
        return a.type == b.type && strcmp(a.text, b.text) == 0 ? 0 : log(CHANGE_NOISE);
    }
    /* A share that goes from 0.1% to 0.3% has hardly moved. */
    const double floor = unit == UNIT_PERCENT ? 10 : 1;
    const double ratio = (cell_number(b) + floor) / (cell_number(a) + floor);
    return ratio > 0 && ratio_passes(ratio, CHANGE_NOISE) ? fabs(log(ratio)) : 0;
}

static struct figure_change change_in_column(struct arena *arena, const struct kernel_pair *pair,
                                             const struct column *column)
{
    const enum figure figure = counter_column_figure(column);
    struct buffer key = {.arena = arena};
    column_append_key(&key, column);
    struct figure_change change = {pair->b,
                                   pair,
                                   buffer_text(&key),
                                   figure == FIGURE_COUNT ? column->title : figure_types[figure].title,
                                   counter_row_cell(pair->a, column),
                                   counter_row_cell(pair->b, column)};
    change.a_text = cell_as_text(arena, change.a, column->unit);
    change.b_text = cell_as_text(arena, change.b, column->unit);
    change.ratio = cell_number(change.b) / cell_number(change.a);
    change.explains = figure != FIGURE_COUNT && pair->explanation.cites[figure];
    change.distance =
        strcmp(column->id, "mean") == 0 ? (double)INFINITY : distance_between(change.a, change.b, column->unit);
    return change;
}

static int compare_changes(const void *first, const void *second, const void *context)
{
    (void)context;
    const struct figure_change *a = first;
    const struct figure_change *b = second;
    const bool is_time = isinf(a->distance) || isinf(b->distance);
    return a->explains != b->explains && !is_time ? COMPARE_VALUES(b->explains, a->explains)
                                                  : COMPARE_VALUES(b->distance, a->distance);
}

static struct row_look look_of_change(const struct table *table, size_t row)
{
    const struct figure_change *change = TABLE_ROW(table, struct figure_change, row);
    return (struct row_look){.tone = change->explains ? TONE_NOTICE : change->distance > 0 ? TONE_PLAIN : TONE_MUTED};
}

struct table figure_change_table_create(struct arena *arena, const struct kernel_pair *pairs, size_t count)
{
    VECTOR(struct figure_change) rows = {0};
    for (size_t index = 0; index < count; index++) {
        job_check();
        const size_t first = rows.count;
        for (size_t at = 0; at < counter_column_set.count; at++) {
            const struct column *column = &counter_column_set.columns[at];
            if (column->flags & COLUMN_NAME || strcmp(column->id, "total") == 0) {
                continue;
            }
            const struct figure_change change = change_in_column(arena, &pairs[index], column);
            const bool is_known = change.a_text || change.b_text || isinf(change.distance);
            if (is_known && (!(column->flags & COLUMN_HIDDEN) || change.distance > 0 || change.explains)) {
                VECTOR_PUSH(arena, &rows, change);
            }
        }
        sort_items(arena, rows.items + first, rows.count - first, sizeof(*rows.items), compare_changes, NULL);
    }
    struct table table = {.id = "rows",
                          .title = "Figures",
                          TABLE_OF(figure_columns, rows.items, rows.count),
                          .names_filtered = true,
                          .look = look_of_change};
    reporting_hide_column_if(arena, &table, "short_name", count == 1);
    return table;
}

struct kernel_pair kernel_pair_of(struct arena *arena, const struct counter_row *a, const struct counter_row *b)
{
    const struct kernel_change change = kernel_change_of(a->kernel, b->kernel);
    const bool same_name = strcmp(a->short_name, b->short_name) == 0;
    return (struct kernel_pair){
        b, a, same_name ? a->short_name : arena_format(arena, "%s → %s", a->short_name, b->short_name),
        change.time_ratio, explanation_of(arena, &change)};
}

static struct cell time_value(const struct table *table, const struct column *column, size_t row)
{
    const struct kernel_pair *pair = TABLE_ROW(table, struct kernel_pair, row);
    const struct counter_row *side = column->argument ? pair->b : pair->a;
    return side ? cell_real(side->kernel->figures.of[FIGURE_DURATION]) : cell_unknown();
}

#define PAIR(member) COLUMN_MEMBER(struct kernel_pair, member)

static const struct column pair_columns[] = {
    {.id = "short_name",
     .title = "Kernel",
     .flags = COLUMN_NAME | COLUMN_FLEXIBLE,
     PAIR(label),
     .help = "The kernel's name, shortened"},
    {.id = "kernel",
     .title = "Whole name",
     .flags = COLUMN_NAME | COLUMN_FLEXIBLE | COLUMN_HIDDEN,
     .value = counter_whole_name_value,
     .help = "The name as B, or the later version, spells it"},
    {.id = "a",
     .title = "Mean A",
     .unit = UNIT_NS,
     .priority = 2,
     .value = time_value,
     .help = "The mean time of a profiled launch in A, or in the previous version"},
    {.id = "b",
     .title = "Mean B",
     .unit = UNIT_NS,
     .value = time_value,
     .argument = 1,
     .help = "The mean time of a profiled launch in B, or in this version"},
    {.id = "ratio",
     .title = "Ratio",
     .unit = UNIT_RATIO,
     .flags = COLUMN_BARE_KEY,
     PAIR(ratio),
     .help = "The new mean time divided by the old"},
    {.id = "reason", .title = "Main reason", PAIR(explanation.brief), .help = "What explains most of the change"},
    {.id = "explanation",
     .title = "Explanation",
     .flags = COLUMN_FLEXIBLE | COLUMN_HIDDEN,
     PAIR(explanation.sentences),
     .help = "All reasons, with their figures"},
};

const struct column_set kernel_pair_column_set = {"counters.versions", pair_columns, COUNT_OF(pair_columns)};

static struct row_look look_of_pair(const struct table *table, size_t row)
{
    const double ratio = TABLE_ROW(table, struct kernel_pair, row)->ratio;
    const bool changed = ratio > 0 && ratio_passes(ratio, CHANGE_NOISE);
    return (struct row_look){.tone = !changed    ? TONE_PLAIN
                                     : ratio < 1 ? TONE_GOOD
                                                 : TONE_BAD,
                             .interest = changed ? fabs(log(ratio)) : 0};
}

static struct place place_of_pair(const struct table *table, size_t row, uint32_t side)
{
    const struct kernel_pair *pair = TABLE_ROW(table, struct kernel_pair, row);
    return counter_row_place(side == 0 && pair->a && pair->a->scope != pair->b->scope ? pair->a : pair->b);
}

static void describe_pair(const struct table *table, size_t row, struct buffer *lines)
{
    buffer_append_text(lines, TABLE_ROW(table, struct kernel_pair, row)->explanation.sentences);
}

static struct report *open_pair(const struct table *table, size_t row, struct arena *arena)
{
    const struct kernel_pair *pair = TABLE_ROW(table, struct kernel_pair, row);
    if (!pair->a) {
        return kernel_page(arena, pair->b);
    }
    struct report *report = report_create(arena, pair->label);
    const struct table figures = figure_change_table_create(arena, pair, 1);
    report_add_note(report, "A is %s, and B is %s.", pair->a->short_name, pair->b->short_name);
    report_add_note(report, "%s", pair->explanation.sentences);
    report_add_table(report, &figures);
    return report;
}

struct table kernel_pair_table_create(const struct kernel_pair *pairs, size_t count)
{
    return (struct table){.id = "kernels",
                          TABLE_OF(pair_columns, pairs, count),
                          .names_filtered = true,
                          .described = true,
                          .look = look_of_pair,
                          .place = place_of_pair,
                          .describe = describe_pair,
                          .open = open_pair};
}
