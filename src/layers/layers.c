/* The order of the kernels gives every one a place. Modules and named scopes then overrule it where they tell. */
#include "layers/layers.h"

#include "base/job.h"
#include "base/map.h"
#include "base/vector.h"
#include "layers/backward.h"
#include "layers/passes.h"
#include "layers/scopes.h"
#include "layers/stack.h"

enum { ROLE_BITS = 0x7f, BACKWARD_BIT = 0x80 };

/* A range around the loss, say, does not make a trace one whose parts are named. */
enum { LEAST_NAMED_PERCENT = 10 };

struct mapper {
    struct arena *scratch;
    const struct trace *trace;
    struct model_map *map;
    struct model_place *places;
    index_vector work; /* sequence after sequence */
    index_vector sequence_ends;
    slice_id *origins;           /* for each of `work`: the slice whose scopes are its own */
    const slice_id *forward_ops; /* may be NULL */
    struct map roles;            /* with BACKWARD_BIT, by name and class */
    bool trains;
};

static uint32_t role_of_name(struct mapper *mapper, string_id name, enum kernel_class kernel_class)
{
    uint32_t role = map_get(&mapper->roles, map_pair(name, kernel_class));
    if (role == NO_INDEX) {
        const char *text = trace_demangled_name(mapper->trace, name);
        role = names_kernel_role(text, kernel_class) | (names_is_backward(text) ? BACKWARD_BIT : 0);
        map_put(&mapper->roles, map_pair(name, kernel_class), role);
    }
    return role;
}

/* An op tells what a kernel with a blank name is for. But the products of an op are not all its kernels. */
static uint32_t role_with_op(struct mapper *mapper, uint32_t own, string_id op, enum kernel_class op_class)
{
    const uint32_t of_op = op ? role_of_name(mapper, op, op_class) : ROLE_PLAIN;
    const uint32_t role = of_op & ROLE_BITS;
    const bool is_blank = (own & ROLE_BITS) == ROLE_PLAIN && role != ROLE_PRODUCT && role != ROLE_COLLECTIVE;
    const bool is_expert = role == ROLE_EXPERT && (own & ROLE_BITS) == ROLE_PRODUCT;
    return (is_blank || is_expert ? role : own & ROLE_BITS) | ((own | of_op) & BACKWARD_BIT);
}

static uint32_t role_of(struct mapper *mapper, string_id name, enum kernel_class kernel_class,
                        const struct detail *detail)
{
    const uint32_t own = role_of_name(mapper, name, kernel_class);
    const uint32_t op = detail_hlo_op(detail);
    return op == NO_INDEX ? own : role_with_op(mapper, own, mapper->trace->hlo_ops[op].framework_op, CLASS_OTHER);
}

static struct token token_of(struct mapper *mapper, slice_id slice)
{
    const struct trace *trace = mapper->trace;
    uint32_t role = role_of(mapper, slice_name(trace, slice), slice_class(trace, slice), slice_detail(trace, slice));
    const slice_id owner = slice_owner(trace, slice);
    if (owner != NO_INDEX) {
        role = role_with_op(mapper, role, slice_name(trace, owner), slice_class(trace, owner));
    }
    mapper->trains |= (role & BACKWARD_BIT) != 0;
    return (struct token){slice, role & ROLE_BITS, (role & BACKWARD_BIT) != 0};
}

static void add_sequence(struct mapper *mapper, struct slice_list work)
{
    for (size_t i = 0; i < work.count; i++) {
        VECTOR_PUSH(mapper->scratch, &mapper->work, work.items[i]);
        mapper->map->place_count = (slice_id)max_size(mapper->map->place_count, work.items[i] + 1);
    }
    VECTOR_PUSH(mapper->scratch, &mapper->sequence_ends, (uint32_t)mapper->work.count);
}

/* One for each device. Kernels that ran on none are one for each thread. */
static void list_sequences(struct mapper *mapper)
{
    const struct trace *trace = mapper->trace;
    for (uint32_t device = 0; device < trace->device_count; device++) {
        add_sequence(mapper, trace->devices[device].work);
    }
    index_vector *threads = ARENA_ARRAY(mapper->scratch, index_vector, trace->track_count);
    for (size_t i = 0; i < trace->kernels.count; i++) {
        const slice_id kernel = trace->kernels.items[i];
        if (!slice_is_work(trace, kernel) || slice_device(trace, kernel) == NO_INDEX) {
            VECTOR_PUSH(mapper->scratch, &threads[slice_track(trace, kernel)], kernel);
        }
    }
    for (uint32_t track = 0; track < trace->track_count; track++) {
        add_sequence(mapper, (struct slice_list){threads[track].items, threads[track].count});
    }
}

