/* The JSON of PyTorch's profiler, and any Chrome trace that no other reader claims. */
#include "base/job.h"
#include "formats/format.h"
#include "formats/torch/merged_ranks.h"
#include "formats/torch/patterns.h"

struct trace_file {
    struct torch_reader *reader;
    struct merged_ranks *merged;
    struct event_patterns *patterns; /* of the events that belong to no rank of a merged file */
};

static void take_event(void *context, const struct chrome_event *event)
{
    const struct trace_file *file = context;
    if (!merged_ranks_add(file->merged, event)) {
        event_patterns_add(file->patterns, event);
    }
}

static void take_key(void *context, struct bytes key, struct json *json)
{
    const struct trace_file *file = context;
    kineto_take_key(&file->reader->kineto, key, json);
}

static void read_trace(const struct reading *reading)
{
    struct torch_reader *reader = torch_reader_create(reading);
    struct trace_file file = {reader, merged_ranks_create(reading, reader),
                              event_patterns_create(reading->scratch, reader)};
    const struct chrome_shortcut shortcut = event_patterns_shortcut(file.patterns);
    chrome_read_events(reading, &(struct chrome_visitor){take_event, take_key, &file, &shortcut});
    if (merged_ranks_finish(file.merged)) {
        return;
    }
    if (!reader->chrome.has_content) {
        job_fail(ERROR_INPUT, "nothing is recorded in it; check that the profiler was on while the program worked%s",
                 reader->kineto.proven ? ", and that the steps reach the active part of its schedule" : "");
    }
    torch_reader_finish(reader);
}

const struct format torch_trace_format = {
    .name = "chrome-json",
    .detect = chrome_detect,
    .read = read_trace,
    .find_place = kineto_find_place,
    .find_capture = kineto_find_capture,
};
