#include "analysis/overview/arrival_display.h"

struct place arrivals_place(const struct trace *trace, const struct arrivals *arrivals, uint32_t device)
{
    const struct device_arrivals *own = &arrivals->devices[device];
    struct place place = place_of_range(trace, trace->devices[device].span);
    if (own->worst != NO_INDEX) {
        place = place_of_slice(trace, own->worst);
        place.range.start = max_i64(place.range.start - own->worst_delay_ns, trace->span.start);
    }
    place.device = device;
    place.rank = trace->devices[device].rank;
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
