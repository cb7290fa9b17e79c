/* The ranks of a job, or the devices of one file, side by side. */
#include "analysis/overview/arrival_display.h"
#include "analysis/overview/collective_table.h"
#include "analysis/overview/step_display.h"
#include "analysis/reporting.h"
#include "measure/collective_waits.h"

enum { LEAST_SHOWN_PERCENT = 1 };

struct rank_row {
    struct place place;
    int64_t rank;
    const char *device;
    const char *host;
    int64_t step_ns;
    struct breakdown parts;
    int64_t waiting_ns;
    int64_t startup_ns;
    int64_t bubble_ns;
    int64_t exposed_waiting_ns;
    int64_t exposed_startup_ns;
    int64_t exposed_transfer_ns;
    int64_t transfer_ns;
    int64_t matched_count;
    int64_t last_count;
    int64_t delay_ns;
    int64_t clock_shift_ns;
    int64_t clock_error_ns;
    bool straggler;
};

typedef VECTOR(struct rank_row) rank_rows;

static const struct column columns[] = {
    {.id = "rank",
     .title = "Rank",
     .unit = UNIT_ID,
     .flags = COLUMN_HIDDEN,
     COLUMN_MEMBER(struct rank_row, rank),
     .help = "Its number in the job"},
    {.id = "device",
     .title = "Device",
     .flags = COLUMN_NAME,
     COLUMN_MEMBER(struct rank_row, device),
     .help = "A rank has a row for each of its devices, or one if it has none"},
    {.id = "step_time",
     .title = "Median step",
     .unit = UNIT_NS,
     .priority = 1,
     COLUMN_MEMBER(struct rank_row, step_ns),
     .help = "The rank's median step time"},
    BREAKDOWN_COLUMNS(struct rank_row),
    {.id = "waiting",
     .title = "All waiting",
     .unit = UNIT_NS,
     .priority = 5,
     COLUMN_MEMBER(struct rank_row, waiting_ns),
     .help = "Time that it spent in collectives waiting for the last device to arrive, including waits at the "
             "start and waits that compute overlapped"},
    {.id = "transfer",
     .title = "All transfer",
     .unit = UNIT_NS,
     .flags = COLUMN_HIDDEN,
     COLUMN_MEMBER(struct rank_row, transfer_ns),
     .help = "Time that it spent in collectives after every device had arrived"},
    {.id = "last_count",
     .title = "Last",
     .unit = UNIT_COUNT,
     COLUMN_MEMBER(struct rank_row, last_count),
     .help = "The number of collectives at which it was the last to arrive"},
    {.id = "matched_count",
     .title = "Matched",
     .unit = UNIT_COUNT,
     .priority = 6,
     COLUMN_MEMBER(struct rank_row, matched_count),
     .help = "How many of its collectives were also found on another device; waiting and transfer count only these"},
    {.id = "delay",
     .title = "Delayed others",
     .unit = UNIT_NS,
     .priority = 4,
     COLUMN_MEMBER(struct rank_row, delay_ns),
     .help = "How long the other devices waited for it (the median over them)"},
    {.id = "clock_shift",
     .title = "Clock shift",
     .unit = UNIT_NS,
     .flags = COLUMN_SIGNED,
     .priority = 7,
     COLUMN_MEMBER(struct rank_row, clock_shift_ns),
     .help = "The offset added to its timestamps so that collectives end together on all ranks"},
    {.id = "clock_error",
     .title = "Clock error",
     .unit = UNIT_NS,
     .priority = 6,
     COLUMN_MEMBER(struct rank_row, clock_error_ns),
     .help = "How far the ends of its collectives still are from those of other ranks after that shift"},
    {.id = "host",
     .title = "Host",
     .flags = COLUMN_NAME | COLUMN_FLEXIBLE,
     .priority = 8,
     COLUMN_MEMBER(struct rank_row, host),
     .help = "The machine that it ran on"},
    {.id = "straggler",
     .title = "Straggler",
     .flags = COLUMN_HIDDEN,
     COLUMN_MEMBER(struct rank_row, straggler),
     .help = "Whether it delays the others more often than chance explains, or is the slow stage of a pipeline"},
    {.id = "startup_waiting",
     .title = "All at start",
     .unit = UNIT_NS,
     .flags = COLUMN_HIDDEN,
     COLUMN_MEMBER(struct rank_row, startup_ns),
     .help = "The part of all its waiting that is due to another rank starting to record later"},
    {.id = "bubble",
     .title = "Bubbles",
     .unit = UNIT_NS,
     .priority = 1,
     COLUMN_MEMBER(struct rank_row, bubble_ns),
     .help = "Pipeline bubbles: the waiting that the pipeline's schedule causes and no compute overlaps"},
    {.id = "exposed_rank_waiting",
     .title = "Waiting",
     .unit = UNIT_NS,
     COLUMN_MEMBER(struct rank_row, exposed_waiting_ns),
     .help = "The part of Exposed that is due to a straggler or to other late devices, apart from an uneven start"},
    {.id = "exposed_startup",
     .title = "At start",
     .unit = UNIT_NS,
     COLUMN_MEMBER(struct rank_row, exposed_startup_ns),
     .help = "The part of Exposed that is due to an uneven start: another rank began to record later"},
    {.id = "exposed_transfer",
     .title = "Transfer",
     .unit = UNIT_NS,
     .priority = 2,
     COLUMN_MEMBER(struct rank_row, exposed_transfer_ns),
     .help = "The part of Exposed in which the data was transferred"},
};

