/* Both sides by the parts of their models. It needs no kernel of one side to be paired with one of the other. */
#include "analysis/layers/layer_reports.h"
#include "base/job.h"
#include "base/sort.h"
#include "compare/reports/heading.h"

#include <stdlib.h>

/* Two runs of one program differ by about this much in their kernel time. */
#define EQUAL_WITHIN 0.02

struct part_difference {
    const char *name;
    int64_t a_ns;
    int64_t b_ns;
    int64_t delta_ns;
    double ratio;
    double share;
    enum model_part part;
    slice_id longest[SIDE_COUNT];
};

#define ROW(member) COLUMN_MEMBER(struct part_difference, member)

static const struct column difference_columns[] = {
    {.id = "part",
     .title = "Model part",
     .flags = COLUMN_NAME | COLUMN_CATEGORY,
     ROW(name),
     .help = "The part of the model"},
    {.id = "a", .title = "A", .unit = UNIT_NS, ROW(a_ns), .help = "Its kernel time in A"},
    {.id = "b", .title = "B", .unit = UNIT_NS, ROW(b_ns), .help = "Its kernel time in B"},
    {.id = "delta",
     .title = "B − A",
     .unit = UNIT_NS,
     .flags = COLUMN_SIGNED | COLUMN_BAR,
     ROW(delta_ns),
     .help = "The difference"},
    {.id = "ratio",
     .title = "B ÷ A",
     .unit = UNIT_RATIO,
     .priority = 1,
     ROW(ratio),
     .help = "Above 1 where B is slower"},
    {.id = "delta_share",
     .title = "Of the gap",
     .unit = UNIT_PERCENT,
     .priority = 2,
     ROW(share),
     .help = "Its share of the total difference; negative if it goes the other way"},
};

const struct column_set compare_layers_column_set = {"compare layers", difference_columns,
                                                     COUNT_OF(difference_columns)};

static struct row_look difference_look(const struct table *table, size_t row)
{
    const struct part_difference *own = TABLE_ROW(table, struct part_difference, row);
    struct row_look look = layer_report_look(own->part);
    look.interest = fabs((double)own->delta_ns);
    return look;
}

static struct place difference_place(const struct table *table, size_t row, uint32_t side)
{
    const struct comparison *comparison = table->context;
    return place_of_slice(comparison->sides[side].trace, TABLE_ROW(table, struct part_difference, row)->longest[side]);
}

static struct report *open_difference(const struct table *table, size_t row, struct arena *arena)
{
    const struct comparison *comparison = table->context;
    const struct part_difference *own = TABLE_ROW(table, struct part_difference, row);
    struct report *report = report_create(arena, own->name);
    for (uint32_t side = 0; side < SIDE_COUNT; side++) {
        struct table kernels =
            *report_main_table(layer_report_open(arena, comparison->sides[side].scope, own->part, NO_INDEX));
        kernels.id = side == SIDE_A ? "rows" : "rows_b";
        kernels.title = arena_format(arena, "Kernels of %s", side_letter(side));
        kernels.empty_reason = "It has no individual kernel calls in this part.";
        report_add_table(report, &kernels);
    }
    return report;
}

/* Steps and devices that the other side has none to set against are left out, as in every comparison. */
static int64_t sum_side(const struct comparison *comparison, uint32_t index, struct part_time *parts)
{
    const struct side *side = &comparison->sides[index];
    const struct model_map *map = model_map_of(side->trace);
    int64_t longest_ns[MODEL_PART_COUNT] = {0};
    int64_t total_ns = 0;
    for (uint32_t i = 0; i < side->run_count; i++) {
        job_check_every(i);
        const struct kernel_run *run = &side->runs[i];
        if (run_is_compared(comparison, side, run)) {
            const uint8_t part =
                (side->only_totals ? map->total_places[run->index] : model_place_of(map, run->slice)).part;
            parts[part].longest =
                parts[part].count++ == 0 || run->ns > longest_ns[part] ? run->slice : parts[part].longest;
            longest_ns[part] = max_i64(longest_ns[part], run->ns);
            parts[part].total_ns = saturating_add(parts[part].total_ns, run->ns);
            total_ns = saturating_add(total_ns, run->ns);
        }
    }
    return total_ns;
}

