#include "formats/torch/merged_ranks.h"

#include "base/job.h"
#include "base/limits.h"
#include "base/tokens.h"
#include "measure/clocks.h"

#include <inttypes.h>

/* The first event that is not a name decides it. */
enum merging {
    MERGING_UNDECIDED,
    MERGING_NONE,
    MERGING_BY_LABEL,
    MERGING_BY_ARGUMENT,
    MERGING_MISTAKEN, /* only the first events had an argument "rank", so it means something else */
};

/* A rank's place on each axis of parallelism, from the innermost. An expert rank follows from the tensor rank. */
enum axis { AXIS_TENSOR, AXIS_PIPELINE, AXIS_DATA, AXIS_EXPERT, AXIS_COUNT };

struct place {
    uint16_t on[AXIS_COUNT];
};

struct merged_rank {
    struct place place;
    int64_t number;
    struct torch_reader *reader;
};

struct merged_ranks {
    const struct reading *reading;
    struct torch_reader *file;
    enum merging merging;
    VECTOR(struct merged_rank) ranks;
    struct map ranks_by_place;
    struct map ranks_by_process; /* of each pid's latest event */
    uint32_t latest;
};

struct merged_ranks *merged_ranks_create(const struct reading *reading, struct torch_reader *file)
{
    struct arena *arena = reading->scratch;
    struct merged_ranks *merged = ARENA_NEW(arena, struct merged_ranks);
    *merged = (struct merged_ranks){reading, file, .ranks_by_place.arena = arena, .ranks_by_process.arena = arena};
    return merged;
}

static bool take_axis(struct bytes word, struct place *place)
{
    static const char *const axes[AXIS_COUNT] = {"TP", "PP", "DP", "EP"};
    for (size_t axis = 0; axis < AXIS_COUNT; axis++) {
        uint64_t position = 0;
        if (bytes_take_prefix(&word, axes[axis]) && parse_u64(word, &position) && position <= UINT16_MAX) {
            place->on[axis] = (uint16_t)position;
            return true;
        }
    }
    return false;
}

/* Takes the label off a pid, if it has one. */
static bool take_label(struct json_value *process, struct place *place)
{
    struct bytes rest = process->text;
    if (process->type != JSON_STRING || !bytes_take_prefix(&rest, "[") || !bytes_find(rest, "]")) {
        return false;
    }
    struct bytes label = bytes_take_until(&rest, ']');
    do {
        if (!take_axis(bytes_take_until(&label, '-'), place)) {
            return false;
        }
    } while (label.size);
    process->text = bytes_trim(rest);
    return true;
}

static bool take_argument(const struct chrome_event *event, struct place *place)
{
    const int64_t rank = json_integer(chrome_arg(event, "rank"));
    place->on[AXIS_TENSOR] = (uint16_t)rank;
    return rank >= 0 && rank <= UINT16_MAX;
}

static enum merging merging_of(const struct merged_ranks *merged, struct chrome_event event)
{
    struct place place = {0};
    if (take_label(&event.process, &place)) {
        return MERGING_BY_LABEL;
    }
    if (event.phase == 'M') {
        return MERGING_UNDECIDED;
    }
    const bool is_from_torch =
        categories_find(&merged->file->categories, event.category)->name || chrome_arg(&event, "pid_raw").type;
    return is_from_torch && take_argument(&event, &place) ? MERGING_BY_ARGUMENT : MERGING_NONE;
}

static uint32_t rank_at(struct merged_ranks *merged, struct place place)
{
    uint64_t key = 0;
    memcpy(&key, &place, sizeof place);
    const uint32_t index = map_get_or_put(&merged->ranks_by_place, key, (uint32_t)merged->ranks.count);
    if (index == LIMIT_DEVICES) {
        job_fail(ERROR_LIMIT, "has more ranks than the limit of %s", format_count(LIMIT_DEVICES).text);
    }
    if (index == merged->ranks.count) {
        struct reading reading = *merged->reading;
        reading.builder = builder_create_like(reading.scratch, reading.builder);
        reading.scratch = arena_create(reading.scratch);
        VECTOR_PUSH(merged->reading->scratch, &merged->ranks,
                    (struct merged_rank){place, .reader = torch_reader_create(&reading)});
    }
    return index;
}

