#include "formats/borrowing/from_eager.h"

#include "base/map.h"
#include "formats/borrowing/alignment.h"
#include "layers/layers.h"
#include "names/fused_ops.h"
#include "names/traits.h"
#include "store/index.h"

/* One alignment compares at most so many pairs, and all with one donor so many, which takes some seconds. */
#define MOST_PAIRS ((size_t)1 << 26)
#define MOST_PAIRS_IN_ALL ((size_t)1 << 31)

/* Two runs of one model pair nearly all products and attentions, and autotuning leaves many of their names alone. */
enum { LEAST_PAIRED_PERCENT = 90, LEAST_SAME_NAME_PERCENT = 30, LEAST_SAME_SIZE_PERCENT = 90 };

/* A kernel on the same shapes takes about the same time, give or take what launching it costs. */
enum { TIME_SLACK_PERCENT = 30, TIME_SLACK_NS = 3000, FAR_OFF_FACTOR = 2, FAR_OFF_NS = 20000 };

/* Kernels in the order of their start: a step, or else one replay or all of a donor. */
struct stretch {
    const struct trace *trace;
    struct slice_list kernels;
    const struct likeness *likenesses;
    int64_t batch_size;
};

/* What a stretch of the trace borrows, by position. */
struct answer {
    const struct origin *origins; /* NULL when it borrows nothing */
    enum shape_verdict shapes;
};

enum authorship { WRITTEN, GENERATED, GENERATED_ANONYMOUS };

struct aligner {
    struct arena *arena;
    const struct trace *trace;
    const struct trace *donor;
    struct map own_names; /* for the donor's names, the trace's own ids */
    struct map generated; /* enum authorship, by side and name */
    VECTOR(struct stretch) offers;
    struct strings *questions;
    VECTOR(struct answer) answers;
    size_t pairs_left;
};

static struct likeness likeness_of(struct aligner *aligner, const struct trace *trace, slice_id kernel)
{
    const string_id name = slice_name(trace, kernel);
    const uint64_t key = map_pair(trace == aligner->donor, name);
    if (map_get(&aligner->generated, key) == NO_INDEX) {
        const char *text = trace_demangled_name(trace, name);
        map_put(&aligner->generated, key,
                !names_is_generated(text)  ? WRITTEN
                : names_is_anonymous(text) ? GENERATED_ANONYMOUS
                                           : GENERATED);
        map_put(&aligner->own_names, key, strings_find(aligner->trace->strings, strings_bytes(trace->strings, name)));
    }
    struct likeness likeness;
    memset(&likeness, 0, sizeof likeness); /* it serves as a key, padding and all */
    likeness.name = map_get(&aligner->own_names, key);
    memcpy(likeness.grid, slice_detail(trace, kernel)->grid, sizeof likeness.grid);
    likeness.kernel_class = (uint8_t)slice_class(trace, kernel);
    likeness.generated = map_get(&aligner->generated, key) != WRITTEN;
    likeness.anonymous = map_get(&aligner->generated, key) == GENERATED_ANONYMOUS;
    return likeness;
}

static struct stretch stretch_of(struct aligner *aligner, struct arena *arena, const struct trace *trace,
                                 struct slice_list kernels, int64_t batch_size)
{
    struct likeness *likenesses = ARENA_ARRAY(arena, struct likeness, kernels.count);
    for (size_t i = 0; i < kernels.count; i++) {
        job_check_every(i);
        const struct likeness likeness = likeness_of(aligner, trace, kernels.items[i]);
        memcpy(&likenesses[i], &likeness, sizeof likeness);
    }
    return (struct stretch){trace, kernels, likenesses, batch_size};
}

/* Its number among the stretches that were seen, from 0. */
static uint32_t number_of(struct strings *seen, struct arena *scratch, const struct stretch *stretch)
{
    struct buffer key = {.arena = scratch};
    buffer_append(&key, (struct bytes){(const char *)&stretch->batch_size, sizeof stretch->batch_size});
    buffer_append(&key,
                  (struct bytes){(const char *)stretch->likenesses, stretch->kernels.count * sizeof(struct likeness)});
    const uint32_t number = strings_intern(seen, buffer_bytes(&key)) - 1;
    arena_release(scratch, key.data);
    return number;
}

