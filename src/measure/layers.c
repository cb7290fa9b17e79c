#include "measure/layers.h"

#include "base/job.h"
#include "base/sort.h"
#include "measure/durations.h"
#include "measure/model_passes.h"

/* The layers of a sound model differ by up to a tenth, by what their experts are sent and by noise. A layer stands out
 * at twice that, or when one part of it does by half and that matters to the layer. */
#define SLOW_LAYER_RATIO 1.2
#define SLOW_PART_RATIO 1.5
#define PART_MATTERS_SHARE 0.1
enum { FEWEST_SIBLINGS = 3 };

static void add_time(const struct trace *trace, struct part_time *sum, struct part_time time)
{
    if (time.count == 0) {
        return;
    }
    const bool is_longer = sum->count == 0 || (time.longest != NO_INDEX && slice_duration(trace, time.longest) >
                                                                               slice_duration(trace, sum->longest));
    sum->longest = is_longer ? time.longest : sum->longest;
    sum->count = saturating_add(sum->count, time.count);
    sum->total_ns = saturating_add(sum->total_ns, time.total_ns);
    sum->pass_ns = saturating_add(sum->pass_ns, time.pass_ns);
    sum->pass_kernels += time.pass_kernels;
}

/* Turns the sums over a layer's passes into their means. */
static void divide_by_passes(struct layer_time *layer, int64_t pass_count)
{
    const double passes = (double)max_i64(1, pass_count);
    for (enum model_part part = 0; part < MODEL_PART_COUNT; part++) {
        layer->parts[part].pass_ns = round_to_i64((double)layer->parts[part].pass_ns / passes);
        layer->parts[part].pass_kernels /= passes;
    }
}

static uint32_t row_of(const struct model_map *map, struct model_place place)
{
    return place.layer == NO_LAYER ? map->layer_count : place.layer;
}

static int64_t add_kernels(struct arena *scratch, const struct scope *scope, struct layer_times *times,
                           struct layer_time *layers)
{
    const struct trace *trace = scope->trace;
    const struct model_map *map = times->map;
    const struct model_passes passes = model_passes_of(scratch, scope, map);
    struct time_sum *pass_sums = ARENA_ARRAY(scratch, struct time_sum, (size_t)map->layer_count * MODEL_PART_COUNT);
    struct time_sum *sums = ARENA_ARRAY(scratch, struct time_sum, ((size_t)map->layer_count + 1) * MODEL_PART_COUNT);
    struct time_sum whole = {0};
    for (size_t i = 0; i < trace->kernels.count; i++) {
        job_check_every(i);
        const slice_id kernel = trace->kernels.items[i];
        const bool shown = scope_has(scope, kernel);
        if (shown || scope_in_whole(scope, kernel)) {
            time_sum_add(&whole, scope, kernel);
        }
        if (shown) {
            const struct model_place place = model_place_of(map, kernel);
            add_time(trace, &layers[row_of(map, place)].parts[place.part], (struct part_time){1, 0, kernel});
            time_sum_add(&sums[row_of(map, place) * MODEL_PART_COUNT + place.part], scope, kernel);
            if (place.layer != NO_LAYER && model_passes_hold(&passes, i)) {
                layers[place.layer].parts[place.part].pass_kernels++;
                time_sum_add(&pass_sums[place.layer * MODEL_PART_COUNT + place.part], scope, kernel);
            }
        }
    }
    for (size_t cell = 0; cell < ((size_t)map->layer_count + 1) * MODEL_PART_COUNT; cell++) {
        layers[cell / MODEL_PART_COUNT].parts[cell % MODEL_PART_COUNT].total_ns = time_sum_ns(sums[cell]);
    }
    for (uint32_t layer = 0; layer < map->layer_count; layer++) {
        for (enum model_part part = 0; part < MODEL_PART_COUNT; part++) {
            layers[layer].parts[part].pass_ns = time_sum_ns(pass_sums[layer * MODEL_PART_COUNT + part]);
        }
        divide_by_passes(&layers[layer], passes.layer_counts[layer]);
    }
    times->has_partial_pass = passes.leaves_some_out;
    return time_sum_ns(whole);
}

/* Totals have no order, so a layer has as many passes as its rarest op has runs. */
static int64_t add_totals(struct arena *scratch, const struct scope *scope, const struct model_map *map,
                          struct layer_time *layers)
{
    int64_t *pass_counts = ARENA_ARRAY(scratch, int64_t, map->layer_count + 1);
    const struct trace *trace = scope->trace;
    int64_t whole_ns = 0;
    for (uint32_t i = 0; i < trace->total_count; i++) {
        job_check_every(i);
        const struct total *total = &trace->totals[i];
        const struct model_place place = map->total_places[i];
        const int64_t nanoseconds = max_i64(0, picoseconds_to_ns(total_own_ps(total)));
        if (place.known && (total->device == NO_INDEX || scope_has_device(scope, total->device))) {
            whole_ns = saturating_add(whole_ns, nanoseconds);
        }
        if (place.known && scope_has_total(scope, total)) {
            const int64_t count = max_i64(1, total->count);
            const bool in_stack = place.layer != NO_LAYER;
            add_time(trace, &layers[row_of(map, place)].parts[place.part],
                     (struct part_time){count, nanoseconds, NO_INDEX, in_stack ? nanoseconds : 0,
                                        in_stack ? (double)count : 0});
            int64_t *passes = &pass_counts[row_of(map, place)];
            *passes = *passes ? min_i64(*passes, count) : count;
        }
    }
    for (uint32_t layer = 0; layer < map->layer_count; layer++) {
        divide_by_passes(&layers[layer], pass_counts[layer]);
    }
    return whole_ns;
}

