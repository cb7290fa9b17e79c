/* The reports on a compiled program: its instructions, each instruction's neighbours in the graph, and what changed
 * between two programs. */
#ifndef KERNAV_ANALYSIS_HLO_HLO_TABLES_H
#define KERNAV_ANALYSIS_HLO_HLO_TABLES_H

#include "analysis/analysis.h"
#include "hlo/difference.h"
#include "hlo/graph.h"
#include "measure/modules.h"

extern const struct column_set hlo_change_column_set;
extern const struct column_set hlo_changed_column_set;

extern const char hlo_not_recorded[];

/* A parsed module in which the user can go from instruction to instruction. It must outlive the reports that are made
 * from it. */
struct hlo_walk {
    const struct hlo_graph *graph;
    const struct op_time *times; /* of each instruction; NULL without a profile */
};

/* NULL when the bytes hold no instruction. */
const struct hlo_walk *hlo_walk_of_proto(struct arena *arena, struct bytes proto);

/* The same, with the times that the scope has for the module. Notes go to `report`, which may be NULL. */
const struct hlo_walk *hlo_walk_of_module(struct arena *arena, const struct scope *scope, struct module_place place,
                                          struct report *report);

/* Every instruction of a module. */
struct report *hlo_module_report(struct arena *arena, const struct scope *scope, struct module_place place);

/* One instruction, with its neighbours. Enter on one of those opens the same for it. */
struct report *hlo_instruction_report(struct arena *arena, const struct hlo_walk *walk, uint32_t index);

/* Adds only the table of its neighbours. */
void hlo_add_neighbours(struct report *report, const struct hlo_walk *walk, uint32_t index);

/* Adds what differs from the first module to the second: by opcode, and instruction by instruction. */
void hlo_add_changes(struct report *report, const struct hlo_walk *a, const struct hlo_walk *b);

#endif
