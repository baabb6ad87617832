#include "plugins/mqtt/broker.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>

#define PLAIN_PORT 1883
#define SECURE_PORT 8883

/* In seconds. */
#define KEEP_ALIVE 30
#define PATIENCE 10
#define FIRST_RETRY 0.1
#define LAST_RETRY 5

/* The messages that the broker may send ahead of our acknowledgements. */
#define UNACKNOWLEDGED 8192

void pt_broker_free(PtBroker *broker) {
  mosquitto_destroy(broker->client);
  pt_net_address_free(broker->address);
  g_free(broker->complaint);
  g_free(broker->id);
  g_free(broker);
}

static gboolean check_settings(const PtBrokerSettings *settings, const PtNetAddress *address,
                               GError **error) {
  const char *files[] = {settings->ca_file, settings->certificate, settings->key};
  if (!g_str_equal(address->scheme, "mqtt") && !g_str_equal(address->scheme, "mqtts"))
    return pt_fail(error, PT_ERROR_SETTING, "a broker's location starts with mqtt:// or mqtts://");
  for (gsize i = 0; i < G_N_ELEMENTS(files); i++)
    if (files[i] && !g_file_test(files[i], G_FILE_TEST_IS_REGULAR))
      return pt_fail(error, PT_ERROR_INPUT, "cannot read %s: there is no such file", files[i]);
  return TRUE;
}

PtBroker *pt_broker_new(gpointer stage, const PtBrokerSettings *settings, GError **error) {
  const char *location = settings->location ? settings->location : "";
  gboolean secure = g_str_has_prefix(location, "mqtts:");
  g_autoptr(PtNetAddress) address =
      pt_net_address_parse(location, secure ? SECURE_PORT : PLAIN_PORT, error);
  if (!address || !check_settings(settings, address, error))
    return NULL;
  PtBroker *broker = g_new(PtBroker, 1);
  *broker = (PtBroker){stage, g_steal_pointer(&address), .settings = settings, .secure = secure};
  pt_stage_gauge(stage, "connected", 0);
  return broker;
}

static void on_connect(G_GNUC_UNUSED struct mosquitto *client, void *data, int reason, int flags) {
  PtBroker *broker = data;
  broker->refusal = reason;
  broker->resumed = flags & 1;
  g_atomic_int_set(&broker->connected, reason == 0);
}

/* The cause of a failure of TLS is only logged. */
static void on_log(G_GNUC_UNUSED struct mosquitto *client, void *data, int level,
                   const char *text) {
  PtBroker *broker = data;
  if (level == MOSQ_LOG_ERR && !broker->complaint)
    broker->complaint = g_strdup(text);
}

/* Without this, OpenSSL would ask the terminal for an encrypted key's password. */
static int no_password(G_GNUC_UNUSED char *to, G_GNUC_UNUSED int size, G_GNUC_UNUSED int writing,
                       G_GNUC_UNUSED void *data) {
  return 0;
}

static int set_up_tls(PtBroker *broker) {
  const PtBrokerSettings *settings = broker->settings;
  const char *key = settings->key ? settings->key : settings->certificate;
  if (!settings->ca_file)
    mosquitto_int_option(broker->client, MOSQ_OPT_TLS_USE_OS_CERTS, 1);
  /* It insists on a file or a folder of authorities, and this one has none. */
  const char *folder = settings->ca_file ? NULL : "/dev/null";
  return mosquitto_tls_set(broker->client, settings->ca_file, folder, settings->certificate, key,
                           no_password);
}

static gpointer start_library(G_GNUC_UNUSED gpointer unused) {
  mosquitto_lib_init();
  return NULL;
}

static gboolean make_client(PtBroker *broker, GError **error) {
  static GOnce once = G_ONCE_INIT;
  g_once(&once, start_library, NULL);
  const PtNetAddress *address = broker->address;

  struct mosquitto *client =
      mosquitto_new(broker->id, broker->use.session == PT_SESSION_NONE, broker);
  if (!client)
    return pt_fail(error, PT_ERROR_NETWORK, "cannot make an MQTT client: %s", g_strerror(errno));
  mosquitto_destroy(broker->client);
  broker->client = client;
  broker->use.listen(client);
  /* This is what defers every write. */
  mosquitto_threaded_set(client, true);
  mosquitto_int_option(client, MOSQ_OPT_TCP_NODELAY, 1);
  mosquitto_int_option(client, MOSQ_OPT_RECEIVE_MAXIMUM, UNACKNOWLEDGED);
  mosquitto_connect_with_flags_callback_set(client, on_connect);
  const char *password =
      address->password ? address->password : g_getenv(PT_MQTT_PASSWORD_VARIABLE);
  int status = address->user ? mosquitto_username_pw_set(client, address->user, password) : 0;
  if (!status && broker->secure)
    status = set_up_tls(broker);
  return !status || pt_fail(error, PT_ERROR_SETTING,
                            "the user, certificate or key for the broker at %s cannot be used: %s",
                            address->name, mosquitto_strerror(status));
}

