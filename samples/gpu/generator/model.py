"""An invented transformer: its modules, their ops, and the kernels that those launch.

A kernel's time is its FLOPs or bytes at an assumed rate. Nothing here was measured.
"""
from __future__ import annotations

from dataclasses import dataclass, field
from math import prod

BATCH, LENGTH, WIDTH, HEADS, HIDDEN, VOCABULARY = 4, 2048, 2048, 16, 5632, 32000
TOKENS = BATCH * LENGTH
LAYER_PARAMETERS = 4 * WIDTH * WIDTH + 3 * WIDTH * HIDDEN
EMBEDDING_PARAMETERS = VOCABULARY * WIDTH
ELEMENT_BYTES = 2
GEMM_RAMP_NS, BYTES_PER_NS = 40_000, 2_600
# For each layout of the operands, the kernel's tile and its FLOPs in a nanosecond.
GEMMS = {"tn": ("128x256x64", 700_000), "nt": ("256x128x64", 760_000), "nn": ("128x128x64", 820_000)}

Shape = tuple[int, ...]
STATES: Shape = (BATCH, LENGTH, WIDTH)
ROWS: Shape = (BATCH, LENGTH, 1)
GATES: Shape = (BATCH, LENGTH, HIDDEN)
PER_HEAD: Shape = (BATCH, HEADS, LENGTH, WIDTH // HEADS)
LOGITS: Shape = (TOKENS, VOCABULARY)


@dataclass
class Kernel:
    name: str
    ns: int
    blocks: int
    threads: int = 128
    registers: int = 32
    shared_bytes: int = 0


@dataclass
class Op:
    name: str
    inputs: list[Shape]
    result: Shape
    kernel: Kernel
    saved: bool = False  # the result stays in memory until the backward pass has used it
    gradient: str = ""  # the autograd node that runs `backward`
    backward: list[Op] = field(default_factory=list)

    def with_gradient(self, node: str, *ops: Op) -> Op:
        self.gradient, self.backward = node, list(ops)
        return self

    def arguments(self) -> dict[str, object]:
        return {"Input Dims": self.inputs, "Input type": ["c10::BFloat16"] * len(self.inputs)}


@dataclass
class Module:
    kind: str
    frame: str
    children: list[Module | Op]
    bucket_elements: int = 0  # the gradients that are all-reduced after its backward pass


def size_of(shape: Shape) -> int:
    return prod(shape) * ELEMENT_BYTES


def streaming(name: str, kernel: str, inputs: list[Shape], result: Shape, saved: bool = False) -> Op:
    ns = 2000 + sum(size_of(shape) for shape in [*inputs, result]) // BYTES_PER_NS
    return Op(name, inputs, result, Kernel(kernel, ns, max(1, prod(inputs[0]) // 1024)), saved)


def elementwise(name: str, *inputs: Shape, saved: bool = False) -> Op:
    functor = f"at::native::{name.title().replace('_', '')}Functor<c10::BFloat16>"
    kernel = f"void at::native::vectorized_elementwise_kernel<8, {functor}, std::array<char*, {len(inputs) + 1}ul> >"
    return streaming(f"aten::{name}", f"{kernel}(int, {functor})", list(inputs), inputs[0], saved)


def reduction(name: str) -> Op:
    operation = f"at::native::ReduceOp<c10::BFloat16, at::native::{name.title()}Ops<c10::BFloat16, float> >"
    return streaming(f"aten::{name}", f"void at::native::reduce_kernel<512, 1, {operation} >({operation})",
                     [STATES], ROWS)


def triton(name: str, *inputs: Shape, saved: bool = False) -> Op:
    return streaming(name, name, list(inputs), inputs[0], saved)


def product(rows: int, inner: int, columns: int, layout: str, saved: bool = False) -> Op:
    tile, flops_per_ns = GEMMS[layout]
    name = (f"sm90_xmma_gemm_bf16bf16_bf16f32_f32_{layout}_n_tilesize{tile}_warpgroupsize2x1x1"
            "_execute_segment_k_off_kernel__5x_cublas")
    flops = 2 * rows * inner * columns
    kernel = Kernel(name, GEMM_RAMP_NS + flops // flops_per_ns, 132, 384, 168, 231_424)
    return Op("aten::mm", [(rows, inner), (inner, columns)], (rows, columns), kernel, saved)


def linear(inner: int, columns: int, saved: bool = True) -> Module:
    op = product(TOKENS, inner, columns, "tn", saved).with_gradient(
        "MmBackward0", product(columns, TOKENS, inner, "nt"), product(TOKENS, columns, inner, "nn"))
    return Module("Linear", "torch/nn/modules/linear.py(124): forward", [op])


def norm(compiled: bool) -> Module:
    ops: list[Module | Op]
    if compiled:
        ops = [triton("triton_red_fused_mean_mul_pow_rsqrt_0", STATES, saved=True).with_gradient(
            "CompiledFunctionBackward", triton("triton_red_fused_add_mul_sum_1", STATES, STATES))]
    else:
        ops = [elementwise("pow", STATES), reduction("mean"), elementwise("rsqrt", ROWS),
               elementwise("mul", STATES, ROWS, saved=True),
               elementwise("mul", STATES, (WIDTH,), saved=True).with_gradient(
                   "MulBackward0", elementwise("mul", STATES, STATES), reduction("sum"),
                   elementwise("mul", STATES, ROWS), elementwise("add", STATES, STATES))]
    return Module("RMSNorm", "model.py(21): forward", ops)


def attention_op(compiled: bool) -> Op:
    """The compiled model falls back to a slower kernel: the regression that a comparison should find."""
    causal_flops = 2 * prod(PER_HEAD) * LENGTH
    if compiled:
        kind, flops_per_ns = "efficient", 135_000
        names = ["fmha_cutlassF_bf16_aligned_64x128_rf_sm80(PyTorchMemEffAttention::AttentionKernel::Params)",
                 "fmha_cutlassB_bf16_aligned_128x128_k128_sm80"
                 "(PyTorchMemEffAttention::AttentionBackwardKernel::Params)"]
    else:
        kind, flops_per_ns = "flash", 310_000
        names = [f"void pytorch_flash::flash_{way}_kernel<Flash_{way}_kernel_traits<128, 128, 64, 4, "
                 f"cutlass::bfloat16_t>, true>(pytorch_flash::Flash_{way}_params)" for way in ("fwd", "bwd")]
    forward, backward = (Kernel(name, int(passes * causal_flops / flops_per_ns), 1024, 128, 255, 65_536)
                         for name, passes in zip(names, (1, 2.5)))
    name = f"aten::_scaled_dot_product_{kind}_attention"
    return Op(name, [PER_HEAD] * 3, PER_HEAD, forward, saved=True).with_gradient(
        f"ScaledDotProduct{kind.title()}AttentionBackward0", Op(f"{name}_backward", [PER_HEAD] * 4, PER_HEAD, backward))


def activation(compiled: bool) -> list[Op]:
    if compiled:
        return [triton("triton_poi_fused_mul_silu_2", GATES, GATES, saved=True).with_gradient(
            "CompiledFunctionBackward", triton("triton_poi_fused_mul_silu_backward_3", GATES, GATES, GATES))]
    return [elementwise("silu", GATES, saved=True).with_gradient("SiluBackward0",
                                                                 elementwise("silu_backward", GATES, GATES)),
            elementwise("mul", GATES, GATES, saved=True).with_gradient(
                "MulBackward0", elementwise("mul", GATES, GATES), elementwise("mul", GATES, GATES))]


def layer(compiled: bool) -> Module:
    attention = Module("Attention", "model.py(48): forward",
                       [linear(WIDTH, 3 * WIDTH), attention_op(compiled), linear(WIDTH, WIDTH, saved=False)])
    mlp = Module("MLP", "model.py(73): forward",
                 [linear(WIDTH, 2 * HIDDEN), *activation(compiled), linear(HIDDEN, WIDTH, saved=False)])
    return Module("DecoderLayer", "model.py(95): forward",
                  [norm(compiled), attention, elementwise("add", STATES, STATES, saved=True),
                   norm(compiled), mlp, elementwise("add", STATES, STATES, saved=True)], LAYER_PARAMETERS)


def transformer(layers: int, compiled: bool) -> Module:
    lookup = streaming("aten::index_select", "void at::native::indexSelectLargeIndex<c10::BFloat16, long>()",
                       [STATES], STATES, saved=True).with_gradient(
        "EmbeddingBackward0", streaming("aten::embedding_dense_backward",
                                        "void at::native::embedding_backward_feature_kernel<c10::BFloat16>()",
                                        [STATES], (VOCABULARY, WIDTH)))
    loss = streaming("aten::_log_softmax", "void at::native::cunn_SoftMaxForward<8, c10::BFloat16, float>()",
                     [LOGITS], LOGITS, saved=True).with_gradient(
        "LogSoftmaxBackward0", streaming("aten::_log_softmax_backward_data",
                                         "void at::native::cunn_SoftMaxBackward<8, c10::BFloat16, float>()",
                                         [LOGITS, LOGITS], LOGITS))
    embedding = Module("Embedding", "torch/nn/modules/sparse.py(189): forward", [lookup], 2 * EMBEDDING_PARAMETERS)
    return Module("Transformer", "model.py(126): forward",
                  [embedding, *(layer(compiled) for _ in range(layers)), linear(WIDTH, VOCABULARY, saved=False), loss])


def parameter_count(layers: int) -> int:
    return layers * LAYER_PARAMETERS + 2 * EMBEDDING_PARAMETERS


def optimizer_step(layers: int) -> Op:
    kernel = "void at::native::multi_tensor_apply_kernel<FusedAdamMathFunctor<c10::BFloat16, 4> >()"
    weights = (parameter_count(layers),)
    return streaming("aten::_fused_adamw_", kernel, [weights] * 4, weights)
