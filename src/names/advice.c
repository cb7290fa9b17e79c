/* Advice in the words of the program's own framework and runtime. */
#include "names/setup.h"

#include "base/vector.h"

/* The first row of a topic whose traits the setup has all of is taken, so a topic's last row asks for none.
 * In a text, @ stands for the runtime's prefix and # for its name. */
static const struct {
    enum advice_topic topic;
    uint32_t traits;
    const char *text;
} rows[] = {
    {ADVICE_LAUNCH_LESS, USES_GRAPHS | SERVES,
     "A graph is already in use: overlap the scheduler with it, or capture what is outside it, such as sampling."},
    {ADVICE_LAUNCH_LESS, USES_GRAPHS, "A graph is already in use: capture the launches outside it too, or batch them."},
    {ADVICE_LAUNCH_LESS, SERVES | ON_GPU,
     "Let the server use # graphs for this batch size; prefill needs piecewise graphs."},
    {ADVICE_LAUNCH_LESS, USES_PYTORCH | USES_COMPILER | ON_GPU,
     "It is already compiled: add # graphs (mode=\"reduce-overhead\"), or use a larger batch."},
    {ADVICE_LAUNCH_LESS, USES_PYTORCH | ON_GPU, "Launch fewer kernels: use # graphs, torch.compile or a larger batch."},
    {ADVICE_LAUNCH_LESS, USES_JAX,
     "Put more work in one jax.jit call, with lax.scan for loops, or use a larger batch."},
    {ADVICE_LAUNCH_LESS, USES_TENSORFLOW | USES_COMPILER, "Raise steps_per_execution, or use a larger batch."},
    {ADVICE_LAUNCH_LESS, USES_TENSORFLOW,
     "Launch fewer kernels: use tf.function(jit_compile=True), or a larger batch."},
    {ADVICE_LAUNCH_LESS, ON_GPU, "Replay the kernels from a # graph, or launch fewer and larger ones."},
    {ADVICE_LAUNCH_LESS, 0, "Launch fewer and larger kernels, for example with a larger batch."},

    {ADVICE_GRAPH_LAUNCH, SERVES,
     "Let the server schedule ahead, so that a replay is launched while the last one runs. Profiling also slows a "
     "graph launch."},
    {ADVICE_GRAPH_LAUNCH, 0, "Launch each replay while earlier work still runs. Profiling slows a graph launch, too."},

    {ADVICE_HOST_WORK, SERVES, "Let the server schedule ahead, so that it does this while the last step runs."},
    {ADVICE_HOST_WORK, 0, "Shorten that work, or queue device work before it so that the two overlap."},

    {ADVICE_NAME_HOST_WORK, USES_PYTORCH | RECORDS_STACKS,
     "Sample the process with py-spy --native to see what it does."},
    {ADVICE_NAME_HOST_WORK, USES_PYTORCH,
     "Record Python stacks (with_stack=True), or annotate the loop, to see what it does."},
    {ADVICE_NAME_HOST_WORK, USES_JAX, "Record Python calls (python_tracer_level=1), or add a TraceAnnotation."},
    {ADVICE_NAME_HOST_WORK, USES_TENSORFLOW, "Record with python_tracer_level=1 and host_tracer_level=3 to see it."},
    {ADVICE_NAME_HOST_WORK, ON_AMD,
     "Annotate the host's code with ROCTx ranges, and record them, to see what it does."},
    {ADVICE_NAME_HOST_WORK, ON_GPU,
     "Annotate the host's code with NVTX ranges, or sample the CPU, to see what it does."},
    {ADVICE_NAME_HOST_WORK, 0, "Annotate the host's code, or sample the CPU, to see what it does."},

    {ADVICE_RECORD_LAUNCHES, ON_GPU, "Record the host's # calls too, which tie each kernel to its launch."},
    {ADVICE_RECORD_LAUNCHES, 0, "Record the host too, to see what it does meanwhile."},

    {ADVICE_WAIT_LESS, SERVES, "Let the server schedule ahead, so that it reads tokens while the next step runs."},
    {ADVICE_WAIT_LESS, USES_PYTORCH, "Read results less often (.item(), .cpu(), print), and copy with non_blocking."},
    {ADVICE_WAIT_LESS, USES_JAX, "Dispatch the next step before waiting (block_until_ready, float(), print)."},
    {ADVICE_WAIT_LESS, USES_TENSORFLOW, "Read results less often (.numpy(), callbacks); raise steps_per_execution."},
    {ADVICE_WAIT_LESS, ON_GPU, "Queue more work before waiting, and copy with @MemcpyAsync."},
    {ADVICE_WAIT_LESS, 0, "Queue more work before waiting, and read results less often."},

    {ADVICE_LOAD_FASTER, USES_LOADER_WORKERS,
     "The workers do not keep up: add more, or make a sample cheaper to load."},
    {ADVICE_LOAD_FASTER, USES_PYTORCH | USES_PAGEABLE_MEMORY,
     "Load in more worker processes (num_workers), with pin_memory=True."},
    {ADVICE_LOAD_FASTER, USES_PYTORCH,
     "Load in more worker processes (num_workers), or make a sample cheaper to load."},
    {ADVICE_LOAD_FASTER, USES_TENSORFLOW, "Give the dataset's map num_parallel_calls, and end it with prefetch."},
    {ADVICE_LOAD_FASTER, 0, "Load the next batches in the background, with more workers."},

    {ADVICE_REUSE_MEMORY, USES_PYTORCH, "Avoid empty_cache(); if sizes vary, set the allocator's expandable_segments."},
    {ADVICE_REUSE_MEMORY, USES_JAX, "Let XLA preallocate its pool, and donate buffers (donate_argnums)."},
    {ADVICE_REUSE_MEMORY, USES_TENSORFLOW, "Turn memory growth off, so that the pool is allocated once."},
    {ADVICE_REUSE_MEMORY, ON_GPU, "Allocate once and reuse, or take memory from a pool with @MallocAsync."},
    {ADVICE_REUSE_MEMORY, 0, "Allocate once, and reuse the buffers."},

    {ADVICE_FIX_SHAPES, USES_PYTORCH | USES_COMPILER,
     "Pad inputs to a few fixed shapes; TORCH_LOGS=recompiles tells why."},
    {ADVICE_FIX_SHAPES, USES_JAX, "Pad inputs to a few fixed shapes; JAX_LOG_COMPILES=1 tells why."},
    {ADVICE_FIX_SHAPES, USES_TENSORFLOW, "Pad inputs to a few fixed shapes, and give tf.function an input_signature."},
    {ADVICE_FIX_SHAPES, 0, "Warm up with every shape and code path, so that nothing is compiled or loaded later."},

    {ADVICE_FUSE, USES_JAX, "These run outside XLA's fusions: put them in one jax.jit call."},
    {ADVICE_FUSE, USES_COMPILER, "Other code is already compiled: bring these ops into it, or call a fused op."},
    {ADVICE_FUSE, USES_PYTORCH, "Put this code under torch.compile, or call a fused op."},
    {ADVICE_FUSE, USES_TENSORFLOW, "Let XLA fuse them: tf.function(jit_compile=True)."},
    {ADVICE_FUSE, 0, "Merge them into one kernel, which passes over memory once."},

    {ADVICE_FUSE_TINY, SERVES, "Serve more requests at once, or use the server's fused kernels for them."},
    {ADVICE_FUSE_TINY, USES_COMPILER, "Give each kernel more work with a larger batch, or call fused ops."},
    {ADVICE_FUSE_TINY, USES_PYTORCH | TRAINS, "Fuse them (torch.compile, a fused optimizer), or use a larger batch."},
    {ADVICE_FUSE_TINY, USES_PYTORCH, "Fuse them with torch.compile, or give each more work with a larger batch."},
    {ADVICE_FUSE_TINY, USES_TENSORFLOW, "Let XLA fuse them (jit_compile=True), or use a larger batch."},
    {ADVICE_FUSE_TINY, 0, "Merge them into fewer kernels, or give each more work."},

    {ADVICE_NARROW_TYPES, USES_PYTORCH | LACKS_BF16 | TRAINS,
     "Use fp16, with autocast and a GradScaler, where accuracy allows."},
    {ADVICE_NARROW_TYPES, USES_TENSORFLOW | LACKS_BF16, "Use the mixed_float16 policy where accuracy allows."},
    {ADVICE_NARROW_TYPES, LACKS_BF16,
     "Use fp16 inputs where accuracy allows: this GPU's tensor cores take no wider type."},
    {ADVICE_NARROW_TYPES, USES_PYTORCH | HAS_TF32,
     "Use bf16 (autocast) where accuracy allows, else TF32 (allow_tf32)."},
    {ADVICE_NARROW_TYPES, USES_PYTORCH, "Use bf16 or fp16 (autocast) where accuracy allows."},
    {ADVICE_NARROW_TYPES, USES_TENSORFLOW, "Use the mixed_bfloat16 policy where accuracy allows."},
    {ADVICE_NARROW_TYPES, HAS_TF32, "Use bf16 or fp16 inputs where accuracy allows, else at least TF32."},
    {ADVICE_NARROW_TYPES, 0, "Use bf16 or fp16 inputs where accuracy allows."},

    {ADVICE_PIN, USES_PYTORCH, "Pin the host tensors and copy asynchronously (pin_memory, non_blocking)."},
    {ADVICE_PIN, USES_JAX, "Keep arrays on the device, or send them ahead with jax.device_put."},
    {ADVICE_PIN, USES_TENSORFLOW, "Feed the model from a tf.data pipeline, with prefetch_to_device."},
    {ADVICE_PIN, ON_AMD, "Allocate the host buffers with hipHostMalloc, and copy asynchronously."},
    {ADVICE_PIN, 0, "Allocate the host buffers with cudaMallocHost, and copy asynchronously."},

    {ADVICE_FASTER_LINK, USES_PINNED_MEMORY, "Check the link's width, and that the process is on the GPU's NUMA node."},
    {ADVICE_FASTER_LINK, 0, "Check that the buffers are pinned, the link's width and the process's NUMA node."},

    {ADVICE_HIDE_UPLOADS, ON_TPU, "Offload less to the host, or start transfers earlier so that compute hides them."},
    {ADVICE_HIDE_UPLOADS, USES_JAX, "Send the next inputs ahead with jax.device_put, while the device computes."},
    {ADVICE_HIDE_UPLOADS, USES_TENSORFLOW, "Send the next inputs ahead with prefetch_to_device."},
    {ADVICE_HIDE_UPLOADS, 0, "Copy ahead on another stream so that compute hides it, or send less."},

    {ADVICE_HIDE_DOWNLOADS, 0, "Read back less, or do it on another stream while the next work runs."},

    {ADVICE_COPY_LESS, USES_PYTORCH, "Find their ops in the kernels view; use views or out= in place of copies."},
    {ADVICE_COPY_LESS, USES_JAX, "Donate buffers (donate_argnums), and keep shardings alike between calls."},
    {ADVICE_COPY_LESS, 0, "Write results where they are needed, or swap pointers, in place of copying."},

    {ADVICE_CAST_LESS, USES_JAX, "Keep one type and layout between ops; the HLO view shows where each comes from."},
    {ADVICE_CAST_LESS, USES_COMPILER, "Keep one type and layout between ops; group the kernels by op to find them."},
    {ADVICE_CAST_LESS, USES_PYTORCH, "Keep one dtype, avoid cat and contiguous, or let torch.compile fuse them."},
    {ADVICE_CAST_LESS, USES_TENSORFLOW, "Keep one type between ops, or let XLA fuse them (jit_compile=True)."},
    {ADVICE_CAST_LESS, 0, "Keep one type and layout, or convert inside the kernel that reads the data."},

    {ADVICE_ONE_LAYOUT, USES_PYTORCH | ON_AMD,
     "Use memory_format=torch.channels_last, with PYTORCH_MIOPEN_SUGGEST_NHWC=1."},
    {ADVICE_ONE_LAYOUT, USES_PYTORCH, "Keep the model and its inputs in memory_format=torch.channels_last."},
    {ADVICE_ONE_LAYOUT, 0, "Keep tensors channels-last (NHWC), with channels in multiples of 8."},

    {ADVICE_FUSED_ATTENTION, USES_PYTORCH, "Call scaled_dot_product_attention, which never stores the scores."},
    {ADVICE_FUSED_ATTENTION, USES_JAX | ON_TPU, "Use a fused kernel, such as Pallas's splash attention."},
    {ADVICE_FUSED_ATTENTION, USES_JAX | ON_AMD, "Use a fused kernel, such as Transformer Engine's or Pallas's."},
    {ADVICE_FUSED_ATTENTION, USES_JAX,
     "Use a fused kernel: jax.nn.dot_product_attention with implementation=\"cudnn\"."},
    {ADVICE_FUSED_ATTENTION, 0, "Use a fused kernel, such as FlashAttention, which never stores the scores."},

    {ADVICE_PREFETCH_PAGES, 0, "Prefetch with @MemPrefetchAsync before the kernels run, and before the host reads."},

    {ADVICE_RECOMPUTE_LESS, USES_JAX, "If memory allows, give jax.checkpoint a policy that saves the GEMMs' results."},
    {ADVICE_RECOMPUTE_LESS, 0, "If memory allows, checkpoint fewer layers or keep the results of GEMMs."},

    {ADVICE_EXPLAIN_FAILURE, USES_PYTORCH,
     "Hold less; a memory snapshot (_record_memory_history) shows what was free and where."},
    {ADVICE_EXPLAIN_FAILURE, 0, "See what is live there; use a smaller batch, checkpointing or sharding."},
    {ADVICE_SPLIT_REQUEST, 0,
     "Check that tensor's shape and compute it in chunks, and that no other process fills the device."},
    {ADVICE_HOLD_LESS, 0, "Hold less: a smaller batch, checkpointing, a narrower type or sharding."},
    {ADVICE_EXPAND_SEGMENTS, 0, "Set PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True."},
    {ADVICE_ALLOCATE_EARLY, 0, "Expandable segments are already on: allocate long-lived tensors first, or hold less."},
    {ADVICE_ONE_STREAM, 0, "Allocate on one stream, since no stream reuses another's free blocks."},
    {ADVICE_SHARE_POOL, 0, "Let the graphs share one pool (graph_pool_handle), or capture fewer or smaller ones."},
    {ADVICE_EMPTY_BEFORE_CAPTURE, 0,
     "Free tensors and call empty_cache() before the capture, and let the graphs share one pool."},
    {ADVICE_EXPLAIN_CACHE, 0,
     "Try expandable_segments:True if it is off; a memory snapshot that ends here tells which."},
    {ADVICE_ALLOW_SPLITS, 0, "Raise or remove max_split_size_mb in PYTORCH_CUDA_ALLOC_CONF."},
    {ADVICE_RAISE_LIMIT, 0,
     "Raise set_per_process_memory_fraction; without one, look for another process on the device."},
    {ADVICE_FIND_OTHER_USERS, 0,
     "Look for other processes or libraries on the device, and for set_per_process_memory_fraction."},
};

const char *names_advice(struct arena *arena, enum advice_topic topic, uint32_t setup)
{
    size_t row = 0;
    while (rows[row].topic != topic || (rows[row].traits & ~setup)) {
        row++;
    }
    struct buffer text = {.arena = arena};
    for (const char *at = rows[row].text; *at; at++) {
        if (*at == '@') {
            buffer_append_text(&text, setup & ON_AMD ? "hip" : "cuda");
        } else if (*at == '#') {
            buffer_append_text(&text, setup & ON_AMD ? "HIP" : "CUDA");
        } else {
            buffer_append_char(&text, *at);
        }
    }
    return buffer_text(&text);
}
