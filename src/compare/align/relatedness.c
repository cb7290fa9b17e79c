/* How much of two runs is the same work. kernav-definitions(7) explains the score. */
#include "base/job.h"
#include "base/parallel.h"
#include "compare/align/aligner.h"
#include "compare/align/signatures.h"

/* Devices differ, so times within a factor of two of each other tell nothing about which kernel is which. */
#define LOG_TIME_NOISE M_LN2

/* The order of any two models agrees by about half, since all alternate products with smaller kernels. The cube
 * leaves that next to nothing, and a close agreement most of its worth. */
enum { AGREEMENT_POWER = 3 };

/* Pairs that the same op launches are trusted sooner: from a little above the agreement of any two models, and in full
 * from what one model reaches on two generations of libraries. */
#define CHANCE_AGREEMENT 0.55
#define CLOSE_AGREEMENT 0.75

struct bond_sum {
    const struct kernel_run *main[SIDE_COUNT];
    int64_t ns[SIDE_COUNT];
};

/* The calls of one signature. Those in a step or stretch that the other side lacks count only in the first two. */
struct kernel_calls {
    double all;
    double ns;
    double aligned;
    double paired;
    double confirmed; /* paired by more than class and place */
    double same_op;   /* not so, but with a partner of the same op, and no shapes that speak against it */
};

/* What a side's kernels are looked up by. A bare name is one without an op or shapes. */
enum mark { MARK_NAME_AND_OP, MARK_NAME_AND_SHAPES, MARK_BARE_NAME, MARK_TENSOR, MARK_ANY_TENSOR };

static uint64_t mark_key(enum mark mark, text_key first, text_key second)
{
    return key_mix(key_mix(first, second), mark);
}

static bool has_mark(const struct map *marks, enum mark mark, text_key first, text_key second)
{
    return map_get(marks, mark_key(mark, first, second)) != NO_INDEX;
}

static struct map marks_of(struct arena *arena, const struct side *side)
{
    struct map marks = {.arena = arena};
    for (size_t i = 0; i < side->signatures.count; i++) {
        const struct signature *kernel = &side->signatures.items[i];
        if (!kernel->op_key && !kernel->shapes_key) {
            map_put(&marks, mark_key(MARK_BARE_NAME, kernel->name_key, 0), 0);
        }
        if (kernel->op_key) {
            map_put(&marks, mark_key(MARK_NAME_AND_OP, kernel->name_key, kernel->op_key), 0);
        }
        if (kernel->shapes_key) {
            map_put(&marks, mark_key(MARK_NAME_AND_SHAPES, kernel->name_key, kernel->shapes_key), 0);
        }
        for (size_t j = 0; j < SIGNATURE_TENSORS && kernel->tensor_keys[j]; j++) {
            map_put(&marks, mark_key(MARK_TENSOR, kernel->tensor_keys[j], 0), 0);
            map_put(&marks, mark_key(MARK_ANY_TENSOR, 0, 0), 0);
        }
    }
    return marks;
}

/* A library's kernel serves every model, so it is not the same work on inputs that the other side never has. A
 * compiler gives every program the same few names, so those need the same op or shape too, where either is known. */
static bool runs_on_other_side(const struct side *side, const struct signature *kernel, const struct map *others)
{
    bool has_inputs = !kernel->tensor_keys[0] || !has_mark(others, MARK_ANY_TENSOR, 0, 0);
    for (size_t i = 0; i < SIGNATURE_TENSORS && !has_inputs; i++) {
        has_inputs = has_mark(others, MARK_TENSOR, kernel->tensor_keys[i], 0);
    }
    if (!kernel->name_on_both_sides || !has_inputs) {
        return false;
    }
    const bool common_name = side->trace->basis == BASIS_HLO_OPS || (kernel->generated && !kernel->fused_ops.size);
    return !common_name || !(kernel->op_key || kernel->shapes_key) ||
           has_mark(others, MARK_BARE_NAME, kernel->name_key, 0) ||
           (kernel->op_key && has_mark(others, MARK_NAME_AND_OP, kernel->name_key, kernel->op_key)) ||
           (kernel->shapes_key && has_mark(others, MARK_NAME_AND_SHAPES, kernel->name_key, kernel->shapes_key));
}

static struct bond_sum *sum_bonds(struct arena *arena, const struct aligner *aligner)
{
    struct bond_sum *sums = ARENA_ARRAY(arena, struct bond_sum, aligner->bonds.count);
    for (uint32_t side = 0; side < SIDE_COUNT; side++) {
        const struct side *own = aligner->sides[side];
        for (uint32_t i = 0; i < own->run_count; i++) {
            job_check_every(i);
            if (aligner->bond_of[side][i] != NO_INDEX) {
                struct bond_sum *sum = &sums[aligner->bond_of[side][i]];
                const bool leads = !sum->main[side] || run_outweighs(own, &own->runs[i], sum->main[side]);
                sum->main[side] = leads ? &own->runs[i] : sum->main[side];
                sum->ns[side] += own->runs[i].ns;
            }
        }
    }
    return sums;
}

static bool is_confirmed(const struct aligner *aligner, const struct bond_sum *sums, uint32_t bond)
{
    const struct signature *a = run_signature(aligner->sides[0], sums[bond].main[0]);
    const struct signature *b = run_signature(aligner->sides[1], sums[bond].main[1]);
    const enum evidence evidence = aligner->bonds.items[bond].evidence;
    return evidence == EVIDENCE_CONTENTS || evidence == EVIDENCE_NAMED_OPS || signatures_share_tensor(a, b) ||
           (keys_agree(a->shapes_key, b->shapes_key) && !keys_differ(a->op_key, b->op_key));
}

