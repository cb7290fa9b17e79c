#include "measure/matching/pairing.h"

#include "base/job.h"
#include "base/sort.h"

#include <stdlib.h>

enum {
    EXACT_NS = 10000,       /* on one host, ends lie within a few microseconds */
    NEAR_NS = 30000,        /* a few hops of a network */
    NEAR_SHARE = 20,        /* and the last chunk of a transfer, as one in so many */
    LOOSE_SHARE = 4,        /* the same across many hosts */
    SPACING_SHARE = 4,      /* ends in a dense series must be nearer, or most would be near by chance */
    DRIFT_SHARE = 10000,    /* 100 parts in a million, which is a poor quartz */
    NOISE_NS = 2000,        /* below this, distances tell nothing */
    FARTHEST_SHIFT = 64,    /* in calls, from where the clocks or the order put them */
    TRIAL_CALLS = 256,      /* an offset is judged by so many */
    OFFSET_SAMPLES = 5,     /* and taken from so many */
    FEWEST_TO_SHIFT = 3,    /* any offset explains one pair, and chance often a second */
    FEWEST_TO_SEARCH = 4,   /* among a hundred shifts, chance explains one more */
    FEWEST_IF_ROUGH = 8,    /* and more again, unless the ends agree to within the noise */
    STRANGERS_PERCENT = 80, /* of the calls in the time that both recorded must pair */
    PARTNERS_PERCENT = 50,  /* the same where the trace says that they share them */
    MISSES_TO_GIVE_UP = 16, /* more misses than pairs, by so many */
};

/* A roughness is a logarithm, so this much less is twice as steady. Over many pairs less will do: the roughnesses of
 * two offsets differ by chance by about half of MARGIN_OF_ONE_PAIR over the root of their number. */
#define TWICE_AS_STEADY 1.0
#define MARGIN_OF_ONE_PAIR 4.0

/* Groups that only keep pace fit some shift by chance, but not to within 10 µs from call to call. */
#define ROUGHEST_FOR_STRANGERS 2.6

/* Where this much of the distance between the ends lies to one side, the offset is not theirs. */
#define ONE_SIDED_SHARE 0.9

struct trial {
    int64_t offset_ns;
    size_t pair_count;
    size_t miss_count; /* calls of either series without a partner, while both were recorded */
    double roughness;  /* the mean of log2 of how much the distance changes from pair to pair; a miss adds its gap */
    double spread_ns;
    double waiting_ns;
    double bias_ns; /* the mean of the distances with their signs */
};

static const struct trial no_trial = {.roughness = INFINITY};

int64_t pairing_drift(int64_t elapsed_ns)
{
    return elapsed_ns / DRIFT_SHARE;
}

int64_t pairing_tolerance(int64_t transfer_ns)
{
    return NEAR_NS + transfer_ns / NEAR_SHARE;
}

/* To the nearest other end; as long as any tolerance for a single call. */
static int64_t spacing_at(struct call_list list, size_t at)
{
    const int64_t before = at > 0 ? list.items[at].end - list.items[at - 1].end : INT64_MAX;
    const int64_t after = at + 1 < list.count ? list.items[at + 1].end - list.items[at].end : INT64_MAX;
    return min_i64(before, after);
}

static int64_t tolerance_of(enum closeness closeness, const struct call *a, const struct call *b)
{
    const int64_t transfer_ns = min_i64(a->duration, b->duration);
    return closeness == CLOSE_EXACTLY  ? EXACT_NS
           : closeness == CLOSE_NEARLY ? pairing_tolerance(transfer_ns)
                                       : NEAR_NS + transfer_ns / LOOSE_SHARE;
}

static bool are_close(const struct pairing_terms *terms, enum closeness closeness, struct call_pair at,
                      int64_t distance_ns, int64_t drift_ns)
{
    const struct call *a = &terms->first.items[at.first];
    const struct call *b = &terms->second.items[at.second];
    if (a->kind != b->kind || (a->sequence != b->sequence && a->sequence != UNKNOWN && b->sequence != UNKNOWN)) {
        return false;
    }
    int64_t reach_ns =
        min_i64(tolerance_of(closeness, a, b), NOISE_NS + spacing_at(terms->first, at.first) / SPACING_SHARE);
    if (closeness == CLOSE_OVERLAPPING) {
        reach_ns = max_i64(reach_ns, distance_ns > 0 ? b->duration : a->duration);
    }
    return llabs(distance_ns) <= reach_ns + drift_ns;
}

