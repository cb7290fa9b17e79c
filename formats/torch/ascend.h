/* The device work in a trace of Huawei's Ascend NPUs, from torch_npu or msprof. It has no category: a task is known by
 * its argument "Task Type", and a collective by its name. Flows lead to both from what launched them. */
#ifndef KERNAV_FORMATS_TORCH_ASCEND_H
#define KERNAV_FORMATS_TORCH_ASCEND_H

#include "base/map.h"
#include "formats/chrome/reader.h"

/* Start it zeroed. */
struct ascend {
    struct map devices_by_process;
    index_vector communication_tasks;
    bool has_collectives;
};

/* Adds a whole slice or a begin if it is the device's, and is false for any other. */
bool ascend_add_slice(struct ascend *ascend, struct chrome_reader *chrome, const struct chrome_event *event);

void ascend_finish(const struct ascend *ascend, struct builder *builder);

#endif
