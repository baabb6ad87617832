/* forecastcalibrate: widens or narrows each series' bands until they cover what they claim, and
 * scores each new sample against its earlier forecast.
 *
 *   ... ! serieswindow mode=live ! pythiaforecast ! forecastcalibrate state=DIR ! ...
 *
 * It learns from the histories of later windows, and sooner from `arrivals`; never from outcomes.
 */
#include "core/watch/anomaly.h"
#include "core/watch/calibrator.h"
#include "plugins/forecast/keeper.h"

#include <math.h>

typedef struct {
  PtStage parent;
  PtCalibration calibration;
  PtKeeper keeper;

  PtCalibrator *calibrator;
  gint64 published; /* when the gauges last were, in monotonic time */
  gboolean noted_no_band, noted_eviction;
} PtForecastCalibrate;

#define FIELD(name) offsetof(PtForecastCalibrate, name)

static const PtProperty properties[] = {
    {"adjust", PT_BOOLEAN, FIELD(calibration.adjust), "true",
     .blurb = "Change the forecasts; otherwise only score samples against them"},
    {"initial", PT_REAL, FIELD(calibration.initial), "1.12",
     "How much a new series' bands are widened", 0.7, 16, NULL},
    {"rate", PT_REAL, FIELD(calibration.rate), "0.2", "How fast a series' bands follow its misses",
     0, 1, NULL},
    PT_KEEPER_PROPERTIES(PtForecastCalibrate),
    {0},
};

static void pack(GByteArray *bytes, gconstpointer calibrator) {
  pt_pack_calibrator(bytes, calibrator);
}

static void unpack(PtUnpack *bytes, gpointer calibrator) {
  pt_unpack_calibrator(bytes, calibrator);
}

static const PtKeptFile kept = {"calibration", 1, 60, pack, unpack};

static void reset(gpointer stage) {
  PtForecastCalibrate *self = stage;
  g_clear_pointer(&self->calibrator, pt_calibrator_free);
  self->published = 0;
  self->noted_no_band = self->noted_eviction = FALSE;
}

static gboolean start(gpointer stage, GError **error) {
  PtForecastCalibrate *self = stage;
  self->calibrator = pt_calibrator_new(&self->calibration, self->keeper.limits);
  return pt_keeper_load(&self->keeper, &kept, self->calibrator, error);
}

static gboolean answer(G_GNUC_UNUSED gpointer stage, GstStructure *question) {
  return gst_structure_has_name(question, PT_ARRIVALS_QUESTION);
}

static void publish(PtForecastCalibrate *self) {
  double coverage = pt_calibrator_score(self->calibrator, PT_SCORE_COVERAGE);
  self->published = g_get_monotonic_time();
  pt_stage_gauge(self, "calibrated_series", self->calibrator->tracks->order.length);
  if (!isnan(coverage)) {
    pt_stage_gauge(self, "coverage_80", coverage);
    pt_stage_gauge(self, "mase_ratio", pt_calibrator_score(self->calibrator, PT_SCORE_MASE));
  }
  if (self->calibrator->evicted && !self->noted_eviction)
    pt_post_note(self, "calibration is forgetting the series unused for longest; raise its "
                       "max-series or memory if they are still in use");
  self->noted_eviction = self->calibrator->evicted > 0;
}

static gboolean process(gpointer stage, GstBuffer *batch, GError **error) {
  PtForecastCalibrate *self = stage;
  if (!self->calibrator && !start(self, error))
    return FALSE;
  const GPtrArray *forecasts = pt_batch_get(batch, "forecasts");
  const GArray *arrivals = pt_batch_get(batch, "arrivals");
  g_autoptr(GPtrArray) calibrated = pt_forecasts_new();
  g_autoptr(GArray) anomalies = pt_anomalies_new();
  for (guint i = 0; i < forecasts->len; i++) {
    PtForecast *forecast = pt_calibrate(self->calibrator, forecasts->pdata[i], anomalies);
    g_ptr_array_add(calibrated, forecast);
    if (!forecast->records && !forecast->window->gap && !self->noted_no_band) {
      pt_post_note(self, "calibration and anomaly scores need a quantile on each side of the "
                         "median, so there are none");
      self->noted_no_band = TRUE;
    }
  }
  for (guint i = 0; arrivals && i < arrivals->len; i++)
    pt_calibrator_observe(self->calibrator, &g_array_index(arrivals, PtArrival, i), anomalies);
  pt_batch_set(batch, "forecasts", G_TYPE_PTR_ARRAY, calibrated);
  pt_batch_set(batch, "anomalies", G_TYPE_ARRAY, anomalies);
  pt_stage_count(self, "scored_samples_total", anomalies->len);
  if (g_get_monotonic_time() - self->published >= G_USEC_PER_SEC)
    publish(self);
  if (calibrated->len || anomalies->len)
    pt_keeper_touch(&self->keeper);
  return pt_keeper_save(&self->keeper, &kept, self->calibrator, FALSE, error);
}

static gboolean finish(gpointer stage, GError **error) {
  PtForecastCalibrate *self = stage;
  if (!self->calibrator)
    return TRUE;
  publish(self);
  return pt_keeper_save(&self->keeper, &kept, self->calibrator, TRUE, error);
}

static const PtStageInfo info = {
    .title = "Forecast calibration",
    .description = "Fits each series' bands to its outcomes so far, and scores new samples",
    .flow = PT_FLOW_FILTER,
    .reads = {{"forecasts", "pythiaforecast or forecastnaive"}},
    .writes = "forecasts,anomalies",
    .properties = properties,
    .open = start,
    .close = reset,
    .reset = reset,
    .process = process,
    .finish = finish,
    .answer = answer,
};

PT_DEFINE_STAGE(PtForecastCalibrate, pt_forecast_calibrate, info)
