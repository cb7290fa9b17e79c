/* Reads the text of a module token by token. It goes on at the next line after anything that it cannot read. */
#include "base/job.h"
#include "hlo/reading/instruction.h"
#include "hlo/reading/paste.h"
#include "hlo/reading/reading.h"
#include "hlo/reading/symbols.h"
#include "hlo/reading/window.h"

#define HEADER "HloModule "

/* What a log or a chat puts before the header, on its line and above it. */
enum { LONGEST_PREFIX = 256, LONGEST_PREAMBLE = 64 << 10 };

/* The id of an operand or a computation that the text lacks. */
enum { MISSING_ID = 0 };

struct reader {
    struct arena *scratch;
    struct bytes rest;
    struct buffer out;
    struct window *window;
    struct symbols instructions; /* of the open computation; ids count from 1 through the module */
    struct symbols computations;
    struct known_shapes *shapes;
    uint32_t instruction_count;
    uint32_t computation_count;
    uint32_t first_id; /* of the open computation */
    uint32_t root_id;
    struct buffer attributes;
    struct buffer frames;
    bool has_entry;
    bool expects_entry;
    bool is_cut;
    int64_t missing_count;
    int64_t unreadable_count;
    size_t first_unreadable_line;
};

static void encode_reference(struct reader *reader, uint32_t number, struct bytes name)
{
    const bool is_operand = number == INSTRUCTION_OPERAND_IDS;
    const uint32_t place = symbols_find(is_operand ? &reader->instructions : &reader->computations, name);
    const uint32_t id = place > 0 && is_operand ? reader->first_id - 1 + place : place;
    reader->missing_count += id == MISSING_ID;
    encode_integer(&reader->out, number, id);
}

/* Older compilers print each operand's shape before its name. */
static bool read_operand(struct reader *reader)
{
    struct bytes *rest = &reader->rest;
    struct bytes name = scan_name(rest);
    if (scan_peek(*rest) == (name.size && !bytes_is(name, "b") ? '[' : '(')) {
        if (!scan_group(rest) || (scan_peek(*rest) == '{' && !scan_group(rest))) {
            return false;
        }
        name = scan_name(rest);
    }
    encode_reference(reader, INSTRUCTION_OPERAND_IDS, name);
    return name.size > 0;
}

static bool read_operands(struct reader *reader, struct bytes opcode)
{
    struct bytes *rest = &reader->rest;
    scan_blanks(rest);
    if (scan_peek(*rest) != '(') {
        return false;
    }
    if (bytes_is(opcode, "constant") || bytes_is(opcode, "parameter")) {
        const char *start = rest->data + 1;
        if (!scan_group(rest)) {
            return false;
        }
        const struct bytes inside = {start, (size_t)(rest->data - 1 - start)};
        if (bytes_is(opcode, "constant")) {
            encode_bytes(&reader->out, INSTRUCTION_LITERAL_TEXT, inside);
        } else {
            encode_integer(&reader->out, INSTRUCTION_PARAMETER_NUMBER, bytes_first_number(inside));
        }
        return true;
    }
    scan_char(rest, '(');
    for (bool is_first = true; !scan_symbol(rest, ')'); is_first = false) {
        if ((!is_first && !scan_char(rest, ',')) || !read_operand(reader)) {
            return false;
        }
    }
    return true;
}

/* Where a proto has the computations that this key names: 1 for those that come first, 2 for the rest; else 0. */
static size_t callee_place(struct bytes key)
{
    if (bytes_is(key, "calls") || bytes_is(key, "to_apply") || bytes_is(key, "body") || bytes_is(key, "select") ||
        bytes_is(key, "true_computation") || bytes_ends_with(key, "_computations")) {
        return 1;
    }
    return bytes_is(key, "condition") || bytes_is(key, "scatter") || bytes_is(key, "false_computation") ? 2 : 0;
}

