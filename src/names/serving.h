/* What the names in the trace of a language model's server tell about its steps. */
#ifndef KERNAV_NAMES_SERVING_H
#define KERNAV_NAMES_SERVING_H

#include "base/numbers.h"

enum step_phase { PHASE_UNKNOWN, PHASE_PREFILL, PHASE_DECODE, PHASE_MIXED, PHASE_DRAFT, PHASE_VERIFY };

/* The time of such a step follows the length of its prompts. */
static inline bool step_phase_has_prompts(enum step_phase phase)
{
    return phase == PHASE_PREFILL || phase == PHASE_MIXED;
}

/* The counts are UNKNOWN where the name does not tell them. */
struct serving_step {
    enum step_phase phase;
    int64_t batch_size;
    int64_t token_count; /* of its prompts */
};

#define SERVING_STEP_UNKNOWN ((struct serving_step){PHASE_UNKNOWN, UNKNOWN, UNKNOWN})

/* False, with `step` unchanged, unless vLLM or SGLang marks a step by this name. */
bool names_serving_step(const char *name, struct serving_step *step);

/* The size by which a server chooses the graph for a step of this name: its tokens in vLLM, and its requests or the
 * tokens of its prompts in SGLang. UNKNOWN when the name does not tell. */
int64_t names_graph_size_of_step(const char *name);

/* The 32 of the range "capture_32_FULL", and of the file "bs_32_rank0.json.gz"; or UNKNOWN. */
int64_t names_graph_size_of_capture(const char *name);
int64_t names_batch_size_of_file(const char *name);

/* What the calls of CUDA and HIP that begin a capture have in their names. */
#define NAMES_BEGIN_CAPTURE "StreamBeginCapture"

/* Whether an attention kernel of this name reads a cache for one new token of each request. */
bool names_is_decode_attention(const char *name);

#endif
