#include "views/timeline/highlight.h"

#include "base/job.h"
#include "base/text.h"
#include "measure/critical_path.h"
#include "store/index.h"

/* The strip tells the parts of the path apart, and beside them these. */
enum { STRIP_UNEXPLAINED = PATH_PART_COUNT, STRIP_NOT_REPLAYED, STRIP_KINDS };

static const struct {
    const char *label;
    uint32_t glyph;
    enum ink ink;
} looks[STRIP_KINDS] = {
    [PATH_COMPUTE] = {"compute", U'█', INK_ACCENT},
    [PATH_COMMUNICATION] = {"communication", U'▓', INK_BAD},
    [PATH_COPY] = {"copy", U'▒', INK_NOTICE},
    [PATH_HOST] = {"host", U'░', INK_PLAIN},
    [PATH_LAUNCH] = {"launch", U'=', INK_PLAIN},
    [STRIP_UNEXPLAINED] = {"unexplained", U'?', INK_NOTICE},
    [STRIP_NOT_REPLAYED] = {"not replayed", U'─', INK_MUTED},
};

/* A coverage that grows by ranges in the order of their starts. */
struct growing_coverage {
    VECTOR(struct time_range) ranges;
    VECTOR(int64_t) covered_before;
    int64_t before_last_ns;
};

struct path_highlight {
    struct growing_coverage whole;
    struct growing_coverage parts[STRIP_NOT_REPLAYED];
    struct growing_coverage *tracks;
    struct growing_coverage *groups;
};

static void cover(struct arena *arena, struct growing_coverage *coverage, struct time_range range)
{
    const size_t count = coverage->ranges.count;
    if (count && range.start <= VECTOR_LAST(&coverage->ranges).end) {
        VECTOR_LAST(&coverage->ranges) = range_cover(VECTOR_LAST(&coverage->ranges), range);
        return;
    }
    coverage->before_last_ns += count ? range_length(VECTOR_LAST(&coverage->ranges)) : 0;
    if (count % COVERAGE_SAMPLE_SPACING == 0) {
        VECTOR_PUSH(arena, &coverage->covered_before, coverage->before_last_ns);
    }
    VECTOR_PUSH(arena, &coverage->ranges, range);
}

static double share_of_cell(const struct growing_coverage *coverage, const struct axis *axis, int32_t cell)
{
    struct time_range range = axis_cell_range(axis, cell);
    range.end = max_i64(range.end, range.start + 1);
    const struct coverage grown = {coverage->ranges.items, coverage->covered_before.items, coverage->ranges.count};
    return (double)coverage_in(&grown, range) / (double)range_length(range);
}

const struct path_highlight *highlight_create(struct arena *arena, const struct scope *scope)
{
    const struct trace *trace = scope->trace;
    const struct critical_path *path = measure_critical_path(scope);
    struct path_highlight *highlight = ARENA_NEW(arena, struct path_highlight);
    highlight->tracks = ARENA_ARRAY(arena, struct growing_coverage, trace->track_count);
    highlight->groups = ARENA_ARRAY(arena, struct growing_coverage, trace->group_count);
    for (size_t index = 0; index < path->stretch_count; index++) {
        job_check_every(index);
        const struct path_stretch *stretch = &path->stretches[index];
        const struct path_row *row = &path->rows[stretch->row];
        cover(arena, &highlight->whole, stretch->range);
        cover(arena, &highlight->parts[row->subject == SUBJECT_UNEXPLAINED ? STRIP_UNEXPLAINED : (size_t)row->part],
              stretch->range);
        if (stretch->track != NO_INDEX) {
            cover(arena, &highlight->tracks[stretch->track], stretch->range);
            cover(arena, &highlight->groups[trace->tracks[stretch->track].group], stretch->range);
        }
    }
    return path->stretch_count ? highlight : NULL;
}

struct time_range highlight_range(const struct path_highlight *highlight)
{
    return range_cover(highlight->whole.ranges.items[0], VECTOR_LAST(&highlight->whole.ranges));
}

static size_t strip_kind_at(const struct panel *panel, int32_t cell)
{
    size_t largest = STRIP_NOT_REPLAYED;
    double most = 0;
    for (size_t kind = 0; kind < STRIP_NOT_REPLAYED; kind++) {
        const double share = share_of_cell(&panel->highlight->parts[kind], &panel->axis, cell);
        largest = share > most ? kind : largest;
        most = fmax(most, share);
    }
    return largest;
}

void highlight_draw_strip(const struct panel *panel, struct canvas cells)
{
    for (int32_t start = 0, end; start < cells.width; start = end) {
        const size_t kind = strip_kind_at(panel, start);
        for (end = start + 1; end < cells.width && strip_kind_at(panel, end) == kind;) {
            end++;
        }
        const struct style style = STYLE(looks[kind].ink, 0);
        canvas_repeat(cells, start, 0, end - start, style, looks[kind].glyph);
        const int32_t spare = end - start - text_width(bytes_of(looks[kind].label)) - 2;
        if (spare >= 2) {
            canvas_format(cells, start + spare / 2, 0, style, " %s ", looks[kind].label);
        }
    }
}

bool highlight_has_holes(const struct panel *panel)
{
    for (int32_t cell = 0; cell < panel->axis.width; cell++) {
        if (share_of_cell(&panel->highlight->whole, &panel->axis, cell) == 0) {
            return true;
        }
    }
    return false;
}

static bool is_block(uint32_t glyph)
{
    return glyph >= U'▀' && glyph <= U'▓' && glyph != U'▏';
}

/* About how much of its cell a shade or a level says is busy; 0 for any other glyph. */
static double fullness_of(uint32_t glyph)
{
    return glyph >= U'▁' && glyph <= U'█'   ? (glyph - U'▀') / 8.0
           : glyph >= U'░' && glyph <= U'▓' ? (glyph - U'▐') / 4.0
                                            : 0;
}

void highlight_mark_row(const struct panel *panel, struct timeline_row row, struct canvas cells)
{
    if (row.kind == ROW_COUNTER || row.kind == ROW_BANDS) {
        return;
    }
    const uint32_t track = layout_track_of(&panel->layout, row);
    const struct growing_coverage *coverage =
        row.kind == ROW_GROUP ? &panel->highlight->groups[row.group] : &panel->highlight->tracks[track];
    const bool leads = row.kind == ROW_GROUP || row.index == panel->trace->tracks[track].first_lane;
    for (int32_t x = 0; x < cells.width; x++) {
        struct grid_cell *cell = canvas_cell(cells, x, 0);
        const double share = share_of_cell(coverage, &panel->axis, x);
        const uint8_t emphasis = cell->style.attributes & (STYLE_CURSOR | STYLE_MATCH);
        const bool in_label = emphasis || cell->style.attributes & STYLE_FILLED;
        if (share == 0) {
            cell->character = is_block(cell->character) || cell->character == U'─' ? U'·' : cell->character;
            cell->style = STYLE(INK_MUTED, emphasis);
        } else if (cell->character == ' ' && !in_label && leads) {
            *cell = (struct grid_cell){U'=', 0, STRONG};
        } else if (cell->character == U'─') {
            *cell = (struct grid_cell){U'=', 0, STYLE(cell->style.ink, cell->style.attributes | STYLE_BOLD)};
        } else {
            cell->character = share < fullness_of(cell->character) ? canvas_shade_glyph(share) : cell->character;
            cell->style.attributes |= STYLE_BOLD;
        }
    }
}
