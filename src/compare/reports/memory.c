/* Both memory curves, and what changed at the peak: as recorded, and as the compiler planned it. */
#include "analysis/live_memory.h"
#include "analysis/reporting.h"
#include "compare/reports/heading.h"
#include "compare/reports/named_totals.h"
#include "measure/memory_plans.h"

/* One side's pool or plan. */
struct side_peak {
    const char *name;
    int64_t peak_bytes;
    struct chart_series curve;
    const struct live_groups *blocks; /* at the peak of a pool; else NULL */
    struct buffer_groups buffers;     /* at the peak of a plan */
};

struct peak_section {
    const char *peak_id;
    const char *title;
    const char *chart_id;
    const char *table_id;
    const char *axis;
    enum unit x_unit;
};

/* NO_INDEX unless its peak is known. */
static uint32_t fullest_pool(const struct scope *scope, bool on_device)
{
    const struct fullest_pool fullest = pool_fullest(scope, on_device);
    return fullest.peak_bytes == UNKNOWN ? NO_INDEX : fullest.pool;
}

static struct side_peak pool_side_peak(struct arena *arena, const struct scope *scope, uint32_t index,
                                       const char *group_by)
{
    const struct memory_pool *pool = &scope->trace->pools[index];
    const struct pool_state peak = pool_peak_state(scope, pool);
    return (struct side_peak){
        .name = trace_text(scope->trace, pool->facts.name),
        .peak_bytes = peak.in_use_bytes,
        .curve = memory_pool_curve(arena, scope, pool),
        .blocks = live_groups_after(arena, scope, index, pool_peak_event(scope, pool), &peak,
                                    live_grouping_named(scope->trace, group_by), NULL),
    };
}

static struct side_peak plan_side_peak(struct arena *arena, const struct trace *trace, const struct module_plan *plan)
{
    return (struct side_peak){
        .name = trace_text(trace, trace->modules[plan->module].name),
        .peak_bytes = plan->plan->peak_bytes,
        .curve = memory_plan_curve(arena, plan->plan),
        .buffers =
            plan_groups_at(arena, (struct plan_query){plan->plan, plan->plan->peak_position, PLAN_BY_OP}, NULL, NULL),
    };
}

/* Both curves start at 0, since the two recordings have no clock in common. */
static struct chart_series shifted_curve(struct arena *arena, const struct side_peak *side_peak, uint32_t side)
{
    struct chart_point *points = ARENA_ARRAY(arena, struct chart_point, side_peak->curve.count);
    for (size_t i = 0; i < side_peak->curve.count; i++) {
        points[i] = side_peak->curve.points[i];
        points[i].x -= side_peak->curve.points[0].x;
    }
    return (struct chart_series){side_letter(side), points, side_peak->curve.count};
}

static void add_holders(struct named_totals *totals, const struct side_peak *side_peak, uint32_t side)
{
    for (size_t i = 0; side_peak->blocks && i < side_peak->blocks->count; i++) {
        const struct live_group *group = &side_peak->blocks->items[i];
        named_totals_add(totals, group->name, side, group->size_bytes, max_i64(0, group->count));
    }
    for (size_t i = 0; i < side_peak->buffers.count; i++) {
        const struct buffer_group *group = &side_peak->buffers.items[i];
        named_totals_add(totals, group->name, side, group->size_bytes, group->count);
    }
}

static void add_peak_section(struct report *report, const struct peak_section *peak_section,
                             const struct side_peak side_peaks[SIDE_COUNT])
{
    struct arena *arena = report->arena;
    struct chart_series *curves = ARENA_ARRAY(arena, struct chart_series, SIDE_COUNT);
    struct named_totals holders = {.indexes = {.arena = arena}};
    for (uint32_t side = 0; side < SIDE_COUNT; side++) {
        curves[side] = shifted_curve(arena, &side_peaks[side], side);
        add_holders(&holders, &side_peaks[side], side);
        reporting_add_for_scripts(report, arena_format(arena, "%c_%s", "ab"[side], peak_section -> peak_id), UNIT_BYTES,
                                  cell_integer(side_peaks[side].peak_bytes));
    }
    const int64_t delta = saturating_subtract(side_peaks[SIDE_B].peak_bytes, side_peaks[SIDE_A].peak_bytes);
    reporting_add_for_scripts(report, arena_format(arena, "delta_%s", peak_section->peak_id), UNIT_BYTES,
                              cell_integer(delta));
    const char *change = delta ? arena_format(arena, "B needs %s %s", format_size(max_i64(delta, -delta)).text,
                                              delta < 0 ? "less" : "more")
                               : "the same";
    report_add_note(report, "%s: %s in A (%s), %s in B (%s): %s.", peak_section->title,
                    format_size(side_peaks[SIDE_A].peak_bytes).text, side_peaks[SIDE_A].name,
                    format_size(side_peaks[SIDE_B].peak_bytes).text, side_peaks[SIDE_B].name, change);
    report_add_chart(report, &(struct chart){.id = peak_section->chart_id,
                                             .title = peak_section->axis,
                                             .kind = CHART_LEVELS,
                                             .x_unit = peak_section->x_unit,
                                             .y_unit = UNIT_BYTES,
                                             .series = curves,
                                             .series_count = SIDE_COUNT});
    named_totals_rank(&holders);
    struct table table = named_totals_table(&holders, "Live at the peak", UNIT_BYTES);
    table.id = peak_section->table_id;
    table.empty_reason = "Neither trace records what is allocated at its peak.";
    report_add_table(report, &table);
}

