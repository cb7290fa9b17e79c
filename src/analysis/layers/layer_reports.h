/* What the reports on layers have in common. */
#ifndef KERNAV_ANALYSIS_LAYERS_LAYER_REPORTS_H
#define KERNAV_ANALYSIS_LAYERS_LAYER_REPORTS_H

#include "analysis/reporting.h"
#include "measure/layers.h"

/* A report with the number of layers, where they were found, and what a reader must know about that. */
struct report *layer_report_create(struct arena *arena, const struct scope *scope, const char *title);

const char *layer_report_empty_reason(const struct scope *scope);

/* Names the layers that are slower than their siblings, if there are any. */
void layer_report_add_slow_layers(struct report *report, const struct layer_times *times);

/* The kernels of a part and a layer, as layers_kernels takes them. */
struct report *layer_report_open(struct arena *arena, const struct scope *scope, enum model_part part, uint32_t layer);

/* The class whose colour stands for a part. */
struct row_look layer_report_look(enum model_part part);

#endif
