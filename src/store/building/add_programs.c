/* Adding HLO ops, modules and totals. */
#include "store/building/state.h"

uint32_t builder_hlo_op(struct builder *builder, string_id program, string_id name)
{
    const uint32_t fresh = (uint32_t)builder->hlo_ops.count;
    const uint32_t op = map_get_or_put(&builder->hlo_op_keys, map_pair(program, name), fresh);
    if (op == fresh) {
        const struct op_cost unknown = {NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, false};
        VECTOR_PUSH(builder->arena, &builder->hlo_ops,
                    (struct hlo_op){.program = program, .name = name, .module = NO_INDEX, .cost = unknown});
    }
    return op;
}

struct hlo_op *builder_edit_hlo_op(struct builder *builder, uint32_t op)
{
    return &builder->hlo_ops.items[op];
}

void builder_keep(struct builder *builder, struct arena *arena)
{
    arena_move(arena, builder->parts->bulk);
}

uint32_t builder_add_module(struct builder *builder, string_id name, string_id program, struct bytes proto)
{
    proto.data = arena_copy(builder->parts->bulk, proto);
    return builder_add_kept_module(builder, name, program, proto);
}

uint32_t builder_add_kept_module(struct builder *builder, string_id name, string_id program, struct bytes proto)
{
    builder->offered_any = true;
    const struct module module = {.name = name, .program = program, .proto = proto};
    VECTOR_PUSH(builder->arena, &builder->modules, module);
    return (uint32_t)builder->modules.count - 1;
}

void builder_set_module_files(struct builder *builder, uint32_t module, struct bytes directory, struct bytes files)
{
    struct module *record = &builder->modules.items[module];
    record->dump_directory = (struct bytes){arena_copy(builder->parts->bulk, directory), directory.size};
    record->dump_files = (struct bytes){arena_copy(builder->parts->bulk, files), files.size};
}

void builder_add_total(struct builder *builder, const struct total *total)
{
    builder->offered_any = true;
    VECTOR_PUSH(builder->arena, &builder->totals, *total);
}
