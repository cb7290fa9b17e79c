/* Reads the events of one process of PyTorch's profiler. Only those events tell its JSON from any other Chrome trace,
 * so an event of an unknown category is read as plain Chrome JSON. */
#ifndef KERNAV_FORMATS_TORCH_EVENTS_H
#define KERNAV_FORMATS_TORCH_EVENTS_H

#include "formats/chrome/reader.h"
#include "formats/torch/ascend.h"
#include "formats/torch/categories.h"
#include "formats/torch/kineto.h"

/* A host thread's wait, recorded without its process. */
struct host_wait {
    slice_id slice;
    uint32_t thread;
};

struct torch_reader {
    struct chrome_reader chrome;
    struct builder *builder;
    struct keywords categories;
    bool has_counter_ranges;
    struct kineto kineto;
    struct ascend ascend;
    VECTOR(struct host_wait) host_waits;
};

struct torch_reader *torch_reader_create(const struct reading *reading);
void torch_reader_add(struct torch_reader *reader, const struct chrome_event *event);
void torch_reader_finish(struct torch_reader *reader);

#endif
