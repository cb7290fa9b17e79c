/* `compare align` for people: the two sides next to each other. */
#include "analysis/reporting.h"
#include "base/parallel.h"
#include "compare/reports/details.h"
#include "compare/reports/differences.h"
#include "compare/reports/heading.h"
#include "compare/reports/lines.h"

/* Where a line has nothing it is left blank, since a dash would say that something is unknown. */
static struct cell blank(void)
{
    return cell_text("");
}

static const struct line *line_at(const struct table *table, size_t row)
{
    return TABLE_ROW(table, struct line, row);
}

static const struct signature *signature_at(const struct table *table, const struct line *line, uint32_t side)
{
    return line->positions[side] == NO_INDEX ? NULL
                                             : row_signature(table->context, line->row, side, line->positions[side]);
}

static struct cell short_name_cell(const struct table *table, const struct column *column, size_t row)
{
    const char *name = line_at(table, row)->names[column->argument];
    return name ? cell_text(name) : blank();
}

static struct cell name_cell(const struct table *table, const struct column *column, size_t row)
{
    const struct signature *signature = signature_at(table, line_at(table, row), (uint32_t)column->argument);
    return signature ? cell_text(signature->name) : blank();
}

static struct cell time_cell(const struct table *table, const struct column *column, size_t row)
{
    const double ns = line_at(table, row)->ns[column->argument];
    return isnan(ns) ? blank() : cell_real(ns);
}

static struct cell rate_cell(const struct table *table, const struct column *column, size_t row)
{
    const struct line *line = line_at(table, row);
    if (!line->rates || !line->spread.most_ns[column->argument]) {
        return blank();
    }
    const struct rates *rates = &line->rates[column->argument];
    return column->unit == UNIT_PERCENT          ? rates->efficiency
           : column->unit == UNIT_GIB_PER_SECOND ? rates->bandwidth
                                                 : rates->flop_rate;
}

static struct cell mark_cell(const struct table *table, const struct column *column, size_t row)
{
    (void)column;
    return line_at(table, row)->mark ? cell_text(line_at(table, row)->mark) : blank();
}

static struct cell delta_cell(const struct table *table, const struct column *column, size_t row)
{
    (void)column;
    return line_at(table, row)->delta_ns == UNKNOWN ? blank() : cell_integer(line_at(table, row)->delta_ns);
}

static struct cell reason_cell(const struct table *table, const struct column *column, size_t row)
{
    (void)column;
    const struct line *line = line_at(table, row);
    return line->kind == LINE_REPEAT || line->kind == LINE_OUTSIDE || line->delta_ns == UNKNOWN
               ? blank()
               : cell_text(line->row->reason);
}

static struct cell class_cell(const struct table *table, const struct column *column, size_t row)
{
    (void)column;
    const struct line *line = line_at(table, row);
    return line->kind == LINE_KERNELS ? cell_text(kernel_class_name(details_class(table->context, line->row)))
                                      : cell_unknown();
}

