#include "compare/gate.h"

#include "analysis/reporting.h"
#include "compare/reports/obstacles.h"

struct gate gate_unjudged(const struct gate_rule *rule, const char *reason)
{
    return (struct gate){rule,
                         .result = GATE_UNJUDGED,
                         .reason = reason,
                         .values = {UNKNOWN, UNKNOWN},
                         .change_percent = NAN,
                         .noise_percent = NAN};
}

/* In binary, 105 ÷ 100 is a little over 5%. */
static double change_of(double ratio)
{
    return round((ratio - 1) * 1e11) / 1e9;
}

static struct gate judged(const struct gate_rule *rule, const char *basis, int64_t a, int64_t b)
{
    const double change = change_of((double)b / (double)a);
    return (struct gate){rule,
                         .result = change <= rule->limit_percent ? GATE_PASSED : GATE_FAILED,
                         .basis = basis,
                         .values = {a, b},
                         .change_percent = change,
                         .noise_percent = NAN};
}

static struct gate judge_time(struct arena *arena, const struct comparison *comparison, const struct gate_rule *rule)
{
    const struct scope *scopes[SIDE_COUNT];
    for (uint32_t side = 0; side < SIDE_COUNT; side++) {
        const struct scope *whole = comparison->sides[side].scope;
        scopes[side] = rule->terms ? scope_create(arena, whole->trace, rule->filters[side], whole->range) : whole;
    }
    const struct headline headline = headline_within(arena, comparison, scopes);
    if (headline.obstacle) {
        return gate_unjudged(rule, headline.obstacle);
    }
    struct gate gate =
        judged(rule, headline_basis_name(&headline), headline.sides[SIDE_A].ns, headline.sides[SIDE_B].ns);
    gate.noise_percent = headline.noise_percent;
    const struct doubt doubt = doubt_about(arena, comparison, &headline);
    const bool doubt_decides = gate.result == GATE_PASSED && change_of(doubt.ratio) > rule->limit_percent;
    return doubt_decides ? gate_unjudged(rule, doubt.reason) : gate;
}

static struct gate judge_memory(struct arena *arena, const struct comparison *comparison, const struct gate_rule *rule)
{
    const char *obstacle = obstacle_to_memory(arena, comparison);
    const struct memory_peaks peaks = memory_peaks_of(comparison);
    return obstacle ? gate_unjudged(rule, obstacle)
                    : judged(rule, peaks.on_device ? "peak device memory" : "peak host memory", peaks.bytes[SIDE_A],
                             peaks.bytes[SIDE_B]);
}

struct gate gate_judge(struct arena *arena, const struct comparison *comparison, const struct gate_rule *rule)
{
    struct arena *scratch = arena_create(arena);
    struct gate gate = (rule->on_memory ? judge_memory : judge_time)(scratch, comparison, rule);
    gate.reason = gate.reason ? arena_copy(arena, bytes_of(gate.reason)) : NULL;
    arena_destroy(scratch);
    return gate;
}

struct gate_row {
    struct gate gate;
    const char *name;
    double limit_percent;
    struct cell passed;
    int64_t ns[SIDE_COUNT];
    int64_t bytes[SIDE_COUNT];
    const char *result;
};

#define MEMBER(member) COLUMN_MEMBER(struct gate_row, member)
#define DATA_COLUMN(key, heading, column_unit, member, text)                                               \
    {                                                                                                      \
        .id = (key), .title = (heading), .unit = (column_unit), .flags = COLUMN_DATA_ONLY, MEMBER(member), \
        .help = (text)                                                                                     \
    }

static const struct column gate_columns[] = {
    {.id = "run", .title = "Run", MEMBER(gate.run), .help = "The run that is judged, where there are several"},
    {.id = "name", .title = "Gate", .flags = COLUMN_NAME, MEMBER(name), .help = "time, memory, or the gate's filter"},
    {.id = "limit", .title = "Limit", .unit = UNIT_PERCENT, MEMBER(limit_percent), .help = "How much more B may take"},
    {.id = "change",
     .title = "Change",
     .unit = UNIT_PERCENT,
     .flags = COLUMN_SIGNED,
     MEMBER(gate.change_percent),
     .help = "How much more B takes"},
    DATA_COLUMN("passed", "Passed", UNIT_TEXT, passed, "Whether that is within the limit; unknown if it cannot judge"),
    DATA_COLUMN("basis", "Basis", UNIT_TEXT, gate.basis, "What is compared"),
    DATA_COLUMN("a", "A", UNIT_NS, ns[SIDE_A], "A's time"),
    DATA_COLUMN("b", "B", UNIT_NS, ns[SIDE_B], "B's time"),
    DATA_COLUMN("a_peak", "A peak", UNIT_BYTES, bytes[SIDE_A], "A's peak"),
    DATA_COLUMN("b_peak", "B peak", UNIT_BYTES, bytes[SIDE_B], "B's peak"),
    DATA_COLUMN("noise", "Noise", UNIT_PERCENT, gate.noise_percent, "How far the steps' scatter may move the change"),
    DATA_COLUMN("reason", "Reason", UNIT_TEXT, gate.reason, "Why it cannot judge"),
    {.id = "result",
     .title = "Result",
     .flags = COLUMN_FLEXIBLE | COLUMN_SENTENCE,
     MEMBER(result),
     .help = "All of that in words"},
};

const struct column_set gate_column_set = {"compare gates", gate_columns, COUNT_OF(gate_columns)};

static struct gate_row row_of(struct arena *arena, const struct gate *gate)
{
    const struct gate_rule *rule = gate->rule;
    struct gate_row row = {*gate, rule->on_memory ? "memory" : "time", rule->limit_percent};
    row.name = rule->terms ? rule->terms : row.name;
    for (uint32_t side = 0; side < SIDE_COUNT; side++) {
        row.ns[side] = rule->on_memory ? UNKNOWN : gate->values[side];
        row.bytes[side] = rule->on_memory ? gate->values[side] : UNKNOWN;
    }
    if (gate->result == GATE_UNJUDGED) {
        row.result = arena_format(arena, "CANNOT JUDGE, as %s", gate->reason);
        return row;
    }
    const enum unit unit = rule->on_memory ? UNIT_BYTES : UNIT_NS;
    row.passed = cell_flag(gate->result == GATE_PASSED);
    row.result =
        arena_format(arena, "%s: %s → %s", gate->result == GATE_PASSED ? "passed" : "FAILED",
                     format_integer(gate->values[SIDE_A], unit).text, format_integer(gate->values[SIDE_B], unit).text);
    if (fabs(gate->change_percent - rule->limit_percent) < gate->noise_percent) {
        row.result = arena_format(arena, "%s, but the steps' noise is ±%s", row.result,
                                  format_percent(gate->noise_percent).text);
    }
    return row;
}

static struct row_look look(const struct table *table, size_t row)
{
    const bool passed = TABLE_ROW(table, struct gate_row, row)->gate.result == GATE_PASSED;
    return (struct row_look){.tone = passed ? TONE_GOOD : TONE_BAD};
}

void gates_add_table(struct report *report, const struct gate *gates, size_t count)
{
    struct gate_row *rows = ARENA_ARRAY(report->arena, struct gate_row, count);
    for (size_t i = 0; i < count; i++) {
        rows[i] = row_of(report->arena, &gates[i]);
    }
    const struct table table = {.id = "gates",
                                .title = "Gates",
                                TABLE_OF(gate_columns, rows, count),
                                .brief_rows = count,
                                .names_filtered = true,
                                .look = look};
    report_add_table(report, &table)->audience = count ? FOR_ALL : FOR_SCRIPTS;
}
