#include "table/layout.h"

#include "base/ascii.h"
#include "base/text.h"
#include "base/tokens.h"
#include "table/glyphs.h"

enum {
    MEASURED_ROWS = 512,
    ROWS_SEARCHED_FOR_A_VALUE = 8192,
    MEASURED_BYTES = 1024,
    FIXED_TEXT_WIDTH = 28, /* the most that text takes before the flexible columns have what they need */
    NAME_WIDTH = 30,       /* the first flexible column gets this much before any column of lower priority */
    FLEXIBLE_WIDTH = 18,
    SENTENCE_WIDTH = 60,
    CATEGORY_WIDTH = 12,
    NARROWEST_TEXT = 8,
    NARROWEST_BAR = 5,
    WIDEST_BAR = 16,
    LEAST_WIDTH_TO_KEEP_BARS = 70,
    INDENT = 2,
};

struct candidate {
    struct layout_column placed;
    const struct column *column;
    int32_t natural_width;
    bool constant; /* it goes to the caption, and so takes no width */
};

struct plan {
    const struct layout_request *request;
    struct layout_sample *samples;
    bool *captioned; /* by column */
    struct candidate *candidates;
    size_t count;
    int32_t spare; /* negative while the columns do not fit */
};

/* The first half of a sample is the first rows, which are seen first; the rest is spread to the last row. */
static size_t sampled(size_t index, size_t sample_size, size_t count)
{
    const size_t head = sample_size / 2;
    if (count <= sample_size || index < head) {
        return index;
    }
    return head + (size_t)((uint64_t)(index - head) * (count - head - 1) / (sample_size - head - 1));
}

bool layout_shows_by_default(const struct table *table, uint32_t column)
{
    if (table->columns[column].flags & (COLUMN_HIDDEN | COLUMN_DATA_ONLY)) {
        return false;
    }
    for (size_t index = 0; index < min_size(table->row_count, ROWS_SEARCHED_FOR_A_VALUE); index++) {
        const size_t row = sampled(index, ROWS_SEARCHED_FOR_A_VALUE, table->row_count);
        if (table_cell(table, column, row).type != CELL_UNKNOWN) {
            return true;
        }
    }
    return table->row_count == 0;
}

static bool shows_by_default(const struct plan *plan, uint32_t column)
{
    struct layout_sample *sample = &plan->samples[column];
    if (!sample->searched) {
        sample->has_value = layout_shows_by_default(plan->request->table, column);
        sample->searched = true;
    }
    return sample->has_value;
}

static size_t prefix_size_of(const struct layout_request *request, uint32_t column)
{
    return request->shared && !request->chosen ? request->shared[column].prefix.size : 0;
}

static void take_sample(const struct layout_request *request, uint32_t number, struct layout_sample *sample,
                        struct buffer *text)
{
    const struct column *column = &request->table->columns[number];
    *sample =
        (struct layout_sample){sample->searched, sample->has_value, .prefix_size = prefix_size_of(request, number)};
    for (size_t index = 0; index < min_size(request->row_count, MEASURED_ROWS); index++) {
        const size_t position = sampled(index, MEASURED_ROWS, request->row_count);
        const struct cell cell = table_cell(request->table, number, request->rows ? request->rows[position] : position);
        text->size = 0;
        cell_append_text(text, cell, column->unit, column->flags);
        layout_shorten(text, &(struct layout_column){.prefix_size = prefix_size_of(request, number)}, INT32_MAX);
        text->size = min_size(text->size, MEASURED_BYTES);
        const int64_t width = text_width(buffer_bytes(text));
        const int64_t indent = request->depths ? request->tree_margin + INDENT * (int64_t)request->depths[position] : 0;
        sample->width = (int32_t)max_i64(sample->width, width);
        sample->width_in_tree = (int32_t)max_i64(sample->width_in_tree, min_i64(indent, MEASURED_BYTES) + width);
        sample->highest = fmax(sample->highest, fabs(cell_number(cell)));
    }
    sample->measured = true;
}

