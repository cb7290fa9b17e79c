#include "measure/op_repeats.h"

#include "base/ascii.h"
#include "base/job.h"
#include "base/map.h"
#include "base/tokens.h"
#include "measure/modules.h"

#include <strings.h>

/* A scope that is not called a layer or a block must come with this many numbers to be taken for one. Two, such as
 * Dense_0 and Dense_1, are as likely to be the parts of one layer. */
enum { FEWEST_UNNAMED_LAYERS = 3, LONGEST_SCOPE_PATH = 4096 };

/* The scopes that end in a number. Each goes by the path up to that number. */
struct numbered_scopes {
    struct strings *paths;
    struct map seen; /* by path and number */
    struct map counts;
};

/* The next digits from `from` on that end a scope, as in "layer_3/" or "jvp(Block3)/"; empty when there are none. */
static struct bytes next_number(struct bytes op, size_t from)
{
    for (size_t at = from; at < min_size(op.size, LONGEST_SCOPE_PATH); at++) {
        size_t end = at;
        while (end < op.size && ascii_is_digit(op.data[end])) {
            end++;
        }
        if (end > at && end < op.size && strchr("/).", op.data[end]) && memchr(op.data + end, '/', op.size - end)) {
            return (struct bytes){op.data + at, end - at};
        }
        at = end;
    }
    return (struct bytes){op.data + op.size, 0};
}

static size_t start_of(struct bytes op, struct bytes number)
{
    return (size_t)(number.data - op.data);
}

static bool names_layer(struct bytes path)
{
    static const char *const words[] = {"layer", "layers", "block", "blocks"};
    path.size -= path.size > 0 && strchr("_./-", path.data[path.size - 1]);
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        const size_t size = strlen(words[i]);
        if (path.size >= size && strncasecmp(path.data + path.size - size, words[i], size) == 0) {
            return true;
        }
    }
    return false;
}

static void count_numbers(struct numbered_scopes *scopes, struct bytes op)
{
    for (struct bytes number = next_number(op, 0); number.size > 0;
         number = next_number(op, start_of(op, number) + number.size)) {
        const string_id path = strings_intern(scopes->paths, (struct bytes){op.data, start_of(op, number)});
        const uint32_t fresh = (uint32_t)scopes->seen.count;
        if (map_get_or_put(&scopes->seen, map_pair(path, (uint32_t)bytes_first_number(number)), fresh) == fresh) {
            map_put(&scopes->counts, path, map_get_or_put(&scopes->counts, path, 0) + 1);
        }
    }
}

/* The number of each scope that is called a layer or a block goes, and that of the outermost other one that repeats,
 * unless it lies inside a layer. */
static void append_without_layer(struct buffer *name, const struct numbered_scopes *scopes, struct bytes op)
{
    size_t copied = 0;
    for (struct bytes number = next_number(op, 0); number.size > 0;
         number = next_number(op, start_of(op, number) + number.size)) {
        const struct bytes path = {op.data, start_of(op, number)};
        if (names_layer(path) ||
            (copied == 0 && map_get(&scopes->counts, strings_find(scopes->paths, path)) >= FEWEST_UNNAMED_LAYERS)) {
            buffer_append(name, bytes_after(path, copied));
            buffer_append_char(name, '*');
            copied = path.size + number.size;
        }
    }
    buffer_append(name, bytes_after(op, copied));
}

/* "f32[8]add(f32[8],f32[8])" of "%a = f32[8]{0} add(f32[8]{0} %b, f32[8]{0} %c), more". Layouts go, as the compiler
 * puts the same value of one layer in another memory than that of the next. */
static void append_signature(struct buffer *key, struct bytes text)
{
    int32_t depth = 0;
    for (text = bytes_after(text, bytes_before(text, " = ").size + strlen(" = ")); text.size > 0;) {
        const char next = text.data[0];
        if (next == '{' || bytes_starts_with(text, "/*")) {
            text = bytes_after(text, 1);
            bytes_take_until(&text, next == '{' ? '}' : '/');
        } else if (next == '%') {
            text = bytes_after(text, strcspn(text.data, ",)"));
        } else if (next == ',' && depth == 0) {
            return;
        } else {
            depth += (next == '(' || next == '[') - (next == ')' || next == ']');
            buffer_append(key, (struct bytes){text.data, next != ' '});
            text = bytes_after(text, 1);
        }
    }
}

static const void *compute_repeats(struct arena *arena, const void *subject)
{
    const struct trace *trace = subject;
    struct arena *scratch = arena_create(arena);
    struct numbered_scopes scopes = {strings_create(scratch), {.arena = scratch}, {.arena = scratch}};
    for (uint32_t op = 0; op < trace->hlo_op_count; op++) {
        job_check_every(op);
        count_numbers(&scopes, bytes_of(op_description(trace, op).framework_op));
    }
    struct op_repeat *repeats = ARENA_ARRAY(arena, struct op_repeat, trace->hlo_op_count);
    struct strings *keys = strings_create(scratch);
    struct strings *names = strings_create(arena);
    struct buffer key = {.arena = scratch};
    for (uint32_t op = 0; op < trace->hlo_op_count; op++) {
        job_check_every(op);
        const struct hlo_description description = op_description(trace, op);
        key.size = 0;
        append_without_layer(&key, &scopes, bytes_of(description.framework_op));
        repeats[op].name = key.size > 0 ? strings_text(names, strings_intern(names, buffer_bytes(&key))) : NULL;
        buffer_format(&key, "\n%u\n%s\n", trace->hlo_ops[op].program, description.category);
        if (*description.text) {
            append_signature(&key, bytes_of(description.text));
        } else {
            /* Without shapes or a scope, nothing shows that two ops are the same. */
            buffer_append_text(&key, *description.shape || repeats[op].name ? description.shape : description.name);
        }
        repeats[op].key = strings_intern(keys, buffer_bytes(&key));
    }
    arena_destroy(scratch);
    return repeats;
}

const struct op_repeat *measure_op_repeats(const struct trace *trace)
{
    return memo_get(trace->measures, compute_repeats);
}
