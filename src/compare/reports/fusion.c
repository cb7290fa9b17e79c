/* `compare fusion`: the kernels of one side that stand for several of the other. */
#include "analysis/reporting.h"
#include "compare/reports/details.h"
#include "compare/reports/differences.h"
#include "compare/reports/heading.h"

struct fusion {
    struct difference difference;
    const char *labels[SIDE_COUNT];
    const char *fused;
    const char *basis;
    struct cell fused_kernels;
    struct cell replaces;
    int64_t saved_ns;
    double speedup;
    bool undone;
};

#define MEMBER(member) COLUMN_MEMBER(struct fusion, member)

static const struct column fusion_columns[] = {
    {.id = "short_name_a",
     .title = "In A",
     .flags = COLUMN_NAME | COLUMN_FLEXIBLE,
     MEMBER(labels[SIDE_A]),
     .help = "What A runs"},
    {.id = "becomes",
     .title = "In B",
     .flags = COLUMN_NAME | COLUMN_FLEXIBLE,
     MEMBER(labels[SIDE_B]),
     .help = "What B runs in its place"},
    {.id = "fused",
     .title = "Fused kernel",
     .flags = COLUMN_NAME | COLUMN_HIDDEN,
     MEMBER(fused),
     .help = "The full name of the fused kernel; of several, the longest-running"},
    {.id = "fused_kernels",
     .title = "Fused kernels",
     .flags = COLUMN_HIDDEN,
     MEMBER(fused_kernels),
     .help = "All kernels on the fused side"},
    {.id = "replaces",
     .title = "Replaces",
     .flags = COLUMN_HIDDEN,
     MEMBER(replaces),
     .help = "The full names of the separate kernels"},
    {.id = "undone",
     .title = "Undone",
     .flags = COLUMN_HIDDEN,
     MEMBER(undone),
     .help = "Whether it is A that has the fused kernel"},
    {.id = "count", .title = "Count", .unit = UNIT_COUNT, MEMBER(difference.repeats), .help = "How often it occurs"},
    {.id = "a",
     .title = "A time",
     .unit = UNIT_NS,
     MEMBER(difference.ns[SIDE_A]),
     .help = "The time of all occurrences in A"},
    {.id = "b",
     .title = "B time",
     .unit = UNIT_NS,
     MEMBER(difference.ns[SIDE_B]),
     .help = "The time of all occurrences in B"},
    {.id = "saved",
     .title = "Saved",
     .unit = UNIT_NS,
     .flags = COLUMN_BAR,
     .priority = 2,
     MEMBER(saved_ns),
     .help = "A's time minus B's; negative if B is slower"},
    {.id = "speedup",
     .title = "Speedup",
     .unit = UNIT_RATIO,
     .flags = COLUMN_BARE_KEY,
     MEMBER(speedup),
     .help = "A's time ÷ B's"},
    {.id = "basis",
     .title = "Basis",
     .priority = 1,
     MEMBER(basis),
     .help = "The kind of evidence: HLO, name, scope or place"},
    {.id = "reason",
     .title = "Reason",
     .priority = 3,
     MEMBER(difference.reason),
     .help = "Why this is considered a fusion"},
    {.id = "confidence",
     .title = "Confidence",
     .unit = UNIT_NUMBER,
     .flags = COLUMN_HIDDEN,
     MEMBER(difference.confidence),
     .help = "How strong that reason is, from 0.5 to 1"},
};

const struct column_set fusion_column_set = {"compare fusion", fusion_columns, COUNT_OF(fusion_columns)};

static struct cell names_of(struct arena *arena, const struct comparison *comparison, const struct row *row,
                            uint32_t side)
{
    const char **names = ARENA_ARRAY(arena, const char *, row->count[side]);
    for (uint32_t i = 0; i < row->count[side]; i++) {
        names[i] = row_signature(comparison, row, side, i)->name;
    }
    return cell_texts(names, row->count[side]);
}

/* What the kernel does, in a word: "Mul" of "elementwise Mul bf16", "add" of "wrapped_add.2". */
static struct bytes one_word(const struct signature *signature)
{
    if (signature->functor.size && signature->kernel_class != CLASS_COPY && strchr(signature->short_name, ' ')) {
        return signature->functor;
    }
    return without_serial_number(names_first_word(signature->short_name));
}

static void append_kernels(struct buffer *label, const struct comparison *comparison, const struct row *row,
                           uint32_t side, bool fused)
{
    enum { MOST_NAMED = 12, LONGEST_LIST = 80 };
    const size_t start = label->size;
    for (uint32_t i = 0; i < row->count[side]; i++) {
        buffer_append_text(label, i ? " + " : "");
        if (i + 1 < row->count[side] && (i == MOST_NAMED || label->size - start > LONGEST_LIST)) {
            buffer_format(label, "%u more", row->count[side] - i);
            break;
        }
        const struct signature *signature = row_signature(comparison, row, side, i);
        buffer_append(label, fused ? bytes_of(signature->short_name) : one_word(signature));
    }
}

static const char *basis_of(enum evidence evidence)
{
    return evidence == EVIDENCE_CONTENTS                                                                        ? "HLO"
           : evidence == EVIDENCE_NAMED_OPS || evidence == EVIDENCE_EPILOGUE || evidence == EVIDENCE_SAYS_FUSED ? "name"
           : evidence == EVIDENCE_SCOPE ? "scope"
                                        : "place";
}

