#include "hlo/difference.h"
#include "hlo/graph.h"
#include "hlo/reading/encode.h"
#include "hlo/reading/reading.h"
#include "hlo/reading/window.h"
#include "tests/support/harness.h"

static struct bytes proto_of(struct arena *arena, struct bytes text)
{
    const struct hlo_protos modules = hlo_read_modules(arena, text);
    assert_int_equal(modules.protos.count, 1);
    return modules.protos.items[0];
}

static const struct hlo_module *module_of(struct arena *arena, const char *text)
{
    return hlo_parse(arena, proto_of(arena, bytes_of(text)));
}

static const char *loss_of(struct arena *arena, const char *text)
{
    return arena_copy(arena, hlo_outline_of(proto_of(arena, bytes_of(text))).loss);
}

static struct hlo_description describe(struct arena *arena, const struct hlo_module *module, const char *name)
{
    assert_non_null(hlo_find(module, name));
    return hlo_describe(arena, module, hlo_find(module, name));
}

static const char *sample(struct arena *arena)
{
    return arena_copy(arena,
                      harness_read_file(arena, "samples/hlo/dump/module_0000.jit_mlp.cpu_after_optimizations.txt"));
}

static const char *replaced(struct arena *arena, const char *text, const char *old, const char *new)
{
    struct buffer result = {.arena = arena};
    assert_contains(text, old);
    for (const char *found; (found = strstr(text, old)); text = found + strlen(old)) {
        buffer_format(&result, "%.*s%s", (int)(found - text), text, new);
    }
    buffer_append_text(&result, text);
    return buffer_text(&result);
}

static void text_by_hand_is_read_by_its_tokens(struct arena *arena)
{
    const char *text = arena_copy(arena, harness_read_file(arena, "tests/data/hlo/by-hand.hlo"));
    const struct hlo_module *module = module_of(arena, text);
    assert_string_equal(loss_of(arena, text), "");
    assert_int_equal(hlo_counts_of(module).instructions, 13);
    assert_near(describe(arena, module, "product").model_flops, 512, 0);
    assert_string_equal(describe(arena, module, "x").framework_op, "inputs['a}, b']:");
    assert_contains(describe(arena, module, "mixed").text, "dot(f32[8,2] %product, f32[2,2] %table)");
    const struct hlo_graph *graph = hlo_graph_create(arena, module);
    const struct hlo_links users = hlo_graph_node(graph, hlo_graph_find(graph, "zero")).users;
    assert_int_equal(users.count, 1);
    assert_string_equal(hlo_graph_node(graph, users.items[0]).name, "top");
}

static void costs_come_from_the_attributes(struct arena *arena)
{
    const struct hlo_module *module = module_of(
        arena, "ENTRY e {\n x = f32[2,8,8,3]{3,2,1,0:T(8,128)(2,1)S(1)} parameter(0)\n k = f32[3,3,3,16] parameter(1)\n"
               " c = f32[2,4,4,16] convolution(x, k), window={size=3x3 stride=2x2 pad=0_1x0_1}, "
               "dim_labels=b01f_01io->b01f\n q = s4[<=10]{0:E(4)} parameter(2)\n}\n");
    /* Of the 12 pairs of an output and a kernel position along an axis, one reads padding. */
    assert_near(describe(arena, module, "c").model_flops, 2.0 * 2 * 3 * 16 * 11 * 11, 0);
    assert_string_equal(describe(arena, module, "x").shape, "f32[2,8,8,3]{3,2,1,0:T(8,128)(2,1)S(1)}");
    const struct hlo_graph *graph = hlo_graph_create(arena, module);
    assert_int_equal(hlo_graph_node(graph, hlo_graph_find(graph, "q")).size_bytes, 5);
}

static void the_source_is_the_innermost_frame_of_the_user(struct arena *arena)
{
    for (int32_t excess = 0; excess <= 1; excess++) {
        const char *text = arena_format(
            arena,
            "HloModule m\nFileNames\n1 \"main.py\"\n2 \"/v/site-packages/nn.py\"\nFileLocations\n"
            "1 {file_name_id=1 line=5 end_line=6}\n2 {file_name_id=1 line=9}\n3 {file_name_id=2 line=70}\n"
            "StackFrames\n1 {file_location_id=1 parent_frame_id=%d}\n2 {file_location_id=2 parent_frame_id=%d}\n"
            "3 {file_location_id=3 parent_frame_id=%d}\n4 {file_location_id=3 parent_frame_id=%d}\n"
            "ENTRY e {\n a = f32[] parameter(0), metadata={stack_frame_id=3}\n"
            " b = f32[] negate(a), metadata={stack_frame_id=4}\n}\n",
            excess, 1 + excess, 2 + excess, excess);
        assert_string_equal(describe(arena, module_of(arena, text), "a").source, "main.py:9");
        assert_string_equal(describe(arena, module_of(arena, text), "b").source, "/v/site-packages/nn.py:70");
    }
}

