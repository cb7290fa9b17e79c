#include "measure/waits.h"
#include "tests/support/exercise.h"
#include "tests/support/simulation.h"
#include "tests/support/sketch.h"

#define US(count) MICROSECONDS(count)

static slice_id call(struct sketch *sketch, const char *name, int64_t start_us, int64_t us)
{
    return sketch_host(sketch, KIND_RUNTIME_CALL, name, US(start_us), US(us));
}

static void kernel(struct sketch *sketch, uint64_t stream, const char *name, int64_t launch_us, int64_t start_us,
                   int64_t us)
{
    sketch->stream = stream;
    const slice_id work = sketch_device(sketch, KIND_KERNEL, name, US(start_us), US(us));
    sketch_link(sketch, call(sketch, "cudaLaunchKernel", launch_us, 4), work);
}

static struct wait wait_of(const struct trace *trace, const char *name)
{
    return waits_of(measure_waits(trace), sketch_find(trace, name));
}

static void assert_waited(const struct trace *trace, const char *name, enum wait_kind kind, const char *awaited,
                          bool recorded)
{
    const struct wait wait = wait_of(trace, name);
    assert_int_equal(wait.kind, kind);
    assert_string_equal(trace_text(trace, slice_name(trace, wait.slice)), awaited);
    assert_int_equal(wait.recorded, recorded);
}

static void work_waits_for_the_condition_that_is_met_last(struct arena *arena)
{
    struct sketch sketch = sketch_start(arena);
    kernel(&sketch, 7, "first", 0, 8, 500);
    kernel(&sketch, 7, "queued", 10, 509, 500);
    kernel(&sketch, 9, "behind", 20, 1020, 100);
    kernel(&sketch, 11, "late", 30, 5000, 100);
    kernel(&sketch, 11, "overlapping", 40, 5090, 100);
    const struct trace *trace = sketch_finish(&sketch);
    assert_waited(trace, "first", WAIT_LAUNCH, "cudaLaunchKernel", true);
    assert_waited(trace, "queued", WAIT_STREAM, "first", true);
    assert_waited(trace, "behind", WAIT_EVENT, "queued", false);
    assert_waited(trace, "overlapping", WAIT_STREAM, "late", true);
    assert_int_equal(wait_of(trace, "queued").met_ns, US(508));
    assert_int_equal(wait_of(trace, "behind").unexplained_ns, 0);
    assert_waited(trace, "late", WAIT_LAUNCH, "cudaLaunchKernel", true);
    assert_int_equal(wait_of(trace, "late").unexplained_ns, US(5000 - 34 - 4));
    assert_int_equal(wait_of(trace, "cudaLaunchKernel").kind, WAIT_NONE);
}

static void a_call_waited_only_if_its_work_ends_inside_it(struct arena *arena)
{
    struct sketch sketch = sketch_start(arena);
    kernel(&sketch, 7, "long", 0, 8, 900);
    call(&sketch, "hipStreamSynchronize", 10, 903);
    sketch_host(&sketch, KIND_RUNTIME_CALL, "hsa_signal_wait_scacquire", US(12), US(899));
    call(&sketch, "cudaDeviceSynchronize", 1000, 3);
    kernel(&sketch, 7, "before the copy", 2000, 2008, 700);
    sketch.detail = (struct detail){.known = DETAIL_PAGEABLE};
    const slice_id copy = sketch_device(&sketch, KIND_COPY, "copy", US(2710), US(50));
    sketch_link(&sketch, call(&sketch, "cudaMemcpyAsync", 2010, 760), copy);
    kernel(&sketch, 7, "unrelated", 3000, 3008, 100);
    call(&sketch, "cudaEventQuery", 3010, 100);
    const struct trace *trace = sketch_finish(&sketch);
    assert_waited(trace, "hipStreamSynchronize", WAIT_SYNC, "long", false);
    assert_waited(trace, "cudaMemcpyAsync", WAIT_SYNC, "copy", false);
    assert_waited(trace, "copy", WAIT_STREAM, "before the copy", true);
    assert_int_equal(wait_of(trace, "hsa_signal_wait_scacquire").kind, WAIT_NONE);
    assert_int_equal(wait_of(trace, "cudaDeviceSynchronize").kind, WAIT_NONE);
    assert_int_equal(wait_of(trace, "cudaEventQuery").kind, WAIT_NONE);

    const slice_id query = sketch_find(trace, "cudaEventQuery");
    const struct host_block block = waits_last_block(measure_waits(trace), query, (struct time_range){0, US(1500)});
    assert_int_equal(block.slice, sketch_find(trace, "hipStreamSynchronize"));
    assert_int_equal(block.wait.slice, sketch_find(trace, "long"));
    assert_int_equal(waits_last_block(measure_waits(trace), query, (struct time_range){US(950), US(1500)}).slice,
                     NO_INDEX);
}

