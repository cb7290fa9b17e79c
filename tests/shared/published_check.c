/* Reproduces what other tools publish for the real PyTorch traces. kernav-definitions(7) says where they differ. */
#include "analysis/analysis.h"
#include "analysis/reporting.h"
#include "formats/open.h"
#include "measure/stretches.h"
#include "store/index.h"
#include "tests/support/harness.h"
#include "tests/support/reports.h"

#include <stdlib.h>

#define FOLDER "../shared/traces/torch/"

enum field { FIELD_FILE, FIELD_FIGURE, FIELD_VALUE, FIELD_UNIT, FIELD_DEFINITION, FIELD_COUNT };

struct subject {
    struct arena *arena;
    const char *file;
    const struct scope *scope;
    const struct report *summary;
};

static double figure_of(const struct subject *subject, const char *id)
{
    return cell_number(report_find_scalar(subject->summary, id));
}

static const struct table *kernels_by(const struct subject *subject, const char *grouping)
{
    return report_main_table(
        kernels_analysis.run(subject->arena, subject->scope, &(struct analysis_options){.group_by = grouping}));
}

static double kernel_time_of_op(const struct subject *subject, const char *op)
{
    const struct table *table = kernels_by(subject, "op");
    for (size_t row = 0; row < table->row_count; row++) {
        if (strcmp(reporting_cell(table, "name", row).text, op) == 0) {
            return cell_number(reporting_cell(table, "total", row));
        }
    }
    return NAN;
}

/* Of all slices of a kind, or of those that `op` launched. */
static double time_of_kind(const struct trace *trace, enum slice_kind kind, const char *op)
{
    double total = 0;
    for (slice_id slice = 0; slice < trace->slice_count; slice++) {
        if (slice_kind(trace, slice) == kind &&
            (!op || strcmp(trace_text(trace, slice_op_name(trace, slice)), op) == 0)) {
            total += (double)slice_duration(trace, slice);
        }
    }
    return total;
}

static double compute_rounded_inward(const struct subject *subject)
{
    const struct trace *trace = subject->scope->trace;
    struct stretches compute = {.arena = subject->arena};
    for (size_t index = 0; index < trace->kernels.count; index++) {
        const struct time_range range = slice_range(trace, trace->kernels.items[index]);
        stretches_add(&compute, (struct time_range){(trace->origin_ns + range.start + 999) / 1000,
                                                    (trace->origin_ns + range.end) / 1000});
    }
    const struct coverage microseconds = stretches_finish(&compute);
    return 1000 * (double)coverage_in(&microseconds, RANGE_ALL);
}

/* In nanoseconds, or a count or percentage; NAN for a figure that this check does not know. */
static double our_figure(const struct subject *subject, char *const *fields)
{
    static const char *const same[][2] = {
        {"total_time", "device_span"},  {"kernel_time", "device_span"},        {"idle_time", "idle"},
        {"compute_time", "compute"},    {"comp_comm_overlap_pctg", "overlap"}, {"kernel count", "kernel_count"},
        {"kernel time", "kernel_time"},
    };
    const struct trace *trace = subject->scope->trace;
    const struct bytes figure = bytes_of(fields[FIELD_FIGURE]);
    for (size_t index = 0; index < COUNT_OF(same); index++) {
        if (bytes_is(figure, same[index][0])) {
            return figure_of(subject, same[index][1]);
        }
    }
    if (bytes_is(figure, "busy_time")) {
        const bool without_fills = strstr(fields[FIELD_DEFINITION], "leaves out");
        return figure_of(subject, "device_active") - (without_fills ? time_of_kind(trace, KIND_FILL, NULL) : 0);
    }
    if (bytes_is(figure, "computation_time")) {
        return figure_of(subject, "compute") + time_of_kind(trace, KIND_FILL, NULL);
    }
    if (bytes_is(figure, "non_compute_time")) {
        return figure_of(subject, "exposed_communication") + figure_of(subject, "copy");
    }
    if (bytes_is(figure, "distinct kernel names")) {
        return (double)kernels_by(subject, "name")->row_count;
    }
    if (bytes_is(figure, "COMPUTATION sum")) {
        return compute_rounded_inward(subject);
    }
    const char *op = strrchr(figure.data, ' ');
    if (bytes_starts_with(figure, "kernel time of op ")) {
        return kernel_time_of_op(subject, op + 1);
    }
    if (bytes_starts_with(figure, "device self time of op ")) {
        return kernel_time_of_op(subject, op + 1) + time_of_kind(trace, KIND_COPY, op + 1) +
               time_of_kind(trace, KIND_FILL, op + 1);
    }
    return NAN;
}

/* The tolerances are those that the list states. */
static bool agrees(const struct subject *subject, char *const *fields)
{
    const char *unit = fields[FIELD_UNIT];
    const bool milliseconds = strcmp(unit, "ms") == 0;
    const double scale = milliseconds ? 1e6 : strcmp(unit, "us") == 0 ? 1e3 : 1;
    const double tolerance = milliseconds ? 0.0001 : strcmp(unit, "%") == 0 ? 0.005 : 0.01;
    const double ours = our_figure(subject, fields) / scale;
    if (fabs(ours - strtod(fields[FIELD_VALUE], NULL)) <= tolerance) {
        return true;
    }
    print_error("%s, %s: published %s %s, ours %f\n", subject->file, fields[FIELD_FIGURE], fields[FIELD_VALUE], unit,
                ours);
    return false;
}

static struct subject open_subject(struct arena *parent, const char *file)
{
    struct arena *arena = arena_create(parent);
    const struct trace *trace = open_trace(arena, arena_format(arena, FOLDER "%s", file), &(struct open_options){0});
    const struct scope *scope = scope_create(arena, trace, NULL, RANGE_ALL);
    return (struct subject){arena, file, scope, summary_analysis.run(arena, scope, &(struct analysis_options){0})};
}

static void published_figures_are_reproduced(struct arena *arena)
{
    char *text = arena_copy(arena, harness_read_file(arena, FOLDER "published.tsv"));
    struct subject subject = {.file = ""};
    int checked = 0;
    int wrong = 0;
    strsep(&text, "\n");
    for (char *line = strsep(&text, "\n"); line && *line; line = strsep(&text, "\n")) {
        char *fields[FIELD_COUNT];
        for (size_t field = 0; field < FIELD_COUNT; field++) {
            fields[field] = strsep(&line, "\t");
            assert_non_null(fields[field]);
        }
        if (strcmp(subject.file, fields[FIELD_FILE]) != 0) {
            arena_destroy(subject.arena);
            subject = open_subject(arena, fields[FIELD_FILE]);
        }
        checked++;
        wrong += !agrees(&subject, fields);
    }
    assert_true(checked > 0);
    assert_int_equal(wrong, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {TEST(published_figures_are_reproduced)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
