#include "views/sql_tables.h"

#include "ui/page.h"
#include "views/registry.h"

const struct sql_example sql_examples[SQL_EXAMPLE_COUNT] = {
    {"The longest kernel runs, and the op behind each",
     "select id, duration_ns, short_name, op from events where kind = 'kernel' order by duration_ns desc limit 20"},
    {"Device time by op and input shapes",
     "select op, shapes, count(*) as calls, sum(duration_ns) as total_ns from events where kind = 'kernel' "
     "group by op, shapes order by total_ns desc limit 20"},
    {"Kernels whose time varies most from call to call",
     "select short_name, count, median_ns, max_ns, round(1.0 * max_ns / median_ns, 1) as spread from kernels "
     "where count >= 10 order by spread desc limit 20"},
    {"Kernels that take less time than the call that launches them",
     "select k.short_name, count(*) as calls, avg(k.duration_ns) as kernel_ns, avg(l.duration_ns) as launch_ns "
     "from events k join events l on l.id = k.launch_id where k.kind = 'kernel' group by 1 "
     "having kernel_ns < launch_ns order by calls desc"},
    {"Matrix kernels by a recorded argument",
     "select arg(id, 'registers per thread') as registers, count(*) as calls, sum(duration_ns) as total_ns "
     "from events where kind = 'kernel' and name regexp '(?i)gemm|nvjet|cijk' group by 1 order by total_ns desc"},
};

sql_report_list sql_reports(struct arena *arena)
{
    sql_report_list reports = {0};
    for (const struct view_entry *entry = registry; entry < registry + registry_count; entry++) {
        const bool has_tables = entry->analysis && entry->analysis->column_sets;
        if (has_tables || entry->command.compare) {
            char *name = arena_copy(arena, bytes_of(entry->command.name ? entry->command.name : entry->id));
            for (char *separator = name; (separator = strpbrk(separator, " .-"));) {
                *separator = '_';
            }
            VECTOR_PUSH(arena, &reports, (struct sql_report){name, entry->analysis, entry->command.compare});
        }
    }
    return reports;
}

static const char *list_names(struct arena *arena, sql_report_list reports, bool comparisons)
{
    struct buffer names = {.arena = arena};
    for (size_t at = 0; at < reports.count; at++) {
        if ((reports.items[at].compare != NULL) == comparisons) {
            buffer_format(&names, "%s%s", names.size ? ", " : "", reports.items[at].name);
        }
    }
    return buffer_text(&names);
}

sql_topic_list sql_topics(struct arena *arena)
{
    const sql_report_list reports = sql_reports(arena);
    const struct sql_topic topics[] = {
        {"Reports", list_names(arena, reports, false)},
        {"Two traces", arena_format(arena, "B's tables start with b_, as in b_events. There are also %s",
                                    list_names(arena, reports, true))},
        {"REPORT_KEY", "A report's other tables, by their JSON key, as in gaps_causes and summary_findings"},
        {"REPORT_totals", "One row of a report's single values, as in path_totals"},
        {"TABLE_columns", "A table's columns and what they mean: select * from events_columns"},
        {"tables", "Every table and its number of rows; it runs all reports"},
        {"id", "An event's number; parent_id and launch_id refer to it. In the viewer, Enter on a row with an id "
               "shows that event in the timeline"},
        {"arg(id, 'key')", "An argument of an event of either trace; args(id) gives all of them"},
        {"x regexp 'a|b'", "Whether a PCRE2 pattern matches; (?i) ignores case"},
    };
    sql_topic_list list = {0};
    for (size_t at = 0; at < COUNT_OF(topics); at++) {
        VECTOR_PUSH(arena, &list, topics[at]);
    }
    return list;
}

void sql_add_help(struct report *report)
{
    struct buffer text = {.arena = report->arena};
    const sql_topic_list topics = sql_topics(report->arena);
    for (size_t at = 0; at < topics.count; at++) {
        buffer_format(&text, "%s\t%s\t\n", topics.items[at].term, topics.items[at].meaning);
    }
    report_add_text(report, PAGE_GLOSSARY, "SQL: the tables of :sql QUERY", buffer_text(&text));
    for (size_t at = 0; at < SQL_EXAMPLE_COUNT; at++) {
        report_add_text(report, NULL, arena_format(report->arena, "SQL: %s", sql_examples[at].question),
                        sql_examples[at].query);
    }
}
