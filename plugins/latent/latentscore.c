/* latentscore: the benchmarks' MSE and MAE, in units of each channel's deviation in training.
 *
 *   epochsrc location=ETTh1.csv ! pythiaforecast model=DIR raw=true ! latentscore ! fdsink */
#include "core/series/forecast.h"
#include "plugins/base/stage.h"

#include <math.h>

typedef struct {
  PtStage parent;
  char *label;

  double squared, absolute, count;
} PtLatentScore;

static const PtProperty properties[] = {
    {"label", PT_STRING, offsetof(PtLatentScore, label), "test", .blurb = "The line's first word"},
    {0},
};

static const char *media_type(G_GNUC_UNUSED gpointer stage) {
  return "text/plain";
}

static void reset(gpointer stage) {
  PtLatentScore *self = stage;
  self->squared = self->absolute = self->count = 0;
}

/* A LatentTSF gives its forecasts the deviations of its channels. */
static void add_errors(PtLatentScore *self, const PtForecast *forecast, int median) {
  const PtWindow *window = forecast->window;
  for (int row = 0; window->outcome && row < forecast->n_rows; row++)
    for (int step = 0; step < window->horizon; step++) {
      double outcome = pt_window_outcome(window, row)[step];
      if (isnan(outcome))
        continue;
      double miss =
          (pt_forecast_at(forecast, row, step)[median] - outcome) / forecast->deviations[row];
      self->squared += miss * miss;
      self->absolute += fabs(miss);
      self->count++;
    }
}

static gboolean process(gpointer stage, GstBuffer *batch, GError **error) {
  const GPtrArray *forecasts = pt_batch_get(batch, "forecasts");
  for (guint i = 0; i < forecasts->len; i++) {
    int median = pt_forecast_find_level(forecasts->pdata[i], 0.5);
    if (median < 0)
      return pt_fail(error, PT_ERROR_PIPELINE, "latentscore needs the quantile 0.5");
    add_errors(stage, forecasts->pdata[i], median);
  }
  return TRUE;
}

static gboolean finish(gpointer stage, GError **error) {
  PtLatentScore *self = stage;
  if (self->count == 0)
    return pt_fail(error, PT_ERROR_PIPELINE, "latentscore got no window with an outcome");
  char mse[G_ASCII_DTOSTR_BUF_SIZE], mae[G_ASCII_DTOSTR_BUF_SIZE];
  char *line =
      g_strdup_printf("%s MSE %s, MAE %s\n", self->label,
                      g_ascii_formatd(mse, sizeof mse, "%.4f", self->squared / self->count),
                      g_ascii_formatd(mae, sizeof mae, "%.4f", self->absolute / self->count));
  return pt_stage_push(self, gst_buffer_new_wrapped(line, strlen(line)));
}

static const PtStageInfo info = {
    .title = "LatentTSF scores",
    .description = "Gives the MSE and MAE of a LatentTSF's medians, in z-scored units",
    .flow = PT_FLOW_FORMAT,
    .reads = {{"forecasts", "latentbands"}, {"layout", "latentscale"}},
    .properties = properties,
    .reset = reset,
    .process = process,
    .finish = finish,
    .media_type = media_type,
};

PT_DEFINE_STAGE(PtLatentScore, pt_latent_score, info)
