#include "compare/reports/host.h"

#include "base/job.h"
#include "compare/reports/heading.h"
#include "compare/reports/named_totals.h"
#include "measure/host_self_time.h"
#include "names/host.h"

struct host_times {
    struct arena *arena;
    const struct comparison *comparison;
    struct named_totals totals;
    bool by_step;
};

static bool is_host_work(const struct trace *trace, slice_id slice)
{
    const enum slice_kind kind = slice_kind(trace, slice);
    return trace->tracks[slice_track(trace, slice)].device == NO_INDEX && kind != KIND_STEP && kind != KIND_INSTANT &&
           kind != KIND_HLO_OP && slice_activity(trace, slice) != ACTIVITY_PROFILER &&
           !slice_has_flag(trace, slice, SLICE_REPAIRED | SLICE_DERIVED | SLICE_BOOKKEEPING);
}

/* Addresses, line numbers and counters change from run to run, and two runtimes have the same calls. */
static text_key host_key(const char *name, enum slice_kind kind)
{
    struct bytes text = names_call_without_address(bytes_of(name));
    text = kind == KIND_RUNTIME_CALL ? names_call_without_runtime(text) : text;
    return key_mix(kind == KIND_FRAMEWORK_OP ? key_of(text) : key_without_numbers(text), kind);
}

/* Libraries launch through different calls, and a Python function's folders would crowd out its name. */
static const char *host_label(const struct trace *trace, slice_id slice)
{
    const char *name = trace_text(trace, slice_name(trace, slice));
    if (slice_kind(trace, slice) == KIND_RUNTIME_CALL && slice_activity(trace, slice) == ACTIVITY_LAUNCH) {
        return "kernel launches";
    }
    return slice_kind(trace, slice) == KIND_FUNCTION ? names_brief_call(name) : name;
}

/* A thread that only sleeps in the system's calls, as many of a runtime's do, holds nothing up. */
static bool *find_active_tracks(struct arena *arena, const struct trace *trace)
{
    bool *active = ARENA_ARRAY(arena, bool, trace->track_count);
    bool any = false;
    for (slice_id slice = 0; slice < trace->slice_count; slice++) {
        const enum slice_kind kind = slice_kind(trace, slice);
        const uint32_t track = slice_track(trace, slice);
        job_check_every(slice);
        if (!active[track] && trace->tracks[track].device == NO_INDEX &&
            (kind == KIND_FRAMEWORK_OP || kind == KIND_STEP || kind == KIND_ANNOTATION ||
             slices_launched_by(trace, slice, slice + 1).count)) {
            any = active[track] = true;
        }
    }
    for (uint32_t track = 0; track < trace->track_count && !any; track++) {
        active[track] = true;
    }
    return active;
}

static struct named_total *total_of(struct host_times *times, struct map *by_name, const struct trace *trace,
                                    slice_id slice)
{
    const enum slice_kind kind = slice_kind(trace, slice);
    const uint64_t name = map_pair(slice_name(trace, slice), kind);
    const uint32_t index = map_get(by_name, name);
    if (index != NO_INDEX) {
        return &times->totals.list.items[index];
    }
    const char *text = host_label(trace, slice);
    struct named_total *total = named_totals_find(&times->totals, host_key(text, kind), text);
    map_put(by_name, name, (uint32_t)(total - times->totals.list.items));
    return total;
}

static void add_side(struct host_times *times, uint32_t side)
{
    const struct side *own = &times->comparison->sides[side];
    const struct trace *trace = own->trace;
    struct arena *scratch = arena_create(times->arena);
    const int64_t *self_ns = host_self_times_of(scratch, own->scope, UINT32_MAX).self_ns;
    const bool *active = find_active_tracks(scratch, trace);
    struct map by_name = {.arena = scratch};
    struct map steps = {.arena = scratch};
    for (slice_id slice = 0; slice < trace->slice_count; slice++) {
        job_check_every(slice);
        if (!active[slice_track(trace, slice)] || !is_host_work(trace, slice) || !scope_has(own->scope, slice)) {
            continue;
        }
        const uint32_t step = times->by_step ? slice_step(trace, slice) : 0;
        if (step == NO_INDEX) {
            continue;
        }
        map_put(&steps, step, 0);
        struct named_total *total = total_of(times, &by_name, trace, slice);
        /* A call that outlasts its step counts only up to the step's end. */
        const int64_t most_ns =
            times->by_step ? step_range(&trace->steps[step]).end - slice_start(trace, slice) : INT64_MAX;
        total->values[side] += clamp_i64(self_ns[slice], 0, most_ns);
        if (total->counts[side]++ == 0 || self_ns[slice] > self_ns[total->longest[side]]) {
            total->longest[side] = slice;
        }
    }
    for (size_t i = 0; i < times->totals.list.count && steps.count > 1; i++) {
        struct named_total *total = &times->totals.list.items[i];
        total->values[side] = round_to_i64((double)total->values[side] / (double)steps.count);
        total->counts[side] = (total->counts[side] + (int64_t)steps.count - 1) / (int64_t)steps.count;
    }
    arena_destroy(scratch);
}

