#include "compare/align/both_sides.h"

enum facet { FACET_SHAPES, FACET_OP, FACET_NAME, FACET_SHORT_NAME, FACET_STEM };

static bool has(const struct map *keys, enum facet facet, text_key key)
{
    return key && map_get(keys, key_mix(key, facet)) != NO_INDEX;
}

static void put(struct map *keys, enum facet facet, text_key key)
{
    if (key) {
        map_put(keys, key_mix(key, facet), 0);
    }
}

void side_mark_on_both_sides(struct arena *scratch, struct side *side, const struct side *other)
{
    struct map keys = {.arena = scratch};
    for (size_t i = 0; i < other->signatures.count; i++) {
        const struct signature *signature = &other->signatures.items[i];
        put(&keys, FACET_SHAPES, signature->shapes_key);
        put(&keys, FACET_OP, signature->op_key);
        put(&keys, FACET_NAME, signature->name_key);
        put(&keys, FACET_SHORT_NAME, signature->short_key);
        put(&keys, FACET_STEM, signature->stem_key);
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
