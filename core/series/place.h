/* Where an origin lies in its series, so that windows cut at different times can be lined up. */
#pragma once

#include "core/series/window.h"

typedef struct {
  PtTime time;
  gint64 rows_so_far; /* as a window's */
} PtPlace;

static inline PtPlace pt_window_place(const PtWindow *window) {
  return (PtPlace){pt_window_time(window, 0), window->rows_so_far};
}

/* From `place` to the window's origin; negative if that is the earlier. */
static inline gint64 pt_steps_since(PtPlace place, const PtWindow *window) {
  if (place.rows_so_far && window->rows_so_far)
    return window->rows_so_far - place.rows_so_far;
  return window->origin - pt_grid_cell(&window->grid, place.time);
}
