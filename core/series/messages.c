/* Sensors on one broker have nothing in common, so each message is read on its own. */
#include "core/series/messages.h"

#include "core/series/influx.h"
#include "core/series/jsonl.h"
#include "core/series/lines.h"
#include "core/series/plain.h"
#include "core/series/timefields.h"

#include <math.h>

/* A table that has come to have more columns does not pass them on to the next. */
#define MOST_KEPT_COLUMNS 16

struct PtMessages {
  PtReadOptions options;
  GStrv ids;
  PtFaults faults;
  const PtMessage *message; /* in hand */
  gboolean has_records;     /* of that message */
  gint64 arrival;           /* the last that was used */

  PtJsonLines *json;
  GString *payload, *id;
  PtPairs pairs, cells;
  PtKeys *keys;
  PtTable *table;
};

/* What a record has besides its cells. */
typedef struct {
  const char *event[PT_EVENT_FIELDS];
  const char *series;
  int time_rank;
} Roles;

static PtHeader *make_header(const PtMessages *self) {
  const PtTextRow *names = pt_keys_names(self->keys);
  PtHeader *header = g_atomic_rc_box_new0(PtHeader);
  *header = (PtHeader){
      .source = g_strdup("the broker"),
      .columns = g_strdupv(names->fields),
      .n_columns = (int)names->count,
      .time_column = g_strdup("timestamp"),
      .id_columns = pt_split_list("topic"),
      .reading = pt_read_options_copy(&self->options),
  };
  return header;
}

static const char *find_value(const PtPairs *pairs, const char *wanted) {
  const char *name = pairs->text->str;
  for (guint i = 0; i < pairs->count; i++, name = pt_pairs_next(pt_pairs_next(name)))
    if (g_ascii_strcasecmp(name, wanted) == 0)
      return pt_pairs_next(name);
  return "";
}

static int rank_time(const PtMessages *self, const char *name) {
  const char *named = self->options.time;
  return named ? (g_ascii_strcasecmp(name, named) == 0) - 1 : pt_time_name_rank(name);
}

static Roles sort_pairs(PtMessages *self, const PtPairs *pairs) {
  Roles roles = {{find_value(pairs, "text"), "", "", "", ""}, "", G_MAXINT};
  const char **event = roles.event, *name = pairs->text->str;
  if (*event[PT_EVENT_TEXT]) {
    event[PT_EVENT_START] = find_value(pairs, "start");
    event[PT_EVENT_END] = find_value(pairs, "end");
  }
  gboolean scheduled = *event[PT_EVENT_START] || *event[PT_EVENT_END];
  event[PT_EVENT_VALUE] = scheduled ? find_value(pairs, "value") : "";
  pt_pairs_start(&self->cells, 0);
  for (guint i = 0; i < pairs->count; i++, name = pt_pairs_next(pt_pairs_next(name))) {
    const char *value = pt_pairs_next(name);
    int rank = rank_time(self, name);
    if (rank >= 0 && rank < roles.time_rank) {
      roles.time_rank = rank;
      event[PT_EVENT_TIMESTAMP] = value;
    }
    if (g_str_equal(name, PT_INFLUX_SERIES))
      roles.series = value;
    else if (rank < 0 && !scheduled && !pt_is_any_of(name, (const char *const *)self->ids) &&
             g_ascii_strcasecmp(name, "text") != 0)
      pt_pairs_add(&self->cells, name, value);
  }
  return roles;
}

static const char *make_id(PtMessages *self, const PtPairs *pairs, const char *series) {
  g_string_assign(self->id, self->message->topic);
  if (*series && !self->options.ids)
    g_string_append(g_string_append_c(self->id, '/'), series);
  for (char **name = self->ids; *name; name++)
    if (*find_value(pairs, *name))
      g_string_append(g_string_append_c(self->id, '/'), find_value(pairs, *name));
  return self->id->str;
}

/* A device's own clock is no use without its zone, and nor is its uptime. */
static gboolean find_time(PtMessages *self, const char *text, PtTime *time) {
  PtTimeColumn column = pt_time_column(&self->options, NULL, FALSE);
  if (*text && !pt_time_column_read(&column, text, time) && time->notation >= PT_NOTATION_UTC)
    return TRUE;
  self->arrival = MAX(self->arrival + 1, self->message->arrival);
  *time = (PtTime){self->arrival, 0, PT_NOTATION_UTC};
  return !self->message->stale;
}

static gboolean has_value(const PtPairs *pairs) {
  const char *name = pairs->text->str;
  for (guint i = 0; i < pairs->count; i++, name = pt_pairs_next(pt_pairs_next(name)))
    if (pt_is_value(pt_pairs_next(name)))
      return TRUE;
  return FALSE;
}

static void add_row(PtMessages *self, const char *id, PtTime time, PtNumberStyle style) {
  const PtTextRow *row = pt_keys_arrange(self->keys, &self->cells, &self->faults);
  PtTable *table = self->table;
  if (!row)
    return;
  if ((int)row->count > table->header->n_columns) {
    g_autoptr(PtHeader) header = make_header(self);
    pt_table_widen(table, header);
  }
  double *cells = pt_table_add_row(table, (PtStamp){time, pt_table_intern_composed(table, id)});
  for (guint i = 0; i < row->count; i++) {
    const char *text = row->fields[i];
    double value = 0;
    PtCellKind kind = *text ? pt_number_read(&(PtNumberStyle){style.given, style.habit},
                                             &(PtNumberColumn){0}, text, &value)
                            : PT_CELL_MISSING;
    if (kind == PT_CELL_OPEN)
      pt_fault(&self->faults, 0, "\"%.80s\" %s", text, pt_number_fault(text));
    if (kind == PT_CELL_TEXT && pt_parse_switch(text, &value))
      kind = PT_CELL_NUMBER;
    cells[i] = pt_table_cell(table, kind, text, value);
  }
}

