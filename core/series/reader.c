/* The first rows are held back, and show the layout and how times and numbers are written. So are
 * any later ones, from a row that leaves this open until one decides it. */
#include "core/series/reader.h"

#include "core/series/heading.h"
#include "core/series/scanner.h"
#include "core/series/shortcut.h"
#include "core/series/tabulator.h"

#define FIRST_ROWS 1000
#define FIRST_BYTES (4 << 20)
#define MOST_HELD_BYTES (256 << 20)

struct PtReader {
  PtFaults faults;
  PtReadOptions options;
  gboolean prompt;
  PtScanner *scanner;
  PtTabulator tabulator;

  GPtrArray *held; /* PtTextRow */
  gsize held_bytes;
  gboolean impatient; /* waiting has failed once, and is not tried again */
};

static void hold(PtReader *reader, const PtTextRow *row) {
  gsize size;
  g_ptr_array_add(reader->held, pt_row_copy(row, &size));
  reader->held_bytes += size;
}

static void release(PtReader *reader, const PtTextRow *names) {
  pt_tabulator_settle(&reader->tabulator, names);
  for (guint i = 0; i < reader->held->len && !reader->faults.error; i++)
    pt_tabulator_add(&reader->tabulator, reader->held->pdata[i], FALSE);
  g_ptr_array_set_size(reader->held, 0);
  reader->held_bytes = 0;
}

/* A later record of a live stream may have the keys that this one lacks. */
static gboolean start(PtReader *reader, const PtTextRow *names) {
  g_autoptr(GError) error = NULL;
  reader->tabulator.keyed = pt_scanner_is_keyed(reader->scanner);
  if (pt_tabulator_start(&reader->tabulator, names, reader->held, pt_scanner_habit(reader->scanner),
                         &error)) {
    for (guint i = 0; i < reader->held->len; i++)
      pt_tabulator_observe(&reader->tabulator, reader->held->pdata[i]);
    return TRUE;
  }
  if (reader->prompt && reader->tabulator.keyed && reader->faults.forgiving &&
      reader->held->len > 0)
    pt_fault(&reader->faults, ((PtTextRow *)reader->held->pdata[0])->line, "%s", error->message);
  else
    reader->faults.error = g_steal_pointer(&error);
  g_ptr_array_set_size(reader->held, 0);
  return FALSE;
}

/* Events may come before the first sample of a live stream, which decides the layout. */
static void start_again(PtReader *reader, const PtTextRow *names, const PtTextRow *row) {
  g_autoptr(PtTable) earlier = pt_table_ref(reader->tabulator.table);
  hold(reader, row);
  if (!start(reader, names))
    return;
  if (earlier) {
    GArray *events = earlier->events;
    earlier->events = reader->tabulator.table->events;
    reader->tabulator.table->events = events;
  }
  release(reader, names);
}

static void take_row(gpointer data, const PtTextRow *names, const PtTextRow *row) {
  PtReader *reader = data;
  PtTabulator *tabulator = &reader->tabulator;
  if (reader->prompt && tabulator->count == 0) {
    gboolean event = pt_find_name(names->fields, "text") >= 0;
    if (pt_scanner_is_keyed(reader->scanner) && reader->faults.forgiving && !event &&
        pt_row_is_words(row))
      pt_fault(&reader->faults, row->line, "this record has no value");
    else
      start_again(reader, names, row);
    return;
  }
  if (tabulator->table && names->count > tabulator->layout.n_names)
    pt_tabulator_extend(tabulator, names);
  if (tabulator->table && reader->held->len == 0 &&
      pt_tabulator_add(tabulator, row, !reader->prompt && !reader->impatient))
    return;
  hold(reader, row);
  if (tabulator->table)
    pt_tabulator_observe(tabulator, row);
  else if ((reader->held->len < FIRST_ROWS && reader->held_bytes < FIRST_BYTES) ||
           !start(reader, names))
    return;
  reader->impatient = reader->held_bytes > MOST_HELD_BYTES;
  if (reader->impatient || !pt_tabulator_is_open(tabulator))
    release(reader, names);
}

static gsize take_bulk(gpointer data, const char *text, gsize size, guint *line) {
  PtReader *reader = data;
  char separator = pt_scanner_steady_separator(reader->scanner);
  return separator && reader->held->len == 0
             ? pt_shortcut_add(&reader->tabulator, separator, text, size, line)
             : 0;
}

