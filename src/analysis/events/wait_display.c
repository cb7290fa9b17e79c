#include "analysis/events/wait_display.h"

#include "store/slice.h"

void wait_append_text(struct buffer *text, const struct trace *trace, const struct wait *wait)
{
    static const char *const reasons[] = {
        [WAIT_LAUNCH] = "its launch",         [WAIT_STREAM] = "stream order",  [WAIT_EVENT] = "another stream",
        [WAIT_SYNC] = "the host was blocked", [WAIT_COLLECTIVE] = "came last", [WAIT_QUEUE] = "full launch queue",
    };
    if (wait->kind == WAIT_NONE) {
        return;
    }
    buffer_format(text, "%s (", slice_short_name(trace, wait->slice));
    if (wait->kind == WAIT_COLLECTIVE && trace->rank_count > 1) {
        buffer_format(text, "rank %s ",
                      format_integer(trace->ranks[slice_rank(trace, wait->slice)].number, UNIT_ID).text);
    } else if (wait->kind == WAIT_COLLECTIVE) {
        buffer_format(text, "%s ", trace->devices[slice_device(trace, wait->slice)].label);
    }
    buffer_format(text, "%s%s)", reasons[wait->kind], wait->recorded ? "" : "; inferred");
    if (wait->unexplained_ns > 0) {
        buffer_format(text, ", then %s unexplained", format_duration(wait->unexplained_ns).text);
    }
}
