#include "hlo/reading/instruction.h"

#include "hlo/shape.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

static void encode_integers(struct buffer *out, uint32_t number, struct bytes list)
{
    const size_t start = encode_begin(out, number);
    for (int64_t value; scan_next_integer(&list, &value);) {
        protobuf_append_varint(out, (uint64_t)value);
    }
    encode_end(out, start);
}

static void encode_first_integer(struct buffer *out, uint32_t number, struct bytes text)
{
    int64_t value = 0;
    if (scan_next_integer(&text, &value)) {
        encode_integer(out, number, value);
    }
}

static void encode_string(struct buffer *out, uint32_t number, struct bytes value)
{
    const size_t start = encode_begin(out, number);
    scan_append_unquoted(out, value);
    encode_end(out, start);
}

/* "1,0:T(8,128)(2,1)E(4)S(1)" */
static void encode_layout(struct buffer *out, struct bytes text)
{
    const size_t start = encode_begin(out, SHAPE_LAYOUT);
    const struct bytes order = bytes_take_until(&text, ':');
    if (order.size > 0) {
        encode_integers(out, LAYOUT_ORDER, order);
    }
    for (struct bytes kind = BYTES(""); text.size > 0;) {
        const struct bytes letters = bytes_take_until(&text, '(');
        const struct bytes values = bytes_take_until(&text, ')');
        kind = letters.size ? letters : kind;
        if (bytes_is(kind, "T")) {
            const size_t tile = encode_begin(out, LAYOUT_TILE);
            encode_integers(out, TILE_DIMENSIONS, values);
            encode_end(out, tile);
        } else if (bytes_is(kind, "E") || bytes_is(kind, "S")) {
            encode_first_integer(out, bytes_is(kind, "E") ? LAYOUT_ELEMENT_BITS : LAYOUT_SPACE, values);
        }
    }
    encode_end(out, start);
}

/* A dynamic dimension counts as its bound, "<=8", and is unknown without one, "?". */
static bool encode_dimensions(struct buffer *out, struct bytes *text)
{
    const size_t start = encode_begin(out, SHAPE_DIMENSIONS);
    for (bool is_first = true; !scan_symbol(text, ']'); is_first = false) {
        if (!is_first && !scan_char(text, ',')) {
            return false;
        }
        scan_blanks(text);
        bytes_take_prefix(text, "<=");
        int64_t size = -1;
        if (!scan_char(text, '?') && !(ascii_is_digit(scan_peek(*text)) && scan_next_integer(text, &size))) {
            return false;
        }
        protobuf_append_varint(out, (uint64_t)size);
    }
    encode_end(out, start);
    return true;
}

static bool encode_array(struct buffer *out, struct bytes *text)
{
    const struct bytes type = scan_name(text);
    encode_integer(out, SHAPE_TYPE, shape_type_named(type));
    if (type.size == 0 || !scan_char(text, '[') || !encode_dimensions(out, text)) {
        return false;
    }
    if (scan_peek(*text) == '{') {
        const char *inside = text->data + 1;
        if (!scan_group(text)) {
            return false;
        }
        encode_layout(out, (struct bytes){inside, (size_t)(text->data - 1 - inside)});
    }
    return true;
}

static bool encode_nested_shape(struct buffer *out, uint32_t number, struct bytes *text, uint32_t depth)
{
    /* A pinned buffer, "b(f32[8])", counts as what it holds. */
    scan_blanks(text);
    if (depth <= SHAPE_DEEPEST_TUPLE && bytes_take_prefix(text, "b(")) {
        return encode_nested_shape(out, number, text, depth + 1) && scan_symbol(text, ')');
    }
    const size_t start = encode_begin(out, number);
    bool whole = depth <= SHAPE_DEEPEST_TUPLE;
    if (scan_symbol(text, '(')) {
        encode_integer(out, SHAPE_TYPE, SHAPE_TUPLE_TYPE);
        for (bool is_first = true; whole && !scan_symbol(text, ')'); is_first = false) {
            whole = (is_first || scan_char(text, ',')) && encode_nested_shape(out, SHAPE_MEMBER, text, depth + 1);
        }
    } else {
        whole = encode_array(out, text);
    }
    encode_end(out, start);
    return whole;
}

bool encode_shape(struct buffer *out, uint32_t number, struct bytes *text)
{
    return encode_nested_shape(out, number, text, 0);
}

bool encode_result_shape(struct buffer *out, struct known_shapes *known, struct bytes *text)
{
    scan_blanks(text);
    const char *blank = memchr(text->data, ' ', min_size(text->size, LONGEST_KNOWN_SHAPE));
    const struct bytes word = {text->data, blank ? (size_t)(blank - text->data) : 0};
    struct known_shape *shape = &known->items[XXH3_64bits(word.data, word.size) % KNOWN_SHAPE_COUNT];
    if (blank && bytes_equal(word, (struct bytes){shape->text, shape->text_size})) {
        scan_take(text, word.size);
        buffer_append(out, (struct bytes){shape->field, shape->field_size});
        return true;
    }
    const size_t start = out->size;
    const bool whole = encode_shape(out, INSTRUCTION_SHAPE, text);
    if (whole && text->data == blank && out->size - start <= LONGEST_KNOWN_SHAPE) {
        shape->text_size = (uint8_t)word.size;
        shape->field_size = (uint8_t)(out->size - start);
        memcpy(shape->text, word.data, shape->text_size);
        memcpy(shape->field, out->data + start, shape->field_size);
    }
    return whole;
}

