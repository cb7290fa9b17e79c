/* Sharing a page's room out among its sections, and drawing them. */
#include "ui/page.h"

#include "base/text.h"
#include "table/wrap.h"
#include "ui/page_columns.h"

enum {
    BRIEF_ROWS = 5,
    MOST_BARS = 24,
    LEAST_PLOT_LINES = 4,
    SCROLLED_PLOT_LINES = 12,
    LEAST_HEIGHT_TO_DESCRIBE = 9,
    MEASURED_DESCRIPTIONS = 12,
    TALLEST_DESCRIPTION = 5,
    /* With these two, a move of the cursor in a long table writes under 1 KB. */
    MOST_SPARE_DESCRIPTION_CELLS = 390,
    WIDEST_DESCRIPTION = 130,
    NARROWEST_PATH = 20,
    ROOMY_HEIGHT = 32, /* from here on, blank lines part the sections */
};

static bool is_live_plot(const struct page *page, const struct section *section)
{
    return page->axis && section->kind == SECTION_CHART && section->part->chart == page->levels.chart;
}

static bool is_plot(const struct section *section)
{
    if (section->kind != SECTION_CHART) {
        return false;
    }
    const struct chart *chart = section->part->chart;
    return chart->kind == CHART_LEVELS || chart->kind == CHART_ROOFLINE ||
           (chart->kind == CHART_COLUMNS && !chart->compact);
}

static size_t row_count(const struct section *section)
{
    return section->table ? table_widget_line_count(section->table) : 0;
}

static void set_table_heading(const struct page *page, struct section *section)
{
    const struct table *table = section->table->table;
    table_widget_lay_out(section->table, section->width);
    /* A copy, since the table may be laid out again before the next frame. */
    const char *caption = section->table->layout.caption;
    section->caption = caption ? arena_copy(page->sheet_arena, bytes_of(caption)) : NULL;
    sheet_add_heading(&section->sheet, page->sections.count > 1 ? table->title : NULL, section->caption);
    if (row_count(section) == 0) {
        const char *reason = table->row_count      ? "The filter leaves no rows."
                             : table->empty_reason ? table->empty_reason
                                                   : "None.";
        sheet_add_wrapped(&section->sheet, 2, page->sections.count > 1 ? MUTED : PLAIN, reason);
    }
}

static void set_sheet(const struct page *page, struct section *section)
{
    struct sheet *sheet = &section->sheet;
    const struct report_part *part = section->part;
    *sheet = (struct sheet){.arena = page->sheet_arena, .width = section->width};
    switch (section->kind) {
    case SECTION_SCALARS:
        sheet_add_scalars(sheet, section->scalars.items, section->scalars.count);
        break;
    case SECTION_HEADING:
        sheet_add_heading(sheet, part->title, NULL);
        break;
    case SECTION_NOTE:
        sheet_add_wrapped(sheet, 1, PLAIN, part->text);
        break;
    case SECTION_TEXT:
        sheet_add_heading(sheet, part->title, NULL);
        if (part->id && strcmp(part->id, PAGE_GLOSSARY) == 0) {
            sheet_add_glossary(sheet, part->text);
        } else {
            sheet_add_wrapped(sheet, 2, PLAIN, part->text ? part->text : "");
        }
        break;
    case SECTION_CHART:
        if (!is_live_plot(page, section)) {
            sheet_add_chart(sheet, part->chart, section->lines ? section->lines : MOST_BARS, 0);
        }
        break;
    case SECTION_TABLE:
        set_table_heading(page, section);
        break;
    }
}

static int32_t height_of(const struct page *page, const struct section *section)
{
    if (is_live_plot(page, section)) {
        return section->lines;
    }
    return section->sheet.height + (row_count(section) ? 1 + section->lines : 0);
}

