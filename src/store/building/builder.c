/* A builder's life, its strings and its warnings. */
#include "store/building/state.h"

#include "base/job.h"
#include "base/limits.h"
#include "base/parallel_lists.h"
#include "store/steps/steps.h"

#include <stdarg.h>
#include <stdio.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { LONGEST_LABEL = 255 };

static void reset_keys(struct builder *builder)
{
    struct builder_keys *keys = &builder->keys;
    struct map *const maps[] = {&keys->devices, &keys->processes, &keys->track_keys,
                                &keys->tracks,  &keys->counters,  &keys->pools};
    for (size_t i = 0; i < COUNT_OF(maps); i++) {
        maps[i]->arena = builder->scratch;
        map_release(maps[i]);
    }
}

struct builder *builder_create(struct arena *parent, const struct build_options *options)
{
    struct arena *arena = arena_create(parent);
    struct arena *scratch = arena_create(arena);
    struct builder *builder = ARENA_NEW(scratch, struct builder);
    *builder = (struct builder){
        .trace = ARENA_NEW(arena, struct trace),
        .parts = ARENA_NEW(arena, struct trace_private),
        .arena = arena,
        .scratch = scratch,
        .options = options ? *options : (struct build_options){0},
        .keep = options && options->keep ? *options->keep : RANGE_ALL,
        .strings = strings_create(arena),
        .offered = {INT64_MAX, INT64_MIN},
        .detail_hashes = {.arena = scratch},
        .pairs = {.arena = scratch},
        .site_hashes = {.arena = scratch},
        .hlo_op_keys = {.arena = scratch},
        .module_keys = {.arena = scratch},
    };
    *builder->trace = (struct trace){
        .arena = arena,
        .strings = builder->strings,
        .private_parts = builder->parts,
        .facts = {.clock_base_ns = UNKNOWN, .op_device_time_ps = UNKNOWN, .rank = UNKNOWN, .world_size = UNKNOWN},
    };
    builder->parts->bulk = arena_create(arena);
    args_store_start(&builder->parts->args, arena);
    reset_keys(builder);
    builder_detail(builder, &(struct detail){0});
    builder_memory_site(builder, &(struct memory_site){0});
    return builder;
}

struct builder *builder_create_like(struct arena *parent, const struct builder *model)
{
    return builder_create(parent, &model->options);
}

uint32_t builder_add_rank(struct builder *builder, const struct rank *rank)
{
    builder_check_limit(builder->ranks.count, LIMIT_DEVICES, "ranks");
    VECTOR_PUSH(builder->arena, &builder->ranks, *rank);
    return (uint32_t)builder->ranks.count - 1;
}

void builder_use_rank(struct builder *builder, uint32_t rank)
{
    builder->rank = rank;
}

struct arena *builder_arena(struct builder *builder)
{
    return builder->arena;
}

struct trace_facts *builder_facts(struct builder *builder)
{
    return &builder->trace->facts;
}

static string_id intern_without_nuls(struct builder *builder, struct bytes text)
{
    struct buffer clean = {.arena = builder->scratch};
    for (size_t i = 0; i < text.size; i++) {
        buffer_append(&clean, text.data[i] ? (struct bytes){text.data + i, 1} : BYTES("\ufffd"));
    }
    const string_id id = strings_intern(builder->strings, buffer_bytes(&clean));
    arena_release(clean.arena, clean.data);
    return id;
}

string_id builder_string(struct builder *builder, struct bytes text)
{
    const string_id known = strings_find(builder->strings, text);
    if (known != NO_INDEX) {
        return known;
    }
    if (text.size > LIMIT_STRING_BYTES) {
        job_fail(ERROR_LIMIT, "a name passes the limit of %s", format_size(LIMIT_STRING_BYTES).text);
    }
    return memchr(text.data, 0, text.size) ? intern_without_nuls(builder, text)
                                           : strings_intern(builder->strings, text);
}

string_id builder_format(struct builder *builder, const char *format, ...)
{
    char label[LONGEST_LABEL + 1];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(label, sizeof(label), format, arguments);
    va_end(arguments);
    return builder_string(builder, bytes_of(label));
}

struct bytes builder_bytes(const struct builder *builder, string_id id)
{
    return strings_bytes(builder->strings, id);
}

const char *builder_text(const struct builder *builder, string_id id)
{
    return strings_text(builder->strings, id);
}

static struct warning *find_warning(const struct builder *builder, enum warning_kind kind)
{
    for (size_t i = 0; i < builder->warnings.count; i++) {
        if (builder->warnings.items[i].kind == kind) {
            return &builder->warnings.items[i];
        }
    }
    return NULL;
}

void builder_count_warning(struct builder *builder, enum warning_kind kind, int64_t count, const char *message)
{
    struct warning *known = find_warning(builder, kind);
    if (known) {
        known->count += count;
    } else {
        VECTOR_PUSH(
            builder->arena, &builder->warnings,
            (struct warning){kind, warning_types[kind].code, arena_copy(builder->arena, bytes_of(message)), count});
    }
}

