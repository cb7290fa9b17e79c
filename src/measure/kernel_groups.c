#include "measure/kernel_groups.h"

#include "base/job.h"
#include "base/map.h"
#include "base/sort.h"
#include "layers/layers.h"
#include "measure/durations.h"
#include "measure/event_context.h"
#include "measure/kernel_statistics.h"
#include "names/fused_ops.h"

/* What tells the groups apart, of a slice or of a total. */
struct member {
    slice_id slice; /* NO_INDEX for a total */
    string_id name;
    const struct detail *detail;
    const struct total *total;
};

struct grouper {
    struct arena *arena;
    const struct trace *trace;
    enum kernel_grouping grouping;
    struct strings *keys; /* those that do not fit a number */
    struct map group_of_key;
    VECTOR(struct kernel_group) groups;
    string_id metric_name; /* of totals */
};

static enum kernel_class class_of(const struct trace *trace, const struct member *member)
{
    return member->total ? trace_total_class(trace, member->total) : slice_class(trace, member->slice);
}

static uint32_t device_of(const struct trace *trace, const struct member *member)
{
    return member->total ? member->total->device : slice_device(trace, member->slice);
}

static string_id op_of(const struct trace *trace, const struct member *member)
{
    const uint32_t hlo_op = detail_hlo_op(member->detail);
    if (trace->basis == BASIS_HLO_OPS && hlo_op != NO_INDEX) {
        return trace->hlo_ops[hlo_op].framework_op;
    }
    return member->total ? member->detail->scope : slice_op_name(trace, member->slice);
}

static struct bytes scope_of(const struct trace *trace, const struct member *member)
{
    return member->total ? event_context_scope_of_op(strings_bytes(trace->strings, op_of(trace, member)))
                         : event_context_scope(trace, member->slice);
}

static struct model_place place_of(const struct trace *trace, const struct member *member)
{
    const struct model_map *map = model_map_of(trace);
    return member->total ? map->total_places[member->total - trace->totals] : model_place_of(map, member->slice);
}

static uint32_t launch_key(struct grouper *grouper, const struct detail *detail)
{
    const int64_t launch[] = {detail->grid[0],  detail->grid[1],  detail->grid[2],   detail->block[0],
                              detail->block[1], detail->block[2], detail->registers, detail->shared_bytes};
    return strings_intern(grouper->keys, (struct bytes){(const char *)launch, sizeof(launch)});
}

static uint64_t key_of(struct grouper *grouper, const struct member *member)
{
    const struct trace *trace = grouper->trace;
    switch (grouper->grouping) {
    case KERNELS_BY_NAME:
        return kernel_name_key(trace, member->name, member->detail);
    case KERNELS_BY_LAUNCH:
        return map_pair(member->name, launch_key(grouper, member->detail));
    case KERNELS_BY_CLASS:
        return class_of(trace, member);
    case KERNELS_BY_OP:
        return op_of(trace, member);
    case KERNELS_BY_SCOPE:
        return strings_intern(grouper->keys, scope_of(trace, member));
    case KERNELS_BY_DEVICE:
        return device_of(trace, member);
    case KERNELS_BY_PART:
        return place_of(trace, member).part;
    case KERNELS_BY_LAYER:
        return place_of(trace, member).layer;
    }
    return 0;
}

static const char *device_label(const struct grouper *grouper, uint32_t index)
{
    const struct trace *trace = grouper->trace;
    if (index == NO_INDEX) {
        return "(no device)";
    }
    const struct device *device = &trace->devices[index];
    struct buffer label = {.arena = grouper->arena};
    if (trace->rank_count > 1) {
        buffer_format(&label, "rank %s ", format_integer(trace->ranks[device->rank].number, UNIT_ID).text);
    }
    buffer_format(&label, "%s%s%s", device->label, device->name ? " " : "", trace_text(trace, device->name));
    return buffer_text(&label);
}

