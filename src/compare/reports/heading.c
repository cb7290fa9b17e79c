#include "compare/reports/heading.h"

#include "analysis/reporting.h"
#include "base/job.h"
#include "compare/reports/obstacles.h"
#include "names/devices.h"

enum { TELLING_PERCENT = 10 };        /* a second figure is worth a note when it differs by more */
enum { NOTABLE_OVERLAP_PERCENT = 1 }; /* of kernel time; less is lost in the three digits that are shown */

const char heading_no_kernels[] = "Neither side has a kernel here. Clear the filter, or record device activity.";

static bool is_working(const struct side *side, uint32_t index)
{
    const struct device *device = &side->trace->devices[index];
    return (device->work.count || side->only_totals) && scope_has_device(side->scope, index);
}

uint32_t heading_device_count(const struct side *side)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < side->trace->device_count; i++) {
        count += is_working(side, i);
    }
    return count;
}

const char *heading_devices(struct arena *arena, const struct side *side)
{
    for (uint32_t i = 0; i < side->trace->device_count; i++) {
        const struct device *device = &side->trace->devices[i];
        if (is_working(side, i)) {
            const uint32_t count = heading_device_count(side);
            const char *unnamed = count == 1
                                      ? device->label
                                      : arena_format(arena, "%.*s", (int)strcspn(device->label, " "), device->label);
            const char *name = device->name ? trace_text(side->trace, device->name) : unnamed;
            return count == 1 ? name : arena_format(arena, "%u × %s", count, name);
        }
    }
    return NULL;
}

static void append_side(struct buffer *line, const struct comparison *comparison, const struct headline *headline,
                        uint32_t side)
{
    const struct side *own = &comparison->sides[side];
    const char *devices = heading_devices(line->arena, own);
    buffer_format(line, "%s  ", side_letter(side));
    if (own->scope->label || devices) {
        buffer_append(line, own->scope->label ? bytes_of(own->scope->label) : names_device_model(devices));
        buffer_append_char(line, ' ');
    }
    buffer_format(line, "%s    ", format_duration(headline->sides[side].ns).text);
}

void heading_add_headline(struct report *report, const struct comparison *comparison, const struct headline *headline)
{
    struct buffer line = {.arena = report->arena};
    append_side(&line, comparison, headline, SIDE_A);
    append_side(&line, comparison, headline, SIDE_B);
    if (!isnan(headline->ratio) && !comparison->unrelated) {
        static const char *const outcomes[] = {[OUTCOME_SAME] = "about equal",
                                               [OUTCOME_FASTER] = "B is faster",
                                               [OUTCOME_SLOWER] = "A is faster",
                                               [OUTCOME_UNCLEAR] = "unclear"};
        buffer_format(&line, "B ÷ A %s: %s", format_quantity(headline->ratio, UNIT_RATIO).text,
                      outcomes[headline->outcome]);
        if (headline->outcome == OUTCOME_UNCLEAR && !headline->obstacle) {
            buffer_format(&line, ", %s", headline_noise_in_words(report->arena, headline));
        }
    }
    report_add_note(report, "%s", buffer_text(&line))->audience = FOR_PEOPLE;
}

/* Never rounds up to a whole that was not reached. */
static struct quantity floored_percent(double percent)
{
    return format_percent(percent > 99.9 && percent < 100 ? 99.9 : percent);
}

void heading_add_pairing(struct report *report, const struct comparison *comparison, const struct headline *headline)
{
    const struct side *a = &comparison->sides[SIDE_A];
    const struct side *b = &comparison->sides[SIDE_B];
    const double by_time = percent_of(a->paired_ns + b->paired_ns, a->ns + b->ns);
    const double by_count = percent_of(a->paired_calls + b->paired_calls, a->calls + b->calls);
    const struct {
        const char *id;
        double percent;
    } shares[] = {
        {"paired_time", by_time},
        {"paired_count", by_count},
        {"a_paired_time", percent_of(a->paired_ns, a->ns)},
        {"b_paired_time", percent_of(b->paired_ns, b->ns)},
        {"a_paired_count", percent_of(a->paired_calls, a->calls)},
        {"b_paired_count", percent_of(b->paired_calls, b->calls)},
    };
    reporting_add_for_scripts(report, "method", UNIT_TEXT, cell_text(compare_method_names[comparison->method]));
    reporting_add_for_scripts(report, "a_basis", UNIT_TEXT, cell_text(kernel_basis_name(a->trace->basis)));
    reporting_add_for_scripts(report, "b_basis", UNIT_TEXT, cell_text(kernel_basis_name(b->trace->basis)));
    reporting_add_for_scripts(report, "unrelated", UNIT_TEXT, cell_flag(comparison->unrelated));
    reporting_add_for_scripts(report, "relatedness", UNIT_PERCENT, cell_real(100 * comparison->relatedness));
    for (size_t i = 0; i < COUNT_OF(shares); i++) {
        reporting_add_for_scripts(report, shares[i].id, UNIT_PERCENT, cell_real(shares[i].percent));
    }
    if (comparison->unrelated) {
        report_add_note(report, "These runs are unrelated: they have %s of their work in common, so %s",
                        floored_percent(100 * comparison->relatedness).text,
                        a->paired_calls ? "kernels with the same name may do different work."
                                        : "nothing is paired. The method 'name' pairs any names that they share.");
    } else if (comparison->row_count) {
        report_add_note(report, "%s%s%s%s of %s paired, %s by time (%s)", headline ? "By " : "",
                        headline ? headline_basis_name(headline) : "", headline ? " · " : "",
                        floored_percent(by_count).text, kernel_basis_name(a->trace->basis),
                        floored_percent(by_time).text, compare_method_names[comparison->method])
            ->audience = FOR_PEOPLE;
    }
}

