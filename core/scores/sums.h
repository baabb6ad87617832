/* Forecasts against outcomes, as sums that can be added across windows. The scores of Pythia's
 * appendices C.1, D.3 and F.4 are ratios of them (scores.h). */
#pragma once

#include "core/series/forecast.h"
#include "opencl/device.h"

#define PT_DECILES 9

/* Each is over the points that have an outcome y, where m is the median, n seasonal naive's
 * forecast and s the history's seasonal scale. A target whose s is 0 has no points. */
typedef enum {
  PT_SUM_ABSOLUTE,                           /* |m - y| */
  PT_SUM_PINBALL,                            /* twice the pinball loss, averaged over the deciles */
  PT_SUM_NAIVE_ABSOLUTE,                     /* |n - y|, which is also n's pinball sum */
  PT_SUM_BIAS,                               /* m - y */
  PT_SUM_SPAN,                               /* (q0.9 - q0.1) / s */
  PT_SUM_SQUARED,                            /* (m - y)^2 */
  PT_SUM_COVERED,                            /* q0.1 <= y <= q0.9 */
  PT_SUM_CROSSED,                            /* some decile exceeds the next */
  PT_SUM_BELOW,                              /* y <= q, for each decile */
  PT_SUM_SCALED = PT_SUM_BELOW + PT_DECILES, /* |m - y| / s */
  PT_SUM_NAIVE_SCALED,                       /* |n - y| / s */
  PT_SUM_MAGNITUDE,                          /* |y| */
  PT_SUM_POINTS,
  /* These are over windows, counted once for each target. */
  PT_SUM_WINDOWS,
  PT_SUM_UNSCALED, /* those whose s is 0 */
  PT_SUM_LATENT,   /* those that have the next three: means over their patches */
  PT_SUM_LATENT_CORRECTED,
  PT_SUM_LATENT_NUMERICAL,
  PT_SUM_LATENT_WEIGHT,
  PT_N_SUMS,
} PtSum;

/* Their names as columns. */
extern const char *const pt_sum_names[PT_N_SUMS];

typedef struct {
  double of[PT_N_SUMS];
} PtSums;

void pt_sums_add(PtSums *total, const PtSums *more);

/* One target of one window. */
typedef struct {
  const PtWindow *window; /* borrowed from its forecast */
  int row;
  PtSums sums;
} PtScored;

/* A PtScored for each target of those `forecasts` whose windows have outcomes, in order. They must
 * hold the nine deciles. `season` is as in pt_window_season(). */
GArray *pt_score_forecasts(PtDevice *device, const GPtrArray *forecasts, int season,
                           GError **error);

/* "id/target", or "target" without an id. */
char *pt_target_name(const char *id, const char *target);

/* The group that it is pooled in: the window's, or else that name. */
char *pt_scored_group(const PtScored *scored);
