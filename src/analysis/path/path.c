/* The critical path of a step, and what each thing on it is worth. */
#include "analysis/path/path_display.h"
#include "analysis/path/what_if.h"
#include "analysis/reporting.h"
#include "measure/steps.h"

#include <inttypes.h>

enum {
    CLOSE_PERCENT = 80, /* a host that needs this much of a step leaves faster kernels little to gain */
    BRIEF_PERCENT = 25, /* devices that work for less of a range are lost in its set-up and its end */
};

static void add_headline(struct report *report, const struct scope *scope, const struct critical_path *path)
{
    const struct replay_basis *basis = measure_replay_basis(scope);
    struct buffer line = {.arena = report->arena};
    buffer_format(&line, basis->of_steps ? "A step takes %s" : "No whole step is selected, so this path covers %s",
                  format_duration(path->step_ns).text);
    if (path->row_count > 0) {
        buffer_format(&line, " · %s %s the limit", path_limit_words(path->limit),
                      basis->lacks_host_waits && path->limit == PATH_HOST ? "may be" : "is");
    }
    if (basis->is_sample) {
        buffer_format(&line, " · %s of %s steps replayed", format_count(basis->step_count).text,
                      format_count(measure_steps(scope)->pace_step_count).text);
    }
    report_add_note(report, "%s", buffer_text(&line))->audience = FOR_PEOPLE;
}

static void add_hints(struct report *report, const struct scope *scope, const struct critical_path *path)
{
    const struct replay_basis *basis = measure_replay_basis(scope);
    const int64_t alone_ns = measure_path_savings(scope)->host_alone_ns;
    if (path->limit < PATH_HOST && percent_of(alone_ns, path->step_ns) >= CLOSE_PERCENT) {
        report_add_note(report, "The host is almost as slow: with no device work, it would still take ~%s.",
                        format_duration(alone_ns).text);
    }
    struct time_range working = {INT64_MAX, INT64_MIN};
    for (uint32_t device = 0; device < scope->trace->device_count; device++) {
        if (scope_has_device(scope, device) && scope->trace->devices[device].work.count > 0) {
            working = range_cover(working, scope->trace->devices[device].span);
        }
    }
    if (!basis->of_steps && range_is_all(scope->range) && range_length(working) > 0 &&
        percent_of(range_length(working), path->step_ns) < BRIEF_PERCENT) {
        report_add_note(
            report,
            "The devices are busy in only a part of this time. To see that part's path, use the range %" PRId64
            "us..%" PRId64 "us.",
            working.start / 1000, working.end / 1000 + 1);
    }
}

static struct report *run_path(struct arena *arena, const struct scope *scope, const struct analysis_options *options)
{
    (void)options;
    const struct critical_path *path = measure_critical_path(scope);
    struct report *report = report_create(arena, "Critical path");
    reporting_add_for_scripts(report, "step", UNIT_NS, cell_integer(path->step_ns));
    reporting_add_for_scripts(report, "host_alone", UNIT_NS,
                              cell_estimated(cell_integer(measure_path_savings(scope)->host_alone_ns), true));
    path_add_figures(report, scope, path, false);
    if (path->step_ns != UNKNOWN) {
        struct chart_series *bar = ARENA_NEW(arena, struct chart_series);
        *bar = path_bar(arena, NULL, path);
        add_headline(report, scope, path);
        report_add_chart(
            report,
            &(struct chart){.id = "parts", .kind = CHART_SHARES, .y_unit = UNIT_NS, .series = bar, .series_count = 1})
            ->audience = FOR_PEOPLE;
        add_hints(report, scope, path);
        path_add_doubt(report, path);
        path_add_cautions(report, scope);
    }
    const struct table table = path_table(arena, scope, path, measure_path_savings(scope));
    report_add_table(report, &table);
    if (table.row_count > 0) {
        report_add_note(report, "Critical is the share of a row's own time that lies on the path.")->audience =
            FOR_PEOPLE;
    }
    return report;
}

const struct analysis path_analysis = {
    .run = run_path, .column_sets = COLUMN_SETS(&path_column_set, &path_part_column_set, &what_if_column_set)};
