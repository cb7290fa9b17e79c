#include "names/traits.h"

#include "base/ascii.h"
#include "base/tokens.h"
#include "names/parts.h"
#include "names/words.h"

struct labelled_patterns {
    const char *label;
    const char *const *patterns;
};

/* Narrow types first: a kernel that mixes them accumulates in the wider one. */
static const struct labelled_patterns precisions[] = {
    {"fp4", PATTERNS("*fp4", "*e2m1")},
    {"fp8", PATTERNS("*fp8", "*e4m3", "*e5m2", "float8$", "f8$", "nvjetqq", "nvjetsm100qq")},
    {"bf16", PATTERNS("*bf16", "*bfloat16", "*df16b", "bbs$", "tst$", "tss$")},
    {"f16", PATTERNS("fp16", "f16", "half$", "float16$", "hhs$", "hss$", "hsh$", "hgemm", "h884", "h1688", "h16816")},
    {"tf32", PATTERNS("tf32", "tfloat32", "tensorops1688gemm")},
    {"f64", PATTERNS("double$", "f64", "fp64", "dgemm", "float64$", "*jkdb$", "*lkdb$")},
    {"f32", PATTERNS("float$", "f32", "fp32", "sgemm", "scudnn", "*jksb$", "*lksb$")},
    {"i8", PATTERNS("int8$", "i8$")},
};

static const struct labelled_patterns libraries[] = {
    {"Triton", PATTERNS("triton")},
    {"NCCL", PATTERNS("nccl")},
    {"RCCL", PATTERNS("rccl", "msccl")},
    {"Tensile", PATTERNS("cijk")},
    {"cuDNN", PATTERNS("*cudnn", "xmmafprop", "xmmadgrad", "xmmawgrad", "convolvesgemm")},
    {"MIOpen", PATTERNS("miopen", "igemmfwd", "igemmbwd", "igemmwrw", "naiveconv", "im2d2col", "subtensorop")},
    {"AITER", PATTERNS("aiter")},
    {"Composable Kernel", PATTERNS("ck$")},
    {"FlashInfer", PATTERNS("flashinfer")},
    {"FlashAttention", PATTERNS("flashfwd", "flashbwd", "flashattn")},
    {"TensorRT-LLM", PATTERNS("tensorrtllm", "trtllm", "fmhasm")},
    {"DeepGEMM", PATTERNS("deepgemm")},
    {"cuBLAS", PATTERNS("cublas", "nvjet", "xmmagemm", "ampere", "volta", "turing", "maxwell", "splitkreduce")},
    {"Transformer Engine", PATTERNS("transformerengine")},
    {"DeepEP", PATTERNS("deepep")},
    {"CUTLASS", PATTERNS("cutlass")},
    {"vLLM", PATTERNS("vllm")},
    {"FBGEMM", PATTERNS("fbgemm")},
    {"PyTorch", PATTERNS("atnative")},
    {"CUB", PATTERNS("cub$")},
    {"rocPRIM", PATTERNS("rocprim")},
    {"Eigen", PATTERNS("eigen")},
};

static const struct word_rule helper_rules[] = {
    {HELPER_FINISHES,
     PATTERNS("splitkreduce", "reducesplitk", "postgsu", "reducewgrad", "nhwctonchw", "splitkvcombine", "fwdcombine",
              "mergestates", "reducesegments", "winogradforwardoutput", "winogradwgradoutput", "fft2dc2r", "col2im")},
    {HELPER_PREPARES, PATTERNS("offsetskernel", "precomputeindices", "nchwtonhwc", "addpadding", "im2col", "im2d2col",
                               "generatewinogradtiles", "winogradforwarddata", "winogradforwardfilter",
                               "winogradwgraddata", "winogradwgraddelta", "fft2dr2c", "scaninit", "compactinit")},
};

static const char *first_label(struct bytes text, const struct labelled_patterns *labels, size_t count)
{
    struct words words;
    words_read(&words, text);
    for (size_t i = 0; i < count; i++) {
        if (words_have_any(&words, labels[i].patterns)) {
            return labels[i].label;
        }
    }
    return NULL;
}

