#include "hlo/reading/symbols.h"

#include "base/numbers.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { FIRST_SLOT_COUNT = 32 };

/* Number 0 marks a free slot. */
struct symbol_slot {
    uint32_t hash;
    uint32_t number;
};

void symbols_clear(struct symbols *symbols)
{
    symbols->names.size = 0;
    symbols->ends.count = 0;
    symbols->slots.count = 0;
}

static struct bytes name_of(const struct symbols *symbols, uint32_t number)
{
    const size_t start = number > 1 ? symbols->ends.items[number - 2] : 0;
    return (struct bytes){symbols->names.data + start, symbols->ends.items[number - 1] - start};
}

static struct symbol_slot *slot_for(const struct symbols *symbols, struct bytes name, uint32_t hash)
{
    const size_t mask = symbols->slots.count - 1;
    for (size_t at = hash & mask;; at = (at + 1) & mask) {
        struct symbol_slot *slot = &symbols->slots.items[at];
        if (!slot->number || (slot->hash == hash && bytes_equal_short(name_of(symbols, slot->number), name))) {
            return slot;
        }
    }
}

/* The old slots wait behind the new ones while they are moved. */
static void grow(struct symbols *symbols)
{
    const size_t old_count = symbols->slots.count;
    const size_t count = max_size(FIRST_SLOT_COUNT, 2 * old_count);
    VECTOR_RESERVE(symbols->names.arena, &symbols->slots, count + old_count);
    struct symbol_slot *slots = symbols->slots.items;
    memcpy(slots + count, slots, old_count * sizeof(*slots));
    memset(slots, 0, count * sizeof(*slots));
    for (const struct symbol_slot *old = slots + count; old < slots + count + old_count; old++) {
        size_t at = old->hash & (count - 1);
        while (old->number && slots[at].number) {
            at = (at + 1) & (count - 1);
        }
        slots[at] = old->number ? *old : slots[at];
    }
    symbols->slots.count = count;
}

void symbols_define(struct symbols *symbols, struct bytes name)
{
    if (symbols->ends.count >= symbols->slots.count / 4 * 3) {
        grow(symbols);
    }
    const uint32_t hash = (uint32_t)XXH3_64bits(name.data, name.size);
    buffer_append(&symbols->names, name);
    VECTOR_PUSH(symbols->names.arena, &symbols->ends, symbols->names.size);
    *slot_for(symbols, name, hash) = (struct symbol_slot){hash, (uint32_t)symbols->ends.count};
}

uint32_t symbols_find(const struct symbols *symbols, struct bytes name)
{
    return symbols->slots.count ? slot_for(symbols, name, (uint32_t)XXH3_64bits(name.data, name.size))->number : 0;
}