/* The host slice or borrowed slice that stands for it. NO_INDEX for work whose launch tells nothing of its place. */
static slice_id caller_of(const struct trace *trace, slice_id work)
{
    const slice_id context = slice_context(trace, work);
    if (context != NO_INDEX && slice_is_borrowed(trace, context)) {
        return context;
    }
    const slice_id launch = slice_host_launch(trace, work);
    return launch != NO_INDEX ? launch : context != NO_INDEX || slice_is_work(trace, work) ? context : work;
}

static slice_id forward_op_of(const struct mapper *mapper, slice_id work)
{
    const slice_id caller = mapper->forward_ops ? caller_of(mapper->trace, work) : NO_INDEX;
    return caller == NO_INDEX ? NO_INDEX : mapper->forward_ops[caller];
}

/* The forward op's longest kernel stands for it; for one that launched none, such as a view, the next kernel does. */
static slice_id kernel_of_forward_op(const struct trace *trace, slice_id op)
{
    enum { MOST_LOOKED_AT = 16 };
    const struct track *track = &trace->tracks[slice_track(trace, op)];
    const struct slice_list later = slices_launched_by(trace, op, track->first_slice + track->slice_count);
    const slice_id end = slice_subtree_end(trace, op);
    slice_id longest = later.count ? later.items[0] : op;
    for (size_t i = 1; i < min_size(later.count, MOST_LOOKED_AT) && slice_launch(trace, later.items[i]) < end; i++) {
        longest = slice_duration(trace, later.items[i]) > slice_duration(trace, longest) ? later.items[i] : longest;
    }
    return longest;
}

static uint32_t place_by_order(struct mapper *mapper)
{
    struct token *tokens = ARENA_ARRAY(mapper->scratch, struct token, mapper->work.count);
    struct sequence *sequences = ARENA_ARRAY(mapper->scratch, struct sequence, mapper->sequence_ends.count);
    size_t count = 0;
    for (size_t i = 0, at = 0; i < mapper->sequence_ends.count; i++) {
        const size_t first = count;
        for (; at < mapper->sequence_ends.items[i]; at++) {
            job_check_every(at);
            if (forward_op_of(mapper, mapper->work.items[at]) == NO_INDEX) {
                tokens[count++] = token_of(mapper, mapper->work.items[at]);
            }
        }
        sequences[i] = (struct sequence){tokens + first, count - first};
    }
    for (size_t at = 0; at < count && (mapper->trains || mapper->forward_ops); at++) {
        tokens[at].role = tokens[at].role == ROLE_MANY_TENSORS ? ROLE_OPTIMIZER : tokens[at].role;
    }
    const uint32_t layer_count =
        passes_find(mapper->scratch, mapper->trace, sequences, mapper->sequence_ends.count, mapper->places);
    for (size_t at = 0; at < mapper->work.count && mapper->forward_ops; at++) {
        job_check_every(at);
        const slice_id work = mapper->work.items[at];
        const slice_id op = forward_op_of(mapper, work);
        if (op != NO_INDEX) {
            struct model_place place = model_place_of(mapper->map, kernel_of_forward_op(mapper->trace, op));
            const enum model_part own = passes_part_of_role((enum kernel_role)token_of(mapper, work).role);
            /* The gradient of an all-gather is no collective in all of its kernels. */
            const bool own_tells = own == MODEL_COMMUNICATION || !place.part || place.part == MODEL_COMMUNICATION;
            mapper->places[work] = (struct model_place){place.layer, own_tells ? (uint8_t)own : place.part, true};
        }
    }
    return layer_count;
}

static enum model_part overrule(enum model_part by_order, struct scoped scoped)
{
    const enum model_part by_scope = (enum model_part)scoped.part;
    const bool holds_experts = by_scope == MODEL_MLP && by_order == MODEL_MOE;
    const bool holds_norm =
        scoped.by_module && by_order == MODEL_NORM && (by_scope == MODEL_MLP || by_scope == MODEL_ATTENTION);
    return by_order == MODEL_COMMUNICATION || !by_scope || holds_experts || holds_norm ? by_order : by_scope;
}

