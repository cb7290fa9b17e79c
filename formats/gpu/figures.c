#include "formats/gpu/figures.h"

#include "formats/gpu/launch.h"

void figures_add(struct builder *builder, slice_id slice, const struct figures *figures)
{
    for (size_t figure = 0; figure < FIGURE_COUNT; figure++) {
        if (figure_types[figure].key) {
            launch_add_known_metric(builder, slice, figure_types[figure].key, figures->of[figure]);
        }
    }
}
