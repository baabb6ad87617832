/* forecastformat: forecasts to text, one record for each step of each target.
 *
 *   ... ! pythiaforecast ! forecastformat format=jsonl ! filesink location=forecast.jsonl */
#include "core/series/writer.h"
#include "plugins/base/stage.h"

typedef struct {
  PtStage parent;
  int format;
  gboolean wrote_header;
} PtForecastFormat;

static const PtProperty properties[] = {
    {"format", PT_CHOICE, offsetof(PtForecastFormat, format),
     .blurb = "CSV, JSON Lines or InfluxDB's line protocol", .choices = "csv,jsonl,influx"},
    {0},
};

static const char *media_type(gpointer stage) {
  static const char *const types[] = {"text/csv", "application/jsonl", "text/plain"};
  return types[((const PtForecastFormat *)stage)->format];
}

static void reset(gpointer stage) {
  ((PtForecastFormat *)stage)->wrote_header = FALSE;
}

static gboolean process(gpointer stage, GstBuffer *batch, G_GNUC_UNUSED GError **error) {
  PtForecastFormat *self = stage;
  const GPtrArray *forecasts = pt_batch_get(batch, "forecasts");
  GString *text = g_string_new(NULL);
  for (guint i = 0; i < forecasts->len; i++) {
    if (self->format == PT_FORMAT_CSV && !self->wrote_header)
      pt_write_header(text, forecasts->pdata[i]);
    self->wrote_header = TRUE;
    pt_write_forecast(text, forecasts->pdata[i], self->format);
  }
  g_autoptr(GBytes) bytes = g_string_free_to_bytes(text);
  return pt_stage_push(self, gst_buffer_new_wrapped_bytes(bytes));
}

static const PtStageInfo info = {
    .title = "Forecast formatter",
    .description = "Writes forecasts as text",
    .flow = PT_FLOW_FORMAT,
    .reads = {{"forecasts", "pythiadecode or pythiaforecast"}},
    .properties = properties,
    .reset = reset,
    .process = process,
    .media_type = media_type,
};

PT_DEFINE_STAGE(PtForecastFormat, pt_forecast_format, info)
