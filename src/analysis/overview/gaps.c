/* A device's idle gaps: grouped by cause, and ranked. */
#include "analysis/overview/breakdown_display.h"
#include "analysis/overview/gap_display.h"
#include "analysis/reporting.h"
#include "base/job.h"
#include "base/sort.h"
#include "measure/gap_context.h"

struct cause_row {
    enum gap_cause cause;
    const char *name;
    struct gap_sum sum;
    double share;
    const char *host;
};

enum gap_field {
    FIELD_DURATION,
    FIELD_START,
    FIELD_CAUSE,
    FIELD_HOST,
    FIELD_DEVICE,
    FIELD_RANK,
    FIELD_STEP,
    FIELD_NEXT,
    FIELD_ANNOTATION,
};

static const struct gap *gap_of_row(const struct table *table, size_t row)
{
    const struct gaps *gaps = table->context;
    return &gaps->list.items[*TABLE_ROW(table, uint32_t, row)];
}

static struct cell gap_cell(const struct table *table, const struct column *column, size_t row)
{
    const struct gaps *gaps = table->context;
    const struct trace *trace = gaps->trace;
    const struct gap *gap = gap_of_row(table, row);
    switch ((enum gap_field)column->argument) {
    case FIELD_DURATION:
        return cell_integer(gap_length(gaps, gap));
    case FIELD_START:
        return cell_integer(gap_range(gaps, gap).start);
    case FIELD_CAUSE:
        return cell_text(gap_cause_name(gap->cause));
    case FIELD_HOST:
        return cell_text(gap_host_name(gaps, gap));
    case FIELD_DEVICE:
        return cell_text(trace->devices[gap->device].label);
    case FIELD_RANK:
        return cell_integer(reporting_rank_number(trace, trace->devices[gap->device].rank));
    case FIELD_STEP: {
        const uint32_t step = slice_step(trace, gap->next);
        return cell_integer(step == NO_INDEX ? UNKNOWN : trace->steps[step].number);
    }
    case FIELD_NEXT:
        return cell_text(slice_short_name(trace, gap->next));
    case FIELD_ANNOTATION: {
        const slice_id around = gap_enclosing_annotation(gaps, gap);
        return cell_text(around == NO_INDEX ? NULL : trace_known_text(trace, slice_name(trace, around)));
    }
    }
    return cell_unknown();
}

#define GAP_FIELD(field) .value = gap_cell, .argument = (field)

static const struct column gap_columns[] = {
    {.id = "duration",
     .title = "Idle",
     .unit = UNIT_NS,
     GAP_FIELD(FIELD_DURATION),
     .help = "How long the device ran nothing"},
    {.id = "start", .title = "Start", .unit = UNIT_TIME_NS, GAP_FIELD(FIELD_START), .help = "When the gap began"},
    {.id = "rank",
     .title = "Rank",
     .unit = UNIT_ID,
     .flags = COLUMN_HIDDEN,
     GAP_FIELD(FIELD_RANK),
     .help = "The device's rank"},
    {.id = "device", .title = "Device", GAP_FIELD(FIELD_DEVICE), .help = "The idle device"},
    {.id = "step",
     .title = "Step",
     .unit = UNIT_ID,
     .priority = 3,
     GAP_FIELD(FIELD_STEP),
     .help = "The step of the work that ended the gap"},
    {.id = "cause",
     .title = "Cause",
     .flags = COLUMN_NAME | COLUMN_CATEGORY,
     GAP_FIELD(FIELD_CAUSE),
     .help = "Why the next work did not start"},
    {.id = "host_activity",
     .title = "Host was in",
     .flags = COLUMN_NAME | COLUMN_FLEXIBLE,
     GAP_FIELD(FIELD_HOST),
     .help = "What the host was doing for most of the gap"},
    {.id = "next",
     .title = "Next work",
     .flags = COLUMN_NAME | COLUMN_FLEXIBLE,
     .priority = 5,
     GAP_FIELD(FIELD_NEXT),
     .help = "The work that ended the gap"},
    {.id = "annotation",
     .title = "Host range",
     .flags = COLUMN_NAME | COLUMN_FLEXIBLE,
     .priority = 4,
     GAP_FIELD(FIELD_ANNOTATION),
     .help = "The innermost annotation around what the host was doing"},
};

