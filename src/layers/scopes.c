#include "layers/scopes.h"

#include "base/job.h"
#include "base/map.h"
#include "base/vector.h"

struct scope_places {
    struct arena *scratch;
    const struct trace *trace;
    struct map meaning_of_name;
    VECTOR(struct scope_meaning) meanings;
    struct scoped *around; /* by slice; NULL when the trace has no modules or ranges */
};

static const struct scoped unscoped = {.layer = NO_LAYER};

static struct scope_meaning *meaning_of(struct scope_places *scopes, string_id name, bool is_module)
{
    const uint32_t index =
        map_get_or_put(&scopes->meaning_of_name, map_pair(is_module, name), (uint32_t)scopes->meanings.count);
    if (index == scopes->meanings.count) {
        const struct bytes text = strings_bytes(scopes->trace->strings, name);
        VECTOR_PUSH(scopes->scratch, &scopes->meanings,
                    is_module ? names_module_meaning(text) : names_scope_meaning(text));
    }
    return &scopes->meanings.items[index];
}

static struct scoped enter(struct scoped outer, const struct scope_meaning *meaning, bool is_module)
{
    const enum model_part part = model_part_within((enum model_part)outer.part, meaning);
    return (struct scoped){
        .layer = outer.layer == NO_LAYER ? (uint16_t)min_size(meaning->layer, NO_LAYER) : outer.layer,
        .part = (uint8_t)part,
        .by_module = part == outer.part ? outer.by_module : is_module,
    };
}

/* An MLP that holds experts is all of the mixture, its router included. */
static void find_experts(struct scope_places *scopes)
{
    enum { MOST_ANCESTORS = 16 };
    const struct trace *trace = scopes->trace;
    for (slice_id slice = 0; trace->kind_counts[KIND_MODULE] && slice < trace->slice_count; slice++) {
        job_check_every(slice);
        if (slice_kind(trace, slice) != KIND_MODULE ||
            meaning_of(scopes, slice_name(trace, slice), true)->part != MODEL_MOE) {
            continue;
        }
        slice_id around = slice_parent(trace, slice);
        for (uint32_t depth = 0; around != NO_INDEX && depth < MOST_ANCESTORS; depth++) {
            if (slice_kind(trace, around) == KIND_MODULE) {
                struct scope_meaning *outer = meaning_of(scopes, slice_name(trace, around), true);
                outer->part = outer->part == MODEL_MLP ? MODEL_MOE : outer->part;
                break;
            }
            around = slice_parent(trace, around);
        }
    }
}

struct scope_places *scope_places_create(struct arena *scratch, const struct trace *trace)
{
    struct scope_places *scopes = ARENA_NEW(scratch, struct scope_places);
    *scopes = (struct scope_places){scratch, trace, {.arena = scratch}};
    if (!trace->kind_counts[KIND_MODULE] && !trace->kind_counts[KIND_ANNOTATION]) {
        return scopes;
    }
    find_experts(scopes);
    scopes->around = ARENA_ARRAY(scratch, struct scoped, trace->slice_count);
    for (slice_id slice = 0; slice < trace->slice_count; slice++) {
        job_check_every(slice);
        const enum slice_kind kind = slice_kind(trace, slice);
        scopes->around[slice] = scope_places_around(scopes, slice_parent(trace, slice));
        if (kind == KIND_MODULE || kind == KIND_ANNOTATION || slice_has_flag(trace, slice, SLICE_NAMED_RANGE)) {
            const bool is_module = kind == KIND_MODULE;
            scopes->around[slice] =
                enter(scopes->around[slice], meaning_of(scopes, slice_name(trace, slice), is_module), is_module);
        }
    }
    return scopes;
}

struct scoped scope_places_around(const struct scope_places *scopes, slice_id slice)
{
    return slice == NO_INDEX || !scopes->around ? unscoped : scopes->around[slice];
}

struct scoped scope_places_add_path(struct scope_places *scopes, struct scoped outer, const struct detail *detail)
{
    const uint32_t op = detail_hlo_op(detail);
    const string_id path = op != NO_INDEX && scopes->trace->hlo_ops[op].framework_op
                               ? scopes->trace->hlo_ops[op].framework_op
                               : detail->scope;
    return path ? enter(outer, meaning_of(scopes, path, false), false) : outer;
}