static size_t first_ending_from(struct call_list list, int64_t time)
{
    size_t at = 0;
    BISECT(at, list.count, list.items[middle].end < time);
    return at;
}

static size_t nearest_end(struct call_list list, int64_t time)
{
    const size_t after = min_size(first_ending_from(list, time), list.count - 1);
    return after - (after > 0 && time - list.items[after - 1].end < llabs(list.items[after].end - time));
}

/* The first call of the series that begins later, and the nearest of the other. */
static struct call_pair first_shared(const struct pairing_terms *terms, int64_t offset_ns)
{
    const int64_t first_end = terms->first.items[0].end;
    const int64_t second_end = terms->second.items[0].end - offset_ns;
    return second_end > first_end ? (struct call_pair){(uint32_t)nearest_end(terms->first, second_end), 0}
                                  : (struct call_pair){0, (uint32_t)nearest_end(terms->second, first_end + offset_ns)};
}

/* Whether the next call of the series whose call ends earlier is a better partner for the other. */
static bool next_is_nearer(const struct pairing_terms *terms, struct call_pair at, int64_t distance_ns)
{
    const struct call_list list = distance_ns > 0 ? terms->first : terms->second;
    const size_t own = distance_ns > 0 ? at.first : at.second;
    return own + 1 < list.count && list.items[own + 1].kind == list.items[own].kind &&
           list.items[own + 1].end - list.items[own].end < 2 * llabs(distance_ns) - NOISE_NS;
}

static double bits_of(int64_t ns)
{
    return log2(1 + (double)llabs(ns) / NOISE_NS);
}

/* Goes through both series at once, and lets the offset follow the ends as fast as a clock can drift. Without `pairs`
 * it is only a trial, and stops early. */
static struct trial walk(const struct pairing_terms *terms, enum closeness closeness, int64_t offset_ns, size_t limit,
                         struct arena *arena, pair_vector *pairs)
{
    struct trial trial = {.offset_ns = offset_ns};
    struct call_pair at = first_shared(terms, offset_ns);
    int64_t paired_at = terms->first.items[at.first].end;
    int64_t previous_ns = UNKNOWN;
    while (at.first < terms->first.count && at.second < terms->second.count &&
           trial.pair_count + trial.miss_count < limit &&
           (pairs || trial.miss_count < 2 * trial.pair_count + MISSES_TO_GIVE_UP)) {
        job_check_every(trial.pair_count + trial.miss_count + 1);
        const int64_t end = terms->first.items[at.first].end;
        const int64_t ahead_ns = terms->second.items[at.second].end - end;
        const int64_t distance_ns = ahead_ns - offset_ns;
        const int64_t drift_ns = pairing_drift(end - paired_at);
        if (are_close(terms, closeness, at, distance_ns, drift_ns) && !next_is_nearer(terms, at, distance_ns)) {
            trial.roughness += previous_ns == UNKNOWN ? 0 : bits_of(ahead_ns - previous_ns);
            trial.spread_ns += (double)llabs(distance_ns);
            trial.bias_ns += (double)distance_ns;
            trial.waiting_ns +=
                (double)llabs(terms->first.items[at.first].shortest - terms->second.items[at.second].shortest);
            trial.pair_count++;
            offset_ns += clamp_i64(distance_ns, -drift_ns, drift_ns);
            paired_at = end;
            previous_ns = ahead_ns;
            if (pairs) {
                VECTOR_PUSH(arena, pairs, at);
            }
            at = (struct call_pair){at.first + 1, at.second + 1};
        } else {
            trial.roughness += bits_of(max_i64(llabs(distance_ns), NEAR_NS));
            trial.miss_count++;
            *(distance_ns > 0 ? &at.first : &at.second) += 1;
        }
    }
    /* One pair is steady under any offset, so only its distance can speak for it. */
    const size_t changes = trial.pair_count + trial.miss_count - (trial.pair_count > 0);
    trial.roughness = changes ? trial.roughness / (double)changes : bits_of(round_to_i64(trial.spread_ns));
    trial.spread_ns /= (double)max_size(trial.pair_count, 1);
    trial.waiting_ns /= (double)max_size(trial.pair_count, 1);
    trial.bias_ns /= (double)max_size(trial.pair_count, 1);
    return trial;
}

