#include "core/series/records.h"

#include "core/series/heading.h"
#include "core/series/layout.h"
#include "core/series/plain.h"
#include "core/series/scanner.h"

typedef enum { TEXT, TIMESTAMP, TIME, NUMBER } Kind;

typedef struct {
  PtFaults faults;
  const char *const *wanted;
  GPtrArray *rows; /* PtTextRow: all of them, since the last may show how the first is written */

  GArray *ids, *places; /* int: places among the fields, or -1 in `places` */
  PtTimeFields timestamp;
  PtTimeColumn times;
  PtNumberStyle style;
  PtNumberColumn numbers;
  GString *scratch;
} Reading;

static void reading_clear(Reading *reading) {
  pt_faults_clear(&reading->faults);
  g_ptr_array_unref(reading->rows);
  g_array_unref(reading->ids);
  g_array_unref(reading->places);
  pt_spread_clear(&reading->timestamp.spread);
  g_string_free(reading->scratch, TRUE);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Reading, reading_clear)

static Kind kind_of(const char *name) {
  if (g_str_equal(name, "start") || g_str_equal(name, "end"))
    return TIME;
  return g_str_equal(name, "timestamp") ? TIMESTAMP : g_str_equal(name, "value") ? NUMBER : TEXT;
}

static void keep_row(gpointer data, G_GNUC_UNUSED const PtTextRow *names, const PtTextRow *row) {
  g_ptr_array_add(((Reading *)data)->rows, pt_row_copy(row, NULL));
}

static gboolean find_ids(Reading *reading, char **names, char *const *own, GError **error) {
  int place = pt_find_name(names, "id");
  if (place >= 0)
    g_array_append_val(reading->ids, place);
  if (place >= 0 || !*own || pt_find_name(names, *own) < 0)
    return TRUE;
  for (; *own; own++) {
    place = pt_require_name(names, *own, reading->faults.source, error);
    if (place < 0)
      return FALSE;
    g_array_append_val(reading->ids, place);
  }
  return TRUE;
}

static void find_timestamp(Reading *reading, const PtTextRow *names, const char *own) {
  const char *choices[] = {"timestamp", own ? own : "timestamp", "datetime", "date", "time",
                           "none"};
  for (const char **name = choices;
       !pt_time_fields_find(&reading->timestamp, names, reading->rows, *name, "", NULL); name++)
    pt_spread_clear(&reading->timestamp.spread);
  pt_spread_reset(&reading->timestamp.spread);
}

static const char *text_at(Reading *reading, const PtTextRow *row, guint column) {
  if (kind_of(reading->wanted[column]) == TIMESTAMP)
    return pt_time_fields_join(&reading->timestamp, row, 0, reading->scratch);
  return pt_row_field(row, g_array_index(reading->places, int, column));
}

static void observe(Reading *reading, const PtTextRow *row) {
  for (guint i = 0; reading->wanted[i]; i++)
    if (kind_of(reading->wanted[i]) == NUMBER)
      pt_number_observe(&reading->style, &reading->numbers, text_at(reading, row, i));
    else if (kind_of(reading->wanted[i]) != TEXT)
      pt_time_column_observe(&reading->times, text_at(reading, row, i));
}

static GStrv rewrite(Reading *reading, const PtTextRow *row) {
  GStrv fields = g_new0(char *, reading->places->len + 1);
  for (guint i = 0; reading->wanted[i]; i++) {
    const char *text = text_at(reading, row, i), *fault = NULL;
    Kind kind = kind_of(reading->wanted[i]);
    fields[i] = kind == TEXT     ? pt_compose(text)
                : kind == NUMBER ? pt_plain_number(&reading->style, &reading->numbers, text, &fault)
                                 : pt_plain_time(&reading->times, text, &fault);
    if (fault)
      pt_fault(&reading->faults, row->line, "\"%.80s\" in column \"%s\" %s", text,
               reading->wanted[i], fault);
  }
  return fields;
}

/* A row of units or of totals says nothing. */
static gboolean is_aside(Reading *reading, const PtTextRow *row) {
  return !*text_at(reading, row, 0) && (pt_row_is_words(row) || pt_row_is_total(row));
}

static gboolean deliver(Reading *reading, const PtTextRow *row, PtRecordReader read, gpointer data,
                        GError **error) {
  g_auto(GStrv) fields = rewrite(reading, row);
  g_autofree char *id = pt_compose(pt_join_ids(row, reading->ids, reading->scratch));
  return pt_faults_check(&reading->faults, error) &&
         read(data, &(PtRecord){reading->faults.source, row->line, id, (const char **)fields},
              error);
}

gboolean pt_read_records(const char *path, const PtHeader *header, const char *const *wanted,
                         PtRecordReader read, gpointer data, GError **error) {
  g_auto(Reading) reading = {
      .faults = {g_strdup(path)},
      .wanted = wanted,
      .rows = g_ptr_array_new_with_free_func(g_free),
      .ids = g_array_new(FALSE, FALSE, sizeof(int)),
      .places = g_array_new(FALSE, FALSE, sizeof(int)),
      .times = pt_time_column(&header->reading, NULL, TRUE),
      .scratch = g_string_new(NULL),
  };
  g_autoptr(PtScanner) scanner =
      pt_scanner_new(&reading.faults, &header->reading, FALSE, wanted[0], keep_row, &reading);
  pt_lines_feed_file(pt_scanner_lines(scanner), path);
  pt_scanner_finish(scanner);
  const PtTextRow *names = pt_scanner_names(scanner);
  if (reading.faults.error || !names)
    return pt_faults_check(&reading.faults, error);
  if (pt_require_name(names->fields, wanted[0], path, error) < 0 ||
      !find_ids(&reading, names->fields, header->id_columns, error))
    return FALSE;
  for (const char *const *name = wanted; *name; name++)
    g_array_append_vals(reading.places, &(int){pt_find_name(names->fields, *name)}, 1);
  find_timestamp(&reading, names, header->time_column);

  reading.style = (PtNumberStyle){header->reading.decimal, pt_scanner_habit(scanner)};
  for (guint i = 0; i < reading.rows->len; i++)
    observe(&reading, reading.rows->pdata[i]);
  pt_time_column_rewind(&reading.times);
  for (guint i = 0; i < reading.rows->len; i++)
    if (!is_aside(&reading, reading.rows->pdata[i]) &&
        !deliver(&reading, reading.rows->pdata[i], read, data, error))
      return FALSE;
  return TRUE;
}
