/* What differs between the compiled programs of two traces. */
#include "analysis/hlo/hlo_tables.h"
#include "analysis/reporting.h"
#include "compare/comparison.h"

/* B's largest module may be another program than A's. The one with A's name is then the one to compare. */
static struct module_place counterpart_of(struct arena *arena, const struct trace *trace, struct module_place own)
{
    const struct module_places modules = modules_of_trace(arena, trace);
    for (size_t i = 0; own.trace && i < modules.count; i++) {
        if (strcmp(module_name(modules.items[i]), module_name(own)) == 0) {
            return module_choose(arena, trace, module_name(own));
        }
    }
    return module_choose(arena, trace, NULL);
}

struct report *compare_hlo_report(struct arena *arena, const struct comparison *comparison,
                                  const struct compare_options *options)
{
    struct report *report = report_create(arena, "HLO");
    struct module_place places[SIDE_COUNT];
    places[SIDE_A] = module_choose(arena, comparison->sides[SIDE_A].trace, options->analysis.module);
    places[SIDE_B] = counterpart_of(arena, comparison->sides[SIDE_B].trace, places[SIDE_A]);
    const struct hlo_walk *walks[SIDE_COUNT];
    for (uint32_t side = 0; side < SIDE_COUNT; side++) {
        walks[side] = hlo_walk_of_module(arena, comparison->sides[side].scope, places[side], report);
        reporting_add(report, side == SIDE_A ? "a_module" : "b_module", side == SIDE_A ? "A" : "B", UNIT_TEXT,
                      cell_text(walks[side] ? module_name(places[side]) : NULL));
    }
    if (walks[SIDE_A] && walks[SIDE_B]) {
        hlo_add_changes(report, walks[SIDE_A], walks[SIDE_B]);
    } else {
        reporting_add_empty_table(report, &hlo_change_column_set,
                                  arena_format(arena, "%s: %s", walks[SIDE_A] ? "B" : "A", hlo_not_recorded));
    }
    return report;
}
