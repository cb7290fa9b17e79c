/* Render stages, which PyTorch writes for kernels and copies, and GPU counters. */
#include "formats/perfetto/reader.h"

#include "formats/perfetto/fields.h"
#include "wire/protobuf.h"

#include <inttypes.h>

static void take_old_lists(struct perfetto *reader, struct bytes lists)
{
    struct protobuf_field field;
    for (struct protobuf cursor = protobuf_open(lists); protobuf_next(&cursor, &field);) {
        if (field.number == OLD_LISTS_QUEUE || field.number == OLD_LISTS_STAGE) {
            index_vector *names = field.number == OLD_LISTS_QUEUE ? &reader->old_queue_names : &reader->old_stage_names;
            const string_id name = strings_intern(reader->texts, protobuf_find(field.bytes, OLD_LIST_NAME).bytes);
            VECTOR_PUSH(reader->arena, names, name);
        }
    }
}

/* A queue or a stage. */
struct specification {
    uint64_t id;
    struct bytes name;
    bool is_compute;
};

static struct specification find_specification(const struct perfetto *reader, const struct sequence *sequence,
                                               struct protobuf_field id, uint64_t old_index,
                                               const index_vector *old_names)
{
    if (!id.number) {
        const string_id name = old_index < old_names->count ? old_names->items[old_index] : 0;
        return (struct specification){old_index, strings_bytes(reader->texts, name), false};
    }
    const struct bytes entry = sequence_find(sequence, TABLE_GPU_SPECIFICATIONS, id.value);
    return (struct specification){id.value, protobuf_find(entry, ENTRY_TEXT).bytes,
                                  protobuf_find(entry, SPECIFICATION_CATEGORY).value == SPECIFICATION_IS_COMPUTE};
}

static struct meaning meaning_of_stage(const struct perfetto *reader, struct specification stage)
{
    static const struct category plain = {NULL, KIND_OTHER, CATEGORY_ON_GPU};
    const char *category = bytes_is(stage.name, "Memcpy")        ? "gpu_memcpy"
                           : bytes_is(stage.name, "Memset")      ? "gpu_memset"
                           : bytes_is(stage.name, "Annotation")  ? "gpu_user_annotation"
                           : bytes_is(stage.name, "EventRecord") ? "cuda_event"
                           : stage.is_compute                    ? "kernel"
                                                                 : NULL;
    return category ? perfetto_find_meaning(reader, bytes_of(category)) : (struct meaning){&plain, true};
}

static void take_launch_argument(struct perfetto *reader, const struct sequence *sequence, struct bytes argument)
{
    const struct protobuf_field id = protobuf_find(argument, LAUNCH_ARGUMENT_NAME_ID);
    const struct bytes key = id.number ? sequence_find(sequence, TABLE_LAUNCH_ARGUMENTS, id.value)
                                       : protobuf_find(argument, LAUNCH_ARGUMENT_NAME).bytes;
    struct protobuf_field field;
    for (struct protobuf cursor = protobuf_open(argument); protobuf_next(&cursor, &field);) {
        if (field.number == LAUNCH_ARGUMENT_SIGNED || field.number == LAUNCH_ARGUMENT_UNSIGNED) {
            perfetto_take_integer_annotation(reader, key, (int64_t)field.value);
        } else if (field.number == LAUNCH_ARGUMENT_REAL) {
            reader->text.size = 0;
            buffer_format(&reader->text, "%.15g", protobuf_real(&field));
            perfetto_add_text_arg(reader, key, buffer_bytes(&reader->text));
        } else if (field.number == LAUNCH_ARGUMENT_TEXT) {
            perfetto_take_text_annotation(reader, key, field.bytes);
        }
    }
}

static void take_launch(struct perfetto *reader, const struct sequence *sequence, struct bytes launch)
{
    struct protobuf_field field;
    for (struct protobuf cursor = protobuf_open(launch); protobuf_next(&cursor, &field);) {
        if (field.number == LAUNCH_FIELD_ARGUMENT) {
            take_launch_argument(reader, sequence, field.bytes);
        } else if (field.number == LAUNCH_FIELD_GRID || field.number == LAUNCH_FIELD_WORKGROUP) {
            reader->text.size = 0;
            for (uint32_t axis = 0; axis < 3; axis++) {
                const struct protobuf_field size = protobuf_find(field.bytes, EXTENT_X + axis);
                buffer_format(&reader->text, "%s%" PRIu64, axis ? ", " : "[", size.number ? size.value : 1);
            }
            buffer_append_char(&reader->text, ']');
            perfetto_take_text_annotation(reader, field.number == LAUNCH_FIELD_GRID ? BYTES("grid") : BYTES("block"),
                                          buffer_bytes(&reader->text));
        }
    }
}

static struct bytes name_of_stage(const struct sequence *sequence, const struct protobuf_field *fields,
                                  struct bytes fallback)
{
    const struct bytes kernel = sequence_find(sequence, TABLE_KERNELS, fields[STAGE_KERNEL_ID].value);
    const struct bytes names[] = {
        sequence_find(sequence, TABLE_EVENT_NAMES, fields[STAGE_NAME_ID].value),
        fields[STAGE_NAME].bytes,
        protobuf_find(kernel, KERNEL_DEMANGLED_NAME).bytes,
        protobuf_find(kernel, ENTRY_TEXT).bytes,
    };
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (names[i].size > 0) {
            return names[i];
        }
    }
    return fallback;
}

