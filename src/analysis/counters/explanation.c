#include "analysis/counters/explanation.h"

#include "analysis/counters/wording.h"

/* A figure is given as a cause when it has moved by this factor. */
#define CAUSE_FACTOR 1.1

/* A unit that is less busy than this on both sides holds nothing back, however its work changes. */
enum { LEAST_BUSY_PERCENT = 10, MOST_CAUSES = 2 };

/* Where the busiest unit stays below this, the time goes to waiting, of which its work says little. */
enum { LEAST_TELLING_PERCENT = BUSY_PERCENT / 2 };

struct writer {
    const struct kernel_change *change;
    const struct figures *a;
    const struct figures *b;
    struct explanation explanation;
    struct buffer text;
    uint32_t cause_count;    /* in the sentence that is being written */
    const char *brief_cause; /* its first cause */
};

static double ratio_of(const struct writer *writer, enum figure figure)
{
    return writer->b->of[figure] / writer->a->of[figure];
}

/* "-31%", "+83%", or "8.20×" for a rise to over twice as much. */
static const char *format_change(const struct writer *writer, double ratio)
{
    const double percent = round(100 * fabs(ratio - 1));
    if (ratio > 2) {
        return arena_format(writer->text.arena, "%s", format_quantity(ratio, UNIT_RATIO).text);
    }
    return arena_format(writer->text.arena, "%s%s%%", ratio < 1 ? "-" : "+", format_quantity(percent, UNIT_COUNT).text);
}

static const char *format_move(const struct writer *writer, enum figure figure)
{
    return arena_format(writer->text.arena, "%s → %s", format_figure(writer->a, figure).text,
                        format_figure(writer->b, figure).text);
}

static bool start_cause(struct writer *writer, enum figure figure, const char *brief)
{
    if (writer->cause_count == MOST_CAUSES || writer->explanation.cites[figure]) {
        return false;
    }
    /* A kernel's resources go with a change, and do not cause it by themselves. */
    const bool is_resource = figure == FIGURE_REGISTERS || figure == FIGURE_SHARED_BYTES;
    buffer_append_text(&writer->text, writer->cause_count++ ? ", " : is_resource ? ", with " : ": ");
    writer->brief_cause = writer->brief_cause ? writer->brief_cause : brief;
    writer->explanation.cites[figure] = true;
    return true;
}

/* Gives a figure as a cause if it has risen, or fallen, as `should_rise` says. */
static void cite(struct writer *writer, enum figure figure, const char *name, bool should_rise)
{
    const double ratio = ratio_of(writer, figure);
    if (ratio_passes(ratio, CAUSE_FACTOR) && (ratio > 1) == should_rise) {
        const char *words = arena_format(writer->text.arena, "%s %s", name, format_move(writer, figure));
        if (start_cause(writer, figure, words)) {
            buffer_append_text(&writer->text, words);
        }
    }
}

/* The same for a share of waste, which must be large on one side to matter. */
static void cite_waste(struct writer *writer, enum figure figure, const char *name, bool should_rise)
{
    if (fabs(writer->b->of[figure] - writer->a->of[figure]) >= LEAST_BUSY_PERCENT) {
        cite(writer, figure, name, should_rise);
    }
}

static void cite_work(struct writer *writer, enum figure unit, const char *name, bool should_rise)
{
    const double ratio = change_work_ratio(writer->change, unit);
    if (unit != writer->change->unit && writer->change->same_device && ratio_passes(ratio, CAUSE_FACTOR) &&
        (ratio > 1) == should_rise && fmax(writer->a->of[unit], writer->b->of[unit]) >= LEAST_BUSY_PERCENT) {
        const char *words = arena_format(writer->text.arena, "%s %s", name, format_change(writer, ratio));
        if (start_cause(writer, unit, words)) {
            buffer_append_text(&writer->text, words);
        }
    }
}

/* The L1 cache's work is its accesses times the passes that each takes. */
static void cite_passes(struct writer *writer, bool more_work)
{
    const double passes = writer->change->factors[FACTOR_WORK] / change_work_ratio(writer->change, FIGURE_LOAD_STORE);
    if (figures_show_many_passes(more_work ? writer->b : writer->a) && ratio_passes(passes, CAUSE_FACTOR) &&
        (passes > 1) == more_work && start_cause(writer, FIGURE_LOAD_STORE, NULL)) {
        const bool only_global = (more_work ? writer->b : writer->a)->of[FIGURE_SHARED_BYTES] == 0;
        buffer_format(&writer->text, "each access takes %s passes, as with %s coalescing%s",
                      more_work ? "more" : "fewer", more_work ? "worse" : "better",
                      only_global ? ""
                      : more_work ? " or more bank conflicts"
                                  : " or fewer bank conflicts");
    }
}