static const char *label_of(const struct grouper *grouper, const struct member *member)
{
    const struct trace *trace = grouper->trace;
    switch (grouper->grouping) {
    case KERNELS_BY_CLASS:
        return kernel_class_name(class_of(trace, member));
    case KERNELS_BY_OP:
        return op_of(trace, member) ? trace_text(trace, op_of(trace, member)) : "(no op)";
    case KERNELS_BY_SCOPE:
        return scope_of(trace, member).size ? arena_copy(grouper->arena, scope_of(trace, member)) : "(no scope)";
    case KERNELS_BY_DEVICE:
        return device_label(grouper, device_of(trace, member));
    case KERNELS_BY_PART:
        return model_part_name((enum model_part)place_of(trace, member).part);
    case KERNELS_BY_LAYER:
        return place_of(trace, member).layer == NO_LAYER
                   ? "(no layer)"
                   : arena_format(grouper->arena, "layer %u", place_of(trace, member).layer);
    default:
        return trace_text(trace, member->name);
    }
}

static struct kernel_group new_group(const struct grouper *grouper, const struct member *member)
{
    const struct trace *trace = grouper->trace;
    struct kernel_group group = {
        .name = label_of(grouper, member),
        .kernel_class = class_of(trace, member),
        .class_name = kernel_class_name(class_of(trace, member)),
        .op_count = UNKNOWN,
        .total_ns = UNKNOWN,
        .mean_ns = NAN,
        .median_ns = NAN,
        .p95_ns = UNKNOWN,
        .min_ns = UNKNOWN,
        .max_ns = UNKNOWN,
        .occupancy = NAN,
        .compute_throughput = NAN,
        .memory_throughput = NAN,
        .rates = cost_sum_rates(&(struct cost_sum){0}),
        .longest = NO_INDEX,
        .longest_of_op = NO_INDEX,
    };
    group.short_name = group.name;
    if (kernel_grouping_is_by_kernel(grouper->grouping)) {
        const uint32_t hlo_op = detail_hlo_op(member->detail);
        group.short_name = trace_short_name_of(trace, member->name, member->detail);
        group.demangled_name = trace_demangled_name(trace, member->name);
        if (trace->basis == BASIS_HLO_OPS && hlo_op != NO_INDEX) {
            group.program = trace_known_text(trace, trace->hlo_ops[hlo_op].module_name);
        } else if (trace->basis == BASIS_GPU_KERNELS) {
            group.tensor_cores = names_tensor_core_use(group.demangled_name, group.kernel_class);
            group.fused_ops = names_list_fused_ops(grouper->arena, group.demangled_name);
        }
    }
    return group;
}

static uint32_t group_of(struct grouper *grouper, const struct member *member)
{
    const uint32_t group =
        map_get_or_put(&grouper->group_of_key, key_of(grouper, member), (uint32_t)grouper->groups.count);
    if (group == grouper->groups.count) {
        VECTOR_PUSH(grouper->arena, &grouper->groups, new_group(grouper, member));
    } else if (!kernel_grouping_is_by_kernel(grouper->grouping) &&
               grouper->groups.items[group].kernel_class != class_of(grouper->trace, member)) {
        grouper->groups.items[group].class_name = NULL;
    }
    return group;
}

static struct grouper start_grouping(struct arena *arena, struct arena *scratch, const struct trace *trace,
                                     enum kernel_grouping grouping)
{
    return (struct grouper){arena, trace, grouping, strings_create(scratch), {.arena = scratch}};
}

static struct kernel_groups *finish_grouping(const struct grouper *grouper, const struct scope *scope)
{
    struct kernel_groups *groups = ARENA_NEW(grouper->arena, struct kernel_groups);
    *groups = (struct kernel_groups){scope, grouper->grouping, grouper->groups.items, grouper->groups.count};
    if (grouper->metric_name) {
        VECTOR_PUSH(grouper->arena, &groups->metric_names, grouper->metric_name);
    }
    return groups;
}