static void wait_for(PtBroker *broker, GCancellable *stop, int milliseconds) {
  GPollFD fds[2] = {{broker ? mosquitto_socket(broker->client) : -1,
                     broker && mosquitto_want_write(broker->client) ? G_IO_OUT : G_IO_IN}};
  gboolean stoppable = g_cancellable_make_pollfd(stop, fds + 1);
  g_poll(fds, 1 + stoppable, milliseconds);
  if (stoppable)
    g_cancellable_release_fd(stop);
}

void pt_broker_wait(PtBroker *broker, GCancellable *stop) {
  wait_for(broker, stop, 1000);
}

static int check(PtBroker *broker, int status) {
  if (status || mosquitto_socket(broker->client) < 0)
    g_atomic_int_set(&broker->connected, FALSE);
  return status;
}

void pt_broker_read(PtBroker *broker) {
  check(broker, mosquitto_loop_read(broker->client, 1));
}

/* The library writes each acknowledgement by itself; the cork joins them into few packets. */
void pt_broker_write(PtBroker *broker) {
  if (check(broker, mosquitto_loop_misc(broker->client)) || !mosquitto_want_write(broker->client))
    return;
  setsockopt(mosquitto_socket(broker->client), IPPROTO_TCP, TCP_CORK, &(int){1}, sizeof(int));
  check(broker, mosquitto_loop_write(broker->client, 1));
  setsockopt(mosquitto_socket(broker->client), IPPROTO_TCP, TCP_CORK, &(int){0}, sizeof(int));
}

void pt_broker_turn(PtBroker *broker) {
  check(broker, mosquitto_loop(broker->client, 100, 1));
}

/* The library's own connect() has no time limit and cannot be stopped, so this one goes first. */
static gboolean knock(const PtNetAddress *address, GCancellable *stop, GError **error) {
  g_autoptr(GSocketClient) client =
      g_object_new(G_TYPE_SOCKET_CLIENT, "timeout", PATIENCE, "enable-proxy", FALSE, NULL);
  g_autoptr(GSocketConnectable) host = g_network_address_new(address->host, address->port);
  g_autoptr(GError) failure = NULL;
  g_autoptr(GSocketConnection) connection = g_socket_client_connect(client, host, stop, &failure);
  if (!connection && !g_cancellable_is_cancelled(stop))
    return pt_fail(error, PT_ERROR_NETWORK, "cannot reach the broker at %s: %s", address->name,
                   failure->message);
  return connection != NULL;
}

static mosquitto_property *session_property(guint seconds) {
  mosquitto_property *properties = NULL;
  mosquitto_property_add_int32(&properties, MQTT_PROP_SESSION_EXPIRY_INTERVAL, seconds);
  return properties;
}

/* Nothing is written after the broker has accepted, since messages may follow at once. */
static int shake_hands(PtBroker *broker, GCancellable *stop) {
  mosquitto_property *properties = session_property(broker->use.session);
  mosquitto_property_add_int32(&properties, MQTT_PROP_MAXIMUM_PACKET_SIZE, PT_MQTT_MAX_BYTES);
  mosquitto_int_option(broker->client, MOSQ_OPT_PROTOCOL_VERSION,
                       broker->version_5 ? MQTT_PROTOCOL_V5 : MQTT_PROTOCOL_V311);
  int status =
      mosquitto_connect_bind_v5(broker->client, broker->address->host, broker->address->port,
                                KEEP_ALIVE, NULL, broker->version_5 ? properties : NULL);
  mosquitto_property_free_all(&properties);
  gint64 deadline = g_get_monotonic_time() + PATIENCE * G_USEC_PER_SEC;
  while (!status && !pt_broker_is_connected(broker)) {
    if (g_get_monotonic_time() > deadline || g_cancellable_is_cancelled(stop))
      return MOSQ_ERR_TIMEOUT;
    status = mosquitto_loop_write(broker->client, 1);
    if (!status)
      pt_broker_wait(broker, stop);
    status = status ? status : mosquitto_loop_read(broker->client, 1);
  }
  return status;
}