static void measure(const struct plan *plan, struct candidate *candidate, struct buffer *text)
{
    const struct layout_request *request = plan->request;
    const struct column *column = candidate->column;
    struct layout_sample *sample = &plan->samples[candidate->placed.column];
    candidate->placed.prefix_size = prefix_size_of(request, candidate->placed.column);
    if (!sample->measured || sample->prefix_size != candidate->placed.prefix_size) {
        take_sample(request, candidate->placed.column, sample, text);
    }
    const int64_t title = text_width(bytes_of(column->title)) + (column == request->kept ? request->title_margin : 0);
    int64_t width = max_i64(title, candidate->placed.holds_tree ? sample->width_in_tree : sample->width);
    if (candidate->placed.right_aligned && request->row_count > MEASURED_ROWS) {
        width++; /* a number outside the sample may be longer */
    }
    candidate->natural_width = (int32_t)width;
    candidate->placed.bar_whole = sample->highest;
}

static bool is_flexible(const struct candidate *candidate)
{
    return (candidate->column->flags & COLUMN_FLEXIBLE) != 0;
}

static bool is_text(const struct candidate *candidate)
{
    return !candidate->placed.right_aligned;
}

static bool has_bar(const struct candidate *candidate)
{
    return (candidate->column->flags & COLUMN_BAR) && candidate->placed.bar_whole > 0;
}

static void choose_candidates(struct arena *arena, struct plan *plan)
{
    const struct layout_request *request = plan->request;
    const struct table *table = request->table;
    const size_t count = request->chosen ? request->chosen_count : table->column_count;
    plan->candidates = ARENA_ARRAY(arena, struct candidate, count);
    bool tree_placed = !request->depths;
    for (uint32_t index = 0; index < count; index++) {
        const uint32_t number = request->chosen ? request->chosen[index] : index;
        const struct column *column = &table->columns[number];
        if (request->chosen || column == request->kept || shows_by_default(plan, number)) {
            const bool holds_tree = !tree_placed && (column->flags & (COLUMN_NAME | COLUMN_FLEXIBLE));
            tree_placed |= holds_tree;
            /* The first column says what a row is, so it stays. */
            const bool constant = request->shared && request->shared[number].constant && !request->chosen &&
                                  column != request->kept && plan->count > 0 && !holds_tree;
            plan->candidates[plan->count++] = (struct candidate){
                .column = column,
                .constant = constant,
                .placed = {.column = number, .right_aligned = column->unit != UNIT_TEXT, .holds_tree = holds_tree}};
        }
    }
}

/* Several flexible columns that must all stay, like the two sides of a comparison, start out alike. */
static int32_t starting_width(const struct plan *plan, const struct candidate *candidate)
{
    if (!is_flexible(candidate)) {
        return is_text(candidate) ? FIXED_TEXT_WIDTH : candidate->natural_width;
    }
    if (candidate->column->flags & COLUMN_CATEGORY && candidate->column->priority > 0) {
        return CATEGORY_WIDTH;
    }
    for (const struct candidate *other = plan->candidates; other < plan->candidates + plan->count; other++) {
        if (other != candidate && is_flexible(other) && !other->constant &&
            (other < candidate || other->column->priority == 0)) {
            return FLEXIBLE_WIDTH;
        }
    }
    return NAME_WIDTH;
}

static int32_t taken_width(const struct candidate *candidate)
{
    return candidate->constant ? 0 : layout_full_width(&candidate->placed);
}

static void set_starting_widths(struct arena *scratch, struct plan *plan)
{
    struct buffer text = {.arena = scratch};
    plan->spare = plan->request->width + LAYOUT_GAP;
    for (size_t index = 0; index < plan->count; index++) {
        struct candidate *candidate = &plan->candidates[index];
        measure(plan, candidate, &text);
        candidate->placed.width = (int32_t)min_i64(candidate->natural_width, starting_width(plan, candidate));
        const bool keeps_bar = has_bar(candidate) && candidate->column->priority == 0 && !plan->request->chosen &&
                               plan->request->width >= LEAST_WIDTH_TO_KEEP_BARS;
        candidate->placed.bar_width = keeps_bar ? NARROWEST_BAR : 0;
        plan->spare -= taken_width(candidate);
    }
}

