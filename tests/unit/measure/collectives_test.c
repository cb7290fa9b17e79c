/* Synthetic jobs, in which it is known which calls are one collective and how the clocks differ. */
#include "measure/collectives.h"

#include "store/slice.h"
#include "tests/support/cluster.h"

enum { STEPS = 8, LAYERS = 5, SEEDS = 12 };

struct verdict {
    size_t right; /* calls in matches that hold one true collective only */
    size_t wrong;
    size_t matches;
    size_t calls;
};

static struct verdict judge(const struct trace *trace)
{
    const struct collective_matches *matches = measure_collectives(trace);
    struct verdict verdict = {.matches = matches->count};
    for (const struct slice_list *match = matches->items; match < matches->items + matches->count; match++) {
        bool is_one = true;
        for (size_t i = 1; i < match->count; i++) {
            assert_true(slice_device(trace, match->items[i - 1]) < slice_device(trace, match->items[i]));
            is_one &=
                slice_detail(trace, match->items[i])->registers == slice_detail(trace, match->items[0])->registers;
        }
        *(is_one ? &verdict.right : &verdict.wrong) += match->count;
    }
    for (size_t i = 0; i < trace->kernels.count; i++) {
        verdict.calls += slice_class(trace, trace->kernels.items[i]) == CLASS_COLLECTIVE;
    }
    return verdict;
}

static void assert_all_matched(const struct cluster *cluster, const struct trace *trace)
{
    const struct verdict verdict = judge(trace);
    assert_int_equal(verdict.wrong, 0);
    assert_int_equal(verdict.right, verdict.calls);
    assert_int_equal(verdict.matches, cluster->collective_count);
}

static void assert_clocks_mended(const struct cluster *cluster, const struct trace *trace, int64_t tolerance_ns)
{
    const int64_t first_ns = cluster->ranks[trace->ranks[0].number].offset_ns;
    for (const struct rank *rank = trace->ranks; rank < trace->ranks + trace->rank_count; rank++) {
        assert_near((double)rank->clock_shift_ns, (double)(first_ns - cluster->ranks[rank->number].offset_ns),
                    (double)tolerance_ns);
    }
}

/* Neighbours share each layer's all-reduce, and every `width`-th rank the one that ends the step. */
static const struct trace *run_grid(struct cluster *cluster, uint32_t width)
{
    const uint32_t height = cluster->count / width;
    struct cluster_group *rows = ARENA_ARRAY(cluster->arena, struct cluster_group, height);
    struct cluster_group *columns = ARENA_ARRAY(cluster->arena, struct cluster_group, width);
    for (uint32_t step = 0; step < STEPS; step++) {
        for (uint32_t turn = 0; turn < LAYERS * height; turn++) {
            const uint32_t row = turn % height;
            rows[row] = (struct cluster_group){row * width, width, 1, 0, rows[row].sequence};
            for (uint32_t rank = row * width; rank < (row + 1) * width; rank++) {
                cluster_compute(cluster, rank, MILLISECONDS(1));
            }
            cluster_all_reduce(cluster, &rows[row], MICROSECONDS(100));
        }
        for (uint32_t column = 0; column < width && height > 1; column++) {
            columns[column] = (struct cluster_group){column, height, width, 1, columns[column].sequence};
            for (uint32_t rank = column; rank < cluster->count; rank += width) {
                cluster_compute(cluster, rank, MILLISECONDS(2));
            }
            cluster_all_reduce(cluster, &columns[column], MICROSECONDS(600));
        }
    }
    return cluster_finish(cluster);
}

/* Each `ranks_per_host` ranks share a clock, which is off by up to `most_ns`. */
static struct cluster *noisy_cluster(struct arena *arena, uint32_t count, enum cluster_labels labels, uint64_t seed,
                                     uint32_t ranks_per_host, int64_t most_ns)
{
    struct cluster *cluster = cluster_start(arena, count, labels, seed);
    cluster->compute_jitter_ns = MICROSECONDS(600);
    cluster->end_jitter_ns = MICROSECONDS(4);
    for (uint32_t rank = 0; rank < count; rank++) {
        cluster->ranks[rank].offset_ns = rank % ranks_per_host ? cluster->ranks[rank - 1].offset_ns
                                                               : (int64_t)harness_random(&seed, (uint64_t)most_ns + 1);
    }
    return cluster;
}

