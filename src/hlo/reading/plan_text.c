/* Reads a buffer assignment, or the memory usage report that sums one up, line by line. */
#include "base/job.h"
#include "base/sort.h"
#include "hlo/reading/encode.h"
#include "hlo/reading/reading.h"
#include "hlo/reading/scan.h"
#include "hlo/stated_plan.h"

struct allocation_line {
    int64_t number;
    int64_t size;
    int64_t space;
    enum hlo_buffer_role role;
    struct bytes shape;
    uint32_t largest_value; /* or NO_INDEX */
};

struct value_line {
    struct stated_buffer buffer; /* `first` is UNKNOWN until a live range names it */
    uint32_t allocation;
    int64_t offset;
};

enum section { IN_ALLOCATIONS, IN_VALUES, IN_SEQUENCE, IN_RANGES, IN_REPORT, IN_OTHER };

struct plan_reader {
    struct arena *arena;
    enum section section;
    VECTOR(struct allocation_line) allocations;
    VECTOR(struct value_line) values;
    struct map allocation_numbers;
    struct strings *value_names;
    struct map value_of_name;
    uint32_t described_value; /* in "Used values"; or NO_INDEX */
    bytes_vector sequence;
    int64_t peak_position;
    int64_t total_bytes; /* of all spaces */
    bool is_report;
    bool is_tiled;
    VECTOR(struct stated_plan) plans;
};

/* What follows the first `label`; empty without one. */
static struct bytes after(struct bytes text, const char *label)
{
    const char *found = bytes_find(text, label);
    return found ? bytes_after(text, (size_t)(found - text.data) + strlen(label)) : BYTES("");
}

/* One value is spelled "x{0}", "x {0}", "x{}" and "x (phi)". */
static struct bytes value_name(struct arena *arena, struct bytes text)
{
    const struct bytes name = scan_name(&text);
    const struct bytes index = scan_symbol(&text, '{') ? bytes_before(text, "}") : BYTES("");
    return index.size == 0 ? name
                           : bytes_of(arena_format(arena, "%.*s{%.*s}", printable_size(name), name.data,
                                                   printable_size(index), index.data));
}

static uint32_t find_value(struct plan_reader *reader, struct bytes text)
{
    return map_get(&reader->value_of_name, strings_find(reader->value_names, value_name(reader->arena, text)));
}

/* An allocation that is a parameter and also lives out is a donated argument. */
static enum hlo_buffer_role role_of(struct bytes line)
{
    return bytes_find(line, ", parameter ")     ? BUFFER_PARAMETER
           : bytes_find(line, "maybe-live-out") ? BUFFER_OUTPUT
           : bytes_find(line, "thread-local")   ? BUFFER_THREAD_LOCAL
           : bytes_find(line, ", constant")     ? BUFFER_CONSTANT
                                                : BUFFER_TEMPORARY;
}

/* "3: size 33554464, color 1, preallocated-temp:". A report lists some allocations twice. */
static void read_allocation(struct plan_reader *reader, struct bytes line)
{
    struct bytes size = after(line, " size ");
    const struct allocation_line allocation = {
        .number = bytes_first_number(line),
        .size = scan_size(&size),
        .space = max_i64(0, bytes_number_after(line, ", color ")),
        .role = role_of(line),
        .shape = bytes_before(after(line, "|"), "|"),
        .largest_value = NO_INDEX,
    };
    const uint32_t fresh = (uint32_t)reader->allocations.count;
    if (allocation.size != UNKNOWN && bytes_ends_with(line, ":") &&
        map_get_or_put(&reader->allocation_numbers, (uint64_t)allocation.number, fresh) == fresh) {
        VECTOR_PUSH(reader->arena, &reader->allocations, allocation);
    }
}

/* "5 fusion.1{0} @0> (size=16777216,offset=0): bf16[8192,1024]{1,0}" */
static void read_value(struct plan_reader *reader, struct bytes line)
{
    scan_name(&line);
    const uint32_t index = (uint32_t)reader->values.count;
    const struct value_line value = {
        .buffer = {.name = value_name(reader->arena, line),
                   .shape = after(line, "): "),
                   .size_bytes = bytes_number_after(line, "(size="),
                   .padding_bytes = UNKNOWN,
                   .first = UNKNOWN},
        .allocation = (uint32_t)reader->allocations.count - 1,
        .offset = bytes_number_after(line, ",offset="),
    };
    if (reader->allocations.count == 0 || value.offset == UNKNOWN || value.buffer.size_bytes == UNKNOWN) {
        return;
    }
    struct allocation_line *allocation = &VECTOR_LAST(&reader->allocations);
    if (allocation->largest_value == NO_INDEX ||
        value.buffer.size_bytes > reader->values.items[allocation->largest_value].buffer.size_bytes) {
        allocation->largest_value = index;
    }
    reader->is_tiled |= bytes_find(value.buffer.shape, ":T(") != NULL;
    map_put(&reader->value_of_name, strings_intern(reader->value_names, value.buffer.name), index);
    VECTOR_PUSH(reader->arena, &reader->values, value);
}