static int compare_deltas(const void *a, const void *b, const void *context)
{
    (void)context;
    return COMPARE_VALUES(llabs(((const struct part_difference *)b)->delta_ns),
                          llabs(((const struct part_difference *)a)->delta_ns));
}

static void add_side(struct report *report, const struct side *side, uint32_t index, int64_t total_ns)
{
    const struct model_map *map = model_map_of(side->trace);
    const char *prefix = index == SIDE_A ? "a" : "b";
    reporting_add_for_scripts(report, prefix, UNIT_NS, cell_integer(total_ns));
    reporting_add_for_scripts(report, arena_format(report->arena, "%s_layer_count", prefix), UNIT_COUNT,
                              cell_integer(map->layer_count ? (int64_t)map->layer_count : UNKNOWN));
    reporting_add_for_scripts(report, arena_format(report->arena, "%s_source", prefix), UNIT_TEXT,
                              cell_text(layer_source_name(map->source)));
}

static struct headline headline_of_totals(const int64_t *totals)
{
    const double ratio =
        totals[SIDE_A] > 0 && totals[SIDE_B] > 0 ? (double)totals[SIDE_B] / (double)totals[SIDE_A] : (double)NAN;
    return (struct headline){
        .basis = HEADLINE_KERNEL_TIME,
        .sides = {{.ns = totals[SIDE_A]}, {.ns = totals[SIDE_B]}},
        .ratio = ratio,
        .outcome = fabs(ratio - 1) < EQUAL_WITHIN ? OUTCOME_SAME
                   : ratio < 1                    ? OUTCOME_FASTER
                                                  : OUTCOME_SLOWER,
    };
}

static void add_verdict(struct report *report, const struct comparison *comparison, const struct part_difference *rows,
                        size_t count, const int64_t *totals)
{
    const int64_t gap_ns = totals[SIDE_B] - totals[SIDE_A];
    const struct model_map *maps[] = {model_map_of(comparison->sides[SIDE_A].trace),
                                      model_map_of(comparison->sides[SIDE_B].trace)};
    const struct part_difference *cause = rows;
    while (cause < rows + count && (cause->delta_ns > 0) != (gap_ns > 0)) {
        cause++;
    }
    const bool are_alike = (maps[SIDE_A]->source == LAYERS_UNKNOWN) == (maps[SIDE_B]->source == LAYERS_UNKNOWN);
    if (are_alike && totals[SIDE_A] > 0 && totals[SIDE_B] > 0 && cause < rows + count &&
        headline_of_totals(totals).outcome != OUTCOME_SAME) {
        report_add_note(report, "%s takes %s more kernel time. The largest cause is %s, with %s more.",
                        side_letter(gap_ns > 0 ? SIDE_B : SIDE_A), format_duration(llabs(gap_ns)).text, cause->name,
                        format_duration(llabs(cause->delta_ns)).text);
    }
    if (!are_alike) {
        report_add_note(
            report,
            "No layers were found in %s, so its GEMMs count as \"other\", and the parts of the two sides do not match.",
            side_letter(maps[SIDE_A]->source == LAYERS_UNKNOWN ? SIDE_A : SIDE_B));
    } else if (maps[SIDE_A]->source == LAYERS_UNKNOWN && count > 0) {
        report_add_note(report, "No layers were found on either side. Parts are found from kernel names alone, so "
                                "GEMMs count as \"other\".");
    } else if (maps[SIDE_A]->layer_count && maps[SIDE_B]->layer_count &&
               maps[SIDE_A]->layer_count != maps[SIDE_B]->layer_count) {
        report_add_note(report, "A has %u layers and B has %u, so they may be different models.",
                        maps[SIDE_A]->layer_count, maps[SIDE_B]->layer_count);
    }
}

