#include "store/merge.h"

#include "base/job.h"
#include "base/parallel_lists.h"
#include "store/building/state.h"
#include "store/slice.h"

/* The slices of as many traces as have this many are copied side by side, and are held twice meanwhile. */
enum { SLICES_AT_ONCE = 8 * STRETCH_ITEMS };

/* One trace on its way into the builder, with the new number of each of its things. */
struct copy {
    struct builder *builder;
    struct arena *scratch;
    const struct trace *from;
    int64_t offset_ns;
    const uint32_t *ranks;
    string_id *strings;
    uint32_t *devices;
    uint32_t *groups;
    uint32_t *tracks;
    uint32_t *hlo_ops;
    detail_id *details;
    args_id args_shift;
    slice_id first_slice;
    struct stretch_results times; /* the range that each stretch of its slices covers */
};

static uint32_t mapped(const uint32_t *numbers, uint32_t old)
{
    return old == NO_INDEX ? NO_INDEX : numbers[old];
}

static slice_id new_slice(const struct copy *copy, slice_id old)
{
    return old == NO_INDEX ? NO_INDEX : copy->first_slice + old;
}

static void map_strings(const struct copy *copy, string_id *ids, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        ids[i] = copy->strings[ids[i]];
    }
}

#define MAP_STRINGS(copy, record) map_strings(copy, (record).strings, COUNT_OF((record).strings))

static void copy_topology(struct copy *copy)
{
    const struct trace *from = copy->from;
    struct builder *builder = copy->builder;
    copy->devices = new_index_block(copy->scratch, from->device_count);
    for (uint32_t i = 0; i < from->device_count; i++) {
        builder_use_rank(builder, copy->ranks[from->devices[i].rank]);
        copy->devices[i] = builder_device(builder, from->devices[i].kind, from->devices[i].number);
        builder_name_device(builder, copy->devices[i], copy->strings[from->devices[i].name]);
        *builder_device_properties(builder, copy->devices[i]) = from->devices[i].properties;
    }
    copy->groups = new_index_block(copy->scratch, from->group_count);
    for (uint32_t i = 0; i < from->group_count; i++) {
        const uint32_t device = mapped(copy->devices, from->groups[i].device);
        builder_use_rank(builder, copy->ranks[from->groups[i].rank]);
        copy->groups[i] =
            device == NO_INDEX ? builder_process_group(builder, i) : builder_device_group(builder, device);
        builder_name_group(builder, copy->groups[i], copy->strings[from->groups[i].name], i);
    }
    copy->tracks = new_index_block(copy->scratch, from->track_count);
    for (uint32_t i = 0; i < from->track_count; i++) {
        copy->tracks[i] = builder_track(builder, copy->groups[from->tracks[i].group], i);
        builder_name_track(builder, copy->tracks[i], copy->strings[from->tracks[i].name]);
        builder_order_track(builder, copy->tracks[i], from->tracks[i].order);
    }
}

/* The hosts of a job run the same programs, so each is kept once. */
static uint32_t copy_module(const struct copy *copy, struct module module)
{
    struct builder *builder = copy->builder;
    MAP_STRINGS(copy, module);
    const uint32_t fresh = (uint32_t)builder->modules.count;
    const uint32_t known = map_get_or_put(&builder->module_keys, map_pair(module.name, module.program), fresh);
    if (known == fresh) {
        module.proto.data = arena_copy(builder->parts->bulk, module.proto);
        builder->offered_any = true;
        VECTOR_PUSH(builder->arena, &builder->modules, module);
        builder_set_module_files(builder, fresh, module.dump_directory, module.dump_files);
    }
    return known;
}

static void copy_programs(struct copy *copy)
{
    const struct trace *from = copy->from;
    for (uint32_t i = 0; i < from->module_count; i++) {
        copy_module(copy, from->modules[i]);
    }
    copy->hlo_ops = new_index_block(copy->scratch, from->hlo_op_count);
    for (uint32_t i = 0; i < from->hlo_op_count; i++) {
        struct hlo_op op = from->hlo_ops[i];
        MAP_STRINGS(copy, op);
        op.module = op.module == NO_INDEX ? NO_INDEX : copy_module(copy, from->modules[op.module]);
        copy->hlo_ops[i] = builder_hlo_op(copy->builder, op.program, op.name);
        struct hlo_op *merged = builder_edit_hlo_op(copy->builder, copy->hlo_ops[i]);
        *merged = merged->category ? *merged : op;
    }
}

