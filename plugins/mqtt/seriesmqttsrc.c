/* seriesmqttsrc: samples from an MQTT broker. A message's topic is its series' id.
 *
 *   seriesmqttsrc location=mqtt://localhost/sensors/# ! serieswindow mode=live realtime=true ! ...
 *
 * It reads what has come, pushes that as one batch, and only then acknowledges it. A stage that
 * journals samples before it returns therefore loses none, as long as no queue comes between. */
#include "core/series/messages.h"
#include "plugins/base/reading.h"
#include "plugins/mqtt/broker.h"
#include "plugins/mqtt/receipts.h"

#include <sys/socket.h>

#define MOST_MESSAGES 4096
#define MOST_BYTES (8 << 20)

/* Every message that may come again must still have its receipt, but Mosquitto 2.0.11 sends a whole
 * backlog without waiting for acknowledgements. So nothing is read while any are unwritten, and the
 * socket holds few. */
#define SEND_BUFFER 16384

/* While messages pour in, a batch waits for more, since each batch costs a write to the disk. */
#define POURING 4
#define LINGERS 8
#define LINGER_MICROSECONDS 2000

typedef struct {
  guint messages, malformed, repeated, ignored;
  gsize bytes;
} Round;

typedef struct {
  PtStage parent;
  PtBrokerSettings settings;
  PtReadOptions reading;

  PtBroker *broker;
  const char *filter;
  /* These last for one run. */
  GStrv own_topics; /* how they start */
  PtMessages *messages;
  PtReceipts receipts;
  Round round;
  int granted; /* the subscription's QoS, or why it was refused */
  gint64 next_complaint;
} PtMqttSource;

static const PtProperty properties[] = {
    PT_BROKER_PROPERTIES(PtMqttSource, "TOPIC, which may have wildcards"),
    PT_READING_PROPERTIES(PtMqttSource),
    {0},
};

static gboolean open_source(gpointer stage, GError **error) {
  PtMqttSource *self = stage;
  self->broker = pt_broker_new(self, &self->settings, error);
  if (!self->broker)
    return FALSE;
  self->filter = *self->broker->address->path ? self->broker->address->path : "#";
  if (g_str_has_prefix(self->filter, "$share/"))
    return pt_fail(error, PT_ERROR_SETTING,
                   "a shared subscription scatters each sensor's samples; use --shard instead");
  return (!mosquitto_sub_topic_check(self->filter) &&
          !mosquitto_validate_utf8(self->filter, (int)strlen(self->filter))) ||
         pt_fail(error, PT_ERROR_SETTING,
                 "\"%s\" is no MQTT topic; + stands for a whole level, and # for all the last ones",
                 self->filter);
}

static void close_source(gpointer stage) {
  g_clear_pointer(&((PtMqttSource *)stage)->broker, pt_broker_free);
}

/* A session that resumes may still be subscribed to what an earlier run wanted. */
static gboolean is_wanted(const PtMqttSource *self, const char *topic) {
  bool wanted = false;
  mosquitto_topic_matches_sub(self->filter, topic, &wanted);
  for (char **own = self->own_topics; *own && wanted; own++)
    wanted = !g_str_has_prefix(topic, *own);
  return wanted;
}

static void add_samples(PtMqttSource *self, const struct mosquitto_message *message) {
  g_autoptr(GError) error = NULL;
  PtMessage payload = {message->topic, message->payload, message->payloadlen, g_get_real_time(),
                       message->retain};
  if (pt_messages_add(self->messages, &payload, &error))
    return;
  self->round.malformed++;
  if (g_get_monotonic_time() < self->next_complaint)
    return;
  self->next_complaint = g_get_monotonic_time() + PT_MINUTE;
  pt_post_note(self, "%s; such messages are counted and skipped", error->message);
}

/* An empty message only clears a retained one. */
static void on_message(G_GNUC_UNUSED struct mosquitto *client, void *broker,
                       const struct mosquitto_message *message) {
  PtMqttSource *self = (PtMqttSource *)((PtBroker *)broker)->stage;
  self->round.messages++;
  self->round.bytes += message->payloadlen;
  if (!pt_receipts_add(&self->receipts, message))
    self->round.repeated++;
  else if (!message->payloadlen || !is_wanted(self, message->topic))
    self->round.ignored++;
  else
    add_samples(self, message);
}

static void on_subscribe(G_GNUC_UNUSED struct mosquitto *client, void *broker,
                         G_GNUC_UNUSED int packet, int count, const int *granted) {
  PtMqttSource *self = (PtMqttSource *)((PtBroker *)broker)->stage;
  self->granted = count ? granted[0] : MQTT_RC_UNSPECIFIED;
  if (self->granted < MQTT_RC_UNSPECIFIED)
    pt_post_note(self, "subscribed to %s at %s%s", self->filter, self->broker->address->name,
                 self->granted ? "" : ", but only with QoS 0, which may lose samples");
}

static void set_callbacks(struct mosquitto *client) {
  mosquitto_message_callback_set(client, on_message);
  mosquitto_subscribe_callback_set(client, on_subscribe);
}

