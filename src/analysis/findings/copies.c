/* Copies that compute does not hide: from pageable memory, over a slow link, or just in the way. */
#include "analysis/findings/check_context.h"
#include "analysis/reporting.h"
#include "base/job.h"
#include "measure/costs.h"
#include "store/index.h"

enum { LARGE_BYTES = 1 << 20 };

/* A third of what PCIe 3.0 x16 carries. */
#define SLOW_GIB_PER_SECOND 4.0

enum copy_sort { COPIES_PAGEABLE, COPIES_SLOW, COPIES_OTHER, COPY_SORT_COUNT };

struct copies {
    int64_t count;
    int64_t exposed_ns;
    int64_t by_direction_ns[COPY_ON_HOST + 1];
    int64_t staging_ns; /* the device was idle while the host was in the call */
    double bytes;
    int64_t sized_ns; /* the time of those whose size is known */
    slice_id worst;
    int64_t worst_ns;
    index_vector slices;
    index_vector gaps;
};

static enum copy_direction direction_of(const struct trace *trace, slice_id slice)
{
    return slice_kind(trace, slice) == KIND_FILL ? COPY_ON_DEVICE
                                                 : (enum copy_direction)slice_detail(trace, slice)->direction;
}

static enum copy_sort sort_of(const struct trace *trace, slice_id slice)
{
    const struct detail *detail = slice_detail(trace, slice);
    if (detail->known & DETAIL_PAGEABLE) {
        return COPIES_PAGEABLE;
    }
    const bool crosses = detail->direction == COPY_TO_DEVICE || detail->direction == COPY_TO_HOST;
    const bool large = (detail->known & DETAIL_BYTES) && detail->bytes >= LARGE_BYTES;
    return crosses && large &&
                   gib_per_second((double)detail->bytes, (double)slice_duration(trace, slice)) < SLOW_GIB_PER_SECOND
               ? COPIES_SLOW
               : COPIES_OTHER;
}

static void add_device(struct copies sorts[COPY_SORT_COUNT], const struct check_context *check,
                       const struct device_load *load)
{
    const struct trace *trace = check->trace;
    int64_t counted_until = INT64_MIN; /* so that copies side by side count once */
    for (size_t index = 0; load->exposed_copies.count > 0 && index < load->device->work.count; index++) {
        job_check_every(index);
        const slice_id slice = load->device->work.items[index];
        if (slice_kind(trace, slice) == KIND_KERNEL || breakdown_part_of(trace, slice) != WORK_COPY ||
            slice_detail(trace, slice)->known & DETAIL_ON_DEMAND || !scope_has(check->scope, slice)) {
            continue;
        }
        const struct time_range fresh = {max_i64(counted_until, slice_start(trace, slice)), slice_end(trace, slice)};
        const int64_t exposed = coverage_in(&load->exposed_copies, range_intersect(fresh, check->scope->range));
        counted_until = max_i64(counted_until, fresh.end);
        if (exposed == 0) {
            continue;
        }
        struct copies *copies = &sorts[sort_of(trace, slice)];
        const struct detail *detail = slice_detail(trace, slice);
        copies->count++;
        copies->exposed_ns += exposed;
        copies->by_direction_ns[direction_of(trace, slice)] += exposed;
        VECTOR_PUSH(check->scratch, &copies->slices, slice);
        if ((detail->known & DETAIL_BYTES) && slice_kind(trace, slice) == KIND_COPY) {
            copies->bytes += (double)detail->bytes;
            copies->sized_ns += slice_duration(trace, slice);
        }
        if (exposed > copies->worst_ns) {
            copies->worst_ns = exposed;
            copies->worst = slice;
        }
    }
}