static void read_use(struct plan_reader *reader, struct bytes line)
{
    if (scan_char(&line, '<')) {
        scan_name(&line);
        reader->described_value = find_value(reader, line);
    } else if (bytes_starts_with(line, "from instruction:") && reader->described_value != NO_INDEX) {
        reader->values.items[reader->described_value].buffer.metadata = after(line, ", metadata=");
    }
}

/* "fusion.1{}:3-5" */
static void read_range(struct plan_reader *reader, struct bytes line)
{
    const uint32_t value = find_value(reader, line);
    const struct bytes range = bytes_after_last(line, ':');
    if (value != NO_INDEX && bytes_number_after(range, "-") != UNKNOWN) {
        reader->values.items[value].buffer.first = bytes_first_number(range);
        reader->values.items[value].buffer.last = bytes_number_after(range, "-");
    }
}

/* "24.0KiB( 75%); 24.0KiB; 0; 3; f32[32,2], 2×f32[32,192]" is memory that some values share, with a rounded size. */
static void read_report_row(struct plan_reader *reader, struct bytes line)
{
    struct stated_plan *plan = &VECTOR_LAST(&reader->plans);
    struct bytes size = bytes_trim(after(line, "%);"));
    const struct bytes shapes = bytes_trim(bytes_after_last(line, ';'));
    const struct stated_buffer buffer = {
        .name = shapes, .role = BUFFER_UNSTATED, .size_bytes = scan_size(&size), .padding_bytes = UNKNOWN};
    if (bytes_starts_with(line, "Total bytes:")) {
        plan->peak_bytes = bytes_ends_with(line, ")") ? bytes_first_number(line) : UNKNOWN;
    } else if (buffer.size_bytes != UNKNOWN) {
        VECTOR_PUSH(reader->arena, &plan->buffers, buffer);
    }
}

static bool read_title(struct plan_reader *reader, struct bytes line)
{
    if (bytes_starts_with(line, "Used values:")) {
        reader->section = IN_VALUES;
    } else if (bytes_starts_with(line, "InstructionSequence:")) {
        reader->section = IN_SEQUENCE;
    } else if (bytes_starts_with(line, "BufferLiveRange:")) {
        reader->section = IN_RANGES;
    } else if (bytes_starts_with(line, "Live ranges at ")) {
        reader->section = IN_OTHER;
        reader->peak_position = bytes_first_number(line);
    } else if (bytes_starts_with(line, "Total bytes used:")) {
        reader->total_bytes = bytes_ends_with(line, ")") ? bytes_first_number(line) : UNKNOWN;
    } else if (bytes_starts_with(line, "Allocations sorted by size")) {
        reader->is_report = true;
    } else if (bytes_starts_with(line, "Memory Space:") && reader->plans.count < HLO_MOST_SPACES) {
        reader->section = IN_REPORT;
        VECTOR_PUSH(reader->arena, &reader->plans, stated_plan_empty(max_i64(0, bytes_number_after(line, "color="))));
    } else {
        return false;
    }
    return true;
}

static void read_line(struct plan_reader *reader, struct bytes line)
{
    if (read_title(reader, line)) {
        return;
    }
    if (reader->section == IN_ALLOCATIONS && bytes_take_prefix(&line, "value: <")) {
        read_value(reader, line);
    } else if (reader->section == IN_ALLOCATIONS && bytes_number_after(line, "allocation ") != UNKNOWN) {
        read_allocation(reader, after(line, "allocation "));
    } else if (reader->section == IN_VALUES) {
        read_use(reader, line);
    } else if (reader->section == IN_SEQUENCE && ascii_is_digit(scan_peek(line))) {
        VECTOR_PUSH(reader->arena, &reader->sequence, after(line, ":"));
    } else if (reader->section == IN_RANGES) {
        read_range(reader, line);
    } else if (reader->section == IN_REPORT) {
        read_report_row(reader, line);
    }
}

/* NULL past HLO_MOST_SPACES. */
static struct stated_plan *plan_of_space(struct plan_reader *reader, int64_t space)
{
    for (size_t i = 0; i < reader->plans.count; i++) {
        if (reader->plans.items[i].space == space) {
            return &reader->plans.items[i];
        }
    }
    if (reader->plans.count == HLO_MOST_SPACES) {
        return NULL;
    }
    struct stated_plan plan = stated_plan_empty(space);
    plan.peak_bytes = 0;
    plan.instructions = reader->sequence;
    plan.peak_position = space == 0 ? reader->peak_position : UNKNOWN;
    memset(plan.role_bytes, 0, sizeof(plan.role_bytes));
    VECTOR_PUSH(reader->arena, &reader->plans, plan);
    return &VECTOR_LAST(&reader->plans);
}

