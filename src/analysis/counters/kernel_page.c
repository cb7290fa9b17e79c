#include "analysis/counters/kernel_page.h"

#include "analysis/counters/record_tables.h"
#include "analysis/counters/wording.h"
#include "analysis/detail_cells.h"
#include "analysis/events/slice_table.h"
#include "analysis/reporting.h"
#include "base/path.h"
#include "base/sort.h"
#include "base/tokens.h"
#include "measure/counters/records.h"
#include "names/counters.h"

enum { MOST_UNITS = 4, MOST_STALLS = 5, LEAST_SHOWN_PERCENT = 1, LEAST_PROBLEM_PERCENT = 3 };

/* A line with fewer of a kernel's samples is one among many, and no place to start. */
enum { HOT_LINE_PERCENT = 10 };

struct page {
    struct report *report;
    struct arena *arena;
    const struct kernel_counters *kernel;
    const struct figures *figures;
    struct hot_spots spots; /* by line */
};

static bool knows(const struct page *page, enum figure figure)
{
    return !isnan(page->figures->of[figure]);
}

static void start_line(struct buffer *text)
{
    buffer_append_text(text, text->size > 0 ? "\n" : "");
}

static void append_unknown(const struct page *page, struct buffer *text, const char *what, enum counter_topic topic)
{
    const char *option = names_collecting_option(kernel_profiler(page->kernel), topic);
    start_line(text);
    if (option) {
        buffer_format(text, "%s: unknown; collect with %s", what, option);
    } else {
        buffer_format(text, "%s: unknown; not in this profiler's counters", what);
    }
}

static void add_unknown(const struct page *page, const char *id, const char *title, const char *what,
                        enum counter_topic topic)
{
    struct buffer text = {.arena = page->arena};
    append_unknown(page, &text, what, topic);
    report_add_text(page->report, id, title, buffer_text(&text));
}

static void describe_figure(const struct page *page, struct buffer *text, const char *before, enum figure figure,
                            const char *after)
{
    reporting_describe_cell(text, before, cell_real(page->figures->of[figure]), figure_types[figure].unit, after);
}

static void append_hottest_line(struct buffer *text, struct hot_spots spots)
{
    size_t index = 0;
    while (index < spots.count && !spots.items[index].file) {
        index++;
    }
    if (index < spots.count && percent_of(spots.items[index].samples, spots.samples) >= HOT_LINE_PERCENT) {
        const struct hot_spot *spot = &spots.items[index];
        buffer_format(text, "\nIts hottest line is %s:%s, with %s of the samples.", path_base_name(spot->file),
                      format_integer(spot->line, UNIT_ID).text,
                      format_percent(percent_of(spot->samples, spots.samples)).text);
    }
}

const char *kernel_page_top_verdict(struct arena *arena, const struct counted_kernels *kernels)
{
    const struct kernel_counters *top = kernels->items;
    const double percent = percent_of(top->group->total_ns, kernels->groups->total_ns);
    struct buffer text = {.arena = arena};
    buffer_append_text(&text, top->group->short_name);
    if (!isnan(percent)) {
        buffer_format(&text, " takes %s of the kernel time", format_percent(percent).text);
    }
    buffer_append_text(&text, ". ");
    append_verdict(&text, &top->figures);
    append_hottest_line(&text, kernel_hot_spots(arena, top, true));
    return buffer_text(&text);
}

static void add_verdict(const struct page *page)
{
    const struct kernel_counters *kernel = page->kernel;
    struct buffer text = {.arena = page->arena};
    append_verdict(&text, page->figures);
    if (kernel->is_lent) {
        const char *file = bytes_after_last(bytes_of(kernel->trace->path), '/').data;
        buffer_format(&text, " From %s of its launches%s in %s.", format_figure(page->figures, FIGURE_LAUNCHES).text,
                      kernel->has_other_sizes ? ", at another grid size," : "", *file ? file : kernel->trace->path);
        if (knows(page, FIGURE_DURATION)) {
            buffer_format(&text, " A launch took %s there.", format_figure(page->figures, FIGURE_DURATION).text);
        }
    }
    append_hottest_line(&text, page->spots);
    report_add_note(page->report, "%s", buffer_text(&text));
    const struct kernel_problems problems = kernel_problems_of(kernel);
    for (size_t index = 0; index < problems.count && 100 * problems.items[index].share >= LEAST_PROBLEM_PERCENT;
         index++) {
        const struct problem_words words = problem_words_of(page->arena, &problems.items[index]);
        report_add_text(page->report, words.code,
                        arena_format(page->arena, "%s: up to ~%s of its time", words.title,
                                     format_percent(100 * problems.items[index].share).text),
                        arena_format(page->arena, "%s %s %s", kernel->launches.count > 1 ? "Its worst launch" : "It",
                                     words.evidence, words.advice));
    }
}

