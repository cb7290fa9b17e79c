#include "formats/export/schema.h"

_Static_assert(sizeof(enum slice_kind) == sizeof(uint32_t), "FIELD_CHOICE reads an enum as a uint32_t");

/* clang-format off */
static const char *const timings[] = {
    [TIMING_RECORDED] = "recorded", [TIMING_DURATIONS] = "durations", [TIMING_NONE] = "none", NULL};
static const char *const device_kinds[] = {
    [DEVICE_GPU] = "gpu", [DEVICE_TPU] = "tpu", [DEVICE_CPU] = "cpu", [DEVICE_OTHER] = "other", NULL};
static const char *const slice_kinds[] = {
    [KIND_OTHER] = "other", [KIND_KERNEL] = "kernel", [KIND_COPY] = "copy", [KIND_FILL] = "fill",
    [KIND_HLO_OP] = "hlo_op", [KIND_FRAMEWORK_OP] = "framework_op", [KIND_RUNTIME_CALL] = "runtime_call",
    [KIND_FUNCTION] = "function", [KIND_MODULE] = "module", [KIND_ANNOTATION] = "annotation", [KIND_STEP] = "step",
    [KIND_PROGRAM] = "program", [KIND_WAIT] = "wait", [KIND_TRANSFER] = "transfer", [KIND_INSTANT] = "instant",
    [KIND_COUNT] = NULL};
static const char *const directions[] = {
    [COPY_UNKNOWN] = "unknown", [COPY_TO_DEVICE] = "to_device", [COPY_TO_HOST] = "to_host",
    [COPY_ON_DEVICE] = "on_device", [COPY_PEER] = "peer", [COPY_ON_HOST] = "on_host", NULL};
static const char *const arithmetics[] = {
    [ARITHMETIC_NONE] = "none", [ARITHMETIC_FP64] = "fp64", [ARITHMETIC_FP32] = "fp32", [ARITHMETIC_TF32] = "tf32",
    [ARITHMETIC_HALF] = "half", [ARITHMETIC_FP8] = "fp8", [ARITHMETIC_INT8] = "int8", [ARITHMETIC_FP4] = "fp4", NULL};
static const char *const actions[] = {
    [MEMORY_ALLOCATE] = "allocate", [MEMORY_FREE] = "free", [MEMORY_OUT_OF_MEMORY] = "out_of_memory",
    [MEMORY_LEVEL] = "level", NULL};
static const char *const units[] = {
    [UNIT_TEXT] = "text", [UNIT_ID] = "id", [UNIT_COUNT] = "count", [UNIT_NUMBER] = "number", [UNIT_NS] = "ns",
    [UNIT_TIME_NS] = "time_ns", [UNIT_BYTES] = "bytes", [UNIT_PERCENT] = "percent", [UNIT_RATIO] = "ratio",
    [UNIT_FLOPS] = "flops", [UNIT_GFLOPS_PER_SECOND] = "gflops_per_s", [UNIT_GIB_PER_SECOND] = "gib_per_s",
    [UNIT_FLOPS_PER_BYTE] = "flops_per_byte", [UNIT_DOLLARS] = "dollars", NULL};

#define AT(type, member) offsetof(struct type, member)

static const struct field facts_fields[] = {
    {"timing", FIELD_CHOICE, AT(trace_facts, timing), .choices = timings},
    {"no_timeline_reason", FIELD_TEXT, AT(trace_facts, no_timeline_reason)},
    {"serialized", FIELD_FLAG, AT(trace_facts, serialized)},
    {"options_known", FIELD_FLAG, AT(trace_facts, options_known)},
    {"with_shapes", FIELD_BIT, AT(trace_facts, options), RECORDED_SHAPES},
    {"with_memory", FIELD_BIT, AT(trace_facts, options), RECORDED_MEMORY},
    {"with_stacks", FIELD_BIT, AT(trace_facts, options), RECORDED_STACKS},
    {"with_flops", FIELD_BIT, AT(trace_facts, options), RECORDED_FLOPS},
    {"with_modules", FIELD_BIT, AT(trace_facts, options), RECORDED_MODULES},
    {"clock_base_ns", FIELD_INTEGER, AT(trace_facts, clock_base_ns)},
    {"op_device_time_ps", FIELD_INTEGER, AT(trace_facts, op_device_time_ps)},
    {"rank", FIELD_INTEGER, AT(trace_facts, rank)},
    {"world_size", FIELD_INTEGER, AT(trace_facts, world_size)},
    {"host", FIELD_STRING, AT(trace_facts, host)},
    {0},
};

