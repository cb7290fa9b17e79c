#include "measure/modules.h"

#include "base/job.h"
#include "base/sort.h"
#include "base/tokens.h"
#include "hlo/difference.h"
#include "measure/costs.h"
#include "measure/durations.h"

struct dump_program module_files(struct arena *arena, const struct trace *trace, uint32_t module)
{
    const struct module *record = &trace->modules[module];
    return dump_program_of(arena, arena_copy(arena, record->dump_directory), record->dump_files);
}

struct bytes module_proto(struct arena *arena, const struct trace *trace, uint32_t module)
{
    if (trace->modules[module].proto.size > 0) {
        return trace->modules[module].proto;
    }
    const struct dump_program files = module_files(arena, trace, module);
    return dump_read_program(arena, &files);
}

bool module_has_plan_files(const struct trace *trace, uint32_t module)
{
    for (struct bytes names = trace->modules[module].dump_files; names.size > 0;) {
        if (dump_file_named(bytes_take_until(&names, '\n')).kind >= DUMP_ASSIGNMENT) {
            return true;
        }
    }
    return false;
}

struct module_places modules_of_trace(struct arena *arena, const struct trace *trace)
{
    VECTOR(struct module_place) places = {0};
    for (uint32_t i = 0; i <= trace->donor_count; i++) {
        const struct trace *holder = i == 0 ? trace : trace->donors[i - 1];
        for (uint32_t module = 0; module < holder->module_count; module++) {
            VECTOR_PUSH(arena, &places, (struct module_place){holder, module});
        }
    }
    return (struct module_places){places.items, places.count};
}

bool trace_has_modules(const struct trace *trace)
{
    for (uint32_t i = 0; i <= trace->donor_count; i++) {
        const struct trace *holder = i == 0 ? trace : trace->donors[i - 1];
        for (uint32_t module = 0; module < holder->module_count; module++) {
            if (hlo_outline_of(holder->modules[module].proto).has_computations) {
                return true;
            }
        }
    }
    return false;
}

bool trace_is_only_hlo(const struct trace *trace)
{
    bool is_text = false;
    for (uint32_t module = 0; module < trace->module_count; module++) {
        const struct hlo_outline outline = hlo_outline_of(trace->modules[module].proto);
        is_text |= outline.has_computations && (outline.is_from_text || !outline.has_memory_plan);
    }
    return is_text && trace->slice_count == 0 && trace->total_count == 0 && trace->pool_count == 0;
}

enum name_match { NAME_DIFFERS, NAME_HOLDS_IT, NAME_IS_IT };

/* A program is also known as the Ops table spells it, "jit_step(12)", and as its files do, "module_0012.jit_step". */
static enum name_match match_name(struct arena *arena, struct module_place place, const char *wanted)
{
    const char *name = module_name(place);
    const char *id = trace_text(place.trace, module_at(place)->program);
    const struct bytes files = module_at(place)->dump_files;
    const bool is_exact = bytes_is_any(bytes_of(wanted), ANY_OF(name, id, arena_format(arena, "%s(%s)", name, id))) ||
                          bytes_starts_with(files, arena_format(arena, "%s.", wanted));
    return is_exact ? NAME_IS_IT : strstr(name, wanted) ? NAME_HOLDS_IT : NAME_DIFFERS;
}

struct module_place module_choose(struct arena *arena, const struct trace *trace, const char *wanted)
{
    const struct module_places all = modules_of_trace(arena, trace);
    enum name_match *matches = ARENA_ARRAY(arena, enum name_match, all.count);
    enum name_match best = NAME_DIFFERS;
    for (size_t i = 0; wanted && i < all.count; i++) {
        matches[i] = match_name(arena, all.items[i], wanted);
        best = matches[i] > best ? matches[i] : best;
    }
    if (wanted && all.count > 0 && best == NAME_DIFFERS) {
        job_fail(ERROR_USAGE, "%s has no module called \"%s\"; kernav hlo --view modules lists them", trace->path,
                 wanted);
    }
    if (all.count == 1) {
        return all.items[0];
    }
    struct module_place largest = {0};
    int64_t largest_count = -1;
    for (size_t i = 0; i < all.count; i++) {
        /* The reader of a dump has read the largest of its programs, so without a name no other need be. */
        const struct module_place place = all.items[i];
        struct arena *scratch = arena_create(arena);
        const int64_t count = matches[i] != best ? -1
                              : wanted ? hlo_count_instructions(module_proto(scratch, place.trace, place.index))
                                       : hlo_count_instructions(module_at(place)->proto);
        largest = count > largest_count ? place : largest;
        largest_count = max_i64(count, largest_count);
        arena_destroy(scratch);
    }
    return largest;
}