/* Without live ranges, each allocation is one buffer under the name of its largest value. */
static void add_allocation(struct plan_reader *reader, const struct allocation_line *allocation)
{
    struct stated_plan *plan = plan_of_space(reader, allocation->space);
    if (!plan) {
        return;
    }
    plan->peak_bytes = saturating_add(plan->peak_bytes, allocation->size);
    plan->role_bytes[allocation->role] = saturating_add(plan->role_bytes[allocation->role], allocation->size);
    if (reader->sequence.count > 0) {
        return;
    }
    const struct bytes name = bytes_of(arena_format(reader->arena, "allocation %lld", (long long)allocation->number));
    struct stated_buffer buffer = {.name = name, .shape = allocation->shape, .padding_bytes = PADDING_UNKNOWABLE};
    if (allocation->largest_value != NO_INDEX &&
        reader->values.items[allocation->largest_value].buffer.size_bytes == allocation->size) {
        buffer = reader->values.items[allocation->largest_value].buffer;
    }
    buffer.role = allocation->role;
    buffer.size_bytes = allocation->size;
    VECTOR_PUSH(reader->arena, &plan->buffers, buffer);
}

/* Values that are live at one offset at once are one buffer, which goes by the name of the latest. */
static void add_live_values(struct plan_reader *reader)
{
    struct value_line *values = reader->values.items;
    SORT_BY(reader->arena, values, reader->values.count, RISING(allocation), RISING(offset), RISING(buffer.first));
    for (size_t i = 0; i < reader->values.count; i++) {
        struct stated_buffer buffer = values[i].buffer;
        const struct allocation_line *allocation = &reader->allocations.items[values[i].allocation];
        struct value_line *next = i + 1 < reader->values.count ? &values[i + 1] : NULL;
        const bool is_reused = next && next->allocation == values[i].allocation && next->offset == values[i].offset;
        struct stated_plan *plan = plan_of_space(reader, allocation->space);
        if (!plan || buffer.first == UNKNOWN) {
            continue;
        }
        if (is_reused && next->buffer.first <= buffer.last) {
            next->buffer.last = max_i64(next->buffer.last, buffer.last);
            buffer.last = next->buffer.first - 1;
        }
        /* Until the result is written, an output's allocation lends its room to temporaries. */
        buffer.role = allocation->role == BUFFER_OUTPUT && buffer.last < (int64_t)reader->sequence.count - 1
                          ? BUFFER_TEMPORARY
                          : allocation->role;
        if (buffer.first <= buffer.last) {
            VECTOR_PUSH(reader->arena, &plan->buffers, buffer);
        }
    }
}

/* A report rounds each size and leaves out the smallest allocations. Only its total is exact. */
static void correct_by_total(struct plan_reader *reader)
{
    struct stated_plan *main_plan = plan_of_space(reader, 0);
    int64_t bytes = reader->total_bytes;
    for (size_t i = 0; main_plan && i < reader->plans.count; i++) {
        const struct stated_plan *plan = &reader->plans.items[i];
        bytes = plan == main_plan ? bytes : max_i64(0, saturating_subtract(bytes, plan->peak_bytes));
    }
    if (main_plan) {
        main_plan->peak_bytes = bytes;
    }
}

bool hlo_read_plans(struct buffer *proto, struct bytes text)
{
    struct arena *arena = arena_create(proto->arena);
    struct plan_reader reader = {.arena = arena,
                                 .allocation_numbers.arena = arena,
                                 .value_names = strings_create(arena),
                                 .value_of_name.arena = arena,
                                 .described_value = NO_INDEX,
                                 .peak_position = UNKNOWN,
                                 .total_bytes = UNKNOWN};
    bytes_take_prefix(&text, UTF8_BYTE_ORDER_MARK);
    const bool ends_line = bytes_ends_with(text, "\n");
    for (size_t count = 0; text.size > 0; count++) {
        job_check_every(count);
        read_line(&reader, bytes_trim(bytes_take_until(&text, '\n')));
    }
    int64_t sum = 0;
    for (size_t i = 0; i < reader.allocations.count; i++) {
        add_allocation(&reader, &reader.allocations.items[i]);
        sum = saturating_add(sum, reader.allocations.items[i].size);
    }
    if (reader.sequence.count > 0) {
        add_live_values(&reader);
    }
    if (reader.is_report && reader.total_bytes != UNKNOWN) {
        correct_by_total(&reader);
    } else if (reader.allocations.count > 0 && (!ends_line || sum < reader.total_bytes)) {
        encode_bytes(proto, PROTO_LOSS,
                     sum == reader.total_bytes
                         ? BYTES("the buffer assignment is cut off, so some buffers may be missing")
                         : BYTES("the buffer assignment is cut off, so the true peak may be higher"));
    }
    bool found = false;
    for (size_t i = 0; i < reader.plans.count; i++) {
        struct stated_plan *plan = &reader.plans.items[i];
        plan->space_name = bytes_of(hlo_space_name(arena, plan->space, reader.is_tiled));
        if (plan->peak_bytes != UNKNOWN) {
            stated_plan_encode(proto, plan);
            found = true;
        }
    }
    arena_destroy(arena);
    return found;
}

bool hlo_looks_like_plan(struct bytes head)
{
    bytes_take_prefix(&head, UTF8_BYTE_ORDER_MARK);
    head = bytes_trim(head);
    return bytes_starts_with_any(head, ANY_OF("BufferAssignment:", "Memory Space: ", "allocation 0: ")) ||
           (bytes_starts_with(head, "Total bytes used: ") && bytes_find(head, "Allocations sorted by size"));
}
