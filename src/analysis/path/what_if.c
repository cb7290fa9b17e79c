#include "analysis/path/what_if.h"

#include "analysis/path/path_display.h"
#include "analysis/reporting.h"
#include "base/job.h"

#include <strings.h>

enum {
    LARGEST_FACTOR = 1000000,
    BRIEF_ROWS = 8,
    NOTABLE_PERCENT = 1, /* a smaller change is lost in the noise of most loops */
};

struct change_row {
    const char *change;
    const char *filter;
    double factor;
    const char *target;
    int64_t match_count;
    int64_t replayed_count;
    bool on_device;
};

#define ROW(member) COLUMN_MEMBER(struct change_row, member)

static const struct column change_columns[] = {
    {.id = "change", .title = "Change", ROW(change), .help = "scale or no-wait"},
    {.id = "filter",
     .title = "Filter",
     .flags = COLUMN_NAME | COLUMN_FLEXIBLE,
     ROW(filter),
     .help = "The filter, as it was given"},
    {.id = "factor", .title = "Factor", .unit = UNIT_RATIO, ROW(factor), .help = "What the times are multiplied by"},
    {.id = "target",
     .title = "Of",
     ROW(target),
     .help = "Which events it changes: device if the filter matches device work, otherwise host"},
    {.id = "match_count",
     .title = "Matches",
     .unit = UNIT_COUNT,
     ROW(match_count),
     .help = "The number of matching events in the whole trace"},
    {.id = "replayed_count",
     .title = "Replayed",
     .unit = UNIT_COUNT,
     ROW(replayed_count),
     .help = "The events that the replay changed"},
};

const struct column_set what_if_column_set = {"what-if changes", change_columns, COUNT_OF(change_columns)};

static const char *kind_name(enum what_if_kind kind)
{
    return kind == WHAT_IF_SCALE ? "scale" : WHAT_IF_NO_WAIT_WORD;
}

/* Leaves the filter as text. */
static struct what_if_change split_change(struct arena *arena, enum what_if_kind kind, const char *text)
{
    struct what_if_change change = {kind, NAN, text};
    if (kind == WHAT_IF_SCALE) {
        const size_t size = strcspn(text, ":");
        if (!text[size] || !parse_double(bytes_trim((struct bytes){text, size}), &change.factor) ||
            !(change.factor >= 0 && change.factor <= LARGEST_FACTOR)) {
            job_fail(ERROR_USAGE,
                     "scale '%s': it takes a factor from 0 to %s, a colon and a filter, such as 0.5:class=gemm", text,
                     format_count(LARGEST_FACTOR).text);
        }
        change.factor = fabs(change.factor);
        change.text = text + size + 1;
    }
    change.text = arena_copy(arena, bytes_trim(bytes_of(change.text)));
    return change;
}

struct what_if_change what_if_parse(struct arena *arena, enum what_if_kind kind, const char *text,
                                    filter_knows_column *knows_column)
{
    struct what_if_change change = split_change(arena, kind, text);
    change.filter = filter_parse(arena, change.text, knows_column);
    if (!change.filter) {
        job_fail(ERROR_USAGE, "%s '%s': say which events, such as %s", kind_name(kind), text,
                 kind == WHAT_IF_SCALE ? "0.5:class=gemm" : "aten::item");
    }
    for (size_t index = 0; index < filter_term_count(change.filter); index++) {
        const struct filter_term_view term = filter_term(change.filter, index);
        if (term.kind == TERM_COLUMN) {
            job_fail(ERROR_USAGE,
                     "%s '%s': '%.*s' picks a table's rows, not events; use a name, class, kind, op, dur or the like",
                     kind_name(kind), text, (int)term.text.size, term.text.data);
        }
    }
    return change;
}

/* Takes what comes before the first semicolon outside quotes, and that, off `line`. */
static struct bytes take_change(const char **line)
{
    const char *start = *line;
    const char *end = start;
    for (bool quoted = false; *end && (quoted || *end != ';'); end++) {
        quoted ^= *end == '"';
        end += quoted && end[0] == '\\' && end[1];
    }
    *line = end + (*end == ';');
    return bytes_trim((struct bytes){start, (size_t)(end - start)});
}

static const struct what_if_row *row_referred_to(const char *text, const struct what_if_row *rows, size_t count)
{
    for (size_t index = 0; index < count; index++) {
        if (strcmp(text, rows[index].reference) == 0) {
            return &rows[index];
        }
    }
    job_fail(ERROR_USAGE, "%.100s is not the row under the cursor; row= also takes no further terms", text);
}