static void add_bars(const struct page *page, struct chart chart, const struct chart_point *points, size_t count)
{
    chart.kind = CHART_BARS;
    chart.y_unit = UNIT_PERCENT;
    chart.ceiling = 100;
    chart.series = reporting_series(page->arena, points, count);
    chart.series_count = 1;
    report_add_chart(page->report, &chart);
}

/* Each side has its busiest units under it. */
static void add_throughput(const struct page *page)
{
    struct chart_point *points = ARENA_ARRAY(page->arena, struct chart_point, FIGURE_COUNT);
    size_t count = 0;
    for (enum figure side = FIGURE_COMPUTE; side <= FIGURE_MEMORY; side++) {
        const enum chart_paint paint = side == FIGURE_COMPUTE ? PAINT_COMPUTE : PAINT_COPY;
        if (knows(page, side)) {
            points[count++] = (struct chart_point){
                .y = page->figures->of[side], .label = side == FIGURE_COMPUTE ? "Compute" : "Memory", .paint = paint};
        }
        const size_t first = count;
        for (const enum figure *unit = figure_units; *unit != FIGURE_COUNT; unit++) {
            const bool of_memory = unit_is_of_memory(*unit);
            if (of_memory == (side == FIGURE_MEMORY) &&
                page->figures->of[*unit] >= (of_memory ? 0 : LEAST_SHOWN_PERCENT)) {
                points[count++] =
                    (struct chart_point){.y = page->figures->of[*unit],
                                         .label = arena_format(page->arena, "  %s", figure_types[*unit].title),
                                         .paint = paint};
            }
        }
        SORT_BY(page->arena, points + first, count - first, FALLING(y));
        count = min_size(count, first + MOST_UNITS);
    }
    if (count > 0) {
        add_bars(page, (struct chart){.id = "throughput", .title = "Throughput against peak"}, points, count);
    }
    if (figures_bound(page->figures) == KERNEL_BOUND_UNKNOWN) {
        add_unknown(page, "throughput_unknown", count > 0 ? NULL : "Throughput against peak",
                    "Compute and memory throughput", TOPIC_THROUGHPUT);
    }
}

static void add_memory(const struct page *page)
{
    static const struct {
        const char *name;
        enum figure bytes;
        enum figure hits;
    } levels[] = {{"L1", FIGURE_L1_BYTES, FIGURE_L1_HIT}, {"L2", FIGURE_L2_BYTES, FIGURE_L2_HIT}};
    struct buffer text = {.arena = page->arena};
    const double *of = page->figures->of;
    for (size_t level = 0; level < COUNT_OF(levels); level++) {
        if (knows(page, levels[level].hits) || knows(page, levels[level].bytes)) {
            start_line(&text);
            buffer_format(&text, "%-4s %10s  %s hits", levels[level].name,
                          format_figure(page->figures, levels[level].bytes).text,
                          format_figure(page->figures, levels[level].hits).text);
        }
    }
    if (knows(page, FIGURE_DRAM_BYTES)) {
        start_line(&text);
        buffer_format(&text, "DRAM %10s", format_figure(page->figures, FIGURE_DRAM_BYTES).text);
        if (of[FIGURE_DURATION] > 0) {
            const double gib_per_second = of[FIGURE_DRAM_BYTES] / of[FIGURE_DURATION] * 1e9 / (1 << 30);
            buffer_format(&text, "  %s", format_quantity(gib_per_second, UNIT_GIB_PER_SECOND).text);
        }
    }
    if (!knows(page, FIGURE_DRAM_BYTES) || !knows(page, FIGURE_L1_HIT) || !knows(page, FIGURE_L2_HIT)) {
        append_unknown(page, &text, text.size > 0 ? "The other levels" : "Traffic and hit rates", TOPIC_TRAFFIC);
    }
    struct buffer accesses = {.arena = page->arena};
    describe_figure(page, &accesses, "", FIGURE_SECTORS_PER_REQUEST, " sectors a request");
    describe_figure(page, &accesses, "", FIGURE_EXCESS_SECTORS, " excess");
    describe_figure(page, &accesses, "", FIGURE_LOCAL_SECTORS, " local");
    describe_figure(page, &accesses, "", FIGURE_BANK_CONFLICTS, " bank conflicts");
    if (accesses.size > 0) {
        start_line(&text);
        buffer_append(&text, buffer_bytes(&accesses));
    }
    if (!knows(page, FIGURE_SECTORS_PER_REQUEST)) {
        append_unknown(page, &text, knows(page, FIGURE_BANK_CONFLICTS) ? "Coalescing" : "Coalescing, bank conflicts",
                       TOPIC_ACCESSES);
    }
    report_add_text(page->report, "memory", "Memory hierarchy, per launch", buffer_text(&text));
}

