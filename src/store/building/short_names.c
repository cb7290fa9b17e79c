/* Gives different kernels different short names, once for the whole trace, so that no filter or order changes them. */
#include "store/building/state.h"

#include "base/job.h"
#include "base/sort.h"
#include "names/name_collisions.h"
#include "store/slice.h"

/* A kernel's name or an HLO op, which may have to be told apart from others. */
struct candidate {
    uint32_t index;
    string_id label; /* among `labels` */
    struct labelled_name name;
    double ns;
};

struct candidates {
    struct arena *arena;
    struct strings *labels;
    VECTOR(struct candidate) all;
};

static struct candidates start_candidates(struct builder *builder)
{
    struct arena *arena = arena_create(builder->scratch);
    return (struct candidates){arena, strings_create(arena)};
}

static void add_candidate(struct candidates *candidates, uint32_t index, struct labelled_name name)
{
    job_check_every(candidates->all.count);
    const string_id label = strings_intern(candidates->labels, bytes_of(*name.label));
    VECTOR_PUSH(candidates->arena, &candidates->all, (struct candidate){index, label, name});
}

/* Keeps only those that share their label. */
static void keep_colliding(struct candidates *candidates)
{
    uint32_t *users = ARENA_ARRAY(candidates->arena, uint32_t, strings_count(candidates->labels));
    for (size_t i = 0; i < candidates->all.count; i++) {
        users[candidates->all.items[i].label]++;
    }
    size_t kept = 0;
    for (size_t i = 0; i < candidates->all.count; i++) {
        candidates->all.items[kept] = candidates->all.items[i];
        kept += users[candidates->all.items[i].label] > 1;
    }
    candidates->all.count = kept;
}

/* The time of each name, or of each HLO op. */
static const double *add_up_times(struct arena *arena, const struct trace *trace, bool by_hlo_op)
{
    double *ns = ARENA_ARRAY(arena, double, by_hlo_op ? trace->hlo_op_count : strings_count(trace->strings));
    for (slice_id slice = 0; slice < trace->slice_count; slice++) {
        job_check_every(slice);
        const uint32_t index = by_hlo_op ? slice_hlo_op(trace, slice) : slice_name(trace, slice);
        if (index != NO_INDEX) {
            ns[index] += (double)slice_duration(trace, slice);
        }
    }
    for (uint32_t i = 0; i < trace->total_count; i++) {
        const struct total *total = &trace->totals[i];
        const uint32_t index = by_hlo_op ? detail_hlo_op(&trace->details[total->detail]) : total->name;
        if (index != NO_INDEX && total->total_ps != UNKNOWN) {
            ns[index] += (double)total->total_ps / 1000;
        }
    }
    return ns;
}

/* Of those with one label, the one that takes the most time keeps it. */
static void resolve(struct builder *builder, struct candidates *candidates, bool by_hlo_op)
{
    keep_colliding(candidates);
    const size_t count = candidates->all.count;
    const double *ns = count ? add_up_times(candidates->arena, builder->trace, by_hlo_op) : NULL;
    for (size_t i = 0; i < count; i++) {
        candidates->all.items[i].ns = ns[candidates->all.items[i].index];
    }
    SORT_BY(candidates->arena, candidates->all.items, count, FALLING(ns), RISING(name.name));
    struct labelled_name *names = ARENA_ARRAY(candidates->arena, struct labelled_name, count);
    for (size_t i = 0; i < count; i++) {
        names[i] = candidates->all.items[i].name;
    }
    name_collisions_resolve(builder->arena, names, count);
    arena_destroy(candidates->arena);
}

void freeze_short_names(struct builder *builder)
{
    const struct trace *trace = builder->trace;
    struct trace_private *parts = builder->parts;
    struct candidates kernels = start_candidates(builder);
    for (string_id name = 0; name < strings_count(trace->strings); name++) {
        struct name_facts *facts = &parts->names[name];
        if (facts->shortened) {
            facts->unique = facts->shortened;
            add_candidate(&kernels, name, (struct labelled_name){&facts->unique, facts->demangled});
        }
    }
    resolve(builder, &kernels, false);

    /* Programs reuse op names for unrelated ops. */
    struct candidates ops = start_candidates(builder);
    parts->hlo_op_labels = ARENA_ARRAY(parts->bulk, const char *, trace->hlo_op_count);
    for (uint32_t i = 0; i < trace->hlo_op_count; i++) {
        const struct hlo_op *op = &trace->hlo_ops[i];
        parts->hlo_op_labels[i] = trace_text(trace, op->name);
        add_candidate(&ops, i, (struct labelled_name){&parts->hlo_op_labels[i], trace_text(trace, op->module_name)});
    }
    resolve(builder, &ops, true);
}