static const struct column sequence_columns[] = {
    {.id = "short_name_a",
     .title = "A",
     .flags = COLUMN_NAME | COLUMN_FLEXIBLE,
     .value = short_name_cell,
     .argument = SIDE_A,
     .help = "What A runs"},
    {.id = "a",
     .title = "time",
     .unit = UNIT_NS,
     .value = time_cell,
     .argument = SIDE_A,
     .help = "Its time in A; under a repeat, the mean"},
    {.id = "a_flop_rate",
     .title = "FLOP/s",
     .unit = UNIT_GFLOPS_PER_SECOND,
     .flags = COLUMN_HIDDEN,
     .value = rate_cell,
     .argument = SIDE_A,
     .help = "Floating-point operations per second in A"},
    {.id = "a_bandwidth",
     .title = "bytes/s",
     .unit = UNIT_GIB_PER_SECOND,
     .flags = COLUMN_HIDDEN,
     .priority = 1,
     .value = rate_cell,
     .argument = SIDE_A,
     .help = "Bytes accessed per second in A"},
    {.id = "a_efficiency",
     .title = "of peak",
     .unit = UNIT_PERCENT,
     .flags = COLUMN_HIDDEN,
     .value = rate_cell,
     .argument = SIDE_A,
     .help = "The higher of A's shares of peak compute and bandwidth"},
    {.id = "mark",
     .title = "",
     .value = mark_cell,
     .help = "= a pair, ┐├┘ a group or fusion, < only in A, > only in B"},
    {.id = "short_name_b",
     .title = "B",
     .flags = COLUMN_NAME | COLUMN_FLEXIBLE,
     .value = short_name_cell,
     .argument = SIDE_B,
     .help = "What B runs in its place"},
    {.id = "b",
     .title = "time",
     .unit = UNIT_NS,
     .value = time_cell,
     .argument = SIDE_B,
     .help = "Its time in B; under a repeat, the mean"},
    {.id = "b_flop_rate",
     .title = "FLOP/s",
     .unit = UNIT_GFLOPS_PER_SECOND,
     .flags = COLUMN_HIDDEN,
     .value = rate_cell,
     .argument = SIDE_B,
     .help = "Floating-point operations per second in B"},
    {.id = "b_bandwidth",
     .title = "bytes/s",
     .unit = UNIT_GIB_PER_SECOND,
     .flags = COLUMN_HIDDEN,
     .priority = 1,
     .value = rate_cell,
     .argument = SIDE_B,
     .help = "Bytes accessed per second in B"},
    {.id = "b_efficiency",
     .title = "of peak",
     .unit = UNIT_PERCENT,
     .flags = COLUMN_HIDDEN,
     .value = rate_cell,
     .argument = SIDE_B,
     .help = "The higher of B's shares of peak compute and bandwidth"},
    {.id = "delta",
     .title = "sum B − A",
     .unit = UNIT_NS,
     .flags = COLUMN_SIGNED | COLUMN_BAR,
     .value = delta_cell,
     .help = "The difference over all repeats; negative if B is faster"},
    {.id = "count",
     .title = "Count",
     .unit = UNIT_COUNT,
     .flags = COLUMN_HIDDEN,
     COLUMN_MEMBER(struct line, occurrences),
     .help = "How often the line occurs"},
    {.id = "reason",
     .title = "Reason",
     .priority = 2,
     .value = reason_cell,
     .help = "Why these kernels were paired, or why one has no partner"},
    {.id = "class",
     .title = "Class",
     .flags = COLUMN_HIDDEN | COLUMN_CATEGORY,
     .value = class_cell,
     .help = "The class of the main kernel"},
    {.id = "name_a",
     .title = "Name in A",
     .flags = COLUMN_NAME | COLUMN_HIDDEN,
     .value = name_cell,
     .argument = SIDE_A,
     .help = "The full name in A"},
    {.id = "name_b",
     .title = "Name in B",
     .flags = COLUMN_NAME | COLUMN_HIDDEN,
     .value = name_cell,
     .argument = SIDE_B,
     .help = "The full name in B"},
};

const struct column_set sequence_column_set = {"compare sequence", sequence_columns, COUNT_OF(sequence_columns)};

static uint32_t parent(const struct table *table, size_t row)
{
    return line_at(table, row)->parent;
}

static struct row_look look(const struct table *table, size_t row)
{
    const struct line *line = line_at(table, row);
    if (line->kind != LINE_KERNELS) {
        return (struct row_look){.tone = line->kind != LINE_REPEAT ? TONE_MUTED : TONE_PLAIN,
                                 .starts_folded = line->kind != LINE_REPEAT};
    }
    const struct signature *a = signature_at(table, line, SIDE_A);
    const bool counts = line->delta_ns != UNKNOWN && !line->spread.noise && line->row->evidence != EVIDENCE_NO_STEP &&
                        line->row->evidence != EVIDENCE_NO_DEVICE;
    return (struct row_look){
        .has_class = true,
        .kernel_class = (a ? a : signature_at(table, line, SIDE_B))->kernel_class,
        .interest = counts ? fabs((double)line->delta_ns) : 0,
    };
}

static struct place place(const struct table *table, size_t row, uint32_t side)
{
    const struct comparison *comparison = table->context;
    const struct line *line = line_at(table, row);
    const struct side *own = &comparison->sides[side];
    if (line->positions[side] != NO_INDEX && !own->only_totals) {
        return place_of_slice(own->trace, row_run(comparison, line->row, side, line->positions[side])->slice);
    }
    const struct row *first = line->row;
    const struct row *last = first + line->row_count - 1;
    while (first < last && !first->count[side]) {
        first++;
    }
    while (first < last && !last->count[side]) {
        last--;
    }
    const struct place start = details_place(comparison, first, side);
    return first == last || !start.trace
               ? start
               : place_of_range(own->trace, range_cover(start.range, details_place(comparison, last, side).range));
}

