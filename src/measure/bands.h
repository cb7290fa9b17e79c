/* What a device was doing for the program, as named stretches of its time that are called bands.
 *
 * A band runs from the first to the last of a run of kernels that belong together. Where the trace has a model, the
 * outermost bands are passes through its layers, and parts outside them; a pass holds layers, and a layer its parts.
 * Otherwise bands are the annotations, modules and named scopes that the kernels were launched in, nested as those
 * are. Collectives and copies that run on a stream of their own are left out, as they would hide the main work. */
#ifndef KERNAV_MEASURE_BANDS_H
#define KERNAV_MEASURE_BANDS_H

#include "base/vector.h"
#include "layers/layers.h"

enum { BAND_LEVELS = 8 }; /* of annotations that nest deeper, the last level has the innermost */

struct band {
    struct time_range range; /* never empty */
    uint32_t inner_count; /* of the next level's bands inside it; the first starts with it, and the last ends with it */
    string_id name;       /* in the `names` of its lane; 0 for a band of a model */
    uint16_t layer;       /* or NO_LAYER; of a pass, its first */
    uint16_t last_layer;
    uint8_t part; /* enum model_part; MODEL_PART_COUNT for a pass, a whole layer or a name */
};

typedef VECTOR(struct band) band_vector;

struct band_lane {
    bool of_model;
    const struct strings *names;
    band_vector levels[BAND_LEVELS]; /* the outermost first. A level's bands are in order, and do not overlap */
};

/* One for each device. A lane has no bands when nothing is known about its kernels. */
const struct band_lane *measure_bands(const struct trace *trace);

/* The first band that ends after `time`, or backwards the last that starts before it; or NULL. It is of the
 * innermost level there whose bands are on average wide enough to name, in cells of `cell_ns`. */
const struct band *band_beyond(const struct band_lane *lane, int64_t time, bool backwards, int64_t cell_ns);

#endif
