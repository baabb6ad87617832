/* forecastalert: raises and clears alerts on forecasts, anomalies and silent sensors.
 *
 *   ... ! forecastcalibrate ! forecastalert rules="anomaly; silent; q0.9>80 within 6h"
 *       ! forecastformat records=alerts ! fdsink
 *
 * Silence is timed by the wall clock once a batch has a `tick`, and otherwise by the newest time
 * among the `arrivals`. */
#include "core/watch/alerter.h"
#include "core/watch/records.h"
#include "plugins/forecast/keeper.h"

#define NOTES_PER_BATCH 10

typedef struct {
  PtStage parent;
  char *rules;
  int hold;
  PtKeeper keeper;

  PtAlerter *alerter;
  gboolean processed, realtime, noted_horizon;
} PtForecastAlert;

#define FIELD(name) offsetof(PtForecastAlert, name)

static const PtProperty properties[] = {
    {"rules", PT_STRING, FIELD(rules), "anomaly;silent",
     .blurb = "Rules such as q0.9>80 within 6h, anomaly>6 or silent>10min, with ; between them"},
    {"hold", PT_INTEGER, FIELD(hold), "3",
     "The forecasts or samples in a row that must keep well clear of a rule to clear its alert", 1,
     1000000, NULL},
    PT_KEEPER_PROPERTIES(PtForecastAlert),
    {0},
};

static void pack(GByteArray *bytes, gconstpointer alerter) {
  pt_pack_alerter(bytes, alerter);
}

static void unpack(PtUnpack *bytes, gpointer alerter) {
  pt_unpack_alerter(bytes, alerter);
}

static const PtKeptFile kept = {"alerts", 1, 1, pack, unpack};

static void reset(gpointer stage) {
  PtForecastAlert *self = stage;
  g_clear_pointer(&self->alerter, pt_alerter_free);
  self->processed = self->realtime = self->noted_horizon = FALSE;
}

static gboolean start(gpointer stage, GError **error) {
  PtForecastAlert *self = stage;
  GArray *rules = pt_rules_parse(self->rules, error);
  self->alerter = rules ? pt_alerter_new(rules, self->hold, self->keeper.limits) : NULL;
  return rules && pt_keeper_load(&self->keeper, &kept, self->alerter, error);
}

static gboolean answer(G_GNUC_UNUSED gpointer stage, GstStructure *question) {
  return gst_structure_has_name(question, PT_ARRIVALS_QUESTION);
}

static gboolean check_anomalies(PtAlerter *alerter, const GArray *anomalies, GError **error) {
  for (guint r = 0; !anomalies && r < alerter->rules->len; r++)
    if (g_array_index(alerter->rules, PtRule, r).kind == PT_RULE_ANOMALY)
      return pt_fail(error, PT_ERROR_PIPELINE,
                     "forecastalert needs `anomalies`; add forecastcalibrate before it");
  for (guint i = 0; anomalies && i < anomalies->len; i++)
    pt_alerter_check_anomaly(alerter, &g_array_index(anomalies, PtAnomaly, i));
  return TRUE;
}

static void note_short_horizon(PtForecastAlert *self, const PtWindow *window) {
  for (guint r = 0; r < self->alerter->rules->len && !self->noted_horizon; r++) {
    const PtRule *rule = &g_array_index(self->alerter->rules, PtRule, r);
    self->noted_horizon = rule->kind == PT_RULE_FORECAST &&
                          pt_span_steps(rule->span, window->grid.step, 0) > window->horizon;
    if (self->noted_horizon)
      pt_post_note(self,
                   "the alert \"%s\" sees only as far as the horizon of %d steps; lengthen it",
                   rule->text, window->horizon);
  }
}

/* In real time a batch's samples are all heard before any sensor is called silent, since the batch
 * may itself have been held up. */