static bool add_pools(struct report *report, const struct scope *a, const struct scope *b, const char *group_by)
{
    const bool on_device = fullest_pool(a, true) != NO_INDEX && fullest_pool(b, true) != NO_INDEX;
    const uint32_t pools[] = {fullest_pool(a, on_device), fullest_pool(b, on_device)};
    if (pools[SIDE_A] == NO_INDEX || pools[SIDE_B] == NO_INDEX) {
        return false;
    }
    const struct pool_facts *facts[] = {&a->trace->pools[pools[SIDE_A]].facts, &b->trace->pools[pools[SIDE_B]].facts};
    const bool untimed = facts[SIDE_A]->untimed || facts[SIDE_B]->untimed;
    const struct peak_section recorded = {"peak",
                                          "Peak",
                                          "levels",
                                          "rows",
                                          untimed ? "In use" : "In use, from each side's first event",
                                          untimed ? UNIT_ID : UNIT_TIME_NS};
    const struct side_peak side_peaks[] = {pool_side_peak(report->arena, a, pools[SIDE_A], group_by),
                                           pool_side_peak(report->arena, b, pools[SIDE_B], group_by)};
    add_peak_section(report, &recorded, side_peaks);
    if (facts[SIDE_A]->relative != facts[SIDE_B]->relative) {
        report_add_note(report, "%s counts only what was allocated while recording, so the peaks are not comparable.",
                        side_letter(facts[SIDE_B]->relative));
    }
    if (facts[SIDE_A]->untimed != facts[SIDE_B]->untimed) {
        report_add_note(report, "%s has no timestamps, so its curve is drawn by event number.",
                        side_letter(facts[SIDE_B]->untimed));
    }
    return true;
}

struct report *compare_memory_report(struct arena *arena, const struct scope *a, const struct scope *b,
                                     const struct analysis_options *options)
{
    struct report *report = report_create(arena, "Memory");
    const bool has_pools = add_pools(report, a, b, options->group_by);
    const struct module_plans plans[] = {measure_memory_plans(a->trace), measure_memory_plans(b->trace)};
    if (plans[SIDE_A].count && plans[SIDE_B].count && plans[SIDE_A].items->plan->peak_bytes != UNKNOWN &&
        plans[SIDE_B].items->plan->peak_bytes != UNKNOWN) {
        const struct peak_section planned = {
            "static_peak", "Planned peak", "plan", has_pools ? "static" : "rows", "Planned, over program order",
            UNIT_ID};
        const struct side_peak side_peaks[] = {plan_side_peak(arena, a->trace, plans[SIDE_A].items),
                                               plan_side_peak(arena, b->trace, plans[SIDE_B].items)};
        add_peak_section(report, &planned, side_peaks);
    } else if (!has_pools) {
        const bool known[] = {a->trace->pool_count || plans[SIDE_A].count, b->trace->pool_count || plans[SIDE_B].count};
        struct table table =
            named_totals_table(&(struct named_totals){.indexes = {.arena = arena}}, "Live at the peak", UNIT_BYTES);
        table.id = "rows";
        table.empty_reason =
            known[SIDE_A] && known[SIDE_B]
                ? "The two sides have no kind of memory in common: device, host or planned."
                : arena_format(arena, "%s no memory events. In PyTorch, record with profile_memory=True.",
                               known[SIDE_A]   ? "B has"
                               : known[SIDE_B] ? "A has"
                                               : "A and B have");
        report_add_table(report, &table);
    }
    return report;
}