/* Other reports lead with another ratio, which a reader will set beside this one. */
static void add_basis(struct report *report, const struct comparison *comparison, double kernel_ratio)
{
    const struct headline usual = headline_of(report->arena, comparison);
    const char *overlap = heading_overlap_in_words(report->arena, comparison);
    if (comparison->unrelated || !(fabs(usual.ratio / kernel_ratio - 1) >= EQUAL_WITHIN)) {
        return;
    }
    report_add_note(report, "This is summed kernel time%s. By %s%s, B ÷ A is %s.",
                    overlap ? arena_format(report->arena, ", with overlaps (%s)", overlap) : "",
                    headline_basis_name(&usual), usual.basis == HEADLINE_KERNEL_TIME ? " without overlaps" : "",
                    format_quantity(usual.ratio, UNIT_RATIO).text)
        ->audience = FOR_PEOPLE;
}

struct report *compare_layers_report(struct arena *arena, const struct comparison *comparison,
                                     const struct compare_options *options)
{
    (void)options;
    struct part_time parts[SIDE_COUNT][MODEL_PART_COUNT] = {0};
    const int64_t totals[SIDE_COUNT] = {sum_side(comparison, SIDE_A, parts[SIDE_A]),
                                        sum_side(comparison, SIDE_B, parts[SIDE_B])};
    const int64_t gap_ns = totals[SIDE_B] - totals[SIDE_A];
    VECTOR(struct part_difference) rows = {0};
    for (enum model_part part = 0; part < MODEL_PART_COUNT; part++) {
        const struct part_time *a = &parts[SIDE_A][part];
        const struct part_time *b = &parts[SIDE_B][part];
        if (a->count + b->count > 0) {
            VECTOR_PUSH(arena, &rows,
                        (struct part_difference){model_part_name(part),
                                                 a->total_ns,
                                                 b->total_ns,
                                                 b->total_ns - a->total_ns,
                                                 (double)b->total_ns / (double)a->total_ns,
                                                 100 * (double)(b->total_ns - a->total_ns) / (double)gap_ns,
                                                 part,
                                                 {a->count ? a->longest : NO_INDEX, b->count ? b->longest : NO_INDEX}});
        }
    }
    sort_items(arena, rows.items, rows.count, sizeof(*rows.items), compare_deltas, NULL);

    struct report *report = report_create(arena, "Layers");
    const struct headline headline = headline_of_totals(totals);
    heading_add_headline(report, comparison, &headline);
    for (uint32_t side = 0; side < SIDE_COUNT; side++) {
        add_side(report, &comparison->sides[side], side, totals[side]);
    }
    add_verdict(report, comparison, rows.items, rows.count, totals);
    add_basis(report, comparison, headline.ratio);
    const struct side *sides = comparison->sides;
    const uint32_t steps[] = {sides[SIDE_A].step_count - sides[SIDE_A].surplus_step_count,
                              sides[SIDE_B].step_count - sides[SIDE_B].surplus_step_count};
    if (steps[SIDE_A] && steps[SIDE_B] && steps[SIDE_A] != steps[SIDE_B]) {
        report_add_note(
            report,
            "These are %u steps of A and %u of B. Choose one of each with --filter-a step=N and --filter-b step=N.",
            steps[SIDE_A], steps[SIDE_B]);
    }
    heading_add_cautions(report, comparison, NULL);
    report_add_table(report, &(struct table){
                                 .id = "rows",
                                 TABLE_OF(difference_columns, rows.items, rows.count),
                                 .context = comparison,
                                 .empty_reason = heading_no_kernels,
                                 .names_filtered = true,
                                 .look = difference_look,
                                 .place = difference_place,
                                 .open = open_difference,
                             });
    return report;
}
