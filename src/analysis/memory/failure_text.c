#include "analysis/memory/failure_text.h"

#include "measure/setup.h"

/* With less of its memory than this to spare after the request, a program is likely to fail at the next one. */
enum { LITTLE_SPARE_PERCENT = 5 };

static const struct {
    const char *name;
    enum advice_topic advice;
} causes[] = {
    [CAUSE_NOT_RECORDED] = {NULL, ADVICE_EXPLAIN_FAILURE},
    [CAUSE_TOO_LARGE] = {"too_large", ADVICE_SPLIT_REQUEST},
    [CAUSE_FULL] = {"full", ADVICE_HOLD_LESS},
    [CAUSE_FRAGMENTED] = {"fragmentation", ADVICE_EXPAND_SEGMENTS},
    [CAUSE_OTHER_STREAMS] = {"other_streams", ADVICE_ONE_STREAM},
    [CAUSE_OTHER_SIZES] = {"other_sizes", ADVICE_EXPAND_SEGMENTS},
    [CAUSE_OTHER_POOLS] = {"other_pools", ADVICE_SHARE_POOL},
    [CAUSE_CACHED] = {"cached", ADVICE_EXPLAIN_CACHE},
    [CAUSE_SPLIT_LIMIT] = {"split_limit", ADVICE_ALLOW_SPLITS},
    [CAUSE_LIMIT] = {"limit", ADVICE_RAISE_LIMIT},
    [CAUSE_OUTSIDE] = {"outside", ADVICE_FIND_OTHER_USERS},
};

const char *failure_cause_name(enum failure_cause cause)
{
    return causes[cause].name;
}

static void append_shortage(struct buffer *text, const struct memory_failure *failure)
{
    const struct pool_state *state = &failure->state;
    if (failure->free_bytes == UNKNOWN) {
        buffer_format(text, "Memory was full: %s of %s was in use.", format_size(state->in_use_bytes).text,
                      format_size(state->capacity_bytes).text);
    } else if (failure->free_bytes < failure->request_bytes) {
        buffer_format(text, "Memory was full: all that was free is %s too little.",
                      format_size(failure->request_bytes - failure->free_bytes).text);
    } else {
        buffer_append_text(text, "Memory was full: the device could not give a whole new segment.");
    }
}

static void append_kept(struct buffer *text, const struct memory_failure *failure, enum free_place place,
                        const char *where)
{
    buffer_format(text, "Enough was free, but %s of it was kept %s.",
                  format_size(failure->layout->free_bytes[place]).text, where);
}

const char *failure_reason(struct arena *arena, const struct memory_failure *failure)
{
    const struct pool_state *state = &failure->state;
    struct buffer text = {.arena = arena};
    switch (failure->cause) {
    case CAUSE_TOO_LARGE:
        buffer_format(&text, "The request alone is more than the %s that the allocator could have had.",
                      format_size(state->capacity_bytes).text);
        break;
    case CAUSE_FULL:
        append_shortage(&text, failure);
        break;
    case CAUSE_FRAGMENTED:
        buffer_format(
            &text, "Memory was fragmented: %s was free for it, but no block above %s.",
            format_size(saturating_add(failure->layout->free_bytes[FREE_FOR_REQUEST], failure->device_usable_bytes))
                .text,
            format_size(max_i64(failure->layout->largest_usable_bytes, failure->device_usable_bytes)).text);
        break;
    case CAUSE_OTHER_STREAMS:
        append_kept(&text, failure, FREE_FOR_OTHER_STREAMS, "for other streams");
        break;
    case CAUSE_OTHER_SIZES:
        append_kept(&text, failure, FREE_FOR_OTHER_SIZES, "for requests of the other size class");
        break;
    case CAUSE_OTHER_POOLS:
        append_kept(&text, failure, FREE_IN_OTHER_POOLS,
                    failure->layout->in_private_pool ? "outside the request's private pool"
                                                     : "in private pools, such as those of graphs");
        break;
    case CAUSE_CACHED:
        buffer_append_text(&text, "Enough was free with the allocator's cache, but that was in pieces, or kept for "
                                  "other streams or pools.");
        break;
    case CAUSE_SPLIT_LIMIT:
        buffer_append_text(&text, "A free block was large enough, but the allocator was set not to split it.");
        break;
    case CAUSE_LIMIT:
        buffer_append_text(&text, "The device had room for it, so the process probably has a limit of its own.");
        break;
    case CAUSE_OUTSIDE:
        buffer_format(&text, "The allocator held only %s of %s, so something else held the rest, or it has a limit.",
                      format_size(state->reserved_bytes).text, format_size(state->capacity_bytes).text);
        break;
    case CAUSE_NOT_RECORDED:
        buffer_append_text(&text, "The file does not record enough to tell why.");
        break;
    }
    return buffer_text(&text);
}

static enum advice_topic topic_of(const struct memory_failure *failure)
{
    const enum advice_topic topic = causes[failure->cause].advice;
    if (topic == ADVICE_EXPAND_SEGMENTS && failure->layout->expandable) {
        return ADVICE_ALLOCATE_EARLY;
    }
    return topic == ADVICE_SHARE_POOL && failure->layout->in_private_pool ? ADVICE_EMPTY_BEFORE_CAPTURE : topic;
}

const char *failure_advice(struct arena *arena, const struct trace *trace, const struct memory_failure *failure)
{
    const char *advice = names_advice(arena, topic_of(failure), measure_setup(trace));
    const bool would_fit = failure->cause >= CAUSE_FRAGMENTED && failure->cause <= CAUSE_CACHED;
    const int64_t spare = known_sum(failure->free_bytes, -max_i64(failure->request_bytes, 0));
    if (would_fit && spare >= 0 && percent_of(spare, failure->state.capacity_bytes) < LITTLE_SPARE_PERCENT) {
        return arena_format(arena, "%s That leaves only %s to spare, so hold less too.", advice,
                            format_size(spare).text);
    }
    return advice;
}
