#include "core/series/csv.h"

#include "core/series/fields.h"
#include "core/series/lines.h"

struct PtCsv {
  PtFaults faults;
  PtRecordFunc on_record;
  gpointer data;
  PtLines *lines;
  PtSplitter *splitter; /* NULL until the first record */
};

static void take_line(gpointer data, char *text, gsize length, guint line) {
  PtCsv *csv = data;
  if (!csv->splitter && (*text == '#' || !text[strspn(text, ",;\t ")]))
    return;
  if (!csv->splitter)
    csv->splitter =
        pt_splitter_new(&csv->faults, strpbrk(text, ",;\t") ? *strpbrk(text, ",;\t") : ',');
  const PtTextRow *row = pt_splitter_add(csv->splitter, text, length, line);
  if (row)
    csv->on_record(csv->data, row->fields, row->count, row->line, &csv->faults.error);
}

PtCsv *pt_csv_new(const char *source, PtRecordFunc on_record, gpointer data) {
  PtCsv *csv = g_new(PtCsv, 1);
  *csv = (PtCsv){{g_strdup(source)}, on_record, data};
  csv->lines = pt_lines_new(&csv->faults, NULL, take_line, csv);
  return csv;
}

void pt_csv_free(PtCsv *csv) {
  pt_lines_free(csv->lines);
  g_clear_pointer(&csv->splitter, pt_splitter_free);
  pt_faults_clear(&csv->faults);
  g_free(csv);
}

gboolean pt_csv_feed(PtCsv *csv, const char *bytes, gsize size, GError **error) {
  pt_lines_feed(csv->lines, bytes, size);
  return pt_faults_check(&csv->faults, error);
}

gboolean pt_csv_finish(PtCsv *csv, GError **error) {
  pt_lines_flush(csv->lines);
  if (csv->splitter)
    pt_splitter_flush(csv->splitter);
  return pt_faults_check(&csv->faults, error);
}

gboolean pt_csv_feed_file(PtCsv *csv, const char *path, GError **error) {
  pt_lines_feed_file(csv->lines, path);
  return pt_csv_finish(csv, error);
}
