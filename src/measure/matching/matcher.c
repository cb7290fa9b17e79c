#include "measure/matching/matcher.h"

#include "base/job.h"
#include "base/map.h"
#include "base/sort.h"
#include "measure/matching/pairing.h"

#include <stdlib.h>

enum {
    MOST_RIVALS = 32,       /* groups that a series is held against, latest first, so that time stays linear */
    HOST_SKEW_NS = 1000000, /* the most that the clocks of two devices or processes of one host differ by */
    FEWEST_TO_LINK = 2,     /* collectives of unknown members that say anything about clocks */
    WAITING_SPREADS = 2,    /* a wait that is shorter than so many times the scatter of the ends may be noise */
    SIBLING_SPREADS = 4,    /* groups that end this much further from each other than their own members do... */
    SIBLING_SLACK_NS = 5000 /* ...and this much more, only keep pace with each other */
};

/* Series that share their collectives. The first one's calls stand for all, and grow by those that others recorded
 * before or after it. */
struct team {
    struct series series;
    index_vector devices; /* empty once it has joined another */
    uint32_t weight;      /* the calls of its whole family */
    int64_t spread_ns;
};

/* Each round joins what the ones before left. Better evidence comes first, as it settles the clocks for the rest. */
struct round {
    enum membership membership; /* that it relies on */
    enum closeness closeness;
    bool may_shift;   /* clocks that are not linked yet may differ by anything */
    bool only_single; /* a device without partners must have some, while two teams may just keep pace */
    bool repeats;     /* while teams join, as each join can be the evidence for another */
};

static const struct round rounds[] = {
    {MEMBERS_KNOWN, CLOSE_LOOSELY, .may_shift = true},
    {MEMBERS_PRESUMED, CLOSE_EXACTLY},
    {MEMBERS_UNKNOWN, CLOSE_EXACTLY, .only_single = true},
    {MEMBERS_PRESUMED, CLOSE_NEARLY, .may_shift = true},
    {MEMBERS_UNKNOWN, CLOSE_EXACTLY, .may_shift = true, .only_single = true},
    {MEMBERS_UNKNOWN, CLOSE_NEARLY, .only_single = true},
    {MEMBERS_UNKNOWN, CLOSE_NEARLY, .may_shift = true, .only_single = true},
    {MEMBERS_UNKNOWN, CLOSE_NEARLY, .may_shift = true, .repeats = true},
    {MEMBERS_PRESUMED, CLOSE_LOOSELY},
    {MEMBERS_KNOWN, CLOSE_LOOSELY},
};

struct matcher {
    struct arena *arena;
    struct job_calls job;
    struct team *teams;
    uint32_t *parents; /* of the calls, which form a tree for each collective */
    struct clock_link *clocks;
    struct map team_devices; /* holds each pair of a team and one of its devices */
    bool has_point_to_point;
    pair_vector pairs;
    integer_vector ahead_ns;
    integer_vector transfers_ns;
};

static uint32_t root_of(uint32_t *parents, uint32_t call)
{
    while (parents[call] != call) {
        call = parents[call] = parents[parents[call]];
    }
    return call;
}

/* A sender with a buffer, or the root of a broadcast, can be done before the other side begins. But a side that waited
 * long was let go by the other. */
static bool end_together(const struct call *a, const struct call *b)
{
    if (pattern_is_point_to_point(a->pattern)) {
        const int64_t shorter_ns = min_i64(a->duration, b->duration);
        return max_i64(a->duration, b->duration) > 2 * shorter_ns + pairing_tolerance(shorter_ns);
    }
    return a->pattern != PATTERN_ROOTED;
}

