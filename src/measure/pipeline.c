#include "measure/pipeline.h"

#include "measure/collective_label.h"
#include "measure/collectives.h"
#include "store/slice.h"

enum {
    FEWEST_HAND_OVERS = 2,
    /* A stage in the middle has two neighbours and one at an end has one, while an all-to-all keeps all equally busy.
     */
    MIDDLE_STAGE_PERCENT = 130,
    /* Even a well filled pipeline leaves each of two stages waiting for so much of its time. */
    LEAST_BUBBLE_PERCENT = 5,
};

struct stage {
    int64_t hand_overs;
    int64_t one_way_count;
    int64_t paired_waiting_ns;
    bool sends;
    bool receives;
    bool could_be_in_ring; /* it is known to send only to others than those that it receives from */
    uint32_t pipeline;     /* a device that stands for all to which it is linked by matched hand-overs */
};

static struct stage stage_of(struct arena *scratch, const struct trace *trace, const struct collective_waits *waits,
                             uint32_t device)
{
    struct stage stage = {.could_be_in_ring = true, .pipeline = device};
    struct map directions = {.arena = scratch};
    for (size_t i = waits->first_of_device[device]; i < waits->first_of_device[device + 1]; i++) {
        const struct collective_wait *wait = &waits->items[i];
        if (!wait->is_hand_over) {
            continue;
        }
        stage.hand_overs++;
        stage.paired_waiting_ns += wait->match == NO_INDEX ? 0 : wait->waiting_ns - wait->startup_ns;
        if (wait->pattern != PATTERN_EXCHANGE) {
            const int64_t peer = collective_label_of(trace, wait->slice).peer;
            stage.one_way_count++;
            *(wait->pattern == PATTERN_SEND ? &stage.sends : &stage.receives) = true;
            stage.could_be_in_ring &= map_get_or_put(&directions, (uint64_t)peer, wait->pattern) == wait->pattern;
        }
    }
    map_release(&directions);
    stage.could_be_in_ring &= stage.sends && stage.receives;
    return stage;
}

/* Sends and receives make a pipeline, unless they only go round a ring, as ring attention's do. Where the kernels do
 * not say which they are, the devices must behave as stages do. */
static uint32_t count_stages(const struct trace *trace, const struct stage *stages)
{
    uint32_t count = 0;
    bool leaves_ring = false;
    bool all_wait = true;
    bool has_one_way = false;
    double lowest_rate = INFINITY;
    double highest_rate = 0;
    for (uint32_t device = 0; device < trace->device_count; device++) {
        const struct stage *stage = &stages[device];
        const int64_t span_ns = max_i64(range_length(trace->devices[device].span), 1);
        if (stage->hand_overs >= FEWEST_HAND_OVERS) {
            count++;
            leaves_ring |= stage->one_way_count >= FEWEST_HAND_OVERS && !stage->could_be_in_ring;
            has_one_way |= stage->one_way_count > 0;
            all_wait &= percent_of(stage->paired_waiting_ns, span_ns) >= LEAST_BUBBLE_PERCENT;
            lowest_rate = fmin(lowest_rate, (double)stage->hand_overs / (double)span_ns);
            highest_rate = fmax(highest_rate, (double)stage->hand_overs / (double)span_ns);
        }
    }
    return leaves_ring || (all_wait && !has_one_way) || 100 * highest_rate >= MIDDLE_STAGE_PERCENT * lowest_rate ? count
                                                                                                                 : 0;
}

static uint32_t pipeline_of(struct stage *stages, uint32_t device)
{
    while (stages[device].pipeline != device) {
        device = stages[device].pipeline = stages[stages[device].pipeline].pipeline;
    }
    return device;
}

/* Stages reach a collective that they share at different times by their schedule. Copies of one stage do not. */
static bool spans_stages(const struct trace *trace, struct stage *stages, struct slice_list match)
{
    const uint32_t first = slice_device(trace, match.items[0]);
    for (size_t i = 1; i < match.count; i++) {
        const uint32_t other = slice_device(trace, match.items[i]);
        if (pipeline_of(stages, other) == pipeline_of(stages, first) ||
            100 * max_i64(stages[other].hand_overs, stages[first].hand_overs) >
                MIDDLE_STAGE_PERCENT * min_i64(stages[other].hand_overs, stages[first].hand_overs)) {
            return true;
        }
    }
    return false;
}

uint32_t pipeline_mark_bubbles(struct arena *scratch, const struct trace *trace, const struct collective_waits *waits,
                               struct collective_wait *items)
{
    struct stage *stages = ARENA_ARRAY(scratch, struct stage, trace->device_count);
    for (uint32_t device = 0; device < trace->device_count; device++) {
        stages[device] = stage_of(scratch, trace, waits, device);
    }
    const uint32_t count = count_stages(trace, stages);
    if (count == 0) {
        return 0;
    }
    for (size_t wait_at = 0; wait_at < waits->count; wait_at++) {
        struct collective_wait *wait = &items[wait_at];
        wait->is_bubble = wait->is_hand_over;
        if (wait->is_hand_over && wait->last != NO_INDEX) {
            const uint32_t other = pipeline_of(stages, slice_device(trace, wait->last));
            stages[pipeline_of(stages, slice_device(trace, wait->slice))].pipeline = other;
        }
    }
    const struct collective_matches *matches = measure_collectives(trace);
    for (size_t match_at = 0; match_at < matches->count; match_at++) {
        const struct slice_list *match = &matches->items[match_at];
        const bool is_bubble = spans_stages(trace, stages, *match);
        for (size_t i = 0; is_bubble && i < match->count; i++) {
            items[map_get(&waits->places, match->items[i])].is_bubble = true;
        }
    }
    return count;
}
