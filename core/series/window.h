/* What a model sees of one series at one origin. */
#pragma once

#include "core/series/grid.h"

/* Each row is a column of the input, and the targets come first. NaN means missing. */
typedef struct {
  char *id;
  GStrv names;
  int n_rows, n_targets;
  int length, horizon;
  PtGrid grid;
  gint64 origin;            /* the cell of the last step of history */
  double *history;          /* [n_rows, length] */
  double *future;           /* [n_rows, horizon]: only what is known ahead */
  gboolean *never_negative; /* [n_rows]: in all of its history, not just here */
} PtWindow;

PT_DECLARE_SHARED(PtWindow, pt_window)

/* Every row is a target and every value missing. Once shared, a window must not change. */
PtWindow *pt_window_new(char *const *names, int n_rows, int length, int horizon);

/* An array that owns PtWindow. */
GPtrArray *pt_windows_new(void);

static inline double *pt_window_history(const PtWindow *window, int row) {
  return window->history + (gsize)row * window->length;
}

static inline double *pt_window_future(const PtWindow *window, int row) {
  return window->future + (gsize)row * window->horizon;
}

/* The origin is step 0, and the horizon steps 1 and up. */
static inline PtTime pt_window_time(const PtWindow *window, int step) {
  return pt_grid_time(&window->grid, window->origin + step);
}
