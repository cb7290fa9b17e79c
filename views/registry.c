#include "views/registry.h"

#include "base/job.h"
#include "base/suggestion.h"
#include "compare/gate.h"
#include "compare/reports/causes.h"
#include "compare/reports/details.h"
#include "measure/counters/launches.h"
#include "measure/memory_failures.h"
#include "measure/modules.h"
#include "views/choice_view.h"
#include "views/flame/flame.h"
#include "views/memory_view.h"
#include "views/report_view.h"
#include "views/timeline/timeline.h"

static bool has_pools(const struct trace *trace)
{
    return trace->pool_count > 0;
}

static bool has_modules(const struct trace *trace)
{
    return trace->module_count > 0;
}

static bool has_passes(const struct trace *trace)
{
    bool found = false;
    for (uint32_t module = 0; module < trace->module_count; module++) {
        found |= trace->modules[module].dump_files.size > 0;
    }
    for (uint32_t donor = 0; donor < trace->donor_count; donor++) {
        found |= has_passes(trace->donors[donor]);
    }
    return found;
}

static bool has_segments(const struct trace *trace)
{
    for (uint32_t pool = 0; pool < trace->pool_count; pool++) {
        if (trace->pools[pool].segment_count) {
            return true;
        }
    }
    return false;
}

/* For a view that has a tab only while it is open. */
static bool never(const struct trace *trace)
{
    (void)trace;
    return false;
}

#define ONE_TRACE .operands = "TRACE", .fewest_traces = 1, .most_traces = 1
#define OF_COUNTERS .has_content = trace_has_counters, .optional = true
#define TWO_TRACES .operands = "A B", .fewest_traces = 2, .most_traces = 2
#define OPTIONS_TABLE (OPTIONS_REPORT | OPTIONS_VIEW | OPTIONS_GROUPING)
#define OPTIONS_TWO_SIDES (OPTIONS_REPORT | OPTIONS_VIEW | OPTIONS_PAIR)
#define OPTIONS_COMPARISON (OPTIONS_TWO_SIDES | OPTIONS_METHOD)

