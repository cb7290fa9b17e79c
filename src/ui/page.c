/* Making a page from a report, and carrying the user's choices from one page to the next. */
#include "ui/page.h"

#include "base/job.h"

#include <stdio.h>
#include <xxhash.h>

enum { ROWS_ABOVE_LEADING = 2 };

static const struct table_memory *memory_of(const struct page_memory *memory, const char *table)
{
    for (size_t i = 0; memory && i < PAGE_REMEMBERED_TABLES; i++) {
        if (strcmp(memory->tables[i].table, table) == 0) {
            return &memory->tables[i];
        }
    }
    return NULL;
}

static struct table_widget *create_table(const struct page *page, const struct page_memory *remembered,
                                         const struct report_part *part)
{
    const struct table *table = part->table;
    struct arena *arena = page->arena;
    const struct table_memory *memory = memory_of(remembered, table->id);
    struct table_widget *widget =
        table_widget_create(arena, table, page->filter, table_order_of_text(table, memory ? memory->sort : NULL));
    for (const char *id = memory ? memory->columns : "", *end; (end = strchr(id, '\n')); id = end + 1) {
        const uint32_t column = table_find_column(table, (struct bytes){id, (size_t)(end - id)});
        if (column != NO_INDEX) {
            VECTOR_PUSH(arena, &widget->chosen, column);
        }
    }
    const size_t leading = part->leading_row;
    if (leading && leading < widget->selected.count && widget->selected.rows[leading] == leading) {
        table_widget_reveal(widget, leading);
        widget->top = widget->cursor - min_size(widget->cursor, ROWS_ABOVE_LEADING);
    }
    return widget;
}

static struct section *add_section(struct page *page, enum section_kind kind, const struct report_part *part)
{
    VECTOR_PUSH(page->arena, &page->sections, (struct section){.kind = kind, .part = part});
    return &VECTOR_LAST(&page->sections);
}

static void add_scalar(struct page *page, const struct report_part *part)
{
    if (part->scalar->flags & (COLUMN_HIDDEN | COLUMN_DATA_ONLY)) {
        return;
    }
    if (page->sections.count == 0 || VECTOR_LAST(&page->sections).kind != SECTION_SCALARS) {
        add_section(page, SECTION_SCALARS, part);
    }
    VECTOR_PUSH(page->arena, &VECTOR_LAST(&page->sections).scalars, part->scalar);
}

static void add_parts(struct page *page, const struct page_memory *memory, const struct report *report);

static void add_inner_report(struct page *page, const struct page_memory *memory, const struct report_part *part)
{
    add_section(page, SECTION_HEADING, part);
    const size_t first = page->sections.count;
    add_parts(page, memory, part->report);
    for (size_t i = first; i < page->sections.count; i++) {
        page->sections.items[i].nested = true;
    }
}

static void add_parts(struct page *page, const struct page_memory *memory, const struct report *report)
{
    for (size_t i = 0; i < report->parts.count; i++) {
        const struct report_part *part = &report->parts.items[i];
        if (part->audience == FOR_SCRIPTS) {
            continue;
        }
        switch (part->kind) {
        case PART_SCALAR:
            add_scalar(page, part);
            break;
        case PART_TABLE:
            add_section(page, SECTION_TABLE, part)->table = create_table(page, memory, part);
            break;
        case PART_CHART:
            add_section(page, SECTION_CHART, part);
            if (part->chart->kind == CHART_LEVELS && !page->levels.chart) {
                page->levels = (struct levels){.arena = page->arena, .chart = part->chart};
            }
            break;
        case PART_NOTE:
            add_section(page, SECTION_NOTE, part);
            break;
        case PART_TEXT:
            add_section(page, SECTION_TEXT, part);
            break;
        case PART_REPORT:
            add_inner_report(page, memory, part);
            break;
        }
    }
}

struct page *page_create(struct arena *arena, const struct report *report, const struct filter *filter,
                         const struct page_memory *memory)
{
    struct page *page = ARENA_NEW(arena, struct page);
    page->arena = arena;
    page->report = report;
    page->filter = filter;
    add_parts(page, memory, report);
    page->focus = page->sections.count;
    page_move_to_next_table(page, false);
    page->seeks_cursor = false;
    if (memory) {
        page_recall_cursor(page, memory);
    }
    return page;
}

