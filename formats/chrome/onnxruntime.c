/* The profile of an ONNX Runtime session.
 *
 * The category "Node" is an op on the host. All that it ran on the GPU follows it with the category "Kernel", copies
 * and fills too. The file does not say which GPU that was. */
#include "base/tokens.h"
#include "formats/chrome/reader.h"
#include "formats/common/operations.h"
#include "formats/format.h"

struct reader {
    struct chrome_reader chrome;
    struct map latest_nodes; /* from a node's name to its slice */
    struct map streams;
    struct buffer text;
};

/* CUDA's are named "MemcpyHostToDevice" and have a grid of -1; ROCm's are named after their call and have none. */
static enum slice_kind kind_of_work(const struct chrome_event *event)
{
    const int64_t grid = json_integer(chrome_arg(event, "grid_x"));
    if (grid > 0) {
        return KIND_KERNEL;
    }
    if (bytes_starts_with_any(event->name, ANY_OF("Memset", "hipMemset", "cudaMemset"))) {
        return KIND_FILL;
    }
    return grid == -1 || bytes_starts_with_any(event->name, ANY_OF("Memcpy", "hipMemcpy", "cudaMemcpy")) ? KIND_COPY
                                                                                                         : KIND_KERNEL;
}

/* ROCm's streams are addresses, and are numbered as they come. */
static uint32_t stream_track(struct reader *reader, struct json_value stream)
{
    struct builder *builder = reader->chrome.builder;
    const uint64_t key = chrome_id_key(stream);
    const uint32_t track =
        builder_track(builder, builder_device_group(builder, builder_device(builder, DEVICE_GPU, 0)), key);
    const uint32_t fresh = (uint32_t)reader->streams.count;
    if (map_get_or_put(&reader->streams, key, fresh) == fresh) {
        const uint32_t number = fits_u32(json_integer(stream)) ? (uint32_t)key : fresh;
        builder_name_track(builder, track, builder_format(builder, "stream %u", number));
        builder_order_track(builder, track, number);
    }
    return track;
}

static detail_id transfer_detail(struct builder *builder, const struct chrome_event *event)
{
    const int64_t bytes = json_integer(chrome_arg(event, "size"));
    struct detail detail = {.bytes = max_i64(bytes, 0), .known = bytes >= 0 ? DETAIL_BYTES : 0};
    const struct json_value kind = chrome_arg(event, "kind");
    detail.direction = operations_copy_direction(kind.type ? kind.text : event->name);
    return builder_detail(builder, &detail);
}

static void add_work(struct reader *reader, const struct chrome_event *event)
{
    struct builder *builder = reader->chrome.builder;
    struct slice_input input = {.track = stream_track(reader, chrome_arg(event, "stream")),
                                .kind = kind_of_work(event)};
    input.detail = input.kind == KIND_KERNEL ? 0 : transfer_detail(builder, event);
    const slice_id slice = chrome_reader_add_slice(&reader->chrome, event, event->name, input);
    const string_id parent = builder_string(builder, json_text(chrome_arg(event, "parent_name"), &reader->text));
    const slice_id node = map_get(&reader->latest_nodes, parent);
    if (node != NO_INDEX) {
        builder_link_target(builder, LINK_LAUNCH, node, slice);
    }
}

static slice_id add_on_host(struct reader *reader, const struct chrome_event *event, enum slice_kind kind)
{
    const struct slice_input input = {.track = chrome_reader_host_track(&reader->chrome, event), .kind = kind};
    return chrome_reader_add_slice(&reader->chrome, event, event->name, input);
}

static void take_event(void *context, const struct chrome_event *event)
{
    struct reader *reader = context;
    struct builder *builder = reader->chrome.builder;
    if (!chrome_reader_checks(&reader->chrome, event)) {
        return;
    }
    const struct bytes category = event->phase == 'X' ? event->category : BYTES("");
    if (bytes_is(category, "Kernel")) {
        add_work(reader, event);
    } else if (bytes_is(category, "Node") && bytes_ends_with(event->name, "_kernel_time")) {
        const slice_id node = add_on_host(reader, event, KIND_FRAMEWORK_OP);
        builder_link_source(builder, LINK_LAUNCH, node, node);
        map_put(&reader->latest_nodes, builder_string(builder, event->name), node);
    } else if (bytes_is(category, "Session") && bytes_is(event->name, "model_run")) {
        add_on_host(reader, event, KIND_ANNOTATION);
    } else {
        chrome_reader_add(&reader->chrome, event);
    }
}

static void read_profile(const struct reading *reading)
{
    struct arena *arena = reading->scratch;
    struct reader reader = {.latest_nodes.arena = arena, .streams.arena = arena, .text.arena = arena};
    chrome_reader_start(&reader.chrome, reading);
    chrome_read_events(reading, &(struct chrome_visitor){.event = take_event, .context = &reader});
    chrome_reader_finish(&reader.chrome);
}

static enum format_match detect_profile(struct bytes head)
{
    const bool has_session = bytes_find(head, "\"Session\"") &&
                             bytes_holds_any(head, ANY_OF("\"model_loading_", "\"session_initialization\""));
    const bool has_node = bytes_find(head, "_kernel_time\"") && bytes_find(head, "\"op_name\"");
    return (has_session || has_node) && chrome_detect(head) == MATCH_SYNTAX ? MATCH_CERTAIN : MATCH_NONE;
}

const struct format onnxruntime_format = {.name = "chrome-json", .detect = detect_profile, .read = read_profile};
