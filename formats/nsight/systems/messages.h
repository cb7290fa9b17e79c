/* The protobuf messages inside a report of Nsight Systems, turned into records. */
#ifndef KERNAV_FORMATS_NSIGHT_SYSTEMS_MESSAGES_H
#define KERNAV_FORMATS_NSIGHT_SYSTEMS_MESSAGES_H

#include "base/vector.h"
#include "formats/nsight/systems/record.h"

struct nsys_typed_record {
    enum nsys_record_type type;
    struct nsys_record record;
};

/* Set `arena` and leave the rest zeroed. The records borrow their texts from the message. */
struct nsys_records {
    struct arena *arena;
    VECTOR(struct nsys_typed_record) list;
    bool has_unread_work; /* of the GPU, and of a kind that is not read */
};

/* Each adds to the records, and is false at damage. */
bool nsys_messages_read_target(struct nsys_records *records, struct bytes message);
bool nsys_messages_read_thread_names(struct nsys_records *records, struct bytes message);
bool nsys_messages_read_events(struct nsys_records *records, struct bytes message);

#endif
