/* Reads the lines of one plane, and their events, into the profile. */
#ifndef KERNAV_FORMATS_XLA_XPLANE_LINES_H
#define KERNAV_FORMATS_XLA_XPLANE_LINES_H

#include "formats/xla/xplane/dictionary.h"
#include "formats/xla/xplane/planes.h"

/* The dictionary has all names of the plane, and `decoder` shows arguments through it. */
void xplane_read_lines(struct xspace *space, struct region plane, struct dictionary *dictionary, uint32_t decoder);

#endif