/* False when every column that is left must stay. */
static bool drop_least_needed(struct plan *plan)
{
    struct candidate *least = NULL;
    for (size_t index = 0; index < plan->count; index++) {
        struct candidate *candidate = &plan->candidates[index];
        const bool stays = candidate->column->priority == 0 || candidate->column == plan->request->kept;
        if (!stays && (!least || candidate->column->priority >= least->column->priority)) {
            least = candidate;
        }
    }
    if (!least || plan->count == 1) {
        return false;
    }
    plan->spare += taken_width(least);
    plan->count--;
    memmove(least, least + 1, (size_t)(plan->candidates + plan->count - least) * sizeof *least);
    return true;
}

static void squeeze(struct plan *plan)
{
    for (size_t index = 0; index < plan->count && plan->spare < 0; index++) {
        struct layout_column *placed = &plan->candidates[index].placed;
        plan->spare += placed->bar_width ? placed->bar_width + 1 : 0;
        placed->bar_width = 0;
    }
    while (plan->spare < 0) {
        struct candidate *widest = NULL;
        for (size_t index = 0; index < plan->count; index++) {
            struct candidate *candidate = &plan->candidates[index];
            if (is_text(candidate) && candidate->placed.width > (widest ? widest->placed.width : NARROWEST_TEXT)) {
                widest = candidate;
            }
        }
        if (!widest) {
            return;
        }
        widest->placed.width--;
        plan->spare++;
    }
}

/* A cell at a time to the narrowest, so that columns side by side end up alike. */
static void widen(struct plan *plan, bool (*applies)(const struct candidate *), int32_t most)
{
    while (plan->spare > 0) {
        struct candidate *narrowest = NULL;
        for (size_t index = 0; index < plan->count; index++) {
            struct candidate *candidate = &plan->candidates[index];
            if (applies(candidate) && candidate->placed.width < candidate->natural_width &&
                candidate->placed.width < (narrowest ? narrowest->placed.width : most)) {
                narrowest = candidate;
            }
        }
        if (!narrowest) {
            return;
        }
        narrowest->placed.width++;
        plan->spare--;
    }
}

static void grow_bars(struct plan *plan, int32_t most, uint32_t lowest_priority)
{
    for (size_t index = 0; index < plan->count; index++) {
        struct layout_column *placed = &plan->candidates[index].placed;
        const int32_t taken = placed->bar_width ? placed->bar_width + 1 : 0;
        const int32_t width = (int32_t)min_i64(most, plan->spare + taken - 1);
        if (has_bar(&plan->candidates[index]) && plan->candidates[index].column->priority <= lowest_priority &&
            width >= NARROWEST_BAR) {
            plan->spare -= width + 1 - taken;
            placed->bar_width = width;
        }
    }
}

static int32_t wanted_width(const struct plan *plan)
{
    int32_t width = -LAYOUT_GAP;
    for (size_t index = 0; index < plan->count; index++) {
        const struct candidate *candidate = &plan->candidates[index];
        const int32_t most = candidate->column->flags & COLUMN_SENTENCE ? SENTENCE_WIDTH : NAME_WIDTH;
        width += candidate->constant ? 0 : (int32_t)min_i64(candidate->natural_width, most) + LAYOUT_GAP;
        width += has_bar(candidate) ? NARROWEST_BAR + 1 : 0;
    }
    return width;
}

/* Moves the columns that are the same in every row, and have not been dropped, to the caption. */
static void caption_constant_columns(struct plan *plan)
{
    size_t kept = 0;
    for (size_t index = 0; index < plan->count; index++) {
        const struct candidate candidate = plan->candidates[index];
        plan->captioned[candidate.placed.column] = candidate.constant;
        plan->candidates[kept] = candidate;
        kept += !candidate.constant;
    }
    plan->count = kept;
}