static const struct field warning_fields[] = {
    {"code", FIELD_TEXT, AT(warning, code)},
    {"message", FIELD_TEXT, AT(warning, message)},
    {0},
};

static const struct field rank_fields[] = {
    {"number", FIELD_INTEGER, AT(rank, number)},
    {"host", FIELD_STRING, AT(rank, host)},
    {"clock_shift_ns", FIELD_INTEGER, AT(rank, clock_shift_ns)},
    {"clock_error_ns", FIELD_INTEGER, AT(rank, clock_error_ns)},
    {"part_start_ns", FIELD_INTEGER, AT(rank, part.start)},
    {"part_end_ns", FIELD_INTEGER, AT(rank, part.end)},
    {0},
};

static const struct field device_fields[] = {
    {"rank", FIELD_REFERENCE, AT(device, rank), .target = RECORD_RANK},
    {"kind", FIELD_CHOICE, AT(device, kind), .choices = device_kinds},
    {"number", FIELD_INTEGER, AT(device, number)},
    {"name", FIELD_STRING, AT(device, name)},
    {"memory_bytes", FIELD_INTEGER, AT(device, properties.memory_bytes)},
    {"core_count", FIELD_SMALL, AT(device, properties.core_count)},
    {"compute_major", FIELD_SMALL, AT(device, properties.compute_major)},
    {"compute_minor", FIELD_SMALL, AT(device, properties.compute_minor)},
    {"peak_gflops", FIELD_REAL, AT(device, properties.peak_gflops)},
    {"peak_hbm_bytes", FIELD_REAL, AT(device, properties.peak_hbm_bytes)},
    {"peak_cmem_read_bytes", FIELD_REAL, AT(device, properties.peak_cmem_read_bytes)},
    {"peak_cmem_write_bytes", FIELD_REAL, AT(device, properties.peak_cmem_write_bytes)},
    {"peak_vmem_read_bytes", FIELD_REAL, AT(device, properties.peak_vmem_read_bytes)},
    {"peak_vmem_write_bytes", FIELD_REAL, AT(device, properties.peak_vmem_write_bytes)},
    {0},
};

static const struct field group_fields[] = {
    {"rank", FIELD_REFERENCE, AT(group, rank), .target = RECORD_RANK},
    {"name", FIELD_STRING, AT(group, name)},
    {"device", FIELD_REFERENCE, AT(group, device), .target = RECORD_DEVICE},
    {0},
};

static const struct field track_fields[] = {
    {"name", FIELD_STRING, AT(track, name)},
    {"group", FIELD_REFERENCE, AT(track, group), .target = RECORD_GROUP},
    {"order", FIELD_INTEGER, AT(track, order)},
    {0},
};

static const struct field counter_fields[] = {
    {"name", FIELD_STRING, AT(counter, name)},
    {"group", FIELD_REFERENCE, AT(counter, group), .target = RECORD_GROUP},
    {"unit", FIELD_CHOICE, AT(counter, unit), .choices = units},
    {0},
};

static const struct field module_fields[] = {
    {"name", FIELD_STRING, AT(export_module, name)},
    {"program", FIELD_STRING, AT(export_module, program)},
    {"continues", FIELD_FLAG, AT(export_module, continues)},
    {0},
};