/* Links the clocks of the first pair by all of `matcher->pairs` that are on those two. The pairs are ids of calls. */
static void link_clocks(struct matcher *matcher, size_t fewest)
{
    const struct call_origin *calls = matcher->job.calls.items;
    const struct call_pair *pairs = matcher->pairs.items;
    const uint32_t clocks[] = {calls[pairs[0].first].clock, calls[pairs[0].second].clock};
    matcher->ahead_ns.count = matcher->transfers_ns.count = 0;
    for (size_t i = 0; i < matcher->pairs.count; i++) {
        const struct call_origin *a = &calls[pairs[i].first];
        const struct call_origin *b = &calls[pairs[i].second];
        if (a->clock == clocks[0] && b->clock == clocks[1] && end_together(&a->call, &b->call)) {
            VECTOR_PUSH(matcher->arena, &matcher->ahead_ns, b->call.end - a->call.end);
            VECTOR_PUSH(matcher->arena, &matcher->transfers_ns, min_i64(a->call.duration, b->call.duration));
        }
    }
    if (matcher->ahead_ns.count >= fewest) {
        const int64_t transfer_ns =
            sort_for_median(matcher->arena, matcher->transfers_ns.items, matcher->transfers_ns.count);
        clock_links_add(matcher->clocks, matcher->arena, clocks, matcher->ahead_ns.items, matcher->ahead_ns.count,
                        transfer_ns + pairing_tolerance(transfer_ns) + pairing_drift(matcher->job.span_ns));
    }
}

static void join_calls(struct matcher *matcher, size_t fewest_to_link)
{
    for (size_t i = 0; i < matcher->pairs.count; i++) {
        const struct call_pair pair = matcher->pairs.items[i];
        matcher->parents[root_of(matcher->parents, pair.second)] = root_of(matcher->parents, pair.first);
    }
    if (matcher->pairs.count > 0) {
        link_clocks(matcher, fewest_to_link);
    }
}

/* Takes the calls that have a recorded number out of a team, and joins them with the same ones of earlier teams. One op
 * can run as several kernels, so the key counts repeats. */
static void join_numbered(struct matcher *matcher, struct team *team, struct strings *keys, index_vector *firsts)
{
    struct series *series = &team->series;
    struct map repeats = {.arena = matcher->arena};
    size_t kept = 0;
    matcher->pairs.count = 0;
    for (size_t i = 0; i < series->calls.count; i++) {
        job_check_every(i);
        const struct call call = series->calls.items[i];
        if (call.sequence == UNKNOWN) {
            series->calls.items[kept++] = call;
            continue;
        }
        const uint32_t repeat = map_get_or_put(&repeats, (uint64_t)call.sequence, 0);
        map_put(&repeats, (uint64_t)call.sequence, repeat + 1);
        const int64_t key[] = {series->family, call.sequence, call.kind, repeat};
        const uint32_t index = strings_intern(keys, (struct bytes){(const char *)key, sizeof(key)}) - 1;
        if (index == firsts->count) {
            VECTOR_PUSH(matcher->arena, firsts, call.id);
        } else {
            VECTOR_PUSH(matcher->arena, &matcher->pairs, (struct call_pair){firsts->items[index], call.id});
        }
    }
    map_release(&repeats);
    series->calls.count = kept;
    team->devices.count = kept > 0;
    join_calls(matcher, 1);
}

static bool are_linked(const struct matcher *matcher, const struct team *a, const struct team *b)
{
    return clock_links_root(matcher->clocks, a->series.clock) == clock_links_root(matcher->clocks, b->series.clock);
}

/* Without known members, an offset is not taken from ranks on one host, nor from the stages of a pipeline, which do
 * the same things one after another. */
static bool could_shift(const struct matcher *matcher, const struct team *a, const struct team *b)
{
    if (a->series.membership == MEMBERS_KNOWN) {
        return true;
    }
    const bool on_one_host = a->series.host && a->series.host == b->series.host;
    const bool could_be_stages = matcher->has_point_to_point && a->devices.count > 1 && b->devices.count > 1;
    return !on_one_host && !could_be_stages && !a->series.is_point_to_point;
}

