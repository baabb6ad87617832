/* forecastformat: forecasts to text, one record for each step of each target; or alerts, or the
 * anomaly score of each sample.
 *
 *   ... ! pythiaforecast ! forecastformat format=jsonl ! filesink location=forecast.jsonl
 *   ... ! forecastcalibrate ! forecastformat records=anomalies ! fdsink */
#include "core/watch/records.h"
#include "plugins/base/stage.h"

enum { FORECASTS, ANOMALIES, ALERTS, KINDS };

static const PtNeed kinds[KINDS] = {{"forecasts", "pythiaforecast"},
                                    {"anomalies", "forecastcalibrate"},
                                    {"alerts", "forecastalert"}};

typedef struct {
  PtStage parent;
  int format;
  char *records;
  gboolean header;

  gboolean wanted[KINDS];
  gboolean wrote_header;
} PtForecastFormat;

static const PtProperty properties[] = {
    {"format", PT_CHOICE, offsetof(PtForecastFormat, format),
     .blurb = "CSV, JSON Lines or InfluxDB's line protocol", .choices = "csv,jsonl,influx"},
    {"records", PT_STRING, offsetof(PtForecastFormat, records), "forecasts",
     .blurb = "What to write: forecasts, anomalies or alerts; several, as a,b, unless in CSV"},
    {"header", PT_BOOLEAN, offsetof(PtForecastFormat, header), "true",
     .blurb = "Start CSV with the names of its columns"},
    {0},
};

static gboolean open_format(gpointer stage, GError **error) {
  PtForecastFormat *self = stage;
  g_auto(GStrv) names = pt_split_list(self->records);
  guint count = 0;
  for (int kind = 0; kind < KINDS; kind++) {
    self->wanted[kind] = g_strv_contains((const char *const *)names, kinds[kind].name);
    count += self->wanted[kind];
  }
  if (count == 0 || count < g_strv_length(names))
    return pt_fail(error, PT_ERROR_SETTING,
                   "the records \"%s\" are not among forecasts, anomalies and alerts",
                   self->records ? self->records : "");
  return count == 1 || self->format != PT_FORMAT_CSV ||
         pt_fail(error, PT_ERROR_SETTING,
                 "CSV holds one kind of record, not %s; choose one, or the format jsonl",
                 self->records);
}

static const char *media_type(gpointer stage) {
  static const char *const types[] = {"text/csv", "application/jsonl", "text/plain"};
  return types[((const PtForecastFormat *)stage)->format];
}

static void reset(gpointer stage) {
  ((PtForecastFormat *)stage)->wrote_header = FALSE;
}

static void write_header(PtForecastFormat *self, GString *text, const GPtrArray *forecasts) {
  if (self->wrote_header || (self->wanted[FORECASTS] && forecasts->len == 0))
    return;
  if (self->wanted[FORECASTS])
    pt_write_header(text, forecasts->pdata[0]);
  else
    g_string_append(text, self->wanted[ALERTS] ? PT_ALERT_HEADER : PT_ANOMALY_HEADER);
  self->wrote_header = TRUE;
}

static gboolean process(gpointer stage, GstBuffer *batch, GError **error) {
  PtForecastFormat *self = stage;
  for (int kind = 0; kind < KINDS; kind++)
    if (self->wanted[kind] && !pt_batch_get(batch, kinds[kind].name))
      return pt_fail(error, PT_ERROR_PIPELINE, "forecastformat needs `%s`; add %s before it",
                     kinds[kind].name, kinds[kind].maker);
  const GPtrArray *forecasts = pt_batch_get(batch, "forecasts");
  const GArray *anomalies = pt_batch_get(batch, "anomalies"),
               *alerts = pt_batch_get(batch, "alerts");
  GString *text = g_string_new(NULL);
  if (self->header && self->format == PT_FORMAT_CSV)
    write_header(self, text, forecasts);
  for (guint i = 0; self->wanted[ANOMALIES] && i < anomalies->len; i++)
    pt_write_anomaly(text, &g_array_index(anomalies, PtAnomaly, i), self->format);
  for (guint i = 0; self->wanted[FORECASTS] && i < forecasts->len; i++)
    pt_write_forecast(text, forecasts->pdata[i], self->format);
  for (guint i = 0; self->wanted[ALERTS] && i < alerts->len; i++)
    pt_write_alert(text, &g_array_index(alerts, PtAlert, i), self->format);
  g_autoptr(GBytes) bytes = g_string_free_to_bytes(text);
  return g_bytes_get_size(bytes) == 0 || pt_stage_push(self, gst_buffer_new_wrapped_bytes(bytes));
}

static const PtStageInfo info = {
    .title = "Forecast formatter",
    .description = "Writes forecasts as text",
    .flow = PT_FLOW_FORMAT,
    .reads = {{"forecasts", "pythiadecode or pythiaforecast"}},
    .properties = properties,
    .open = open_format,
    .reset = reset,
    .process = process,
    .media_type = media_type,
};

PT_DEFINE_STAGE(PtForecastFormat, pt_forecast_format, info)
