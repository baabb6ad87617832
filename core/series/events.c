#include "core/series/events.h"

#include "core/series/records.h"

#include <math.h>

enum { TEXT, TIMESTAMP, START, END, VALUE };
static const char *const columns[] = {"text", "timestamp", "start", "end", "value", NULL};

typedef struct {
  PtEvents *events;
  PtTime like;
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
                 record->line, record->fields[column], columns[column], fault);
}

/* An empty field leaves `instant` as it is. */
static gboolean read_time(const PtRecord *record, int column, PtTime like, gint64 *instant,
                          GError **error) {
  gboolean numbered = like.notation == PT_NOTATION_NUMBER;
  PtTimeParser parser = {numbered ? PT_TIMES_NUMBER : PT_TIMES_UNSEEN, PT_SECOND};
  PtTime time;
  if (!*record->fields[column])
    return TRUE;
  if (!pt_time_parse(&parser, record->fields[column], &time) ||
      (time.notation == PT_NOTATION_NUMBER) != numbered)
    return refuse(record, column,
                  numbered ? "is not a number, as the steps of the series are"
                           : "is not a time such as 2024-01-31T18:00:00",
                  error);
  gboolean absolute = time.notation >= PT_NOTATION_UTC && like.notation >= PT_NOTATION_UTC;
  *instant = absolute ? time.time : pt_time_wall(time) - like.offset * PT_SECOND;
  return TRUE;
}

static gboolean read_statement(const PtRecord *record, PtTime like, PtStatement *event,
                               GError **error) {
  const char **fields = record->fields;
  *event = (PtStatement){.scheduled = *fields[START] || *fields[END],
                         .start = PT_ALWAYS,
                         .end = PT_NEVER,
                         .value = NAN};
  if (!read_time(record, START, like, &event->start, error) ||
      !read_time(record, END, like, &event->end, error))
    return FALSE;
  if (event->end <= event->start)
    return refuse(
        record, END,
        "is not after the start; the end is the first time that the event no longer applies",
        error);
  event->known = event->start;
  if (!read_time(record, TIMESTAMP, like, &event->known, error))
    return FALSE;
  if (!*fields[START])
    event->start = MIN(event->known, event->end);
  if (*fields[VALUE] && (!pt_parse_number(fields[VALUE], &event->value) || isinf(event->value)))
    return refuse(record, VALUE, "is not a number", error);
  return TRUE;
}

static gboolean add_record(gpointer data, const PtRecord *record, GError **error) {
  const Loading *loading = data;
  PtEvents *events = loading->events;
  PtStatement event;
  if (!read_statement(record, loading->like, &event, error))
    return FALSE;
  GArray *list = g_hash_table_lookup(events->lists, record->id);
  if (!list) {
    list = g_array_new(FALSE, FALSE, sizeof(PtStatement));
    g_array_set_clear_func(list, statement_clear);
    g_hash_table_insert(events->lists, g_strdup(record->id), list);
  }
  event.text = g_ref_string_new(record->fields[TEXT]);
  g_array_append_val(list, event);
  events->count++;
  events->bytes += sizeof event + g_ref_string_length(event.text);
  return TRUE;
}

int pt_statement_compare(gconstpointer a, gconstpointer b) {
  const PtStatement *left = a, *right = b;
  int order = (left->known > right->known) - (left->known < right->known);
  order = order ? order : strcmp(left->text, right->text);
  return order ? order : (left->start > right->start) - (left->start < right->start);
}

static void put_in_order(G_GNUC_UNUSED gpointer id, gpointer data, G_GNUC_UNUSED gpointer unused) {
  GArray *list = data;
  gint64 latest = PT_ALWAYS;
  g_array_sort(list, pt_statement_compare);
  for (guint i = 0; i < list->len; i++) {
    PtStatement *event = &g_array_index(list, PtStatement, i);
    event->latest_end = latest = event->scheduled ? MAX(latest, event->end) : latest;
  }
}

PtEvents *pt_events_load(const char *path, const PtHeader *header, PtTime like, GError **error) {
  g_autoptr(PtEvents) events = g_atomic_rc_box_new0(PtEvents);
  events->lists =
      g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_array_unref);
  if (!pt_read_records(path, header, columns, add_record, &(Loading){events, like}, error))
    return NULL;
  g_hash_table_foreach(events->lists, put_in_order, NULL);
  return g_steal_pointer(&events);
}