enum type_weight { TYPE_INTEGER = 1, TYPE_WIDE, TYPE_NARROW };

/* Integers are mostly indexes, and wide types accumulators, so either counts only where nothing narrower does. */
static const struct {
    const char *identifier;
    const char *precision;
    enum type_weight weight;
} template_types[] = {
    {"BFloat16", "bf16", TYPE_NARROW},
    {"__nv_bfloat16", "bf16", TYPE_NARROW},
    {"__bf16", "bf16", TYPE_NARROW},
    {"__hip_bfloat16", "bf16", TYPE_NARROW},
    {"hip_bfloat16", "bf16", TYPE_NARROW},
    {"bfloat16_t", "bf16", TYPE_NARROW},
    {"bfloat16", "bf16", TYPE_NARROW},
    {"Half", "f16", TYPE_NARROW},
    {"__half", "f16", TYPE_NARROW},
    {"half", "f16", TYPE_NARROW},
    {"half_t", "f16", TYPE_NARROW},
    {"_Float16", "f16", TYPE_NARROW},
    {"Float8_e4m3fn", "fp8", TYPE_NARROW},
    {"tfloat32_t", "tf32", TYPE_NARROW},
    {"Ampere_hmma_tf32_traits", "tf32", TYPE_NARROW},
    {"Ampere_hmma_fp32_traits", "f16", TYPE_NARROW},
    {"Float8_e4m3fnuz", "fp8", TYPE_NARROW},
    {"Float8_e5m2", "fp8", TYPE_NARROW},
    {"__nv_fp8_e4m3", "fp8", TYPE_NARROW},
    {"float_e4m3_t", "fp8", TYPE_NARROW},
    {"float_e5m2_t", "fp8", TYPE_NARROW},
    {"__nv_fp8_e5m2", "fp8", TYPE_NARROW},
    {"f8_fnuz_t", "fp8", TYPE_NARROW},
    {"f8_ocp_t", "fp8", TYPE_NARROW},
    {"float_e2m1_t", "fp4", TYPE_NARROW},
    {"float", "f32", TYPE_WIDE},
    {"double", "f64", TYPE_WIDE},
    {"long", "i64", TYPE_INTEGER},
    {"int", "i32", TYPE_INTEGER},
    {"bool", "bool", TYPE_INTEGER},
};

static const char *precision_of_templates(struct bytes templates)
{
    const char *precision = NULL;
    uint32_t weight = 0;
    bool after_functor = false;
    while (templates.size && weight < TYPE_NARROW) {
        const struct bytes identifier = name_next_identifier(&templates);
        for (size_t i = 0; i < COUNT_OF(template_types) && identifier.size; i++) {
            if (template_types[i].identifier[0] == identifier.data[0] && template_types[i].weight > weight &&
                bytes_is(identifier, template_types[i].identifier) &&
                (template_types[i].weight > TYPE_INTEGER || after_functor)) {
                precision = template_types[i].precision;
                weight = template_types[i].weight;
            }
        }
        after_functor = bytes_find(identifier, "Functor") || bytes_is(identifier, "ReduceOp");
    }
    return precision;
}

const char *names_precision(const char *name)
{
    const struct name_parts parts = name_parts_of(name);
    const char *by_templates = precision_of_templates(parts.templates);
    if (bytes_starts_with(parts.qualified, "ck") && bytes_find(parts.templates, "unsigned short") &&
        !(by_templates && strcmp(by_templates, "fp8") == 0)) {
        return "bf16"; /* as Composable Kernel stores it */
    }
    return by_templates ? by_templates : first_label(name_of_work(&parts), precisions, COUNT_OF(precisions));
}

const char *names_library(const char *name)
{
    return first_label(name_parts_of(name).qualified, libraries, COUNT_OF(libraries));
}

