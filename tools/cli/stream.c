#include "core/address.h"
#include "tools/cli/console.h"
#include "tools/cli/forecast.h"

#include <glib/gstdio.h>

#define DEMO_SENSORS "6"
#define SIDE_SHARE 8

static const PtOption options[] = {
    {"every", "LENGTH", .help = "Steps or a duration between a series' forecasts (default: 1)"},
    {"alert", "RULE",
     .help = "Such as 'q0.9>80 within 6h'; repeatable (default: anomaly and silent)",
     .repeats = TRUE},
    {"records", "A,B",
     .help = "Of forecasts, alerts and anomalies (default: forecasts; for MQTT, alerts too)"},
    {"serve", "[HOST:]PORT", .help = "Serve the live page and the HTTP interface (on 127.0.0.1)"},
    {"serve-names", "A,B", .help = "Host names by which the server is reached"},
    {"state", "DIR", .help = "Keep histories and calibration here across restarts"},
    {"history", "FILE", .help = "Start from the samples in this file"},
    {"history-time", "COLUMN", .help = "Its time column, if that is not found by itself"},
    {"history-id", "A,B", .help = "Likewise, its columns that tell series apart"},
    {"shard", "I/N", .help = "Take only share I, from 0, of the series"},
    {"latency", "MS", .help = "How long a due series may wait for a fuller batch (default: 20)"},
    {"max-series", "COUNT", .help = "Forget the idlest series beyond this many (default: 100000)"},
    {"memory", "MIB", .help = "For histories; the rest takes up to 3/8 as much (default: 2048)"},
    {"ca-file", "FILE", .help = "Certificates that vouch for the broker (default: the system's)"},
    {"certificate", "FILE", .help = "A client certificate for the broker"},
    {"key", "FILE", .help = "Its key"},
    {"retain", .help = "Have the broker keep each series' newest forecast"},
    {"output", "FILE|URL|-",
     "Append to a file, or publish to mqtt://HOST/PREFIX (default: standard output, or with "
     "--serve nothing)",
     'o'},
    {"print-pipeline", .help = "Print the equivalent gst-launch-1.0 line instead of running"},
    {"quiet", NULL, "Show no notes or progress", 'q'},
    {0},
};

static gboolean is_broker(const char *text) {
  return g_str_has_prefix(text, "mqtt://") || g_str_has_prefix(text, "mqtts://");
}

static void set_broker(GHashTable *parameters, const char *name, const char *location) {
  g_autofree char *hidden = pt_net_address_hide_password(location);
  gboolean hide =
      g_hash_table_contains(parameters, "print-pipeline") && !g_str_equal(hidden, location);
  if (hide)
    pt_console_say("the password is left out; the line reads it from $PYTHIA_MQTT_PASSWORD");
  pt_parameters_set(parameters, name, hide ? hidden : location);
}

static gboolean set_socket(GHashTable *parameters, const char *source, GError **error) {
  g_autoptr(PtNetAddress) address = pt_net_address_parse(source, -1, error);
  if (!address)
    return FALSE;
  gboolean udp = g_str_equal(address->scheme, "udp");
  g_autofree char *port = g_strdup_printf("%d", address->port);
  pt_parameters_set(parameters, "socket",
                    udp                                     ? "udpsrc"
                    : g_str_equal(address->path, "connect") ? "tcpclientsrc"
                                                            : "tcpserversrc");
  pt_parameters_set(parameters, udp ? "address" : "host", address->host);
  pt_parameters_set(parameters, "port", port);
  pt_parameters_set(parameters, "parse", "true");
  pt_parameters_set(parameters, "datagrams", udp ? "true" : "");
  /* Two listeners on one port would each miss samples. */
  pt_parameters_set(parameters, "reuse", udp ? "false" : "");
  return TRUE;
}

static gboolean choose_source(GHashTable *parameters, const char *source, GError **error) {
  if (g_str_equal(source, "-")) {
    pt_parameters_set(parameters, "stdin", "true");
    pt_parameters_set(parameters, "parse", "true");
    return TRUE;
  }
  pt_parameters_set(parameters, "realtime", "true");
  if (g_str_has_prefix(source, "tcp://") || g_str_has_prefix(source, "udp://"))
    return set_socket(parameters, source, error);
  g_autofree char *shown = pt_net_address_hide_password(source);
  if (is_broker(source))
    set_broker(parameters, "broker", source);
  else if (g_str_equal(source, "demo") || g_str_has_prefix(source, "demo:"))
    pt_parameters_set(parameters, "demo",
                      strchr(source, ':') ? strchr(source, ':') + 1 : DEMO_SENSORS);
  else
    return pt_fail(error, PT_ERROR_SETTING,
                   "the source \"%s\" is not -, demo, or an address of tcp://, udp://, mqtt:// or "
                   "mqtts://; to replay a file, write `pythia stream - < FILE`",
                   shown);
  return TRUE;
}