static bool follows_a_blank(const struct page *page, size_t index, bool roomy)
{
    if (index == 0) {
        return false;
    }
    const struct section *section = &page->sections.items[index];
    const struct section *before = section - 1;
    const bool same_kind = before->kind == section->kind;
    return before->kind != SECTION_HEADING && !(same_kind && section->kind == SECTION_NOTE) && roomy;
}

static void stack_sections(struct page *page, bool roomy)
{
    int32_t ends[] = {[BOTH_COLUMNS] = 0, [LEFT_COLUMN] = 0, [RIGHT_COLUMN] = 0};
    for (size_t i = 0; i < page->sections.count; i++) {
        struct section *section = &page->sections.items[i];
        const int32_t end = ends[section->column];
        section->top = end + (end > 0 && follows_a_blank(page, i, roomy));
        ends[section->column] = section->top + height_of(page, section);
        ends[BOTH_COLUMNS] = (int32_t)max_i64(ends[BOTH_COLUMNS], ends[section->column]);
        if (section->column == BOTH_COLUMNS) {
            ends[LEFT_COLUMN] = ends[RIGHT_COLUMN] = ends[BOTH_COLUMNS];
        }
    }
    page->length = ends[BOTH_COLUMNS];
}

static int32_t least_lines(const struct page *page, const struct section *section)
{
    if (!section->table) {
        return is_plot(section) ? LEAST_PLOT_LINES + (is_live_plot(page, section) ? 2 : 0) : 0;
    }
    const size_t brief = section->table->table->brief_rows;
    return (int32_t)min_size(row_count(section), brief ? min_size(brief, BRIEF_ROWS) : BRIEF_ROWS);
}

static int32_t most_lines(const struct page *page, const struct section *section)
{
    if (is_plot(section)) {
        const bool leads = is_live_plot(page, section) || section->part->chart->kind == CHART_ROOFLINE;
        return page->body_height / (leads ? 2 : 4) + 1;
    }
    return (int32_t)min_size(row_count(section), (size_t)max_i64(page->body_height - 2, 1));
}

static void add_lines(struct page *page, struct section *section, int32_t lines, bool roomy)
{
    section->lines += lines;
    /* A plot is set again once its height is known. */
    section->sheet.height += is_plot(section) && !is_live_plot(page, section) ? lines : 0;
    stack_sections(page, roomy);
}

/* A line at a time to each section that can use one, while the page gets no longer than the screen. */
static void share_spare_lines(struct page *page, bool roomy)
{
    const int64_t longest = max_i64(page->length, page->body_height);
    for (bool grew = true; grew;) {
        grew = false;
        for (size_t i = 0; i < page->sections.count; i++) {
            struct section *section = &page->sections.items[i];
            if (section->lines && section->lines < most_lines(page, section)) {
                add_lines(page, section, 1, roomy);
                grew |= page->length <= longest;
                add_lines(page, section, page->length <= longest ? 0 : -1, roomy);
            }
        }
    }
}

/* Where the page has to scroll a long way anyway, nothing is gained by keeping its sections small. */
static void loosen(struct page *page, bool plots_too)
{
    for (size_t i = 0; i < page->sections.count; i++) {
        struct section *section = &page->sections.items[i];
        if (plots_too && is_plot(section) && !is_live_plot(page, section)) {
            section->lines = (int32_t)max_i64(section->lines, min_i64(SCROLLED_PLOT_LINES, most_lines(page, section)));
        } else if (section->table) {
            const size_t brief = section->table->table->brief_rows;
            section->lines = (int32_t)min_size((size_t)most_lines(page, section), brief ? brief : SIZE_MAX);
        }
    }
}

static void describe(const struct table_widget *widget, size_t line, struct buffer *text)
{
    const uint32_t row = table_widget_row(widget, line);
    if (widget->table->describe) {
        widget->table->describe(widget->table, row, text);
    } else {
        buffer_append_text(text, page_row_name(widget->table, row));
    }
}

