#include "tests/series/collect.h"

#include <glib/gstdio.h>

void collected_clear(Collected *collected) {
  g_clear_pointer(&collected->windows, g_ptr_array_unref);
  g_string_free(collected->notes, TRUE);
  g_free(collected->error);
}

static GstPadProbeReturn answer(G_GNUC_UNUSED GstPad *pad, GstPadProbeInfo *info, gpointer model) {
  if (GST_QUERY_TYPE(info->data) != GST_QUERY_CUSTOM)
    return GST_PAD_PROBE_OK;
  GstStructure *question = gst_query_writable_structure(info->data);
  if (gst_structure_has_name(question, PT_LIMITS_QUESTION)) {
    gst_structure_set(question, "context", G_TYPE_INT, MODEL_CONTEXT, NULL);
    return GST_PAD_PROBE_HANDLED;
  }
  gboolean reads = gst_structure_has_name(question, PT_EVENTS_QUESTION) &&
                   GPOINTER_TO_INT(model) == MODEL_READS_EVENTS;
  return reads ? GST_PAD_PROBE_HANDLED : GST_PAD_PROBE_OK;
}

static GstPadProbeReturn keep(G_GNUC_UNUSED GstPad *pad, GstPadProbeInfo *info, gpointer data) {
  Collected *collected = data;
  const GPtrArray *windows = pt_batch_get(info->data, "windows");
  for (guint i = 0; i < windows->len; i++)
    g_ptr_array_add(collected->windows, pt_window_ref(windows->pdata[i]));
  collected->batches++;
  return GST_PAD_PROBE_OK;
}

/* FALSE once the run is over. */
static gboolean take_message(GstBus *bus, Collected *collected) {
  g_autoptr(GstMessage) message = gst_bus_timed_pop_filtered(
      bus, 300 * GST_SECOND, GST_MESSAGE_EOS | GST_MESSAGE_ERROR | GST_MESSAGE_INFO);
  g_autoptr(GError) said = NULL;
  g_assert_nonnull(message);
  if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_INFO) {
    gst_message_parse_info(message, &said, NULL);
    g_string_append(collected->notes, said->message);
  } else if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_ERROR) {
    gst_message_parse_error(message, &said, NULL);
    collected->error = g_strdup(said->message);
  }
  return GST_MESSAGE_TYPE(message) == GST_MESSAGE_INFO;
}

Collected collect(Model model, const char *format, ...) {
  va_list values;
  va_start(values, format);
  g_autofree char *start = g_strdup_vprintf(format, values);
  va_end(values);
  g_autofree char *line = g_strconcat(start, " ! fakesink name=end async=false", NULL);
  g_autoptr(GError) error = NULL;
  g_autoptr(GstElement) pipeline = gst_object_ref_sink(gst_parse_launch(line, &error));
  g_assert_no_error(error);
  g_autoptr(GstElement) end = gst_bin_get_by_name(GST_BIN(pipeline), "end");
  g_autoptr(GstPad) pad = gst_element_get_static_pad(end, "sink");
  g_autoptr(GstBus) bus = gst_element_get_bus(pipeline);
  Collected collected = {pt_windows_new(), 0, g_string_new(NULL), NULL};
  gst_pad_add_probe(pad, GST_PAD_PROBE_TYPE_QUERY_DOWNSTREAM, answer, GINT_TO_POINTER(model), NULL);
  gst_pad_add_probe(pad, GST_PAD_PROBE_TYPE_BUFFER, keep, &collected, NULL);
  gst_element_set_state(pipeline, GST_STATE_PLAYING);
  while (take_message(bus, &collected)) {
  }
  gst_element_set_state(pipeline, GST_STATE_NULL);
  return collected;
}

GPtrArray *windows_of(const char *format, ...) {
  va_list values;
  va_start(values, format);
  g_autofree char *line = g_strdup_vprintf(format, values);
  va_end(values);
  g_auto(Collected) collected = collect(MODEL_READS_EVENTS, "%s", line);
  g_assert_cmpstr(collected.error, ==, NULL);
  return g_steal_pointer(&collected.windows);
}

void assert_refused(const char *line, const char *words) {
  g_auto(Collected) collected = collect(MODEL_READS_EVENTS, "%s", line);
  if (!collected.error || !strstr(collected.error, words))
    g_assert_cmpstr(collected.error, ==, words);
  g_assert_cmpuint(collected.windows->len, ==, 0);
}

static void run_in_scratch(gconstpointer test) {
  g_autofree char *before = g_get_current_dir();
  g_autofree char *scratch = g_dir_make_tmp("pythia-series-XXXXXX", NULL);
  g_assert_cmpint(g_chdir(scratch), ==, 0);
  ((GTestFunc)test)();
  g_assert_true(g_spawn_sync(before, (char *[]){"rm", "-r", scratch, NULL}, NULL,
                             G_SPAWN_SEARCH_PATH, NULL, NULL, NULL, NULL, NULL, NULL));
  g_assert_cmpint(g_chdir(before), ==, 0);
}

void add_test(const char *path, GTestFunc test) {
  g_test_add_data_func(path, test, run_in_scratch);
}

void write_file(const char *path, const char *text) {
  g_autofree char *folder = g_path_get_dirname(path);
  g_assert_cmpint(g_mkdir_with_parents(folder, 0700), ==, 0);
  g_assert_true(g_file_set_contents(path, text, -1, NULL));
}

static void append_values(GString *text, const double *values, int count) {
  for (int i = 0; i < count; i++)
    g_string_append_printf(text, " %.17g", values[i]);
}

char *describe_inputs(const PtWindow *window) {
  GString *text = g_string_new(window->id);
  pt_time_append(text, pt_window_time(window, 0));
  g_string_append(text, window->description ? window->description : "");
  for (int row = 0; row < window->n_rows; row++) {
    g_string_append_printf(text, "\n%s %d", window->names[row], window->never_negative[row]);
    append_values(text, pt_window_history(window, row), window->length);
    append_values(text, pt_window_future(window, row), window->horizon);
  }
  for (guint i = 0; i < window->events->len; i++) {
    const PtEvent *event = &g_array_index(window->events, PtEvent, i);
    g_string_append_printf(text, "\n%s", event->text);
    append_values(text, (double[]){event->known, event->start, event->end, event->value}, 4);
  }
  return g_string_free(text, FALSE);
}

void assert_same_windows(const GPtrArray *found, const GPtrArray *expected) {
  g_assert_cmpuint(found->len, ==, expected->len);
  for (guint i = 0; i < found->len; i++) {
    const PtWindow *a = found->pdata[i], *b = expected->pdata[i];
    g_autofree char *left = describe_inputs(a), *right = describe_inputs(b);
    g_assert_cmpstr(left, ==, right);
    g_assert_cmpmem(a->outcome, a->outcome ? sizeof(double) * a->n_targets * a->horizon : 0,
                    b->outcome, b->outcome ? sizeof(double) * b->n_targets * b->horizon : 0);
  }
}
