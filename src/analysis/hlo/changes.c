/* What differs between two modules: counted by opcode, and instruction by instruction. */
#include "analysis/hlo/hlo_tables.h"
#include "analysis/reporting.h"
#include "base/job.h"
#include "base/map.h"
#include "base/sort.h"

struct changed_row {
    const char *change;
    const char *opcode;
    const char *a_name;
    const char *b_name;
    const char *differs;
    const char *a_shape;
    const char *b_shape;
    const char *computation;
    const char *source;
    struct hlo_change sides;
    bool is_inlined;
    uint32_t group;
};

struct change_row {
    const char *change;
    const char *opcode;
    int64_t a_count;
    int64_t b_count;
    uint32_t group;
};

struct changes {
    const struct hlo_walk *a;
    const struct hlo_walk *b;
    struct changed_row *rows;
    size_t count;
};

#define GROUP(member) COLUMN_MEMBER(struct change_row, member)
#define ROW(member) COLUMN_MEMBER(struct changed_row, member)

static const struct column change_columns[] = {
    {.id = "change",
     .title = "Change",
     .flags = COLUMN_CATEGORY,
     GROUP(change),
     .help = "Added, removed, or changed in its shape, attributes, operands or body"},
    {.id = "opcode", .title = "Opcode", .flags = COLUMN_NAME, GROUP(opcode), .help = "What the instructions do"},
    {.id = "a_count", .title = "In A", .unit = UNIT_COUNT, GROUP(a_count), .help = "How many of them A has"},
    {.id = "b_count", .title = "In B", .unit = UNIT_COUNT, GROUP(b_count), .help = "How many of them B has"},
};

static const struct column changed_columns[] = {
    {.id = "change", .title = "Change", .flags = COLUMN_CATEGORY, ROW(change), .help = "Added, removed or changed"},
    {.id = "opcode", .title = "Opcode", .flags = COLUMN_NAME, .priority = 2, ROW(opcode), .help = "What it does"},
    {.id = "a_name", .title = "In A", .flags = COLUMN_NAME | COLUMN_FLEXIBLE, ROW(a_name), .help = "Its name in A"},
    {.id = "b_name", .title = "In B", .flags = COLUMN_NAME | COLUMN_FLEXIBLE, ROW(b_name), .help = "Its name in B"},
    {.id = "differs",
     .title = "Differs in",
     .flags = COLUMN_FLEXIBLE,
     .priority = 1,
     ROW(differs),
     .help = "Shape, attributes, operands, body, or being the root"},
    {.id = "a_shape",
     .title = "Shape in A",
     .flags = COLUMN_FLEXIBLE,
     .priority = 4,
     ROW(a_shape),
     .help = "Its result in A"},
    {.id = "b_shape",
     .title = "Shape in B",
     .flags = COLUMN_FLEXIBLE,
     .priority = 3,
     ROW(b_shape),
     .help = "Its result in B"},
    {.id = "source",
     .title = "Source",
     .flags = COLUMN_FLEXIBLE,
     .priority = 5,
     ROW(source),
     .help = "The line of the user's code that it comes from"},
    {.id = "computation",
     .title = "Computation",
     .flags = COLUMN_FLEXIBLE,
     .priority = 6,
     ROW(computation),
     .help = "The computation that holds it"},
};

const struct column_set hlo_change_column_set = {"HLO changes", change_columns, COUNT_OF(change_columns)};
const struct column_set hlo_changed_column_set = {"changed HLO instructions", changed_columns,
                                                  COUNT_OF(changed_columns)};

static const char *aspects_text(struct arena *arena, uint32_t aspects)
{
    static const char *const names[] = {"shape", "attributes", "operands", "body", "root"};
    const char *text = NULL;
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (aspects >> i & 1) {
            text = text ? arena_format(arena, "%s, %s", text, names[i]) : names[i];
        }
    }
    return text;
}

static struct changed_row row_of(struct arena *arena, const struct changes *changes, struct hlo_change change)
{
    const struct hlo_graph *a = change.a == NO_INDEX ? NULL : changes->a->graph;
    const struct hlo_graph *b = change.b == NO_INDEX ? NULL : changes->b->graph;
    const struct hlo_graph *graph = (change.b == NO_INDEX ? changes->a : changes->b)->graph;
    const uint32_t index = change.b == NO_INDEX ? change.a : change.b;
    const struct hlo_node node = hlo_graph_node(graph, index);
    return (struct changed_row){
        .change = !a   ? "added"
                  : !b ? "removed"
                       : "changed",
        .opcode = node.opcode,
        .a_name = a ? hlo_graph_node(a, change.a).name : NULL,
        .b_name = b ? hlo_graph_node(b, change.b).name : NULL,
        .differs = aspects_text(arena, change.aspects),
        .a_shape = a ? hlo_graph_details(a, change.a)->shape : NULL,
        .b_shape = b ? hlo_graph_details(b, change.b)->shape : NULL,
        .computation = graph->computations[node.computation].name,
        .source = hlo_graph_details(graph, index)->source,
        .sides = change,
        .is_inlined = graph->computations[node.computation].is_inlined,
    };
}

static enum row_tone tone_of(const char *change)
{
    return strcmp(change, "changed") == 0 ? TONE_NOTICE : strcmp(change, "added") == 0 ? TONE_GOOD : TONE_BAD;
}

static struct row_look changed_look(const struct table *table, size_t row)
{
    return (struct row_look){.tone = tone_of(TABLE_ROW(table, struct changed_row, row)->change)};
}

static struct row_look change_look(const struct table *table, size_t row)
{
    return (struct row_look){.tone = tone_of(TABLE_ROW(table, struct change_row, row)->change)};
}

