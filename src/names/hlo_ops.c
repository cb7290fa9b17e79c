#include "names/hlo_ops.h"

#include "base/tokens.h"

bool names_hlo_is_fusion(const char *category)
{
    return strstr(category, "fusion");
}

bool names_hlo_is_bare_fusion(struct bytes stem)
{
    return bytes_is(stem, "fusion");
}

bool names_hlo_is_loop(const char *category)
{
    return strcmp(category, "while") == 0;
}

bool names_hlo_is_rematerialized(const char *name, const char *framework_op)
{
    return strstr(name, ".remat") || strstr(framework_op, "rematted_computation");
}

bool names_hlo_waits_for_transfer(const char *name)
{
    return strstr(name, "-done") || bytes_starts_with_any(bytes_of(name), ANY_OF("infeed", "outfeed"));
}

bool names_hlo_is_outside_compilation(struct bytes framework_op, struct bytes text)
{
    return bytes_ends_with(framework_op, ":XlaSendToHost") || bytes_ends_with(framework_op, ":XlaRecvFromHost") ||
           (bytes_find(text, "send-done") && bytes_find(text, "is_host_transfer=true"));
}

bool names_hlo_touches_host(struct bytes text)
{
    return bytes_holds_any(text, ANY_OF("S(5)", "is_host_transfer=true", " infeed(", " outfeed("));
}

bool names_hlo_holds_ops(const char *category)
{
    return bytes_is_any(bytes_of(category), ANY_OF("while", "conditional", "call"));
}

struct bytes names_hlo_replica_groups(struct bytes text)
{
    const char *start = bytes_find(text, "replica_groups=");
    if (!start) {
        return BYTES("");
    }
    text = bytes_after(text, (size_t)(start - text.data) + strlen("replica_groups="));
    int64_t depth = 0;
    for (size_t at = 0; at < text.size; at++) {
        depth += (strchr("{[(", text.data[at]) != NULL) - (strchr("}])", text.data[at]) != NULL);
        if (depth <= 0 && text.data[at] == ',') {
            return (struct bytes){text.data, at};
        }
    }
    return text;
}