static const struct field op_fields[] = {
    {"program", FIELD_STRING, AT(hlo_op, program)},
    {"name", FIELD_STRING, AT(hlo_op, name)},
    {"module_name", FIELD_STRING, AT(hlo_op, module_name)},
    {"category", FIELD_STRING, AT(hlo_op, category)},
    {"text", FIELD_STRING, AT(hlo_op, text)},
    {"framework_op", FIELD_STRING, AT(hlo_op, framework_op)},
    {"source", FIELD_STRING, AT(hlo_op, source)},
    {"shape", FIELD_STRING, AT(hlo_op, shape)},
    {"stated_bound", FIELD_STRING, AT(hlo_op, stated_bound)},
    {"module", FIELD_REFERENCE, AT(hlo_op, module), .target = RECORD_MODULE},
    {"flops", FIELD_REAL, AT(hlo_op, cost.flops)},
    {"model_flops", FIELD_REAL, AT(hlo_op, cost.model_flops)},
    {"bytes", FIELD_REAL, AT(hlo_op, cost.bytes)},
    {"hbm_bytes", FIELD_REAL, AT(hlo_op, cost.hbm_bytes)},
    {"cmem_read_bytes", FIELD_REAL, AT(hlo_op, cost.cmem_read_bytes)},
    {"cmem_write_bytes", FIELD_REAL, AT(hlo_op, cost.cmem_write_bytes)},
    {"vmem_read_bytes", FIELD_REAL, AT(hlo_op, cost.vmem_read_bytes)},
    {"vmem_write_bytes", FIELD_REAL, AT(hlo_op, cost.vmem_write_bytes)},
    {"estimated", FIELD_FLAG, AT(hlo_op, cost.estimated)},
    {"arithmetic", FIELD_CHOICE, AT(hlo_op, arithmetic), .choices = arithmetics},
    {0},
};

static const struct field detail_fields[] = {
    {"bytes", FIELD_INTEGER, AT(detail, bytes), DETAIL_BYTES},
    {"shared_bytes", FIELD_INTEGER, AT(detail, shared_bytes), DETAIL_SHARED_BYTES},
    {"dma_stall_ps", FIELD_INTEGER, AT(detail, dma_stall_ps), DETAIL_DMA_STALL},
    {"step", FIELD_INTEGER, AT(detail, step), DETAIL_STEP},
    {"flops", FIELD_REAL, AT(detail, flops), DETAIL_FLOPS},
    {"model_flops", FIELD_REAL, AT(detail, model_flops), DETAIL_MODEL_FLOPS},
    {"occupancy_percent", FIELD_FLOAT, AT(detail, occupancy_percent), DETAIL_OCCUPANCY},
    {"compute_percent", FIELD_FLOAT, AT(detail, compute_percent), DETAIL_COMPUTE_PERCENT},
    {"memory_percent", FIELD_FLOAT, AT(detail, memory_percent), DETAIL_MEMORY_PERCENT},
    {"peak_gflops", FIELD_FLOAT, AT(detail, peak_gflops), DETAIL_PEAK_GFLOPS},
    {"grid_x", FIELD_SMALL, AT(detail, grid[0]), DETAIL_GRID},
    {"grid_y", FIELD_SMALL, AT(detail, grid[1]), DETAIL_GRID},
    {"grid_z", FIELD_SMALL, AT(detail, grid[2]), DETAIL_GRID},
    {"block_x", FIELD_SMALL, AT(detail, block[0]), DETAIL_BLOCK},
    {"block_y", FIELD_SMALL, AT(detail, block[1]), DETAIL_BLOCK},
    {"block_z", FIELD_SMALL, AT(detail, block[2]), DETAIL_BLOCK},
    {"registers", FIELD_SMALL, AT(detail, registers), DETAIL_REGISTERS},
    {"op", FIELD_REFERENCE, AT(detail, hlo_op), DETAIL_HLO_OP, RECORD_OP},
    {"device", FIELD_REFERENCE, AT(detail, device), DETAIL_DEVICE, RECORD_DEVICE},
    {"group_size", FIELD_SMALL, AT(detail, group_size), DETAIL_GROUP_SIZE},
    {"sequence", FIELD_INTEGER, AT(detail, sequence), DETAIL_SEQUENCE},
    {"peer", FIELD_SMALL, AT(detail, peer), DETAIL_PEER},
    {"unique_group", FIELD_BIT, AT(detail, known), DETAIL_UNIQUE_GROUP},
    {"pageable", FIELD_BIT, AT(detail, known), DETAIL_PAGEABLE},
    {"pinned", FIELD_BIT, AT(detail, known), DETAIL_PINNED},
    {"managed", FIELD_BIT, AT(detail, known), DETAIL_MANAGED},
    {"on_demand", FIELD_BIT, AT(detail, known), DETAIL_ON_DEMAND},
    {"borrowed", FIELD_BIT, AT(detail, known), DETAIL_BORROWED},
    {"continues_run", FIELD_BIT, AT(detail, known), DETAIL_CONTINUES_RUN},
    {"direction", FIELD_CHOICE, AT(detail, direction), .choices = directions},
    {"collective", FIELD_STRING, AT(detail, collective)},
    {"group", FIELD_STRING, AT(detail, group)},
    {"members", FIELD_STRING, AT(detail, members)},
    {"shapes", FIELD_STRING, AT(detail, shapes)},
    {"types", FIELD_STRING, AT(detail, types)},
    {"values", FIELD_STRING, AT(detail, values)},
    {"strides", FIELD_STRING, AT(detail, strides)},
    {"scope", FIELD_STRING, AT(detail, scope)},
    {"source", FIELD_STRING, AT(detail, source)},
    {0},
};

