/* The table of a module's instructions, and the walk from one to its operands, its users and its fusion. */
#include "analysis/hlo/hlo_tables.h"
#include "analysis/reporting.h"
#include "base/job.h"
#include "base/sort.h"
#include "measure/event_context.h"

const char hlo_not_recorded[] = "The file holds no HLO. Open an .xplane.pb, the text of compiled.as_text(), or the "
                                "directory written with XLA_FLAGS=--xla_dump_to=DIR; or add one with --with.";

struct instruction_row {
    const char *relation; /* to the instruction whose neighbour it is */
    uint32_t node;
};

static const struct hlo_walk *walk_of(const struct table *table)
{
    return table->context;
}

static uint32_t index_of(const struct table *table, size_t row)
{
    return TABLE_ROW(table, struct instruction_row, row)->node;
}

static struct hlo_node node_of(const struct table *table, size_t row)
{
    return hlo_graph_node(walk_of(table)->graph, index_of(table, row));
}

static const struct hlo_details *details_of(const struct table *table, size_t row)
{
    return hlo_graph_details(walk_of(table)->graph, index_of(table, row));
}

enum figure { NAME, OPCODE, COMPUTATION, SIZE, FLOPS, SELF, RUNS, POSITION, OPERANDS, USERS };

static struct cell figure_cell(const struct table *table, const struct column *column, size_t row)
{
    const struct hlo_walk *walk = walk_of(table);
    const uint32_t index = index_of(table, row);
    const struct hlo_node node = node_of(table, row);
    const struct op_time *time = walk->times && walk->times[index].runs > 0 ? &walk->times[index] : NULL;
    switch ((enum figure)column->argument) {
    case NAME:
        return cell_text(node.name);
    case OPCODE:
        return cell_text(node.opcode);
    case COMPUTATION:
        return cell_text(walk->graph->computations[node.computation].name);
    case SIZE:
        return cell_integer(node.size_bytes);
    case FLOPS:
        return cell_estimated(cell_real(round(node.flops)), node.flops > 0);
    case SELF:
        return cell_integer(time ? picoseconds_to_ns(time->self_ps) : UNKNOWN);
    case RUNS:
        return cell_integer(time ? time->runs : UNKNOWN);
    case POSITION:
        return cell_integer(index);
    case OPERANDS:
        return cell_texts(details_of(table, row)->operand_names, node.operands.count);
    default:
        return cell_texts(details_of(table, row)->user_names, node.users.count);
    }
}

static struct cell detail_cell(const struct table *table, const struct column *column, size_t row)
{
    const char *text = NULL;
    memcpy(&text, (const char *)details_of(table, row) + column->argument, sizeof(text));
    return cell_text(text);
}

#define TEXT(member) .value = detail_cell, .argument = offsetof(struct hlo_details, member)
#define FIGURE(figure) .value = figure_cell, .argument = (figure)

