#include "plugins/web/metrics.h"

#include "plugins/base/stage.h"

#include <math.h>
#include <sys/resource.h>
#include <unistd.h>

/* Where stages share a name, counts add up and a gauge is the least: "connected" means all are. */
static gboolean add_figure(GQuark key, const GValue *value, gpointer figures) {
  const char *name = g_quark_to_string(key);
  double figure = g_value_get_double(value), before;
  if (gst_structure_get_double(figures, name, &before))
    figure = g_str_has_suffix(name, "_total") ? before + figure : MIN(before, figure);
  if (isfinite(figure))
    gst_structure_set(figures, name, G_TYPE_DOUBLE, figure, NULL);
  return TRUE;
}

static void add_stage(const GValue *item, gpointer figures) {
  g_autoptr(GstStructure) own = NULL;
  if (!PT_IS_STAGE(g_value_get_object(item)))
    return;
  g_object_get(g_value_get_object(item), "stats", &own, NULL);
  gst_structure_foreach(own, add_figure, figures);
}

static void add_process(GstStructure *figures) {
  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  double seconds = (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
                   (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / G_USEC_PER_SEC;
  gst_structure_set(figures, "cpu_seconds_total", G_TYPE_DOUBLE, seconds, NULL);
  g_autofree char *pages = NULL;
  if (g_file_get_contents("/proc/self/statm", &pages, NULL, NULL))
    gst_structure_set(figures, "resident_memory_bytes", G_TYPE_DOUBLE,
                      g_ascii_strtod(pages + strcspn(pages, " "), NULL) * getpagesize(), NULL);
}

GstStructure *pt_metrics_gather(GstElement *element) {
  GstStructure *figures = gst_structure_new_empty("figures");
  g_autoptr(GstObject) top = gst_object_ref(element);
  for (GstObject *parent; (parent = gst_object_get_parent(top)); top = parent)
    gst_object_unref(top);
  g_autoptr(GstIterator) elements = GST_IS_BIN(top) ? gst_bin_iterate_recurse(GST_BIN(top)) : NULL;
  while (elements && gst_iterator_foreach(elements, add_stage, figures) == GST_ITERATOR_RESYNC) {
    gst_structure_remove_all_fields(figures);
    gst_iterator_resync(elements);
  }
  add_process(figures);
  return figures;
}

void pt_metrics_write(GString *text, const GstStructure *figures, gboolean json) {
  for (int i = 0; i < gst_structure_n_fields(figures); i++) {
    const char *name = gst_structure_nth_field_name(figures, i);
    char number[G_ASCII_DTOSTR_BUF_SIZE];
    g_ascii_formatd(number, sizeof number, "%.15g",
                    g_value_get_double(gst_structure_get_value(figures, name)));
    if (json)
      g_string_append_printf(text, "%s\"%s\":%s", i ? "," : "", name, number);
    else
      g_string_append_printf(text, "# TYPE pythia_%s %s\npythia_%s %s\n", name,
                             g_str_has_suffix(name, "_total") ? "counter" : "gauge", name, number);
  }
}