static const struct trace *callback_trace(struct arena *arena, bool queues_callback, int64_t waking_us)
{
    struct sketch sketch = sketch_start(arena);
    kernel(&sketch, 7, "product", 0, 8, 2000);
    call(&sketch, queues_callback ? "cuLaunchHostFunc" : "cuCtxSetCurrent", 10, 3);
    sketch_host(&sketch, KIND_ANNOTATION, "result", US(20), US(1990 + waking_us));
    sketch_host(&sketch, KIND_OTHER, "futex", US(25), US(1983 + waking_us));
    return sketch_finish(&sketch);
}

static void a_thread_that_wakes_just_after_its_callback_was_waiting(struct arena *arena)
{
    assert_waited(callback_trace(arena, true, 300), "result", WAIT_SYNC, "product", false);
    assert_int_equal(wait_of(callback_trace(arena, true, 5000), "result").kind, WAIT_NONE);
    assert_int_equal(wait_of(callback_trace(arena, false, 300), "result").kind, WAIT_NONE);
}

static const struct trace *queue_trace(struct arena *arena, int64_t depth)
{
    struct sketch sketch = sketch_start(arena);
    kernel(&sketch, 7, "oldest", 0, 8, 10 * depth + 192);
    for (int64_t index = 1; index < depth; index++) {
        kernel(&sketch, 7, "filler", 10 * index, 10 * depth + 201 + 100 * (index - 1), 99);
    }
    const slice_id work = sketch_device(&sketch, KIND_KERNEL, "newest", US(110 * depth + 101), US(99));
    sketch_link(&sketch, call(&sketch, "cudaLaunchKernel", 10 * depth, 205), work);
    return sketch_finish(&sketch);
}

static void a_slow_launch_is_blamed_on_the_queue_only_when_that_is_deep(struct arena *arena)
{
    for (int64_t depth = 10; depth <= 1000; depth *= 100) {
        const struct trace *trace = queue_trace(arena, depth);
        const struct wait wait = waits_of(measure_waits(trace), slice_launch(trace, sketch_find(trace, "newest")));
        assert_int_equal(wait.kind, depth == 1000 ? WAIT_QUEUE : WAIT_NONE);
        assert_int_equal(wait.slice, depth == 1000 ? sketch_find(trace, "oldest") : NO_INDEX);
    }
}

static void a_collective_waits_for_the_device_that_comes_last(struct arena *arena)
{
    struct sketch sketch = sketch_start(arena);
    kernel(&sketch, 7, SIMULATED_ALL_REDUCE, 0, 8, 1000);
    sketch.device = 1;
    kernel(&sketch, 7, "slow", 10, 18, 800);
    kernel(&sketch, 7, SIMULATED_ALL_REDUCE, 20, 819, 189);
    const struct trace *trace = sketch_finish(&sketch);
    const struct waits *waits = measure_waits(trace);
    const slice_id early = trace->devices[0].work.items[0];
    const slice_id late = trace->devices[1].work.items[1];
    assert_int_equal(waits_of(waits, early).kind, WAIT_COLLECTIVE);
    assert_int_equal(waits_of(waits, early).slice, late);
    assert_int_equal(waits_of(waits, early).met_ns, US(819));
    assert_int_equal(waits_before_start(waits, early).kind, WAIT_LAUNCH);
    assert_int_equal(waits_of(waits, late).slice, sketch_find(trace, "slow"));
}

