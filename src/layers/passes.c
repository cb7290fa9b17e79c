/* Attention kernels are the anchors. A pass is a run of them that no step, lookup, loss or optimizer interrupts. */
#include "layers/passes.h"

#include "base/job.h"
#include "base/map.h"
#include "base/vector.h"
#include "layers/blocks.h"
#include "layers/idioms.h"

/* Queries, keys and values. */
enum { MOST_PROJECTIONS = 3 };

/* The kernels of one attention, with no product between them. */
struct anchor {
    size_t first;
    size_t end;
    bool backward;
    bool starts_pass;
};

struct pass {
    struct sequence sequence;
    size_t entry; /* where its embedding begins */
    size_t first; /* the tokens that are in its layers */
    size_t end;
    size_t exit; /* where its head ends at the latest */
    uint32_t layer_count;
    bool is_regular; /* its layers are built alike, though two kinds may take turns */
    bool backward;
    bool at_start; /* of the sequence, so that the recording may have cut it */
    bool at_end;
};

struct finder {
    struct arena *scratch;
    const struct trace *trace;
    struct model_place *places;
    struct sequence sequence;
    VECTOR(struct anchor) anchors;
    VECTOR(struct pass) passes;
};

enum model_part passes_part_of_role(enum kernel_role role)
{
    switch (role) {
    case ROLE_ATTENTION:
        return MODEL_ATTENTION;
    case ROLE_EXPERT:
        return MODEL_MOE;
    case ROLE_NORM:
        return MODEL_NORM;
    case ROLE_LOSS:
        return MODEL_HEAD;
    case ROLE_OPTIMIZER:
        return MODEL_OPTIMIZER;
    case ROLE_COLLECTIVE:
        return MODEL_COMMUNICATION;
    default:
        return MODEL_OTHER;
    }
}

static enum kernel_role role_at(const struct finder *finder, size_t at)
{
    return (enum kernel_role)finder->sequence.tokens[at].role;
}

static void place(const struct finder *finder, size_t first, size_t end, enum model_part part, uint32_t layer)
{
    for (size_t at = first; at < end; at++) {
        const enum model_part own = passes_part_of_role(role_at(finder, at));
        finder->places[finder->sequence.tokens[at].slice] =
            (struct model_place){(uint16_t)min_size(layer, NO_LAYER), (uint8_t)(own ? own : part), true};
    }
}

static void find_anchors(struct finder *finder)
{
    bool is_open = false;
    finder->anchors.count = 0;
    for (size_t at = 0; at < finder->sequence.count; at++) {
        const struct token *token = &finder->sequence.tokens[at];
        if (token->role == ROLE_ATTENTION && !is_open) {
            VECTOR_PUSH(finder->scratch, &finder->anchors, (struct anchor){.first = at});
        }
        if (token->role == ROLE_ATTENTION) {
            VECTOR_LAST(&finder->anchors).end = at + 1;
            VECTOR_LAST(&finder->anchors).backward |= token->backward;
        }
        is_open = token->role == ROLE_ATTENTION || (is_open && !role_is_product(token->role));
    }
}

/* With checkpointing, each layer runs forward once more inside the backward pass. */
static void drop_recomputed_anchors(struct finder *finder)
{
    struct anchor *anchors = finder->anchors.items;
    size_t kept = 0;
    for (size_t i = 0; i < finder->anchors.count; i++) {
        const bool is_recomputed = !anchors[i].backward && kept > 0 && anchors[kept - 1].backward &&
                                   i + 1 < finder->anchors.count && anchors[i + 1].backward;
        if (!is_recomputed) {
            anchors[kept++] = anchors[i];
        }
    }
    finder->anchors.count = kept;
}

static bool is_outside_stack(enum kernel_role role)
{
    return role == ROLE_LOOKUP || role == ROLE_CONVOLUTION || role == ROLE_SAMPLING || role == ROLE_LOSS ||
           role == ROLE_OPTIMIZER;
}

/* Some models look up or convolve in every layer, so such a kernel parts two passes only when it is rare. One that
 * follows the last projection prepares the next attention. */