static struct kernel_groups *group_slices(struct arena *arena, const struct scope *scope, struct slice_list slices,
                                          enum kernel_grouping grouping)
{
    const struct trace *trace = scope->trace;
    struct arena *scratch = arena_create(arena);
    struct grouper grouper = start_grouping(arena, scratch, trace, grouping);
    uint32_t *groups = ARENA_ARRAY(scratch, uint32_t, slices.count);
    for (size_t index = 0; index < slices.count; index++) {
        job_check_every(index);
        const slice_id slice = slices.items[index];
        groups[index] =
            group_of(&grouper, &(struct member){slice, slice_name(trace, slice), slice_detail(trace, slice)});
        grouper.groups.items[groups[index]].count++;
    }
    slice_id *calls = ARENA_ARRAY(arena, slice_id, slices.count);
    size_t *next = ARENA_ARRAY(scratch, size_t, grouper.groups.count + 1);
    for (size_t group = 0; group < grouper.groups.count; group++) {
        const size_t count = (size_t)grouper.groups.items[group].count;
        grouper.groups.items[group].calls = (struct slice_list){calls + next[group], count};
        next[group + 1] = next[group] + count;
    }
    for (size_t index = 0; index < slices.count; index++) {
        calls[next[groups[index]]++] = slices.items[index];
    }
    arena_destroy(scratch);
    struct kernel_groups *grouped = finish_grouping(&grouper, scope);
    kernel_groups_measure(arena, grouped);
    for (size_t group_at = 0; group_at < grouped->count; group_at++) {
        struct kernel_group *group = &grouped->items[group_at];
        const slice_id call = grouping == KERNELS_BY_OP ? group->longest : group->longest_of_op;
        group->op_source = call == NO_INDEX ? NULL : event_context_op_source(trace, call);
        /* PyTorch 2.1 gives all its Triton kernels a few names, so only one op can speak for such a kernel. */
        if (!group->fused_ops && group->op && group->op_count == 1 && kernel_grouping_is_by_kernel(grouping)) {
            group->fused_ops = names_list_fused_ops(arena, group->op);
        }
    }
    return grouped;
}

static void add_total(struct kernel_group *group, const struct total *total, bool first)
{
    const bool alone = total->self_ps == UNKNOWN || total->self_ps == total->total_ps;
    const int64_t shortest = alone ? total->min_ns : UNKNOWN;
    const int64_t longest = alone ? total->max_ns : UNKNOWN;
    group->count = known_sum(group->count, total->count);
    group->total_ns = known_sum(first ? 0 : group->total_ns, picoseconds_to_ns(total_own_ps(total)));
    group->min_ns = first ? shortest : min_i64(group->min_ns, shortest);
    group->max_ns = first                                            ? longest
                    : group->max_ns == UNKNOWN || longest == UNKNOWN ? UNKNOWN
                                                                     : max_i64(group->max_ns, longest);
    group->mean_ns =
        group->count > 0 && group->total_ns != UNKNOWN ? (double)group->total_ns / (double)group->count : (double)NAN;
}

/* The mean over the calls of a group's totals. A file of totals has one metric at most. */
static void add_metric(struct grouper *grouper, struct kernel_group *group, const struct total *total)
{
    if (!grouper->metric_name) {
        grouper->metric_name = total->metric_name;
    }
    if (!total->metric_name || total->metric_name != grouper->metric_name || total->count <= 0) {
        return;
    }
    if (group->metric_count == 0) {
        group->metrics = ARENA_NEW(grouper->arena, struct metric_mean);
        group->metric_count = 1;
    }
    group->metrics->calls += (double)total->count;
    group->metrics->value +=
        (total->metric_value - group->metrics->value) * (double)total->count / group->metrics->calls;
}