static bool read_attributes(struct reader *reader)
{
    struct buffer *out = &reader->out;
    struct bytes callees[2] = {BYTES(""), BYTES("")};
    reader->attributes.size = 0;
    for (struct bytes ahead = reader->rest; scan_symbol(&ahead, ','); ahead = reader->rest) {
        struct attribute attribute;
        reader->rest = ahead;
        if (!scan_attribute(&reader->rest, &attribute)) {
            return false;
        }
        if (bytes_is(attribute.key, "metadata")) {
            const size_t start = encode_begin(out, INSTRUCTION_METADATA);
            encode_metadata(out, attribute.value);
            encode_end(out, start);
        } else if (callee_place(attribute.key) > 0) {
            callees[callee_place(attribute.key) - 1] = attribute.value;
        } else {
            encode_attribute(out, attribute);
            if (!bytes_is(attribute.key, "backend_config")) {
                buffer_append(&reader->attributes, BYTES(", "));
                buffer_append(&reader->attributes, attribute.key);
                buffer_append_char(&reader->attributes, '=');
                buffer_append(&reader->attributes, attribute.value);
            }
        }
    }
    if (reader->attributes.size > 0) {
        encode_bytes(out, INSTRUCTION_ATTRIBUTE_TEXT, buffer_bytes(&reader->attributes));
    }
    for (size_t i = 0; i < COUNT_OF(callees) && callees[0].size + callees[1].size > 0; i++) {
        scan_char(&callees[i], '{');
        for (struct bytes name; (name = scan_name(&callees[i])).size > 0; scan_symbol(&callees[i], ',')) {
            encode_reference(reader, INSTRUCTION_CALLED_IDS, name);
        }
    }
    return true;
}

static bool read_instruction_parts(struct reader *reader, struct bytes name)
{
    struct bytes *rest = &reader->rest;
    encode_bytes(&reader->out, INSTRUCTION_NAME, name);
    if (name.size == 0 || !scan_symbol(rest, '=') || !encode_result_shape(&reader->out, reader->shapes, rest)) {
        return false;
    }
    const struct bytes opcode = scan_name(rest);
    encode_bytes(&reader->out, INSTRUCTION_OPCODE, opcode);
    /* One that the text ends in may have lost attributes or digits. */
    return opcode.size > 0 && read_operands(reader, opcode) && read_attributes(reader) && rest->size > 0;
}

static void skip_unreadable(struct reader *reader, const char *start)
{
    const bool ends_text = bytes_trim(reader->rest).size == 0 || !memchr(reader->rest.data, '\n', reader->rest.size);
    reader->is_cut |= ends_text;
    if (!ends_text && reader->unreadable_count++ == 0) {
        reader->first_unreadable_line = window_line_of(reader->window, start);
    }
    /* Where the fault showed only on a later line, that line may be sound. */
    const char *line = memrchr(start, '\n', (size_t)(reader->rest.data - start));
    if (line && !ends_text) {
        reader->rest = (struct bytes){line + 1, reader->rest.size + (size_t)(reader->rest.data - line - 1)};
    } else {
        scan_take(&reader->rest, bytes_before(reader->rest, "\n").size);
    }
}

/* Whether the text goes on after a view that holds no more than blanks. */
static bool has_run_out_of_view(const struct reader *reader)
{
    struct bytes rest = reader->rest;
    scan_blanks(&rest);
    return reader->window->source && rest.size == 0;
}

static void read_instruction(struct reader *reader)
{
    job_check_every(reader->instruction_count + (size_t)reader->unreadable_count);
    const struct bytes start = reader->rest;
    const size_t size_before = reader->out.size;
    const int64_t missing_before = reader->missing_count;
    const bool is_root = bytes_take_prefix(&reader->rest, "ROOT ");
    const struct bytes name = scan_name(&reader->rest);
    const size_t message = encode_begin(&reader->out, COMPUTATION_INSTRUCTION);
    const bool is_whole = read_instruction_parts(reader, name);
    const bool tries_again = has_run_out_of_view(reader);
    if (!is_whole || tries_again) {
        reader->out.size = size_before;
        reader->missing_count = missing_before;
        if (tries_again) {
            reader->rest = start;
            window_extend(reader->window, &reader->rest);
        } else {
            skip_unreadable(reader, start.data);
        }
        return;
    }
    const uint32_t id = ++reader->instruction_count;
    encode_integer(&reader->out, INSTRUCTION_ID, id);
    encode_end(&reader->out, message);
    symbols_define(&reader->instructions, name);
    reader->root_id = is_root ? id : reader->root_id;
}

static void skip_to_next_token(struct reader *reader)
{
    do {
        window_look_ahead(reader->window, &reader->rest);
        scan_blanks(&reader->rest);
    } while (reader->rest.size == 0 && reader->window->source);
}

/* Takes "NAME (parameters) -> SHAPE {" off the text, which stays as it is when it starts with anything else. */
static bool take_computation_head(struct bytes *text, struct bytes *name, bool *is_entry)
{
    struct bytes rest = *text;
    *is_entry = bytes_take_prefix(&rest, "ENTRY ");
    *name = scan_name(&rest);
    scan_blanks(&rest);
    if (name->size > 0 && scan_peek(rest) == '(') {
        struct bytes after_line = rest;
        struct bytes line = bytes_take_until(&after_line, '\n');
        const size_t line_size = line.size;
        const char *arrow = bytes_find(line, "->");
        line = arrow ? bytes_after(line, (size_t)(arrow - line.data)) : BYTES("");
        const char *brace = bytes_find(line, " {");
        scan_take(&rest, brace ? (size_t)(brace - rest.data) : line_size);
    }
    const bool found = name->size > 0 && scan_symbol(&rest, '{');
    *text = found ? rest : *text;
    return found;
}

