#include "measure/stretches.h"

#include "base/sort.h"
#include "store/index.h"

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
    return coverage_of_ranges(stretches->arena, ranges, count);
}