static void copy_details(struct copy *copy)
{
    copy->details = new_index_block(copy->scratch, copy->from->detail_count);
    for (uint32_t i = 0; i < copy->from->detail_count; i++) {
        struct detail detail = copy->from->details[i];
        MAP_STRINGS(copy, detail);
        detail.hlo_op = detail.known & DETAIL_HLO_OP ? copy->hlo_ops[detail.hlo_op] : 0;
        detail.device = detail.known & DETAIL_DEVICE ? copy->devices[detail.device] : 0;
        copy->details[i] = builder_detail(copy->builder, &detail);
    }
    for (uint32_t i = 0; i < copy->from->total_count; i++) {
        struct total total = copy->from->totals[i];
        MAP_STRINGS(copy, total);
        total.device = mapped(copy->devices, total.device);
        total.detail = copy->details[total.detail];
        builder_add_total(copy->builder, &total);
    }
}

static void fill_stretch(void *context, size_t begin, size_t end, void *result)
{
    const struct copy *copy = context;
    const struct slice_columns from = copy->from->columns;
    const struct slice_columns to = copy->builder->trace->columns;
    struct time_range times = {INT64_MAX, INT64_MIN};
    for (slice_id old = (slice_id)begin; old < end; old++) {
        const slice_id slice = copy->first_slice + old;
        const int64_t start = to.start[slice] = saturating_add(from.start[old], copy->offset_ns);
        to.duration[slice] = from.duration[old];
        to.track[slice] = copy->tracks[slice_track(copy->from, old)];
        to.name[slice] = copy->strings[from.name[old]];
        to.kind[slice] = from.kind[old];
        to.flags[slice] = from.flags[old];
        to.detail[slice] = copy->details[from.detail[old]];
        to.args[slice] = from.args[old] ? from.args[old] + copy->args_shift : 0;
        times = range_cover(times, (struct time_range){start, saturating_add(start, from.duration[old])});
    }
    *(struct time_range *)result = times;
}

static void fill_slices(void *context, size_t index)
{
    struct copy *copy = (struct copy *)context + index;
    copy->times = parallel_scan(copy->scratch, copy->from->slice_count, sizeof(struct time_range), fill_stretch, copy);
}

/* Does what is left once the columns are filled, and uses the trace up. */
static void finish_copy(const struct copy *copy)
{
    struct builder *builder = copy->builder;
    const struct trace *from = copy->from;
    for (size_t i = 0; i < copy->times.count && !builder->census; i++) {
        builder_offer(builder, ((const struct time_range *)copy->times.items)[i]);
    }
    for (slice_id slice = 0; slice < from->slice_count && (builder->census || from->columns.total_ps); slice++) {
        job_check_every(slice);
        const int64_t start = saturating_add(slice_start(from, slice), copy->offset_ns);
        builder_offer(builder, (struct time_range){start, saturating_add(start, slice_duration(from, slice))});
        if (slice_has_op_times(from, slice)) {
            builder_set_op_times(builder, new_slice(copy, slice), from->columns.total_ps[slice],
                                 from->columns.self_ps[slice]);
        }
    }
    arena_destroy(copy->scratch);

    /* Its arguments, and whatever their decoders refer to, stay where they are. */
    arena_destroy(from->private_parts->bulk);
    arena_move(from->arena, builder->arena);
}

static void copy_link(const struct copy *copy, enum link_kind kind, slice_id source, slice_id target)
{
    if (source != NO_INDEX) {
        builder_link_source(copy->builder, kind, new_slice(copy, source), new_slice(copy, source));
        builder_link_target(copy->builder, kind, new_slice(copy, source), new_slice(copy, target));
    }
}

static uint64_t key_of_call(const struct copy *copy, slice_id call)
{
    builder_link_source(copy->builder, LINK_LAUNCH, new_slice(copy, call), new_slice(copy, call));
    return new_slice(copy, call);
}

static void copy_links(const struct copy *copy)
{
    const struct trace *from = copy->from;
    for (slice_id slice = 0; slice < from->private_parts->linked_count; slice++) {
        copy_link(copy, LINK_LAUNCH, slice_launch(from, slice), slice);
        copy_link(copy, LINK_OWNER, slice_context(from, slice), slice);
    }
    for (size_t i = 0; i < from->flow_count; i++) {
        builder_add_flow(copy->builder, (struct flow_end){new_slice(copy, from->flows[i].from), NO_INDEX},
                         (struct flow_end){new_slice(copy, from->flows[i].to), NO_INDEX});
    }
    for (size_t i = 0; i < from->wait_count; i++) {
        const struct recorded_wait *wait = &from->waits[i];
        builder_add_wait(copy->builder,
                         &(struct wait_input){key_of_call(copy, wait->call), key_of_call(copy, wait->record),
                                              wait->record != NO_INDEX, wait->stream, wait->awaited_stream});
    }
    for (size_t i = 0; i < from->metric_count; i++) {
        const struct metric *metric = &from->metrics[i];
        builder_add_metric(copy->builder, new_slice(copy, metric->slice), copy->strings[metric->name], metric->value);
    }
}