static const struct part_time *time_of(const struct layer_time *layer, enum model_part part)
{
    return part == MODEL_PART_COUNT ? &layer->all : &layer->parts[part];
}

static struct part_time median_of(struct arena *scratch, const struct layer_time *layers, uint32_t layer_count,
                                  enum model_part part)
{
    int64_t *counts = ARENA_ARRAY(scratch, int64_t, layer_count);
    int64_t *times = ARENA_ARRAY(scratch, int64_t, layer_count);
    size_t present = 0;
    for (uint32_t layer = 0; layer < layer_count; layer++) {
        counts[present] = round_to_i64(time_of(&layers[layer], part)->pass_kernels);
        times[present] = time_of(&layers[layer], part)->pass_ns;
        present += layers[layer].all.count > 0;
    }
    if (present < FEWEST_SIBLINGS) {
        return (struct part_time){.longest = NO_INDEX};
    }
    return (struct part_time){.longest = NO_INDEX,
                              .pass_ns = sort_for_median(scratch, times, present),
                              .pass_kernels = (double)sort_for_lower_median(scratch, counts, present)};
}

/* A layer that runs more kernels than the others does other work, so it is slow only by what they do not explain. */
static void judge(struct layer_time *layer, const struct layer_time *median, bool is_cut)
{
    const double more_kernels = fmax(layer->all.pass_kernels / fmax(median->all.pass_kernels, 1), 1);
    layer->ratio = (double)layer->all.pass_ns / (double)median->all.pass_ns;
    const double unexplained_ratio = layer->ratio / more_kernels;
    double most_excess = -INFINITY;
    for (enum model_part part = 0; part < MODEL_PART_COUNT; part++) {
        const double excess = (double)layer->parts[part].pass_ns / more_kernels - (double)median->parts[part].pass_ns;
        layer->slowest_part = excess > most_excess ? part : layer->slowest_part;
        most_excess = fmax(most_excess, excess);
    }
    const bool part_is_slow =
        most_excess >= (SLOW_PART_RATIO - 1) * (double)median->parts[layer->slowest_part].pass_ns &&
        unexplained_ratio >= 1 + PART_MATTERS_SHARE;
    layer->is_slow = (unexplained_ratio >= SLOW_LAYER_RATIO || part_is_slow) && !(is_cut && more_kernels > 1);
}

/* The layer of the scope's first or last kernel in the stack, which the recording or the range may have cut. */
static uint32_t edge_layer(const struct scope *scope, const struct model_map *map, bool last)
{
    const struct slice_list kernels = scope->trace->kernels;
    for (size_t i = 0; i < kernels.count; i++) {
        job_check_every(i);
        const slice_id kernel = kernels.items[last ? kernels.count - 1 - i : i];
        if (scope_in_whole(scope, kernel) && model_place_of(map, kernel).layer != NO_LAYER) {
            return model_place_of(map, kernel).layer;
        }
    }
    return NO_LAYER;
}

static const void *sum_layers(struct arena *arena, const void *subject)
{
    const struct scope *scope = subject;
    const struct model_map *map = model_map_of(scope->trace);
    struct arena *scratch = arena_create(arena);
    struct layer_time *layers = ARENA_ARRAY(arena, struct layer_time, map->layer_count + 1);
    struct layer_times *times = ARENA_NEW(arena, struct layer_times);
    *times = (struct layer_times){map, layers};
    times->whole_ns = scope->trace->kernels.count ? add_kernels(scratch, scope, times, layers)
                                                  : add_totals(scratch, scope, map, layers);
    for (struct layer_time *layer = layers; layer <= layers + map->layer_count; layer++) {
        for (enum model_part part = 0; part < MODEL_PART_COUNT; part++) {
            add_time(scope->trace, &layer->all, layer->parts[part]);
            add_time(scope->trace, &times->sum.parts[part], layer->parts[part]);
        }
        add_time(scope->trace, &times->sum.all, layer->all);
        layer->ratio = NAN;
    }
    for (enum model_part part = 0; part < MODEL_PART_COUNT; part++) {
        times->median.parts[part] = median_of(scratch, layers, map->layer_count, part);
    }
    times->median.all = median_of(scratch, layers, map->layer_count, MODEL_PART_COUNT);
    const uint32_t edges[] = {edge_layer(scope, map, false), edge_layer(scope, map, true)};
    for (uint32_t layer = 0; layer < map->layer_count && times->median.all.pass_ns > 0; layer++) {
        if (layers[layer].all.count > 0) {
            const bool is_cut = (layer == edges[0] && layer > 0) || (layer == edges[1] && layer + 1 < map->layer_count);
            judge(&layers[layer], &times->median, is_cut);
            times->slow_count += layers[layer].is_slow;
        }
    }
    arena_destroy(scratch);
    return times;
}

const struct layer_times *measure_layers(const struct scope *scope)
{
    return memo_get(scope->measures, sum_layers);
}

struct slice_list layers_kernels(struct arena *arena, const struct scope *scope, enum model_part part, uint32_t layer)
{
    const struct model_map *map = model_map_of(scope->trace);
    index_vector kernels = {0};
    for (size_t i = 0; i < scope->trace->kernels.count; i++) {
        job_check_every(i);
        const slice_id kernel = scope->trace->kernels.items[i];
        const struct model_place place = model_place_of(map, kernel);
        if ((part == MODEL_PART_COUNT || place.part == part) && (layer == NO_INDEX || place.layer == layer) &&
            scope_has(scope, kernel)) {
            VECTOR_PUSH(arena, &kernels, kernel);
        }
    }
    return (struct slice_list){kernels.items, kernels.count};
}
