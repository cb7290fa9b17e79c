/* The first screen: where the time went, the steps, the findings and the top kernels. */
#include "analysis/counters/kernel_page.h"
#include "analysis/findings/findings.h"
#include "analysis/kernels/kernel_table.h"
#include "analysis/overview/top_kernels.h"
#include "analysis/reporting.h"
#include "base/parallel_lists.h"
#include "base/text.h"
#include "measure/host_time.h"
#include "measure/memory_plans.h"
#include "measure/run_rates.h"
#include "measure/setup.h"
#include "measure/tally.h"

enum { FEW_KERNELS = 8, DEVICE_NAME_WIDTH = 32 };

/* Below this, ops of unknown cost change the rates of a run by less than their own error. */
enum { NOTABLE_UNCOSTED_PERCENT = 5 };

struct summary {
    struct report *report;
    const struct scope *scope;
    const struct analysis_options *options;
    struct table findings;
    struct kernel_groups *kernels;
    struct tally tally;
    struct device_times devices;
    const struct step_times *steps;
    int64_t compilation_ns;
    int64_t static_peak_bytes;
};

struct device_row {
    const char *label;
    int64_t rank;
    const char *name;
    int64_t active_ns;
    struct breakdown parts;
    struct place place;
};

static const struct column device_columns[] = {
    {.id = "rank",
     .title = "Rank",
     .unit = UNIT_ID,
     .flags = COLUMN_HIDDEN,
     COLUMN_MEMBER(struct device_row, rank),
     .help = "The device's rank"},
    {.id = "device", .title = "Device", COLUMN_MEMBER(struct device_row, label), .help = "Its kind and number"},
    {.id = "name",
     .title = "Name",
     .flags = COLUMN_FLEXIBLE,
     .priority = 6,
     COLUMN_MEMBER(struct device_row, name),
     .help = "Its model"},
    {.id = "span",
     .title = "Span",
     .unit = UNIT_NS,
     .priority = 1,
     COLUMN_MEMBER(struct device_row, parts.span_ns),
     .help = "The time from the start of its first work to the end of its last"},
    {.id = "active",
     .title = "Busy",
     .unit = UNIT_NS,
     .priority = 4,
     COLUMN_MEMBER(struct device_row, active_ns),
     .help = "Time in which it ran anything"},
    BREAKDOWN_COLUMNS(struct device_row),
};

static const struct column warning_columns[] = {
    {.id = "code",
     .title = "Code",
     .flags = COLUMN_HIDDEN,
     COLUMN_MEMBER(struct warning, code),
     .help = "A stable name for this kind of warning, for scripts"},
    {.id = "count",
     .title = "Times",
     .unit = UNIT_COUNT,
     COLUMN_MEMBER(struct warning, count),
     .help = "How often it happened"},
    {.id = "message",
     .title = "Warning",
     .flags = COLUMN_FLEXIBLE | COLUMN_SENTENCE,
     COLUMN_MEMBER(struct warning, message),
     .help = "What happened the first time"},
};

static const struct column_set summary_device_columns = {"devices", device_columns, COUNT_OF(device_columns)};
static const struct column_set summary_warning_columns = {"warnings", warning_columns, COUNT_OF(warning_columns)};