void builder_warn(struct builder *builder, enum warning_kind kind, const char *format, ...)
{
    char message[ERROR_MESSAGE_SIZE];
    message[0] = '\0';
    if (!find_warning(builder, kind)) {
        va_list arguments;
        va_start(arguments, format);
        vsnprintf(message, sizeof(message), format, arguments);
        va_end(arguments);
    }
    builder_count_warning(builder, kind, 1, message);
}

void builder_check_limit(size_t count, uint32_t limit, const char *things)
{
    if (count >= limit) {
        job_fail(ERROR_LIMIT, "has more %s than the limit of %s", things, format_count(limit).text);
    }
}

uint32_t builder_find_equal(struct map *hashes, const void *items, size_t count, const void *item, size_t size)
{
    for (uint64_t hash = XXH3_64bits(item, size);; hash++) {
        const uint32_t found = map_get_or_put(hashes, hash, (uint32_t)count);
        if (found == count || memcmp((const char *)items + found * size, item, size) == 0) {
            return found;
        }
    }
}

uint32_t *new_index_block(struct arena *arena, size_t count)
{
    return memset(arena_resize(arena, NULL, count, sizeof(uint32_t)), 0xff, count * sizeof(uint32_t));
}

bool builder_is_empty(const struct builder *builder)
{
    return !builder->offered_any;
}

int64_t builder_first_time(const struct builder *builder)
{
    const struct time_range times = builder->census ? time_census_judge(builder->census).range : builder->offered;
    return times.start <= times.end ? times.start : UNKNOWN;
}

static void complete_ranks(struct builder *builder)
{
    const struct trace *trace = builder->trace;
    if (builder->ranks.count == 0) {
        builder_add_rank(builder, &(struct rank){.number = UNKNOWN, .clock_error_ns = UNKNOWN});
    }
    for (struct rank *rank = builder->ranks.items; rank < builder->ranks.items + builder->ranks.count; rank++) {
        rank->path = rank->path ? rank->path : trace->path;
        if (rank->number == UNKNOWN) {
            rank->number = trace->facts.rank == UNKNOWN ? 0 : trace->facts.rank;
            rank->host = trace->facts.host;
        }
    }
}

typedef void freezing_stage(struct builder *builder);

struct stage_pair {
    struct builder *builder;
    freezing_stage *stages[2];
};

static void run_stage(void *context, size_t index)
{
    const struct stage_pair *pair = context;
    pair->stages[index](pair->builder);
}

/* Neither may read what the other writes, and only one may warn. */
static void freeze_side_by_side(struct builder *builder, freezing_stage *first, freezing_stage *second)
{
    parallel_run_if_long(builder->trace->slice_count, 2, run_stage, &(struct stage_pair){builder, {first, second}});
}

static void freeze_short_names_and_series(struct builder *builder)
{
    freeze_side_by_side(builder, freeze_short_names, freeze_series);
}

static void freeze_work_and_steps(struct builder *builder)
{
    freeze_side_by_side(builder, freeze_work, freeze_classes_by_op);
    freeze_side_by_side(builder, freeze_steps, freeze_missing_work);
    steps_warn_if_none_chosen(builder);
}

#define PUBLISH(trace, member, counter, vector) \
    ((trace)->member = (vector).items, (trace)->counter = (uint32_t)(vector).count)

struct trace *builder_finish(struct builder *builder, const char *path)
{
    struct trace *trace = builder->trace;
    job_stage("indexing");
    trace->path = arena_copy(builder->arena, bytes_of(path));
    complete_ranks(builder);
    reset_keys(builder);
    map_release(&builder->detail_hashes);
    args_store_close(&builder->parts->args);
    PUBLISH(trace, ranks, rank_count, builder->ranks);
    PUBLISH(trace, details, detail_count, builder->details);
    PUBLISH(trace, sites, site_count, builder->sites);
    PUBLISH(trace, hlo_ops, hlo_op_count, builder->hlo_ops);
    PUBLISH(trace, modules, module_count, builder->modules);
    PUBLISH(trace, totals, total_count, builder->totals);

    freeze_strays(builder);
    freeze_times(builder);
    freeze_topology(builder);
    freeze_slice_order(builder);
    freeze_nesting(builder);
    freeze_names(builder);
    find_nearest_ops(builder);
    freeze_side_by_side(builder, freeze_links, freeze_short_names_and_series);
    arena_release(builder->scratch, builder->leads_to_op);
    if (builder->options.without_lanes) {
        freeze_work_and_steps(builder);
    } else {
        freeze_side_by_side(builder, freeze_lanes, freeze_work_and_steps);
    }

    trace->measures = memo_table_create(builder->arena, trace);
    PUBLISH(trace, warnings, warning_count, builder->warnings);
    arena_destroy(builder->scratch);
    return trace;
}
