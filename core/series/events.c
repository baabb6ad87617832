#include "core/series/events.h"

#include "core/series/timecolumn.h"

#include <math.h>

typedef struct {
  PtEvents *events;
  const PtGrid *grid;
  gboolean one_clock;
} Loading;

static void events_clear(PtEvents *events) {
  g_hash_table_unref(events->lists);
}

PT_DEFINE_SHARED(PtEvents, pt_events, events_clear)

static void statement_clear(gpointer statement) {
  g_ref_string_release(((PtStatement *)statement)->text);
}

static gboolean refuse(const PtRecord *record, int column, const char *fault, GError **error) {
  return pt_fail(error, PT_ERROR_INPUT, "%s:%u: \"%.80s\" in column \"%s\" %s", record->path,
                 record->line, record->fields[column], pt_event_columns[column], fault);
}

/* An empty field leaves `instant` as it is. */
static gboolean read_time(const PtRecord *record, int column, const Loading *loading,
                          gint64 *instant, GError **error) {
  PtTime like = loading->grid->anchor;
  GTimeZone *zone = loading->grid->zone;
  gboolean numbered = like.notation == PT_NOTATION_NUMBER;
  PtTime time;
  if (!*record->fields[column])
    return TRUE;
  if (!pt_time_parse(record->fields[column], numbered ? PT_UNIT_STEPS : PT_UNIT_AUTO, &time) ||
      (time.notation == PT_NOTATION_NUMBER) != numbered)
    return refuse(
        record, column,
        numbered ? "is not a number, as the steps of the series are"
                 : "is not a time such as 2024-01-31T18:00:00; if it is a number, give --time-unit",
        error);
  gboolean alike = (time.notation >= PT_NOTATION_UTC) == (like.notation >= PT_NOTATION_UTC);
  /* Among whole days, an event belongs to the date that it is written with. */
  gboolean by_date = MIN(time.notation, like.notation) == PT_NOTATION_DATE &&
                     pt_step_length(loading->grid->step) >= PT_DAY;
  if (!alike && !zone && !by_date && !loading->one_clock)
    return refuse(
        record, column,
        time.notation >= PT_NOTATION_UTC
            ? "has an offset, but the times of the series have none; name their zone with "
              "--timezone"
            : "has no offset, but the times of the series have one; name its zone with --timezone",
        error);
  *instant = alike || zone ? pt_zone_localise(zone, time, G_MININT64).time
                           : pt_time_wall(time) - like.offset * PT_SECOND;
  return TRUE;
}

static gboolean read_statement(const PtRecord *record, const Loading *loading, PtStatement *event,
                               GError **error) {
  const char **fields = record->fields;
  *event = (PtStatement){.scheduled = *fields[PT_EVENT_START] || *fields[PT_EVENT_END],
                         .start = PT_ALWAYS,
                         .end = PT_NEVER,
                         .value = NAN};
  if (!read_time(record, PT_EVENT_START, loading, &event->start, error) ||
      !read_time(record, PT_EVENT_END, loading, &event->end, error))
    return FALSE;
  if (event->end <= event->start)
    return refuse(
        record, PT_EVENT_END,
        "is not after the start; the end is the first time that the event no longer applies",
        error);
  event->known = event->start;
  if (!read_time(record, PT_EVENT_TIMESTAMP, loading, &event->known, error))
    return FALSE;
  if (!*fields[PT_EVENT_START])
    event->start = MIN(event->known, event->end);
  if (*fields[PT_EVENT_VALUE] &&
      (!pt_parse_number(fields[PT_EVENT_VALUE], &event->value) || isinf(event->value)))
    return refuse(record, PT_EVENT_VALUE, "is not a number", error);
  return TRUE;
}

static gsize size_of(const PtStatement *event) {
  return sizeof *event + g_ref_string_length(event->text);
}

/* The result is the list that the event now ends. */
static GArray *append(const Loading *loading, const PtRecord *record, GError **error) {
  PtEvents *events = loading->events;
  PtStatement event;
  if (!read_statement(record, loading, &event, error))
    return NULL;
  GArray *list = g_hash_table_lookup(events->lists, record->id);
  if (!list) {
    list = g_array_new(FALSE, FALSE, sizeof(PtStatement));
    g_array_set_clear_func(list, statement_clear);
    g_hash_table_insert(events->lists, g_strdup(record->id), list);
  }
  event.text = g_ref_string_new(record->fields[PT_EVENT_TEXT]);
  events->count++;
  events->bytes += size_of(&event);
  return g_array_append_val(list, event);
}

static gboolean add_record(gpointer data, const PtRecord *record, GError **error) {
  return append(data, record, error) != NULL;
}

int pt_statement_compare(gconstpointer a, gconstpointer b) {
  const PtStatement *left = a, *right = b;
  int order = pt_compare_times(&left->known, &right->known);
  order = order ? order : strcmp(left->text, right->text);
  return order ? order : pt_compare_times(&left->start, &right->start);
}

static void find_latest_ends(GArray *list, guint from) {
  gint64 latest = from ? g_array_index(list, PtStatement, from - 1).latest_end : PT_ALWAYS;
  for (guint i = from; i < list->len; i++) {
    PtStatement *event = &g_array_index(list, PtStatement, i);
    event->latest_end = latest = event->scheduled ? MAX(latest, event->end) : latest;
  }
}

static void put_in_order(G_GNUC_UNUSED gpointer id, gpointer list, G_GNUC_UNUSED gpointer unused) {
  g_array_sort(list, pt_statement_compare);
  find_latest_ends(list, 0);
}

PtEvents *pt_events_new(void) {
  PtEvents *events = g_atomic_rc_box_new0(PtEvents);
  events->lists =
      g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_array_unref);
  return events;
}

PtEvents *pt_events_load(const char *path, const PtHeader *header, const PtGrid *grid,
                         gboolean one_clock, GError **error) {
  g_autoptr(PtEvents) events = pt_events_new();
  if (!pt_read_records(path, header, pt_event_columns, add_record,
                       &(Loading){events, grid, one_clock}, error))
    return NULL;
  g_hash_table_foreach(events->lists, put_in_order, NULL);
  return g_steal_pointer(&events);
}

gboolean pt_events_add(PtEvents *events, const PtRecord *record, const PtGrid *grid, guint64 serial,
                       GError **error) {
  GArray *list = append(&(Loading){events, grid, FALSE}, record, error);
  if (!list)
    return FALSE;
  PtStatement *all = (PtStatement *)list->data, event = all[list->len - 1];
  guint place = list->len - 1;
  for (; place > 0 && pt_statement_compare(all + place - 1, &event) > 0; place--)
    all[place] = all[place - 1];
  event.serial = serial;
  all[place] = event;
  find_latest_ends(list, place);
  return TRUE;
}

void pt_events_forget(PtEvents *events, guint64 serial) {
  GHashTableIter lists;
  GArray *list;
  for (g_hash_table_iter_init(&lists, events->lists);
       g_hash_table_iter_next(&lists, NULL, (gpointer *)&list);) {
    PtStatement *all = (PtStatement *)list->data;
    guint kept = 0;
    for (guint i = 0; i < list->len; i++) {
      PtStatement event = all[i];
      if (event.serial && event.serial <= serial) {
        events->count--;
        events->bytes -= size_of(&event);
      } else {
        all[i] = all[kept];
        all[kept++] = event;
      }
    }
    find_latest_ends(g_array_set_size(list, kept), 0);
    if (kept == 0)
      g_hash_table_iter_remove(&lists);
  }
}
