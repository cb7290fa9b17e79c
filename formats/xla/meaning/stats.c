#include "formats/xla/meaning/stats.h"

static const struct bytes stat_names[STAT_KEY_COUNT] = {
    [STAT_HLO_OP] = BYTES_CONSTANT("hlo_op"),
    [STAT_HLO_MODULE] = BYTES_CONSTANT("hlo_module"),
    [STAT_HLO_CATEGORY] = BYTES_CONSTANT("hlo_category"),
    [STAT_HLO_PROTO] = BYTES_CONSTANT("Hlo Proto"),
    [STAT_PROGRAM_ID] = BYTES_CONSTANT("program_id"),
    [STAT_SYMBOL_ID] = BYTES_CONSTANT("symbol_id"),
    [STAT_NAME] = BYTES_CONSTANT("name"),
    [STAT_LONG_NAME] = BYTES_CONSTANT("long_name"),
    [STAT_TF_OP] = BYTES_CONSTANT("tf_op"),
    [STAT_LEVEL_0] = BYTES_CONSTANT("level 0"),
    [STAT_SOURCE] = BYTES_CONSTANT("source"),
    [STAT_SOURCE_STACK] = BYTES_CONSTANT("source_stack"),
    [STAT_SHAPE_WITH_LAYOUT] = BYTES_CONSTANT("shape_with_layout"),
    [STAT_FLOPS] = BYTES_CONSTANT("flops"),
    [STAT_MODEL_FLOPS] = BYTES_CONSTANT("model_flops"),
    [STAT_BYTES_ACCESSED] = BYTES_CONSTANT("bytes_accessed"),
    [STAT_MEMORY_BREAKDOWN] = BYTES_CONSTANT("memory_access_breakdown"),
    [STAT_DMA_STALL] = BYTES_CONSTANT("dma_stall_duration_ps"),
    [STAT_DEVICE_OFFSET] = BYTES_CONSTANT("device_offset_ps"),
    [STAT_DEVICE_DURATION] = BYTES_CONSTANT("device_duration_ps"),
    [STAT_SELF_DURATION] = BYTES_CONSTANT("self_duration_ps"),
    [STAT_DEVICE_ORDINAL] = BYTES_CONSTANT("device_ordinal"),
    [STAT_KERNEL_DETAILS] = BYTES_CONSTANT("kernel_details"),
    [STAT_MEMCPY_DETAILS] = BYTES_CONSTANT("memcpy_details"),
    [STAT_MEMSET_DETAILS] = BYTES_CONSTANT("Memset_details"),
    [STAT_CORRELATION_ID] = BYTES_CONSTANT("correlation_id"),
    [STAT_GRAPH_ID] = BYTES_CONSTANT("cuda_graph_id"),
    [STAT_SCOPE_RANGE_ID] = BYTES_CONSTANT("scope_range_id"),
    [STAT_PRODUCER_ID] = BYTES_CONSTANT("_p"),
    [STAT_PRODUCER_KIND] = BYTES_CONSTANT("_pt"),
    [STAT_CONSUMER_ID] = BYTES_CONSTANT("_c"),
    [STAT_CONSUMER_KIND] = BYTES_CONSTANT("_ct"),
    [STAT_RUN_ID] = BYTES_CONSTANT("run_id"),
    [STAT_STEP_NUMBER] = BYTES_CONSTANT("step_num"),
    [STAT_STEP_NAME] = BYTES_CONSTANT("step_name"),
    [STAT_GROUP_ID] = BYTES_CONSTANT("group_id"),
    [STAT_ALLOCATOR_NAME] = BYTES_CONSTANT("allocator_name"),
    [STAT_INDEX_ON_HOST] = BYTES_CONSTANT("index_on_host"),
    [STAT_BYTES_ALLOCATED] = BYTES_CONSTANT("bytes_allocated"),
    [STAT_BYTES_RESERVED] = BYTES_CONSTANT("bytes_reserved"),
    [STAT_BYTES_AVAILABLE] = BYTES_CONSTANT("bytes_available"),
    [STAT_FRAGMENTATION] = BYTES_CONSTANT("fragmentation"),
    [STAT_PEAK_BYTES_IN_USE] = BYTES_CONSTANT("peak_bytes_in_use"),
    [STAT_ALLOCATION_BYTES] = BYTES_CONSTANT("allocation_bytes"),
    [STAT_ADDRESS] = BYTES_CONSTANT("addr"),
    [STAT_REGION_TYPE] = BYTES_CONSTANT("region_type"),
    [STAT_SHAPE] = BYTES_CONSTANT("shape"),
    [STAT_DATA_TYPE] = BYTES_CONSTANT("data_type"),
    [STAT_START_TIME] = BYTES_CONSTANT("profile_start_time"),
    [STAT_DEVICE_TYPE] = BYTES_CONSTANT("device_type_string"),
    [STAT_GPU_NAME] = BYTES_CONSTANT("gpu_device_name"),
    [STAT_DEVICE_VENDOR] = BYTES_CONSTANT("device_vendor"),
    [STAT_CLOCK_RATE] = BYTES_CONSTANT("clock_rate"),
    [STAT_CORE_COUNT] = BYTES_CONSTANT("core_count"),
    [STAT_MEMORY_BANDWIDTH] = BYTES_CONSTANT("memory_bandwidth"),
    [STAT_MEMORY_SIZE] = BYTES_CONSTANT("memory_size"),
    [STAT_COMPUTE_MAJOR] = BYTES_CONSTANT("compute_cap_major"),
    [STAT_COMPUTE_MINOR] = BYTES_CONSTANT("compute_cap_minor"),
    [STAT_PEAK_TERAFLOPS] = BYTES_CONSTANT("peak_teraflops_per_second"),
    [STAT_PEAK_HBM] = BYTES_CONSTANT("peak_hbm_bw_gigabytes_per_second"),
    [STAT_PEAK_CMEM_READ] = BYTES_CONSTANT("peak_cmem_rd_bw_gigabytes_per_second"),
    [STAT_PEAK_CMEM_WRITE] = BYTES_CONSTANT("peak_cmem_wr_bw_gigabytes_per_second"),
    [STAT_PEAK_VMEM_READ] = BYTES_CONSTANT("peak_vmem_rd_bw_gigabytes_per_second"),
    [STAT_PEAK_VMEM_WRITE] = BYTES_CONSTANT("peak_vmem_wr_bw_gigabytes_per_second"),
};

