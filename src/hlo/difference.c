/* Pairs computations from the entry down, and the instructions of each pair in rounds, from the surest sign that two
 * are the same to the weakest. Each round is one pass that joins the two sides by a hash. */
#include "hlo/difference.h"

#include "base/job.h"
#include "hlo/fingerprints.h"
#include "hlo/short_async.h"

struct side {
    const struct hlo_module *module;
    struct fingerprints prints;
    uint32_t *partners;             /* of each instruction; or NO_INDEX */
    uint32_t *computation_partners; /* or NO_INDEX */
    const struct hlo_computation *open;
};

struct matcher {
    struct arena *arena;
    struct side a;
    struct side b;
    uint32_t *next_alike; /* for each instruction of B, the next with its key */
    index_vector waiting; /* paired computations of A whose instructions are still to pair */
    VECTOR(struct hlo_change) changes;
};

enum key {
    KEY_WHOLE,
    KEY_UPSTREAM,
    KEY_DOWNSTREAM,
    KEY_LABEL,
    KEY_SHAPE,
    KEY_PARAMETER,
    KEY_LABEL_AND_OPERANDS,
    KEY_OPCODE_AND_OPERANDS,
};

static const struct hlo_instruction *instruction_at(const struct side *side, uint32_t index)
{
    return &side->module->instructions.items[index];
}

/* Its operands and then its callees. */
static uint32_t link_of(const struct side *side, uint32_t index, uint32_t place)
{
    return side->module->links.items[instruction_at(side, index)->first_link + place];
}

/* 0 for an instruction that has no such key. Operands go by their indexes in B. */
static uint64_t key_of(const struct matcher *matcher, const struct side *side, uint32_t index, enum key key)
{
    const struct fingerprint *print = &side->prints.instructions[index];
    const struct hlo_instruction *instruction = instruction_at(side, index);
    switch (key) {
    case KEY_WHOLE:
        return print->whole;
    case KEY_UPSTREAM:
        return print->upstream;
    case KEY_DOWNSTREAM:
        return print->downstream;
    case KEY_LABEL:
        return print->label;
    case KEY_SHAPE:
        return fingerprint_mix(print->opcode, print->shape);
    case KEY_PARAMETER:
        return instruction->opcode == OPCODE_PARAMETER ? fingerprint_mix(print->opcode, print->attributes) : 0;
    default:
        break;
    }
    uint64_t hash = key == KEY_LABEL_AND_OPERANDS ? print->label : print->opcode;
    for (uint32_t i = 0; i < instruction->operand_count; i++) {
        const uint32_t operand = link_of(side, index, i);
        hash = fingerprint_mix(hash, side == &matcher->a && operand != NO_INDEX ? side->partners[operand] : operand);
    }
    return instruction->operand_count > 0 ? hash : 0;
}

static void pair(struct matcher *matcher, uint32_t a, uint32_t b)
{
    matcher->a.partners[a] = b;
    matcher->b.partners[b] = a;
}

/* From each key to the first unpaired instruction that has it. With `next`, the others follow from there. */
static struct map index_by(struct matcher *matcher, const struct side *side, enum key key, uint32_t *next)
{
    struct map firsts = {.arena = matcher->arena};
    for (uint32_t at = side->open->first + side->open->count; at-- > side->open->first;) {
        job_check_every(at);
        const uint64_t hash = side->partners[at] == NO_INDEX ? key_of(matcher, side, at, key) : 0;
        if (hash != 0 && next) {
            next[at] = map_get(&firsts, hash);
        }
        if (hash != 0) {
            map_put(&firsts, hash, at);
        }
    }
    return firsts;
}

/* Instructions with one key are paired in their order. Going forward, a pair gives its users their keys. */
static void pair_in_order(struct matcher *matcher, enum key key)
{
    const struct side *a = &matcher->a;
    struct map firsts = index_by(matcher, &matcher->b, key, matcher->next_alike);
    for (uint32_t at = a->open->first; firsts.count > 0 && at < a->open->first + a->open->count; at++) {
        const uint64_t hash = a->partners[at] == NO_INDEX ? key_of(matcher, a, at, key) : 0;
        const uint32_t other = hash != 0 ? map_get(&firsts, hash) : NO_INDEX;
        if (other != NO_INDEX) {
            pair(matcher, at, other);
            map_put(&firsts, hash, matcher->next_alike[other]);
        }
    }
    map_release(&firsts);
}