/* A line ends between two items rather than inside one. */
static void add_to_caption(struct buffer *caption, struct buffer *item, int32_t width)
{
    const char *line_end = caption->size ? memrchr(caption->data, '\n', caption->size) : NULL;
    const struct bytes line = bytes_after(buffer_bytes(caption), line_end ? (size_t)(line_end + 1 - caption->data) : 0);
    if (line.size) {
        const bool fits = text_width(line) + text_width(BYTES(" · ")) + text_width(buffer_bytes(item)) <= width;
        buffer_append_text(caption, fits ? " · " : "\n");
    }
    text_append_safe(caption, buffer_bytes(item));
    item->size = 0;
}

static const char *write_caption(struct arena *arena, const struct plan *plan)
{
    const struct layout_request *request = plan->request;
    struct buffer caption = {.arena = arena};
    struct buffer item = {.arena = arena};
    for (uint32_t number = 0; number < request->table->column_count; number++) {
        const struct column *column = &request->table->columns[number];
        if (plan->captioned[number]) {
            buffer_format(&item, "%s%s = ", caption.size ? "" : "In every row: ", column->title);
            struct buffer value = {.arena = arena};
            cell_append_text(&value, request->shared[number].value, column->unit, column->flags);
            const int32_t room = (int32_t)max_i64(request->width - text_width(buffer_bytes(&item)), NAME_WIDTH);
            layout_shorten(&value, &(struct layout_column){0}, text_is_path(buffer_bytes(&value)) ? room : INT32_MAX);
            buffer_append(&item, buffer_bytes(&value));
            add_to_caption(&caption, &item, request->width);
        }
    }
    for (size_t index = 0; index < plan->count; index++) {
        const struct candidate *candidate = &plan->candidates[index];
        if (candidate->placed.prefix_size) {
            buffer_format(&item, "%s starts with ", candidate->column->title);
            buffer_append(&item, request->shared[candidate->placed.column].prefix);
            add_to_caption(&caption, &item, request->width);
        }
    }
    return caption.size ? buffer_text(&caption) : NULL;
}

struct layout layout_table(struct arena *arena, const struct layout_request *request)
{
    struct arena *scratch = arena_create(arena);
    const size_t column_count = request->table->column_count;
    struct plan plan = {request,
                        request->samples ? request->samples : ARENA_ARRAY(scratch, struct layout_sample, column_count),
                        ARENA_ARRAY(arena, bool, column_count)};
    choose_candidates(scratch, &plan);
    set_starting_widths(scratch, &plan);
    struct layout layout = {.captioned = plan.captioned, .wanted_width = wanted_width(&plan)};
    while (plan.spare < 0 && !request->chosen && drop_least_needed(&plan)) {
        layout.dropped_count++;
    }
    caption_constant_columns(&plan);
    if (!request->chosen) {
        squeeze(&plan);
    }
    widen(&plan, is_flexible, FLEXIBLE_WIDTH);
    grow_bars(&plan, NARROWEST_BAR, 0);
    widen(&plan, is_flexible, NAME_WIDTH);
    grow_bars(&plan, NARROWEST_BAR, UINT32_MAX);
    widen(&plan, is_flexible, 2 * NAME_WIDTH);
    grow_bars(&plan, WIDEST_BAR, UINT32_MAX);
    widen(&plan, is_text, INT32_MAX);

    struct layout_column *columns = ARENA_ARRAY(arena, struct layout_column, plan.count);
    for (size_t index = 0; index < plan.count; index++) {
        columns[index] = plan.candidates[index].placed;
    }
    layout.columns = columns;
    layout.count = plan.count;
    layout.width = plan.count ? request->width - plan.spare : 0;
    layout.caption = write_caption(arena, &plan);
    arena_destroy(scratch);
    return layout;
}

int32_t layout_full_width(const struct layout_column *column)
{
    return column->width + (column->bar_width ? column->bar_width + 1 : 0) + LAYOUT_GAP;
}