static void write_side(struct buffer *text, const char *mark, const struct hlo_walk *walk, uint32_t node)
{
    if (node != NO_INDEX) {
        buffer_format(text, "%s%s ", text->size > 0 ? "\n" : "", mark);
        hlo_graph_write(text, walk->graph, node);
    }
}

static void describe_changed(const struct table *table, size_t row, struct buffer *lines)
{
    const struct changes *changes = table->context;
    const struct changed_row *changed = TABLE_ROW(table, struct changed_row, row);
    write_side(lines, "-", changes->a, changed->sides.a);
    write_side(lines, "+", changes->b, changed->sides.b);
}

/* The walk goes on in B, unless only A has the instruction. */
static struct report *open_changed(const struct table *table, size_t row, struct arena *arena)
{
    const struct changes *changes = table->context;
    const struct hlo_change sides = TABLE_ROW(table, struct changed_row, row)->sides;
    if (sides.b == NO_INDEX) {
        return hlo_instruction_report(arena, changes->a, sides.a);
    }
    struct report *report = hlo_instruction_report(arena, changes->b, sides.b);
    if (sides.a != NO_INDEX) {
        struct buffer text = {.arena = arena};
        hlo_graph_write(&text, changes->a->graph, sides.a);
        reporting_add_text(report, "a_text", "As it was in A", buffer_text(&text));
    }
    return report;
}

static struct table changed_table(const struct changes *changes, const struct changed_row *rows, size_t count)
{
    return (struct table){.id = "instructions",
                          TABLE_OF(changed_columns, rows, count),
                          .context = changes,
                          .look = changed_look,
                          .describe = describe_changed,
                          .open = open_changed};
}

static struct report *open_change(const struct table *table, size_t row, struct arena *arena)
{
    const struct changes *changes = table->context;
    const struct change_row *group = TABLE_ROW(table, struct change_row, row);
    VECTOR(struct changed_row) members = {0};
    for (size_t i = 0; i < changes->count; i++) {
        if (changes->rows[i].group == group->group) {
            VECTOR_PUSH(arena, &members, changes->rows[i]);
        }
    }
    struct report *report = report_create(arena, arena_format(arena, "%s %s", group->change, group->opcode));
    const struct table instructions = changed_table(changes, members.items, members.count);
    report_add_table(report, &instructions);
    return report;
}

static int compare_groups(const void *a, const void *b, const void *context)
{
    (void)context;
    const struct change_row *first = a;
    const struct change_row *second = b;
    return COMPARE_VALUES(max_i64(second->a_count, second->b_count), max_i64(first->a_count, first->b_count));
}

static void add_groups(struct report *report, struct changes *changes)
{
    struct arena *arena = report->arena;
    struct strings *opcodes = strings_create(arena);
    struct map places = {.arena = arena};
    VECTOR(struct change_row) groups = {0};
    for (size_t i = 0; i < changes->count; i++) {
        job_check_every(i);
        struct changed_row *row = &changes->rows[i];
        const uint64_t key = map_pair(strings_intern(opcodes, bytes_of(row->opcode)), (uint32_t)*row->change);
        row->group = map_get_or_put(&places, key, (uint32_t)groups.count);
        if (row->group == groups.count) {
            VECTOR_PUSH(arena, &groups, (struct change_row){row->change, row->opcode, .group = row->group});
        }
        groups.items[row->group].a_count += row->sides.a != NO_INDEX;
        groups.items[row->group].b_count += row->sides.b != NO_INDEX;
    }
    sort_items(arena, groups.items, groups.count, sizeof(*groups.items), compare_groups, NULL);
    report_add_table(
        report,
        &(struct table){.id = "rows",
                        TABLE_OF(change_columns, groups.items, groups.count),
                        .context = changes,
                        .empty_reason = "The two programs have the same opcodes, shapes, attributes and operands.",
                        .look = change_look,
                        .open = open_change});
}

static int compare_changed(const void *a, const void *b, const void *context)
{
    (void)context;
    return ((const struct changed_row *)a)->is_inlined - ((const struct changed_row *)b)->is_inlined;
}

void hlo_add_changes(struct report *report, const struct hlo_walk *a, const struct hlo_walk *b)
{
    struct arena *arena = report->arena;
    const struct hlo_difference difference = hlo_compare(arena, a->graph->module, b->graph->module);
    struct changes *changes = ARENA_NEW(arena, struct changes);
    *changes = (struct changes){a, b, ARENA_ARRAY(arena, struct changed_row, difference.count), difference.count};
    for (size_t i = 0; i < difference.count; i++) {
        job_check_every(i);
        changes->rows[i] = row_of(arena, changes, difference.changes[i]);
    }
    sort_items(arena, changes->rows, changes->count, sizeof(*changes->rows), compare_changed, NULL);
    reporting_add(report, "a_instruction_count", "Instructions in A", UNIT_COUNT, cell_integer(a->graph->node_count));
    reporting_add(report, "b_instruction_count", "in B", UNIT_COUNT, cell_integer(b->graph->node_count));
    reporting_add(report, "added", "Added", UNIT_COUNT, cell_integer(difference.added));
    reporting_add(report, "removed", "Removed", UNIT_COUNT, cell_integer(difference.removed));
    reporting_add(report, "changed", "Changed", UNIT_COUNT, cell_integer(difference.changed));
    if (difference.across_forms) {
        report_add_note(report,
                        "One is text and one a proto, so constants, shardings and backend settings are not compared.");
    }
    add_groups(report, changes);
    struct table instructions = changed_table(changes, changes->rows, changes->count);
    instructions.title = "Instructions";
    report_add_table(report, &instructions)->audience = changes->count > 0 ? FOR_ALL : FOR_SCRIPTS;
}