static bool part_passes_by_kernels(struct finder *finder)
{
    struct anchor *anchors = finder->anchors.items;
    const size_t count = finder->anchors.count;
    struct map gaps_with_name = {.arena = finder->scratch};
    struct map last_gap = {.arena = finder->scratch};
    bool any = false;
    for (int32_t round = 0; round < 2; round++) {
        for (uint32_t i = 1; i < count; i++) {
            job_check_every(i);
            bool before_product = false;
            for (size_t at = anchors[i].first; at-- > anchors[i - 1].end;) {
                before_product |= role_is_product(role_at(finder, at));
                if (!before_product || !is_outside_stack(role_at(finder, at))) {
                    continue;
                }
                const slice_id slice = finder->sequence.tokens[at].slice;
                /* Each HLO op has a name of its own. */
                const uint64_t name = slice_hlo_op(finder->trace, slice) == NO_INDEX
                                          ? map_pair(1, slice_name(finder->trace, slice))
                                          : role_at(finder, at);
                const uint32_t gaps = map_get_or_put(&gaps_with_name, name, 0);
                if (round == 0 && map_get(&last_gap, name) != i) {
                    map_put(&gaps_with_name, name, gaps + 1);
                    map_put(&last_gap, name, i);
                } else if (round == 1 && 2 * (size_t)gaps < count - 1) {
                    any = anchors[i].starts_pass = true;
                }
            }
        }
    }
    map_release(&gaps_with_name);
    map_release(&last_gap);
    return any;
}

static uint32_t step_at(const struct finder *finder, size_t at)
{
    return slice_step(finder->trace, finder->sequence.tokens[at].slice);
}

static uint32_t count_products(const struct finder *finder, size_t first, size_t end)
{
    uint32_t count = 0;
    for (; first < end; first++) {
        count += role_is_product(role_at(finder, first));
    }
    return count;
}

static slice_id graph_at(const struct finder *finder, size_t at)
{
    const slice_id slice = finder->sequence.tokens[at].slice;
    return slice_has_flag(finder->trace, slice, SLICE_FROM_GRAPH) ? slice_launch(finder->trace, slice) : NO_INDEX;
}

/* A step that was guessed may be one layer or a few, and may begin anywhere. So it ends a pass only where it holds
 * several layers, and a head's product lies between it and the next. A graph of several layers is a whole pass too. */
static bool guess_ends_pass(const struct finder *finder, const struct anchor *next)
{
    const size_t at[] = {next[-2].first, next[-1].first, next->first};
    if (graph_at(finder, at[1]) != NO_INDEX && graph_at(finder, at[0]) == graph_at(finder, at[1])) {
        return graph_at(finder, at[1]) != graph_at(finder, at[2]);
    }
    return step_at(finder, at[0]) == step_at(finder, at[1]) && step_at(finder, at[1]) != step_at(finder, at[2]) &&
           (finder->trace->step_source == STEPS_REPEATED_RANGE ||
            count_products(finder, at[1], at[2]) > count_products(finder, at[0], at[1]));
}

static void part_passes(struct finder *finder)
{
    const bool kernels_tell = part_passes_by_kernels(finder);
    struct anchor *anchors = finder->anchors.items;
    for (size_t i = 0; i < finder->anchors.count; i++) {
        job_check_every(i);
        anchors[i].starts_pass |= i == 0 || anchors[i].backward != anchors[i - 1].backward ||
                                  (trace_marks_steps(finder->trace) &&
                                   step_at(finder, anchors[i].first) != step_at(finder, anchors[i - 1].first)) ||
                                  (!kernels_tell && i > 1 && guess_ends_pass(finder, &anchors[i]));
    }
}

static bool starts_step(const struct finder *finder, size_t at)
{
    return at > 0 && trace_marks_steps(finder->trace) && step_at(finder, at) != NO_INDEX &&
           step_at(finder, at) != step_at(finder, at - 1);
}

/* Where the work that leads up to a pass begins, between `first` and its first attention at `end`. */
static size_t find_entry(const struct finder *finder, size_t first, size_t end)
{
    size_t entry = end;
    bool before_product = false;
    for (size_t at = end; at-- > first;) {
        const enum kernel_role role = role_at(finder, at);
        if (before_product && (role == ROLE_LOOKUP || role == ROLE_CONVOLUTION)) {
            entry = at;
        } else if (entry < end ? role_is_product(role) || role == ROLE_NORM || is_outside_stack(role)
                               : before_product && is_outside_stack(role)) {
            return entry < end ? entry : at + 1;
        }
        before_product |= role_is_product(role);
        if (starts_step(finder, at)) {
            return entry < end ? entry : at;
        }
    }
    return entry;
}

