#include "tests/support/harness.h"

#include "base/vector.h"
#include "layers/layers.h"
#include "tests/support/inspect.h"
#include "tests/support/model_text.h"
#include "wire/source.h"

#define DENSE "norm gemm attn gemm norm gemm gelu gemm"

static const struct trace *model(struct arena *arena, const char *words)
{
    return inspect_bytes(arena, model_text(arena, words, (struct model_setup){0}));
}

/* A letter for each kernel's part, with the layer's number, or "-", wherever that changes. */
static const char *places_of(struct arena *arena, const struct trace *trace)
{
    static const char letters[MODEL_PART_COUNT] = {'.', 'a', 'm', 'x', 'n', 'e', 'h', 'c', 'o'};
    struct buffer text = {.arena = arena};
    uint32_t layer = NO_INDEX;
    for (size_t i = 0; i < trace->kernels.count; i++) {
        const struct model_place place = model_place_of(model_map_of(trace), trace->kernels.items[i]);
        if (place.layer != layer) {
            layer = place.layer;
            buffer_format(&text, "%s%s", i ? " " : "", layer == NO_LAYER ? "-" : arena_format(arena, "%u", layer));
        }
        buffer_append_char(&text, letters[place.part]);
    }
    return buffer_text(&text);
}

#define assert_places(words, places) assert_string_equal(places_of(arena, model(arena, words)), places)

static void order_alone_gives_layers_and_parts(struct arena *arena)
{
    assert_places("embed 3*[ " DENSE " ] norm gemm argmax", "-e 0naaanmmm 1naaanmmm 2naaanmmm -nhh");
    assert_int_equal(model_map_of(model(arena, "3*[ " DENSE " ]"))->source, LAYERS_BY_REPEATS);
    assert_places("2*[ norm gemm attn attn gemm allreduce norm gemm expert expert allreduce ] norm gemm",
                  "0naaaacnxxxc 1naaaacnxxxc -nh");
    assert_places("2*[ gemm gemm gemm attn gemm norm gemm gelu gemm norm ] gemm", "0aaaaanmmm 1naaaaanmmm -nh");
    assert_places("2*[ gemm attn gemm gemm gemm ]", "0aaamm 1aaamm");
}

static void attention_may_have_many_products_or_no_kernel_of_its_own(struct arena *arena)
{
    assert_places("2*[ norm gemm norm gemm gemm attn gemm gemm norm gemm gelu gemm ]", "0nanaaaaanmmm 1nanaaaaanmmm");
    assert_places("2*[ norm gemm gemm add softmax gemm gemm norm gemm gelu gemm ]", "0naaaaaanmmm 1naaaaaanmmm");
    assert_places("2*[ norm gemm attn gemm norm gemm attn gemm norm gemm gelu gemm ]", "0naaanaaanmmm 1naaanaaanmmm");
}

static void passes_are_told_apart_and_a_cut_one_keeps_its_numbers(struct arena *arena)
{
    assert_places("2*[ " DENSE " ] gemm:1 argmax embed 3*[ " DENSE " ] norm gemm argmax embed " DENSE " " DENSE,
                  "1naaanmmm 2naaanmmm -hhe 0naaanmmm 1naaanmmm 2naaanmmm -nhhe 0naaanmmm 1naaanmmm");
    assert_int_equal(model_map_of(model(arena, "3*[ ProfilerStep##( 4*[ " DENSE " ] ) ]"))->layer_count, 4);
    assert_int_equal(model_map_of(model(arena, "5*[ <replay 4*[ " DENSE " ] > ]"))->layer_count, 4);
    assert_int_equal(model_map_of(model(arena, "5*[ embed 4*[ " DENSE " ] ]"))->layer_count, 4);
    assert_int_equal(
        model_map_of(model(arena, "6*[ norm gemm attn gemm norm gemm embed gemm gelu gemm ]"))->layer_count, 6);
}

static void kernels_of_a_side_stream_do_not_disturb(struct arena *arena)
{
    assert_places("2*[ norm gemm attn gemm norm gemm add@9 allreduce@9 gelu gemm ]", "0naaanm -.c 0mm 1naaanm -.c 1mm");
}

static void a_backward_pass_without_ops_runs_through_the_layers_in_reverse(struct arena *arena)
{
    assert_places("embed 2*[ " DENSE " ] norm gemm loss loss_backward gemm norm 2*[ gemm gemm gelu gemm gemm norm gemm "
                  "gemm attn_bwd gemm gemm norm ] adam",
                  "-e 0naaanmmm 1naaanmmm -nhhhhn 1mmmmmnaaaaan 0mmmmmnaaaaan -o");
}

