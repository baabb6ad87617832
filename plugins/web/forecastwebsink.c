/* forecastwebsink: a live page of forecasts and alerts, POST /forecast, /healthz and /metrics.
 *
 *   ... ! pythiaforecast ! forecastcalibrate ! forecastalert ! forecastwebsink address=8080 */
#include "core/model/model.h"
#include "core/series/writer.h"
#include "plugins/base/stage.h"
#include "plugins/web/board.h"
#include "plugins/web/desk.h"
#include "plugins/web/metrics.h"
#include "plugins/web/request.h"

#define USUAL_PORT 8080
#define USUAL_LISTED 100
#define MOST_LISTED 1000

#define JSON "application/json"

typedef struct {
  PtStage parent;
  char *address, *names;
  int memory;

  PtBoard *board;
  PtDesk *desk;
  PtServer *server;
} PtWebSink;

static const PtProperty properties[] = {
    {"address", PT_STRING, offsetof(PtWebSink, address), "127.0.0.1:" G_STRINGIFY(USUAL_PORT),
     .blurb = "Where to listen, as PORT or HOST:PORT; port 0 takes a free one"},
    {"names", PT_STRING, offsetof(PtWebSink, names),
     .blurb = "Host names by which it is reached, besides localhost and that of the address"},
    {"memory", PT_INTEGER, offsetof(PtWebSink, memory), "256",
     "The MiB for the page's forecasts; beyond it, the stalest series leave the page", 1, 1 << 20},
    {0},
};

static const char *option(GHashTable *query, const char *name) {
  return query ? g_hash_table_lookup(query, name) : NULL;
}

static guint count_option(GHashTable *query, const char *name, guint usual, guint most) {
  const char *text = option(query, name);
  return text ? MIN(g_ascii_strtoull(text, NULL, 10), most) : usual;
}

static gboolean is_playing(PtWebSink *self) {
  GST_OBJECT_LOCK(self);
  gboolean playing = GST_STATE(self) == GST_STATE_PLAYING;
  GST_OBJECT_UNLOCK(self);
  return playing;
}

/* NULL while the model may be loading, or if there is none. */
static GstStructure *ask_for_model(PtWebSink *self) {
  g_autoptr(GstStructure) question = gst_structure_new_empty(PT_MODEL_QUESTION);
  return is_playing(self) && pt_stage_ask(self, &question) ? g_steal_pointer(&question) : NULL;
}

static void serve_file(G_GNUC_UNUSED gpointer self, SoupServerMessage *message,
                       G_GNUC_UNUSED GHashTable *query) {
  const char *name = g_uri_get_path(soup_server_message_get_uri(message)) + 1;
  g_autofree char *path = g_strconcat("/pythia/web/page/", *name ? name : "index.html", NULL);
  g_autoptr(GBytes) file = g_resources_lookup_data(path, 0, NULL);
  const char *type = g_str_has_suffix(name, ".js")    ? "text/javascript; charset=utf-8"
                     : g_str_has_suffix(name, ".css") ? "text/css; charset=utf-8"
                     : g_str_has_suffix(name, ".svg") ? "image/svg+xml"
                                                      : "text/html; charset=utf-8";
  if (file)
    pt_reply(message, SOUP_STATUS_OK, type, g_string_new(g_bytes_get_data(file, NULL)));
  else
    pt_reply_text(message, SOUP_STATUS_NOT_FOUND, "there is no such page");
}

static void serve_list(gpointer stage, SoupServerMessage *message, GHashTable *query) {
  PtListing listing = {option(query, "search"), g_strcmp0(option(query, "alerting"), "true") == 0,
                       count_option(query, "offset", 0, G_MAXINT),
                       count_option(query, "limit", USUAL_LISTED, MOST_LISTED)};
  GString *text = g_string_new(NULL);
  pt_board_write_list(((PtWebSink *)stage)->board, &listing, text);
  pt_reply(message, SOUP_STATUS_OK, JSON, text);
}

static void serve_series(gpointer stage, SoupServerMessage *message, GHashTable *query) {
  const char *id = option(query, "id"), *target = option(query, "target");
  g_autoptr(GString) text = g_string_new(NULL);
  if (pt_board_write_series(((PtWebSink *)stage)->board, id ? id : "", target ? target : "value",
                            text))
    pt_reply(message, SOUP_STATUS_OK, JSON, g_steal_pointer(&text));
  else
    pt_reply_text(message, SOUP_STATUS_NOT_FOUND, "no series has that id and target");
}

