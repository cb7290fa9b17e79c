#include "analysis/detail_cells.h"

#include "analysis/reporting.h"
#include "measure/counters/counters.h"
#include "names/host.h"

struct cell detail_launch_cell(const struct detail *detail, uint32_t parameter)
{
    switch (detail->known & parameter) {
    case DETAIL_GRID:
        return cell_indexes(detail->grid, COUNT_OF(detail->grid));
    case DETAIL_BLOCK:
        return cell_indexes(detail->block, COUNT_OF(detail->block));
    case DETAIL_REGISTERS:
        return cell_integer(detail->registers);
    case DETAIL_SHARED_BYTES:
        return cell_integer(detail->shared_bytes);
    default:
        return cell_unknown();
    }
}

void detail_append_shapes(struct buffer *buffer, const struct trace *trace, const struct detail *detail)
{
    const struct bytes shapes = strings_bytes(trace->strings, detail->shapes);
    const size_t size_before = buffer->size;
    size_t depth = 0;
    size_t start = 0;
    for (size_t at = 0; at < shapes.size; at++) {
        if (shapes.data[at] == '[' && ++depth == 2) {
            start = at;
        } else if (shapes.data[at] == ']' && depth > 0 && --depth == 1 && at > start + 1) {
            buffer_append_text(buffer, buffer->size > size_before ? " " : "");
            buffer_append(buffer, (struct bytes){shapes.data + start, at + 1 - start});
        }
    }
    const char *types = trace_text(trace, detail->types);
    const struct bytes type = names_plain_type((struct bytes){types, strcspn(types, ",")});
    if (buffer->size > size_before && type.size > 0) {
        buffer_append_char(buffer, ' ');
        buffer_append(buffer, type);
    }
}

struct rate_cells rate_cells_of(struct cost_rates rates)
{
    return (struct rate_cells){cell_estimated(cell_real(rates.model_gflops), rates.estimated),
                               cell_estimated(cell_real(rates.gib_per_second), rates.estimated),
                               cell_estimated(cell_real(rates.intensity), rates.estimated)};
}

struct bound_cells bound_cells_of(struct roof_use use)
{
    const char *resource = resource_name(use.resource);
    return (struct bound_cells){cell_estimated(cell_text(resource), use.estimated),
                                cell_estimated(cell_real(resource ? use.percent : (double)NAN), use.estimated)};
}

void bound_cells_describe(struct buffer *lines, const struct bound_cells *bound)
{
    if (cell_number(bound->share) < BUSY_PERCENT) {
        reporting_describe_cell(lines, "reaches only ", bound->share, UNIT_PERCENT, " of peak ");
        cell_append_text(lines, cell_estimated(bound->resource, false), UNIT_TEXT, 0);
    } else {
        reporting_describe_cell(lines, "bound by ", bound->resource, UNIT_TEXT, "");
        reporting_describe_cell(lines, "", bound->share, UNIT_PERCENT, " of peak");
    }
}
