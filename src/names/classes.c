/* The class of a kernel or op, from the words of its name. */
#include "names/names.h"

#include "base/tokens.h"
#include "names/parts.h"
#include "names/words.h"

/* The first match wins, so exceptions stand above the rule that would take them. */
static const struct word_rule class_rules[] = {
    /* Inductor's prefix says what the kernel is; the ops after it include its neighbours in the graph. */
    {CLASS_ELEMENTWISE, PATTERNS("tritonpoi$")},
    {CLASS_OPTIMIZER, PATTERNS("tritonfor$")},
    {CLASS_INDEX, PATTERNS("getdispatchlayout")},
    {CLASS_COLLECTIVE, PATTERNS("nccl", "rccl", "msccl", "nvshmem", "rocshmem", "oneccl", "allreduce", "allgather",
                                "reducescatter", "alltoall", "all2all", "sendrecv", "crossdevicereduce", "quickreduce",
                                "collectivepermute", "collectivebroadcast", "deepep", "internode", "intranode",
                                "*userbuffers", "pplx", "multimem", "c10d", "recordparamcomms", "lamport", "customar$",
                                "hcom$", "hccl", "uccl$", "asynccollective", "multigpubarrier")},
    /* What sends tokens to experts on other devices, and brings their results back. */
    {CLASS_COLLECTIVE, PATTERNS("epdispatch", "epcombine", "epdevicesync", "a2adispatch", "a2acombine", "a2asend",
                                "a2arecv", "dispatcha2a", "combinea2a", "distributedispatch", "distributecombine",
                                "lowlatencydispatch", "lowlatencycombine")},
    {CLASS_ELEMENTWISE, PATTERNS("rotary", "rope$", "mrope$", "fillphilox", "positionalenc", "sbhdcached")},
    {CLASS_COPY, PATTERNS("reshapeandcache", "concatandcache", "storekvcache", "setkvbuffer", "kvcacheupdate",
                          "appendpagedkv", "copyblocks", "repack$", "nchwtonhwc", "nhwctonchw", "tensortransform",
                          "addpadding", "batchedtranspose", "subtensorop")},
    {CLASS_INDEX, PATTERNS("kvindices", "splitembedding", "finalizematmulscatter", "moesorting", "moealign",
                           "finalizekernel", "finalizemoe", "expandinputrows", "permutepooled")},
    {CLASS_SORT, PATTERNS("topk", "routing")},
    {CLASS_ATTENTION, PATTERNS("*attention", "attn", "*fmha", "flashfwd", "flashbwd", "sdpa", "mha$", "mla$",
                               "scaleddotproduct", "prefillwithkv", "decodewithkv", "dotdoo$", "deltarule", "deltanet",
                               "batchprefill", "batchdecode", "singleprefill", "singledecode", "mergestates", "pafwd",
                               "pabf16", "fwdgroupedkernel", "fwdkernelstage", "fwdkernelaligned", "bwdkerneldkdv",
                               "bwdkerneldq", "bwdpreprocess", "bwdkernelfuse", "splashmqa", "rpa$", "xqa$")},
    /* What only prepares or finishes a product must not pass for one. */
    {CLASS_REDUCE, PATTERNS("splitkreduce", "reducesplitk", "reducewgrad", "postgsu")},
    {CLASS_OTHER, PATTERNS("offsetskernel", "precomputeindices", "generatewinogradtiles")},
    {CLASS_CONV,
     PATTERNS("conv$", "convolution", "convolve", "convfwd", "convbwd", "fprop", "dgrad", "wgrad", "*winograd",
              "scudnn", "hcudnn", "s884cudnn", "s1688cudnn", "h884cudnn", "igemm$", "implicitgemm", "im2col", "col2im",
              "im2d2col", "im3d2col", "col2im2d", "vol2col", "miopensp3", "fft2d", "xdlopsbwdweight")},
    {CLASS_GEMM,
     PATTERNS("*gemm", "*gemv", "cijk", "nvjet", "*matmul", "matmult", "mulmat", "matrixmul", "mm$", "bmm$", "addmm$",
              "baddbmm$", "addbmm$", "mv$", "addmv$", "linear$", "einsum", "dot$", "tritontem$", "marlin", "machete",
              "wvsplitk", "wvspltk", "llmm", "fusedmoe", "fmoe$", "gmm$", "xmma", "wmma")},
    {CLASS_NORM, PATTERNS("*layernorm", "*rmsnorm", "*batchnorm", "*groupnorm", "*instancenorm", "qknorm", "bnfw",
                          "bnbw", "lnfwd", "lnbwd", "rowwisemoments", "gammabeta", "computefusedparams",
                          "computebackwardfusedparams", "computeinternalgradients", "cucomputegradinput", "l2norm")},
    {CLASS_SOFTMAX, PATTERNS("*softmax")},
    {CLASS_OPTIMIZER, PATTERNS("multitensorapply", "adam", "sgd$", "lamb$", "adagrad", "rmsprop", "foreach$",
                               "optimizer", "applygradient", "applymomentum")},
    {CLASS_SORT, PATTERNS("*sort", "scan$", "cumsum", "cumprod", "cumulative", "devicecompact", "deviceselect",
                          "unique", "nonzero", "sampling", "nms$", "blockmerge", "partitionkernel", "devicepartition")},
    {CLASS_INDEX, PATTERNS("gather", "scatter", "embedding", "indexselect", "indexelementwise", "indexput", "indexadd",
                           "indexing", "indexfunc", "indexkernel", "getrows", "computegradweight", "partialsegment",
                           "partialspersegment", "setrows", "dynamicslice", "dynamicupdateslice", "take$", "onehot",
                           "boundscheckindices", "bucketize", "searchsorted")},
    {CLASS_REDUCE, PATTERNS("reduce", "reduction", "pool$", "pooling", "*maxpool", "*avgpool", "sum$", "mean$",
                            "argmax", "argmin", "amax$", "amin$", "var$", "nllloss", "classnll", "crossentropy",
                            "histogram", "biasgrad", "biasaddgrad", "lpnorm")},
    {CLASS_NORM, PATTERNS("norm$")},
    {CLASS_COPY,
     PATTERNS("copy", "memcpy", "memset", "cpy$", "fill$", "fillbuffer", "transpose", "permute", "concat", "cat$",
              "pad$", "padding", "slice$", "reshape", "clone$", "contiguous$", "bitcast", "zero$", "zeros$", "ones$",
              "swapdimension", "shuffleintensor", "roll$", "flip$", "stack$", "repeat$", "dataformatting")},
    {CLASS_ELEMENTWISE,
     PATTERNS("elementwise", "pointwise", "eltwise", "loop$", "wrapped$", "eigenmeta", "unary", "binary", "add$",
              "sub$", "subtract", "mul$", "multiply", "div$", "divide", "neg$", "negate", "exp$", "exponential", "log$",
              "pow$", "power$", "sqrt", "rsqrt", "abs$", "tanh", "sigmoid", "logistic", "relu", "gelu", "silu",
              "swiglu", "geglu", "activation", "actandmul", "*gatedact", "miopenactive", "op1dtensor", "op2dtensor",
              "op3dtensor", "op4dtensor", "triu$", "tril$", "dropout", "clamp", "where$", "select$", "compare",
              "maximum", "minimum", "broadcast", "bcast", "convert", "cast$", "quant", "dequant", "scale$", "scal$",
              "*axpy", "bias$", "threshold", "sin$", "cos$", "erf$", "iota", "arange", "optensor", "upsample",
              "maskedfill", "random", "philox", "rng$", "rand$", "randn$", "randint$", "uniform$", "bernoulli",
              "equal$", "logicalnot", "logicaland", "logicalor", "rocprimdetailtransform", "devicetransform",
              "epilogueimpl", "nantonum")},
};

