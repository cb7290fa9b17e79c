/* Matrix products whose shapes leave much of their tiles empty. */
#include "analysis/findings/check_context.h"
#include "base/job.h"
#include "measure/op_estimates.h"

enum { GPU_TILE = 64, LEAST_WASTE_PERCENT = 20, DIMENSION_LIMIT = 16 };

struct padding {
    int64_t rows;
    int64_t columns;
    int64_t tile_rows;
    int64_t tile_columns;
};

struct integers {
    int64_t items[DIMENSION_LIMIT];
    size_t count;
};

/* The small whole numbers, with commas between, that follow the first `opening`. */
static struct integers integers_after(const char *text, const char *opening)
{
    struct integers list = {0};
    const char *at = strstr(text, opening);
    for (at = at ? at + strlen(opening) : ""; list.count < DIMENSION_LIMIT; at++) {
        const struct bytes digits = {at, strspn(at, "0123456789")};
        if (!parse_i64(digits, &list.items[list.count]) || list.items[list.count] > INT32_MAX) {
            break;
        }
        list.count++;
        at += digits.size;
        if (*at != ',') {
            break;
        }
    }
    return list;
}

/* A TPU layout states its tile: "bf16[8,130]{1,0:T(8,128)}" lists the dimensions from minor to major. */
static bool padding_of_layout(const char *shape, struct padding *padding)
{
    const struct integers sizes = integers_after(shape, "[");
    const struct integers order = integers_after(shape, "{");
    const struct integers tile = integers_after(shape, ":T(");
    if (shape[0] == '(' || order.count < 2 || tile.count != 2 || order.items[0] >= (int64_t)sizes.count ||
        order.items[1] >= (int64_t)sizes.count) {
        return false;
    }
    *padding = (struct padding){sizes.items[order.items[1]], sizes.items[order.items[0]], tile.items[0], tile.items[1]};
    return true;
}

static bool padding_of(const struct trace *trace, const struct workload *workload, struct padding *padding)
{
    if (workload->hlo_op && padding_of_layout(trace_text(trace, workload->hlo_op->shape), padding)) {
        return true;
    }
    struct gemm_shape shape;
    if (trace->basis != BASIS_GPU_KERNELS || workload->op == NO_INDEX || !op_gemm_shape(trace, workload->op, &shape)) {
        return false;
    }
    *padding = (struct padding){shape.m, shape.n, GPU_TILE, GPU_TILE};
    return true;
}

/* A side under one tile is a small problem, not a badly chosen size, and runs on narrower kernels. */
static double filled_fraction(int64_t size, int64_t tile)
{
    return tile <= 0 || size <= tile ? 1 : (double)size / (ceil((double)size / (double)tile) * (double)tile);
}

static double wasted_fraction(const struct padding *padding)
{
    return 1 - filled_fraction(padding->rows, padding->tile_rows) *
                   filled_fraction(padding->columns, padding->tile_columns);
}

void check_padding(struct check_context *check)
{
    struct suspects padded = suspects_create(check);
    struct padding worst = {0};
    for (size_t index = 0; index < check->workloads.count; index++) {
        job_check_every(index);
        const struct workload *workload = &check->workloads.items[index];
        struct padding padding;
        if (workload_is_matrix_product(workload) && padding_of(check->trace, workload, &padding) &&
            100 * wasted_fraction(&padding) >= LEAST_WASTE_PERCENT) {
            suspects_add(&padded, workload, wasted_fraction(&padding));
            worst = padded.worst == workload ? padding : worst;
        }
    }
    if (!finding_matters(check, padded.impact_ns)) {
        return;
    }
    finding_report(
        check,
        &(struct finding){
            .code = "tile_padding",
            .title = "GEMM shapes waste their last tiles on padding",
            .evidence = arena_format(
                check->arena, "%s in such GEMMs; a %s×%s result in tiles of %s×%s is %s padding.",
                format_duration(padded.time_ns).text, format_integer(worst.rows, UNIT_ID).text,
                format_integer(worst.columns, UNIT_ID).text, format_integer(worst.tile_rows, UNIT_ID).text,
                format_integer(worst.tile_columns, UNIT_ID).text, format_percent(100 * wasted_fraction(&worst)).text),
            .advice = "Choose batch, sequence and hidden sizes that are multiples of the tile.",
            .impact_ns = padded.impact_ns,
            .remedy = suspects_remedy(check, &padded),
            .estimate = true,
            .place = workload_place(check->trace, padded.worst),
        });
}