/* A collective whose ends lie too far apart leaves a miss on each side. */
static bool holds(const struct pairing_terms *terms, const struct trial *trial)
{
    const size_t percent = terms->are_partners ? PARTNERS_PERCENT : STRANGERS_PERCENT;
    const size_t fewest =
        terms->are_partners ? 1 : min_size(FEWEST_TO_SHIFT, min_size(terms->first.count, terms->second.count));
    return trial->pair_count >= fewest &&
           200 * trial->pair_count >= percent * (2 * trial->pair_count + trial->miss_count);
}

static struct trial try_offset(const struct pairing_terms *terms, enum closeness closeness, int64_t offset_ns)
{
    const struct trial trial = walk(terms, closeness, offset_ns, TRIAL_CALLS, NULL, NULL);
    return holds(terms, &trial) ? trial : no_trial;
}

/* Pairs call i of the second series with call i + `shift` of the first. */
static struct trial try_shift(struct arena *scratch, const struct pairing_terms *terms, int64_t shift, size_t fewest)
{
    const int64_t first = max_i64(shift, 0);
    const int64_t second = max_i64(-shift, 0);
    const int64_t shared = min_i64((int64_t)terms->first.count - first, (int64_t)terms->second.count - second);
    if (shared < (int64_t)fewest) {
        return no_trial;
    }
    int64_t ahead_ns[OFFSET_SAMPLES];
    const int64_t count = min_i64(shared, OFFSET_SAMPLES);
    int64_t steady_count = 0;
    for (int64_t i = 0; i < count; i++) {
        const struct call *a = &terms->first.items[first + i];
        const struct call *b = &terms->second.items[second + i];
        ahead_ns[i] = b->end - a->end;
        steady_count += i > 0 && llabs(ahead_ns[i] - ahead_ns[i - 1]) <=
                                     2 * tolerance_of(terms->closeness, a, b) + pairing_drift(a->end - a[-1].end);
    }
    /* Nearly all shifts end here, which keeps a search cheap. */
    if (steady_count < (count - 1) / 2) {
        return no_trial;
    }
    const int64_t offset_ns = sort_for_lower_median(scratch, ahead_ns, (size_t)count);
    if (llabs(offset_ns - terms->expected_ns) > terms->latitude_ns) {
        return no_trial;
    }
    const struct trial trial = try_offset(terms, terms->closeness, offset_ns);
    return trial.pair_count >= min_size(fewest, TRIAL_CALLS / 2) ? trial : no_trial;
}

static int64_t number_of(const struct call *call, bool by_sequence)
{
    return by_sequence ? call->sequence : call->step;
}

static size_t first_numbered_from(struct call_list list, bool by_sequence, int64_t number)
{
    size_t at = 0;
    while (at < list.count && number_of(&list.items[at], by_sequence) < number) {
        at++;
    }
    return at;
}

enum order { ORDER_UNKNOWN, ORDER_BY_COUNT, ORDER_BY_NUMBER, ORDER_APART };

/* The shift that the recorded numbers of calls or steps suggest, else that equal counts do. */
static enum order find_order(const struct pairing_terms *terms, int64_t *shift)
{
    const bool by_sequence = terms->first.items[0].sequence != UNKNOWN && terms->second.items[0].sequence != UNKNOWN;
    const struct call_list lists[] = {terms->first, terms->second};
    int64_t number = UNKNOWN;
    for (size_t side = 0; side < COUNT_OF(lists); side++) {
        const size_t at = first_numbered_from(lists[side], by_sequence, UNKNOWN + 1);
        if (at == lists[side].count) {
            return terms->first.count == terms->second.count ? ORDER_BY_COUNT : ORDER_UNKNOWN;
        }
        number = max_i64(number, number_of(&lists[side].items[at], by_sequence));
    }
    const size_t first = first_numbered_from(terms->first, by_sequence, number);
    const size_t second = first_numbered_from(terms->second, by_sequence, number);
    *shift = (int64_t)first - (int64_t)second;
    return first == terms->first.count || second == terms->second.count ? ORDER_APART : ORDER_BY_NUMBER;
}

static bool is_clearly_steadier(const struct trial *trial, double roughness)
{
    return trial->pair_count > 0 &&
           trial->roughness + fmin(TWICE_AS_STEADY, MARGIN_OF_ONE_PAIR / sqrt((double)trial->pair_count)) < roughness;
}

/* The shift that is clearly steadier than all others near the two given ones. A series that repeats exactly has none.
 */