static void add_occupancy(const struct page *page)
{
    struct buffer text = {.arena = page->arena};
    const enum figure limit = figures_occupancy_limit(page->figures);
    describe_figure(page, &text, "", FIGURE_OCCUPANCY, " achieved");
    describe_figure(page, &text, "", FIGURE_THEORETICAL_OCCUPANCY, " possible");
    if (limit != FIGURE_COUNT) {
        reporting_separate(&text);
        buffer_append_text(&text, "limited by ");
        append_occupancy_limits(&text, page->figures);
        buffer_append_text(&text, "\nBlocks per multiprocessor allowed by");
        for (enum figure room = FIGURE_ROOM_BY_REGISTERS; room <= FIGURE_ROOM_BY_BARRIERS; room++) {
            if (knows(page, room)) {
                buffer_format(&text, "%s %s %s", text.data[text.size - 1] == 'y' ? "" : ",", figure_types[room].title,
                              format_figure(page->figures, room).text);
            }
        }
    }
    if (!knows(page, FIGURE_OCCUPANCY)) {
        append_unknown(page, &text, "Achieved occupancy", TOPIC_OCCUPANCY);
    }
    if (limit == FIGURE_COUNT && !knows(page, FIGURE_THEORETICAL_OCCUPANCY)) {
        append_unknown(page, &text, "Its limit", TOPIC_OCCUPANCY_LIMIT);
    }
    start_line(&text);
    describe_figure(page, &text, "", FIGURE_BLOCKS, page->figures->of[FIGURE_BLOCKS] == 1 ? " block" : " blocks");
    describe_figure(page, &text, "", FIGURE_CORES, " multiprocessors");
    describe_figure(page, &text, "", FIGURE_CORES_ACTIVE, " of their time busy");
    if (text.data[text.size - 1] == '\n') {
        text.size--;
    }
    if (knows(page, FIGURE_ACTIVE_LANES)) {
        buffer_format(&text, "\n%s of a warp's threads are active",
                      format_figure(page->figures, FIGURE_ACTIVE_LANES).text);
    } else {
        append_unknown(page, &text, "Active threads", TOPIC_THREADS);
    }
    report_add_text(page->report, "occupancy", "Occupancy", buffer_text(&text));
}

static void add_stalls(const struct page *page)
{
    static const char title[] = "Stall reasons";
    const struct kernel_counters *kernel = page->kernel;
    if (kernel->stall_count == 0) {
        add_unknown(page, "stalls", title, "What warps wait for", TOPIC_STALLS);
        return;
    }
    struct buffer text = {.arena = page->arena};
    for (const struct stall *stall = kernel->stalls;
         stall < kernel->stalls + min_size(kernel->stall_count, MOST_STALLS); stall++) {
        const char *meaning = names_stall_meaning(stall->reason);
        if (stall == kernel->stalls || stall->percent >= LEAST_SHOWN_PERCENT) {
            start_line(&text);
            buffer_format(&text, "%-19s %5s %6s cycles%s%s", stall->reason, format_percent(stall->percent).text,
                          format_quantity(stall->cycles, UNIT_NUMBER).text, meaning ? "  for " : "",
                          meaning ? meaning : "");
        }
    }
    report_add_text(page->report, "stalls", "Stall reasons: what a warp waits for before each instruction",
                    buffer_text(&text));
}

