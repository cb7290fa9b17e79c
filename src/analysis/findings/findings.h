/* The findings: the problems in a scope that are most worth fixing, ranked by how much time a fix would save. */
#ifndef KERNAV_ANALYSIS_FINDINGS_FINDINGS_H
#define KERNAV_ANALYSIS_FINDINGS_FINDINGS_H

#include "analysis/analysis.h"
#include "analysis/overview/step_display.h"

/* The table "findings". `devices` and `steps` are those of the scope. */
struct table findings_table(struct arena *arena, const struct scope *scope, const struct analysis_options *options);

extern const struct column_set findings_columns;

#endif
