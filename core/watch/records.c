#include "core/watch/records.h"

#include <math.h>

const char *const pt_alert_state_names[] = {"raised", "cleared", "standing", "dropped"};

static void anomaly_clear(gpointer data) {
  PtAnomaly *anomaly = data;
  g_ref_string_release(anomaly->id);
  g_ref_string_release(anomaly->target);
}

GArray *pt_anomalies_new(void) {
  GArray *anomalies = g_array_new(FALSE, FALSE, sizeof(PtAnomaly));
  g_array_set_clear_func(anomalies, anomaly_clear);
  return anomalies;
}

static void alert_clear(gpointer data) {
  PtAlert *alert = data;
  g_ref_string_release(alert->id);
  g_ref_string_release(alert->target);
  g_ref_string_release(alert->rule);
}

GArray *pt_alerts_new(void) {
  GArray *alerts = g_array_new(FALSE, FALSE, sizeof(PtAlert));
  g_array_set_clear_func(alerts, alert_clear);
  return alerts;
}

/* In the line protocol, the `first` field ends the tags. */
static GString *write_key(GString *text, const char *key, gboolean first, PtFormat format) {
  g_string_append_c(text, first && format == PT_FORMAT_LINE_PROTOCOL ? ' ' : ',');
  if (format == PT_FORMAT_JSON_LINES)
    g_string_append(g_string_append(g_string_append_c(text, '"'), key), "\":");
  else if (format == PT_FORMAT_LINE_PROTOCOL)
    g_string_append_c(g_string_append(text, key), '=');
  return text;
}

static void write_time(GString *text, PtTime time, PtFormat format) {
  const char *quote = format == PT_FORMAT_CSV ? "" : "\"";
  pt_time_append(g_string_append(text, quote), time);
  g_string_append(text, quote);
}

static void write_start(GString *text, const char *kind, const char *id, const char *target,
                        PtTime time, PtFormat format) {
  pt_write_series(text, kind, id, target, format);
  if (format != PT_FORMAT_LINE_PROTOCOL)
    write_time(write_key(text, "timestamp", FALSE, format), time, format);
}

void pt_write_anomaly(GString *text, const PtAnomaly *anomaly, PtFormat format) {
  double width = anomaly->high - anomaly->low;
  write_start(text, "anomaly", anomaly->id, anomaly->target, anomaly->time, format);
  pt_write_number(write_key(text, "value", TRUE, format), anomaly->value, 0);
  pt_write_number(write_key(text, "expected", FALSE, format), anomaly->expected, width);
  pt_write_number(write_key(text, "low", FALSE, format), anomaly->low, width);
  pt_write_number(write_key(text, "high", FALSE, format), anomaly->high, width);
  pt_write_number(write_key(text, "score", FALSE, format),
                  round(anomaly->score * 1000) / 1000 + 0.0, 1);
  pt_write_end(text, anomaly->time, format);
}

void pt_write_alert(GString *text, const PtAlert *alert, PtFormat format) {
  const char *quote = format == PT_FORMAT_CSV ? "" : "\"";
  write_start(text, "alert", alert->id, alert->target, alert->time, format);
  if (format == PT_FORMAT_LINE_PROTOCOL)
    pt_write_tag(text, "alert", alert->rule);
  else
    (format == PT_FORMAT_CSV ? pt_write_csv_field : pt_write_json_string)(
        write_key(text, "alert", FALSE, format), alert->rule);
  g_string_append_printf(write_key(text, "state", TRUE, format), "%s%s%s", quote,
                         pt_alert_state_names[alert->state], quote);
  pt_write_number(write_key(text, "value", FALSE, format), alert->value, 0);
  write_time(write_key(text, "when", FALSE, format), alert->when, format);
  pt_write_end(text, alert->time, format);
}

char *pt_alert_describe(const PtAlert *alert) {
  GString *text = g_string_new("alert ");
  g_string_append_printf(text, "%s: \"", pt_alert_state_names[alert->state]);
  pt_write_printable(text, alert->rule);
  pt_write_printable(g_string_append(text, *alert->id || *alert->target ? "\" on " : "\""),
                     alert->id);
  pt_write_printable(g_string_append(text, *alert->id && *alert->target ? "/" : ""), alert->target);
  pt_time_append(g_string_append(text, " at "), alert->time);
  pt_write_number(g_string_append(text, ", value "), alert->value, fabs(alert->value));
  if (alert->when.time != alert->time.time)
    pt_time_append(g_string_append(text, ", from "), alert->when);
  return g_string_free(text, FALSE);
}
