#include "analysis/overview/step_display.h"

#include "base/map.h"
#include "base/sort.h"

enum { MEDIAN_DIFFERS_PERCENT = 5 };

struct place step_times_place(const struct step_times *steps, const struct step_time *time)
{
    struct place place = place_of_range(steps->trace, step_range(time->step));
    place.step = time->index;
    place.rank = time->step->rank;
    return place;
}

void step_times_append_growth(struct buffer *buffer, const struct step_time *time)
{
    if (!time->typical || time->share_count == 0 || time->typical->share_count == 0) {
        return;
    }
    const struct breakdown *own = &time->parts;
    const struct breakdown *usual = &time->typical->parts;
    const struct {
        const char *name;
        int64_t ns;
    } growths[] = {
        {"compute", own->compute_ns - usual->compute_ns},
        {"exposed communication", own->exposed_communication_ns - usual->exposed_communication_ns},
        {"copying", own->copy_ns - usual->copy_ns},
        {"idle time", own->idle_ns - usual->idle_ns},
    };
    size_t most = 0;
    for (size_t index = 1; index < COUNT_OF(growths); index++) {
        most = growths[index].ns > growths[most].ns ? index : most;
    }
    buffer_format(buffer, ", with %s more %s", format_duration(growths[most].ns).text, growths[most].name);
}

static const char *chart_caption(struct arena *arena, const struct step_times *steps)
{
    if (!steps->slowest) {
        return NULL;
    }
    const bool inferred = steps->trace->step_source == STEPS_INFERRED;
    if (steps->list.count == 1) {
        return arena_format(arena, "one %sstep of %s", inferred ? "inferred " : "",
                            format_duration(steps->median_ns).text);
    }
    struct buffer line = {.arena = arena};
    buffer_append_text(&line, inferred ? "inferred; " : "");
    if (steps->pace_ns != UNKNOWN) {
        buffer_format(&line, "%s a step, ", format_duration(steps->pace_ns).text);
    }
    if (!(fabs(percent_of(steps->median_ns, steps->pace_ns) - 100) < MEDIAN_DIFFERS_PERCENT)) {
        buffer_format(&line, "median %s, ", format_duration(steps->median_ns).text);
    }
    buffer_format(&line, "slowest #%s %s", format_integer(steps->slowest->step->number, UNIT_ID).text,
                  format_duration(steps->slowest->time_ns).text);
    return buffer_text(&line);
}

struct chart step_times_chart(struct arena *arena, const struct step_times *steps, bool links_rows)
{
    struct chart_point *points = ARENA_ARRAY(arena, struct chart_point, steps->list.count);
    struct map columns = {.arena = arena};
    for (size_t row = 0; row < steps->list.count; row++) {
        const struct step_time *time = &steps->list.items[row];
        struct chart_point *point =
            &points[map_get_or_put(&columns, (uint64_t)time->step->number, (uint32_t)columns.count)];
        if ((double)time->time_ns >= point->y) {
            *point = (struct chart_point){.x = (double)time->step->number,
                                          .y = (double)time->time_ns,
                                          .marked = time->outlier,
                                          .row_number = links_rows ? row + 1 : 0};
        }
    }
    SORT_BY(arena, points, columns.count, RISING(x));
    struct chart_series *series = ARENA_NEW(arena, struct chart_series);
    *series = (struct chart_series){.points = points, .count = columns.count};
    map_release(&columns);
    return (struct chart){
        .id = "step_times",
        .title = "Steps",
        .caption = chart_caption(arena, steps),
        .kind = CHART_COLUMNS,
        .x_unit = UNIT_ID,
        .y_unit = UNIT_NS,
        .series = series,
        .series_count = 1,
        .compact = true,
    };
}
