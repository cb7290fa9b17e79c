/* Prints an instruction as XLA does, without its metadata and backend configuration. */
#include "hlo/module.h"
#include "hlo/shape.h"

#include <inttypes.h>

/* Each operand is printed with its shape, which many may share. */
enum { LONGEST_OPERAND_LIST = 1 << 20, LONGEST_LITERAL = 200 };

static void write_operands(struct buffer *text, const struct hlo_module *module,
                           const struct hlo_instruction *instruction)
{
    for (uint32_t i = 0; i < instruction->operand_count; i++) {
        const struct hlo_instruction *operand = hlo_operand(module, instruction, i);
        buffer_append_text(text, i > 0 ? ", " : "");
        if (text->size > LONGEST_OPERAND_LIST) {
            buffer_append_text(text, "...");
            return;
        }
        shape_write(text, hlo_operand_shape(module, instruction, i));
        buffer_format(text, " %%%s", operand ? operand->name : "?");
    }
}

static void write_list(struct buffer *text, const char *key, struct bytes message, uint32_t number)
{
    buffer_format(text, ", %s={", key);
    hlo_write_integers(text, message, number);
    buffer_append_char(text, '}');
}

static void write_list_if_any(struct buffer *text, const char *key, struct bytes message, uint32_t number)
{
    int64_t first = 0;
    struct repeated values = repeated_open(message, number);
    if (repeated_next_integer(&values, &first)) {
        write_list(text, key, message, number);
    }
}

static void write_word(struct buffer *text, const char *key, struct bytes word, const char *quote)
{
    if (word.size > 0) {
        buffer_format(text, ", %s=%s%.*s%s", key, quote, printable_size(word), word.data, quote);
    }
}

static void write_number_above(struct buffer *text, const char *key, int64_t value, int64_t usual)
{
    if (value > usual) {
        buffer_format(text, ", %s=%" PRId64, key, value);
    }
}

/* One part of a window, such as "stride=2x2". It is left out when no value is above `usual`. */
static void write_window_part(struct buffer *text, struct bytes window, const char *key, uint32_t number, int64_t usual)
{
    const size_t start = text->size;
    bool needed = false;
    struct bytes dimension;
    struct repeated dimensions = repeated_open(window, WINDOW_DIMENSION);
    for (const char *before = key; repeated_next_message(&dimensions, &dimension); before = "x") {
        const int64_t value = field_integer(dimension, number);
        buffer_format(text, "%s%" PRId64, before, value);
        needed |= value > usual;
        if (number == WINDOW_PADDING_LOW) {
            const int64_t high = field_integer(dimension, WINDOW_PADDING_HIGH);
            buffer_format(text, "_%" PRId64, high);
            needed |= value != 0 || high != 0;
        }
    }
    text->size = needed ? text->size : start;
}

static void write_window(struct buffer *text, struct bytes window)
{
    if (window.size == 0) {
        return;
    }
    buffer_append_text(text, ", window={");
    write_window_part(text, window, "size=", WINDOW_SIZE, -1);
    write_window_part(text, window, " stride=", WINDOW_STRIDE, 1);
    write_window_part(text, window, " pad=", WINDOW_PADDING_LOW, 0);
    write_window_part(text, window, " lhs_dilate=", WINDOW_BASE_DILATION, 1);
    write_window_part(text, window, " rhs_dilate=", WINDOW_DILATION, 1);
    write_window_part(text, window, " rhs_reversal=", WINDOW_REVERSAL, 0);
    buffer_append_char(text, '}');
}

/* "b01f": each dimension by its letter, and spatial ones by their number. */
static void write_labels(struct buffer *text, struct bytes numbers, const char *letters, const uint32_t fields[3])
{
    enum { MOST_SPATIAL = 10 };
    char labels[MOST_SPATIAL + 2];
    memset(labels, '?', sizeof(labels));
    size_t count = 0;
    int64_t place = 0;
    struct repeated spatial = repeated_open(numbers, fields[2]);
    for (; count < sizeof(labels); count++) {
        if (count < 2) {
            place = field_integer(numbers, fields[count]);
        } else if (!repeated_next_integer(&spatial, &place)) {
            break;
        }
        if ((uint64_t)place < sizeof(labels)) {
            labels[place] = count < 2 ? letters[count] : "0123456789"[count - 2];
        }
    }
    buffer_append(text, (struct bytes){labels, count});
}