static void tensor_and_data_parallel_groups_are_told_apart(struct arena *arena)
{
    static const int64_t offsets_ns[] = {0, MICROSECONDS(200), MILLISECONDS(5), MILLISECONDS(2000)};
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        for (enum cluster_labels labels = LABELS_NONE; labels <= LABELS_SEQUENCE; labels++) {
            struct cluster *cluster = noisy_cluster(arena, 8, labels, seed, seed % 3 ? 4 : 1, offsets_ns[seed % 4]);
            const struct trace *trace = run_grid(cluster, seed % 2 ? 2 : 4);
            assert_all_matched(cluster, trace);
            assert_clocks_mended(cluster, trace, MICROSECONDS(10));
        }
    }
}

/* Each pair is on a host of its own, and the second is always 370 µs behind. */
static void siblings_in_lockstep_shift_no_clock(struct arena *arena)
{
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        struct cluster *cluster = noisy_cluster(arena, 4, LABELS_NONE, seed, 2, 0);
        cluster->compute_jitter_ns = MICROSECONDS(seed % 4);
        struct cluster_group pairs[] = {{0, 2, 1}, {2, 2, 1}};
        cluster_compute(cluster, 2, MICROSECONDS(370));
        for (int turn = 0; turn < 40; turn++) {
            struct cluster_group *pair = &pairs[turn % 2];
            cluster_compute(cluster, pair->first, MILLISECONDS(1));
            cluster_compute(cluster, pair->first + 1, MILLISECONDS(1));
            cluster_all_reduce(cluster, pair, MICROSECONDS(100));
        }
        const struct trace *trace = cluster_finish(cluster);
        assert_all_matched(cluster, trace);
        assert_clocks_mended(cluster, trace, MICROSECONDS(10));
    }
}

static void one_late_rank_ties_all_clocks_together(struct arena *arena)
{
    for (uint32_t late = 0; late < 8; late++) {
        struct cluster *cluster = noisy_cluster(arena, 8, LABELS_NONE, late + 1, 1, MICROSECONDS(500));
        cluster->compute_jitter_ns = MICROSECONDS(3);
        struct cluster_group world = {0, 8, 1};
        for (int turn = 0; turn < 20; turn++) {
            for (uint32_t rank = 0; rank < cluster->count; rank++) {
                cluster_compute(cluster, rank, MICROSECONDS(rank == late ? 1400 : 1000));
            }
            cluster_all_reduce(cluster, &world, MICROSECONDS(100));
        }
        const struct trace *trace = cluster_finish(cluster);
        assert_all_matched(cluster, trace);
        assert_clocks_mended(cluster, trace, MICROSECONDS(30));
    }
}

static void hundreds_of_ranks_are_matched(struct arena *arena)
{
    for (enum cluster_labels labels = LABELS_NONE; labels <= LABELS_SEQUENCE; labels++) {
        struct cluster *cluster = noisy_cluster(arena, 256, labels, 1, 8, MILLISECONDS(3));
        const struct trace *trace = run_grid(cluster, 8);
        const struct verdict verdict = judge(trace);
        assert_int_equal(verdict.right, verdict.calls);
        assert_clocks_mended(cluster, trace, MICROSECONDS(15));
    }
}

static void ranks_that_recorded_different_windows_share_the_rest(struct arena *arena)
{
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        for (enum cluster_labels labels = LABELS_NONE; labels <= LABELS_SEQUENCE; labels++) {
            struct cluster *cluster = noisy_cluster(arena, 3, labels, seed, 1, seed % 2 ? MILLISECONDS(30) : 0);
            cluster->ranks[0].recorded = (struct time_range){0, MILLISECONDS(50)};
            cluster->ranks[1].recorded = (struct time_range){MILLISECONDS(8), MILLISECONDS(58)};
            cluster->ranks[2].recorded.start = MILLISECONDS(16);
            const struct trace *trace = run_grid(cluster, 3);
            const struct verdict verdict = judge(trace);
            assert_int_equal(verdict.wrong, 0);
            assert_in_range(verdict.calls - verdict.right, 5, 11);
            assert_clocks_mended(cluster, trace, MICROSECONDS(10));
        }
    }
}

