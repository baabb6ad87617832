#include "core/series/records.h"

#include "core/series/csv.h"
#include "core/series/layout.h"

typedef struct {
  const char *path;
  const PtHeader *header;
  const char *const *wanted;
  PtRecordReader read;
  gpointer data;
  guint n_names;        /* 0 until the first line is read */
  GArray *ids, *places; /* int: positions among the fields, or -1 in `places` */
  GString *id;
} Reading;

static gboolean find_ids(Reading *reading, char **names, GError **error) {
  char *const *own = reading->header->id_columns;
  int place = pt_find_name(names, "id");
  if (place >= 0)
    g_array_append_val(reading->ids, place);
  if (place >= 0 || !*own || pt_find_name(names, *own) < 0)
    return TRUE;
  for (; *own; own++) {
    place = pt_require_name(names, *own, reading->path, error);
    if (place < 0)
      return FALSE;
    g_array_append_val(reading->ids, place);
  }
  return TRUE;
}

static gboolean find_columns(Reading *reading, char **names, GError **error) {
  const char *time = reading->header->time_column;
  for (const char *const *name = reading->wanted; *name; name++) {
    int place = pt_find_name(names, *name);
    if (place < 0 && time && g_str_equal(*name, "timestamp"))
      place = pt_find_name(names, time);
    g_array_append_val(reading->places, place);
  }
  return pt_require_name(names, reading->wanted[0], reading->path, error) >= 0 &&
         find_ids(reading, names, error);
}

static gboolean read_line(gpointer data, char **fields, guint count, guint line, GError **error) {
  Reading *reading = data;
  if (!reading->n_names) {
    reading->n_names = count;
    return find_columns(reading, fields, error);
  }
  if (count != reading->n_names)
    return pt_fail(error, PT_ERROR_INPUT,
                   "%s:%u: this row has %u fields but the header has %u; put text with commas in "
                   "quotation marks",
                   reading->path, line, count, reading->n_names);
  g_autofree const char **picked = g_new0(const char *, reading->places->len);
  for (guint i = 0; i < reading->places->len; i++) {
    int place = g_array_index(reading->places, int, i);
    picked[i] = place < 0 ? "" : fields[place];
  }
  pt_join_ids(reading->id, fields, reading->ids);
  return reading->read(reading->data, &(PtRecord){reading->path, line, reading->id->str, picked},
                       error);
}

gboolean pt_read_records(const char *path, const PtHeader *header, const char *const *wanted,
                         PtRecordReader read, gpointer data, GError **error) {
  g_autoptr(GArray) ids = g_array_new(FALSE, FALSE, sizeof(int));
  g_autoptr(GArray) places = g_array_new(FALSE, FALSE, sizeof(int));
  g_autoptr(GString) id = g_string_new(NULL);
  Reading reading = {path, header, wanted, read, data, 0, ids, places, id};
  g_autoptr(PtCsv) csv = pt_csv_new(path, read_line, &reading);
  return pt_csv_feed_file(csv, path, error);
}
