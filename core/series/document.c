#include "core/series/document.h"

#include "core/series/writer.h"

#include <math.h>

void pt_write_json_times(GString *text, const PtWindow *window, int first, int count) {
  g_string_append_c(text, '[');
  for (int i = 0; i < count; i++) {
    g_string_append(text, i ? ",\"" : "\"");
    pt_time_append(text, pt_window_time(window, first + i));
    g_string_append_c(text, '"');
  }
  g_string_append_c(text, ']');
}

void pt_write_json_number(GString *text, double value, double deviation) {
  if (isfinite(value))
    pt_write_number(text, value, deviation);
  else
    g_string_append(text, "null");
}

void pt_write_json_values(GString *text, const double *values, int count, int stride,
                          double deviation) {
  g_string_append_c(text, '[');
  for (int i = 0; i < count; i++) {
    if (i)
      g_string_append_c(text, ',');
    pt_write_json_number(text, values[(gsize)i * stride], deviation);
  }
  g_string_append_c(text, ']');
}

void pt_write_document(GString *text, const PtForecast *forecast, int row) {
  const PtWindow *window = forecast->window;
  g_string_append(text, "{\"id\":");
  pt_write_json_string(text, window->id);
  g_string_append(text, ",\"target\":");
  pt_write_json_string(text, window->names[row]);
  g_string_append(text, ",\"origin\":\"");
  pt_time_append(text, pt_window_time(window, 0));
  g_string_append(text, "\",\"timestamps\":");
  pt_write_json_times(text, window, 1, window->horizon);
  for (int i = 0; i < forecast->n_levels; i++) {
    g_string_append(text, ",\"");
    pt_level_append_name(text, forecast->levels[i]);
    g_string_append(text, "\":");
    pt_write_json_values(text, pt_forecast_at(forecast, row, 0) + i, window->horizon,
                         forecast->n_levels, forecast->deviations[row]);
  }
  g_string_append_c(text, '}');
}
