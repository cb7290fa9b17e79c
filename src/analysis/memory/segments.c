/* The segments that a caching allocator holds at the end of the recording. */
#include "analysis/memory/memory.h"
#include "analysis/reporting.h"
#include "base/job.h"
#include "base/sort.h"

#include <inttypes.h>

struct segment_row {
    const char *address;
    const char *type;
    const char *stream;
    int64_t size_bytes;
    int64_t in_use_bytes;
    int64_t cached_bytes;
    double full;
    int64_t count;
};

#define ROW(member) COLUMN_MEMBER(struct segment_row, member)

static const struct column segment_columns[] = {
    {.id = "address", .title = "Segment", .flags = COLUMN_NAME, ROW(address), .help = "Where it starts"},
    {.id = "type",
     .title = "Type",
     .flags = COLUMN_CATEGORY,
     .priority = 2,
     ROW(type),
     .help = "The allocator's size class"},
    {.id = "size", .title = "Size", .unit = UNIT_BYTES, ROW(size_bytes), .help = "Bytes that the allocator holds"},
    {.id = "in_use",
     .title = "In use",
     .unit = UNIT_BYTES,
     .priority = 1,
     ROW(in_use_bytes),
     .help = "Bytes of its blocks that are in use"},
    {.id = "cached", .title = "Cached", .unit = UNIT_BYTES, ROW(cached_bytes), .help = "Bytes held but not in use"},
    {.id = "full", .title = "Full", .unit = UNIT_PERCENT, .flags = COLUMN_BAR, ROW(full), .help = "In use over size"},
    {.id = "count", .title = "Blocks", .unit = UNIT_COUNT, .priority = 3, ROW(count), .help = "Its blocks"},
    {.id = "stream", .title = "Stream", .priority = 4, ROW(stream), .help = "The handle of the stream that may use it"},
};

static const struct column_set segment_column_set = {"segments", segment_columns, COUNT_OF(segment_columns)};

static struct report *run_segments(struct arena *arena, const struct scope *scope,
                                   const struct analysis_options *options)
{
    const struct trace *trace = scope->trace;
    const uint32_t chosen = pool_choose(scope, options);
    struct report *report = report_create(arena, "Segments");
    if (chosen == NO_INDEX || trace->pools[chosen].segment_count == 0) {
        reporting_add_empty_table(
            report, &segment_column_set,
            "Only PyTorch's memory snapshots hold segments: use torch.cuda.memory._dump_snapshot().");
        return report;
    }
    const struct memory_pool *pool = &trace->pools[chosen];
    struct segment_row *rows = ARENA_ARRAY(arena, struct segment_row, pool->segment_count);
    int64_t reserved = 0;
    int64_t in_use = 0;
    int64_t stranded = 0;
    for (size_t index = 0; index < pool->segment_count; index++) {
        job_check_every(index);
        const struct memory_segment *segment = &pool->segments[index];
        rows[index] = (struct segment_row){
            .address = arena_format(arena, "0x%" PRIx64, segment->address),
            .type = trace_known_text(trace, segment->type),
            .stream = segment->stream ? arena_format(arena, "0x%" PRIx64, segment->stream) : "default",
            .size_bytes = segment->bytes,
            .in_use_bytes = segment->in_use_bytes,
            .cached_bytes = saturating_subtract(segment->bytes, segment->in_use_bytes),
            .full = percent_of(segment->in_use_bytes, segment->bytes),
            .count = segment->block_count,
        };
        reserved = saturating_add(reserved, segment->bytes);
        in_use = saturating_add(in_use, segment->in_use_bytes);
        stranded = saturating_add(stranded, segment->in_use_bytes > 0 ? rows[index].cached_bytes : 0);
    }
    SORT_BY(arena, rows, pool->segment_count, FALLING(size_bytes));
    reporting_add(report, "pool", "At the dump of", UNIT_TEXT, cell_text(pool_label(arena, trace, pool)));
    reporting_add(report, "reserved", "Reserved", UNIT_BYTES, cell_integer(reserved));
    reporting_add(report, "in_use", "In use", UNIT_BYTES, cell_integer(in_use));
    reporting_add(report, "stranded", "Stranded", UNIT_BYTES, cell_integer(stranded));
    report_add_table(
        report,
        &(struct table){.id = "rows", TABLE_OF(segment_columns, rows, pool->segment_count), .sorted_by = "-size"});
    return report;
}

const struct analysis segments_analysis = {.run = run_segments, .column_sets = COLUMN_SETS(&segment_column_set)};
