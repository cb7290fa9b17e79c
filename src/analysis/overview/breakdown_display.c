#include "analysis/overview/breakdown_display.h"

const char *breakdown_empty_reason(const struct scope *scope)
{
    const struct trace *trace = scope->trace;
    if (trace->facts.timing != TIMING_RECORDED) {
        return trace->facts.no_timeline_reason ? trace->facts.no_timeline_reason : "This file has no timeline.";
    }
    for (uint32_t device = 0; device < trace->device_count; device++) {
        if (trace->devices[device].work.count > 0) {
            return "No device work matches the filter and the time range.";
        }
    }
    for (uint32_t index = 0; index < trace->warning_count; index++) {
        if (trace->warnings[index].kind == WARNING_UNKNOWN_DEVICE) {
            return "This file records a kind of device work that kernav cannot read.";
        }
    }
    return "No device work is recorded. To see it, profile with GPU or TPU activity on.";
}

enum { PART_COUNT = 4 };

static void list_parts(struct chart_point points[PART_COUNT], const struct breakdown *parts)
{
    points[0] = (struct chart_point){.y = (double)parts->compute_ns, .label = "compute", .paint = PAINT_COMPUTE};
    points[1] = (struct chart_point){
        .y = (double)parts->exposed_communication_ns, .label = "exposed communication", .paint = PAINT_COMMUNICATION};
    points[2] = (struct chart_point){.y = (double)parts->copy_ns, .label = "copies", .paint = PAINT_COPY};
    points[3] = (struct chart_point){.y = (double)parts->idle_ns, .label = "idle", .paint = PAINT_IDLE};
}

struct chart_series breakdown_bar(struct arena *arena, const char *name, const struct breakdown *parts)
{
    struct chart_point *points = ARENA_ARRAY(arena, struct chart_point, PART_COUNT);
    list_parts(points, parts);
    return (struct chart_series){.name = name, .points = points, .count = PART_COUNT};
}

void breakdown_append_shares(struct buffer *buffer, const struct breakdown *parts)
{
    struct chart_point points[PART_COUNT];
    list_parts(points, parts);
    const char *separator = "";
    for (size_t index = 0; index < PART_COUNT; index++) {
        if (points[index].y > 0) {
            const double percent = 100 * points[index].y / (double)parts->span_ns;
            buffer_format(buffer, "%s%s %s", separator, points[index].label, format_percent(percent).text);
            separator = " · ";
        }
    }
}

struct cell breakdown_overlap_cell(const struct table *table, const struct column *column, size_t row)
{
    const struct breakdown *parts =
        (const void *)((const char *)table->rows + row * table->row_size + column->argument);
    return parts->span_ns == UNKNOWN ? cell_unknown() : cell_real(breakdown_overlap_percent(parts));
}