static void add_figures(const struct summary *summary)
{
    const struct trace *trace = summary->scope->trace;
    const struct tally *tally = &summary->tally;
    const bool measured = tally->device_active_ns != UNKNOWN;
    const struct breakdown sum = measured ? summary->devices.sum : BREAKDOWN_UNKNOWN;
    const struct {
        const char *id;
        enum unit unit;
        int64_t value;
    } figures[] = {
        {"span", UNIT_NS, tally->span_ns},
        {"rank_count", UNIT_COUNT, trace_chosen_rank_count(trace)},
        {"world_size", UNIT_COUNT, trace->facts.world_size},
        {"slice_count", UNIT_COUNT, tally->slice_count},
        {"annotation_count", UNIT_COUNT, tally->annotation_count},
        {"kernel_count", UNIT_COUNT, tally->kernel_count},
        {"kernel_time", UNIT_NS, tally->kernel_time_ns},
        {"memcpy_count", UNIT_COUNT, tally->memcpy_count},
        {"memset_count", UNIT_COUNT, tally->memset_count},
        {"device_active", UNIT_NS, tally->device_active_ns},
        {"device_span", UNIT_NS, sum.span_ns},
        {"compute", UNIT_NS, sum.compute_ns},
        {"exposed_communication", UNIT_NS, sum.exposed_communication_ns},
        {"copy", UNIT_NS, sum.copy_ns},
        {"idle", UNIT_NS, sum.idle_ns},
        {"communication", UNIT_NS, sum.communication_ns},
        {"compilation", UNIT_NS, summary->compilation_ns},
        {"step_count", UNIT_COUNT, tally->step_count},
        {"step", UNIT_NS, summary->steps->pace_ns},
        {"median_step_extent", UNIT_NS, summary->steps->median_extent_ns},
        {"median_step", UNIT_NS, summary->steps->median_ns},
        {"hlo_op_count", UNIT_COUNT, tally->hlo_op_count},
        {"hlo_occurrences", UNIT_COUNT, tally->hlo_occurrences},
        {"hlo_self", UNIT_NS, tally->hlo_self_ns},
        {"peak", UNIT_BYTES, tally->peak_bytes},
        {"device_peak", UNIT_BYTES, tally->device_peak_bytes},
        {"static_peak", UNIT_BYTES, summary->static_peak_bytes},
    };
    struct report *report = summary->report;
    reporting_add_for_scripts(report, "format", UNIT_TEXT, cell_text(trace->facts.format));
    for (size_t index = 0; index < COUNT_OF(figures); index++) {
        reporting_add_for_scripts(report, figures[index].id, figures[index].unit, cell_integer(figures[index].value));
    }
    reporting_add_for_scripts(report, "overlap", UNIT_PERCENT,
                              measured ? cell_real(breakdown_overlap_percent(&sum)) : cell_unknown());
    reporting_add_for_scripts(report, "step_source", UNIT_TEXT,
                              cell_text(trace->step_count ? step_source_name(trace->step_source) : NULL));
}

static void append_item(struct buffer *line, const char *before, const char *value, const char *after)
{
    reporting_separate(line);
    buffer_format(line, "%s%s%s", before, value, after);
}

static void append_hardware(struct buffer *line, const struct trace *trace)
{
    if (trace->device_count > 0 && trace->devices[0].name) {
        text_append_fitted(line, strings_bytes(trace->strings, trace->devices[0].name), DEVICE_NAME_WIDTH);
    }
    if (trace->facts.world_size > 1) {
        append_item(line, "", format_count(trace_chosen_rank_count(trace)).text, " of ");
        buffer_format(line, "%s ranks", format_count(trace->facts.world_size).text);
    } else if (trace_chosen_rank_count(trace) > 1) {
        append_item(line, "", format_count(trace_chosen_rank_count(trace)).text, " ranks");
    }
}

