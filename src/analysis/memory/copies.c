/* Copies by direction and by kind of host memory. */
#include "measure/copies.h"
#include "analysis/events/slice_table.h"
#include "analysis/reporting.h"

struct copy_row {
    const char *direction;
    const char *host_memory;
    int64_t count;
    int64_t total_ns;
    double share;
    int64_t exposed_ns;
    struct cell size;
    double bandwidth;
    struct cell mean_size;
    int64_t largest_bytes;
    int64_t sized_count;
    const struct copy_group *group;
    slice_id longest;
};

#define ROW(member) COLUMN_MEMBER(struct copy_row, member)

static const struct column copy_columns[] = {
    {.id = "direction",
     .title = "Direction",
     .flags = COLUMN_NAME,
     ROW(direction),
     .help = "host to device, device to host, within device, between devices, host to host, or unknown"},
    {.id = "host_memory",
     .title = "Host",
     ROW(host_memory),
     .help = "The host's memory, where the file records it: pageable, pinned or managed"},
    {.id = "count", .title = "Copies", .unit = UNIT_COUNT, ROW(count), .help = "How many there were"},
    {.id = "total", .title = "Time", .unit = UNIT_NS, ROW(total_ns), .help = "The sum of their durations"},
    {.id = "share",
     .title = "Share",
     .unit = UNIT_PERCENT,
     .flags = COLUMN_BAR,
     .priority = 3,
     ROW(share),
     .help = "Of the time of all copies"},
    {.id = "exposed",
     .title = "Exposed",
     .unit = UNIT_NS,
     .priority = 1,
     ROW(exposed_ns),
     .help = "Their time that no kernel hid; copies that run side by side count once"},
    {.id = "size", .title = "Bytes", .unit = UNIT_BYTES, ROW(size), .help = "Moved by the copies whose size is known"},
    {.id = "bandwidth",
     .title = "Bandwidth",
     .unit = UNIT_GIB_PER_SECOND,
     ROW(bandwidth),
     .help = "Those bytes over the time of the same copies"},
    {.id = "mean_size",
     .title = "Mean size",
     .unit = UNIT_BYTES,
     .priority = 2,
     ROW(mean_size),
     .help = "Of the copies whose size is known"},
    {.id = "largest",
     .title = "Largest",
     .unit = UNIT_BYTES,
     .priority = 4,
     ROW(largest_bytes),
     .help = "The size of the largest copy"},
    {.id = "sized_count",
     .title = "With size",
     .unit = UNIT_COUNT,
     .priority = 2,
     ROW(sized_count),
     .help = "The copies whose size the file records"},
};

static const struct column_set copy_column_set = {"copies", copy_columns, COUNT_OF(copy_columns)};

static struct cell size_cell(const struct copy_sum *sum, int64_t divisor)
{
    return sum->sized_count > 0 ? cell_estimated(cell_integer(sum->bytes / divisor), sum->cut) : cell_unknown();
}

static struct copy_row row_of(const struct copy_group *group, int64_t all_ns)
{
    static const char *const directions[] = {
        [COPY_UNKNOWN] = "unknown",         [COPY_TO_DEVICE] = "host to device", [COPY_TO_HOST] = "device to host",
        [COPY_ON_DEVICE] = "within device", [COPY_PEER] = "between devices",     [COPY_ON_HOST] = "host to host"};
    static const char *const memories[HOST_MEMORY_COUNT] = {
        [HOST_PAGEABLE] = "pageable", [HOST_PINNED] = "pinned", [HOST_MANAGED] = "managed"};
    const struct copy_sum *sum = &group->sum;
    return (struct copy_row){
        .direction = directions[group->direction],
        .host_memory = memories[group->host_memory],
        .count = sum->count,
        .total_ns = sum->total_ns,
        .share = percent_of(sum->total_ns, all_ns),
        .exposed_ns = sum->exposed_ns,
        .size = size_cell(sum, 1),
        .bandwidth = copy_sum_gib_per_second(sum),
        .mean_size = size_cell(sum, max_i64(sum->sized_count, 1)),
        .largest_bytes = sum->sized_count > 0 ? sum->largest_bytes : UNKNOWN,
        .sized_count = sum->sized_count,
        .group = group,
        .longest = group->longest,
    };
}

static const char *title_of(struct arena *arena, const struct copy_row *row)
{
    return arena_format(arena, "Copies: %s%s%s", row->direction, row->host_memory ? ", " : "",
                        row->host_memory ? row->host_memory : "");
}