/* The time that each source can place, to choose among them. */
struct evidence {
    int64_t layer_ns[LAYERS_BY_REPEATS + 1];
    int64_t part_ns[LAYERS_BY_REPEATS + 1];
    int64_t whole_ns;
    uint32_t first_named;
    uint32_t named_end;
};

static void weigh_scoped(struct evidence *evidence, struct scoped scoped, int64_t nanoseconds)
{
    int64_t *part_ns = &evidence->part_ns[scoped.by_module ? LAYERS_BY_MODULES : LAYERS_BY_NAMES];
    *part_ns = saturating_add(*part_ns, scoped.part && scoped.part != MODEL_OPTIMIZER ? nanoseconds : 0);
    evidence->whole_ns = saturating_add(evidence->whole_ns, nanoseconds);
    if (scoped.layer != NO_LAYER) {
        evidence->layer_ns[LAYERS_BY_NAMES] = saturating_add(evidence->layer_ns[LAYERS_BY_NAMES], nanoseconds);
        evidence->first_named = (uint32_t)min_size(evidence->first_named, scoped.layer);
        evidence->named_end = (uint32_t)max_size(evidence->named_end, scoped.layer + 1);
    }
}

/* What was recorded beats what was guessed, unless it covers less than half as much. */
static enum layer_source choose_source(const int64_t *nanoseconds)
{
    for (enum layer_source source = LAYERS_BY_MODULES; source <= LAYERS_BY_REPEATS; source++) {
        if (nanoseconds[source] > 0 && nanoseconds[source] >= nanoseconds[LAYERS_BY_REPEATS] / 2) {
            return source;
        }
    }
    return LAYERS_UNKNOWN;
}

static struct scoped scoped_of(const struct mapper *mapper, struct scope_places *scopes, size_t at)
{
    return scope_places_add_path(scopes, scope_places_around(scopes, mapper->origins[at]),
                                 slice_detail(mapper->trace, mapper->work.items[at]));
}

static void place_totals(struct mapper *mapper, struct scope_places *scopes, struct evidence *evidence,
                         struct model_place *places)
{
    const struct trace *trace = mapper->trace;
    for (uint32_t i = 0; i < trace->total_count; i++) {
        job_check_every(i);
        const struct total *total = &trace->totals[i];
        places[i].layer = NO_LAYER;
        if (trace_total_is_kernel(trace, total)) {
            const struct detail *detail = &trace->details[total->detail];
            const uint32_t role = role_of(mapper, total->name, trace_total_class(trace, total), detail) & ROLE_BITS;
            const struct scoped scoped = scope_places_add_path(scopes, scope_places_around(scopes, NO_INDEX), detail);
            const enum model_part part = overrule(passes_part_of_role((enum kernel_role)role), scoped);
            places[i] = (struct model_place){scoped.layer, (uint8_t)part, true};
            weigh_scoped(evidence, scoped, 1 + max_i64(0, picoseconds_to_ns(total_own_ps(total))));
        }
    }
}

static uint16_t layer_in(const struct module_stack *stack, slice_id origin)
{
    return stack->layers && origin != NO_INDEX ? stack->layers[origin] : NO_LAYER;
}

static void weigh_work(const struct mapper *mapper, struct scope_places *scopes, const struct module_stack *stack,
                       struct evidence *evidence)
{
    for (size_t at = 0; at < mapper->work.count; at++) {
        job_check_every(at);
        const slice_id work = mapper->work.items[at];
        const int64_t nanoseconds = 1 + slice_duration(mapper->trace, work);
        weigh_scoped(evidence, scoped_of(mapper, scopes, at), nanoseconds);
        evidence->layer_ns[LAYERS_BY_MODULES] += layer_in(stack, mapper->origins[at]) != NO_LAYER ? nanoseconds : 0;
        evidence->layer_ns[LAYERS_BY_REPEATS] += mapper->places[work].layer != NO_LAYER ? nanoseconds : 0;
    }
}

/* Work whose launch was not recorded, or was a whole graph's, keeps the layer that its order gave it. */
static bool lacks_scopes(const struct mapper *mapper, size_t at)
{
    const slice_id origin = mapper->origins[at];
    return origin == NO_INDEX || (slice_has_flag(mapper->trace, mapper->work.items[at], SLICE_FROM_GRAPH) &&
                                  !slice_is_borrowed(mapper->trace, origin));
}

