/* Pairing that goes by names and not by order: the method `name`, files of totals, and kernels that moved. */
#include "base/job.h"
#include "compare/align/aligner.h"

/* The runs that have one key and are still alone, as a list through `next`. */
struct namesakes {
    uint32_t first[SIDE_COUNT];
    uint32_t last[SIDE_COUNT];
    uint32_t alone[SIDE_COUNT];
    uint32_t all;
};

struct name_index {
    const struct run_place *places; /* the lists hold positions in this */
    uint32_t *next;
    VECTOR(struct namesakes) lists;
};

static struct name_index index_by_name(struct arena *arena, const struct aligner *aligner, size_t first_in_order,
                                       size_t key_offset)
{
    const size_t count = aligner->order.count - first_in_order;
    struct name_index name_index = {.places = aligner->order.items + first_in_order,
                                    .next = ARENA_ARRAY(arena, uint32_t, count)};
    struct map indexes = {.arena = arena};
    for (uint32_t i = 0; i < count; i++) {
        job_check_every(i + 1);
        const struct run_place place = name_index.places[i];
        text_key key;
        memcpy(&key, (const char *)aligner_signature(aligner, place.side, place.run) + key_offset, sizeof(key));
        const uint32_t index = map_get_or_put(&indexes, key, (uint32_t)name_index.lists.count);
        if (index == name_index.lists.count) {
            VECTOR_PUSH(arena, &name_index.lists, (struct namesakes){.first = {NO_INDEX, NO_INDEX}});
        }
        struct namesakes *list = &name_index.lists.items[index];
        list->all++;
        if (aligner->bond_of[place.side][place.run] == NO_INDEX) {
            *(list->alone[place.side]++ ? &name_index.next[list->last[place.side]] : &list->first[place.side]) = i;
            list->last[place.side] = i;
            name_index.next[i] = NO_INDEX;
        }
    }
    return name_index;
}

static void pair_in_turn(struct aligner *aligner, const struct name_index *name_index, const struct namesakes *list,
                         enum evidence evidence)
{
    uint32_t at[] = {list->first[0], list->first[1]};
    for (; at[0] != NO_INDEX && at[1] != NO_INDEX; at[0] = name_index->next[at[0]], at[1] = name_index->next[at[1]]) {
        aligner_pair_runs(aligner, evidence, name_index->places[at[0]].run, name_index->places[at[1]].run);
    }
    for (uint32_t side = 0; side < SIDE_COUNT; side++) {
        for (; at[side] != NO_INDEX; at[side] = name_index->next[at[side]]) {
            aligner->why_alone[side][name_index->places[at[side]].run] = EVIDENCE_FEWER_CALLS;
        }
    }
}

static void pair_as_one(struct aligner *aligner, const struct name_index *name_index, const struct namesakes *list,
                        enum evidence evidence)
{
    const uint32_t bond = aligner_bond(aligner, evidence, NO_FUSED_SIDE, name_index->places[list->first[0]]);
    for (uint32_t side = 0; side < SIDE_COUNT; side++) {
        for (uint32_t at = list->first[side]; at != NO_INDEX; at = name_index->next[at]) {
            aligner->bond_of[side][name_index->places[at].run] = bond;
        }
    }
}

static void pair_namesakes(struct aligner *aligner, size_t first_in_order, size_t key_offset, enum evidence evidence)
{
    const bool totals = aligner->sides[0]->only_totals || aligner->sides[1]->only_totals;
    struct arena *scratch = arena_create(aligner->arena);
    const struct name_index name_index = index_by_name(scratch, aligner, first_in_order, key_offset);
    for (size_t i = 0; i < name_index.lists.count; i++) {
        const struct namesakes *list = &name_index.lists.items[i];
        if (list->alone[0] && list->alone[1]) {
            (totals ? pair_as_one : pair_in_turn)(aligner, &name_index, list, evidence);
        }
    }
    arena_destroy(scratch);
}

void align_by_name(struct aligner *aligner)
{
    aligner_dissolve(aligner, 0, EVIDENCE_NO_NAME);
    if (!aligner->order.count) {
        return;
    }
    if (aligner->sides[0]->trace->basis == BASIS_HLO_OPS) {
        pair_namesakes(aligner, 0, offsetof(struct signature, label), EVIDENCE_NAME);
    }
    pair_namesakes(aligner, 0, offsetof(struct signature, name_key), EVIDENCE_NAME);
    if (aligner->method == METHOD_HYBRID) {
        pair_namesakes(aligner, 0, offsetof(struct signature, short_key), EVIDENCE_SHORT_NAME);
    }
}

bool align_unordered(struct aligner *aligner, const struct run_indexes runs[SIDE_COUNT])
{
    const size_t first_in_order = aligner->order.count;
    aligner_place(aligner, 0, runs[0], EVIDENCE_FEWER_CALLS);
    aligner_place(aligner, 1, runs[1], EVIDENCE_FEWER_CALLS);
    struct arena *scratch = arena_create(aligner->arena);
    const struct name_index name_index =
        index_by_name(scratch, aligner, first_in_order, offsetof(struct signature, identity));
    bool same_ops = true;
    for (size_t i = 0; i < name_index.lists.count; i++) {
        same_ops = same_ops && name_index.lists.items[i].alone[0] && name_index.lists.items[i].alone[1];
    }
    arena_destroy(scratch);
    if (same_ops) {
        pair_namesakes(aligner, first_in_order, offsetof(struct signature, instance), EVIDENCE_ORDER);
        pair_namesakes(aligner, first_in_order, offsetof(struct signature, identity), EVIDENCE_ORDER);
    } else {
        aligner->order.count = first_in_order;
    }
    return same_ops;
}

/* A kernel counts as moved when both sides have equally many left over, and those are most of its runs.
 * A few left over on each side are more likely dropped here and added there, except on a thread pool. */
static void pair_moved(struct aligner *aligner, size_t first_in_order, size_t key_offset)
{
    struct arena *scratch = arena_create(aligner->arena);
    const struct name_index name_index = index_by_name(scratch, aligner, first_in_order, key_offset);
    for (size_t i = 0; i < name_index.lists.count; i++) {
        const struct namesakes *list = &name_index.lists.items[i];
        if (!list->alone[0] || list->alone[0] != list->alone[1]) {
            continue;
        }
        const struct side *side = aligner->sides[0];
        if ((uint64_t)list->alone[0] * 4 > list->all ||
            run_is_on_thread_pool(side, &side->runs[name_index.places[list->first[0]].run])) {
            pair_in_turn(aligner, &name_index, list, EVIDENCE_MOVED);
        }
    }
    arena_destroy(scratch);
}

void align_moved(struct aligner *aligner, size_t first_in_order)
{
    pair_moved(aligner, first_in_order, offsetof(struct signature, identity));
    if (aligner->sides[0]->trace->hlo_op_count) {
        pair_moved(aligner, first_in_order, offsetof(struct signature, form_key));
    }
}
