#include "core/live/roster.h"

/* Newcomers make way for each other once they have this share of a limit. So a flood of new ids
 * leaves the other sensors alone, and sensors that have gone do not keep new ones out. */
#define NEWCOMERS_SHARE 4

void pt_roster_init(PtRoster *roster) {
  *roster = (PtRoster){
      g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)pt_sensor_free)};
}

void pt_roster_clear(PtRoster *roster) {
  g_clear_pointer(&roster->by_id, g_hash_table_unref);
}

static void enlist(PtRoster *roster, PtSensor *sensor) {
  sensor->established = sensor->settled;
  sensor->bytes = pt_sensor_size(sensor);
  sensor->recent.data = sensor;
  g_queue_push_tail_link(sensor->established ? &roster->established : &roster->newcomers,
                         &sensor->recent);
  roster->bytes += sensor->bytes;
  roster->newcomer_bytes += sensor->established ? 0 : sensor->bytes;
}

static void unlist(PtRoster *roster, PtSensor *sensor) {
  g_queue_unlink(sensor->established ? &roster->established : &roster->newcomers, &sensor->recent);
  roster->bytes -= sensor->bytes;
  roster->newcomer_bytes -= sensor->established ? 0 : sensor->bytes;
}

PtSensor *pt_roster_add(PtRoster *roster, PtSensor *sensor) {
  pt_roster_remove(roster, sensor->id);
  g_hash_table_insert(roster->by_id, sensor->id, sensor);
  enlist(roster, sensor);
  return sensor;
}

void pt_roster_remove(PtRoster *roster, const char *id) {
  PtSensor *sensor = pt_roster_find(roster, id);
  if (!sensor)
    return;
  unlist(roster, sensor);
  if (sensor->due.data)
    g_queue_unlink(&roster->due, &sensor->due);
  g_hash_table_remove(roster->by_id, id);
}

void pt_roster_touch(PtRoster *roster, PtSensor *sensor) {
  unlist(roster, sensor);
  enlist(roster, sensor);
}

PtSensor *pt_roster_find_excess(const PtRoster *roster, const PtLiveOptions *options) {
  guint count = roster->newcomers.length + roster->established.length;
  if (count <= 1 || (count <= options->max_series && roster->bytes <= options->memory))
    return NULL;
  gboolean crowded = roster->newcomers.length > MAX(options->max_series / NEWCOMERS_SHARE, 1) ||
                     roster->newcomer_bytes > options->memory / NEWCOMERS_SHARE;
  return (crowded || !roster->established.head ? roster->newcomers : roster->established)
      .head->data;
}

GPtrArray *pt_roster_list(const PtRoster *roster) {
  GPtrArray *all = g_ptr_array_new();
  for (const GList *link = roster->established.head; link; link = link->next)
    g_ptr_array_add(all, link->data);
  for (const GList *link = roster->newcomers.head; link; link = link->next)
    g_ptr_array_add(all, link->data);
  return all;
}

gboolean pt_roster_make_due(PtRoster *roster, PtSensor *sensor) {
  if (sensor->due.data)
    return FALSE;
  sensor->due.data = sensor;
  sensor->due_since = g_get_monotonic_time();
  g_queue_push_tail_link(&roster->due, &sensor->due);
  return TRUE;
}

PtSensor *pt_roster_take_due(PtRoster *roster) {
  GList *link = g_queue_pop_head_link(&roster->due);
  return link ? g_steal_pointer(&link->data) : NULL;
}

gint64 pt_roster_lag(const PtRoster *roster) {
  const GList *first = roster->due.head;
  return first ? g_get_monotonic_time() - ((const PtSensor *)first->data)->due_since : 0;
}