static void add_side_cautions(struct report *report, const struct comparison *comparison, uint32_t side)
{
    const struct side *own = &comparison->sides[side];
    int64_t stray_ns = 0;
    for (uint32_t i = 0; i < own->run_count; i++) {
        const struct kernel_run *run = &own->runs[i];
        stray_ns +=
            comparison->rows[run->row].evidence == EVIDENCE_NO_STRETCH && !run_is_surplus(own, run) ? run->ns : 0;
    }
    if (own->surplus_step_count) {
        report_add_note(report, "%s has %u steps; %u %s no counterpart in the alignment.", side_letter(side),
                        own->step_count, own->surplus_step_count, own->surplus_step_count == 1 ? "has" : "have");
    }
    if (percent_of(stray_ns, own->ns) >= 10) {
        report_add_note(report, "%s of %s's kernel time is in stretches that have no counterpart in %s.",
                        format_percent(percent_of(stray_ns, own->ns)).text, side_letter(side), side_letter(!side));
    }
    if (!own->run_count && comparison->row_count) {
        report_add_note(report, "%s has no kernels here.", side_letter(side));
    }
}

/* "decode (batch 8)" */
static void append_kind(struct buffer *line, const struct step_kind *kind)
{
    const char *phase = step_phase_name(kind->phase);
    buffer_append_text(line, phase ? phase : "unnamed steps");
    if (kind->token_count != UNKNOWN) {
        buffer_format(line, " (%s tokens)", format_count(kind->token_count).text);
    } else if (kind->batch_size != UNKNOWN) {
        buffer_format(line, " (batch %s)", format_count(kind->batch_size).text);
    }
}

/* The kinds that the mix uses or leaves out: the longest, and how many more. */
static const char *kinds_in_words(struct arena *arena, const struct weighted_steps *mixed, bool used)
{
    const struct step_kind *longest = NULL;
    int64_t count = 0;
    for (size_t i = 0; i < mixed->steps->kinds.count; i++) {
        const struct step_kind *kind = &mixed->steps->kinds.items[i];
        if (kind->count && (mixed->repeats[i] > 0) == used) {
            longest = !longest || kind->total_ns > longest->total_ns ? kind : longest;
            count++;
        }
    }
    if (!longest) {
        return NULL;
    }
    struct buffer words = {.arena = arena};
    append_kind(&words, longest);
    if (count > 1) {
        buffer_format(&words, " and %s", reporting_counted(arena, count - 1, "more kind"));
    }
    return buffer_text(&words);
}

static void add_mix_cautions(struct report *report, const struct headline *headline)
{
    const struct step_mix *mix = &headline->mix;
    const int64_t outliers[] = {mix->sides[SIDE_A].steps->outlier_count, mix->sides[SIDE_B].steps->outlier_count};
    if (outliers[SIDE_A] != outliers[SIDE_B]) {
        report_add_note(report, "Outliers are left out: %s in A, %s in B.",
                        reporting_counted(report->arena, outliers[SIDE_A], "step"),
                        format_count(outliers[SIDE_B]).text);
    }
    if (mix->match == MIX_UNLIKE) {
        report_add_note(report, "The steps are of different kinds: %s in A, %s in B.",
                        kinds_in_words(report->arena, &mix->sides[SIDE_A], true),
                        kinds_in_words(report->arena, &mix->sides[SIDE_B], true));
        return;
    }
    const int64_t own_pace_ns = mix->sides[SIDE_B].steps->pace_ns;
    if (mix->estimated ||
        strcmp(format_duration(own_pace_ns).text, format_duration(headline->sides[SIDE_B].step_ns).text) != 0) {
        report_add_note(report,
                        "Each kind of step is compared separately, weighted by how often A runs it%s. With its own mix "
                        "of steps, B's step takes %s.",
                        mix->estimated ? "; sizes that B lacks are estimated from its nearest" : "",
                        format_duration(own_pace_ns).text);
    }
    for (uint32_t side = 0; side < SIDE_COUNT; side++) {
        const char *kinds = kinds_in_words(report->arena, &mix->sides[side], false);
        if (kinds) {
            report_add_note(report, "Left out because only %s has it: %s, %s of its time.", side_letter(side), kinds,
                            format_percent(mix->sides[side].left_out_percent).text);
        }
    }
}

