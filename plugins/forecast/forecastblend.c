/* forecastblend: merges the forecasts of a window's views into one, and only then applies the
 * model's floor and picks its quantiles.
 *
 *   ... ! serieswindow ! seriesviews ! pythiaforecast ! forecastblend ! forecastformat ! fdsink
 *
 * What goes on is the batch that entered seriesviews, with `forecasts` and `model`. */
#include "core/model/model.h"
#include "core/views/blend.h"
#include "plugins/base/stage.h"
#include "plugins/base/views.h"

typedef struct {
  PtStage parent;
  PtBlend *blend; /* of the batch whose passes are arriving */
  guint next;     /* its first view that has not */
} PtForecastBlend;

static void reset(gpointer stage) {
  PtForecastBlend *self = stage;
  g_clear_pointer(&self->blend, pt_blend_free);
  self->next = 0;
}

static gboolean answer(G_GNUC_UNUSED gpointer stage, GstStructure *question) {
  return pt_view_offer(question) != NULL;
}

static gboolean push_blend(PtForecastBlend *self, GstBuffer *last, const PtPass *pass) {
  g_autoptr(GPtrArray) blended = pt_blend_end(self->blend);
  reset(self);
  PtFinish finish = *(const PtFinish *)pt_batch_get(last, "finish");
  finish.snap = (pass->views->rules.kinds & PT_VIEW_SNAP) != 0;
  GstBuffer *batch = gst_buffer_copy(pass->origin);
  pt_batch_set_forecasts(batch, blended, &finish);
  pt_batch_set(batch, "model", pt_model_get_type(), pt_batch_get(last, "model"));
  return pt_stage_push(self, batch);
}

static gboolean process(gpointer stage, GstBuffer *batch, GError **error) {
  PtForecastBlend *self = stage;
  const PtPass *pass = pt_batch_get(batch, "views");
  const GPtrArray *forecasts = pt_batch_get(batch, "forecasts");
  if (!pass)
    return pt_stage_push(self, gst_buffer_ref(batch));
  if (pass->first != self->next || forecasts->len != pass->end - pass->first ||
      !pt_batch_get(batch, "finish"))
    return pt_fail(error, PT_ERROR_PIPELINE,
                   "forecastblend did not get the model's own forecast of every view; put only the "
                   "model between it and seriesviews");
  if (!self->blend)
    self->blend = pt_blend_new(pass->views);
  for (guint i = 0; i < forecasts->len; i++)
    pt_blend_add(self->blend, self->next++, forecasts->pdata[i]);
  return pass->end < pass->views->views->len || push_blend(self, batch, pass);
}

static const PtStageInfo info = {
    .title = "Blend of views",
    .description = "Merges the forecasts of the views that seriesviews made",
    .flow = PT_FLOW_REGROUP,
    .reads = {{"forecasts", "pythiaforecast or forecastnaive"}},
    .writes = "forecasts",
    .reset = reset,
    .process = process,
    .answer = answer,
};

PT_DEFINE_STAGE(PtForecastBlend, pt_forecast_blend, info)
