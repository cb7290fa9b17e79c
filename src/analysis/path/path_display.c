#include "analysis/path/path_display.h"

#include "analysis/overview/breakdown_display.h"
#include "analysis/reporting.h"

/* With this much of it unexplained, a prediction can be off by more than most changes are worth. */
enum { DOUBTFUL_PERCENT = 15 };

/* Less than this is lost in how steps vary. */
enum { NOTABLE_PERCENT = 5 };

struct shown_row {
    const struct path_row *row;
    const char *name;
    const char *kind;
    int64_t rank;
    struct cell on_path;
    double share;
    int64_t total_ns;
    double own_share;
    struct cell if_free;
    struct cell change;
};

struct part_row {
    const char *kind;
    struct cell total;
    double share;
};

#define ROW(member) COLUMN_MEMBER(struct shown_row, member)

static const struct column path_columns[] = {
    {.id = "name",
     .title = "On the path",
     .flags = COLUMN_NAME | COLUMN_FLEXIBLE,
     ROW(name),
     .help = "A kernel or op, a call on the host, or a kind of delay"},
    {.id = "kind",
     .title = "Kind",
     .flags = COLUMN_CATEGORY,
     .priority = 2,
     ROW(kind),
     .help = "Whether it is compute, communication, a copy, host time or launch time"},
    {.id = "rank",
     .title = "Rank",
     .unit = UNIT_ID,
     .priority = 1,
     ROW(rank),
     .help = "The rank on which most of this time is spent; for a collective, the rank that arrives last"},
    {.id = "on_path", .title = "Per step", .unit = UNIT_NS, ROW(on_path), .help = "Its time on the critical path"},
    {.id = "share",
     .title = "Share",
     .unit = UNIT_PERCENT,
     .flags = COLUMN_BAR,
     .priority = 4,
     ROW(share),
     .help = "Its share of the step time"},
    {.id = "total",
     .title = "Total",
     .unit = UNIT_NS,
     .flags = COLUMN_HIDDEN,
     ROW(total_ns),
     .help = "Its time per step, on and off the path, on the device or process where it takes longest"},
    {.id = "own_share",
     .title = "Critical",
     .unit = UNIT_PERCENT,
     .priority = 2,
     ROW(own_share),
     .help = "The share of its total time that is on the critical path"},
    {.id = "step_if_free",
     .title = "Without it",
     .unit = UNIT_NS,
     .priority = 1,
     ROW(if_free),
     .help = "The step time if this took no time, estimated by a replay for the top rows"},
    {.id = "change_if_free",
     .title = "Change",
     .unit = UNIT_PERCENT,
     .flags = COLUMN_SIGNED,
     .priority = 3,
     ROW(change),
     .help = "How much that would change the measured step time"},
};

static const struct column part_columns[] = {
    {.id = "kind",
     .title = "Kind",
     .flags = COLUMN_NAME,
     COLUMN_MEMBER(struct part_row, kind),
     .help = "compute, communication, copy, host, or launch: launch calls and the delays before work starts"},
    {.id = "total",
     .title = "Per step",
     .unit = UNIT_NS,
     COLUMN_MEMBER(struct part_row, total),
     .help = "Its time on the critical path; the parts add up to the step"},
    {.id = "share",
     .title = "Share",
     .unit = UNIT_PERCENT,
     COLUMN_MEMBER(struct part_row, share),
     .help = "Its share of the step time"},
};

const struct column_set path_column_set = {"critical path", path_columns, COUNT_OF(path_columns)};
const struct column_set path_part_column_set = {"parts of the path", part_columns, COUNT_OF(part_columns)};

static const struct {
    const char *title;
    const char *meaning;
} subjects[] = {
    [SUBJECT_WORK] = {NULL, "The next work on the path cannot start until this ends."},
    [SUBJECT_HOST_SLICE] = {NULL, NULL},
    [SUBJECT_HOST_CODE] = {"(host code between events)",
                           "No recorded event covers this host time. Stacks or named ranges would show what it is."},
    [SUBJECT_LAUNCH_DELAY] = {"(from launch to start)",
                              "The time from a launch call to the start of its kernel on an idle device."},
    [SUBJECT_QUEUED_DELAY] = {"(between queued kernels)",
                              "The device's own delay between kernels that are already queued."},
    [SUBJECT_UNEXPLAINED] = {"(unexplained delays)",
                             "Nothing in the file says what was waited for. Records may be lost, "
                             "or something that was not recorded was running."},
    [SUBJECT_LATE_START] =
        {"(waiting for a rank to begin)",
         "A collective waits for a rank whose first step began later, often because its profiler started later."},
};