/* clang-format off */
const struct view_entry registry[] = {
    {PANE_OVERVIEW, "overview.summary", "summary", &summary_view, &summary_analysis,
     .command = {.name = "summary", ONE_TRACE, .options = OPTIONS_REPORT | OPTIONS_VIEW | OPTIONS_PEAKS,
                 .help = "Where the time went, and what to try",
                 .examples = {"trace.json.gz", "trace.json.gz --filter step=3", "job/ --ranks 0-3 -o summary.html"}}},
    {PANE_OVERVIEW, "overview.steps", "steps", &picking_view, &steps_analysis,
     .command = {.name = "steps", ONE_TRACE, .options = OPTIONS_TABLE,
                 .help = "Each step's time, and where it went",
                 .examples = {"trace.json.gz", "trace.json.gz --step '^iteration' --format csv"}}},
    {PANE_OVERVIEW, "overview.gaps", "gaps", &report_view, &gaps_analysis,
     .command = {.name = "gaps", ONE_TRACE, .options = OPTIONS_TABLE,
                 .help = "Idle gaps of the devices, and their causes",
                 .examples = {"trace.json.gz", "trace.json.gz --range 10ms..25ms --limit 5"}}},
    {PANE_OVERVIEW, "overview.ranks", "ranks", &picking_view, &ranks_analysis,
     .command = {.name = "ranks", ONE_TRACE, .options = OPTIONS_TABLE,
                 .help = "The ranks of a job, and which one the others wait for",
                 .examples = {"job/", "job/ --ranks 0,4-7 --format json"}}},
    {PANE_OVERVIEW, "overview.path", "path", &path_view, &path_analysis,
     .command = {.name = "path", ONE_TRACE, .options = OPTIONS_REPORT | OPTIONS_VIEW,
                 .help = "What limits a step: its critical path",
                 .examples = {"trace.json.gz", "job/ --filter rank=3", "run.nsys-rep --range 1s..2s --limit 10"}}},
    {PANE_TIMELINE, "timeline", "timeline", &timeline_view},
    {PANE_OPS, "ops.table", "table", &report_view, &ops_analysis,
     .command = {.name = "ops", ONE_TRACE, .options = OPTIONS_TABLE | OPTIONS_OP_CHARTS | OPTIONS_PEAKS,
                 .help = "HLO or framework ops by time; call tree, flame graph, charts and roofline",
                 .examples = {"run.xplane.pb --group-by category", "run.xplane.pb --filter 'self>1ms' --format json",
                              "trace.json.gz --view tree", "run.xplane.pb --view roofline -o roofline.html"}}},
    {PANE_OPS, "ops.tree", "call tree", &report_view, &call_tree_analysis, .view_of = "ops"},
    {PANE_OPS, "ops.flame", "flame", &flame_view, &flame_analysis, .view_of = "ops"},
    {PANE_OPS, "ops.charts", "charts", &report_view, &op_charts_analysis, .view_of = "ops"},
    {PANE_OPS, "ops.roofline", "roofline", &report_view, &roofline_analysis, .view_of = "ops"},
    {PANE_OPS, "hlo.instructions", "HLO", &report_view, &hlo_analysis, .has_content = trace_has_modules,
     .optional = true,
     .command = {.name = "hlo", ONE_TRACE, .options = OPTIONS_REPORT | OPTIONS_VIEW | OPTIONS_MODULE,
                 .help = "A compiled program's instructions; its modules and passes",
                 .examples = {"dump/ --filter opcode=dot", "dump/ --view passes --module jit_step",
                              "trace.json.gz --with dump/"}}},
    {PANE_OPS, "hlo.modules", "modules", &report_view, &hlo_modules_analysis, .has_content = trace_has_modules,
     .optional = true, .view_of = "hlo"},
    {PANE_OPS, "hlo.passes", "passes", &report_view, &hlo_passes_analysis, .has_content = has_passes,
     .optional = true, .view_of = "hlo"},
    {PANE_KERNELS, "kernels.table", "table", &report_view, &kernels_analysis,
     .command = {.name = "kernels", ONE_TRACE, .options = OPTIONS_TABLE | OPTIONS_PEAKS,
                 .help = "Kernels by total time",
                 .examples = {"trace.json.gz --limit 10", "trace.json.gz --filter 'class=gemm dur>100us' --sort -count",
                              "trace.json.gz --columns name,count,total -o kernels.csv"}}},
    {PANE_KERNELS, "kernels.events", "all events", &report_view, &events_analysis,
     .command = {.name = "events", ONE_TRACE, .options = OPTIONS_TABLE,
                 .help = "Every event, one to a row",
                 .examples = {"trace.json.gz --filter 'dur>1ms'", "trace.json.gz --filter 'arg.bytes>1e6' -o copies.csv"}}},
    {PANE_KERNELS, "counters.table", "counters", &report_view, &counters_analysis, OF_COUNTERS,
     .command = {.name = "counters", ONE_TRACE, .options = OPTIONS_TABLE,
                 .help = "Why each kernel is slow, by its hardware counters",
                 .examples = {"run.ncu-rep", "run.ncu-rep --filter gemm", "run.ncu-rep --view metrics --filter dram",
                              "run.nsys-rep --with run.ncu-rep"}}},
    {PANE_KERNELS, "counters.versions", "versions", &report_view, &counter_versions_analysis, OF_COUNTERS,
     .view_of = "counters"},
    {PANE_KERNELS, "counters.metrics", "metrics", &report_view, &counter_metrics_analysis, OF_COUNTERS,
     .view_of = "counters"},
    {PANE_KERNELS, "counters.advice", "advice", &report_view, &counter_advice_analysis, OF_COUNTERS,
     .view_of = "counters"},
    {PANE_KERNELS, "counters.source", "source", &report_view, &counter_source_analysis, OF_COUNTERS,
     .view_of = "counters"},
    {PANE_KERNELS, "layers.parts", "parts", &report_view, &layers_analysis,
     .command = {.name = "layers", ONE_TRACE, .options = OPTIONS_REPORT | OPTIONS_VIEW,
                 .help = "Time by part of the model and by layer",
                 .examples = {"trace.json.gz", "trace.json.gz --view stack --filter step=3",
                              "trace.json.gz --view each --format csv"}}},
    {PANE_KERNELS, "layers.stack", "layers", &report_view, &layer_stack_analysis, .view_of = "layers"},
    {PANE_KERNELS, "layers.each", "each part", &report_view, &each_layer_analysis, .view_of = "layers"},
    {PANE_KERNELS, "kernels.sql", "SQL", &sql_view, .has_content = never, .optional = true},
    {PANE_MEMORY, "memory.live", "over time", &memory_view, &live_memory_analysis, .has_content = has_pools,
     .view_of = "memory"},
    {PANE_MEMORY, "memory.oom", "out of memory", &report_view, &out_of_memory_analysis,
     .has_content = trace_has_failed_request, .optional = true, .leads = trace_ends_in_failed_request,
     .view_of = "memory"},
    {PANE_MEMORY, "memory.static", "static", &memory_view, &static_memory_analysis, .has_content = has_modules,
     .view_of = "memory"},
    {PANE_MEMORY, "memory.pools", "pools", &report_view, &memory_analysis, .has_content = has_pools, .optional = true,
     .command = {.name = "memory", .operands = "TRACE [TRACE_B]", .fewest_traces = 1, .most_traces = 2,
                 .options = OPTIONS_TABLE | OPTIONS_PAIR | OPTIONS_MOMENT,
                 .help = "Memory pools and plans, their peaks, and what is live",
                 .examples = {"trace.json.gz", "trace.json.gz --view live --at 12ms", "run.xplane.pb --view static",
                              "before.json.gz after.json.gz"}}},
    {PANE_MEMORY, "memory.segments", "segments", &report_view, &segments_analysis, .has_content = has_segments,
     .optional = true, .view_of = "memory"},
    {PANE_MEMORY, "memory.copies", "copies", &report_view, &copies_analysis, .has_content = trace_has_copies,
     .optional = true,
     .command = {.name = "copies", ONE_TRACE, .options = OPTIONS_REPORT | OPTIONS_VIEW,
                 .help = "Copies by direction, with their bytes and bandwidth",
                 .examples = {"trace.json.gz", "run.nsys-rep --filter 'device=0 step=3' --format csv"}}},
    {PANE_MEMORY, "memory.both", "A and B", &report_view, .needs_two_traces = true},
    {PANE_COMPARE, "compare.summary", "summary", &compare_view, .compare = compare_summary_report,
     .column_sets = COLUMN_SETS(&difference_column_set, &cause_column_set, &named_total_column_set, &unpaired_column_set,
                                &alignment_column_set, &sequence_column_set, &fusion_column_set, &member_column_set,
                                &gate_column_set, &run_column_set, &run_kernel_column_set),
     .command = {.name = "compare analyze", TWO_TRACES,
                 .options = OPTIONS_COMPARISON | OPTIONS_METRIC | OPTIONS_GATE | OPTIONS_PEAKS,
                 .help = "What got faster or slower from A to B, and why",
                 .compare = compare_analyze_report,
                 .examples = {"before.json.gz after.json.gz --fail-above 5",
                              "a.json b.json --fail-above 20:class=attention --fail-above-memory 5",
                              "h100.json.gz mi300x.json.gz --cost 2.50,1.38",
                              "trace.json.gz trace.json.gz --filter-a step=2 --filter-b step=3"}}},
    {PANE_COMPARE, "compare.sequence", "pairs", &compare_view, .compare = compare_sequence_report,
     .command = {.name = "compare align", TWO_TRACES, .options = OPTIONS_COMPARISON,
                 .help = "Both kernel sequences side by side, paired with reasons",
                 .compare = compare_align_report, .compare_for_people = compare_listing_report,
                 .examples = {"h100.json.gz mi300x.json.gz", "a.json.gz b.json.gz --method name --format json"}}},
    {PANE_COMPARE, "compare.differences", "diffs", &compare_view, .compare = compare_differences_report,
     .view_of = "compare analyze"},
    {PANE_COMPARE, "compare.fusions", "fused", &compare_view, .compare = compare_fusion_report,
     .command = {.name = "compare fusion", TWO_TRACES, .options = OPTIONS_COMPARISON | OPTIONS_THRESHOLD,
                 .help = "Kernels of A that B fused, and what that saved",
                 .compare = compare_fusion_report,
                 .examples = {"eager.json.gz compiled.json.gz", "eager.json.gz compiled.json.gz --threshold 50us"}}},
    {PANE_COMPARE, "compare.host", "host", &compare_view, .compare = compare_host_report, .view_of = "compare analyze"},
    {PANE_COMPARE, "compare.counters", "counters", &compare_view, .compare = compare_counters_report,
     .column_sets = compare_counters_column_sets, OF_COUNTERS,
     .command = {.name = "compare counters", TWO_TRACES, .options = OPTIONS_TWO_SIDES,
                 .help = "Which counters of each kernel changed, and which explain its time",
                 .compare = compare_counters_report,
                 .examples = {"before.ncu-rep after.ncu-rep", "run.ncu-rep run.ncu-rep --filter-a naive --filter-b tiled"}}},
    {PANE_COMPARE, "compare.timelines", "timeline", &compare_timelines_view},
    {PANE_COMPARE, "compare.hlo", "HLO", &compare_view, .compare = compare_hlo_report,
     .has_content = trace_has_modules, .optional = true,
     .command = {.name = "compare hlo", TWO_TRACES, .options = OPTIONS_TWO_SIDES | OPTIONS_MODULE,
                 .help = "What changed between two compiled programs, ignoring names",
                 .compare = compare_hlo_report,
                 .examples = {"before.txt after.txt", "dump-a/ dump-b/ --module jit_step"}}},
    {PANE_COMPARE, "compare.layers", "layers", &compare_view, .compare = compare_layers_report,
     .column_sets = COLUMN_SETS(&compare_layers_column_set),
     .command = {.name = "compare layers", TWO_TRACES, .options = OPTIONS_TWO_SIDES,
                 .help = "Which part of the model makes A or B slower",
                 .compare = compare_layers_report,
                 .examples = {"h100.json.gz mi300x.json.gz", "a.json.gz b.json.gz --filter layer=0..3 --format json"}}},
    {PANE_COMPARE, "compare.runs", "runs", &compare_view, .compare = compare_runs_report,
     .command = {.name = "compare runs", .operands = "BASE RUN...", .fewest_traces = 2, .most_traces = SIZE_MAX,
                 .options = OPTIONS_REPORT | OPTIONS_VIEW | OPTIONS_METHOD | OPTIONS_GATE,
                 .help = "A sweep or a series of runs against one base, as one table",
                 .examples = {"monday.json.gz tuesday.json.gz friday.json.gz",
                              "base.json.gz new.json.gz --fail-above 5 -o runs.html"}}},
};

