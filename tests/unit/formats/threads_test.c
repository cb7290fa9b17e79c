/* Whatever JSON holds, neither the number of threads nor the size of the chunks changes what is read from it. */
#include "tests/support/harness.h"

#include "base/parallel.h"
#include "formats/open.h"
#include "tests/support/chrome_text.h"
#include "tests/support/exercise.h"
#include "tests/support/packing.h"
#include "tests/support/reports.h"

#include <inttypes.h>
#include <stdlib.h>

enum { EVENTS = 250, USUAL_CHUNK_BYTES = 256 * 1024 };

#define PICK(seed, ...) \
    ((const char *const[]){__VA_ARGS__}[harness_random(seed, COUNT_OF(((const char *const[]){__VA_ARGS__})))])

/* Events of a few patterns, which differ from one another in one member at most. */
static void write_event(struct buffer *text, uint64_t *seed, uint64_t id)
{
    const char *start = PICK(seed, "'ph':'X','cat':'cpu_op','name':'aten::mm','pid':9,'tid':9",
                             "'ph': 'X', 'cat': 'cpu_op', 'name': 'aten::mm', 'pid': 9, 'tid': 10",
                             "'ph':'X','cat':'cuda_runtime','name':'cudaLaunchKernel','pid':9,'tid':9",
                             "'ph':'X','cat':'cuda_runtime','name':'hipGraphLaunch','pid':9,'tid':9",
                             "'ph':'X','cat':'cuda_runtime','name':'hipExtModuleLaunchKernel','pid':9,'tid':9",
                             "'ph':'X','cat':'kernel','name':'gemm<{lambda()#1}>','pid':0,'tid':7",
                             "'ph':'X','cat':'kernel','name':'add','pid':0,'tid':7",
                             "'ph':'X','cat':'kernel','name':'\\u0061dd','pid':0,'tid':7",
                             "'ph':'X','cat':'cuda_sync','name':'Stream Sync','pid':0,'tid':7",
                             "'ph':'X','cat':'python_function','name':'nn.Module: Net','pid':9,'tid':9",
                             "'ph':'i','cat':'cpu_instant_event','name':'[memory]','pid':9,'tid':9",
                             "'ph':'f','id':1,'cat':'ac2g','name':'ac2g','pid':0,'tid':7",
                             "'ph':'s','id':2,'cat':'x','name':'x','pid':0,'tid':7",
                             "'ph':'f','id':2,'cat':'x','name':'x','pid':9,'tid':9",
                             "'ph':'B','name':'open','pid':9,'tid':11", "'ph':'E','pid':9,'tid':11");
    const char *usual = "'grid':[64,1,1],'block':[32,1,1],'device':0,'Input Dims':[[2,3]]";
    const char *other = PICK(seed, "'grid':[64,1,1],'block':[32,1,1],'device':1,'Input Dims':[[2,3]]",
                             "'grid':[64,1,1],'block':[32,1,1],'device':0,'Input Dims':[[2,4]]",
                             "'grid':[64,1,1],'block':[32,1,1],'device':0,'Collective name':'allreduce'");
    const bool is_odd = harness_random(seed, 20) == 0;
    buffer_format(text,
                  "{%s,'ts':%" PRIu64 ",'dur':%s,'args':{'External id':%" PRIu64 ",'correlation':%" PRIu64
                  ",'Bytes':%" PRIu64 ",%s}}",
                  start, is_odd && id % 2 ? 0 : 4000000000 + id * 10, is_odd ? PICK(seed, "-1", "0", "1e15") : "4.5",
                  1000 + id / 8, id / 8, strstr(start, "[memory]") ? id : 1, harness_random(seed, 4) ? usual : other);
}

static const char *oddity(uint64_t *seed)
{
    return PICK(seed,
                "{'ph':'X','name':'}, "
                "{\\'ph\\':\\'X\\',\\'name\\':\\'inside\\',\\'ts\\':1,\\'dur\\':1}','ts':4000000000,'dur':1}",
                "{'ph':'X','name':'holder','ts':4000000000,'dur':1,'args':{'events':[\n"
                "{'ph':'X','cat':'kernel','name':'add','pid':0,'tid':7,'ts':4000000005,'dur':1},\n"
                "{'ph':'X','name':'nested','ts':4000000005,'dur':1}]}}",
                "{'ph':'X','name':'ends in {','ts':4000000000,'dur':1}",
                "{'ph':'X','name':'f('x')','ts':4000000000,'dur':1}", "{'ph':'X','args':{'a':[}",
                "{'ph':'X','name':'never closed", "7", "{}", "{'no':'phase'}");
}

