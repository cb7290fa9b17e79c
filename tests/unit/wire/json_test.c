/* Needs only src/base, src/wire/json and cmocka, so that it can be cross-compiled. */
#include "tests/support/harness.h"

#include "base/limits.h"
#include "wire/json/scan.h"

static size_t supply(void *context, void *into, size_t least, size_t size)
{
    (void)least;
    struct bytes *rest = context;
    const size_t count = min_size(size, rest->size);
    memcpy(into, rest->data, count);
    *rest = bytes_after(*rest, count);
    return count;
}

static void write_members(struct buffer *out, const struct json_members *members, struct buffer *scratch)
{
    for (size_t i = 0; i < members->count; i++) {
        buffer_append(out, members->items[i].key);
        buffer_append_char(out, '=');
        buffer_append(out, json_text(members->items[i].value, scratch));
        buffer_append_char(out, '|');
    }
}

/* All that the scanner makes of an array of records, as text. */
static struct bytes transcribe(struct arena *arena, struct bytes text, const struct json_path *path, size_t window)
{
    static const char *const keys[] = {"ph", NULL};
    struct json *json = json_open_on(arena, (struct json_supply){supply, &text}, path, window);
    struct json_record record = {.inner_key = BYTES("args")};
    struct buffer out = {.arena = arena};
    struct buffer scratch = {.arena = arena};
    json_enter(json, JSON_ARRAY);
    do {
        while (json_next_item(json)) {
            if (json_take_record(json, &record)) {
                write_members(&out, &record.members, &scratch);
                write_members(&out, &record.inner, &scratch);
                buffer_append_char(&out, ';');
            }
        }
        if (json_state(json) != JSON_SOUND) {
            buffer_format(&out, "%s at %lld;", json_state(json) == JSON_CUT ? "cut" : "damaged",
                          (long long)json_offset(json));
        }
    } while (json_state(json) == JSON_DAMAGED && json_recover(json, 1, keys));
    if (json_repairs(json)) {
        buffer_format(&out, "%lld repaired", (long long)json_repairs(json));
    }
    return (struct bytes){buffer_text(&out), out.size};
}

static const char *transcribe_every_way(struct arena *arena, struct bytes text)
{
    static const size_t windows[] = {1, 7, 33, 100, 4096};
    const struct bytes first = transcribe(arena, text, json_paths()[0], 1 << 16);
    struct arena *scratch = arena_create(arena);
    for (const struct json_path *const *path = json_paths(); *path; path++) {
        for (size_t i = 0; i < COUNT_OF(windows); i++) {
            const struct bytes other = transcribe(scratch, text, *path, windows[i]);
            if (!bytes_equal(first, other)) {
                fail_msg("%s with a window of %zu gives\n%s\nand not\n%s", (*path)->name, windows[i], other.data,
                         first.data);
            }
        }
    }
    arena_destroy(scratch);
    return first.data;
}