/* The start of the attention that has `products` projections before `anchor`, with the norm before them. */
static size_t find_first_layer(const struct finder *finder, size_t first, size_t anchor, uint32_t products)
{
    size_t start = anchor;
    for (size_t at = anchor; at-- > first && products > 0;) {
        if (role_is_product(role_at(finder, at))) {
            start = at;
            products--;
        }
    }
    while (start > first && role_at(finder, start - 1) == ROLE_NORM) {
        start--;
    }
    return start;
}

static size_t find_product(const struct finder *finder, size_t first, size_t end)
{
    while (first < end && !role_is_product(role_at(finder, first))) {
        first++;
    }
    return first;
}

static void place_block(const struct finder *finder, size_t first, const struct block *block, uint32_t layer)
{
    place(finder, first, block->attention_end, MODEL_ATTENTION, layer);
    place(finder, block->attention_end, block->mlp_start, MODEL_OTHER, layer);
    place(finder, block->mlp_start, block->mlp_end, block->has_experts ? MODEL_MOE : MODEL_MLP, layer);
}

static void place_lead(const struct finder *finder, size_t first, size_t anchor, uint32_t layer)
{
    const size_t projection = find_product(finder, first, anchor);
    place(finder, first, projection, MODEL_OTHER, layer);
    place(finder, projection, anchor, MODEL_ATTENTION, layer);
}

static void place_head(const struct finder *finder, size_t first, size_t end)
{
    size_t at = first;
    while (at < end && !starts_step(finder, at) && role_at(finder, at) != ROLE_CONVOLUTION &&
           !role_is_product(role_at(finder, at))) {
        at++;
    }
    const size_t product = at;
    while (at < end && !starts_step(finder, at) && role_at(finder, at) != ROLE_CONVOLUTION &&
           role_at(finder, at) != ROLE_OPTIMIZER) {
        at++;
    }
    place(finder, product, at, MODEL_HEAD, NO_LAYER);
}

/* The pass lies between `first` and `end`, and its layers are numbered from 0. */
static struct pass place_pass(const struct finder *finder, const struct anchor *anchors, size_t count, size_t first,
                              size_t end)
{
    const struct token *tokens = finder->sequence.tokens;
    const size_t entry = find_entry(finder, first, anchors->first);
    const uint32_t products_before = count_products(finder, entry < anchors->first ? entry : first, anchors->first);
    const uint32_t projections = (uint32_t)clamp_i64(products_before, 1, MOST_PROJECTIONS);
    uint32_t first_projections = projections;
    uint32_t mlp_products = 0;
    uint32_t layer = 0;
    /* Of this layer and the two before it: the attentions, and the products outside the MLP, whose own vary with the
     * experts that are chosen. */
    uint64_t builds[3] = {0};
    uint32_t alike = 0;
    for (size_t i = 0; i + 1 < count; i++) {
        job_check_every(i);
        const struct block block = block_parse(tokens, anchors[i].end, anchors[i + 1].first, projections, 0);
        place_block(finder, anchors[i].first, &block, layer);
        builds[0] += map_pair(1, count_products(finder, anchors[i].end, anchors[i + 1].first) - block.mlp_products);
        if (block.mlp_end > block.mlp_start) {
            alike += builds[0] == builds[1] || builds[0] == builds[2];
            builds[2] = builds[1];
            builds[1] = builds[0];
            builds[0] = 0;
            first_projections =
                layer++ ? first_projections : count_products(finder, block.mlp_end, anchors[i + 1].first);
            mlp_products = block.mlp_products;
        }
        place_lead(finder, block.mlp_end, anchors[i + 1].first, layer);
    }
    if (layer == 0) {
        place(finder, anchors->first, anchors[count - 1].end, MODEL_OTHER, NO_LAYER);
        return (struct pass){.first = anchors->first, .end = anchors[count - 1].end};
    }
    const size_t start =
        find_first_layer(finder, entry < anchors->first ? entry : first, anchors->first, first_projections);
    const bool embeds =
        entry < start && (role_at(finder, entry) == ROLE_LOOKUP || role_at(finder, entry) == ROLE_CONVOLUTION);
    place(finder, min_size(entry, start), start, embeds ? MODEL_EMBEDDING : MODEL_OTHER, NO_LAYER);
    place_lead(finder, start, anchors->first, 0);
    const struct block last = block_parse(tokens, anchors[count - 1].end, end, projections, mlp_products);
    place_block(finder, anchors[count - 1].first, &last, layer);
    place_head(finder, last.mlp_end, end);
    return (struct pass){finder->sequence, min_size(entry, start), start, last.mlp_end, end,
                         layer + 1,        2 * alike + 1 >= layer};
}