/* What the scope holds, in one line. */
static void add_headline(const struct summary *summary)
{
    const struct trace *trace = summary->scope->trace;
    const struct tally *tally = &summary->tally;
    struct buffer line = {.arena = summary->report->arena};
    append_hardware(&line, trace);
    if (tally->span_ns != UNKNOWN) {
        append_item(&line, "", format_duration(tally->span_ns).text, "");
    }
    if (trace->basis == BASIS_GPU_KERNELS && tally->kernel_count != UNKNOWN) {
        append_item(&line, "", reporting_counted(line.arena, tally->kernel_count, "kernel"), "");
    } else if (trace->basis == BASIS_HLO_OPS) {
        append_item(&line, "", reporting_counted(line.arena, tally->hlo_op_count, "HLO op"), "");
    } else if (tally->slice_count > 0) {
        append_item(&line, "", reporting_counted(line.arena, tally->slice_count, "slice"), "");
    }
    if (summary->compilation_ns > 0) {
        append_item(&line, "compiling ", format_duration(summary->compilation_ns).text, "");
    }
    if (tally->device_peak_bytes != UNKNOWN) {
        append_item(&line, "peak memory ", format_size(tally->device_peak_bytes).text, "");
    } else if (tally->peak_bytes != UNKNOWN) {
        append_item(&line, "peak host memory ", format_size(tally->peak_bytes).text, "");
    } else if (summary->static_peak_bytes != UNKNOWN) {
        append_item(&line, "planned peak memory ", format_size(summary->static_peak_bytes).text, "");
    }
    if (line.size > 0) {
        report_add_note(summary->report, "%s", buffer_text(&line))->audience = FOR_PEOPLE;
    }
}

static void append_rate(struct buffer *line, const char *label, struct run_rate rate, enum unit unit, bool estimated)
{
    if (isnan(rate.rate)) {
        return;
    }
    reporting_describe_cell(line, label, cell_estimated(cell_real(rate.rate), estimated), unit, "");
    if (!isnan(rate.percent_of_peak)) {
        buffer_format(line, " (%s of peak)", format_percent(rate.percent_of_peak).text);
    }
}

/* For XLA programs, whose ops have costs. */
static void add_run_rates(const struct summary *summary, struct given_peaks peaks)
{
    struct report *report = summary->report;
    const struct run_rates rates = measure_run_rates(report->arena, summary->scope, peaks);
    const struct {
        const char *id;
        enum unit unit;
        double value;
    } figures[] = {
        {"flop_rate", UNIT_GFLOPS_PER_SECOND, rates.flops.rate},
        {"flop_utilization", UNIT_PERCENT, rates.flops.percent_of_peak},
        {"hbm_bandwidth", UNIT_GIB_PER_SECOND, rates.hbm.rate},
        {"hbm_utilization", UNIT_PERCENT, rates.hbm.percent_of_peak},
        {"uncosted", UNIT_PERCENT, rates.flops.uncosted_percent},
    };
    for (size_t i = 0; i < COUNT_OF(figures); i++) {
        reporting_add_for_scripts(report, figures[i].id, figures[i].unit,
                                  cell_estimated(cell_real(figures[i].value), rates.estimated));
    }
    struct buffer line = {.arena = report->arena};
    const bool lacks_costs = rates.flops.uncosted_percent >= NOTABLE_UNCOSTED_PERCENT;
    append_rate(&line, lacks_costs ? "at least " : "", rates.flops, UNIT_GFLOPS_PER_SECOND, rates.estimated);
    append_rate(&line, "HBM ", rates.hbm, UNIT_GIB_PER_SECOND, rates.estimated);
    if (lacks_costs) {
        append_item(&line, "", format_percent(rates.flops.uncosted_percent).text, " of op time has unknown FLOPs");
    }
    if (line.size > 0) {
        report_add_note(report, "%s", buffer_text(&line))->audience = FOR_PEOPLE;
    }
}

static const char *time_caption(struct arena *arena, const struct device_times *devices)
{
    const struct breakdown *sum = &devices->sum;
    struct buffer line = {.arena = arena};
    buffer_format(&line, "busy %s of %s%s", format_duration(sum->span_ns - sum->idle_ns).text,
                  format_duration(sum->span_ns).text, devices->measured_count > 1 ? " in all" : "");
    if (!isnan(breakdown_overlap_percent(sum))) {
        append_item(&line, "", format_percent(breakdown_overlap_percent(sum)).text, " of communication overlapped");
    }
    return buffer_text(&line);
}

