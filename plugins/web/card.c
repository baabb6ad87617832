#include "plugins/web/card.h"

#include "core/series/document.h"
#include "core/series/writer.h"

#include <math.h>

/* The history that is shown: two horizons, within these bounds. */
#define LEAST_HISTORY 96
#define MOST_HISTORY 720

#define SPARKLINE 48

/* What a card takes besides its arrays and texts. */
#define OVERHEAD 1024

PtCard *pt_card_new(const char *id, const char *target) {
  PtCard *card = g_new(PtCard, 1);
  *card = (PtCard){g_strdup(id), g_strdup(target), NAN,
                   .bytes = OVERHEAD + strlen(id) + strlen(target), .age = {card}};
  return card;
}

void pt_card_free(PtCard *card) {
  g_free(card->id);
  g_free(card->target);
  pt_forecast_unref(card->forecast);
  g_free(card);
}

static PtWindow *cut_down(const PtWindow *whole, int row) {
  int length = MIN(whole->length, CLAMP(2 * whole->horizon, LEAST_HISTORY, MOST_HISTORY));
  PtWindow *window = pt_window_new(whole->names + row, 1, length, whole->horizon);
  g_free(window->id);
  window->id = g_strdup(whole->id);
  window->description = g_strdup(whole->description);
  window->grid = whole->grid;
  window->origin = whole->origin;
  memcpy(window->history, pt_window_history(whole, row) + whole->length - length,
         length * sizeof(double));
  pt_window_add_outcome(window);
  for (guint i = 0; i < whole->events->len; i++)
    pt_window_add_event(window, g_array_index(whole->events, PtEvent, i));
  return window;
}

void pt_card_set_forecast(PtCard *card, const PtForecast *forecast, int row) {
  g_autoptr(PtWindow) window = cut_down(forecast->window, row);
  gsize values = (gsize)window->horizon * forecast->n_levels;
  pt_forecast_unref(card->forecast);
  card->forecast = pt_forecast_new(window, 1, forecast->levels, forecast->n_levels);
  memcpy(card->forecast->values, pt_forecast_at(forecast, row, 0), values * sizeof(double));
  card->forecast->deviations[0] = forecast->deviations[row];
  if (forecast->records)
    card->forecast->records = g_memdup2(forecast->records + row, sizeof(PtTrackRecord));
  if (isfinite(window->history[window->length - 1]))
    card->value = window->history[window->length - 1];
  card->bytes = OVERHEAD + 2 * (strlen(card->id) + strlen(card->target)) +
                sizeof(double) * (values + window->length + 2 * (gsize)window->horizon);
  for (guint i = 0; i < window->events->len; i++)
    card->bytes += sizeof(PtEvent) + strlen(g_array_index(window->events, PtEvent, i).text);
}

void pt_card_observe(PtCard *card, const PtArrival *arrival) {
  PtWindow *window = card->forecast ? card->forecast->window : NULL;
  gint64 step = window ? pt_grid_cell(&window->grid, arrival->time) - window->origin - 1 : -1;
  if (step >= 0 && step < window->horizon)
    window->outcome[step] = arrival->value;
  if (isfinite(arrival->value))
    card->value = arrival->value;
}

static void write_member(GString *text, const char *name, double value) {
  g_string_append_printf(text, ",\"%s\":", name);
  pt_write_json_number(text, value, 0);
}

static void write_name(const PtCard *card, GString *text) {
  g_string_append(text, "\"id\":");
  pt_write_json_string(text, card->id);
  g_string_append(text, ",\"target\":");
  pt_write_json_string(text, card->target);
  write_member(text, "value", card->value);
}

void pt_card_write_summary(const PtCard *card, GString *text) {
  const PtWindow *window = card->forecast ? card->forecast->window : NULL;
  int count = window ? MIN(window->length, SPARKLINE) : 0;
  write_name(card, text);
  g_string_append(text, ",\"recent\":");
  pt_write_json_values(text, window ? window->history + window->length - count : NULL, count, 1, 0);
}

/* `from` and `to` are in steps from the origin; an event with no end has null for `to`. */
static void write_event(GString *text, const PtWindow *window, const PtEvent *event) {
  double from = isnan(event->start) ? event->known : event->start;
  g_string_append(text, "{\"text\":");
  pt_write_json_string(text, event->text);
  write_member(text, "from", from);
  write_member(text, "to", isnan(event->start) ? from : event->end);
  if (fabs(from) < G_MAXINT / 2) {
    g_string_append(text, ",\"timestamp\":\"");
    pt_time_append(text, pt_window_time(window, (int)floor(from)));
    g_string_append_c(text, '"');
  }
  g_string_append_c(text, '}');
}

static void write_scores(GString *text, const PtTrackRecord *record) {
  g_string_append_printf(text, ",\"scores\":{\"points\":%.0f",
                         isfinite(record->points) ? record->points : 0);
  write_member(text, "coverage", record->coverage);
  write_member(text, "mase", record->mase);
  write_member(text, "factor", record->factor);
  write_member(text, "anomaly", record->anomaly);
  g_string_append_c(text, '}');
}

void pt_card_write_detail(const PtCard *card, GString *text) {
  write_name(card, text);
  if (!card->forecast)
    return;
  const PtWindow *window = card->forecast->window;
  g_string_append(text, ",\"description\":");
  pt_write_json_string(text, window->description ? window->description : "");
  g_string_append(text, ",\"history\":{\"timestamps\":");
  pt_write_json_times(text, window, 1 - window->length, window->length);
  g_string_append(text, ",\"values\":");
  pt_write_json_values(text, window->history, window->length, 1, 0);
  g_string_append(text, "},\"outcome\":");
  pt_write_json_values(text, window->outcome, window->horizon, 1, 0);
  g_string_append(text, ",\"forecast\":");
  pt_write_document(text, card->forecast, 0);
  g_string_append(text, ",\"events\":[");
  for (guint i = 0; i < window->events->len; i++)
    write_event(g_string_append(text, i ? "," : ""), window,
                &g_array_index(window->events, PtEvent, i));
  g_string_append_c(text, ']');
  if (card->forecast->records)
    write_scores(text, card->forecast->records);
}