static const struct field total_fields[] = {
    {"name", FIELD_STRING, AT(total, name)},
    {"kind", FIELD_CHOICE, AT(total, kind), .choices = slice_kinds},
    {"device", FIELD_REFERENCE, AT(total, device), .target = RECORD_DEVICE},
    {"detail", FIELD_REFERENCE, AT(total, detail), .target = RECORD_DETAIL},
    {"count", FIELD_INTEGER, AT(total, count)},
    {"total_ps", FIELD_INTEGER, AT(total, total_ps)},
    {"self_ps", FIELD_INTEGER, AT(total, self_ps)},
    {"min_ns", FIELD_INTEGER, AT(total, min_ns)},
    {"max_ns", FIELD_INTEGER, AT(total, max_ns)},
    {"metric_name", FIELD_STRING, AT(total, metric_name)},
    {"metric_value", FIELD_REAL, AT(total, metric_value)},
    {0},
};

static const struct field pool_fields[] = {
    {"rank", FIELD_REFERENCE, AT(memory_pool, rank), .target = RECORD_RANK},
    {"name", FIELD_STRING, AT(memory_pool, facts.name)},
    {"on_device", FIELD_FLAG, AT(memory_pool, facts.on_device)},
    {"relative", FIELD_FLAG, AT(memory_pool, facts.relative)},
    {"untimed", FIELD_FLAG, AT(memory_pool, facts.untimed)},
    {"device", FIELD_REFERENCE, AT(memory_pool, facts.device), .target = RECORD_DEVICE},
    {"capacity_bytes", FIELD_INTEGER, AT(memory_pool, facts.capacity_bytes)},
    {"lifetime_peak_bytes", FIELD_INTEGER, AT(memory_pool, facts.lifetime_peak_bytes)},
    {"initial_bytes", FIELD_INTEGER, AT(memory_pool, facts.initial_bytes)},
    {"refusal_known", FIELD_FLAG, AT(memory_pool, facts.refusal.known)},
    {"refusal_estimated", FIELD_FLAG, AT(memory_pool, facts.refusal.estimated)},
    {"refusal_expandable", FIELD_FLAG, AT(memory_pool, facts.refusal.expandable)},
    {"refusal_limits_splitting", FIELD_FLAG, AT(memory_pool, facts.refusal.limits_splitting)},
    {"refusal_in_private_pool", FIELD_FLAG, AT(memory_pool, facts.refusal.in_private_pool)},
    {"refusal_request_bytes", FIELD_INTEGER, AT(memory_pool, facts.refusal.request_bytes)},
    {"refusal_in_use_bytes", FIELD_INTEGER, AT(memory_pool, facts.refusal.in_use_bytes)},
    {"refusal_segment_bytes", FIELD_INTEGER, AT(memory_pool, facts.refusal.segment_bytes)},
    {"refusal_largest_bytes", FIELD_INTEGER, AT(memory_pool, facts.refusal.largest_bytes)},
    {"refusal_largest_usable_bytes", FIELD_INTEGER, AT(memory_pool, facts.refusal.largest_usable_bytes)},
    {"refusal_usable_bytes", FIELD_INTEGER, AT(memory_pool, facts.refusal.free_bytes[FREE_FOR_REQUEST])},
    {"refusal_other_streams_bytes", FIELD_INTEGER, AT(memory_pool, facts.refusal.free_bytes[FREE_FOR_OTHER_STREAMS])},
    {"refusal_other_sizes_bytes", FIELD_INTEGER, AT(memory_pool, facts.refusal.free_bytes[FREE_FOR_OTHER_SIZES])},
    {"refusal_other_pools_bytes", FIELD_INTEGER, AT(memory_pool, facts.refusal.free_bytes[FREE_IN_OTHER_POOLS])},
    {0},
};