static struct trial search(struct arena *scratch, const struct pairing_terms *terms, int64_t one, int64_t other)
{
    const size_t fewest = max_size(FEWEST_TO_SEARCH, min_size(terms->first.count, terms->second.count) / 2);
    struct trial best = no_trial;
    double second_best = INFINITY;
    for (int64_t shift = min_i64(one, other) - FARTHEST_SHIFT; shift <= max_i64(one, other) + FARTHEST_SHIFT; shift++) {
        if (shift > min_i64(one, other) + FARTHEST_SHIFT) {
            shift = max_i64(shift, max_i64(one, other) - FARTHEST_SHIFT);
        }
        const struct trial trial = try_shift(scratch, terms, shift, fewest);
        second_best = fmin(second_best, fmax(trial.roughness, best.roughness));
        best = trial.roughness < best.roughness ? trial : best;
    }
    const bool is_steady =
        terms->are_partners ||
        best.roughness <= (best.pair_count < FEWEST_IF_ROUGH ? TWICE_AS_STEADY : ROUGHEST_FOR_STRANGERS);
    return is_steady && is_clearly_steadier(&best, second_best) ? best : no_trial;
}

static struct trial steadier(struct trial favourite, struct trial rival)
{
    return is_clearly_steadier(&rival, favourite.roughness) ? rival : favourite;
}

/* The clocks are believed first, then the order, unless something else is clearly steadier. */
static struct trial choose(struct arena *scratch, const struct pairing_terms *terms, struct trial by_clock)
{
    int64_t order_shift = 0;
    const enum order order = find_order(terms, &order_shift);
    if (order == ORDER_APART) {
        return by_clock;
    }
    struct trial chosen = by_clock;
    if (order != ORDER_UNKNOWN) {
        const size_t fewest = !terms->are_partners ? FEWEST_TO_SHIFT : order == ORDER_BY_NUMBER ? 1 : 2;
        /* A few calls that the clocks pair are not outdone by as few, which any offset would suit. */
        if (!by_clock.pair_count || min_size(terms->first.count, terms->second.count) >= FEWEST_TO_SHIFT) {
            chosen = steadier(chosen, try_shift(scratch, terms, order_shift, fewest));
        }
    }
    /* A search must see every rival, and the right one may be a little less than exact. */
    if (terms->closeness == CLOSE_EXACTLY) {
        return chosen;
    }
    const struct call_pair shared = first_shared(terms, terms->expected_ns);
    return steadier(chosen, search(scratch, terms, (int64_t)shared.first - shared.second, order_shift));
}

/* Partners must end together only to prove an offset. Under a given one, it is enough that their calls overlap. */
static enum closeness final_closeness(const struct pairing_terms *terms)
{
    return terms->closeness == CLOSE_LOOSELY ? CLOSE_OVERLAPPING : terms->closeness;
}

struct pairing pairing_find(struct arena *scratch, const struct pairing_terms *terms)
{
    struct trial chosen = try_offset(terms, final_closeness(terms), terms->expected_ns);
    /* Long calls overlap under many offsets, so the clocks are no favourite where they leave the ends to one side. */
    const bool is_off = terms->are_partners && fabs(chosen.bias_ns) > fmax(NEAR_NS, ONE_SIDED_SHARE * chosen.spread_ns);
    if (terms->latitude_ns > 0 && (is_off || chosen.roughness > TWICE_AS_STEADY)) {
        const struct trial other = choose(scratch, terms, is_off ? no_trial : chosen);
        chosen = is_off && (other.pair_count == 0 || is_clearly_steadier(&chosen, other.roughness)) ? chosen : other;
    }
    if (terms->are_partners && terms->is_clock_certain) {
        return (struct pairing){true, chosen.pair_count ? chosen.offset_ns : terms->expected_ns,
                                round_to_i64(chosen.spread_ns), round_to_i64(chosen.waiting_ns)};
    }
    if (chosen.pair_count == 0) {
        return (struct pairing){0};
    }
    const struct trial whole = walk(terms, final_closeness(terms), chosen.offset_ns, SIZE_MAX, NULL, NULL);
    return (struct pairing){holds(terms, &whole), chosen.offset_ns, round_to_i64(whole.spread_ns),
                            round_to_i64(whole.waiting_ns)};
}

void pairing_list(struct arena *arena, const struct pairing_terms *terms, struct pairing pairing, pair_vector *pairs)
{
    walk(terms, final_closeness(terms), pairing.offset_ns, SIZE_MAX, arena, pairs);
}
