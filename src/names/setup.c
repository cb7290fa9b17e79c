#include "names/setup.h"

#include "base/tokens.h"

enum { TELLING_BYTES = 200, FIRST_WITH_TENSOR_CORES = 7, FIRST_WITH_TF32 = 8 };

static const struct {
    uint32_t traits;
    const char *const *prefixes;
    const char *const *parts;
} signs[] = {
    {USES_PYTORCH, ANY_OF("aten::", "autograd::", "torch/", "nn.Module: ", "triton_poi_", "triton_red_"),
     ANY_OF("at::native::", "2at6native")},
    {USES_JAX | USES_COMPILER, ANY_OF("PjitFunction", "jit_", "jit(", "pjit", "pmap_"), ANY_OF("=jit_", " jit_")},
    {USES_TENSORFLOW, ANY_OF("EagerExecute", "EagerLocalExecute", "ExecutorState::", "TFE_Py_", "SessionRun"),
     ANY_OF("tensorflow::functor", "10tensorflow7functor")},
    {USES_COMPILER, ANY_OF("Torch-Compiled Region", "CompiledFunction", "XlaRun", "XlaLaunch", "XlaModule"), NULL},
    {USES_LOADER_WORKERS, NULL, ANY_OF("MultiProcessingDataLoaderIter")},
    {USES_PINNED_MEMORY, ANY_OF("Memcpy HtoD (Pinned", "Memcpy DtoH (Device -> Pinned"), NULL},
    {TRAINS, ANY_OF("autograd::engine", "Optimizer.step", "gradient_tape/", "ResourceApply"),
     ANY_OF("transpose(jvp(", "wgrad", "_backward_kernel")},
    {SERVES, ANY_OF("vllm::", "sglang::", "sgl_kernel::", "execute_context_"),
     ANY_OF("vllm/", "sglang/", "tensorrt_llm/", "void vllm::", "_ZN4vllm")},
    {ON_AMD, ANY_OF("hipLaunch", "hipModuleLaunch", "hipExt", "hipMem", "hipGraph", "hsa_", "__amd_rocclr", "Cijk_"),
     NULL},
    {LACKS_BF16, ANY_OF("volta_", "turing_"), NULL},
};

uint32_t names_setup_traits(struct bytes name)
{
    name.size = min_size(name.size, TELLING_BYTES);
    uint32_t traits = 0;
    for (size_t i = 0; i < COUNT_OF(signs); i++) {
        if ((signs[i].prefixes && bytes_starts_with_any(name, signs[i].prefixes)) ||
            (signs[i].parts && bytes_holds_any(name, signs[i].parts))) {
            traits |= signs[i].traits;
        }
    }
    return traits;
}

/* A GPU of which nothing is known has no name either. */
static bool is_amd(const struct device_traits *gpu)
{
    return (gpu->name[0] || gpu->major) && names_device_is_amd(gpu->name);
}

uint32_t names_gpu_traits(const struct device_traits *gpu)
{
    const struct data_sheet sheet = names_data_sheet(gpu);
    const uint32_t listed = sheet.tflops[ARITHMETIC_TF32] > sheet.tflops[ARITHMETIC_FP32] ? HAS_TF32 : 0;
    if (is_amd(gpu)) {
        return ON_AMD | listed;
    }
    if (gpu->major == 0) {
        return listed || !(sheet.tflops[ARITHMETIC_HALF] > 0) ? listed : LACKS_BF16;
    }
    return gpu->major >= FIRST_WITH_TF32 ? HAS_TF32 : LACKS_BF16;
}

bool names_gpu_has_tensor_cores(const struct device_traits *gpu)
{
    return (gpu->major == 0 || gpu->major >= FIRST_WITH_TENSOR_CORES) &&
           !bytes_holds_any(bytes_of(gpu->name), ANY_OF("GTX", "P100", "P40", "K80", "MI50", "MI60", "RX 5", "RX 6"));
}