static const struct field site_fields[] = {
    {"op", FIELD_STRING, AT(memory_site, op)},
    {"shape", FIELD_STRING, AT(memory_site, shape)},
    {"type", FIELD_STRING, AT(memory_site, type)},
    {"region", FIELD_STRING, AT(memory_site, region)},
    {"stack", FIELD_STRING, AT(memory_site, stack)},
    {0},
};

static const struct field block_fields[] = {
    {"pool", FIELD_REFERENCE, AT(export_memory, pool), .target = RECORD_POOL},
    {"address", FIELD_ADDRESS, AT(export_memory, block.address)},
    {"bytes", FIELD_INTEGER, AT(export_memory, block.bytes)},
    {"site", FIELD_REFERENCE, AT(export_memory, block.site), .target = RECORD_SITE},
    {0},
};

static const struct field segment_fields[] = {
    {"pool", FIELD_REFERENCE, AT(export_memory, pool), .target = RECORD_POOL},
    {"address", FIELD_ADDRESS, AT(export_memory, segment.address)},
    {"bytes", FIELD_INTEGER, AT(export_memory, segment.bytes)},
    {"in_use_bytes", FIELD_INTEGER, AT(export_memory, segment.in_use_bytes)},
    {"stream", FIELD_ADDRESS, AT(export_memory, segment.stream)},
    {"block_count", FIELD_SMALL, AT(export_memory, segment.block_count)},
    {"type", FIELD_STRING, AT(export_memory, segment.type)},
    {0},
};

static const struct field memory_event_fields[] = {
    {"pool", FIELD_REFERENCE, AT(export_memory, pool), .target = RECORD_POOL},
    {"time", FIELD_INTEGER, AT(export_memory, event.time)},
    {"action", FIELD_CHOICE, AT(export_memory, event.action), .choices = actions},
    {"address", FIELD_ADDRESS, AT(export_memory, event.address)},
    {"bytes", FIELD_INTEGER, AT(export_memory, event.bytes)},
    {"in_use_bytes", FIELD_INTEGER, AT(export_memory, event.in_use_bytes)},
    {"reserved_bytes", FIELD_INTEGER, AT(export_memory, event.reserved_bytes)},
    {"site", FIELD_REFERENCE, AT(export_memory, event.site), .target = RECORD_SITE},
    {"track", FIELD_REFERENCE, AT(export_memory, event.track), .target = RECORD_TRACK},
    {"has_state", FIELD_FLAG, AT(export_memory, has_state)},
    {"stack_bytes", FIELD_INTEGER, AT(export_memory, state.stack_bytes)},
    {"free_bytes", FIELD_INTEGER, AT(export_memory, state.free_bytes)},
    {"fragmentation", FIELD_REAL, AT(export_memory, state.fragmentation)},
    {0},
};

