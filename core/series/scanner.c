#include "core/series/scanner.h"

#include "core/series/influx.h"
#include "core/series/jsonl.h"

struct PtScanner {
  PtFaults *faults;
  gboolean with_tags;
  PtRowFunc on_row;
  gpointer data;

  enum { CSV, JSON, INFLUX } format;
  PtLines *lines;
  PtSheet *sheet;
  PtJsonLines *json;
  PtPairs pairs; /* of the line protocol */
  PtKeys *keys;
};

static void take_record(gpointer data, const PtPairs *pairs) {
  PtScanner *scanner = data;
  const PtTextRow *row =
      pairs->count ? pt_keys_arrange(scanner->keys, pairs, scanner->faults) : NULL;
  if (row)
    scanner->on_row(scanner->data, pt_keys_names(scanner->keys), row);
}

static const char *read_influx(PtScanner *scanner, const char *text, guint line) {
  pt_pairs_start(&scanner->pairs, line);
  return pt_influx_read(text, scanner->with_tags, &scanner->pairs);
}

static gboolean is_aside(const char *text) {
  text += strspn(text, " \t");
  return !*text || *text == '#' || g_str_has_prefix(text, "//") || g_str_has_prefix(text, "```");
}

/* A live stream may be joined in the middle of a line, so there any line may show the format. */
static void find_format(PtScanner *scanner, const char *text, guint line) {
  gboolean first = pt_sheet_is_empty(scanner->sheet);
  if (!(first || (scanner->faults->forgiving && !pt_sheet_names(scanner->sheet))) || is_aside(text))
    return;
  if (pt_json_lines_recognise(text))
    scanner->format = JSON;
  else if (!read_influx(scanner, text, line))
    scanner->format = INFLUX;
  if (scanner->format != CSV && !first)
    pt_fault(scanner->faults, line - 1, "this is not a whole record");
}

static void take_line(gpointer data, char *text, gsize length, guint line) {
  PtScanner *scanner = data;
  if (scanner->format == CSV)
    find_format(scanner, text, line);
  if (scanner->format == CSV) {
    pt_sheet_add(scanner->sheet, text, length, line);
    return;
  }
  if (is_aside(text))
    return;
  if (scanner->format == JSON) {
    pt_json_lines_add(scanner->json, text, line);
    return;
  }
  const char *fault = read_influx(scanner, text, line);
  if (fault)
    pt_fault(scanner->faults, line, "%s", fault);
  else
    take_record(scanner, &scanner->pairs);
}

PtScanner *pt_scanner_new(PtFaults *faults, const PtReadOptions *options, gboolean prompt,
                          const char *prose, PtRowFunc on_row, gpointer data) {
  PtScanner *scanner = g_new(PtScanner, 1);
  *scanner = (PtScanner){
      .faults = faults,
      .with_tags = options->ids && !g_str_equal(options->ids, "none"),
      .on_row = on_row,
      .data = data,
      .lines = pt_lines_new(faults, options->encoding, take_line, scanner),
      .sheet = pt_sheet_new(faults, prompt, prose, on_row, data),
      .json = pt_json_lines_new(faults, take_record, scanner),
      .pairs = {g_string_new(NULL)},
      .keys = pt_keys_new(PT_MAX_KEYS),
  };
  return scanner;
}

void pt_scanner_free(PtScanner *scanner) {
  pt_lines_free(scanner->lines);
  pt_sheet_free(scanner->sheet);
  pt_json_lines_free(scanner->json);
  g_string_free(scanner->pairs.text, TRUE);
  pt_keys_free(scanner->keys);
  g_free(scanner);
}

PtLines *pt_scanner_lines(PtScanner *scanner) {
  return scanner->lines;
}

void pt_scanner_finish(PtScanner *scanner) {
  pt_lines_flush(scanner->lines);
  if (scanner->format == CSV && !scanner->faults->error)
    pt_sheet_finish(scanner->sheet);
  pt_json_lines_flush(scanner->json);
}

const PtTextRow *pt_scanner_names(const PtScanner *scanner) {
  const PtTextRow *names =
      scanner->format == CSV ? pt_sheet_names(scanner->sheet) : pt_keys_names(scanner->keys);
  return names && names->count ? names : NULL;
}

gboolean pt_scanner_is_keyed(const PtScanner *scanner) {
  return scanner->format != CSV;
}

char pt_scanner_steady_separator(const PtScanner *scanner) {
  char separator = pt_sheet_separator(scanner->sheet);
  return pt_sheet_is_steady(scanner->sheet) && strchr(PT_SEPARATORS, separator) ? separator : 0;
}

/* Semicolons are the separator wherever the comma is the decimal mark. */
PtPointHabit pt_scanner_habit(const PtScanner *scanner) {
  if (scanner->format != CSV)
    return PT_POINT_CERTAIN;
  return pt_sheet_separator(scanner->sheet) == ';' ? PT_POINT_UNSURE : PT_POINT_USUAL;
}
