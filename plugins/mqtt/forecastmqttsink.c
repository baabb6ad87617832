/* forecastmqttsink: publishes forecasts, alerts and anomaly scores with QoS 1, each under a topic
 * such as PREFIX/forecasts/ID/TARGET.
 *
 *   ... ! pythiaforecast ! forecastmqttsink location=mqtt://localhost/site7 retain=true */
#include "core/series/document.h"
#include "core/watch/records.h"
#include "plugins/mqtt/broker.h"

/* Past this many unacknowledged messages, the stream waits for the broker or, while there is none,
 * forecasts are dropped. Alerts have twice the room. */
#define MOST_WAITING 4096

/* Mosquitto hangs up on a topic of more than 200. */
#define MOST_LEVELS 64

#define FAREWELL_SECONDS 10

typedef struct {
  PtStage parent;
  PtBrokerSettings settings;
  char *records;
  int format;
  gboolean retain;

  PtBroker *broker;
  char *prefix;
  GStrv wanted;
  GCancellable *stop;
  GThread *thread;
  GMutex lock;
  GCond acknowledged;
  int waiting; /* `lock` guards it */
  gboolean said_refusal;
} PtMqttSink;

static const PtProperty properties[] = {
    PT_BROKER_PROPERTIES(PtMqttSink, "PREFIX, by default " PT_MQTT_PREFIX),
    {"format", PT_CHOICE, offsetof(PtMqttSink, format), "json",
     "Of a forecast: CSV, JSON Lines, line protocol, or one JSON object",
     .choices = "csv,jsonl,influx,json"},
    {"records", PT_STRING, offsetof(PtMqttSink, records), "forecasts,alerts",
     .blurb = "What to publish, among forecasts, alerts and anomalies"},
    {"retain", PT_BOOLEAN, offsetof(PtMqttSink, retain),
     .blurb = "Have the broker keep each series' newest forecast for later subscribers"},
    {0},
};

enum { FORMAT_DOCUMENT = PT_FORMAT_LINE_PROTOCOL + 1 };

enum { FORECASTS, ALERTS, ANOMALIES };
static const char *const kinds[] = PT_MQTT_KINDS;

static void change_waiting(PtMqttSink *self, int change) {
  g_mutex_lock(&self->lock);
  self->waiting += change;
  g_cond_signal(&self->acknowledged);
  g_mutex_unlock(&self->lock);
}

static void on_publish(G_GNUC_UNUSED struct mosquitto *client, void *broker,
                       G_GNUC_UNUSED int packet, int reason,
                       G_GNUC_UNUSED const mosquitto_property *more) {
  PtMqttSink *self = (PtMqttSink *)((PtBroker *)broker)->stage;
  gboolean refused = reason >= MQTT_RC_UNSPECIFIED;
  pt_stage_count(self, refused ? "unpublished_total" : "published_total", 1);
  if (refused && !self->said_refusal)
    pt_post_note(self, "the broker at %s refuses what we publish under %s (%s)",
                 self->broker->address->name, self->prefix, mosquitto_reason_string(reason));
  self->said_refusal = self->said_refusal || refused;
  change_waiting(self, -1);
}

static void set_callbacks(struct mosquitto *client) {
  mosquitto_publish_v5_callback_set(client, on_publish);
}

static gpointer keep_connection(gpointer stage) {
  PtMqttSink *self = stage;
  while (!g_cancellable_is_cancelled(self->stop))
    if (pt_broker_is_connected(self->broker))
      pt_broker_turn(self->broker);
    else
      pt_broker_reconnect(self->broker, self->stop);
  pt_broker_disconnect(self->broker);
  return NULL;
}

static gboolean open_sink(gpointer stage, GError **error) {
  PtMqttSink *self = stage;
  self->wanted = pt_split_list(self->records);
  for (char **kind = self->wanted; *kind; kind++)
    if (!g_strv_contains(kinds, *kind))
      return pt_fail(error, PT_ERROR_SETTING,
                     "cannot publish \"%s\"; the records are forecasts, alerts and anomalies",
                     *kind);
  self->broker = pt_broker_new(self, &self->settings, error);
  if (!self->broker)
    return FALSE;
  const char *path = self->broker->address->path;
  self->prefix = *path ? g_strndup(path, strlen(path) - g_str_has_suffix(path, "/"))
                       : g_strdup(PT_MQTT_PREFIX);
  if (mosquitto_pub_topic_check(self->prefix) || mosquitto_validate_utf8(path, (int)strlen(path)))
    return pt_fail(error, PT_ERROR_SETTING,
                   "cannot publish under \"%s\"; give a topic without + or #", path);
  self->stop = g_cancellable_new();
  self->waiting = 0;
  PtBrokerUse use = {PT_SESSION_NONE, .listen = set_callbacks};
  if (!pt_broker_connect(self->broker, use, self->stop, error))
    return FALSE;
  self->thread = g_thread_new("mqtt", keep_connection, self);
  return TRUE;
}

static void close_sink(gpointer stage) {
  PtMqttSink *self = stage;
  g_cancellable_cancel(self->stop);
  g_clear_pointer(&self->thread, g_thread_join);
  g_clear_object(&self->stop);
  g_clear_pointer(&self->broker, pt_broker_free);
  g_clear_pointer(&self->prefix, g_free);
  g_clear_pointer(&self->wanted, g_strfreev);
}

static gboolean answer(gpointer stage, GstStructure *question) {
  const PtMqttSink *self = stage;
  if (!self->prefix || !gst_structure_has_name(question, PT_PREFIX_QUESTION))
    return FALSE;
  gst_structure_set(question, "prefix", G_TYPE_STRING, self->prefix, NULL);
  return TRUE;
}

