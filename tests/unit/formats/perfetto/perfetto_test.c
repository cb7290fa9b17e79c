#include "tests/support/harness.h"

#include "base/vector.h"
#include "formats/open.h"
#include "tests/support/inspect.h"
#include "tests/support/listing.h"
#include "tests/support/packing.h"
#include "tests/support/proto_text.h"
#include "tests/support/sketch.h"

#define THREAD "1{ 10:1 60{ 1:5 4{ 1:41 2:42 5:'main' } } } "

static const struct trace *open_packets(struct arena *arena, const char *text)
{
    return inspect_bytes(arena, proto_from_text(arena, text));
}

static void reads_the_awkward_files(struct arena *arena)
{
    static const struct {
        const char *name;
        int64_t slices;
        size_t kernels;
        int64_t kernel_ns;
        bool warns;
    } files[] = {
        {"interned-names.pftrace", 4, 4, 6800, false},      {"incremental-clock.pftrace", 3, 3, 77000, false},
        {"compressed-packets.pftrace", 4, 4, 9800, false},  {"lost-state.pftrace", 2, 2, 4600, true},
        {"unmatched-ends.pftrace", 3, 0, 0, true},          {"truncated.pftrace", 2, 2, 4800, true},
        {"overlapping-kernels.pftrace", 6, 3, 7400, false}, {"render-stages.pftrace.gz", 8, 3, 9900, false},
        {"legacy-events.pftrace", 3, 0, 0, false},
    };
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        const struct trace *trace = open_trace(arena, arena_format(arena, "tests/data/amd/%s", files[i].name), NULL);
        int64_t kernel_ns = 0;
        for (slice_id slice = 0; slice < trace->slice_count; slice++) {
            kernel_ns += slice_kind(trace, slice) == KIND_KERNEL ? slice_duration(trace, slice) : 0;
        }
        assert_string_equal(trace->facts.format, "perfetto");
        assert_int_equal(inspect_tally(arena, trace)->slice_count, files[i].slices);
        assert_int_equal(trace->kind_counts[KIND_KERNEL], files[i].kernels);
        assert_int_equal(kernel_ns, files[i].kernel_ns);
        assert_int_equal(trace->warning_count > 0, files[i].warns);
    }
}

static void links_a_render_stage_to_its_launch(struct arena *arena)
{
    const struct trace *trace = open_trace(arena, "tests/data/amd/render-stages.pftrace.gz", NULL);
    const slice_id kernel = trace->kernels.items[0];
    assert_int_equal(slice_owner(trace, kernel), sketch_find(trace, "aten::mm"));
    assert_true(slice_detail(trace, kernel)->grid[0] == 256 && slice_detail(trace, kernel)->block[0] == 128);
    assert_int_equal(slice_detail(trace, sketch_find(trace, "Memcpy"))->bytes, 4096);
    assert_string_equal(listing_tracks(arena, trace), "GPU 0/[7] stream 7; GPU 1/[7] stream 7; process 41/main 41");
    assert_int_equal(trace->facts.clock_base_ns, 0);
}

static void understands_rocm_work(struct arena *arena)
{
    const struct trace *trace = open_packets(
        arena, THREAD
        "1{ 8:0 11{ 9:1 11:5 22:'rocm_hip_api' 23:'hipLaunchKernel' 36:77 } } 1{ 8:5 11{ 9:2 11:5 } } "
        "1{ 8:10 11{ 9:1 11:6 22:'rocm_kernel_dispatch' 23:'k' 36:77 4{ 10:'node_id' 3:4 } "
        "   4{ 10:'grid_size' 6:'(1032,520,1)' } 4{ 10:'workgroup_size' 6:'(8,8,1)' } } } 1{ 8:20 11{ 9:2 11:6 } } "
        "1{ 8:30 11{ 9:1 11:7 22:'memory_copy' 23:'MEMORY_COPY_DEVICE_TO_HOST' 4{ 10:'src_agent' 3:4 } "
        "   4{ 10:'dst_agent' 3:0 } 4{ 10:'copy_bytes' 3:64 } } } 1{ 8:40 11{ 9:2 11:7 } } "
        "1{ 8:50 11{ 9:1 11:8 22:'device_hip' 23:'FillBuffer' } } 1{ 8:60 11{ 9:2 11:8 } } "
        "1{ 60{ 1:6 2:'Queue 1' } } 1{ 60{ 1:7 2:'COPY' } } 1{ 60{ 1:8 2:'HIP Activity Device 9, Queue 0' } }");
    const slice_id kernel = sketch_find(trace, "k");
    assert_int_equal(slice_launch(trace, kernel), sketch_find(trace, "hipLaunchKernel"));
    assert_true(slice_detail(trace, kernel)->grid[0] == 129 && slice_detail(trace, kernel)->grid[1] == 65);
    assert_int_equal(slice_kind(trace, sketch_find(trace, "FillBuffer")), KIND_FILL);
    assert_string_equal(listing_tracks(arena, trace),
                        "GPU 4/Queue 1; GPU 4/COPY; GPU 9/HIP Activity Device 9, Queue 0; process 41/main 42");
}

