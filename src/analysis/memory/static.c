/* The report of one module's plan for one memory space. */
#include "analysis/memory/memory.h"
#include "analysis/reporting.h"
#include "store/index.h"

const char *plan_label(struct arena *arena, const struct trace *trace, const struct module_plan *plan)
{
    const char *name = trace_text(trace, trace->modules[plan->module].name);
    return plan->plan->space == 0 ? name : arena_format(arena, "%s in %s", name, plan->plan->space_name);
}

static void add_scalars(struct report *report, const struct hlo_memory_plan *plan, size_t position, int64_t capacity)
{
    const bool at_peak = position == plan->peak_position;
    int64_t by_role[BUFFER_ROLE_COUNT] = {0};
    for (size_t index = 0; index < plan->buffer_count; index++) {
        const struct hlo_buffer *buffer = &plan->buffers[index];
        by_role[buffer->role] =
            saturating_add(by_role[buffer->role], plan_buffer_is_live(buffer, position) ? buffer->size_bytes : 0);
    }
    if (plan->position_count == 1) {
        memcpy(by_role, plan->role_bytes, sizeof(by_role));
    }
    reporting_add_for_scripts(report, "moment", UNIT_ID, cell_integer((int64_t)position));
    reporting_add(report, "instruction", at_peak ? "Peak at" : "At", UNIT_TEXT,
                  cell_text(*plan->instructions[position] ? plan->instructions[position] : NULL));
    reporting_add(report, "in_use", "In use", UNIT_BYTES, cell_integer(plan->in_use_bytes[position]));
    reporting_add(report, "arguments", "Arguments", UNIT_BYTES, cell_integer(by_role[BUFFER_PARAMETER]));
    reporting_add(report, "outputs", "New outputs", UNIT_BYTES, cell_integer(by_role[BUFFER_OUTPUT]));
    reporting_add(report, "aliased_outputs", "Outputs in arguments", UNIT_BYTES,
                  cell_integer(plan->failure.aliased_output_bytes > 0 ? plan->failure.aliased_output_bytes : UNKNOWN));
    reporting_add(report, "temporaries", "Temporaries", UNIT_BYTES, cell_integer(by_role[BUFFER_TEMPORARY]));
    reporting_add(report, "padding", "Padding", UNIT_BYTES, cell_integer(plan_padding(plan, position)));
    reporting_add(report, "peak", "Peak", UNIT_BYTES, cell_integer(plan->peak_bytes))->audience =
        plan->in_use_bytes[position] == plan->peak_bytes || plan->peak_bytes == UNKNOWN ? FOR_SCRIPTS : FOR_ALL;
    reporting_add_for_scripts(report, "peak_moment", UNIT_ID, cell_integer((int64_t)plan->peak_position));
    reporting_add(report, "capacity", "Capacity", UNIT_BYTES, cell_integer(capacity));
    if (capacity != UNKNOWN && plan->peak_bytes > capacity && plan->failure.kind == FAILURE_NONE) {
        report_add_note(report, "The peak is %s more than the device holds.",
                        format_size(plan->peak_bytes - capacity).text);
    }
}

static void add_curve(struct report *report, const struct hlo_memory_plan *plan, int64_t capacity)
{
    struct arena *arena = report->arena;
    struct chart_series *series = ARENA_NEW(arena, struct chart_series);
    *series = memory_plan_curve(arena, plan);
    report_add_chart(report, &(struct chart){
                                 .id = "levels",
                                 .title = arena_format(arena, "Planned for %s, in program order", report->title),
                                 .kind = CHART_LEVELS,
                                 .x_unit = UNIT_ID,
                                 .y_unit = UNIT_BYTES,
                                 .series = series,
                                 .series_count = 1,
                                 .ceiling = memory_chart_ceiling(plan->peak_bytes, capacity),
                             });
}