/* Only where each side has just one instruction with the key: one that is both the first and the last. */
static void pair_unique(struct matcher *matcher, enum key key)
{
    const struct side *a = &matcher->a;
    struct map own = index_by(matcher, a, key, NULL);
    struct map others = index_by(matcher, &matcher->b, key, matcher->next_alike);
    for (uint32_t at = a->open->first + a->open->count; at-- > a->open->first;) {
        const uint64_t hash = a->partners[at] == NO_INDEX ? key_of(matcher, a, at, key) : 0;
        const uint32_t other = hash != 0 ? map_get(&others, hash) : NO_INDEX;
        if (other != NO_INDEX && map_get(&own, hash) == at && matcher->next_alike[other] == NO_INDEX) {
            pair(matcher, at, other);
        }
        map_put(&others, hash, NO_INDEX);
    }
    map_release(&own);
    map_release(&others);
}

static void pair_if_alike(struct matcher *matcher, uint32_t a, uint32_t b, bool by_label)
{
    if (a == NO_INDEX || b == NO_INDEX || matcher->a.partners[a] != NO_INDEX || matcher->b.partners[b] != NO_INDEX) {
        return;
    }
    const struct fingerprint *first = &matcher->a.prints.instructions[a];
    const struct fingerprint *second = &matcher->b.prints.instructions[b];
    if (by_label ? first->label == second->label : first->opcode == second->opcode) {
        pair(matcher, a, b);
    }
}

/* Going backward from the roots, the operands of a pair are paired place by place. */
static void pair_operands(struct matcher *matcher, bool by_label)
{
    const struct side *a = &matcher->a;
    const struct side *b = &matcher->b;
    pair_if_alike(matcher, a->open->root, b->open->root, by_label);
    for (uint32_t at = a->open->first + a->open->count; at-- > a->open->first;) {
        const uint32_t other = a->partners[at];
        const uint32_t count = instruction_at(a, at)->operand_count;
        for (uint32_t i = 0; other != NO_INDEX && count == instruction_at(b, other)->operand_count && i < count; i++) {
            pair_if_alike(matcher, link_of(a, at, i), link_of(b, other, i), by_label);
        }
    }
}

static void follow_wiring(struct matcher *matcher, bool by_label)
{
    pair_in_order(matcher, by_label ? KEY_LABEL_AND_OPERANDS : KEY_OPCODE_AND_OPERANDS);
    pair_operands(matcher, by_label);
}

static void pair_instructions(struct matcher *matcher)
{
    pair_unique(matcher, KEY_UPSTREAM);
    pair_unique(matcher, KEY_DOWNSTREAM);
    follow_wiring(matcher, true);
    pair_in_order(matcher, KEY_UPSTREAM);
    pair_unique(matcher, KEY_LABEL);
    follow_wiring(matcher, true);
    pair_in_order(matcher, KEY_PARAMETER);
    follow_wiring(matcher, false);
    follow_wiring(matcher, true);
    pair_in_order(matcher, KEY_LABEL);
    follow_wiring(matcher, false);
    pair_unique(matcher, KEY_SHAPE);
}

static void pair_computations(struct matcher *matcher, uint32_t a, uint32_t b)
{
    if (a != NO_INDEX && b != NO_INDEX && matcher->a.computation_partners[a] == NO_INDEX &&
        matcher->b.computation_partners[b] == NO_INDEX) {
        matcher->a.computation_partners[a] = b;
        matcher->b.computation_partners[b] = a;
        VECTOR_PUSH(matcher->arena, &matcher->waiting, a);
    }
}

/* An operand that is computed in just the same way is the same, whichever copy of it is read. */
static bool reads_the_same(const struct matcher *matcher, uint32_t a, uint32_t b)
{
    if (a == NO_INDEX || b == NO_INDEX) {
        return a == b;
    }
    return matcher->a.partners[a] == b ||
           matcher->a.prints.instructions[a].upstream == matcher->b.prints.instructions[b].upstream;
}

