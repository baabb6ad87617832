#include "core/series/window.h"

#include <math.h>

static void window_clear(PtWindow *window) {
  g_free(window->id);
  g_strfreev(window->names);
  g_free(window->history);
  g_free(window->future);
  g_free(window->never_negative);
  g_free(window->counter);
  g_free(window->outcome);
  pt_window_unref(window->whole);
  pt_window_unref(window->readings);
  g_free(window->withheld);
  g_free(window->description);
  g_array_unref(window->events);
}

PT_DEFINE_SHARED(PtWindow, pt_window, window_clear)

static double *missing_values(gsize count) {
  double *values = g_new(double, count);
  for (gsize i = 0; i < count; i++)
    values[i] = NAN;
  return values;
}

static void event_clear(gpointer event) {
  g_ref_string_release(((PtEvent *)event)->text);
}

PtWindow *pt_window_new(char *const *names, int n_rows, int length, int horizon) {
  PtWindow *window = g_atomic_rc_box_new0(PtWindow);
  *window = (PtWindow){
      .names = g_strdupv((GStrv)names),
      .n_rows = n_rows,
      .n_targets = n_rows,
      .length = length,
      .horizon = horizon,
      .grid.step = {PT_UNIT_MICROSECONDS, PT_SECOND},
      .history = missing_values((gsize)n_rows * length),
      .future = missing_values((gsize)n_rows * horizon),
      .never_negative = g_new0(gboolean, n_rows),
      .counter = g_new0(gboolean, n_rows),
      .events = g_array_new(FALSE, FALSE, sizeof(PtEvent)),
  };
  g_array_set_clear_func(window->events, event_clear);
  return window;
}

void pt_window_add_outcome(PtWindow *window) {
  if (!window->outcome)
    window->outcome = missing_values((gsize)window->n_targets * window->horizon);
}

void pt_window_add_event(PtWindow *window, PtEvent event) {
  g_ref_string_acquire(event.text);
  g_array_append_val(window->events, event);
}

PtWindow *pt_window_reshape(const PtWindow *window, int length, int horizon) {
  PtWindow *other = pt_window_new(window->names, window->n_rows, length, horizon);
  other->id = g_strdup(window->id);
  other->description = g_strdup(window->description);
  other->group = window->group;
  other->season = window->season;
  other->n_targets = window->n_targets;
  other->grid = window->grid;
  other->origin = window->origin;
  other->rows_so_far = window->rows_so_far;
  other->gap = window->gap;
  memcpy(other->never_negative, window->never_negative, sizeof(gboolean) * window->n_rows);
  memcpy(other->counter, window->counter, sizeof(gboolean) * window->n_rows);
  for (guint i = 0; i < window->events->len; i++)
    pt_window_add_event(other, g_array_index(window->events, PtEvent, i));
  return other;
}

PtWindow *pt_window_copy(const PtWindow *window) {
  gsize rows = window->n_rows;
  PtWindow *copy = pt_window_reshape(window, window->length, window->horizon);
  copy->outcome = g_memdup2(window->outcome, sizeof(double) * window->n_targets * window->horizon);
  copy->withheld =
      g_memdup2(window->withheld, sizeof(double) * window->n_targets * window->horizon);
  memcpy(copy->history, window->history, sizeof(double) * rows * window->length);
  memcpy(copy->future, window->future, sizeof(double) * rows * window->horizon);
  return copy;
}

gboolean pt_window_asks_at(const PtWindow *window, int row, int step) {
  return !window->gap || (step < window->gap && isnan(pt_window_later(window, row)[step]));
}

gboolean pt_has_values(const double *values, int count, int first, int size) {
  for (int i = MAX(first, 0); i < MIN(first + size, count); i++)
    if (!isnan(values[i]))
      return TRUE;
  return FALSE;
}

gboolean pt_window_asks_for(const PtWindow *window, int row) {
  gboolean missing = FALSE;
  for (int step = 0; step < window->gap && !missing; step++)
    missing = pt_window_asks_at(window, row, step);
  return !window->gap || (missing && pt_has_values(pt_window_history(window, row), window->length,
                                                   0, window->length));
}

GPtrArray *pt_windows_new(void) {
  return g_ptr_array_new_with_free_func((GDestroyNotify)pt_window_unref);
}