static void write_convolution(struct buffer *text, struct bytes numbers)
{
    static const uint32_t input[] = {CONVOLUTION_INPUT_BATCH, CONVOLUTION_INPUT_FEATURE, CONVOLUTION_INPUT_SPATIAL};
    static const uint32_t kernel[] = {CONVOLUTION_KERNEL_INPUT, CONVOLUTION_KERNEL_OUTPUT, CONVOLUTION_KERNEL_SPATIAL};
    static const uint32_t output[] = {CONVOLUTION_OUTPUT_BATCH, CONVOLUTION_OUTPUT_FEATURE, CONVOLUTION_OUTPUT_SPATIAL};
    if (numbers.size == 0) {
        return;
    }
    buffer_append_text(text, ", dim_labels=");
    write_labels(text, numbers, "bf", input);
    buffer_append_char(text, '_');
    write_labels(text, numbers, "io", kernel);
    buffer_append_text(text, "->");
    write_labels(text, numbers, "bf", output);
}

static void write_slices(struct buffer *text, struct bytes message)
{
    bool strided = false;
    struct bytes slice;
    if (!field_is_present(message, INSTRUCTION_SLICE)) {
        return;
    }
    for (struct repeated slices = repeated_open(message, INSTRUCTION_SLICE); repeated_next_message(&slices, &slice);) {
        strided |= field_integer(slice, SLICE_STRIDE) > 1;
    }
    struct repeated slices = repeated_open(message, INSTRUCTION_SLICE);
    for (const char *before = ", slice={"; repeated_next_message(&slices, &slice); before = ", ") {
        buffer_format(text, "%s[%" PRId64 ":%" PRId64, before, field_integer(slice, SLICE_START),
                      field_integer(slice, SLICE_LIMIT));
        if (strided) {
            buffer_format(text, ":%" PRId64, field_integer(slice, SLICE_STRIDE));
        }
        buffer_append_char(text, ']');
    }
    buffer_append_char(text, '}');
}

static void write_padding(struct buffer *text, struct bytes padding)
{
    bool spreads = false;
    struct bytes dimension;
    struct repeated dimensions = repeated_open(padding, PADDING_DIMENSION);
    while (repeated_next_message(&dimensions, &dimension)) {
        spreads |= field_integer(dimension, PADDING_INTERIOR) != 0;
    }
    dimensions = repeated_open(padding, PADDING_DIMENSION);
    for (const char *before = ", padding="; repeated_next_message(&dimensions, &dimension); before = "x") {
        buffer_format(text, "%s%" PRId64 "_%" PRId64, before, field_integer(dimension, PADDING_LOW),
                      field_integer(dimension, PADDING_HIGH));
        if (spreads) {
            buffer_format(text, "_%" PRId64, field_integer(dimension, PADDING_INTERIOR));
        }
    }
}

static void write_pairs(struct buffer *text, struct bytes message)
{
    if (!field_is_present(message, INSTRUCTION_SOURCE_TARGET_PAIR)) {
        return;
    }
    struct bytes pair;
    struct repeated pairs = repeated_open(message, INSTRUCTION_SOURCE_TARGET_PAIR);
    for (const char *before = ", source_target_pairs={"; repeated_next_message(&pairs, &pair); before = ",") {
        buffer_format(text, "%s{%" PRId64 ",%" PRId64 "}", before, field_integer(pair, PAIR_SOURCE),
                      field_integer(pair, PAIR_TARGET));
    }
    buffer_append_char(text, '}');
}

static bool has_replica_groups(struct bytes opcode)
{
    return !bytes_ends_with(opcode, "-done") &&
           (bytes_starts_with(opcode, "all-") || bytes_is(opcode, "reduce-scatter") ||
            bytes_is(opcode, "ragged-all-to-all") || bytes_is(opcode, "collective-broadcast"));
}

static void write_communication(struct buffer *text, struct bytes message, struct bytes opcode)
{
    write_number_above(text, "channel_id", field_integer(message, INSTRUCTION_CHANNEL_ID), 0);
    if (has_replica_groups(opcode)) {
        buffer_append_text(text, ", replica_groups=");
        hlo_write_replica_groups(text, message);
    }
    write_pairs(text, message);
    if (field_integer(message, INSTRUCTION_IS_HOST_TRANSFER) != 0) {
        buffer_append_text(text, ", is_host_transfer=true");
    }
    if (field_integer(message, INSTRUCTION_GLOBAL_DEVICE_IDS) != 0) {
        buffer_append_text(text, ", use_global_device_ids=true");
    }
}

static void write_called_name(struct buffer *text, const char *before, const struct hlo_computation *computation)
{
    const struct bytes name = computation ? computation->name : BYTES("?");
    buffer_format(text, "%s%%%.*s", before, printable_size(name), name.data);
}