static void add_advice(const struct page *page)
{
    const recorded_advice_list advice = kernel_advice(page->arena, page->kernel, true);
    struct buffer text = {.arena = page->arena};
    if (advice.count == 0) {
        add_unknown(page, "advice", "The profiler's own advice", "Advice", TOPIC_ADVICE);
        return;
    }
    for (size_t index = 0; index < advice.count; index++) {
        const struct recorded_advice *item = &advice.items[index];
        buffer_format(&text, "%s%s", index ? "\n\n" : "", item->rule);
        if (!isnan(item->speedup_percent)) {
            buffer_format(&text, " (~%s of %s)", format_percent(item->speedup_percent).text,
                          item->is_of_one_unit ? "one unit's efficiency" : "its time");
        }
        buffer_format(&text, ": %s", item->message);
    }
    report_add_text(page->report, "advice",
                    page->kernel->launches.count > 1 ? "The profiler's own advice, on the longest launch"
                                                     : "The profiler's own advice",
                    buffer_text(&text));
}

static void add_hot_lines(const struct page *page, const struct counter_row *row)
{
    const struct hot_spots spots = page->spots;
    if (spots.count == 0) {
        add_unknown(page, "source", "Hottest source lines", "Samples", TOPIC_SAMPLES);
        return;
    }
    const bool has_lines = spots.samples_without_line < spots.samples;
    struct table table = hot_spot_table_create(page->arena, row, spots);
    report_add_table(page->report, &table);
    if (!has_lines) {
        add_unknown(page, "lines", NULL, "Source lines", TOPIC_LINES);
    } else if (percent_of(spots.samples_without_line, spots.samples) >= LEAST_SHOWN_PERCENT) {
        report_add_note(page->report, "%s of the samples are in code without lines, such as library routines.",
                        format_percent(percent_of(spots.samples_without_line, spots.samples)).text);
    }
}

void kernel_page_add_sections(struct report *report, const struct counter_row *row)
{
    const struct page page = {report, report->arena, row->kernel, &row->kernel->figures,
                              kernel_hot_spots(report->arena, row->kernel, true)};
    add_verdict(&page);
    add_throughput(&page);
    add_memory(&page);
    add_occupancy(&page);
    add_stalls(&page);
    add_hot_lines(&page, row);
    add_advice(&page);
}

struct report *kernel_page(struct arena *arena, const struct counter_row *row)
{
    const struct kernel_group *group = row->kernel->group;
    const struct detail *launch =
        group->launch ? group->launch : slice_detail(row->kernel->trace, row->kernel->longest);
    struct report *report = report_create(arena, row->short_name);
    reporting_add(report, "count", "Calls", UNIT_COUNT, cell_integer(group->count));
    reporting_add(report, "mean", "Mean", UNIT_NS, cell_real(group->mean_ns));
    reporting_add(report, "grid", "Grid", UNIT_TEXT,
                  cell_estimated(detail_launch_cell(launch, DETAIL_GRID), group->varying & DETAIL_GRID));
    reporting_add(report, "block", "Block", UNIT_TEXT,
                  cell_estimated(detail_launch_cell(launch, DETAIL_BLOCK), group->varying & DETAIL_BLOCK));
    reporting_add(report, "registers", "Regs", UNIT_COUNT, detail_launch_cell(launch, DETAIL_REGISTERS));
    reporting_add(report, "shared_memory", "Shared", UNIT_BYTES, detail_launch_cell(launch, DETAIL_SHARED_BYTES));
    kernel_page_add_sections(report, row);
    if (group->calls.count > 1 || (group->calls.count == 1 && row->scope->trace->facts.timing == TIMING_RECORDED)) {
        slice_table_add_calls(report, row->scope, group->calls);
    }
    if (strcmp(group->demangled_name, row->short_name) != 0) {
        report_add_text(report, "name", "Whole name", group->demangled_name);
    }
    return report;
}
