#include "core/series/sheet.h"

#include "core/series/heading.h"
#include "core/series/keys.h"
#include "core/series/table.h"

/* The header must be among the first lines: so many, or fewer if they are long. */
#define OPENING_LINES 200
#define OPENING_BYTES (256 << 10)
#define LEAST_OPENING_LINES 8

/* More rows of units and notes than this are data that does not fit. */
#define MOST_ASIDES 50

struct PtSheet {
  PtFaults *faults;
  gboolean prompt;
  PtRowFunc on_row;
  gpointer data;

  PtFirstLines opening;
  GPtrArray *lines; /* of the opening */
  GArray *numbers;  /* guint: of those lines */
  gsize bytes;
  char *comment;

  PtHeading heading;
  PtSplitter *splitter; /* NULL until the heading is known */
  guint least;          /* of fields in a row */
  gboolean has_prose, has_rows;
  guint asides;
  PtTextRow *note; /* a row that only the end of the file excuses */

  PtKeys *keys; /* for an InfluxDB export, once its tables differ in their columns */
  PtPairs pairs;
};

PtSheet *pt_sheet_new(PtFaults *faults, gboolean prompt, const char *prose, PtRowFunc on_row,
                      gpointer data) {
  PtSheet *sheet = g_new(PtSheet, 1);
  *sheet = (PtSheet){faults,
                     prompt,
                     on_row,
                     data,
                     .lines = g_ptr_array_new_with_free_func(g_free),
                     .numbers = g_array_new(FALSE, FALSE, sizeof(guint)),
                     .pairs = {g_string_new(NULL)}};
  sheet->opening = (PtFirstLines){sheet->lines, NULL, prose, -1};
  return sheet;
}

void pt_sheet_free(PtSheet *sheet) {
  g_ptr_array_unref(sheet->lines);
  g_array_unref(sheet->numbers);
  g_free(sheet->comment);
  g_free(sheet->heading.names);
  g_clear_pointer(&sheet->splitter, pt_splitter_free);
  g_free(sheet->note);
  g_clear_pointer(&sheet->keys, pt_keys_free);
  g_string_free(sheet->pairs.text, TRUE);
  g_free(sheet);
}

const PtTextRow *pt_sheet_names(const PtSheet *sheet) {
  return sheet->keys ? pt_keys_names(sheet->keys) : sheet->heading.names;
}

char pt_sheet_separator(const PtSheet *sheet) {
  return sheet->heading.separator;
}

gboolean pt_sheet_is_steady(const PtSheet *sheet) {
  return sheet->has_rows && !sheet->note && !sheet->keys && !pt_splitter_in_quotes(sheet->splitter);
}

gboolean pt_sheet_is_empty(const PtSheet *sheet) {
  return !sheet->splitter && sheet->lines->len == 0;
}

/* R's row names get a column without a name. */
static void set_names(PtSheet *sheet, const PtTextRow *row) {
  guint extra = sheet->heading.row_names, count = row->count + extra;
  g_auto(GStrv) names = g_new0(char *, count + 1);
  for (guint i = 0; i < count; i++)
    names[i] = g_strstrip(pt_compose(i < extra ? "" : row->fields[i - extra]));
  g_free(sheet->heading.names);
  sheet->heading.names = pt_row_copy(&(PtTextRow){names, count}, NULL);
  sheet->least = sheet->heading.ragged ? 1 : pt_row_extent(sheet->heading.names);
}

static const PtTextRow *arrange(PtSheet *sheet, const PtTextRow *row) {
  const PtTextRow *names = sheet->heading.names;
  pt_pairs_start(&sheet->pairs, row->line);
  for (int i = 0; i < (int)names->count; i++)
    pt_pairs_add(&sheet->pairs, names->fields[i], pt_row_field(row, i));
  return pt_keys_arrange(sheet->keys, &sheet->pairs, sheet->faults);
}

/* Joined files repeat the header, and each table of an InfluxDB export has its own. */
static gboolean take_header(PtSheet *sheet, const PtTextRow *row) {
  const PtTextRow *names = sheet->heading.names;
  guint extra = sheet->heading.row_names;
  if (*row->fields[0] != *pt_row_field(names, (int)extra))
    return FALSE;
  if (g_strv_equal((const char *const *)row->fields, (const char *const *)names->fields + extra))
    return TRUE;
  if (!g_str_equal(pt_row_field(names, 1), "result") ||
      !g_str_equal(pt_row_field(row, 1), "result") || *row->fields[0])
    return FALSE;
  if (!sheet->keys) {
    sheet->keys = pt_keys_new(PT_MAX_KEYS);
    arrange(sheet, row);
  }
  set_names(sheet, row);
  return TRUE;
}

static void refuse_width(PtSheet *sheet, const PtTextRow *row) {
  guint width = sheet->heading.names->count;
  pt_fault(sheet->faults, row->line, "this row has %u field%s but the header has %u%s", row->count,
           row->count == 1 ? "" : "s", width,
           row->count > width ? "; put text that holds the separator in quotation marks" : "");
}