static struct report *report_of_plan(struct arena *arena, const struct trace *trace, const struct module_plan *subject,
                                     size_t position, const char *group_by)
{
    const struct hlo_memory_plan *plan = subject->plan;
    const int64_t capacity = plan_capacity(trace, plan);
    struct report *report = report_create(arena, plan_label(arena, trace, subject));
    if (plan->failure.kind != FAILURE_NONE) {
        report_add_note(report, "Out of memory. %s", plan_failure_text(arena, plan));
        report_add_note(report, "%s", plan_failure_advice(plan));
    }
    add_scalars(report, plan, position, capacity);
    if (!plan->is_stated || plan->position_count > 1) {
        add_curve(report, plan, capacity);
    }
    struct table table = memory_plan_table(arena, plan, position, group_by);
    if (plan->failure.kind != FAILURE_NONE) {
        table.title = table.row_count > 0 ? "The largest allocations, as the log lists them" : NULL;
        table.empty_reason =
            "The log lists no allocations. Run with XLA_FLAGS=--xla_dump_to=DIR, and open DIR for the whole plan.";
        /* The names in a log lead nowhere, so the line of code is what identifies a buffer. */
        reporting_change_column(arena, &table, "source")->priority = 1;
        reporting_change_column(arena, &table, "share")->priority = 4;
        reporting_change_column(arena, &table, "padding")->priority = 2;
    }
    reporting_hide_column_if(arena, &table, "first", plan->position_count == 1);
    reporting_hide_column_if(arena, &table, "last", plan->position_count == 1);
    report_add_table(report, &table);
    return report;
}

static struct report *empty_report(struct arena *arena, const char *reason)
{
    struct report *report = report_create(arena, "Static memory");
    reporting_add_empty_table(report, &static_memory_column_set, reason);
    return report;
}

/* The module of the op that ran at `time`, or else ran next, or else last; or NO_INDEX. */
static uint32_t module_running(const struct trace *trace, uint32_t device, int64_t time)
{
    const struct slice_list work = trace->devices[device].work;
    if (work.count == 0) {
        return NO_INDEX;
    }
    size_t position = slice_list_first_from(trace, work, time);
    position -= position == work.count || (position > 0 && slice_end(trace, work.items[position - 1]) > time);
    const uint32_t op = slice_hlo_op(trace, work.items[position]);
    return op == NO_INDEX ? NO_INDEX : trace->hlo_ops[op].module;
}

struct report *static_memory_of_running(struct arena *arena, const struct scope *scope, uint32_t pool, int64_t time)
{
    const struct trace *trace = scope->trace;
    const uint32_t device = trace->pools[pool].facts.device;
    const uint32_t module = device == NO_INDEX ? NO_INDEX : module_running(trace, device, time);
    const struct module_plans plans = measure_memory_plans(trace);
    for (size_t index = 0; index < plans.count; index++) {
        if (plans.items[index].module == module) {
            return report_of_plan(arena, trace, &plans.items[index], plans.items[index].plan->peak_position, NULL);
        }
    }
    return empty_report(arena, "The file does not hold the memory plan of the program that was running. The static "
                               "view has those that it does hold.");
}

static struct report *run_static(struct arena *arena, const struct scope *scope, const struct analysis_options *options)
{
    const struct module_plans plans = measure_memory_plans(scope->trace);
    const size_t index = options->has_subject ? options->subject : 0;
    if (index >= plans.count) {
        return empty_report(arena,
                            "The file holds no compiled program with a memory plan. Open an XLA profile's .xplane.pb, "
                            "or the whole directory written with XLA_FLAGS=--xla_dump_to=DIR.");
    }
    const struct hlo_memory_plan *plan = plans.items[index].plan;
    const size_t position = options->has_moment
                                ? min_size((size_t)max_i64(0, options->moment), plan->position_count - 1)
                                : plan->peak_position;
    return report_of_plan(arena, scope->trace, &plans.items[index], position, options->group_by);
}

static const char *const *static_groupings(const struct trace *trace)
{
    (void)trace;
    return plan_groupings;
}

const struct analysis static_memory_analysis = {
    .run = run_static, .groupings = static_groupings, .column_sets = COLUMN_SETS(&static_memory_column_set)};
