#include "formats/torch/kineto.h"

#include "base/tokens.h"
#include "formats/common/operations.h"
#include "formats/gpu/launch.h"

enum { DEFAULT_SHARED_BYTES = 48 * 1024 };

static void append_without_blanks(struct buffer *text, struct bytes raw)
{
    for (size_t i = 0; i < raw.size; i++) {
        if ((uint8_t)raw.data[i] > ' ') {
            buffer_append_char(text, raw.data[i]);
        }
    }
}

static void append_items(struct kineto *kineto, struct json_value list, char separator)
{
    struct json_member item;
    bool first = true;
    for (struct json_cursor cursor = json_walk(list); json_walk_next(&cursor, &item); first = false) {
        if (!first) {
            buffer_append_char(&kineto->text, separator);
        }
        buffer_append(&kineto->text, json_text(item.value, &kineto->item_text));
    }
}

/* Of "lib/site-packages/a.py(1): f;train.py(20): main", the innermost frame of the program's own: "train.py:20". */
static void append_source(struct buffer *text, struct bytes stack)
{
    while (stack.size > 0) {
        const struct bytes frame = bytes_take_until(&stack, ';');
        const char *close = bytes_find(frame, "): ");
        const char *open = close ? memrchr(frame.data, '(', (size_t)(close - frame.data)) : NULL;
        if (open && !bytes_find(frame, "-packages/") && !bytes_starts_with(frame, "torch/")) {
            buffer_format(text, "%.*s:%.*s", (int)(open - frame.data), frame.data, (int)(close - open - 1), open + 1);
            return;
        }
    }
}

static string_id convert(struct kineto *kineto, enum kineto_argument which)
{
    const struct json_value value = kineto_value(kineto, which);
    kineto->text.size = 0;
    if (which == ARGUMENT_CALL_STACK) {
        append_source(&kineto->text, json_text(value, &kineto->item_text));
        kineto->options |= RECORDED_STACKS;
    } else if (which == ARGUMENT_SHAPES) {
        append_without_blanks(&kineto->text, value.text);
        kineto->options |= RECORDED_SHAPES;
    } else if (which == ARGUMENT_STRIDES) {
        append_without_blanks(&kineto->text, value.text);
        if (!bytes_holds_any(buffer_bytes(&kineto->text), ANY_OF("[0", ",0"))) {
            return 0;
        }
    } else {
        append_items(kineto, value, which == ARGUMENT_TYPES ? ',' : ';');
    }
    return builder_string(kineto->builder, buffer_bytes(&kineto->text));
}

static string_id converted(struct kineto *kineto, enum kineto_argument which)
{
    if (!kineto->arguments[which]) {
        return 0;
    }
    struct kineto_cache *cache = &kineto->caches[which - ARGUMENT_SHAPES];
    const string_id raw = strings_intern(cache->raw, kineto->arguments[which]->text);
    if (raw == cache->converted.count) {
        const string_id text = convert(kineto, which);
        VECTOR_PUSH(kineto->arena, &cache->converted, text);
    }
    return cache->converted.items[raw];
}

static bool take_extent(struct json_value list, uint32_t extent[3])
{
    uint32_t taken[3] = {1, 1, 1};
    size_t count = 0;
    struct json_member item;
    for (struct json_cursor cursor = json_walk(list); count < 3 && json_walk_next(&cursor, &item);) {
        const int64_t size = json_integer(item.value);
        if (size == 0 || !fits_u32(size)) {
            return false;
        }
        taken[count++] = (uint32_t)size;
    }
    if (count > 0) {
        memcpy(extent, taken, sizeof(taken));
    }
    return count > 0;
}

static void take_launch(const struct kineto *kineto, struct detail *detail)
{
    detail->known |= take_extent(kineto_value(kineto, ARGUMENT_GRID), detail->grid) ? DETAIL_GRID : 0;
    detail->known |= take_extent(kineto_value(kineto, ARGUMENT_BLOCK), detail->block) ? DETAIL_BLOCK : 0;
    struct launch launch = LAUNCH_UNKNOWN;
    launch.registers = kineto_integer(kineto, ARGUMENT_REGISTERS);
    launch.shared_bytes = kineto_integer(kineto, ARGUMENT_SHARED_BYTES);
    launch_fill_detail(&launch, detail);
    /* For a kernel that asks for more shared memory than the default, the profiler's estimate fails and reads 0. */
    const int64_t hundredths = json_scaled(kineto_value(kineto, ARGUMENT_OCCUPANCY), 2);
    if (hundredths >= (launch.shared_bytes > DEFAULT_SHARED_BYTES ? 1 : 0) && hundredths <= 10000) {
        detail->occupancy_percent = (float)hundredths / 100;
        detail->known |= DETAIL_OCCUPANCY;
    }
}

static void take_bytes(struct detail *detail, int64_t bytes)
{
    if (bytes >= 0) {
        detail->bytes = bytes;
        detail->known |= DETAIL_BYTES;
    }
}

static void take_op(struct kineto *kineto, struct detail *detail)
{
    detail->shapes = converted(kineto, ARGUMENT_SHAPES);
    detail->types = converted(kineto, ARGUMENT_TYPES);
    detail->values = converted(kineto, ARGUMENT_VALUES);
    detail->strides = converted(kineto, ARGUMENT_STRIDES);
    detail->source = converted(kineto, ARGUMENT_CALL_STACK);
    const double flops = json_real(kineto_value(kineto, ARGUMENT_FLOPS));
    if (flops > 0) {
        detail->flops = flops;
        detail->known |= DETAIL_FLOPS;
    }
    kineto_take_collective(kineto, detail);
}

static bool copy_uses(const struct kineto *kineto, struct bytes name, const char *const *memory)
{
    return bytes_holds_any(name, memory) || bytes_is_any(kineto_value(kineto, ARGUMENT_SOURCE_MEMORY).text, memory) ||
           bytes_is_any(kineto_value(kineto, ARGUMENT_TARGET_MEMORY).text, memory);
}

static void take_copy(const struct kineto *kineto, struct bytes name, struct detail *detail)
{
    detail->direction = operations_copy_direction(name);
    if (detail->direction == COPY_UNKNOWN) {
        detail->direction = operations_copy_direction(kineto_value(kineto, ARGUMENT_DIRECTION).text);
    }
    if (copy_uses(kineto, name, ANY_OF("Pageable", "pageable"))) {
        detail->known |= DETAIL_PAGEABLE;
    } else if (copy_uses(kineto, name, ANY_OF("Pinned", "pinned"))) {
        detail->known |= DETAIL_PINNED;
    }
}

detail_id kineto_detail(struct kineto *kineto, const struct chrome_event *event, enum slice_kind kind)
{
    struct detail detail = {0};
    if (kind == KIND_FRAMEWORK_OP) {
        take_op(kineto, &detail);
    } else if (kind == KIND_KERNEL) {
        take_launch(kineto, &detail);
        kineto_take_collective(kineto, &detail);
    } else {
        take_bytes(&detail, kineto_integer(kineto, ARGUMENT_BYTES));
        if (kind == KIND_COPY) {
            take_copy(kineto, event->name, &detail);
        } else if (kineto->arguments[ARGUMENT_GRID]) {
            take_launch(kineto, &detail);
            if (launch_call_counts_items(event->name)) {
                launch_count_detail_blocks(&detail);
            }
        }
    }
    const bool says_something = detail.known || detail.shapes || detail.types || detail.values || detail.source ||
                                detail.collective || detail.direction;
    return says_something ? builder_detail(kineto->builder, &detail) : 0;
}
