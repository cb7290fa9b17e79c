/* What is recorded about one run of a collective, on its kernel or on the host ranges that launched it. */
#ifndef KERNAV_MEASURE_COLLECTIVE_LABEL_H
#define KERNAV_MEASURE_COLLECTIVE_LABEL_H

#include "names/collectives.h"
#include "store/trace.h"

/* A number that is not recorded is UNKNOWN, and a string 0. The members of `struct detail` say what each means. */
struct collective_label {
    const char *operation; /* as recorded, else its HLO op's category, else its kernel's short name */
    string_id group;
    string_id members;
    bool has_unique_group;
    int64_t group_size;
    int64_t bytes;
    int64_t sequence;
    int64_t peer;
};

struct collective_label collective_label_of(const struct trace *trace, slice_id slice);

/* By its operation, or by its kernel where the operation's name does not tell. */
enum collective_pattern collective_pattern_of(const struct trace *trace, slice_id slice, const char *operation);

#endif