static void forgives_what_profilers_write(struct arena *arena)
{
    static const char *const cases[][2] = {
        {"\xef\xbb\xbf\r\n[{\"a\" : 1 ,\r\n\"b\":\"x\"}]", "a=1|b=x|;"},
        {"[,{\"a\":1,},,{,\"a\":2},]", "a=1|;a=2|;"},
        {"[{\"a\": -nan, \"b\": N/A, \"c\": , \"d\": not known\n}]", "a=-nan|b=N/A|c=|d=not known|;"},
        {"[{\"args\":{\"k\":[1,{\"]\":\"}\"}],\"args\":{}},\"z\":0}]",
         "args={\"k\":[1,{\"]\":\"}\"}],\"args\":{}}|z=0|k=[1,{\"]\":\"}\"}]|args={}|;"},
        {"[{\"a\":\"q\\\"\\\\\\n\\u00b5\\ud83d\\ude00\\ud83d\"}]", "a=q\"\\\n\xc2\xb5\xf0\x9f\x98\x80\xef\xbf\xbd|;"},
        {"[{\"a\":\"C:\\users\\tom\\new.py\"}]", "a=C:\\users\\tom\\new.py|;"},
        {"[{\"a\":\"\x01\xff\t\"}]", "a=\x01\xff\t|;"},
        {"[{\"a\": \"{\"m\": \"f\", \"n\": 8}(3)\", \"b\": 1}]", "a={\"m\": \"f\", \"n\": 8}(3)|b=1|;1 repaired"},
        {"[{\"a\": \"f(\"x\", \"y\")\n(1)\", \"b\": 1}]", "a=f(\"x\", \"y\")\n(1)|b=1|;1 repaired"},
        {"[{\"a\":\"5\" disk\",\"b\":\"x\"},{\"a\":\"7\" too\"}]", "a=5\" disk|b=x|;a=7\" too|;2 repaired"},
        {"[{\"a\": \"C:\\dir\\\", \"b\": 1}]", "a=C:\\dir\\|b=1|;1 repaired"},
        {"[{\"a\":1},{\"a\":2", "a=1|;cut at 9;"},
        {"[{\"ph\":1,\"a\":[1},{\"ph\":2}]", "damaged at 1;ph=2|;"},
        {"[{\"ph\":1,\"args\":{\"a\":1,{\"ph\":2}]", "damaged at 1;ph=2|;"},
        {"[1,[{}],\"x\",{\"a\":1}]", "a=1|;"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_string_equal(transcribe_every_way(arena, bytes_of(cases[i][0])), cases[i][1]);
    }
}

static void paths_and_windows_agree_on_damaged_text(struct arena *arena)
{
    static const char event[] = "{\"ph\": \"X\", \"name\": \"void kernel<float, 128>(float const*, \\\"q\\\")\",\n"
                                " \"ts\": 1428625746311.475, \"args\": {\"dims\": [[151936, 1024], [], [8944], "
                                "[\"a\", {\"b\": null}]], \"id\": 4}},\n";
    static const char awkward[] = "\"\\{}[],: \n\x1f\x80\xfb\xdd=\0";
    uint64_t seed = 1;
    for (size_t round = 0; round < 600; round++) {
        struct buffer text = {.arena = arena};
        buffer_format(&text, "[%s%s%s]", event, event, event);
        for (size_t count = harness_random(&seed, 6); count > 0; count--) {
            text.data[1 + harness_random(&seed, text.size - 1)] = awkward[harness_random(&seed, sizeof(awkward) - 1)];
        }
        text.size -= round % 3 ? 0 : harness_random(&seed, text.size);
        transcribe_every_way(arena, buffer_bytes(&text));
    }
}

static void splits_a_record_of_many_members(struct arena *arena)
{
    struct buffer text = {.arena = arena};
    buffer_append_text(&text, "{\"args\":{");
    for (int i = 0; i < 1000; i++) {
        buffer_format(&text, "\"k%d\":%d,", i, i);
    }
    buffer_append_text(&text, "},\"last\":1}");
    struct json_record record = {.inner_key = BYTES("args")};
    assert_true(json_take_record(json_open_bytes(arena, buffer_bytes(&text)), &record));
    assert_int_equal(record.members.count, 2);
    assert_int_equal(record.inner.count, 1000);
    assert_int_equal(json_integer(record.inner.items[999].value), 999);
}

static void skips_what_is_not_asked_for(struct arena *arena)
{
    struct bytes text = BYTES("{\"a\":{\"x\":[1,[2,{}]],\"y\":\"}\"},\"b\":[7,8,9],\"c\":3,\"d\":4} ");
    struct json *json = json_open_on(arena, (struct json_supply){supply, &text}, json_paths()[0], 4);
    struct bytes key;
    assert_false(json_enter(json, JSON_ARRAY));
    assert_true(json_enter(json, JSON_OBJECT));
    assert_true(json_next_key(json, &key) && bytes_is(key, "a"));
    assert_true(json_next_key(json, &key) && json_enter(json, JSON_ARRAY) && json_next_item(json));
    assert_int_equal(json_integer(json_take(json)), 7);
    assert_true(json_next_item(json) && json_next_item(json));
    assert_false(json_next_item(json));
    assert_true(bytes_is(key, "b"));
    assert_true(json_next_key(json, &key) && json_next_key(json, &key) && bytes_is(key, "d"));
    assert_int_equal(json_integer(json_take(json)), 4);
    assert_false(json_next_key(json, &key));
    assert_int_equal(json_peek(json), JSON_ABSENT);
    assert_int_equal(json_state(json), JSON_SOUND);
}

static void walks_the_head_of_a_file(struct arena *arena)
{
    (void)arena;
    const struct json_value head = json_container(BYTES(" {\"a\": {\"b\": [5, 6]}, \"c\": \"x\", \"d\": [1, 2"));
    struct json_cursor items = json_walk(json_find(json_find(head, "a"), "b"));
    struct json_member item;
    assert_true(json_walk_next(&items, &item) && json_integer(item.value) == 5);
    assert_true(json_walk_next(&items, &item) && json_integer(item.value) == 6);
    assert_false(json_walk_next(&items, &item));
    assert_int_equal(json_find(head, "c").type, JSON_STRING);
    assert_int_equal(json_find(head, "d").type, JSON_ABSENT);
    assert_int_equal(json_container(BYTES("text")).type, JSON_ABSENT);
}

static void reads_microseconds_exactly(struct arena *arena)
{
    (void)arena;
    static const struct {
        const char *text;
        int64_t nanoseconds;
    } cases[] = {
        {"1712195495519689.047", INT64_C(1712195495519689047)},
        {"1606911006433250", INT64_C(1606911006433250000)},
        {"5.87", 5870},
        {"20.12599945068359", 20126},
        {"0.0005", 1},
        {"1e-05", 0},
        {"1.5E3", 1500000},
        {"-2.5", -2500},
        {"9223372036854775.807", INT64_MAX},
        {"9223372036854775.808", UNKNOWN},
        {"18446744073709551616", UNKNOWN},
        {"1234567:", UNKNOWN},
        {"1234567/", UNKNOWN},
        {"inf", UNKNOWN},
        {"", UNKNOWN},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_int_equal(json_scaled((struct json_value){bytes_of(cases[i].text), JSON_WORD}, 3), cases[i].nanoseconds);
    }
}

static void take_value(void *json)
{
    json_take(json);
}

static void skip_value(void *json)
{
    json_enter(json, JSON_ARRAY);
    while (json_next_item(json)) {
    }
}

static size_t supply_endless_string(void *context, void *into, size_t least, size_t size)
{
    (void)least;
    bool *begun = context;
    memset(into, 'x', size);
    *(char *)into = *begun ? 'x' : '"';
    *begun = true;
    return size;
}

static void names_the_limit_that_is_passed(struct arena *arena)
{
    const struct bytes deep = {memset(arena_allocate(arena, 100000, 1), '[', 100000), 100000};
    assert_job_fails(take_value, json_open_bytes(arena, deep), ERROR_LIMIT, "deeper than the limit of 512");
    assert_job_fails(skip_value, json_open_bytes(arena, deep), ERROR_LIMIT, "deeper than the limit of 512");
    bool begun = false;
    struct json *endless =
        json_open_on(arena, (struct json_supply){supply_endless_string, &begun}, json_paths()[0], LIMIT_STRING_BYTES);
    assert_job_fails(take_value, endless, ERROR_LIMIT, "limit of 64 MiB");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(forgives_what_profilers_write),   TEST(paths_and_windows_agree_on_damaged_text),
        TEST(splits_a_record_of_many_members), TEST(skips_what_is_not_asked_for),
        TEST(walks_the_head_of_a_file),        TEST(reads_microseconds_exactly),
        TEST(names_the_limit_that_is_passed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
