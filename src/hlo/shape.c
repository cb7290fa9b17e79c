#include "hlo/shape.h"

#include "hlo/repeated.h"
#include "hlo/schema.h"

#include <inttypes.h>
#include <math.h>

struct element_type {
    const char *name;
    uint32_t bits;
};

static const struct element_type element_types[] = {
    [1] = {"pred", 8},        [2] = {"s8", 8},
    [3] = {"s16", 16},        [4] = {"s32", 32},
    [5] = {"s64", 64},        [6] = {"u8", 8},
    [7] = {"u16", 16},        [8] = {"u32", 32},
    [9] = {"u64", 64},        [10] = {"f16", 16},
    [11] = {"f32", 32},       [12] = {"f64", 64},
    [14] = {"opaque", 0},     [15] = {"c64", 64},
    [16] = {"bf16", 16},      [17] = {"token", 0},
    [18] = {"c128", 128},     [19] = {"f8e5m2", 8},
    [20] = {"f8e4m3fn", 8},   [21] = {"s4", 4},
    [22] = {"u4", 4},         [23] = {"f8e4m3b11fnuz", 8},
    [24] = {"f8e5m2fnuz", 8}, [25] = {"f8e4m3fnuz", 8},
    [26] = {"s2", 2},         [27] = {"u2", 2},
    [28] = {"f8e4m3", 8},     [29] = {"f8e3m4", 8},
    [30] = {"s1", 1},         [31] = {"u1", 1},
    [32] = {"f4e2m1fn", 4},   [33] = {"f8e8m0fnu", 8},
    [35] = {"f6e3m2fn", 6},   [36] = {"f6e2m3fn", 6},
};

uint32_t shape_type_named(struct bytes name)
{
    for (uint32_t type = 0; type < COUNT_OF(element_types) && name.size > 0; type++) {
        const char *known = element_types[type].name;
        if (known && known[0] == name.data[0] && bytes_is(name, known)) {
            return type;
        }
    }
    return 0;
}

/* Its name is NULL when the type is not known. */
static struct element_type type_of(struct bytes shape)
{
    const uint64_t type = protobuf_find(shape, SHAPE_TYPE).value;
    return element_types[type < COUNT_OF(element_types) ? type : 0];
}

bool shape_is_tuple(struct bytes shape)
{
    struct protobuf_field field;
    for (struct protobuf cursor = protobuf_open(shape); protobuf_next(&cursor, &field);) {
        if (field.number == SHAPE_TYPE) {
            return field.value == SHAPE_TUPLE_TYPE;
        }
    }
    return false;
}

struct bytes shape_member(struct bytes shape, int64_t index)
{
    struct bytes member;
    struct repeated members = repeated_open(shape, SHAPE_MEMBER);
    for (int64_t at = 0; repeated_next_message(&members, &member); at++) {
        if (at == index) {
            return member;
        }
    }
    return BYTES("");
}

struct bytes shape_first_array(struct bytes shape)
{
    return shape_is_tuple(shape) ? shape_member(shape, 0) : shape;
}

int64_t shape_dimension(struct bytes shape, int64_t index)
{
    int64_t size = 0;
    struct repeated sizes = repeated_open(shape, SHAPE_DIMENSIONS);
    for (int64_t at = 0; at < SHAPE_MOST_DIMENSIONS && repeated_next_integer(&sizes, &size); at++) {
        if (at == index) {
            return size;
        }
    }
    return -1;
}

struct bytes shape_element_type(struct bytes shape)
{
    const char *name = type_of(shape).name;
    return bytes_of(name ? name : "");
}

uint32_t shape_element_bits(struct bytes shape)
{
    return shape_is_tuple(shape) ? 0 : type_of(shape).bits;
}

static double array_elements(struct bytes shape)
{
    double elements = shape.size > 0 ? 1 : (double)NAN;
    int64_t size = 0;
    for (struct repeated sizes = repeated_open(shape, SHAPE_DIMENSIONS); repeated_next_integer(&sizes, &size);) {
        elements *= size >= 0 ? (double)size : (double)NAN;
    }
    return elements;
}