static const struct column_set ranks_columns = {"ranks", columns, COUNT_OF(columns)};

static struct rank_row row_of_rank(struct arena *arena, const struct step_times *steps, uint32_t index)
{
    const struct trace *trace = steps->trace;
    const struct rank *rank = &trace->ranks[index];
    struct rank_row row = {
        .place = place_of_range(trace, trace->activity),
        .rank = reporting_rank_number(trace, index),
        .device = arena_format(arena, "rank %s", format_integer(rank->number, UNIT_ID).text),
        .host = trace_known_text(trace, rank->host),
        .step_ns = step_times_rank_median(arena, steps, index),
        .parts = BREAKDOWN_UNKNOWN,
        .waiting_ns = UNKNOWN,
        .startup_ns = UNKNOWN,
        .bubble_ns = UNKNOWN,
        .exposed_waiting_ns = UNKNOWN,
        .exposed_startup_ns = UNKNOWN,
        .exposed_transfer_ns = UNKNOWN,
        .transfer_ns = UNKNOWN,
        .matched_count = UNKNOWN,
        .last_count = UNKNOWN,
        .delay_ns = UNKNOWN,
        .clock_shift_ns = rank->clock_error_ns == UNKNOWN ? UNKNOWN : rank->clock_shift_ns,
        .clock_error_ns = rank->clock_error_ns,
    };
    row.place.rank = index;
    return row;
}

static void fill_device(struct rank_row *row, const struct trace *trace, uint32_t device,
                        const struct device_times *devices, const struct arrivals *arrivals)
{
    const struct device_arrivals *own = &arrivals->devices[device];
    row->device = trace->devices[device].label;
    row->parts = devices->items[device].parts;
    row->place = arrivals_place(trace, arrivals, device);
    row->straggler = device == arrivals->straggler;
    row->bubble_ns = measure_collective_waits(trace)->stage_count > 0 ? own->exposure.bubble_ns : UNKNOWN;
    if (own->matched_count > 0 || own->exposure.straggler_ns > 0) {
        row->exposed_waiting_ns = own->exposure.straggler_ns + own->exposure.waiting_ns;
        row->exposed_startup_ns = own->exposure.startup_ns;
        row->exposed_transfer_ns = own->exposure.transfer_ns;
    }
    if (own->matched_count > 0) {
        row->waiting_ns = own->waiting_ns;
        row->startup_ns = own->startup_ns;
        row->transfer_ns = own->transfer_ns;
        row->matched_count = own->matched_count;
        row->last_count = own->last_count;
        row->delay_ns = own->delay_ns;
    }
}