int32_t layout_indent(const struct layout_column *column, uint32_t depth)
{
    const int64_t most = max_i64(column->width / 2, column->width - FLEXIBLE_WIDTH);
    return column->holds_tree ? (int32_t)min_i64(INDENT * (int64_t)depth, most) : 0;
}

void layout_append_blanks(struct buffer *line, int32_t count)
{
    for (; count > 0; count--) {
        buffer_append_char(line, ' ');
    }
}

/* The end that tells a name from its likes: ".12", " #3" or " (unrolled)". Empty when it has none. */
static struct bytes distinction_of(struct bytes name)
{
    const bool bracketed = bytes_ends_with(name, ")");
    size_t start = name.size - bracketed;
    while (start > 0 &&
           (bracketed ? ascii_is_identifier(name.data[start - 1]) : ascii_is_digit(name.data[start - 1]))) {
        start--;
    }
    const struct bytes head = {name.data, start};
    const bool marked =
        bracketed ? bytes_ends_with(head, " (") : bytes_ends_with(head, ".") || bytes_ends_with(head, " #");
    return marked && start < name.size ? bytes_after(name, start - 1) : BYTES("");
}

/* "Name" of "some::long::scope: Name". Empty for any other text. */
static struct bytes name_after_scope(struct bytes text)
{
    const struct bytes word = bytes_before(text, " ");
    const bool is_scope = word.size < text.size && bytes_ends_with(word, ":") && bytes_find(word, "::");
    return is_scope ? bytes_after(text, word.size + 1) : BYTES("");
}

void layout_shorten(struct buffer *text, const struct layout_column *column, int32_t width)
{
    const struct bytes whole = buffer_bytes(text);
    /* An unknown cell is shorter than any prefix. */
    struct bytes end = bytes_after(whole, whole.size > column->prefix_size ? column->prefix_size : 0);
    struct bytes start = {whole.data, 0};
    int32_t end_width = width < INT32_MAX ? text_width(end) : 0;
    if (end_width + (end.size < whole.size) > width && text_is_path(whole)) {
        while (end.size && end_width >= width) {
            end_width -= text_character_width(text_decode_safe(&end));
        }
    } else if (end_width > width && end.size == whole.size && name_after_scope(whole).size) {
        const struct bytes outermost = bytes_before(whole, "::");
        end = name_after_scope(whole);
        start = text_width(outermost) + text_width(end) < width ? outermost : start;
    } else if (end_width > width && end.size == whole.size) {
        const struct bytes distinction = distinction_of(whole);
        int32_t room = width - 1 - (int32_t)min_size(distinction.size, (size_t)width);
        if (distinction.size && room >= width / 2) {
            for (struct bytes rest = whole;
                 (room -= text_character_width(text_decode_safe(&rest))) >= 0 && rest.size;) {
                start.size = whole.size - rest.size;
            }
            end = distinction;
        }
    }
    if (end.size < whole.size) {
        struct buffer shortened = {.arena = text->arena};
        buffer_append(&shortened, start);
        buffer_append_text(&shortened, "…");
        buffer_append(&shortened, end);
        text->size = 0;
        buffer_append(text, buffer_bytes(&shortened));
        arena_release(text->arena, shortened.data);
    }
}

void layout_append_padded(struct buffer *line, struct bytes text, int32_t width, bool right_aligned)
{
    if (right_aligned) {
        layout_append_blanks(line, width - text_width(text));
        text_append_safe(line, text);
    } else {
        layout_append_blanks(line, width - text_append_fitted(line, text, width));
    }
}

void layout_append_bar(struct buffer *line, const struct layout_column *column, struct cell cell)
{
    if (column->bar_width) {
        buffer_append_char(line, ' ');
        const int32_t used = glyphs_append_signed_bar(line, cell_number(cell) / column->bar_whole, column->bar_width);
        layout_append_blanks(line, column->bar_width - used);
    }
}
