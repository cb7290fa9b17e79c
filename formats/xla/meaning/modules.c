/* The compiled programs of a profile, and what they tell about the ops that ran. */
#include "measure/modules.h"
#include "base/job.h"
#include "formats/xla/meaning/ops.h"

struct module_name xla_split_module_name(struct builder *builder, struct bytes name)
{
    const char *open = bytes_ends_with(name, ")") ? memrchr(name.data, '(', name.size) : NULL;
    if (open) {
        const size_t name_size = (size_t)(open - name.data);
        const struct bytes digits = {open + 1, name.size - name_size - 2};
        uint64_t id = 0;
        if (parse_u64(digits, &id)) {
            return (struct module_name){builder_string(builder, (struct bytes){name.data, name_size}),
                                        builder_string(builder, digits)};
        }
    }
    const string_id whole = builder_string(builder, name);
    return (struct module_name){whole, whole};
}

static void fill_text(struct builder *builder, string_id *text, const char *value)
{
    if (*text == 0) {
        *text = builder_string(builder, bytes_of(value));
    }
}

static void describe_op(const struct xla_profile *profile, const struct hlo_description *description, struct hlo_op *op)
{
    struct builder *builder = profile->builder;
    if (op->category == 0 && isnan(op->cost.model_flops) && isnan(op->cost.bytes)) {
        op->cost = op_cost_by_description(description, profile->facts.has_device_events);
        op->arithmetic = description->arithmetic;
        /* The instruction's own is exact; a kernel's stat may be only the part that its fusion shares. */
        op->framework_op = description->framework_op[0] != '\0' ? 0 : op->framework_op;
    }
    fill_text(builder, &op->category, description->category);
    fill_text(builder, &op->text, description->text);
    fill_text(builder, &op->framework_op, description->framework_op);
    fill_text(builder, &op->source, description->source);
    fill_text(builder, &op->shape, description->shape);
}

static void describe_ops(struct xla_profile *profile, uint32_t latest, uint32_t module_index, struct bytes proto)
{
    struct arena *arena = arena_create(profile->scratch);
    const struct hlo_module *module = hlo_parse(arena, proto);
    if (!module) {
        builder_warn(profile->builder, WARNING_DAMAGED_MODULE,
                     "an HLO module is damaged, so its ops are not described");
    }
    for (uint32_t index = latest; module && index != NO_INDEX; index = profile->ops->earlier_op.items[index]) {
        job_check();
        struct hlo_op *op = builder_edit_hlo_op(profile->builder, index);
        const struct hlo_instruction *instruction = hlo_find(module, builder_text(profile->builder, op->name));
        if (instruction) {
            struct arena *texts = arena_create(arena);
            const struct hlo_description description = hlo_describe(texts, module, instruction);
            op->module = module_index;
            describe_op(profile, &description, op);
            arena_destroy(texts);
        }
    }
    arena_destroy(arena);
}

void xla_add_module(struct xla_profile *profile, struct bytes name, struct bytes proto)
{
    struct xla_ops *ops = profile->ops;
    const struct module_name module = xla_split_module_name(profile->builder, name);
    const uint32_t index = builder_add_module(profile->builder, module.name, module.program, proto);
    const string_id program = map_get(&ops->latest_op, module.program) != NO_INDEX ? module.program : module.name;
    const uint32_t latest = map_get(&ops->latest_op, program);
    map_put(&ops->module_names, module.program, module.name);
    if (latest != NO_INDEX) {
        map_put(&ops->latest_op, program, NO_INDEX);
        describe_ops(profile, latest, index, proto);
    }
}
