/* The op table as charts. They read its cells, so they follow its filter and cannot disagree with it. */
#include "analysis/ops/op_tables.h"
#include "analysis/reporting.h"
#include "base/job.h"
#include "base/sort.h"
#include "names/hlo_ops.h"
#include "query/rows.h"

enum { DEFAULT_TOP_COUNT = 10, MOST_BARS = 12, MOST_RANKS = 200 };

struct op_view {
    struct report *report;
    const struct table *table;
    struct row_list rows; /* by rank */
    uint32_t self_column;
};

/* Self time summed by a label. */
struct sums {
    struct arena *arena;
    struct strings *labels;
    VECTOR(struct chart_point) points;
};

static struct cell cell_at(const struct op_view *view, uint32_t column, size_t index)
{
    job_check_every(index + 1);
    return column == NO_INDEX ? cell_unknown() : table_cell(view->table, column, view->rows.rows[index]);
}

static uint32_t column_of(const struct op_view *view, const char *id)
{
    return table_find_column(view->table, bytes_of(id));
}

static double self_at(const struct op_view *view, size_t index)
{
    return fmax(0, cell_number(cell_at(view, view->self_column, index)));
}

static struct chart_point painted(const struct op_view *view, size_t index, struct chart_point point)
{
    const struct row_look look = view->table->look(view->table, view->rows.rows[index]);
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

static int compare_heights(const void *a, const void *b, const void *context)
{
    (void)context;
    return COMPARE_VALUES(((const struct chart_point *)b)->y, ((const struct chart_point *)a)->y);
}

/* The highest `most`, and the rest as "Other". Nothing when there is no time at all. */
static void add_bars(struct report *report, const char *id, const char *title, struct chart_point *points, size_t count,
                     size_t most)
{
    sort_items(report->arena, points, count, sizeof(*points), compare_heights, NULL);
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

static struct bytes text_at(const struct op_view *view, uint32_t column, size_t index)
{
    const struct cell cell = cell_at(view, column, index);
    return cell.type == CELL_TEXT ? bytes_of(cell.text) : BYTES("");
}

static bool is_set(struct cell cell)
{
    return cell.type == CELL_FLAG && cell.flag;
}

/* With `flag`, only the ops that have it. */
static void add_by_category(const struct op_view *view, const char *id, const char *title, const char *flag)
{
    const uint32_t category = column_of(view, "category");
    const uint32_t wanted = flag ? column_of(view, flag) : NO_INDEX;
    struct sums sums = sums_create(view);
    for (size_t index = 0; index < view->rows.count; index++) {
        if (!flag || is_set(cell_at(view, wanted, index))) {
            sums_add(&sums, view, index, text_at(view, category, index));
        }
    }
    add_bars(view->report, id, title, sums.points.items, sums.points.count, MOST_BARS);
}

static void add_top_ops(const struct op_view *view, size_t top_count)
{
    const uint32_t name = column_of(view, "name");
    struct chart_point *points = ARENA_ARRAY(view->report->arena, struct chart_point, view->rows.count);
    for (size_t index = 0; index < view->rows.count; index++) {
        points[index] = painted(
            view, index, (struct chart_point){.y = self_at(view, index), .label = cell_at(view, name, index).text});
    }
    add_bars(view->report, "top_ops", "Self time by op", points, view->rows.count, top_count);
}

/* Nothing when no op tells whether it has the flag. */
static void add_share(const struct op_view *view, const char *flag, const char *title, const char *label)
{
    struct arena *arena = view->report->arena;
    const uint32_t column = column_of(view, flag);
    struct chart_point *points = ARENA_ARRAY(arena, struct chart_point, 2);
    points[0] = (struct chart_point){.label = label, .paint = PAINT_COMMUNICATION};
    points[1] = (struct chart_point){.label = "other ops", .paint = PAINT_IDLE};
    bool known = false;
    for (size_t index = 0; index < view->rows.count; index++) {
        const struct cell cell = cell_at(view, column, index);
        known |= cell.type == CELL_FLAG;
        points[is_set(cell) ? 0 : 1].y += self_at(view, index);
    }
    if (known) {
        report_add_chart(view->report,
                         &(struct chart){
                             .id = flag,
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
    const uint32_t model_rate = column_of(view, "model_flop_rate");
    const uint32_t rate = model_rate == NO_INDEX ? column_of(view, "flop_rate") : model_rate;
    const uint32_t name = column_of(view, "name");
    const uint32_t rank = column_of(view, "rank");
    VECTOR(struct chart_point) points = {0};
    bool estimated = false;
    double highest = 0;
    for (size_t index = 0; index < min_size(view->rows.count, MOST_RANKS); index++) {
        const struct cell cell = cell_at(view, rate, index);
        if (cell.type != CELL_UNKNOWN) {
            const struct chart_point point = {.x = cell_number(cell_at(view, rank, index)),
                                              .y = cell_number(cell),
                                              .label = cell_at(view, name, index).text};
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
                             .caption = view->rows.count > MOST_RANKS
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
    const uint32_t category = column_of(view, "category");
    const uint32_t text = column_of(view, "text");
    struct sums collectives = sums_create(view);
    for (size_t index = 0; index < view->rows.count; index++) {
        if (names_hlo_replica_groups(text_at(view, text, index)).size > 0) {
            sums_add(&collectives, view, index, text_at(view, category, index));
        }
    }
    sort_items(arena, collectives.points.items, collectives.points.count, sizeof(struct chart_point), compare_heights,
               NULL);
    bool found = false;
    /* Without a choice, each collective gets its chart. */
    for (size_t at = 0; at < collectives.points.count && (chosen || at < MOST_BARS); at++) {
        const char *name = collectives.points.items[at].label;
        if (chosen && strcmp(chosen, name) != 0) {
            continue;
        }
        struct sums groups = sums_create(view);
        for (size_t index = 0; index < view->rows.count; index++) {
            if (bytes_is(text_at(view, category, index), name)) {
                sums_add(&groups, view, index, names_hlo_replica_groups(text_at(view, text, index)));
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
    struct op_view view = {.report = report_create(arena, "Op charts"),
                           .table = op_table_of_scope(arena, scope, options, NULL)};
    view.rows = rows_select(arena, view.table, scope->filter, (struct row_order){.column = NO_INDEX});
    view.self_column = column_of(&view, "self");
    add_by_category(&view, "categories", "Self time by category", NULL);
    add_top_ops(&view, options->top_count ? options->top_count : DEFAULT_TOP_COUNT);
    add_share(&view, "rematerialization", "Rematerialization", "rematerialized");
    add_by_category(&view, "rematerialization_by_category", "Rematerialization by category", "rematerialization");
    add_share(&view, "outside_compilation", "Outside compilation", "outside compilation");
    add_rate_by_rank(&view);
    add_replica_groups(&view, options->collective);
    if (view.report->parts.count == 0) {
        report_add_note(view.report, "%s", view.rows.count ? "These ops took no time." : view.table->empty_reason);
    }
    return view.report;
}

const struct analysis op_charts_analysis = {.run = run_charts};
