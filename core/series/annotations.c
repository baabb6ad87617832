#include "core/series/annotations.h"

#include "core/series/recall.h"
#include "core/series/records.h"

static void annotations_clear(PtAnnotations *annotations) {
  g_free(annotations->source);
  pt_events_unref(annotations->events);
  g_hash_table_unref(annotations->descriptions);
}

PT_DEFINE_SHARED(PtAnnotations, pt_annotations, annotations_clear)

static gboolean add_description(gpointer descriptions, const PtRecord *record, GError **error) {
  return !*record->fields[0] ||
         g_hash_table_insert(descriptions, g_strdup(record->id), g_strdup(record->fields[0])) ||
         pt_fail(error, PT_ERROR_INPUT,
                 "%s:%u: the id \"%.80s\" is described twice; keep one row for each id",
                 record->path, record->line, record->id);
}

PtAnnotations *pt_annotations_read(const PtAnnotationOptions *options, const PtHeader *header,
                                   const PtGrid *grid, GError **error) {
  g_autoptr(PtAnnotations) annotations = g_atomic_rc_box_new0(PtAnnotations);
  annotations->source = g_strdup(options->events);
  annotations->descriptions = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
  annotations->max_events = options->max_events;
  if (options->entities &&
      !pt_read_records(options->entities, header, (const char *[]){"description", NULL},
                       add_description, annotations->descriptions, error))
    return NULL;
  if (options->events && options->max_events > 0) {
    g_autoptr(PtEvents) events =
        pt_events_load(options->events, header, grid, options->one_clock, error);
    if (!events)
      return NULL;
    annotations->events = events->count ? g_steal_pointer(&events) : NULL;
  }
  return g_steal_pointer(&annotations);
}

PtAnnotations *pt_annotations_load(const PtAnnotationOptions *options, const PtFrame *frame,
                                   GError **error) {
  return pt_annotations_read(options, frame->table->header, &pt_frame_series(frame, 0)->grid,
                             error);
}

gboolean pt_annotations_check_ids(const PtAnnotations *annotations, const PtFrame *frame,
                                  GError **error) {
  if (!annotations->events || g_hash_table_contains(annotations->events->lists, ""))
    return TRUE;
  for (guint i = 0; i < frame->series->len; i++)
    if (g_hash_table_contains(annotations->events->lists, pt_frame_series(frame, i)->id))
      return TRUE;
  const char *id = pt_frame_series(frame, 0)->id;
  g_autofree char *example =
      *id ? g_strdup_printf("use ids such as \"%.80s\", or ", id) : g_strdup("");
  return pt_fail(error, PT_ERROR_INPUT,
                 "no id in %s matches a series of %s; %sleave the id empty to mean every series",
                 annotations->source, frame->table->header->source, example);
}

PtWindow *pt_annotations_cut(const PtAnnotations *annotations, const PtFrame *frame,
                             const PtCut *cut) {
  PtWindow *window = pt_frame_cut(frame, cut);
  const char *own = g_hash_table_lookup(annotations->descriptions, window->id);
  window->description = g_strdup(own ? own : g_hash_table_lookup(annotations->descriptions, ""));
  if (!annotations->events)
    return window;
  g_autoptr(GArray) found =
      pt_recall_events(annotations->events, frame, cut, annotations->max_events);
  for (guint i = 0; i < found->len; i++)
    pt_window_add_event(window, g_array_index(found, PtRecalled, i).event);
  return window;
}

guint pt_annotations_count_used(const PtAnnotations *annotations, const PtFrame *frame,
                                const GArray *cuts) {
  g_autoptr(GHashTable) used = g_hash_table_new(NULL, NULL);
  for (guint c = 0; annotations->events && c < cuts->len; c++) {
    g_autoptr(GArray) found = pt_recall_events(
        annotations->events, frame, &g_array_index(cuts, PtCut, c), annotations->max_events);
    for (guint i = 0; i < found->len; i++)
      g_hash_table_add(used, (gpointer)g_array_index(found, PtRecalled, i).statement);
  }
  return g_hash_table_size(used);
}