const char *kernel_class_name(enum kernel_class kernel_class)
{
    static const char *const names[CLASS_COUNT] = {
        [CLASS_OTHER] = "other",
        [CLASS_GEMM] = "gemm",
        [CLASS_CONV] = "conv",
        [CLASS_ATTENTION] = "attention",
        [CLASS_NORM] = "norm",
        [CLASS_SOFTMAX] = "softmax",
        [CLASS_REDUCE] = "reduce",
        [CLASS_ELEMENTWISE] = "elementwise",
        [CLASS_INDEX] = "index",
        [CLASS_SORT] = "sort",
        [CLASS_OPTIMIZER] = "optimizer",
        [CLASS_COPY] = "copy",
        [CLASS_COLLECTIVE] = "collective",
    };
    return names[kernel_class];
}

/* CLASS_COUNT when no rule matches. Of a very long text, the first part in which one does decides. */
static enum kernel_class match_class(struct bytes text)
{
    uint32_t found = CLASS_COUNT;
    while (found == CLASS_COUNT && text.size > 0) {
        struct words words;
        text = words_read(&words, text);
        found = words_classify(&words, class_rules, COUNT_OF(class_rules), CLASS_COUNT);
    }
    return (enum kernel_class)found;
}

static enum kernel_class or_other(enum kernel_class kernel_class)
{
    return kernel_class == CLASS_COUNT ? CLASS_OTHER : kernel_class;
}