const struct command viewer_command = {
    .name = "", .operands = "[TRACE [TRACE_B]]", .most_traces = 2,
    .options = OPTIONS_COMPARISON | OPTIONS_VIEWER | OPTIONS_OP_CHARTS | OPTIONS_METRIC |
               OPTIONS_THRESHOLD | OPTIONS_MODULE | OPTIONS_PEAKS,
    .help = "Open the viewer; prints a report when stdout is no terminal",
    .examples = {"trace.json.gz", "before.json.gz after.json.gz", "logs/profile --view ops.roofline"},
};

const struct command what_if_command = {
    .name = "what-if", ONE_TRACE, .options = OPTIONS_REPORT | OPTIONS_CHANGES,
    .help = "Estimate the step time after a change",
    .examples = {"trace.json.gz --scale 0.5:class=gemm", "trace.json.gz --scale 0:DataLoader --no-wait aten::item",
                 "job/ --scale '0.8:kind=kernel rank=3'"},
};

const struct command export_command = {
    .name = "export", .operands = "TRACE -o FILE", .fewest_traces = 1, .most_traces = 1,
    .options = OPTIONS_FORMAT | OPTIONS_GROUPING,
    .help = "The filtered range as Chrome JSON, or as folded stacks",
    .examples = {"run.nsys-rep -o run.json", "trace.json.gz --filter step=3 -o step3.json",
                 "trace.json.gz --format folded -o trace.folded"},
};