static bool is_plumbing(struct bytes word)
{
    static const char *const plumbing[] = {
        "AUnary",
        "BUnary",
        "Binary",
        "Unary",
        "gpu",
        "Reduce",
        "gpu_index",
        "launch",
        "BinaryOpListAlpha",
        "TensorAssign",
        "TensorCwiseBinary",
        "TensorCwiseUnary",
        "TensorCwiseNullary",
        "BinaryOpScalar",
        "BinaryOpList",
        "BinaryOpScalarList",
        "UnaryOp",
        "BinaryOpScalarTensor",
        NULL,
    };
    return bytes_is_any(word, plumbing);
}

/* The functors of Eigen and the standard library, whose names follow no pattern. */
static struct bytes known_functor(struct bytes identifier)
{
    static const char *const functors[][2] = {
        {"TensorConversionOp", "convert"},
        {"TensorSelectOp", "select"},
        {"TensorReductionOp", "reduce"},
        {"TensorShufflingOp", "shuffle"},
        {"TensorSlicingOp", "slice"},
        {"greater", "greater"},
        {"greater_equal", "greater_equal"},
        {"less", "less"},
        {"less_equal", "less_equal"},
        {"equal_to", "equal"},
        {"plus", "add"},
        {"minus", "sub"},
        {"multiplies", "mul"},
        {"divides", "div"},
    };
    for (size_t i = 0; i < COUNT_OF(functors); i++) {
        if (identifier.size && identifier.data[0] == functors[i][0][0] && bytes_is(identifier, functors[i][0])) {
            return bytes_of(functors[i][1]);
        }
    }
    return BYTES("");
}

/* "Mul" of "MulFunctor", "add" of "CUDAFunctor_add", "silu" of "silu_kernel"; else empty. */
static struct bytes functor_in(struct bytes identifier)
{
    static const char *const prefixes[] = {"CUDAFunctorOnSelf_", "CUDAFunctorOnOther_", "CUDAFunctor_"};
    static const char *const markers[] = {"CUDAKernelImpl", "Functor",   "_functor",      "_kernel",
                                          "KernelImpl",     "_cuda_out", "_and_transform"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
        if (bytes_starts_with(identifier, prefixes[i])) {
            return bytes_after(identifier, strlen(prefixes[i]));
        }
    }
    size_t size = 0;
    for (size_t i = 0; i < COUNT_OF(markers) && !size; i++) {
        const char *marker = bytes_find(identifier, markers[i]);
        size = marker ? (size_t)(marker - identifier.data) : 0;
    }
    if (!size && bytes_ends_with(identifier, "Ops")) {
        size = identifier.size - strlen("Ops");
    } else if (!size && bytes_starts_with(identifier, "scalar_") && bytes_ends_with(identifier, "_op")) {
        identifier = bytes_after(identifier, strlen("scalar_"));
        size = identifier.size > strlen("_op") ? identifier.size - strlen("_op") : 0;
    }
    struct bytes functor = {identifier.data, size};
    if (bytes_starts_with(identifier, "launch_") && !bytes_starts_with(identifier, "launch_kernel")) {
        functor = bytes_after(size ? functor : identifier, strlen("launch_"));
    }
    bytes_take_suffix(&functor, "_cuda");
    bytes_take_suffix(&functor, "_scalar");
    return is_plumbing(functor) ? BYTES("") : functor;
}

struct bytes names_functor(const char *name)
{
    enum { TELLING_BYTES = 1024 };
    struct bytes rest = name_parts_of(name).templates;
    rest.size = min_size(rest.size, TELLING_BYTES);
    while (rest.size) {
        const struct bytes identifier = name_next_identifier(&rest);
        const struct bytes known = known_functor(identifier);
        const struct bytes functor = known.size ? known : functor_in(identifier);
        if (functor.size) {
            return bytes_starts_with(functor, "pow_tensor") ? (struct bytes){functor.data, strlen("pow")} : functor;
        }
    }
    return BYTES("");
}

