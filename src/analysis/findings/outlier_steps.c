/* Steps that take far longer than the steps like them. */
#include "analysis/findings/check_context.h"
#include "base/map.h"

void check_outlier_steps(struct check_context *check)
{
    const struct step_times *steps = check->steps;
    const struct step_time *worst = NULL;
    struct map numbers = {.arena = check->arena};
    int64_t impact_ns = 0;
    for (size_t index = 0; index < steps->list.count; index++) {
        const struct step_time *time = &steps->list.items[index];
        if (!time->outlier || time->at_edge) {
            continue;
        }
        const int64_t excess_ns = time->time_ns - time->typical->time_ns;
        impact_ns = saturating_add(impact_ns, saturating_multiply(excess_ns, max_i64(1, (int64_t)time->share_count)));
        map_put(&numbers, (uint64_t)time->step->number, 0);
        worst = !worst || excess_ns > worst->time_ns - worst->typical->time_ns ? time : worst;
    }
    if (!worst || !finding_matters(check, impact_ns)) {
        return;
    }
    const struct quantity number = format_integer(worst->step->number, UNIT_ID);
    const struct quantity ratio = format_quantity((double)worst->time_ns / (double)worst->typical->time_ns, UNIT_RATIO);
    struct buffer evidence = {.arena = check->arena};
    buffer_format(&evidence, "Step %s takes %s instead of the usual %s", number.text,
                  format_duration(worst->time_ns).text, format_duration(worst->typical->time_ns).text);
    step_times_append_growth(&evidence, worst);
    const int64_t launched = (int64_t)worst->step->work.count;
    const int64_t usual = (int64_t)worst->typical->step->work.count;
    if (launched != usual) {
        buffer_format(&evidence, "; it launches %s kernels and copies instead of %s", format_count(launched).text,
                      format_count(usual).text);
    }
    buffer_append_char(&evidence, '.');
    finding_report(
        check,
        &(struct finding){
            .code = "outlier_step",
            .title = numbers.count == 1
                         ? arena_format(check->arena, "Step %s takes %s the typical time", number.text, ratio.text)
                         : arena_format(check->arena, "%s steps are slow, up to %s the typical time",
                                        format_count((int64_t)numbers.count).text, ratio.text),
            .evidence = buffer_text(&evidence),
            .advice = arena_format(check->arena, "Compare it with step %s, a typical one, from the steps view.",
                                   format_integer(worst->typical->step->number, UNIT_ID).text),
            .impact_ns = impact_ns,
            .place = step_times_place(steps, worst),
        });
}
