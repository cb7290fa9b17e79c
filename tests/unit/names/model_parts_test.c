#include "tests/support/harness.h"

#include "names/fused_ops.h"
#include "names/model_parts.h"
#include "names/serving.h"

static void scopes_name_parts_and_layers(struct arena *arena)
{
    (void)arena;
    static const struct {
        const char *scope;
        const char *part;
        uint32_t layer;
    } cases[] = {
        {"jit(train_step)/transpose(jvp(Transformer))/decoder/while/body/layers/mlp/wi_0/dot_general[x=(0, 1)]:", "mlp",
         NO_INDEX},
        {"jit(step)/jvp(loss_fn)/Model/layers_3/self_attention/query/dot_general", "attention", 3},
        {"jit(step)/jvp(loss_fn)/add", "other", NO_INDEX},
        {"jit(step_fun)/jit(_jax_attn_func)/shard_map/reshape:", "attention", NO_INDEX},
        {"jit(step_fun)/RowParallelLinear/psum:", "other", NO_INDEX},
        {"jit(decoder)/layer_2/down/dot_general:", "mlp", 2},
        {"{'Module': 'model.layers.17.mlp.experts'}", "moe", 17},
        {"transformer.h.11.ln_1", "norm", 11},
        {"blocks[4].attn", "attention", 4},
        {"Layer 5", "other", 5},
        {"decoder/logits_dense/dot_general", "head", NO_INDEX},
        {"Optimizer.step#AdamW.step", "optimizer", NO_INDEX},
        {"process batch 0", "other", NO_INDEX},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const struct scope_meaning meaning = names_scope_meaning(bytes_of(cases[i].scope));
        assert_string_equal(model_part_name(meaning.part), cases[i].part);
        assert_int_equal(meaning.layer, cases[i].layer);
    }
}

static void a_family_name_does_not_decide_a_module(struct arena *arena)
{
    (void)arena;
    static const char *const cases[][2] = {
        {"Qwen3MoeAttention_3", "attention"},
        {"Qwen3MoeRMSNorm_0", "norm"},
        {"Qwen3MoeSparseMoeBlock_1", "moe"},
        {"Qwen3MoeDecoderLayer_1", "other"},
        {"Qwen3MoeForCausalLM_0", "other"},
        {"BertLMHeadModel_0", "other"},
        {"Qwen2RotaryEmbedding_0", "attention"},
        {"VocabParallelEmbedding_0", "embedding"},
        {"MultiheadAttention_2", "attention"},
        {"ResidualAttentionBlock_2", "other"},
        {"T5LayerFF_0", "mlp"},
        {"ParallelLMHead_0", "head"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_string_equal(model_part_name(names_module_meaning(bytes_of(cases[i][0])).part), cases[i][1]);
    }
}

static void the_scope_around_an_op_gives_it_no_role(struct arena *arena)
{
    (void)arena;
    assert_int_equal(names_kernel_role("jit(step)/jvp(loss_fn)/add:", CLASS_OTHER), ROLE_PLAIN);
    assert_int_equal(names_kernel_role("jit(step)/aten::mean.dim/reduce_sum:", CLASS_OTHER), ROLE_MEAN);
    assert_int_equal(names_kernel_role("triton_poi_fused_constant_pad_nd_moe_forward_1", CLASS_ELEMENTWISE),
                     ROLE_PLAIN);
}

static void fused_ops_are_listed_whole(struct arena *arena)
{
    static const char *const cases[][2] = {
        {"triton_red_fused_add_native_layer_norm_0", "add, native_layer_norm"},
        {"triton_poi_fused__to_copy__unsafe_view_mul_silu_2", "_to_copy, _unsafe_view, mul, silu"},
        {"triton_poi_fused_constant_pad_nd_moe_forward_1", "constant_pad_nd, moe_forward"},
        {"triton_poi_fused_gelu_gelu_backward_7", "gelu, gelu_backward"},
        {"triton_per_fused__softmax_add_3", "_softmax, add"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_string_equal(names_list_fused_ops(arena, cases[i][0]), cases[i][1]);
    }
    assert_null(names_list_fused_ops(arena, "triton_poi_fused_0"));
    assert_null(names_list_fused_ops(arena, "fused_add_rms_norm_kernel"));
}

static void a_step_tells_the_size_of_its_graph(struct arena *arena)
{
    (void)arena;
    assert_int_equal(names_graph_size_of_step("execute_13_context_0(sq0sk0)_generation_13(sq13sk9)"), 13);
    assert_int_equal(names_graph_size_of_step("execute_context_1(512)_generation_7(7)"), 519);
    assert_int_equal(names_graph_size_of_step("step[DECODE bs=13]"), 13);
    assert_int_equal(names_graph_size_of_step("step[EXTEND bs=2 toks=700]"), 700);
    assert_int_equal(names_graph_size_of_step("ProfilerStep#3"), UNKNOWN);
    assert_int_equal(names_graph_size_of_capture("capture_8192_PIECEWISE"), 8192);
    assert_int_equal(names_batch_size_of_file("DecodeCudaGraphRunner_bs_64_rank0.json.gz"), 64);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(scopes_name_parts_and_layers),
        TEST(a_family_name_does_not_decide_a_module),
        TEST(the_scope_around_an_op_gives_it_no_role),
        TEST(fused_ops_are_listed_whole),
        TEST(a_step_tells_the_size_of_its_graph),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
