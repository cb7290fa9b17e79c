#include "base/vector.h"
#include "names/names.h"
#include "names/traits.h"
#include "tests/support/harness.h"

static void kernels_get_a_class_and_a_short_name(struct arena *arena)
{
    static const char *const cases[][3] = {
        {"sm90_xmma_gemm_bf16bf16_bf16f32_f32_tn_n_tilesize128x256x64_warpgroupsize2x1x1_kernel__5x_cublas", "gemm",
         "gemm bf16 128x256x64"},
        {"Cijk_Alik_Bljk_BBS_BH_MT256x224x64_MI16x16x1_SN", "gemm", "gemm bf16 256x224x64"},
        {"Cijk_Ailk_Bjlk_S_B_Bias_MT16x16x128_MI16x16x1", "gemm", "gemm f32 16x16x128"},
        {"void ck::kernel_moe_gemm<ck::Gridwise<unsigned short, float>>(int)", "gemm", "kernel_moe_gemm bf16"},
        {"ampere_sgemm_128x64_nn", "gemm", "gemm f32 128x64"},
        {"void cutlass::Kernel2<cutlass_80_tensorop_f16_s16816gemm_f16_64x64_32x6_tn_align8>(Params)", "gemm",
         "gemm f16 64x64"},
        {"sm80_xmma_wgrad_implicit_gemm_tf32f32_tf32f32_f32_tilesize128x128x16_stage4", "conv",
         "conv wgrad tf32 128x128x16"},
        {"void xmma_cudnn::gemm::kernel<xmma_cudnn::implicit_gemm::dgrad::Kernel_traits<float>>(T1::Params)", "conv",
         "conv dgrad f32"},
        {"void at::native::vectorized_elementwise_kernel<4, at::native::BinaryFunctor<c10::BFloat16, c10::BFloat16, "
         "c10::BFloat16, at::native::binary_internal::MulFunctor<float> > >(int)",
         "elementwise", "elementwise Mul bf16"},
        {"void at::native::elementwise_kernel<128, 2, "
         "at::native::direct_copy_kernel_cuda(at::TensorIteratorBase&)::{lambda(float)#1}>(int)",
         "copy", "copy f32"},
        {"void at::native::vectorized_elementwise_kernel<(int)4, at::native::FillFunctor<long>>(int, T2)", "copy",
         "fill i64"},
        {"void at::native::reduce_kernel<512, 1, at::native::ReduceOp<float, at::native::MeanOps<float> > >(int)",
         "reduce", "reduce Mean f32"},
        {"void at::native::(anonymous namespace)::vectorized_layer_norm_kernel<c10::Half, float>(int)", "norm",
         "vectorized_layer_norm f16"},
        {"std::enable_if<((8)>(0)), void>::type vllm::fused_add_rms_norm_kernel<c10::BFloat16, 8>(int)", "norm",
         "fused_add_rms_norm bf16"},
        {"void vllm::reshape_and_cache_flash_kernel<__nv_bfloat16, (vllm::Fp8KVCacheDataType)0>(int)", "copy",
         "reshape_and_cache_flash bf16"},
        {"void vllm::rotary_embedding_kernel<c10::Half, true>(long const*)", "elementwise", "rotary_embedding f16"},
        {"void vllm::cross_device_reduce_1stage<__half, 8>(int)", "collective", "cross_device_reduce_1stage"},
        {"kuserbuffers_pushsendrecv(int*)", "collective", "kuserbuffers_pushsendrecv"},
        {"ncclDevKernel_AllReduce_Sum_bf16_RING_LL(ncclDevKernelArgsStorage<4096ul>)", "collective", "nccl AllReduce"},
        {"triton_red_fused_add_mean_mul_pow_3", "reduce", "triton add_mean_mul_pow"},
        {"triton_poi_fused_addmm_gelu_0", "elementwise", "triton addmm_gelu"},
        {"triton_tem_fused_mm_1", "gemm", "triton mm"},
        {"triton_red_fused_add_addmm_native_layer_norm_7", "norm", "triton add_addmm_native_layer_norm"},
        {"triton_per_fused__scaled_dot_product_flash_attention_sum_4", "reduce",
         "triton scaled_dot_product_flash_attention_sum"},
        {"triton_red_fused_all_reduce_mean_2", "reduce", "triton all_reduce_mean"},
        {"triton_red_fused__softmax_bmm_2", "softmax", "triton softmax_bmm"},
        {"void deep_gemm::transpose_fp32<512u, 64u>(float const*)", "copy", "transpose_fp32 f32"},
        {"void deep_gemm::sm90_fp8_gemm_1d2d_impl<0u, 7168u>(float*)", "gemm", "sm90_fp8_gemm_1d2d_impl"},
        {"void deep_ep::layout::get_dispatch_layout<256, 4>(long const*)", "index", "get_dispatch_layout"},
        {"void cudnn::fusion::compute_dot_do_o<true, 64>(int)", "attention", "compute_dot_do_o"},
        {"void flashinfer::PrefillWithKVCacheKernel<__half>(int)", "attention", "PrefillWithKVCacheKernel f16"},
        {"void transformer_engine::dgated_act_kernel<8, __half>(int)", "elementwise", "dgated_act f16"},
        {"void ck::kernel_gemm_xdl<ck::Grid<ck::f8_fnuz_t, unsigned short>>(int)", "gemm", "kernel_gemm_xdl fp8"},
        {"cutlass3x_sm100_tensorop_s256x256x16gemm_bf16_bf16_f32_256x128x64_0_tnn", "gemm", "gemm bf16 256x128x64"},
        {"void cutlass::Kernel<cutlass_80_tensorop_s1688gemm_64x64_16x6_tn_align4>(Params)", "gemm", "gemm tf32 64x64"},
        {"_ZN5cudnn6KernelINS_4conv19Conv2dWgradIteratorINS_10tfloat32_tE", "conv", "conv wgrad tf32"},
        {"void hybrid_ep::combine_kernel<8>(int)", "collective", "combine"},
        {"void hybrid_ep::permute_kernel<8>(int)", "copy", "permute"},
        {"void tensorrt_llm::kernels::moe_comm::moeA2ACombineKernel<8>(int)", "collective", "moeA2ACombineKernel"},
        {"void mori::moe::EpDispatchLowLatencyKernel<8>(int)", "collective", "EpDispatchLowLatencyKernel"},
        {"void step_dispatch<8>(int)", "other", "step_dispatch"},
        {"void Kokkos::Impl::hip_parallel_launch_constant_memory<Kokkos::Impl::ParallelReduce<Kokkos::Impl::"
         "CombinedFunctorReducer<heat::Energy, double>, Kokkos::RangePolicy<Kokkos::HIP> > >()",
         "reduce", "Energy f64"},
        {"void Kokkos::Impl::cuda_parallel_launch_local_memory<Kokkos::Impl::ParallelFor<(anonymous namespace)::"
         "advect(int)::{lambda(int)#1}, Kokkos::RangePolicy<Kokkos::Cuda> > >(T1)",
         "other", "advect"},
        {"void Kokkos::Impl::cuda_parallel_launch_local_memory<Kokkos::Impl::ParallelScan<main::{lambda(int)#1}, "
         "Kokkos::RangePolicy<Kokkos::Cuda> > >(T1)",
         "sort", "main"},
        {"void amrex::launch_global<256, amrex::FillBoundaryTag>(T2)", "copy", "FillBoundaryTag"},
        {"void rope_launch_kernel<c10::Float8_e4m3fn>(int)", "elementwise", "rope_launch fp8"},
        {"attn_fwd", "attention", "attn_fwd"},
        {"loop_add_fusion.kd", "elementwise", "loop_add_fusion"},
        {"void fbgemm_gpu::permute_2D_data_kernel<false, int>(int)", "copy", "permute_2D_data"},
        {"small_reduce(float*)", "reduce", "small_reduce"},
        {"autograd::engine::evaluate_function: AddmmBackward0", "gemm", "AddmmBackward0"},
        {"Memcpy HtoD (Pinned -> Device)", "copy", "Memcpy HtoD (Pinned -> Device)"},
        {"", "other", ""},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_string_equal(names_shorten(arena, cases[i][0]), cases[i][2]);
        assert_string_equal(kernel_class_name(names_kernel_class(cases[i][0])), cases[i][1]);
    }
}