struct table_widget *page_table(const struct page *page)
{
    return page->focus < page->sections.count ? page->sections.items[page->focus].table : NULL;
}

const char *page_row_name(const struct table *table, size_t row)
{
    const char *text = NULL;
    for (size_t column = 0; column < table->column_count; column++) {
        const bool names = table->columns[column].flags & COLUMN_NAME;
        const struct cell cell = names || (!text && table->columns[column].unit == UNIT_TEXT)
                                     ? table_cell(table, column, row)
                                     : cell_unknown();
        if (cell.type == CELL_TEXT && names) {
            return cell.text;
        }
        text = cell.type == CELL_TEXT ? cell.text : text;
    }
    return text ? text : "";
}

const char *page_row_full_name(const struct table *table, size_t row)
{
    const uint32_t column = table_find_column(table, BYTES("name"));
    const struct cell cell = column == NO_INDEX ? cell_unknown() : table_cell(table, column, row);
    return cell.type == CELL_TEXT ? cell.text : page_row_name(table, row);
}

uint64_t page_row_identity(const struct table *table, size_t row)
{
    const char *name = page_row_full_name(table, row);
    return XXH3_64bits(name, strlen(name));
}

static void remember_table(const struct table_widget *widget, struct table_memory *memory)
{
    const struct column *columns = widget->table->columns;
    *memory = (struct table_memory){0};
    snprintf(memory->table, sizeof memory->table, "%s", widget->table->id);
    if (widget->order.column != NO_INDEX) {
        snprintf(memory->sort, sizeof memory->sort, "%s%s", widget->order.descending ? "-" : "",
                 columns[widget->order.column].id);
    }
    for (size_t i = 0; i < widget->chosen.count; i++) {
        const size_t used = strlen(memory->columns);
        snprintf(memory->columns + used, sizeof memory->columns - used, "%s\n", columns[widget->chosen.items[i]].id);
    }
}

void page_remember(const struct page *page, struct page_memory *memory)
{
    *memory = (struct page_memory){0};
    size_t count = 0;
    for (size_t i = 0; i < page->sections.count && count < PAGE_REMEMBERED_TABLES; i++) {
        const struct table_widget *widget = page->sections.items[i].table;
        if (widget && (widget->order.column != NO_INDEX || widget->chosen.count)) {
            remember_table(widget, &memory->tables[count++]);
        }
    }
    const struct table_widget *widget = page_table(page);
    if (widget) {
        snprintf(memory->table, sizeof memory->table, "%s", widget->table->id);
        memory->row = table_widget_position(widget, widget->cursor);
        /* A cursor that was left at the top stays there. */
        memory->row_name = memory->row ? page_row_identity(widget->table, widget->selected.rows[memory->row]) : 0;
    }
}

static size_t recalled_position(const struct table_widget *widget, const struct page_memory *memory)
{
    enum { SEARCHED_ROWS = 1 << 18 };
    const struct row_list selected = widget->selected;
    if (memory->row < selected.count &&
        (!memory->row_name || page_row_identity(widget->table, selected.rows[memory->row]) == memory->row_name)) {
        return memory->row;
    }
    for (size_t at = 0; memory->row_name && at < min_size(selected.count, SEARCHED_ROWS); at++) {
        job_check_every(at);
        if (page_row_identity(widget->table, selected.rows[at]) == memory->row_name) {
            return at;
        }
    }
    return 0;
}

void page_recall_cursor(struct page *page, const struct page_memory *memory)
{
    for (size_t i = 0; i < page->sections.count; i++) {
        const struct table_widget *widget = page->sections.items[i].table;
        if (widget && widget->selected.count && strcmp(widget->table->id, memory->table) == 0) {
            const size_t position = recalled_position(widget, memory);
            if (i != page->focus || position != table_widget_position(widget, widget->cursor)) {
                page_move_to(page, i, position);
            }
            return;
        }
    }
}