const struct command sql_command = {
    .name = "sql", .operands = "QUERY TRACE [TRACE_B]", .fewest_traces = 1, .most_traces = 2,
    .options = OPTIONS_REPORT | OPTIONS_PAIR | OPTIONS_METHOD | OPTIONS_PEAKS | OPTIONS_MODULE,
    .help = "Answer a query in SQL; every report is a table",
    .examples = {"'select * from kernels where count > 100' trace.json.gz",
                 "'select * from events_columns' trace.json.gz",
                 "'select sum(total_ns) from b_kernels' a.json b.json --filter step=3"},
};
/* clang-format on */

const size_t registry_count = COUNT_OF(registry);
_Static_assert(COUNT_OF(registry) <= MOST_VIEWS, "the viewer keeps a place for each view");

const struct action_set *const all_action_sets[] = {
    &global_actions, &table_actions,   &axis_actions,   &timeline_actions, &flame_actions,
    &memory_actions, &compare_actions, &choice_actions, &sql_actions,      NULL,
};

const char *pane_title(enum pane pane)
{
    static const char *const titles[PANE_COUNT] = {"Overview", "Timeline", "Ops", "Kernels", "Memory", "Compare"};
    return titles[pane];
}

const struct view_entry *registry_find(const char *id)
{
    struct suggestion suggestion = {.word = bytes_of(id)};
    for (const struct view_entry *entry = registry; entry < registry + registry_count; entry++) {
        if (strcmp(entry->id, id) == 0 || bytes_is((struct bytes){entry->id, strcspn(entry->id, ".")}, id)) {
            return entry;
        }
        const char *view = strchr(entry->id, '.');
        if (view && strcmp(view + 1, id) == 0) {
            return entry;
        }
        suggestion_consider(&suggestion, entry->id);
    }
    if (suggestion.nearest) {
        job_fail(ERROR_USAGE, "no view is called \"%s\"; did you mean \"%s\"?", id, suggestion.nearest);
    }
    job_fail(ERROR_USAGE, "no view is called \"%s\"; try overview, timeline, ops, kernels, memory or compare", id);
}