static void a_library_kernel_named_fusion_is_not_generated(struct arena *arena)
{
    (void)arena;
    assert_true(names_is_generated("loop_add_fusion_3"));
    assert_false(names_is_generated("void flashinfer::allreduce_fusion_kernel_oneshot<__half, 8>(int)"));
}

static void half_types_survive_demangling(struct arena *arena)
{
    assert_string_equal(names_demangle(arena, "_Z3addPfS_i"), "add(float*, float*, int)");
    assert_string_equal(names_demangle(arena, "_Z3addPfS_i.kd"), "add(float*, float*, int)");
    assert_string_equal(names_demangle(arena, "_ZN5aiter4normIDF16bDF16_EEvPT_PT0_S2_"),
                        "void aiter::norm<__bf16, _Float16>(__bf16*, _Float16*, __bf16*)");
    assert_string_equal(names_demangle(arena, "_Znot mangled"), "_Znot mangled");
}

static void a_name_too_long_to_demangle_goes_by_its_words(struct arena *arena)
{
    struct buffer name = {.arena = arena};
    buffer_append_text(&name, "_ZN2ck15kernel_moe_gemmIDF16b");
    for (size_t i = 0; i < 400; i++) {
        buffer_append_text(&name, "Li16E");
    }
    const char *text = buffer_text(&name);
    assert_ptr_equal(names_demangle(arena, text), text);
    assert_int_equal(names_kernel_class(text), CLASS_GEMM);
    assert_string_equal(names_shorten(arena, text), "kernel_moe_gemm bf16");
}