/* A change inside a loop's body shows there, and does not make the loop another. */
static bool calls_the_same(const struct matcher *matcher, uint32_t a, uint32_t b, bool is_fusion)
{
    if (a == NO_INDEX || b == NO_INDEX) {
        return a == b;
    }
    return matcher->a.prints.computations[a] == matcher->b.prints.computations[b] ||
           (!is_fusion && matcher->a.computation_partners[a] == b);
}

/* It also pairs the computations that the two call. */
static uint32_t compare_pair(struct matcher *matcher, uint32_t a, uint32_t b)
{
    const struct hlo_instruction *first = instruction_at(&matcher->a, a);
    const struct hlo_instruction *second = instruction_at(&matcher->b, b);
    const struct fingerprint *prints[] = {&matcher->a.prints.instructions[a], &matcher->b.prints.instructions[b]};
    bool same_operands = first->operand_count == second->operand_count;
    for (uint32_t i = 0; same_operands && i < first->operand_count; i++) {
        same_operands = reads_the_same(matcher, link_of(&matcher->a, a, i), link_of(&matcher->b, b, i));
    }
    bool same_body = first->called_count == second->called_count;
    for (uint32_t i = 0; i < first->called_count && i < second->called_count; i++) {
        const uint32_t own = link_of(&matcher->a, a, first->operand_count + i);
        const uint32_t other = link_of(&matcher->b, b, second->operand_count + i);
        pair_computations(matcher, own, other);
        same_body &= calls_the_same(matcher, own, other, first->opcode == OPCODE_FUSION);
    }
    const uint32_t other_root = matcher->b.open->root;
    const bool root_moved = a == matcher->a.open->root && b != other_root && other_root != NO_INDEX &&
                            matcher->b.partners[other_root] != NO_INDEX;
    return (prints[0]->shape != prints[1]->shape ? DIFFERS_IN_SHAPE : 0) |
           (prints[0]->attributes != prints[1]->attributes ? DIFFERS_IN_ATTRIBUTES : 0) |
           (same_operands ? 0 : DIFFERS_IN_OPERANDS) | (same_body ? 0 : DIFFERS_IN_BODY) |
           (root_moved ? DIFFERS_AS_ROOT : 0);
}

static void compare_waiting(struct matcher *matcher)
{
    struct side *a = &matcher->a;
    struct side *b = &matcher->b;
    for (size_t next = 0; next < matcher->waiting.count; next++) {
        job_check_every(next);
        const uint32_t index = matcher->waiting.items[next];
        a->open = &a->module->computations.items[index];
        b->open = &b->module->computations.items[a->computation_partners[index]];
        const bool is_equal = a->prints.computations[index] == b->prints.computations[a->computation_partners[index]];
        pair_in_order(matcher, KEY_WHOLE);
        if (!is_equal) {
            pair_instructions(matcher);
        }
        for (uint32_t at = a->open->first; at < a->open->first + a->open->count; at++) {
            const uint32_t aspects = a->partners[at] == NO_INDEX ? 0 : compare_pair(matcher, at, a->partners[at]);
            if (aspects != 0 && !is_equal) {
                VECTOR_PUSH(matcher->arena, &matcher->changes, (struct hlo_change){at, a->partners[at], aspects});
            }
        }
    }
    matcher->waiting.count = 0;
}

/* For those whose callers were not paired, and for text that was cut before its entry. Callers come first. Without
 * `by_content`, it is enough that their roots have one opcode and shape and that neither is called. */
