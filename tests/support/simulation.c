#include "tests/support/simulation.h"

#include "measure/clocks.h"

struct simulation *simulation_start(struct arena *arena, enum device_kind kind)
{
    struct simulation *simulation = ARENA_NEW(arena, struct simulation);
    struct builder *builder = builder_create(arena, NULL);
    *simulation = (struct simulation){.arena = arena, .builder = builder, .device = builder_device(builder, kind, 0)};
    builder_facts(builder)->format = "synthetic";
    simulation->thread = builder_track(builder, builder_process_group(builder, 1), 1);
    for (uint32_t stream = 0; stream < SIMULATED_STREAMS; stream++) {
        simulation->streams[stream] = builder_track(builder, builder_device_group(builder, simulation->device), stream);
    }
    return simulation;
}

struct trace *simulation_finish(struct simulation *simulation)
{
    return builder_finish(simulation->builder, "synthetic");
}

struct trace *simulation_join(struct arena *arena, struct trace **parts, size_t count)
{
    trace_merge_order(arena, parts, count);
    return trace_merge(arena, parts, count, clocks_fit(arena, (const struct trace *const *)parts, count), "job", NULL);
}

string_id simulation_string(struct simulation *simulation, const char *text)
{
    return builder_string(simulation->builder, bytes_of(text));
}

slice_id simulation_begin(struct simulation *simulation, enum slice_kind kind, const char *name, struct detail detail)
{
    return builder_add_slice(simulation->builder, &(struct slice_input){
                                                      .track = simulation->thread,
                                                      .name = simulation_string(simulation, name),
                                                      .start = simulation->host_now,
                                                      .duration = UNKNOWN,
                                                      .kind = kind,
                                                      .detail = builder_detail(simulation->builder, &detail),
                                                  });
}

slice_id simulation_begin_step(struct simulation *simulation)
{
    const int64_t number = simulation->step_count++;
    const char *name = arena_format(simulation->arena, "ProfilerStep#%d", (int)number);
    return simulation_begin(simulation, KIND_STEP, name, (struct detail){.known = DETAIL_STEP, .step = number});
}

void simulation_end(struct simulation *simulation, slice_id slice)
{
    builder_end_slice(simulation->builder, slice, simulation->host_now);
}

static slice_id add_call(struct simulation *simulation, enum slice_kind kind, const char *name, int64_t ns)
{
    const slice_id slice = simulation_begin(simulation, kind, name, (struct detail){0});
    simulation->host_now += ns;
    simulation_end(simulation, slice);
    return slice;
}

void simulation_host(struct simulation *simulation, const char *name, int64_t ns)
{
    add_call(simulation, KIND_FUNCTION, name, ns);
}

void simulation_call(struct simulation *simulation, const char *name, int64_t ns)
{
    add_call(simulation, KIND_RUNTIME_CALL, name, ns);
}

void simulation_synchronize(struct simulation *simulation)
{
    const int64_t drained = max_i64(simulation->stream_free[0], simulation->stream_free[1]);
    add_call(simulation, KIND_RUNTIME_CALL, "cudaDeviceSynchronize",
             max_i64(0, drained - simulation->host_now) + MICROSECONDS(1));
}

void simulation_queue(struct simulation *simulation, struct simulated_work work)
{
    struct builder *builder = simulation->builder;
    const uint64_t key = ++simulation->launch_count;
    if (!work.unlaunched) {
        const char *call = work.call ? work.call : work.kind == KIND_COPY ? "cudaMemcpyAsync" : "cudaLaunchKernel";
        const int64_t call_ns = work.launch_ns ? work.launch_ns : SIMULATED_LAUNCH_NS;
        builder_link_source(builder, LINK_LAUNCH, key, add_call(simulation, KIND_RUNTIME_CALL, call, call_ns));
    }
    const struct slice_input input = {
        .track = simulation->streams[work.stream],
        .name = simulation_string(simulation, work.name),
        .start = max_i64(simulation->host_now, simulation->stream_free[work.stream]),
        .duration = work.ns,
        .kind = work.kind == KIND_OTHER ? KIND_KERNEL : work.kind,
        .detail = builder_detail(builder, &work.detail),
    };
    const slice_id slice = work.unrecorded ? NO_INDEX : builder_add_slice(builder, &input);
    if (!work.unlaunched) {
        builder_link_target(builder, LINK_LAUNCH, key, slice);
    }
    simulation->stream_free[work.stream] = input.start + work.ns;
}

void simulation_launch(struct simulation *simulation, const char *kernel, int64_t ns)
{
    simulation_queue(simulation, (struct simulated_work){.name = kernel, .ns = ns});
}

struct hlo_op *simulation_run_op(struct simulation *simulation, const char *name, const char *category, int64_t ns)
{
    const uint32_t op =
        builder_hlo_op(simulation->builder, simulation_string(simulation, "1"), simulation_string(simulation, name));
    const string_id category_id = simulation_string(simulation, category);
    simulation_queue(simulation, (struct simulated_work){.name = name,
                                                         .ns = ns,
                                                         .kind = KIND_HLO_OP,
                                                         .detail = {.known = DETAIL_HLO_OP, .hlo_op = op},
                                                         .unlaunched = true});
    struct hlo_op *facts = builder_edit_hlo_op(simulation->builder, op);
    facts->category = category_id;
    return facts;
}

static bool knows_no_column(struct bytes name)
{
    (void)name;
    return false;
}

const struct report *simulation_report_in(struct arena *arena, const struct analysis *analysis,
                                          const struct trace *trace, const char *filter, struct time_range range)
{
    const struct scope *scope = scope_create(arena, trace, filter_parse(arena, filter, knows_no_column), range);
    return analysis->run(arena, scope, ARENA_NEW(arena, struct analysis_options));
}

const struct report *simulation_report(struct simulation *simulation, const struct analysis *analysis)
{
    return simulation_report_in(simulation->arena, analysis, simulation_finish(simulation), "", RANGE_ALL);
}

static int64_t integer_of(struct cell cell)
{
    assert_true(cell.type == CELL_INTEGER || cell.type == CELL_UNKNOWN);
    return cell.type == CELL_INTEGER ? cell.integer : UNKNOWN;
}

int64_t simulation_figure(const struct report *report, const char *id)
{
    return integer_of(report_find_scalar(report, id));
}

int64_t simulation_integer(const struct table *table, const char *id, size_t row)
{
    assert_true(row < table->row_count && table_find_column(table, bytes_of(id)) != NO_INDEX);
    return integer_of(reporting_cell(table, id, row));
}