static int attempt(PtBroker *broker, GCancellable *stop) {
  g_clear_pointer(&broker->complaint, g_free);
  broker->refusal = 0;
  mosquitto_log_callback_set(broker->client, on_log);
  int status = check(broker, shake_hands(broker, stop));
  /* With a callback, the library formats a line for every message. */
  mosquitto_log_callback_set(broker->client, NULL);
  return status;
}

static gboolean connect_once(PtBroker *broker, GCancellable *stop, GError **error) {
  const char *name = broker->address->name;
  if (!knock(broker->address, stop, error))
    return FALSE;
  int status = attempt(broker, stop);
  if (broker->refusal == MQTT_RC_UNSUPPORTED_PROTOCOL_VERSION) {
    broker->version_5 = FALSE;
    status = attempt(broker, stop);
  }
  pt_stage_gauge(broker->stage, "connected", !status);
  if (!status || g_cancellable_is_cancelled(stop))
    return !status;
  if (broker->refusal)
    return pt_fail(
        error, PT_ERROR_NETWORK,
        "the broker at %s refused us (%s); check the user and the password", name,
        (broker->version_5 ? mosquitto_reason_string : mosquitto_connack_string)(broker->refusal));
  return pt_fail(error, PT_ERROR_NETWORK, "cannot talk to the broker at %s (%s); %s", name,
                 broker->complaint ? broker->complaint : mosquitto_strerror(status),
                 broker->secure ? "check that the port is for TLS, and give the authority that "
                                  "signed its certificate as ca-file"
                                : "if the port is for TLS, write mqtts://");
}

gboolean pt_broker_connect(PtBroker *broker, PtBrokerUse use, GCancellable *stop, GError **error) {
  broker->use = use;
  g_free(broker->id);
  broker->id = use.identity ? g_strconcat("pythia", use.identity, NULL)
                            : g_strdup_printf("pythia%08x%08x", g_random_int(), g_random_int());
  broker->version_5 = TRUE;
  g_atomic_int_set(&broker->connected, FALSE);
  return make_client(broker, error) && connect_once(broker, stop, error);
}

gboolean pt_broker_reconnect(PtBroker *broker, GCancellable *stop) {
  g_autofree char *said = NULL;
  double seconds = FIRST_RETRY;
  pt_stage_gauge(broker->stage, "connected", 0);
  pt_stage_count(broker->stage, "disconnections_total", 1);
  pt_post_note(broker->stage, "lost the broker at %s; trying again", broker->address->name);
  while (!g_cancellable_is_cancelled(stop)) {
    g_autoptr(GError) error = NULL;
    wait_for(NULL, stop, (int)(1000 * seconds));
    if (connect_once(broker, stop, &error)) {
      pt_post_note(broker->stage, "the broker at %s is back", broker->address->name);
      return TRUE;
    }
    if (error && g_strcmp0(said, error->message) != 0) {
      pt_post_note(broker->stage, "%s", error->message);
      g_free(said);
      said = g_strdup(error->message);
    }
    seconds = MIN(2 * seconds, LAST_RETRY);
  }
  return FALSE;
}

static void say_goodbye(PtBroker *broker) {
  mosquitto_property *end =
      broker->use.session == PT_SESSION_BRIEF ? session_property(PT_SESSION_NONE) : NULL;
  mosquitto_disconnect_v5(broker->client, MQTT_RC_NORMAL_DISCONNECTION, end);
  mosquitto_property_free_all(&end);
  mosquitto_loop_write(broker->client, 1);
  g_atomic_int_set(&broker->connected, FALSE);
}

/* 3.1.1 ends a session only when its client comes back and asks for a clean one. */
void pt_broker_disconnect(PtBroker *broker) {
  if (!pt_broker_is_connected(broker))
    return;
  say_goodbye(broker);
  if (broker->version_5 || broker->use.session != PT_SESSION_BRIEF)
    return;
  broker->use.session = PT_SESSION_NONE;
  if (make_client(broker, NULL) && knock(broker->address, NULL, NULL) && !attempt(broker, NULL))
    say_goodbye(broker);
}