struct analysis_options what_if_parse_line(struct arena *arena, const char *line, filter_knows_column *knows_column,
                                           const struct what_if_row *rows, size_t row_count)
{
    const size_t word_size = strlen(WHAT_IF_NO_WAIT_WORD);
    VECTOR(struct what_if_change) changes = {0};
    while (*line) {
        const char *text = arena_copy(arena, take_change(&line));
        if (!*text) {
            continue;
        }
        const bool frees = strncasecmp(text, WHAT_IF_NO_WAIT_WORD, word_size) == 0 && strchr(" \t:", text[word_size]);
        const enum what_if_kind kind = frees ? WHAT_IF_NO_WAIT : WHAT_IF_SCALE;
        text += frees ? word_size + (text[word_size] != '\0') : 0;
        struct what_if_change change = split_change(arena, kind, text);
        if (bytes_starts_with(bytes_of(change.text), WHAT_IF_ROW_PREFIX)) {
            change.row = row_referred_to(change.text, rows, row_count);
        } else {
            change = what_if_parse(arena, kind, text, knows_column);
        }
        VECTOR_PUSH(arena, &changes, change);
    }
    return (struct analysis_options){.changes = changes.items, .change_count = changes.count};
}

static struct scaled_slices chosen_slices(struct arena *arena, const struct trace *trace,
                                          const struct what_if_change *typed)
{
    if (typed->row) {
        const struct slice_list slices = typed->row->events.slices;
        const bool on_device = slices.count ? slice_device(trace, slices.items[0]) != NO_INDEX
                                            : typed->row->change.kind != CHANGE_HOST_TIME;
        return (struct scaled_slices){on_device && typed->kind == WHAT_IF_NO_WAIT ? (struct slice_list){0} : slices,
                                      on_device};
    }
    const struct scope *matches = scope_create(arena, trace, typed->filter, RANGE_ALL);
    return typed->kind == WHAT_IF_SCALE ? replay_slices_to_scale(arena, matches)
                                        : (struct scaled_slices){replay_host_slices(arena, matches)};
}

static struct change resolve(struct arena *arena, const struct scope *scope, const struct what_if_change *typed,
                             struct change_row *row)
{
    const bool scales = typed->kind == WHAT_IF_SCALE;
    const struct scaled_slices chosen = chosen_slices(arena, scope->trace, typed);
    const bool of_events = !scales || !typed->row || typed->row->change.kind == CHANGE_SCALE;
    if (of_events && chosen.slices.count == 0) {
        job_fail(ERROR_USAGE, "%s: no %s matches '%s'; 'kernav path' and 'kernav events' list the names",
                 kind_name(typed->kind), scales ? "device work or host event" : "host event", typed->text);
    }
    struct change change =
        of_events ? (struct change){scales ? CHANGE_SCALE : CHANGE_NO_WAIT, 0, chosen.slices} : typed->row->change;
    change.factor = typed->factor;
    *row = (struct change_row){kind_name(typed->kind),
                               typed->text,
                               typed->factor,
                               chosen.on_device ? "device" : "host",
                               of_events ? (int64_t)chosen.slices.count : UNKNOWN,
                               of_events ? (int64_t)replay_reach(arena, scope, &change) : UNKNOWN,
                               chosen.on_device};
    return change;
}

static void add_change_note(struct report *report, const struct scope *scope, const struct change *change,
                            const struct change_row *row)
{
    struct buffer line = {.arena = report->arena};
    if (row->match_count == UNKNOWN) {
        buffer_format(&line, "%s × %g: all the time that the critical path gives it", row->filter, row->factor);
    } else if (change->kind == CHANGE_SCALE) {
        buffer_format(
            &line, "%s × %g: %s", row->filter, row->factor,
            reporting_counted(report->arena, row->match_count, row->on_device ? "device event" : "host event"));
    } else {
        buffer_format(&line, "%s without waiting: %s", row->filter,
                      reporting_counted(report->arena, row->match_count, "host event"));
    }
    const char *where = measure_replay_basis(scope)->of_steps ? "the replayed steps" : "the range";
    if (row->replayed_count == 0 && change->kind == CHANGE_NO_WAIT) {
        buffer_format(&line, ", but none waits for a device in %s. To remove host time, scale it by 0.", where);
    } else if (row->replayed_count == 0) {
        buffer_format(&line, ", but none in %s%s.", where, row->on_device ? "" : " on a thread that drives the work");
    }
    report_add_note(report, "%s", buffer_text(&line))->audience = row->replayed_count ? FOR_PEOPLE : FOR_ALL;
}

static enum path_part side_of(enum path_part part)
{
    return part == PATH_LAUNCH ? PATH_HOST : part;
}