const char *path_row_title(struct arena *arena, const struct path_row *row)
{
    return !row->name         ? subjects[row->subject].title
           : row->alike_count ? arena_format(arena, "%s and %s alike", row->name, format_count(row->alike_count).text)
                              : row->name;
}

const char *path_limit_words(enum path_part limit)
{
    static const char *const words[] = {"compute",  "communication", "copying",
                                        "the host", "launching",     "something unrecorded"};
    return words[limit];
}

const char *path_empty_reason(const struct scope *scope)
{
    return scope->trace->facts.timing != TIMING_RECORDED ? breakdown_empty_reason(scope)
           : scope->filter || !range_is_all(scope->range)
               ? "Nothing that takes time matches the filter and the time range."
               : "The file has no events that take time.";
}

struct chart_series path_bar(struct arena *arena, const char *name, const struct critical_path *path)
{
    static const enum chart_paint paints[PATH_PART_COUNT] = {PAINT_COMPUTE, PAINT_COMMUNICATION, PAINT_COPY, PAINT_IDLE,
                                                             PAINT_LAUNCH};
    struct chart_point *points = ARENA_ARRAY(arena, struct chart_point, PATH_PART_COUNT);
    for (enum path_part part = 0; part < PATH_PART_COUNT; part++) {
        points[part] = (struct chart_point){
            .y = (double)path->parts_ns[part], .label = path_part_name(part), .paint = paints[part]};
    }
    return (struct chart_series){name, points, PATH_PART_COUNT};
}

void path_add_figures(struct report *report, const struct scope *scope, const struct critical_path *path,
                      bool estimated)
{
    const bool known = path->step_ns != UNKNOWN;
    struct part_row *rows = ARENA_ARRAY(report->arena, struct part_row, PATH_PART_COUNT);
    for (enum path_part part = 0; part < PATH_PART_COUNT; part++) {
        rows[part] =
            (struct part_row){path_part_name(part), cell_estimated(cell_integer(path->parts_ns[part]), estimated),
                              percent_of(path->parts_ns[part], path->step_ns)};
    }
    reporting_add_for_scripts(report, "replayed_step_count", UNIT_COUNT,
                              cell_integer(measure_replay_basis(scope)->step_count));
    reporting_add_for_scripts(report, "limit", UNIT_TEXT, cell_text(path_part_name(path->limit)));
    reporting_add_for_scripts(report, "unexplained", UNIT_PERCENT,
                              cell_real(path->step_ns == 0 ? 0 : percent_of(path->unexplained_ns, path->step_ns)));
    report_add_table(report, &(struct table){.id = "parts", TABLE_OF(part_columns, rows, known ? PATH_PART_COUNT : 0)})
        ->audience = FOR_SCRIPTS;
}

static struct row_look row_look(const struct table *table, size_t index)
{
    const struct trace *trace = ((const struct scope *)table->context)->trace;
    const struct path_row *row = TABLE_ROW(table, struct shown_row, index)->row;
    const bool is_work = row->subject == SUBJECT_WORK;
    return (struct row_look){.has_class = is_work,
                             .kernel_class = is_work ? slice_class(trace, row->slice) : CLASS_OTHER,
                             .tone = row->subject == SUBJECT_UNEXPLAINED ? TONE_NOTICE : TONE_PLAIN};
}

static struct place row_place(const struct table *table, size_t index, uint32_t side)
{
    (void)side;
    const struct trace *trace = ((const struct scope *)table->context)->trace;
    const struct path_row *row = TABLE_ROW(table, struct shown_row, index)->row;
    struct place place = row->slice == NO_INDEX ? place_of_range(trace, row->range) : place_of_slice(trace, row->slice);
    place.range = row->name ? place.range : range_cover(place.range, row->range);
    return place;
}

static void describe_row(const struct table *table, size_t index, struct buffer *lines)
{
    const struct scope *scope = table->context;
    const struct shown_row *shown = TABLE_ROW(table, struct shown_row, index);
    const bool is_collective = shown->row->part == PATH_COMMUNICATION;
    if (is_collective && measure_replay_basis(scope)->has_matched_collectives) {
        buffer_append_text(
            lines, "This is its transfer time. Waiting for a late rank is charged to whatever delayed that rank.");
    } else if (shown->row->subject == SUBJECT_HOST_SLICE) {
        buffer_format(lines, "The host is in %s", shown->name);
    } else {
        buffer_append_text(lines, subjects[shown->row->subject].meaning);
    }
    buffer_append_char(lines, '\n');
    if (shown->rank != UNKNOWN && scope->trace->rank_count > 1) {
        buffer_format(lines, is_collective ? "rank %s arrives last" : "mostly on rank %s",
                      format_integer(shown->rank, UNIT_ID).text);
    }
    reporting_describe_cell(lines, "", cell_integer(shown->total_ns), UNIT_NS,
                            measure_replay_basis(scope)->of_steps ? " per step, on and off the path" : " in all");
    const bool is_measured = shown->total_ns != UNKNOWN || !path_row_is_recorded(shown->row);
    reporting_describe_cell(lines, "the longest stretch is ",
                            cell_integer(is_measured ? range_length(shown->row->range) : UNKNOWN), UNIT_NS, "");
}