struct lending {
    struct arena *arena;
    const struct trace *trace;
    struct module_place *modules;
    struct hlo_description *descriptions;
    bool has_namesake;
    bool has_lent;
};

/* The same compilation has every op under the same name, and with the same shape where the trace records one. */
static bool holds_ops(struct arena *scratch, const struct trace *trace, const struct hlo_module *module,
                      const uint32_t *ops, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        job_check_every(i);
        const struct hlo_op *op = &trace->hlo_ops[ops[i]];
        const struct hlo_instruction *instruction = hlo_find(module, trace_text(trace, op->name));
        if (!instruction) {
            return false;
        }
        const struct bytes recorded = bytes_before(strings_bytes(trace->strings, op->shape), "{");
        if (recorded.size > 0 &&
            !bytes_equal(recorded, bytes_before(bytes_of(hlo_describe(scratch, module, instruction).shape), "{"))) {
            return false;
        }
    }
    return true;
}

/* A function that was compiled for several sizes has several modules with one name and, often, the same ops. Then only
 * the program's id tells which one ran, and without it none is lent. */
static void lend_to_program(struct lending *lending, struct module_places all, const uint32_t *ops, size_t count)
{
    const struct trace *trace = lending->trace;
    const struct hlo_op *first = &trace->hlo_ops[ops[0]];
    const char *name = trace_text(trace, first->module_name ? first->module_name : first->program);
    struct arena *scratch = arena_create(lending->arena);
    const struct hlo_module *chosen = NULL;
    struct module_place chosen_place = {0};
    size_t fitting = 0;
    for (size_t i = trace->module_count; i < all.count; i++) {
        const struct module_place place = all.items[i];
        if (strcmp(module_name(place), name) != 0) {
            continue;
        }
        lending->has_namesake = true;
        const struct hlo_module *module = hlo_parse(scratch, module_proto(scratch, place.trace, place.index));
        if (!module || !holds_ops(scratch, trace, module, ops, count)) {
            continue;
        }
        const bool has_id =
            strcmp(trace_text(place.trace, module_at(place)->program), trace_text(trace, first->program)) == 0;
        if (has_id || !chosen || !hlo_same_structure(scratch, chosen, module)) {
            chosen = module;
            chosen_place = place;
            fitting = has_id ? 1 : fitting + 1;
        }
        if (has_id) {
            break;
        }
    }
    for (size_t i = 0; fitting == 1 && i < count; i++) {
        job_check_every(i);
        struct hlo_description *description = &lending->descriptions[ops[i]];
        *description =
            hlo_describe(lending->arena, chosen, hlo_find(chosen, trace_text(trace, trace->hlo_ops[ops[i]].name)));
        description->name = trace_text(trace, trace->hlo_ops[ops[i]].name);
        lending->modules[ops[i]] = chosen_place;
        lending->has_lent = true;
    }
    arena_destroy(scratch);
}