static gboolean choose_output(GHashTable *parameters, const char *output, GError **error) {
  GStatBuf file;
  if (!output || g_str_equal(output, "-")) {
    pt_parameters_set(parameters, "stdout",
                      output || !g_hash_table_contains(parameters, "serve") ? "true" : "");
  } else if (is_broker(output)) {
    set_broker(parameters, "publish", output);
  } else if (strstr(output, "://")) {
    return pt_fail(error, PT_ERROR_SETTING,
                   "-o takes a file, -, or an address of mqtt:// or mqtts://");
  } else {
    pt_parameters_set(parameters, "file", output);
    pt_parameters_set(parameters, "header",
                      g_stat(output, &file) == 0 && file.st_size > 0 ? "false" : "");
  }
  return TRUE;
}

static gboolean is_secure(const char *location) {
  return location && g_str_has_prefix(location, "mqtts://");
}

/* An option that would do nothing must not look as if it did. */
static gboolean check_options(GHashTable *parameters, const char *source, const char *output,
                              GError **error) {
  const struct {
    const char *names, *need;
    gboolean met;
  } rules[] = {
      {"ca-file,certificate", "an address of mqtts://", is_secure(source) || is_secure(output)},
      {"key", "--certificate", g_hash_table_contains(parameters, "certificate")},
      {"retain", "-o mqtt://HOST", output && is_broker(output)},
      {"serve-names", "--serve", g_hash_table_contains(parameters, "serve")},
      {"plot", "a series that ends; --serve 8080 draws a live one", FALSE},
  };
  for (gsize i = 0; i < G_N_ELEMENTS(rules); i++) {
    g_auto(GStrv) names = pt_split_list(rules[i].names);
    for (char **name = names; *name; name++)
      if (!rules[i].met && g_hash_table_contains(parameters, *name))
        return pt_fail(error, PT_ERROR_SETTING, "--%s needs %s", *name, rules[i].need);
  }
  return TRUE;
}

/* Calibration, alerts and the page each get a share of what the histories do, as by default. */
static void share_memory(GHashTable *parameters) {
  const char *memory = g_hash_table_lookup(parameters, "memory");
  guint64 mebibytes;
  if (!memory || !g_ascii_string_to_unsigned(memory, 10, 1, G_MAXINT, &mebibytes, NULL))
    return;
  g_autofree char *share = g_strdup_printf("%d", MAX((int)mebibytes / SIDE_SHARE, 1));
  pt_parameters_set(parameters, "side-memory", share);
}

static gboolean run(PtArguments *arguments, GError **error) {
  GHashTable *parameters = arguments->parameters;
  g_autofree char *output = pt_arguments_take(arguments, "output");
  if (!check_options(parameters, arguments->operands[0], output, error) ||
      !pt_check_quality(parameters, error) ||
      !choose_source(parameters, arguments->operands[0], error) ||
      !choose_output(parameters, output, error))
    return FALSE;
  share_memory(parameters);
  pt_console_set_quiet(g_hash_table_remove(parameters, "quiet"));
  PtRunOptions how = {.print_only = g_hash_table_remove(parameters, "print-pipeline"),
                      .live = TRUE};
  g_autofree char *description = pt_description_built_in("stream");
  return pt_run_description(description, parameters, how, error);
}

const PtCommand pt_stream_command = {
    .name = "stream",
    .operands = "SOURCE",
    .summary =
        "Forecast live sensors\nSOURCE is demo, - for standard input, tcp://[HOST]:PORT, "
        "udp://[HOST]:PORT or mqtt[s]://[USER@]HOST[:PORT]/TOPIC.\nSIGHUP loads the model again.",
    .least_operands = 1,
    .most_operands = 1,
    .options = {pt_column_options, pt_grid_options, pt_model_options, pt_quality_options,
                pt_forecast_options, options},
    .run = run,
};