static const struct column cause_columns[] = {
    {.id = "cause",
     .title = "Cause",
     .flags = COLUMN_NAME,
     COLUMN_MEMBER(struct cause_row, name),
     .help = "Why the next work did not start"},
    {.id = "count",
     .title = "Gaps",
     .unit = UNIT_COUNT,
     COLUMN_MEMBER(struct cause_row, sum.count),
     .help = "Gaps with this cause"},
    {.id = "total",
     .title = "Total",
     .unit = UNIT_NS,
     COLUMN_MEMBER(struct cause_row, sum.total_ns),
     .help = "The time of these gaps, summed over devices"},
    {.id = "share",
     .title = "Of idle",
     .unit = UNIT_PERCENT,
     .flags = COLUMN_BAR,
     .priority = 1,
     COLUMN_MEMBER(struct cause_row, share),
     .help = "Their share of all idle time"},
    {.id = "longest",
     .title = "Longest",
     .unit = UNIT_NS,
     .priority = 1,
     COLUMN_MEMBER(struct cause_row, sum.longest_ns),
     .help = "The longest of them"},
    {.id = "host_activity",
     .title = "Host was in",
     .flags = COLUMN_NAME | COLUMN_FLEXIBLE,
     .priority = 2,
     COLUMN_MEMBER(struct cause_row, host),
     .help = "What the host was doing during the longest gap"},
};

static const struct column_set gaps_columns = {"gaps", gap_columns, COUNT_OF(gap_columns)};
static const struct column_set gaps_cause_columns = {"gap causes", cause_columns, COUNT_OF(cause_columns)};

static struct place row_place(const struct table *table, size_t row, uint32_t side)
{
    (void)side;
    return gap_place(table->context, gap_of_row(table, row));
}

static struct row_look gap_look(const struct table *table, size_t row)
{
    const enum gap_cause cause = gap_of_row(table, row)->cause;
    return (struct row_look){.tone = cause == GAP_PROFILER || cause == GAP_LOST_RECORDS ? TONE_MUTED : TONE_PLAIN};
}

/* Tells in order what the host does before a late launch; NULL where the trace shows no more than one call. */
static const char *course_of_gap(struct arena *arena, const struct gaps *gaps, const struct gap *gap)
{
    const struct trace *trace = gaps->trace;
    const struct gap_context context = gap_context_of(gaps, gap);
    const char *host = gap_host_name(gaps, gap);
    if (gap->cause != GAP_LATE_LAUNCH || !host || (context.begun == NO_INDEX && context.fork == NO_INDEX)) {
        return NULL;
    }
    struct buffer text = {.arena = arena};
    if (context.ended != NO_INDEX) {
        buffer_format(&text, "\"%s\" ends. ", trace_text(trace, slice_name(trace, context.ended)));
    }
    if (context.begun != NO_INDEX) {
        buffer_format(&text, "\"%s\" begins. ", trace_text(trace, slice_name(trace, context.begun)));
    }
    const struct time_range inside = range_intersect(gap_range(gaps, gap), slice_range(trace, context.host));
    buffer_format(&text, "The host %sspends %s in %s.", context.fork != NO_INDEX ? "starts a process, and then " : "",
                  format_duration(range_length(inside)).text, host);
    return buffer_text(&text);
}

static void describe_gap(const struct table *table, size_t row, struct buffer *lines)
{
    const struct gaps *gaps = table->context;
    const struct gap *gap = gap_of_row(table, row);
    const char *host = gap_host_name(gaps, gap);
    buffer_format(lines, "%s The next work was %s.", gap_cause_meaning(gap->cause),
                  slice_short_name(gaps->trace, gap->next));
    const char *course = course_of_gap(lines->arena, gaps, gap);
    if (course) {
        buffer_format(lines, "\n%s", course);
    } else if (host) {
        buffer_format(lines, "\nThe host was in %s", host);
    }
}

/* `only` is a cause, or GAP_CAUSE_COUNT for all. */
static struct table ranked_table(struct arena *arena, const struct gaps *gaps, enum gap_cause only)
{
    struct arena *scratch = arena_create(arena);
    int64_t *keys = ARENA_ARRAY(scratch, int64_t, gaps->list.count);
    index_vector order = {0};
    for (uint32_t index = 0; index < gaps->list.count; index++) {
        job_check_every(index);
        keys[index] = -gap_length(gaps, &gaps->list.items[index]);
        if (only == GAP_CAUSE_COUNT || gaps->list.items[index].cause == only) {
            VECTOR_PUSH(arena, &order, index);
        }
    }
    sort_indexes(scratch, order.items, order.count, keys);
    arena_destroy(scratch);
    struct table table = {
        .id = "rows",
        .title = "Longest gaps",
        TABLE_OF(gap_columns, order.items, order.count),
        .context = gaps,
        .sorted_by = "-duration",
        .length_column = "duration",
        .names_filtered = true,
        .look = gap_look,
        .place = row_place,
        .describe = describe_gap,
    };
    reporting_hide_column_if(arena, &table, "device", gaps->trace->device_count <= 1);
    return table;
}

