#include "formats/nsight/stats/rows.h"

#include "base/map.h"
#include "base/tokens.h"
#include "formats/gpu/damage.h"
#include "formats/gpu/launch.h"
#include "formats/nsight/systems/capture.h"
#include "formats/nsight/systems/kinds.h"

struct stats_timeline {
    struct builder *builder;
    struct nsys_capture *capture;
    struct map known_devices;
};

/* Here a record's string ids are the builder's own. */
static struct bytes find_string(void *builder, int64_t id)
{
    return builder_bytes(builder, (string_id)id);
}

struct stats_timeline *stats_timeline_create(struct builder *builder, struct arena *scratch)
{
    struct stats_timeline *timeline = ARENA_NEW(scratch, struct stats_timeline);
    *timeline =
        (struct stats_timeline){builder,
                                nsys_capture_create(builder, scratch, (struct nsys_strings){find_string, builder}),
                                {.arena = scratch}};
    return timeline;
}

/* Copies and fills are named "[CUDA memcpy Host-to-Device]", "[CUDA Unified Memory memcpy HtoD]", "[CUDA memset]". */
static enum slice_kind kind_of(struct bytes name, bool moves_bytes)
{
    return !moves_bytes && !bytes_starts_with(name, "[CUDA ") ? KIND_KERNEL
           : bytes_find(name, "memset")                       ? KIND_FILL
                                                              : KIND_COPY;
}

/* The cell reads "NVIDIA H100 (0)". */
static int64_t find_device(struct stats_timeline *timeline, struct bytes cell)
{
    const struct bytes tail = bytes_after_last(cell, '(');
    const bool has_name = tail.size < cell.size;
    int64_t number = 0;
    if (!parse_i64(bytes_before(tail, ")"), &number) || number < 0) {
        return 0;
    }
    const size_t known = timeline->known_devices.count;
    map_get_or_put(&timeline->known_devices, (uint64_t)number, 0);
    if (has_name && timeline->known_devices.count > known) {
        struct nsys_record gpu;
        nsys_record_clear(&gpu);
        gpu.values[NSYS_GPU_ID] = number;
        gpu.text = bytes_trim((struct bytes){cell.data, cell.size - tail.size - 1});
        nsys_capture_add(timeline->capture, NSYS_GPU, &gpu);
    }
    return number;
}

/* In megabytes, as nsys prints it unless told otherwise, too little is left of so small a size. */
static int64_t shared_bytes(const struct stats_table *table, enum stats_column column)
{
    return table->scales[column] == 1 ? stats_cell_integer(table, column) : UNKNOWN;
}

static void describe_kernel(struct builder *builder, const struct stats_table *table, int64_t *values)
{
    values[NSYS_NAME] = builder_string(builder, stats_cell_text(table, STATS_NAME));
    for (uint32_t axis = 0; axis < 3; axis++) {
        values[NSYS_GRID_X + axis] = stats_cell_integer(table, STATS_GRID_X + axis);
        values[NSYS_BLOCK_X + axis] = stats_cell_integer(table, STATS_BLOCK_X + axis);
    }
    values[NSYS_REGISTERS] = stats_cell_integer(table, STATS_REGISTERS);
    values[NSYS_STATIC_SHARED] = shared_bytes(table, STATS_STATIC_SHARED);
    values[NSYS_DYNAMIC_SHARED] = shared_bytes(table, STATS_DYNAMIC_SHARED);
}

static void describe_transfer(const struct stats_table *table, int64_t *values)
{
    const int64_t bytes = stats_cell_integer(table, STATS_BYTES);
    values[NSYS_BYTES] = bytes > 0 ? bytes : UNKNOWN; /* a small size is rounded to 0 */
    values[NSYS_VARIANT] = nsys_copy_kind_named(stats_cell_text(table, STATS_NAME));
    values[NSYS_SOURCE_KIND] = nsys_memory_kind_named(stats_cell_text(table, STATS_SOURCE_KIND));
    values[NSYS_MEMORY_KIND] = nsys_memory_kind_named(stats_cell_text(table, STATS_TARGET_KIND));
}

