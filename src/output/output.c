#include "output/output.h"

#include "base/job.h"
#include "output/writer.h"

const char *const output_format_names[] = {"text", "json", "csv", "html", NULL};
const char *const export_format_names[] = {"json", "folded", NULL};

/* A summary has several tables and no "rows", so the first that has the column asked for is the one. */
static const struct table *table_meant_by(const struct report *report, const struct output_options *options)
{
    const char *names = options->sort ? options->sort + strspn(options->sort, "+-") : options->columns;
    const bool is_open = names && !report_find_table(report, "rows");
    for (size_t index = 0; is_open && index < report->parts.count; index++) {
        const struct report_part *part = &report->parts.items[index];
        if (part->kind == PART_TABLE &&
            table_find_column(part->table, (struct bytes){names, strcspn(names, ", ")}) != NO_INDEX) {
            return part->table;
        }
    }
    return report_main_table(report);
}

/* The table that the options apply to, or NULL. Fails the job with ERROR_USAGE when they name none. */
static const struct table *main_table_of(struct arena *scratch, const struct report *report,
                                         const struct output_options *options)
{
    if (!options->table) {
        return table_meant_by(report, options);
    }
    const struct table *table = report_find_table(report, options->table);
    if (table) {
        return table;
    }
    struct buffer ids = {.arena = scratch};
    for (size_t index = 0; index < report->parts.count; index++) {
        const struct report_part *part = &report->parts.items[index];
        if (part->kind == PART_TABLE && part->id) {
            buffer_format(&ids, "%s%s", ids.size ? ", " : "", part->id);
        }
    }
    job_fail(ERROR_USAGE, "--table: no table '%s'; this report has %s", options->table,
             ids.size ? buffer_text(&ids) : "none");
}

void output_report(FILE *stream, struct arena *scratch, const struct report *report,
                   const struct output_options *options)
{
    static void (*const writers[])(struct writer *, const struct report *) = {
        [OUTPUT_TEXT] = write_text, [OUTPUT_JSON] = write_json, [OUTPUT_CSV] = write_csv, [OUTPUT_HTML] = write_html};
    struct arena *arena = arena_create(scratch);
    struct writer writer = {
        .arena = arena,
        .options = options,
        .sink = {.stream = stream, .text.arena = arena, .ascii = options->ascii && options->format == OUTPUT_TEXT},
    };
    const struct table *table = main_table_of(arena, report, options);
    if (table) {
        writer.main = listing_of_options(arena, table, options);
    }
    writers[options->format](&writer, report);
    sink_finish(&writer.sink);
    arena_destroy(arena);
}
