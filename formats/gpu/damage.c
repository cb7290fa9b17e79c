#include "formats/gpu/damage.h"

#include "base/job.h"

int64_t damage_checked_duration(struct builder *builder, int64_t start, int64_t end)
{
    if (start == UNKNOWN || end == UNKNOWN) {
        builder_warn(builder, WARNING_MISSING_TIME, "records without a readable start and end were dropped");
        return UNKNOWN;
    }
    if (end < start) {
        builder_warn(builder, WARNING_END_BEFORE_START, "records that end before they start were dropped");
        return UNKNOWN;
    }
    return saturating_subtract(end, start);
}

void damage_check_line_end(struct builder *builder, const struct csv *csv)
{
    if (csv_row_looks_cut(csv)) {
        builder_warn(builder, WARNING_MAYBE_CUT_SHORT,
                     "the last row has no line end and its last value looks cut short; if it is whole, add one");
    }
}

bool damage_next_whole_row(struct builder *builder, struct csv *csv)
{
    while (csv_next(csv)) {
        if (csv_row_is_total(csv)) {
            builder_warn(builder, WARNING_TOTAL_ROW, "the last row looks like a spreadsheet's total, and was dropped");
            continue;
        }
        if (csv_row_is_whole(csv)) {
            damage_check_line_end(builder, csv);
            return true;
        }
        if (csv_row_is_unterminated(csv)) {
            builder_warn(builder, WARNING_CUT_SHORT, "the CSV file ends in the middle of a row, which was dropped");
        } else {
            builder_warn(builder, WARNING_BAD_ROW, "rows that do not have the header's %u cells were dropped",
                         csv_column_count(csv));
        }
    }
    return false;
}

string_id damage_unnamed_kernel(struct builder *builder)
{
    builder_warn(builder, WARNING_MISSING_NAME, "kernels whose name is not in the file are called (unknown)");
    return builder_string(builder, BYTES("(unknown)"));
}

void damage_report_database(struct builder *builder, const struct database *database)
{
    const bool empty = builder_is_empty(builder);
    const char *problem = database_unread_log(database);
    if (problem && empty) {
        job_fail(ERROR_INPUT, "the database's -wal file %s", problem);
    }
    if (problem) {
        builder_warn(builder, WARNING_UNREAD_LOG, "the database's -wal file %s", problem);
    }
    const bool cut = database_is_cut(database);
    if (cut || database_is_damaged(database)) {
        if (empty) {
            job_fail(ERROR_INPUT, "this SQLite database is %s, and no event is readable; copy or export it again",
                     cut ? "cut short" : "damaged");
        }
        builder_warn(builder, cut ? WARNING_CUT_SHORT : WARNING_DAMAGED,
                     "the database is %s; only its readable rows are counted", cut ? "cut short" : "damaged");
    }
}
