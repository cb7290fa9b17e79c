#include "names/host.h"

#include "base/tokens.h"

struct bytes names_op_family(const char *op)
{
    static const char *const backends[] = {"_", "cudnn_", "miopen_", "mkldnn_", "native_"};
    const char *colons = strstr(op, "::");
    struct bytes family = bytes_of(colons ? colons + 2 : op);
    for (size_t i = 0; i < COUNT_OF(backends); i++) {
        family = bytes_after(family, bytes_starts_with(family, backends[i]) ? strlen(backends[i]) : 0);
    }
    family.size -= bytes_ends_with(family, "_");
    return family;
}

bool names_op_only_allocates(struct bytes op)
{
    return bytes_starts_with(op, "aten::empty") || bytes_is(op, "aten::resize_");
}

bool names_call_starts_process(struct bytes call)
{
    return bytes_is_any(call, ANY_OF("fork", "vfork", "posix_spawn", "posix_spawnp", "<built-in function fork>"));
}

struct bytes names_call_without_runtime(struct bytes call)
{
    bytes_take_prefix(&call, "cuda");
    bytes_take_prefix(&call, "hip");
    return call;
}

struct bytes names_call_without_address(struct bytes call)
{
    return bytes_before(call, " at 0x");
}

void names_append_plain_call(struct buffer *text, struct bytes call)
{
    buffer_append_text(text, bytes_take_prefix(&call, "autograd::engine::evaluate_function: ") ? "autograd: " : "");
    const struct bytes kept = bytes_starts_with(call, "<") ? names_call_without_address(call) : call;
    buffer_append(text, kept);
    buffer_append_text(text, kept.size < call.size ? ">" : "");
}

const char *names_brief_call(const char *name)
{
    const char *extension = name ? strstr(name, ".py") : NULL;
    const char *slash = extension ? memrchr(name, '/', (size_t)(extension - name)) : NULL;
    return slash ? slash + 1 : name;
}

void names_append_unnumbered_call(struct buffer *text, const char *name)
{
    name = names_brief_call(name);
    const char *line = strstr(name, ".py(");
    const char *end = line ? strchr(line, ')') : NULL;
    if (end) {
        buffer_append(text, (struct bytes){name, (size_t)(line - name) + strlen(".py")});
    }
    buffer_append_text(text, end ? end + 1 : name);
}

bool names_is_users_file(struct bytes file)
{
    return file.size > 0 &&
           !bytes_holds_any(file, ANY_OF("site-packages/", "dist-packages/", "site-packages\\", "/lib/python3",
                                         "/lib/python2", "/lib64/python3", "<frozen "));
}

enum frame_worth names_frame_worth(struct bytes frame)
{
    if (!bytes_find(frame, ".py")) {
        return FRAME_NATIVE;
    }
    if (bytes_starts_with(frame, "torch/") || bytes_find(frame, "/torch/") || bytes_find(frame, "\\torch\\") ||
        bytes_find(frame, "/jax/_src/")) {
        return FRAME_FRAMEWORK;
    }
    return names_is_users_file(frame) ? FRAME_USER : FRAME_LIBRARY;
}

struct bytes names_plain_type(struct bytes type)
{
    bytes_take_prefix(&type, "c10::");
    return type;
}
