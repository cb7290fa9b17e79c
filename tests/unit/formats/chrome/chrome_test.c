#include "tests/support/harness.h"

#include "base/parallel.h"
#include "base/vector.h"
#include "formats/open.h"
#include "tests/support/chrome_text.h"
#include "tests/support/inspect.h"
#include "tests/support/listing.h"
#include "tests/support/sketch.h"

static const struct trace *open_json(struct arena *arena, const char *text)
{
    return inspect_bytes(arena, chrome_text(arena, text));
}

static void pairs_begins_and_ends_in_time_order(struct arena *arena)
{
    const struct trace *trace =
        open_json(arena, "[{'ph':'E','ts':9,'pid':1,'tid':'2','args':{'result':'done'}},"
                         "{'ph':'B','name':'inner','ts':2,'pid':1,'tid':2},"
                         "{'ph':'E','ts':3,'pid':'1','tid':2},"
                         "{'ph':'X','name':'whole','ts':4,'dur':1.5,'pid':1,'tid':2},"
                         "{'ph':'B','name':'outer','ts':0,'pid':1,'tid':2,'args':{'n':[1, 2]}},");
    assert_string_equal(trace->facts.format, "chrome-json");
    assert_string_equal(listing_slices(arena, trace), "outer 0+9000; inner 2000+1000; whole 4000+1500");
    assert_string_equal(inspect_args(arena, trace, 0), "n=[1, 2];result=done;");
    assert_string_equal(listing_warnings(arena, trace), "");
}

static void pairs_asynchronous_slices_by_id_and_name(struct arena *arena)
{
    const struct trace *trace = open_json(arena, "[{'ph':'b','cat':'c','name':'a','id':'0x1','ts':0,'pid':1,'tid':1},"
                                                 "{'ph':'b','cat':'c','name':'b','id':'0x1','ts':1,'pid':1,'tid':1},"
                                                 "{'ph':'e','cat':'c','name':'a','id':'0x1','ts':2,'pid':1,'tid':2},"
                                                 "{'ph':'e','cat':'c','id':'0x1','ts':5,'pid':1,'tid':2},"
                                                 "{'ph':'b','name':'p1','id2':{'local':7},'ts':0,'pid':1},"
                                                 "{'ph':'b','name':'p2','id2':{'local':7},'ts':1,'pid':2},"
                                                 "{'ph':'e','id2':{'local':7},'ts':3,'pid':1},"
                                                 "{'ph':'e','id2':{'local':7},'ts':8,'pid':2},"
                                                 "{'ph':'S','name':'old','id':7,'ts':2,'pid':2},"
                                                 "{'ph':'T','name':'old','id':7,'ts':3,'pid':2},"
                                                 "{'ph':'F','name':'old','id':7,'ts':4,'pid':2}]");
    assert_string_equal(listing_slices(arena, trace),
                        "a 0+2000; b 1000+4000; p1 0+3000; p2 1000+7000; old 2000+2000; old 3000+0");
    assert_int_equal(inspect_tally(arena, trace)->slice_count, 5);
}

static void names_and_orders_tracks_from_late_metadata(struct arena *arena)
{
    const struct trace *trace =
        open_json(arena, "{'traceEvents':[{'ph':'X','name':'a','ts':0,'dur':1,'pid':5,'tid':1},"
                         "{'ph':'X','name':'b','ts':0,'dur':1,'pid':5,'tid':2},"
                         "{'ph':'i','name':'c','ts':0,'pid':'Main','tid':'loop'},"
                         "{'ph':'M','name':'process_name','pid':5,'args':{'name':'Tab'}},"
                         "{'ph':'M','name':'process_labels','pid':5,'args':{'labels':'Inbox'}},"
                         "{'ph':'M','name':'thread_name','pid':5,'tid':2,'args':{'name':'IO '}},"
                         "{'ph':'M','name':'thread_sort_index','pid':5,'tid':2,"
                         "'args':{'sort_index':-1}}]}");
    assert_string_equal(listing_tracks(arena, trace), "Tab 5 (Inbox)/IO; Tab 5 (Inbox)/thread 1; Main/loop");
}