static const struct column instruction_columns[] = {
    {.id = "relation",
     .title = "Relation",
     COLUMN_MEMBER(struct instruction_row, relation),
     .help = "How it relates to the open instruction: an operand, a user, inside it, or the fusion or other caller "
             "around it"},
    {.id = "name",
     .title = "Instruction",
     .flags = COLUMN_NAME | COLUMN_FLEXIBLE,
     FIGURE(NAME),
     .help = "Its name, without the %"},
    {.id = "opcode",
     .title = "Opcode",
     .flags = COLUMN_NAME | COLUMN_CATEGORY,
     .priority = 1,
     FIGURE(OPCODE),
     .help = "What it does"},
    {.id = "shape",
     .title = "Shape",
     .flags = COLUMN_FLEXIBLE,
     .priority = 2,
     TEXT(shape),
     .help = "The type, dimensions and layout of its result"},
    {.id = "self",
     .title = "Self",
     .unit = UNIT_NS,
     FIGURE(SELF),
     .help = "Measured self time of all its runs, where there is a profile"},
    {.id = "occurrences",
     .title = "Runs",
     .unit = UNIT_COUNT,
     .priority = 8,
     FIGURE(RUNS),
     .help = "How often it ran in the profile"},
    {.id = "size",
     .title = "Size",
     .unit = UNIT_BYTES,
     .priority = 4,
     FIGURE(SIZE),
     .help = "The bytes of its result, without padding"},
    {.id = "flops",
     .title = "FLOPs",
     .unit = UNIT_FLOPS,
     .flags = COLUMN_BARE_KEY,
     .priority = 3,
     FIGURE(FLOPS),
     .help = "Estimated operations of one run"},
    {.id = "source",
     .title = "Source",
     .flags = COLUMN_FLEXIBLE,
     .priority = 5,
     TEXT(source),
     .help = "The line of the user's code that it comes from"},
    {.id = "computation",
     .title = "Computation",
     .flags = COLUMN_FLEXIBLE,
     .priority = 7,
     FIGURE(COMPUTATION),
     .help = "The entry, loop body or fusion body that holds it"},
    {.id = "framework_op",
     .title = "Framework op",
     .flags = COLUMN_NAME | COLUMN_FLEXIBLE,
     .priority = 6,
     TEXT(framework_op),
     .help = "The framework op that it comes from"},
    {.id = "operands",
     .title = "Operands",
     .flags = COLUMN_HIDDEN | COLUMN_FLEXIBLE,
     FIGURE(OPERANDS),
     .help = "The instructions that it reads, in order"},
    {.id = "users",
     .title = "Users",
     .flags = COLUMN_HIDDEN | COLUMN_FLEXIBLE,
     FIGURE(USERS),
     .help = "The instructions that read it"},
    {.id = "position",
     .title = "Place",
     .unit = UNIT_ID,
     .flags = COLUMN_HIDDEN,
     FIGURE(POSITION),
     .help = "Its position in the module, from 0; sort by it for program order"},
};

static const struct column_set instruction_column_set = {"HLO instructions", instruction_columns,
                                                         COUNT_OF(instruction_columns)};

static void describe_instruction(const struct table *table, size_t row, struct buffer *lines)
{
    const struct hlo_node node = node_of(table, row);
    const struct hlo_details *details = details_of(table, row);
    hlo_graph_write(lines, walk_of(table)->graph, index_of(table, row));
    buffer_append_char(lines, '\n');
    reporting_describe_cell(lines, "", cell_text(event_context_brief_source(details->source)), UNIT_TEXT, "");
    reporting_describe_cell(lines, "", cell_integer(node.size_bytes), UNIT_BYTES, "");
    reporting_describe_cell(lines, "", cell_text(details->framework_op), UNIT_TEXT, "");
    reporting_describe_cell(lines, "in ", cell_text(walk_of(table)->graph->computations[node.computation].name),
                            UNIT_TEXT, "");
}

static struct row_look instruction_look(const struct table *table, size_t row)
{
    return (struct row_look){.tone = node_of(table, row).is_parameter ? TONE_MUTED : TONE_PLAIN};
}

static struct report *open_instruction(const struct table *table, size_t row, struct arena *arena)
{
    return hlo_instruction_report(arena, walk_of(table), index_of(table, row));
}

/* Only rows of neighbours have the first column. */
static struct table table_of(struct arena *arena, const struct hlo_walk *walk, const struct instruction_row *rows,
                             size_t count, bool of_neighbours)
{
    struct table table = {.id = "rows",
                          TABLE_OF(instruction_columns, rows, count),
                          .context = walk,
                          .look = instruction_look,
                          .describe = describe_instruction,
                          .open = open_instruction};
    table.columns += !of_neighbours;
    table.column_count -= !of_neighbours;
    reporting_hide_column_if(arena, &table, "self", !walk->times);
    reporting_hide_column_if(arena, &table, "occurrences", !walk->times);
    return table;
}

struct neighbours {
    struct arena *arena;
    VECTOR(struct instruction_row) rows;
};

static void add_neighbour(struct neighbours *neighbours, const char *relation, uint32_t node)
{
    if (node != NO_INDEX) {
        VECTOR_PUSH(neighbours->arena, &neighbours->rows, (struct instruction_row){relation, node});
    }
}

static void add_each(struct neighbours *neighbours, const char *relation, struct hlo_links links)
{
    for (uint32_t i = 0; i < links.count; i++) {
        add_neighbour(neighbours, relation, links.items[i]);
    }
}

/* A fusion's body is listed whole, less its parameters, which are the operands again. Another is entered at its root.
 */
