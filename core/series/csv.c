#include "core/series/csv.h"

#include <csv.h>

#define GZIP_FIRST_BYTE 0x1f
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define BLOCK (64 * 1024)

struct PtCsv {
  char *source;
  PtRecordFunc on_record;
  gpointer data;
  GError *error;

  gboolean begun;
  GConverter *gzip;
  gboolean inside_gzip; /* a member has begun and not ended */

  GString *first_line; /* collected until the separator is known, then NULL */
  struct csv_parser parser;
  GString *record; /* the fields so far, each ending in a zero byte */
  GPtrArray *fields;
  guint count, line;
  gsize unfinished; /* bytes fed since the last record ended */
  gboolean after_return;
};

PtCsv *pt_csv_new(const char *source, PtRecordFunc on_record, gpointer data) {
  PtCsv *csv = g_new(PtCsv, 1);
  *csv = (PtCsv){
      .source = g_strdup(source),
      .on_record = on_record,
      .data = data,
      .first_line = g_string_new(NULL),
      .record = g_string_new(NULL),
      .fields = g_ptr_array_new(),
      .line = 1,
  };
  csv_init(&csv->parser, CSV_REPALL_NL);
  csv_set_blk_size(&csv->parser, BLOCK);
  return csv;
}

void pt_csv_free(PtCsv *csv) {
  csv_free(&csv->parser);
  g_clear_object(&csv->gzip);
  g_clear_error(&csv->error);
  if (csv->first_line)
    g_string_free(csv->first_line, TRUE);
  g_string_free(csv->record, TRUE);
  g_ptr_array_unref(csv->fields);
  g_free(csv->source);
  g_free(csv);
}

static void fail_here(PtCsv *csv, const char *reason) {
  if (!csv->error)
    g_set_error(&csv->error, PT_ERROR, PT_ERROR_INPUT, "%s:%u: %s", csv->source, csv->line, reason);
}

static void end_field(void *text, size_t size, void *user) {
  PtCsv *csv = user;
  if (size > 0 && !g_utf8_validate_len(text, size, NULL))
    fail_here(csv, "this is not UTF-8 text; save the file as UTF-8 CSV");
  if (++csv->count > PT_MAX_COLUMNS)
    fail_here(csv, "more than " G_STRINGIFY(PT_MAX_COLUMNS) " columns");
  if (csv->error)
    return;
  g_string_append_len(csv->record, text, (gssize)size);
  g_string_append_c(csv->record, '\0');
}

static void end_record(int terminator, void *user) {
  PtCsv *csv = user;
  GString *record = csv->record;
  if (!csv->error && record->len > csv->count) {
    g_ptr_array_set_size(csv->fields, (int)csv->count + 1);
    char **fields = (char **)csv->fields->pdata, *next = record->str;
    for (guint i = 0; i < csv->count; next += strlen(next) + 1)
      fields[i++] = next;
    fields[csv->count] = NULL;
    csv->on_record(csv->data, fields, csv->count, csv->line, &csv->error);
  }
  for (char *c = record->str; (c = memchr(c, '\n', record->str + record->len - c)); c++)
    csv->line++;
  csv->line += terminator != '\n' || !csv->after_return || csv->count > 0;
  csv->after_return = terminator == '\r';
  csv->count = csv->unfinished = 0;
  g_string_truncate(record, 0);
}

static char find_separator(const char *line) {
  const char *candidates = ",;\t";
  guint counts[3] = {0}, best = 0;
  for (gboolean quoted = FALSE; *line; line++) {
    quoted ^= *line == '"';
    if (!quoted && strchr(candidates, *line))
      counts[strchr(candidates, *line) - candidates]++;
  }
  for (guint i = 1; i < G_N_ELEMENTS(counts); i++)
    best = counts[i] > counts[best] ? i : best;
  return candidates[best];
}

static int is_blank(unsigned char c) {
  return c == ' ';
}

static void parse(PtCsv *csv, const char *text, gsize size) {
  if (csv_parse(&csv->parser, text, size, end_field, end_record, csv) != size)
    fail_here(csv, csv_strerror(csv_error(&csv->parser)));
}

