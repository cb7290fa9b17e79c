#include "formats/gpu/launch.h"

#include "base/tokens.h"
#include "wire/protobuf.h"

#include <inttypes.h>
#include <stdio.h>

static bool copy_sizes(const int64_t from[3], uint32_t to[3])
{
    if (from[0] <= 0 || !fits_u32(from[0])) {
        return false;
    }
    for (size_t axis = 0; axis < 3; axis++) {
        to[axis] = fits_u32(from[axis]) ? (uint32_t)from[axis] : 1;
    }
    return true;
}

void launch_parse_sizes(struct bytes text, int64_t sizes[3])
{
    text = bytes_before(bytes_after(text, 1), ")");
    for (size_t axis = 0; axis < 3; axis++) {
        if (!parse_i64(bytes_take_until(&text, ','), &sizes[axis])) {
            sizes[axis] = UNKNOWN;
        }
    }
}

void launch_count_blocks(struct launch *launch)
{
    for (size_t axis = 0; axis < 3; axis++) {
        const int64_t items = launch->grid[axis];
        const int64_t size = launch->block[axis];
        launch->grid[axis] = items > 0 && size > 0 ? (items - 1) / size + 1 : UNKNOWN;
    }
}

/* The last block may be partly filled. Without their size, their number is unknown. */
void launch_count_detail_blocks(struct detail *detail)
{
    const bool is_known = detail->known & DETAIL_GRID && detail->known & DETAIL_BLOCK;
    for (size_t axis = 0; axis < COUNT_OF(detail->grid); axis++) {
        detail->grid[axis] = is_known ? (detail->grid[axis] - 1) / detail->block[axis] + 1 : 0;
    }
    detail->known &= is_known ? UINT32_MAX : ~(uint32_t)DETAIL_GRID;
}

void launch_count_slice_blocks(struct builder *builder, slice_id slice)
{
    struct slice_input input = builder_slice(builder, slice);
    struct detail detail = *builder_get_detail(builder, input.detail);
    launch_count_detail_blocks(&detail);
    input.detail = builder_detail(builder, &detail);
    builder_update_slice(builder, slice, &input);
}

bool launch_call_counts_items(struct bytes call)
{
    return bytes_is_any(call, ANY_OF("hipExtModuleLaunchKernel", "hipHccModuleLaunchKernel"));
}

void launch_fill_detail(const struct launch *launch, struct detail *detail)
{
    detail->known |= copy_sizes(launch->grid, detail->grid) ? DETAIL_GRID : 0;
    detail->known |= copy_sizes(launch->block, detail->block) ? DETAIL_BLOCK : 0;
    if (fits_u32(launch->registers)) {
        detail->registers = (uint32_t)launch->registers;
        detail->known |= DETAIL_REGISTERS;
    }
    if (launch->shared_bytes >= 0) {
        detail->shared_bytes = launch->shared_bytes;
        detail->known |= DETAIL_SHARED_BYTES;
    }
}

static void visit_sizes(const struct args_visitor *visitor, struct bytes key, const int64_t given[3])
{
    uint32_t sizes[3];
    char text[sizeof("[4294967295, 4294967295, 4294967295]")];
    if (copy_sizes(given, sizes)) {
        snprintf(text, sizeof(text), "[%" PRIu32 ", %" PRIu32 ", %" PRIu32 "]", sizes[0], sizes[1], sizes[2]);
        visitor->visit(visitor->context, key, bytes_of(text));
    }
}

static void visit_amount(const struct args_visitor *visitor, struct bytes key, int64_t amount)
{
    char text[sizeof("9223372036854775807")];
    if (amount >= 0) {
        snprintf(text, sizeof(text), "%" PRId64, amount);
        visitor->visit(visitor->context, key, bytes_of(text));
    }
}

enum { LAUNCH_MEMBERS = sizeof(struct launch) / sizeof(int64_t) };

/* Each member is a varint of one more than it is, or 0 when it is negative and so unknown. */
void launch_append(struct buffer *raw, const struct launch *launch)
{
    int64_t members[LAUNCH_MEMBERS];
    memcpy(members, launch, sizeof(members));
    for (size_t i = 0; i < LAUNCH_MEMBERS; i++) {
        protobuf_append_varint(raw, members[i] < 0 ? 0 : (uint64_t)members[i] + 1);
    }
}

void launch_visit_stored(struct bytes *raw, const struct args_visitor *visitor)
{
    int64_t members[LAUNCH_MEMBERS];
    for (size_t i = 0; i < LAUNCH_MEMBERS; i++) {
        uint64_t stored = 0;
        protobuf_varint(raw, &stored);
        members[i] = stored == 0 ? UNKNOWN : (int64_t)(stored - 1);
    }
    struct launch launch;
    memcpy(&launch, members, sizeof(launch));
    visit_sizes(visitor, BYTES("grid"), launch.grid);
    visit_sizes(visitor, BYTES("block"), launch.block);
    visit_amount(visitor, BYTES("registers per thread"), launch.registers);
    visit_amount(visitor, BYTES("shared memory"), launch.shared_bytes);
}

/* Also keeps a damaged value within what a float or an integer holds. */
static bool is_plausible(double value)
{
    return value >= 0 && value < 1e18;
}

void measurements_fill_detail(const struct measurements *measurements, struct detail *detail)
{
    if (is_plausible(measurements->occupancy_percent)) {
        detail->occupancy_percent = (float)measurements->occupancy_percent;
        detail->known |= DETAIL_OCCUPANCY;
    }
    if (is_plausible(measurements->compute_percent)) {
        detail->compute_percent = (float)measurements->compute_percent;
        detail->known |= DETAIL_COMPUTE_PERCENT;
    }
    if (is_plausible(measurements->memory_percent)) {
        detail->memory_percent = (float)measurements->memory_percent;
        detail->known |= DETAIL_MEMORY_PERCENT;
    }
    if (is_plausible(measurements->flops)) {
        detail->flops = measurements->flops;
        detail->known |= DETAIL_FLOPS;
    }
    if (is_plausible(measurements->peak_gflops) && measurements->peak_gflops > 0 && measurements->flops > 0) {
        detail->peak_gflops = (float)measurements->peak_gflops;
        detail->known |= DETAIL_PEAK_GFLOPS;
    }
    if (is_plausible(measurements->bytes)) {
        detail->bytes = round_to_i64(measurements->bytes);
        detail->known |= DETAIL_BYTES;
    }
}

void launch_add_known_metric(struct builder *builder, slice_id slice, const char *name, double value)
{
    if (isfinite(value)) {
        builder_add_metric(builder, slice, builder_string(builder, bytes_of(name)), value);
    }
}
