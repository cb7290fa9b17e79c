#include "formats/perfetto/reader.h"

#include "base/job.h"
#include "formats/perfetto/fields.h"
#include "formats/perfetto/packets.h"
#include "wire/protobuf.h"

enum { DEEPEST_BATCH = 2 };

static struct sequence *find_sequence(struct perfetto *reader, struct clock_scope scope)
{
    const uint64_t key = map_pair(scope.machine, scope.sequence);
    if (reader->last_sequence && key == reader->last_sequence_key) {
        return reader->last_sequence;
    }
    const uint32_t fresh = (uint32_t)reader->sequences.count;
    const uint32_t number = map_get_or_put(&reader->sequence_numbers, key, fresh);
    if (number == fresh) {
        struct sequence *sequence =
            sequence_create(reader->arena, reader->texts, (struct clock_scope){scope.machine, number});
        VECTOR_PUSH(reader->arena, &reader->sequences, sequence);
    }
    reader->last_sequence_key = key;
    reader->last_sequence = reader->sequences.items[number];
    return reader->last_sequence;
}

static void take_defaults(struct perfetto *reader, struct sequence *sequence, struct bytes defaults)
{
    const struct bytes for_events = protobuf_find(defaults, PACKET_TRACK_EVENT).bytes;
    const uint64_t track = protobuf_find(for_events, EVENT_TRACK).value;
    sequence->default_clock = (uint32_t)protobuf_find(defaults, PACKET_CLOCK).value;
    sequence->event_defaults = strings_bytes(reader->texts, strings_intern(reader->texts, for_events));
    sequence->default_track = track ? perfetto_tracks_find(reader->tracks, track) : NO_INDEX;
}

static void take_old_thread(struct perfetto *reader, struct sequence *sequence, struct bytes thread)
{
    sequence->thread_track = perfetto_tracks_thread(
        reader->tracks, sequence->scope.machine, NO_INDEX, (int64_t)protobuf_find(thread, THREAD_PID).value,
        (int64_t)protobuf_find(thread, THREAD_TID).value, protobuf_find(thread, THREAD_NAME).bytes);
    sequence->legacy_microseconds = (int64_t)protobuf_find(thread, THREAD_REFERENCE_MICROSECONDS).value;
}

static void change_state(struct perfetto *reader, struct sequence *sequence, struct bytes packet)
{
    const uint32_t machine = sequence->scope.machine;
    struct protobuf_field field;
    for (struct protobuf cursor = protobuf_open(packet); protobuf_next(&cursor, &field);) {
        if (field.number == PACKET_DEFAULTS) {
            take_defaults(reader, sequence, field.bytes);
        } else if (field.number == PACKET_INTERNED_DATA) {
            sequence_intern(sequence, field.bytes);
        } else if (field.number == PACKET_CLOCK_SNAPSHOT) {
            clocks_take_snapshot(reader->clocks, sequence->scope, field.bytes);
        } else if (field.number == PACKET_TRACK) {
            perfetto_tracks_describe(reader->tracks, machine, field.bytes);
        } else if (field.number == PACKET_PROCESS) {
            perfetto_tracks_describe_process(reader->tracks, machine, field.bytes);
        } else if (field.number == PACKET_THREAD) {
            take_old_thread(reader, sequence, field.bytes);
        } else if (field.number == PACKET_PROCESS_TREE) {
            perfetto_tracks_take_process_tree(reader->tracks, machine, field.bytes);
        }
    }
}

static void take_stats(struct perfetto *reader, struct bytes stats)
{
    struct protobuf_field buffer;
    for (struct protobuf cursor = protobuf_open(stats); protobuf_next(&cursor, &buffer);) {
        if (buffer.number == STATS_BUFFER && (protobuf_find(buffer.bytes, BUFFER_CHUNKS_OVERWRITTEN).value ||
                                              protobuf_find(buffer.bytes, BUFFER_CHUNKS_DISCARDED).value ||
                                              protobuf_find(buffer.bytes, BUFFER_PACKETS_LOST).value)) {
            builder_warn(reader->builder, WARNING_PROFILER_BUFFER_FULL,
                         "the profiler's buffer overflowed, so events are missing; record with a larger one "
                         "(--perfetto-buffer-size, ROCPROFSYS_PERFETTO_BUFFER_SIZE_KB)");
        }
    }
}

