#include "analysis/overview/collective_table.h"

#include "analysis/reporting.h"
#include "base/job.h"
#include "base/sort.h"
#include "measure/collective_label.h"
#include "measure/collective_waits.h"
#include "measure/costs.h"

struct collective_row {
    slice_id longest;
    const char *name;
    const char *shape;
    const char *group;
    const char *members;
    int64_t group_size;
    int64_t bytes;
    int64_t count;
    int64_t total_ns;
    int64_t waiting_ns; /* UNKNOWN while none of its runs is matched */
    int64_t transfer_ns;
    bool unmatched; /* some run's time may include waiting */
    struct cell bandwidth;
};

static const struct column columns[] = {
    {.id = "name",
     .title = "Collective",
     .flags = COLUMN_NAME | COLUMN_FLEXIBLE,
     COLUMN_MEMBER(struct collective_row, name),
     .help = "The collective operation, or the kernel's short name if none is recorded"},
    {.id = "size",
     .title = "Size",
     .unit = UNIT_BYTES,
     .priority = 1,
     COLUMN_MEMBER(struct collective_row, bytes),
     .help = "The size of its input or its output, whichever is larger"},
    {.id = "shape",
     .title = "Shape",
     .flags = COLUMN_FLEXIBLE,
     .priority = 2,
     COLUMN_MEMBER(struct collective_row, shape),
     .help = "The shape of the result, for an HLO op"},
    {.id = "group",
     .title = "Group",
     .priority = 3,
     COLUMN_MEMBER(struct collective_row, group),
     .help = "Its process group"},
    {.id = "group_size",
     .title = "Ranks",
     .unit = UNIT_COUNT,
     .priority = 3,
     COLUMN_MEMBER(struct collective_row, group_size),
     .help = "The number of ranks in its process group"},
    {.id = "count",
     .title = "Calls",
     .unit = UNIT_COUNT,
     .priority = 2,
     COLUMN_MEMBER(struct collective_row, count),
     .help = "How often it ran, summed over all devices"},
    {.id = "total",
     .title = "Total",
     .unit = UNIT_NS,
     COLUMN_MEMBER(struct collective_row, total_ns),
     .help = "The time of all its calls, including the wait for other ranks"},
    {.id = "waiting",
     .title = "All waiting",
     .unit = UNIT_NS,
     .priority = 2,
     COLUMN_MEMBER(struct collective_row, waiting_ns),
     .help = "The time spent waiting for the last device to arrive, including waits at the start and waits that "
             "compute overlapped"},
    {.id = "bus_bandwidth",
     .title = "Bus BW",
     .unit = UNIT_GIB_PER_SECOND,
     .priority = 1,
     COLUMN_MEMBER(struct collective_row, bandwidth),
     .help = "Bus bandwidth: bytes per second over each link during the transfer. It is an estimate if the waiting "
             "time is unknown"},
    {.id = "members",
     .title = "Members",
     .flags = COLUMN_FLEXIBLE,
     .priority = 4,
     COLUMN_MEMBER(struct collective_row, members),
     .help = "The ranks in its group"},
};

const struct column_set collective_table_columns = {"collectives", columns, COUNT_OF(columns)};

static string_id shape_of(const struct trace *trace, slice_id slice)
{
    const uint32_t op = slice_hlo_op(trace, slice);
    return op == NO_INDEX ? 0 : trace->hlo_ops[op].shape;
}

static struct collective_row new_row(const struct trace *trace, slice_id slice, const struct collective_label *label)
{
    return (struct collective_row){
        .longest = slice,
        .shape = trace_known_text(trace, shape_of(trace, slice)),
        .name = label->operation,
        .group = trace_known_text(trace, label->group),
        .members = trace_known_text(trace, label->members),
        .group_size = label->group_size,
        .bytes = label->bytes,
        .waiting_ns = UNKNOWN,
    };
}

static void add_run(struct collective_row *row, const struct scope *scope, slice_id slice)
{
    const struct trace *trace = scope->trace;
    const struct collective_wait *wait = collective_wait_of(measure_collective_waits(trace), slice);
    const slice_id quickest = wait ? wait->last : NO_INDEX;
    const int64_t transfer = slice_duration(trace, quickest == NO_INDEX ? slice : quickest);
    row->count++;
    row->total_ns += scope_duration(scope, slice);
    row->transfer_ns += transfer;
    row->unmatched |= quickest == NO_INDEX;
    if (quickest != NO_INDEX) {
        const struct time_range waiting = {slice_start(trace, slice), slice_end(trace, slice) - transfer};
        row->waiting_ns = max_i64(row->waiting_ns, 0) + range_length(range_intersect(waiting, scope->range));
    }
    if (slice_duration(trace, slice) > slice_duration(trace, row->longest)) {
        row->longest = slice;
    }
}

static struct cell bus_bandwidth(const struct collective_row *row)
{
    if (row->bytes <= 0 || row->transfer_ns <= 0) {
        return cell_unknown();
    }
    const double bytes =
        (double)row->bytes * (double)row->count * names_collective_bus_factor(row->name, row->group_size);
    return cell_estimated(cell_real(gib_per_second(bytes, (double)row->transfer_ns)), row->unmatched);
}

struct table collective_table(struct arena *arena, const struct scope *scope)
{
    const struct trace *trace = scope->trace;
    struct strings *keys = strings_create(arena);
    struct buffer key = {.arena = arena};
    VECTOR(struct collective_row) rows = {0};
    for (size_t index = 0; index < trace->kernels.count; index++) {
        job_check_every(index);
        const slice_id slice = trace->kernels.items[index];
        if (slice_class(trace, slice) != CLASS_COLLECTIVE || !scope_has(scope, slice)) {
            continue;
        }
        const struct collective_label label = collective_label_of(trace, slice);
        const int64_t numbers[] = {shape_of(trace, slice), label.group, label.members, label.group_size, label.bytes};
        key.size = 0;
        buffer_append(&key, (struct bytes){(const char *)numbers, sizeof(numbers)});
        buffer_append_text(&key, label.operation);
        const size_t row = strings_intern(keys, buffer_bytes(&key)) - 1;
        if (row == rows.count) {
            VECTOR_PUSH(arena, &rows, new_row(trace, slice, &label));
        }
        add_run(&rows.items[row], scope, slice);
    }
    bool all_take_part = true;
    for (size_t row = 0; row < rows.count; row++) {
        all_take_part &= !rows.items[row].members || rows.items[row].group_size == trace->facts.world_size;
        rows.items[row].bandwidth = bus_bandwidth(&rows.items[row]);
    }
    SORT_BY(arena, rows.items, rows.count, FALLING(total_ns));
    struct table table = {
        .id = "collectives",
        .title = "Collectives",
        TABLE_OF(columns, rows.items, rows.count),
        .sorted_by = "-total",
        .names_filtered = true,
        .empty_reason = "No collective ran here.",
        PLACE_AT_SLICE(scope->trace, struct collective_row, longest),
    };
    reporting_hide_column_if(arena, &table, "members", all_take_part);
    return table;
}
