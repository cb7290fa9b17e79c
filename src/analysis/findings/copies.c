/* Copies that compute does not hide: from pageable memory, over a slow link, or just in the way. */
#include "measure/copies.h"
#include "analysis/findings/check_context.h"
#include "analysis/reporting.h"
#include "base/job.h"

enum { LARGE_BYTES = 1 << 20 };

/* A third of what PCIe 3.0 x16 carries. */
#define SLOW_GIB_PER_SECOND 4.0

enum copy_sort { COPIES_PAGEABLE, COPIES_SLOW, COPIES_OTHER, COPY_SORT_COUNT };

struct exposed_copies {
    struct copy_sum sum;
    int64_t by_direction_ns[COPY_ON_HOST + 1];
    int64_t staging_ns; /* the device was idle while the host was in the call */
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

static enum copy_sort sort_of(const struct scope *scope, slice_id slice)
{
    const struct detail *detail = slice_detail(scope->trace, slice);
    if (copy_host_memory(detail) == HOST_PAGEABLE) {
        return COPIES_PAGEABLE;
    }
    struct copy_sum alone = {0};
    copy_sum_add(&alone, scope, &(struct transfer){slice, 0});
    const bool crosses = detail->direction == COPY_TO_DEVICE || detail->direction == COPY_TO_HOST;
    return crosses && alone.largest_bytes >= LARGE_BYTES && copy_sum_gib_per_second(&alone) < SLOW_GIB_PER_SECOND
               ? COPIES_SLOW
               : COPIES_OTHER;
}

static void add_transfer(struct exposed_copies *copies, const struct check_context *check,
                         const struct transfer *transfer)
{
    copy_sum_add(&copies->sum, check->scope, transfer);
    copies->by_direction_ns[direction_of(check->trace, transfer->slice)] += transfer->exposed_ns;
    VECTOR_PUSH(check->scratch, &copies->slices, transfer->slice);
    if (transfer->exposed_ns > copies->worst_ns) {
        copies->worst_ns = transfer->exposed_ns;
        copies->worst = transfer->slice;
    }
}

static const char *evidence_of(const struct check_context *check, const struct exposed_copies *copies)
{
    const struct copy_sum *sum = &copies->sum;
    struct buffer text = {.arena = check->arena};
    buffer_format(&text, "%s in %s", format_duration(sum->exposed_ns).text,
                  reporting_counted(check->arena, sum->count, "transfer"));
    if (sum->bytes > 0) {
        buffer_format(&text, " of %s at %s", format_size(sum->bytes).text,
                      format_quantity(copy_sum_gib_per_second(sum), UNIT_GIB_PER_SECOND).text);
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

static struct finding wording_of(const struct check_context *check, enum copy_sort sort,
                                 const struct exposed_copies *copies)
{
    if (sort == COPIES_PAGEABLE) {
        return (struct finding){"pageable_copies", "Copies use pageable host memory",
                                .advice = finding_advice(check, ADVICE_PIN)};
    }
    if (sort == COPIES_SLOW) {
        return (struct finding){"slow_copies", "Large copies to or from the host are slow",
                                .advice = finding_advice(check, ADVICE_FASTER_LINK)};
    }
    const bool within = copies->by_direction_ns[COPY_ON_DEVICE] > copies->sum.exposed_ns / 2;
    const bool to_host = copies->by_direction_ns[COPY_TO_HOST] > copies->sum.exposed_ns / 2;
    return (struct finding){"exposed_copies",
                            within ? "Compute waits for copies and fills on the device" : "Compute waits for copies",
                            .advice = finding_advice(check, within    ? ADVICE_COPY_LESS
                                                            : to_host ? ADVICE_HIDE_DOWNLOADS
                                                                      : ADVICE_HIDE_UPLOADS)};
}

static struct remedy *hide(const struct check_context *check, const struct exposed_copies *copies)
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
    struct exposed_copies sorts[COPY_SORT_COUNT] = {0};
    const struct copies *all = measure_copies(check->scope);
    for (size_t index = 0; index < all->transfer_count; index++) {
        job_check_every(index);
        const struct transfer *transfer = &all->transfers[index];
        if (transfer->exposed_ns > 0 && !(slice_detail(trace, transfer->slice)->known & DETAIL_ON_DEMAND) &&
            check->devices.items[slice_device(trace, transfer->slice)].windows.count > 0) {
            add_transfer(&sorts[sort_of(check->scope, transfer->slice)], check, transfer);
        }
    }
    for (size_t index = 0; index < check->gaps->list.count; index++) {
        const struct gap *gap = &check->gaps->list.items[index];
        if (gap->cause == GAP_HOST_COPY && !gap->start_up && slice_kind(trace, gap->next) == KIND_COPY &&
            scope_has(check->scope, gap->next)) {
            struct exposed_copies *copies = &sorts[sort_of(check->scope, gap->next)];
            copies->staging_ns = saturating_add(copies->staging_ns, gap_length(check->gaps, gap));
            VECTOR_PUSH(check->scratch, &copies->gaps, (uint32_t)index);
        }
    }
    for (enum copy_sort sort = 0; sort < COPY_SORT_COUNT; sort++) {
        const int64_t impact_ns = saturating_add(sorts[sort].sum.exposed_ns, sorts[sort].staging_ns);
        if (sorts[sort].sum.count > 0 && finding_matters(check, impact_ns)) {
            struct finding finding = wording_of(check, sort, &sorts[sort]);
            finding.evidence = evidence_of(check, &sorts[sort]);
            finding.impact_ns = impact_ns;
            finding.remedy = hide(check, &sorts[sort]);
            finding.place = place_of_slice(trace, sorts[sort].worst);
            finding_report(check, &finding);
        }
    }
}