static void describe(const struct table *table, size_t row, struct buffer *lines)
{
    const struct line *line = line_at(table, row);
    if (line->kind == LINE_REPEAT) {
        buffer_format(lines, "%s rows that repeat. Times are for one repeat; the difference is for all",
                      format_count(line->row_count).text);
    } else if (line->kind == LINE_OUTSIDE) {
        buffer_append_text(lines, "these kernels were launched before, between or after the steps");
    } else {
        details_append_reason(lines, line->row);
    }
    if (line->occurrences > 1) {
        buffer_append_char(lines, '\n');
        spread_append(lines, &line->spread, line->occurrences);
    }
}

static struct report *open_line(const struct table *table, size_t row, struct arena *arena)
{
    const struct line *line = line_at(table, row);
    return line->kind == LINE_KERNELS ? details_report(arena, table->context, line->row) : NULL;
}

/* Another metric takes the place of the times. */
static const struct column *columns_for(struct arena *arena, enum compare_metric metric)
{
    struct column *columns = reporting_copy_columns(arena, &sequence_column_set, 0);
    for (size_t i = 0; i < sequence_column_set.count && metric != METRIC_TIME; i++) {
        if (columns[i].value == time_cell) {
            columns[i].flags |= COLUMN_HIDDEN;
        } else if (columns[i].value == rate_cell &&
                   (columns[i].unit == UNIT_PERCENT) == (metric == METRIC_EFFICIENCY)) {
            columns[i].flags &= ~(uint32_t)COLUMN_HIDDEN;
        }
    }
    return columns;
}

/* The repeat that holds most of the rows, as a model's layers do; else the first line. */
static size_t main_line(const struct comparison *comparison, struct lines lines)
{
    for (size_t i = 0; i < lines.count; i++) {
        const struct line *line = &lines.items[i];
        if (line->kind == LINE_REPEAT && line->row_count * line->occurrences > comparison->row_count / 2) {
            return i;
        }
    }
    return 0;
}

struct report *compare_sequence_report(struct arena *arena, const struct comparison *comparison,
                                       const struct compare_options *options)
{
    struct report *report = report_create(arena, "Alignment");
    const struct headline headline = headline_of(arena, comparison);
    const struct rate_source *rates = rate_source_create(arena, comparison, options);
    const struct lines lines = lines_make(arena, comparison, rates);
    heading_add_headline(report, comparison, &headline);
    heading_add_pairing(report, comparison, &headline);
    heading_add_cautions(report, comparison, &headline);
    rates_add_notes(report, rates);
    report_add_table(report,
                     &(struct table){
                         .id = "rows",
                         .columns = columns_for(arena, options->metric),
                         .column_count = sequence_column_set.count,
                         .row_count = lines.count,
                         .rows = lines.items,
                         .row_size = sizeof(struct line),
                         .context = comparison,
                         .empty_reason = heading_no_kernels,
                         .names_filtered = true,
                         .parent = parent,
                         .look = look,
                         .place = place,
                         .describe = describe,
                         .open = open_line,
                     })
        ->leading_row = main_line(comparison, lines);
    return report;
}

struct listing {
    struct arena *arena;
    const struct comparison *comparison;
    const struct compare_options *options;
    struct report *report;
    const struct differences *differences;
};

static void make_half_of_listing(void *context, size_t half)
{
    struct listing *listing = context;
    if (half == 0) {
        listing->report = compare_sequence_report(listing->arena, listing->comparison, listing->options);
    } else {
        listing->differences = differences_find(arena_create(listing->arena), listing->comparison, NULL, NULL);
    }
}

struct report *compare_listing_report(struct arena *arena, const struct comparison *comparison,
                                      const struct compare_options *options)
{
    struct listing listing = {arena, comparison, options};
    parallel_run(2, make_half_of_listing, &listing);
    differences_add_unpaired(listing.report, listing.differences);
    return listing.report;
}
