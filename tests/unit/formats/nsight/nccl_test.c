/* A synthetic export in which NCCL's ranges have their payloads, as `nsys export --include-blobs=true` writes them. */
#include "base/vector.h"
#include "measure/collective_label.h"
#include "tests/support/harness.h"
#include "tests/support/inspect.h"

#define PROCESS "83886080"
#define THREAD "83886086"
#define COMMUNICATOR "\"NCCL communicator ID\":12715772615376301750"

/* Calls lie 100 ns apart, the latest first in the table. One with a ! after its name launches a kernel. */
static const struct trace *open_calls(struct arena *arena, const char *const *calls, size_t count)
{
    struct buffer text = {.arena = arena};
    buffer_append_text(
        &text,
        "CREATE TABLE StringIds (id INTEGER PRIMARY KEY, value);"
        "INSERT INTO StringIds VALUES (0, 'ncclDevKernel_Generic'), (1, 'cuLaunchKernel');"
        "CREATE TABLE NVTX_EVENTS (start, \"end\", eventType, text, globalTid, jsonText);"
        "CREATE TABLE CUPTI_ACTIVITY_KIND_RUNTIME (start, \"end\", eventClass, globalTid, correlationId, nameId);"
        "CREATE TABLE CUPTI_ACTIVITY_KIND_KERNEL (start, \"end\", deviceId, streamId, correlationId, globalPid,"
        " demangledName);");
    for (size_t i = count; i-- > 0;) {
        const size_t at = 100 * (i + 1);
        const size_t size = strcspn(calls[i], "!{");
        buffer_format(&text, "INSERT INTO NVTX_EVENTS VALUES (%zu, %zu, 59, '%.*s', " THREAD ", '%s');", at, at + 50,
                      (int)size, calls[i], calls[i] + size + (calls[i][size] == '!'));
        if (calls[i][size] == '!') {
            buffer_format(&text,
                          "INSERT INTO CUPTI_ACTIVITY_KIND_RUNTIME VALUES (%zu, %zu, 0, " THREAD ", %zu, 1);"
                          "INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL VALUES (%zu, %zu, 0, 7, %zu, " PROCESS ", 0);",
                          at + 10, at + 20, at, at + 30, at + 90, at);
        }
    }
    return inspect_bytes(arena, inspect_database(arena, buffer_text(&text)));
}

static void a_kernel_gets_the_payload_of_its_call(struct arena *arena)
{
    static const char *const calls[] = {
        "ncclCommInitRank{" COMMUNICATOR ",\"No. of ranks\":4}",
        "ncclAllGather!{" COMMUNICATOR ",\"Message size [bytes]\":1024}",
        "ncclAllReduce!",
        "ncclAllReduce!{\"NCCL communicator ID\":",
    };
    const struct trace *trace = open_calls(arena, calls, COUNT_OF(calls));
    const struct collective_label label = collective_label_of(trace, trace->kernels.items[0]);
    assert_string_equal(label.operation, "AllGather");
    assert_string_equal(trace_text(trace, label.group), "12715772615376301750");
    assert_true(label.has_unique_group);
    assert_int_equal(label.group_size, 4);
    assert_int_equal(label.bytes, 4096);
    for (size_t i = 1; i <= 2; i++) {
        const struct collective_label bare = collective_label_of(trace, trace->kernels.items[i]);
        assert_string_equal(bare.operation, "AllReduce");
        assert_false(bare.has_unique_group);
        assert_int_equal(bare.bytes, UNKNOWN);
    }
}

#define SEND "ncclSend{" COMMUNICATOR ",\"Peer rank\":1}"
#define RECEIVE "ncclRecv{" COMMUNICATOR ",\"Peer rank\":1}"
#define START "ncclGroupStart"

static void grouped_calls_label_the_kernel_that_their_end_launches(struct arena *arena)
{
    static const char *const calls[] = {
        START, START, RECEIVE, "ncclGroupEnd", "ncclGroupEnd!", START, SEND,    RECEIVE,         "ncclGroupEnd!",
        START, SEND,  RECEIVE, SEND,           RECEIVE,         SEND,  RECEIVE, "ncclGroupEnd!",
    };
    static const char *const operations[] = {"Recv", "SendRecv", "AllToAll"};
    const struct trace *trace = open_calls(arena, calls, COUNT_OF(calls));
    for (size_t i = 0; i < COUNT_OF(operations); i++) {
        const struct collective_label label = collective_label_of(trace, trace->kernels.items[i]);
        assert_string_equal(label.operation, operations[i]);
        assert_true(label.has_unique_group);
        assert_int_equal(label.peer, i == 0 ? 1 : UNKNOWN);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_kernel_gets_the_payload_of_its_call),
        TEST(grouped_calls_label_the_kernel_that_their_end_launches),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
