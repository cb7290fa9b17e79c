/* Adding arguments. */
#include "base/digits.h"
#include "store/building/state.h"

uint32_t builder_add_decoder(struct builder *builder, args_decode *decode, const void *context)
{
    struct args_store *store = &builder->parts->args;
    VECTOR_PUSH(store->arena, &store->decoders, (struct args_decoder){decode, context});
    return (uint32_t)store->decoders.count - 1;
}

uint32_t builder_add_text_decoder(struct builder *builder, args_decode *decode)
{
    const uint32_t decoder = builder_add_decoder(builder, decode, NULL);
    builder->parts->args.decoders.items[decoder].spells_keys = true;
    return decoder;
}

args_id builder_add_args(struct builder *builder, uint32_t decoder, struct bytes raw)
{
    return raw.size == 0 || builder->options.survey ? 0 : args_store_add(&builder->parts->args, decoder, raw);
}

args_id builder_add_args_batch(struct builder *builder, const struct args_batch *batch)
{
    return batch->block.size ? args_store_add_block(&builder->parts->args, batch->block) : 0;
}

args_id builder_join_args(struct builder *builder, args_id first, args_id second)
{
    const args_id both[] = {first, second};
    return first && second ? builder_add_args(builder, ARGS_JOINED, (struct bytes){(const char *)both, sizeof(both)})
                           : first | second;
}

void builder_arg_text(struct builder *builder, struct bytes key, struct bytes value)
{
    args_append_pair(&builder->pairs, key, value);
}

void builder_arg_integer(struct builder *builder, struct bytes key, int64_t value)
{
    char room[DIGITS_MOST + 1];
    builder_arg_text(builder, key, digits_write(value, room));
}

args_id builder_take_args(struct builder *builder)
{
    const struct bytes raw = buffer_bytes(&builder->pairs);
    builder->pairs.size = 0;
    return builder_add_args(builder, ARGS_PAIRS, raw);
}