static void take_row(PtSheet *sheet, const PtTextRow *row) {
  const PtTextRow *names = sheet->heading.names;
  gboolean fits = row->count >= sheet->least &&
                  (row->count <= names->count || pt_row_extent(row) <= names->count);
  gboolean full = row->count == names->count;
  if (take_header(sheet, row) || (*row->fields[0] == '#' && (!full || !*names->fields[0])))
    return;
  /* Units stand above the first row, and notes below the last. */
  gboolean may_be_aside =
      !sheet->has_prose && !sheet->faults->forgiving && (!sheet->has_rows || !full || sheet->note);
  if (may_be_aside &&
      (pt_row_is_words(row) || ((sheet->has_rows || !fits) && pt_row_is_total(row))) &&
      sheet->asides++ < MOST_ASIDES) {
    sheet->note = sheet->note || !sheet->has_rows ? sheet->note : pt_row_copy(row, NULL);
    return;
  }
  if (sheet->note || !fits) {
    refuse_width(sheet, sheet->note ? sheet->note : row);
    return;
  }
  sheet->has_rows = TRUE;
  PtTextRow trimmed = {row->fields, MIN(row->count, names->count), row->line};
  row = sheet->keys ? arrange(sheet, &trimmed) : &trimmed;
  if (row)
    sheet->on_row(sheet->data, pt_sheet_names(sheet), row);
}

static void take_line(PtSheet *sheet, char *text, gsize length, guint line) {
  gboolean aside =
      (text[0] == '#' && text[1] == ' ') || (text[0] == '`' && g_str_has_prefix(text, "```"));
  if (aside && !pt_splitter_in_quotes(sheet->splitter))
    return;
  const PtTextRow *row = pt_splitter_add(sheet->splitter, text, length, line);
  if (row)
    take_row(sheet, row);
  if (sheet->prompt)
    pt_splitter_flush(sheet->splitter);
}

static gboolean has_prose(const PtSheet *sheet, const PtTextRow *names) {
  return names && sheet->opening.wanted && pt_find_name(names->fields, sheet->opening.wanted) >= 0;
}

/* Such a line would otherwise pass for a title. */
static gboolean is_too_wide(const char *text) {
  guint counts[G_MAXUINT8 + 1] = {0};
  for (gboolean quoted = FALSE; *text; text++) {
    quoted ^= *text == '"';
    if (!quoted && ++counts[(guchar)*text] >= PT_MAX_COLUMNS && strchr(PT_SEPARATORS, *text))
      return TRUE;
  }
  return FALSE;
}

/* Without `forced`, it waits for more lines if these show no table. */
static void begin_table(PtSheet *sheet, gboolean forced) {
  sheet->opening.comment = sheet->comment;
  PtHeading heading = pt_heading_find(&sheet->opening);
  g_autofree PtTextRow *names = g_steal_pointer(&heading.names);
  if (!forced && !heading.has_rows && !heading.nameless && !has_prose(sheet, names))
    return;
  if (heading.nameless) {
    pt_fault_fatal(sheet->faults, g_array_index(sheet->numbers, guint, 0),
                   "the file starts with values; its first line must name the columns");
    return;
  }
  /* Without names, the lines are blank or have a fault to report. */
  sheet->heading = heading;
  sheet->splitter = pt_splitter_new(sheet->faults, heading.separator);
  set_names(sheet, names ? names : &(PtTextRow){0});
  sheet->has_prose = has_prose(sheet, sheet->heading.names);
  for (guint i = heading.start; i < sheet->lines->len && !sheet->faults->error; i++)
    take_line(sheet, sheet->lines->pdata[i], strlen(sheet->lines->pdata[i]),
              g_array_index(sheet->numbers, guint, i));
  g_ptr_array_set_size(sheet->lines, 0);
}

/* "#,value" is a header, whose first column numbers the rows. */
static gboolean take_preamble(PtSheet *sheet, const char *text) {
  const char *bare = text + (*text == '"');
  if (g_ascii_strncasecmp(bare, "sep=", 4) == 0 && bare[4] &&
      (g_ascii_ispunct(bare[4]) || bare[4] == '\t') && bare[4] != '"') {
    sheet->opening.separator = (guchar)bare[4];
    return TRUE;
  }
  if (*text == '#' && (!text[1] || !strchr(PT_SEPARATORS, text[1]))) {
    g_free(sheet->comment);
    sheet->comment = g_strdup(text + 1);
    return TRUE;
  }
  return !text[strspn(text, ",;\t ")] || g_str_has_prefix(text, "//") ||
         g_str_has_prefix(text, "```");
}

void pt_sheet_add(PtSheet *sheet, char *text, gsize length, guint line) {
  if (sheet->splitter) {
    take_line(sheet, text, length, line);
    return;
  }
  if (sheet->lines->len == 0 && take_preamble(sheet, text))
    return;
  if (is_too_wide(text)) {
    pt_fault(sheet->faults, line, PT_TOO_MANY_COLUMNS);
    return;
  }
  g_ptr_array_add(sheet->lines, g_strdup(text));
  guint count = g_array_append_val(sheet->numbers, line)->len;
  sheet->bytes += length;
  gboolean full =
      count == OPENING_LINES || (count >= LEAST_OPENING_LINES && sheet->bytes > OPENING_BYTES);
  if (full || sheet->prompt)
    begin_table(sheet, full);
}

void pt_sheet_finish(PtSheet *sheet) {
  if (!sheet->splitter && sheet->lines->len > 0)
    begin_table(sheet, TRUE);
  if (sheet->splitter)
    pt_splitter_flush(sheet->splitter);
}