static struct place cause_place(const struct table *table, size_t row, uint32_t side)
{
    (void)side;
    return gap_place(table->context, TABLE_ROW(table, struct cause_row, row)->sum.longest);
}

static void describe_cause(const struct table *table, size_t row, struct buffer *lines)
{
    buffer_append_text(lines, gap_cause_meaning(TABLE_ROW(table, struct cause_row, row)->cause));
}

static struct report *open_cause(const struct table *table, size_t row, struct arena *arena)
{
    const struct cause_row *cause = TABLE_ROW(table, struct cause_row, row);
    struct report *report = report_create(arena, arena_format(arena, "Idle gaps: %s", cause->name));
    const struct table ranked = ranked_table(arena, table->context, cause->cause);
    report_add_table(report, &ranked);
    return report;
}

static struct table cause_table(struct arena *arena, const struct gaps *gaps, int64_t idle_ns)
{
    struct gap_sum sums[GAP_CAUSE_COUNT] = {0};
    for (size_t index = 0; index < gaps->list.count; index++) {
        gap_sum_add(&sums[gaps->list.items[index].cause], gaps, &gaps->list.items[index]);
    }
    struct cause_row *rows = ARENA_ARRAY(arena, struct cause_row, GAP_CAUSE_COUNT);
    size_t count = 0;
    for (enum gap_cause cause = 0; cause < GAP_CAUSE_COUNT; cause++) {
        if (sums[cause].longest) {
            rows[count++] = (struct cause_row){
                .cause = cause,
                .name = gap_cause_name(cause),
                .sum = sums[cause],
                .share = percent_of(sums[cause].total_ns, idle_ns),
                .host = gap_host_name(gaps, sums[cause].longest),
            };
        }
    }
    SORT_BY(arena, rows, count, FALLING(sum.total_ns));
    return (struct table){
        .id = "causes",
        .title = "By cause",
        TABLE_OF(cause_columns, rows, count),
        .context = gaps,
        .sorted_by = "-total",
        .place = cause_place,
        .describe = describe_cause,
        .open = open_cause,
    };
}

static struct report *run_gaps(struct arena *arena, const struct scope *scope, const struct analysis_options *options)
{
    (void)options;
    const struct device_times devices = *measure_device_times(scope);
    const struct gaps *gaps = measure_gaps(scope);
    const bool measured = devices.measured_count > 0;
    const bool any = gaps->list.count > 0;
    struct report *report = report_create(arena, "Idle gaps");
    reporting_add_for_scripts(report, "idle", UNIT_NS, cell_integer(measured ? devices.sum.idle_ns : UNKNOWN));
    reporting_add_for_scripts(report, "gap_count", UNIT_COUNT,
                              cell_integer(measured ? (int64_t)gaps->list.count : UNKNOWN));
    if (any) {
        report_add_note(report, "Idle for %s in %s: %s of the time from first work to last",
                        format_duration(devices.sum.idle_ns).text,
                        reporting_counted(arena, (int64_t)gaps->list.count, "gap"),
                        format_percent(percent_of(devices.sum.idle_ns, devices.sum.span_ns)).text)
            ->audience = FOR_PEOPLE;
    }
    struct table ranked = ranked_table(arena, gaps, GAP_CAUSE_COUNT);
    const struct gap *longest = any ? gap_of_row(&ranked, 0) : NULL;
    const char *course = any && gap_length(gaps, longest) >= LONG_GAP_NS ? course_of_gap(arena, gaps, longest) : NULL;
    if (course) {
        report_add_note(report, "In the longest gap (%s): %s", format_duration(gap_length(gaps, longest)).text, course)
            ->audience = FOR_PEOPLE;
    }
    const struct table causes = cause_table(arena, gaps, devices.sum.idle_ns);
    report_add_table(report, &causes)->audience = any ? FOR_ALL : FOR_SCRIPTS;
    ranked.empty_reason =
        measured ? "The device was never idle between its first work and its last." : breakdown_empty_reason(scope);
    report_add_table(report, &ranked);
    return report;
}

const struct analysis gaps_analysis = {.run = run_gaps, .column_sets = COLUMN_SETS(&gaps_cause_columns, &gaps_columns)};
