#include "hlo/device_groups.h"

#include "base/vector.h"
#include "tests/support/harness.h"

enum { IDS = 8 };

/* A letter for each id's group, in the order in which the groups first appear, then their size. */
static const char *sketch(struct arena *arena, struct bytes text)
{
    const struct device_groups groups = hlo_device_groups(arena, text, IDS);
    char letters[IDS + 1] = {0};
    char next = 'a';
    for (size_t id = 0; id < IDS; id++) {
        size_t first = 0;
        while (groups.group_of[first] != groups.group_of[id]) {
            first++;
        }
        letters[id] = (char)(groups.group_of[id] == NO_INDEX ? '?' : first < id ? letters[first] : next++);
    }
    return arena_format(arena, "%s %u", letters, groups.size);
}

static const char *const cases[][2] = {
    {"{}", "aaaaaaaa 0"},
    {"{{0,2},{1,3}}", "abab???? 2"},
    {"{{0,1,2,3,4,5,6,7,8,9}}", "aaaaaaaa 10"},
    {"[4,2]<=[8]", "aabbccdd 2"},
    {"[4,2]<=[2,4]T(1,0)", "abcdabcd 2"},
    {"[2,4]<=[2,2,2]T(1,0,2)", "aabbaabb 4"},
    {"[1,4]<=[4]", "aaaabbbb 4"},
    {"mesh['a'=2,'ab'=4] {'ab'}", "aaaabbbb 4"},
    {"mesh['a'=2,'b'=2,'c'=2] {'a','c'}", "aabbaabb 4"},
    {"[4,0]<=[8]", "???????? 0"},
    {"[4,2]<=[2,4]T(1,1)", "???????? 0"},
    {"[4,2]<=[99999999999,99999999999]", "???????? 0"},
    {"", "???????? 0"},
};

static void each_form_tells_the_groups(struct arena *arena)
{
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_string_equal(sketch(arena, bytes_of(cases[i][0])), cases[i][1]);
    }
}

static void damaged_text_still_gives_a_group_or_none_to_each_id(struct arena *arena)
{
    static const char alphabet[] = "{}[](),<='T019-";
    uint64_t seed = 1;
    for (size_t turn = 0; turn < 20000; turn++) {
        const char *whole = cases[harness_random(&seed, COUNT_OF(cases) - 1)][0];
        char *text = arena_copy(arena, bytes_of(whole));
        for (uint64_t edits = harness_random(&seed, 4); edits > 0; edits--) {
            text[harness_random(&seed, strlen(whole))] = alphabet[harness_random(&seed, strlen(alphabet))];
        }
        const struct bytes cut = {text, strlen(whole) - harness_random(&seed, 2)};
        const struct device_groups groups = hlo_device_groups(arena, cut, IDS);
        assert_true(groups.size > 0 || groups.group_of[0] == NO_INDEX || bytes_is(cut, "{}"));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(each_form_tells_the_groups),
        TEST(damaged_text_still_gives_a_group_or_none_to_each_id),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
