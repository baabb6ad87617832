/* Windows of synthetic series. */
#pragma once

#include "core/series/window.h"

typedef enum {
  PT_FEATURE_TREND,
  PT_FEATURE_SEASON,
  PT_FEATURE_CALENDAR,
  PT_FEATURE_REGIME,
  PT_FEATURE_COUNTS,
  PT_FEATURE_GAPS,
  PT_FEATURE_COVARIATES,
  PT_N_FEATURES,
} PtFeature;

/* Their names, in the same order. */
#define PT_FEATURE_NAMES "trend,season,calendar,regime,counts,gaps,covariates"

typedef struct {
  int context, horizon;
  PtStep step; /* with no step, each window draws its own */
  gboolean features[PT_N_FEATURES];
} PtGenerator;

/* `frequency` may be NULL or "auto"; `features` is a list of names, "all" or "none". */
gboolean pt_generator_init(PtGenerator *generator, int context, int horizon, const char *frequency,
                           const char *features, GError **error);

/* One target with its outcome, then up to two covariates. It depends on nothing but the arguments,
 * and its id holds `seed` and `index`. */
PtWindow *pt_generator_make(const PtGenerator *generator, guint64 seed, int index);
