#include "formats/nsight/systems/nccl.h"

#include "base/job.h"
#include "base/sort.h"
#include "base/tokens.h"
#include "names/collectives.h"
#include "wire/json.h"

/* A stage of a pipeline sends to and receives from its two neighbours at most. */
enum { MOST_CALLS_OF_A_STAGE = 4 };

/* The calls between ncclGroupStart and ncclGroupEnd, which launches them as one kernel. */
struct batch {
    uint32_t depth;
    size_t count;
    size_t send_count;
    struct detail detail;
    bool is_mixed; /* of several communicators, or several kinds of collective */
};

void nccl_calls_add(struct nccl_calls *nccl, slice_id range, struct bytes name, struct bytes payload)
{
    if (!bytes_take_prefix(&name, "nccl") || bytes_starts_with(name, ":")) {
        return;
    }
    const struct json_value fields = json_container(payload);
    const string_id communicator = builder_string(nccl->builder, json_find(fields, "NCCL communicator ID").text);
    const uint32_t size = u32_or_zero(json_integer(json_find(fields, "No. of ranks")));
    nccl->sizes.arena = nccl->arena;
    if (communicator && size) {
        map_put(&nccl->sizes, communicator, size);
    } else if (range != NO_INDEX) {
        const struct slice_input slice = builder_slice(nccl->builder, range);
        const struct nccl_call call = {
            .start = slice.start,
            .bytes = json_integer(json_find(fields, "Message size [bytes]")),
            .peer = json_integer(json_find(fields, "Peer rank")),
            .range = range,
            .track = slice.track,
            .operation = builder_string(nccl->builder, name),
            .communicator = communicator,
        };
        VECTOR_PUSH(nccl->arena, &nccl->calls, call);
    }
}

static struct detail detail_of(const struct nccl_calls *nccl, const struct nccl_call *call)
{
    const uint32_t size = map_get(&nccl->sizes, call->communicator);
    struct detail detail = {.collective = call->operation, .group = call->communicator};
    detail.group_size = size == NO_INDEX ? 0 : size;
    detail.peer = u32_or_zero(call->peer);
    /* For these, NCCL states one rank's share of the larger buffer. */
    const bool is_share = bytes_is_any(builder_bytes(nccl->builder, call->operation),
                                       ANY_OF("AllGather", "ReduceScatter", "AlltoAll", "Gather", "Scatter"));
    detail.bytes = saturating_multiply(max_i64(call->bytes, 0), is_share ? detail.group_size : 1);
    detail.known = (call->communicator ? DETAIL_UNIQUE_GROUP : 0) | (detail.group_size ? DETAIL_GROUP_SIZE : 0) |
                   (fits_u32(call->peer) ? DETAIL_PEER : 0) | (detail.bytes ? DETAIL_BYTES : 0);
    return detail;
}

static void give_detail(struct builder *builder, slice_id range, const struct detail *detail)
{
    struct slice_input slice = builder_slice(builder, range);
    slice.detail = builder_detail(builder, detail);
    builder_update_slice(builder, range, &slice);
}

static void add_to_batch(struct batch *batch, const struct detail *detail, enum collective_pattern pattern)
{
    batch->send_count += pattern_is_point_to_point(pattern);
    if (batch->count++ == 0) {
        batch->detail = *detail;
        return;
    }
    batch->is_mixed |= detail->group != batch->detail.group ||
                       (detail->collective != batch->detail.collective && batch->send_count < batch->count);
    batch->detail.bytes = saturating_add(batch->detail.bytes, detail->bytes);
}

static void close_batch(struct builder *builder, struct batch *batch, slice_id range)
{
    if (batch->send_count > 1) {
        /* Bytes that go both ways have no one size. */
        const char *operation = batch->count > MOST_CALLS_OF_A_STAGE ? "AllToAll" : "SendRecv";
        batch->detail.collective = builder_string(builder, bytes_of(operation));
        batch->detail.known &= ~(uint32_t)(DETAIL_PEER | DETAIL_BYTES);
        batch->detail.bytes = batch->detail.peer = 0;
    }
    if (batch->count > 0 && !batch->is_mixed) {
        give_detail(builder, range, &batch->detail);
    }
    *batch = (struct batch){0};
}

void nccl_calls_finish(struct nccl_calls *nccl)
{
    SORT_BY(nccl->arena, nccl->calls.items, nccl->calls.count, RISING(track), RISING(start));
    struct batch batch = {0};
    for (size_t i = 0; i < nccl->calls.count; i++) {
        job_check_every(i);
        const struct nccl_call *call = &nccl->calls.items[i];
        const struct bytes operation = builder_bytes(nccl->builder, call->operation);
        const enum collective_pattern pattern = names_collective_pattern(operation.data);
        if (i > 0 && call[-1].track != call->track) {
            batch = (struct batch){0};
        }
        if (bytes_is(operation, "GroupStart")) {
            batch.depth++;
        } else if (bytes_is(operation, "GroupEnd") && batch.depth > 1) {
            batch.depth--;
        } else if (bytes_is(operation, "GroupEnd")) {
            close_batch(nccl->builder, &batch, call->range);
        } else if (pattern != PATTERN_UNKNOWN) {
            const struct detail detail = detail_of(nccl, call);
            give_detail(nccl->builder, call->range, &detail);
            if (batch.depth > 0) {
                add_to_batch(&batch, &detail, pattern);
            }
        }
    }
    VECTOR_RELEASE(nccl->arena, &nccl->calls);
}