static void serve_status(gpointer stage, SoupServerMessage *message,
                         G_GNUC_UNUSED GHashTable *query) {
  PtWebSink *self = stage;
  g_autoptr(GstStructure) figures = pt_metrics_gather(stage), answer = ask_for_model(self);
  const PtModel *model =
      answer ? g_value_get_boxed(gst_structure_get_value(answer, "model")) : NULL;
  g_autofree char *name = model ? g_filename_display_basename(model->name) : NULL;
  GString *text = g_string_new("{\"model\":");
  pt_write_json_string(text, name ? name : "");
  pt_metrics_write(g_string_append(text, ",\"figures\":{"), figures, TRUE);
  pt_board_write_alerts(self->board, g_string_append(text, "},\"alerts\":"));
  pt_reply(message, SOUP_STATUS_OK, JSON, g_string_append_c(text, '}'));
}

static void serve_metrics(gpointer stage, SoupServerMessage *message,
                          G_GNUC_UNUSED GHashTable *query) {
  g_autoptr(GstStructure) figures = pt_metrics_gather(stage);
  GString *text = g_string_new(NULL);
  pt_metrics_write(text, figures, FALSE);
  pt_reply(message, SOUP_STATUS_OK, "text/plain; version=0.0.4; charset=utf-8", text);
}

static void serve_health(gpointer stage, SoupServerMessage *message,
                         G_GNUC_UNUSED GHashTable *query) {
  g_autoptr(GstStructure) figures = pt_metrics_gather(stage);
  double connected = 1;
  gst_structure_get_double(figures, "connected", &connected);
  const char *fault = !is_playing(stage) ? "starting"
                      : connected == 0   ? "not connected to the broker"
                                         : NULL;
  pt_reply_text(message, fault ? SOUP_STATUS_SERVICE_UNAVAILABLE : SOUP_STATUS_OK, "%s",
                fault ? fault : "ok");
}

static void serve_forecast(gpointer stage, SoupServerMessage *message, GHashTable *query) {
  PtWebSink *self = stage;
  GstStructure *model = ask_for_model(self);
  pt_stage_count(self, "requests_total", 1);
  if (model)
    pt_desk_submit(self->desk, message, query, model);
  else
    pt_reply_text(message, SOUP_STATUS_SERVICE_UNAVAILABLE, "no model is running");
}

static const PtRoute routes[] = {
    {"/", serve_file},
    {"/chart.js", serve_file},
    {"/icon.svg", serve_file},
    {"/page.css", serve_file},
    {"/page.js", serve_file},
    {"/show.js", serve_file},
    {"/api/list", serve_list},
    {"/api/series", serve_series},
    {"/api/status", serve_status},
    {"/metrics", serve_metrics},
    {"/healthz", serve_health},
    {"/forecast", serve_forecast, PT_REQUEST_MAX_BYTES},
    {0},
};

static gboolean open_sink(gpointer stage, GError **error) {
  PtWebSink *self = stage;
  g_autoptr(PtNetAddress) address =
      pt_net_address_parse(self->address ? self->address : "", USUAL_PORT, error);
  if (!address)
    return FALSE;
  if (address->user || *address->path ||
      (*address->scheme && !g_str_equal(address->scheme, "http")))
    return pt_fail(error, PT_ERROR_SETTING,
                   "the address to serve at is PORT or HOST:PORT; for passwords, paths or TLS, put "
                   "a proxy in front");
  self->board = pt_board_new((gsize)self->memory << 20);
  self->desk = pt_desk_new();
  self->server = pt_server_start(address, self->names, routes, self, error);
  if (self->server)
    pt_post_note(self, "the live page is at %s", pt_server_url(self->server));
  pt_stage_count(self, "forecasts_total", 0);
  return self->server != NULL;
}

static void close_sink(gpointer stage) {
  PtWebSink *self = stage;
  if (self->desk)
    pt_desk_close(self->desk);
  g_clear_pointer(&self->server, pt_server_stop);
  g_clear_pointer(&self->desk, pt_desk_free);
  g_clear_pointer(&self->board, pt_board_free);
}

static gboolean answer(G_GNUC_UNUSED gpointer stage, GstStructure *question) {
  return gst_structure_has_name(question, PT_ARRIVALS_QUESTION);
}

static gboolean process(gpointer stage, GstBuffer *batch, G_GNUC_UNUSED GError **error) {
  PtWebSink *self = stage;
  pt_board_update(self->board, batch);
  pt_stage_count(self, "forecasts_total",
                 ((const GPtrArray *)pt_batch_get(batch, "forecasts"))->len);
  return TRUE;
}

static const PtStageInfo info = {
    .title = "Web server for forecasts",
    .description = "Shows forecasts and alerts on a live page, and answers requests for more",
    .flow = PT_FLOW_SINK,
    .reads = {{"forecasts", "pythiadecode or pythiaforecast"}},
    .properties = properties,
    .open = open_sink,
    .close = close_sink,
    .process = process,
    .answer = answer,
};

PT_DEFINE_STAGE(PtWebSink, pt_web_sink, info)