static bool entry_has_content(const struct view_entry *entry, const struct trace *trace)
{
    return !entry->has_content || entry->has_content(trace);
}

bool entry_is_offered(const struct view_entry *entry, const struct trace *trace, uint32_t trace_count)
{
    return (!entry->needs_two_traces || trace_count == 2) && (!entry->optional || entry_has_content(entry, trace));
}

const struct view_entry *pane_first_entry(enum pane pane, const struct trace *trace)
{
    for (const struct view_entry *entry = registry; entry < registry + registry_count; entry++) {
        if (entry->pane == pane && entry->leads && entry->leads(trace)) {
            return entry;
        }
    }
    const struct view_entry *first = NULL;
    for (const struct view_entry *entry = registry; entry < registry + registry_count; entry++) {
        if (entry->pane == pane && !entry->needs_two_traces && entry_has_content(entry, trace)) {
            return entry;
        }
        first = !first && entry->pane == pane ? entry : first;
    }
    return first;
}

const struct command *registry_command(size_t index)
{
    if (index-- == 0) {
        return &viewer_command;
    }
    for (const struct view_entry *entry = registry; entry < registry + registry_count; entry++) {
        if (entry->command.name && index-- == 0) {
            return &entry->command;
        }
    }
    return index == 0 ? &what_if_command : index == 1 ? &export_command : index == 2 ? &sql_command : NULL;
}

const struct command *registry_command_named(const char *name)
{
    size_t index = 0;
    while (registry_command(index) && strcmp(registry_command(index)->name, name) != 0) {
        index++;
    }
    return registry_command(index);
}

const struct view_entry *registry_command_view(const struct command *command, size_t index)
{
    for (const struct view_entry *entry = registry; entry < registry + registry_count; entry++) {
        if (&entry->command == command && index-- == 0) {
            return entry;
        }
    }
    for (const struct view_entry *entry = registry; entry < registry + registry_count; entry++) {
        if (entry->view_of && strcmp(entry->view_of, command->name) == 0 && index-- == 0) {
            return entry;
        }
    }
    return NULL;
}

const struct column_set *registry_column_set(size_t index)
{
    for (const struct view_entry *entry = registry; entry < registry + registry_count; entry++) {
        const struct column_set *const *set = entry->analysis ? entry->analysis->column_sets : entry->column_sets;
        for (; set && *set; set++) {
            if (index-- == 0) {
                return *set;
            }
        }
    }
    return NULL;
}

bool registry_knows_column(struct bytes name)
{
    const struct column_set *set;
    for (size_t index = 0; (set = registry_column_set(index)); index++) {
        for (size_t column = 0; column < set->count; column++) {
            if (column_is_named(&set->columns[column], name)) {
                return true;
            }
        }
    }
    return false;
}