static void pair_remaining_computations(struct matcher *matcher, bool by_content)
{
    const struct side *sides[] = {&matcher->a, &matcher->b};
    uint64_t *keys[COUNT_OF(sides)];
    for (size_t i = 0; i < COUNT_OF(sides); i++) {
        const struct hlo_module *module = sides[i]->module;
        keys[i] = ARENA_ARRAY(matcher->arena, uint64_t, module->computations.count);
        for (size_t at = 0; at < module->computations.count; at++) {
            const uint32_t root = module->computations.items[at].root;
            keys[i][at] = by_content         ? sides[i]->prints.computations[at]
                          : root == NO_INDEX ? 1
                                             : key_of(matcher, sides[i], root, KEY_SHAPE);
        }
        for (uint32_t at = 0; !by_content && at < module->instructions.count; at++) {
            for (uint32_t callee = 0; callee < module->instructions.items[at].called_count; callee++) {
                const uint32_t called = link_of(sides[i], at, module->instructions.items[at].operand_count + callee);
                if (called != NO_INDEX) {
                    keys[i][called] = 0;
                }
            }
        }
    }
    struct map lasts = {.arena = matcher->arena};
    uint32_t *earlier = ARENA_ARRAY(matcher->arena, uint32_t, matcher->b.module->computations.count);
    for (uint32_t at = 0; at < matcher->b.module->computations.count; at++) {
        earlier[at] = map_get(&lasts, keys[1][at]);
        map_put(&lasts, keys[1][at], at);
    }
    for (uint32_t at = (uint32_t)matcher->a.module->computations.count; at-- > 0;) {
        uint32_t other = keys[0][at] != 0 ? map_get(&lasts, keys[0][at]) : NO_INDEX;
        while (other != NO_INDEX && matcher->b.computation_partners[other] != NO_INDEX) {
            other = earlier[other];
        }
        map_put(&lasts, keys[0][at], other);
        pair_computations(matcher, at, other);
        compare_waiting(matcher);
    }
}

static uint32_t *unpaired(struct arena *arena, size_t count)
{
    return memset(ARENA_ARRAY(arena, uint32_t, count + 1), 0xff, count * sizeof(uint32_t));
}

static struct side side_of(struct arena *arena, const struct hlo_module *module, bool across_forms)
{
    return (struct side){module, fingerprints_of(arena, module, across_forms),
                         unpaired(arena, module->instructions.count), unpaired(arena, module->computations.count)};
}

/* The last computation is the entry where none is named. */
static uint32_t entry_of(const struct hlo_module *module)
{
    for (uint32_t index = 0; index < module->computations.count; index++) {
        if (bytes_equal(module->computations.items[index].name, module->entry_name)) {
            return index;
        }
    }
    return (uint32_t)module->computations.count - 1;
}

struct hlo_difference hlo_compare(struct arena *arena, const struct hlo_module *a, const struct hlo_module *b)
{
    struct arena *scratch = arena_create(arena);
    struct hlo_difference difference = {.across_forms = a->is_from_text != b->is_from_text};
    a = difference.across_forms ? hlo_with_short_async(scratch, a) : a;
    b = difference.across_forms ? hlo_with_short_async(scratch, b) : b;
    struct matcher matcher = {.arena = scratch,
                              .a = side_of(scratch, a, difference.across_forms),
                              .b = side_of(scratch, b, difference.across_forms),
                              .next_alike = unpaired(scratch, b->instructions.count)};
    if ((a->entry_name.size > 0) == (b->entry_name.size > 0)) {
        pair_computations(&matcher, entry_of(a), entry_of(b));
        compare_waiting(&matcher);
    }
    pair_remaining_computations(&matcher, true);
    pair_remaining_computations(&matcher, false);

    VECTOR(struct hlo_change) changes = {0};
    for (size_t i = 0; i < matcher.changes.count; i++, difference.changed++) {
        VECTOR_PUSH(arena, &changes, matcher.changes.items[i]);
    }
    for (uint32_t at = 0; at < a->instructions.count; at++) {
        if (matcher.a.partners[at] == NO_INDEX && a->instructions.items[at].opcode_name) {
            VECTOR_PUSH(arena, &changes, (struct hlo_change){at, NO_INDEX, 0});
            difference.removed++;
        }
    }
    for (uint32_t at = 0; at < b->instructions.count; at++) {
        if (matcher.b.partners[at] == NO_INDEX && b->instructions.items[at].opcode_name) {
            VECTOR_PUSH(arena, &changes, (struct hlo_change){NO_INDEX, at, 0});
            difference.added++;
        }
    }
    difference.changes = changes.items;
    difference.count = changes.count;
    arena_destroy(scratch);
    return difference;
}

bool hlo_same_structure(struct arena *scratch, const struct hlo_module *a, const struct hlo_module *b)
{
    return hlo_compare(scratch, a, b).count == 0;
}