static void windows_that_do_not_meet_match_nothing_and_shift_nothing(struct arena *arena)
{
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        struct cluster *cluster = noisy_cluster(arena, 2, (enum cluster_labels)(seed % 4), seed, 1, 0);
        cluster->ranks[0].recorded.end = MILLISECONDS(28);
        cluster->ranks[1].recorded.start = MILLISECONDS(32);
        const struct trace *trace = run_grid(cluster, 2);
        assert_int_equal(judge(trace).matches, 0);
        assert_int_equal(trace->ranks[1].clock_shift_ns, 0);
        assert_int_equal(trace->ranks[1].clock_error_ns, UNKNOWN);
    }
}

/* Ranks 0 and 3 are in no group together, though the others keep them in step. */
static void a_subset_of_the_ranks_matches_only_what_it_shares(struct arena *arena)
{
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        struct cluster *cluster = noisy_cluster(arena, 4, (enum cluster_labels)(seed % 4), seed, 1, 0);
        const bool keeps_partner = seed > SEEDS / 2;
        cluster->ranks[1].is_absent = true;
        cluster->ranks[2].is_absent = !keeps_partner;
        const struct trace *trace = run_grid(cluster, 2);
        const struct verdict verdict = judge(trace);
        assert_int_equal(verdict.wrong, 0);
        assert_int_equal(verdict.matches, keeps_partner ? STEPS * (LAYERS + 1) : 0);
        assert_clocks_mended(cluster, trace, MICROSECONDS(10));
    }
}

static void a_drifting_clock_is_followed(struct arena *arena)
{
    for (enum cluster_labels labels = LABELS_NONE; labels <= LABELS_SEQUENCE; labels++) {
        struct cluster *cluster = noisy_cluster(arena, 2, labels, 1, 1, MILLISECONDS(7));
        struct cluster_group both = {.size = 2, .stride = 1};
        cluster->ranks[1].drift_ppm = 40;
        for (uint32_t turn = 0; turn < 400; turn++) {
            cluster_compute(cluster, 0, MILLISECONDS(25));
            cluster_compute(cluster, 1, MILLISECONDS(25));
            cluster_all_reduce(cluster, &both, MICROSECONDS(50));
        }
        const struct trace *trace = cluster_finish(cluster);
        assert_all_matched(cluster, trace);
        assert_clocks_mended(cluster, trace, MICROSECONDS(250));
    }
}

static void lost_kernels_leave_the_rest_matched(struct arena *arena)
{
    for (enum cluster_labels labels = LABELS_NONE; labels <= LABELS_SEQUENCE; labels++) {
        struct cluster *cluster = noisy_cluster(arena, 2, labels, 1, 1, MILLISECONDS(7));
        struct cluster_group both = {.size = 2, .stride = 1};
        for (uint32_t turn = 0; turn < 60; turn++) {
            cluster_compute(cluster, 0, MILLISECONDS(1));
            cluster_compute(cluster, 1, MILLISECONDS(1));
            cluster->ranks[1].recorded.end = turn % 20 == 10 ? 0 : INT64_MAX;
            cluster_all_reduce(cluster, &both, MICROSECONDS(50));
        }
        const struct verdict verdict = judge(cluster_finish(cluster));
        assert_int_equal(verdict.wrong, 0);
        assert_int_equal(verdict.matches, 57);
    }
}

static void known_members_may_end_far_apart(struct arena *arena)
{
    for (enum cluster_labels labels = LABELS_MEMBERS; labels <= LABELS_SEQUENCE; labels++) {
        struct cluster *cluster = noisy_cluster(arena, 4, labels, 1, 1, MILLISECONDS(40));
        struct cluster_group all = {.size = 4, .stride = 1};
        cluster->end_jitter_ns = MICROSECONDS(500);
        for (uint32_t turn = 0; turn < 4 * 30; turn++) {
            cluster_compute(cluster, turn % 4, MILLISECONDS(5));
            if (turn % 4 == 3) {
                cluster_all_reduce(cluster, &all, MILLISECONDS(4));
            }
        }
        const struct trace *trace = cluster_finish(cluster);
        assert_all_matched(cluster, trace);
        assert_clocks_mended(cluster, trace, MICROSECONDS(500));
    }
}

