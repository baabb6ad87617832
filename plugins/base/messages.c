#include "plugins/base/messages.h"

#include "core/train/cluster.h"

static GError *translate(const GError *error, const char *sentence) {
  if (g_error_matches(error, PT_ERROR, PT_ERROR_SETTING))
    return g_error_new_literal(GST_LIBRARY_ERROR, GST_LIBRARY_ERROR_SETTINGS, sentence);
  if (g_error_matches(error, PT_ERROR, PT_ERROR_PIPELINE))
    return g_error_new_literal(GST_CORE_ERROR, GST_CORE_ERROR_NEGOTIATION, sentence);
  if (g_error_matches(error, PT_ERROR, PT_ERROR_INPUT))
    return g_error_new_literal(GST_STREAM_ERROR, GST_STREAM_ERROR_DECODE, sentence);
  return g_error_new_literal(GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_FAILED, sentence);
}

void pt_post_error(gpointer element, const GError *error) {
  g_autofree char *text = g_utf8_make_valid(error->message, -1);
  g_auto(GStrv) parts = g_strsplit(text, "\n", 2);
  g_autoptr(GError) translated = translate(error, parts[0]);
  gst_element_post_message(element, gst_message_new_error(element, translated, parts[1]));
}

void pt_post_note(gpointer element, const char *format, ...) {
  if (pt_cluster_rank() > 0)
    return;
  va_list arguments;
  va_start(arguments, format);
  g_autoptr(GError) note =
      g_error_new_valist(GST_STREAM_ERROR, GST_STREAM_ERROR_FAILED, format, arguments);
  va_end(arguments);
  /* gst-launch-1.0 shows only the detail of an info message. */
  gst_element_post_message(element, gst_message_new_info(element, note, note->message));
}

/* Only a report that passes a thousandth of the task is posted. */
static void report(gpointer element, const char *task, double done, double total) {
  const char *key = "pythia-progress-mark";
  int mark = 1 + (int)(1000 * done / total);
  if (mark == GPOINTER_TO_INT(g_object_get_data(element, key)) && done < total)
    return;
  g_object_set_data(element, key, GINT_TO_POINTER(mark));
  GstStructure *fields =
      gst_structure_new(PT_PROGRESS_MESSAGE, "task", G_TYPE_STRING, task, "done", G_TYPE_DOUBLE,
                        done, "total", G_TYPE_DOUBLE, total, NULL);
  gst_element_post_message(element, gst_message_new_element(element, fields));
}

PtProgress pt_bus_progress(gpointer element) {
  return (PtProgress){pt_cluster_rank() == 0 ? report : NULL, element};
}
