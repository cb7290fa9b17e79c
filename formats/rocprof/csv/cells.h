/* The cells that several of AMD's CSV files have. */
#ifndef KERNAV_FORMATS_ROCPROF_CSV_CELLS_H
#define KERNAV_FORMATS_ROCPROF_CSV_CELLS_H

#include "formats/rocprof/csv/columns.h"
#include "formats/rocprof/run.h"

/* Whether a spreadsheet has rounded the row's start beyond use, as in "1.7E+15". */
bool rocprof_cells_are_destroyed(const struct csv *csv);
void rocprof_cells_warn_destroyed(struct rocprof_run *run, struct bytes cell);

/* UNKNOWN when it is absent or destroyed. */
int64_t rocprof_cells_time(struct rocprof_run *run, const struct csv *csv, enum rocprof_field field);

/* "4", "Agent 4", "GPU 0" or "CPU 0" as an id for the run's agents. */
int64_t rocprof_cells_agent(struct rocprof_run *run, const struct csv *csv, enum rocprof_field field);

/* Reads all members of a row's work except its name and its agent. */
struct rocprof_work rocprof_cells_work(struct rocprof_run *run, const struct csv *csv);

#endif
