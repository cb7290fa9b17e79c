/* What the name of a collective operation means. */
#include "names/collectives.h"

#include "base/tokens.h"
#include "names/names.h"
#include "names/words.h"

#include <ctype.h>

double names_collective_bus_factor(const char *operation, int64_t ranks)
{
    char letters[64];
    size_t size = 0;
    for (; *operation && size + 1 < sizeof(letters); operation++) {
        if (isalpha((unsigned char)*operation)) {
            letters[size++] = (char)(*operation | ('a' ^ 'A'));
        }
    }
    letters[size] = '\0';
    const double others = ranks > 1 ? (double)(ranks - 1) / (double)ranks : (double)NAN;
    if (strstr(letters, "allreduce")) {
        return 2 * others;
    }
    if (strstr(letters, "gather") || strstr(letters, "scatter") || strstr(letters, "alltoall")) {
        return others;
    }
    const bool direct =
        strstr(letters, "broadcast") || strstr(letters, "reduce") || strstr(letters, "send") || strstr(letters, "recv");
    return direct ? 1 : (double)NAN;
}

enum collective_pattern names_collective_pattern(const char *operation)
{
    const struct word_rule rules[] = {
        {PATTERN_EXCHANGE, PATTERNS("sendrecv")},
        {PATTERN_SEND, PATTERNS("send$", "isend$")},
        {PATTERN_RECEIVE, PATTERNS("recv$", "irecv$")},
        {PATTERN_ALL, PATTERNS("allreduce", "allgather", "reducescatter", "alltoall", "barrier", "devicereduce")},
        {PATTERN_ROOTED, PATTERNS("broadcast", "bcast", "reduce$", "gather$", "scatter$", "permute")},
    };
    struct words words;
    words_read(&words, bytes_of(operation));
    return (enum collective_pattern)words_classify(&words, rules, COUNT_OF(rules), PATTERN_UNKNOWN);
}

const char *names_collective_of_range(const char *name)
{
    struct bytes rest = bytes_of(name);
    if (!bytes_take_prefix(&rest, "nccl:") && !bytes_take_prefix(&rest, "nccl")) {
        return NULL;
    }
    /* PyTorch's range of a send has its ranks after the name, which is no part of the operation. */
    const enum collective_pattern pattern = names_collective_pattern(rest.data);
    return pattern == PATTERN_UNKNOWN   ? NULL
           : pattern == PATTERN_SEND    ? "send"
           : pattern == PATTERN_RECEIVE ? "recv"
                                        : rest.data;
}
