/* The kernels, copies and fills on a GPU's streams. */
#include "base/tokens.h"
#include "formats/common/operations.h"
#include "formats/xla/meaning/links.h"
#include "formats/xla/meaning/ops.h"

/* No GPU gives a thread more; some profilers write garbage here. */
enum { MOST_REGISTERS = 1024 };

struct word {
    struct bytes key;
    struct bytes value;
};

/* Details are "key:value" words with blanks between them. */
static bool next_word(struct bytes *text, struct word *word)
{
    if (text->size == 0) {
        return false;
    }
    word->value = bytes_take_until(text, ' ');
    word->key = bytes_take_until(&word->value, ':');
    return true;
}

static bool parse_count(struct bytes text, uint32_t *count)
{
    int64_t value = 0;
    if (!parse_i64(text, &value) || !fits_u32(value)) {
        return false;
    }
    *count = (uint32_t)value;
    return true;
}

static bool parse_extent(struct bytes text, uint32_t extent[3])
{
    uint32_t parsed[3];
    for (size_t axis = 0; axis < 3; axis++) {
        if (!parse_count(bytes_take_until(&text, ','), &parsed[axis])) {
            return false;
        }
    }
    memcpy(extent, parsed, sizeof(parsed));
    return true;
}

static bool names_shared_memory(struct bytes key)
{
    return bytes_is_any(key, ANY_OF("static_shared", "dynamic_shared", "shm", "group_mem"));
}

static void read_kernel_details(struct bytes text, struct detail *detail)
{
    bool garbage = false;
    struct word word;
    while (next_word(&text, &word)) {
        uint32_t count = 0;
        double percent = 0;
        if (bytes_is(word.key, "regs")) {
            garbage = !parse_count(word.value, &count) || count > MOST_REGISTERS;
            detail->registers = garbage ? 0 : count;
            detail->known |= detail->registers > 0 ? DETAIL_REGISTERS : 0;
        } else if (bytes_is(word.key, "grid") && parse_extent(word.value, detail->grid)) {
            detail->known |= DETAIL_GRID;
        } else if (bytes_is(word.key, "block") && parse_extent(word.value, detail->block)) {
            detail->known |= DETAIL_BLOCK;
        } else if (names_shared_memory(word.key) && parse_count(word.value, &count)) {
            detail->shared_bytes += count;
            detail->known |= DETAIL_SHARED_BYTES;
        } else if (bytes_is(word.key, "occ_pct") && parse_double(word.value, &percent) && percent > 0 &&
                   percent <= 100) {
            detail->occupancy_percent = (float)percent;
            detail->known |= DETAIL_OCCUPANCY;
        }
    }
    /* Registers and shared memory come from one record, which the profiler then left uninitialised. */
    if (garbage) {
        detail->shared_bytes = 0;
        detail->known &= ~(uint32_t)DETAIL_SHARED_BYTES;
    }
}

static void read_transfer_details(struct bytes text, struct detail *detail)
{
    struct word word;
    while (next_word(&text, &word)) {
        int64_t size = 0;
        if ((bytes_is(word.key, "size") || bytes_is(word.key, "num_bytes")) && parse_i64(word.value, &size) &&
            size > 0) {
            detail->bytes = size;
            detail->known |= DETAIL_BYTES;
        } else if (bytes_starts_with(word.key, "kind") && bytes_is(word.value, "pageable")) {
            detail->known |= DETAIL_PAGEABLE;
        } else if (bytes_starts_with(word.key, "kind") && bytes_is(word.value, "pinned")) {
            detail->known |= DETAIL_PINNED;
        }
    }
}

static enum slice_kind read_work(struct bytes name, const struct stats *stats, struct detail *detail)
{
    if (stats_has(stats, STAT_KERNEL_DETAILS)) {
        read_kernel_details(stats_text(stats, STAT_KERNEL_DETAILS), detail);
        return KIND_KERNEL;
    }
    if (stats_has(stats, STAT_MEMCPY_DETAILS) || bytes_starts_with(name, "Memcpy")) {
        read_transfer_details(stats_text(stats, STAT_MEMCPY_DETAILS), detail);
        detail->direction = operations_copy_direction(name);
        return KIND_COPY;
    }
    if (stats_has(stats, STAT_MEMSET_DETAILS) || bytes_starts_with(name, "Memset")) {
        read_transfer_details(stats_text(stats, STAT_MEMSET_DETAILS), detail);
        return KIND_FILL;
    }
    return KIND_KERNEL;
}

/* JAX writes a placeholder as `tf_op`, and the op as `name`. */
static struct bytes scope_of(const struct stats *stats)
{
    const struct bytes op = stats_text(stats, stats_has(stats, STAT_TF_OP) ? STAT_TF_OP : STAT_LEVEL_0);
    return op.size == 0 || bytes_starts_with(op, "XlaModule:") ? stats_text(stats, STAT_NAME) : op;
}

void xla_add_stream_event(struct xla_profile *profile, const struct xla_event *event)
{
    const struct stats *stats = event->stats;
    struct detail detail = {0};
    const enum slice_kind kind = read_work(builder_bytes(profile->builder, event->name), stats, &detail);
    const uint32_t op = xla_ops_find_stated(profile, stats);
    if (op != NO_INDEX) {
        detail.hlo_op = op;
        detail.known |= DETAIL_HLO_OP;
    } else {
        detail.scope = builder_string(profile->builder, scope_of(stats));
    }
    const uint32_t flags = stats_integer(stats, STAT_GRAPH_ID) > 0 ? SLICE_FROM_GRAPH : 0;
    const slice_id slice = xla_add_slice(profile, event, kind, flags, &detail);
    if (slice != NO_INDEX) {
        xla_ops_add_stream_work(profile, event, slice, op);
        xla_links_add_stream_work(profile, event, slice);
    }
}
