#include "formats/rocprof/csv/cells.h"

#include "base/tokens.h"
#include "formats/common/rounding.h"

/* Excel shows and saves 6 digits of a long number; LibreOffice keeps 15, less trailing zeros. */
enum { USABLE_DIGITS = 11 };

static bool is_destroyed(size_t digits)
{
    return digits > 0 && digits < USABLE_DIGITS;
}

/* 1.7E+15, written out in full once more. */
static bool are_padded_with_zeros(const struct csv *csv)
{
    const struct bytes start = csv_field(csv, FIELD_START);
    return start.size > USABLE_DIGITS && bytes_ends_with(start, "000000") &&
           bytes_equal(start, csv_field(csv, FIELD_END));
}

bool rocprof_cells_are_destroyed(const struct csv *csv)
{
    return is_destroyed(rounding_mantissa_digits(csv_field(csv, FIELD_START))) || are_padded_with_zeros(csv);
}

void rocprof_cells_warn_destroyed(struct rocprof_run *run, struct bytes cell)
{
    enum { SHOWN_BYTES = 24 };
    run->has_destroyed_times = true;
    builder_warn(run->builder, WARNING_DESTROYED_TIMES,
                 "a spreadsheet has destroyed times by rounding them (%.*s); open the profiler's own file",
                 (int)min_size(cell.size, SHOWN_BYTES), cell.data);
}

int64_t rocprof_cells_time(struct rocprof_run *run, const struct csv *csv, enum rocprof_field field)
{
    const struct bytes cell = csv_field(csv, field);
    int64_t time = csv_field_digits(csv, field);
    const bool is_padded = field == FIELD_START && are_padded_with_zeros(csv);
    if (!is_padded && (time != UNKNOWN || parse_i64(cell, &time))) {
        return time;
    }
    const size_t digits = rounding_mantissa_digits(cell);
    if (is_padded || is_destroyed(digits)) {
        rocprof_cells_warn_destroyed(run, cell);
        return UNKNOWN;
    }
    time = csv_integer(csv, cell);
    if (digits > 0 && (double)time >= pow(10, (double)digits)) {
        builder_warn(run->builder, WARNING_ROUNDED_TIMES,
                     "timestamps have lost their last digits, as in a spreadsheet, so short durations are inexact");
    }
    return time;
}

int64_t rocprof_cells_agent(struct rocprof_run *run, const struct csv *csv, enum rocprof_field field)
{
    const struct bytes cell = csv_field(csv, field);
    const int64_t number = csv_integer(csv, bytes_after_last(cell, ' '));
    if (bytes_starts_with(cell, "CPU")) {
        rocprof_agents_add_host(run->agents, -1);
        return -1;
    }
    return bytes_starts_with(cell, "GPU") ? rocprof_agents_id_of_number(number) : number;
}

struct rocprof_work rocprof_cells_work(struct rocprof_run *run, const struct csv *csv)
{
    return (struct rocprof_work){
        .start = rocprof_cells_time(run, csv, FIELD_START),
        .end = rocprof_cells_time(run, csv, FIELD_END),
        .agent = UNKNOWN,
        .queue = csv_field_integer(csv, FIELD_QUEUE),
        .stream = csv_field_integer(csv, FIELD_STREAM),
        .correlation = csv_field_integer(csv, FIELD_CORRELATION),
    };
}