struct table path_table(struct arena *arena, const struct scope *scope, const struct critical_path *path,
                        const struct path_savings *savings)
{
    struct shown_row *rows = ARENA_ARRAY(arena, struct shown_row, path->row_count);
    const struct trace *trace = scope->trace;
    for (size_t index = 0; index < path->row_count; index++) {
        const struct path_row *row = &path->rows[index];
        const int64_t free_ns = savings && index < savings->count ? savings->step_ns[index] : UNKNOWN;
        const uint32_t rank = trace->rank_count == 1 ? 0 : row->rank;
        rows[index] = (struct shown_row){
            .row = row,
            .name = path_row_title(arena, row),
            .kind = path_part_name(row->part),
            .rank = rank == NO_INDEX ? UNKNOWN : reporting_rank_number(trace, rank),
            .on_path = cell_estimated(cell_integer(row->on_path_ns), !savings),
            .share = percent_of(row->on_path_ns, path->step_ns),
            .total_ns = row->total_ns,
            .own_share = !path_row_is_recorded(row) ? (double)NAN : percent_of(row->on_path_ns, row->total_ns),
            .if_free = cell_estimated(cell_integer(free_ns), true),
            .change = cell_real(percent_of(free_ns, path->step_ns) - 100),
        };
    }
    struct table table = {
        .id = "rows",
        TABLE_OF(path_columns, rows, path->row_count),
        .context = scope,
        .sorted_by = "-on_path",
        .length_column = "on_path",
        .empty_reason = path->step_ns == 0 ? "Nothing is left that takes time." : path_empty_reason(scope),
        .look = row_look,
        .place = row_place,
        .describe = describe_row,
    };
    if (!measure_replay_basis(scope)->of_steps) {
        reporting_change_column(arena, &table, "on_path")->title = "Time";
    }
    reporting_hide_column_if(arena, &table, "rank", trace->rank_count == 1);
    return table;
}

const struct path_row *path_table_row(const struct table *table, size_t row)
{
    return table->place == row_place ? TABLE_ROW(table, struct shown_row, row)->row : NULL;
}

void path_add_doubt(struct report *report, const struct critical_path *path)
{
    if (percent_of(path->unexplained_ns, path->step_ns) >= DOUBTFUL_PERCENT) {
        report_add_note(report, "Warning: %s of the path is unexplained, so estimates may be far off.",
                        format_percent(percent_of(path->unexplained_ns, path->step_ns)).text);
    }
}

void path_add_cautions(struct report *report, const struct scope *scope)
{
    const struct replay_basis *basis = measure_replay_basis(scope);
    const struct critical_path *path = measure_critical_path(scope);
    if (basis->omits_profiler) {
        report_add_note(report, "The profiler's own start and stop are left out.");
    }
    if (percent_of(path->profiler_ns, path->step_ns) >= NOTABLE_PERCENT) {
        report_add_note(report, "The profiler's own work takes %s of the measured path, and does not count as a limit.",
                        format_duration(path->profiler_ns).text);
    }
    if (percent_of(path->late_start_ns, path->step_ns) >= NOTABLE_PERCENT) {
        report_add_note(report,
                        "Ranks wait %s for a rank that started later. Later steps may not have this wait; record more "
                        "steps to find out.",
                        format_duration(path->late_start_ns).text);
    }
    if (basis->lacks_host_waits) {
        report_add_note(report, "The file records no calls that wait for a device. Waits are inferred from timing, and "
                                "some may count as host time.");
    }
    if (basis->has_lone_collectives && scope->trace->rank_count == 1 && !basis->has_matched_collectives) {
        report_add_note(report, "One rank's trace does not show whether a collective is transferring data or waiting "
                                "for other ranks. Open all ranks to find out.");
    } else if (basis->has_lone_collectives) {
        report_add_note(report, "Some collectives were not found on the other devices, so their time cannot be split "
                                "into waiting and transfer.");
    }
}

const char *path_unexplained_warning(struct arena *arena, const struct report *report)
{
    const double percent = cell_number(report_find_scalar(report, "unexplained"));
    if (report_find_scalar(report, "replayed_step_count").type == CELL_UNKNOWN || !(percent >= DOUBTFUL_PERCENT)) {
        return NULL;
    }
    return arena_format(
        arena, "%s of the critical path is in delays that nothing in the file explains, so estimates may be far off",
        format_percent(percent).text);
}
