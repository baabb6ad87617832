#include "core/series/plain.h"

#include <math.h>

static gboolean is_missing(const char *text) {
  double value;
  PtCellKind kind =
      pt_number_read(&(PtNumberStyle){0}, &(PtNumberColumn){.has_numbers = TRUE}, text, &value);
  return kind == PT_CELL_MISSING || kind == PT_CELL_UNAVAILABLE;
}

/* Whether a number is a step or an instant depends on the series, so it stays as it is. */
char *pt_plain_time(PtTimeColumn *column, const char *text, const char **fault) {
  PtTime time;
  double number;
  *fault = NULL;
  if (is_missing(text))
    return g_strdup("");
  if (pt_parse_number(text, &number) && column->unit < PT_UNIT_SPREADSHEET)
    return g_strdup(text);
  const char *failure = pt_time_column_read(column, text, &time);
  *fault = pt_looks_like_date(text) ? failure : NULL;
  return failure ? g_strdup(text) : pt_time_to_string(time);
}

char *pt_plain_number(PtNumberStyle *style, PtNumberColumn *column, const char *text,
                      const char **fault) {
  char digits[G_ASCII_DTOSTR_BUF_SIZE];
  double value;
  *fault = NULL;
  if (is_missing(text))
    return g_strdup("");
  if (pt_number_read(style, column, text, &value) == PT_CELL_NUMBER)
    return g_strdup(isinf(value) ? text : g_ascii_dtostr(digits, sizeof digits, value));
  *fault = pt_number_fault(text);
  return g_strdup(text);
}

void pt_table_add_event(PtTable *table, const char *id, const char *const *fields, guint line,
                        PtTimeColumn times, PtNumberStyle style) {
  PtRemark event = {table->stamps->len, line, pt_compose(id), {pt_compose(fields[PT_EVENT_TEXT])}};
  const char *fault;
  for (int i = PT_EVENT_TIMESTAMP; i <= PT_EVENT_END; i++)
    event.fields[i] = pt_plain_time(&times, fields[i], &fault);
  event.fields[PT_EVENT_VALUE] =
      pt_plain_number(&style, &(PtNumberColumn){0}, fields[PT_EVENT_VALUE], &fault);
  g_array_append_val(table->events, event);
}

double pt_table_cell(PtTable *table, PtCellKind kind, const char *text, double value) {
  switch (kind) {
  case PT_CELL_NUMBER:
    table->infinities += isinf(value) != 0;
    return isinf(value) ? NAN : value;
  case PT_CELL_MISSING:
    return NAN;
  case PT_CELL_UNAVAILABLE:
    return pt_cell_unavailable();
  default:
    return pt_cell_from_label(pt_table_intern_composed(table, text));
  }
}