static void cite_causes_of_work(struct writer *writer, bool more)
{
    const enum figure unit = writer->change->unit;
    if (unit == FIGURE_DRAM || unit == FIGURE_MEMORY) {
        cite(writer, FIGURE_DRAM_BYTES, "traffic", more);
        cite_waste(writer, FIGURE_L2_HIT, "L2 hits", !more);
    }
    if (unit == FIGURE_DRAM || unit == FIGURE_MEMORY || unit == FIGURE_L2 || unit == FIGURE_L1) {
        cite_waste(writer, FIGURE_EXCESS_SECTORS, "excess sectors", more);
        cite_waste(writer, FIGURE_LOCAL_SECTORS, "local memory", more);
    }
    if (unit == FIGURE_L2) {
        cite_waste(writer, FIGURE_L1_HIT, "L1 hits", !more);
    } else if (unit == FIGURE_L1) {
        cite_waste(writer, FIGURE_CONFLICTED_PASSES, "conflicted passes", more);
        cite_passes(writer, more);
        cite_work(writer, FIGURE_LOAD_STORE, "loads and stores", more);
    } else if (unit == FIGURE_LOAD_STORE) {
        /* Tiles in shared memory and registers are how a kernel saves loads. */
        cite(writer, FIGURE_REGISTERS, "registers", !more);
        cite(writer, FIGURE_SHARED_BYTES, "shared memory", !more);
    } else if (unit != FIGURE_DRAM && unit != FIGURE_MEMORY) {
        cite(writer, FIGURE_INSTRUCTIONS, "instructions", more);
        cite_waste(writer, FIGURE_ACTIVE_LANES, "active threads", !more);
    }
}

static bool has_small_grid(const struct figures *figures)
{
    return figures->of[FIGURE_BLOCKS] < figures->of[FIGURE_CORES];
}

static void cite_causes_of_use(struct writer *writer, bool fuller)
{
    const struct figures *emptier = fuller ? writer->a : writer->b;
    const enum figure busier = figures_busiest_unit(fuller ? writer->a : writer->b);
    /* A unit is used less when another one has become the limit. */
    if (busier != FIGURE_COUNT && emptier->of[busier] >= BUSY_PERCENT &&
        emptier->of[busier] > CAUSE_FACTOR * emptier->of[writer->change->unit] && start_cause(writer, busier, NULL)) {
        buffer_format(&writer->text, "the limit %s %s, at %s", fuller ? "was" : "is now", unit_phrase(busier),
                      format_figure(emptier, busier).text);
        return;
    }
    if (has_small_grid(emptier) && writer->a->of[FIGURE_BLOCKS] != writer->b->of[FIGURE_BLOCKS]) {
        const char *words = arena_format(writer->text.arena, "%s blocks", format_move(writer, FIGURE_BLOCKS));
        if ((ratio_of(writer, FIGURE_BLOCKS) > 1) == fuller && start_cause(writer, FIGURE_BLOCKS, words)) {
            buffer_format(&writer->text, "%s for %s multiprocessors", words, format_figure(emptier, FIGURE_CORES).text);
        }
    } else {
        cite(writer, FIGURE_CORES_ACTIVE, "multiprocessors with work", fuller);
    }
    cite(writer, FIGURE_OCCUPANCY, "occupancy", fuller);
    cite_work(writer, FIGURE_LOAD_STORE, "loads and stores", !fuller);
}

/* "31% less", or "4.46× the" for a rise to over twice as much. */
static const char *format_amount(const struct writer *writer, double ratio, const char *less)
{
    if (ratio > 2) {
        return arena_format(writer->text.arena, "%s the", format_quantity(ratio, UNIT_RATIO).text);
    }
    return arena_format(writer->text.arena, "%s%% %s", format_quantity(round(100 * fabs(ratio - 1)), UNIT_COUNT).text,
                        ratio < 1 ? less : "more");
}

/* Each of these three goes on from "It", and returns the same in brief. */
static const char *write_work(struct writer *writer, double ratio)
{
    const enum figure unit = writer->change->unit;
    const char *name = arena_format(writer->text.arena, "%s work", unit_short_name(unit));
    if (!writer->change->same_device) {
        buffer_format(&writer->text, " needs %s time of %s", format_amount(writer, ratio, "less"), unit_phrase(unit));
        name = arena_format(writer->text.arena, "%s time", unit_short_name(unit));
    } else if (unit == FIGURE_ISSUE) {
        buffer_format(&writer->text, " issues %s instructions", format_amount(writer, ratio, "fewer"));
        name = "instructions";
    } else {
        buffer_format(&writer->text, " gives %s %s work", unit_phrase(unit), format_amount(writer, ratio, "less"));
    }
    cite_causes_of_work(writer, ratio > 1);
    return arena_format(writer->text.arena, "%s %s", name, format_change(writer, ratio));
}

static const char *write_use(struct writer *writer, double ratio)
{
    const enum figure unit = writer->change->unit;
    const char *shares = format_move(writer, unit);
    buffer_format(&writer->text, " keeps %s %s (%s)", unit_phrase(unit), ratio < 1 ? "busier" : "less busy", shares);
    cite_causes_of_use(writer, ratio < 1);
    return writer->brief_cause ? writer->brief_cause
                               : arena_format(writer->text.arena, "%s busy %s", unit_short_name(unit), shares);
}