static int64_t latitude_of(const struct matcher *matcher, const struct round *round, const struct team *a,
                           const struct team *b)
{
    const bool is_stated = round->membership != MEMBERS_UNKNOWN;
    const int64_t drift_ns = pairing_drift(matcher->job.span_ns);
    if (a->series.clock == b->series.clock) {
        return round->may_shift && is_stated ? HOST_SKEW_NS : 0;
    }
    if (!round->may_shift || are_linked(matcher, a, b)) {
        return drift_ns;
    }
    return could_shift(matcher, a, b)                                          ? INT64_MAX
           : is_stated || (round->only_single && !a->series.is_point_to_point) ? HOST_SKEW_NS
                                                                               : drift_ns;
}

static struct pairing_terms terms_of(const struct matcher *matcher, const struct round *round, const struct team *a,
                                     const struct team *b)
{
    const int64_t ahead_ns = clock_links_ahead(matcher->clocks, a->series.clock, b->series.clock);
    return (struct pairing_terms){
        .first = {a->series.calls.items, a->series.calls.count},
        .second = {b->series.calls.items, b->series.calls.count},
        .expected_ns = clamp_i64(ahead_ns, -2 * CALL_TIME_LIMIT, 2 * CALL_TIME_LIMIT),
        .latitude_ns = latitude_of(matcher, round, a, b),
        .closeness = round->closeness,
        .are_partners = round->closeness == CLOSE_LOOSELY,
        .is_clock_certain = are_linked(matcher, a, b) && round->membership == MEMBERS_KNOWN,
    };
}

static bool could_join(const struct matcher *matcher, const struct round *round, const struct team *a,
                       const struct team *b)
{
    const size_t size = a->devices.count + b->devices.count;
    if ((round->only_single && a->devices.count > 1 && b->devices.count > 1) ||
        (round->membership != MEMBERS_KNOWN && a->series.most_members && size > a->series.most_members)) {
        return false;
    }
    for (size_t i = 0; i < b->devices.count; i++) {
        if (map_get(&matcher->team_devices, map_pair((uint32_t)(a - matcher->teams), b->devices.items[i])) !=
            NO_INDEX) {
            return false;
        }
    }
    return true;
}

/* Teams whose clocks something else has linked are kept in step by that, so their ends can be near without being one.
 */
static bool only_keep_pace(const struct matcher *matcher, const struct round *round, const struct team *a,
                           const struct team *b, struct pairing pairing)
{
    return round->membership == MEMBERS_UNKNOWN && a->devices.count > 1 && b->devices.count > 1 &&
           are_linked(matcher, a, b) &&
           (pairing.spread_ns - SIBLING_SLACK_NS) / SIBLING_SPREADS > max_i64(a->spread_ns, b->spread_ns);
}

/* Sibling groups in lockstep keep one distance too, which is no offset between clocks. What marks one collective is
 * that its ends keep together though its devices come at different times. Two lone devices have no better partner. */
static bool shifts_without_waiting(const struct round *round, const struct team *a, const struct team *b,
                                   const struct pairing_terms *terms, struct pairing pairing)
{
    return round->membership == MEMBERS_UNKNOWN && a->devices.count + b->devices.count > 2 &&
           llabs(pairing.offset_ns - terms->expected_ns) > pairing_tolerance(0) &&
           (pairing.waiting_ns - SIBLING_SLACK_NS) / WAITING_SPREADS <= pairing.spread_ns;
}

/* Regular calls can coincide under the recorded clocks while they belong together under another offset. */
static bool has_better_offset(struct matcher *matcher, const struct team *a, const struct team *b,
                              struct pairing_terms terms, struct pairing pairing)
{
    if ((terms.latitude_ns == INT64_MAX && terms.closeness != CLOSE_EXACTLY) || are_linked(matcher, a, b) ||
        !could_shift(matcher, a, b)) {
        return false;
    }
    terms.latitude_ns = INT64_MAX;
    terms.closeness = terms.closeness == CLOSE_EXACTLY ? CLOSE_NEARLY : terms.closeness;
    const struct pairing unbound = pairing_find(matcher->arena, &terms);
    return unbound.found && llabs(unbound.offset_ns - pairing.offset_ns) > pairing_tolerance(0);
}