static const char *describe_limit(struct arena *arena, const struct critical_path *before,
                                  const struct critical_path *after)
{
    if (after->row_count == 0) {
        return "Nothing is left that takes time.";
    }
    if (after->limit == PATH_PART_COUNT) {
        return "The file does not show what would limit it then.";
    }
    const struct path_row *top = after->rows;
    while (!path_row_is_recorded(top) || top->is_profiler || side_of(top->part) != side_of(after->limit)) {
        top++;
    }
    return arena_format(arena, "Then %s is %sthe limit, with %s of the critical path%s; the largest item is %s.",
                        path_limit_words(after->limit), side_of(before->limit) == side_of(after->limit) ? "still " : "",
                        format_percent(percent_of(after->limit_ns, after->step_ns)).text,
                        after->parts_ns[after->limit] < after->limit_ns ? " (host and launch)" : "",
                        path_row_title(arena, top));
}

static void add_outcome(struct report *report, const struct scope *scope, const struct critical_path *before,
                        const struct critical_path *after)
{
    struct arena *arena = report->arena;
    const double percent = percent_of(after->step_ns, before->step_ns) - 100;
    struct buffer line = {.arena = arena};
    buffer_format(&line, "%s would take ", measure_replay_basis(scope)->of_steps ? "A step" : "The range");
    cell_append_text(&line, cell_estimated(cell_integer(after->step_ns), true), UNIT_NS, 0);
    buffer_format(&line, " instead of %s (", format_duration(before->step_ns).text);
    cell_append_text(&line, cell_real(percent), UNIT_PERCENT, COLUMN_SIGNED);
    buffer_format(&line, "), estimated by a replay. %s", describe_limit(arena, before, after));
    report_add_note(report, "%s", buffer_text(&line));
    path_add_doubt(report, after);

    struct chart_series *bars = ARENA_ARRAY(arena, struct chart_series, 2);
    bars[0] = path_bar(arena, "measured", before);
    bars[1] = path_bar(arena, "predicted", after);
    report_add_chart(
        report,
        &(struct chart){.id = "parts", .kind = CHART_SHARES, .y_unit = UNIT_NS, .series = bars, .series_count = 2})
        ->audience = FOR_PEOPLE;
    if (side_of(after->limit) == PATH_HOST && before->limit < PATH_HOST && percent < -NOTABLE_PERCENT) {
        report_add_note(report,
                        "The replay includes the profiler's overhead on the host, so the real gain may be larger.");
    }
}

void what_if_check_timeline(const struct scope *scope)
{
    if (scope->trace->facts.timing != TIMING_RECORDED) {
        job_fail(ERROR_INPUT, "%s: there is nothing to replay without a timeline. %s", scope->trace->path,
                 path_empty_reason(scope));
    }
}

static struct report *run_what_if(struct arena *arena, const struct scope *scope,
                                  const struct analysis_options *options)
{
    if (options->change_count == 0) {
        job_fail(ERROR_USAGE, "no change is given");
    }
    what_if_check_timeline(scope);
    const struct critical_path *before = measure_critical_path(scope);
    if (before->step_ns == UNKNOWN) {
        job_fail(ERROR_INPUT, "%s: there is nothing to replay. %s", scope->trace->path, path_empty_reason(scope));
    }
    struct report *report = report_create(arena, "What if");
    struct arena *scratch = arena_create(arena);
    struct change *changes = ARENA_ARRAY(scratch, struct change, options->change_count);
    struct change_row *rows = ARENA_ARRAY(arena, struct change_row, options->change_count);
    for (size_t index = 0; index < options->change_count; index++) {
        changes[index] = resolve(scratch, scope, &options->changes[index], &rows[index]);
        add_change_note(report, scope, &changes[index], &rows[index]);
    }
    const struct critical_path *after =
        critical_path_after(arena, scope, (struct change_list){changes, options->change_count});
    arena_destroy(scratch);

    reporting_add_for_scripts(report, "step", UNIT_NS, cell_integer(before->step_ns));
    reporting_add_for_scripts(report, "predicted_step", UNIT_NS, cell_estimated(cell_integer(after->step_ns), true));
    reporting_add_for_scripts(report, "ratio", UNIT_RATIO,
                              cell_estimated(cell_real(percent_of(after->step_ns, before->step_ns) / 100), true));
    path_add_figures(report, scope, after, true);
    report_add_table(report, &(struct table){.id = "changes", TABLE_OF(change_columns, rows, options->change_count)})
        ->audience = FOR_SCRIPTS;
    add_outcome(report, scope, before, after);
    path_add_cautions(report, scope);
    struct table table = path_table(arena, scope, after, NULL);
    table.title = "The new path";
    table.brief_rows = BRIEF_ROWS;
    report_add_table(report, &table);
    return report;
}

const struct analysis what_if_analysis = {.run = run_what_if};