static void no_layers_are_invented(struct arena *arena)
{
    const char *const others[] = {"9*[ gemm gelu gemm norm ]", "9*[ gemm gelu gemm softmax ]", "9*[ attn ]",
                                  "9*[ gemm attn gemm ]", DENSE};
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        assert_int_equal(model_map_of(model(arena, others[i]))->layer_count, 0);
    }
    assert_places("3*[ gemm gelu gemm softmax ]", "-............");
}

static void modules_overrule_the_order(struct arena *arena)
{
    const struct trace *trace =
        model(arena, "2*[ BertModel_0{ 2*[ BertLayer_#{ BertAttention_#{ gemm BertSelfOutput_#{ gemm LayerNorm_#{ add "
                     "} } } BertIntermediate_#{ gemm } } ] } BertPooler_0{ gemm } ]");
    assert_string_equal(places_of(arena, trace), "0aanm 1aanm -h 0aanm 1aanm -h");
    assert_int_equal(model_map_of(trace)->source, LAYERS_BY_MODULES);
    assert_places(
        "2*[ TransformerBlock_#{ Qwen3MoeAttention_#{ gemm attn gemm allreduce } norm MLPBlock_#{ gemm expert } } ]",
        "0aaacnxx 1aaacnxx");
    assert_places("2*[ Block_#{ MLP_#{ gemm FusedMoE_#{ gemm } } } ]", "0xx 1xx");
    assert_int_equal(model_map_of(model(arena, "3*[ GraphModule_#{ gemm gemm } ]"))->layer_count, 0);
}

static void a_module_that_begins_with_a_norm_is_not_all_norm(struct arena *arena)
{
    assert_places("2*[ TransformerLayer_#{ MultiheadAttention_#{ LayerNormLinear_#{ norm gemm } attn gemm } "
                  "LayerNormMLP_#{ norm gemm gelu gemm } } ]",
                  "0naaanmmm 1naaanmmm");
}

static void of_several_stacks_the_one_that_takes_most_time_counts(struct arena *arena)
{
    const struct trace *trace = model(
        arena,
        "VisionModel_0{ 5*[ VisionBlock_#{ gemm } ] } TextModel_0{ 2*[ FSDPWrapper_#{ DecoderLayer_#{ gemm:90 } } ] }");
    assert_string_equal(places_of(arena, trace), "-..... 0. 1.");
    assert_true(bytes_is(model_map_of(trace)->block, "DecoderLayer"));
}

static void named_ranges_number_the_layers(struct arena *arena)
{
    const struct trace *trace = model(arena, "2*[ model.layers.#( self_attn( gemm ) mlp( gemm ) ) ] lm_head( gemm )");
    assert_string_equal(places_of(arena, trace), "0am 1am -h");
    assert_int_equal(model_map_of(trace)->source, LAYERS_BY_NAMES);
}

static void backward_work_goes_by_flows_or_by_sequence_numbers(struct arena *arena)
{
    const char *path = "tests/data/layers/training-step.json.gz";
    const char *places = places_of(arena, inspect_path(arena, path));
    assert_string_equal(places, "0naaanmmm 1naaanmmm 2naaanmmmmmmnaaan 1mmmnaaan 0mmmnaaan -o");
    struct bytes text = source_read_all(source_open(arena, path), arena);
    char *changed = arena_copy(arena, text);
    for (char *flow = changed; (flow = strstr(flow, "\"ph\": \"s\"")) || (flow = strstr(changed, "\"ph\":\"s\""));) {
        *strchr(flow, 's') = 'M';
        assert_string_equal(places_of(arena, inspect_bytes(arena, bytes_of(changed))), places);
    }
    const struct trace *unlinked = inspect_bytes(arena, bytes_of(changed));
    assert_int_equal(unlinked->flow_count, 0);
    assert_string_equal(places_of(arena, unlinked), places);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(order_alone_gives_layers_and_parts),
        TEST(attention_may_have_many_products_or_no_kernel_of_its_own),
        TEST(passes_are_told_apart_and_a_cut_one_keeps_its_numbers),
        TEST(kernels_of_a_side_stream_do_not_disturb),
        TEST(a_backward_pass_without_ops_runs_through_the_layers_in_reverse),
        TEST(no_layers_are_invented),
        TEST(modules_overrule_the_order),
        TEST(a_module_that_begins_with_a_norm_is_not_all_norm),
        TEST(of_several_stacks_the_one_that_takes_most_time_counts),
        TEST(named_ranges_number_the_layers),
        TEST(backward_work_goes_by_flows_or_by_sequence_numbers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