static void list_offers(struct aligner *aligner)
{
    const struct trace *donor = aligner->donor;
    struct strings *seen = strings_create(aligner->arena);
    for (uint32_t i = 0; trace_marks_steps(donor) && i < donor->step_count; i++) {
        const struct step *step = &donor->steps[i];
        const slice_id launch =
            step->work.count ? slice_host_launch(donor, step->work.items[step->work.count / 2]) : NO_INDEX;
        struct arena *arena = arena_create(aligner->arena);
        struct stretch offer = stretch_of(aligner, arena, donor, step->work,
                                          launch == NO_INDEX ? UNKNOWN : replays_batch_size_at(donor, launch));
        if (step->work.count > 0 && number_of(seen, arena, &offer) == aligner->offers.count) {
            VECTOR_PUSH(aligner->arena, &aligner->offers, offer);
        } else {
            arena_destroy(arena);
        }
    }
    for (uint32_t device = 0; aligner->offers.count == 0 && device < donor->device_count; device++) {
        if (donor->devices[device].work.count > 0) {
            VECTOR_PUSH(aligner->arena, &aligner->offers,
                        stretch_of(aligner, aligner->arena, donor, donor->devices[device].work, UNKNOWN));
        }
    }
}

static bool is_heavy(const struct likeness *likeness)
{
    return likeness->kernel_class == CLASS_GEMM || likeness->kernel_class == CLASS_CONV ||
           likeness->kernel_class == CLASS_ATTENTION;
}

struct pairing {
    const struct stretch *own;
    const struct stretch *other;
    uint32_t *partners;
    int64_t score;
};

static bool is_same_model(const struct pairing *pairing)
{
    const struct stretch *own = pairing->own;
    bool any_heavy = false;
    for (size_t i = 0; i < own->kernels.count; i++) {
        any_heavy |= is_heavy(&own->likenesses[i]);
    }
    int64_t counted = 0;
    int64_t paired = 0;
    int64_t same_name = 0;
    int64_t replacements = 0; /* autotuning may put a generated kernel in the place of a library's product */
    size_t first = SIZE_MAX;
    size_t last = 0;
    for (size_t i = 0; i < own->kernels.count; i++) {
        const uint32_t partner = pairing->partners[i];
        const bool counts = !any_heavy || is_heavy(&own->likenesses[i]);
        counted += counts;
        replacements += partner == NO_INDEX && own->likenesses[i].generated;
        if (partner != NO_INDEX) {
            paired += counts;
            same_name += counts && own->likenesses[i].name == pairing->other->likenesses[partner].name;
            first = min_size(first, partner);
            last = partner;
        }
    }
    int64_t offered = 0;
    for (size_t i = first; i <= last; i++) {
        offered += !any_heavy || is_heavy(&pairing->other->likenesses[i]);
    }
    return percent_of(paired, max_i64(counted, offered - replacements)) >= LEAST_PAIRED_PERCENT &&
           percent_of(same_name, counted) >= LEAST_SAME_NAME_PERCENT;
}

static int64_t time_apart(const struct pairing *pairing, size_t i, int64_t *shorter)
{
    const int64_t own = slice_duration(pairing->own->trace, pairing->own->kernels.items[i]);
    const int64_t other = slice_duration(pairing->other->trace, pairing->other->kernels.items[pairing->partners[i]]);
    *shorter = min_i64(own, other);
    return max_i64(own, other) - *shorter;
}

/* Grids tell best. The sizes of the steps tell where the replay's was not padded, and times only where kernels are long
 * enough for their size to matter. */
static enum shape_verdict judge_shapes(const struct pairing *pairing)
{
    int64_t with_grids = 0;
    int64_t same_grid = 0;
    int64_t heavy = 0;
    int64_t same_time = 0;
    int64_t rows = pairing->other->batch_size;
    for (size_t i = 0; i < pairing->own->kernels.count; i++) {
        const uint32_t partner = pairing->partners[i];
        const struct likeness *own = &pairing->own->likenesses[i];
        if (partner == NO_INDEX || own->name != pairing->other->likenesses[partner].name) {
            continue;
        }
        const bool has_grids = likeness_has_grids(own, &pairing->other->likenesses[partner]);
        with_grids += has_grids;
        same_grid += has_grids && likeness_same_grid(own, &pairing->other->likenesses[partner]);
        int64_t shorter;
        const int64_t apart = time_apart(pairing, i, &shorter);
        heavy += is_heavy(own);
        same_time += is_heavy(own) && apart <= TIME_SLACK_NS + shorter / 100 * TIME_SLACK_PERCENT;
        rows = rows == UNKNOWN
                   ? replays_product_rows(pairing->other->trace,
                                          slice_owner(pairing->other->trace, pairing->other->kernels.items[partner]))
                   : rows;
    }
    const int64_t size = pairing->own->batch_size;
    const bool sizes_known = size != UNKNOWN && rows != UNKNOWN;
    if (with_grids > 0) {
        const bool holds_step = !sizes_known || (rows >= size && rows / 2 < size);
        return holds_step && percent_of(same_grid, with_grids) >= LEAST_SAME_SIZE_PERCENT ? SHAPES_FIT
                                                                                          : SHAPES_OF_OTHER_SIZE;
    }
    if (sizes_known && rows != size) {
        return SHAPES_OF_OTHER_SIZE;
    }
    return percent_of(same_time, heavy) >= LEAST_SAME_SIZE_PERCENT ? SHAPES_FIT : SHAPES_OF_UNKNOWN_SIZE;
}

