/* A connection to an MQTT broker. Reading writes nothing to it, not even an acknowledgement. One
 * thread drives it; others may publish. */
#pragma once

#include "core/address.h"
#include "plugins/base/stage.h"

#include <mosquitto.h>
#include <mqtt_protocol.h>

#define PT_MQTT_PASSWORD_VARIABLE "PYTHIA_MQTT_PASSWORD"

/* Larger messages are not wanted from the broker. */
#define PT_MQTT_MAX_BYTES (1 << 20)

/* Results are published under PREFIX/KIND/. */
#define PT_MQTT_KINDS \
  { "forecasts", "alerts", "anomalies", NULL }
#define PT_MQTT_PREFIX "pythia"

/* A question that a stage that publishes results answers with the string "prefix". */
#define PT_PREFIX_QUESTION "pythia-mqtt-prefix"

typedef struct {
  char *location, *ca_file, *certificate, *key;
} PtBrokerSettings;

/* clang-format off */

/* For a struct with PtBrokerSettings in `settings`. */
#define PT_BROKER_PROPERTIES(Type, path) \
  {"location", PT_STRING, offsetof(Type, settings.location), \
   .blurb = "mqtt[s]://[USER[:PASSWORD]@]HOST[:PORT]/" path "; the password may be in $" \
            PT_MQTT_PASSWORD_VARIABLE}, \
  {"ca-file", PT_STRING, offsetof(Type, settings.ca_file), \
   .blurb = "The certificates that vouch for the broker; by default, the system's"}, \
  {"certificate", PT_STRING, offsetof(Type, settings.certificate), \
   .blurb = "A PEM file with a client certificate"}, \
  {"key", PT_STRING, offsetof(Type, settings.key), \
   .blurb = "A PEM file with its unencrypted key; by default, the same file"}

/* clang-format on */

/* How many seconds the broker is asked to keep the session of a client that has gone. A brief one
 * is for reconnecting, and is ended on disconnecting. */
typedef enum {
  PT_SESSION_NONE = 0,
  PT_SESSION_BRIEF = 600,
  PT_SESSION_LASTING = 7 * 24 * 3600,
} PtSession;

typedef struct {
  PtSession session;
  const char *identity;                     /* of a lasting session, and borrowed */
  void (*listen)(struct mosquitto *client); /* sets the callbacks of each new client */
} PtBrokerUse;

typedef struct {
  PtStage *stage; /* which posts its notes, and has its figures */
  PtNetAddress *address;
  struct mosquitto *client; /* its user data is this struct */
  gboolean resumed;         /* the broker still had our session */
  gboolean version_5;       /* rather than 3.1.1 */

  const PtBrokerSettings *settings;
  PtBrokerUse use;
  char *id;
  gboolean secure;
  int connected;   /* atomic */
  int refusal;     /* the reason code of the last CONNACK */
  char *complaint; /* the first error that the library logged during this attempt */
} PtBroker;

/* Checks the settings, which it borrows, without touching the network. */
PtBroker *pt_broker_new(gpointer stage, const PtBrokerSettings *settings, GError **error);
void pt_broker_free(PtBroker *broker);

/* Makes `client`, and tries once to connect. Fails with no error if it was stopped. */
gboolean pt_broker_connect(PtBroker *broker, PtBrokerUse use, GCancellable *stop, GError **error);

/* After the connection is lost: tries until it is back or stopped. */
gboolean pt_broker_reconnect(PtBroker *broker, GCancellable *stop);

/* Waits up to a second for room to write what is queued or, if nothing is, for something to read.
 */
void pt_broker_wait(PtBroker *broker, GCancellable *stop);

/* Handles a packet, if one is there. */
void pt_broker_read(PtBroker *broker);

void pt_broker_write(PtBroker *broker);

/* Waits a moment, reads and writes: all that a client needs if it only publishes. */
void pt_broker_turn(PtBroker *broker);

/* Writes what is queued, and says goodbye. */
void pt_broker_disconnect(PtBroker *broker);

static inline gboolean pt_broker_is_connected(PtBroker *broker) {
  return g_atomic_int_get(&broker->connected);
}