static void links_by_correlation_to_an_op_in_a_marker(struct arena *arena)
{
    const struct trace *trace = open_packets(
        arena,
        THREAD "1{ 8:0 11{ 9:1 11:5 22:'marker_api' 23:'aten::mm, seq = 1, op_id = 2' } } "
               "1{ 8:1 11{ 9:1 11:5 22:'hip_api' 23:'hipLaunchKernel' 4{ 10:'corr_id' 3:8 } } } "
               "1{ 8:2 11{ 9:2 11:5 } } 1{ 8:3 11{ 9:2 11:5 } } "
               "1{ 8:4 11{ 9:1 11:6 22:'kernel_dispatch' 23:'k' 4{ 10:'corr_id' 3:8 } } } 1{ 8:5 11{ 9:2 11:6 } }");
    assert_int_equal(slice_owner(trace, sketch_find(trace, "k")), sketch_find(trace, "aten::mm"));
}

static void converts_by_the_snapshot_in_force_even_when_it_comes_later(struct arena *arena)
{
    const struct trace *trace = open_packets(arena, THREAD "1{ 8:1000 11{ 9:3 11:5 23:'boot' } } "
                                                           "1{ 8:15 58:3 11{ 9:3 11:5 23:'early' } } "
                                                           "1{ 8:120 58:3 11{ 9:3 11:5 23:'late' } } "
                                                           "1{ 6{ 1{ 1:3 2:100 } 1{ 1:6 2:2000 } } } "
                                                           "1{ 6{ 1{ 1:3 2:10 } 1{ 1:6 2:1000 } 1{ 1:1 2:71000 } } }");
    assert_string_equal(listing_slices(arena, trace), "boot 0+0; early 5+0; late 1020+0");
    assert_int_equal(trace->facts.clock_base_ns, 70000);
}

static void shows_annotations_of_every_type_but_no_secret(struct arena *arena)
{
    const struct trace *trace = open_packets(
        arena, THREAD "1{ 60{ 1:4 3{ 1:41 2:'/bin/train --token must-never-be-shown' 2:'must-never-be-shown' } } } "
                      "1{ 10:1 13:1 12{ 3{ 1:900 2:'interned' } 29{ 1:2 2:'text' } 4{ 1:1 2:'a.cc' 4:12 } } } "
                      "1{ 10:1 8:0 11{ 9:1 11:5 23:'a' 34:1 4{ 1:900 17:2 } 4{ 10:'flag' 2:1 } 4{ 10:'n' 4:-3 } "
                      "   4{ 10:'r' 5:0.5 } 4{ 10:'p' 7:255 } 4{ 10:'argv' 6:'must-never-be-shown' } "
                      "   4{ 10:'d' 11{ 10:'list' 12{ 4:1 } 12{ 6:'x' } } 11{ 10:'env' 6:'must-never-be-shown' } } "
                      "   4{ 10:'json' 9:'{\"env\": \"must-never-be-shown\"}' } "
                      "   4{ 10:'old' 8{ 1:1 2:'k' 3{ 5:7 } } } } } "
                      "1{ 10:1 8:9 11{ 9:2 11:5 4{ 10:'return' 4:0 } } }");
    assert_string_equal(inspect_args(arena, trace, 0),
                        "interned=text;flag=true;n=-3;r=0.5;p=0xff;"
                        "d={\"list\": [1, \"x\"]};json=(hidden: it holds an environment or a secret);"
                        "old={\"k\": 7};source=a.cc:12;return=0;");
    assert_string_equal(listing_tracks(arena, trace), "train 41/main 42");
}

static void lifts_pytorch_shapes(struct arena *arena)
{
    const struct trace *trace = open_packets(arena, THREAD "1{ 8:0 11{ 9:1 11:5 22:'cpu_op' 23:'aten::mm' "
                                                           "4{ 10:'Input Dims' 12{ 12{ 4:8 } 12{ 4:4 } } 12{ } } } } "
                                                           "1{ 8:9 11{ 9:2 11:5 } }");
    assert_string_equal(trace_text(trace, slice_detail(trace, 0)->shapes), "[[8,4],[]]");
}

static void reads_counters(struct arena *arena)
{
    const struct trace *trace = open_packets(
        arena, THREAD "1{ 60{ 1:8 2:'bytes' 8{ 3:3 4:1024 5:1 } } } 1{ 60{ 1:9 5:5 8{ 1:1 } } } "
                      "1{ 10:1 13:1 59{ 11{ 11:5 31:9 } } } "
                      "1{ 8:0 11{ 9:4 11:8 30:2 } } 1{ 8:5 11{ 9:4 11:8 30:-1 } } 1{ 10:1 8:6 11{ 9:3 23:'a' 12:33 } } "
                      "1{ 8:7 52{ 3:0 1{ 1{ 1:3 2:'clock' } } 2{ 1:3 3:1.5 } } }");
    assert_string_equal(listing_counters(arena, trace), "clock 7=1.5; CPU time of thread 42 6=33; bytes 0=2048 5=1024");
}

