#include "analysis/findings/findings.h"

#include "analysis/findings/check_context.h"
#include "analysis/reporting.h"
#include "base/job.h"
#include "base/parallel_lists.h"
#include "store/index.h"

enum { NEARLY_ALL_PERCENT = 90 };

static finding_check *const checks[] = {
    check_stalls,          check_host_input,         check_compilation,
    check_tiny_kernels,    check_straggler,          check_exposed_communication,
    check_rank_waiting,    check_pipeline_bubbles,   check_uneven_start,
    check_copies,          check_memory_bound,       check_precision,
    check_padding,         check_elementwise_chains, check_rematerialization,
    check_memory_capacity, check_memory_growth,      check_outlier_steps,
    check_attention,       check_movements,          check_page_faults,
    check_counters,        check_logged_failure,
};

static struct cell severity_cell(const struct table *table, const struct column *column, size_t row)
{
    (void)column;
    static const char *const names[] = {[SEVERITY_LOW] = "LOW", [SEVERITY_MEDIUM] = "MEDIUM", [SEVERITY_HIGH] = "HIGH"};
    return cell_text(names[TABLE_ROW(table, struct finding, row)->severity]);
}

static struct cell impact_cell(const struct table *table, const struct column *column, size_t row)
{
    const struct check_context *check = table->context;
    const struct finding *finding = TABLE_ROW(table, struct finding, row);
    const struct cell cell = column->unit == UNIT_PERCENT ? cell_real(percent_of(finding->impact_ns, check->whole_ns))
                                                          : cell_integer(finding->impact_ns);
    return cell_estimated(cell, finding->estimate);
}

static struct cell saving_cell(const struct table *table, const struct column *column, size_t row)
{
    const struct finding *finding = TABLE_ROW(table, struct finding, row);
    if (finding->saving_ns == UNKNOWN) {
        return cell_unknown();
    }
    return cell_estimated(column->unit == UNIT_PERCENT ? cell_real(finding->weight) : cell_integer(finding->saving_ns),
                          true);
}

static const struct column columns[] = {
    {.id = "severity",
     .title = "Level",
     .value = severity_cell,
     .help = "HIGH if fixing it saves 20% or more, MEDIUM from 8%. If the saving is unknown, the share of time that it "
             "covers decides"},
    {.id = "title",
     .title = "Finding",
     .flags = COLUMN_NAME | COLUMN_FLEXIBLE,
     COLUMN_MEMBER(struct finding, title),
     .help = "What was found"},
    {.id = "impact",
     .title = "Covers",
     .unit = UNIT_NS,
     .value = impact_cell,
     .help = "The time that it covers, summed over steps and devices"},
    {.id = "share",
     .title = "Share",
     .unit = UNIT_PERCENT,
     .priority = 1,
     .value = impact_cell,
     .help = "That time as a share of the devices' time, from first work to last"},
    {.id = "saving",
     .title = "Saves",
     .unit = UNIT_NS,
     .value = saving_cell,
     .help = "The time that fixing it would save per step (in total if there are no steps), estimated by a replay"},
    {.id = "saving_share",
     .title = "Gain",
     .unit = UNIT_PERCENT,
     .priority = 1,
     .value = saving_cell,
     .help = "That saving as a share of a step, or of the time from first work to last"},
    {.id = "evidence",
     .title = "Evidence",
     .flags = COLUMN_HIDDEN | COLUMN_FLEXIBLE,
     COLUMN_MEMBER(struct finding, evidence),
     .help = "The numbers behind it"},
    {.id = "advice",
     .title = "Try",
     .flags = COLUMN_HIDDEN | COLUMN_FLEXIBLE,
     COLUMN_MEMBER(struct finding, advice),
     .help = "What to try"},
    {.id = "code",
     .title = "Code",
     .flags = COLUMN_HIDDEN,
     COLUMN_MEMBER(struct finding, code),
     .help = "A stable name for this kind of finding, for scripts"},
};

const struct column_set findings_columns = {"findings", columns, COUNT_OF(columns)};

static struct place finding_place(const struct table *table, size_t row, uint32_t side)
{
    (void)side;
    return TABLE_ROW(table, struct finding, row)->place;
}

static struct row_look finding_look(const struct table *table, size_t row)
{
    static const enum row_tone tones[] = {
        [SEVERITY_LOW] = TONE_PLAIN, [SEVERITY_MEDIUM] = TONE_NOTICE, [SEVERITY_HIGH] = TONE_BAD};
    return (struct row_look){.tone = tones[TABLE_ROW(table, struct finding, row)->severity]};
}

static void describe_finding(const struct table *table, size_t row, struct buffer *lines)
{
    const struct finding *finding = TABLE_ROW(table, struct finding, row);
    buffer_format(lines, "%s\n%s", finding->evidence, finding->advice);
}

/* What comes before the first step and after the last is start-up and shutdown, the profiler's included. A host
 * that runs ahead begins the first step while the device still does earlier work, which the step's window leaves out.
 */
static const struct scope *steady_scope(struct arena *arena, const struct scope *scope,
                                        const struct device_times *devices)
{
    const struct trace *trace = scope->trace;
    if (trace->step_count == 0 || trace->facts.timing != TIMING_RECORDED) {
        return scope;
    }
    const struct step_window *windows = measure_step_windows(trace);
    struct time_range steps = windows[0].range;
    for (uint32_t step = 1; step < trace->step_count; step++) {
        steps = range_cover(steps, windows[step].range);
    }
    steps = range_intersect(steps, scope->range);
    int64_t busy_in_steps = 0;
    for (uint32_t device = 0; device < trace->device_count; device++) {
        busy_in_steps += scope_has_device(scope, device) ? coverage_in(&trace->devices[device].busy, steps) : 0;
    }
    if (range_length(steps) == 0 || busy_in_steps < (devices->sum.span_ns - devices->sum.idle_ns) / 2) {
        return scope;
    }
    struct scope *steady = scope_copy(arena, scope);
    steady->range = steps;
    return steady;
}

