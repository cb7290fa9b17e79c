#include "store/warnings.h"

#include <string.h>

#define WARNING_TYPE(name, ...) {__VA_ARGS__},
const struct warning_type warning_types[WARNING_KIND_COUNT] = {WARNING_TABLE(WARNING_TYPE)};

enum warning_kind warning_kind_of(const char *code)
{
    enum warning_kind kind = 0;
    while (kind < WARNING_KIND_COUNT && strcmp(warning_types[kind].code, code) != 0) {
        kind++;
    }
    return kind;
}
