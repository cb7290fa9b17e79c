/* The inside of a comparison: the kernels of both sides, and the rows that they are paired into. align/ makes it, and
 * reports/ reads it.
 *
 * A side is A or B, and a run is one execution of a kernel. An anchor is a matrix product, a convolution, an attention
 * kernel or a collective. The alignment relies most on anchors. */
#ifndef KERNAV_COMPARE_COMPARISON_H
#define KERNAV_COMPARE_COMPARISON_H

#include "base/map.h"
#include "compare/compare.h"
#include "compare/keys.h"
#include "names/traits.h"

enum { SIDE_A, SIDE_B, SIDE_COUNT };

/* One instruction inside an HLO fusion. */
struct content {
    text_key exact; /* opcode, shape and framework op */
    text_key loose; /* opcode and shape */
};

enum { SIGNATURE_TENSORS = 3 };

/* Everything that is known about a kernel except its time and position. Kernels that agree in all of it share one
 * signature. */
struct signature {
    const char *name; /* as the file spells it */
    const char *short_name;
    const char *brief_name; /* the short name without its precision */
    const char *op;         /* this and the next five may be NULL */
    const char *scope;
    const char *shapes;
    const char *precision;
    const char *library;
    const char *category;
    struct bytes functor;
    struct bytes fused_ops;
    const struct content *contents; /* NULL unless the trace holds its HLO */
    uint32_t content_count;

    text_key identity; /* equal for kernels that the alignment cannot tell apart */
    text_key instance; /* the identity, and the name with its numbers */
    text_key label;    /* equal for kernels that reports add up */
    text_key form_key; /* what it computes and on what shapes, wherever in the program that is */
    text_key name_key; /* without the numbers that change between compilations */
    text_key short_key;
    text_key stem_key; /* the functor, else the short name without its numbers */
    text_key op_key;
    text_key scope_key;
    text_key shapes_key;
    text_key contents_key;                   /* the opcodes, in any order */
    text_key tensor_keys[SIGNATURE_TENSORS]; /* the shapes of the first inputs */

    enum kernel_class kernel_class;
    enum kernel_class op_class; /* of the framework op that launched it */
    enum helper_role helper;
    bool anchor;
    bool generated;
    bool region; /* a whole compiled graph as one op; it is also `generated` */
    bool says_fused;
    bool rematerialized;
    bool shapes_on_both_sides;
    bool op_on_both_sides;
    bool name_on_both_sides;
    bool short_name_on_both_sides;
    bool stem_on_both_sides;
};

/* One run of a kernel; in a file of totals, all runs of one. */
struct kernel_run {
    int64_t ns;
    int64_t calls;
    slice_id slice; /* NO_INDEX for a total */
    uint32_t index; /* in trace->kernels, or in trace->totals */
    uint32_t signature;
    slice_id owner; /* this and the next may be NO_INDEX */
    uint32_t step;
    uint32_t row;
};

struct side {
    const struct scope *scope;
    const struct trace *trace;
    struct kernel_run *runs; /* in the order of trace->kernels */
    uint32_t run_count;
    VECTOR(struct signature) signatures;
    bool only_totals;
    bool narrowed; /* the filter hides kernels that step time and busy time still count */
    int64_t ns;
    int64_t calls;
    int64_t paired_ns;
    int64_t paired_calls;
    uint32_t step_count; /* of all ranks, with a kernel in the scope */
    uint32_t surplus_step_count;
    bool *surplus_steps; /* for each step of the trace: whether the other side has none to set against it */
};

enum row_kind { ROW_PAIR, ROW_GROUP, ROW_FUSED, ROW_SPLIT, ROW_ONLY_A, ROW_ONLY_B };

/* Why the kernels of a row are together, or why one is alone. */
enum evidence {
    EVIDENCE_ORDER, /* with whatever else their signatures share */
    EVIDENCE_PLACE,
    EVIDENCE_MOVED,
    EVIDENCE_NAME,
    EVIDENCE_SHORT_NAME,
    EVIDENCE_CONTENTS,
    EVIDENCE_NAMED_OPS,
    EVIDENCE_EPILOGUE,
    EVIDENCE_GENERATED,
    EVIDENCE_REGION,
    EVIDENCE_SAYS_FUSED,
    EVIDENCE_SCOPE,
    EVIDENCE_ONE_FOR_MANY,
    EVIDENCE_ALONE,
    EVIDENCE_NO_STRETCH,
    EVIDENCE_NO_STREAM,
    EVIDENCE_NO_STEP,
    EVIDENCE_NO_DEVICE,
    EVIDENCE_NO_NAME,
    EVIDENCE_FEWER_CALLS,
    EVIDENCE_UNRELATED,
    EVIDENCE_COUNT,
};