static void describe_copies(const struct table *table, size_t row, struct buffer *lines)
{
    /* A copy takes a few microseconds to start, in which a link would move about this much. */
    enum { SMALL_BYTES = 64 << 10 };
    const struct copy_row *copies = TABLE_ROW(table, struct copy_row, row);
    buffer_append_text(lines, copies->direction);
    reporting_describe_cell(lines, "", cell_text(copies->host_memory), UNIT_TEXT, " host memory");
    reporting_describe_cell(lines, "mean ", copies->mean_size, UNIT_BYTES, "");
    reporting_describe_cell(lines, "largest ", cell_integer(copies->largest_bytes), UNIT_BYTES, "");
    if (cell_number(copies->mean_size) < SMALL_BYTES) {
        buffer_append_text(lines, "\nCopies this small are bound by their latency, so their bandwidth is low.");
    }
}

static struct row_events copy_events(const struct table *table, size_t row, struct arena *arena)
{
    const struct copy_row *copies = TABLE_ROW(table, struct copy_row, row);
    return (struct row_events){table->context, title_of(arena, copies), copies->group->slices};
}

static struct report *open_copies(const struct table *table, size_t row, struct arena *arena)
{
    static const char *const ids[] = {"count", "total", "exposed", "size", "bandwidth", NULL};
    const struct row_events events = copy_events(table, row, arena);
    index_vector slices = {0};
    for (size_t index = 0; index < events.slices.count; index++) {
        VECTOR_PUSH(arena, &slices, events.slices.items[index]);
    }
    struct report *report = report_create(arena, events.title);
    reporting_add_cells(report, table, row, ids);
    slice_table_add_calls(report, events.scope, reporting_by_start(arena, events.scope->trace, slices));
    return report;
}

static const char *empty_reason(const struct trace *trace)
{
    if (trace_has_copies(trace)) {
        return "No copy passes the filter and range.";
    }
    return trace->basis == BASIS_HLO_OPS
               ? "No copies were recorded. On a TPU, and with XLA on a CPU, transfers are HLO ops: see the ops view."
               : "No copies were recorded. Kernels that copy are in the kernels view, with the filter class=copy.";
}

static struct report *run_copies(struct arena *arena, const struct scope *scope, const struct analysis_options *options)
{
    (void)options;
    const struct copies *copies = measure_copies(scope);
    const struct copy_sum *sum = &copies->sum;
    struct report *report = report_create(arena, "Copies");
    if (copies->group_count == 0) {
        reporting_add_empty_table(report, &copy_column_set, empty_reason(scope->trace));
        return report;
    }
    reporting_add(report, "count", "Copies", UNIT_COUNT, cell_integer(sum->count));
    reporting_add(report, "total", "Time", UNIT_NS, cell_integer(sum->total_ns));
    reporting_add(report, "exposed", "Exposed", UNIT_NS, cell_integer(sum->exposed_ns));
    reporting_add(report, "size", "Bytes", UNIT_BYTES, size_cell(sum, 1));
    const bool some_lack_size = sum->sized_count > 0 && sum->sized_count != sum->count;
    if (sum->sized_count == 0) {
        report_add_note(report, "The file records no sizes for these copies, so bytes and bandwidth are unknown.");
    } else if (some_lack_size) {
        report_add_note(report, "Bytes and bandwidth are of the %s of %s copies whose size the file records.",
                        format_count(sum->sized_count).text, format_count(sum->count).text);
    }
    struct copy_row *rows = ARENA_ARRAY(arena, struct copy_row, copies->group_count);
    for (size_t index = 0; index < copies->group_count; index++) {
        rows[index] = row_of(&copies->groups[index], sum->total_ns);
    }
    struct table table = {
        .id = "rows",
        TABLE_OF(copy_columns, rows, copies->group_count),
        .context = scope,
        .sorted_by = "-total",
        .names_filtered = true,
        PLACE_AT_SLICE(scope->trace, struct copy_row, longest),
        .describe = describe_copies,
        .open = open_copies,
        .events = copy_events,
    };
    reporting_hide_column_if(arena, &table, "sized_count", !some_lack_size);
    report_add_table(report, &table);
    return report;
}

const struct analysis copies_analysis = {.run = run_copies, .column_sets = COLUMN_SETS(&copy_column_set)};