static const char *evidence_of(const struct check_context *check, const struct copies *copies)
{
    struct buffer text = {.arena = check->arena};
    buffer_format(&text, "%s in %s", format_duration(copies->exposed_ns).text,
                  reporting_counted(check->arena, copies->count, "transfer"));
    if (copies->bytes > 0) {
        buffer_format(
            &text, " of %s at %s", format_quantity(copies->bytes, UNIT_BYTES).text,
            format_quantity(gib_per_second(copies->bytes, (double)copies->sized_ns), UNIT_GIB_PER_SECOND).text);
    } else {
        buffer_format(&text, "; the longest is %s, %s", finding_slice_name(check, copies->worst),
                      format_duration(copies->worst_ns).text);
    }
    if (copies->staging_ns > 0) {
        buffer_format(&text, ", and %s idle in their calls", format_duration(copies->staging_ns).text);
    }
    buffer_append_char(&text, '.');
    return buffer_text(&text);
}

static struct finding wording_of(const struct check_context *check, enum copy_sort sort, const struct copies *copies)
{
    if (sort == COPIES_PAGEABLE) {
        return (struct finding){"pageable_copies", "Copies use pageable host memory",
                                .advice = finding_advice(check, ADVICE_PIN)};
    }
    if (sort == COPIES_SLOW) {
        return (struct finding){"slow_copies", "Large copies to or from the host are slow",
                                .advice = finding_advice(check, ADVICE_FASTER_LINK)};
    }
    const bool within = copies->by_direction_ns[COPY_ON_DEVICE] > copies->exposed_ns / 2;
    const bool to_host = copies->by_direction_ns[COPY_TO_HOST] > copies->exposed_ns / 2;
    return (struct finding){"exposed_copies",
                            within ? "Compute waits for copies and fills on the device" : "Compute waits for copies",
                            .advice = finding_advice(check, within    ? ADVICE_COPY_LESS
                                                            : to_host ? ADVICE_HIDE_DOWNLOADS
                                                                      : ADVICE_HIDE_UPLOADS)};
}

static struct remedy *hide(const struct check_context *check, const struct copies *copies)
{
    struct remedy *remedy = finding_remedy(check);
    for (size_t index = 0; index < copies->slices.count; index++) {
        remedy_scale(remedy, copies->slices.items[index], 0);
    }
    for (size_t index = 0; index < copies->gaps.count; index++) {
        remedy_add_gap(remedy, check->gaps, &check->gaps->list.items[copies->gaps.items[index]]);
    }
    return remedy;
}

void check_copies(struct check_context *check)
{
    const struct trace *trace = check->trace;
    struct copies sorts[COPY_SORT_COUNT] = {0};
    for (uint32_t device = 0; device < trace->device_count; device++) {
        if (check->devices.items[device].windows.count > 0) {
            add_device(sorts, check, &measure_device_loads(check->trace)[device]);
        }
    }
    for (size_t index = 0; index < check->gaps->list.count; index++) {
        const struct gap *gap = &check->gaps->list.items[index];
        if (gap->cause == GAP_HOST_COPY && !gap->start_up && slice_kind(trace, gap->next) == KIND_COPY &&
            scope_has(check->scope, gap->next)) {
            struct copies *copies = &sorts[sort_of(trace, gap->next)];
            copies->staging_ns = saturating_add(copies->staging_ns, gap_length(check->gaps, gap));
            VECTOR_PUSH(check->scratch, &copies->gaps, (uint32_t)index);
        }
    }
    for (enum copy_sort sort = 0; sort < COPY_SORT_COUNT; sort++) {
        const int64_t impact_ns = saturating_add(sorts[sort].exposed_ns, sorts[sort].staging_ns);
        if (sorts[sort].count > 0 && finding_matters(check, impact_ns)) {
            struct finding finding = wording_of(check, sort, &sorts[sort]);
            finding.evidence = evidence_of(check, &sorts[sort]);
            finding.impact_ns = impact_ns;
            finding.remedy = hide(check, &sorts[sort]);
            finding.place = place_of_slice(trace, sorts[sort].worst);
            finding_report(check, &finding);
        }
    }
}
