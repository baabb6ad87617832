#include "core/series/writer.h"

#include <json-glib/json-glib.h>
#include <math.h>

void pt_write_number(GString *text, double value, double deviation) {
  static const char *const formats[] = {"%.8g",  "%.9g",  "%.10g", "%.11g", "%.12g",
                                        "%.13g", "%.14g", "%.15g", "%.16g", "%.17g"};
  char number[G_ASCII_DTOSTR_BUF_SIZE];
  int more = deviation > 0 ? 0 : 7;
  for (double size = fabs(value); deviation > 0 && size > 10 * deviation && more < 9; size /= 10)
    more++;
  g_string_append(text, g_ascii_formatd(number, sizeof number, formats[more], value));
}

static gboolean is_formula(const char *field) {
  double number;
  return *field && strchr("=+-@\t\r", *field) && !pt_parse_number(field, &number);
}

const char *pt_csv_field_text(const char *field) {
  return field + (*field == '\'' && is_formula(field + 1));
}

void pt_write_csv_field(GString *text, const char *field) {
  gboolean quoted = strpbrk(field, ",;\"\r\n\t") != NULL;
  g_string_append(text, quoted ? "\"" : "");
  if (is_formula(field))
    g_string_append_c(text, '\'');
  for (; *field; field++) {
    if (*field == '"')
      g_string_append_c(text, '"');
    g_string_append_c(text, *field);
  }
  g_string_append(text, quoted ? "\"" : "");
}

/* json-glib escapes every control character but 0x1f. */
void pt_write_json_string(GString *text, const char *string) {
  g_autoptr(JsonNode) node = json_node_init_string(json_node_alloc(), string);
  g_autofree char *json = json_to_string(node, FALSE);
  for (const char *at = json; *at; at++)
    if (*at == '\x1f')
      g_string_append(text, "\\u001f");
    else
      g_string_append_c(text, *at);
}

void pt_write_printable(GString *text, const char *string) {
  g_autofree char *valid = g_utf8_make_valid(string, -1);
  for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
    gunichar letter = g_utf8_get_char(at);
    g_string_append_unichar(text, g_unichar_iscntrl(letter) ? '?' : letter);
  }
}

/* A tag cannot be empty, hold a line break or end in a backslash. */
void pt_write_tag(GString *text, const char *key, const char *value) {
  if (*value)
    g_string_append_printf(text, ",%s=", key);
  for (; *value; value++) {
    if (strchr(",= \\\r\n", *value))
      g_string_append_c(text, '\\');
    g_string_append_c(text, *value == '\n' ? 'n' : *value == '\r' ? 'r' : *value);
  }
}

void pt_write_header(GString *text, const PtForecast *forecast) {
  g_string_append(text, "id,target,origin,timestamp");
  for (int i = 0; i < forecast->n_levels; i++) {
    g_string_append_c(text, ',');
    pt_level_append_name(text, forecast->levels[i]);
  }
  g_string_append(text, forecast->window->outcome ? ",actual\n" : "\n");
}

void pt_write_series(GString *text, const char *kind, const char *id, const char *target,
                     PtFormat format) {
  switch (format) {
  case PT_FORMAT_CSV:
    pt_write_csv_field(text, id);
    pt_write_csv_field(g_string_append_c(text, ','), target);
    break;
  case PT_FORMAT_JSON_LINES:
    pt_write_json_string(g_string_append(text, "{\"id\":"), id);
    pt_write_json_string(g_string_append(text, ",\"target\":"), target);
    break;
  case PT_FORMAT_LINE_PROTOCOL:
    g_string_append(text, kind);
    pt_write_tag(text, "id", id);
    pt_write_tag(text, "target", target);
    break;
  }
}

/* What all the records of one target start with. */
static void write_start(GString *text, const PtWindow *window, int row, PtFormat format) {
  static const char *const before[] = {",", ",\"origin\":\"", " origin=\""};
  static const char *const after[] = {",", "\",\"timestamp\":\"", "\""};
  pt_write_series(text, "forecast", window->id, window->names[row], format);
  pt_time_append(g_string_append(text, before[format]), pt_window_time(window, 0));
  g_string_append(text, after[format]);
}

void pt_write_end(GString *text, PtTime time, PtFormat format) {
  if (format == PT_FORMAT_LINE_PROTOCOL)
    g_string_append_printf(text, " %" G_GINT64_FORMAT "%s", time.time, time.time ? "000" : "");
  g_string_append(text, format == PT_FORMAT_JSON_LINES ? "}\n" : "\n");
}

/* The line protocol has no way to write a missing value. */
static void write_actual(GString *text, double value, PtFormat format) {
  static const char *const keys[] = {",", ",\"actual\":", ",actual="};
  static const char *const missing[] = {",", ",\"actual\":null", ""};
  g_string_append(text, isnan(value) ? missing[format] : keys[format]);
  if (!isnan(value))
    pt_write_number(text, value, 0);
}

static void write_step(GString *text, const PtForecast *forecast, int row, int step,
                       PtFormat format) {
  gboolean json = format == PT_FORMAT_JSON_LINES;
  PtTime time = pt_window_time(forecast->window, step + 1);
  if (format != PT_FORMAT_LINE_PROTOCOL)
    pt_time_append(text, time);
  g_string_append(text, json ? "\"" : "");
  for (int i = 0; i < forecast->n_levels; i++) {
    g_string_append(text, json ? ",\"" : ",");
    if (format != PT_FORMAT_CSV) {
      pt_level_append_name(text, forecast->levels[i]);
      g_string_append(text, json ? "\":" : "=");
    }
    pt_write_number(text, pt_forecast_at(forecast, row, step)[i], forecast->deviations[row]);
  }
  if (forecast->window->outcome)
    write_actual(text, pt_window_outcome(forecast->window, row)[step], format);
  pt_write_end(text, time, format);
}

void pt_write_target(GString *text, const PtForecast *forecast, int row, PtFormat format) {
  if (!pt_window_asks_for(forecast->window, row))
    return;
  g_autoptr(GString) start = g_string_new(NULL);
  write_start(start, forecast->window, row, format);
  for (int step = 0; step < forecast->window->horizon; step++) {
    if (!pt_window_asks_at(forecast->window, row, step))
      continue;
    g_string_append(text, start->str);
    write_step(text, forecast, row, step, format);
  }
}

void pt_write_forecast(GString *text, const PtForecast *forecast, PtFormat format) {
  for (int row = 0; row < forecast->n_rows; row++)
    pt_write_target(text, forecast, row, format);
}
