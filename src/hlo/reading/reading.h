/* Readers of what XLA writes as text. Each gives an HloProto, so that hlo_parse and all that follows it serve both
 * forms. What a proto has no place for goes into the fields that schema.h marks as kernav's own. */
#ifndef KERNAV_HLO_READING_READING_H
#define KERNAV_HLO_READING_READING_H

#include "base/vector.h"
#include "wire/source.h"

struct hlo_protos {
    VECTOR(struct bytes) protos;
    struct arena *arena; /* holds them, and is a child of the one that the reader was given */
};

/* Each looks at the first bytes of a file. */
bool hlo_looks_like_module(struct bytes head);
bool hlo_looks_like_plan(struct bytes head);
bool hlo_looks_like_failure(struct bytes head);

/* Every module of the text that has a whole instruction. What is cut or unreadable is left out: see hlo_outline_of. */
struct hlo_protos hlo_read_modules(struct arena *arena, struct bytes text);

/* The same for a source. A text that starts as XLA writes it is held only a part at a time. */
struct hlo_protos hlo_stream_modules(struct arena *arena, struct source *source);

/* Appends the plans of a buffer assignment, or of a memory usage report, to a proto. The text may go on with the
 * assignment's values and live ranges. False when it holds no allocation. */
bool hlo_read_plans(struct buffer *proto, struct bytes text);

/* A program without instructions for each distinct out-of-memory failure of a log, the last failure first. */
struct hlo_protos hlo_read_failures(struct arena *arena, struct source *log);

/* Appends what gives a proto without a module its name. */
void hlo_append_name(struct buffer *proto, struct bytes name);

#endif
