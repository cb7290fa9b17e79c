/* Finds out-of-memory failures in a log. It looks for phrases anywhere in a line, so no prefix gets in the way. */
#include "base/job.h"
#include "hlo/reading/paste.h"
#include "hlo/reading/reading.h"
#include "hlo/reading/scan.h"
#include "hlo/stated_plan.h"

#include <xxhash.h>

enum {
    CHUNK_BYTES = 4 << 20,
    LONGEST_GAP = 400, /* between two parts of one message */
    LONGEST_PREFIX = 256,
    LONGEST_FIELD = 16 << 10,
    MOST_FAILURES = 100,
    MOST_ENTRIES = 1000, /* XLA lists 20 at most */
};

/* In a phrase, a blank is any white space or none, and `*` is a gap. `$` is the name of a memory space. `<` is the size
 * that was needed, `+` one to add to it, `>` the size that there was, and `#` any other. */
static const struct {
    const char *phrase;
    enum hlo_failure_kind kind;
    const char *space;
} failure_phrases[] = {
    {"Ran out of memory in memory space $. Used < of >", FAILURE_OF_PROGRAM, NULL},
    {"required for HLO temporaries (<) exceeds available HBM (>)", FAILURE_OF_PROGRAM, "hbm"},
    {"TensorCore Hbm usage: <, SparseCore Hbm usage +, exceeding available bytes: >", FAILURE_OF_PROGRAM, "hbm"},
    {"Scoped allocation with size < and limit > exceeded scoped $ limit", FAILURE_OF_KERNEL, NULL},
    {"Scoped allocation with size < and limit >", FAILURE_OF_KERNEL, "vmem"},
    {"Allocation (size=<) would exceed memory (size=>)*space=$,", FAILURE_OF_PROGRAM, NULL},
    {"Allocation (size=<) would exceed memory (size=>)", FAILURE_OF_PROGRAM, "hbm"},
    {"Attempting to allocate <*There are > free", FAILURE_OF_REQUEST, "hbm"},
    {"Attempting to reserve <*There are > free", FAILURE_OF_REQUEST, "hbm"},
    {"Attempting to allocate <. That was not possible", FAILURE_OF_REQUEST, "hbm"},
    {"Could not allocate < bytes in memory*bytes allocatable, > bytes available", FAILURE_OF_REQUEST, "hbm"},
    {"Out of memory while trying to allocate <", FAILURE_OF_REQUEST, "device"},
    {"Failed to allocate request for # (<) on device ordinal", FAILURE_OF_REQUEST, "device"},
    {"Out of memory allocating < bytes", FAILURE_OF_REQUEST, "host"},
};

/* The totals of a program by role; BUFFER_ROLE_COUNT stands for all. */
static const struct {
    const char *phrase;
    enum hlo_buffer_role role;
} total_phrases[] = {
    {"arguments <", BUFFER_PARAMETER},
    {"HLO temp < (", BUFFER_TEMPORARY},
    {"Output size <; shares > with", BUFFER_OUTPUT},
    {"parameter allocation: <", BUFFER_PARAMETER},
    {"constant allocation: <", BUFFER_CONSTANT},
    {"maybe_live_out allocation: <", BUFFER_OUTPUT},
    {"preallocated temp allocation: <", BUFFER_TEMPORARY},
    {"total allocation: <", BUFFER_ROLE_COUNT},
};

/* No terminal has broken a line just before one of these. */
static const char *const line_starts[] = {"Shape:", "Size:", "size:", "Operator:", "XLA Label:", "XLA label:", NULL};

struct match {
    int64_t needed;
    int64_t available;
    struct bytes space;
    struct bytes rest;
};

struct failure {
    struct stated_plan plan;
    const char *space;
    struct bytes program;
};

struct log_reader {
    struct arena *arena;
    VECTOR(struct failure) failures;
    uint32_t current; /* the failure that the lines belong to, or NO_INDEX */
    bool in_other_space;
    uint32_t latest_entry;
    struct map entry_of_writer;
    struct bytes kernel;  /* the text of the instruction that the next failure is about */
    struct bytes program; /* the one that the next failure keeps from loading */
};

