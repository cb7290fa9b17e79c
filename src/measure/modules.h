/* Gives access to the compiled XLA programs of a trace. They may be in the trace, in the files of a dump, or in a
 * donor, which is a recording given with --with. */
#ifndef KERNAV_MEASURE_MODULES_H
#define KERNAV_MEASURE_MODULES_H

#include "hlo/dump.h"
#include "hlo/graph.h"
#include "query/scope.h"

/* Returns a module's bytes, for hlo_parse. A module of a dump is read from its files into `arena`, which fails the job
 * if the files are gone. */
struct bytes module_proto(struct arena *arena, const struct trace *trace, uint32_t module);

/* It has no files unless it comes from a dump folder. */
struct dump_program module_files(struct arena *arena, const struct trace *trace, uint32_t module);

bool module_has_plan_files(const struct trace *trace, uint32_t module);

/* A module of a trace or of one of its donors. `trace` is NULL for none. */
struct module_place {
    const struct trace *trace;
    uint32_t index;
};

static inline const struct module *module_at(struct module_place place)
{
    return &place.trace->modules[place.index];
}

static inline const char *module_name(struct module_place place)
{
    return trace_text(place.trace, module_at(place)->name);
}

struct module_places {
    const struct module_place *items;
    size_t count;
};

/* The trace's own, and then those of its donors. */
struct module_places modules_of_trace(struct arena *arena, const struct trace *trace);

/* Returns whether the trace or a donor has a module with instructions. A log or a buffer assignment alone has none. */
bool trace_has_modules(const struct trace *trace);

/* Whether it is HLO text or a dump of it, and records no run. */
bool trace_is_only_hlo(const struct trace *trace);

/* Returns the module with this name or program id, or else one whose name contains `wanted`. If several match, or
 * `wanted` is NULL, it returns the largest. Fails the job with ERROR_USAGE if a name matches none. */
struct module_place module_choose(struct arena *arena, const struct trace *trace, const char *wanted);

/* Descriptions from the donors' modules, for the HLO ops that the trace knows only by name. */
struct lent_ops {
    const struct module_place *modules;         /* for each HLO op, its own module or the one lent to it */
    const struct hlo_description *descriptions; /* for each; its name is NULL unless it was lent. NULL without donors */
    const char *refusal;                        /* why a donor's modules lend nothing, or NULL */
};

const struct lent_ops *measure_lent_ops(const struct trace *trace);

/* Returns the texts of one of trace->hlo_ops. Each is the recorded text, or else a donor's, or else "". The opcode and
 * the costs are not set. */
struct hlo_description op_description(const struct trace *trace, uint32_t index);

/* NULL unless a donor describes the op. */
const struct hlo_description *op_lent_description(const struct trace *trace, uint32_t op);

/* Estimates the cost of one run. The faster rates of narrow types, and HBM traffic, apply only with
 * `on_accelerator`. */
struct op_cost op_cost_by_description(const struct hlo_description *description, bool on_accelerator);

struct op_time {
    int64_t runs;
    int64_t self_ps;
};

/* For each instruction of a module's graph, its runs in the scope's range, steps and devices. NULL when none ran. */
const struct op_time *module_times(struct arena *arena, const struct scope *scope, struct module_place place,
                                   const struct hlo_graph *graph);

#endif
