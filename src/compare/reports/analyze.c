/* `compare analyze`, and its summary and its ranked differences alone, for panes. */
#include "analysis/reporting.h"
#include "base/parallel.h"
#include "compare/gate.h"
#include "compare/reports/causes.h"
#include "compare/reports/heading.h"
#include "compare/reports/host.h"
#include "compare/reports/obstacles.h"
#include "measure/memory_plans.h"
#include "measure/tally.h"

#include <ctype.h>

#define NS_PER_HOUR 3.6e12

/* Its rows have different units, so it is made of text; scripts have the scalars and the summaries. */
struct overview_row {
    const char *title;
    const char *values[SIDE_COUNT];
    const char *delta;
    double ratio;
};

struct overview {
    struct report *report;
    VECTOR(struct overview_row) rows;
};

static const struct column overview_columns[] = {
    {.id = "measure",
     .title = "Measure",
     .flags = COLUMN_NAME,
     COLUMN_MEMBER(struct overview_row, title),
     .help = "What is compared"},
    {.id = "a", .title = "A", .unit = UNIT_NUMBER, COLUMN_MEMBER(struct overview_row, values[SIDE_A]), .help = "In A"},
    {.id = "b", .title = "B", .unit = UNIT_NUMBER, COLUMN_MEMBER(struct overview_row, values[SIDE_B]), .help = "In B"},
    {.id = "delta",
     .title = "B − A",
     .unit = UNIT_NUMBER,
     COLUMN_MEMBER(struct overview_row, delta),
     .help = "The difference"},
    {.id = "ratio",
     .title = "B ÷ A",
     .unit = UNIT_RATIO,
     COLUMN_MEMBER(struct overview_row, ratio),
     .help = "The ratio"},
};

static const char *in_words(struct arena *arena, struct cell cell, enum unit unit, uint32_t flags)
{
    struct buffer text = {.arena = arena};
    cell_append_text(&text, cell, unit, flags);
    return buffer_text(&text);
}

/* Gives scripts a_ID, b_ID and delta_ID, and people a row when either side is known. */
static void add_measure(struct overview *overview, const char *id, const char *title, enum unit unit, struct cell a,
                        struct cell b)
{
    struct report *report = overview->report;
    struct arena *arena = report->arena;
    struct cell delta = a.type == CELL_INTEGER && b.type == CELL_INTEGER
                            ? cell_integer(saturating_subtract(b.integer, a.integer))
                            : cell_real(cell_number(b) - cell_number(a));
    delta.estimate = a.estimate || b.estimate;
    reporting_add_for_scripts(report, arena_format(arena, "a_%s", id), unit, a);
    reporting_add_for_scripts(report, arena_format(arena, "b_%s", id), unit, b);
    reporting_add_for_scripts(report, arena_format(arena, "delta_%s", id), unit, delta);
    if (cell_number(a) > 0 || cell_number(b) > 0) {
        VECTOR_PUSH(arena, &overview->rows,
                    (struct overview_row){title,
                                          {in_words(arena, a, unit, 0), in_words(arena, b, unit, 0)},
                                          in_words(arena, delta, unit, COLUMN_SIGNED),
                                          cell_number(a) > 0 ? cell_number(b) / cell_number(a) : (double)NAN});
    }
}

static void add_integers(struct overview *overview, const char *id, const char *title, enum unit unit, int64_t a,
                         int64_t b)
{
    add_measure(overview, id, title, unit, cell_integer(a), cell_integer(b));
}

/* The price is that of one device, and a job pays for all of them. */
static void add_costs(struct overview *overview, const struct comparison *comparison, const struct headline *headline,
                      const double price[SIDE_COUNT])
{
    const bool by_step = headline_is_per_step(headline);
    struct cell costs[SIDE_COUNT];
    struct cell yields[SIDE_COUNT];
    for (uint32_t side = 0; side < SIDE_COUNT; side++) {
        const double devices = by_step || headline->basis == HEADLINE_BUSIEST_DEVICE
                                   ? fmax(1, heading_device_count(&comparison->sides[side]))
                                   : 1;
        const int64_t ns = by_step ? headline->sides[side].step_ns : headline->sides[side].ns;
        const double dollars = (double)ns / NS_PER_HOUR * price[side] * devices;
        costs[side] = cell_real(dollars > 0 ? dollars : (double)NAN);
        yields[side] = cell_real(1 / cell_number(costs[side]));
    }
    add_measure(overview, "cost", by_step ? "Cost of a step" : "Cost of the work", UNIT_DOLLARS, costs[SIDE_A],
                costs[SIDE_B]);
    add_measure(overview, "per_dollar", by_step ? "Steps for a dollar" : "Runs for a dollar", UNIT_NUMBER,
                yields[SIDE_A], yields[SIDE_B]);
    const double ratio = cell_number(yields[SIDE_B]) / cell_number(yields[SIDE_A]);
    reporting_add_for_scripts(overview->report, "performance_per_dollar", UNIT_RATIO, cell_real(ratio));
    if (isfinite(ratio)) {
        report_add_note(overview->report, "%s gives %s the performance per dollar, at %s and %s for a device hour.",
                        side_letter(ratio > 1), format_quantity(fmax(ratio, 1 / ratio), UNIT_RATIO).text,
                        format_quantity(price[SIDE_A], UNIT_DOLLARS).text,
                        format_quantity(price[SIDE_B], UNIT_DOLLARS).text);
    }
}

