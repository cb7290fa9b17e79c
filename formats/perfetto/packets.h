/* The framing of a Perfetto trace: a run of packets, some of which hold compressed runs of packets. */
#ifndef KERNAV_FORMATS_PERFETTO_PACKETS_H
#define KERNAV_FORMATS_PERFETTO_PACKETS_H

#include "formats/format.h"
#include "formats/perfetto/decoded.h"

struct packet_visitor {
    void (*visit)(void *context, const struct packet *packet);
    void *context;
};

enum format_match packets_detect(struct bytes head);

/* Packets are decoded ahead on spare threads, and visited in order on this one. It stops with a warning at a cut or at
 * damage. */
void packets_read(const struct reading *reading, const struct packet_visitor *visitor);

/* The same for the value of a packet's compressed field. */
void packets_read_compressed(const struct reading *reading, struct bytes compressed,
                             const struct packet_visitor *visitor);

#endif