static struct fusion fusion_of(struct arena *arena, const struct comparison *comparison,
                               const struct difference *difference)
{
    const struct row *row = difference->example;
    const uint32_t fused_side = row->kind == ROW_FUSED ? SIDE_B : SIDE_A;
    struct buffer labels[] = {{.arena = arena}, {.arena = arena}};
    buffer_append_text(&labels[SIDE_A], fused_side == SIDE_A ? "undone: " : "");
    append_kernels(&labels[SIDE_A], comparison, row, SIDE_A, fused_side == SIDE_A);
    buffer_append_text(&labels[SIDE_B], "→ ");
    append_kernels(&labels[SIDE_B], comparison, row, SIDE_B, fused_side == SIDE_B);
    return (struct fusion){
        .difference = *difference,
        .labels = {buffer_text(&labels[SIDE_A]), buffer_text(&labels[SIDE_B])},
        .basis = basis_of(row->evidence),
        .fused = difference->names[fused_side],
        .fused_kernels = names_of(arena, comparison, row, fused_side),
        .replaces = names_of(arena, comparison, row, !fused_side),
        .saved_ns = -difference->delta_ns,
        .speedup = (double)difference->ns[SIDE_A] / (double)difference->ns[SIDE_B],
        .undone = fused_side == SIDE_A,
    };
}

static void describe(const struct table *table, size_t row, struct buffer *lines)
{
    const struct fusion *fusion = TABLE_ROW(table, struct fusion, row);
    buffer_format(lines, "%s %s\n", fusion->labels[SIDE_A], fusion->labels[SIDE_B]);
    details_append_reason(lines, fusion->difference.example);
}

static const char *why_none(const struct comparison *comparison, size_t left_out)
{
    if (comparison->unrelated) {
        return "No fusions: these runs are unrelated.";
    }
    if (left_out) {
        return "Every fusion is under the threshold.";
    }
    if (comparison->sides[SIDE_A].only_totals || comparison->sides[SIDE_B].only_totals) {
        return "Finding fusions needs the order of the kernels, which a file of totals lacks.";
    }
    return comparison->method == METHOD_HYBRID
               ? "No fusions: no kernel on one side was found to replace several on the other."
               : "Only the method 'hybrid' looks for fusions.";
}

static void add_totals(struct report *report, const struct comparison *comparison, const struct fusion *fusions,
                       size_t count)
{
    const struct side *sides = comparison->sides;
    int64_t saved_ns = 0;
    int64_t calls[SIDE_COUNT] = {0};
    int64_t slower = 0;
    int64_t undone = 0;
    for (size_t i = 0; i < count; i++) {
        saved_ns += fusions[i].saved_ns;
        calls[SIDE_A] += fusions[i].difference.calls[SIDE_A];
        calls[SIDE_B] += fusions[i].difference.calls[SIDE_B];
        slower += !fusions[i].undone && fusions[i].saved_ns < 0;
        undone += fusions[i].undone;
    }
    const double share = percent_of(saved_ns, sides[SIDE_A].ns);
    reporting_add_for_scripts(report, "a_launches", UNIT_COUNT, cell_integer(sides[SIDE_A].calls));
    reporting_add_for_scripts(report, "b_launches", UNIT_COUNT, cell_integer(sides[SIDE_B].calls));
    reporting_add_for_scripts(report, "saved", UNIT_NS, cell_integer(saved_ns));
    reporting_add_for_scripts(report, "saved_share", UNIT_PERCENT, cell_real(share));
    struct buffer line = {.arena = report->arena};
    buffer_format(&line, "Launches: %s in A, %s in B", format_count(sides[SIDE_A].calls).text,
                  format_count(sides[SIDE_B].calls).text);
    if (count) {
        buffer_format(&line, ". Fusions turn %s into %s.\nB %s %s, %s of A's kernel time",
                      format_count(calls[SIDE_A]).text, format_count(calls[SIDE_B]).text,
                      saved_ns < 0 ? "loses" : "saves", format_duration(max_i64(saved_ns, -saved_ns)).text,
                      format_percent(fabs(share)).text);
    }
    if (slower || undone) {
        buffer_format(&line, ". Fusions that are slower: %s; undone in B: %s", format_count(slower).text,
                      format_count(undone).text);
    }
    report_add_note(report, "%s.", buffer_text(&line))->audience = FOR_PEOPLE;
}

struct report *compare_fusion_report(struct arena *arena, const struct comparison *comparison,
                                     const struct compare_options *options)
{
    const struct differences *differences = differences_find(arena, comparison, NULL, NULL);
    VECTOR(struct fusion) fusions = {0};
    size_t left_out = 0;
    for (size_t i = 0; i < differences->count; i++) {
        const struct difference *difference = &differences->items[i];
        const enum row_kind kind = difference->example->kind;
        if (kind != ROW_FUSED && kind != ROW_SPLIT) {
            continue;
        }
        if (difference->ns[kind == ROW_FUSED ? SIDE_A : SIDE_B] < options->fusion_threshold_ns) {
            left_out++;
        } else {
            VECTOR_PUSH(arena, &fusions, fusion_of(arena, comparison, difference));
        }
    }
    struct report *report = report_create(arena, "Fusions");
    const struct headline headline = headline_of(arena, comparison);
    heading_add_headline(report, comparison, &headline);
    add_totals(report, comparison, fusions.items, fusions.count);
    reporting_add_for_scripts(report, "unrelated", UNIT_TEXT, cell_flag(comparison->unrelated));
    heading_add_cautions(report, comparison, NULL);
    if (left_out && fusions.count) {
        report_add_note(report, "Fusions not shown because their separate kernels total under %s: %zu.",
                        format_duration(options->fusion_threshold_ns).text, left_out);
    }
    struct table table = {
        .id = "rows",
        TABLE_OF(fusion_columns, fusions.items, fusions.count),
        .empty_reason = why_none(comparison, left_out),
    };
    differences_set_hooks(&table, comparison);
    table.describe = describe;
    table.described = true;
    report_add_table(report, &table);
    return report;
}
