#include "names/parts.h"

#include "base/ascii.h"
#include "base/tokens.h"
#include "names/words.h"

static struct bytes between(const char *start, const char *end)
{
    return (struct bytes){start, (size_t)(end - start)};
}

/* The bracket that closes the one at `open`, or the end. A > inside parentheses is a comparison. */
static const char *closing_bracket(const char *open)
{
    size_t angles = 0;
    size_t parentheses = 0;
    const char *at = open;
    for (; *at; at += 1 + strcspn(at + 1, "()<>")) {
        if (*at == '(') {
            parentheses++;
        } else if (*at == ')' && parentheses) {
            parentheses--;
        } else if (*at == '<' && !parentheses) {
            angles++;
        } else if (*at == '>' && !parentheses && angles) {
            angles--;
        }
        if (!angles && !parentheses) {
            break;
        }
    }
    return at;
}

static bool has_return_type(const char *name)
{
    return strncmp(name, "void ", 5) == 0 || strncmp(name, "std::enable_if<", 15) == 0;
}

struct name_parts name_parts_of(const char *name)
{
    struct name_parts parts = {.templates = BYTES(""), .parameters = BYTES("")};
    bool in_return_type = has_return_type(name);
    const char *qualified = name;
    const char *function = name;
    const char *at = name;
    while (*(at += strcspn(at, "<( :"))) {
        if (*at == '<' || *at == '(') {
            const char *close = closing_bracket(at);
            if (*close && (in_return_type || strncmp(close + 1, "::", 2) == 0)) {
                at = close + 1;
                continue;
            }
            parts.templates = *at == '<' ? between(at + 1, close) : parts.templates;
            parts.parameters = bytes_of(*at == '(' ? at : close + (*close != '\0'));
            break;
        }
        if (*at == ' ' && in_return_type) {
            in_return_type = false;
            qualified = function = at + 1;
        } else if (at[0] == ':' && at[1] == ':') {
            function = ++at + 1;
        }
        at++;
    }
    parts.qualified = between(qualified, at);
    parts.function = between(function, at);
    bytes_take_suffix(&parts.function, ".kd");
    while (bytes_ends_with(parts.function, " ")) {
        parts.function.size--;
    }
    return parts;
}

bool function_is_launcher(struct bytes function)
{
    /* Its name says only how something is launched, as "cuda_parallel_launch_local_memory" does. */
    static const char *const words_of_launching[] = {
        "kernel",   "kentry",  "entry",  "launch", "launcher", "trampoline", "agent",  "wrapper", "forall", "forallp",
        "parallel", "generic", "static", "fixed",  "meta",     "eigen",      "device", "global",  "local",  "constant",
        "memory",   "cuda",    "hip",    "gpu",    "sycl",     "large",      "d",      NULL,
    };
    struct words words;
    words_read(&words, function);
    return words_are_all(&words, words_of_launching) &&
           words_have_any(&words, PATTERNS("kernel", "kentry", "launch", "forall"));
}

bool name_is_launcher(const struct name_parts *parts)
{
    return parts->templates.size && function_is_launcher(parts->function);
}

struct bytes name_next_identifier(struct bytes *text)
{
    size_t start = 0;
    while (start < text->size && !ascii_is_identifier(text->data[start])) {
        start++;
    }
    size_t end = start;
    while (end < text->size && ascii_is_identifier(text->data[end])) {
        end++;
    }
    const struct bytes identifier = {text->data + start, end - start};
    *text = bytes_after(*text, end);
    return identifier;
}

/* A pattern of execution, which wraps the program's own functor. */
static bool is_pattern(struct bytes identifier)
{
    return bytes_starts_with_any(identifier,
                                 ANY_OF("ParallelFor", "ParallelReduce", "ParallelScan", "CombinedFunctor"));
}

static bool is_setting(struct bytes identifier)
{
    return ascii_is_digit(identifier.data[0]) || bytes_starts_with_any(identifier, ANY_OF("enable_", "__")) ||
           bytes_is_any(identifier, ANY_OF("anonymous", "namespace", "unnamed", "false", "true", "void", "const",
                                           "unsigned", "long", "float", "double", "bool"));
}

struct bytes name_of_work(const struct name_parts *parts)
{
    /* Short names are those of types and sizes, unless a pattern has just announced a functor. */
    enum { SHORTEST_WORK = 10, SHORTEST_FUNCTOR = 4 };
    struct bytes rest = name_is_launcher(parts) ? parts->templates : BYTES("");
    for (size_t shortest = SHORTEST_WORK; rest.size;) {
        const struct bytes identifier = name_next_identifier(&rest);
        if (bytes_is(identifier, "Kernel_traits")) {
            break; /* only tile sizes follow */
        }
        const bool holds_lambda = bytes_starts_with_any(rest, ANY_OF("::{", "::[")) && shortest == SHORTEST_FUNCTOR;
        if (is_pattern(identifier)) {
            shortest = SHORTEST_FUNCTOR;
        } else if (identifier.size >= shortest && !is_setting(identifier) &&
                   (holds_lambda || !bytes_starts_with(rest, "::"))) {
            return identifier;
        }
    }
    return parts->function;
}
