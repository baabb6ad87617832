#include "core/probe/report.h"

#include "core/json.h"

#include <math.h>

#define TITLE "%-18s"
#define CELL " %20s"

static const struct {
  const char *title, *key;
  gsize offset;
} measures[] = {
    {"adjacent distance", "distance", offsetof(PtTraits, distance)},
    {"TTC", "ttc", offsetof(PtTraits, ttc)},
    {"effective rank", "effective_rank", offsetof(PtTraits, rank)},
};

static double measure_of(const PtTraits *traits, gsize index) {
  return G_STRUCT_MEMBER(double, traits, measures[index].offset);
}

static double peak_period(const PtTraits *traits, int peak) {
  return pt_doubles_row(traits->spectrum, traits->peaks[peak])[0];
}

static void write_cell(GString *text, const char *format, double value) {
  char number[G_ASCII_DTOSTR_BUF_SIZE];
  g_string_append_printf(
      text, CELL, isnan(value) ? "-" : g_ascii_formatd(number, sizeof number, format, value));
}

static void write_peaks(GString *text, const PtTraits *traits) {
  g_autoptr(GString) cell = g_string_new(traits->n_peaks ? "" : "-");
  char number[G_ASCII_DTOSTR_BUF_SIZE];
  for (int i = 0; i < traits->n_peaks; i++)
    g_string_append_printf(cell, "%s%s", i ? ", " : "",
                           g_ascii_formatd(number, sizeof number, "%.4g", peak_period(traits, i)));
  g_string_append_printf(text, CELL, cell->str);
}

void pt_findings_write_table(GString *text, const PtFindings *findings) {
  const PtTraits *first = findings->of, *end = first + findings->count;
  g_string_append_printf(text, TITLE, "");
  for (const PtTraits *traits = first; traits < end; traits++)
    g_string_append_printf(text, CELL, traits->name);
  g_string_append_printf(text, "\n" TITLE, "size");
  for (const PtTraits *traits = first; traits < end; traits++) {
    g_autofree char *size = g_strdup_printf("%.0f x %d", findings->states, traits->width);
    g_string_append_printf(text, CELL, size);
  }
  for (gsize i = 0; i < G_N_ELEMENTS(measures); i++) {
    g_string_append_printf(text, "\n" TITLE, measures[i].title);
    for (const PtTraits *traits = first; traits < end; traits++)
      write_cell(text, "%.4g", measure_of(traits, i));
  }
  g_string_append_printf(text, "\n" TITLE, "peak periods");
  for (const PtTraits *traits = first; traits < end; traits++)
    write_peaks(text, traits);
  if (findings->count == 2) {
    g_string_append_printf(text, "\n" TITLE, "linear CKA");
    write_cell(text, "%.4f", findings->cka);
  }
  g_string_append_c(text, '\n');
}

static void set_number(JsonObject *object, const char *key, double value) {
  if (isnan(value))
    json_object_set_null_member(object, key);
  else
    json_object_set_double_member(object, key, value);
}

static JsonArray *list_rows(const PtDoubles *matrix) {
  JsonArray *rows = json_array_new();
  for (int i = 0; i < matrix->rows; i++) {
    JsonArray *row = json_array_new();
    for (int j = 0; j < matrix->columns; j++)
      json_array_add_double_element(row, pt_doubles_row(matrix, i)[j]);
    json_array_add_array_element(rows, row);
  }
  return rows;
}

static JsonObject *describe(const PtTraits *traits) {
  JsonObject *object = json_object_new();
  json_object_set_string_member(object, "name", traits->name);
  json_object_set_int_member(object, "width", traits->width);
  for (gsize i = 0; i < G_N_ELEMENTS(measures); i++)
    set_number(object, measures[i].key, measure_of(traits, i));
  JsonArray *peaks = json_array_new();
  for (int i = 0; i < traits->n_peaks; i++)
    json_array_add_double_element(peaks, peak_period(traits, i));
  json_object_set_array_member(object, "peaks", peaks);
  json_object_set_array_member(object, "spectrum", list_rows(traits->spectrum));
  json_object_set_array_member(object, "trajectory", list_rows(traits->trajectory));
  return object;
}

void pt_findings_write_json(GString *text, const PtFindings *findings) {
  g_autoptr(JsonObject) object = json_object_new();
  json_object_set_int_member(object, "states", (gint64)findings->states);
  json_object_set_int_member(object, "steps", findings->steps);
  set_number(object, "cka", findings->cka);
  for (int i = 0; i < findings->count; i++)
    json_object_set_object_member(object, i ? "against" : "tensor", describe(findings->of + i));
  g_autofree char *line = pt_json_format(object, FALSE);
  g_string_append_printf(text, "%s\n", line);
}
