#include "core/views/transform.h"

#include "core/series/season.h"

#include <math.h>

static void copy_values(double *to, const double *from, int count, guint kinds) {
  int repeats = kinds & PT_VIEW_STRETCH ? PT_STRETCH : 1;
  for (int i = 0; i < count; i++) {
    double value = kinds & PT_VIEW_DIFFERENCE ? from[i] - (i > 0 ? from[i - 1] : NAN) : from[i];
    for (int copy = 0; copy < repeats; copy++)
      *to++ = kinds & PT_VIEW_MIRROR ? -value : value;
  }
}

/* For models that read the calendar: the horizon spans the same time, in shorter steps. */
static void quicken(PtWindow *view, const PtWindow *window) {
  PtStep step = {PT_UNIT_MICROSECONDS,
                 MAX(llround(pt_step_length(window->grid.step) / PT_STRETCH), 1)};
  view->grid = pt_grid_through(step, pt_window_time(window, 1));
  view->origin = -1;
  view->season = (int)MIN((gint64)PT_STRETCH * pt_window_season(window, 0), G_MAXINT);
}

PtWindow *pt_window_transform(const PtWindow *window, int length, guint kinds) {
  int repeats = kinds & PT_VIEW_STRETCH ? PT_STRETCH : 1;
  PtWindow *view = pt_window_reshape(window, repeats * length, repeats * window->horizon);
  for (int row = 0; row < window->n_rows; row++) {
    guint own = row < window->n_targets ? kinds : kinds & ~PT_VIEW_DIFFERENCE;
    copy_values(pt_window_history(view, row),
                pt_window_history(window, row) + window->length - length, length, own);
    copy_values(pt_window_future(view, row), pt_window_future(window, row), window->horizon, own);
    view->never_negative[row] = FALSE;
  }
  if (kinds & PT_VIEW_STRETCH)
    quicken(view, window);
  return view;
}
