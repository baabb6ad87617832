/* Where an origin lies in its series, so that windows cut at different times can be lined up. */
#pragma once

#include "core/series/window.h"

typedef struct {
  PtGrid grid;
  gint64 origin, rows_so_far; /* as a window's */
} PtPlace;

static inline PtPlace pt_window_place(const PtWindow *window) {
  return (PtPlace){window->grid, window->origin, 0};
}

/* Negative if `to` is the earlier. */
static inline gint64 pt_steps_between(PtPlace from, PtPlace to) {
  if (from.rows_so_far && to.rows_so_far)
    return to.rows_so_far - from.rows_so_far;
  return to.origin - pt_grid_cell(&to.grid, pt_grid_time(&from.grid, from.origin));
}
