/* Each step's time and where it went. */
#include "analysis/overview/step_display.h"
#include "analysis/reporting.h"

enum step_field {
    FIELD_NUMBER,
    FIELD_RANK,
    FIELD_NAME,
    FIELD_PHASE,
    FIELD_BATCH,
    FIELD_START,
    FIELD_AGAINST_MEDIAN,
    FIELD_BETWEEN,
    FIELD_PAUSE,
    FIELD_LATENCY,
    FIELD_EXTENT,
    FIELD_WINDOW_START,
    FIELD_TOKENS,
    FIELD_HOST_TIME,
    FIELD_DEVICE_TIME,
    FIELD_WORK_COUNT,
    FIELD_INFERRED,
    FIELD_REMARK,
};

struct share_row {
    struct place place;
    int64_t step;
    int64_t rank;
    const char *device;
    struct breakdown parts;
};

static const char *remark_on(const struct step_times *steps, const struct step_time *time)
{
    if (time->outlier || time->window->cut) {
        return time->outlier ? "outlier" : "cut short";
    }
    if (time == steps->slowest && steps->list.count > 1) {
        return "slowest";
    }
    return time->window->pause_ns > 0 ? "after a pause" : NULL;
}

static struct cell step_cell(const struct table *table, const struct column *column, size_t row)
{
    const struct step_times *steps = table->context;
    const struct step_time *time = TABLE_ROW(table, struct step_time, row);
    const struct step *step = time->step;
    switch ((enum step_field)column->argument) {
    case FIELD_NUMBER:
        return cell_integer(step->number);
    case FIELD_RANK:
        return cell_integer(reporting_rank_number(steps->trace, step->rank));
    case FIELD_NAME:
        return cell_text(trace_known_text(steps->trace, step->name));
    case FIELD_PHASE:
        return cell_text(step_phase_name(step->phase));
    case FIELD_BATCH:
        return cell_integer(step->batch_size);
    case FIELD_START:
        return cell_integer(steps->trace->facts.timing == TIMING_RECORDED ? step_range(step).start : UNKNOWN);
    case FIELD_AGAINST_MEDIAN:
        return time->typical ? cell_real(percent_of(time->time_ns, time->typical->time_ns) / 100) : cell_unknown();
    case FIELD_BETWEEN:
        return cell_integer(time->window->between_ns);
    case FIELD_PAUSE:
        return cell_integer(time->window->pause_ns);
    case FIELD_LATENCY:
        return cell_integer(time->window->latency_ns);
    case FIELD_EXTENT:
        return cell_integer(step_extent(step));
    case FIELD_WINDOW_START:
        return cell_integer(time->window->range.start);
    case FIELD_TOKENS:
        return cell_integer(step->token_count);
    case FIELD_HOST_TIME:
        return cell_integer(range_length(step->host) > 0 ? range_length(step->host) : UNKNOWN);
    case FIELD_DEVICE_TIME:
        return cell_integer(step->work.count > 0 ? range_length(step->device) : UNKNOWN);
    case FIELD_WORK_COUNT:
        return cell_integer(steps->trace->device_count > 0 ? (int64_t)step->work.count : UNKNOWN);
    case FIELD_INFERRED:
        return cell_flag(steps->trace->step_source == STEPS_INFERRED);
    case FIELD_REMARK:
        return cell_text(remark_on(steps, time));
    }
    return cell_unknown();
}

#define STEP_FIELD(field) .value = step_cell, .argument = (field)

