/* Where the windows of a whole series are cut. Each function appends PtCut, in time order. */
#pragma once

#include "core/series/cut.h"

typedef struct {
  int windows;
  PtSpan stride; /* by default, the horizon */
  gboolean outcomes;
} PtRolling;

/* Origins a stride apart, ending with the last step or, for outcomes, a horizon before it. */
gboolean pt_plan_rolling(GArray *cuts, const PtSeries *series, const PtRolling *rolling,
                         GError **error);

/* An origin before each run of steps where a target that has begun is missing. Its horizon goes on
 * past the run, as far as `reach` steps allow. */
gboolean pt_plan_gaps(GArray *cuts, const PtFrame *frame, const PtSeries *series, int reach,
                      GError **error);