static rank_rows list_rows(struct arena *arena, const struct scope *scope, const struct arrivals *arrivals)
{
    const struct trace *trace = scope->trace;
    const struct device_times devices = *measure_device_times(scope);
    const struct step_times *steps = measure_steps(scope);
    rank_rows rows = {0};
    uint32_t device = 0;
    for (uint32_t rank = 0; rank < trace->rank_count; rank++) {
        const struct rank_row plain = row_of_rank(arena, steps, rank);
        const size_t before = rows.count;
        for (; device < trace->device_count && trace->devices[device].rank <= rank; device++) {
            if (devices.items[device].windows.count > 0) {
                VECTOR_PUSH(arena, &rows, plain);
                fill_device(&VECTOR_LAST(&rows), trace, device, &devices, arrivals);
            }
        }
        if (rows.count == before && trace->rank_count > 1 && !scope->omits_host && scope_has_rank(scope, rank)) {
            VECTOR_PUSH(arena, &rows, plain);
        }
    }
    return rows;
}

static struct place row_place(const struct table *table, size_t row, uint32_t side)
{
    (void)side;
    return TABLE_ROW(table, struct rank_row, row)->place;
}

static struct row_look row_look(const struct table *table, size_t row)
{
    const struct rank_row *rank = TABLE_ROW(table, struct rank_row, row);
    return (struct row_look){.tone = rank->straggler ? TONE_BAD : TONE_PLAIN,
                             .interest = (double)max_i64(rank->delay_ns, 0)};
}

static void describe_row(const struct table *table, size_t row, struct buffer *lines)
{
    const struct rank_row *rank = TABLE_ROW(table, struct rank_row, row);
    if (rank->parts.span_ns == UNKNOWN) {
        buffer_append_text(lines, "This rank has no device work here.");
        return;
    }
    breakdown_append_shares(lines, &rank->parts);
    if (rank->last_count > 0) {
        buffer_format(lines, "\nArrives last at %s of %s collectives", format_count(rank->last_count).text,
                      format_count(rank->matched_count).text);
    }
    if (rank->delay_ns > 0) {
        buffer_format(lines, ", which kept the others waiting for %s", format_duration(rank->delay_ns).text);
    }
}

static int64_t worst_clock_error(const struct trace *trace)
{
    int64_t error = UNKNOWN;
    for (uint32_t rank = 0; rank < trace->rank_count; rank++) {
        error = max_i64(error, trace->ranks[rank].clock_error_ns);
    }
    return error;
}

static void add_job_line(struct report *report, const struct trace *trace)
{
    struct buffer line = {.arena = report->arena};
    if (trace->facts.world_size > 1) {
        buffer_format(&line, "%s of the job's %s ranks", format_count(trace_chosen_rank_count(trace)).text,
                      format_count(trace->facts.world_size).text);
    } else {
        const bool job = trace->rank_count > 1;
        buffer_append_text(&line,
                           reporting_counted(report->arena, job ? trace_chosen_rank_count(trace) : trace->device_count,
                                             job ? "rank" : "device"));
    }
    const int64_t error = worst_clock_error(trace);
    if (trace->rank_count > 1 && error != UNKNOWN) {
        buffer_format(&line, " · clocks aligned on collectives to within %s", format_duration(error).text);
    } else if (trace->rank_count > 1) {
        buffer_append_text(&line, " · clocks are as recorded, not aligned");
    } else if (trace->device_count <= 1) {
        buffer_append_text(&line, " · to compare ranks, open the directory of their traces");
    }
    report_add_note(report, "%s", buffer_text(&line))->audience = FOR_PEOPLE;
}

