#include "formats/torch/categories.h"

#include "base/tokens.h"

enum { KINETO = CATEGORY_PROVES_KINETO, GPU = CATEGORY_ON_GPU };

static const struct category categories[] = {
    {"cpu_op", KIND_FRAMEWORK_OP, KINETO},
    {"Operator", KIND_FRAMEWORK_OP, KINETO},
    {"user_annotation", KIND_ANNOTATION, KINETO},
    {"python_function", KIND_FUNCTION, KINETO},
    {"cuda_runtime", KIND_RUNTIME_CALL, KINETO},
    {"Runtime", KIND_RUNTIME_CALL, KINETO},
    {"cuda_driver", KIND_RUNTIME_CALL},
    {"mtia_runtime", KIND_RUNTIME_CALL},
    {"xpu_runtime", KIND_RUNTIME_CALL},
    {"xpu_driver", KIND_RUNTIME_CALL},
    {"privateuse1_runtime", KIND_RUNTIME_CALL},
    {"privateuse1_driver", KIND_RUNTIME_CALL},
    {"glow_runtime", KIND_RUNTIME_CALL},
    {"kernel", KIND_KERNEL, KINETO | GPU},
    {"Kernel", KIND_KERNEL, KINETO | GPU},
    {"gpu_memcpy", KIND_COPY, KINETO | GPU},
    {"Memcpy", KIND_COPY, KINETO | GPU},
    {"gpu_memset", KIND_FILL, KINETO | GPU},
    {"Memset", KIND_FILL, KINETO | GPU},
    {"gpu_user_annotation", KIND_ANNOTATION, GPU, SLICE_DERIVED},
    {"cuda_sync", KIND_WAIT, GPU},
    {"xpu_sync", KIND_WAIT, GPU},
    {"cuda_event", KIND_WAIT, GPU},
    {"cuda_profiler_range", KIND_OTHER, GPU | CATEGORY_HAS_COUNTERS},
    {"mtia_ccp_events", KIND_KERNEL, CATEGORY_ON_MTIA},
    {"overhead", KIND_OTHER, 0, SLICE_BOOKKEEPING},
    {"Trace", KIND_OTHER, 0, SLICE_BOOKKEEPING},
    {"ac2g", KIND_OTHER, CATEGORY_REPEATS_LINKS},
    {"async_gpu", KIND_OTHER, CATEGORY_REPEATS_LINKS},
    {"async_cpu_to_gpu", KIND_OTHER, CATEGORY_REPEATS_LINKS},
};

void categories_index(struct keywords *index)
{
    for (uint32_t i = 0; i < COUNT_OF(categories); i++) {
        keywords_add(index, categories[i].name, i);
    }
}

const struct category *categories_find(const struct keywords *index, struct bytes name)
{
    static const struct category unknown = {NULL, KIND_OTHER};
    const uint32_t found = keywords_find(index, name);
    return found == NO_INDEX ? &unknown : &categories[found];
}

/* Until 2022 annotations had the category of ops. */
static bool is_annotation_name(struct bytes name)
{
    return !bytes_starts_with(name, "aten::") &&
           (memchr(name.data, '#', name.size) || bytes_starts_with(name, "nccl:") || bytes_starts_with(name, "gloo:"));
}

enum slice_kind categories_refine(const struct category *category, struct bytes *name, int64_t *step)
{
    if (category->traits & CATEGORY_ON_MTIA) {
        return bytes_is(*name, "dma_request")       ? KIND_COPY
               : bytes_starts_with(*name, "event_") ? KIND_WAIT
                                                    : KIND_KERNEL;
    }
    if (category->traits & CATEGORY_ON_GPU) {
        return category->kind;
    }
    struct bytes number = *name;
    if (bytes_take_prefix(&number, "ProfilerStep#") && parse_i64(number, step)) {
        return KIND_STEP;
    }
    if (category->kind == KIND_FUNCTION && bytes_take_prefix(name, "nn.Module: ")) {
        return KIND_MODULE;
    }
    return category->kind == KIND_FRAMEWORK_OP && is_annotation_name(*name) ? KIND_ANNOTATION : category->kind;
}