static void add_callee(struct neighbours *neighbours, const struct hlo_graph *graph, struct hlo_node node,
                       uint32_t place)
{
    const struct hlo_body *body = &graph->computations[node.callees.items[place]];
    for (uint32_t at = body->first; node.is_fusion && at < body->first + body->count; at++) {
        add_neighbour(neighbours, "inside",
                      !hlo_graph_node(graph, at).is_parameter && at != body->root ? at : NO_INDEX);
    }
    const bool is_loop = strcmp(node.opcode, "while") == 0;
    add_neighbour(neighbours,
                  node.is_fusion ? "inside, root"
                  : !is_loop     ? "callee"
                  : place        ? "condition"
                                 : "body",
                  body->root);
}

/* The edges of a fusion lead on: a parameter to what is passed for it, and the root to the fusion's users. */
static void add_caller(struct neighbours *neighbours, const struct hlo_graph *graph, uint32_t index, uint32_t caller)
{
    const struct hlo_node node = hlo_graph_node(graph, index);
    const struct hlo_node outer = hlo_graph_node(graph, caller);
    const int64_t parameter = hlo_graph_details(graph, index)->parameter;
    if (outer.is_fusion && (uint64_t)parameter < outer.operands.count) {
        add_neighbour(neighbours, "argument", outer.operands.items[parameter]);
    }
    add_neighbour(neighbours, outer.is_fusion ? "fusion" : "caller", caller);
    if (outer.is_fusion && graph->computations[node.computation].root == index) {
        add_each(neighbours, "outer user", outer.users);
    }
}

void hlo_add_neighbours(struct report *report, const struct hlo_walk *walk, uint32_t index)
{
    const struct hlo_graph *graph = walk->graph;
    const struct hlo_node node = hlo_graph_node(graph, index);
    struct neighbours neighbours = {report->arena};
    add_each(&neighbours, "operand", node.operands);
    add_each(&neighbours, "user", node.users);
    for (uint32_t i = 0; i < node.callees.count; i++) {
        if (node.callees.items[i] != NO_INDEX) {
            add_callee(&neighbours, graph, node, i);
        }
    }
    const struct hlo_links callers = graph->computations[node.computation].callers;
    for (uint32_t i = 0; i < callers.count; i++) {
        add_caller(&neighbours, graph, index, callers.items[i]);
    }
    struct table table = table_of(report->arena, walk, neighbours.rows.items, neighbours.rows.count, true);
    table.id = "neighbours";
    table.names_filtered = true;
    table.empty_reason = "It has no operands and no users.";
    report_add_table(report, &table);
}

struct report *hlo_instruction_report(struct arena *arena, const struct hlo_walk *walk, uint32_t index)
{
    static const char *const ids[] = {"opcode", "size", "flops", "self", "occurrences", "computation", NULL};
    const struct hlo_node node = hlo_graph_node(walk->graph, index);
    const struct hlo_details *details = hlo_graph_details(walk->graph, index);
    struct report *report = report_create(arena, node.name);
    struct instruction_row *own = ARENA_NEW(arena, struct instruction_row);
    own->node = index;
    const struct table table = table_of(arena, walk, own, 1, false);
    reporting_add_cells(report, &table, 0, ids);
    reporting_add(report, "source", "Source", UNIT_TEXT, cell_text(event_context_brief_source(details->source)));
    hlo_add_neighbours(report, walk, index);
    struct buffer text = {.arena = arena};
    hlo_graph_write(&text, walk->graph, index);
    if (details->framework_op || details->source) {
        buffer_format(&text, "\n%s %s", details->framework_op ? details->framework_op : "",
                      details->source ? details->source : "");
    }
    reporting_add_text(report, "text", "HLO text", buffer_text(&text));
    return report;
}

const struct hlo_walk *hlo_walk_of_proto(struct arena *arena, struct bytes proto)
{
    const struct hlo_module *module = hlo_parse(arena, proto);
    if (!module || hlo_counts_of(module).instructions == 0) {
        return NULL;
    }
    struct hlo_walk *walk = ARENA_NEW(arena, struct hlo_walk);
    walk->graph = hlo_graph_create(arena, module);
    return walk;
}

