#include "names/serving.h"

#include "base/tokens.h"
#include "names/words.h"

static void read_counts(int64_t prefilling, int64_t decoding, struct serving_step *step)
{
    step->batch_size = saturating_add(prefilling, decoding);
    step->phase = prefilling && decoding ? PHASE_MIXED
                  : prefilling           ? PHASE_PREFILL
                  : decoding             ? PHASE_DECODE
                                         : PHASE_UNKNOWN;
}

/* Of "context_1(512)…" or "context_1(sq512sk512…". */
static int64_t prompt_tokens(const char *counts)
{
    const struct bytes own = bytes_before(bytes_of(counts), ")");
    const int64_t tokens = bytes_number_after(own, "(sq");
    return tokens != UNKNOWN ? tokens : bytes_number_after(own, "(");
}

bool names_serving_step(const char *name, struct serving_step *step)
{
    const struct bytes text = bytes_of(name);
    if (bytes_starts_with(text, "step[")) { /* SGLang: step[DECODE bs=32] */
        step->phase = strstr(name, "VERIFY")                              ? PHASE_VERIFY
                      : strstr(name, "DRAFT")                             ? PHASE_DRAFT
                      : strstr(name, "DECODE")                            ? PHASE_DECODE
                      : strstr(name, "EXTEND") || strstr(name, "PREFILL") ? PHASE_PREFILL
                      : strstr(name, "MIXED")                             ? PHASE_MIXED
                                                                          : PHASE_UNKNOWN;
        step->batch_size = bytes_number_after(text, "bs=");
        step->token_count = step_phase_has_prompts(step->phase) ? bytes_number_after(text, "toks=") : UNKNOWN;
        return true;
    }
    if (!bytes_starts_with(text, "execute_")) {
        return false;
    }
    /* vLLM: execute_context_1(512)_generation_7(7), or execute_new_1_cached_7 */
    static const char *const labels[][2] = {{"context_", "generation_"}, {"new_", "cached_"}};
    for (size_t i = 0; i < COUNT_OF(labels); i++) {
        const int64_t prefilling = bytes_number_after(text, labels[i][0]);
        const int64_t decoding = bytes_number_after(text, labels[i][1]);
        if (prefilling != UNKNOWN && decoding != UNKNOWN) {
            read_counts(prefilling, decoding, step);
            step->token_count = prefilling ? prompt_tokens(strstr(name, labels[i][0])) : UNKNOWN;
            return true;
        }
    }
    /* vLLM on a TPU: execute_model: 8 reqs, 1024 toks */
    const int64_t requests = bytes_number_after(text, "execute_model: ");
    const int64_t tokens = bytes_number_after(text, "reqs, ");
    if (requests == UNKNOWN || tokens == UNKNOWN) {
        return false;
    }
    step->batch_size = requests;
    step->phase = tokens == requests ? PHASE_DECODE : requests == 1 ? PHASE_PREFILL : PHASE_MIXED;
    step->token_count = tokens == requests ? UNKNOWN : tokens;
    return true;
}

int64_t names_graph_size_of_step(const char *name)
{
    struct serving_step step = SERVING_STEP_UNKNOWN;
    if (!names_serving_step(name, &step)) {
        return UNKNOWN;
    }
    const struct bytes text = bytes_of(name);
    const int64_t stated = bytes_number_after(text, "execute_");
    const char *generation = strstr(name, "generation_");
    if (stated != UNKNOWN || !generation) {
        return stated != UNKNOWN ? stated : step_phase_has_prompts(step.phase) ? step.token_count : step.batch_size;
    }
    const int64_t generated = prompt_tokens(generation);
    return known_sum(step_phase_has_prompts(step.phase) ? step.token_count : 0,
                     generated != UNKNOWN ? generated : bytes_number_after(text, "generation_"));
}

int64_t names_graph_size_of_capture(const char *name)
{
    return bytes_starts_with(bytes_of(name), "capture_") ? bytes_number_after(bytes_of(name), "capture_") : UNKNOWN;
}

int64_t names_batch_size_of_file(const char *name)
{
    return bytes_number_after(bytes_of(name), bytes_starts_with(bytes_of(name), "bs_") ? "bs_" : "_bs_");
}

bool names_is_decode_attention(const char *name)
{
    struct words words;
    words_read(&words, bytes_of(name));
    return words_have_any(&words,
                          PATTERNS("pagedattention", "decode$", "decoding$", "pafwd", "maskedmultihead", "xqa"));
}
