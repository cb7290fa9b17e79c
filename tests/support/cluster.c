#include "tests/support/cluster.h"

struct cluster *cluster_start(struct arena *arena, uint32_t count, enum cluster_labels labels, uint64_t seed)
{
    struct cluster *cluster = ARENA_NEW(arena, struct cluster);
    *cluster = (struct cluster){arena, ARENA_ARRAY(arena, struct cluster_rank, count), count, labels, .seed = seed};
    for (uint32_t rank = 0; rank < count; rank++) {
        cluster->ranks[rank] =
            (struct cluster_rank){.simulation = simulation_start(arena, DEVICE_GPU), .recorded = RANGE_ALL};
        builder_facts(cluster->ranks[rank].simulation->builder)->rank = rank;
        builder_facts(cluster->ranks[rank].simulation->builder)->world_size = count;
    }
    return cluster;
}

static int64_t jitter(struct cluster *cluster, int64_t most_ns)
{
    return (int64_t)harness_random(&cluster->seed, (uint64_t)most_ns + 1);
}

static void run_until(struct cluster_rank *rank, int64_t end, const char *name, uint32_t stream, struct detail detail)
{
    struct simulation *simulation = rank->simulation;
    const struct slice_input slice = {
        .track = simulation->streams[stream % SIMULATED_STREAMS],
        .name = simulation_string(simulation, name),
        .start = rank->now + rank->offset_ns + rank->now / 1000 * rank->drift_ppm / 1000,
        .duration = end - rank->now,
        .kind = KIND_KERNEL,
        .detail = builder_detail(simulation->builder, &detail),
    };
    if (rank->now >= rank->recorded.start && rank->now < rank->recorded.end) {
        builder_add_slice(simulation->builder, &slice);
    }
    rank->now = end;
}

void cluster_compute(struct cluster *cluster, uint32_t rank, int64_t ns)
{
    const int64_t end = cluster->ranks[rank].now + ns + jitter(cluster, cluster->compute_jitter_ns);
    run_until(&cluster->ranks[rank], end, SIMULATED_GEMM, 0, (struct detail){0});
}

static struct detail label(const struct cluster *cluster, uint32_t rank, const char *operation,
                           const struct cluster_group *group)
{
    struct builder *builder = cluster->ranks[rank].simulation->builder;
    struct detail detail = {.known = DETAIL_REGISTERS, .registers = cluster->collective_count};
    if (cluster->labels >= LABELS_NAMES) {
        detail.collective = builder_string(builder, bytes_of(operation));
        detail.group = builder_format(builder, "%u", group->number);
        detail.group_size = group->size;
        detail.known |= DETAIL_GROUP_SIZE;
    }
    if (cluster->labels >= LABELS_MEMBERS) {
        detail.members = builder_format(builder, "%u,%u,...", group->first, group->first + group->stride);
    }
    if (cluster->labels >= LABELS_SEQUENCE) {
        detail.sequence = group->sequence;
        detail.known |= DETAIL_SEQUENCE;
    }
    return detail;
}

void cluster_all_reduce(struct cluster *cluster, struct cluster_group *group, int64_t transfer_ns)
{
    int64_t arrival = 0;
    for (uint32_t i = 0; i < group->size; i++) {
        arrival = max_i64(arrival, cluster->ranks[group->first + i * group->stride].now);
    }
    for (uint32_t i = 0; i < group->size; i++) {
        const uint32_t rank = group->first + i * group->stride;
        run_until(&cluster->ranks[rank], arrival + transfer_ns + jitter(cluster, cluster->end_jitter_ns),
                  SIMULATED_ALL_REDUCE, group->number, label(cluster, rank, "allreduce", group));
    }
    group->sequence++;
    cluster->collective_count++;
}

void cluster_send(struct cluster *cluster, uint32_t from, uint32_t to, int64_t transfer_ns)
{
    const struct cluster_group world = {.size = cluster->count, .stride = 1};
    const int64_t end = max_i64(cluster->ranks[from].now, cluster->ranks[to].now) + transfer_ns;
    const uint32_t ranks[] = {from, to};
    for (size_t side = 0; side < COUNT_OF(ranks); side++) {
        struct detail detail = label(cluster, ranks[side], side ? "recv" : "send", &world);
        if (cluster->labels >= LABELS_MEMBERS) {
            detail.peer = ranks[!side];
            detail.known |= DETAIL_PEER;
        }
        run_until(&cluster->ranks[ranks[side]], end, "ncclDevKernel_SendRecv", 0, detail);
    }
    cluster->collective_count++;
}

const struct trace *cluster_finish(struct cluster *cluster)
{
    struct trace **parts = ARENA_ARRAY(cluster->arena, struct trace *, cluster->count);
    size_t count = 0;
    for (uint32_t rank = 0; rank < cluster->count; rank++) {
        if (!cluster->ranks[rank].is_absent) {
            parts[count++] = simulation_finish(cluster->ranks[rank].simulation);
        }
    }
    return count == 1 ? parts[0] : simulation_join(cluster->arena, parts, count);
}