/* Inductor names a reduction after the products, attention and collectives around it too. */
static enum kernel_class class_of_reduction(struct bytes function)
{
    const struct word_rule rules[] = {
        {CLASS_NORM, PATTERNS("layernorm", "rmsnorm", "batchnorm", "groupnorm", "instancenorm")},
        {CLASS_SOFTMAX, PATTERNS("softmax")},
    };
    struct words words;
    words_read(&words, function);
    return (enum kernel_class)words_classify(&words, rules, COUNT_OF(rules), CLASS_REDUCE);
}

/* These namespaces are named after one kind of kernel, and hold others too. */
static bool namespace_misleads(struct bytes qualified)
{
    return bytes_starts_with_any(qualified, ANY_OF("fbgemm", "deep_gemm::", "transformer_engine::fused_attn::"));
}

enum kernel_class names_kernel_class(const char *name)
{
    const struct name_parts parts = name_parts_of(name);
    if (bytes_starts_with(parts.function, "triton_red_") || bytes_starts_with(parts.function, "triton_per_")) {
        return class_of_reduction(parts.function);
    }
    enum kernel_class found = match_class(namespace_misleads(parts.qualified) ? parts.function : parts.qualified);
    if (found == CLASS_ELEMENTWISE && parts.templates.size) {
        /* PyTorch copies and fills through its elementwise kernels. */
        const bool copies = bytes_find(parts.templates, "copy_kernel") || bytes_find(parts.templates, "FillFunctor");
        return copies ? CLASS_COPY : CLASS_ELEMENTWISE;
    }
    if (name_is_launcher(&parts)) {
        /* What it launches may stand after many arguments that only give sizes and layouts. */
        const struct bytes work = name_of_work(&parts);
        const bool stands_late = work.data - parts.templates.data > WORDS_CAPACITY / 2;
        enum kernel_class launched = stands_late ? match_class(work) : CLASS_COUNT;
        launched = launched == CLASS_COUNT ? match_class(parts.templates) : launched;
        /* cuDNN runs convolutions through its launcher of products. */
        found = found == CLASS_COUNT || (found == CLASS_GEMM && launched == CLASS_CONV) ? launched : found;
    }
    return or_other(found);
}

enum kernel_class names_framework_op_class(const char *name)
{
    /* These words are too common to class any other name by. */
    const struct word_rule whole_names[] = {
        {CLASS_COPY, PATTERNS("to")},
        {CLASS_INDEX, PATTERNS("index", "repeat_interleave")},
        {CLASS_REDUCE, PATTERNS("min", "max", "all", "any", "prod", "std")},
        {CLASS_ELEMENTWISE, PATTERNS("eq", "ne", "lt", "le", "gt", "ge", "masked_fill", "masked_fill_", "normal_")},
    };
    struct bytes op = bytes_of(name);
    if (bytes_starts_with(op, "triton_")) {
        return names_kernel_class(name);
    }
    for (size_t i = bytes_take_prefix(&op, "aten::") ? 0 : COUNT_OF(whole_names); i < COUNT_OF(whole_names); i++) {
        if (bytes_is_any(op, whole_names[i].patterns)) {
            return (enum kernel_class)whole_names[i].value;
        }
    }
    return or_other(match_class(namespace_misleads(op) ? bytes_after_last(op, ':') : op));
}

enum kernel_class names_hlo_op_class(const char *category, const char *name, const char *framework_op)
{
    const enum kernel_class by_category = match_class(bytes_of(category));
    const enum kernel_class by_name = match_class(bytes_of(name));
    const enum kernel_class by_source = match_class(bytes_after_last(bytes_of(framework_op), '/'));
    if (by_category == CLASS_COLLECTIVE || by_name == CLASS_COLLECTIVE ||
        bytes_starts_with_any(bytes_of(name), ANY_OF("send", "recv"))) {
        return CLASS_COLLECTIVE;
    }
    if (by_category == CLASS_CONV || (by_category == CLASS_COUNT && by_name == CLASS_CONV)) {
        /* A TPU runs matrix products as convolutions. */
        return by_source == CLASS_GEMM ? CLASS_GEMM : CLASS_CONV;
    }
    if (by_category != CLASS_COUNT && by_category != CLASS_ELEMENTWISE) {
        return by_category;
    }
    if (by_name != CLASS_COUNT) {
        /* A loop fusion computes, even where it is named after the copy or slice at its root. */
        const bool fusion = strstr(name, "fusion") && by_name == CLASS_COPY && by_category == CLASS_ELEMENTWISE;
        return fusion ? CLASS_ELEMENTWISE : by_name;
    }
    if (by_category != CLASS_COUNT) {
        return by_category;
    }
    return by_source == CLASS_COLLECTIVE ? CLASS_OTHER : or_other(by_source);
}