static const struct field slice_fields[] = {
    {"track", FIELD_REFERENCE, AT(export_slice, input.track), .target = RECORD_TRACK},
    {"kind", FIELD_CHOICE, AT(export_slice, input.kind), .choices = slice_kinds},
    {"detail", FIELD_REFERENCE, AT(export_slice, input.detail), .target = RECORD_DETAIL},
    {"repaired", FIELD_BIT, AT(export_slice, input.flags), SLICE_REPAIRED},
    {"no_duration", FIELD_BIT, AT(export_slice, input.flags), SLICE_NO_DURATION},
    {"derived", FIELD_BIT, AT(export_slice, input.flags), SLICE_DERIVED},
    {"bookkeeping", FIELD_BIT, AT(export_slice, input.flags), SLICE_BOOKKEEPING},
    {"uncounted", FIELD_BIT, AT(export_slice, input.flags), SLICE_UNCOUNTED},
    {"from_graph", FIELD_BIT, AT(export_slice, input.flags), SLICE_FROM_GRAPH},
    {"named_range", FIELD_BIT, AT(export_slice, input.flags), SLICE_NAMED_RANGE},
    {"launch", FIELD_INTEGER, AT(export_slice, launch)},
    {"owner", FIELD_INTEGER, AT(export_slice, owner)},
    {"total_ps", FIELD_INTEGER, AT(export_slice, total_ps)},
    {"self_ps", FIELD_INTEGER, AT(export_slice, self_ps)},
    {0},
};

static const struct field sample_fields[] = {
    {"counter", FIELD_REFERENCE, AT(export_sample, counter), .target = RECORD_COUNTER},
    {0},
};

static const struct field flow_fields[] = {
    {"from", FIELD_REFERENCE, AT(flow, from), .target = RECORD_SLICE},
    {"to", FIELD_REFERENCE, AT(flow, to), .target = RECORD_SLICE},
    {0},
};

static const struct field wait_fields[] = {
    {"call", FIELD_INTEGER, AT(export_wait, call)},
    {"record", FIELD_INTEGER, AT(export_wait, record)},
    {"stream", FIELD_INTEGER, AT(export_wait, stream)},
    {"awaited_stream", FIELD_INTEGER, AT(export_wait, awaited_stream)},
    {0},
};

const struct record_schema export_schemas[RECORD_TYPE_COUNT] = {
    [RECORD_FACTS] = {"kernavFacts", facts_fields},
    [RECORD_WARNING] = {"kernavWarnings", warning_fields},
    [RECORD_RANK] = {"kernavRanks", rank_fields},
    [RECORD_DEVICE] = {"kernavDevices", device_fields},
    [RECORD_GROUP] = {"kernavGroups", group_fields},
    [RECORD_TRACK] = {"kernavTracks", track_fields},
    [RECORD_COUNTER] = {"kernavCounters", counter_fields},
    [RECORD_MODULE] = {"kernavModules", module_fields},
    [RECORD_OP] = {"kernavOps", op_fields},
    [RECORD_DETAIL] = {"kernavDetails", detail_fields},
    [RECORD_TOTAL] = {"kernavTotals", total_fields},
    [RECORD_POOL] = {"kernavPools", pool_fields},
    [RECORD_SITE] = {"kernavSites", site_fields},
    [RECORD_BLOCK] = {"kernavBlocks", block_fields},
    [RECORD_SEGMENT] = {"kernavSegments", segment_fields},
    [RECORD_MEMORY_EVENT] = {"kernavMemoryEvents", memory_event_fields},
    [RECORD_SLICE] = {NULL, slice_fields},
    [RECORD_SAMPLE] = {NULL, sample_fields},
    [RECORD_FLOW] = {"kernavFlows", flow_fields},
    [RECORD_WAIT] = {"kernavWaits", wait_fields},
};
/* clang-format on */