static char lower(char letter)
{
    return ascii_is_upper(letter) ? (char)(letter - 'A' + 'a') : letter;
}

static bool match_phrase(struct bytes text, const char *phrase, struct match *match);

static bool match_after_gap(struct bytes text, const char *phrase, struct match *match)
{
    for (size_t gap = 0; gap < min_size(text.size, LONGEST_GAP); gap++) {
        if (match_phrase(bytes_after(text, gap), phrase, match)) {
            return true;
        }
    }
    return false;
}

static bool match_size(struct bytes *text, char sign, struct match *match)
{
    const int64_t size = scan_size(text);
    match->needed = sign == '<' ? size : sign == '+' ? known_sum(match->needed, size) : match->needed;
    match->available = sign == '>' ? size : match->available;
    return size != UNKNOWN;
}

/* A line may break anywhere in the phrase. */
static bool match_phrase(struct bytes text, const char *phrase, struct match *match)
{
    for (; *phrase; phrase++) {
        while (text.size > 0 && (*phrase == ' ' ? byte_is_blank(text.data[0]) : text.data[0] == '\n')) {
            scan_take(&text, 1);
        }
        if (*phrase == '*') {
            return match_after_gap(text, phrase + 1, match);
        }
        if (*phrase == '$') {
            match->space = (struct bytes){text.data, 0};
            for (; ascii_is_identifier(scan_peek(text)); scan_take(&text, 1)) {
                match->space.size++;
            }
        } else if (*phrase == '<' || *phrase == '+' || *phrase == '>' || *phrase == '#') {
            if (!match_size(&text, *phrase, match)) {
                return false;
            }
        } else if (*phrase != ' ' && (text.size == 0 || lower(*scan_take(&text, 1).data) != lower(*phrase))) {
            return false;
        }
    }
    match->rest = text;
    return true;
}

static bool starts_with_phrase(struct bytes text, const char *phrase, struct match *match)
{
    if (lower(scan_peek(text)) != lower(*phrase)) {
        return false;
    }
    *match = (struct match){UNKNOWN, UNKNOWN, BYTES(""), BYTES("")};
    return match_phrase(text, phrase, match);
}

static struct bytes keep(struct log_reader *reader, struct bytes text)
{
    return (struct bytes){arena_copy(reader->arena, text), text.size};
}

static struct bytes rest_of_line(struct bytes text)
{
    return bytes_trim(bytes_before((struct bytes){text.data, min_size(text.size, LONGEST_FIELD)}, "\n"));
}

static const char *space_name(struct log_reader *reader, struct bytes word)
{
    char *name = arena_copy(reader->arena, word);
    for (char *letter = name; *letter && !bytes_is_any(word, ANY_OF("device", "host")); letter++) {
        *letter = ascii_is_lower(*letter) ? (char)(*letter - 'a' + 'A') : *letter;
    }
    return name;
}

/* "%name = shape custom-call(…), metadata={…}" */
static void add_kernel(struct log_reader *reader, struct stated_plan *plan)
{
    struct bytes text = reader->kernel;
    const char *metadata = bytes_find(text, " metadata={");
    const struct stated_buffer buffer = {
        .name = scan_name(&text),
        .metadata = metadata ? bytes_of(metadata + strlen(" metadata=")) : BYTES(""),
        .size_bytes = plan->failure.needed_bytes,
        .padding_bytes = UNKNOWN,
    };
    if (buffer.name.size > 0) {
        VECTOR_PUSH(reader->arena, &plan->buffers, buffer);
    }
}

