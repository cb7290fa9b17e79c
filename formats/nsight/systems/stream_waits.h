/* Tells the builder what each synchronization record waits for, and finds the records in which a stream waits for an
 * event. The other records only repeat the host's own waits.
 *
 * A record's type cannot tell the two apart, because the type numbers change between versions and one number stands for
 * two kinds. So a record is classified by the name of its API call, which has the same key and may come later in the
 * file. */
#ifndef KERNAV_FORMATS_NSIGHT_SYSTEMS_STREAM_WAITS_H
#define KERNAV_FORMATS_NSIGHT_SYSTEMS_STREAM_WAITS_H

#include "formats/nsight/systems/record.h"
#include "store/builder.h"

struct stream_waits;

struct stream_waits *stream_waits_create(struct builder *builder, struct arena *scratch);
void stream_waits_add_call(struct stream_waits *waits, string_id name, uint64_t key);

/* A synchronization, or the recording of an event. The key holds a process above a correlation id, as map_pair does. */
void stream_waits_add_record(struct stream_waits *waits, enum nsys_record_type type, const struct nsys_record *record,
                             uint64_t key);

/* After the last call and record, adds the waits to the builder. */
void stream_waits_link(struct stream_waits *waits);

/* After the last call and record, gives the next stream wait. It is false when none is left. */
bool stream_waits_next(struct stream_waits *waits, struct nsys_record *record);

#endif
