#include "formats/perfetto/reader.h"

#include "base/job.h"
#include "formats/gpu/launch.h"

void perfetto_tie(struct perfetto *reader, enum tie_type type, uint64_t id)
{
    VECTOR_PUSH(reader->arena, &reader->ties, (struct tie){id, type});
}

/* Flows, correlations and render stages count their ids apart. */
static uint64_t launch_key(struct tie tie)
{
    return map_mix(tie.type > TIE_FLOW_ENDS ? tie.type : 0, tie.id);
}

static void add_flow_point(struct perfetto *reader, struct tie tie, struct flow_end end)
{
    const enum chain_role role = tie.type == TIE_FLOW_STARTS ? CHAIN_STARTS
                                 : tie.type == TIE_FLOW      ? CHAIN_CONTINUES
                                                             : CHAIN_ENDS;
    VECTOR_PUSH(reader->arena, &reader->flows, (struct chain_point){tie.id, end, role});
}

/* Between a call and device work a tie is a launch. Work has one launch, so only its first tie is taken for that. */
static void link_slice(struct perfetto *reader, const struct entry *entry, const struct tie *ties,
                       const struct flow_end *end)
{
    for (size_t i = 0; i < entry->tie_count; i++) {
        if (entry->kind == KIND_RUNTIME_CALL || (ties[i].type == TIE_STAGE && !entry->on_device)) {
            builder_link_source(reader->builder, LINK_LAUNCH, launch_key(ties[i]), end->slice);
            if (launch_call_counts_items(builder_bytes(reader->builder, entry->name))) {
                map_put(&reader->item_launches, launch_key(ties[i]), 0);
            }
        } else if (i == 0 && kind_is_gpu_work(entry->kind)) {
            builder_link_target(reader->builder, LINK_LAUNCH, launch_key(ties[i]), end->slice);
            if (entry->has_grid_of_call) {
                VECTOR_PUSH(reader->arena, &reader->kernels_with_grid_of_call,
                            (struct launched_kernel){launch_key(ties[i]), end->slice});
            }
        } else if (ties[i].type <= TIE_FLOW_ENDS) {
            add_flow_point(reader, ties[i], *end);
        }
    }
}

static slice_id add_slice(struct perfetto *reader, const struct entry *entry, const struct tie *ties, int64_t time)
{
    if (entry->duration != UNKNOWN && entry->duration < 0) {
        builder_warn(reader->builder, WARNING_BAD_DURATION, "an event ends before it starts and is left out: %.60s",
                     builder_text(reader->builder, entry->name));
        return NO_INDEX;
    }
    const struct slice_input input = {
        .track = entry->on_device ? perfetto_tracks_on_device(reader->tracks, entry->track, entry->device)
                                  : perfetto_tracks_on_host(reader->tracks, entry->track, entry->name),
        .name = entry->name,
        .start = time,
        .duration = entry->duration,
        .kind = entry->kind,
        .flags = entry->flags,
        .detail = entry->detail,
        .args = entry->args,
    };
    reader->has_work = reader->has_work || entry->kind == KIND_KERNEL;
    const slice_id slice = builder_add_slice(reader->builder, &input);
    if (slice != NO_INDEX) {
        link_slice(reader, entry, ties, &(struct flow_end){slice, NO_INDEX, time, false});
    }
    return slice;
}

static void add_mark(struct perfetto *reader, const struct entry *entry, int64_t time, uint32_t item)
{
    pairing_add(&reader->pairing, time,
                (struct pairing_mark){entry->track & INT32_MAX, entry->type == ENTRY_BEGIN, .item = item});
}

static void emit(struct perfetto *reader, const struct entry *entry, const struct tie *ties, int64_t time)
{
    /* Timestamps are unsigned. A begin that is left out still takes its end. */
    if (time < 0) {
        builder_warn(reader->builder, entry->on_device ? WARNING_MISSING_TIME : WARNING_BAD_TIME,
                     "an event or a sample has a time that has wrapped, and is left out");
        if (entry->type == ENTRY_BEGIN) {
            add_mark(reader, entry, time, NO_INDEX);
        }
        return;
    }
    switch (entry->type) {
    case ENTRY_BEGIN: {
        /* One that is whole already still takes an end. */
        const slice_id slice = add_slice(reader, entry, ties, time);
        add_mark(reader, entry, time, entry->duration == UNKNOWN ? slice : NO_INDEX);
        break;
    }
    case ENTRY_END:
        add_mark(reader, entry, time, entry->args);
        break;
    case ENTRY_WHOLE:
        add_slice(reader, entry, ties, time);
        break;
    case ENTRY_SAMPLE:
        perfetto_tracks_add_sample(reader->tracks, entry->track, entry->device, time, entry->value);
        break;
    default:
        link_slice(reader, entry, ties,
                   &(struct flow_end){NO_INDEX, perfetto_tracks_on_host(reader->tracks, entry->track, 0), time, false});
        break;
    }
}

void perfetto_submit(struct perfetto *reader, struct entry *entry)
{
    entry->tie_count = (uint32_t)reader->ties.count;
    reader->ties.count = 0;
    if (entry->moment.time == UNKNOWN) {
        builder_warn(reader->builder, WARNING_BAD_TIME, "an event has no time and is left out");
    } else if (perfetto_tracks_admit(reader->tracks, entry->track, clocks_is_final(reader->clocks, entry->moment))) {
        emit(reader, entry, reader->ties.items, entry->moment.time);
    } else {
        VECTOR_PUSH(reader->arena, &reader->waiting, *entry);
        for (size_t i = 0; i < entry->tie_count; i++) {
            VECTOR_PUSH(reader->arena, &reader->waiting_ties, reader->ties.items[i]);
        }
    }
}

void perfetto_submit_sample(struct perfetto *reader, struct moment moment, uint32_t track, int64_t device, double value)
{
    reader->ties.count = 0;
    perfetto_submit(
        reader,
        &(struct entry){.type = ENTRY_SAMPLE, .moment = moment, .track = track, .device = device, .value = value});
}

static void count_grids_in_blocks(struct perfetto *reader)
{
    for (size_t i = 0; i < reader->kernels_with_grid_of_call.count; i++) {
        job_check_every(i);
        const struct launched_kernel kernel = reader->kernels_with_grid_of_call.items[i];
        if (map_get(&reader->item_launches, kernel.key) != NO_INDEX) {
            launch_count_slice_blocks(reader->builder, kernel.slice);
        }
    }
}

void perfetto_finish_entries(struct perfetto *reader)
{
    size_t next_tie = 0;
    for (size_t i = 0; i < reader->waiting.count; i++) {
        job_check_every(i);
        const struct entry *entry = &reader->waiting.items[i];
        const struct tie *ties = entry->tie_count ? &reader->waiting_ties.items[next_tie] : NULL;
        emit(reader, entry, ties, clocks_convert(reader->clocks, entry->moment));
        next_tie += entry->tie_count;
    }
    VECTOR_RELEASE(reader->arena, &reader->waiting);
    VECTOR_RELEASE(reader->arena, &reader->waiting_ties);
    count_grids_in_blocks(reader);
    pairing_finish(&reader->pairing, reader->builder);
    chains_finish(reader->arena, &reader->flows, reader->builder);
}