static void sends_are_matched_with_their_receives(struct arena *arena)
{
    for (enum cluster_labels labels = LABELS_NONE; labels <= LABELS_SEQUENCE; labels++) {
        const bool has_peers = labels >= LABELS_MEMBERS;
        struct cluster *cluster = noisy_cluster(arena, 4, labels, 1, 1, has_peers ? MILLISECONDS(9) : 0);
        for (uint32_t turn = 0; turn < 3 * 20; turn++) {
            cluster_compute(cluster, turn % 3, MILLISECONDS(1));
            cluster_send(cluster, turn % 3, turn % 3 + 1, MICROSECONDS(20));
        }
        const struct trace *trace = cluster_finish(cluster);
        if (has_peers) {
            assert_all_matched(cluster, trace);
        }
        assert_clocks_mended(cluster, trace, 0);
    }
}

static void run_hlo_all_reduce(struct builder *builder, const char *groups, const int64_t starts[4],
                               const int64_t ends[4], const uint32_t truths[4])
{
    const uint32_t op =
        builder_hlo_op(builder, builder_string(builder, BYTES("1")), builder_string(builder, BYTES("sum")));
    builder_edit_hlo_op(builder, op)->category = builder_string(builder, BYTES("all-reduce"));
    builder_edit_hlo_op(builder, op)->text = builder_format(builder, "all-reduce(), replica_groups=%s, a=b", groups);
    for (uint32_t device = 0; device < 4; device++) {
        const struct detail detail = {.known = DETAIL_HLO_OP, .hlo_op = op, .registers = truths[device]};
        const uint32_t group = builder_device_group(builder, builder_device(builder, DEVICE_TPU, device));
        builder_add_slice(builder, &(struct slice_input){.track = builder_track(builder, group, 0),
                                                         .name = builder_string(builder, BYTES("sum")),
                                                         .start = starts[device],
                                                         .duration = ends[device] - starts[device],
                                                         .kind = KIND_HLO_OP,
                                                         .detail = builder_detail(builder, &detail)});
    }
}

/* Devices 0 and 2 truly share a group, as do 1 and 3, whose collectives end `lag_ns` later. */
static struct verdict judge_replicas(struct arena *arena, const char *groups, int64_t lag_ns)
{
    struct builder *builder = builder_create(arena, NULL);
    for (uint32_t turn = 0; turn < 6; turn++) {
        const int64_t at = MILLISECONDS(turn * 10);
        const int64_t end = at + MILLISECONDS(2);
        run_hlo_all_reduce(builder, groups, (int64_t[]){at, at + 1, at + 2, at + 3},
                           (int64_t[]){end, end + lag_ns, end, end + lag_ns},
                           (uint32_t[]){2 * turn, 2 * turn + 1, 2 * turn, 2 * turn + 1});
    }
    return judge(builder_finish(builder, "synthetic"));
}

static void replica_groups_split_the_devices_of_one_file(struct arena *arena)
{
    static const char *const stated[] = {"{{0,2},{1,3}}", "[2,2]<=[2,2]T(1,0)", "mesh['a'=2,'ab'=2] {'a'}"};
    for (size_t i = 0; i < COUNT_OF(stated); i++) {
        assert_int_equal(judge_replicas(arena, stated[i], 0).right, 24);
    }
    /* The mesh has put the devices in another order, which their ends show. */
    assert_int_equal(judge_replicas(arena, "{{0,1},{2,3}}", MICROSECONDS(40)).right, 24);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(tensor_and_data_parallel_groups_are_told_apart),
        TEST(siblings_in_lockstep_shift_no_clock),
        TEST(one_late_rank_ties_all_clocks_together),
        TEST(hundreds_of_ranks_are_matched),
        TEST(ranks_that_recorded_different_windows_share_the_rest),
        TEST(windows_that_do_not_meet_match_nothing_and_shift_nothing),
        TEST(a_subset_of_the_ranks_matches_only_what_it_shares),
        TEST(a_drifting_clock_is_followed),
        TEST(lost_kernels_leave_the_rest_matched),
        TEST(known_members_may_end_far_apart),
        TEST(sends_are_matched_with_their_receives),
        TEST(replica_groups_split_the_devices_of_one_file),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