struct summaries {
    struct arena *arena;
    const struct side *sides;
    const struct analysis_options *options;
    const struct report *reports[SIDE_COUNT];
};

static void make_summary(void *context, size_t side)
{
    struct summaries *summaries = context;
    const struct side *sides = summaries->sides;
    struct analysis_options options = *summaries->options;
    options.peaks = peaks_given_beside(sides[side].trace, sides[!side].trace, options.peaks);
    summaries->reports[side] = summary_analysis.run(arena_create(summaries->arena), sides[side].scope, &options);
}

static void add_summaries(struct report *report, const struct comparison *comparison,
                          const struct analysis_options *options)
{
    struct summaries summaries = {report->arena, comparison->sides, options};
    parallel_run(SIDE_COUNT, make_summary, &summaries);
    report_add_report(report, "a", summaries.reports[SIDE_A])->audience = FOR_SCRIPTS;
    report_add_report(report, "b", summaries.reports[SIDE_B])->audience = FOR_SCRIPTS;
}

static void add_overview(struct report *report, const struct comparison *comparison,
                         const struct compare_options *options, const struct headline *headline,
                         const struct rate_source *rates)
{
    const struct side *a = &comparison->sides[SIDE_A];
    const struct side *b = &comparison->sides[SIDE_B];
    if (!options->only_for_people) {
        add_summaries(report, comparison, &options->analysis);
    }
    const struct tally *of_a = measure_tally(a->scope);
    const struct tally *of_b = measure_tally(b->scope);
    struct overview overview = {.report = report};
    add_integers(&overview, "step_time", "Step time", UNIT_NS, headline->sides[SIDE_A].step_ns,
                 headline->sides[SIDE_B].step_ns);
    add_integers(&overview, "span", "Total time recorded", UNIT_NS, of_a->span_ns, of_b->span_ns);
    add_integers(&overview, "device_active", "Device active time", UNIT_NS, of_a->device_active_ns,
                 of_b->device_active_ns);
    add_integers(&overview, "kernel_time", "Kernel time", UNIT_NS, a->ns, b->ns);
    add_integers(&overview, "kernel_count", "Kernel count", UNIT_COUNT, a->calls, b->calls);
    add_integers(&overview, "step_count", "Steps", UNIT_COUNT, a->step_count, b->step_count);
    add_integers(&overview, "rematerialization", "Rematerialization", UNIT_NS, split_rematerialization_ns(a),
                 split_rematerialization_ns(b));
    const struct memory_peaks peaks = memory_peaks_of(comparison);
    add_integers(&overview, "peak", peaks.on_device ? "Peak device memory" : "Peak host memory", UNIT_BYTES,
                 peaks.bytes[SIDE_A], peaks.bytes[SIDE_B]);
    add_integers(&overview, "static_peak", "Planned peak memory", UNIT_BYTES, measure_static_peak_bytes(a->trace),
                 measure_static_peak_bytes(b->trace));
    const struct rates wholes[] = {rates_of_side(rates, SIDE_A), rates_of_side(rates, SIDE_B)};
    add_measure(&overview, "flop_rate", "FLOP/s", UNIT_GFLOPS_PER_SECOND, wholes[SIDE_A].flop_rate,
                wholes[SIDE_B].flop_rate);
    add_measure(&overview, "bandwidth", "Bytes/s", UNIT_GIB_PER_SECOND, wholes[SIDE_A].bandwidth,
                wholes[SIDE_B].bandwidth);
    add_measure(&overview, "efficiency", "Share of peak", UNIT_PERCENT, wholes[SIDE_A].efficiency,
                wholes[SIDE_B].efficiency);
    if (options->cost_per_hour[SIDE_A] > 0 && options->cost_per_hour[SIDE_B] > 0) {
        add_costs(&overview, comparison, headline, options->cost_per_hour);
    }
    report_add_table(report, &(struct table){.id = "overview",
                                             .title = "Totals of both runs",
                                             TABLE_OF(overview_columns, overview.rows.items, overview.rows.count),
                                             .brief_rows = overview.rows.count,
                                             .names_filtered = true})
        ->audience = FOR_PEOPLE;
}

