#include "core/series/window.h"

#include <math.h>

static void window_clear(PtWindow *window) {
  g_free(window->id);
  g_strfreev(window->names);
  g_free(window->history);
  g_free(window->future);
  g_free(window->never_negative);
}

PT_DEFINE_SHARED(PtWindow, pt_window, window_clear)

static double *missing_values(gsize count) {
  double *values = g_new(double, count);
  for (gsize i = 0; i < count; i++)
    values[i] = NAN;
  return values;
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
  };
  return window;
}

GPtrArray *pt_windows_new(void) {
  return g_ptr_array_new_with_free_func((GDestroyNotify)pt_window_unref);
}