static void copy_counters(const struct copy *copy)
{
    for (uint32_t i = 0; i < copy->from->counter_count; i++) {
        const struct counter *from = &copy->from->counters[i];
        if (from->pool == NO_INDEX) {
            const uint32_t counter =
                builder_counter(copy->builder, copy->groups[from->group], copy->strings[from->name], from->unit);
            for (size_t at = 0; at < from->count; at++) {
                builder_add_sample(copy->builder, counter, saturating_add(from->times[at], copy->offset_ns),
                                   from->values[at]);
            }
        }
    }
}

static uint32_t copy_site(const struct copy *copy, uint32_t old)
{
    struct memory_site site = copy->from->sites[old];
    MAP_STRINGS(copy, site);
    return old ? builder_memory_site(copy->builder, &site) : 0;
}

static void copy_pool(const struct copy *copy, const struct memory_pool *from)
{
    struct builder *builder = copy->builder;
    struct pool_facts facts = from->facts;
    MAP_STRINGS(copy, facts);
    facts.device = mapped(copy->devices, facts.device);
    builder_use_rank(builder, copy->ranks[from->rank]);
    const uint32_t pool = builder_pool(builder, facts.name);
    *builder_pool_facts(builder, pool) = facts;
    for (size_t i = 0; i < from->event_count; i++) {
        const struct memory_event *event = &from->events[i];
        const struct memory_input input = {
            .time = saturating_add(from->levels->times[i], facts.untimed ? 0 : copy->offset_ns),
            .action = (enum memory_action)event->action,
            .address = event->address,
            .bytes = event->bytes,
            .in_use_bytes = round_to_i64(from->levels->values[i]),
            .reserved_bytes = event->reserved_bytes,
            .site = copy_site(copy, event->site),
            .track = event->owner == NO_INDEX ? NO_INDEX : copy->tracks[slice_track(copy->from, event->owner)],
            .state = from->states ? &from->states[i] : NULL,
        };
        builder_add_memory_event(builder, pool, &input);
    }
    for (size_t i = 0; i < from->initial_block_count; i++) {
        struct memory_block block = from->initial_blocks[i];
        block.site = copy_site(copy, block.site);
        builder_add_initial_block(builder, pool, &block);
    }
    for (size_t i = 0; i < from->segment_count; i++) {
        struct memory_segment segment = from->segments[i];
        MAP_STRINGS(copy, segment);
        builder_add_segment(builder, pool, &segment);
    }
}

static void copy_warnings(const struct copy *copy)
{
    for (uint32_t i = 0; i < copy->from->warning_count; i++) {
        const struct warning *warning = &copy->from->warnings[i];
        builder_count_warning(copy->builder, warning->kind, warning->count,
                              arena_format(copy->scratch, "%s: %s", copy->from->path, warning->message));
    }
}

/* Copies all but the slices, for which it only makes room. */
static struct copy start_copy(struct builder *builder, const struct trace *from, const uint32_t *ranks,
                              int64_t offset_ns)
{
    struct copy copy = {builder, arena_create(builder->scratch), from, offset_ns, ranks};
    copy.strings = new_index_block(copy.scratch, strings_count(from->strings));
    for (string_id id = 0; id < strings_count(from->strings); id++) {
        copy.strings[id] = builder_string(builder, strings_bytes(from->strings, id));
    }
    if (from->private_parts->has_origin) {
        /* Time 0 stays where it is when only a part was loaded. */
        builder_offer(builder, (struct time_range){offset_ns, offset_ns});
    }
    copy_topology(&copy);
    copy_programs(&copy);
    copy_details(&copy);
    copy.args_shift = args_store_adopt(&builder->parts->args, &from->private_parts->args);
    copy.first_slice = builder_add_blank_slices(builder, from->slice_count);
    copy_links(&copy);
    copy_counters(&copy);
    for (uint32_t i = 0; i < from->pool_count; i++) {
        copy_pool(&copy, &from->pools[i]);
    }
    copy_warnings(&copy);
    return copy;
}

