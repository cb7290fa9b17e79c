/* A memory plan that a text states, where a proto has a heap simulation to replay. Private to src/hlo/. */
#ifndef KERNAV_HLO_STATED_PLAN_H
#define KERNAV_HLO_STATED_PLAN_H

#include "hlo/module.h"

/* For a buffer whose size is rounded, or is more than that of its shape. */
enum { PADDING_UNKNOWABLE = -1 };

struct stated_buffer {
    struct bytes name;     /* of its instruction, with the shape index */
    struct bytes shape;    /* as text */
    struct bytes metadata; /* as text; the module's own comes first */
    enum hlo_buffer_role role;
    int64_t size_bytes;
    int64_t padding_bytes; /* UNKNOWN to have it worked out from the shape */
    int64_t first;
    int64_t last;
};

/* Its figures are as in struct hlo_memory_plan. Start from stated_plan_empty(). */
struct stated_plan {
    int64_t space;
    struct bytes space_name;
    int64_t peak_bytes;
    int64_t peak_position; /* UNKNOWN for where most is live */
    int64_t role_bytes[BUFFER_ROLE_COUNT];
    struct hlo_failure failure;
    bytes_vector instructions; /* in program order; may be empty */
    VECTOR(struct stated_buffer) buffers;
};

struct stated_plan stated_plan_empty(int64_t space);

/* Appends it to an HloProto. */
void stated_plan_encode(struct buffer *proto, const struct stated_plan *plan);

struct hlo_memory_plan stated_plan_decode(struct arena *arena, const struct hlo_module *module, struct bytes message);

#endif
