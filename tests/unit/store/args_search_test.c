#include "base/parallel.h"
#include "store/args_search.h"
#include "tests/support/chrome_text.h"
#include "tests/support/harness.h"
#include "tests/support/inspect.h"

#define PICK(state, choices) (choices)[harness_random(state, COUNT_OF(choices))]

static const char *const keys[] = {
    "bytes", "Bytes",   "b\\u0079tes", "bytes_read", "my bytes", "Input Dims", "input_dims", "Input\\u0020Dims",
    "a\\/b", "api_key", "api key",     "env",        "n",        "_",          "note",
};

static const char *const values[] = {
    "7",
    "8",
    "'7'",
    "'bytes'",
    "{'bytes': 7}",
    "['n', 7]",
    "'\\'bytes\\': 7'",
    "'C:\\\\temp'",
    "{'env': {'n': 7}}",
    "'python train.py --lr 7'",
};

static void append_args(struct buffer *text, uint64_t *state)
{
    buffer_append_text(text, ",'args':{");
    for (uint64_t pair = harness_random(state, 5); pair > 0; pair--) {
        const char *key = PICK(state, keys);
        buffer_format(text, "'%s': %s%s", key, PICK(state, values), pair > 1 ? ", " : "");
    }
    buffer_append_text(text, "}}");
}

/* A slice that begins and ends with events of their own joins the arguments of both. */
static const struct trace *random_trace(struct arena *arena, uint64_t *state, size_t count)
{
    struct buffer text = {.arena = arena};
    buffer_append_text(&text, "{'traceEvents':[");
    for (size_t i = 0; i < count; i++) {
        const bool is_whole = harness_random(state, 4) > 0;
        buffer_format(&text, "%s{'ph':'%s','name':'op','pid':1,'tid':%d,'ts':%zu%s", i ? "," : "", is_whole ? "X" : "B",
                      is_whole ? (int)harness_random(state, 3) : 9, 10 * i, is_whole ? ",'dur':5" : "");
        if (!is_whole) {
            append_args(&text, state);
            buffer_format(&text, ",{'ph':'E','pid':1,'tid':9,'ts':%zu", 10 * i + 5);
        }
        append_args(&text, state);
    }
    buffer_append_text(&text, "]}");
    return inspect_bytes(arena, chrome_text(arena, buffer_text(&text)));
}

static bool holds_text(const void *text, struct bytes value)
{
    return bytes_find(value, text) != NULL;
}

struct visit {
    const struct args_query *query;
    bool matches;
};

static void test_shown_pair(void *context, struct bytes key, struct bytes value)
{
    struct visit *visit = context;
    visit->matches |= args_key_matches(key, visit->query->key) && holds_text(visit->query->context, value);
}

/* Returns how many slices match. */
static size_t assert_search_agrees(struct arena *arena, const struct trace *trace, uint64_t *state, const char *key,
                                   const char *text)
{
    const struct args_query query = {bytes_of(key), holds_text, text};
    uint64_t *asked = ARENA_ARRAY(arena, uint64_t, trace->slice_count / 64 + 1);
    const uint64_t left_out = harness_random(state, 3);
    for (slice_id slice = 0; slice < trace->slice_count; slice++) {
        asked[slice / 64] |= (uint64_t)(harness_random(state, 3) >= left_out) << slice % 64;
    }
    parallel_set_threads(1 + (uint32_t)harness_random(state, 4));
    parallel_shrink_parts(harness_random(state, 4) ? 4096 : 1);
    const uint64_t *found = args_search(arena, trace, &query, asked);
    parallel_shrink_parts(1);

    struct args_reader *reader = args_reader_create(arena, trace);
    size_t count = 0;
    for (slice_id slice = 0; slice < trace->slice_count; slice++) {
        struct visit visit = {&query, false};
        if (asked[slice / 64] >> slice % 64 & 1) {
            args_visit(reader, slice, &(struct args_visitor){test_shown_pair, &visit});
        }
        assert_int_equal(found[slice / 64] >> slice % 64 & 1, visit.matches);
        count += visit.matches;
    }
    return count;
}

static void a_search_finds_what_a_visit_shows(struct arena *arena)
{
    static const char *const found[][2] = {
        {"bytes", "7"}, {"BYTES", "bytes"}, {"input_dims", "8"}, {"a/b", "7"},       {"n", "7"},
        {"_", "7"},     {" ", "8"},         {"api_key", "7"},    {"note", "hidden"}, {"my_bytes", "temp"},
    };
    static const char *const not_found[][2] = {
        {"env", "7"}, {"note", "train.py"}, {"note", "{\"env"}, {"byte", "7"}, {"", "7"}};
    uint64_t state = 19;
    const struct trace *trace = random_trace(arena, &state, 6000);
    for (size_t i = 0; i < COUNT_OF(found); i++) {
        assert_true(assert_search_agrees(arena, trace, &state, found[i][0], found[i][1]) > 0);
    }
    for (size_t i = 0; i < COUNT_OF(not_found); i++) {
        assert_int_equal(assert_search_agrees(arena, trace, &state, not_found[i][0], not_found[i][1]), 0);
    }
}

/* In small chunks, each with a block of its own, of which few hold the key. */
static void only_blocks_without_the_key_are_skipped(struct arena *arena)
{
    static const char *const spellings[] = {"_in dims", " In_Dims", "_in\\u0020dims", "\\u005fin dims"};
    enum { COUNT = 4000, SPACING = 250 };
    struct buffer text = {.arena = arena};
    buffer_append_text(&text, "{'schemaVersion':1,'traceEvents':[");
    for (size_t i = 1; i <= COUNT; i++) {
        buffer_format(&text, "%s{'ph':'X','cat':'cpu_op','name':'op','pid':1,'tid':1,'ts':%zu,'dur':5,'args':{'%s':7}}",
                      i > 1 ? ",\n" : "", 10 * i, i % SPACING ? "other" : spellings[i / SPACING % COUNT_OF(spellings)]);
    }
    buffer_append_text(&text, "]}");
    parallel_shrink_parts(256);
    const struct trace *trace = inspect_bytes(arena, chrome_text(arena, buffer_text(&text)));
    parallel_shrink_parts(1);
    uint64_t asked[COUNT / 64 + 1] = {0};
    memset(asked, 0xff, COUNT / 8);
    const uint64_t *found = args_search(arena, trace, &(struct args_query){BYTES("_in_dims"), holds_text, "7"}, asked);
    for (slice_id slice = 0; slice < COUNT; slice++) {
        assert_int_equal(found[slice / 64] >> slice % 64 & 1, (slice + 1) % SPACING == 0);
    }
}

static void keys_that_are_not_in_the_raw_bytes_are_found(struct arena *arena)
{
    uint64_t state = 7;
    const struct trace *trace = inspect_path(arena, "samples/xla/mlp_train-plain.xplane.pb");
    assert_true(assert_search_agrees(arena, trace, &state, "hlo_module", "jit") > 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_search_finds_what_a_visit_shows),
        TEST(only_blocks_without_the_key_are_skipped),
        TEST(keys_that_are_not_in_the_raw_bytes_are_found),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
