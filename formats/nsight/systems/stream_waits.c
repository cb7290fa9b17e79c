#include "formats/nsight/systems/stream_waits.h"

#include "base/job.h"
#include "base/map.h"
#include "base/tokens.h"
#include "base/vector.h"

enum call_role { CALL_OTHER, CALL_WAITS_ON_HOST, CALL_MAKES_STREAM_WAIT };

static const enum nsys_field kept_fields[] = {NSYS_START,   NSYS_END,    NSYS_CORRELATION, NSYS_DEVICE,
                                              NSYS_CONTEXT, NSYS_STREAM, NSYS_PROCESS};

struct candidate {
    int64_t values[COUNT_OF(kept_fields)];
    uint64_t key;
    bool has_event;
};

struct stream_waits {
    const struct builder *builder;
    struct arena *arena;
    struct map roles_by_name;
    struct map roles_by_key;
    VECTOR(struct candidate) candidates;
    size_t next;
};

struct stream_waits *stream_waits_create(const struct builder *builder, struct arena *scratch)
{
    struct stream_waits *waits = ARENA_NEW(scratch, struct stream_waits);
    *waits = (struct stream_waits){builder, scratch, {.arena = scratch}, {.arena = scratch}};
    return waits;
}

void stream_waits_add_call(struct stream_waits *waits, string_id name, uint64_t key)
{
    uint32_t role = map_get(&waits->roles_by_name, name);
    if (role == NO_INDEX) {
        const struct bytes text = builder_bytes(waits->builder, name);
        role = bytes_find(text, "StreamWaitEvent")                     ? CALL_MAKES_STREAM_WAIT
               : bytes_holds_any(text, ANY_OF("Synchronize", "Query")) ? CALL_WAITS_ON_HOST
                                                                       : CALL_OTHER;
        map_put(&waits->roles_by_name, name, role);
    }
    if (role != CALL_OTHER) {
        map_put(&waits->roles_by_key, key, role);
    }
}

void stream_waits_add_record(struct stream_waits *waits, const struct nsys_record *record, uint64_t key)
{
    /* The largest id stands for no stream, and for no event. */
    if (record->values[NSYS_STREAM] == UINT32_MAX) {
        return;
    }
    const int64_t event = record->values[NSYS_EVENT];
    struct candidate candidate = {.key = key, .has_event = event > 0 && event != UINT32_MAX};
    for (size_t i = 0; i < COUNT_OF(kept_fields); i++) {
        candidate.values[i] = record->values[kept_fields[i]];
    }
    VECTOR_PUSH(waits->arena, &waits->candidates, candidate);
}

bool stream_waits_next(struct stream_waits *waits, struct nsys_record *record)
{
    while (waits->next < waits->candidates.count) {
        job_check_every(waits->next);
        const struct candidate *candidate = &waits->candidates.items[waits->next++];
        const uint32_t role = map_get(&waits->roles_by_key, candidate->key);
        /* Where the call was not traced: no other kind of record names both a stream and an event. */
        if (role == CALL_MAKES_STREAM_WAIT || (role == NO_INDEX && candidate->has_event)) {
            nsys_record_clear(record);
            for (size_t i = 0; i < COUNT_OF(kept_fields); i++) {
                record->values[kept_fields[i]] = candidate->values[i];
            }
            return true;
        }
    }
    return false;
}
