#include "layers/idioms.h"

#include "base/job.h"

/* An eager RMSNorm is: cast, square, mean, add, rsqrt, multiply, cast, multiply. A compiler fuses some of these. */
enum { MEAN_TO_RSQRT = 4, AFTER_RSQRT = 3 };

/* Scaling, masking, casts and dropout stand between the softmax of an attention and its two products. */
enum { AROUND_SOFTMAX = 8 };

static bool is_plain(struct sequence sequence, size_t at)
{
    return at < sequence.count && sequence.tokens[at].role == ROLE_PLAIN;
}

/* The next token after `at`. XLA puts prefetches and other bookkeeping, which take no time, between any two ops. */
static size_t next_of(const struct trace *trace, struct sequence sequence, size_t at)
{
    enum { BOOKKEEPING_NS = 500, MOST_SKIPPED = 32 };
    const size_t last = at + MOST_SKIPPED;
    do {
        at++;
    } while (at < last && is_plain(sequence, at) && slice_kind(trace, sequence.tokens[at].slice) == KIND_HLO_OP &&
             (slice_duration(trace, sequence.tokens[at].slice) < BOOKKEEPING_NS ||
              slice_class(trace, sequence.tokens[at].slice) == CLASS_COPY));
    return at;
}

static void mark_norm(const struct trace *trace, struct sequence sequence, size_t mean)
{
    struct token *tokens = sequence.tokens;
    size_t last = next_of(trace, sequence, mean);
    for (size_t between = 1; between < MEAN_TO_RSQRT && is_plain(sequence, last); between++) {
        last = next_of(trace, sequence, last);
    }
    if (last >= sequence.count || tokens[last].role != ROLE_RSQRT) {
        return;
    }
    const bool is_compiled = slice_hlo_op(trace, tokens[mean].slice) != NO_INDEX;
    for (size_t after = 0;
         after < (is_compiled ? 1 : AFTER_RSQRT) && is_plain(sequence, next_of(trace, sequence, last)); after++) {
        last = next_of(trace, sequence, last);
    }
    size_t first = mean;
    if (!is_compiled && is_plain(sequence, first - 1)) {
        first--;
        first -= is_plain(sequence, first - 1) && slice_class(trace, tokens[first - 1].slice) == CLASS_COPY;
    }
    for (; first <= last; first++) {
        tokens[first].role = ROLE_NORM;
    }
}

/* The nearest token in a direction that is not plain, if it is a product; else SIZE_MAX. */
static size_t product_beside(struct sequence sequence, size_t at, int32_t direction, size_t reach)
{
    do {
        at += (size_t)direction;
    } while (--reach > 0 && is_plain(sequence, at));
    return at < sequence.count && sequence.tokens[at].role == ROLE_PRODUCT ? at : SIZE_MAX;
}

/* A classifier's softmax, run in a loop, also stands between products. But no projection follows the second of them
 * without an activation. */
static void mark_attention(struct sequence sequence, size_t softmax)
{
    const size_t scores = product_beside(sequence, softmax, -1, AROUND_SOFTMAX);
    const size_t values = product_beside(sequence, softmax, 1, AROUND_SOFTMAX);
    if (scores == SIZE_MAX || values == SIZE_MAX || product_beside(sequence, values, 1, AROUND_SOFTMAX) == SIZE_MAX) {
        return;
    }
    for (size_t at = scores; at <= values; at++) {
        sequence.tokens[at].role = ROLE_ATTENTION;
        sequence.tokens[at].backward = sequence.tokens[softmax].backward;
    }
}

void idioms_mark(const struct trace *trace, struct sequence sequence)
{
    for (size_t at = 0; at < sequence.count; at++) {
        job_check_every(at);
        if (sequence.tokens[at].role == ROLE_MEAN) {
            mark_norm(trace, sequence, at);
        } else if (sequence.tokens[at].role == ROLE_SOFTMAX) {
            mark_attention(sequence, at);
        }
    }
}