static void makes_a_counter_of_each_numeric_argument(struct arena *arena)
{
    const struct trace *trace = open_json(arena, "[{'ph':'C','name':'queue','ts':1,'args':{'value':3,'note':'x'}},"
                                                 "{'ph':'C','name':'queue','ts':0,'args':{'value':1.5,'lost':2}}]");
    assert_string_equal(listing_counters(arena, trace), "queue 0=1.5 1000=3; queue lost 0=2");
}

static void binds_flows_to_slices(struct arena *arena)
{
    const struct trace *trace = open_json(
        arena, "[{'ph':'f','name':'m','id':1,'ts':5,'tid':2},{'ph':'s','name':'m','id':1,'ts':1,'tid':1},"
               "{'ph':'X','name':'send','ts':0,'dur':2,'tid':1},{'ph':'X','name':'idle','ts':4,'dur':2,'tid':2},"
               "{'ph':'X','name':'receive','ts':7,'dur':1,'tid':2},"
               "{'ph':'X','name':'post','ts':9,'dur':1,'tid':1,'bind_id':'0x2','flow_out':true},"
               "{'ph':'X','name':'run','ts':11,'dur':1,'tid':2,'bind_id':'0x2','flow_in':true}]");
    assert_int_equal(slice_flow_partner(trace, sketch_find(trace, "send")), sketch_find(trace, "receive"));
    assert_int_equal(slice_flow_partner(trace, sketch_find(trace, "post")), sketch_find(trace, "run"));
    assert_int_equal(trace->flow_count, 2);
}

static void keeps_every_event_around_damage_and_says_so(struct arena *arena)
{
    static const char first[] = "{'ph':'X','name':'a','ts':0,'dur':1}";
    static const char last[] = "{'ph':'X','name':'b','ts':2,'dur':1}";
    static const char *const cases[][4] = {
        {"{'traceEvents':[", ",{'ph':'X','name':'lost','ts':1,'args':{'x':[1},", "]}", "damaged_json"},
        {"{'traceEvents':[", ",{'ph':'X','name':'lost','ts':1,\n", "]}", "damaged_json"},
        {"{'traceEvents':[", ",\nWARNING: a log line\n", "]}", "damaged_json"},
        {"{'traceEvents':[", ",7,", "]}", "damaged_json"},
        {"{'traceEvents':[", "],", "]}", "damaged_json"},
        {"{'devices':[{'id':0}}, 'traceEvents':[", ",", "]}", "damaged_json"},
        {"{'traceEvents':[", ",{'name':'lost','ts':1},", "]}", "no_phase"},
        {"{'traceEvents':[", ",{'ph':'X','name':'lost','ts':'soon','dur':1},", "]}", "bad_time"},
        {"{'traceEvents':[", ",{'ph':'X','name':'lost','ts':99,'dur':-1},", "]}", "bad_duration"},
        {"{'traceEvents':[", ",{'ph':'?','ts':1},", "]}", "unknown_phase"},
        {"{'traceEvents':[", ",", "]}{'traceEvents':[{'ph':'X','name':'lost','ts':1,'dur':1}]}", "trailing_text"},
        {"{'traceEvents':[", ",", "]", "cut_short"},
        {"[", ",", ",{'ph':'X','name':'lost','ts':1,'dur':1", "cut_short"},
        {"[", ",{'ph':'O','args':{'snapshot':{}}},", ",{}]\n", ""},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *text = arena_format(arena, "%s%s%s%s%s", cases[i][0], first, cases[i][1], last, cases[i][2]);
        const struct trace *trace = open_json(arena, text);
        assert_string_equal(
            arena_format(arena, "%s: %s: %s", text, listing_slices(arena, trace), listing_warnings(arena, trace)),
            arena_format(arena, "%s: a 0+1000; b 2000+1000: %s", text, cases[i][3]));
    }
}

static void finds_events_behind_a_long_preamble(struct arena *arena)
{
    struct buffer text = {.arena = arena};
    buffer_append_text(&text, "{'stackFrames':[");
    while (text.size < 600000) {
        buffer_append_text(&text, "{'name':'frame'},");
    }
    const size_t preamble = text.size;
    buffer_append_text(&text, "],'traceEvents':[{'ph':'X','name':'a','ts':0,'dur':1}]}");
    assert_string_equal(listing_slices(arena, open_json(arena, buffer_text(&text))), "a 0+1000");
    text.size = preamble;
    buffer_append_text(&text, "]}");
    assert_contains(inspect_bytes_refusal(arena, chrome_text(arena, buffer_text(&text))), "has no \"traceEvents\"");
}

