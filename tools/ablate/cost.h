/* What a schedule costs, measured on a few batches of each job, and how to make it cost less. */
#pragma once

#include "tools/ablate/schedule.h"

/* The options that leave `share` of a schedule's training. Updates get fewer batches first, as far
 * as keeps their sizes in proportion, and then there are fewer updates. */
PtJobOptions pt_scale_options(const PtSchedule *schedule, const char *folder, double share);

/* The largest share, up to 1, with which a schedule takes about `seconds`. Timings vary, so with
 * `keep` the answer stays in `folder`, and an interrupted plan goes on at the same size. */
gboolean pt_fit_budget(const PtSchedule *whole, double seconds, const char *folder, gboolean keep,
                       double *share, GError **error);

/* A line for each job of `scaled`, a smaller form of `whole`, and the total of those still to do.
 */
gboolean pt_write_cost(GString *text, const PtSchedule *whole, const PtSchedule *scaled,
                       GError **error);