static void add_verdict(struct report *report, const struct comparison *comparison, const struct headline *headline)
{
    struct arena *arena = report->arena;
    reporting_add(report, "a_device", "A", UNIT_TEXT, cell_text(heading_devices(arena, &comparison->sides[SIDE_A])));
    reporting_add(report, "b_device", "B", UNIT_TEXT, cell_text(heading_devices(arena, &comparison->sides[SIDE_B])));
    const char *verdict = headline_verdict(arena, headline);
    report_add_scalar(report,
                      &(struct scalar){.id = "ratio",
                                       .unit = UNIT_RATIO,
                                       .flags = COLUMN_BARE_KEY | COLUMN_DATA_ONLY,
                                       .value = cell_estimated(cell_real(headline->ratio), headline->mix.estimated)});
    reporting_add_for_scripts(report, "ratio_basis", UNIT_TEXT, cell_text(headline_basis_name(headline)));
    reporting_add_for_scripts(report, "a", UNIT_NS, cell_integer(headline->sides[SIDE_A].ns));
    reporting_add_for_scripts(report, "b", UNIT_NS,
                              cell_estimated(cell_integer(headline->sides[SIDE_B].ns), headline->mix.estimated));
    reporting_add_for_scripts(report, "outcome", UNIT_TEXT, cell_text(outcome_name(headline->outcome)));
    reporting_add_for_scripts(report, "noise", UNIT_PERCENT, cell_real(headline->noise_percent));
    reporting_add_for_scripts(report, "obstacle", UNIT_TEXT, cell_text(headline->obstacle));
    reporting_add_for_scripts(report, "verdict", UNIT_TEXT, cell_text(verdict));
    report_add_note(report, "B ÷ A is %s by %s: %s.", format_quantity(headline->ratio, UNIT_RATIO).text,
                    headline_basis_name(headline), verdict)
        ->audience = FOR_PEOPLE;
}

/* A TPU times its ops on its own clock, and its timeline may draw them longer. */
static void add_clock_caution(struct report *report, const struct comparison *comparison, uint32_t side)
{
    const struct side *own = &comparison->sides[side];
    int64_t drawn_ns = 0;
    for (uint32_t i = 0; i < own->run_count && !own->only_totals; i++) {
        drawn_ns += scope_duration(own->scope, own->runs[i].slice);
    }
    if (!own->only_totals && fabs(percent_of(drawn_ns - own->ns, own->ns)) > 2) {
        report_add_note(report,
                        "%s's ops take %s by the device's clock, but %s on the timeline. Step time, active time and "
                        "the split by class use the timeline.",
                        side_letter(side), format_duration(own->ns).text, format_duration(drawn_ns).text);
    }
}

/* These rows and Kernels give one kernel different times where it starts before the one ahead of it has ended. */
static void add_overlap_caution(struct report *report, const struct comparison *comparison)
{
    const char *overlap = heading_overlap_in_words(report->arena, comparison);
    if (overlap) {
        report_add_note(report,
                        "Kernels overlap on a stream (%s). Only \"Kernel time\" counts that twice, as the kernels "
                        "report does; elsewhere it goes to the earlier kernel.",
                        overlap)
            ->audience = FOR_PEOPLE;
    }
}

static void add_parts(struct report *report, const struct headline *headline, const struct split *split)
{
    const int64_t delta = saturating_subtract(headline->sides[SIDE_B].ns, headline->sides[SIDE_A].ns);
    struct table table = named_totals_table(&split->parts, "Class", UNIT_NS);
    char *title = arena_format(report->arena, "%s by class (B − A = %s)", headline_basis_name(headline),
                               in_words(report->arena, cell_integer(delta), UNIT_NS, COLUMN_SIGNED));
    title[0] = (char)toupper((unsigned char)title[0]);
    table.id = "parts";
    table.title = title;
    table.brief_rows = table.row_count;
    table.names_filtered = true;
    reporting_add_for_scripts(report, "parts_basis", UNIT_TEXT,
                              cell_text(split->of_device_time ? "device time" : "kernel time"));
    reporting_add_for_scripts(report, "parts_delta", UNIT_NS, cell_integer(delta));
    report_add_table(report, &table);
}

static void add_span_parts(struct report *report, const struct split *spans)
{
    struct table table = named_totals_table(&spans->parts, "Class", UNIT_NS);
    table.id = "span_parts";
    table.names_filtered = true;
    int64_t delta = 0;
    for (size_t i = 0; i < spans->parts.list.count; i++) {
        delta = saturating_add(delta, named_total_delta(&spans->parts.list.items[i]));
    }
    reporting_add_for_scripts(report, "span_parts_delta", UNIT_NS, cell_integer(delta));
    report_add_table(report, &table)->audience = FOR_SCRIPTS;
}