static void write_called(struct buffer *text, const struct hlo_module *module,
                         const struct hlo_instruction *instruction, struct bytes opcode)
{
    if (instruction->called_count == 0) {
        return;
    }
    const bool branches = bytes_is(opcode, "conditional");
    if (instruction->opcode == OPCODE_WHILE) {
        write_called_name(text, ", condition=", hlo_called(module, instruction, 1));
        write_called_name(text, ", body=", hlo_called(module, instruction, 0));
    } else if (instruction->opcode == OPCODE_FUSION || bytes_starts_with(opcode, "async-")) {
        write_called_name(text, ", calls=", hlo_called(module, instruction, 0));
    } else if (instruction->called_count == 1 && instruction->opcode != OPCODE_CUSTOM_CALL && !branches) {
        write_called_name(text, ", to_apply=", hlo_called(module, instruction, 0));
    } else {
        buffer_append_text(text, branches ? ", branch_computations={" : ", called_computations={");
        for (uint32_t i = 0; i < instruction->called_count && text->size < 2 * LONGEST_OPERAND_LIST; i++) {
            write_called_name(text, i > 0 ? ", " : "", hlo_called(module, instruction, i));
        }
        buffer_append_char(text, '}');
    }
}

void hlo_write_attributes(struct buffer *text, const struct hlo_instruction *instruction)
{
    const struct bytes message = instruction->message;
    const struct protobuf_field as_read = protobuf_find(message, INSTRUCTION_ATTRIBUTE_TEXT);
    if (as_read.number != 0) {
        buffer_append(text, as_read.bytes);
        return;
    }
    const struct bytes opcode = field_bytes(message, INSTRUCTION_OPCODE);
    const struct bytes dot = field_bytes(message, INSTRUCTION_DOT);
    write_communication(text, message, opcode);
    if (instruction->opcode == OPCODE_TUPLE_ELEMENT) {
        buffer_format(text, ", index=%" PRId64, field_integer(message, INSTRUCTION_TUPLE_INDEX));
    } else if (bytes_is(opcode, "iota")) {
        buffer_append_text(text, ", iota_dimension=");
        hlo_write_integers(text, message, INSTRUCTION_DIMENSIONS);
    } else if (bytes_is(opcode, "broadcast")) {
        write_list(text, "dimensions", message, INSTRUCTION_DIMENSIONS);
    } else if (!bytes_is(opcode, "reshape")) {
        write_list_if_any(text, "dimensions", message, INSTRUCTION_DIMENSIONS);
    }
    write_list_if_any(text, "lhs_batch_dims", dot, DOT_LEFT_BATCH);
    write_list_if_any(text, "lhs_contracting_dims", dot, DOT_LEFT_CONTRACTING);
    write_list_if_any(text, "rhs_batch_dims", dot, DOT_RIGHT_BATCH);
    write_list_if_any(text, "rhs_contracting_dims", dot, DOT_RIGHT_CONTRACTING);
    write_window(text, field_bytes(message, INSTRUCTION_WINDOW));
    write_convolution(text, field_bytes(message, INSTRUCTION_CONVOLUTION));
    write_number_above(text, "feature_group_count", field_integer(message, INSTRUCTION_FEATURE_GROUPS), 1);
    write_number_above(text, "batch_group_count", field_integer(message, INSTRUCTION_BATCH_GROUPS), 1);
    write_slices(text, message);
    write_padding(text, field_bytes(message, INSTRUCTION_PADDING));
    write_list_if_any(text, "dynamic_slice_sizes", message, INSTRUCTION_SLICE_SIZES);
    write_word(text, "direction", field_bytes(message, INSTRUCTION_DIRECTION), "");
    write_word(text, "kind", field_bytes(message, INSTRUCTION_FUSION_KIND), "");
    write_word(text, "custom_call_target", field_bytes(message, INSTRUCTION_CALL_TARGET), "\"");
}

void hlo_write_text(struct buffer *text, const struct hlo_module *module, const struct hlo_instruction *instruction)
{
    const struct bytes opcode = field_bytes(instruction->message, INSTRUCTION_OPCODE);
    buffer_format(text, "%%%s = ", instruction->name);
    shape_write(text, instruction->shape);
    buffer_format(text, " %.*s(", printable_size(opcode), opcode.data);
    if (instruction->opcode == OPCODE_PARAMETER) {
        buffer_format(text, "%" PRId64, field_integer(instruction->message, INSTRUCTION_PARAMETER_NUMBER));
    } else if (instruction->opcode == OPCODE_CONSTANT) {
        const struct bytes literal = field_bytes(instruction->message, INSTRUCTION_LITERAL_TEXT);
        buffer_append(text, literal.size > 0 && literal.size <= LONGEST_LITERAL ? literal : BYTES("{...}"));
    }
    write_operands(text, module, instruction);
    buffer_append_char(text, ')');
    hlo_write_attributes(text, instruction);
    write_called(text, module, instruction, opcode);
}
