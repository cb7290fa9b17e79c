#include "measure/collective_label.h"

#include "store/slice.h"

/* A launch lies inside the library's range, the framework's range and the framework's op, and little else. */
enum { DEEPEST_RANGE = 5 };

static int64_t first_known(int64_t known, const struct detail *detail, enum detail_member member, int64_t value)
{
    return known == UNKNOWN && detail->known & member ? value : known;
}

static void complete(struct collective_label *label, const struct trace *trace, const struct detail *detail)
{
    if (!detail->collective) {
        return;
    }
    label->operation = label->operation ? label->operation : trace_text(trace, detail->collective);
    label->has_unique_group |= !label->group && detail->known & DETAIL_UNIQUE_GROUP;
    label->group = label->group ? label->group : detail->group;
    label->members = label->members ? label->members : detail->members;
    label->group_size = first_known(label->group_size, detail, DETAIL_GROUP_SIZE, detail->group_size);
    label->bytes = first_known(label->bytes, detail, DETAIL_BYTES, detail->bytes);
    label->sequence = first_known(label->sequence, detail, DETAIL_SEQUENCE, detail->sequence);
    label->peer = first_known(label->peer, detail, DETAIL_PEER, detail->peer);
}

struct collective_label collective_label_of(const struct trace *trace, slice_id slice)
{
    struct collective_label label = {.group_size = UNKNOWN, .bytes = UNKNOWN, .sequence = UNKNOWN, .peer = UNKNOWN};
    complete(&label, trace, slice_detail(trace, slice));
    const char *of_range = NULL;
    if (!slice_has_flag(trace, slice, SLICE_FROM_GRAPH)) {
        slice_id range = slice_host_launch(trace, slice);
        for (uint32_t depth = 0; range != NO_INDEX && depth <= DEEPEST_RANGE; depth++) {
            complete(&label, trace, slice_detail(trace, range));
            const char *named = names_collective_of_range(trace_text(trace, slice_name(trace, range)));
            of_range = named ? named : of_range;
            range = slice_parent(trace, range);
        }
        if (slice_owner(trace, slice) != NO_INDEX) {
            complete(&label, trace, slice_detail(trace, slice_owner(trace, slice)));
        }
    }
    /* XLA and PyTorch know an all-to-all by its name, where NCCL sees only sends and receives. */
    const uint32_t op = slice_hlo_op(trace, slice);
    if (op != NO_INDEX && trace->hlo_ops[op].category && trace_hlo_op_class(trace, op) == CLASS_COLLECTIVE) {
        label.operation = trace_text(trace, trace->hlo_ops[op].category);
    } else if (of_range && (!label.operation || names_collective_pattern(label.operation) == PATTERN_EXCHANGE)) {
        label.operation = of_range;
    }
    label.operation = label.operation ? label.operation : trace_family_name(trace, slice_name(trace, slice));
    return label;
}

enum collective_pattern collective_pattern_of(const struct trace *trace, slice_id slice, const char *operation)
{
    const enum collective_pattern pattern = names_collective_pattern(operation);
    return pattern != PATTERN_UNKNOWN ? pattern
                                      : names_collective_pattern(trace_family_name(trace, slice_name(trace, slice)));
}
