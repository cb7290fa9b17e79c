/* Compares the call stacks of two runs, weighting their times as the comparison's headline does. */
#ifndef KERNAV_COMPARE_REPORTS_STACK_CHANGES_H
#define KERNAV_COMPARE_REPORTS_STACK_CHANGES_H

#include "compare/compare.h"
#include "measure/stacks.h"

/* How much the time of each step and device counts. It outlasts its comparison, but borrows the scopes. */
struct stack_basis {
    struct stack_basis_side {
        const struct scope *scope;
        const double *device_weights; /* by step, as a share of one step on one device; NULL unless per step */
        const double *host_weights;   /* by step, as a share of one step of one rank; likewise */
        uint32_t device;              /* the only one that counts; or NO_INDEX */
    } sides[2];
    bool is_per_step;
    bool is_unrelated;
};

const struct stack_basis *stack_basis_of(struct arena *arena, const struct comparison *comparison);

/* The nesting that shows most of what both traces have. */
enum call_nesting stack_changes_nesting(const struct trace *a, const struct trace *b);

struct stack_changes {
    const struct stack_basis *basis;
    const struct stacks *stacks; /* laid out by the time of `side` */
    uint32_t side;               /* 0 for A */
};

struct stack_changes stack_changes_of(struct arena *arena, const struct stack_basis *basis, uint32_t side,
                                      struct stack_rule rule);

static inline int64_t stack_side_ns(const struct stack_changes *changes, const struct stack_frame *frame, uint32_t side)
{
    return side == changes->side ? frame->total_ns : frame->other_ns;
}

/* B − A. */
static inline int64_t stack_delta_ns(const struct stack_changes *changes, const struct stack_frame *frame)
{
    return stack_side_ns(changes, frame, 1) - stack_side_ns(changes, frame, 0);
}

/* "per step", "of the busiest device" or "in all". */
const char *stack_changes_basis_name(const struct stack_changes *changes);

/* Every frame with the time of both sides. It borrows the changes. */
struct report *stack_changes_report(struct arena *arena, const struct stack_changes *changes);

#endif
