#include "compare/reports/named_totals.h"

#include "analysis/reporting.h"
#include "base/sort.h"
#include "compare/reports/details.h"

struct named_total *named_totals_find(struct named_totals *totals, text_key key, const char *name)
{
    const uint32_t index = map_get_or_put(&totals->indexes, key, (uint32_t)totals->list.count);
    if (index == totals->list.count) {
        VECTOR_PUSH(totals->indexes.arena, &totals->list, (struct named_total){.name = name});
    }
    return &totals->list.items[index];
}

void named_totals_add(struct named_totals *totals, const char *name, uint32_t side, int64_t value, int64_t count)
{
    struct named_total *total = named_totals_find(totals, key_of(bytes_of(name)), name);
    total->values[side] = saturating_add(total->values[side], value);
    total->counts[side] = saturating_add(total->counts[side], count);
}

static int by_falling_difference(const void *first, const void *second, const void *context)
{
    (void)context;
    const struct named_total *a = first;
    const struct named_total *b = second;
    const int order = COMPARE_VALUES(fabs((double)named_total_delta(b)), fabs((double)named_total_delta(a)));
    return order ? order : COMPARE_VALUES(b->values[SIDE_A], a->values[SIDE_A]);
}

void named_totals_rank(struct named_totals *totals)
{
    sort_items(totals->indexes.arena, totals->list.items, totals->list.count, sizeof(struct named_total),
               by_falling_difference, NULL);
    map_release(&totals->indexes);
}

static struct cell delta_cell(const struct table *table, const struct column *column, size_t row)
{
    (void)column;
    return cell_integer(named_total_delta(TABLE_ROW(table, struct named_total, row)));
}

static struct cell change_cell(const struct table *table, const struct column *column, size_t row)
{
    (void)column;
    const struct named_total *total = TABLE_ROW(table, struct named_total, row);
    return cell_real(percent_of(named_total_delta(total), total->values[SIDE_A]));
}

/* A total that neither side counts, such as idle time, has no count. */
static struct cell count_cell(const struct table *table, const struct column *column, size_t row)
{
    const int64_t *counts = TABLE_ROW(table, struct named_total, row)->counts;
    return counts[SIDE_A] || counts[SIDE_B] ? cell_integer(counts[column->argument]) : cell_unknown();
}

static const struct column named_total_columns[] = {
    {.id = "name",
     .title = "Name",
     .flags = COLUMN_NAME | COLUMN_FLEXIBLE,
     COLUMN_MEMBER(struct named_total, name),
     .help = "What is compared"},
    {.id = "a_count",
     .title = "A count",
     .unit = UNIT_COUNT,
     .flags = COLUMN_HIDDEN,
     .value = count_cell,
     .argument = SIDE_A,
     .help = "Calls or blocks in A"},
    {.id = "b_count",
     .title = "B count",
     .unit = UNIT_COUNT,
     .flags = COLUMN_HIDDEN,
     .value = count_cell,
     .argument = SIDE_B,
     .help = "Calls or blocks in B"},
    {.id = "a",
     .title = "A",
     .unit = UNIT_NS,
     COLUMN_MEMBER(struct named_total, values[SIDE_A]),
     .help = "The amount in A"},
    {.id = "b",
     .title = "B",
     .unit = UNIT_NS,
     COLUMN_MEMBER(struct named_total, values[SIDE_B]),
     .help = "The amount in B"},
    {.id = "delta",
     .title = "B − A",
     .unit = UNIT_NS,
     .flags = COLUMN_SIGNED | COLUMN_BAR,
     .value = delta_cell,
     .help = "The difference"},
    {.id = "change",
     .title = "Change",
     .unit = UNIT_PERCENT,
     .flags = COLUMN_SIGNED,
     .priority = 1,
     .value = change_cell,
     .help = "The difference as a share of A's amount"},
};

const struct column_set named_total_column_set = {"compare amounts", named_total_columns,
                                                  COUNT_OF(named_total_columns)};

static struct row_look look(const struct table *table, size_t row)
{
    const struct named_total *total = TABLE_ROW(table, struct named_total, row);
    return (struct row_look){.tone = details_tone(total->values[SIDE_A], total->values[SIDE_B], false),
                             .interest = fabs((double)named_total_delta(total))};
}

static void describe(const struct table *table, size_t row, struct buffer *lines)
{
    const struct named_total *total = TABLE_ROW(table, struct named_total, row);
    buffer_append_text(lines, total->name);
    if (total->counts[SIDE_A] || total->counts[SIDE_B]) {
        buffer_format(lines, "\ncount: %s in A, %s in B", format_count(total->counts[SIDE_A]).text,
                      format_count(total->counts[SIDE_B]).text);
    }
}

struct table named_totals_table(const struct named_totals *totals, const char *heading, enum unit unit)
{
    struct column *columns = reporting_copy_columns(totals->indexes.arena, &named_total_column_set, 0);
    columns[0].title = heading;
    for (size_t i = 0; i < named_total_column_set.count; i++) {
        columns[i].unit = columns[i].unit == UNIT_NS ? unit : columns[i].unit;
    }
    return (struct table){
        .columns = columns,
        .column_count = named_total_column_set.count,
        .row_count = totals->list.count,
        .rows = totals->list.items,
        .row_size = sizeof(struct named_total),
        .look = look,
        .describe = describe,
    };
}