static int32_t description_height(const struct page *page)
{
    if (page->focus == page->sections.count || page->height < LEAST_HEIGHT_TO_DESCRIBE) {
        return 0;
    }
    for (size_t i = 0; i < page->sections.count; i++) {
        if (row_count(&page->sections.items[i]) && page->sections.items[i].table->table->describe) {
            return page->height >= ROOMY_HEIGHT ? 4 : 3;
        }
    }
    return 2;
}

static int32_t description_width(const struct page *page)
{
    return (int32_t)min_i64(page->width - 2, WIDEST_DESCRIPTION);
}

/* What it takes to describe each of a table's first rows in full, with the rule above. */
static int32_t height_to_describe(const struct page *page, const struct section *section)
{
    struct buffer text = {.arena = page->sheet_arena};
    const int64_t spare_lines = MOST_SPARE_DESCRIPTION_CELLS / max_i64(description_width(page), 1);
    const int64_t tallest =
        section->table->table->described ? TALLEST_DESCRIPTION : min_i64(spare_lines, TALLEST_DESCRIPTION);
    int32_t most = 0;
    for (size_t line = 0; line < min_size(row_count(section), MEASURED_DESCRIPTIONS); line++) {
        text.size = 0;
        describe(section->table, line, &text);
        int32_t height = 0;
        for (struct bytes rest = buffer_bytes(&text); rest.size && height < tallest; height++) {
            wrap_take_line(&rest, description_width(page));
        }
        most = (int32_t)max_i64(most, height);
    }
    return most + 1;
}

/* Where the descriptions are the point, as those of findings are, they get their room. Others get what is spare. */
static void make_room_to_describe(struct page *page, bool only_if_spare)
{
    for (size_t i = 0; i < page->sections.count && page->body_height < page->height; i++) {
        const struct section *section = &page->sections.items[i];
        if (row_count(section) && (only_if_spare || section->table->table->described)) {
            const int32_t least = only_if_spare ? page->length : page->height * 3 / 4;
            const int64_t wanted = max_i64(least, page->height - height_to_describe(page, section));
            page->body_height = (int32_t)min_i64(page->body_height, wanted);
        }
    }
}

static bool first_rows_show(const struct page *page)
{
    for (size_t i = 0; i < page->sections.count; i++) {
        const struct section *section = &page->sections.items[i];
        if (row_count(section)) {
            return section->top + section->sheet.height + 1 < page->body_height;
        }
    }
    return false;
}

static struct section_size size_of(const struct page *page, struct section *section)
{
    section->width = page->width / 2;
    section->lines = is_plot(section) ? most_lines(page, section) : 0;
    if (section->table) {
        const size_t brief = section->table->table->brief_rows;
        const size_t rows = min_size((size_t)most_lines(page, section), brief ? brief : SIZE_MAX);
        return (struct section_size){table_widget_wanted_width(section->table, page->sheet_arena), (int32_t)rows + 2};
    }
    set_sheet(page, section);
    const bool leads =
        is_plot(section) && (is_live_plot(page, section) || section->part->chart->kind == CHART_ROOFLINE);
    return (struct section_size){leads ? page->width : 0, height_of(page, section)};
}

static void choose_columns(struct page *page)
{
    struct section_size *sizes = NULL;
    if (page->width >= PAGE_LEAST_WIDTH_FOR_COLUMNS) {
        sizes = ARENA_ARRAY(page->sheet_arena, struct section_size, page->sections.count);
        for (size_t i = 0; i < page->sections.count; i++) {
            sizes[i] = size_of(page, &page->sections.items[i]);
        }
    }
    page_choose_columns(page, sizes);
}