/* A type of under 8 bits takes a byte, unless its layout packs it. */
static double array_bytes(struct bytes shape)
{
    const struct element_type type = type_of(shape);
    const int64_t packed_bits = field_integer(field_bytes(shape, SHAPE_LAYOUT), LAYOUT_ELEMENT_BITS);
    const double bits = packed_bits > 0 ? (double)packed_bits : ceil(type.bits / 8.0) * 8;
    return type.name ? ceil(array_elements(shape) * bits / 8) : (double)NAN;
}

static double sum_over_arrays(struct bytes shape, double (*measure)(struct bytes), uint32_t depth)
{
    if (!shape_is_tuple(shape)) {
        return measure(shape);
    }
    if (depth == SHAPE_DEEPEST_TUPLE) {
        return NAN;
    }
    double sum = 0;
    struct bytes member;
    for (struct repeated members = repeated_open(shape, SHAPE_MEMBER); repeated_next_message(&members, &member);) {
        sum += sum_over_arrays(member, measure, depth + 1);
    }
    return sum;
}

double shape_elements(struct bytes shape)
{
    return sum_over_arrays(shape, array_elements, 0);
}

double shape_bytes(struct bytes shape)
{
    return sum_over_arrays(shape, array_bytes, 0);
}

bool shape_is_tiled(struct bytes shape)
{
    return field_is_present(field_bytes(shape, SHAPE_LAYOUT), LAYOUT_TILE);
}

void hlo_write_integers(struct buffer *text, struct bytes message, uint32_t number)
{
    int64_t value = 0;
    struct repeated values = repeated_open(message, number);
    for (const char *comma = ""; repeated_next_integer(&values, &value); comma = ",") {
        buffer_format(text, "%s%" PRId64, comma, value);
    }
}

static void write_layout(struct buffer *text, struct bytes layout)
{
    const int64_t bits = field_integer(layout, LAYOUT_ELEMENT_BITS);
    const int64_t space = field_integer(layout, LAYOUT_SPACE);
    const bool has_extras = field_is_present(layout, LAYOUT_TILE) || bits != 0 || space != 0;
    if (!has_extras && !field_is_present(layout, LAYOUT_ORDER)) {
        return;
    }
    buffer_append_char(text, '{');
    hlo_write_integers(text, layout, LAYOUT_ORDER);
    buffer_append_text(text, has_extras ? ":" : "");
    struct bytes tile;
    struct repeated tiles = repeated_open(layout, LAYOUT_TILE);
    for (const char *opening = "T("; repeated_next_message(&tiles, &tile); opening = "(") {
        buffer_append_text(text, opening);
        hlo_write_integers(text, tile, TILE_DIMENSIONS);
        buffer_append_char(text, ')');
    }
    if (bits != 0) {
        buffer_format(text, "E(%" PRId64 ")", bits);
    }
    if (space != 0) {
        buffer_format(text, "S(%" PRId64 ")", space);
    }
    buffer_append_char(text, '}');
}

/* A dynamic dimension without a bound is negative. */
static void write_dimensions(struct buffer *text, struct bytes shape)
{
    int64_t size = 0;
    struct repeated sizes = repeated_open(shape, SHAPE_DIMENSIONS);
    for (const char *comma = ""; repeated_next_integer(&sizes, &size); comma = ",") {
        buffer_format(text, size < 0 ? "%s?" : "%s%" PRId64, comma, size);
    }
}

static void write_shape(struct buffer *text, struct bytes shape, uint32_t depth)
{
    if (!shape_is_tuple(shape)) {
        const char *type = type_of(shape).name;
        buffer_format(text, "%s[", type ? type : "?");
        write_dimensions(text, shape);
        buffer_append_char(text, ']');
        write_layout(text, field_bytes(shape, SHAPE_LAYOUT));
        return;
    }
    buffer_append_text(text, depth < SHAPE_DEEPEST_TUPLE ? "(" : "(...");
    struct bytes member;
    struct repeated members = repeated_open(shape, SHAPE_MEMBER);
    for (const char *comma = ""; depth < SHAPE_DEEPEST_TUPLE && repeated_next_message(&members, &member);
         comma = ", ") {
        buffer_append_text(text, comma);
        write_shape(text, member, depth + 1);
    }
    buffer_append_char(text, ')');
}

void shape_write(struct buffer *text, struct bytes shape)
{
    if (shape.size > 0) {
        write_shape(text, shape, 0);
    }
}
