/* The sampled instructions of a launch, traced to source lines through the GPU code that a report holds. */
#ifndef KERNAV_FORMATS_NSIGHT_COMPUTE_SAMPLES_H
#define KERNAV_FORMATS_NSIGHT_COMPUTE_SAMPLES_H

#include "base/vector.h"
#include "formats/format.h"

struct ncu_sample {
    uint64_t address;
    int64_t count;
};

typedef VECTOR(struct ncu_sample) ncu_samples;

struct ncu_sources;

struct ncu_sources *ncu_sources_create(const struct reading *reading);

/* Tells where in the file a source's message lies. Add them all before the first samples are written. */
void ncu_sources_add(struct ncu_sources *sources, int64_t offset, size_t size);

/* Appends the value of ARG_SAMPLES, and sorts the samples. `reference` names the launch's sources. Where those are
 * damaged there is a warning, and the samples have no lines. */
void ncu_samples_write(struct ncu_sources *sources, uint64_t reference, ncu_samples *samples, struct buffer *text);

#endif