static const char *write_clock(struct writer *writer, double ratio)
{
    const char *clocks = format_move(writer, FIGURE_CLOCK);
    buffer_format(&writer->text, " ran at a %s clock (%s MHz)", ratio < 1 ? "higher" : "lower", clocks);
    return arena_format(writer->text.arena, "clock %s MHz", clocks);
}

static void write_factor(struct writer *writer, enum change_factor factor, bool is_against)
{
    static const char *(*const writers[FACTOR_COUNT])(struct writer *, double) = {
        [FACTOR_WORK] = write_work, [FACTOR_USE] = write_use, [FACTOR_CLOCK] = write_clock};
    writer->cause_count = 0;
    writer->brief_cause = NULL;
    buffer_append_text(&writer->text, is_against ? " But it" : writer->explanation.brief ? " It also" : " It");
    const char *brief = writers[factor](writer, writer->change->factors[factor]);
    buffer_append_char(&writer->text, '.');
    writer->explanation.cites[factor == FACTOR_CLOCK ? FIGURE_CLOCK : writer->change->unit] = true;
    writer->explanation.brief = writer->explanation.brief ? writer->explanation.brief : brief;
}

/* Those that push the time the way it went come first, the strongest before the others. */
static void write_factors(struct writer *writer)
{
    const struct kernel_change *change = writer->change;
    double pushes[FACTOR_COUNT];
    for (size_t factor = 0; factor < FACTOR_COUNT; factor++) {
        pushes[factor] = change->time_ratio > 1 ? change->factors[factor] : 1 / change->factors[factor];
    }
    for (size_t written = 0; written < FACTOR_COUNT; written++) {
        enum change_factor next = FACTOR_WORK;
        for (enum change_factor factor = 0; factor < FACTOR_COUNT; factor++) {
            next = pushes[factor] > pushes[next] || isnan(pushes[next]) ? factor : next;
        }
        if (written == 0 || pushes[next] > CHANGE_NOISE || pushes[next] < 1 / CAUSE_FACTOR) {
            write_factor(writer, next, pushes[next] < 1);
        }
        pushes[next] = NAN;
    }
}

/* Without throughputs, the figures of waste are all that can be set beside the time. */
static void write_without_throughput(struct writer *writer)
{
    const bool slower = writer->change->time_ratio > 1;
    buffer_append_text(&writer->text, " What bounds it was not measured on both sides");
    const size_t size = writer->text.size;
    buffer_append_text(&writer->text, ". These changed along with the time");
    cite_waste(writer, FIGURE_CONFLICTED_PASSES, "conflicted passes", slower);
    cite_waste(writer, FIGURE_EXCESS_SECTORS, "excess sectors", slower);
    cite_waste(writer, FIGURE_LOCAL_SECTORS, "local memory", slower);
    cite(writer, FIGURE_DRAM_BYTES, "DRAM traffic", slower);
    cite(writer, FIGURE_INSTRUCTIONS, "instructions", slower);
    writer->text.size = writer->cause_count ? writer->text.size : size;
    buffer_append_text(&writer->text, writer->cause_count ? "." : ", so the cause is unknown.");
    const char *hint =
        writer->brief_cause ? arena_format(writer->text.arena, "perhaps %s", writer->brief_cause) : "unknown";
    writer->explanation.brief = writer->change->same_device ? hint : "another GPU";
}

struct explanation explanation_of(struct arena *arena, const struct kernel_change *change)
{
    struct writer writer = {change, &change->sides[0]->figures, &change->sides[1]->figures, .text.arena = arena};
    const double ratio = change->time_ratio;
    if (!(ratio > 0)) {
        return (struct explanation){"not timed", "A side was not timed, so there is no change in time to explain."};
    }
    buffer_append_text(&writer.text, format_move(&writer, FIGURE_DURATION));
    if (!ratio_passes(ratio, CHANGE_NOISE)) {
        buffer_append_text(&writer.text, ": the same, within the noise of a recording.");
        return (struct explanation){"no change", buffer_text(&writer.text)};
    }
    buffer_format(&writer.text, ", %s as %s%s.", format_quantity(fmax(ratio, 1 / ratio), UNIT_RATIO).text,
                  ratio < 1 ? "fast" : "slow", change->same_device ? "" : ", on another GPU with other peaks");
    if (change->unit == FIGURE_COUNT) {
        write_without_throughput(&writer);
    } else {
        write_factors(&writer);
        if (fmax(writer.a->of[change->unit], writer.b->of[change->unit]) < LEAST_TELLING_PERCENT) {
            buffer_append_text(&writer.text, " No unit is near its peak, so this is a hint only.");
            writer.explanation.brief = arena_format(arena, "perhaps %s", writer.explanation.brief);
        }
    }
    writer.explanation.sentences = buffer_text(&writer.text);
    return writer.explanation;
}
