/* Arenas, the budget, jobs and the containers. */
#include "base/host_limits.h"
#include "base/map.h"
#include "base/parallel.h"
#include "base/sort.h"
#include "base/strings.h"
#include "base/vector.h"
#include "tests/support/harness.h"

#include <sys/stat.h>

struct usage {
    struct arena *arena;
    int opened;
    int closed;
};

static void count_close(void *context)
{
    ((struct usage *)context)->closed++;
}

static void use_everything(void *context)
{
    struct usage *usage = context;
    struct arena *child = arena_create(usage->arena);
    usage->opened++;
    arena_defer(child, count_close, usage);
    struct strings *strings = strings_create(child);
    struct map map = {.arena = child};
    index_vector numbers = {0};
    for (uint32_t i = 0; i < 100; i++) {
        map_put(&map, strings_intern(strings, bytes_of(arena_format(child, "name %u", i))), i);
        VECTOR_PUSH(usage->arena, &numbers, i);
    }
}

static void a_refused_request_leaks_nothing(struct arena *arena)
{
    (void)arena;
    bool finished = false;
    int64_t failing = 0;
    while (!finished) {
        struct budget budget = {.failing_request = ++failing};
        struct usage usage = {arena_create_root(&budget)};
        struct error error;
        finished = job_run(NULL, use_everything, &usage, &error);
        assert_int_equal(error.code, finished ? ERROR_NONE : ERROR_MEMORY);
        arena_destroy(usage.arena);
        assert_int_equal(budget.used_bytes, 0);
        assert_int_equal(usage.closed, usage.opened);
    }
    assert_true(failing > 10);
}

static void take_a_mebibyte(void *arena)
{
    arena_allocate(arena, 1024, 1024);
}

static void take_too_much_to_count(void *arena)
{
    arena_allocate(arena, SIZE_MAX / 2, 4);
}

static void the_limit_names_the_way_out(struct arena *arena)
{
    struct budget budget = {.limit_bytes = 512 * 1024};
    struct arena *small = arena_create_root(&budget);
    assert_job_fails(take_a_mebibyte, small, ERROR_MEMORY, "512 KiB");
    assert_job_fails(take_a_mebibyte, small, ERROR_MEMORY, "--load-range");
    arena_destroy(small);
    assert_job_fails(take_too_much_to_count, arena, ERROR_MEMORY, "out of memory");
}

static void the_default_limits_respect_the_tightest_cgroup(struct arena *arena)
{
    const char *root = harness_directory(arena);
    static const char *const folders[] = {"proc",
                                          "proc/self",
                                          "sys",
                                          "sys/fs",
                                          "sys/fs/cgroup",
                                          "sys/fs/cgroup/job",
                                          "sys/fs/cgroup/job/task",
                                          "sys/fs/cgroup/cpu"};
    for (size_t i = 0; i < COUNT_OF(folders); i++) {
        assert_int_equal(mkdir(arena_format(arena, "%s/%s", root, folders[i]), 0700), 0);
    }
    harness_write_file(arena, root, "proc/meminfo", BYTES("MemTotal: 9000 kB\nMemAvailable:   8000 kB\n"));
    assert_int_equal(host_free_bytes(root), 8000 * 1024);

    harness_write_file(arena, root, "proc/self/cgroup", BYTES("0::/job/task\n"));
    harness_write_file(arena, root, "sys/fs/cgroup/job/task/memory.max", BYTES("max\n"));
    harness_write_file(arena, root, "sys/fs/cgroup/job/memory.max", BYTES("1000000\n"));
    harness_write_file(arena, root, "sys/fs/cgroup/job/memory.current", BYTES("900000\n"));
    harness_write_file(arena, root, "sys/fs/cgroup/job/memory.stat", BYTES("anon 5\ninactive_file 300000\n"));
    assert_int_equal(host_free_bytes(root), 400000);

    const uint32_t cores = host_usable_cores(root);
    harness_write_file(arena, root, "sys/fs/cgroup/job/task/cpu.max", BYTES("max 100000\n"));
    assert_int_equal(host_usable_cores(root), cores);
    harness_write_file(arena, root, "sys/fs/cgroup/job/cpu.max", BYTES("150000 100000\n"));
    assert_int_equal(host_usable_cores(root), cores < 2 ? cores : 2);
    harness_write_file(arena, root, "sys/fs/cgroup/cpu/cpu.cfs_quota_us", BYTES("25000\n"));
    harness_write_file(arena, root, "sys/fs/cgroup/cpu/cpu.cfs_period_us", BYTES("50000\n"));
    harness_write_file(arena, root, "proc/self/cgroup", BYTES("5:cpuset:/\n4:cpu,cpuacct:/docker/1\n"));
    assert_int_equal(host_usable_cores(root), 1);
}

static void fail_from_three(void *context, size_t index)
{
    atomic_fetch_add((atomic_int *)context, 1);
    if (index >= 3) {
        job_fail(ERROR_INPUT, "part %zu", index);
    }
}

static void run_ten_parts(void *context)
{
    parallel_set_threads(4);
    parallel_run(10, fail_from_three, context);
}

static void parallel_work_fails_with_its_first_error(struct arena *arena)
{
    (void)arena;
    atomic_int runs = 0;
    parallel_set_threads(4);
    parallel_run(3, fail_from_three, &runs);
    assert_int_equal(runs, 3);
    assert_job_fails(run_ten_parts, &runs, ERROR_INPUT, "part 3");
}