/* Stream 9 waits for stream 8, which runs nothing but waits for stream 7. A decoy ends closer to the start. */
static struct trace *open_recorded(struct arena *arena, int rank)
{
    static const struct {
        const char *call;
        int start, duration;
        const char *category, *name;
        int stream, work_start, work_duration, awaited_stream, record;
    } events[] = {
        {"cudaLaunchKernel", 0, 4, "kernel", "awaited", 7, 8, 500},
        {"cudaEventRecord", 10, 1},
        {"cudaLaunchKernel", 15, 4, "kernel", "after the record", 7, 509, 900},
        {"cudaStreamWaitEvent", 20, 1, "cuda_sync", "Stream Wait Event", 8, 20, 1, 7, 2},
        {"cudaEventRecord", 30, 1},
        {"cudaStreamWaitEvent", 40, 1, "cuda_sync", "Stream Wait Event", 9, 40, 1, 8, 5},
        {"cudaLaunchKernel", 50, 4, "kernel", "decoy", 11, 58, 453},
        {"cudaLaunchKernel", 60, 4, "kernel", "waiter", 9, 512, 100},
        {"cudaLaunchKernel", 70, 4, "kernel", "second decoy", 11, 512, 102},
        {"cudaStreamSynchronize", 80, 536, "cuda_sync", "Stream Sync", 9, 80, 536, -1, -1},
    };
    struct buffer json = {.arena = arena};
    buffer_format(&json, "{\"distributedInfo\":{\"rank\":%d,\"world_size\":2},\"traceEvents\":[", rank);
    for (int index = 0; index < (int)COUNT_OF(events); index++) {
        buffer_format(&json,
                      "{\"ph\":\"X\",\"cat\":\"cuda_runtime\",\"name\":\"%s\",\"pid\":9,\"tid\":9,\"ts\":%d,"
                      "\"dur\":%d,\"args\":{\"correlation\":%d}},",
                      events[index].call, events[index].start, events[index].duration, index + 1);
        if (events[index].name) {
            buffer_format(
                &json,
                "{\"ph\":\"X\",\"cat\":\"%s\",\"name\":\"%s\",\"pid\":0,\"tid\":%d,\"ts\":%d,\"dur\":%d,\"args\":{"
                "\"device\":0,\"stream\":%d,\"correlation\":%d,\"wait_on_stream\":%d,"
                "\"wait_on_cuda_event_record_corr_id\":%d}},",
                events[index].category, events[index].name, events[index].stream, events[index].work_start,
                events[index].work_duration, events[index].stream, index + 1, events[index].awaited_stream,
                events[index].record);
        }
    }
    json.size--;
    buffer_append_text(&json, "]}");
    return reports_open(arena, harness_write_file(arena, harness_directory(arena), "trace.json", buffer_bytes(&json)));
}

static void assert_recorded_waits(const struct trace *trace)
{
    assert_int_equal(trace->wait_count, 3 * trace->rank_count);
    size_t seen = 0;
    for (slice_id slice = 0; slice < trace->slice_count; slice++) {
        const char *name = trace_text(trace, slice_name(trace, slice));
        const bool is_work = strcmp(name, "waiter") == 0;
        if (is_work || strcmp(name, "cudaStreamSynchronize") == 0) {
            const struct wait wait = waits_of(measure_waits(trace), slice);
            assert_int_equal(wait.kind, is_work ? WAIT_EVENT : WAIT_SYNC);
            assert_true(wait.recorded);
            assert_string_equal(trace_text(trace, slice_name(trace, wait.slice)), is_work ? "awaited" : "waiter");
            assert_int_equal(slice_rank(trace, wait.slice), slice_rank(trace, slice));
            seen++;
        }
    }
    assert_int_equal(seen, 2 * trace->rank_count);
}

static void recorded_waits_hold_through_a_merge_and_an_export(struct arena *arena)
{
    struct trace *parts[] = {open_recorded(arena, 0), open_recorded(arena, 1)};
    assert_recorded_waits(parts[0]);
    const struct trace *job = simulation_join(arena, parts, COUNT_OF(parts));
    assert_recorded_waits(job);
    const struct bytes exported = exercise_write_trace(arena, scope_create(arena, job, NULL, RANGE_ALL));
    assert_recorded_waits(
        reports_open(arena, harness_write_file(arena, harness_directory(arena), "job.json", exported)));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(work_waits_for_the_condition_that_is_met_last),
        TEST(a_call_waited_only_if_its_work_ends_inside_it),
        TEST(a_thread_that_wakes_just_after_its_callback_was_waiting),
        TEST(a_slow_launch_is_blamed_on_the_queue_only_when_that_is_deep),
        TEST(a_collective_waits_for_the_device_that_comes_last),
        TEST(recorded_waits_hold_through_a_merge_and_an_export),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