static void arrange(struct page *page)
{
    page->body_height = page->height - description_height(page);
    make_room_to_describe(page, false);
    choose_columns(page);
    for (size_t i = 0; i < page->sections.count; i++) {
        page->sections.items[i].lines = least_lines(page, &page->sections.items[i]);
        set_sheet(page, &page->sections.items[i]);
    }
    stack_sections(page, false);
    const bool tight = first_rows_show(page) || page->length <= page->body_height;
    const bool roomy = page->height >= ROOMY_HEIGHT || !tight;
    stack_sections(page, roomy);
    if (page->length > page->body_height + BRIEF_ROWS) {
        loosen(page, !tight);
    } else {
        share_spare_lines(page, roomy);
    }
    for (size_t i = 0; i < page->sections.count; i++) {
        if (is_plot(&page->sections.items[i])) {
            set_sheet(page, &page->sections.items[i]);
        }
    }
    stack_sections(page, roomy);
    make_room_to_describe(page, true);
    if (page->length + (int64_t)page->sections.count <= page->body_height) {
        stack_sections(page, true);
    }
    page->scroll = (int32_t)clamp_i64(page->scroll, 0, page->length - page->body_height);
}

/* Another order or choice of columns can change a table's caption, and the width that it needs. */
static bool tables_are_laid_out(const struct page *page)
{
    for (size_t i = 0; i < page->sections.count; i++) {
        const struct section *section = &page->sections.items[i];
        const char *caption = section->table && section->table->layout.caption ? section->table->layout.caption : "";
        if (section->table && (section->table->layout_width != section->width ||
                               strcmp(caption, section->caption ? section->caption : "") != 0)) {
            return false;
        }
    }
    return true;
}

/* Shares out the room, unless that is up to date. */
static void bring_up_to_date(struct page *page, int32_t width, int32_t height)
{
    if (page->width == width && page->height == height && tables_are_laid_out(page)) {
        return;
    }
    page->seeks_cursor |= page->scroll > 0;
    page->width = 0;
    arena_destroy(page->sheet_arena);
    page->sheet_arena = NULL;
    page->sheet_arena = arena_create(page->arena);
    /* On a copy, so that running out of memory leaves the page out of date and not half arranged. */
    struct page arranged = *page;
    arranged.width = width;
    arranged.height = height;
    arrange(&arranged);
    *page = arranged;
}

void page_rearrange(struct page *page)
{
    const int32_t width = page->width;
    page->width = 0;
    bring_up_to_date(page, width, page->height);
    page->seeks_cursor = true;
}

/* The roofline, with the point of the cursor's row marked. */
static void draw_roofline(const struct page *page, const struct section *section, struct canvas canvas,
                          struct arena *scratch)
{
    const struct table_widget *widget = page_table(page);
    struct sheet sheet = {.arena = scratch, .width = section->width};
    sheet_add_chart(&sheet, section->part->chart, section->lines, (size_t)table_widget_row(widget, widget->cursor) + 1);
    sheet_draw(&sheet, canvas, section->top - page->scroll, NULL);
}

/* Where a line of items is too long, the paths among them lose their start, so that their ends still show. */
static struct bytes with_paths_shortened(struct arena *scratch, struct bytes line, int32_t width)
{
    static const char separator[] = " · ";
    int32_t excess = text_width(line) - width;
    struct buffer shortened = {.arena = scratch};
    struct buffer item = {.arena = scratch};
    while (excess > 0 && line.size) {
        const char *end = bytes_find(line, separator);
        item.size = 0;
        buffer_append(&item, (struct bytes){line.data, end ? (size_t)(end - line.data) : line.size});
        line = bytes_after(line, item.size + strlen(separator));
        if (text_is_path(buffer_bytes(&item))) {
            const int32_t whole = text_width(buffer_bytes(&item));
            layout_shorten(&item, &(struct layout_column){0}, (int32_t)max_i64(whole - excess, NARROWEST_PATH));
            excess -= whole - text_width(buffer_bytes(&item));
        }
        buffer_append(&shortened, buffer_bytes(&item));
        buffer_append_text(&shortened, end ? separator : "");
    }
    buffer_append(&shortened, line);
    return buffer_bytes(&shortened);
}