static bool is_doubtful(const struct pairing *pairing, size_t i)
{
    const struct likeness *own = &pairing->own->likenesses[i];
    const struct likeness *other = &pairing->other->likenesses[pairing->partners[i]];
    int64_t shorter;
    const int64_t apart = time_apart(pairing, i, &shorter);
    const bool far_off =
        own->kernel_class != CLASS_COLLECTIVE && apart > FAR_OFF_NS && apart / (FAR_OFF_FACTOR - 1) > shorter;
    const bool same_kernel = own->name == other->name;
    /* Among other kernels of a class, only its neighbours tell which one it is. */
    const uint32_t *partners = pairing->partners;
    const bool in_a_row = (i > 0 && partners[i - 1] != NO_INDEX && partners[i - 1] + 1 == partners[i]) ||
                          (i + 1 < pairing->own->kernels.count && partners[i + 1] == partners[i] + 1);
    return far_off || (same_kernel ? likeness_has_grids(own, other) && !likeness_same_grid(own, other) : !in_a_row);
}

static struct answer answer_of(struct aligner *aligner, const struct pairing *pairing)
{
    const struct trace *donor = aligner->donor;
    const struct stretch *other = pairing->other;
    struct arena *scratch = arena_create(aligner->arena);
    bool *paired = ARENA_ARRAY(scratch, bool, other->kernels.count);
    for (size_t i = 0; i < pairing->own->kernels.count; i++) {
        if (pairing->partners[i] != NO_INDEX) {
            paired[pairing->partners[i]] = true;
        }
    }
    /* An op whose product has no partner would have all its FLOPs in the time of its helpers. */
    struct map hollow_ops = {.arena = scratch};
    for (size_t i = 0; i < other->kernels.count; i++) {
        if (!paired[i] && is_heavy(&other->likenesses[i])) {
            map_put(&hollow_ops, slice_owner(donor, other->kernels.items[i]), true);
        }
    }
    struct origin *origins = ARENA_ARRAY(aligner->arena, struct origin, pairing->own->kernels.count);
    for (size_t i = 0; i < pairing->own->kernels.count; i++) {
        origins[i].call = NO_INDEX;
        const slice_id kernel =
            pairing->partners[i] == NO_INDEX ? NO_INDEX : other->kernels.items[pairing->partners[i]];
        if (kernel != NO_INDEX && !slice_has_flag(donor, kernel, SLICE_FROM_GRAPH)) {
            const slice_id owner = slice_owner(donor, kernel);
            origins[i] = (struct origin){owner != NO_INDEX ? owner : slice_host_launch(donor, kernel),
                                         is_doubtful(pairing, i) || map_get(&hollow_ops, owner) != NO_INDEX};
        }
    }
    arena_destroy(scratch);
    return (struct answer){origins, judge_shapes(pairing)};
}

static struct answer align(struct aligner *aligner, struct arena *scratch, const struct stretch *own)
{
    const size_t count = own->kernels.count;
    struct pairing best = {own, NULL, ARENA_ARRAY(scratch, uint32_t, count)};
    struct pairing trial = {own, NULL, ARENA_ARRAY(scratch, uint32_t, count)};
    /* Steps of the replay's own size come first, and the others are tried only when there is none. */
    for (int32_t round = 0; round < 2 && !best.other; round++) {
        for (size_t i = 0; i < aligner->offers.count; i++) {
            trial.other = &aligner->offers.items[i];
            const size_t reach = min_size(trial.other->kernels.count, MOST_PAIRS / count);
            if ((trial.other->batch_size == own->batch_size) != (round == 0) || reach * count > aligner->pairs_left) {
                continue;
            }
            aligner->pairs_left -= reach * count;
            trial.score =
                alignment_find(scratch, own->likenesses, count, trial.other->likenesses, reach, trial.partners);
            if ((!best.other || trial.score > best.score) && is_same_model(&trial)) {
                const struct pairing spare = best;
                best = trial;
                trial = spare;
            }
        }
    }
    return best.other ? answer_of(aligner, &best) : (struct answer){0};
}