static void what_a_launcher_launches_may_stand_anywhere_in_its_name(struct arena *arena)
{
    for (size_t count = 0; count < 300; count += 7) {
        struct buffer plain = {.arena = arena};
        struct buffer mangled = {.arena = arena};
        buffer_append_text(&plain, "void ck_tile::kentry<256, ");
        buffer_append_text(&mangled, "_ZN7ck_tile6kentryI");
        for (size_t i = 0; i < count; i++) {
            buffer_append_text(&plain, "ck_tile::pad<128, 32>, ");
            buffer_append_text(&mangled, "Li128E");
        }
        buffer_append_text(&plain, "ck_tile::FmhaFwdKernel<int> >(int)");
        buffer_append_text(&mangled, "NS_13FmhaFwdKernelIiEE");
        assert_int_equal(names_kernel_class(buffer_text(&plain)), CLASS_ATTENTION);
        assert_string_equal(names_shorten(arena, buffer_text(&plain)), "FmhaFwdKernel");
        assert_int_equal(names_kernel_class(buffer_text(&mangled)), CLASS_ATTENTION);
    }
}

/* Each template holds the one before it twice, so the demangled text would have a trillion characters. */
static void a_name_that_would_explode_stays_mangled(struct arena *arena)
{
    static const char digits[] = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ";
    for (size_t padded = 0; padded < 2; padded++) {
        struct buffer name = {.arena = arena};
        buffer_append_text(&name, "_Z1f1aIiE");
        for (size_t i = 0; i + 1 < sizeof(digits); i++) {
            buffer_format(&name, "S_IS%c_S%c_%sE", digits[i], digits[i], padded ? "i" : "");
        }
        const char *text = buffer_text(&name);
        assert_ptr_equal(names_demangle(arena, text), text);
        text = arena_format(arena, "%sDpSZ_", text);
        assert_ptr_equal(names_demangle(arena, text), text);
    }
}

static void ops_get_a_class(struct arena *arena)
{
    (void)arena;
    assert_int_equal(names_framework_op_class("aten::linear"), CLASS_GEMM);
    assert_int_equal(names_framework_op_class("aten::conv2d"), CLASS_CONV);
    assert_int_equal(names_framework_op_class("aten::masked_fill_"), CLASS_ELEMENTWISE);
    assert_int_equal(names_framework_op_class("aten::max"), CLASS_REDUCE);
    assert_int_equal(names_framework_op_class("aten::clamp_max"), CLASS_ELEMENTWISE);
    assert_int_equal(names_framework_op_class("triton_red_fused_convolution_mean_2"), CLASS_REDUCE);
    assert_int_equal(names_hlo_op_class("custom fusion", "async-collective-done.3", ""), CLASS_COLLECTIVE);
    assert_int_equal(names_framework_op_class("fbgemm::FloatToFP8RowwiseQuantized"), CLASS_ELEMENTWISE);
    assert_int_equal(names_framework_op_class("aten::view"), CLASS_OTHER);
    assert_int_equal(names_hlo_op_class("convolution fusion", "fusion.3", "jit(f)/dense/dot_general:"), CLASS_GEMM);
    assert_int_equal(names_hlo_op_class("convolution fusion", "fusion.3", "jit(f)/conv_general_dilated:"), CLASS_CONV);
    assert_int_equal(names_hlo_op_class("", "all-reduce-done.2", ""), CLASS_COLLECTIVE);
    assert_int_equal(names_hlo_op_class("loop fusion", "fusion.1", "jit(f)/all_gather:"), CLASS_ELEMENTWISE);
    assert_int_equal(names_hlo_op_class("data formatting", "reshape.1", ""), CLASS_COPY);
}