PtReader *pt_reader_new(const char *source, const PtReadOptions *options, PtReadFlags flags) {
  PtReader *reader = g_new0(PtReader, 1);
  gboolean live = (flags & PT_READ_LIVE) != 0;
  reader->faults = (PtFaults){g_strdup(source), live};
  reader->options = pt_read_options_copy(options);
  reader->prompt = (flags & PT_READ_PROMPTLY) != 0;
  reader->scanner = pt_scanner_new(&reader->faults, options, reader->prompt, live ? "text" : NULL,
                                   take_row, reader);
  reader->tabulator =
      (PtTabulator){&reader->faults, {reader->faults.source, &reader->options, .events = live}};
  pt_lines_offer_bulk(pt_scanner_lines(reader->scanner), take_bulk, reader);
  reader->held = g_ptr_array_new_with_free_func(g_free);
  return reader;
}

void pt_reader_free(PtReader *reader) {
  pt_scanner_free(reader->scanner);
  pt_tabulator_clear(&reader->tabulator);
  g_ptr_array_unref(reader->held);
  pt_read_options_clear(&reader->options);
  pt_faults_clear(&reader->faults);
  g_free(reader);
}

void pt_reader_set_arrival(PtReader *reader, gint64 arrival) {
  reader->tabulator.arrival = MAX(reader->tabulator.arrival, arrival);
}

gboolean pt_reader_feed(PtReader *reader, const char *bytes, gsize size, GError **error) {
  pt_lines_feed(pt_scanner_lines(reader->scanner), bytes, size);
  return pt_faults_check(&reader->faults, error);
}

gboolean pt_reader_end_line(PtReader *reader, GError **error) {
  pt_lines_flush(pt_scanner_lines(reader->scanner));
  return pt_faults_check(&reader->faults, error);
}

/* As an API's answer is: {"data": [{"v": 1}, {"v": 2}]}. pandas keys its lists by time instead. */
static gboolean is_one_document(const PtReader *reader, const PtTextRow *names) {
  PT_STATIC_REGEX(listed, "\\.(1(\\.|$)|\\d{10,}$|\\d{4}-\\d\\d)");
  gboolean alone =
      pt_scanner_is_keyed(reader->scanner) && !reader->tabulator.table && reader->held->len == 1;
  for (guint i = 0; alone && i < names->count; i++)
    if (g_regex_match(listed, names->fields[i], 0, NULL))
      return TRUE;
  return FALSE;
}

gboolean pt_reader_finish(PtReader *reader, GError **error) {
  pt_scanner_finish(reader->scanner);
  const PtTextRow *names = pt_scanner_names(reader->scanner);
  gboolean live = reader->faults.forgiving;
  if (!pt_faults_check(&reader->faults, error))
    return FALSE;
  if (!names)
    return live || pt_fail(error, PT_ERROR_INPUT, "%s is empty", reader->faults.source);
  if (!live && is_one_document(reader, names))
    return pt_fail(error, PT_ERROR_INPUT,
                   "%s is one JSON object with lists inside; give each row an object of its own, "
                   "as `jq -c '.data[]'` and pandas's orient=\"records\" do",
                   reader->faults.source);
  if (reader->tabulator.table || ((!live || reader->held->len > 0) && start(reader, names)))
    release(reader, names);
  return pt_faults_check(&reader->faults, error);
}

PtTable *pt_reader_take(PtReader *reader, guint least) {
  PtTable *table = reader->tabulator.table;
  if (!table || table->stamps->len + table->events->len < least)
    return NULL;
  reader->tabulator.table = pt_table_new(table->header);
  return table;
}

guint pt_reader_take_skipped(PtReader *reader, char **reason) {
  guint skipped = reader->faults.skipped;
  reader->faults.skipped = 0;
  *reason = g_steal_pointer(&reader->faults.reason);
  return skipped;
}

static PtTable *read_file(PtReader *reader, GError **error) {
  pt_lines_feed_file(pt_scanner_lines(reader->scanner), reader->faults.source);
  return pt_reader_finish(reader, error) ? pt_reader_take(reader, 0) : NULL;
}

PtTable *pt_read_table(const char *path, const PtReadOptions *options, GError **error) {
  g_autoptr(PtReader) reader = pt_reader_new(path, options, 0);
  return read_file(reader, error);
}

PtTable *pt_read_future(const char *path, const PtHeader *history, GError **error) {
  g_autofree char *ids = g_strjoinv(",", history->id_columns);
  PtReadOptions options = history->reading;
  options.time = history->time_column ? history->time_column : options.time;
  options.ids = *ids ? ids : "none";
  g_autoptr(PtReader) reader = pt_reader_new(path, &options, 0);
  reader->tabulator.options.lenient = TRUE;
  return read_file(reader, error);
}
