/* The timeline's rows, cursor and cells, on a grid in memory. */
#include "base/text.h"
#include "tests/support/harness.h"
#include "tests/support/sketch.h"
#include "views/timeline/draw.h"

enum { WIDTH = 40 };

/* 4000 ns, so that a cell is 100 ns. */
static struct panel *open_panel(struct arena *arena, const char *filter)
{
    struct sketch sketch = sketch_start(arena);
    for (int64_t depth = 0; depth < 6; depth++) {
        sketch_host(&sketch, KIND_FUNCTION, arena_format(arena, "model.py(%d): f%d", (int)depth, (int)depth), depth,
                    3999 - 2 * depth);
    }
    sketch_host(&sketch, KIND_FRAMEWORK_OP, "aten::linear", 100, 800);
    sketch_launch(&sketch, "alpha", 200, 1000, 1000);
    sketch_launch(&sketch, "tiny", 300, 2510, 1);
    sketch_launch(&sketch, "omega", 400, 3000, 800);
    const struct trace *trace = sketch_finish(&sketch);
    struct panel *panel = ARENA_NEW(arena, struct panel);
    panel_start(panel, arena, trace);
    axis_set_width(&panel->axis, WIDTH);
    panel->scope = scope_create(arena, trace, filter ? filter_parse(arena, filter, NULL) : NULL, RANGE_ALL);
    panel->passing = survey_filter(arena, panel->scope);
    return panel;
}

static const char *cells_of(struct arena *arena, const struct panel *panel, size_t row)
{
    struct grid grid = {0};
    timeline_draw_cells(panel, panel->layout.rows.items[row], grid_reset(arena, &grid, WIDTH, 1), NO_INDEX, NULL);
    struct buffer text = {.arena = arena};
    for (size_t x = 0; x < WIDTH; x++) {
        char utf8[TEXT_UTF8_MAX];
        buffer_append(&text, (struct bytes){utf8, text_encode(grid.cells[x].character, utf8)});
    }
    return buffer_text(&text);
}

static const char *chosen(const struct panel *panel)
{
    return panel->slice == NO_INDEX ? "nothing" : trace_text(panel->trace, slice_name(panel->trace, panel->slice));
}

static void no_work_vanishes_and_idle_time_is_empty(struct arena *arena)
{
    const struct panel *panel = open_panel(arena, NULL);
    assert_string_equal(cells_of(arena, panel, 0), "          ██████████     ▁    ████████  ");
    assert_string_equal(cells_of(arena, panel, 1), "          ▏alpha ───     ░    ▏omega ─  ");
    assert_string_equal(cells_of(arena, panel, 3), " ▏linear                                ");
}

static void a_filter_dims_and_the_cursor_skips(struct arena *arena)
{
    struct panel *panel = open_panel(arena, "!tiny");
    assert_string_equal(cells_of(arena, panel, 1), "          ▏alpha ───     ·    ▏omega ─  ");
    assert_string_equal(chosen(panel), "alpha");
    assert_true(panel_step(panel, FORWARD));
    assert_string_equal(chosen(panel), "omega");
    assert_false(panel_step(panel, FORWARD));
}

static void a_deep_stack_starts_folded_to_its_innermost_call(struct arena *arena)
{
    struct panel *panel = open_panel(arena, NULL);
    assert_int_equal(panel->layout.rows.count, 6);
    assert_contains(cells_of(arena, panel, 5), "model.py(5): f5");
    panel_select_slice(panel, sketch_find(panel->trace, "model.py(2): f2"), false);
    assert_int_equal(panel->layout.rows.count, 11);
    assert_int_equal(panel->row, 7);
}

static void pinned_tracks_come_first_and_hidden_ones_go(struct arena *arena)
{
    struct panel *panel = open_panel(arena, NULL);
    const struct timeline_row ops = panel->layout.rows.items[3];
    *layout_state_of(&panel->layout, ops) |= PART_PINNED;
    *layout_state_of(&panel->layout, panel->layout.rows.items[1]) |= PART_HIDDEN;
    layout_update(&panel->layout);
    assert_int_equal(layout_find(&panel->layout, ops), 0);
    assert_int_equal(panel->layout.rows.count, 4);
    layout_show_hidden(&panel->layout);
    assert_int_equal(panel->layout.rows.count, 5);
}

static void lanes_that_are_empty_in_the_window_give_way(struct arena *arena)
{
    struct panel *panel = open_panel(arena, NULL);
    assert_int_equal(layout_set_window(&panel->layout, (struct time_range){1000, 2000}, 5), 4);
    assert_int_equal(panel->layout.rows.count, 5);
    assert_int_equal(layout_reveal(&panel->layout, sketch_find(panel->trace, "cudaLaunchKernel")), 4);
    assert_int_equal(panel->layout.rows.count, 6);
}

static void going_to_a_slice_zooms_until_it_can_be_read(struct arena *arena)
{
    struct panel *panel = open_panel(arena, NULL);
    panel_go_to(panel, place_of_slice(panel->trace, sketch_find(panel->trace, "tiny")));
    assert_string_equal(chosen(panel), "tiny");
    axis_fit(&panel->axis, panel_cursor_range(panel));
    assert_contains(cells_of(arena, panel, 1), "▏tiny ─");
}

static void search_goes_by_time_across_tracks_and_wraps(struct arena *arena)
{
    const struct panel *panel = open_panel(arena, NULL);
    size_t count;
    const struct lane_marks marks =
        survey_matches(arena, panel->scope, pattern_compile(arena, BYTES("linear|omega")), &count);
    assert_int_equal(count, 2);
    assert_int_equal(survey_next_marked(marks, 101, 0, false), sketch_find(panel->trace, "omega"));
    assert_int_equal(survey_next_marked(marks, 3001, 0, false), sketch_find(panel->trace, "aten::linear"));
    assert_int_equal(survey_next_marked(marks, 50, 0, true), sketch_find(panel->trace, "omega"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(no_work_vanishes_and_idle_time_is_empty),          TEST(a_filter_dims_and_the_cursor_skips),
        TEST(a_deep_stack_starts_folded_to_its_innermost_call), TEST(pinned_tracks_come_first_and_hidden_ones_go),
        TEST(lanes_that_are_empty_in_the_window_give_way),      TEST(going_to_a_slice_zooms_until_it_can_be_read),
        TEST(search_goes_by_time_across_tracks_and_wraps),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
