/* `compare align` for scripts: every row, unfolded. */
#include "analysis/reporting.h"
#include "compare/reports/differences.h"
#include "compare/reports/heading.h"

struct alignment {
    const struct comparison *comparison;
    const uint32_t *indexes[SIDE_COUNT]; /* beside comparison->members; NULL for totals */
};

static struct cell kind_cell(const struct table *table, const struct column *column, size_t row)
{
    (void)column;
    return cell_text(row_kind_name(TABLE_ROW(table, struct row, row)->kind));
}

static struct cell indexes_cell(const struct table *table, const struct column *column, size_t index)
{
    const uint32_t *indexes = ((const struct alignment *)table->context)->indexes[column->argument];
    const struct row *row = TABLE_ROW(table, struct row, index);
    return indexes ? cell_indexes(indexes + row->first[column->argument], row->count[column->argument])
                   : cell_indexes(NULL, 0);
}

/* Full names run to kilobytes and would make the report of a large trace larger than the trace. */
static struct cell short_name_cell(const struct table *table, const struct column *column, size_t index)
{
    const struct comparison *comparison = ((const struct alignment *)table->context)->comparison;
    const struct row *row = TABLE_ROW(table, struct row, index);
    const uint32_t side = (uint32_t)column->argument;
    return cell_text(row->count[side] ? row_main_signature(comparison, row, side)->short_name : NULL);
}

static struct cell delta_cell(const struct table *table, const struct column *column, size_t index)
{
    (void)column;
    const struct row *row = TABLE_ROW(table, struct row, index);
    return cell_integer(row->ns[SIDE_B] - row->ns[SIDE_A]);
}

/* The lists are `a` and `b`, so the times cannot take those ids and have their unit in theirs. */
static const struct column alignment_columns[] = {
    {.id = "kind", .title = "Kind", .value = kind_cell, .help = "pair, group, fused, split, only_a or only_b"},
    {.id = "a",
     .title = "In A",
     .priority = 2,
     .value = indexes_cell,
     .argument = SIDE_A,
     .help = "A's kernels, by their index in the whole trace"},
    {.id = "b",
     .title = "In B",
     .priority = 2,
     .value = indexes_cell,
     .argument = SIDE_B,
     .help = "B's kernels, by their index in the whole trace"},
    {.id = "short_name_a",
     .title = "A",
     .flags = COLUMN_NAME | COLUMN_FLEXIBLE,
     .value = short_name_cell,
     .argument = SIDE_A,
     .help = "What A's main kernel does"},
    {.id = "short_name_b",
     .title = "B",
     .flags = COLUMN_NAME | COLUMN_FLEXIBLE,
     .value = short_name_cell,
     .argument = SIDE_B,
     .help = "What B's main kernel does"},
    {.id = "a_ns",
     .title = "A time",
     .unit = UNIT_NS,
     .flags = COLUMN_BARE_KEY,
     COLUMN_MEMBER(struct row, ns[SIDE_A]),
     .help = "The time of A's kernels"},
    {.id = "b_ns",
     .title = "B time",
     .unit = UNIT_NS,
     .flags = COLUMN_BARE_KEY,
     COLUMN_MEMBER(struct row, ns[SIDE_B]),
     .help = "The time of B's kernels"},
    {.id = "delta",
     .title = "B − A",
     .unit = UNIT_NS,
     .flags = COLUMN_SIGNED,
     .value = delta_cell,
     .help = "The difference; negative if B is faster"},
    {.id = "reason",
     .title = "Reason",
     .priority = 1,
     COLUMN_MEMBER(struct row, reason),
     .help = "Why these kernels were paired, or why one has no partner"},
    {.id = "confidence",
     .title = "Confidence",
     .unit = UNIT_NUMBER,
     .priority = 3,
     COLUMN_MEMBER(struct row, confidence),
     .help = "How strong that reason is, from 0.5 to 1"},
};

const struct column_set alignment_column_set = {"compare align", alignment_columns, COUNT_OF(alignment_columns)};

struct report *compare_align_report(struct arena *arena, const struct comparison *comparison,
                                    const struct compare_options *options)
{
    (void)options;
    struct alignment *alignment = ARENA_NEW(arena, struct alignment);
    alignment->comparison = comparison;
    for (uint32_t side = 0; side < SIDE_COUNT; side++) {
        const struct side *own = &comparison->sides[side];
        uint32_t *indexes = own->only_totals ? NULL : ARENA_ARRAY(arena, uint32_t, own->run_count);
        for (uint32_t i = 0; indexes && i < own->run_count; i++) {
            indexes[i] = own->runs[comparison->members[side][i]].index;
        }
        alignment->indexes[side] = indexes;
    }
    struct report *report = report_create(arena, "Alignment");
    heading_add_pairing(report, comparison, NULL);
    heading_add_cautions(report, comparison, NULL);
    report_add_table(report, &(struct table){
                                 .id = "rows",
                                 TABLE_OF(alignment_columns, comparison->rows, comparison->row_count),
                                 .context = alignment,
                                 .empty_reason = heading_no_kernels,
                                 .names_filtered = true,
                             });
    differences_add_unpaired(report, differences_find(arena, comparison, NULL, NULL));
    return report;
}