static void add_time_chart(const struct summary *summary)
{
    struct arena *arena = summary->report->arena;
    const struct trace *trace = summary->scope->trace;
    uint32_t first = 0;
    while (summary->devices.items[first].windows.count == 0) {
        first++;
    }
    static const char *const kinds[] = {
        [DEVICE_GPU] = "GPU", [DEVICE_TPU] = "TPU", [DEVICE_CPU] = "CPU", [DEVICE_OTHER] = "Chip"};
    const char *kind = kinds[trace->devices[first].kind];
    const uint32_t count = summary->devices.measured_count;
    struct chart_series *bar = ARENA_NEW(arena, struct chart_series);
    *bar = breakdown_bar(arena, NULL, &summary->devices.sum);
    const struct chart chart = {
        .id = "device_time",
        .caption = time_caption(arena, &summary->devices),
        .title = count == 1 ? arena_format(arena, "%s time", kind)
                            : arena_format(arena, "%s %ss", format_count(count).text, kind),
        .kind = CHART_SHARES,
        .y_unit = UNIT_NS,
        .series = bar,
        .series_count = 1,
    };
    report_add_chart(summary->report, &chart)->audience = FOR_PEOPLE;
}

/* A kernel that keeps a unit near its peak wastes nothing that a finding could name, yet may need less work. */
static void add_top_kernel_bound(struct report *report, const struct scope *scope)
{
    const struct counted_kernels *kernels = measure_counters(scope);
    if (kernels->count == 0) {
        return;
    }
    const bool is_top = kernels->items[0].group == kernels->groups->items;
    const char *text = arena_format(report->arena, "%s\nkernav counters tells what bounds each kernel, and why.",
                                    kernel_page_top_verdict(report->arena, kernels));
    report_add_text(report, "top_kernel_bound",
                    is_top ? "What bounds the top kernel" : "What bounds the top kernel that has counters", text)
        ->audience = FOR_PEOPLE;
}

/* For a file that holds nothing else. */
static void add_memory(struct report *report, const struct scope *scope)
{
    struct table memory = *report_main_table(
        memory_analysis.run(report->arena, scope, ARENA_NEW(report->arena, struct analysis_options)));
    memory.id = "memory";
    memory.title = "Memory";
    if (memory.row_count > 0) {
        report_add_table(report, &memory)->audience = FOR_PEOPLE;
    }
}

static struct place device_place(const struct table *table, size_t row, uint32_t side)
{
    (void)side;
    return TABLE_ROW(table, struct device_row, row)->place;
}

static void describe_device(const struct table *table, size_t row, struct buffer *lines)
{
    breakdown_append_shares(lines, &TABLE_ROW(table, struct device_row, row)->parts);
}

static void add_devices(const struct summary *summary)
{
    const struct trace *trace = summary->scope->trace;
    const bool timed = trace->facts.timing == TIMING_RECORDED;
    struct device_row *rows = ARENA_ARRAY(summary->report->arena, struct device_row, trace->device_count);
    size_t count = 0;
    for (uint32_t index = 0; index < trace->device_count; index++) {
        const struct device *device = &trace->devices[index];
        const struct breakdown *parts = &summary->devices.items[index].parts;
        if (!scope_has_device(summary->scope, index)) {
            continue;
        }
        rows[count] = (struct device_row){
            .label = device->label,
            .rank = reporting_rank_number(trace, device->rank),
            .name = trace_known_text(trace, device->name),
            .active_ns = timed ? parts->span_ns - parts->idle_ns : UNKNOWN,
            .parts = timed ? *parts : BREAKDOWN_UNKNOWN,
            .place = place_of_range(trace, device->span),
        };
        rows[count].place.rank = device->rank;
        rows[count++].place.device = index;
    }
    const struct table table = {
        .id = "devices",
        .title = "Devices",
        TABLE_OF(device_columns, rows, count),
        .names_filtered = true,
        .place = device_place,
        .describe = describe_device,
    };
    report_add_table(summary->report, &table)->audience = summary->devices.measured_count > 1 ? FOR_ALL : FOR_SCRIPTS;
}