/* "{size=3x3 stride=2x2 pad=1_1x1_1}" has a value for each dimension in each of its parts. */
static void encode_window(struct buffer *out, struct bytes text)
{
    static const struct {
        const char *key;
        uint32_t number;
    } parts[] = {{"size", WINDOW_SIZE},
                 {"stride", WINDOW_STRIDE},
                 {"pad", WINDOW_PADDING_LOW},
                 {"lhs_dilate", WINDOW_BASE_DILATION},
                 {"rhs_dilate", WINDOW_DILATION}};
    struct bytes values[COUNT_OF(parts)] = {0};
    scan_char(&text, '{');
    for (struct attribute part; scan_attribute(&text, &part);) {
        for (size_t i = 0; i < COUNT_OF(parts); i++) {
            values[i] = bytes_is(part.key, parts[i].key) ? part.value : values[i];
        }
    }
    const size_t start = encode_begin(out, INSTRUCTION_WINDOW);
    while (values[0].size > 0) {
        const size_t dimension = encode_begin(out, WINDOW_DIMENSION);
        for (size_t i = 0; i < COUNT_OF(parts); i++) {
            if (values[i].size > 0) {
                encode_first_integer(out, parts[i].number, bytes_take_until(&values[i], 'x'));
            }
        }
        encode_end(out, dimension);
    }
    encode_end(out, start);
}

/* "b01f": the place of each letter, and then of each digit. */
static void encode_labels(struct buffer *out, struct bytes labels, const char *letters, const uint32_t fields[3])
{
    for (size_t i = 0; i < 2 + 10 && labels.size > 0; i++) {
        const char *found = memchr(labels.data, i < 2 ? letters[i] : (int)('0' + i - 2), labels.size);
        if (found) {
            encode_integer(out, fields[min_size(i, 2)], found - labels.data);
        }
    }
}

/* "b01f_01io->b01f" */
static void encode_convolution(struct buffer *out, struct bytes text)
{
    static const uint32_t fields[][3] = {
        {CONVOLUTION_INPUT_BATCH, CONVOLUTION_INPUT_FEATURE, CONVOLUTION_INPUT_SPATIAL},
        {CONVOLUTION_KERNEL_INPUT, CONVOLUTION_KERNEL_OUTPUT, CONVOLUTION_KERNEL_SPATIAL},
        {CONVOLUTION_OUTPUT_BATCH, CONVOLUTION_OUTPUT_FEATURE, CONVOLUTION_OUTPUT_SPATIAL},
    };
    const size_t start = encode_begin(out, INSTRUCTION_CONVOLUTION);
    encode_labels(out, bytes_take_until(&text, '_'), "bf", fields[0]);
    encode_labels(out, bytes_take_until(&text, '>'), "io", fields[1]);
    encode_labels(out, text, "bf", fields[2]);
    encode_end(out, start);
}

void encode_attribute(struct buffer *out, struct attribute attribute)
{
    const struct bytes key = attribute.key;
    if (bytes_is(key, "kind")) {
        encode_bytes(out, INSTRUCTION_FUSION_KIND, attribute.value);
    } else if (bytes_is(key, "backend_config")) {
        encode_string(out, INSTRUCTION_BACKEND_CONFIG, attribute.value);
    } else if (bytes_is(key, "custom_call_target")) {
        encode_string(out, INSTRUCTION_CALL_TARGET, attribute.value);
    } else if (bytes_is(key, "lhs_contracting_dims")) {
        const size_t start = encode_begin(out, INSTRUCTION_DOT);
        encode_integers(out, DOT_LEFT_CONTRACTING, attribute.value);
        encode_end(out, start);
    } else if ((bytes_is(key, "operand_precision") && bytes_find(attribute.value, "highest")) ||
               bytes_is(key, "algorithm")) {
        /* All that counts is that the compiler may not choose a lower precision. */
        const size_t start = encode_begin(out, INSTRUCTION_PRECISION);
        encode_integer(out, PRECISION_OF_OPERANDS, PRECISION_HIGHEST);
        encode_end(out, start);
    } else if (bytes_is(key, "window")) {
        encode_window(out, attribute.value);
    } else if (bytes_is(key, "dim_labels")) {
        encode_convolution(out, attribute.value);
    } else if (bytes_is(key, "feature_group_count")) {
        encode_first_integer(out, INSTRUCTION_FEATURE_GROUPS, attribute.value);
    } else if (bytes_is(key, "batch_group_count")) {
        encode_first_integer(out, INSTRUCTION_BATCH_GROUPS, attribute.value);
    }
}

void encode_metadata(struct buffer *out, struct bytes text)
{
    scan_symbol(&text, '{');
    for (struct attribute part; scan_attribute(&text, &part);) {
        if (bytes_is(part.key, "op_name")) {
            encode_string(out, METADATA_OP_NAME, part.value);
        } else if (bytes_is(part.key, "op_type")) {
            encode_string(out, METADATA_OP_TYPE, part.value);
        } else if (bytes_is(part.key, "source_file")) {
            encode_string(out, METADATA_FILE, part.value);
        } else if (bytes_is(part.key, "source_line")) {
            encode_first_integer(out, METADATA_LINE, part.value);
        } else if (bytes_is(part.key, "stack_frame_id")) {
            encode_first_integer(out, METADATA_FRAME, part.value);
        }
    }
}
