/* The bands of layers, parts and annotations on a device. */
#include "measure/bands.h"
#include "tests/support/harness.h"
#include "tests/support/inspect.h"
#include "tests/support/model_text.h"
#include "tests/support/reports.h"
#include "tests/support/sketch.h"

#include <inttypes.h>

/* The bands that show at a zoom. Those of annotations come with their times. */
static const char *bands_of(struct arena *arena, const struct trace *trace, int64_t cell_ns)
{
    const struct band_lane *lane = &measure_bands(trace)[0];
    struct buffer text = {.arena = arena};
    for (const struct band *band = band_beyond(lane, INT64_MIN, false, cell_ns); band;
         band = band_beyond(lane, band->range.end, false, cell_ns)) {
        assert_ptr_equal(band_beyond(lane, band->range.end, true, cell_ns), band);
        buffer_append_text(&text, text.size ? " " : "");
        if (band->name) {
            buffer_format(&text, "%s:%" PRId64 "-%" PRId64, strings_text(lane->names, band->name), band->range.start,
                          band->range.end);
        } else if (band->part == MODEL_PART_COUNT) {
            buffer_format(&text, "%u-%u", band->layer, band->last_layer);
        } else {
            buffer_format(&text, "%s%s", band->layer == NO_LAYER ? "" : arena_format(arena, "%u", band->layer),
                          model_part_name((enum model_part)band->part));
        }
    }
    return buffer_text(&text);
}

static void a_model_shows_passes_and_then_parts(struct arena *arena)
{
    const struct trace *trace =
        inspect_bytes(arena, model_text(arena, "embed 2*[ norm gemm attn gemm norm gemm gelu gemm ] norm gemm argmax",
                                        (struct model_setup){0}));
    assert_string_equal(bands_of(arena, trace, INT64_MAX), "embedding 0-1 norm head");
    assert_string_equal(bands_of(arena, trace, 0),
                        "embedding 0norm 0attention 0norm 0mlp 1norm 1attention 1norm 1mlp norm head");
}

static void a_collective_on_its_own_stream_does_not_cut_the_backward_pass(struct arena *arena)
{
    assert_contains(bands_of(arena, reports_open(arena, "samples/gpu/synthetic-eager.json.gz"), INT64_MAX),
                    "optimizer embedding 0-7 head 7-0 embedding optimizer");
}

static void annotations_lie_where_their_kernels_ran(struct arena *arena)
{
    struct sketch sketch = sketch_start(arena);
    sketch_host(&sketch, KIND_ANNOTATION, "train", 0, 100);
    sketch_host(&sketch, KIND_ANNOTATION, "solve", 10, 20);
    sketch_launch(&sketch, "alpha", 12, 1000, 100);
    sketch_launch(&sketch, "beta", 14, 1150, 50);
    sketch_launch(&sketch, "gamma", 40, 1190, 110);
    sketch_host(&sketch, KIND_ANNOTATION, "descend", 50, 40);
    sketch_launch(&sketch, "delta", 200, 2000, 100);
    sketch.thread = 2;
    sketch_host(&sketch, KIND_FRAMEWORK_OP, "MulBackward0", 60, 10);
    sketch_launch(&sketch, "epsilon", 62, 1400, 100);
    sketch.thread = 3; /* an unrelated thread has no part in the first one's annotations */
    sketch_launch(&sketch, "zeta", 80, 1600, 100);
    const struct trace *trace = sketch_finish(&sketch);
    assert_string_equal(bands_of(arena, trace, 100), "train:1000-1500");
    assert_string_equal(bands_of(arena, trace, 1), "solve:1000-1200 train:1200-1300 descend:1400-1500");
}

static void a_deep_scope_keeps_its_innermost_name(struct arena *arena)
{
    struct sketch sketch = sketch_start(arena);
    sketch.detail.scope = sketch_string(&sketch, "a/b/c/d/e/f/g/h/i/j/forces/dot");
    sketch_device(&sketch, KIND_KERNEL, "alpha", 0, 100);
    const struct trace *trace = sketch_finish(&sketch);
    assert_string_equal(bands_of(arena, trace, 1), "forces:0-100");
    assert_string_equal(bands_of(arena, trace, 100), "a:0-100");
}

static void kernels_alone_have_no_bands(struct arena *arena)
{
    struct sketch sketch = sketch_start(arena);
    sketch_launch(&sketch, "alpha", 0, 10, 100);
    assert_string_equal(bands_of(arena, sketch_finish(&sketch), 1), "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_model_shows_passes_and_then_parts),
        TEST(a_collective_on_its_own_stream_does_not_cut_the_backward_pass),
        TEST(annotations_lie_where_their_kernels_ran),
        TEST(a_deep_scope_keeps_its_innermost_name),
        TEST(kernels_alone_have_no_bands),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