/* A message that is printed again, or by another rank, is the same failure. */
static void add_failure(struct log_reader *reader, enum hlo_failure_kind kind, const struct match *match)
{
    const struct bytes program = reader->program;
    reader->program = BYTES("");
    reader->in_other_space = false;
    for (reader->current = 0; reader->current < reader->failures.count; reader->current++) {
        struct hlo_failure *known = &reader->failures.items[reader->current].plan.failure;
        if (known->kind == kind && known->needed_bytes == match->needed) {
            known->available_bytes = known->available_bytes == UNKNOWN ? match->available : known->available_bytes;
            return;
        }
    }
    if (reader->failures.count == MOST_FAILURES) {
        reader->current--;
        reader->failures.count--;
    }
    const char *space = space_name(reader, match->space);
    struct stated_plan plan = stated_plan_empty(bytes_is_any(bytes_of(space), ANY_OF("HBM", "device", "host")) ? 0 : 1);
    plan.space_name = bytes_of(space);
    plan.failure = (struct hlo_failure){kind, match->needed, match->available};
    plan.peak_bytes = kind == FAILURE_OF_REQUEST ? UNKNOWN : match->needed;
    if (kind == FAILURE_OF_KERNEL) {
        add_kernel(reader, &plan);
    }
    VECTOR_PUSH(reader->arena, &reader->failures, (struct failure){plan, space, program});
}

static bool read_failure(struct log_reader *reader, struct bytes text)
{
    struct match match;
    for (size_t i = 0; i < COUNT_OF(failure_phrases); i++) {
        if (starts_with_phrase(text, failure_phrases[i].phrase, &match)) {
            match.space = failure_phrases[i].space ? bytes_of(failure_phrases[i].space) : match.space;
            add_failure(reader, failure_phrases[i].kind, &match);
            return true;
        }
    }
    if (starts_with_phrase(text, "while allocating on stack for ", &match)) {
        reader->kernel = keep(reader, rest_of_line(match.rest));
    } else if (starts_with_phrase(text, "Error loading program '", &match)) {
        reader->program = keep(reader, scan_name(&match.rest));
    }
    return false;
}

/* The lines of several ranks may be mixed. What tells them apart is their prefix, without its time of day. */
static uint64_t writer_of(struct bytes before)
{
    uint64_t hash = 0;
    struct bytes prefix =
        bytes_after_last(bytes_after(before, before.size - min_size(before.size, LONGEST_PREFIX)), '\n');
    while (prefix.size > 0) {
        const struct bytes word = bytes_trim(bytes_take_until(&prefix, ' '));
        const struct bytes after_colon = bytes_after(word, bytes_before(word, ":").size + 1);
        if (word.size > 0 && !(ascii_is_digit(scan_peek(after_colon)) && bytes_find(after_colon, ":"))) {
            hash = XXH3_64bits_withSeed(word.data, word.size, hash);
        }
    }
    return hash;
}

static void start_entry(struct log_reader *reader, struct stated_plan *plan, struct bytes before, int64_t number)
{
    reader->latest_entry = number >= 1 && number <= MOST_ENTRIES ? (uint32_t)number - 1 : NO_INDEX;
    while (reader->latest_entry != NO_INDEX && plan->buffers.count <= reader->latest_entry) {
        VECTOR_PUSH(reader->arena, &plan->buffers,
                    (struct stated_buffer){.size_bytes = UNKNOWN, .padding_bytes = PADDING_UNKNOWABLE});
    }
    map_put(&reader->entry_of_writer, writer_of(before), reader->latest_entry);
}

static void keep_first(struct log_reader *reader, struct bytes *field, struct bytes text)
{
    *field = field->size > 0 ? *field : keep(reader, text);
}

/* A shape that the log ends in, or that has lost its end, is left out. */
static struct bytes whole_shape(struct bytes text)
{
    text = rest_of_line(text);
    struct bytes rest = text;
    scan_name(&rest);
    if ((scan_peek(rest) != '[' && scan_peek(rest) != '(') || !scan_group(&rest)) {
        return BYTES("");
    }
    struct bytes after_layout = rest;
    rest = scan_peek(rest) == '{' && scan_group(&after_layout) ? after_layout : rest;
    return (struct bytes){text.data, text.size - rest.size};
}