static void text_cut_anywhere_keeps_its_whole_instructions_and_says_so(struct arena *arena)
{
    const char *text = sample(arena);
    const size_t first = (size_t)(strchr(strstr(text, "parameter(0)"), '\n') + 1 - text);
    int64_t earlier = 0;
    for (size_t size = first; size <= (size_t)(strrchr(text, '}') - text); size++) {
        struct arena *scratch = arena_create(arena);
        const struct bytes proto = proto_of(scratch, (struct bytes){text, size});
        assert_contains(arena_copy(scratch, hlo_outline_of(proto).loss), "cut off");
        assert_in_range(hlo_count_instructions(proto), earlier, 24);
        earlier = hlo_count_instructions(proto);
        arena_destroy(scratch);
    }
    assert_int_equal(earlier, 24);
}

static void a_bad_line_costs_only_itself(struct arena *arena)
{
    static const char *const faults[] = {"tanh(%param_0.1", "tanh(%param_0.1), a={", "tanh(%param_0.1), a=\"", "?"};
    for (size_t i = 0; i < COUNT_OF(faults); i++) {
        const char *text = replaced(
            arena, sample(arena), "tanh(%param_0.1), metadata={op_name=\"jit(mlp)/tanh\" stack_frame_id=5}", faults[i]);
        assert_contains(loss_of(arena, text), "line 37 ");
        assert_int_equal(hlo_counts_of(module_of(arena, text)).instructions, 23);
    }
    assert_contains(loss_of(arena, "ENTRY e {\n b = f32[] negate(a)\n}\n"), "does not hold");
}

static const char *wrapped(struct arena *arena, const char *text, size_t width)
{
    struct buffer result = {.arena = arena};
    for (size_t column = 0; *text; text++) {
        buffer_append_text(&result, column == width && *text != '\n' ? "\n" : "");
        column = *text == '\n' ? 0 : column % width + 1;
        buffer_append_char(&result, *text);
    }
    return buffer_text(&result);
}

static void pasted_text_is_the_same_module(struct arena *arena)
{
    const char *text = sample(arena);
    const char *const pastes[] = {
        replaced(arena, text, "\n", "\r\n"),
        arena_format(arena, ">>> print(compiled.as_text())\n```\n%s```\nWhy is it slow?\n", text),
        arena_format(arena, "[rank3]: %s", replaced(arena, text, "\n", "\n[rank3]: ")),
        arena_format(arena, "I0314 09:12:01.2 a.py:6] %s", replaced(arena, text, "\n", "\nI0314 09:12:02.35 a.py:6] ")),
        arena_format(arena, "'%s'", replaced(arena, text, "\n", "\\n")),
        wrapped(arena, text, 80),
        arena_format(arena, "[  9.5] %s", replaced(arena, text, "\n", "\n[ 10.25] ")),
        arena_format(arena, "> %s", replaced(arena, wrapped(arena, text, 70), "\n", "\n> ")),
        arena_format(arena, "%0200d\n%s", 0, wrapped(arena, text, 80)),
    };
    for (size_t i = 0; i < COUNT_OF(pastes); i++) {
        assert_string_equal(loss_of(arena, pastes[i]), "");
        assert_true(hlo_same_structure(arena, module_of(arena, text), module_of(arena, pastes[i])));
        assert_string_equal(describe(arena, module_of(arena, pastes[i]), "tanh.0").source, "model.py:42");
    }
    assert_int_equal(hlo_read_modules(arena, bytes_of(arena_format(arena, "%s%s", text, text))).protos.count, 2);
}

