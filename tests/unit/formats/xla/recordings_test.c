/* The profiles in samples/xla, against what XLA itself said of their programs. */
#include "formats/open.h"
#include "hlo/hlo.h"
#include "store/slice.h"
#include "tests/support/harness.h"
#include "wire/json_document.h"

static const struct trace *open_sample(struct arena *arena, const char *name)
{
    return open_trace(arena, arena_format(arena, "samples/xla/%s", name), NULL);
}

static int64_t self_ps(const struct trace *trace)
{
    int64_t sum = 0;
    for (slice_id slice = 0; slice < trace->slice_count; slice++) {
        sum += slice_hlo_op(trace, slice) != NO_INDEX ? slice_op_self_ps(trace, slice) : 0;
    }
    return sum;
}

static const cJSON *read_listing(struct arena *arena, const char *path)
{
    const cJSON *listing = json_document_parse(arena, harness_read_file(arena, path));
    assert_true(cJSON_GetArraySize(listing) > 0);
    return listing;
}

static void totals_are_as_listed(struct arena *arena)
{
    for (const cJSON *file = read_listing(arena, "samples/xla/expected.json")->child; file; file = file->next) {
        const struct trace *trace = open_sample(arena, file->string);
        assert_string_equal(trace->facts.format, cJSON_GetObjectItem(file, "format")->valuestring);
        /* In these two, XLA handed some copies and products to its thread pool. */
        assert_int_equal(trace->warning_count,
                         strstr(file->string, "mlp_train-plain") || strstr(file->string, "collectives"));
        assert_int_equal(trace->recorded_step_count, cJSON_GetObjectItem(file, "step_count")->valueint);
        assert_int_equal(trace->hlo_op_count, cJSON_GetObjectItem(file, "hlo_op_count")->valueint);
        assert_int_equal(trace->kind_counts[KIND_HLO_OP], cJSON_GetObjectItem(file, "hlo_occurrences")->valueint);
        assert_int_equal(picoseconds_to_ns(self_ps(trace)), cJSON_GetObjectItem(file, "hlo_self_ns")->valueint);
    }
}

static void fusions_hold_the_listed_ops(struct arena *arena)
{
    for (const cJSON *file = read_listing(arena, "samples/xla/fusions.json")->child; file; file = file->next) {
        const struct hlo_module *module = hlo_parse(arena, open_sample(arena, file->string)->modules[0].proto);
        for (const cJSON *fusion = file->child; fusion; fusion = fusion->next) {
            const struct hlo_members members = hlo_fusion_members(arena, module, hlo_find(module, fusion->string));
            assert_int_equal(members.count, cJSON_GetArraySize(fusion));
            for (size_t i = 0; i < members.count; i++) {
                assert_string_equal(hlo_describe(arena, module, members.items[i]).opcode,
                                    cJSON_GetArrayItem(fusion, (int)i)->valuestring);
            }
        }
    }
}

static void static_peaks_are_heap_and_lasting_bytes(struct arena *arena)
{
    static const struct {
        const char *file;
        int64_t heap_bytes;
        int64_t peak_bytes;
    } cases[] = {
        {"softmax-unfused.xplane.pb", 4198400, 12587068},
        {"softmax-fused.xplane.pb", 135168, 8523832},
        {"mlp_train-plain.xplane.pb", 42401800, 44499028},
        {"mlp_train-checkpoint.xplane.pb", 5439496, 7536724},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const struct hlo_module *module = hlo_parse(arena, open_sample(arena, cases[i].file)->modules[0].proto);
        const struct hlo_memory_plan *plan = hlo_plan_memory(arena, module).items;
        assert_int_equal(plan->peak_bytes, cases[i].peak_bytes);
        assert_int_equal(plan->role_bytes[BUFFER_TEMPORARY], cases[i].heap_bytes);
    }
}

static void ops_are_described_from_their_module(struct arena *arena)
{
    const struct trace *trace = open_sample(arena, "matmul_chain-fused.xplane.pb");
    const struct hlo_op *first = &trace->hlo_ops[slice_hlo_op(trace, trace->kernels.items[0])];
    assert_string_equal(trace_text(trace, first->category), "dot");
    assert_string_equal(trace_text(trace, first->framework_op), "jit(matmul_chain)/first/dot_general:");
    assert_contains(trace_text(trace, first->source), "record.py:");
    assert_contains(trace_text(trace, first->text), " = f32[512,512]{1,0} dot(f32[512,512]{1,0} %a");
    assert_near(first->cost.flops, 2.0 * 512 * 512 * 512, 0);
    assert_near(first->cost.bytes, 3.0 * 512 * 512 * 4, 0);
    assert_true(first->cost.estimated && isnan(first->cost.hbm_bytes));
}

static void the_trace_json_gives_the_same_op_times(struct arena *arena)
{
    const struct trace *profile = open_sample(arena, "softmax-fused.xplane.pb");
    const struct trace *json = open_sample(arena, "softmax-fused.trace.json.gz");
    assert_int_equal(self_ps(json), self_ps(profile));
    assert_int_equal(json->facts.op_device_time_ps, profile->facts.op_device_time_ps);
}

struct attempt {
    struct arena *arena;
    struct bytes input;
    const struct trace *trace;
};

static void open_and_plan(void *context)
{
    struct attempt *attempt = context;
    attempt->trace = open_trace_bytes(attempt->arena, attempt->input, "changed", NULL);
    for (uint32_t i = 0; i < attempt->trace->module_count; i++) {
        const struct hlo_module *module = hlo_parse(attempt->arena, attempt->trace->modules[i].proto);
        if (module) {
            hlo_plan_memory(attempt->arena, module);
        }
    }
}

static void a_cut_profile_never_passes_for_whole(struct arena *arena)
{
    const struct bytes whole = harness_read_file(arena, "samples/xla/saxpy-fused.xplane.pb");
    size_t silent = 0;
    for (size_t size = 0; size < whole.size; size += 7) {
        struct attempt attempt = {arena_create(arena), {whole.data, size}};
        struct error error;
        if (job_run(NULL, open_and_plan, &attempt, &error)) {
            silent += attempt.trace->warning_count == 0;
        } else {
            assert_int_equal(error.code, ERROR_INPUT);
        }
        arena_destroy(attempt.arena);
    }
    /* Only a cut just after one of its three planes cannot be told. */
    assert_in_range(silent, 0, 3);
}

static void a_damaged_profile_opens_or_is_refused(struct arena *arena)
{
    const struct bytes whole = harness_read_file(arena, "samples/xla/cnn-fused.xplane.pb");
    uint64_t seed = 7;
    for (int round = 0; round < 200; round++) {
        struct attempt attempt = {arena_create(arena)};
        char *changed = arena_copy(attempt.arena, whole);
        for (int i = 0; i < 8; i++) {
            changed[harness_random(&seed, whole.size)] = (char)harness_random(&seed, 256);
        }
        attempt.input = (struct bytes){changed, whole.size};
        struct error error;
        assert_true(job_run(NULL, open_and_plan, &attempt, &error) || error.code == ERROR_INPUT ||
                    error.code == ERROR_LIMIT);
        arena_destroy(attempt.arena);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(totals_are_as_listed),
        TEST(fusions_hold_the_listed_ops),
        TEST(static_peaks_are_heap_and_lasting_bytes),
        TEST(ops_are_described_from_their_module),
        TEST(the_trace_json_gives_the_same_op_times),
        TEST(a_cut_profile_never_passes_for_whole),
        TEST(a_damaged_profile_opens_or_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
