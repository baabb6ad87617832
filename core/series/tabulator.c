#include "core/series/tabulator.h"

#include "core/hash.h"
#include "core/series/heading.h"
#include "core/series/iso.h"

/* A table may be mostly gaps, which cost memory but no input, only up to so many cells. */
#define MOST_SPARSE_CELLS (64 << 20)
#define SPARSE_RATIO 32

typedef enum { ADDED, DROPPED, UNSURE } Outcome;

static void set_header(PtTabulator *self, const PtTextRow *names) {
  g_autoptr(PtHeader) header = pt_row_layout_header(&self->layout, names, &self->options);
  if (!header->time_column && self->arrival)
    header->time_column = g_strdup("arrival");
  header->reading.date_order = pt_time_column_order(&self->times);
  header->reading.time_unit = pt_time_column_unit(&self->times);
  if (self->table)
    pt_table_widen(self->table, header);
  else
    self->table = pt_table_new(header);
  g_array_set_size(self->columns, header->n_columns);
}

gboolean pt_tabulator_start(PtTabulator *self, const PtTextRow *names, const GPtrArray *sample,
                            PtPointHabit habit, GError **error) {
  const PtReadOptions *options = self->options.options;
  const PtTimeFields *time = &self->layout.time;
  pt_tabulator_clear(self);
  if (!pt_row_layout_init(&self->layout, names, sample, &self->options, error))
    return FALSE;
  g_auto(GStrv) named = g_new0(char *, time->count + 1);
  for (int i = 0; i < time->count; i++)
    named[i] = g_strdup(names->fields[time->places[i]]);
  g_autofree char *name = g_strjoinv(",", named);
  self->times = pt_time_column(options, name, self->options.lenient);
  self->style = (PtNumberStyle){options->decimal, habit};
  self->columns = g_array_new(FALSE, TRUE, sizeof(PtNumberColumn));
  self->ids = g_hash_table_new(NULL, NULL);
  self->id = g_string_new(NULL);
  self->time = g_string_new(NULL);
  set_header(self, names);

  /* Beside other columns they are categories, except in Home Assistant's history. */
  const PtHeader *header = self->table->header;
  gboolean states = pt_find_name(header->id_columns, "entity_id") >= 0;
  self->switches = self->options.lenient    ? -1
                   : header->n_columns == 1 ? 0
                   : states                 ? pt_find_name(header->columns, "state")
                                            : -1;
  return TRUE;
}

void pt_tabulator_extend(PtTabulator *self, const PtTextRow *names) {
  pt_row_layout_extend(&self->layout, names, &self->options);
  set_header(self, names);
}

void pt_tabulator_clear(PtTabulator *self) {
  pt_row_layout_clear(&self->layout);
  pt_table_unref(self->table);
  if (self->columns) {
    g_array_unref(self->columns);
    g_hash_table_unref(self->ids);
    g_string_free(self->id, TRUE);
    g_string_free(self->time, TRUE);
  }
  *self = (PtTabulator){self->faults, self->options, self->keyed, self->arrival};
}

/* A wide row makes several of the table's; `part` counts those. */
static guint count_parts(const PtTabulator *self) {
  return MAX(self->layout.time.spread.places->len, 1);
}

static const char *cell_text(const PtTabulator *self, const PtTextRow *row, guint part,
                             guint column) {
  const PtSpread *spread = &self->layout.time.spread;
  return pt_row_field(row, spread->kind ? g_array_index(spread->places, int, part)
                                        : g_array_index(self->layout.cells, int, column));
}

static PtNumberColumn *column_at(const PtTabulator *self, guint column) {
  return &g_array_index(self->columns, PtNumberColumn, column);
}

void pt_tabulator_observe(PtTabulator *self, const PtTextRow *row) {
  for (guint part = 0; part < count_parts(self); part++) {
    pt_time_column_observe(&self->times,
                           pt_time_fields_join(&self->layout.time, row, part, self->time));
    for (guint i = 0; i < self->columns->len; i++)
      pt_number_observe(&self->style, column_at(self, i), cell_text(self, row, part, i));
  }
  if (self->times.dotted && self->style.habit == PT_POINT_USUAL)
    self->style.habit = PT_POINT_UNSURE;
}

gboolean pt_tabulator_is_open(const PtTabulator *self) {
  for (guint i = 0; i < self->columns->len; i++)
    if (pt_number_is_open(&self->style, column_at(self, i)))
      return TRUE;
  return pt_time_column_is_open(&self->times);
}