static void draw_description(const struct page *page, struct canvas canvas, struct arena *scratch)
{
    const struct table_widget *widget = page_table(page);
    const struct canvas rule = canvas_take_top(&canvas, 1);
    struct buffer text = {.arena = scratch};
    buffer_format(&text, " %s of %s", format_count((int64_t)widget->cursor + 1).text,
                  format_count((int64_t)table_widget_line_count(widget)).text);
    if (widget->columns_beyond) {
        buffer_format(&text, " · %zu more column%s →", widget->columns_beyond, widget->columns_beyond > 1 ? "s" : "");
    }
    buffer_append_text(&text, page->scroll + page->body_height < page->length ? " · more below ↓ " : " ");
    canvas_repeat(rule, 0, 0, rule.width, MUTED, U'─');
    canvas_right(rule, rule.width - 2, 0, MUTED, buffer_text(&text));

    text.size = 0;
    describe(widget, widget->cursor, &text);
    canvas = canvas_part(canvas, 1, 0, description_width(page), canvas.height);
    struct bytes rest = buffer_bytes(&text);
    int32_t lines_to_come = 0;
    for (size_t i = 0; i + 1 < rest.size; i++) {
        lines_to_come += rest.data[i] == '\n';
    }
    /* A line wraps only while each line after it still has room. */
    for (int32_t y = 0; y < canvas.height && rest.size; y++) {
        const struct bytes line =
            wrap_take_line(&rest, y + 1 + lines_to_come < canvas.height ? canvas.width : INT32_MAX / 2);
        lines_to_come -= rest.size && rest.data[-1] == '\n';
        canvas_bytes(canvas, 0, y, PLAIN, with_paths_shortened(scratch, line, canvas.width));
    }
}

/* The rule at the foot counts the rows of the table with the cursor; this tells of the others. */
static void draw_rows_left(const struct section *section, struct canvas body, int32_t y, struct arena *scratch)
{
    const size_t left = row_count(section) - min_size(row_count(section), section->table->top + (size_t)section->lines);
    if (left && section->sheet.height == 1) {
        const char *text = arena_format(scratch, "%s more ↓", format_count((int64_t)left).text);
        const struct sheet_span *last = &VECTOR_LAST(&section->sheet.spans);
        const int32_t x = last->x + text_width(last->text) + (last->text.size ? LAYOUT_GAP : 0);
        if (x + text_width(bytes_of(text)) < body.width) {
            canvas_text(body, x, y, MUTED, text);
        }
    }
}

void page_draw(struct page *page, struct canvas canvas, const struct pattern *pattern, struct arena *scratch)
{
    bring_up_to_date(page, canvas.width, canvas.height);
    if (page->width == 0) {
        return;
    }
    if (page->seeks_cursor) {
        page_scroll_to_cursor(page);
    }
    const struct canvas body = canvas_take_top(&canvas, page->body_height);
    for (size_t i = 0; i < page->sections.count; i++) {
        struct section *section = &page->sections.items[i];
        const int32_t y = section->top - page->scroll;
        const struct canvas column = canvas_part(body, section->left, 0, section->width, body.height);
        if (is_live_plot(page, section)) {
            levels_draw(&page->levels, page->axis, column, y, section->lines);
        } else if (is_plot(section) && section->part->chart->kind == CHART_ROOFLINE && page_table(page)) {
            draw_roofline(page, section, column, scratch);
        } else {
            sheet_draw(&section->sheet, column, y, pattern);
        }
        if (row_count(section)) {
            const struct table_drawing drawing = {y + section->sheet.height, section->lines, i == page->focus, pattern,
                                                  scratch};
            table_widget_draw(section->table, column, &drawing);
            if (i != page->focus) {
                draw_rows_left(section, column, y, scratch);
            }
        }
    }
    if (canvas.height) {
        draw_description(page, canvas, scratch);
    } else if (page->scroll + page->body_height < page->length) {
        canvas_glyph(body, body.width - 1, body.height - 1, ACCENT, U'↓');
    }
}