static const struct column step_columns[] = {
    {.id = "step",
     .title = "Step",
     .unit = UNIT_ID,
     STEP_FIELD(FIELD_NUMBER),
     .help = "The step's number, which the filter step= selects"},
    {.id = "rank",
     .title = "Rank",
     .unit = UNIT_ID,
     .priority = 1,
     STEP_FIELD(FIELD_RANK),
     .help = "The rank that ran it"},
    {.id = "phase",
     .title = "Phase",
     .flags = COLUMN_CATEGORY,
     .priority = 1,
     STEP_FIELD(FIELD_PHASE),
     .help = "Prefill, decode, mixed, draft or verify, in a server's trace"},
    {.id = "batch_size",
     .title = "Batch",
     .unit = UNIT_COUNT,
     .priority = 1,
     STEP_FIELD(FIELD_BATCH),
     .help = "Requests in the batch, in a server's trace"},
    {.id = "time",
     .title = "Time",
     .unit = UNIT_NS,
     .flags = COLUMN_BAR,
     COLUMN_MEMBER(struct step_time, time_ns),
     .help = "The time from the end of the previous step to the end of this one"},
    {.id = "against_typical",
     .title = "÷ typical",
     .unit = UNIT_RATIO,
     .priority = 6,
     STEP_FIELD(FIELD_AGAINST_MEDIAN),
     .help = "Its time divided by that of the median step of the same rank and kind"},
    BREAKDOWN_COLUMNS(struct step_time),
    {.id = "host_time",
     .title = "Host",
     .unit = UNIT_NS,
     .priority = 4,
     STEP_FIELD(FIELD_HOST_TIME),
     .help = "The duration of its annotation on the host"},
    {.id = "device_time",
     .title = "Device",
     .unit = UNIT_NS,
     .priority = 4,
     STEP_FIELD(FIELD_DEVICE_TIME),
     .help = "The time from the start of its first device work to the end of its last"},
    {.id = "work_count",
     .title = "Launched",
     .unit = UNIT_COUNT,
     .priority = 7,
     STEP_FIELD(FIELD_WORK_COUNT),
     .help = "The number of kernels, copies, fills and ops that it ran on devices"},
    {.id = "start",
     .title = "Start",
     .unit = UNIT_TIME_NS,
     .priority = 7,
     STEP_FIELD(FIELD_START),
     .help = "When it began"},
    {.id = "remark",
     .title = "Remark",
     .priority = 1,
     STEP_FIELD(FIELD_REMARK),
     .help = "Outlier, slowest, after a pause, or cut short by the edge of the recording"},
    {.id = "name",
     .title = "Name",
     .flags = COLUMN_NAME | COLUMN_FLEXIBLE,
     .priority = 8,
     STEP_FIELD(FIELD_NAME),
     .help = "The name of the range that marks it"},
    {.id = "outlier",
     .title = "Outlier",
     .flags = COLUMN_HIDDEN,
     COLUMN_MEMBER(struct step_time, outlier),
     .help = "Whether it is far slower than other steps of its kind"},
    {.id = "inferred",
     .title = "Inferred",
     .flags = COLUMN_HIDDEN,
     STEP_FIELD(FIELD_INFERRED),
     .help = "Whether it was inferred from repeating device work"},
    {.id = "between",
     .title = "Between",
     .unit = UNIT_NS,
     .priority = 3,
     STEP_FIELD(FIELD_BETWEEN),
     .help = "The time between the previous step's annotation and this one's, not counting a pause"},
    {.id = "latency",
     .title = "Latency",
     .unit = UNIT_NS,
     .priority = 4,
     STEP_FIELD(FIELD_LATENCY),
     .help = "The time from its start on the host to the end of its last device work"},
    {.id = "pause",
     .title = "Pause",
     .unit = UNIT_NS,
     .priority = 2,
     STEP_FIELD(FIELD_PAUSE),
     .help = "The time before it that belongs to no step, such as an evaluation or a wait for requests"},
    {.id = "token_count",
     .title = "Tokens",
     .unit = UNIT_COUNT,
     .priority = 6,
     STEP_FIELD(FIELD_TOKENS),
     .help = "The tokens of its prompts, in a server's trace"},
    {.id = "extent",
     .title = "Extent",
     .unit = UNIT_NS,
     .flags = COLUMN_HIDDEN,
     STEP_FIELD(FIELD_EXTENT),
     .help = "The longer of its host and device time"},
    {.id = "window_start",
     .title = "Window start",
     .unit = UNIT_TIME_NS,
     .flags = COLUMN_HIDDEN,
     STEP_FIELD(FIELD_WINDOW_START),
     .help = "The moment from which its Time is counted"},
    {.id = "sets_pace",
     .title = "Sets pace",
     .flags = COLUMN_HIDDEN,
     COLUMN_MEMBER(struct step_time, sets_pace),
     .help = "Whether it counts towards the mean step time"},
};

