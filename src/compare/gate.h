/* Limits on how much worse B may be than A, for a CI job. A gate passes only when it could judge. */
#ifndef KERNAV_COMPARE_GATE_H
#define KERNAV_COMPARE_GATE_H

#include "compare/compare.h"

struct gate_rule {
    bool on_memory; /* else on time */
    double limit_percent;
    const char *terms;               /* its own filter, as typed; or NULL */
    const struct filter *filters[2]; /* with `terms`: all that applies to each side */
};

/* From the best to the worst. */
enum gate_result { GATE_PASSED, GATE_FAILED, GATE_UNJUDGED };

struct gate {
    const struct gate_rule *rule;
    const char *run; /* the name of B where there are several; else NULL */
    enum gate_result result;
    const char *reason; /* why it could not judge, as a clause that can follow "as"; else NULL */
    const char *basis;  /* "step time"; this and the rest are unknown when it could not judge */
    int64_t values[2];  /* nanoseconds or bytes */
    double change_percent;
    double noise_percent; /* of the change; NAN where the steps do not show it */
};

/* The result borrows nothing from the comparison. */
struct gate gate_judge(struct arena *arena, const struct comparison *comparison, const struct gate_rule *rule);

struct gate gate_unjudged(const struct gate_rule *rule, const char *reason);

/* "gates", which people see only when there are some. */
void gates_add_table(struct report *report, const struct gate *gates, size_t count);

extern const struct column_set gate_column_set;

#endif
