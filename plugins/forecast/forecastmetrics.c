/* forecastmetrics: scores forecasts against their windows' outcomes, beside seasonal naive.
 *
 *   ... ! serieswindow outcomes=true windows=10 ! pythiaforecast ! forecastmetrics ! fdsink
 *   suitesrc location=suite.json ! pythiaforecast ! forecastmetrics format=windows ! fdsink
 *
 * Latent errors are added when the batch has `targets` and `prediction`. */
#include "core/model/model.h"
#include "core/pythia/latentscores.h"
#include "core/scores/report.h"
#include "core/scores/sumfile.h"
#include "plugins/base/stage.h"

/* The formats before it are a PtReportFormat. */
#define FORMAT_WINDOWS (PT_REPORT_JSON + 1)

typedef struct {
  PtStage parent;
  int format, season;
  char *device;

  PtScoreboard *board;
  PtSums total;
} PtForecastMetrics;

#define FIELD(name) offsetof(PtForecastMetrics, name)

static const PtProperty properties[] = {
    {"format", PT_CHOICE, FIELD(format),
     .blurb = "Scores as a table, CSV or JSON; or the raw sums of each window, as CSV",
     .choices = "table,csv,json,windows"},
    {"season", PT_INTEGER, FIELD(season), "0",
     "The period of seasonal naive and of MASE, in steps; 0 for the window's own", 0, G_MAXINT,
     NULL},
    {"device", PT_STRING, FIELD(device), "auto",
     .blurb = "The OpenCL device, for batches that have no model"},
    {0},
};

static const char *media_type(gpointer stage) {
  static const char *const types[] = {"text/plain", "text/csv", "text/plain", "text/csv"};
  return types[((const PtForecastMetrics *)stage)->format];
}

static void reset(gpointer stage) {
  PtForecastMetrics *self = stage;
  g_clear_pointer(&self->board, pt_scoreboard_free);
  self->total = (PtSums){0};
}

static gboolean push_text(PtForecastMetrics *self, GString *text) {
  g_autoptr(GBytes) bytes = g_string_free_to_bytes(text);
  return g_bytes_get_size(bytes) == 0 || pt_stage_push(self, gst_buffer_new_wrapped_bytes(bytes));
}

static GArray *score(const PtForecastMetrics *self, GstBuffer *batch, GError **error) {
  const PtModel *model = pt_batch_get(batch, "model");
  PtDevice *device = model ? model->store->device : pt_device_open(self->device, NULL, error);
  g_autoptr(GArray) scored =
      device ? pt_score_forecasts(device, pt_batch_get(batch, "forecasts"), self->season, error)
             : NULL;
  PtLatentStates states = {pt_batch_get(batch, "queries"), pt_batch_get(batch, "prediction"),
                           pt_batch_get(batch, "world"), pt_batch_get(batch, "targets")};
  states.world = states.world ? states.world : states.prediction;
  if (scored && states.prediction && states.targets && !pt_score_latents(scored, &states, error))
    return NULL;
  return g_steal_pointer(&scored);
}

static gboolean process(gpointer stage, GstBuffer *batch, GError **error) {
  PtForecastMetrics *self = stage;
  g_autoptr(GArray) scored = score(self, batch, error);
  if (!scored)
    return FALSE;
  GString *text = g_string_new(NULL);
  if (!self->board && self->format == FORMAT_WINDOWS)
    pt_write_scored_header(text);
  if (!self->board)
    self->board = pt_scoreboard_new();
  for (guint i = 0; i < scored->len; i++) {
    const PtScored *target = &g_array_index(scored, PtScored, i);
    g_autofree char *group = pt_scored_group(target);
    pt_sums_add(&self->total, &target->sums);
    if (self->format == FORMAT_WINDOWS)
      pt_write_scored(text, target);
    else
      pt_scoreboard_add(self->board, group, &target->sums);
  }
  return push_text(self, text);
}

static gboolean finish(gpointer stage, GError **error) {
  PtForecastMetrics *self = stage;
  const double *total = self->total.of;
  if (total[PT_SUM_WINDOWS] == 0)
    return pt_fail(
        error, PT_ERROR_PIPELINE,
        "forecastmetrics got no window with an outcome; set outcomes=true on serieswindow");
  if (total[PT_SUM_POINTS] == 0 && total[PT_SUM_UNSCALED] == 0)
    return pt_fail(error, PT_ERROR_INPUT,
                   "nothing can be scored: every value after the origins is missing");
  if (total[PT_SUM_UNSCALED] > 0)
    pt_post_note(self,
                 "%.0f of %.0f windows are not scored: their history is no longer than a season, "
                 "or shows no change from one to the next, so MASE has no scale",
                 total[PT_SUM_UNSCALED], total[PT_SUM_WINDOWS]);
  GString *text = g_string_new(NULL);
  if (self->format != FORMAT_WINDOWS)
    pt_write_scores(text, self->board, self->format);
  return push_text(self, text);
}

static const PtStageInfo info = {
    .title = "Forecast scores",
    .description = "Scores forecasts against outcomes, beside seasonal naive",
    .flow = PT_FLOW_FORMAT,
    .reads = {{"forecasts", "pythiaforecast or forecastnaive"}},
    .properties = properties,
    .reset = reset,
    .process = process,
    .finish = finish,
    .media_type = media_type,
};

PT_DEFINE_STAGE(PtForecastMetrics, pt_forecast_metrics, info)
