#include "analysis/overview/top_kernels.h"

#include "base/sort.h"

enum { TOP_KERNELS = 20, TITLED_CLASSES = 3, NAMED_CLASSES = 4 };

/* The few classes that take most of the kernels' time, and then the rest. Empty when no class is known. */
static struct chart_series class_times(struct arena *arena, const struct kernel_groups *kernels)
{
    struct chart_point *points = ARENA_ARRAY(arena, struct chart_point, CLASS_COUNT + 1);
    for (enum kernel_class each = 0; each < CLASS_COUNT; each++) {
        points[each] =
            (struct chart_point){.label = kernel_class_name(each), .paint = PAINT_CLASS, .kernel_class = each};
    }
    for (size_t index = 0; index < kernels->count; index++) {
        points[kernels->items[index].kernel_class].y += (double)max_i64(0, kernels->items[index].total_ns);
    }
    struct chart_point other = points[CLASS_OTHER];
    points[CLASS_OTHER].y = 0;
    SORT_BY(arena, points, CLASS_COUNT, FALLING(y));
    size_t count = 0;
    for (size_t index = 0; index < CLASS_COUNT && points[index].y > 0; index++) {
        count += index < NAMED_CLASSES;
        other.y += index < NAMED_CLASSES ? 0 : points[index].y;
    }
    points[count] = other;
    return (struct chart_series){.points = points, .count = count ? count + (other.y > 0) : 0};
}

void top_kernels_add_class_chart(struct report *report, const struct kernel_groups *kernels)
{
    struct chart_series *bar = ARENA_NEW(report->arena, struct chart_series);
    *bar = class_times(report->arena, kernels);
    if (bar->count == 0) {
        return;
    }
    const struct chart chart = {.id = "class_time",
                                .title = "By class",
                                .kind = CHART_SHARES,
                                .y_unit = UNIT_NS,
                                .series = bar,
                                .series_count = 1};
    report_add_chart(report, &chart)->audience = FOR_PEOPLE;
}

const char *top_kernels_title_with_classes(struct arena *arena, const char *title, const struct kernel_groups *kernels)
{
    const struct chart_series classes = class_times(arena, kernels);
    struct buffer text = {.arena = arena};
    buffer_append_text(&text, title);
    for (size_t index = 0; index < min_size(classes.count, TITLED_CLASSES) && kernels->whole_ns > 0; index++) {
        const struct chart_point *point = &classes.points[index];
        if (point->kernel_class != CLASS_OTHER) {
            buffer_format(&text, "%s%s %s", index ? ", " : " · by class: ", point->label,
                          format_percent(100 * point->y / (double)kernels->whole_ns).text);
        }
    }
    return buffer_text(&text);
}

struct table top_kernels_table(struct arena *arena, struct kernel_groups *kernels)
{
    static const char *const ids[] = {"short_name", "name", "class", "count", "total", "share", "mean", "op"};
    struct table top = kernel_table_create(arena, kernels);
    struct column *columns = ARENA_ARRAY(arena, struct column, COUNT_OF(ids));
    for (size_t index = 0; index < COUNT_OF(ids); index++) {
        columns[index] = top.columns[table_find_column(&top, bytes_of(ids[index]))];
    }
    top.id = "top_kernels";
    top.title = arena_format(arena, "Top %s", kernel_basis_name(kernels->scope->trace->basis));
    top.columns = columns;
    top.column_count = COUNT_OF(ids);
    top.row_count = min_size(top.row_count, TOP_KERNELS);
    top.empty_reason = "Nothing matches the filter and the time range.";
    return top;
}
