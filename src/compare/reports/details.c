#include "compare/reports/details.h"

#include "analysis/reporting.h"

enum { MOST_FULL_NAMES = 24 };

struct member {
    const char *side;
    const char *short_name;
    const char *name;
    int64_t ns;
    const char *grid;
    const char *block;
    int64_t registers;
    int64_t shared_bytes;
    const char *op;
    const char *shapes;
    const struct scope *scope;
    slice_id slice;
    enum kernel_class kernel_class;
};

static const struct column member_columns[] = {
    {.id = "side", .title = "", .help = "A or B", COLUMN_MEMBER(struct member, side)},
    {.id = "short_name",
     .title = "Kernel",
     .help = "What the kernel does",
     .flags = COLUMN_NAME | COLUMN_FLEXIBLE,
     COLUMN_MEMBER(struct member, short_name)},
    {.id = "name",
     .title = "Name",
     .help = "Its name in the file",
     .flags = COLUMN_NAME | COLUMN_HIDDEN,
     COLUMN_MEMBER(struct member, name)},
    {.id = "duration",
     .title = "Time",
     .unit = UNIT_NS,
     .help = "The time of this run",
     COLUMN_MEMBER(struct member, ns)},
    {.id = "grid", .title = "Grid", .help = "Blocks launched", COLUMN_MEMBER(struct member, grid)},
    {.id = "block", .title = "Block", .help = "Threads in a block", COLUMN_MEMBER(struct member, block)},
    {.id = "registers",
     .title = "Regs",
     .unit = UNIT_COUNT,
     .help = "Registers per thread",
     COLUMN_MEMBER(struct member, registers)},
    {.id = "shared",
     .title = "Shared",
     .unit = UNIT_BYTES,
     .help = "Shared memory per block",
     COLUMN_MEMBER(struct member, shared_bytes)},
    {.id = "op", .title = "Op", .help = "The op that asked for it", .priority = 1, COLUMN_MEMBER(struct member, op)},
    {.id = "shapes", .title = "Shapes", .help = "Its op's shapes", .priority = 2, COLUMN_MEMBER(struct member, shapes)},
};

const struct column_set member_column_set = {"compare kernels", member_columns, COUNT_OF(member_columns)};

struct place details_place(const struct comparison *comparison, const struct row *row, uint32_t side)
{
    if (!row->count[side] || comparison->sides[side].only_totals) {
        return place_none();
    }
    return place_of_slice(comparison->sides[side].trace, row_main_run(comparison, row, side)->slice);
}

enum kernel_class details_class(const struct comparison *comparison, const struct row *row)
{
    return row_main_signature(comparison, row, row_leading_side(row))->kernel_class;
}

enum row_tone details_tone(int64_t a_ns, int64_t b_ns, bool noise)
{
    if (noise) {
        return TONE_MUTED;
    }
    return (double)b_ns > 1.1 * (double)a_ns ? TONE_BAD : (double)a_ns > 1.1 * (double)b_ns ? TONE_GOOD : TONE_PLAIN;
}

static const char *kind_in_words(enum row_kind kind)
{
    static const char *const words[] = {
        [ROW_PAIR] = "paired",      [ROW_GROUP] = "grouped",    [ROW_FUSED] = "fused in B",
        [ROW_SPLIT] = "fused in A", [ROW_ONLY_A] = "only in A", [ROW_ONLY_B] = "only in B",
    };
    return words[kind];
}

void details_append_reason(struct buffer *lines, const struct row *row)
{
    buffer_format(lines, "%s because %s", kind_in_words(row->kind), row->reason);
    if (row_is_paired(row) && row->confidence < 0.7) {
        buffer_append_text(lines, " (weak evidence)");
    }
}

static const char *dimensions(struct arena *arena, const uint32_t sizes[3])
{
    return arena_format(arena, "%u,%u,%u", sizes[0], sizes[1], sizes[2]);
}

static struct member member_of(struct arena *arena, const struct side *side, const struct kernel_run *run,
                               const char *letter)
{
    const struct signature *signature = run_signature(side, run);
    const struct detail *detail = run_detail(side, run);
    return (struct member){
        .side = letter,
        .short_name = signature->short_name,
        .name = signature->name,
        .ns = run->ns,
        .grid = detail->known & DETAIL_GRID ? dimensions(arena, detail->grid) : NULL,
        .block = detail->known & DETAIL_BLOCK ? dimensions(arena, detail->block) : NULL,
        .registers = detail->known & DETAIL_REGISTERS ? detail->registers : UNKNOWN,
        .shared_bytes = detail->known & DETAIL_SHARED_BYTES ? detail->shared_bytes : UNKNOWN,
        .op = signature->op,
        .shapes = signature->shapes,
        .scope = side->scope,
        .slice = run->slice,
        .kernel_class = signature->kernel_class,
    };
}

static struct row_look member_look(const struct table *table, size_t row)
{
    return (struct row_look){.has_class = true, .kernel_class = TABLE_ROW(table, struct member, row)->kernel_class};
}

static struct place member_place(const struct table *table, size_t row, uint32_t side)
{
    (void)side;
    const struct member *member = TABLE_ROW(table, struct member, row);
    return place_of_slice(member->scope->trace, member->slice);
}

static void member_describe(const struct table *table, size_t row, struct buffer *lines)
{
    const struct member *member = TABLE_ROW(table, struct member, row);
    buffer_format(lines, "%s %s", member->op ? member->op : "", member->shapes ? member->shapes : "");
}

static struct report *member_open(const struct table *table, size_t row, struct arena *arena)
{
    const struct member *member = TABLE_ROW(table, struct member, row);
    return member->slice == NO_INDEX ? NULL : slice_report(arena, member->scope, member->slice);
}

static void add_full_names(struct report *report, const struct member *members, size_t count)
{
    struct map seen = {.arena = report->arena};
    for (uint32_t i = 0; i < count && seen.count < MOST_FULL_NAMES; i++) {
        const struct member *member = &members[i];
        if (map_get_or_put(&seen, key_mix(key_of(bytes_of(member->name)), (uint8_t)member->side[0]), i) == i) {
            report_add_text(report, arena_format(report->arena, "name_%zu", seen.count),
                            arena_format(report->arena, "%s: %s", member->side, member->short_name),
                            names_demangle(report->arena, member->name));
        }
    }
}

struct report *details_report(struct arena *arena, const struct comparison *comparison, const struct row *row)
{
    struct member *members = ARENA_ARRAY(arena, struct member, (size_t)row->count[SIDE_A] + row->count[SIDE_B]);
    size_t count = 0;
    for (uint32_t side = 0; side < SIDE_COUNT; side++) {
        for (uint32_t i = 0; i < row->count[side]; i++) {
            members[count++] =
                member_of(arena, &comparison->sides[side], row_run(comparison, row, side, i), side_letter(side));
        }
    }
    struct report *report = report_create(arena, members[0].short_name);
    struct buffer reason = {.arena = arena};
    details_append_reason(&reason, row);
    report_add_note(report, "%s", buffer_text(&reason));
    report_add_table(report, &(struct table){
                                 .id = "rows",
                                 TABLE_OF(member_columns, members, count),
                                 .names_filtered = true,
                                 .look = member_look,
                                 .place = member_place,
                                 .describe = member_describe,
                                 .open = member_open,
                             });
    add_full_names(report, members, count);
    return report;
}
