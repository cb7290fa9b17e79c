#include "compare/align/both_sides.h"

enum facet { FACET_SHAPES, FACET_OP, FACET_NAME, FACET_SHORT_NAME, FACET_STEM };

static bool has(const struct map *keys, enum facet facet, text_key key)
{
    return key && map_get(keys, key_mix(key, facet)) != NO_INDEX;
}

void side_mark_on_both_sides(struct arena *scratch, struct side *side, const struct side *other)
{
    struct map keys = {.arena = scratch};
    for (size_t i = 0; i < other->signatures.count; i++) {
        const struct signature *signature = &other->signatures.items[i];
        map_put(&keys, key_mix(signature->shapes_key, FACET_SHAPES), 0);
        map_put(&keys, key_mix(signature->op_key, FACET_OP), 0);
        map_put(&keys, key_mix(signature->name_key, FACET_NAME), 0);
        map_put(&keys, key_mix(signature->short_key, FACET_SHORT_NAME), 0);
        map_put(&keys, key_mix(signature->stem_key, FACET_STEM), 0);
    }
    for (size_t i = 0; i < side->signatures.count; i++) {
        struct signature *signature = &side->signatures.items[i];
        signature->shapes_on_both_sides = has(&keys, FACET_SHAPES, signature->shapes_key);
        signature->op_on_both_sides = has(&keys, FACET_OP, signature->op_key);
        signature->name_on_both_sides = has(&keys, FACET_NAME, signature->name_key);
        signature->short_name_on_both_sides = has(&keys, FACET_SHORT_NAME, signature->short_key);
        signature->stem_on_both_sides = has(&keys, FACET_STEM, signature->stem_key);
    }
    map_release(&keys);
}