static void describe_warning(const struct table *table, size_t row, struct buffer *lines)
{
    buffer_append_text(lines, TABLE_ROW(table, struct warning, row)->message);
}

static struct row_look warning_look(const struct table *table, size_t row)
{
    (void)table;
    (void)row;
    return (struct row_look){.tone = TONE_NOTICE};
}

static void add_warnings(struct report *report, const struct trace *trace)
{
    const struct table table = {
        .id = "warnings",
        .title = "Warnings",
        TABLE_OF(warning_columns, trace->warnings, trace->warning_count),
        .names_filtered = true,
        .look = warning_look,
        .describe = describe_warning,
    };
    report_add_table(report, &table)->audience = trace->warning_count > 0 ? FOR_ALL : FOR_SCRIPTS;
}

static void find_findings(void *context)
{
    struct summary *summary = context;
    summary->findings = findings_table(summary->report->arena, summary->scope, summary->options);
}

static void group_kernels(void *context)
{
    struct summary *summary = context;
    summary->kernels = kernel_groups_of_scope(summary->report->arena, summary->scope, KERNELS_BY_NAME);
}

static void measure_host(void *context)
{
    struct summary *summary = context;
    const struct trace *trace = summary->scope->trace;
    measure_host_times(trace); /* the findings will need it */
    summary->compilation_ns =
        trace->facts.timing == TIMING_RECORDED ? host_compilation_ns(summary->report->arena, summary->scope) : UNKNOWN;
}

static void measure_pace(void *context)
{
    struct summary *summary = context;
    summary->steps = measure_steps(summary->scope);
    measure_setup(summary->scope->trace); /* likewise */
}

static void measure_totals(void *context)
{
    struct summary *summary = context;
    summary->tally = *measure_tally(summary->scope);
    summary->devices = *measure_device_times(summary->scope);
    summary->static_peak_bytes = measure_static_peak_bytes(summary->scope->trace);
}

static struct report *run_summary(struct arena *arena, const struct scope *scope,
                                  const struct analysis_options *options)
{
    const struct trace *trace = scope->trace;
    struct report *report = report_create(arena, "Summary");
    struct summary summary = {.report = report, .scope = scope, .options = options};
    /* Grouping goes first, so that its work space is gone before the findings need the most. */
    static parallel_task *const tasks[] = {group_kernels, measure_host, find_findings, measure_pace, measure_totals};
    parallel_run_tasks(trace->slice_count, tasks, COUNT_OF(tasks), &summary);
    struct kernel_groups *kernels = summary.kernels;

    add_figures(&summary);
    add_headline(&summary);
    add_run_rates(&summary, options->peaks);
    if (summary.devices.measured_count > 0) {
        add_time_chart(&summary);
    } else {
        report_add_note(report, "%s", breakdown_empty_reason(scope))->audience = FOR_PEOPLE;
        top_kernels_add_class_chart(report, kernels);
    }
    if (summary.steps->list.count > 0) {
        const struct chart chart = step_times_chart(arena, summary.steps, false);
        report_add_chart(report, &chart)->audience = FOR_PEOPLE;
    }
    report_add_table(report, &summary.findings);
    add_top_kernel_bound(report, scope);
    struct table top = top_kernels_table(arena, kernels);
    if (summary.devices.measured_count > 0 && kernels->count > FEW_KERNELS) {
        top.title = top_kernels_title_with_classes(arena, top.title, kernels);
    }
    report_add_table(report, &top)->audience = trace->basis == BASIS_NONE ? FOR_SCRIPTS : FOR_ALL;
    if (trace->basis == BASIS_NONE) {
        add_memory(report, scope);
    }
    add_devices(&summary);
    add_warnings(report, trace);
    return report;
}

const struct analysis summary_analysis = {
    .run = run_summary,
    .column_sets = COLUMN_SETS(&summary_device_columns, &summary_warning_columns, &findings_columns)};