const struct hlo_walk *hlo_walk_of_module(struct arena *arena, const struct scope *scope, struct module_place place,
                                          struct report *report)
{
    const struct bytes proto = place.trace ? module_proto(arena, place.trace, place.index) : BYTES("");
    const struct hlo_outline outline = hlo_outline_of(proto);
    /* One that was read when the trace was opened has had its warning. */
    if (report && outline.loss.size > 0 && module_at(place)->proto.size == 0) {
        report_add_note(report, "%s: %s.", module_name(place), arena_copy(arena, outline.loss));
    }
    if (report && outline.is_unfinished) {
        report_add_note(report, "The dump has no optimized %s, so this is the last state that its compilation reached.",
                        module_name(place));
    }
    const struct hlo_walk *untimed = hlo_walk_of_proto(arena, proto);
    if (!untimed) {
        return NULL;
    }
    struct hlo_walk *walk = ARENA_NEW(arena, struct hlo_walk);
    *walk = (struct hlo_walk){untimed->graph, module_times(arena, scope, place, untimed->graph)};
    return walk;
}

/* What runs on its own comes first: by measured time, then by FLOPs, then by size. */
static struct instruction_row *ranked_rows(struct arena *arena, const struct hlo_walk *walk)
{
    const struct hlo_graph *graph = walk->graph;
    struct arena *scratch = arena_create(arena);
    uint32_t *order = ARENA_ARRAY(scratch, uint32_t, graph->node_count);
    int64_t *keys = ARENA_ARRAY(scratch, int64_t, graph->node_count);
    size_t counts[2] = {0};
    for (uint32_t at = 0; at < graph->node_count; at++) {
        counts[1] += !graph->computations[graph->homes[at]].is_inlined;
    }
    const size_t running = counts[1];
    for (uint32_t at = 0; at < graph->node_count; at++) {
        order[counts[graph->computations[graph->homes[at]].is_inlined]++] = at;
    }
    static const enum figure ranks[] = {SIZE, FLOPS, SELF};
    for (size_t rank = 0; rank < COUNT_OF(ranks) - !walk->times; rank++) {
        for (size_t i = 0; i < running; i++) {
            const struct hlo_node node = hlo_graph_node(graph, order[i]);
            keys[order[i]] = -max_i64(0, ranks[rank] == SIZE    ? node.size_bytes
                                         : ranks[rank] == FLOPS ? round_to_i64(node.flops)
                                                                : walk->times[order[i]].self_ps);
        }
        sort_indexes(scratch, order, running, keys);
    }
    struct instruction_row *rows = ARENA_ARRAY(arena, struct instruction_row, graph->node_count);
    for (uint32_t i = 0; i < graph->node_count; i++) {
        rows[i].node = order[i];
    }
    arena_destroy(scratch);
    return rows;
}

struct report *hlo_module_report(struct arena *arena, const struct scope *scope, struct module_place place)
{
    struct report *report = report_create(arena, place.trace ? module_name(place) : "HLO");
    const struct hlo_walk *walk = hlo_walk_of_module(arena, scope, place, report);
    const struct hlo_counts counts = walk ? hlo_counts_of(walk->graph->module) : (struct hlo_counts){UNKNOWN, UNKNOWN};
    reporting_add(report, "module", "Module", UNIT_TEXT, cell_text(walk ? module_name(place) : NULL));
    reporting_add(report, "instruction_count", "Instructions", UNIT_COUNT, cell_integer(counts.instructions));
    reporting_add(report, "fusion_count", "Fusions", UNIT_COUNT, cell_integer(counts.fusions));
    if (!walk) {
        const struct column_set set = {NULL, instruction_columns + 1, COUNT_OF(instruction_columns) - 1};
        reporting_add_empty_table(report, &set, hlo_not_recorded);
        return report;
    }
    const struct table table = table_of(arena, walk, ranked_rows(arena, walk), walk->graph->node_count, false);
    report_add_table(report, &table);
    return report;
}

static struct report *run_hlo(struct arena *arena, const struct scope *scope, const struct analysis_options *options)
{
    return hlo_module_report(arena, scope, module_choose(arena, scope->trace, options->module));
}

const struct analysis hlo_analysis = {.run = run_hlo, .column_sets = COLUMN_SETS(&instruction_column_set)};
