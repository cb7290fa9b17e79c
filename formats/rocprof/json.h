/* The JSON files of AMD's profilers. */
#ifndef KERNAV_FORMATS_ROCPROF_JSON_H
#define KERNAV_FORMATS_ROCPROF_JSON_H

#include "formats/rocprof/run.h"

/* Puts the processes of one rocprofv3 file into a run of several files. */
void rocprof_json_add(struct rocprof_run *run, struct source *source);

/* Whether the text is an object that starts with this key. */
bool rocprof_json_starts_with(struct bytes head, const char *key);

#endif