/* Where the gradients begin between the last forward attention and the first backward one. */
static size_t find_turn(const struct finder *finder, size_t first, size_t end)
{
    for (size_t at = first; at < end; at++) {
        if (finder->sequence.tokens[at].backward) {
            return at;
        }
    }
    return first + (end - first) / 2;
}

static size_t find_backward_end(const struct finder *finder, size_t first, size_t end)
{
    while (first < end && role_at(finder, first) != ROLE_OPTIMIZER && !starts_step(finder, first)) {
        first++;
    }
    return first;
}

/* Read from its end, a backward pass looks like a forward one. */
static void reverse(struct finder *finder, struct anchor *anchors, size_t count, size_t first, size_t end)
{
    struct token *tokens = finder->sequence.tokens;
    for (size_t low = first, high = end; low + 1 < high; low++, high--) {
        const struct token kept = tokens[low];
        tokens[low] = tokens[high - 1];
        tokens[high - 1] = kept;
    }
    for (size_t low = 0, high = count; low < high; low++, high--) {
        const struct anchor pair[] = {anchors[high - 1], anchors[low]};
        anchors[low] = (struct anchor){first + end - pair[0].end, first + end - pair[0].first, true};
        anchors[high - 1] = (struct anchor){first + end - pair[1].end, first + end - pair[1].first, true};
    }
}

static void place_passes(struct finder *finder)
{
    struct anchor *anchors = finder->anchors.items;
    const size_t count = finder->anchors.count;
    size_t first = 0;
    for (size_t from = 0, to = 1; from < count; from = to++) {
        while (to < count && !anchors[to].starts_pass) {
            to++;
        }
        const bool backward = anchors[from].backward;
        const size_t after = anchors[to - 1].end;
        size_t end = finder->sequence.count;
        if (to < count) {
            end = anchors[to].backward ? find_turn(finder, after, anchors[to].first)
                                       : find_entry(finder, after, anchors[to].first);
        }
        if (backward) {
            end = find_backward_end(finder, after, end);
            reverse(finder, anchors + from, to - from, first, end);
        }
        struct pass pass = place_pass(finder, anchors + from, to - from, first, end);
        pass.backward = backward;
        pass.at_start = from == 0;
        pass.at_end = to == count;
        if (pass.layer_count > 0) {
            VECTOR_PUSH(finder->scratch, &finder->passes, pass);
        }
        first = backward || (to < count && anchors[to].backward) ? end : pass.end;
    }
}

static uint32_t busiest_layer_count(const struct finder *finder)
{
    int64_t *time_of_count = ARENA_ARRAY(finder->scratch, int64_t, NO_LAYER);
    uint32_t best = 0;
    uint32_t longest = 0;
    bool best_is_whole = false;
    for (size_t i = 0; i < finder->passes.count; i++) {
        const struct pass *pass = &finder->passes.items[i];
        if (pass->layer_count >= NO_LAYER || !pass->is_regular) {
            continue;
        }
        for (size_t at = pass->first; at < pass->end; at++) {
            time_of_count[pass->layer_count] += 1 + slice_duration(finder->trace, pass->sequence.tokens[at].slice);
        }
        best = time_of_count[pass->layer_count] > time_of_count[best] ? pass->layer_count : best;
        longest = (uint32_t)max_size(longest, pass->layer_count);
    }
    for (size_t i = 0; i < finder->passes.count; i++) {
        const struct pass *pass = &finder->passes.items[i];
        best_is_whole |= pass->layer_count == best && !pass->at_start && !pass->at_end;
    }
    /* What is left of a slow pass at an edge of the recording can outweigh whole passes. */
    enum { CUT_PASS_OUTWEIGHS = 10 };
    return !best_is_whole && time_of_count[longest] * CUT_PASS_OUTWEIGHS > time_of_count[best] ? longest : best;
}