/* "#,value" is a header, whose first column numbers the rows. */
static void end_first_line(PtCsv *csv) {
  GString *line = csv->first_line;
  if (g_str_has_prefix(line->str, BYTE_ORDER_MARK))
    g_string_erase(line, 0, strlen(BYTE_ORDER_MARK));
  gboolean comment = line->str[0] == '#' && !strchr(",;\t", line->str[1]);
  if (comment || strspn(line->str, ",;\t \r\n") == line->len) {
    csv->line += g_str_has_suffix(line->str, "\n");
    g_string_truncate(line, 0);
    return;
  }
  csv_set_delim(&csv->parser, find_separator(line->str));
  csv_set_space_func(&csv->parser, is_blank);
  csv->first_line = NULL;
  parse(csv, line->str, line->len);
  g_string_free(line, TRUE);
}

static void feed_text(PtCsv *csv, const char *text, gsize size) {
  while (size > 0 && !csv->error) {
    gsize used = csv->first_line ? 1 : MIN(size, BLOCK);
    csv->unfinished += used;
    if (csv->unfinished > PT_MAX_RECORD_BYTES)
      fail_here(csv, "this record is longer than 16 MiB; is a quotation mark missing?");
    else if (!csv->first_line)
      parse(csv, text, used);
    else if (g_string_append_c(csv->first_line, *text) && (*text == '\n' || *text == '\r'))
      end_first_line(csv);
    text += used;
    size -= used;
  }
}

static void feed_gzip(PtCsv *csv, const char *bytes, gsize size) {
  g_autofree char *text = g_malloc(BLOCK);
  for (gsize used = 0, made = 0; (size > 0 || made == BLOCK) && !csv->error;
       bytes += used, size -= used) {
    g_autoptr(GError) failure = NULL;
    GConverterResult result =
        g_converter_convert(csv->gzip, bytes, size, text, BLOCK, 0, &used, &made, &failure);
    if (failure && failure->code != G_IO_ERROR_PARTIAL_INPUT)
      fail_here(csv, "the gzip data is damaged");
    if (failure)
      return;
    feed_text(csv, text, made);
    csv->inside_gzip = result != G_CONVERTER_FINISHED;
    if (!csv->inside_gzip)
      g_converter_reset(csv->gzip);
  }
}

static gboolean check(PtCsv *csv, GError **error) {
  if (csv->error)
    g_propagate_error(error, g_error_copy(csv->error));
  return !csv->error;
}

gboolean pt_csv_feed(PtCsv *csv, const char *bytes, gsize size, GError **error) {
  if (!csv->begun && size > 0 && bytes[0] == GZIP_FIRST_BYTE)
    csv->gzip = G_CONVERTER(g_zlib_decompressor_new(G_ZLIB_COMPRESSOR_FORMAT_GZIP));
  csv->begun = csv->begun || size > 0;
  (csv->gzip ? feed_gzip : feed_text)(csv, bytes, size);
  return check(csv, error);
}

gboolean pt_csv_finish(PtCsv *csv, GError **error) {
  if (csv->inside_gzip)
    fail_here(csv, "the gzip data is truncated");
  /* Only an open quotation keeps a line feed from ending the last record. */
  feed_text(csv, "\n", 1);
  if (!csv->first_line && csv->unfinished > 0)
    fail_here(csv, "a quotation mark is never closed");
  return check(csv, error);
}

gboolean pt_csv_feed_file(PtCsv *csv, const char *path, GError **error) {
  g_autoptr(GFile) file = g_file_new_for_path(path);
  g_autoptr(GInputStream) stream = G_INPUT_STREAM(g_file_read(file, NULL, error));
  g_autofree char *block = g_malloc(BLOCK);
  for (gssize size;
       stream && (size = g_input_stream_read(stream, block, BLOCK, NULL, error)) >= 0;) {
    if (size == 0)
      return pt_csv_finish(csv, error);
    if (!pt_csv_feed(csv, block, size, error))
      break;
  }
  return FALSE;
}