static void a_source_line_survives_any_width(struct arena *arena)
{
    const char *prefixed = arena_format(arena, "[rank3]: %s", replaced(arena, sample(arena), "\n", "\n[rank3]: "));
    for (size_t width = 40; width <= 160; width++) {
        struct arena *scratch = arena_create(arena);
        const char *const texts[] = {wrapped(scratch, sample(scratch), width), wrapped(scratch, prefixed, width)};
        for (size_t i = 0; i < COUNT_OF(texts); i++) {
            assert_string_equal(loss_of(scratch, texts[i]), "");
            assert_string_equal(describe(scratch, module_of(scratch, texts[i]), "tanh.0").source, "model.py:42");
        }
        arena_destroy(scratch);
    }
    const char *lacking = replaced(arena, sample(arena), "\n2 {file_name_id", "\n// 2 {file_name_id");
    assert_contains(loss_of(arena, lacking), "left out");
    assert_string_equal(describe(arena, module_of(arena, lacking), "tanh.0").source, "");
}

static void rare_spellings_are_read(struct arena *arena)
{
    const char *text = "ENTRY e {\n a = f32[<=8,?] custom-call(), literal=s32[2]{0} {1, 2}\n"
                       " b = b(f32[8]{0}) custom-call(a), literal=f32[] 1, metadata={op_name=\"pin\"}\n"
                       " c = f32[8] custom-call(b(f32[8]{0}) %b, b), literal=( f32[] 1, pred[] true ) }\n";
    assert_string_equal(loss_of(arena, text), "");
    assert_string_equal(describe(arena, module_of(arena, text), "a").shape, "f32[8,?]");
    assert_string_equal(describe(arena, module_of(arena, text), "b").framework_op, "pin:");
    assert_contains(describe(arena, module_of(arena, text), "c").text, "(f32[8]{0} %b, f32[8]{0} %b)");
}

static const char *difference_of(struct arena *arena, const char *a, const char *b)
{
    const struct hlo_difference difference = hlo_compare(arena, module_of(arena, a), module_of(arena, b));
    return arena_format(arena, "+%d -%d ~%d", (int)difference.added, (int)difference.removed, (int)difference.changed);
}

static void each_kind_of_edit_is_a_difference_of_its_size(struct arena *arena)
{
    const char *text = sample(arena);
    static const char *const edits[][3] = {
        {"dot_general", "product", "+0 -0 ~0"},
        {"jit(mlp)", "jit(other)", "+0 -0 ~0"},
        {"constant(0)", "constant(1)", "+0 -0 ~1"},
        {"%down.1), lhs_contracting_dims={1}", "%down.1), lhs_contracting_dims={0}", "+0 -0 ~1"},
        {"%dot_general.5 = f32[32,64]{1,0}", "%dot_general.5 = f32[32,64]{0,1}", "+0 -0 ~1"},
        {"dot(%x.1, %up.1)", "dot(%up.1, %x.1)", "+0 -0 ~1"},
        {" tanh(", " sine(", "+1 -1 ~2"}, /* with its user and its fusion */
    };
    for (size_t i = 0; i < COUNT_OF(edits); i++) {
        assert_string_equal(difference_of(arena, text, replaced(arena, text, edits[i][0], edits[i][1])), edits[i][2]);
    }
    assert_string_equal(difference_of(arena,
                                      "e {\n a = f32[] parameter(0)\n ROOT b = f32[] abs(a)\n c = f32[] negate(a)\n}",
                                      "e {\n a = f32[] parameter(0)\n b = f32[] abs(a)\n ROOT c = f32[] negate(a)\n}"),
                        "+0 -0 ~1");
}

/* A chain of equal layers, with one more instruction after the layer `extra`. */
static const char *chain(struct arena *arena, uint32_t count, uint32_t extra, uint32_t first_name)
{
    struct buffer text = {.arena = arena};
    buffer_format(&text, "ENTRY e {\n x%u = f32[8] parameter(0)\n", first_name);
    for (uint32_t layer = 0, name = first_name; layer < count; layer++, name++) {
        buffer_format(&text, " c%u = f32[8] constant(1)\n t%u = f32[8] tanh(x%u)\n", name, name, name);
        buffer_format(&text, layer == extra ? " u%u = f32[8] abs(t%u)\n" : "// %u %u\n", name, name);
        buffer_format(&text, " x%u = f32[8] add(%c%u, c%u)\n", name + 1, layer == extra ? 'u' : 't', name, name);
    }
    buffer_append_text(&text, "}\n");
    return buffer_text(&text);
}