static void host_names_tell_an_activity(struct arena *arena)
{
    (void)arena;
    static const struct {
        const char *name;
        enum host_activity activity;
    } cases[] = {
        {"cudaLaunchKernelExC", ACTIVITY_LAUNCH},
        {"hipExtModuleLaunchKernel", ACTIVITY_LAUNCH},
        {"cudaGraphLaunch_v10000", ACTIVITY_GRAPH_LAUNCH},
        {"cuStreamSynchronize", ACTIVITY_SYNCHRONIZE},
        {"zeEventHostSynchronize", ACTIVITY_SYNCHRONIZE},
        {"urQueueFinish", ACTIVITY_SYNCHRONIZE},
        {"hipMemcpyWithStream", ACTIVITY_COPY},
        {"cudaFreeHost", ACTIVITY_ALLOCATE},
        {"enumerate(DataLoader)#_SingleProcessDataLoaderIter.__next__", ACTIVITY_DATA_LOADING},
        {"$compiler.py:303 backend_compile", ACTIVITY_COMPILE},
        {"Torch-Compiled Region: 0/0", ACTIVITY_OTHER},
        {"cudaStreamWaitEvent", ACTIVITY_OTHER},
        {"custom_launch", ACTIVITY_OTHER},
        {"triton/compiler/compiler.py(217): compile", ACTIVITY_COMPILE},
        {"re/__init__.py(225): compile", ACTIVITY_OTHER},
        {"<built-in function collect>", ACTIVITY_GARBAGE_COLLECTION},
        {"collect_metrics", ACTIVITY_OTHER},
        {"enumerate(DataPipe)#Mapper", ACTIVITY_DATA_LOADING},
        {"<built-in function _cuda_emptyCache>", ACTIVITY_ALLOCATE},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_int_equal(names_host_activity(cases[i].name), cases[i].activity);
    }
}

static void any_text_is_a_name(struct arena *arena)
{
    static const char *const bits[] = {"<",       ">",       "(",           ")",           "::",       " ",
                                       "void ",   "_Z",      "N",           "9",           "128x",     "Kernel",
                                       "_kernel", "Functor", "triton_",     "_fused_",     "launch_",  "scalar_",
                                       "_op",     ".kd",     "ncclKernel_", "elementwise", "\xe2\x82", "DF16b"};
    uint64_t state = 1;
    for (size_t round = 0; round < 5000; round++) {
        struct buffer name = {.arena = arena};
        for (size_t count = 1 + harness_random(&state, 8); count > 0; count--) {
            buffer_append_text(&name, bits[harness_random(&state, COUNT_OF(bits))]);
        }
        const char *text = names_demangle(arena, arena_copy(arena, buffer_bytes(&name)));
        assert_true(strlen(names_shorten(arena, text)) > 0);
        assert_in_range(names_kernel_class(text), 0, CLASS_COUNT - 1);
        assert_true(names_functor(text).size + names_fused_ops(text).size <= strlen(text));
    }
}

static void tensor_core_use_is_unknown_unless_the_name_tells(struct arena *arena)
{
    (void)arena;
    assert_int_equal(names_tensor_core_use("ampere_bf16_s16816gemm_bf16_128x128", CLASS_GEMM), TENSOR_CORES_USED);
    assert_int_equal(names_tensor_core_use("sm80_xmma_gemm_f32f32_f32f32_f32_nn_n_ffma_aligna4", CLASS_GEMM),
                     TENSOR_CORES_UNUSED);
    assert_int_equal(names_tensor_core_use("my_matmul", CLASS_GEMM), TENSOR_CORES_UNKNOWN);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(kernels_get_a_class_and_a_short_name),
        TEST(a_library_kernel_named_fusion_is_not_generated),
        TEST(half_types_survive_demangling),
        TEST(what_a_launcher_launches_may_stand_anywhere_in_its_name),
        TEST(a_name_too_long_to_demangle_goes_by_its_words),
        TEST(a_name_that_would_explode_stays_mangled),
        TEST(ops_get_a_class),
        TEST(host_names_tell_an_activity),
        TEST(any_text_is_a_name),
        TEST(tensor_core_use_is_unknown_unless_the_name_tells),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
