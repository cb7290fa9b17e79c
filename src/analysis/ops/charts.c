/* The op table as charts. They show its rows, so they follow its filter and cannot disagree with it. */
#include "analysis/ops/op_tables.h"
#include "analysis/reporting.h"
#include "base/sort.h"
#include "names/hlo_ops.h"

enum { DEFAULT_TOP_COUNT = 10, MOST_BARS = 12, MOST_RANKS = 200 };

struct op_view {
    struct report *report;
    struct op_list ops;
};

/* Self time summed by a label. */
struct sums {
    struct arena *arena;
    struct strings *labels;
    VECTOR(struct chart_point) points;
};

static double self_at(const struct op_view *view, size_t index)
{
    return (double)max_i64(0, view->ops.items[index].self_ns);
}

static struct chart_point painted(const struct op_view *view, size_t index, struct chart_point point)
{
    const struct row_look look = view->ops.table->look(view->ops.table, view->ops.items[index].row);
    point.paint = look.has_class ? PAINT_CLASS : PAINT_AUTOMATIC;
    point.kernel_class = look.kernel_class;
    return point;
}

static struct sums sums_create(const struct op_view *view)
{
    return (struct sums){view->report->arena, strings_create(view->report->arena)};
}

static void sums_add(struct sums *sums, const struct op_view *view, size_t index, struct bytes label)
{
    const string_id id = strings_intern(sums->labels, label.size ? label : BYTES("(none)"));
    if (id > sums->points.count) {
        VECTOR_PUSH(sums->arena, &sums->points,
                    painted(view, index, (struct chart_point){.label = strings_text(sums->labels, id)}));
    }
    sums->points.items[id - 1].y += self_at(view, index);
}

/* The highest `most`, and the rest as "Other". Nothing when there is no time at all. */
static void add_bars(struct report *report, const char *id, const char *title, struct chart_point *points, size_t count,
                     size_t most)
{
    SORT_BY(report->arena, points, count, FALLING(y));
    while (count > 0 && points[count - 1].y <= 0) {
        count--;
    }
    double total = 0;
    double other = 0;
    for (size_t index = 0; index < count; index++) {
        total += points[index].y;
        other += index >= most ? points[index].y : 0;
    }
    if (count > most) {
        points[most] = (struct chart_point){.y = other, .label = "Other"};
        count = most + 1;
    }
    if (count > 0) {
        report_add_chart(report,
                         &(struct chart){
                             .id = id,
                             .title = title,
                             .caption = arena_format(report->arena, "%s in all", format_quantity(total, UNIT_NS).text),
                             .kind = CHART_BARS,
                             .y_unit = UNIT_NS,
                             .series = reporting_series(report->arena, points, count),
                             .series_count = 1,
                         });
    }
}

static struct bytes or_empty(const char *text)
{
    return bytes_of(text ? text : "");
}

static bool is_set(struct cell cell)
{
    return cell.type == CELL_FLAG && cell.flag;
}

static void add_by_category(const struct op_view *view, const char *id, const char *title, bool only_rematerialized)
{
    struct sums sums = sums_create(view);
    for (size_t index = 0; index < view->ops.count; index++) {
        if (!only_rematerialized || is_set(view->ops.items[index].rematerialization)) {
            sums_add(&sums, view, index, or_empty(view->ops.items[index].category));
        }
    }
    add_bars(view->report, id, title, sums.points.items, sums.points.count, MOST_BARS);
}

static void add_top_ops(const struct op_view *view, size_t top_count)
{
    struct chart_point *points = ARENA_ARRAY(view->report->arena, struct chart_point, view->ops.count);
    for (size_t index = 0; index < view->ops.count; index++) {
        points[index] =
            painted(view, index, (struct chart_point){.y = self_at(view, index), .label = view->ops.items[index].name});
    }
    add_bars(view->report, "top_ops", "Self time by op", points, view->ops.count, top_count);
}