/* Adds the calls that another series recorded before or after this one. `paired` holds the places of its first and last
 * call that have partners here. */
static void add_outer_calls(struct arena *arena, struct series *series, struct call_list calls, struct call_pair paired,
                            int64_t ahead_ns)
{
    const size_t count = series->calls.count;
    const struct time_range own = {series->calls.items[0].end, series->calls.items[count - 1].end};
    for (size_t i = 0; i < calls.count; i++) {
        struct call call = calls.items[i];
        call.end = clamp_i64(call.end - ahead_ns, -CALL_TIME_LIMIT, CALL_TIME_LIMIT);
        const int64_t margin_ns = pairing_tolerance(call.duration);
        if ((i < paired.first && call.end < own.start - margin_ns) ||
            (i > paired.second && call.end > own.end + margin_ns)) {
            VECTOR_PUSH(arena, &series->calls, call);
        }
    }
    if (series->calls.count > count) {
        calls_sort(arena, series);
    }
}

/* False when they turn out to share no call. */
static bool join_teams(struct matcher *matcher, const struct round *round, struct team *a, struct team *b,
                       struct pairing pairing)
{
    const struct pairing_terms terms = terms_of(matcher, round, a, b);
    pair_vector *pairs = &matcher->pairs;
    pairs->count = 0;
    pairing_list(matcher->arena, &terms, pairing, pairs);
    if (pairs->count == 0) {
        return false;
    }
    const struct call_pair paired = {pairs->items[0].second, VECTOR_LAST(pairs).second};
    for (size_t pair_at = 0; pair_at < pairs->count; pair_at++) {
        struct call_pair *pair = &pairs->items[pair_at];
        struct call *own = &a->series.calls.items[pair->first];
        own->shortest = min_i64(own->shortest, terms.second.items[pair->second].shortest);
        *pair = (struct call_pair){terms.first.items[pair->first].id, terms.second.items[pair->second].id};
    }
    const bool could_be_chance = round->membership == MEMBERS_UNKNOWN && terms.first.count + terms.second.count > 2;
    join_calls(matcher, could_be_chance ? FEWEST_TO_LINK : 1);
    add_outer_calls(matcher->arena, &a->series, terms.second, paired, pairing.offset_ns);
    for (size_t i = 0; i < b->devices.count; i++) {
        map_put(&matcher->team_devices, map_pair((uint32_t)(a - matcher->teams), b->devices.items[i]), true);
        VECTOR_PUSH(matcher->arena, &a->devices, b->devices.items[i]);
    }
    a->spread_ns = max_i64(max_i64(a->spread_ns, b->spread_ns), pairing.spread_ns);
    b->devices.count = 0;
    return true;
}

/* The teams that a newcomer may join, the one that was last joined or founded first. */
struct rivals {
    struct team *items[MOST_RIVALS];
    size_t count;
};

static void put_first(struct rivals *rivals, struct team *team, size_t place)
{
    rivals->count += place == rivals->count && place < MOST_RIVALS;
    for (place = min_size(place, MOST_RIVALS - 1); place > 0; place--) {
        rivals->items[place] = rivals->items[place - 1];
    }
    rivals->items[0] = team;
}

static void place_team(struct matcher *matcher, const struct round *round, struct team *team, struct rivals *rivals)
{
    struct pairing best = {0};
    size_t best_place = 0;
    for (size_t place = 0; place < rivals->count; place++) {
        const struct team *rival = rivals->items[place];
        if (!could_join(matcher, round, rival, team)) {
            continue;
        }
        const struct pairing_terms terms = terms_of(matcher, round, rival, team);
        const struct pairing pairing = pairing_find(matcher->arena, &terms);
        if (pairing.found && (!best.found || pairing.spread_ns < best.spread_ns) &&
            !only_keep_pace(matcher, round, rival, team, pairing) &&
            !shifts_without_waiting(round, rival, team, &terms, pairing) &&
            !has_better_offset(matcher, rival, team, terms, pairing)) {
            best = pairing;
            best_place = place;
        }
    }
    if (best.found && join_teams(matcher, round, rivals->items[best_place], team, best)) {
        put_first(rivals, rivals->items[best_place], best_place);
    } else {
        put_first(rivals, team, rivals->count);
    }
}