struct row {
    uint32_t first[SIDE_COUNT]; /* in comparison->members */
    uint32_t count[SIDE_COUNT];
    int64_t ns[SIDE_COUNT];
    enum row_kind kind;
    enum evidence evidence;
    const char *reason;
    double confidence;
};

/* Runs whose relatedness is below this are taken to be different programs. Different programs that call the same
 * libraries mostly score lower. Two runs of one program score higher, even if half of each recording is missing from
 * the other. */
#define LEAST_RELATEDNESS (1.0 / 3)

struct comparison {
    enum compare_method method; /* METHOD_NAME when a side has only totals, whatever was asked for */
    /* From 0 to 1: the share of their work that the two runs have in common, whatever the method and whatever kernels
     * a filter hides. NAN when a run has no kernels. */
    double relatedness;
    bool unrelated; /* it is below LEAST_RELATEDNESS; nothing is then paired, unless METHOD_NAME was asked for */
    struct side sides[SIDE_COUNT];
    struct row *rows; /* by device, step, stream and place */
    uint32_t row_count;
    uint32_t *members[SIDE_COUNT]; /* runs, row by row */
};

static inline const struct signature *run_signature(const struct side *side, const struct kernel_run *run)
{
    return &side->signatures.items[run->signature];
}

static inline const struct detail *run_detail(const struct side *side, const struct kernel_run *run)
{
    const struct trace *trace = side->trace;
    return side->only_totals ? &trace->details[trace->totals[run->index].detail] : slice_detail(trace, run->slice);
}

/* A CPU runs HLO ops on whichever thread of its pool is free, and independent ones in any order. */
static inline bool run_is_on_thread_pool(const struct side *side, const struct kernel_run *run)
{
    const struct trace *trace = side->trace;
    return trace->basis == BASIS_HLO_OPS && trace->tracks[slice_track(trace, run->slice)].device == NO_INDEX;
}

static inline bool run_is_surplus(const struct side *side, const struct kernel_run *run)
{
    return run->step != NO_INDEX && side->surplus_steps[run->step];
}

/* Returns whether the run is on a device that has no counterpart on the other side. */
static inline bool run_lacks_device(const struct comparison *comparison, const struct kernel_run *run)
{
    return comparison->rows[run->row].evidence == EVIDENCE_NO_DEVICE && comparison->sides[SIDE_A].run_count &&
           comparison->sides[SIDE_B].run_count;
}

static inline bool run_is_compared(const struct comparison *comparison, const struct side *side,
                                   const struct kernel_run *run)
{
    return !run_is_surplus(side, run) && !run_lacks_device(comparison, run);
}

/* Returns whether `run` represents a group of kernels better than `other` does. An anchor beats any other kernel, and
 * otherwise the longer one wins. */
static inline bool run_outweighs(const struct side *side, const struct kernel_run *run, const struct kernel_run *other)
{
    const bool anchor = run_signature(side, run)->anchor;
    return anchor != run_signature(side, other)->anchor ? anchor : run->ns > other->ns;
}

static inline const struct kernel_run *row_run(const struct comparison *comparison, const struct row *row,
                                               uint32_t side, uint32_t position)
{
    return &comparison->sides[side].runs[comparison->members[side][row->first[side] + position]];
}

static inline const struct signature *row_signature(const struct comparison *comparison, const struct row *row,
                                                    uint32_t side, uint32_t position)
{
    return run_signature(&comparison->sides[side], row_run(comparison, row, side, position));
}

static inline bool row_is_paired(const struct row *row)
{
    return row->count[SIDE_A] && row->count[SIDE_B];
}

static inline const char *side_letter(uint32_t side)
{
    return side == SIDE_A ? "A" : "B";
}

/* Returns the position, among a row's kernels of one side, of the kernel that represents them. */
uint32_t row_main(const struct comparison *comparison, const struct row *row, uint32_t side);

static inline const struct kernel_run *row_main_run(const struct comparison *comparison, const struct row *row,
                                                    uint32_t side)
{
    return row_run(comparison, row, side, row_main(comparison, row, side));
}

static inline const struct signature *row_main_signature(const struct comparison *comparison, const struct row *row,
                                                         uint32_t side)
{
    return row_signature(comparison, row, side, row_main(comparison, row, side));
}

/* Returns SIDE_A if the row has any kernel of A, and otherwise SIDE_B. */
static inline uint32_t row_leading_side(const struct row *row)
{
    return row->count[SIDE_A] ? SIDE_A : SIDE_B;
}

const char *row_kind_name(enum row_kind kind);

#endif
