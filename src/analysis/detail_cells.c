#include "analysis/detail_cells.h"

#include "names/host.h"

struct cell detail_grid(const struct detail *detail)
{
    return detail->known & DETAIL_GRID ? cell_indexes(detail->grid, COUNT_OF(detail->grid)) : cell_unknown();
}

struct cell detail_block(const struct detail *detail)
{
    return detail->known & DETAIL_BLOCK ? cell_indexes(detail->block, COUNT_OF(detail->block)) : cell_unknown();
}

struct cell detail_registers(const struct detail *detail)
{
    return detail->known & DETAIL_REGISTERS ? cell_integer(detail->registers) : cell_unknown();
}

struct cell detail_shared_bytes(const struct detail *detail)
{
    return detail->known & DETAIL_SHARED_BYTES ? cell_integer(detail->shared_bytes) : cell_unknown();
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