static void cancel_and_check(void *context)
{
    (void)context;
    atomic_store(&job_current()->cancelled, true);
    job_advance(1);
}

static void a_cancelled_job_unwinds(struct arena *arena)
{
    (void)arena;
    assert_job_fails(cancel_and_check, NULL, ERROR_CANCELLED, "cancelled");
}

static void a_map_agrees_with_an_array(struct arena *arena)
{
    enum { KEYS = 300 };
    uint32_t expected[KEYS];
    memset(expected, 0xff, sizeof(expected));
    struct map map = {.arena = arena};
    uint64_t seed = 1;
    for (uint32_t round = 0; round < 20000; round++) {
        const uint64_t key = harness_random(&seed, KEYS);
        expected[key] = harness_random(&seed, 3) ? round : NO_INDEX;
        map_put(&map, key << 40, expected[key]);
        const uint64_t asked = harness_random(&seed, KEYS);
        assert_int_equal(map_get(&map, asked << 40), expected[asked]);
    }
}

static void equal_strings_get_one_id(struct arena *arena)
{
    struct strings *strings = strings_create(arena);
    assert_int_equal(strings_intern(strings, BYTES("")), 0);
    for (uint32_t round = 0; round < 2000; round++) {
        const char *text = arena_format(arena, "%u", round % 1000);
        assert_int_equal(strings_intern(strings, bytes_of(text)), round % 1000 + 1);
    }
    assert_string_equal(strings_text(strings, 500), "499");
    assert_int_equal(strings_find(strings, BYTES("absent")), NO_INDEX);
}

static void sorts_are_stable_over_the_whole_range(struct arena *arena)
{
    static const int64_t choices[] = {INT64_MIN, -5, 0, 7, 1 << 20, INT64_MAX};
    uint64_t seed = 2;
    for (size_t count = 0; count < 3000; count = 3 * count + 1) {
        int64_t *keys = ARENA_ARRAY(arena, int64_t, count);
        uint32_t *order = ARENA_ARRAY(arena, uint32_t, count);
        for (uint32_t i = 0; i < count; i++) {
            keys[i] = choices[harness_random(&seed, COUNT_OF(choices))];
            order[i] = i;
        }
        sort_indexes(arena, order, count, keys);
        for (size_t i = 1; i < count; i++) {
            assert_true(keys[order[i - 1]] < keys[order[i]] ||
                        (keys[order[i - 1]] == keys[order[i]] && order[i - 1] < order[i]));
        }
        sort_integers(arena, keys, count);
        for (size_t i = 1; i < count; i++) {
            assert_true(keys[i - 1] <= keys[i]);
        }
    }
}

static void later_members_decide_the_ties_of_earlier_ones(struct arena *arena)
{
    struct row {
        bool flag;
        uint32_t small;
        int64_t time;
        uint64_t address;
        double share;
        const char *name;
        size_t place;
    } rows[] = {
        {true, 0, 0, 0, 0, "a", 8},
        {false, 0, 0, 0, 0, "a", 7},
        {false, NO_INDEX, 0, 0, 0, "a", 6},
        {false, NO_INDEX, UNKNOWN, 0, 0, "a", 5},
        {false, NO_INDEX, UNKNOWN, UINT64_MAX, 0, "a", 4},
        {false, NO_INDEX, UNKNOWN, UINT64_MAX, -0.5, "b", 3},
        {false, NO_INDEX, UNKNOWN, UINT64_MAX, -0.5, "c", 0},
        {false, NO_INDEX, UNKNOWN, UINT64_MAX, -0.5, "c", 1},
        {false, NO_INDEX, UNKNOWN, UINT64_MAX, -0.5, "c", 2},
    };
    SORT_BY(arena, rows, COUNT_OF(rows), RISING(flag), FALLING(small), RISING(time), FALLING(address), RISING(share),
            FALLING(name));
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        assert_int_equal(rows[i].place, i);
    }
}

static void large_items_are_sorted_stably(struct arena *arena)
{
    enum { COUNT = 5000 };
    struct large {
        int64_t key;
        uint32_t places[60];
    } *items = ARENA_ARRAY(arena, struct large, COUNT);
    uint64_t state = 5;
    for (uint32_t i = 0; i < COUNT; i++) {
        items[i] = (struct large){(int64_t)harness_random(&state, 700), {[0] = i, [59] = i}};
    }
    SORT_BY(arena, items, COUNT, RISING(key));
    for (size_t i = 1; i < COUNT; i++) {
        assert_true(items[i - 1].key < items[i].key ||
                    (items[i - 1].key == items[i].key && items[i - 1].places[0] < items[i].places[0]));
        assert_int_equal(items[i].places[59], items[i].places[0]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(large_items_are_sorted_stably),
        TEST(a_refused_request_leaks_nothing),
        TEST(the_limit_names_the_way_out),
        TEST(the_default_limits_respect_the_tightest_cgroup),
        TEST(parallel_work_fails_with_its_first_error),
        TEST(a_cancelled_job_unwinds),
        TEST(a_map_agrees_with_an_array),
        TEST(equal_strings_get_one_id),
        TEST(sorts_are_stable_over_the_whole_range),
        TEST(later_members_decide_the_ties_of_earlier_ones),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