static void check_silence(PtForecastAlert *self, const GPtrArray *forecasts,
                          const GArray *arrivals) {
  PtAlerter *alerter = self->alerter;
  if (self->realtime)
    pt_alerter_advance(alerter, g_get_monotonic_time());
  for (guint i = 0; arrivals && i < arrivals->len; i++) {
    const PtArrival *arrival = &g_array_index(arrivals, PtArrival, i);
    if (!self->realtime) {
      pt_alerter_advance(alerter, arrival->time.time);
      pt_alerter_check_silence(alerter);
    }
    pt_alerter_hear(alerter, arrival);
  }
  for (guint i = 0; self->realtime && i < forecasts->len; i++)
    pt_alerter_expect(alerter, ((const PtForecast *)forecasts->pdata[i])->window);
  if (self->realtime)
    pt_alerter_check_silence(alerter);
}

static void report(PtForecastAlert *self, const GArray *alerts) {
  guint raised = 0;
  for (guint i = 0; i < alerts->len; i++) {
    const PtAlert *alert = &g_array_index(alerts, PtAlert, i);
    g_autofree char *words = i < NOTES_PER_BATCH ? pt_alert_describe(alert) : NULL;
    raised += alert->state == PT_ALERT_RAISED;
    if (words)
      pt_post_note(self, "%s", words);
  }
  if (alerts->len > NOTES_PER_BATCH)
    pt_post_note(self, "and %u more alerts", alerts->len - NOTES_PER_BATCH);
  pt_stage_count(self, "alerts_total", raised);
  pt_stage_gauge(self, "alerts_active", self->alerter->active);
}

/* Changes are saved with the next batch, once they have gone downstream: after a crash an alert may
 * be raised twice, but is never lost. */
static gboolean process(gpointer stage, GstBuffer *batch, GError **error) {
  PtForecastAlert *self = stage;
  const GPtrArray *forecasts = pt_batch_get(batch, "forecasts");
  if ((!self->alerter && !start(self, error)) ||
      !pt_keeper_save(&self->keeper, &kept, self->alerter, FALSE, error) ||
      !check_anomalies(self->alerter, pt_batch_get(batch, "anomalies"), error))
    return FALSE;
  for (guint i = 0; i < forecasts->len; i++) {
    const PtForecast *forecast = forecasts->pdata[i];
    if (!pt_alerter_check_forecast(self->alerter, forecast, error))
      return FALSE;
    note_short_horizon(self, forecast->window);
  }
  self->realtime = self->realtime || pt_batch_get(batch, "tick");
  check_silence(self, forecasts, pt_batch_get(batch, "arrivals"));
  g_autoptr(GArray) alerts = pt_alerter_take_changes(self->alerter);
  pt_batch_set(batch, "alerts", G_TYPE_ARRAY, alerts);
  report(self, alerts);
  if (alerts->len)
    pt_keeper_touch(&self->keeper);
  self->processed = TRUE;
  return TRUE;
}

static gboolean finish(gpointer stage, GError **error) {
  PtForecastAlert *self = stage;
  if (!self->processed)
    return TRUE;
  for (guint r = 0; r < self->alerter->rules->len; r++) {
    const PtRule *rule = &g_array_index(self->alerter->rules, PtRule, r);
    if (rule->pattern && !self->alerter->used[r])
      pt_post_note(self, "the alert \"%s\" matched no series", rule->text);
  }
  pt_keeper_touch(&self->keeper);
  return pt_keeper_save(&self->keeper, &kept, self->alerter, TRUE, error);
}

static const PtStageInfo info = {
    .title = "Alerts",
    .description = "Raises and clears alerts on forecasts, anomalies and silent sensors",
    .flow = PT_FLOW_FILTER,
    .reads = {{"forecasts", "pythiaforecast or forecastnaive"}},
    .writes = "alerts",
    .properties = properties,
    .open = start,
    .close = reset,
    .reset = reset,
    .process = process,
    .finish = finish,
    .answer = answer,
};

PT_DEFINE_STAGE(PtForecastAlert, pt_forecast_alert, info)
