#include "cli/warnings.h"

#include "analysis/path/path_display.h"
#include "analysis/reporting.h"
#include "cli/messages.h"
#include "query/rows.h"

static void add(struct warning_list *warnings, struct warning_row row)
{
    row.path = row.path ? arena_copy(warnings->arena, bytes_of(row.path)) : NULL;
    row.code = arena_copy(warnings->arena, bytes_of(row.code));
    row.message = arena_copy(warnings->arena, bytes_of(row.message));
    VECTOR_PUSH(warnings->arena, &warnings->rows, row);
    const char *times = row.count > 1 ? arena_format(warnings->arena, " (%s times)", format_count(row.count).text) : "";
    message_print("%s%swarning: %s%s", row.path ? row.path : "", row.path ? ": " : "", row.message, times);
}

void warnings_add_trace(struct warning_list *warnings, const struct trace *trace)
{
    for (uint32_t index = 0; index < trace->warning_count; index++) {
        const struct warning *warning = &trace->warnings[index];
        add(warnings, (struct warning_row){trace->path, warning->code, warning->message, warning->count});
    }
}

void warnings_add_unreadable(struct warning_list *warnings, const char *cause)
{
    add(warnings, (struct warning_row){NULL, warning_types[WARNING_UNREADABLE_FILE].code, cause, 1});
}

static void add_if_none_left(struct warning_list *warnings, const struct trace *trace, const bool *flags, size_t count,
                             const char *noun, const char *command)
{
    if (flags && !memchr(flags, true, count)) {
        const char *message =
            arena_format(warnings->arena, "no %s passes the filter; the trace has %zu, and '%s' lists the numbers",
                         noun, count, command);
        add(warnings, (struct warning_row){trace->path, warning_types[WARNING_EMPTY_SELECTION].code, message, 1});
    }
}

static void add_ignored_term(struct warning_list *warnings, const char *path, struct filter_term_view term,
                             const char *cause)
{
    const char *message = arena_format(warnings->arena, "the filter term '%.*s' is ignored: %s", (int)term.text.size,
                                       term.text.data, cause);
    add(warnings, (struct warning_row){path, warning_types[WARNING_IGNORED_TERM].code, message, 1});
}

void warnings_add_scope(struct warning_list *warnings, const struct scope *scope)
{
    const struct trace *trace = scope->trace;
    if (!range_is_all(scope->range) && trace->facts.timing != TIMING_RECORDED) {
        add(warnings, (struct warning_row){trace->path, warning_types[WARNING_RANGE_WITHOUT_TIMELINE].code,
                                           "the file has no timeline, so a range selects no real stretch of time", 1});
    } else if (!range_holds_some(scope->range, trace->span)) {
        const char *message = arena_format(warnings->arena, "the range is outside the trace, which is %s long",
                                           format_duration(trace->span.end).text);
        add(warnings, (struct warning_row){trace->path, warning_types[WARNING_EMPTY_SELECTION].code, message, 1});
    }
    for (size_t index = 0; trace->total_count && index < filter_term_count(scope->filter); index++) {
        if (filter_term(scope->filter, index).needs_events) {
            add_ignored_term(warnings, trace->path, filter_term(scope->filter, index),
                             "the file's totals have no single events");
        }
    }
    add_if_none_left(warnings, trace, scope->steps, trace->step_count, "step", "kernav steps");
    add_if_none_left(warnings, trace, scope->ranks, trace->rank_count, "rank", "kernav ranks");
    add_if_none_left(warnings, trace, scope->ranks ? NULL : scope->devices, trace->device_count, "device",
                     "kernav ranks");
}

void warnings_add_ignored_terms(struct warning_list *warnings, const struct filter *filter, const struct table *table)
{
    for (size_t index = 0; index < filter_term_count(filter); index++) {
        const struct filter_term_view term = filter_term(filter, index);
        if (term.kind == TERM_COLUMN && (!table || table_find_column(table, term.field) == NO_INDEX)) {
            add_ignored_term(warnings, NULL, term, "no such column here");
        } else if (table && rows_ignore_term(table, filter, index)) {
            add_ignored_term(warnings, NULL, term, "it picks events; use dur, step, device, rank or a column");
        }
    }
}

void warnings_add_report(struct warning_list *warnings, const struct trace *trace, const struct report *report)
{
    const char *message = path_unexplained_warning(warnings->arena, report);
    if (message) {
        add(warnings, (struct warning_row){trace->path, warning_types[WARNING_UNEXPLAINED_PATH].code, message, 1});
    }
}

void warnings_attach(const struct warning_list *warnings, struct report *report, bool is_handed_on)
{
    static const struct column columns[] = {
        {.id = "code", .title = "Code", .flags = COLUMN_HIDDEN, COLUMN_MEMBER(struct warning_row, code)},
        {.id = "count", .title = "Count", .unit = UNIT_COUNT, COLUMN_MEMBER(struct warning_row, count)},
        {.id = "path", .title = "Trace", .priority = 1, COLUMN_MEMBER(struct warning_row, path)},
        {.id = "message",
         .title = "Warning",
         .flags = COLUMN_FLEXIBLE | COLUMN_SENTENCE,
         COLUMN_MEMBER(struct warning_row, message)},
    };
    size_t kept = 0;
    for (size_t index = 0; index < report->parts.count; index++) {
        const struct report_part part = report->parts.items[index];
        report->parts.items[kept] = part;
        kept += !(part.kind == PART_TABLE && part.id && strcmp(part.id, "warnings") == 0);
    }
    report->parts.count = kept;
    const struct table table = {
        .id = "warnings", .title = "Warnings", TABLE_OF(columns, warnings->rows.items, warnings->rows.count)};
    report_add_table(report, &table)->audience = is_handed_on && table.row_count ? FOR_ALL : FOR_SCRIPTS;
}