static const char *verdict(struct arena *arena, const struct trace *trace, const struct arrivals *arrivals)
{
    const bool named = arrivals->straggler != NO_INDEX;
    const uint32_t device = named ? arrivals->straggler : arrivals->most_often_last;
    if (arrivals->is_slow_stage) {
        return arena_format(arena, "Straggler: %s is a pipeline stage that computes for %s; the others compute for %s",
                            arrivals_name(arena, trace, device),
                            format_duration(arrivals->devices[device].parts.compute_ns).text,
                            format_duration(arrivals->usual.compute_ns).text);
    }
    if (!named && measure_collective_waits(trace)->stage_count > 1) {
        return "No straggler: this is a pipeline, so its schedule decides which rank arrives last";
    }
    if (device == NO_INDEX) {
        return arrivals->matched_count > 0 ? "No straggler: no device arrives after the others"
               : trace->device_count > 1
                   ? "No collective was found on more than one device, so the waiting time is unknown"
                   : NULL;
    }
    const struct device_arrivals *own = &arrivals->devices[device];
    const char *name = arrivals_name(arena, trace, device);
    if (named) {
        return arena_format(arena, "Straggler: %s is last (%s of %s times), a delay of %s in total", name,
                            format_count(own->last_count).text, format_count(own->matched_count).text,
                            format_duration(own->delay_ns).text);
    }
    static const char *const excuses[STRAGGLING_REGULAR] = {
        [STRAGGLING_TOO_SLIGHT] = "but hardly delays the others",
        [STRAGGLING_WAITS_TOO] = "but at other times it waits itself",
        [STRAGGLING_TOO_RARE] = "but far behind only once or twice",
        [STRAGGLING_BY_CHANCE] = "but chance can explain its delays",
    };
    return arena_format(arena, "No straggler: %s is last %s of %s times, %s", name, format_count(own->last_count).text,
                        format_count(own->matched_count).text, excuses[arrivals->straggling]);
}

static bool is_worth_a_word(const struct arrivals *arrivals, int64_t part_ns)
{
    return percent_of(part_ns, arrivals->exposed_ns) >= LEAST_SHOWN_PERCENT;
}

/* NO_INDEX where the wait for it is too short to matter. */
static uint32_t late_starter(const struct arrivals *arrivals)
{
    return is_worth_a_word(arrivals, arrivals->exposure.startup_ns) ? arrivals->late_starter : NO_INDEX;
}

/* Scripts get each part, and people those that are worth a word. */
static void add_exposure(struct report *report, const struct arrivals *arrivals)
{
    const struct exposure *exposure = &arrivals->exposure;
    const bool is_split = exposure->unmatched_ns < arrivals->exposed_ns;
    const struct {
        const char *id;
        const char *words;
        int64_t ns;
    } parts[] = {
        {"exposed_straggler", "waiting for the straggler", exposure->straggler_ns},
        {"exposed_bubble", "bubbles", exposure->bubble_ns},
        {"exposed_waiting", is_worth_a_word(arrivals, exposure->straggler_ns) ? "other waiting" : "waiting",
         exposure->waiting_ns},
        {"exposed_transfer", "transfer", exposure->transfer_ns},
        {"exposed_startup", "at start", exposure->startup_ns},
        {"exposed_unmatched", "unmatched", exposure->unmatched_ns},
    };
    struct buffer line = {.arena = report->arena};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        reporting_add_for_scripts(report, parts[i].id, UNIT_NS, cell_integer(is_split ? parts[i].ns : UNKNOWN));
        if (is_worth_a_word(arrivals, parts[i].ns)) {
            reporting_separate(&line);
            buffer_format(&line, "%s %s", parts[i].words, format_duration(parts[i].ns).text);
        }
    }
    if (is_split) {
        report_add_note(report, "Exposed %s in all: %s", format_duration(arrivals->exposed_ns).text, buffer_text(&line))
            ->audience = FOR_PEOPLE;
    }
}

