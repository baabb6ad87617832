/* Which views each window of a batch is forecast in. */
#pragma once

#include "core/series/window.h"
#include "core/views/kinds.h"

typedef struct {
  guint kinds;        /* PtViewKind: those to use wherever they apply */
  gboolean any_step;  /* otherwise only steps of a day or longer are differenced */
  gboolean together;  /* the windows of a pass inform each other, so they share every choice */
  int context, reach; /* the model's: the steps that it reads, and forecasts in one pass */
} PtViewRules;

/* One of the batch's windows. */
typedef struct {
  PtWindow *window;   /* with counters as their increments */
  gboolean *trending; /* [n_targets]: also forecast through its differences */
  gboolean plain;     /* its only view is the window itself */
} PtOriginal;

typedef struct {
  PtWindow *window;
  guint original, kinds;
  double *weights; /* [n_targets]: its share beside its mirror image */
} PtView;

typedef struct {
  PtViewRules rules;
  GArray *originals; /* PtOriginal */
  GArray *views;     /* PtView; if `together`, those of the same kinds are neighbours */
} PtViews;

PT_DECLARE_SHARED(PtViews, pt_views)

/* A window with events has only the plain view, since they tell of the series as it is. So has one
 * about a gap. */
PtViews *pt_views_new(const GPtrArray *windows, const PtViewRules *rules);

static inline PtOriginal *pt_views_original(const PtViews *views, guint index) {
  return &g_array_index(views->originals, PtOriginal, index);
}

static inline const PtView *pt_views_at(const PtViews *views, guint index) {
  return &g_array_index(views->views, PtView, index);
}
