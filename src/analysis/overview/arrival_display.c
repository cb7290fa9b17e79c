#include "analysis/overview/arrival_display.h"

struct place arrivals_place(const struct trace *trace, const struct device_arrivals *arrivals)
{
    struct place place = place_of_slice(trace, arrivals->worst);
    place.range.start = max_i64(place.range.start - arrivals->worst_delay_ns, trace->span.start);
    place.device = slice_device(trace, arrivals->worst);
    place.rank = slice_rank(trace, arrivals->worst);
    return place;
}

const char *arrivals_name(struct arena *arena, const struct trace *trace, uint32_t device)
{
    if (trace->rank_count > 1 && trace->device_count <= trace->rank_count) {
        return arena_format(arena, "rank %s",
                            format_integer(trace->ranks[trace->devices[device].rank].number, UNIT_ID).text);
    }
    return trace->devices[device].label;
}
