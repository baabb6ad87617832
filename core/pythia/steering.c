#include "core/pythia/steering.h"

#include "core/order.h"
#include "core/series/mixture.h"
#include "core/tensor/mix.h"

#include <math.h>
#include <stdlib.h>

/* After so many steps, a backbone has seen enough of a change to continue it. */
#define SETTLED 4

typedef struct {
  guint window;
  const PtEvent *event;
  int first, last;  /* the steps of the window that it covers */
  gboolean settled; /* the plain window keeps its effect */
} Place;

static void steering_clear(PtSteering *self) {
  g_ptr_array_unref(self->windows);
  g_ptr_array_unref(self->plain);
  g_array_unref(self->readings);
  g_array_unref(self->places);
  pt_tensor_unref(self->scores);
}

PT_DEFINE_SHARED(PtSteering, pt_steering, steering_clear)

static Place *place_at(const PtSteering *self, guint i) {
  return &g_array_index(self->places, Place, i);
}

static const PtEventReading *reading_at(const PtSteering *self, guint i) {
  return &g_array_index(self->readings, PtEventReading, i);
}

/* The first reading of window `index` or of a later one. */
static guint first_of(const PtSteering *self, guint index) {
  guint low = 0, high = self->places->len;
  while (low < high) {
    guint middle = (low + high) / 2;
    if (place_at(self, middle)->window < index)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

/* A gain above 1 raises a negative value too, but no further than zero. */
static double apply_gain(double gain, double value) {
  return gain == 0 ? 0 : value * (value >= 0 ? gain : MAX(2 - gain, 0));
}

static double undo_gain(double gain, double value) {
  double factor = apply_gain(gain, value >= 0 ? 1 : -1);
  return factor == 0 ? NAN : value / fabs(factor);
}

static void find_places(PtSteering *self, guint index, const PtTexts *texts) {
  const PtWindow *window = self->windows->pdata[index];
  for (guint e = 0; e < window->events->len; e++) {
    const PtEvent *event = &g_array_index(window->events, PtEvent, e);
    double first = MAX(ceil(event->start - 0.5), 1 - window->length);
    double last = MIN(ceil(event->end - 0.5) - 1, window->horizon);
    if (isnan(event->start) || first > last || !pt_texts_find(texts, event->text))
      continue;
    g_array_append_vals(self->places, (&(Place){index, event, (int)first, (int)last}), 1);
    g_array_append_vals(self->readings,
                        (&(PtEventReading){event->text, !isnan(event->value), (int)index}), 1);
  }
}

static int count_observed(const double *values, int count) {
  int observed = 0;
  for (int i = 0; i < count; i++)
    observed += !isnan(values[i]);
  return observed;
}

/* Its true size is unknown, so an effect on the history is hidden rather than undone. FALSE if a
 * target would be left with less than half of its values. */
static gboolean hide_history(PtWindow *plain, const PtWindow *window, const Place *place) {
  int from = window->length - 1 + place->first, count = MIN(place->last, 0) - place->first + 1;
  for (int row = 0; row < window->n_targets; row++) {
    const double *history = pt_window_history(plain, row);
    if (2 * (count_observed(history, window->length) - count_observed(history + from, count)) <
        count_observed(pt_window_history(window, row), window->length))
      return FALSE;
  }
  for (int i = 0; i < window->n_targets * count; i++)
    pt_window_history(plain, i / count)[from + i % count] = NAN;
  return TRUE;
}

/* The newest events have the first claim on the history. */
static PtWindow *make_plain(PtSteering *self, guint index) {
  const PtWindow *window = self->windows->pdata[index];
  PtWindow *plain = NULL;
  for (guint i = first_of(self, index + 1), first = first_of(self, index); i-- > first;) {
    Place *place = place_at(self, i);
    double gain = pt_event_reading_median(reading_at(self, i));
    place->settled = place->first <= 1 - SETTLED && place->last == window->horizon;
    if (gain == 1 || place->settled)
      continue;
    plain = plain ? plain : pt_window_copy(window);
    place->settled = place->first <= 0 && !hide_history(plain, window, place);
    self->rewrites = self->rewrites || (place->first <= 0 && !place->settled);
    for (int row = 0; plain->outcome && !place->settled && row < plain->n_targets; row++)
      for (int step = MAX(place->first, 1); step <= place->last; step++)
        pt_window_outcome(plain, row)[step - 1] =
            undo_gain(gain, pt_window_outcome(plain, row)[step - 1]);
  }
  return plain ? plain : pt_window_ref(window);
}

PtSteering *pt_steering_new(const PtEventReader *reader, GPtrArray *windows) {
  g_autoptr(PtSteering) self = g_atomic_rc_box_new0(PtSteering);
  *self = (PtSteering){.windows = g_ptr_array_ref(windows),
                       .plain = pt_windows_new(),
                       .readings = g_array_new(FALSE, FALSE, sizeof(PtEventReading)),
                       .places = g_array_new(FALSE, FALSE, sizeof(Place))};
  for (guint i = 0; i < windows->len; i++)
    find_places(self, i, reader->texts);
  if (self->places->len == 0)
    return NULL;
  self->scores = pt_read_events(reader, self->readings);
  for (guint i = 0; i < windows->len; i++)
    g_ptr_array_add(self->plain, make_plain(self, i));
  return g_steal_pointer(&self);
}

/* A settled event is in the forecast already, though only a stop is sure to be in full. */
static gboolean acts_at(const PtSteering *self, guint i, int step) {
  const Place *place = place_at(self, i);
  const PtEventReading *reading = reading_at(self, i);
  return place->first <= step && step <= place->last &&
         (place->settled ? pt_event_reading_median(reading) == 0
                         : reading->gains[0] != 1 || reading->gains[PT_GAINS - 1] != 1);
}

/* Mixes a curve for each gain. Events that overlap take their gains in different orders, as their
 * sizes are independent. `room` holds PT_GAINS curves. */
static void steer_step(const PtSteering *self, guint first, guint end, PtForecast *forecast,
                       int row, int step, double *room) {
  double *values = pt_forecast_at(forecast, row, step - 1);
  int count = forecast->n_levels, acting = 0;
  const double *curves[PT_GAINS];
  for (guint i = first; i < end; i++) {
    if (!acts_at(self, i, step))
      continue;
    if (!acting)
      qsort(values, count, sizeof *values, pt_compare_doubles);
    for (int g = 0; g < PT_GAINS; g++) {
      double gain = reading_at(self, i)->gains[g * (6 * acting + 1) % PT_GAINS];
      double *curve = room + (gsize)g * count;
      for (int q = 0; q < count; q++)
        curve[q] = apply_gain(gain, acting ? curve[q] : values[q]);
      curves[g] = curve;
    }
    acting++;
  }
  if (acting)
    pt_merge_quantiles(values, curves, PT_GAINS, forecast->levels, count);
}

PtForecast *pt_steer(const PtSteering *self, guint index, const PtForecast *plain) {
  const PtWindow *window = self->windows->pdata[index];
  PtForecast *forecast = pt_forecast_new(window, window->n_targets, plain->levels, plain->n_levels);
  memcpy(forecast->values, plain->values,
         sizeof(double) * forecast->n_rows * window->horizon * forecast->n_levels);
  memcpy(forecast->deviations, plain->deviations, sizeof(double) * forecast->n_rows);
  g_autofree double *room = g_new(double, (gsize)PT_GAINS * plain->n_levels);
  guint first = first_of(self, index), end = first_of(self, index + 1);
  for (int row = 0; row < forecast->n_rows; row++)
    for (int step = 1; step <= window->horizon; step++)
      steer_step(self, first, end, forecast, row, step, room);
  return forecast;
}

/* How far the outcomes in an event's steps were from the plain forecast's median; NaN if unseen. */
static double observe_gain(const PtWindow *window, const Place *place, const PtForecast *plain) {
  double change = 0, size = 0;
  for (int row = 0; window->outcome && !place->settled && row < window->n_targets; row++)
    for (int step = MAX(place->first, 1); step <= place->last; step++) {
      double outcome = pt_window_outcome(window, row)[step - 1];
      double median =
          pt_interpolate(plain->levels, pt_forecast_at(plain, row, step - 1), plain->n_levels, 0.5);
      change += isnan(outcome) ? 0 : outcome - median;
      size += isnan(outcome) ? 0 : fabs(median);
    }
  return size > 0 ? MAX(1 + change / size, 0) : NAN;
}

PtTensor *pt_steering_loss(const PtSteering *self, const GPtrArray *plain, int *count) {
  g_autofree double *gains = g_new(double, self->places->len);
  g_autoptr(GArray) terms = pt_terms_new();
  for (guint i = 0; i < self->places->len; i++) {
    const Place *place = place_at(self, i);
    gains[i] = place->event->invented ? place->event->gain
                                      : observe_gain(self->windows->pdata[place->window], place,
                                                     plain->pdata[place->window]);
    if (!isnan(gains[i]))
      pt_terms_add(terms, 0, (int)i, 1);
  }
  for (guint i = 0; i < terms->len; i++)
    g_array_index(terms, PtTerm, i).weight /= (float)terms->len;
  *count = (int)terms->len;
  if (terms->len == 0)
    return NULL;
  g_autoptr(PtTensor) errors = pt_event_reading_errors(self->scores, self->readings, gains);
  return pt_mix(errors, terms, 1, NULL);
}
