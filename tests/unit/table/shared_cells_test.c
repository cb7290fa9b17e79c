#include "base/text.h"
#include "table/layout.h"
#include "tests/support/demo_table.h"
#include "tests/support/harness.h"

static const char *trimmed(struct arena *arena, const char *text, size_t prefix_size, int32_t width)
{
    struct buffer cell = {.arena = arena};
    buffer_append_text(&cell, text);
    layout_shorten(&cell, &(struct layout_column){.prefix_size = prefix_size}, width);
    return buffer_text(&cell);
}

static void paths_and_scopes_lose_their_start(struct arena *arena)
{
    assert_string_equal(trimmed(arena, "/home/me/model/layers.py:12", 0, 14), "…/layers.py:12");
    assert_string_equal(trimmed(arena, "jit(f)/block/dot", 0, 16), "jit(f)/block/dot");
    assert_string_equal(trimmed(arena, "jit(f)/block/dot", 0, 15), "…t(f)/block/dot");
    assert_string_equal(trimmed(arena, "nn/module.py(15): forward", 0, 13), "…15): forward");
    assert_string_equal(trimmed(arena, "模型/注意力/softmax", 0, 12), "…力/softmax");
    assert_string_equal(trimmed(arena, "jit(train_step)/block/dot", 16, 30), "…block/dot");
    assert_string_equal(trimmed(arena, "jit(train_step)/block/dot", 16, 9), "…lock/dot");
    assert_string_equal(trimmed(arena, "–", 16, 9), "–");
    static const char backward[] = "autograd::engine::evaluate_function: AddmmBackward0";
    assert_string_equal(trimmed(arena, backward, 0, 51), backward);
    assert_string_equal(trimmed(arena, backward, 0, 23), "autograd…AddmmBackward0");
    assert_string_equal(trimmed(arena, backward, 0, 22), "…AddmmBackward0");
    static const char *const no_paths[] = {"aten::native_layer_norm", "the load/store units",
                                           "read/write takes most of its time", "void f<lambda at /a/b.cu:3>()"};
    for (size_t i = 0; i < COUNT_OF(no_paths); i++) {
        assert_string_equal(trimmed(arena, no_paths[i], 0, 10), no_paths[i]);
    }
    for (int32_t width = 1; width < 20; width++) {
        assert_true(text_width(bytes_of(trimmed(arena, "模型/注意力/softmax", 0, width))) <= width);
    }
}

static void a_name_keeps_the_end_that_tells_it_apart(struct arena *arena)
{
    assert_string_equal(trimmed(arena, "dynamic-slice_bitcast_fusion.12", 0, 17), "dynamic-slice….12");
    assert_string_equal(trimmed(arena, "elementwise addcdiv f32 (unrolled)", 0, 26), "elementwise add…(unrolled)");
    assert_string_equal(trimmed(arena, "elementwise addcdiv f32 #14", 0, 15), "elementwise…#14");
    assert_string_equal(trimmed(arena, "elementwise addcdiv (unrolled)", 0, 12), "elementwise addcdiv (unrolled)");
}

static const char *caption_of(struct arena *arena, const struct demo_row *rows, size_t count, bool sorted_by_category)
{
    const struct table table = demo_table_of(rows, count);
    uint32_t *all = ARENA_ARRAY(arena, uint32_t, count);
    for (uint32_t row = 0; row < count; row++) {
        all[row] = row;
    }
    const struct layout_request request = {
        .table = &table,
        .row_count = min_size(count, 30),
        .width = 200,
        .kept = sorted_by_category ? &table.columns[table_find_column(&table, BYTES("category"))] : NULL,
        .shared = shared_cells_find(arena, &table, all, count)};
    const char *caption = layout_table(arena, &request).caption;
    return caption ? caption : "";
}

static void only_what_holds_for_every_row_goes_to_the_caption(struct arena *arena)
{
    enum { COUNT = 5000 };
    struct demo_row *rows = ARENA_ARRAY(arena, struct demo_row, COUNT);
    for (int row = 0; row < COUNT; row++) {
        rows[row] = (struct demo_row){.name = arena_format(arena, "jit(train_step)/layer_%d/dot", row),
                                      .total = 7,
                                      .category = "gemm",
                                      .never = UNKNOWN};
    }
    assert_string_equal(caption_of(arena, rows, COUNT, false),
                        "In every row: Category = gemm · Name starts with jit(train_step)/");
    assert_string_equal(caption_of(arena, rows, COUNT, true), "Name starts with jit(train_step)/");
    assert_string_equal(caption_of(arena, rows, 2, false), "");
    rows[3333].category = NULL;
    assert_string_equal(caption_of(arena, rows, COUNT, false), "Name starts with jit(train_step)/");
    rows[4444].name = "jit(train_step)/";
    assert_string_equal(caption_of(arena, rows, COUNT, false), "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(paths_and_scopes_lose_their_start),
        TEST(a_name_keeps_the_end_that_tells_it_apart),
        TEST(only_what_holds_for_every_row_goes_to_the_caption),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