static bool starts_computation(struct bytes text)
{
    struct bytes name;
    bool is_entry;
    return take_computation_head(&text, &name, &is_entry);
}

static bool starts_instruction(struct bytes text)
{
    bytes_take_prefix(&text, "ROOT ");
    return scan_name(&text).size > 0 && scan_symbol(&text, '=') &&
           (scan_symbol(&text, '(') || (scan_name(&text).size > 0 && scan_peek(text) == '['));
}

/* Only a line that is not indented can start something new, which spares the others the look ahead. */
static bool has_lost_its_end(const struct reader *reader)
{
    return reader->rest.size == 0 || (reader->rest.data[-1] == '\n' &&
                                      (bytes_starts_with(reader->rest, HEADER) || starts_computation(reader->rest)));
}

static void read_computation(struct reader *reader, struct bytes name)
{
    const size_t start = encode_begin_large(&reader->out, MODULE_COMPUTATION);
    encode_bytes(&reader->out, COMPUTATION_NAME, name);
    symbols_define(&reader->computations, name);
    symbols_clear(&reader->instructions);
    reader->first_id = reader->instruction_count + 1;
    reader->root_id = MISSING_ID;
    bool is_closed = false;
    do {
        is_closed = scan_symbol(&reader->rest, '}');
        if (!is_closed && reader->rest.size > 0) {
            read_instruction(reader);
            skip_to_next_token(reader);
        }
    } while (!is_closed && !has_lost_its_end(reader));
    reader->is_cut |= !is_closed;
    encode_integer(&reader->out, COMPUTATION_ID, ++reader->computation_count);
    encode_integer(&reader->out, COMPUTATION_ROOT_ID,
                   reader->root_id == MISSING_ID && is_closed ? reader->instruction_count : reader->root_id);
    encode_end_large(&reader->out, start);
}

/* UNKNOWN when "{key=1 other=2}" lacks the key. */
static int64_t row_number(struct bytes row, const char *key)
{
    scan_char(&row, '{');
    for (struct attribute part; scan_attribute(&row, &part);) {
        if (bytes_is(part.key, key)) {
            return bytes_first_number(part.value);
        }
    }
    return UNKNOWN;
}

static void encode_frame_row(struct buffer *out, uint32_t table, struct bytes row, int64_t *parent_excess)
{
    const size_t start = encode_begin(out, table);
    if (table == INDEX_FILE_NAME) {
        scan_append_unquoted(out, row);
    } else if (table == INDEX_LOCATION) {
        encode_integer(out, LOCATION_FILE, row_number(row, "file_name_id"));
        encode_integer(out, LOCATION_LINE, row_number(row, "line"));
    } else if (table == INDEX_FRAME) {
        /* Some compilers print each parent one too high, which makes the first frame its own. */
        const int64_t parent = max_i64(0, row_number(row, "parent_frame_id"));
        *parent_excess = *parent_excess == UNKNOWN ? parent == 1 : *parent_excess;
        encode_integer(out, FRAME_LOCATION, row_number(row, "file_location_id"));
        encode_integer(out, FRAME_PARENT, parent - *parent_excess);
    }
    encode_end(out, start);
}

static bool read_frame_table(struct reader *reader)
{
    static const char *const titles[] = {[INDEX_FILE_NAME] = "FileNames",
                                         [INDEX_FUNCTION_NAME] = "FunctionNames",
                                         [INDEX_LOCATION] = "FileLocations",
                                         [INDEX_FRAME] = "StackFrames"};
    struct bytes rest = reader->rest;
    const struct bytes title = scan_name(&rest);
    uint32_t table = INDEX_FILE_NAME;
    while (table < COUNT_OF(titles) && !bytes_is(title, titles[table])) {
        table++;
    }
    if (table == COUNT_OF(titles)) {
        return false;
    }
    int64_t parent_excess = UNKNOWN;
    reader->rest = rest;
    skip_to_next_token(reader);
    for (int64_t count = 0; ascii_is_digit(scan_peek(reader->rest)); skip_to_next_token(reader)) {
        const char *start = reader->rest.data;
        int64_t number = 0;
        scan_next_integer(&reader->rest, &number);
        scan_blanks(&reader->rest);
        const char *row = reader->rest.data;
        const bool is_whole =
            (scan_peek(reader->rest) == '"' || scan_peek(reader->rest) == '{') && scan_group(&reader->rest);
        /* Rows go by their places, so after a lost one the rest would name wrong lines. */
        if (is_whole && number == count + 1) {
            encode_frame_row(&reader->frames, table, (struct bytes){row, (size_t)(reader->rest.data - row)},
                             &parent_excess);
            count++;
        } else {
            skip_unreadable(reader, start);
        }
    }
    return true;
}