void pt_tabulator_settle(PtTabulator *self, const PtTextRow *names) {
  pt_time_column_rewind(&self->times);
  set_header(self, names);
}

static Outcome refuse(PtTabulator *self, guint line, const char *text, const char *column,
                      const char *fault, gboolean fatal) {
  (fatal ? pt_fault_fatal : pt_fault)(self->faults, line, "\"%.80s\" in column \"%.80s\" %s", text,
                                      column, fault);
  return DROPPED;
}

/* In a file a bad time is only recorded, since the rows may be wanted whatever their times. */
static Outcome mishandle_time(PtTabulator *self, const PtTextRow *row, const char *text,
                              const char *fault) {
  PtTable *table = self->table;
  if (*row->fields[0] == '#')
    return DROPPED;
  if (self->faults->forgiving)
    return refuse(self, row->line, text, table->header->time_column, fault,
                  pt_time_fault_needs_option(fault) && !self->first_is_iso);
  if (pt_row_is_total(row) || pt_row_is_words(row))
    return DROPPED;
  if (!table->time_fault) {
    g_autofree char *message =
        g_strdup_printf("%s:%u: \"%.80s\" in column \"%.80s\" %s", self->faults->source, row->line,
                        text, table->header->time_column, fault);
    table->time_fault = g_strdelimit(g_utf8_make_valid(message, -1), "\n", ' ');
  }
  return ADDED;
}

/* Returns NULL, or what is wrong with the text. */
static const char *parse_time(PtTabulator *self, const char *text, PtTime *time) {
  self->times.decimal_comma =
      (self->style.given ? self->style.given : self->style.shown) == PT_DECIMAL_COMMA;
  const char *fault = NULL;
  if (!*text && self->arrival)
    *time = (PtTime){self->arrival++, 0, PT_NOTATION_UTC};
  else if ((fault = pt_time_column_read(&self->times, text, time)))
    return fault;
  if (self->count == 0) {
    self->notation = time->notation;
    self->first_is_iso = pt_parse_iso(text, &(PtTime){0});
  }
  if (time->notation == self->notation || pt_notation_merge(&self->notation, time->notation))
    return NULL;
  return self->notation && time->notation
             ? "mixes times with and without an offset; write them all alike"
             : "mixes dates and plain numbers; write them all alike";
}

static Outcome read_time(PtTabulator *self, const PtTextRow *row, guint part, gboolean may_wait,
                         PtTime *time) {
  const char *text = pt_time_fields_join(&self->layout.time, row, part, self->time);
  const char *fault = self->table->header->time_column ? parse_time(self, text, time) : NULL;
  if (fault || !self->table->header->time_column)
    *time = (PtTime){(gint64)self->count * PT_SECOND, 0, PT_NOTATION_NUMBER};
  if (!fault)
    return ADDED;
  return may_wait && pt_time_column_is_open(&self->times) ? UNSURE
                                                          : mishandle_time(self, row, text, fault);
}

static guint read_id(PtTabulator *self, const PtTextRow *row) {
  PtTable *table = self->table;
  const char *id = pt_join_ids(row, self->layout.ids, self->id);
  guint known = table->labels->len;
  if (self->series < known && strcmp(id, pt_table_label(table, self->series)) == 0)
    return self->series;
  self->series = pt_table_intern_composed(table, id);
  self->times.latest -= self->times.latest > G_MININT64; /* another series may repeat the time */
  if (self->series == known && !self->faults->forgiving &&
      g_hash_table_add(self->ids, GSIZE_TO_POINTER(pt_hash_string(id))) &&
      g_hash_table_size(self->ids) > PT_MAX_SERIES)
    pt_fault_fatal(self->faults, row->line,
                   "\"%.80s\" is past the limit of %d series; split the file, or give --id none if "
                   "the ids only number the rows",
                   id, PT_MAX_SERIES);
  return self->series;
}

gboolean pt_tabulator_stamp(PtTabulator *self, const PtTextRow *row, PtStamp *stamp) {
  stamp->series = read_id(self, row);
  stamp->line = row->line;
  return !parse_time(self, pt_time_fields_join(&self->layout.time, row, 0, self->time),
                     &stamp->time);
}

gboolean pt_tabulator_cell(PtTabulator *self, guint column, const char *text, double *cell) {
  double value = 0;
  PtCellKind kind = pt_number_read(&self->style, column_at(self, column), text, &value);
  if (kind == PT_CELL_TEXT && (int)column == self->switches && pt_parse_switch(text, &value))
    kind = PT_CELL_NUMBER;
  *cell = pt_table_cell(self->table, kind, text, value);
  return kind != PT_CELL_OPEN;
}