static struct report_part *add_categories(struct report *report, const struct comparison *comparison)
{
    const struct named_totals categories = split_by_category(report->arena, comparison);
    struct table table = named_totals_table(&categories, "Category", UNIT_NS);
    table.id = "categories";
    table.title =
        comparison->sides[SIDE_A].step_count > 1 ? "By HLO category, over all paired steps" : "By HLO category";
    table.names_filtered = true;
    return report_add_table(report, &table);
}

static struct differences *explained_differences(struct arena *arena, const struct comparison *comparison,
                                                 const struct headline *headline, const struct rate_source *rates)
{
    struct differences *differences = differences_find(arena, comparison, headline, rates);
    differences_explain(arena, differences);
    return differences;
}

struct report *compare_analyze_report(struct arena *arena, const struct comparison *comparison,
                                      const struct compare_options *options)
{
    struct report *report = report_create(arena, "Comparison");
    const struct headline headline = headline_of(arena, comparison);
    const struct rate_source *rates = rate_source_create(arena, comparison, options);
    const struct differences *differences = explained_differences(arena, comparison, &headline, rates);
    const struct split split = split_of_headline(arena, &headline);
    const struct split spans = split_of_spans(arena, comparison);

    add_verdict(report, comparison, &headline);
    gates_add_table(report, options->gates, options->gate_count);
    reporting_add_for_scripts(report, "metric", UNIT_TEXT, cell_text(compare_metric_names[options->metric]));
    heading_add_pairing(report, comparison, NULL);
    heading_add_cautions(report, comparison, &headline);
    heading_add_ratio_caution(report, comparison, &headline, &split);
    add_clock_caution(report, comparison, SIDE_A);
    add_clock_caution(report, comparison, SIDE_B);
    add_overlap_caution(report, comparison);
    host_add_caution(report, comparison);
    rates_add_notes(report, rates);
    add_overview(report, comparison, options, &headline, rates);

    struct table table = causes_table(arena, differences, &headline, &split, &spans);
    report_add_table(report, &table);
    add_parts(report, &headline, &split);
    add_categories(report, comparison);

    table = differences_table(arena, differences, options->metric);
    table.title = "Kernels, by difference";
    table.brief_rows = 15;
    report_add_table(report, &table);
    differences_add_unpaired(report, differences);

    table = host_table(arena, comparison);
    table.id = "host";
    table.brief_rows = 8;
    report_add_table(report, &table);
    add_span_parts(report, &spans);
    return report;
}

struct report *compare_summary_report(struct arena *arena, const struct comparison *comparison,
                                      const struct compare_options *options)
{
    struct report *report = report_create(arena, "Comparison");
    const struct headline headline = headline_of(arena, comparison);
    const struct rate_source *rates = rate_source_create(arena, comparison, options);
    const struct split split = split_of_headline(arena, &headline);
    heading_add_headline(report, comparison, &headline);
    heading_add_pairing(report, comparison, &headline);
    heading_add_cautions(report, comparison, &headline);
    heading_add_ratio_caution(report, comparison, &headline, &split);

    struct table causes =
        causes_table(arena, explained_differences(arena, comparison, &headline, rates), &headline, &split, NULL);
    causes.empty_reason = comparison->row_count ? "No difference is large enough to explain." : heading_no_kernels;
    report_add_table(report, &causes)->audience = comparison->unrelated ? FOR_SCRIPTS : FOR_ALL;
    if (comparison->row_count) {
        add_parts(report, &headline, &split);
    }
    struct report_part *categories = add_categories(report, comparison);
    categories->audience = categories->table->row_count ? FOR_ALL : FOR_SCRIPTS;
    add_overview(report, comparison, options, &headline, rates);
    add_clock_caution(report, comparison, SIDE_A);
    add_clock_caution(report, comparison, SIDE_B);
    add_overlap_caution(report, comparison);
    host_add_caution(report, comparison);
    rates_add_notes(report, rates);
    return report;
}

struct report *compare_differences_report(struct arena *arena, const struct comparison *comparison,
                                          const struct compare_options *options)
{
    struct report *report = report_create(arena, "Differences");
    const struct headline headline = headline_of(arena, comparison);
    const struct rate_source *rates = rate_source_create(arena, comparison, options);
    heading_add_headline(report, comparison, &headline);
    heading_add_pairing(report, comparison, &headline);
    heading_add_cautions(report, comparison, &headline);
    add_overlap_caution(report, comparison);
    rates_add_notes(report, rates);
    const struct table table =
        differences_table(arena, explained_differences(arena, comparison, &headline, rates), options->metric);
    report_add_table(report, &table);
    return report;
}