/* What a topic cannot hold is escaped as in a URL. */
static void append_levels(GString *topic, const char *name) {
  gboolean valid = mosquitto_validate_utf8(name, (int)strlen(name)) == 0;
  int levels = 0;
  if (*name)
    g_string_append_c(topic, '/');
  for (const guchar *c = (const guchar *)name; *c; c++)
    if (strchr("+#%", *c) || (*c == '/' && ++levels > MOST_LEVELS) ||
        (!valid && !g_ascii_isprint(*c)))
      g_string_append_printf(topic, "%%%02X", *c);
    else
      g_string_append_c(topic, (char)*c);
}

/* Until at most `most` messages wait, the deadline passes, the broker is lost or we stop. */
static int wait_for_broker(PtMqttSink *self, int most, gint64 deadline) {
  g_autoptr(GstPad) pad = gst_element_get_static_pad(GST_ELEMENT(self), "sink");
  G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
  while (self->waiting > most && pt_broker_is_connected(self->broker) &&
         !GST_PAD_IS_FLUSHING(pad) && g_get_monotonic_time() < deadline)
    g_cond_wait_until(&self->acknowledged, &self->lock, g_get_monotonic_time() + PT_SECOND / 10);
  return self->waiting;
}

/* The library keeps a message that it could not send for want of a connection. */
static void publish(PtMqttSink *self, int kind, const char *id, const char *target,
                    const GString *payload) {
  g_autoptr(GString) topic = g_string_new(self->prefix);
  g_string_append_printf(topic, "/%s", kinds[kind]);
  append_levels(topic, id);
  append_levels(topic, target);
  int room = kind == ALERTS ? 2 * MOST_WAITING : MOST_WAITING;
  int status = wait_for_broker(self, room, G_MAXINT64) > room
                   ? MOSQ_ERR_NOMEM
                   : mosquitto_publish(self->broker->client, NULL, topic->str, (int)payload->len,
                                       payload->str, 1, self->retain && kind == FORECASTS);
  if (status == MOSQ_ERR_SUCCESS || status == MOSQ_ERR_NO_CONN)
    change_waiting(self, 1);
  else
    pt_stage_count(self, "unpublished_total", 1);
}

static void publish_forecast(PtMqttSink *self, const PtForecast *forecast, int row) {
  g_autoptr(GString) payload = g_string_new(NULL);
  if (self->format == PT_FORMAT_CSV)
    pt_write_header(payload, forecast);
  if (self->format == FORMAT_DOCUMENT)
    pt_write_document(payload, forecast, row);
  else
    pt_write_target(payload, forecast, row, self->format);
  publish(self, FORECASTS, forecast->window->id, forecast->window->names[row], payload);
}

static PtFormat line_format(const PtMqttSink *self) {
  return self->format == FORMAT_DOCUMENT ? PT_FORMAT_JSON_LINES : self->format;
}

static void publish_alert(PtMqttSink *self, const PtAlert *alert) {
  g_autoptr(GString) payload = g_string_new(self->format == PT_FORMAT_CSV ? PT_ALERT_HEADER : "");
  pt_write_alert(payload, alert, line_format(self));
  publish(self, ALERTS, alert->id, alert->target, payload);
}

static void publish_anomaly(PtMqttSink *self, const PtAnomaly *anomaly) {
  g_autoptr(GString) payload = g_string_new(self->format == PT_FORMAT_CSV ? PT_ANOMALY_HEADER : "");
  pt_write_anomaly(payload, anomaly, line_format(self));
  publish(self, ANOMALIES, anomaly->id, anomaly->target, payload);
}

/* NULL if they are not wanted, or not there. */
static gpointer records_of(const PtMqttSink *self, GstBuffer *batch, int kind) {
  return g_strv_contains((const char *const *)self->wanted, kinds[kind])
             ? pt_batch_get(batch, kinds[kind])
             : NULL;
}

static gboolean process(gpointer stage, GstBuffer *batch, G_GNUC_UNUSED GError **error) {
  PtMqttSink *self = stage;
  const GPtrArray *forecasts = records_of(self, batch, FORECASTS);
  const GArray *alerts = records_of(self, batch, ALERTS),
               *anomalies = records_of(self, batch, ANOMALIES);
  for (guint i = 0; alerts && i < alerts->len; i++)
    publish_alert(self, &g_array_index(alerts, PtAlert, i));
  for (guint i = 0; forecasts && i < forecasts->len; i++)
    for (int row = 0; row < ((const PtForecast *)forecasts->pdata[i])->n_rows; row++)
      publish_forecast(self, forecasts->pdata[i], row);
  for (guint i = 0; anomalies && i < anomalies->len; i++)
    publish_anomaly(self, &g_array_index(anomalies, PtAnomaly, i));
  return TRUE;
}

static gboolean finish(gpointer stage, GError **error) {
  PtMqttSink *self = stage;
  int left = wait_for_broker(self, 0, g_get_monotonic_time() + FAREWELL_SECONDS * PT_SECOND);
  return left <= 0 ||
         pt_fail(error, PT_ERROR_NETWORK, "the last %d results did not reach the broker at %s",
                 left, self->broker->address->name);
}

static const PtStageInfo info = {
    .title = "MQTT sink of forecasts",
    .description = "Publishes forecasts and alerts",
    .flow = PT_FLOW_SINK,
    .reads = {{"forecasts", "pythiadecode or pythiaforecast"}},
    .properties = properties,
    .open = open_sink,
    .close = close_sink,
    .process = process,
    .finish = finish,
    .answer = answer,
};

PT_DEFINE_STAGE(PtMqttSink, pt_mqtt_sink, info)