static int64_t whole_time(const struct check_context *check)
{
    const struct trace *trace = check->trace;
    if (check->devices.measured_count > 0) {
        return check->devices.sum.span_ns;
    }
    if (trace->facts.timing != TIMING_RECORDED) {
        struct scope unfiltered = {.trace = trace, .range = check->scope->range};
        const bool filtered = check->scope->filter != NULL;
        return (filtered ? workloads_gather(check->arena, &unfiltered) : check->workloads).time_ns;
    }
    int64_t whole = 0;
    if (check->scope->steps) {
        for (size_t index = 0; index < check->steps->list.count; index++) {
            whole = saturating_add(whole, check->steps->list.items[index].time_ns);
        }
        return whole;
    }
    for (uint32_t rank = 0; rank < trace->rank_count; rank++) {
        if (scope_has_rank(check->scope, rank)) {
            whole = saturating_add(whole, range_length(range_intersect(trace->activity, check->scope->range)));
        }
    }
    return whole;
}

/* Says so when the findings are of much less than the time that the summary shows, or of much more than its steps. */
static const char *title_of(const struct check_context *check, const struct device_times *all)
{
    if (percent_of(check->devices.sum.span_ns, all->sum.span_ns) < NEARLY_ALL_PERCENT) {
        return arena_format(check->arena, "Findings within the steps (%s of %s)",
                            format_duration(check->devices.sum.span_ns).text, format_duration(all->sum.span_ns).text);
    }
    const bool exceeds_steps =
        check->scope == check->asked_scope && check->steps->list.count > 0 && all->measured_count > 0;
    return exceeds_steps ? "Findings in and outside the steps" : "Findings";
}

/* Two figures leave a title its room: the saving and its share, or the time covered where some finding has no other. */
static const struct column *columns_for(const struct check_context *check)
{
    bool any_saving = false;
    bool any_without = false;
    for (size_t index = 0; index < check->findings.count; index++) {
        const struct finding *finding = &check->findings.items[index];
        any_saving |= finding->saving_ns != UNKNOWN;
        any_without |= finding->saving_ns == UNKNOWN && finding->impact_ns != UNKNOWN;
    }
    struct column *shown = reporting_copy_columns(check->arena, &findings_columns, 0);
    if (any_saving) {
        reporting_column(shown, COUNT_OF(columns), "share")->flags |= COLUMN_HIDDEN;
        reporting_column(shown, COUNT_OF(columns), any_without ? "saving_share" : "impact")->flags |= COLUMN_HIDDEN;
    }
    if (any_saving && measure_saving_basis(check->asked_scope)->per_step) {
        reporting_column(shown, COUNT_OF(columns), "saving")->title = "Saves/step";
    }
    return shown;
}

static void find_gaps(void *context)
{
    struct check_context *check = context;
    check->gaps = measure_gaps(check->scope);
}

static void find_workloads(void *context)
{
    struct check_context *check = context;
    check->workloads = workloads_gather(check->arena, check->scope);
}

static void find_steps_and_setup(void *context)
{
    struct check_context *check = context;
    check->steps = measure_steps(check->asked_scope);
    check->setup = measure_setup(check->trace);
}

static void run_check(void *context, size_t index)
{
    struct check_context *own = (struct check_context *)context + index;
    job_check();
    own->scratch = arena_create(own->arena);
    checks[index](own);
    arena_destroy(own->scratch);
}

static void run_checks(struct check_context *check)
{
    struct check_context copies[COUNT_OF(checks)];
    for (size_t index = 0; index < COUNT_OF(checks); index++) {
        copies[index] = *check;
    }
    parallel_run_if_long(check->trace->slice_count, COUNT_OF(checks), run_check, copies);
    for (size_t index = 0; index < COUNT_OF(checks); index++) {
        for (size_t at = 0; at < copies[index].findings.count; at++) {
            VECTOR_PUSH(check->arena, &check->findings, copies[index].findings.items[at]);
        }
    }
}

struct table findings_table(struct arena *arena, const struct scope *scope, const struct analysis_options *options)
{
    const struct device_times *devices = measure_device_times(scope);
    struct check_context *check = ARENA_NEW(arena, struct check_context);
    *check = (struct check_context){.arena = arena,
                                    .trace = scope->trace,
                                    .asked_scope = scope,
                                    .scope = steady_scope(arena, scope, devices),
                                    .options = options};
    check->devices = *measure_device_times(check->scope);
    static parallel_task *const measures[] = {find_gaps, find_workloads, find_steps_and_setup};
    parallel_run_tasks(scope->trace->slice_count, measures, COUNT_OF(measures), check);
    check->whole_ns = whole_time(check);
    run_checks(check);
    SORT_BY(arena, check->findings.items, check->findings.count, FALLING(weight), FALLING(impact_ns));
    const bool judged = check->devices.measured_count > 0 || check->workloads.count > 0;
    return (struct table){
        .id = "findings",
        .title = title_of(check, devices),
        .columns = columns_for(check),
        .column_count = COUNT_OF(columns),
        .rows = check->findings.items,
        .row_size = sizeof(struct finding),
        .row_count = check->findings.count,
        .context = check,
        .names_filtered = true,
        .described = true,
        .empty_reason = judged ? "None. No check found a saving that is large enough to report."
                               : "None, but most checks need timed kernels or ops.",
        .look = finding_look,
        .place = finding_place,
        .describe = describe_finding,
    };
}