static const void *compute_lent_ops(struct arena *arena, const void *subject)
{
    const struct trace *trace = subject;
    const struct module_places all = modules_of_trace(arena, trace);
    struct lending lending = {arena, trace, ARENA_ARRAY(arena, struct module_place, trace->hlo_op_count)};
    int64_t *programs = ARENA_ARRAY(arena, int64_t, trace->hlo_op_count);
    index_vector bare = {0};
    for (uint32_t op = 0; op < trace->hlo_op_count; op++) {
        programs[op] = trace->hlo_ops[op].program;
        if (trace->hlo_ops[op].module != NO_INDEX) {
            lending.modules[op] = (struct module_place){trace, trace->hlo_ops[op].module};
        } else if (all.count > trace->module_count) {
            VECTOR_PUSH(arena, &bare, op);
        }
    }
    lending.descriptions = bare.count ? ARENA_ARRAY(arena, struct hlo_description, trace->hlo_op_count) : NULL;
    sort_indexes(arena, bare.items, bare.count, programs);
    for (size_t first = 0, end = 0; first < bare.count; first = end) {
        while (end < bare.count && programs[bare.items[end]] == programs[bare.items[first]]) {
            end++;
        }
        lend_to_program(&lending, all, bare.items + first, end - first);
    }
    struct lent_ops *lent = ARENA_NEW(arena, struct lent_ops);
    *lent = (struct lent_ops){lending.modules, lending.descriptions};
    if (bare.count > 0 && !lending.has_lent) {
        lent->refusal = lending.has_namesake
                            ? "its modules of the same name have other ops or shapes, or several of them fit alike"
                            : "none of its modules has the name of a program that ran";
    }
    return lent;
}

const struct lent_ops *measure_lent_ops(const struct trace *trace)
{
    return memo_get(trace->measures, compute_lent_ops);
}

const struct hlo_description *op_lent_description(const struct trace *trace, uint32_t op)
{
    const struct hlo_description *all = trace->donor_count > 0 ? measure_lent_ops(trace)->descriptions : NULL;
    return all && all[op].name ? &all[op] : NULL;
}

struct hlo_description op_description(const struct trace *trace, uint32_t index)
{
    const struct hlo_op *op = &trace->hlo_ops[index];
    const struct hlo_description *lent = op_lent_description(trace, index);
    return (struct hlo_description){
        .name = trace_text(trace, op->name),
        .opcode = "",
        .category = lent && !op->category ? lent->category : trace_text(trace, op->category),
        .shape = lent && !op->shape ? lent->shape : trace_text(trace, op->shape),
        .text = lent && !op->text ? lent->text : trace_text(trace, op->text),
        .framework_op = lent && !op->framework_op ? lent->framework_op : trace_text(trace, op->framework_op),
        .source = lent && !op->source ? lent->source : trace_text(trace, op->source),
        .model_flops = NAN,
        .normalized_flops = NAN,
        .bytes_accessed = NAN,
    };
}

struct op_cost op_cost_by_description(const struct hlo_description *description, bool on_accelerator)
{
    return (struct op_cost){
        .flops = on_accelerator ? description->normalized_flops : description->model_flops,
        .model_flops = description->model_flops,
        .bytes = description->bytes_accessed,
        .hbm_bytes = on_accelerator ? description->bytes_accessed : (double)NAN,
        .cmem_read_bytes = NAN,
        .cmem_write_bytes = NAN,
        .vmem_read_bytes = NAN,
        .vmem_write_bytes = NAN,
        .estimated = true,
    };
}

const struct op_time *module_times(struct arena *arena, const struct scope *scope, struct module_place place,
                                   const struct hlo_graph *graph)
{
    const struct trace *trace = scope->trace;
    if (trace->hlo_op_count == 0) {
        return NULL;
    }
    const struct module_place *modules = measure_lent_ops(trace)->modules;
    uint32_t *nodes = ARENA_ARRAY(arena, uint32_t, trace->hlo_op_count);
    for (uint32_t op = 0; op < trace->hlo_op_count; op++) {
        const bool is_its = modules[op].trace == place.trace && modules[op].index == place.index;
        nodes[op] = is_its ? hlo_graph_find(graph, trace_text(trace, trace->hlo_ops[op].name)) : NO_INDEX;
    }
    struct op_time *times = NULL;
    for (slice_id slice = 0; slice < trace->slice_count; slice++) {
        job_check_every(slice);
        const uint32_t node = slice_runs_hlo_op(trace, slice) ? nodes[slice_hlo_op(trace, slice)] : NO_INDEX;
        if (node != NO_INDEX && scope_in_whole(scope, slice)) {
            times = times ? times : ARENA_ARRAY(arena, struct op_time, graph->node_count);
            times[node].runs++;
            times[node].self_ps = saturating_add(times[node].self_ps, scope_op_self_ps(scope, slice));
        }
    }
    return times;
}
