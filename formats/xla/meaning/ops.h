/* Works out which HLO op an event is a run of, the run's exact times, and the total device time that ops' shares refer
 * to. */
#ifndef KERNAV_FORMATS_XLA_MEANING_OPS_H
#define KERNAV_FORMATS_XLA_MEANING_OPS_H

#include "formats/xla/meaning/state.h"

/* One run of a program on the current plane. */
struct program_run {
    int64_t start;
    int64_t end;
    slice_id slice;
    string_id program;
};

/* One run of an op on the current line. */
struct op_run {
    int64_t start_ps;
    union {
        int64_t duration_ps;
        int64_t scope_range; /* on a stream, where ops do not nest; or UNKNOWN */
    };
    slice_id slice;
    uint32_t device;
};

struct device_time {
    int64_t origin_ns;
    int64_t first_ps;
    int64_t last_ps;
    int64_t self_ps;
    bool started;
};

struct xla_ops {
    VECTOR(struct program_run) programs;
    bool programs_sorted;
    VECTOR(struct op_run) runs;
    VECTOR(struct device_time) devices;
    int64_t sparse_core_ps;  /* the self time of their ops */
    struct map module_names; /* by program */
    struct map latest_op;    /* by program */
    index_vector earlier_op; /* for each op, the one before it of the same program */
    uint64_t cached_program_id;
    string_id cached_program;
};

struct xla_ops *xla_ops_create(struct arena *arena);
void xla_ops_begin_plane(struct xla_profile *profile);
void xla_ops_add_program_run(struct xla_profile *profile, const struct xla_event *event, slice_id slice);

/* The op that an event's `hlo_op` names, or NO_INDEX. */
uint32_t xla_ops_find_stated(struct xla_profile *profile, const struct stats *stats);

void xla_ops_add_tpu_op(struct xla_profile *profile, const struct xla_event *event);
void xla_ops_add_cpu_op(struct xla_profile *profile, const struct xla_event *event);

/* op_times.c. `op` may be NO_INDEX. */
void xla_ops_add_stream_work(struct xla_profile *profile, const struct xla_event *event, slice_id slice, uint32_t op);
void xla_ops_add_run(struct xla_profile *profile, const struct xla_event *event, slice_id slice, uint32_t device);
void xla_ops_extend_span(struct xla_profile *profile, uint32_t device, const struct xla_event *event);
void xla_ops_end_line(struct xla_profile *profile);
void xla_ops_finish(struct xla_profile *profile);

/* op_costs.c: what a TPU op's stats state, and what one run of it states otherwise. */
struct op_cost xla_stated_cost(const struct xla_profile *profile, const struct stats *stats);
void xla_note_run_cost(const struct op_cost *usual, const struct stats *stats, struct detail *detail);

/* modules.c: splits "jit_step(123)". A name without a number is its own program. */
struct module_name {
    string_id name;
    string_id program;
};

struct module_name xla_split_module_name(struct builder *builder, struct bytes name);

#endif