static const struct column share_columns[] = {
    {.id = "step",
     .title = "Step",
     .unit = UNIT_ID,
     COLUMN_MEMBER(struct share_row, step),
     .help = "The step's number"},
    {.id = "rank",
     .title = "Rank",
     .unit = UNIT_ID,
     .flags = COLUMN_HIDDEN,
     COLUMN_MEMBER(struct share_row, rank),
     .help = "The device's rank"},
    {.id = "device",
     .title = "Device",
     COLUMN_MEMBER(struct share_row, device),
     .help = "A device that worked for the step"},
    BREAKDOWN_COLUMNS(struct share_row),
};

static const struct column_set steps_columns = {"steps", step_columns, COUNT_OF(step_columns)};
static const struct column_set steps_device_columns = {"steps by device", share_columns, COUNT_OF(share_columns)};

static struct place step_place(const struct table *table, size_t row, uint32_t side)
{
    (void)side;
    return step_times_place(table->context, TABLE_ROW(table, struct step_time, row));
}

static struct row_look step_look(const struct table *table, size_t row)
{
    const struct step_times *steps = table->context;
    const struct step_time *time = TABLE_ROW(table, struct step_time, row);
    return (struct row_look){
        .tone = time->outlier       ? TONE_BAD
                : time->window->cut ? TONE_MUTED
                                    : TONE_PLAIN,
        .interest = time->outlier || time == steps->slowest ? (double)time->time_ns : 0,
    };
}

static void describe_step(const struct table *table, size_t row, struct buffer *lines)
{
    const struct step_time *time = TABLE_ROW(table, struct step_time, row);
    buffer_format(lines, "Step %s: %s", format_integer(time->step->number, UNIT_ID).text,
                  format_duration(time->time_ns).text);
    if (time->typical && time->time_ns > time->typical->time_ns) {
        buffer_format(lines, ", %s over the typical step",
                      format_duration(time->time_ns - time->typical->time_ns).text);
        step_times_append_growth(lines, time);
    }
    if (time->window->pause_ns > 0) {
        buffer_format(lines, ", after a pause of %s", format_duration(time->window->pause_ns).text);
    }
    if (time->share_count > 0) {
        buffer_append_char(lines, '\n');
        breakdown_append_shares(lines, &time->parts);
    }
}

static struct place share_place(const struct table *table, size_t row, uint32_t side)
{
    (void)side;
    return TABLE_ROW(table, struct share_row, row)->place;
}

static void add_share_table(struct report *report, const struct step_times *steps)
{
    const struct trace *trace = steps->trace;
    struct share_row *rows = ARENA_ARRAY(report->arena, struct share_row, steps->shares.count);
    size_t count = 0;
    bool several = false;
    for (size_t index = 0; index < steps->list.count; index++) {
        const struct step_time *time = &steps->list.items[index];
        several |= time->share_count > 1;
        for (size_t offset = 0; offset < time->share_count; offset++) {
            const struct step_share *share = &steps->shares.items[time->first_share + offset];
            rows[count] = (struct share_row){
                .place = step_times_place(steps, time),
                .step = time->step->number,
                .rank = reporting_rank_number(trace, time->step->rank),
                .device = trace->devices[share->device].label,
                .parts = share->parts,
            };
            rows[count++].place.device = share->device;
        }
    }
    const struct table table = {
        .id = "devices", .title = "By device", TABLE_OF(share_columns, rows, count), .place = share_place};
    report_add_table(report, &table)->audience = several ? FOR_ALL : FOR_SCRIPTS;
}

