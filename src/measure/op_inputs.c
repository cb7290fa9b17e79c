#include "measure/op_inputs.h"

#include "base/tokens.h"
#include "names/host.h"

/* The item at `position` of a list whose items may be lists themselves. */
static struct bytes item_at(const char *list, char separator, size_t position)
{
    const char *start = list;
    size_t depth = 0;
    for (const char *at = list;; at++) {
        const bool last = *at == '\0' || (*at == ']' && depth == 0);
        if (last || (*at == separator && depth == 0)) {
            if (position-- == 0) {
                return (struct bytes){start, (size_t)(at - start)};
            }
            if (last) {
                return BYTES("");
            }
            start = at + 1;
        } else if (*at == '[' || *at == ']') {
            depth = *at == '[' ? depth + 1 : depth - 1;
        }
    }
}

static bool parse_size(struct bytes text, int64_t *size)
{
    if (bytes_find(text, "True") || bytes_find(text, "False")) {
        *size = bytes_find(text, "True") != NULL;
        return true;
    }
    return parse_i64(text, size) && *size >= 0 && *size <= INT32_MAX;
}

static struct dimensions parse_dimensions(struct bytes text)
{
    if (bytes_starts_with(text, "[") && bytes_ends_with(text, "]")) {
        text = (struct bytes){text.data + 1, text.size - 2};
    }
    struct dimensions dimensions = {0};
    while (text.size > 0) {
        const struct bytes item = bytes_take_until(&text, ',');
        if (dimensions.count == MOST_DIMENSIONS || !parse_size(item, &dimensions.sizes[dimensions.count++])) {
            return (struct dimensions){0};
        }
    }
    return dimensions;
}

struct dimensions inputs_shape(const struct op_inputs *inputs, size_t position)
{
    return parse_dimensions(inputs->shapes[0] == '[' ? item_at(inputs->shapes + 1, ',', position) : BYTES(""));
}

struct dimensions inputs_value(const struct op_inputs *inputs, size_t position)
{
    return parse_dimensions(item_at(inputs->values, ';', position));
}

int64_t inputs_element_bytes(const struct op_inputs *inputs, size_t position)
{
    return names_type_bytes(item_at(inputs->types, ',', position));
}

double dimensions_product(const struct dimensions *dimensions, size_t first, size_t end)
{
    double product = 1;
    for (size_t index = first; index < end; index++) {
        product *= (double)dimensions->sizes[index];
    }
    return product;
}
