/* Hashes of what instructions do, blind to their names, their order and their metadata. Private to this folder. */
#ifndef KERNAV_HLO_FINGERPRINTS_H
#define KERNAV_HLO_FINGERPRINTS_H

#include "hlo/module.h"

struct fingerprint {
    uint64_t opcode;
    uint64_t shape;
    uint64_t attributes; /* with a parameter's number, a constant's value and the backend's configuration */
    uint64_t label;      /* those three, and all of the computations that it calls */
    uint64_t upstream;   /* its label, and all that it is computed from */
    uint64_t downstream; /* its label, and all that is computed from it */
    uint64_t whole;      /* both, so that it tells the instruction's place in its computation */
};

struct fingerprints {
    const struct hlo_module *module;
    struct fingerprint *instructions;
    uint64_t *computations;
};

/* HLO text and protos spell many attributes differently. With `across_forms`, the hashes cover only the attributes that
 * kernav reads from both. */
struct fingerprints fingerprints_of(struct arena *arena, const struct hlo_module *module, bool across_forms);

/* The order of the two matters. */
uint64_t fingerprint_mix(uint64_t hash, uint64_t value);

#endif
