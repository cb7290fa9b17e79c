#include "formats/borrowing/captures.h"

#include "base/sort.h"
#include "names/calls.h"
#include "store/args.h"

struct capture_reader {
    struct arena *arena;
    const struct trace *trace;
    const struct donor *donor;
    struct args_reader *args;
    string_id kernel; /* of the call that is being read */
    graph_vector *graphs;
};

static void take_kernel_name(void *context, struct bytes key, struct bytes value)
{
    struct capture_reader *reader = context;
    if (bytes_is(key, "kernel") && value.size > 0) {
        reader->kernel = strings_find(reader->trace->strings, value);
    }
}

static bool makes_node(const struct trace *donor, slice_id call)
{
    const enum host_activity activity = slice_activity(donor, call);
    return activity == ACTIVITY_LAUNCH || activity == ACTIVITY_COPY;
}

/* A runtime call may make a driver call, and the two are one node. What another thread really ran meanwhile is none. */
static bool is_node(const struct trace *donor, slice_id call)
{
    const slice_id parent = slice_parent(donor, call);
    const bool is_inner =
        parent != NO_INDEX && slice_kind(donor, parent) == KIND_RUNTIME_CALL && makes_node(donor, parent);
    return makes_node(donor, call) && !is_inner &&
           slices_launched_by(donor, call, slice_subtree_end(donor, call)).count == 0;
}

static int64_t stated_size(const struct donor *donor, slice_id begin)
{
    const struct trace *trace = donor->trace;
    enum { MOST_ANCESTORS = 512 };
    slice_id around = begin;
    for (uint32_t depth = 0; around != NO_INDEX && depth < MOST_ANCESTORS; depth++) {
        const enum slice_kind kind = slice_kind(trace, around);
        const int64_t size = kind == KIND_ANNOTATION || kind == KIND_STEP
                                 ? names_graph_size_of_capture(trace_text(trace, slice_name(trace, around)))
                                 : UNKNOWN;
        if (size != UNKNOWN) {
            return size;
        }
        around = slice_parent(trace, around);
    }
    return donor->batch_size;
}

static void add_graph(struct capture_reader *reader, slice_id begin, struct slice_list calls)
{
    const struct trace *donor = reader->donor->trace;
    struct graph_node *nodes = ARENA_ARRAY(reader->arena, struct graph_node, calls.count);
    struct captured_graph graph = {reader->donor, donor->ranks[slice_rank(donor, begin)].number,
                                   slice_start(donor, begin), stated_size(reader->donor, begin), nodes};
    for (size_t i = 0; i < calls.count; i++) {
        job_check_every(i);
        const slice_id call = calls.items[i];
        if (is_node(donor, call)) {
            reader->kernel = 0;
            args_visit(reader->args, call, &(struct args_visitor){take_kernel_name, reader, strlen("kernel")});
            const slice_id op = replays_op_around(donor, call);
            nodes[graph.node_count++] = (struct graph_node){
                call, op != NO_INDEX && slice_start(donor, op) >= graph.since ? op : NO_INDEX, reader->kernel};
            graph.batch_size = graph.batch_size == UNKNOWN ? replays_product_rows(donor, call) : graph.batch_size;
        }
    }
    /* A piece without a product is of the size of the piece before it. */
    if (graph.batch_size == UNKNOWN && reader->graphs->count > 0 &&
        VECTOR_LAST(reader->graphs).donor == reader->donor) {
        graph.batch_size = VECTOR_LAST(reader->graphs).batch_size;
    }
    if (graph.node_count > 0) {
        VECTOR_PUSH(reader->arena, reader->graphs, graph);
    }
}

static int compare_calls(const void *a, const void *b, const void *context)
{
    const slice_id first = *(const slice_id *)a;
    const slice_id second = *(const slice_id *)b;
    const int order = COMPARE_VALUES(slice_rank(context, first), slice_rank(context, second));
    return order ? order : COMPARE_VALUES(slice_start(context, first), slice_start(context, second));
}

void captures_add(struct arena *arena, const struct trace *trace, const struct donor *donor, graph_vector *graphs)
{
    const struct trace *from = donor->trace;
    struct arena *scratch = arena_create(arena);
    struct capture_reader reader = {arena, trace, donor, args_reader_create(scratch, from), .graphs = graphs};
    /* Of all threads, as autograd's own thread makes the nodes of a backward pass. */
    index_vector calls = {0};
    for (slice_id slice = 0; slice < from->slice_count; slice++) {
        job_check_every(slice);
        if (slice_kind(from, slice) == KIND_RUNTIME_CALL) {
            VECTOR_PUSH(scratch, &calls, slice);
        }
    }
    sort_items(scratch, calls.items, calls.count, sizeof(slice_id), compare_calls, from);
    size_t begin = SIZE_MAX;
    for (size_t i = 0; i < calls.count; i++) {
        job_check_every(i);
        const enum capture_edge edge = names_capture_edge(trace_text(from, slice_name(from, calls.items[i])));
        if (edge == CAPTURE_ENDED && begin != SIZE_MAX &&
            slice_rank(from, calls.items[begin]) == slice_rank(from, calls.items[i])) {
            add_graph(&reader, calls.items[begin], (struct slice_list){calls.items + begin, i - begin});
        }
        begin = edge == CAPTURE_BEGINS ? i : edge == CAPTURE_ENDED ? SIZE_MAX : begin;
    }
    arena_destroy(scratch);
}
