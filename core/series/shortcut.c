#include "core/series/shortcut.h"

#include "core/series/digits.h"

/* A longer line may be past a limit. */
#define LONGEST_RUN (1 << 20)

/* For the fields of a row that are not plain numbers. */
#define TEXT_BYTES 4096

#define ROWS_AT_ONCE 256

/* No run of digits ends at one. */
#define NO_MARK '0'

typedef struct {
  int column;           /* of the table, or -1 */
  char mark;            /* its decimal mark, or NO_MARK; 0 if its numbers take no shortcut */
  gboolean open, large; /* whether 1.234 and 987 have nothing to teach it */
} Place;

typedef struct {
  PtTabulator *tabulator;
  char separator;
  Place *places;
  PtTextRow row;         /* only the fields that are not yet cells */
  guint *texts, n_texts; /* the places of those that are to be */
  char buffer[TEXT_BYTES];
} Run;

static void plan(Run *run, guint place) {
  const PtNumberStyle *style = &run->tabulator->style;
  Place *own = run->places + place;
  const PtNumberColumn *column =
      &g_array_index(run->tabulator->columns, PtNumberColumn, own->column);
  guint shown = column->shown, allowed = style->given ? style->given : column->assumed;
  char mark = (char[]){NO_MARK, '.', ',', 0}[shown];
  *own = (Place){own->column, mark, column->assumed == shown, shown || column->bare};
  if (!column->has_numbers || *column->unit || (shown && allowed && allowed != shown) ||
      mark == run->separator)
    own->mark = 0;
}

static inline gboolean ends_field(const Run *run, char c) {
  return c == run->separator || c == '\n' || c == '\r';
}

static inline const char *take_number(const Run *run, const Place *place, const char *at,
                                      double *cell) {
  PtDigits scan;
  gboolean plain = place->mark && pt_digits_scan(at, place->mark, &scan) &&
                   ends_field(run, *scan.end) && (place->open || !scan.open) &&
                   (place->large || scan.digits < 100) && pt_digits_value(&scan, cell);
  return plain ? scan.end : NULL;
}

/* Copies a field that needs no trimming, and has no quotation mark except perhaps around it. */
static inline const char *take_text(Run *run, const char *at, char **room) {
  gboolean quoted = *at == '"';
  char stop = quoted ? '"' : run->separator, *start = *room, *next = start;
  guchar bits = 0;
  for (at += quoted;
       *at != stop && (guchar)*at >= ' ' && *at != '"' && next < run->buffer + TEXT_BYTES - 1; at++)
    bits |= *next++ = *at;
  if (next >= run->buffer + TEXT_BYTES - 1 || (quoted && *at++ != '"') || !ends_field(run, *at))
    return NULL;
  *next = '\0';
  *room = next + 1;
  gboolean padded = next > start && (*start == ' ' || next[-1] == ' ');
  return padded || (bits >= 0x80 && !g_utf8_validate(start, -1, NULL)) ? NULL : at;
}

/* Returns the start of the next line, or NULL. It changes nothing but `cells` and the run. */
static const char *scan_line(Run *run, const char *at, double *cells) {
  char *room = run->buffer;
  run->n_texts = 0;
  for (guint i = 0;; i++, at++) {
    const Place *place = run->places + i;
    const char *end = take_number(run, place, at, cells + MAX(place->column, 0));
    if (!end) {
      run->row.fields[i] = room;
      end = take_text(run, at, &room);
      run->texts[run->n_texts] = i;
      run->n_texts += place->column >= 0;
    }
    at = end;
    if (at && i + 1 == run->row.count)
      return at[*at == '\r'] == '\n' ? at + 1 + (*at == '\r') : NULL;
    if (!at || *at != run->separator)
      return NULL;
  }
}

/* A comment, a code fence and a byte order mark each start a line. */
static const char *add_line(Run *run, const char *at, guint row) {
  PtTabulator *tabulator = run->tabulator;
  double *cells = pt_table_row(tabulator->table, row);
  char first = at[*at == '"'];
  const char *next =
      first == '#' || first == '`' || first == '\xef' ? NULL : scan_line(run, at, cells);
  if (!next || !pt_tabulator_stamp(tabulator, &run->row, pt_table_stamp(tabulator->table, row)))
    return NULL;
  guint infinities = tabulator->table->infinities;
  for (guint i = 0; i < run->n_texts; i++) {
    guint place = run->texts[i], column = run->places[place].column;
    if (!pt_tabulator_cell(tabulator, column, run->row.fields[place], cells + column)) {
      tabulator->table->infinities = infinities;
      return NULL;
    }
    plan(run, place);
  }
  return next;
}

static gsize add_lines(Run *run, const char *text, const char *end) {
  PtTable *table = run->tabulator->table;
  guint first = table->stamps->len, rows = first;
  const char *at = text;
  for (const char *next; at < end && !run->tabulator->faults->error;
       at = next, rows++, run->row.line++) {
    if (rows == table->stamps->len) {
      guint more = MIN(rows - first + 1, ROWS_AT_ONCE);
      if (!pt_table_check_room(table, more, NULL))
        break;
      pt_table_resize(table, rows + more);
    }
    if (!(next = add_line(run, at, rows)))
      break;
  }
  pt_table_resize(table, rows);
  run->tabulator->count += rows - first;
  run->tabulator->filled += (guint64)(rows - first) * run->row.count;
  return at - text;
}

gsize pt_shortcut_add(PtTabulator *tabulator, char separator, const char *text, gsize size,
                      guint *line) {
  const PtRowLayout *layout = &tabulator->layout;
  const char *last = memrchr(text, '\n', MIN(size, LONGEST_RUN));
  if (!last || tabulator->count == 0 || layout->time.count == 0 || layout->cells->len == 0 ||
      layout->event[PT_EVENT_TEXT] >= 0)
    return 0;
  g_autofree Place *places = g_new(Place, layout->n_names);
  g_autofree char **fields = g_new0(char *, layout->n_names);
  g_autofree guint *texts = g_new(guint, layout->n_names);
  Run run = {tabulator, separator, places, {fields, layout->n_names, *line}, texts};
  for (guint i = 0; i < layout->n_names; i++)
    places[i] = (Place){-1};
  for (guint i = 0; i < layout->cells->len; i++) {
    int place = g_array_index(layout->cells, int, i);
    places[place].column = (int)i;
    plan(&run, place);
  }
  gsize used = add_lines(&run, text, last + 1);
  *line = run.row.line;
  return used;
}
