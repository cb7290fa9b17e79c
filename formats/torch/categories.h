/* What PyTorch's profiler means by its categories and names, in JSON and in Perfetto's format alike. */
#ifndef KERNAV_FORMATS_TORCH_CATEGORIES_H
#define KERNAV_FORMATS_TORCH_CATEGORIES_H

#include "formats/common/keywords.h"
#include "store/model.h"

enum category_trait {
    CATEGORY_PROVES_KINETO = 1,
    CATEGORY_ON_GPU = 2,
    CATEGORY_ON_MTIA = 4,
    CATEGORY_HAS_COUNTERS = 8,   /* its arguments are hardware counters */
    CATEGORY_REPEATS_LINKS = 16, /* its flows say what correlations say already */
};

struct category {
    const char *name;
    enum slice_kind kind;
    uint32_t traits;
    uint32_t slice_flags;
};

void categories_index(struct keywords *index);

/* Never NULL: an unknown category has no name, and plain slices. */
const struct category *categories_find(const struct keywords *index, struct bytes name);

/* Corrects a slice's meaning where its name says more than its category. It may shorten the name, and it sets `step`
 * for KIND_STEP. */
enum slice_kind categories_refine(const struct category *category, struct bytes *name, int64_t *step);

#endif