static bool read_entry_field(struct log_reader *reader, struct stated_plan *plan, struct bytes before,
                             struct bytes text)
{
    static const char *const phrases[] = {"Size: <",    "Unpadded size: <", "Extra memory due to padding: <",
                                          "Operator:",  "Shape: ",          "Entry Parameter Subshape: ",
                                          "XLA label: "};
    enum { SIZE, UNPADDED, PADDING, OPERATOR, SHAPE, PARAMETER, LABEL };
    struct match match;
    size_t field = 0;
    while (field < COUNT_OF(phrases) && !starts_with_phrase(text, phrases[field], &match)) {
        field++;
    }
    /* Other parts of a log speak of shapes and sizes too, but in lower case. */
    if (field == COUNT_OF(phrases) || !ascii_is_upper(text.data[0])) {
        return false;
    }
    const uint32_t own = map_get(&reader->entry_of_writer, writer_of(before));
    const uint32_t entry = own == NO_INDEX ? reader->latest_entry : own;
    if (entry >= plan->buffers.count) {
        return false;
    }
    struct stated_buffer *buffer = &plan->buffers.items[entry];
    if (field == SIZE && buffer->size_bytes == UNKNOWN) {
        buffer->size_bytes = match.needed;
    } else if (field == PADDING || (field == UNPADDED && buffer->size_bytes != UNKNOWN && buffer->padding_bytes < 0)) {
        buffer->padding_bytes = field == PADDING ? match.needed : max_i64(0, buffer->size_bytes - match.needed);
    } else if (field == OPERATOR && bytes_find(match.rest, "\n")) {
        keep_first(reader, &buffer->metadata, rest_of_line(match.rest));
    } else if (field == SHAPE || field == PARAMETER) {
        keep_first(reader, &buffer->shape, whole_shape(match.rest));
        buffer->role = field == PARAMETER ? BUFFER_PARAMETER : buffer->role;
    } else if (field == LABEL) {
        /* One that the log ends in may be cut, and so be another instruction's. */
        const struct bytes name = scan_name(&match.rest);
        keep_first(reader, &buffer->name, match.rest.size > 0 ? name : BYTES(""));
    }
    return true;
}

static void read_detail(struct log_reader *reader, struct failure *failure, struct bytes before, struct bytes text)
{
    struct stated_plan *plan = &failure->plan;
    struct match match;
    if (starts_with_phrase(text, "Largest program allocations in $:", &match) ||
        starts_with_phrase(text, "Program $ requirement", &match)) {
        reader->in_other_space = strcmp(space_name(reader, match.space), failure->space) != 0;
    } else if (starts_with_phrase(text, "executable_name='", &match)) {
        keep_first(reader, &failure->program, scan_name(&match.rest));
    }
    if (reader->in_other_space || plan->failure.kind == FAILURE_OF_KERNEL) {
        return;
    }
    struct bytes after_number = text;
    int64_t number = 0;
    if (ascii_is_digit(text.data[0]) && scan_next_integer(&after_number, &number) &&
        starts_with_phrase(after_number, ". Size:", &match)) {
        start_entry(reader, plan, before, number);
        read_entry_field(reader, plan, before, bytes_trim(bytes_after(after_number, 1)));
    } else if (starts_with_phrase(text, "Buffer <:", &match)) {
        start_entry(reader, plan, before, match.needed);
    } else if (!read_entry_field(reader, plan, before, text)) {
        for (size_t i = 0; i < COUNT_OF(total_phrases); i++) {
            const enum hlo_buffer_role role = total_phrases[i].role;
            int64_t *total = role == BUFFER_ROLE_COUNT ? &plan->peak_bytes : &plan->role_bytes[role];
            if (*total == UNKNOWN && starts_with_phrase(text, total_phrases[i].phrase, &match)) {
                const int64_t aliased = max_i64(0, match.available);
                *total = max_i64(0, match.needed - aliased);
                plan->failure.aliased_output_bytes = max_i64(plan->failure.aliased_output_bytes, aliased);
            }
        }
    }
}

