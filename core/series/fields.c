#include "core/series/fields.h"

#include "core/series/lines.h"

#include <csv.h>

struct PtSplitter {
  PtFaults *faults;
  char separator;
  PtTextRow row;
  guint room; /* in `row.fields` */

  struct csv_parser parser;
  GString *unquoted; /* libcsv's fields so far, each ending in a zero byte */
  gsize pending;     /* the bytes that it has had of a record that has not ended */
};

guint pt_row_extent(const PtTextRow *row) {
  guint extent = row->count;
  while (extent > 0 && !*row->fields[extent - 1])
    extent--;
  return extent;
}

PtTextRow *pt_row_copy(const PtTextRow *row, gsize *size) {
  gsize bytes = sizeof(PtTextRow) + sizeof(char *) * (row->count + 1);
  for (guint i = 0; i < row->count; i++)
    bytes += strlen(row->fields[i]) + 1;
  PtTextRow *copy = g_malloc(bytes);
  *copy = (PtTextRow){(char **)(copy + 1), row->count, row->line};
  char *next = (char *)(copy->fields + row->count + 1);
  for (guint i = 0; i < row->count; i++)
    next = g_stpcpy(copy->fields[i] = next, row->fields[i]) + 1;
  copy->fields[row->count] = NULL;
  if (size)
    *size = bytes;
  return copy;
}

static int is_blank(unsigned char c) {
  return c == ' ' || c == '\t';
}

PtSplitter *pt_splitter_new(PtFaults *faults, char separator) {
  PtSplitter *splitter = g_new(PtSplitter, 1);
  *splitter = (PtSplitter){faults, separator, .unquoted = g_string_new(NULL)};
  csv_init(&splitter->parser, CSV_REPALL_NL);
  csv_set_blk_size(&splitter->parser, 64 * 1024);
  csv_set_delim(&splitter->parser, separator);
  return splitter;
}

void pt_splitter_free(PtSplitter *splitter) {
  csv_free(&splitter->parser);
  g_string_free(splitter->unquoted, TRUE);
  g_free(splitter->row.fields);
  g_free(splitter);
}

static inline void add_field(PtSplitter *splitter, char *field) {
  PtTextRow *row = &splitter->row;
  if (row->count > PT_MAX_COLUMNS || (splitter->separator == ' ' && !*field))
    return;
  if (row->count + 2 > splitter->room) {
    splitter->room = 2 * row->count + 16;
    row->fields = g_renew(char *, row->fields, splitter->room);
  }
  row->fields[row->count++] = field;
  row->fields[row->count] = NULL;
}

/* Most lines have no quotation marks, and are cut up where they lie. */
static void split_plain(PtSplitter *splitter, char *text) {
  for (char separator = splitter->separator, stop = 1; stop; text++) {
    char *start = text;
    while (*text && *text != separator)
      text++;
    stop = *text;
    char *end = text;
    while (end > start && is_blank(end[-1]))
      end--;
    *end = '\0';
    while (is_blank(*start))
      start++;
    add_field(splitter, start);
  }
}

static void end_field(void *text, size_t size, void *data) {
  PtSplitter *splitter = data;
  if (size > 0)
    g_string_append_len(splitter->unquoted, text, (gssize)size);
  g_string_append_c(splitter->unquoted, '\0');
}

static void end_record(G_GNUC_UNUSED int terminator, void *data) {
  PtSplitter *splitter = data;
  const GString *text = splitter->unquoted;
  for (char *field = text->str; field < text->str + text->len; field += strlen(field) + 1)
    add_field(splitter, field);
  splitter->pending = 0;
}

static void abandon(PtSplitter *splitter, const char *reason) {
  pt_fault(splitter->faults, splitter->row.line, "%s", reason);
  csv_fini(&splitter->parser, NULL, NULL, NULL);
  splitter->pending = 0;
}

static void split_quoted(PtSplitter *splitter, char *text, gsize length) {
  if (splitter->pending == 0)
    g_string_truncate(splitter->unquoted, 0);
  text[length++] = '\n';
  splitter->pending += length;
  if (splitter->pending > PT_MAX_LINE_BYTES + 1 ||
      csv_parse(&splitter->parser, text, length, end_field, end_record, splitter) != length)
    abandon(splitter, "this row is longer than 16 MiB; is a quotation mark missing?");
}

const PtTextRow *pt_splitter_add(PtSplitter *splitter, char *text, gsize length, guint line) {
  PtTextRow *row = &splitter->row;
  row->count = 0;
  row->line = splitter->pending ? row->line : line;
  if (splitter->pending || memchr(text, '"', length))
    split_quoted(splitter, text, length);
  else
    split_plain(splitter, text);
  if (row->count <= PT_MAX_COLUMNS)
    return pt_row_extent(row) > 0 ? row : NULL;
  pt_fault(splitter->faults, row->line, PT_TOO_MANY_COLUMNS);
  return NULL;
}

gboolean pt_splitter_in_quotes(const PtSplitter *splitter) {
  return splitter->pending > 0;
}

void pt_splitter_flush(PtSplitter *splitter) {
  if (splitter->pending)
    abandon(splitter, "a quotation mark is never closed");
}
