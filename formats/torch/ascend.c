#include "formats/torch/ascend.h"

#include "base/tokens.h"
#include "formats/common/operations.h"

/* msprof makes a pid from the real one, a layer in five bits, and the device in the last five. */
enum { DEVICE_BITS = 5, LOWEST_PACKED_PID = 1 << 10 };

/* Collectives have rows of their own, whose numbers may be those of streams too. */
enum { FIRST_COLLECTIVE_STREAM = 10000 };

/* KIND_OTHER for a type that is not known. Versions spell one type as KERNEL_AIVEC, AI_VECTOR_CORE or AIV_SQE. */
static enum slice_kind kind_of_task(struct bytes type)
{
    if (bytes_holds_any(type, ANY_OF("AI_", "_AI", "AIV", "AICORE", "AICPU", "DSA", "DVPP", "VPC", "JPEG"))) {
        return KIND_KERNEL;
    }
    if (bytes_holds_any(type, ANY_OF("MEMCPY", "Memcpy", "DMA"))) {
        return KIND_COPY;
    }
    if (bytes_holds_any(type, ANY_OF("MEMSET", "Memset"))) {
        return KIND_FILL;
    }
    const bool only_controls =
        bytes_holds_any(type, ANY_OF("EVENT", "Event", "NOTIFY", "Notify", "WAIT", "RECORD", "VALUE", "Value", "PROFIL",
                                     "PLACE_HOLDER", "MODEL_", "STREAM_", "LABEL_", "FFTS_PLUS"));
    return only_controls ? KIND_WAIT : KIND_OTHER;
}

/* Where the pid does not tell, each process of tasks is a device, and collectives are on the first. */
static int64_t device_number(struct ascend *ascend, struct arena *arena, struct json_value process, bool is_task)
{
    const int64_t pid = json_integer(process);
    if (pid >= LOWEST_PACKED_PID) {
        return pid % (1 << DEVICE_BITS);
    }
    struct map *devices = &ascend->devices_by_process;
    devices->arena = arena;
    return is_task ? map_get_or_put(devices, chrome_id_key(process), (uint32_t)devices->count) : 0;
}

static uint32_t track_of(struct ascend *ascend, struct chrome_reader *chrome, const struct chrome_event *event,
                         bool is_task)
{
    const int64_t number = device_number(ascend, chrome->arena, event->process, is_task);
    builder_name_device(chrome->builder, builder_device(chrome->builder, DEVICE_OTHER, number),
                        builder_string(chrome->builder, BYTES("Ascend NPU")));
    return chrome_tracks_on_device(chrome->tracks, chrome_tracks_thread(chrome->tracks, event),
                                   (struct chrome_stream){DEVICE_OTHER, number, is_task ? 0 : FIRST_COLLECTIVE_STREAM});
}

static detail_id detail_of(struct builder *builder, const struct chrome_event *event, enum slice_kind kind,
                           bool communicates)
{
    struct detail detail = {0};
    struct bytes operation = event->name;
    if (communicates) { /* "hcom_allReduce__503_98_1" */
        bytes_take_prefix(&operation, "hcom_");
        detail.collective = builder_string(builder, bytes_before(operation, "_"));
    } else if (kind == KIND_COPY) {
        detail.direction = operations_copy_direction(event->name);
    }
    return builder_detail(builder, &detail);
}

bool ascend_add_slice(struct ascend *ascend, struct chrome_reader *chrome, const struct chrome_event *event)
{
    struct builder *builder = chrome->builder;
    const struct bytes type = chrome_arg(event, "Task Type").text;
    const bool has_collective_name = bytes_starts_with(event->name, "hcom_");
    const bool communicates = has_collective_name || bytes_is(event->name, "AivKernel") ||
                              bytes_starts_with_any(type, ANY_OF("COMM", "HCCL"));
    struct slice_input input = {.kind = communicates ? KIND_KERNEL : kind_of_task(type)};
    const bool is_task = type.size > 0 && (input.kind != KIND_OTHER || chrome_arg(event, "Task Id").type);
    /* The host's call has the collective's name too, but not its size. */
    if (!is_task &&
        !(has_collective_name && (chrome_arg(event, "count").type || chrome_arg(event, "data_type").type))) {
        return false;
    }
    if (input.kind == KIND_OTHER && event->duration > 0) {
        builder_warn(builder, WARNING_UNKNOWN_DEVICE,
                     "kernav does not know the Ascend task type %.*s; such tasks are drawn, but not counted as work",
                     (int)min_size(type.size, CHROME_NAME_SHOWN_BYTES), type.data);
    }
    input.track = track_of(ascend, chrome, event, is_task);
    input.detail = detail_of(builder, event, input.kind, communicates);
    const slice_id slice = chrome_reader_add_slice(chrome, event, event->name, input);
    if (communicates && is_task) {
        VECTOR_PUSH(chrome->arena, &ascend->communication_tasks, slice);
    }
    ascend->has_collectives = ascend->has_collectives || !is_task;
    builder_launch_by_flows(builder);
    return true;
}

/* Where collectives are recorded as a whole, their tasks repeat them. */
void ascend_finish(const struct ascend *ascend, struct builder *builder)
{
    for (size_t i = 0; ascend->has_collectives && i < ascend->communication_tasks.count; i++) {
        struct slice_input task = builder_slice(builder, ascend->communication_tasks.items[i]);
        task.kind = KIND_OTHER;
        task.flags |= SLICE_DERIVED;
        task.detail = 0;
        builder_update_slice(builder, ascend->communication_tasks.items[i], &task);
    }
}