static void take_record(gpointer data, const PtPairs *pairs) {
  PtMessages *self = data;
  self->has_records = TRUE;
  PtNumberStyle style = {self->options.decimal, PT_POINT_CERTAIN};
  Roles roles = sort_pairs(self, pairs);
  const char *id = make_id(self, pairs, roles.series);
  gboolean measured = has_value(&self->cells), event = *roles.event[PT_EVENT_TEXT] != '\0';
  PtTime time;
  if (!measured && !event)
    pt_fault(&self->faults, 0, "the payload has no number");
  if (self->faults.error || !find_time(self, roles.event[PT_EVENT_TIMESTAMP], &time))
    return;
  if (event) {
    g_autofree char *stamp = pt_time_to_string(time);
    roles.event[PT_EVENT_TIMESTAMP] = stamp;
    pt_table_add_event(self->table, id, roles.event, 0, pt_time_column(&self->options, NULL, FALSE),
                       style);
  }
  if (measured)
    add_row(self, id, time, style);
}

static void take_lines(PtMessages *self, char *text) {
  for (char *line; !self->faults.error && (line = strsep(&text, "\n"));) {
    if (!line[strspn(line, " \t\r")] || *line == '#')
      continue;
    pt_pairs_start(&self->pairs, 0);
    const char *fault = pt_influx_read(g_strchomp(line), self->ids[0] != NULL, &self->pairs);
    if (fault)
      pt_fault(&self->faults, 0, "%s", fault);
    else
      take_record(self, &self->pairs);
  }
}

static void take_payload(PtMessages *self, char *text) {
  gsize length = strlen(g_strstrip(text));
  if (*text == '{' || *text == '[') {
    pt_json_lines_add(self->json, text, 0);
    pt_json_lines_flush(self->json);
  } else if (strchr(text, '=')) {
    take_lines(self, text);
  } else {
    if (length >= 2 && *text == '"' && text[length - 1] == '"')
      (text++)[length - 1] = '\0';
    pt_pairs_start(&self->pairs, 0);
    pt_pairs_add(&self->pairs, "value", text);
    take_record(self, &self->pairs);
  }
}

static void start_table(PtMessages *self) {
  g_clear_pointer(&self->keys, pt_keys_free);
  self->keys = pt_keys_new(2 * PT_MAX_KEYS);
  g_autoptr(PtHeader) header = make_header(self);
  self->table = pt_table_new(header);
}

PtMessages *pt_messages_new(const PtReadOptions *options) {
  PtMessages *self = g_new(PtMessages, 1);
  *self = (PtMessages){
      .options = pt_read_options_copy(options),
      .ids = pt_split_list(g_strcmp0(options->ids, "none") ? options->ids : NULL),
      .json = pt_json_lines_new(&self->faults, take_record, self),
      .payload = g_string_new(NULL),
      .id = g_string_new(NULL),
      .pairs = {g_string_new(NULL)},
      .cells = {g_string_new(NULL)},
  };
  start_table(self);
  return self;
}

void pt_messages_free(PtMessages *messages) {
  pt_read_options_clear(&messages->options);
  g_strfreev(messages->ids);
  pt_json_lines_free(messages->json);
  g_string_free(messages->payload, TRUE);
  g_string_free(messages->id, TRUE);
  g_string_free(messages->pairs.text, TRUE);
  g_string_free(messages->cells.text, TRUE);
  pt_keys_free(messages->keys);
  pt_table_unref(messages->table);
  g_free(messages);
}

gboolean pt_messages_add(PtMessages *messages, const PtMessage *message, GError **error) {
  PtTable *table = messages->table;
  guint rows = table->stamps->len, events = table->events->len;
  const char *encoding = messages->options.encoding, *text = message->size ? message->payload : "";
  gsize size = message->size;
  g_autofree char *decoded =
      encoding && size <= PT_MAX_LINE_BYTES
          ? g_convert(text, (gssize)size, "UTF-8", encoding, NULL, &size, NULL)
          : NULL;
  text = encoding ? decoded : text;
  messages->message = message;
  messages->has_records = FALSE;
  messages->faults = (PtFaults){(char *)message->topic};
  /* Firmware in C often sends a string's last byte too. */
  size -= text && size > 0 && text[size - 1] == '\0';
  if (!text || size > PT_MAX_LINE_BYTES || !g_utf8_validate_len(text, size, NULL))
    pt_fault(&messages->faults, 0, "the payload is not text of at most 16 MiB");
  else
    take_payload(
        messages,
        g_string_append_len(g_string_truncate(messages->payload, 0), text, (gssize)size)->str);
  if (!messages->has_records)
    pt_fault(&messages->faults, 0, "the payload has no record");
  if (!messages->faults.error)
    return TRUE;
  pt_table_resize(table, rows);
  g_array_set_size(table->events, events);
  g_propagate_error(error, messages->faults.error);
  return FALSE;
}

gboolean pt_messages_is_full(const PtMessages *messages) {
  return messages->table->header->n_columns > PT_MAX_KEYS;
}

PtTable *pt_messages_take(PtMessages *messages) {
  g_autoptr(PtTable) table = messages->table;
  if (table->header->n_columns > MOST_KEPT_COLUMNS)
    start_table(messages);
  else
    messages->table = pt_table_new(table->header);
  return table->stamps->len + table->events->len > 0 ? g_steal_pointer(&table) : NULL;
}
