/* A period is the distance to a later place where the same few tokens follow. Short and long windows are
 * both tried, since within a step the same short window comes again in every layer. */
#include "compare/reports/repeats.h"

#include "base/job.h"
#include "base/map.h"
#include "base/parallel.h"

enum { LEVELS = 5, WINDOW_GROWTH = 8, TRIES = 8 };

#define PRIME ((UINT64_C(1) << 61) - 1)
#define BASE UINT64_C(0x1b873593cc9e2d5)

struct repeats {
    struct arena *arena;
    uint32_t count;
    uint64_t *prefixes; /* polynomial hashes modulo PRIME */
    uint64_t *powers;
    uint32_t *next[LEVELS]; /* where the window that starts here starts again, or NO_INDEX */
};

static uint64_t multiply(uint64_t a, uint64_t b)
{
    __extension__ const unsigned __int128 product = (unsigned __int128)a * b;
    const uint64_t sum = (uint64_t)(product & PRIME) + (uint64_t)(product >> 61);
    return sum >= PRIME ? sum - PRIME : sum;
}

static uint64_t hash_of(const struct repeats *repeats, size_t first, size_t size)
{
    const uint64_t hash =
        repeats->prefixes[first + size] + PRIME - multiply(repeats->prefixes[first], repeats->powers[size]);
    return hash >= PRIME ? hash - PRIME : hash;
}

static void index_level(void *context, size_t level)
{
    const struct repeats *repeats = context;
    size_t window = 1;
    for (size_t i = 0; i < level; i++) {
        window *= WINDOW_GROWTH;
    }
    struct map later = {.arena = arena_create(repeats->arena)};
    for (uint32_t i = repeats->count; i-- > 0;) {
        job_check_every(i);
        const uint64_t hash = hash_of(repeats, i, min_size(window, repeats->count - i));
        repeats->next[level][i] = map_get(&later, hash);
        map_put(&later, hash, i);
    }
    arena_destroy(later.arena);
}

struct repeats *repeats_index(struct arena *arena, const text_key *tokens, uint32_t count)
{
    struct repeats *repeats = ARENA_NEW(arena, struct repeats);
    repeats->arena = arena;
    repeats->count = count;
    repeats->prefixes = ARENA_ARRAY(arena, uint64_t, (size_t)count + 1);
    repeats->powers = ARENA_ARRAY(arena, uint64_t, (size_t)count + 1);
    repeats->powers[0] = 1;
    for (uint32_t i = 0; i < count; i++) {
        repeats->prefixes[i + 1] = (multiply(repeats->prefixes[i], BASE) + (tokens[i] >> 4)) % PRIME;
        repeats->powers[i + 1] = multiply(repeats->powers[i], BASE);
    }
    for (size_t level = 0; level < LEVELS; level++) {
        repeats->next[level] = ARENA_ARRAY(arena, uint32_t, count);
    }
    parallel_run(LEVELS, index_level, repeats);
    return repeats;
}

/* A stretch repeats n times when it equals itself shifted by one period for n − 1 periods. */
static uint32_t count_repeats(const struct repeats *repeats, uint32_t first, uint32_t end, uint32_t period)
{
    uint32_t holds = 1;
    uint32_t fails = (end - first) / period + 1;
    for (uint32_t count = 2; holds + 1 < fails; count = holds + (fails - holds) / 2) {
        const size_t size = (size_t)(count - 1) * period;
        if (hash_of(repeats, first, size) == hash_of(repeats, (size_t)first + period, size)) {
            holds = count;
        } else {
            fails = count;
        }
    }
    return holds;
}

struct repeat repeats_at(const struct repeats *repeats, uint32_t first, uint32_t end)
{
    struct repeat best = {1, 1};
    for (size_t level = 0; level < LEVELS; level++) {
        uint32_t again = repeats->next[level][first];
        for (size_t tries = 0; tries < TRIES && again != NO_INDEX && again - first <= (end - first) / 2;
             tries++, again = repeats->next[level][again]) {
            const struct repeat repeat = {again - first, count_repeats(repeats, first, end, again - first)};
            const uint32_t covered = repeat.period * repeat.count;
            if (repeat.count > 1 && (covered > best.period * best.count ||
                                     (covered == best.period * best.count && repeat.period < best.period))) {
                best = repeat;
            }
        }
    }
    return best;
}
