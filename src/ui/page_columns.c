#include "ui/page_columns.h"

enum { NARROWEST_COLUMN = 72, GUTTER = 2 };

/* Sections that stay together: one with a title, and what follows it without one. */
struct block {
    size_t first;
    size_t end;
    struct section_size size;
    enum section_column column;
};

typedef VECTOR(struct block) block_vector;

static bool starts_a_block(const struct section *section)
{
    if (section->nested) {
        return false;
    }
    if (section->kind == SECTION_CHART) {
        const struct chart *chart = section->part->chart;
        return chart->title && !chart->compact && chart->kind != CHART_SHARES;
    }
    return section->kind == SECTION_TABLE || section->kind == SECTION_HEADING ||
           (section->kind == SECTION_TEXT && section->part->title);
}

static block_vector find_blocks(const struct page *page, const struct section_size *sizes)
{
    block_vector blocks = {0};
    for (size_t i = 0; i < page->sections.count; i++) {
        const bool starts = starts_a_block(&page->sections.items[i]);
        if (starts || i == 0) {
            /* What opens the page is about all of it. */
            VECTOR_PUSH(page->sheet_arena, &blocks, (struct block){.first = i, .size.width = starts ? 0 : page->width});
        }
        struct block *block = &VECTOR_LAST(&blocks);
        block->end = i + 1;
        block->size.width = (int32_t)max_i64(block->size.width, sizes[i].width);
        block->size.height += sizes[i].height + 1;
    }
    return blocks;
}

/* Places the blocks with the left column this wide, and returns the height of them all. */
static int64_t place_blocks(block_vector blocks, int32_t left_width, int32_t right_width)
{
    int64_t height = 0;
    for (size_t first = 0, end = 0; first < blocks.count; first = end) {
        int64_t left = 0;
        int64_t right = 0;
        for (; end < blocks.count; end++) {
            struct block *block = &blocks.items[end];
            const bool fits_left = block->size.width <= left_width;
            const bool fits_right = block->size.width <= right_width && end > first;
            if (!fits_left && !fits_right) {
                break;
            }
            block->column = fits_left && (!fits_right || left <= right) ? LEFT_COLUMN : RIGHT_COLUMN;
            *(block->column == LEFT_COLUMN ? &left : &right) += block->size.height;
        }
        if (end == first) {
            left = blocks.items[end++].size.height;
        }
        for (size_t i = first; right == 0 && i < end; i++) {
            blocks.items[i].column = BOTH_COLUMNS;
        }
        height += max_i64(left, right);
    }
    return height;
}

/* The width of the left column that makes the page shortest; of several, the one nearest to a half. */
static int32_t best_left_width(block_vector blocks, int32_t room)
{
    int32_t best = room / 2;
    int64_t least = INT64_MAX;
    for (int32_t offset = 0; room / 2 - offset >= NARROWEST_COLUMN; offset++) {
        for (int32_t sign = -1; sign <= 1; sign += 2) {
            const int32_t width = room / 2 + sign * offset;
            const int64_t height = place_blocks(blocks, width, room - width);
            best = height < least ? width : best;
            least = min_i64(least, height);
        }
    }
    return best;
}

void page_choose_columns(struct page *page, const struct section_size *sizes)
{
    for (size_t i = 0; i < page->sections.count; i++) {
        struct section *section = &page->sections.items[i];
        section->column = BOTH_COLUMNS;
        section->left = 0;
        section->width = page->width;
    }
    if (!sizes) {
        return;
    }
    const block_vector blocks = find_blocks(page, sizes);
    const int32_t room = page->width - GUTTER;
    const int32_t left_width = best_left_width(blocks, room);
    place_blocks(blocks, left_width, room - left_width);
    for (size_t at = 0; at < blocks.count; at++) {
        const struct block *block = &blocks.items[at];
        for (size_t i = block->first; i < block->end && block->column != BOTH_COLUMNS; i++) {
            struct section *section = &page->sections.items[i];
            section->column = block->column;
            section->left = block->column == LEFT_COLUMN ? 0 : left_width + GUTTER;
            section->width = block->column == LEFT_COLUMN ? left_width : room - left_width;
        }
    }
}