static void take_stage_field(struct perfetto *reader, const struct sequence *sequence, struct protobuf_field field)
{
    if (field.number == STAGE_EXTRA) {
        perfetto_take_text_annotation(reader, protobuf_find(field.bytes, EXTRA_NAME).bytes,
                                      protobuf_find(field.bytes, EXTRA_VALUE).bytes);
    } else if (field.number == STAGE_LAUNCH) {
        take_launch(reader, sequence, field.bytes);
    } else if (field.number == STAGE_OLD_LISTS) {
        take_old_lists(reader, field.bytes);
    }
    for (uint64_t id; field.number == STAGE_WAITS_FOR && protobuf_next_repeated(&field, &id);) {
        perfetto_add_integer_arg(reader, BYTES("waits for event"), (int64_t)id);
    }
}

void perfetto_take_render_stage(struct perfetto *reader, const struct sequence *sequence, struct moment moment,
                                struct bytes event)
{
    struct protobuf_field fields[STAGE_LAUNCH + 1] = {0};
    perfetto_start_annotations(reader, true);
    reader->ties.count = 0;
    struct protobuf_field field;
    for (struct protobuf cursor = protobuf_open(event); protobuf_next(&cursor, &field);) {
        take_stage_field(reader, sequence, field);
        if (field.number < COUNT_OF(fields)) {
            fields[field.number] = field;
        }
    }
    if (fields[STAGE_EVENT_ID].number) {
        perfetto_tie(reader, TIE_STAGE, fields[STAGE_EVENT_ID].value);
        perfetto_add_integer_arg(reader, BYTES("event"), (int64_t)fields[STAGE_EVENT_ID].value);
    }
    struct entry entry = {
        .type = ENTRY_WHOLE,
        .moment = moment,
        .duration = max_i64((int64_t)fields[STAGE_DURATION].value, -1),
        .args = perfetto_take_args(reader),
    };
    if (!fields[STAGE_DURATION].number) {
        return;
    }
    const struct specification queue = find_specification(reader, sequence, fields[STAGE_QUEUE_ID],
                                                          fields[STAGE_OLD_QUEUE].value, &reader->old_queue_names);
    const struct specification stage = find_specification(reader, sequence, fields[STAGE_STAGE_ID],
                                                          fields[STAGE_OLD_STAGE].value, &reader->old_stage_names);
    perfetto_interpret(reader, meaning_of_stage(reader, stage), name_of_stage(sequence, fields, stage.name), 0, &entry);
    entry.device = (int32_t)fields[STAGE_GPU].value;
    /* A queue's id holds only within its sequence, so its name stands for it where it has one. */
    const uint64_t key = map_pair((uint32_t)entry.device, queue.name.size ? 0 : (uint32_t)queue.id);
    entry.track = perfetto_tracks_imply(reader->tracks, IMPLIED_QUEUE, NO_INDEX, key, queue.name);
    perfetto_submit(reader, &entry);
}

static void take_counter_names(struct perfetto *reader, uint32_t gpu, struct bytes descriptor)
{
    struct protobuf_field field;
    for (struct protobuf cursor = protobuf_open(descriptor); protobuf_next(&cursor, &field);) {
        if (field.number == DESCRIPTOR_COUNTER) {
            map_put(&reader->gpu_counter_names,
                    map_pair(gpu, (uint32_t)protobuf_find(field.bytes, GPU_COUNTER_ID).value),
                    strings_intern(reader->texts, protobuf_find(field.bytes, GPU_COUNTER_NAME).bytes));
        }
    }
}

void perfetto_take_gpu_counters(struct perfetto *reader, const struct sequence *sequence, struct moment moment,
                                struct bytes event)
{
    const struct bytes interned =
        sequence_find(sequence, TABLE_GPU_COUNTERS, protobuf_find(event, GPU_COUNTERS_DESCRIPTOR_ID).value);
    const struct protobuf_field stated_gpu = protobuf_find(event, GPU_COUNTERS_GPU);
    const uint32_t gpu =
        (uint32_t)(stated_gpu.number ? stated_gpu : protobuf_find(interned, INTERNED_COUNTERS_GPU)).value;
    take_counter_names(reader, gpu, protobuf_find(interned, INTERNED_COUNTERS_DESCRIPTOR).bytes);
    take_counter_names(reader, gpu, protobuf_find(event, GPU_COUNTERS_DESCRIPTOR).bytes);
    struct protobuf_field sample;
    for (struct protobuf cursor = protobuf_open(event); protobuf_next(&cursor, &sample);) {
        if (sample.number != GPU_COUNTERS_SAMPLE) {
            continue;
        }
        const uint32_t id = (uint32_t)protobuf_find(sample.bytes, GPU_COUNTER_ID).value;
        const string_id name = map_get(&reader->gpu_counter_names, map_pair(gpu, id));
        reader->text.size = 0;
        if (name == NO_INDEX) {
            buffer_format(&reader->text, "counter %u", id);
        } else {
            buffer_append(&reader->text, strings_bytes(reader->texts, name));
        }
        struct protobuf_field value = protobuf_find(sample.bytes, GPU_SAMPLE_REAL);
        value = value.number ? value : protobuf_find(sample.bytes, GPU_SAMPLE_INTEGER);
        const uint32_t track =
            perfetto_tracks_imply(reader->tracks, IMPLIED_COUNTER, NO_INDEX, gpu, buffer_bytes(&reader->text));
        perfetto_submit_sample(reader, moment, track, gpu, protobuf_real(&value));
    }
}
