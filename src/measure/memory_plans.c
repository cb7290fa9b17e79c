#include "measure/memory_plans.h"

#include "base/job.h"
#include "base/sort.h"
#include "base/vector.h"
#include "measure/event_context.h"
#include "measure/memory_pools.h"
#include "measure/modules.h"

/* `loss` may be NULL. */
static struct hlo_memory_plans plans_of_module(struct arena *arena, const struct trace *trace, uint32_t module,
                                               const char **loss)
{
    job_check();
    struct arena *scratch = arena_create(arena);
    const struct bytes proto = module_has_plan_files(trace, module) || trace->modules[module].proto.size > 0
                                   ? module_proto(scratch, trace, module)
                                   : BYTES("");
    const struct hlo_outline outline = hlo_outline_of(proto);
    const struct hlo_module *parsed = outline.has_memory_plan ? hlo_parse(scratch, proto) : NULL;
    const struct hlo_memory_plans plans = parsed ? hlo_plan_memory(arena, parsed) : (struct hlo_memory_plans){0};
    if (loss) {
        *loss = outline.loss.size > 0 ? arena_copy(arena, outline.loss) : NULL;
    }
    arena_destroy(scratch);
    return plans;
}

static int compare_plans(const void *a, const void *b, const void *context)
{
    (void)context;
    const struct hlo_memory_plan *first = ((const struct module_plan *)a)->plan;
    const struct hlo_memory_plan *second = ((const struct module_plan *)b)->plan;
    if (first->failure.kind != FAILURE_NONE || second->failure.kind != FAILURE_NONE) {
        return (first->failure.kind == FAILURE_NONE) - (second->failure.kind == FAILURE_NONE);
    }
    const int main_first = (first->space != 0) - (second->space != 0);
    return main_first ? main_first : COMPARE_VALUES(second->peak_bytes, first->peak_bytes);
}

static const void *compute_plans(struct arena *arena, const void *subject)
{
    const struct trace *trace = subject;
    VECTOR(struct module_plan) all = {0};
    for (uint32_t module = 0; module < trace->module_count; module++) {
        const char *loss = NULL;
        const struct hlo_memory_plans plans = plans_of_module(arena, trace, module, &loss);
        for (size_t index = 0; index < plans.count; index++) {
            if (plans.items[index].peak_bytes > 0 || plans.items[index].failure.kind != FAILURE_NONE) {
                VECTOR_PUSH(arena, &all, (struct module_plan){module, &plans.items[index], loss});
            }
        }
    }
    sort_items(arena, all.items, all.count, sizeof(*all.items), compare_plans, NULL);
    struct module_plans *plans = ARENA_NEW(arena, struct module_plans);
    *plans = (struct module_plans){all.items, all.count};
    return plans;
}

struct module_plans measure_memory_plans(const struct trace *trace)
{
    return *(const struct module_plans *)memo_get(trace->measures, compute_plans);
}

/* Every summary asks for this, so it keeps no module. */
static const void *compute_static_peak(struct arena *arena, const void *subject)
{
    const struct trace *trace = subject;
    int64_t *peak = ARENA_NEW(arena, int64_t);
    *peak = UNKNOWN;
    for (uint32_t module = 0; module < trace->module_count; module++) {
        struct arena *scratch = arena_create(arena);
        const struct hlo_memory_plans plans = plans_of_module(scratch, trace, module, NULL);
        for (size_t index = 0; index < plans.count; index++) {
            *peak = plans.items[index].space == 0 ? max_i64(*peak, plans.items[index].peak_bytes) : *peak;
        }
        arena_destroy(scratch);
    }
    return peak;
}

int64_t measure_static_peak_bytes(const struct trace *trace)
{
    return *(const int64_t *)memo_get(trace->measures, compute_static_peak);
}

const struct module_plan *measure_failed_plan(const struct trace *trace)
{
    /* Only a log tells of one, and it holds no instructions. This spares a profile the replay of its plans. */
    if (trace->module_count == 0 || trace->modules[0].dump_files.size > 0 ||
        hlo_outline_of(trace->modules[0].proto).has_computations) {
        return NULL;
    }
    const struct module_plans plans = measure_memory_plans(trace);
    return plans.count > 0 && plans.items[0].plan->failure.kind != FAILURE_NONE ? plans.items : NULL;
}

int64_t plan_capacity(const struct trace *trace, const struct hlo_memory_plan *plan)
{
    if (plan->failure.kind != FAILURE_NONE) {
        return plan->failure.kind == FAILURE_OF_REQUEST ? UNKNOWN : plan->failure.available_bytes;
    }
    if (plan->space != 0) {
        return UNKNOWN;
    }
    if (trace->pool_count > 0 && trace->pools[0].facts.on_device) {
        return pool_state_at(trace, &trace->pools[0], trace->pools[0].peak_event).capacity_bytes;
    }
    const int64_t memory = trace->device_count > 0 ? trace->devices[0].properties.memory_bytes : 0;
    return memory > 0 ? memory : UNKNOWN;
}