static bool add_to_rank(struct merged_ranks *merged, struct chrome_event event)
{
    struct place place = {0};
    const bool is_stated = merged->merging == MERGING_BY_LABEL
                               ? take_label(&event.process, &place)
                               : merged->merging == MERGING_BY_ARGUMENT && take_argument(&event, &place);
    if (is_stated) {
        merged->latest = rank_at(merged, place);
        map_put(&merged->ranks_by_process, chrome_id_key(event.process), merged->latest);
    } else if (event.phase == 'M') {
        return false;
    } else if (merged->merging == MERGING_BY_ARGUMENT && merged->ranks.count == 1 && event.phase == 'X') {
        merged->merging = MERGING_MISTAKEN;
    }
    const uint32_t rank = is_stated ? NO_INDEX : map_get(&merged->ranks_by_process, chrome_id_key(event.process));
    torch_reader_add(merged->ranks.items[rank == NO_INDEX ? merged->latest : rank].reader, &event);
    return true;
}

bool merged_ranks_add(struct merged_ranks *merged, const struct chrome_event *event)
{
    if (merged->merging == MERGING_UNDECIDED) {
        merged->merging = merging_of(merged, *event);
    }
    return merged->merging != MERGING_UNDECIDED && merged->merging != MERGING_NONE && add_to_rank(merged, *event);
}

/* A tensor rank may count through the whole job already, so outer axes are added only until all numbers differ. */
static void number_ranks(struct merged_ranks *merged)
{
    struct map numbers = {.arena = merged->reading->scratch};
    int64_t stride = 1;
    for (size_t axis = 0; axis < AXIS_EXPERT && numbers.count < merged->ranks.count; axis++) {
        int64_t highest = 0;
        map_release(&numbers);
        for (size_t rank_at = 0; rank_at < merged->ranks.count; rank_at++) {
            struct merged_rank *rank = &merged->ranks.items[rank_at];
            rank->number += stride * rank->place.on[axis];
            highest = max_i64(highest, rank->number);
            map_put(&numbers, (uint64_t)rank->number, 0);
        }
        stride = highest + 1;
    }
}

/* The top-level keys are those of the first rank. Its host is not that of the others. */
static struct trace *finish_rank(const struct merged_ranks *merged, const struct merged_rank *rank)
{
    struct torch_reader *reader = rank->reader;
    struct builder *builder = reader->builder;
    const struct trace_facts *stated = builder_facts(merged->file->builder);
    struct trace_facts *facts = builder_facts(builder);
    const bool is_alone = merged->ranks.count == 1;
    facts->format = stated->format;
    facts->clock_base_ns = stated->clock_base_ns;
    facts->world_size = stated->world_size >= (int64_t)merged->ranks.count ? stated->world_size : UNKNOWN;
    facts->rank = merged->merging == MERGING_MISTAKEN ? stated->rank : rank->number;
    facts->host = is_alone ? builder_string(builder, builder_bytes(merged->file->builder, stated->host)) : 0;
    kineto_copy_facts(&reader->kineto, &merged->file->kineto);
    chrome_tracks_copy_names(reader->chrome.tracks, merged->file->chrome.tracks);
    torch_reader_finish(reader);
    arena_destroy(reader->chrome.arena);

    const char *path =
        arena_copy(builder_arena(builder), bytes_of(merged->reading->path ? merged->reading->path : "-"));
    builder_add_rank(builder, &(struct rank){.number = UNKNOWN, .path = path, .clock_error_ns = UNKNOWN});
    return builder_finish(builder, arena_format(merged->reading->scratch, "rank %" PRId64, max_i64(facts->rank, 0)));
}

bool merged_ranks_finish(struct merged_ranks *merged)
{
    struct arena *arena = merged->reading->scratch;
    struct trace **traces = ARENA_ARRAY(arena, struct trace *, merged->ranks.count);
    size_t count = 0;
    number_ranks(merged);
    for (size_t i = 0; i < merged->ranks.count; i++) {
        const struct merged_rank *rank = &merged->ranks.items[i];
        if (rank->reader->chrome.has_content) {
            traces[count++] = finish_rank(merged, rank);
        } else {
            builder_warn(merged->reading->builder, WARNING_UNREADABLE_RANK,
                         "rank %" PRId64 " is left out: nothing is recorded for it", rank->number);
        }
    }
    if (count > 0) {
        trace_merge_order(arena, traces, count);
        trace_merge_into(merged->reading->builder, traces, count,
                         clocks_fit(arena, (const struct trace *const *)traces, count));
    }
    return count > 0;
}
