#include "core/series/reader.h"

#include "core/series/csv.h"
#include "core/series/layout.h"

#include <math.h>

struct PtReader {
  char *source, *time, *ids;
  gboolean ids_optional;
  PtCsv *csv;
  GStrv names;
  guint n_names;
  PtLayout layout;
  PtTimeParser times;
  PtNotation notation;
  guint64 rows;
  GString *id;
  PtTable *table; /* NULL until the layout is known */
};

static gboolean is_missing(const char *text) {
  static const char *const spellings[] = {"",     "na",          "n/a",     "#n/a", "nan",
                                          "null", "unavailable", "unknown", "-"};
  for (gsize i = 0; i < G_N_ELEMENTS(spellings); i++)
    if (g_ascii_strcasecmp(text, spellings[i]) == 0)
      return TRUE;
  return FALSE;
}

static double read_cell(PtTable *table, const char *text) {
  double number;
  if (g_ascii_strcasecmp(text, "unavailable") == 0)
    return pt_cell_unavailable();
  if (!pt_parse_number(text, &number))
    return is_missing(text) ? NAN : pt_cell_from_label(pt_table_intern(table, text));
  table->infinities += isinf(number) != 0;
  return isfinite(number) ? number : NAN;
}

static guint read_id(PtReader *reader, char **fields) {
  pt_join_ids(reader->id, fields, reader->layout.ids);
  return pt_table_intern(reader->table, reader->id->str);
}

/* A bad time is only recorded, since the rows may be wanted whatever their times. */
static PtTime read_time(PtReader *reader, char **fields, guint line) {
  PtTime time = {(gint64)reader->rows * PT_SECOND, 0, PT_NOTATION_NUMBER};
  if (reader->layout.time < 0)
    return time;
  const char *text = fields[reader->layout.time], *fault = NULL;
  if (!pt_time_parse(&reader->times, text, &time))
    fault = "is not a time such as 2024-01-31T18:00:00";
  else if (reader->rows == 0)
    reader->notation = time.notation;
  else if (!pt_notation_merge(&reader->notation, time.notation))
    fault = "mixes times with and without an offset";
  if (fault && !reader->table->time_fault)
    reader->table->time_fault =
        g_strdup_printf("%s:%u: \"%.80s\" in column \"%s\" %s", reader->source, line, text,
                        reader->layout.header->time_column, fault);
  return time;
}

static gboolean start_table(PtReader *reader, char **first, GError **error) {
  PtLayoutOptions options = {reader->source, reader->time, reader->ids, reader->ids_optional};
  if (!pt_layout_init(&reader->layout, reader->names, first, &options, error))
    return FALSE;
  reader->table = pt_table_new(reader->layout.header);
  return TRUE;
}

/* A title is a lone first field above a record of several names. */
static gboolean is_title(char **line, char **next) {
  guint names = 0;
  double number;
  for (char **field = line + 1; *field; field++)
    if (**field)
      return FALSE;
  for (; *next; next++) {
    if (pt_parse_number(*next, &number))
      return FALSE;
    names += **next != '\0';
  }
  return **line && names > 1;
}

static gboolean read_record(gpointer data, char **fields, guint count, guint line, GError **error) {
  PtReader *reader = data;
  if (!reader->names || (!reader->table && is_title(reader->names, fields))) {
    g_strfreev(reader->names);
    reader->names = g_strdupv(fields);
    reader->n_names = count;
    return TRUE;
  }
  /* InfluxDB annotates each table of an export, and repeats the header. */
  if ((!*reader->names[0] && fields[0][0] == '#') ||
      g_strv_equal((const char *const *)fields, (const char *const *)reader->names))
    return TRUE;
  if (count != reader->n_names)
    return pt_fail(error, PT_ERROR_INPUT, "%s:%u: this row has %u fields but the header has %u",
                   reader->source, line, count, reader->n_names);
  if ((!reader->table && !start_table(reader, fields, error)) ||
      !pt_table_check_room(reader->table, 1, error))
    return FALSE;

  PtTable *table = reader->table;
  const GArray *cells = reader->layout.cells;
  PtStamp stamp = {read_time(reader, fields, line), read_id(reader, fields), line};
  g_array_append_val(table->stamps, stamp);
  g_array_set_size(table->cells, table->cells->len + cells->len);
  for (guint i = 0; i < cells->len; i++)
    pt_table_row(table, table->stamps->len - 1)[i] =
        read_cell(table, fields[g_array_index(cells, int, i)]);
  reader->rows++;
  return TRUE;
}

PtReader *pt_reader_new(const char *source, const PtReadOptions *options,
                        G_GNUC_UNUSED PtReadFlags flags) {
  PtReader *reader = g_new0(PtReader, 1);
  reader->source = g_strdup(source);
  reader->time = g_strdup(options->time);
  reader->ids = g_strdup(options->ids);
  reader->csv = pt_csv_new(source, read_record, reader);
  reader->id = g_string_new(NULL);
  return reader;
}

void pt_reader_free(PtReader *reader) {
  g_free(reader->source);
  g_free(reader->time);
  g_free(reader->ids);
  pt_csv_free(reader->csv);
  g_strfreev(reader->names);
  pt_layout_clear(&reader->layout);
  g_string_free(reader->id, TRUE);
  pt_table_unref(reader->table);
  g_free(reader);
}

gboolean pt_reader_feed(PtReader *reader, const char *bytes, gsize size, GError **error) {
  return pt_csv_feed(reader->csv, bytes, size, error);
}

static gboolean end_table(PtReader *reader, GError **error) {
  if (!reader->names)
    return pt_fail(error, PT_ERROR_INPUT, "%s is empty", reader->source);
  return reader->table || start_table(reader, NULL, error);
}

gboolean pt_reader_finish(PtReader *reader, GError **error) {
  return pt_csv_finish(reader->csv, error) && end_table(reader, error);
}

PtTable *pt_reader_take(PtReader *reader, guint least) {
  PtTable *table = reader->table;
  if (!table || table->stamps->len < least)
    return NULL;
  reader->table = pt_table_new(table->header);
  return table;
}

static PtTable *read_file(PtReader *reader, GError **error) {
  if (!pt_csv_feed_file(reader->csv, reader->source, error) || !end_table(reader, error))
    return NULL;
  return pt_reader_take(reader, 0);
}

PtTable *pt_read_table(const char *path, const PtReadOptions *options, GError **error) {
  g_autoptr(PtReader) reader = pt_reader_new(path, options, 0);
  return read_file(reader, error);
}

PtTable *pt_read_future(const char *path, const PtHeader *history, GError **error) {
  g_autofree char *ids = g_strjoinv(",", history->id_columns);
  g_autoptr(PtReader) reader =
      pt_reader_new(path, &(PtReadOptions){history->time_column, *ids ? ids : "none"}, 0);
  reader->ids_optional = TRUE;
  return read_file(reader, error);
}