void stats_timeline_add_row(struct stats_timeline *timeline, const struct stats_table *table)
{
    struct nsys_record record;
    nsys_record_clear(&record);
    int64_t *values = record.values;
    values[NSYS_START] = stats_cell_time(table, STATS_START, timeline->builder);
    values[NSYS_END] = known_sum(values[NSYS_START], stats_cell_time(table, STATS_DURATION, timeline->builder));
    values[NSYS_CORRELATION] = stats_cell_integer(table, STATS_CORRELATION);
    values[NSYS_DEVICE] = find_device(timeline, stats_cell_text(table, STATS_DEVICE));
    values[NSYS_CONTEXT] = stats_cell_integer(table, STATS_CONTEXT);
    values[NSYS_STREAM] = stats_cell_integer(table, STATS_STREAM);
    values[NSYS_PROCESS] = 0;
    const enum slice_kind kind =
        kind_of(stats_cell_text(table, STATS_NAME), stats_cell_text(table, STATS_BYTES).size > 0);
    if (kind == KIND_KERNEL) {
        describe_kernel(timeline->builder, table, values);
    } else {
        describe_transfer(table, values);
    }
    nsys_capture_add(timeline->capture,
                     kind == KIND_KERNEL ? NSYS_KERNEL
                     : kind == KIND_FILL ? NSYS_FILL
                                         : NSYS_COPY,
                     &record);
}

void stats_timeline_finish(struct stats_timeline *timeline)
{
    nsys_capture_finish(timeline->capture, true);
}

/* The cell reads "  64    4    1". */
static void parse_sizes(struct bytes cell, int64_t sizes[3])
{
    for (size_t axis = 0; axis < 3; axis++) {
        cell = bytes_trim(cell);
        if (!parse_i64(bytes_take_until(&cell, ' '), &sizes[axis])) {
            sizes[axis] = UNKNOWN;
        }
    }
}

/* KIND_OTHER for a category that is not known. */
static enum slice_kind kind_of_total(const struct stats_table *table, struct bytes name)
{
    const struct bytes category = stats_cell_text(table, STATS_CATEGORY);
    if (table->report == REPORT_MEMORY_TOTALS || bytes_is(category, "MEMORY_OPER")) {
        return kind_of(name, true);
    }
    if (table->report == REPORT_KERNEL_TOTALS || bytes_is(category, "CUDA_KERNEL")) {
        return kind_of(name, false);
    }
    return bytes_is(category, "CUDA_API") ? KIND_RUNTIME_CALL : KIND_OTHER;
}

bool stats_read_total(struct builder *builder, const struct stats_table *table, struct total *total)
{
    enum { PS_PER_NS = 1000 };
    const struct bytes name =
        stats_cell_text(table, table->report == REPORT_KERNEL_TOTALS ? STATS_NAME : STATS_OPERATION);
    const int64_t count =
        stats_cell_integer(table, table->report == REPORT_MEMORY_TOTALS ? STATS_COUNT : STATS_INSTANCES);
    const int64_t time = stats_cell_time(table, STATS_TOTAL_TIME, builder);
    const enum slice_kind kind = kind_of_total(table, name);
    if (count <= 0 || time < 0 || kind == KIND_OTHER) {
        builder_warn(builder, WARNING_BAD_ROW, "totals without a readable count, time or category were dropped");
        return false;
    }
    struct launch launch = LAUNCH_UNKNOWN;
    parse_sizes(stats_cell_text(table, STATS_GRID), launch.grid);
    parse_sizes(stats_cell_text(table, STATS_BLOCK), launch.block);
    struct detail detail = {0};
    launch_fill_detail(&launch, &detail);
    if (kind == KIND_COPY) {
        const struct nsys_copy_kind *copy = nsys_copy_kind(nsys_copy_kind_named(name));
        detail.direction = copy->direction;
        detail.known |= copy->migrates ? DETAIL_MANAGED : 0;
    }
    const int64_t shortest = stats_cell_integer(table, STATS_SHORTEST);
    const int64_t longest = stats_cell_integer(table, STATS_LONGEST);
    *total = (struct total){
        .name = name.size > 0 ? builder_string(builder, name) : damage_unnamed_kernel(builder),
        .kind = kind,
        .device = NO_INDEX,
        .detail = builder_detail(builder, &detail),
        .count = count,
        .total_ps = saturating_multiply(time, PS_PER_NS),
        .self_ps = saturating_multiply(time, PS_PER_NS),
        .min_ns = shortest >= 0 ? shortest : UNKNOWN,
        .max_ns = longest >= 0 ? longest : UNKNOWN,
    };
    return true;
}