static void read_header(struct reader *reader)
{
    struct bytes name = BYTES("module");
    if (bytes_take_prefix(&reader->rest, HEADER)) {
        name = scan_name(&reader->rest);
        reader->expects_entry = true;
        for (struct attribute unused; scan_symbol(&reader->rest, ',') && scan_attribute(&reader->rest, &unused);) {
        }
    }
    encode_bytes(&reader->out, MODULE_NAME, name);
}

/* What follows the entry computation is the rest of a log or of a message, and no loss. */
static void read_body(struct reader *reader)
{
    for (size_t count = 0;; count++) {
        job_check_every(count);
        skip_to_next_token(reader);
        struct bytes name;
        bool is_entry = false;
        struct attribute thread;
        if (reader->rest.size == 0 || bytes_starts_with(reader->rest, HEADER)) {
            return;
        }
        if (take_computation_head(&reader->rest, &name, &is_entry)) {
            if (is_entry) {
                reader->has_entry = true;
                encode_bytes(&reader->out, MODULE_ENTRY_NAME, name);
            }
            read_computation(reader, name);
        } else if (starts_instruction(reader->rest)) {
            reader->is_cut = true;
            read_computation(reader, BYTES("(unnamed)"));
        } else if (read_frame_table(reader) ||
                   (scan_char(&reader->rest, ',') && scan_attribute(&reader->rest, &thread))) {
            continue;
        } else if (reader->has_entry || bytes_starts_with(reader->rest, "```")) {
            scan_take(&reader->rest, bytes_before(reader->rest, "\n").size);
        } else {
            skip_unreadable(reader, reader->rest.data);
        }
    }
}

static void encode_loss(struct reader *reader)
{
    const bool is_cut = reader->is_cut || (reader->expects_entry && !reader->has_entry);
    const char *loss = NULL;
    if (reader->unreadable_count > 0) {
        loss = arena_format(reader->scratch, "line %zu is not HLO that kernav reads; it is left out, with %lld more%s",
                            reader->first_unreadable_line, (long long)reader->unreadable_count - 1,
                            is_cut ? ", and the text is cut off" : "");
    } else if (is_cut && !reader->is_cut) {
        loss = "the HLO text has no ENTRY computation, so it seems to be cut off";
    } else if (is_cut) {
        loss = "the HLO text is cut off; its whole instructions are shown";
    } else if (reader->missing_count > 0) {
        loss = "the HLO text names operands or computations that it does not hold, so a part of it is missing";
    }
    if (loss) {
        encode_bytes(&reader->out, PROTO_LOSS, bytes_of(loss));
    }
}

/* The header, else the first line that starts a computation or an instruction; else NULL. */
static const char *find_start(struct bytes text)
{
    struct bytes head = {text.data, min_size(text.size, LONGEST_PREAMBLE)};
    bytes_take_prefix(&head, UTF8_BYTE_ORDER_MARK);
    for (struct bytes rest = head; bytes_find(rest, HEADER);) {
        const char *header = bytes_find(rest, HEADER);
        rest = bytes_after(rest, (size_t)(header - rest.data) + strlen(HEADER));
        struct bytes after = rest;
        if (scan_name(&after).size > 0 &&
            (after.size == 0 || strchr(",:\r\n\\", scan_peek(after)) ||
             bytes_trim(bytes_before(after, "\n")).size == 0 || starts_computation(bytes_trim(after)))) {
            return header;
        }
    }
    scan_blanks(&head);
    if (bytes_starts_with(head, "```")) {
        bytes_take_until(&head, '\n');
    }
    struct bytes body = head;
    struct bytes name;
    bool is_entry;
    take_computation_head(&body, &name, &is_entry);
    scan_blanks(&body);
    return starts_instruction(body) ? head.data : NULL;
}

struct attempt {
    struct hlo_protos modules;
    int64_t instruction_count;
    int64_t fault_count;
};

