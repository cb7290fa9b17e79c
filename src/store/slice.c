#include "store/slice.h"

#include "base/sort.h"
#include "store/index.h"
#include "store/private.h"

enum { LONGEST_LAUNCH_CHAIN = 4 };

int64_t slice_op_total_ps(const struct trace *trace, slice_id slice)
{
    return slice_has_op_times(trace, slice) ? trace->columns.total_ps[slice]
                                            : saturating_multiply(slice_duration(trace, slice), 1000);
}

int64_t slice_op_self_ps(const struct trace *trace, slice_id slice)
{
    return slice_has_op_times(trace, slice) ? trace->columns.self_ps[slice] : slice_op_total_ps(trace, slice);
}

static enum kernel_class class_of(const struct trace *trace, enum slice_kind kind, string_id name,
                                  const struct detail *detail)
{
    const struct name_facts *facts = &trace->private_parts->names[name];
    const enum kernel_class of_op =
        detail->known & DETAIL_HLO_OP ? trace_hlo_op_class(trace, detail->hlo_op) : CLASS_OTHER;
    switch (kind) {
    case KIND_COPY:
    case KIND_FILL:
        return CLASS_COPY;
    case KIND_KERNEL:
        return facts->kernel_class != CLASS_OTHER ? (enum kernel_class)facts->kernel_class
               : detail->collective               ? CLASS_COLLECTIVE
                                                  : of_op;
    case KIND_FRAMEWORK_OP:
        return (enum kernel_class)facts->op_class;
    default:
        return of_op;
    }
}

enum kernel_class slice_class(const struct trace *trace, slice_id slice)
{
    const struct trace_private *parts = trace->private_parts;
    const enum kernel_class own =
        class_of(trace, slice_kind(trace, slice), slice_name(trace, slice), slice_detail(trace, slice));
    return own == CLASS_OTHER && parts->classes_by_op && slice < parts->linked_count
               ? (enum kernel_class)parts->classes_by_op[slice]
               : own;
}

enum kernel_class trace_total_class(const struct trace *trace, const struct total *total)
{
    return class_of(trace, total->kind, total->name, &trace->details[total->detail]);
}

slice_id slice_launch(const struct trace *trace, slice_id slice)
{
    const struct trace_private *parts = trace->private_parts;
    return slice < parts->linked_count ? parts->launch[slice] : NO_INDEX;
}

slice_id slice_host_launch(const struct trace *trace, slice_id slice)
{
    for (uint32_t link = 0; link < LONGEST_LAUNCH_CHAIN; link++) {
        slice = slice_launch(trace, slice);
        if (slice == NO_INDEX || trace->tracks[slice_track(trace, slice)].device == NO_INDEX) {
            return slice;
        }
    }
    return NO_INDEX;
}

slice_id slice_context(const struct trace *trace, slice_id slice)
{
    const struct trace_private *parts = trace->private_parts;
    return slice < parts->owned_count ? parts->owner[slice] : NO_INDEX;
}

slice_id slice_owner(const struct trace *trace, slice_id slice)
{
    const slice_id context = slice_context(trace, slice);
    return slice_is_borrowed(trace, context) && slice_kind(trace, context) != KIND_FRAMEWORK_OP ? NO_INDEX : context;
}

string_id slice_op_name(const struct trace *trace, slice_id slice)
{
    const slice_id owner = slice_owner(trace, slice);
    const uint32_t op = slice_hlo_op(trace, slice);
    return owner != NO_INDEX ? slice_name(trace, owner)
           : op != NO_INDEX  ? trace->hlo_ops[op].name
                             : slice_detail(trace, slice)->scope;
}

struct slice_list slices_launched_by(const struct trace *trace, slice_id first, slice_id end)
{
    const struct slice_list launched = trace->private_parts->launched;
    size_t from = 0;
    BISECT(from, launched.count, slice_launch(trace, launched.items[middle]) < first);
    size_t to = from;
    BISECT(to, launched.count, slice_launch(trace, launched.items[middle]) < end);
    return (struct slice_list){to > from ? launched.items + from : NULL, to - from};
}

slice_id slice_subtree_end(const struct trace *trace, slice_id slice)
{
    const struct track *track = &trace->tracks[slice_track(trace, slice)];
    slice_id end = track_first_from(trace, slice_track(trace, slice), slice_end(trace, slice));
    end = end > slice ? end : slice + 1;
    /* Children of no length may lie at its very end. */
    while (end < track->first_slice + track->slice_count && slice_parent(trace, end) != NO_INDEX &&
           slice_parent(trace, end) >= slice && slice_end(trace, end) == slice_end(trace, slice)) {
        end++;
    }
    return end;
}

static slice_id flow_from(const struct flow *flows, size_t count, slice_id slice)
{
    size_t at = 0;
    BISECT(at, count, flows[middle].from < slice);
    return at < count && flows[at].from == slice ? flows[at].to : NO_INDEX;
}

slice_id slice_flow_partner(const struct trace *trace, slice_id slice)
{
    const slice_id next = flow_from(trace->flows, trace->flow_count, slice);
    return next != NO_INDEX ? next : flow_from(trace->private_parts->reversed_flows, trace->flow_count, slice);
}

const struct recorded_wait *slice_recorded_wait(const struct trace *trace, slice_id call)
{
    size_t at = 0;
    BISECT(at, trace->wait_count, trace->waits[middle].call < call);
    return at < trace->wait_count && trace->waits[at].call == call ? &trace->waits[at] : NULL;
}

struct metric_list slice_metrics(const struct trace *trace, slice_id slice)
{
    size_t first = 0;
    BISECT(first, trace->metric_count, trace->metrics[middle].slice < slice);
    size_t end = first;
    BISECT(end, trace->metric_count, trace->metrics[middle].slice == slice);
    return (struct metric_list){end > first ? trace->metrics + first : NULL, end - first};
}
