#include "tools/cli/signals.h"

#include <glib-unix.h>

enum { INTERRUPT, TERMINATE, HANG_UP, BUS, N_SOURCES };

typedef struct {
  GstElement *pipeline;
  gboolean had_terminal;
  guint sources[N_SOURCES];
  GstMessage *end;
} Watch;

static gboolean end_stream(gpointer data) {
  Watch *watch = data;
  g_clear_handle_id(&watch->sources[INTERRUPT], g_source_remove);
  g_clear_handle_id(&watch->sources[TERMINATE], g_source_remove);
  gst_element_send_event(watch->pipeline, gst_event_new_eos());
  return G_SOURCE_CONTINUE;
}

/* A terminal that closes sends SIGHUP too, and then it means what it says. */
static gboolean hang_up(gpointer data) {
  Watch *watch = data;
  if (watch->had_terminal && !isatty(STDERR_FILENO))
    return end_stream(watch);
  g_autoptr(GstElement) model = gst_bin_get_by_name(GST_BIN(watch->pipeline), "model");
  g_autofree char *name = NULL;
  g_object_get(model, "model", &name, NULL);
  g_object_set(model, "model", name, NULL);
  return G_SOURCE_CONTINUE;
}

static gboolean keep_first(G_GNUC_UNUSED GstBus *bus, GstMessage *message, gpointer data) {
  Watch *watch = data;
  if (!watch->end)
    watch->end = gst_message_ref(message);
  return G_SOURCE_CONTINUE;
}

GstMessage *pt_play_with_signals(GstElement *pipeline) {
  g_autoptr(GstBus) bus = gst_element_get_bus(pipeline);
  Watch watch = {pipeline, isatty(STDERR_FILENO)};
  watch.sources[INTERRUPT] = g_unix_signal_add(SIGINT, end_stream, &watch);
  watch.sources[TERMINATE] = g_unix_signal_add(SIGTERM, end_stream, &watch);
  watch.sources[HANG_UP] = g_unix_signal_add(SIGHUP, hang_up, &watch);
  /* A limit on file sizes, or a reader that has gone, is then an error with a message. */
  (void)signal(SIGXFSZ, SIG_IGN);
  (void)signal(SIGPIPE, SIG_IGN);
  watch.sources[BUS] = gst_bus_add_watch(bus, keep_first, &watch);
  if (gst_element_set_state(pipeline, GST_STATE_PLAYING) != GST_STATE_CHANGE_FAILURE)
    while (!watch.end)
      g_main_context_iteration(NULL, TRUE);
  for (int i = 0; i < N_SOURCES; i++)
    g_clear_handle_id(&watch.sources[i], g_source_remove);
  return watch.end;
}