static void take_packet(void *context, const struct packet *taken);

static void take_batch(struct perfetto *reader, struct bytes compressed)
{
    if (reader->batch_depth == DEEPEST_BATCH) {
        builder_warn(reader->builder, WARNING_DAMAGED_BATCH,
                     "compressed packets lie too deep in one another, and are left out");
        return;
    }
    reader->batch_depth++;
    packets_read_compressed(reader->reading, compressed, &(struct packet_visitor){take_packet, reader});
    reader->batch_depth--;
}

static void take_packet(void *context, const struct packet *taken)
{
    struct perfetto *reader = context;
    const struct decoded_packet *packet = taken->decoded;
    if (packet->is_damaged) {
        builder_warn(reader->builder, WARNING_DAMAGED_PACKET, "a packet is damaged, and is left out");
        return;
    }
    struct sequence *sequence = find_sequence(reader, packet->scope);
    if (packet->clears_state) {
        sequence_clear(sequence);
    } else if (packet->previous_dropped) {
        sequence->valid = false;
    }
    if (packet->changes_state) {
        change_state(reader, sequence, packet->whole);
    }
    if (packet->needs_state && !sequence->valid) {
        builder_warn(reader->builder, WARNING_LOST_STATE,
                     "a packet relies on earlier ones that were lost, and is left out; record with a larger buffer");
        return;
    }
    struct moment moment = {UNKNOWN, NO_INDEX};
    if (packet->has_timestamp) {
        moment = clocks_read(reader->clocks, sequence->scope, packet->clock ? packet->clock : sequence->default_clock,
                             packet->timestamp);
    }
    if (packet->payload == PACKET_TRACK_EVENT) {
        perfetto_take_track_event(reader, sequence, moment, taken);
    } else if (packet->payload == PACKET_RENDER_STAGE) {
        perfetto_take_render_stage(reader, sequence, moment, packet->message);
    } else if (packet->payload == PACKET_GPU_COUNTERS) {
        perfetto_take_gpu_counters(reader, sequence, moment, packet->message);
    } else if (packet->payload == PACKET_STATS) {
        take_stats(reader, packet->message);
    } else if (packet->payload != 0) {
        take_batch(reader, packet->message);
    }
}

static void perfetto_read(const struct reading *reading)
{
    struct arena *arena = reading->scratch;
    struct perfetto *reader = ARENA_NEW(arena, struct perfetto);
    reader->reading = reading;
    reader->arena = reader->text.arena = reader->pairing.arena = arena;
    reader->sequence_numbers.arena = reader->gpu_counter_names.arena = reader->item_launches.arena = arena;
    reader->builder = reading->builder;
    reader->texts = strings_create(arena);
    reader->clocks = clocks_create(arena);
    reader->tracks = perfetto_tracks_create(reading);
    builder_drop_stray_times(reading->builder);
    perfetto_prepare_annotations(reader);
    perfetto_prepare_meanings(reader);

    packets_read(reading, &(struct packet_visitor){take_packet, reader});
    clocks_finish(reader->clocks);
    perfetto_finish_entries(reader);
    perfetto_tracks_finish(reader->tracks);
    if (builder_is_empty(reader->builder)) {
        job_fail(ERROR_INPUT,
                 "this Perfetto trace has no track events or GPU events, and the kernel's ftrace data is not "
                 "read; record with the track_event data source");
    }
    builder_facts(reader->builder)->clock_base_ns = clocks_epoch_base(reader->clocks);
    if (reader->has_launches && !reader->has_work) {
        builder_warn(
            reader->builder, WARNING_NO_KERNELS,
            "kernels were launched but none was recorded; add --kernel-trace to rocprofv3, or kernel_dispatch to "
            "ROCPROFSYS_ROCM_DOMAINS");
    }
}

const struct format perfetto_format = {.name = "perfetto", .detect = packets_detect, .read = perfetto_read};
