/* The CSV files of `nsys stats`.
 *
 * Several reports in one file describe the same work again. So a timeline is read alone, and without one each kind of
 * work is taken from the first summary that has it. */
#include "base/ascii.h"
#include "base/job.h"
#include "base/tokens.h"
#include "base/vector.h"
#include "formats/format.h"
#include "formats/gpu/damage.h"
#include "formats/nsight/stats/rows.h"

#define ADVICE "open the .nsys-rep itself, or the result of: nsys stats --report cuda_gpu_trace --format csv REPORT"

struct stats_reader {
    struct builder *builder;
    struct arena *scratch;
    struct stats_table table;
    uint32_t table_number;             /* from 1 */
    uint32_t first_tables[KIND_COUNT]; /* the number of the first table with totals of each kind, or 0 */
    VECTOR(uint64_t) headers;          /* the columns of each kind of table that was read */
    struct stats_timeline *timeline;
    VECTOR(struct total) totals;
};

static enum format_match detect_stats(struct bytes head)
{
    return csv_detect(head, &stats_layout) ? MATCH_CERTAIN : MATCH_NONE;
}

static void check_columns(const struct stats_table *table)
{
    const bool is_trace = table->report == REPORT_GPU_TRACE;
    const uint64_t needed = is_trace ? CSV_FIELD(STATS_DURATION) | CSV_FIELD(STATS_NAME) | CSV_FIELD(STATS_DEVICE) : 0;
    if ((table->present & needed) != needed) {
        job_fail(ERROR_INPUT, "this cuda_gpu_trace lacks the column Duration, Device or Name; " ADVICE);
    }
    if (isnan(is_trace ? table->scales[STATS_START] * table->scales[STATS_DURATION]
                       : table->scales[STATS_TOTAL_TIME])) {
        job_fail(ERROR_INPUT, "the header of this table of nsys stats gives no known unit of time; " ADVICE);
    }
}

static bool is_repeated(const struct stats_reader *reader, const struct stats_table *table)
{
    for (size_t i = 0; i < reader->headers.count; i++) {
        if (reader->headers.items[i] == table->present) {
            return true;
        }
    }
    return table->report == REPORT_GPU_TRACE && reader->timeline;
}

static void begin_table(struct stats_reader *reader, struct stats_table table)
{
    reader->table_number++;
    /* cuda_gpu_sum and cuda_api_gpu_sum have the same header. */
    if (table.report != REPORT_UNREAD && table.report != REPORT_MIXED_TOTALS && is_repeated(reader, &table)) {
        builder_warn(reader->builder, WARNING_TRAILING_TEXT,
                     "a second table of %s follows the first, and is left out; split the file", table.description);
        table.report = REPORT_UNREAD;
    }
    reader->table = table;
    if (table.report == REPORT_UNREAD) {
        return;
    }
    check_columns(&table);
    if (!is_repeated(reader, &table)) {
        VECTOR_PUSH(reader->scratch, &reader->headers, table.present);
    }
    if (table.report == REPORT_GPU_TRACE) {
        reader->timeline = stats_timeline_create(reader->builder, reader->scratch);
    }
}

static void add_total(struct stats_reader *reader)
{
    struct total total;
    if (stats_read_total(reader->builder, &reader->table, &total)) {
        uint32_t *first = &reader->first_tables[total.kind];
        *first = *first ? *first : reader->table_number;
        if (*first == reader->table_number) {
            VECTOR_PUSH(reader->scratch, &reader->totals, total);
        }
    }
}

/* nsys ends every row that is read with its name, so a row without that is cut or has lost a cell. */
static bool row_is_whole(const struct stats_reader *reader)
{
    const struct stats_table *table = &reader->table;
    return reader->table_number == 1
               ? csv_row_is_whole(table->csv)
               : csv_cell(table->csv, table->width - 1).size > 0 && csv_cell(table->csv, table->width).size == 0;
}

static void read_row(struct stats_reader *reader, bool starts_with_text)
{
    struct builder *builder = reader->builder;
    const struct csv *csv = reader->table.csv;
    if (csv_row_is_total(csv)) {
        builder_warn(builder, WARNING_TOTAL_ROW, "the last row looks like a spreadsheet's total, and was dropped");
    } else if (!row_is_whole(reader)) {
        const bool is_log_line = starts_with_text && csv_cell(csv, 0).size > 0 && csv_cell(csv, 1).size == 0;
        if (is_log_line) {
            return;
        }
        builder_warn(builder, csv_row_is_unterminated(csv) ? WARNING_CUT_SHORT : WARNING_BAD_ROW,
                     "rows that do not have the header's %u cells were dropped", reader->table.width);
    } else {
        damage_check_line_end(builder, csv);
        if (reader->table.report == REPORT_GPU_TRACE) {
            stats_timeline_add_row(reader->timeline, &reader->table);
        } else {
            add_total(reader);
        }
    }
}

static void read_tables(struct stats_reader *reader, struct csv *csv)
{
    while (csv_next(csv)) {
        const struct bytes first = csv_cell(csv, 0);
        const bool is_text = first.size == 0 || !ascii_is_digit(first.data[0]);
        const struct stats_table next = is_text ? stats_table_at(csv, false) : (struct stats_table){0};
        if (next.report != REPORT_NONE) {
            begin_table(reader, next);
        } else if (bytes_starts_with_any(first, ANY_OF("Processing [", "Running [", "Executing '"))) {
            /* Each report is announced so, and the next one may have a header that is not known. */
            reader->table.report = REPORT_UNREAD;
        } else if (reader->table.report != REPORT_UNREAD) {
            read_row(reader, is_text);
        }
    }
}

static void read_stats(const struct reading *reading)
{
    struct stats_reader reader = {.builder = reading->builder, .scratch = reading->scratch};
    struct csv *csv = csv_open(reading->scratch, reading->source, &stats_layout);
    const struct stats_table first = csv ? stats_table_at(csv, true) : (struct stats_table){0};
    if (first.report == REPORT_NONE) {
        job_fail(ERROR_INPUT, "this table of nsys stats has columns that kernav does not know; " ADVICE);
    }
    begin_table(&reader, first);
    read_tables(&reader, csv);
    if (reader.timeline && builder_is_empty(reading->builder)) {
        job_fail(ERROR_INPUT, "this cuda_gpu_trace has no row with a usable start and duration (a spreadsheet may "
                              "round them away); " ADVICE);
    }
    if (reader.timeline) {
        stats_timeline_finish(reader.timeline);
        return;
    }
    if (!reader.first_tables[KIND_KERNEL]) {
        job_fail(ERROR_INPUT, "this report of nsys stats, on %s, has no %s; " ADVICE, first.description,
                 first.report == REPORT_UNREAD ? "table of kernels that kernav reads" : "row of a kernel");
    }
    for (size_t i = 0; i < reader.totals.count; i++) {
        builder_add_total(reading->builder, &reader.totals.items[i]);
    }
    builder_facts(reading->builder)->timing = TIMING_NONE;
    builder_facts(reading->builder)->no_timeline_reason = "This report of nsys stats has only totals; " ADVICE;
}

const struct format nsys_stats_format = {.name = "nsys-csv", .detect = detect_stats, .read = read_stats};
