#include "analysis/ops/owned_parts.h"

#include "analysis/events/slice_table.h"
#include "analysis/kernels/kernel_table.h"
#include "analysis/reporting.h"
#include "base/job.h"

/* The work that the calls, in order of id, and the members inside them launched. Borrowed calls launched nothing, so
 * they are flagged themselves. */
static void flag_launched(const struct ownership *ownership, const index_vector *calls, bool *flags)
{
    const struct trace *trace = ownership->scope->trace;
    slice_id end = 0;
    for (size_t index = 0; index < calls->count; index++) {
        job_check_every(index);
        if (calls->items[index] < end) {
            continue;
        }
        end = slice_subtree_end(trace, calls->items[index]);
        for (slice_id inner = calls->items[index]; inner < end && slice_is_borrowed(trace, inner); inner++) {
            flags[inner] = true;
        }
        const struct slice_list launched = slices_launched_by(trace, calls->items[index], end);
        for (size_t at = 0; at < launched.count; at++) {
            const uint32_t row = ownership->row_of[launched.items[at]];
            flags[launched.items[at]] = row != NO_INDEX && ownership->times.items[row].calls > 0;
        }
    }
}

struct owned_parts owned_parts_of(struct arena *arena, const struct ownership *ownership, uint32_t row,
                                  const bool *inner_rows)
{
    const struct trace *trace = ownership->scope->trace;
    index_vector calls = {0};
    index_vector work = {0};
    for (slice_id slice = 0; slice < trace->slice_count; slice++) {
        job_check_every(slice);
        if (ownership->row_of[slice] == row && !slice_is_work(trace, slice)) {
            VECTOR_PUSH(arena, &calls, slice);
        }
    }
    struct arena *scratch = arena_create(arena);
    bool *launched = ARENA_ARRAY(scratch, bool, trace->slice_count);
    if (!inner_rows) {
        flag_launched(ownership, &calls, launched);
    }
    for (slice_id slice = 0; slice < trace->slice_count; slice++) {
        job_check_every(slice);
        const uint32_t owner = ownership->row_of[slice];
        const slice_id context = slice_context(trace, slice);
        if (owner != NO_INDEX && slice_is_work(trace, slice) &&
            (owner == row || launched[slice] || (context != NO_INDEX && launched[context]) ||
             (inner_rows && inner_rows[owner]))) {
            VECTOR_PUSH(arena, &work, slice);
        }
    }
    arena_destroy(scratch);
    return (struct owned_parts){calls, work};
}

struct row_events owned_parts_events(const struct ownership *ownership, struct owned_parts parts, const char *title,
                                     bool by_device_time)
{
    const bool is_work = parts.work.count > 0 && (by_device_time || parts.calls.count == 0);
    const index_vector slices = is_work ? parts.work : parts.calls;
    struct row_events events = {ownership->scope, title, {slices.items, slices.count}};
    if (is_work && parts.calls.count > 0) {
        const struct trace *trace = ownership->scope->trace;
        events.field = slice_kind(trace, parts.calls.items[0]) == KIND_FRAMEWORK_OP ? "op" : "under";
        events.value = trace_text(trace, slice_name(trace, parts.calls.items[0]));
    }
    return events;
}

void owned_parts_add(struct report *report, const struct ownership *ownership, uint32_t row, const bool *inner_rows)
{
    const struct trace *trace = ownership->scope->trace;
    struct arena *arena = report->arena;
    const struct owned_parts parts = owned_parts_of(arena, ownership, row, inner_rows);
    const index_vector calls = parts.calls;
    const index_vector work = parts.work;
    if (work.count > 0) {
        struct table kernels = kernel_table_create(
            arena,
            kernel_groups_of_slices(arena, ownership->scope, reporting_by_start(arena, trace, work), KERNELS_BY_NAME));
        kernels.title = "Device work, with its shares of this row";
        report_add_table(report, &kernels);
    }
    if (calls.count > 0) {
        struct table table = slice_table_create(arena, ownership->scope, reporting_by_start(arena, trace, calls), true);
        table.id = work.count > 0 ? "calls" : "rows";
        table.title = owned_time_is_on_host(&ownership->times.items[row])
                          ? "Calls on the host"
                          : "Calls taken from the capture, timed by their kernels";
        report_add_table(report, &table);
    }
}