static void add_headline(struct report *report, const struct step_times *steps)
{
    static const char *const origins[] = {
        [STEPS_NONE] = "",
        [STEPS_RECORDED] = "recorded",
        [STEPS_SERVING] = "from the server's annotations",
        [STEPS_CHOSEN] = "chosen by --step",
        [STEPS_REPEATED_RANGE] = "from a repeating annotation",
        [STEPS_INFERRED] = "inferred from repeating work",
    };
    struct buffer line = {.arena = report->arena};
    buffer_format(&line, "%s, %s", reporting_counted(report->arena, steps->distinct_count, "step"),
                  origins[steps->trace->step_source]);
    if (!isnan(steps->spread_percent)) {
        buffer_format(&line, " · standard deviation %s · %s", format_percent(steps->spread_percent).text,
                      steps->outlier_count ? reporting_counted(report->arena, steps->outlier_count, "outlier")
                                           : "no outlier");
    } else if (steps->slowest && steps->slowest->time_ns > steps->fastest_ns) {
        buffer_format(&line, " · %s to %s, depending on the rank", format_duration(steps->fastest_ns).text,
                      format_duration(steps->slowest->time_ns).text);
    }
    report_add_note(report, "%s", buffer_text(&line))->audience = FOR_PEOPLE;
}

/* Most loops have no pause, and next to nothing between their steps. */
static void hide_idle_columns(struct arena *arena, struct table *table, const struct step_times *steps)
{
    bool has_pause = false;
    bool has_between = false;
    for (size_t index = 0; index < steps->list.count; index++) {
        const struct step_time *time = &steps->list.items[index];
        has_pause = has_pause || time->window->pause_ns > 0;
        has_between = has_between || percent_of(time->window->between_ns, time->time_ns) >= 1;
    }
    reporting_hide_column_if(arena, table, "pause", !has_pause);
    reporting_hide_column_if(arena, table, "between", !has_between);
}

static struct report *run_steps(struct arena *arena, const struct scope *scope, const struct analysis_options *options)
{
    (void)options;
    const struct trace *trace = scope->trace;
    const struct device_times devices = *measure_device_times(scope);
    const struct step_times *steps = measure_steps(scope);
    struct report *report = report_create(arena, "Steps");
    reporting_add_for_scripts(report, "source", UNIT_TEXT,
                              cell_text(trace->step_count ? step_source_name(trace->step_source) : NULL));
    reporting_add_for_scripts(report, "step", UNIT_NS, cell_integer(steps->pace_ns));
    reporting_add_for_scripts(report, "median_extent", UNIT_NS, cell_integer(steps->median_extent_ns));
    reporting_add_for_scripts(report, "median", UNIT_NS, cell_integer(steps->median_ns));
    reporting_add_for_scripts(report, "period", UNIT_NS, cell_integer(steps->period_ns));
    reporting_add_for_scripts(report, "fastest", UNIT_NS, cell_integer(steps->fastest_ns));
    reporting_add_for_scripts(report, "slowest", UNIT_NS,
                              cell_integer(steps->slowest ? steps->slowest->time_ns : UNKNOWN));
    reporting_add_for_scripts(report, "spread", UNIT_PERCENT, cell_real(steps->spread_percent));
    reporting_add_for_scripts(report, "outlier_count", UNIT_COUNT, cell_integer(steps->outlier_count));
    if (steps->list.count > 0) {
        add_headline(report, steps);
    }
    if (steps->list.count > 1) {
        const struct chart chart = step_times_chart(arena, steps, true);
        report_add_chart(report, &chart)->audience = FOR_PEOPLE;
    }
    struct table table = {
        .id = "rows",
        TABLE_OF(step_columns, steps->list.items, steps->list.count),
        .context = steps,
        .length_column = "time",
        .names_filtered = true,
        .empty_reason =
            trace->step_count > 0 ? "No step matches the filter and the time range."
            : trace->facts.timing != TIMING_RECORDED
                ? breakdown_empty_reason(scope)
                : "No steps are marked, and no work repeats. Name the ranges that mark them with --step REGEX, or "
                  "record with prof.step() in PyTorch or StepTraceAnnotation in JAX.",
        .look = step_look,
        .place = step_place,
        .describe = describe_step,
    };
    reporting_hide_column_if(arena, &table, "against_typical", steps->list.count <= 1);
    hide_idle_columns(arena, &table, steps);
    reporting_hide_column_if(arena, &table, "rank", trace->rank_count <= 1);
    reporting_hide_column_if(arena, &table, "exposed_communication", devices.sum.communication_ns == 0);
    report_add_table(report, &table);
    add_share_table(report, steps);
    return report;
}

const struct analysis steps_analysis = {.run = run_steps,
                                        .column_sets = COLUMN_SETS(&steps_columns, &steps_device_columns)};