/* Sets the time of all totals, in the scope or not. */
static struct kernel_groups *group_totals(struct arena *arena, const struct scope *scope, enum kernel_grouping grouping,
                                          int64_t *whole_ns)
{
    const struct trace *trace = scope->trace;
    struct arena *scratch = arena_create(arena);
    struct grouper grouper = start_grouping(arena, scratch, trace, grouping);
    *whole_ns = 0;
    for (uint32_t index = 0; index < trace->total_count; index++) {
        job_check_every(index);
        const struct total *total = &trace->totals[index];
        if (!trace_total_is_kernel(trace, total)) {
            continue;
        }
        if (total_own_ps(total) != UNKNOWN && (total->device == NO_INDEX || scope_has_device(scope, total->device))) {
            *whole_ns = saturating_add(*whole_ns, picoseconds_to_ns(total_own_ps(total)));
        }
        if (scope_has_total(scope, total)) {
            const struct member member = {NO_INDEX, total->name, &trace->details[total->detail], total};
            const size_t groups_before = grouper.groups.count;
            const uint32_t group = group_of(&grouper, &member);
            add_total(&grouper.groups.items[group], total, group == groups_before);
            add_metric(&grouper, &grouper.groups.items[group], total);
            if (group == groups_before && kernel_grouping_is_by_kernel(grouping)) {
                grouper.groups.items[group].op = trace_known_text(trace, op_of(trace, &member));
            }
        }
    }
    arena_destroy(scratch);
    return finish_grouping(&grouper, scope);
}

static int64_t add_known(int64_t sum, int64_t value)
{
    return value == UNKNOWN ? sum : saturating_add(sum == UNKNOWN ? 0 : sum, value);
}

/* Shares are of `whole_ns`, or of all groups when that is UNKNOWN. */
static struct kernel_groups *rank_groups(struct arena *arena, struct kernel_groups *groups, int64_t whole_ns)
{
    SORT_BY(arena, groups->items, groups->count, FALLING(total_ns), RISING(name));
    groups->calls = groups->total_ns = groups->count ? UNKNOWN : 0;
    for (size_t index = 0; index < groups->count; index++) {
        groups->calls = add_known(groups->calls, groups->items[index].count);
        groups->total_ns = add_known(groups->total_ns, groups->items[index].total_ns);
    }
    groups->whole_ns = whole_ns == UNKNOWN ? groups->total_ns : whole_ns;
    for (size_t index = 0; index < groups->count; index++) {
        groups->items[index].share = percent_of(groups->items[index].total_ns, groups->whole_ns);
    }
    return groups;
}

struct kernel_groups *kernel_groups_of_slices(struct arena *arena, const struct scope *scope, struct slice_list slices,
                                              enum kernel_grouping grouping)
{
    return rank_groups(arena, group_slices(arena, scope, slices, grouping), UNKNOWN);
}

struct kernel_groups *kernel_groups_of_scope(struct arena *arena, const struct scope *scope,
                                             enum kernel_grouping grouping)
{
    const struct slice_list kernels = scope->trace->kernels;
    if (kernels.count == 0) {
        int64_t whole_ns;
        struct kernel_groups *groups = group_totals(arena, scope, grouping, &whole_ns);
        return rank_groups(arena, groups, whole_ns);
    }
    index_vector chosen = {0};
    VECTOR_RESERVE(arena, &chosen, kernels.count);
    struct time_sum whole = {0};
    for (size_t index = 0; index < kernels.count; index++) {
        job_check_every(index);
        const slice_id kernel = kernels.items[index];
        const bool shown = scope_has(scope, kernel);
        if (shown) {
            chosen.items[chosen.count++] = kernel;
        }
        if ((shown || scope_in_whole(scope, kernel)) && !slice_has_flag(scope->trace, kernel, SLICE_REPAIRED)) {
            time_sum_add(&whole, scope, kernel);
        }
    }
    struct kernel_groups *groups =
        group_slices(arena, scope, (struct slice_list){chosen.items, chosen.count}, grouping);
    VECTOR_RELEASE(arena, &chosen);
    return rank_groups(arena, groups, time_sum_ns(whole));
}