static struct bytes write_trace(struct arena *arena, uint64_t *seed)
{
    struct buffer text = {.arena = arena};
    const bool is_array = harness_random(seed, 4) == 0;
    buffer_append_text(&text, is_array ? "[" : "{'deviceProperties':[{'id':0,'name':'H100'}],'traceEvents':[");
    for (uint64_t id = 0; id < EVENTS; id++) {
        if (harness_random(seed, 40) == 0) {
            buffer_append_text(&text, oddity(seed));
        } else {
            write_event(&text, seed, id);
        }
        buffer_append_text(&text, PICK(seed, ",", ",\n  "));
    }
    buffer_append_text(&text, is_array ? "]" : "],'other':[{'ph':'X','name':'beside','ts':4000000000,'dur':1}]}");
    const uint64_t harm = harness_random(seed, 4);
    if (harm == 0) {
        text.size = (size_t)harness_random(seed, text.size);
    }
    for (uint64_t i = 0; harm == 1 && i < 5; i++) {
        text.data[harness_random(seed, text.size)] = *PICK(seed, "'", "{", "}", "]", "\\", "\n");
    }
    return chrome_text(arena, buffer_text(&text));
}

struct trial {
    struct arena *arena;
    const char *path;
    struct open_options options;
    struct buffer result;
};

static void describe_trace(void *context)
{
    struct trial *trial = context;
    const struct trace *trace = open_trace(trial->arena, trial->path, &trial->options);
    for (uint32_t i = 0; i < trace->warning_count; i++) {
        buffer_format(&trial->result, "%s %" PRId64 "\n", trace->warnings[i].message, trace->warnings[i].count);
    }
    for (string_id id = 0; id < strings_count(trace->strings); id++) {
        buffer_format(&trial->result, "%s\n", strings_text(trace->strings, id));
    }
    const struct scope *scope = reports_scope(trial->arena, trace, &(struct question){0});
    buffer_append(&trial->result, exercise_write_trace(trial->arena, scope));
}

/* The trace with all that it holds, or why it is refused. */
static const char *outcome(struct trial trial, uint32_t threads, uint64_t chunk_bytes)
{
    struct error error;
    trial.result.arena = trial.arena;
    parallel_set_threads(threads);
    parallel_shrink_parts((uint32_t)(USUAL_CHUNK_BYTES / chunk_bytes));
    const bool opened = job_run(NULL, describe_trace, &trial, &error);
    parallel_shrink_parts(1);
    return opened ? buffer_text(&trial.result) : arena_copy(trial.arena, bytes_of(error.message));
}

static void chunks_and_threads_change_nothing(struct arena *arena)
{
    const char *directory = harness_directory(arena);
    const struct time_range range = {500000, 1500000};
    size_t with_kernels = 0;
    const uint64_t rounds = getenv("KERNAV_SOAK") ? 3000 : 40;
    for (uint64_t round = 1; round <= rounds; round++) {
        uint64_t seed = round;
        struct trial trial = {arena_create(arena), .options.load_range = round % 5 ? NULL : &range};
        const struct bytes text = write_trace(trial.arena, &seed);
        trial.path =
            harness_write_file(trial.arena, directory, "t", round % 3 ? text : packing_gzip(trial.arena, text));

        /* No event fits in so small a chunk, so the stream reads them all by itself. */
        const char *expected = outcome(trial, 1, 32);
        assert_string_equal(outcome(trial, 1, USUAL_CHUNK_BYTES), expected);
        assert_string_equal(outcome(trial, 1, 200 + harness_random(&seed, 2000)), expected);
        assert_string_equal(outcome(trial, 2 + (uint32_t)harness_random(&seed, 3), 200 + harness_random(&seed, 2000)),
                            expected);
        with_kernels += strstr(expected, "gemm") != NULL;
        arena_destroy(trial.arena);
    }
    assert_true(with_kernels > rounds / 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {TEST(chunks_and_threads_change_nothing)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