static void damage_in_a_long_file_is_the_same_on_two_threads(struct arena *arena)
{
    static const char *const oddities[] = {"{'ph':'X','name':'f('x')','ts':1,'dur':1},", "{'ph':'X','args':{'a':[},",
                                           "7,"};
    struct buffer text = {.arena = arena};
    buffer_append_char(&text, '[');
    for (size_t i = 1; i < 30000; i++) {
        buffer_format(&text, "{'ph':'X','name':'n%zu','ts':%zu,'dur':1,'args':{'i':%zu}},\n", i % 7, i, i);
        buffer_append_text(&text, i % 3001 ? "" : oddities[i % COUNT_OF(oddities)]);
    }
    buffer_append_text(&text, "{'ph':'X','name':'cut");
    const char *path =
        harness_write_file(arena, harness_directory(arena), "t.json", chrome_text(arena, buffer_text(&text)));
    parallel_set_threads(1);
    const struct trace *alone = open_trace(arena, path, &(struct open_options){0});
    parallel_set_threads(2);
    const struct trace *helped = open_trace(arena, path, &(struct open_options){0});
    assert_int_equal(alone->slice_count, 29999 + 3);
    assert_string_equal(listing_slices(arena, helped), listing_slices(arena, alone));
    assert_string_equal(inspect_args(arena, helped, 30000), "i=29998;");
    assert_string_equal(listing_warnings(arena, helped), "damaged_json; cut_short; unescaped_quotes");
    for (uint32_t i = 0; i < alone->warning_count; i++) {
        assert_string_equal(helped->warnings[i].message, alone->warnings[i].message);
        assert_int_equal(helped->warnings[i].count, alone->warnings[i].count);
    }
}

static void hides_an_environment_however_it_is_written(struct arena *arena)
{
    static const char *const values[] = {
        "{\"env\" : {\"KEY\" : \"secret\"}}",
        "\"{\\\"env\\\": {\\\"KEY\\\": \\\"secret\\\"}}\"",
        "[\"{\\\"argv\\\": \\\"secret\\\"}\"]",
        "\"{'hf_token': 'secret'}\"",
    };
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        const char *json = arena_format(
            arena, "[{\"ph\":\"X\",\"ts\":0,\"dur\":1,\"args\":{\"job\":%s,\"tags\":[\"env\"]}}]", values[i]);
        assert_string_equal(inspect_args(arena, inspect_bytes(arena, bytes_of(json)), 0),
                            "job=(hidden: it holds an environment or a secret);tags=[\"env\"];");
    }
}

static void never_shows_an_environment(struct arena *arena)
{
    const struct trace *trace = open_json(arena, "{'env':{'TOKEN':'must-never-be-shown'},'traceEvents':[{'ph':'X',"
                                                 "'name':'a','ts':0,'dur':1,'args':{'argv':'must-never-be-shown',"
                                                 "'job':{'env':{'KEY':'must-never-be-shown'}},'n':1}}]}");
    assert_string_equal(inspect_args(arena, trace, 0), "job=(hidden: it holds an environment or a secret);n=1;");
    for (string_id id = 0; id < strings_count(trace->strings); id++) {
        assert_lacks(trace_text(trace, id), "must-never-be-shown");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(pairs_begins_and_ends_in_time_order),
        TEST(pairs_asynchronous_slices_by_id_and_name),
        TEST(names_and_orders_tracks_from_late_metadata),
        TEST(makes_a_counter_of_each_numeric_argument),
        TEST(binds_flows_to_slices),
        TEST(keeps_every_event_around_damage_and_says_so),
        TEST(finds_events_behind_a_long_preamble),
        TEST(damage_in_a_long_file_is_the_same_on_two_threads),
        TEST(never_shows_an_environment),
        TEST(hides_an_environment_however_it_is_written),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