/* `text` is all that the window has in view. */
static struct attempt read_through(struct arena *parent, struct window *window, struct bytes text)
{
    struct arena *arena = arena_create(parent);
    struct attempt attempt = {.modules.arena = arena};
    const char *start = find_start(text);
    window->counted = text.data;
    for (struct bytes rest = start ? bytes_after(text, (size_t)(start - text.data)) : BYTES(""); rest.size > 0;) {
        struct arena *scratch = arena_create(arena);
        struct reader reader = {.scratch = scratch,
                                .rest = rest,
                                .out.arena = arena,
                                .window = window,
                                .instructions.names.arena = scratch,
                                .computations.names.arena = scratch,
                                .shapes = ARENA_NEW(scratch, struct known_shapes),
                                .attributes.arena = scratch,
                                .frames.arena = scratch};
        const size_t module = encode_begin_large(&reader.out, PROTO_MODULE);
        read_header(&reader);
        read_body(&reader);
        encode_bytes(&reader.out, MODULE_FRAME_INDEX, buffer_bytes(&reader.frames));
        encode_end_large(&reader.out, module);
        encode_integer(&reader.out, PROTO_IS_FROM_TEXT, true);
        encode_loss(&reader);
        const struct bytes proto = {arena_resize(arena, reader.out.data, reader.out.size, 1), reader.out.size};
        if (reader.instruction_count > 0) {
            VECTOR_PUSH(arena, &attempt.modules.protos, proto);
        }
        attempt.instruction_count += reader.instruction_count;
        attempt.fault_count += reader.unreadable_count + (reader.instruction_count == 0);
        rest = reader.rest;
        arena_destroy(scratch);
    }
    return attempt;
}

static struct attempt read_all_modules(struct arena *parent, struct bytes text)
{
    return read_through(parent, &(struct window){0}, text);
}

static struct bytes prefix_of(struct bytes text)
{
    const char *start = find_start(text);
    const struct bytes before = {text.data, start ? (size_t)(start - text.data) : 0};
    const struct bytes prefix = bytes_after_last(before, '\n');
    return prefix.size <= LONGEST_PREFIX ? prefix : BYTES("");
}

static void keep_better(struct attempt *best, struct attempt other)
{
    const bool is_better =
        other.instruction_count > best->instruction_count ||
        (other.instruction_count == best->instruction_count && other.fault_count < best->fault_count);
    arena_destroy(is_better ? best->modules.arena : other.modules.arena);
    *best = is_better ? other : *best;
}

/* Most text is as XLA wrote it, so only one with faults is tried again as something that was pasted. */
struct hlo_protos hlo_read_modules(struct arena *arena, struct bytes text)
{
    struct attempt best = read_all_modules(arena, text);
    if (best.fault_count > 0) {
        struct arena *scratch = arena_create(arena);
        const struct bytes plain = paste_plain(scratch, text);
        const struct bytes prefix = prefix_of(plain);
        const struct bytes bare = paste_without_prefix(scratch, plain, prefix);
        keep_better(&best, read_all_modules(arena, bare));
        if (best.fault_count > 0) {
            const struct bytes joined = paste_joined(scratch, plain, ANY_OF(HEADER), prefix);
            keep_better(&best, read_all_modules(arena, paste_without_prefix(scratch, joined, prefix_of(joined))));
        }
        /* The prefix may also have come after the lines were broken. */
        if (best.fault_count > 0 && prefix.size > 0) {
            keep_better(&best, read_all_modules(arena, paste_joined(scratch, bare, ANY_OF(HEADER), BYTES(""))));
        }
        arena_destroy(scratch);
    }
    return best.modules;
}

/* What pasting does to a text shows in its first lines. One that starts clean is never held whole. */
struct hlo_protos hlo_stream_modules(struct arena *arena, struct source *source)
{
    struct arena *scratch = arena_create(arena);
    struct window window = {.source = source, .held.arena = scratch};
    struct bytes text = {buffer_room(&window.held, 0), 0};
    window.counted = text.data;
    struct attempt start = {0};
    while (window.source && (start.instruction_count == 0 || start.fault_count > 0)) {
        window_extend(&window, &text);
        if (window.source && start.instruction_count == 0) {
            start = read_all_modules(scratch, text);
            arena_destroy(start.modules.arena);
        }
    }
    const struct hlo_protos modules =
        window.source ? read_through(arena, &window, text).modules : hlo_read_modules(arena, text);
    arena_destroy(scratch);
    return modules;
}

bool hlo_looks_like_module(struct bytes head)
{
    return find_start(head) != NULL;
}

void hlo_append_name(struct buffer *proto, struct bytes name)
{
    const size_t start = encode_begin(proto, PROTO_MODULE);
    encode_bytes(proto, MODULE_NAME, name);
    encode_end(proto, start);
}