static void add_headline_cautions(struct report *report, const struct comparison *comparison,
                                  const struct headline *headline)
{
    const struct doubt doubt = doubt_about(report->arena, comparison, headline);
    if (headline->obstacle && comparison->row_count) {
        report_add_note(report, "The runs cannot be judged, as %s.", headline->obstacle);
    } else if (doubt.reason) {
        report_add_note(report, "%s.", doubt.reason);
    }
    if (headline_is_per_step(headline)) {
        add_mix_cautions(report, headline);
    }
}

void heading_add_cautions(struct report *report, const struct comparison *comparison, const struct headline *headline)
{
    if (headline && !comparison->unrelated) {
        add_headline_cautions(report, comparison, headline);
    }
    const struct side *a = &comparison->sides[SIDE_A];
    const struct side *b = &comparison->sides[SIDE_B];
    if (a->run_count && b->run_count && a->trace->basis != b->trace->basis) {
        report_add_note(report, "A has %s, but B has %s.", kernel_basis_name(a->trace->basis),
                        kernel_basis_name(b->trace->basis));
    }
    if (a->only_totals || b->only_totals) {
        report_add_note(report, "%s only totals, so kernels are paired by name.",
                        a->only_totals && b->only_totals ? "Both files hold"
                        : a->only_totals                 ? "A holds"
                                                         : "B holds");
    }
    const uint32_t devices[] = {heading_device_count(a), heading_device_count(b)};
    if (!comparison->unrelated && devices[SIDE_A] && devices[SIDE_B] && devices[SIDE_A] != devices[SIDE_B]) {
        report_add_note(report,
                        "A uses %u devices and B %u. They are paired in order, and the totals include all of them.",
                        devices[SIDE_A], devices[SIDE_B]);
    }
    add_side_cautions(report, comparison, SIDE_A);
    add_side_cautions(report, comparison, SIDE_B);
}

const char *heading_overlap_in_words(struct arena *arena, const struct comparison *comparison)
{
    struct buffer words = {.arena = arena};
    for (uint32_t index = 0; index < SIDE_COUNT; index++) {
        const struct side *side = &comparison->sides[index];
        int64_t overlap_ns = 0;
        for (uint32_t i = 0; i < side->run_count; i++) {
            job_check_every(i);
            overlap_ns = saturating_add(overlap_ns, side->runs[i].ns - run_own_ns(side, &side->runs[i]));
        }
        if (percent_of(overlap_ns, side->ns) >= NOTABLE_OVERLAP_PERCENT) {
            buffer_format(&words, "%s%s in %s", words.size ? ", " : "", format_duration(overlap_ns).text,
                          side_letter(index));
        }
    }
    return words.size ? buffer_text(&words) : NULL;
}

static double ratio_of(double a, double b)
{
    return a > 0 && b > 0 ? b / a : (double)NAN;
}

static double busy_time_of(const struct breakdown *times)
{
    return (double)(times->compute_ns + times->exposed_communication_ns + times->copy_ns);
}

/* Busy time hides a host that got slower. */
static void add_idle_caution(struct report *report, const struct headline *headline)
{
    int64_t idle_ns[SIDE_COUNT];
    for (uint32_t side = 0; side < SIDE_COUNT; side++) {
        const struct device_times *devices = measure_device_times(headline->sides[side].scope);
        const uint32_t busiest = headline->sides[side].device;
        idle_ns[side] = busiest == NO_INDEX ? devices->sum.idle_ns : devices->items[busiest].parts.idle_ns;
    }
    if (fabs(percent_of(idle_ns[SIDE_B] - idle_ns[SIDE_A], headline->sides[SIDE_A].ns)) > TELLING_PERCENT) {
        report_add_note(report, "Busy time leaves out the idle time between kernels: %s in A, %s in B.",
                        format_duration(idle_ns[SIDE_A]).text, format_duration(idle_ns[SIDE_B]).text);
    }
}

void heading_add_ratio_caution(struct report *report, const struct comparison *comparison,
                               const struct headline *headline, const struct split *split)
{
    const struct side *a = &comparison->sides[SIDE_A];
    const struct side *b = &comparison->sides[SIDE_B];
    const double paired = ratio_of((double)a->paired_ns, (double)b->paired_ns);
    if (isnan(paired)) {
        return;
    }
    const double busy = ratio_of(busy_time_of(&split->times[SIDE_A]), busy_time_of(&split->times[SIDE_B]));
    const bool partly_paired = fmin(percent_of(a->paired_ns, a->ns), percent_of(b->paired_ns, b->ns)) < 75;
    if (!headline_is_per_step(headline) && partly_paired) {
        report_add_note(report, "The two recordings hold different work. For the paired kernels alone, B ÷ A is %s.",
                        format_quantity(paired, UNIT_RATIO).text);
    } else if (headline->basis == HEADLINE_STEP_TIME && 100 * fabs(log(busy)) > TELLING_PERCENT &&
               (busy > 1) != (headline->ratio > 1)) {
        report_add_note(report, "By device busy time, B ÷ A is %s: %s's device is faster, but idles more.",
                        format_quantity(busy, UNIT_RATIO).text, side_letter(busy < 1));
    }
    if (!headline_is_per_step(headline) && !headline_is_of_kernels(headline)) {
        add_idle_caution(report, headline);
    }
}