static bool is_of_same_op(const struct aligner *aligner, const struct bond_sum *sum)
{
    const struct signature *a = run_signature(aligner->sides[0], sum->main[0]);
    const struct signature *b = run_signature(aligner->sides[1], sum->main[1]);
    return keys_agree(a->op_key, b->op_key) && !keys_differ(a->shapes_key, b->shapes_key);
}

/* Of the logarithms of the paired kernels' times, so that it does not matter how much faster a device is. */
static double correlate_times(const struct bond_sum *sums, size_t count)
{
    double means[SIDE_COUNT] = {0};
    double squares[SIDE_COUNT] = {0};
    double product = 0;
    for (size_t bond = 0; bond < count; bond++) {
        const double sizes[] = {log1p((double)sums[bond].ns[0]), log1p((double)sums[bond].ns[1])};
        for (uint32_t side = 0; side < SIDE_COUNT; side++) {
            means[side] += sizes[side] / (double)count;
            squares[side] += sizes[side] * sizes[side] / (double)count;
        }
        product += sizes[0] * sizes[1] / (double)count;
    }
    const double noise = LOG_TIME_NOISE * LOG_TIME_NOISE;
    const double spread = (squares[0] - means[0] * means[0] + noise) * (squares[1] - means[1] * means[1] + noise);
    return fmax(0, (product - means[0] * means[1] + noise) / sqrt(spread));
}

struct side_shares {
    double same;     /* of its work: the other side has it too */
    double by_place; /* of its work: only class and place pair it */
    double by_op;    /* of its work: the op does too */
    double density;  /* of its aligned calls: they have a partner */
};

/* A call weighs the square root of its time, so that neither the few longest nor the many shortest decide. A kernel's
 * aligned calls stand for all of its calls, so that it does not matter how many steps each side recorded. */
static struct side_shares shares_of(struct arena *arena, const struct aligner *aligner, const struct bond_sum *sums,
                                    uint32_t side)
{
    const struct side *own = aligner->sides[side];
    struct kernel_calls *kernels = ARENA_ARRAY(arena, struct kernel_calls, own->signatures.count);
    for (uint32_t i = 0; i < own->run_count; i++) {
        job_check_every(i);
        struct kernel_calls *kernel = &kernels[own->runs[i].signature];
        const uint32_t bond = aligner->bond_of[side][i];
        const enum evidence why_alone = aligner->why_alone[side][i];
        const double calls = (double)max_i64(1, own->runs[i].calls);
        kernel->all += calls;
        kernel->ns += (double)own->runs[i].ns;
        kernel->aligned += bond != NO_INDEX || why_alone == EVIDENCE_ALONE || why_alone == EVIDENCE_NO_NAME ? calls : 0;
        if (bond != NO_INDEX) {
            const bool confirmed = is_confirmed(aligner, sums, bond);
            kernel->paired += calls;
            kernel->confirmed += confirmed ? calls : 0;
            kernel->same_op += !confirmed && is_of_same_op(aligner, &sums[bond]) ? calls : 0;
        }
    }
    const struct map others = marks_of(arena, aligner->sides[!side]);
    struct side_shares shares = {0};
    double work = 0;
    double aligned = 0;
    for (size_t i = 0; i < own->signatures.count; i++) {
        const struct kernel_calls *kernel = &kernels[i];
        const double weight = sqrt(kernel->all * (kernel->ns + kernel->all));
        if (runs_on_other_side(own, &own->signatures.items[i], &others)) {
            shares.same += weight;
        } else if (kernel->paired > 0) {
            shares.same += weight * kernel->confirmed / kernel->aligned;
            shares.by_place += weight * (kernel->paired - kernel->confirmed - kernel->same_op) / kernel->aligned;
            shares.by_op += weight * kernel->same_op / kernel->aligned;
        }
        work += weight;
        aligned += kernel->aligned;
        shares.density += kernel->paired;
    }
    return (struct side_shares){shares.same / work, shares.by_place / work, shares.by_op / work,
                                shares.density / fmax(1, aligned)};
}

struct sharing {
    struct arena *scratch;
    const struct aligner *aligner;
    const struct bond_sum *sums;
    struct side_shares shares[SIDE_COUNT];
};

static void find_shares(void *context, size_t side)
{
    struct sharing *sharing = context;
    sharing->shares[side] = shares_of(arena_create(sharing->scratch), sharing->aligner, sharing->sums, (uint32_t)side);
}

double aligner_relatedness(const struct aligner *aligner)
{
    if (!aligner->sides[0]->run_count || !aligner->sides[1]->run_count) {
        return NAN;
    }
    struct arena *scratch = arena_create(aligner->arena);
    const struct bond_sum *sums = sum_bonds(scratch, aligner);
    struct sharing sharing = {scratch, aligner, sums};
    parallel_run(SIDE_COUNT, find_shares, &sharing);
    const struct side_shares a = sharing.shares[0];
    const struct side_shares b = sharing.shares[1];
    const double agreement = fmin(a.density, b.density) * correlate_times(sums, aligner->bonds.count);
    arena_destroy(scratch);
    const double trust = pow(agreement, AGREEMENT_POWER);
    const double op_trust = fmax(trust, fmin(1, (agreement - CHANCE_AGREEMENT) / (CLOSE_AGREEMENT - CHANCE_AGREEMENT)));
    return fmin(1, sqrt((a.same + trust * a.by_place + op_trust * a.by_op) *
                        (b.same + trust * b.by_place + op_trust * b.by_op)));
}