enum stat_key stats_key(struct bytes name)
{
    for (enum stat_key key = STAT_OTHER + 1; key < STAT_KEY_COUNT; key++) {
        if (bytes_equal(name, stat_names[key])) {
            return key;
        }
    }
    return STAT_OTHER;
}

bool stats_id(const struct stats *stats, enum stat_key key, uint64_t *id)
{
    if (!stats_has(stats, key)) {
        return false;
    }
    const struct stat_value *value = &stats->values[key];
    if (value->type == STAT_IS_SIGNED || value->type == STAT_IS_UNSIGNED) {
        *id = value->bits;
        return true;
    }
    if (value->type == STAT_IS_TEXT && parse_u64(value->bytes, id)) {
        return true;
    }
    const int64_t integer = stats_integer(stats, key);
    *id = (uint64_t)integer;
    return integer != UNKNOWN;
}

int64_t stats_integer(const struct stats *stats, enum stat_key key)
{
    if (!stats_has(stats, key)) {
        return UNKNOWN;
    }
    const struct stat_value *value = &stats->values[key];
    int64_t parsed = 0;
    switch (value->type) {
    case STAT_IS_SIGNED:
    case STAT_IS_UNSIGNED:
        return (int64_t)value->bits;
    case STAT_IS_REAL:
        return round_to_i64(value->real);
    case STAT_IS_TEXT:
        return parse_i64(value->bytes, &parsed) ? parsed : UNKNOWN;
    default:
        return UNKNOWN;
    }
}

int64_t stats_amount(const struct stats *stats, enum stat_key key)
{
    const int64_t integer = stats_integer(stats, key);
    return integer < 0 ? UNKNOWN : integer;
}

double stats_real_amount(const struct stats *stats, enum stat_key key)
{
    if (!stats_has(stats, key)) {
        return NAN;
    }
    const struct stat_value *value = &stats->values[key];
    double real = NAN;
    if (value->type == STAT_IS_REAL) {
        real = value->real;
    } else if (value->type == STAT_IS_SIGNED || value->type == STAT_IS_UNSIGNED) {
        real = (double)(int64_t)value->bits;
    } else if (value->type != STAT_IS_TEXT || !parse_double(value->bytes, &real)) {
        return NAN;
    }
    return isfinite(real) && real >= 0 ? real : (double)NAN;
}

struct bytes stats_text(const struct stats *stats, enum stat_key key)
{
    return stats_has(stats, key) && stats->values[key].type == STAT_IS_TEXT ? stats->values[key].bytes : BYTES("");
}
