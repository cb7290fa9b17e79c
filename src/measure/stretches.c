#include "measure/stretches.h"

#include "base/sort.h"

struct coverage stretches_finish(struct stretches *stretches)
{
    struct time_range *ranges = stretches->ranges.items;
    sort_ranges(stretches->arena, ranges, stretches->ranges.count);
    size_t count = 0;
    for (size_t index = 0; index < stretches->ranges.count; index++) {
        if (count > 0 && ranges[index].start <= ranges[count - 1].end) {
            ranges[count - 1].end = max_i64(ranges[count - 1].end, ranges[index].end);
        } else {
            ranges[count++] = ranges[index];
        }
    }
    int64_t *covered_before = ARENA_ARRAY(stretches->arena, int64_t, count + 1);
    for (size_t index = 0; index < count; index++) {
        covered_before[index + 1] = covered_before[index] + range_length(ranges[index]);
    }
    return (struct coverage){ranges, covered_before, count};
}