static struct place place(const struct table *table, size_t row, uint32_t side)
{
    const struct comparison *comparison = table->context;
    const struct named_total *total = TABLE_ROW(table, struct named_total, row);
    return total->counts[side] ? place_of_slice(comparison->sides[side].trace, total->longest[side]) : place_none();
}

static bool has_host_steps(const struct side *side)
{
    return side->step_count && range_length(side->trace->steps[0].host) > 0;
}

struct table host_table(struct arena *arena, const struct comparison *comparison)
{
    struct host_times times = {
        .arena = arena,
        .comparison = comparison,
        .totals = {.indexes = {.arena = arena}},
        .by_step = has_host_steps(&comparison->sides[SIDE_A]) && has_host_steps(&comparison->sides[SIDE_B]),
    };
    add_side(&times, SIDE_A);
    add_side(&times, SIDE_B);
    named_totals_rank(&times.totals);
    struct table table = named_totals_table(&times.totals, "Op or function", UNIT_NS);
    table.title = times.by_step ? "Host self time in a step" : "Host self time";
    table.context = comparison;
    table.names_filtered = true;
    table.place = place;

    return table;
}

/* Not every file states its options, but stacks, shapes and memory events show in it. */
static uint32_t options_of(const struct trace *trace)
{
    uint32_t options = trace->facts.options_known ? trace->facts.options : 0;
    for (uint32_t i = 0; i < trace->detail_count && !(options & RECORDED_SHAPES); i++) {
        options |= trace->details[i].shapes ? RECORDED_SHAPES : 0;
    }
    return options | (trace->kind_counts[KIND_FUNCTION] ? RECORDED_STACKS : 0) |
           (trace->pool_count ? RECORDED_MEMORY : 0);
}

void host_add_caution(struct report *report, const struct comparison *comparison)
{
    static const struct {
        enum recording_option option;
        const char *name;
    } names[] = {{RECORDED_STACKS, "Python stacks"},
                 {RECORDED_SHAPES, "shapes"},
                 {RECORDED_MEMORY, "memory"},
                 {RECORDED_FLOPS, "FLOPs"},
                 {RECORDED_MODULES, "modules"}};
    const struct trace *traces[] = {comparison->sides[SIDE_A].trace, comparison->sides[SIDE_B].trace};
    const uint32_t options[] = {options_of(traces[SIDE_A]), options_of(traces[SIDE_B])};
    const bool both_state = traces[SIDE_A]->facts.options_known && traces[SIDE_B]->facts.options_known;
    const uint32_t visible = both_state ? UINT32_MAX : RECORDED_STACKS | RECORDED_SHAPES | RECORDED_MEMORY;
    struct buffer list = {.arena = report->arena};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if ((options[SIDE_A] ^ options[SIDE_B]) & visible & names[i].option) {
            buffer_format(&list, "%s%s only in %s", list.size ? ", " : "", names[i].name,
                          side_letter(!(options[SIDE_A] & names[i].option)));
        }
    }
    if (list.size) {
        report_add_note(report, "The runs were profiled with different options (%s), which changes host time and gaps.",
                        buffer_text(&list));
    }
}

struct report *compare_host_report(struct arena *arena, const struct comparison *comparison,
                                   const struct compare_options *options)
{
    (void)options;
    struct report *report = report_create(arena, "Host");
    const struct headline headline = headline_of(arena, comparison);
    heading_add_headline(report, comparison, &headline);
    host_add_caution(report, comparison);
    struct table table = host_table(arena, comparison);
    table.id = "rows";
    table.empty_reason = "Neither side has host events here. Clear the filter, or record CPU activity too.";
    report_add_table(report, &table);
    return report;
}
