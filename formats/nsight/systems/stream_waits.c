#include "formats/nsight/systems/stream_waits.h"

#include "base/job.h"
#include "base/map.h"
#include "base/sort.h"
#include "base/tokens.h"
#include "base/vector.h"
#include "names/calls.h"

enum { WITHOUT_RECORD = UINT8_MAX }; /* in place of the role of a call that has no synchronization record */

static const enum nsys_field kept_fields[] = {NSYS_START,   NSYS_END,    NSYS_CORRELATION, NSYS_DEVICE,
                                              NSYS_CONTEXT, NSYS_STREAM, NSYS_PROCESS};

struct candidate {
    int64_t values[COUNT_OF(kept_fields)];
    uint64_t key;
    int64_t stream; /* or UNKNOWN, as is the event */
    int64_t event;
};

struct event_record {
    uint64_t event; /* its process above its id */
    uint64_t key;
    int64_t stream;
};

struct stream_waits {
    struct builder *builder;
    struct arena *arena;
    struct map roles_by_name;
    struct map roles_by_key;
    VECTOR(struct candidate) candidates;
    VECTOR(struct event_record) records;
    size_t next;
};

struct stream_waits *stream_waits_create(struct builder *builder, struct arena *scratch)
{
    struct stream_waits *waits = ARENA_NEW(scratch, struct stream_waits);
    *waits = (struct stream_waits){builder, scratch, {.arena = scratch}, {.arena = scratch}};
    return waits;
}

void stream_waits_add_call(struct stream_waits *waits, string_id name, uint64_t key)
{
    uint32_t role = map_get(&waits->roles_by_name, name);
    if (role == NO_INDEX) {
        role = names_runtime_call_role(builder_text(waits->builder, name));
        const bool has_record = call_role_only_waits((enum call_role)role) || role == CALL_MAKES_STREAM_WAIT ||
                                bytes_find(builder_bytes(waits->builder, name), "Query");
        role = has_record ? role : WITHOUT_RECORD;
        map_put(&waits->roles_by_name, name, role);
    }
    if (role != WITHOUT_RECORD) {
        map_put(&waits->roles_by_key, key, role);
    }
}

/* The largest id stands for no stream, and for no event. */
static int64_t id_of(const struct nsys_record *record, enum nsys_field field, int64_t lowest)
{
    return record->values[field] >= lowest && record->values[field] < UINT32_MAX ? record->values[field] : UNKNOWN;
}

static uint64_t event_key(uint64_t key, int64_t event)
{
    return map_pair((uint32_t)(key >> 32), (uint32_t)event);
}

void stream_waits_add_record(struct stream_waits *waits, enum nsys_record_type type, const struct nsys_record *record,
                             uint64_t key)
{
    struct candidate candidate = {
        .key = key, .stream = id_of(record, NSYS_STREAM, 0), .event = id_of(record, NSYS_EVENT, 1)};
    if (type == NSYS_SYNCHRONIZATION) {
        for (size_t i = 0; i < COUNT_OF(kept_fields); i++) {
            candidate.values[i] = record->values[kept_fields[i]];
        }
        VECTOR_PUSH(waits->arena, &waits->candidates, candidate);
    } else if (candidate.event != UNKNOWN && candidate.stream != UNKNOWN) {
        VECTOR_PUSH(waits->arena, &waits->records,
                    (struct event_record){event_key(key, candidate.event), key, candidate.stream});
    }
}

static int compare_records(const void *a, const void *b, const void *context)
{
    (void)context;
    const struct event_record *first = a;
    const struct event_record *second = b;
    return first->event != second->event ? COMPARE_VALUES(first->event, second->event)
                                         : COMPARE_VALUES(first->key, second->key);
}

/* An event is recorded again and again. Correlation ids rise with time, and a wait is for the latest record. */
static const struct event_record *awaited_record(const struct stream_waits *waits, const struct candidate *candidate)
{
    const struct event_record wanted = {event_key(candidate->key, candidate->event), candidate->key};
    size_t end = 0;
    BISECT(end, waits->records.count, compare_records(&waits->records.items[middle], &wanted, NULL) < 0);
    return candidate->event != UNKNOWN && end > 0 && waits->records.items[end - 1].event == wanted.event
               ? &waits->records.items[end - 1]
               : NULL;
}

void stream_waits_link(struct stream_waits *waits)
{
    sort_items(waits->arena, waits->records.items, waits->records.count, sizeof(struct event_record), compare_records,
               NULL);
    for (size_t index = 0; index < waits->candidates.count; index++) {
        job_check_every(index);
        const struct candidate *candidate = &waits->candidates.items[index];
        const uint32_t role = map_get(&waits->roles_by_key, candidate->key);
        const bool of_stream = role == CALL_MAKES_STREAM_WAIT && candidate->stream != UNKNOWN;
        const struct event_record *record =
            of_stream || role == CALL_SYNCS_EVENT ? awaited_record(waits, candidate) : NULL;
        if (record) {
            builder_add_wait(waits->builder,
                             &(struct wait_input){candidate->key, record->key, true,
                                                  of_stream ? candidate->stream : UNKNOWN, record->stream});
        } else if (role == CALL_SYNCS_DEVICE || (role == CALL_SYNCS_STREAM && candidate->stream != UNKNOWN)) {
            builder_add_wait(
                waits->builder,
                &(struct wait_input){candidate->key, .stream = UNKNOWN,
                                     .awaited_stream = role == CALL_SYNCS_STREAM ? candidate->stream : UNKNOWN});
        }
    }
}

bool stream_waits_next(struct stream_waits *waits, struct nsys_record *record)
{
    while (waits->next < waits->candidates.count) {
        job_check_every(waits->next);
        const struct candidate *candidate = &waits->candidates.items[waits->next++];
        const uint32_t role = map_get(&waits->roles_by_key, candidate->key);
        /* Where the call was not traced: no other kind of record names both a stream and an event. */
        if (candidate->stream != UNKNOWN &&
            (role == CALL_MAKES_STREAM_WAIT || (role == NO_INDEX && candidate->event != UNKNOWN))) {
            nsys_record_clear(record);
            for (size_t i = 0; i < COUNT_OF(kept_fields); i++) {
                record->values[kept_fields[i]] = candidate->values[i];
            }
            return true;
        }
    }
    return false;
}