static void add_device_figures(struct report *report, const struct trace *trace, const char *id, uint32_t device)
{
    const bool known = device != NO_INDEX;
    reporting_add_for_scripts(
        report, arena_format(report->arena, "%s_rank", id), UNIT_ID,
        cell_integer(known ? reporting_rank_number(trace, trace->devices[device].rank) : UNKNOWN));
    reporting_add_for_scripts(report, arena_format(report->arena, "%s_device", id), UNIT_TEXT,
                              cell_text(known ? trace->devices[device].label : NULL));
}

/* The row of the device that the heading names. */
static size_t named_row(rank_rows rows, const struct arrivals *arrivals)
{
    const uint32_t device = arrivals->straggler != NO_INDEX      ? arrivals->straggler
                            : late_starter(arrivals) != NO_INDEX ? late_starter(arrivals)
                                                                 : arrivals->most_often_last;
    for (size_t row = 0; row < rows.count && device != NO_INDEX; row++) {
        if (rows.items[row].place.device == device) {
            return row;
        }
    }
    return 0;
}

static struct report *run_ranks(struct arena *arena, const struct scope *scope, const struct analysis_options *options)
{
    (void)options;
    const struct trace *trace = scope->trace;
    const struct arrivals arrivals = *measure_arrivals(scope);
    const rank_rows rows = list_rows(arena, scope, &arrivals);
    struct report *report = report_create(arena, "Ranks");
    reporting_add_for_scripts(report, "rank_count", UNIT_COUNT, cell_integer(trace_chosen_rank_count(trace)));
    reporting_add_for_scripts(report, "world_size", UNIT_COUNT, cell_integer(trace->facts.world_size));
    reporting_add_for_scripts(report, "clock_error", UNIT_NS, cell_integer(worst_clock_error(trace)));
    reporting_add_for_scripts(report, "matched_count", UNIT_COUNT, cell_integer(arrivals.matched_count));
    add_device_figures(report, trace, "most_often_last", arrivals.most_often_last);
    add_device_figures(report, trace, "straggler", arrivals.straggler);
    add_device_figures(report, trace, "late_starter", late_starter(&arrivals));
    if (rows.count > 0) {
        add_job_line(report, trace);
    }
    const char *said = rows.count > 0 ? verdict(arena, trace, &arrivals) : NULL;
    if (said) {
        report_add_note(report, "%s", said)->audience = FOR_PEOPLE;
    }
    if (late_starter(&arrivals) != NO_INDEX) {
        report_add_note(report, "Uneven start: %s began recording late; others wait up to %s for it",
                        arrivals_name(arena, trace, arrivals.late_starter),
                        format_duration(arrivals.longest_startup_ns).text)
            ->audience = FOR_PEOPLE;
    }
    add_exposure(report, &arrivals);
    struct table table = {
        .id = "rows",
        .title = rows.count > 0 ? "Totals from each device's first work to its last, not per step" : NULL,
        TABLE_OF(columns, rows.items, rows.count),
        .names_filtered = true,
        .empty_reason = breakdown_empty_reason(scope),
        .look = row_look,
        .place = row_place,
        .describe = describe_row,
    };
    reporting_hide_column_if(arena, &table, "exposed_startup", late_starter(&arrivals) == NO_INDEX);
    report_add_table(report, &table)->leading_row = named_row(rows, &arrivals);
    const struct table collectives = collective_table(arena, scope);
    report_add_table(report, &collectives)->audience =
        rows.count > 0 || collectives.row_count > 0 ? FOR_ALL : FOR_SCRIPTS;
    return report;
}

const struct analysis ranks_analysis = {.run = run_ranks,
                                        .column_sets = COLUMN_SETS(&ranks_columns, &collective_table_columns)};