static void subscribe(PtMqttSource *self) {
  setsockopt(mosquitto_socket(self->broker->client), SOL_SOCKET, SO_SNDBUF, &(int){SEND_BUFFER},
             sizeof(int));
  if (self->broker->resumed)
    pt_receipts_expect_repeats(&self->receipts);
  mosquitto_subscribe_v5(self->broker->client, NULL, self->filter, 1, MQTT_SUB_OPT_SEND_RETAIN_NEW,
                         NULL);
}

static gboolean is_full(const PtMqttSource *self) {
  return self->round.messages >= MOST_MESSAGES || self->round.bytes >= MOST_BYTES ||
         pt_messages_is_full(self->messages);
}

static gboolean read_message(PtMqttSource *self) {
  guint before = self->round.messages;
  pt_broker_read(self->broker);
  return self->round.messages > before;
}

static void read_round(PtMqttSource *self) {
  for (int i = 0; i <= LINGERS; i++) {
    guint before = self->round.messages;
    while (!is_full(self) && read_message(self))
      continue;
    if (self->round.messages - before < POURING || is_full(self) || i == LINGERS)
      return;
    g_usleep(LINGER_MICROSECONDS);
  }
}

static gboolean push_round(PtMqttSource *self) {
  Round round = self->round;
  self->round = (Round){0};
  g_autoptr(PtTable) table = pt_messages_take(self->messages);
  if (table) {
    g_autoptr(GBytes) receipts = pt_receipts_take(&self->receipts);
    GstBuffer *batch = pt_batch_new();
    pt_batch_set(batch, "samples", pt_table_get_type(), table);
    pt_batch_set(batch, "receipts", G_TYPE_BYTES, receipts);
    if (!pt_stage_push(self, batch))
      return FALSE;
  }
  pt_stage_count(self, "messages_repeated_total", round.repeated);
  pt_stage_count(self, "messages_ignored_total", round.ignored);
  pt_stage_count(self, "malformed_total", round.malformed);
  /* Last, so that whoever sees a message counted also sees what became of it. */
  pt_stage_count(self, "messages_total", round.messages);
  return TRUE;
}

/* When a push fails, its acknowledgements are never written. */
static gboolean receive(PtMqttSource *self, GCancellable *stop, GError **error) {
  PtBroker *broker = self->broker;
  subscribe(self);
  for (;;) {
    if (!mosquitto_want_write(broker->client))
      read_round(self);
    if (!push_round(self))
      return FALSE;
    if (self->granted >= MQTT_RC_UNSPECIFIED)
      return pt_fail(error, PT_ERROR_NETWORK,
                     "the broker at %s does not let us subscribe to %s (%s)", broker->address->name,
                     self->filter, mosquitto_reason_string(self->granted));
    pt_broker_write(broker);
    if (g_cancellable_is_cancelled(stop))
      break;
    if (pt_broker_is_connected(broker))
      pt_broker_wait(broker, stop);
    else if (pt_broker_reconnect(broker, stop))
      subscribe(self);
  }
  pt_broker_disconnect(broker);
  return TRUE;
}

static GStrv list_own_topics(PtMqttSource *self) {
  g_autoptr(GstStructure) question = gst_structure_new_empty(PT_PREFIX_QUESTION);
  pt_stage_ask(self, &question);
  const char *prefixes[] = {PT_MQTT_PREFIX, gst_structure_get_string(question, "prefix"), NULL};
  const char *kinds[] = PT_MQTT_KINDS;
  g_autoptr(GStrvBuilder) topics = g_strv_builder_new();
  for (const char **prefix = prefixes; *prefix; prefix++)
    for (const char **kind = kinds; *kind; kind++) {
      g_autofree char *topic = g_strdup_printf("%s/%s/", *prefix, *kind);
      g_strv_builder_add(topics, topic);
    }
  return g_strv_builder_end(topics);
}

static gboolean run(gpointer stage, GCancellable *stop, GError **error) {
  PtMqttSource *self = stage;
  g_autoptr(GstStructure) state = gst_structure_new_empty(PT_STATE_QUESTION);
  g_autoptr(GBytes) receipts = NULL;
  if (pt_stage_ask(self, &state))
    gst_structure_get(state, "receipts", G_TYPE_BYTES, &receipts, NULL);
  self->receipts = pt_receipts_new(receipts);
  self->own_topics = list_own_topics(self);
  self->messages = pt_messages_new(&self->reading);
  self->granted = 0;
  const char *identity = gst_structure_get_string(state, "identity");
  PtBrokerUse use = {identity ? PT_SESSION_LASTING : PT_SESSION_BRIEF, identity, set_callbacks};
  return pt_broker_connect(self->broker, use, stop, error) && receive(self, stop, error);
}

static void reset(gpointer stage) {
  PtMqttSource *self = stage;
  pt_receipts_clear(&self->receipts);
  g_clear_pointer(&self->own_topics, g_strfreev);
  g_clear_pointer(&self->messages, pt_messages_free);
}

static const PtStageInfo info = {
    .title = "MQTT source of samples",
    .description = "Subscribes to sensors that publish numbers, JSON or line protocol",
    .flow = PT_FLOW_SOURCE,
    .writes = "samples,receipts",
    .properties = properties,
    .open = open_source,
    .close = close_source,
    .reset = reset,
    .run = run,
};

PT_DEFINE_STAGE(PtMqttSource, pt_mqtt_source, info)
