/* Finds a trace's steps. Several sources of step marks are tried in order, and the first that finds any is used. */
#ifndef KERNAV_STORE_STEPS_STEPS_H
#define KERNAV_STORE_STEPS_STEPS_H

#include "store/building/state.h"

/* Marks of one rank with the same number are one step. */
struct step_mark {
    struct time_range range;
    int64_t number; /* UNKNOWN to be numbered in order, from 1 */
    slice_id slice; /* or NO_INDEX */
    uint32_t rank;
    uint32_t holder; /* the group of a process, whose launches in it are its work; or a device, whose work in it is */
    bool on_host;
    struct serving_step serving;
};

typedef VECTOR(struct step_mark) step_marks;

struct step_mark step_mark_of_slice(const struct trace *trace, slice_id slice);

/* A sort_compare: by holder, then by time. */
int step_marks_compare_by_holder(const void *a, const void *b, const void *context);

typedef void step_finder(struct builder *builder, step_marks *marks);
step_finder steps_chosen, steps_recorded, steps_of_serving, steps_of_repeated_range, steps_of_repeated_program,
    steps_of_repeated_kernels;

/* Gives the marks of devices that run one program the same numbers for the same call. */
void steps_number_in_phase(struct builder *builder, step_marks *marks);

void freeze_steps(struct builder *builder);

/* Call it after freeze_steps, which cannot warn by itself because it runs in parallel with another stage. */
void steps_warn_if_none_chosen(struct builder *builder);

#endif
