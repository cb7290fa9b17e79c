/* Lists that are split among threads, and the arenas and memoized values that the threads share. */
#include "base/memo.h"
#include "base/parallel_lists.h"
#include "tests/support/harness.h"

#include <sched.h>

enum { SEEDS = 40, THREADS = 4, PARTS = 64 };

static void split_into(uint32_t items_in_stretch)
{
    parallel_set_threads(THREADS);
    parallel_shrink_parts(STRETCH_ITEMS / items_in_stretch);
}

static int compare_parity(const void *a, const void *b, const void *context)
{
    (void)context;
    return COMPARE_VALUES(*(const uint32_t *)a % 2, *(const uint32_t *)b % 2);
}

static void a_sort_is_stable_however_it_is_split(struct arena *arena)
{
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        uint64_t random = seed;
        split_into(8 + (uint32_t)harness_random(&random, 90));
        const size_t count = harness_random(&random, 500);
        const uint64_t disorder = 1 + harness_random(&random, seed % 2 ? 5 : 500);
        int64_t *keys = ARENA_ARRAY(arena, int64_t, count);
        int64_t *keys_with_parity = ARENA_ARRAY(arena, int64_t, count);
        uint32_t *order = ARENA_ARRAY(arena, uint32_t, count);
        for (uint32_t index = 0; index < count; index++) {
            keys[index] = (int64_t)(index % 200 / 4 + harness_random(&random, disorder));
            keys_with_parity[index] = 2 * keys[index] + index % 2;
            order[index] = index;
        }
        parallel_sort(arena, order, count, keys, compare_parity, NULL);
        assert_memory_equal(order, sort_order(arena, keys_with_parity, count), count * sizeof(*order));
    }
}

static size_t choose_thirds(const void *context, uint32_t begin, uint32_t end, uint32_t *chosen)
{
    (void)context;
    size_t count = 0;
    for (uint32_t index = begin; index < end; index++) {
        if (index % 3 == 0) {
            chosen[count++] = index;
        }
    }
    return count;
}

static void what_is_chosen_stays_in_order(struct arena *arena)
{
    split_into(7);
    for (uint32_t count = 0; count < 50; count++) {
        const index_vector chosen = parallel_choose(arena, count, choose_thirds, NULL);
        assert_int_equal(chosen.count, (count + 2) / 3);
        for (size_t index = 0; index < chosen.count; index++) {
            assert_int_equal(chosen.items[index], 3 * index);
        }
    }
}

struct sharing {
    struct arena *arena;
    size_t *marks[PARTS];
};

static void allocate_and_release(void *context, size_t part)
{
    struct sharing *sharing = context;
    index_vector growing = {0};
    for (uint32_t round = 0; round < 200; round++) {
        VECTOR_PUSH(sharing->arena, &growing, round);
        sharing->marks[part] = ARENA_NEW(sharing->arena, size_t);
        *sharing->marks[part] += part;
    }
    VECTOR_RELEASE(sharing->arena, &growing);
}

static void threads_share_an_arena(struct arena *arena)
{
    split_into(1);
    const int64_t used_before = arena_budget(arena)->used_bytes;
    struct sharing sharing = {arena_create(arena)};
    parallel_run(PARTS, allocate_and_release, &sharing);
    for (size_t part = 0; part < PARTS; part++) {
        assert_int_equal(*sharing.marks[part], part);
    }
    arena_destroy(sharing.arena);
    assert_int_equal(arena_budget(arena)->used_bytes, used_before);
}

static atomic_int attempts;
static atomic_int failures;

static const void *fail_at_first(struct arena *arena, const void *subject)
{
    (void)arena;
    for (int round = 0; round < 3; round++) {
        sched_yield(); /* so that the others ask meanwhile */
    }
    if (attempts++ == 0) {
        job_fail(ERROR_INPUT, "the first attempt");
    }
    return subject;
}

static void ask(void *table)
{
    memo_get(table, fail_at_first);
}

static void ask_and_go_on(void *table, size_t part)
{
    (void)part;
    struct error error;
    failures += !job_run(NULL, ask, table, &error);
}

static void a_value_is_computed_once_and_a_failure_stays_with_its_thread(struct arena *arena)
{
    split_into(1);
    struct memo_table *table = memo_table_create(arena, arena);
    parallel_run(PARTS, ask_and_go_on, table);
    assert_ptr_equal(memo_get(table, fail_at_first), arena);
    assert_int_equal(attempts, 2);
    assert_int_equal(failures, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_sort_is_stable_however_it_is_split),
        TEST(what_is_chosen_stays_in_order),
        TEST(threads_share_an_arena),
        TEST(a_value_is_computed_once_and_a_failure_stays_with_its_thread),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