/* Nothing when no op tells whether it has the flag. */
static void add_share(const struct op_view *view, bool of_rematerialization, const char *title, const char *label)
{
    struct arena *arena = view->report->arena;
    struct chart_point *points = ARENA_ARRAY(arena, struct chart_point, 2);
    points[0] = (struct chart_point){.label = label, .paint = PAINT_COMMUNICATION};
    points[1] = (struct chart_point){.label = "other ops", .paint = PAINT_IDLE};
    bool known = false;
    for (size_t index = 0; index < view->ops.count; index++) {
        const struct op_figures *op = &view->ops.items[index];
        const struct cell cell = of_rematerialization ? op->rematerialization : op->outside_compilation;
        known |= cell.type == CELL_FLAG;
        points[is_set(cell) ? 0 : 1].y += self_at(view, index);
    }
    if (known) {
        report_add_chart(view->report,
                         &(struct chart){
                             .id = of_rematerialization ? "rematerialization" : "outside_compilation",
                             .title = title,
                             .caption = arena_format(arena, "%s of %s", format_quantity(points[0].y, UNIT_NS).text,
                                                     format_quantity(points[0].y + points[1].y, UNIT_NS).text),
                             .kind = CHART_SHARES,
                             .y_unit = UNIT_NS,
                             .series = reporting_series(arena, points, 2),
                             .series_count = 1,
                         });
    }
}

static void add_rate_by_rank(const struct op_view *view)
{
    VECTOR(struct chart_point) points = {0};
    bool estimated = false;
    double highest = 0;
    for (size_t index = 0; index < min_size(view->ops.count, MOST_RANKS); index++) {
        const struct cell cell = view->ops.items[index].rates.flop_rate;
        if (cell.type != CELL_UNKNOWN) {
            const struct chart_point point = {
                .x = (double)view->ops.items[index].rank, .y = cell_number(cell), .label = view->ops.items[index].name};
            VECTOR_PUSH(view->report->arena, &points, painted(view, index, point));
            estimated |= cell.estimate;
            highest = fmax(highest, point.y);
        }
    }
    if (highest > 0) {
        report_add_chart(view->report,
                         &(struct chart){
                             .id = "flop_rate_by_rank",
                             .title = estimated ? "Estimated FLOP/s by rank" : "FLOP/s by rank",
                             .caption = view->ops.count > MOST_RANKS
                                            ? arena_format(view->report->arena, "the first %d ops", MOST_RANKS)
                                            : NULL,
                             .kind = CHART_COLUMNS,
                             .x_unit = UNIT_ID,
                             .y_unit = UNIT_GFLOPS_PER_SECOND,
                             .series = reporting_series(view->report->arena, points.items, points.count),
                             .series_count = 1,
                         });
    }
}

static void add_replica_groups(const struct op_view *view, const char *chosen)
{
    struct arena *arena = view->report->arena;
    struct sums collectives = sums_create(view);
    for (size_t index = 0; index < view->ops.count; index++) {
        if (names_hlo_replica_groups(or_empty(view->ops.items[index].text)).size > 0) {
            sums_add(&collectives, view, index, or_empty(view->ops.items[index].category));
        }
    }
    SORT_BY(arena, collectives.points.items, collectives.points.count, FALLING(y));
    bool found = false;
    /* Without a choice, each collective gets its chart. */
    for (size_t at = 0; at < collectives.points.count && (chosen || at < MOST_BARS); at++) {
        const char *name = collectives.points.items[at].label;
        if (chosen && strcmp(chosen, name) != 0) {
            continue;
        }
        struct sums groups = sums_create(view);
        for (size_t index = 0; index < view->ops.count; index++) {
            if (bytes_is(or_empty(view->ops.items[index].category), name)) {
                sums_add(&groups, view, index, names_hlo_replica_groups(or_empty(view->ops.items[index].text)));
            }
        }
        add_bars(view->report, found ? arena_format(arena, "replica_groups_%zu", at + 1) : "replica_groups",
                 arena_format(arena, "%s by replica group", name), groups.points.items, groups.points.count, MOST_BARS);
        found = true;
    }
    if (chosen && !found) {
        report_add_note(view->report, "No op of the category \"%s\" names its replica groups.", chosen);
    }
}

static struct report *run_charts(struct arena *arena, const struct scope *scope, const struct analysis_options *options)
{
    const struct op_view view = {report_create(arena, "Op charts"), op_list_of_scope(arena, scope, options, false)};
    add_by_category(&view, "categories", "Self time by category", false);
    add_top_ops(&view, options->top_count ? options->top_count : DEFAULT_TOP_COUNT);
    add_share(&view, true, "Rematerialization", "rematerialized");
    add_by_category(&view, "rematerialization_by_category", "Rematerialization by category", true);
    add_share(&view, false, "Outside compilation", "outside compilation");
    add_rate_by_rank(&view);
    add_replica_groups(&view, options->collective);
    if (view.report->parts.count == 0) {
        report_add_note(view.report, "%s", view.ops.count ? "These ops took no time." : view.ops.table->empty_reason);
    }
    return view.report;
}

const struct analysis op_charts_analysis = {.run = run_charts};