static void an_edit_among_equal_layers_stays_local(struct arena *arena)
{
    uint64_t seed = 17;
    for (uint32_t round = 0; round < 20; round++) {
        const uint32_t count = 1 + (uint32_t)harness_random(&seed, 60);
        const char *plain = chain(arena, count, count, 0);
        const char *edited = chain(arena, count, (uint32_t)harness_random(&seed, count), 500);
        assert_string_equal(difference_of(arena, plain, chain(arena, count, count, 77)), "+0 -0 ~0");
        assert_string_equal(difference_of(arena, plain, edited), "+1 -0 ~1");
        assert_string_equal(difference_of(arena, edited, plain), "+0 -1 ~1");
    }
}

static struct bytes streamed(struct arena *arena, const char *text)
{
    const struct hlo_protos modules = hlo_stream_modules(arena, source_from_memory(arena, bytes_of(text)));
    assert_int_equal(modules.protos.count, 1);
    return modules.protos.items[0];
}

static void a_long_text_is_the_same_when_read_in_parts(struct arena *arena)
{
    const uint32_t layers = 3 * WINDOW_STEP_BYTES / 100;
    const char *text = arena_format(arena, "HloModule m\n%s", chain(arena, layers, layers, 0));
    struct buffer tall = {.arena = arena};
    buffer_append_text(&tall, " c5000 = f32[8] constant({");
    while (tall.size < 2 * (size_t)WINDOW_STEP_BYTES) {
        buffer_append_text(&tall, "{1, 2},\n");
    }
    buffer_append_text(&tall, "})");
    const char *damaged = replaced(arena, text, "tanh(x7000)", "tanh(x7000");
    const char *const texts[] = {
        text,
        damaged,
        replaced(arena, text, " c5000 = f32[8] constant(1)", buffer_text(&tall)),
        replaced(arena, text, ")\n", ")\n , a=b\n"),
        arena_format(arena, "> %s", replaced(arena, text, "\n", "\n> ")),
        arena_copy(arena, (struct bytes){text, strlen(text) - 9}),
    };
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        assert_true(bytes_equal(streamed(arena, texts[i]), proto_of(arena, bytes_of(texts[i]))));
    }
    assert_int_equal(hlo_count_instructions(streamed(arena, text)), 1 + 3 * layers);
    assert_contains(arena_copy(arena, hlo_outline_of(streamed(arena, damaged)).loss), "line 28005 ");
}

static void a_short_async_op_equals_the_long_one_of_a_proto(struct arena *arena)
{
    const char *frame = "add {\n a = f32[] parameter(0)\n ROOT b = f32[] add(a, a)\n}\nBODY ENTRY e {\n"
                        " x = f32[8] parameter(0)\n s = ((f32[8]), f32[2]) START\n d = f32[2] DONE-done(s)\n}\n";
    const char *text = replaced(arena, replaced(arena, replaced(arena, frame, "BODY ", ""), "DONE", "reduce-scatter"),
                                "START", "reduce-scatter-start(x), dimensions={0}, to_apply=add");
    const char *body =
        "w {\n p = f32[8] parameter(0)\n r = f32[2] reduce-scatter(p), dimensions={0}, to_apply=add\n}\n";
    const char *spelled_out = replaced(arena, replaced(arena, replaced(arena, frame, "BODY ", body), "DONE", "async"),
                                       "START", "async-start(x), calls=w");
    struct buffer proto = {.arena = arena};
    encode_bytes(&proto, PROTO_MODULE, protobuf_find(proto_of(arena, bytes_of(spelled_out)), PROTO_MODULE).bytes);
    const struct hlo_module *from_proto = hlo_parse(arena, buffer_bytes(&proto));
    assert_true(hlo_same_structure(arena, module_of(arena, text), from_proto));
    assert_true(hlo_same_structure(arena, from_proto, module_of(arena, spelled_out)));
    assert_int_equal(hlo_compare(arena, from_proto, module_of(arena, replaced(arena, text, "{0}", "{1}"))).count, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(text_by_hand_is_read_by_its_tokens),
        TEST(costs_come_from_the_attributes),
        TEST(the_source_is_the_innermost_frame_of_the_user),
        TEST(text_cut_anywhere_keeps_its_whole_instructions_and_says_so),
        TEST(a_bad_line_costs_only_itself),
        TEST(pasted_text_is_the_same_module),
        TEST(a_source_line_survives_any_width),
        TEST(rare_spellings_are_read),
        TEST(each_kind_of_edit_is_a_difference_of_its_size),
        TEST(an_edit_among_equal_layers_stays_local),
        TEST(a_long_text_is_the_same_when_read_in_parts),
        TEST(a_short_async_op_equals_the_long_one_of_a_proto),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