static const char *const role_names[BUFFER_ROLE_COUNT] = {
    [BUFFER_TEMPORARY] = "temporary",       [BUFFER_PARAMETER] = "argument", [BUFFER_OUTPUT] = "output",
    [BUFFER_THREAD_LOCAL] = "thread-local", [BUFFER_CONSTANT] = "constant",  [BUFFER_UNSTATED] = "unknown"};

bool plan_buffer_is_live(const struct hlo_buffer *buffer, size_t position)
{
    return buffer->first <= position && position <= buffer->last;
}

static int64_t add_padding(int64_t sum, const struct hlo_buffer *buffer)
{
    return buffer->padding_bytes == UNKNOWN ? sum : saturating_add(max_i64(sum, 0), buffer->padding_bytes);
}

int64_t plan_padding(const struct hlo_memory_plan *plan, size_t position)
{
    int64_t padding = UNKNOWN;
    for (size_t index = 0; index < plan->buffer_count; index++) {
        padding = plan_buffer_is_live(&plan->buffers[index], position) ? add_padding(padding, &plan->buffers[index])
                                                                       : padding;
    }
    return padding;
}

static struct bytes label_of(const struct hlo_buffer *buffer, enum plan_grouping grouping)
{
    const struct bytes scope = event_context_scope_of_op(bytes_of(buffer->framework_op));
    switch (grouping) {
    case PLAN_BY_BUFFER:
        return bytes_of(buffer->instruction);
    case PLAN_BY_ROLE:
        return bytes_of(role_names[buffer->role]);
    case PLAN_BY_OP:
        return bytes_of(*buffer->framework_op ? buffer->framework_op : "(no op)");
    case PLAN_BY_SCOPE:
        return scope.size ? scope : BYTES("(no scope)");
    default:
        return bytes_of(*buffer->source ? buffer->source : "(no source)");
    }
}

static const char *known(const char *text)
{
    return *text ? text : NULL;
}

static struct buffer_group group_of_buffer(const struct hlo_buffer *buffer)
{
    return (struct buffer_group){
        .name = buffer->instruction,
        .role = role_names[buffer->role],
        .padding_bytes = UNKNOWN,
        .shape = known(buffer->shape),
        .framework_op = known(buffer->framework_op),
        .source = known(buffer->source),
        .first = (int64_t)buffer->first,
        .last = (int64_t)buffer->last,
    };
}

struct buffer_groups plan_groups_at(struct arena *arena, struct plan_query query, const struct plan_query *within,
                                    const char *group)
{
    const struct hlo_memory_plan *plan = query.plan;
    const int64_t in_use = plan->in_use_bytes[query.position];
    const int64_t whole_bytes = plan->is_stated ? max_i64(plan->peak_bytes, in_use) : in_use;
    struct strings *labels = strings_create(arena);
    VECTOR(struct buffer_group) rows = {0};
    for (size_t index = 0; index < plan->buffer_count; index++) {
        job_check_every(index);
        const struct hlo_buffer *buffer = &plan->buffers[index];
        if (!plan_buffer_is_live(buffer, query.position) ||
            (within && !bytes_is(label_of(buffer, within->grouping), group))) {
            continue;
        }
        size_t number = rows.count + 1;
        if (query.grouping == PLAN_BY_BUFFER) {
            VECTOR_PUSH(arena, &rows, group_of_buffer(buffer));
        } else {
            const string_id label = strings_intern(labels, label_of(buffer, query.grouping));
            if (label == number) {
                VECTOR_PUSH(arena, &rows,
                            (struct buffer_group){.name = strings_text(labels, label),
                                                  .padding_bytes = UNKNOWN,
                                                  .first = UNKNOWN,
                                                  .last = UNKNOWN});
            }
            number = label;
        }
        struct buffer_group *row = &rows.items[number - 1];
        row->count++;
        row->size_bytes = saturating_add(row->size_bytes, buffer->size_bytes);
        row->padding_bytes = add_padding(row->padding_bytes, buffer);
        row->share = percent_of(row->size_bytes, whole_bytes);
    }
    SORT_BY(arena, rows.items, rows.count, FALLING(size_bytes));
    const int64_t idle_bytes = whole_bytes - in_use;
    if (!within && idle_bytes > 0) {
        VECTOR_PUSH(arena, &rows,
                    (struct buffer_group){.name = "(reserved, not in use here)",
                                          .size_bytes = idle_bytes,
                                          .share = percent_of(idle_bytes, whole_bytes),
                                          .count = UNKNOWN,
                                          .padding_bytes = UNKNOWN,
                                          .first = UNKNOWN,
                                          .last = UNKNOWN});
    }
    return (struct buffer_groups){rows.items, rows.count};
}
