/* What the name of a collective operation means. */
#include "names/names.h"

#include "base/numbers.h"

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