static struct trace_facts merged_facts(struct builder *builder, struct trace *const *parts, size_t count)
{
    /* The rank and the strings, such as the host, are those of one part, so a job of several has none. */
    struct trace_facts facts = parts[0]->facts;
    facts.rank = count == 1 ? facts.rank : UNKNOWN;
    for (size_t i = 0; i < COUNT_OF(facts.strings); i++) {
        facts.strings[i] = count == 1 ? builder_string(builder, strings_bytes(parts[0]->strings, facts.strings[i])) : 0;
    }
    for (size_t i = 1; i < count; i++) {
        const struct trace_facts *other = &parts[i]->facts;
        facts.world_size = max_i64(facts.world_size, other->world_size);
        if (other->op_device_time_ps != UNKNOWN) {
            facts.op_device_time_ps = saturating_add(max_i64(facts.op_device_time_ps, 0), other->op_device_time_ps);
        }
        facts.serialized = facts.serialized || other->serialized;
        if (other->timing > facts.timing) {
            facts.timing = other->timing;
            facts.no_timeline_reason = other->no_timeline_reason;
        }
    }
    return facts;
}

static int compare_ranks(const void *a, const void *b, const void *context)
{
    (void)context;
    return COMPARE_VALUES((*(struct trace *const *)a)->facts.rank, (*(struct trace *const *)b)->facts.rank);
}

void trace_merge_order(struct arena *scratch, struct trace **parts, size_t count)
{
    sort_items(scratch, parts, count, sizeof(*parts), compare_ranks, NULL);
}

/* A rank of one of the parts, as the job will have it. */
struct joined_rank {
    struct rank rank;
    uint32_t place; /* among the ranks of all parts, in the parts' order */
};

static struct rank moved_rank(struct builder *builder, const struct trace *part, struct rank rank, struct clock_fit fit)
{
    rank.number = part->rank_count > 1 ? rank.number : part->facts.rank;
    rank.host = builder_string(builder, strings_bytes(part->strings, rank.host));
    rank.part = rank_moved_part(&rank, fit.offset_ns);
    rank.clock_shift_ns = saturating_add(rank.clock_shift_ns, fit.shift_ns);
    rank.clock_error_ns = part->rank_count > 1 ? max_i64(rank.clock_error_ns, fit.error_ns) : fit.error_ns;
    return rank;
}

/* Adds the ranks of all parts in the order of their numbers, and returns their new indexes in the parts' order. */
static const uint32_t *add_ranks(struct builder *builder, struct trace *const *parts, size_t count,
                                 const struct clock_fit *fits)
{
    VECTOR(struct joined_rank) ranks = {0};
    for (size_t part = 0; part < count; part++) {
        for (uint32_t i = 0; i < parts[part]->rank_count; i++) {
            const struct joined_rank joined = {moved_rank(builder, parts[part], parts[part]->ranks[i], fits[part]),
                                               (uint32_t)ranks.count};
            VECTOR_PUSH(builder->scratch, &ranks, joined);
        }
    }
    SORT_BY(builder->scratch, ranks.items, ranks.count, RISING(rank.number));

    /* Without a number of its own for each, they are numbered as they come. */
    bool numbered = true;
    for (size_t i = 0; i < ranks.count; i++) {
        numbered = numbered && ranks.items[i].rank.number != (i ? ranks.items[i - 1].rank.number : UNKNOWN);
    }
    uint32_t *indexes = new_index_block(builder->scratch, ranks.count);
    for (size_t i = 0; i < ranks.count; i++) {
        ranks.items[i].rank.number = numbered ? ranks.items[i].rank.number : (int64_t)i;
        indexes[ranks.items[i].place] = builder_add_rank(builder, &ranks.items[i].rank);
    }
    return indexes;
}

void trace_merge_into(struct builder *builder, struct trace *const *parts, size_t count, struct clock_fits clocks)
{
    builder->options.keep = NULL; /* each part was cut when it was read */
    struct trace_facts *facts = builder_facts(builder);
    *facts = merged_facts(builder, parts, count);
    facts->clock_base_ns = clocks.base_ns;
    const uint32_t *ranks = add_ranks(builder, parts, count, clocks.items);
    struct copy *copies = ARENA_ARRAY(builder->scratch, struct copy, count);
    for (size_t first = 0, end = 0; first < count; first = end) {
        size_t slice_count = 0;
        for (; end < count && slice_count < parallel_part_size(SLICES_AT_ONCE); end++) {
            job_check();
            copies[end] = start_copy(builder, parts[end], ranks, clocks.items[end].offset_ns);
            ranks += parts[end]->rank_count;
            slice_count += parts[end]->slice_count;
        }
        parallel_run_if_long(slice_count, end - first, fill_slices, copies + first);
        for (size_t i = first; i < end; i++) {
            finish_copy(&copies[i]);
        }
    }
}

struct trace *trace_merge(struct arena *parent, struct trace *const *parts, size_t count, struct clock_fits clocks,
                          const char *path, const struct build_options *options)
{
    struct builder *builder = builder_create(parent, options);
    builder_mark_as_copy(builder);
    trace_merge_into(builder, parts, count, clocks);
    return builder_finish(builder, path);
}