/* In a file, a number that stays open is text, which matters only if its column is used. */
static Outcome read_cells(PtTabulator *self, const PtTextRow *row, guint part, gboolean may_wait,
                          double *cells) {
  for (guint i = 0; i < self->columns->len; i++) {
    const char *text = cell_text(self, row, part, i);
    self->filled += *text != '\0';
    if (pt_tabulator_cell(self, i, text, cells + i))
      continue;
    if (may_wait)
      return UNSURE;
    if (self->faults->forgiving)
      return refuse(self, row->line, text, self->table->header->columns[i], pt_number_fault(text),
                    self->count == 0);
  }
  return ADDED;
}

/* Returns whether the row is a sample too. Its value is the event's if that has a start or an end.
 */
static gboolean add_event(PtTabulator *self, const PtTextRow *row, const PtTime *time) {
  const int *places = self->layout.event;
  const char *fields[PT_EVENT_FIELDS];
  for (int i = 0; i < PT_EVENT_FIELDS; i++)
    fields[i] = pt_row_field(row, places[i]);
  gboolean scheduled = *fields[PT_EVENT_START] || *fields[PT_EVENT_END], measured = FALSE;
  g_autofree char *stamp = time ? pt_time_to_string(*time) : g_strdup("");
  fields[PT_EVENT_TIMESTAMP] = stamp;
  fields[PT_EVENT_VALUE] = scheduled ? fields[PT_EVENT_VALUE] : "";
  pt_table_add_event(self->table, pt_join_ids(row, self->layout.ids, self->id), fields, row->line,
                     self->times, self->style);
  for (guint i = 0; time && !scheduled && i < self->columns->len; i++)
    measured |= pt_is_value(cell_text(self, row, 0, i));
  return measured;
}

static Outcome add_part(PtTabulator *self, const PtTextRow *row, guint part, gboolean may_wait) {
  const PtTimeFields *fields = &self->layout.time;
  gboolean event = *pt_row_field(row, self->layout.event[PT_EVENT_TEXT]) && part == 0;
  if (event && !self->arrival && !*pt_time_fields_join(fields, row, part, self->time)) {
    add_event(self, row, NULL);
    return DROPPED;
  }
  if (fields->spread.kind && !*cell_text(self, row, part, 0))
    return DROPPED;
  PtStamp stamp = {.series = read_id(self, row), .line = row->line};
  Outcome outcome = read_time(self, row, part, may_wait, &stamp.time);
  if (outcome != ADDED)
    return outcome;
  if (event && !add_event(self, row, &stamp.time))
    return DROPPED;
  outcome = read_cells(self, row, part, may_wait, pt_table_add_row(self->table, stamp));
  self->count += outcome == ADDED;
  if (outcome != ADDED)
    pt_table_resize(self->table, self->table->stamps->len - 1);
  return outcome;
}

/* Without times, only its word tells a sum from a sample. */
static gboolean is_untimed_total(const PtTabulator *self, const PtTextRow *row) {
  return !self->table->header->time_column && self->layout.ids->len == 0 && pt_row_is_total(row);
}

static void check_size(PtTabulator *self, const PtTextRow *row) {
  guint64 cells = self->count * self->columns->len;
  self->filled += self->keyed ? 0 : row->count;
  if (!self->faults->forgiving && cells > MOST_SPARSE_CELLS && cells > SPARSE_RATIO * self->filled)
    pt_fault_fatal(self->faults, row->line,
                   "each row has few of the %u columns, and together they pass the limit of %d "
                   "cells; split the file",
                   self->columns->len, MOST_SPARSE_CELLS);
  else if (!self->faults->error)
    pt_table_check_room(self->table, count_parts(self), &self->faults->error);
}

gboolean pt_tabulator_add(PtTabulator *self, const PtTextRow *row, gboolean may_wait) {
  PtTable *table = self->table;
  guint before = table->stamps->len, events = table->events->len, infinities = table->infinities;
  if (is_untimed_total(self, row))
    return TRUE;
  check_size(self, row);
  for (guint part = 0; part < count_parts(self) && !self->faults->error; part++)
    if (add_part(self, row, part, may_wait) == UNSURE) {
      self->count -= table->stamps->len - before;
      pt_table_resize(table, before);
      g_array_set_size(table->events, events);
      table->infinities = infinities;
      return FALSE;
    }
  return TRUE;
}