struct bytes names_fused_ops(const char *name)
{
    const struct bytes function = name_parts_of(name).function;
    const char *marker = bytes_find(function, "_fused_");
    if (!marker || !(bytes_starts_with(function, "triton_") || bytes_starts_with(function, "cpp_"))) {
        return BYTES("");
    }
    struct bytes ops = bytes_after(function, (size_t)(marker - function.data) + strlen("_fused_"));
    while (ops.size && ascii_is_digit(ops.data[ops.size - 1])) {
        ops.size--;
    }
    ops.size -= bytes_ends_with(ops, "_");
    return bytes_after(ops, bytes_starts_with(ops, "_"));
}

bool names_is_generated(const char *name)
{
    if (bytes_starts_with_any(bytes_of(name), ANY_OF("triton_", "cpp_fused", "nvfuser_", "CudaCodeGen::", "__myl_"))) {
        return true;
    }
    /* XLA's kernels are plain symbols; a C++ function with "fusion" in its name is a library's. */
    const struct name_parts parts = name_parts_of(name);
    return bytes_find(parts.function, "fusion") && !parts.templates.size && parts.function.data == parts.qualified.data;
}

bool names_is_compiled_region(const char *name)
{
    return strstr(name, "Torch-Compiled Region") || strstr(name, "CompiledFunction") || strstr(name, "CompiledFxGraph");
}

bool names_says_fused(const char *name)
{
    struct words words;
    words_read(&words, name_parts_of(name).function);
    return words_have(&words, "fused$");
}

enum helper_role names_helper_role(const char *name)
{
    const struct name_parts parts = name_parts_of(name);
    struct words words;
    words_read(&words, name_is_launcher(&parts) ? parts.templates : parts.function);
    if (words_have(&words, "attention") && words_have(&words, "reduce$")) {
        return HELPER_FINISHES;
    }
    return (enum helper_role)words_classify(&words, helper_rules, COUNT_OF(helper_rules), HELPER_NONE);
}

enum tensor_core_use names_tensor_core_use(const char *name, enum kernel_class kernel_class)
{
    const bool may_multiply = kernel_class == CLASS_GEMM || kernel_class == CLASS_CONV ||
                              kernel_class == CLASS_ATTENTION || kernel_class == CLASS_OTHER;
    if (!may_multiply || bytes_holds_any(bytes_of(name), ANY_OF("_ffma", "simt", "gemv", "_sgemm_", "_dgemm_",
                                                                "_scudnn_", "splitKreduce"))) {
        return TENSOR_CORES_UNUSED;
    }
    const bool used = bytes_holds_any(
        bytes_of(name), ANY_OF("16816", "c1688", "h1688", "s1688", "h884", "s884", "i16832", "i8816", "hmma", "xmma_",
                               "gmma", "wmma", "tensorop", "TensorOp", "nvjet", "_MI16x16", "_MI32x32", "mfma",
                               "flash_fwd_kernel", "flash_bwd_dq_dk_dv", "fmha", "conv1x1", "conv2d_c1_k1",
                               "dgrad_1x1_stride_2x2", "direct_group", "first_layer_wgrad_kernel"));
    return used ? TENSOR_CORES_USED : TENSOR_CORES_UNKNOWN;
}

bool names_says_tf32(const char *name)
{
    return bytes_holds_any(bytes_of(name), ANY_OF("tf32", "tfloat32", "tensorop_s1688"));
}

bool names_library_is_generic(const char *library)
{
    return library && strcmp(library, "PyTorch") == 0;
}

struct bytes names_plain_kernel(const char *demangled)
{
    struct bytes name = bytes_of(demangled);
    bytes_take_prefix(&name, "void ");
    bytes_take_suffix(&name, " [clone .kd]");
    bytes_take_suffix(&name, ".kd");
    return name;
}

struct bytes names_first_word(const char *short_name)
{
    struct bytes word = {short_name, strcspn(short_name, " ")};
    bytes_take_prefix(&word, "wrapped_");
    bytes_take_prefix(&word, "aten::");
    bytes_take_prefix(&word, "vectorized_");
    return word;
}
