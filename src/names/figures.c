#include "names/figures.h"

#include "base/tokens.h"

#define FIGURE_TYPE(name, key, title, unit, blend) [FIGURE_##name] = {key, title, UNIT_##unit, BLEND_##blend},
const struct figure_type figure_types[FIGURE_COUNT] = {FIGURE_TABLE(FIGURE_TYPE)};

struct figures figures_unknown(void)
{
    struct figures figures;
    for (size_t figure = 0; figure < FIGURE_COUNT; figure++) {
        figures.of[figure] = NAN;
    }
    return figures;
}

bool figure_key_is_unlisted(const char *key)
{
    return bytes_starts_with_any(bytes_of(key), ANY_OF("figure.", FIGURE_STALL_PREFIX));
}
