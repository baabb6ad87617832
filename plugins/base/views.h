/* How a model works between seriesviews and forecastblend. It makes an offer when asked, and writes
 * its forecasts with pt_batch_set_forecasts(). A model that does neither gets no views. */
#pragma once

#include "core/series/forecast.h"
#include "core/views/views.h"

#include <gst/gst.h>

/* Sets of PtViewKind, which start empty. */
typedef struct {
  guint possible;
  guint suited;      /* those of quality=best */
  guint usual;       /* those to use if the user says nothing */
  gboolean together; /* the windows of a batch inform each other */
} PtViewOffer;

/* For a stage's answer(): the offer to fill in or cut down, or NULL if the question is another. The
 * stage passes the question on, since only forecastblend answers it. */
PtViewOffer *pt_view_offer(const GstStructure *question);

/* FALSE if no forecastblend follows `stage`. */
gboolean pt_view_offer_ask(gpointer stage, PtViewOffer *offer);

/* A batch's `views`: its windows are those of views `first` to `end` - 1 of `origin`. */
typedef struct {
  GstBuffer *origin;
  PtViews *views;
  guint first, end;
} PtPass;

PT_DECLARE_SHARED(PtPass, pt_pass)

/* Writes `forecasts` from the model's own, whose levels ascend. Those of views stay unfinished,
 * with `finish` beside them for forecastblend. */
void pt_batch_set_forecasts(GstBuffer *batch, GPtrArray *own, const PtFinish *finish);