/* Presumed members that timing does not bear out are looked for among the whole family. Returns whether any teams
 * joined. */
static bool play_round(struct matcher *matcher, const struct round *round)
{
    struct rivals rivals = {0};
    const struct series *previous = NULL;
    bool joined = false;
    for (struct team *team = matcher->teams; team < matcher->teams + matcher->job.series.count; team++) {
        const struct series *series = &team->series;
        const bool takes_part = series->membership == round->membership ||
                                (series->membership == MEMBERS_PRESUMED && round->membership == MEMBERS_UNKNOWN);
        if (team->devices.count == 0 || !takes_part) {
            continue;
        }
        job_check();
        if (previous && (previous->family != series->family ||
                         (round->membership == MEMBERS_PRESUMED && previous->group != series->group))) {
            rivals.count = 0;
        }
        place_team(matcher, round, team, &rivals);
        joined |= team->devices.count == 0;
        previous = series;
    }
    return joined;
}

static void found_teams(struct matcher *matcher)
{
    const struct series *series = matcher->job.series.items;
    const uint32_t count = (uint32_t)matcher->job.series.count;
    struct map weights = {.arena = matcher->arena};
    for (uint32_t i = 0; i < count; i++) {
        map_put(&weights, series[i].family,
                map_get_or_put(&weights, series[i].family, 0) + (uint32_t)series[i].calls.count);
        matcher->has_point_to_point |= series[i].is_point_to_point;
    }
    matcher->teams = ARENA_ARRAY(matcher->arena, struct team, count);
    for (uint32_t i = 0; i < count; i++) {
        matcher->teams[i] = (struct team){.series = series[i], .weight = map_get(&weights, series[i].family)};
        VECTOR_PUSH(matcher->arena, &matcher->teams[i].devices, series[i].device);
    }
    /* Families with many calls come first, as they tell the clocks best. Within one, neighbours stay neighbours. */
    SORT_BY(matcher->arena, matcher->teams, count, RISING(series.is_point_to_point), FALLING(weight),
            RISING(series.family), RISING(series.group));
    for (uint32_t i = 0; i < count; i++) {
        map_put(&matcher->team_devices, map_pair(i, matcher->teams[i].series.device), true);
    }
}

struct matching matcher_run(struct arena *arena, const struct trace *const *traces, size_t count)
{
    struct matcher matcher = {.arena = arena, .job = calls_list(arena, traces, count), .team_devices.arena = arena};
    matcher.clocks = clock_links_create(arena, matcher.job.clock_count);
    matcher.parents = ARENA_ARRAY(arena, uint32_t, matcher.job.calls.count);
    for (uint32_t call = 0; call < matcher.job.calls.count; call++) {
        matcher.parents[call] = call;
    }
    found_teams(&matcher);

    struct strings *keys = strings_create(arena);
    index_vector firsts = {0};
    for (size_t i = 0; i < matcher.job.series.count; i++) {
        if (matcher.teams[i].series.membership == MEMBERS_KNOWN) {
            join_numbered(&matcher, &matcher.teams[i], keys, &firsts);
        }
    }
    for (size_t round = 0; round < COUNT_OF(rounds); round++) {
        uint32_t plays = 1;
        while (play_round(&matcher, &rounds[round]) && rounds[round].repeats && plays < MOST_RIVALS) {
            plays++;
        }
    }
    for (uint32_t call = 0; call < matcher.job.calls.count; call++) {
        matcher.parents[call] = root_of(matcher.parents, call);
    }
    return (struct matching){matcher.job, matcher.parents, matcher.clocks};
}