static void chains_flows_until_one_terminates(struct arena *arena)
{
    const struct trace *trace = open_packets(arena, THREAD "1{ 8:2 11{ 9:3 11:5 23:'b' 42:7 } } "
                                                           "1{ 8:0 11{ 9:3 11:5 23:'a' 36:7 } } "
                                                           "1{ 8:4 11{ 9:3 11:5 23:'c' 36:7 } }");
    assert_int_equal(trace->flow_count, 1);
    assert_int_equal(slice_flow_partner(trace, sketch_find(trace, "a")), sketch_find(trace, "b"));
}

static void reads_batches_and_skips_a_stray_zero(struct arena *arena)
{
    const struct bytes end = proto_from_text(arena, "1{ 8:9 11{ 9:2 11:5 } }");
    const struct bytes tags[] = {BYTES("\x92\x03"), BYTES("\x92\x03"), BYTES("\xaa\x08")};
    const struct bytes batches[] = {packing_zlib(arena, end), packing_gzip(arena, end), packing_zstd(arena, end)};
    for (size_t i = 0; i < 2 * COUNT_OF(batches); i++) {
        const size_t cut = i % 2;
        const struct bytes batch = {batches[i / 2].data, batches[i / 2].size - cut};
        struct buffer file = {.arena = arena};
        buffer_append(&file, proto_from_text(arena, THREAD "1{ 8:0 11{ 9:1 11:5 23:'a' } }"));
        buffer_append(&file, (struct bytes){(char[]){0, '\n', (char)(batch.size + 3)}, 3});
        buffer_append(&file, tags[i / 2]);
        buffer_append_char(&file, (char)batch.size);
        buffer_append(&file, batch);
        const struct trace *trace = inspect_bytes(arena, buffer_bytes(&file));
        if (cut) {
            assert_contains(listing_warnings(arena, trace), "damaged_batch");
        } else {
            assert_string_equal(listing_slices(arena, trace), "a 0+9");
        }
    }
}

static void survives_a_loop_of_parents_and_reports_losses(struct arena *arena)
{
    const struct trace *trace = open_packets(arena, "1{ 60{ 1:1 5:2 2:'loop' } } 1{ 60{ 1:2 5:1 } } "
                                                    "1{ 8:0 11{ 9:3 11:1 23:'a' } } 1{ 35{ 1{ 3:2 } } }");
    assert_string_equal(listing_tracks(arena, trace), "global/loop");
    assert_string_equal(listing_warnings(arena, trace), "profiler_buffer_full");
    assert_contains(inspect_bytes_refusal(arena, proto_from_text(arena, "1{ 10:1 1{ 1:0 } }")), "no track events");
}

static void pytorch_grids_count_blocks_whichever_call_launched_them(struct arena *arena)
{
    static const char *const calls[] = {"hipExtModuleLaunchKernel", "hipLaunchKernel"};
    for (size_t i = 0; i < COUNT_OF(calls); i++) {
        const struct trace *trace = open_packets(
            arena,
            arena_format(
                arena,
                THREAD
                "1{ 8:30 11{ 9:1 11:6 22:'kernel' 23:'k' 4{ 10:'correlation' 4:7 }"
                " 4{ 10:'grid' 6:'[512, 8, 1]' } 4{ 10:'block' 6:'[256, 1, 1]' } } } 1{ 8:40 11{ 9:2 11:6 } }"
                "1{ 8:10 11{ 9:1 11:5 22:'cuda_runtime' 23:'%s' 4{ 10:'correlation' 4:7 } } } 1{ 8:20 11{ 9:2 11:5 } }",
                calls[i]));
        const struct detail *detail = slice_detail(trace, trace->kernels.items[0]);
        assert_true(detail->grid[0] == (i == 0 ? 2 : 512) && detail->grid[1] == 8);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(reads_the_awkward_files),
        TEST(links_a_render_stage_to_its_launch),
        TEST(understands_rocm_work),
        TEST(links_by_correlation_to_an_op_in_a_marker),
        TEST(converts_by_the_snapshot_in_force_even_when_it_comes_later),
        TEST(shows_annotations_of_every_type_but_no_secret),
        TEST(lifts_pytorch_shapes),
        TEST(reads_counters),
        TEST(chains_flows_until_one_terminates),
        TEST(reads_batches_and_skips_a_stray_zero),
        TEST(survives_a_loop_of_parents_and_reports_losses),
        TEST(pytorch_grids_count_blocks_whichever_call_launched_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
