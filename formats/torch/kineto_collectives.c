/* What PyTorch records about a collective: its operation, its size, and who takes part. */
#include "formats/torch/kineto.h"

#include "base/job.h"
#include "base/tokens.h"

#include <inttypes.h>

/* 0 for a type that is not known. */
static int64_t element_bytes(struct bytes type)
{
    static const struct {
        const char *type;
        int64_t bytes;
    } sizes[] = {
        {"Byte", 1}, {"Char", 1},     {"Bool", 1},   {"Short", 2},        {"UInt16", 2},
        {"Half", 2}, {"BFloat16", 2}, {"Int", 4},    {"UInt32", 4},       {"Float", 4},
        {"Long", 8}, {"UInt64", 8},   {"Double", 8}, {"ComplexFloat", 8}, {"ComplexDouble", 16},
    };
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        if (bytes_is(type, sizes[i].type)) {
            return sizes[i].bytes;
        }
    }
    return bytes_starts_with(type, "Float8_");
}

static string_id stored_text(struct kineto *kineto, struct json_value value)
{
    return builder_string(kineto->builder, json_text(value, &kineto->text));
}

/* "[0, 1, 2, 5]" becomes "0-2,5". It is an array or a string, in which "..." stands for the rest of a long list. */
static string_id stored_members(struct kineto *kineto, struct json_value list)
{
    struct bytes rest = bytes_trim(list.text);
    if (!bytes_take_prefix(&rest, "[") || !bytes_take_suffix(&rest, "]")) {
        return 0;
    }
    struct buffer *text = &kineto->text;
    text->size = 0;
    size_t run_end = 0; /* where the first number of the current run ends in the text */
    for (int64_t previous = UNKNOWN; bytes_trim(rest).size > 0;) {
        const int64_t rank = bytes_first_number(bytes_take_until(&rest, ','));
        if (rank != UNKNOWN && rank - 1 == previous) {
            text->size = run_end;
            buffer_format(text, "-%" PRId64, rank);
        } else {
            buffer_append_text(text, text->size ? "," : "");
            buffer_append_text(text, rank == UNKNOWN ? "..." : format_integer(rank, UNIT_ID).text);
            run_end = text->size;
        }
        previous = rank;
    }
    return builder_string(kineto->builder, buffer_bytes(text));
}

void kineto_take_collective(struct kineto *kineto, struct detail *detail)
{
    if (!kineto->arguments[ARGUMENT_COLLECTIVE]) {
        return;
    }
    detail->collective = stored_text(kineto, kineto_value(kineto, ARGUMENT_COLLECTIVE));
    detail->group = stored_text(kineto, kineto_value(kineto, ARGUMENT_GROUP));
    detail->members = stored_members(kineto, kineto_value(kineto, ARGUMENT_GROUP_RANKS));
    detail->group_size = u32_or_zero(kineto_integer(kineto, ARGUMENT_GROUP_SIZE));
    detail->known |= detail->group_size ? DETAIL_GROUP_SIZE : 0;
    const int64_t sequence = kineto_integer(kineto, ARGUMENT_SEQUENCE);
    if (sequence >= 0) {
        detail->sequence = sequence;
        detail->known |= DETAIL_SEQUENCE;
    }
    const int64_t peer = kineto_integer(kineto, ARGUMENT_PEER);
    if (fits_u32(peer)) {
        detail->peer = (uint32_t)peer;
        detail->known |= DETAIL_PEER;
    }
    const int64_t elements =
        max_i64(kineto_integer(kineto, ARGUMENT_ELEMENTS_IN), kineto_integer(kineto, ARGUMENT_ELEMENTS_OUT));
    const int64_t size = element_bytes(kineto_value(kineto, ARGUMENT_ELEMENT_TYPE).text);
    if (elements >= 0 && size > 0) {
        detail->bytes = saturating_multiply(elements, size);
        detail->known |= DETAIL_BYTES;
    }
}

void kineto_take_groups(struct kineto *kineto, struct json_value distributed_info)
{
    struct json_member group;
    for (struct json_cursor cursor = json_walk(json_find(distributed_info, "pg_config"));
         json_walk_next(&cursor, &group);) {
        const string_id name = stored_text(kineto, json_find(group.value, "pg_name"));
        const string_id members = stored_members(kineto, json_find(group.value, "ranks"));
        if (name && members) {
            map_put(&kineto->group_members, name, members);
        }
    }
}

void kineto_finish_groups(struct kineto *kineto)
{
    for (size_t i = 0; i < kineto->collectives.count; i++) {
        job_check_every(i);
        struct slice_input input = builder_slice(kineto->builder, kineto->collectives.items[i]);
        struct detail detail = *builder_get_detail(kineto->builder, input.detail);
        const string_id members = map_get(&kineto->group_members, detail.group);
        if (!detail.members && members != NO_INDEX) {
            detail.members = members;
            input.detail = builder_detail(kineto->builder, &detail);
            builder_update_slice(kineto->builder, kineto->collectives.items[i], &input);
        }
    }
}