static void place_by_scopes(struct mapper *mapper, uint32_t ordered_count, struct model_place *total_places)
{
    struct model_map *map = mapper->map;
    struct scope_places *scopes = scope_places_create(mapper->scratch, mapper->trace);
    const struct slice_list work = {mapper->work.items, mapper->work.count};
    const struct module_stack stack = module_stack_find(mapper->scratch, mapper->trace, work, mapper->origins);
    struct evidence evidence = {.first_named = NO_LAYER};
    weigh_work(mapper, scopes, &stack, &evidence);
    place_totals(mapper, scopes, &evidence, total_places);
    const uint32_t named_count =
        evidence.named_end > evidence.first_named + 1 ? evidence.named_end - evidence.first_named : 0;
    evidence.layer_ns[LAYERS_BY_NAMES] *= named_count > 0;
    evidence.part_ns[LAYERS_BY_REPEATS] = evidence.layer_ns[LAYERS_BY_REPEATS];
    for (enum layer_source source = LAYERS_BY_MODULES; source < LAYERS_BY_REPEATS; source++) {
        evidence.part_ns[source] *= percent_of(evidence.part_ns[source], evidence.whole_ns) >= LEAST_NAMED_PERCENT;
    }

    const enum layer_source source = choose_source(evidence.layer_ns);
    const uint32_t counts[] = {0, stack.layer_count, named_count, ordered_count};
    map->layer_count = counts[source];
    map->block = source == LAYERS_BY_MODULES ? stack.block : BYTES("");
    map->source = source != LAYERS_UNKNOWN ? source : choose_source(evidence.part_ns);
    /* A scanned stack has named parts, and only its order tells the layers. */
    if (source == LAYERS_BY_REPEATS && choose_source(evidence.part_ns) == LAYERS_BY_NAMES) {
        map->source = LAYERS_BY_NAMES;
    }
    for (size_t at = 0; at < work.count; at++) {
        job_check_every(at);
        struct model_place *place = &mapper->places[work.items[at]];
        const struct scoped scoped = scoped_of(mapper, scopes, at);
        const uint16_t named = scoped.layer == NO_LAYER ? NO_LAYER : (uint16_t)(scoped.layer - evidence.first_named);
        const uint16_t told = source == LAYERS_BY_MODULES ? layer_in(&stack, mapper->origins[at])
                              : source == LAYERS_BY_NAMES ? named
                                                          : NO_LAYER;
        const bool keeps_order = source == LAYERS_BY_REPEATS ||
                                 (told == NO_LAYER && ordered_count == map->layer_count && lacks_scopes(mapper, at));
        place->layer = keeps_order ? place->layer : told;
        place->part = (uint8_t)overrule((enum model_part)place->part, scoped);
    }
    for (uint32_t i = 0; i < mapper->trace->total_count; i++) {
        uint16_t *layer = &total_places[i].layer;
        *layer = source == LAYERS_BY_NAMES && *layer != NO_LAYER ? (uint16_t)(*layer - evidence.first_named) : NO_LAYER;
    }
}

static const void *map_model(struct arena *arena, const void *subject)
{
    const struct trace *trace = subject;
    struct arena *scratch = arena_create(arena);
    struct mapper mapper = {scratch, trace, ARENA_NEW(arena, struct model_map), .roles.arena = scratch};
    list_sequences(&mapper);
    mapper.map->places = mapper.places = ARENA_ARRAY(arena, struct model_place, mapper.map->place_count);
    mapper.forward_ops = backward_forward_ops(scratch, trace);
    mapper.origins = ARENA_ARRAY(scratch, slice_id, mapper.work.count);
    for (size_t at = 0; at < mapper.work.count; at++) {
        job_check_every(at);
        const slice_id forward = forward_op_of(&mapper, mapper.work.items[at]);
        mapper.origins[at] = forward != NO_INDEX ? forward : caller_of(trace, mapper.work.items[at]);
    }
    struct model_place *total_places = ARENA_ARRAY(arena, struct model_place, trace->total_count);
    mapper.map->total_places = total_places;
    place_by_scopes(&mapper, place_by_order(&mapper), total_places);
    arena_destroy(scratch);
    return mapper.map;
}

const struct model_map *model_map_of(const struct trace *trace)
{
    return memo_get(trace->measures, map_model);
}

const char *layer_source_name(enum layer_source source)
{
    static const char *const names[] = {
        [LAYERS_BY_MODULES] = "modules", [LAYERS_BY_NAMES] = "names", [LAYERS_BY_REPEATS] = "repeats"};
    return names[source];
}
