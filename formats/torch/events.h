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

/* The part of an event's meaning that repeats: everything except its times, its ids and a memory event's numbers. */
struct event_pattern {
    enum { PATTERN_NONE, PATTERN_SLICE, PATTERN_MEMORY, PATTERN_IGNORED } form;
    uint32_t track;
    string_id name;
    detail_id detail;
    uint8_t kind;
    uint8_t flags;
    uint8_t link_traits;
    uint32_t device_thread; /* NO_INDEX on the host */
    struct chrome_stream stream;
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

static inline bool kind_has_links(enum slice_kind kind)
{
    return kind == KIND_FRAMEWORK_OP || kind == KIND_RUNTIME_CALL || kind_is_gpu_work(kind) || kind == KIND_WAIT;
}

struct torch_reader *torch_reader_create(const struct reading *reading);

/* Adds an event. Returns a pattern with which later events like it can be added more quickly, or PATTERN_NONE. */
struct event_pattern torch_reader_add(struct torch_reader *reader, const struct chrome_event *event);

void torch_reader_finish(struct torch_reader *reader);

#endif