/* The pieces of a step look alike, so they are aligned together, with the eager kernels between them. */
static struct answer answer_for(struct aligner *aligner, struct arena *scratch, struct slice_list kernels,
                                int64_t batch_size)
{
    const struct stretch own = stretch_of(aligner, scratch, aligner->trace, kernels, batch_size);
    const uint32_t number = number_of(aligner->questions, scratch, &own);
    if (number == aligner->answers.count) {
        const struct answer answer = align(aligner, scratch, &own);
        VECTOR_PUSH(aligner->arena, &aligner->answers, answer);
    }
    return aligner->answers.items[number];
}

/* All that the device ran from the first of these replays to the last. */
static struct slice_list work_of(const struct trace *trace, const struct replay *replays, size_t count)
{
    struct time_range range = {INT64_MAX, INT64_MIN};
    for (size_t i = 0; i < count; i++) {
        for (size_t at = 0; at < replays[i].work.count; at++) {
            const int64_t start = slice_start(trace, replays[i].work.items[at]);
            range = range_cover(range, (struct time_range){start, start + 1});
        }
    }
    const struct slice_list all = trace->devices[slice_device(trace, replays->work.items[0])].work;
    const size_t first = slice_list_first_from(trace, all, range.start);
    return (struct slice_list){all.items + first, slice_list_first_from(trace, all, range.end) - first};
}

static bool lend(struct aligner *aligner, struct replay *replays, size_t count, const struct donor *donor,
                 bool lacks_modules)
{
    const struct slice_list kernels = work_of(aligner->trace, replays, count);
    struct arena *scratch = arena_create(aligner->arena);
    const struct answer answer = answer_for(aligner, scratch, kernels, replays->batch_size);
    struct map positions = {.arena = scratch};
    for (size_t i = 0; answer.origins && i < kernels.count; i++) {
        map_put(&positions, kernels.items[i], (uint32_t)i);
    }
    for (struct replay *replay = replays; answer.origins && replay < replays + count; replay++) {
        if (replay->loan.donor && (replay->loan.shapes == SHAPES_FIT || answer.shapes != SHAPES_FIT)) {
            continue;
        }
        struct origin *origins = ARENA_ARRAY(aligner->arena, struct origin, replay->work.count);
        for (size_t i = 0; i < replay->work.count; i++) {
            const uint32_t position = map_get(&positions, replay->work.items[i]);
            origins[i] = position == NO_INDEX ? (struct origin){NO_INDEX} : answer.origins[position];
        }
        replay->loan = (struct loan){donor, origins, INT64_MIN, answer.shapes, lacks_modules};
    }
    arena_destroy(scratch);
    return answer.origins != NULL;
}

/* One past the last replay that belongs with the one at `first`: those of its step, or, without steps, the pieces up to
 * where the first kind of piece that has been left behind comes again. */
static size_t end_of_round(const struct trace *trace, struct replays replays, size_t first)
{
    const struct replay *items = replays.items;
    const uint32_t step = trace_marks_steps(trace) ? slice_step(trace, items[first].launch) : NO_INDEX;
    size_t end = first + 1;
    while (end < replays.count && slice_track(trace, items[end].launch) == slice_track(trace, items[first].launch) &&
           (step != NO_INDEX ? slice_step(trace, items[end].launch) == step
                             : items[end].pattern != items[first].pattern)) {
        end++;
    }
    return end;
}

bool borrow_from_eager_run(struct arena *arena, const struct trace *trace, struct replays replays,
                           const struct donor *donor)
{
    /* A small model's kernels are a stretch of those of a larger one of its kind. */
    const uint32_t layers[] = {model_map_of(trace)->layer_count, model_map_of(donor->trace)->layer_count};
    if (layers[0] && layers[1] && layers[0] != layers[1]) {
        return false;
    }
    struct aligner aligner = {arena,
                              trace,
                              donor->trace,
                              {arena},
                              {arena},
                              .questions = strings_create(arena),
                              .pairs_left = MOST_PAIRS_IN_ALL};
    list_offers(&aligner);
    bool any = false;
    for (size_t first = 0, end; first < replays.count; first = end) {
        job_check();
        end = end_of_round(trace, replays, first);
        const struct slice_list kernels = work_of(trace, &replays.items[first], end - first);
        /* A round that holds less than the stack could be any of its layers. */
        uint32_t lowest = NO_LAYER;
        uint32_t highest = 0;
        for (size_t i = 0; i < kernels.count; i++) {
            const uint32_t layer = model_place_of(model_map_of(trace), kernels.items[i]).layer;
            lowest = (uint32_t)min_size(lowest, layer);
            highest = layer == NO_LAYER ? highest : (uint32_t)max_size(highest, layer);
        }
        const bool is_piece = lowest != NO_LAYER && highest - lowest + 1 < layers[0];
        any |= lend(&aligner, &replays.items[first], end - first, donor, is_piece);
    }
    return any;
}