static void read_text(struct log_reader *reader, struct bytes text)
{
    for (size_t at = 0; at < text.size; at++) {
        job_check_every(at);
        if (!ascii_is_identifier(text.data[at]) || (at > 0 && ascii_is_identifier(text.data[at - 1]))) {
            continue;
        }
        const struct bytes rest = bytes_after(text, at);
        if (!read_failure(reader, rest) && reader->current != NO_INDEX) {
            read_detail(reader, &reader->failures.items[reader->current], (struct bytes){text.data, at}, rest);
        }
    }
}

/* Every failure has one of these. There are several of them in most, as a broken line may cut one. */
static bool may_hold_failure(struct bytes text)
{
    return bytes_holds_any(text, ANY_OF("RESOURCE_", "EXHAUSTED", "memory space", "xhausted", "ut of memory",
                                        "ttempting to ", "ed to allocate", "ould not allocate", "coped allocation",
                                        "available HBM", "Hbm usage", "would exceed memory"));
}

/* The op name "jit(step)/…" belongs to the program "jit_step". */
static struct bytes program_of(struct arena *arena, const struct failure *failure)
{
    for (size_t i = 0; failure->program.size == 0 && i < failure->plan.buffers.count; i++) {
        const struct bytes metadata = failure->plan.buffers.items[i].metadata;
        const char *call = bytes_find(metadata, "jit(");
        if (call) {
            const struct bytes name = bytes_before(bytes_of(call + strlen("jit(")), ")");
            return bytes_of(arena_format(arena, "jit_%.*s", printable_size(name), name.data));
        }
    }
    return failure->program.size > 0 ? failure->program : BYTES("(unnamed program)");
}

static struct bytes proto_of(struct arena *arena, struct failure *failure)
{
    struct stated_plan *plan = &failure->plan;
    size_t kept = 0;
    for (size_t i = 0; i < plan->buffers.count; i++) {
        struct stated_buffer buffer = plan->buffers.items[i];
        buffer.name = buffer.name.size                  ? buffer.name
                      : buffer.role == BUFFER_PARAMETER ? BYTES("parameter")
                                                        : BYTES("(unnamed)");
        if (buffer.size_bytes != UNKNOWN) {
            plan->buffers.items[kept++] = buffer;
        }
    }
    plan->buffers.count = kept;
    struct buffer proto = {.arena = arena};
    hlo_append_name(&proto, program_of(arena, failure));
    stated_plan_encode(&proto, plan);
    return buffer_bytes(&proto);
}

/* A log of any size takes the memory of a chunk. A chunk ends with a line, unless that is longer than a chunk. */
struct hlo_protos hlo_read_failures(struct arena *arena, struct source *log)
{
    struct log_reader reader = {.arena = arena,
                                .current = NO_INDEX,
                                .latest_entry = NO_INDEX,
                                .entry_of_writer.arena = arena,
                                .kernel = BYTES("")};
    char *chunk = arena_resize(arena, NULL, CHUNK_BYTES, 1);
    for (size_t size = 0; (size += source_read(log, chunk + size, CHUNK_BYTES - size)) > 0;) {
        const char *line_end = size == CHUNK_BYTES ? memrchr(chunk, '\n', size) : NULL;
        const struct bytes text = {chunk, line_end ? (size_t)(line_end + 1 - chunk) : size};
        if (reader.current != NO_INDEX || may_hold_failure(text)) {
            struct arena *scratch = arena_create(arena);
            read_text(&reader, paste_joined(scratch, paste_plain(scratch, text), line_starts, BYTES("")));
            arena_destroy(scratch);
        }
        size -= text.size;
        memmove(chunk, chunk + text.size, size);
    }
    struct hlo_protos failures = {.arena = arena_create(arena)};
    for (size_t i = reader.failures.count; i-- > 0;) {
        VECTOR_PUSH(failures.arena, &failures.protos, proto_of(failures.arena, &reader.failures.items[i]));
    }
    return failures;
}

bool hlo_looks_like_failure(struct bytes head)
{
    return may_hold_failure(head);
}