static bool attends_as_in(const struct finder *finder, const struct pass *pass, const struct map *attentions)
{
    for (size_t at = pass->first; at < pass->end; at++) {
        const struct token *token = &pass->sequence.tokens[at];
        if (token->role == ROLE_ATTENTION && map_get(attentions, slice_name(finder->trace, token->slice)) != NO_INDEX) {
            return true;
        }
    }
    return false;
}

/* A shorter pass at an edge of the recording, with the same attention kernels, is a piece of the stack. Any other is
 * another stack, such as a draft model, and what surrounds it is not the model's embedding or head. */
static void number_layers(struct finder *finder, const struct pass *pass, uint32_t layer_count,
                          const struct map *attentions)
{
    const bool is_cut = pass->layer_count < layer_count && (pass->at_start || pass->at_end) &&
                        (pass->backward || attends_as_in(finder, pass, attentions));
    const bool lacks_first_layers = is_cut && (pass->backward ? pass->at_end : pass->at_start);
    const bool is_stack = is_cut || (layer_count > 0 && pass->is_regular && pass->layer_count % layer_count == 0);
    for (size_t at = pass->first; at < pass->end; at++) {
        uint16_t *layer = &finder->places[pass->sequence.tokens[at].slice].layer;
        if (!is_stack || *layer == NO_LAYER) {
            *layer = NO_LAYER;
        } else {
            *layer = (uint16_t)(lacks_first_layers ? *layer + layer_count - pass->layer_count : *layer % layer_count);
        }
    }
    if (!is_stack) {
        finder->sequence = pass->sequence;
        place(finder, pass->entry, pass->first, MODEL_OTHER, NO_LAYER);
        place(finder, pass->end, pass->exit, MODEL_OTHER, NO_LAYER);
    }
}

static void number_passes(struct finder *finder, uint32_t layer_count)
{
    struct map attentions = {.arena = finder->scratch};
    for (size_t i = 0; i < finder->passes.count; i++) {
        const struct pass *pass = &finder->passes.items[i];
        for (size_t at = pass->first; at < pass->end && pass->layer_count == layer_count; at++) {
            if (pass->sequence.tokens[at].role == ROLE_ATTENTION) {
                map_put(&attentions, slice_name(finder->trace, pass->sequence.tokens[at].slice), true);
            }
        }
    }
    for (size_t i = 0; i < finder->passes.count; i++) {
        job_check_every(i);
        number_layers(finder, &finder->passes.items[i], layer_count, &attentions);
    }
}

/* The collectives and small kernels of a stream that runs no products fall anywhere, so they say nothing about the
 * order. In a graph they are where they belong. */
static void set_side_streams_aside(struct finder *finder, bool *runs_model)
{
    const struct trace *trace = finder->trace;
    struct token *tokens = finder->sequence.tokens;
    for (size_t at = 0; at < finder->sequence.count; at++) {
        const enum kernel_role role = role_at(finder, at);
        runs_model[slice_track(trace, tokens[at].slice)] |= role_is_product(role) || role == ROLE_ATTENTION ||
                                                            role == ROLE_CONVOLUTION || role == ROLE_NORM ||
                                                            role == ROLE_RSQRT;
    }
    size_t kept = 0;
    for (size_t at = 0; at < finder->sequence.count; at++) {
        if (runs_model[slice_track(trace, tokens[at].slice)] ||
            slice_has_flag(trace, tokens[at].slice, SLICE_FROM_GRAPH)) {
            tokens[kept++] = tokens[at];
        }
    }
    finder->sequence.count = kept;
}

uint32_t passes_find(struct arena *scratch, const struct trace *trace, const struct sequence *sequences, size_t count,
                     struct model_place *places)
{
    struct finder finder = {scratch, trace, places};
    bool *runs_model = ARENA_ARRAY(scratch, bool, trace->track_count);
    for (size_t i = 0; i < count; i++) {
        finder.sequence = sequences[i];
        place(&finder, 0, finder.sequence.count, MODEL_OTHER, NO_LAYER);
        set_side_streams_aside(&finder, runs_model);
        idioms_mark(trace, finder.sequence);
        place(&finder, 0, finder.sequence.count, MODEL_OTHER, NO_LAYER);
        find_anchors(&finder);
        drop_recomputed_anchors(&finder);
        part_passes(&finder);
        place_passes(&finder);
    }
    const uint32_t layer_count = busiest_layer_count(&finder);
    number_passes(&finder, layer_count);
    return layer_count;
}
