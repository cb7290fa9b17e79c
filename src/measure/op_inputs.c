#include "measure/op_inputs.h"

#include "base/tokens.h"

/* No tensor is as long, and products of such sizes stay finite. */
#define LARGEST_SIZE (INT64_C(1) << 40)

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

static struct bytes tensor_item(const char *list, size_t position)
{
    return list[0] == '[' ? item_at(list + 1, ',', position) : BYTES("");
}

static bool parse_size(struct bytes text, int64_t *size)
{
    if (bytes_find(text, "True") || bytes_find(text, "False")) {
        *size = bytes_find(text, "True") != NULL;
        return true;
    }
    return parse_i64(text, size) && *size >= 0 && *size <= LARGEST_SIZE;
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
    return parse_dimensions(tensor_item(inputs->shapes, position));
}

struct dimensions inputs_value(const struct op_inputs *inputs, size_t position)
{
    return parse_dimensions(item_at(inputs->values, ';', position));
}

bool inputs_value_is_flag(const struct op_inputs *inputs, size_t position)
{
    return bytes_is_any(item_at(inputs->values, ';', position), ANY_OF("True", "False"));
}

struct tensor_type inputs_type(const struct op_inputs *inputs, size_t position)
{
    return names_tensor_type(item_at(inputs->types, ',', position));
}

double inputs_bytes(const struct op_inputs *inputs, size_t position)
{
    const struct bytes text = tensor_item(inputs->shapes, position);
    if (text.size == 0 || bytes_is(text, "[]")) {
        return 0;
    }
    const struct dimensions shape = parse_dimensions(text);
    const struct dimensions strides = parse_dimensions(tensor_item(inputs->strides, position));
    const uint32_t element_bytes = inputs_type(inputs, position).bytes;
    double bytes = shape.count > 0 && element_bytes > 0 ? (double)element_bytes : (double)NAN;
    for (size_t axis = 0; axis < shape.count; axis++) {
        const bool repeats = strides.count == shape.count && strides.sizes[axis] == 0 && shape.sizes[axis] > 0;
        bytes *= repeats ? 1 : (double)shape.sizes[axis];
    }
    return bytes;
}

size_t inputs_count(const struct op_inputs *inputs)
{
    size_t count = inputs->types[0] != '\0';
    for (const char *at = inputs->types; *at; at++) {
        count += *at == ',';
    }
    return count;
}

double dimensions_product(const struct dimensions *dimensions, size_t first, size_t end)
{
    double product = 1;
    for (size_t index = first; index < end; index++) {
        product *= (double)dimensions->sizes[index];
    }
    return product;
}
