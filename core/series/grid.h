/* Regular time grids, and finding the one that a series lies on. */
#pragma once

#include "core/series/step.h"

typedef struct {
  PtStep step;
  PtTime anchor;      /* cell 0; every cell is written in its offset and notation */
  gboolean month_end; /* months step from end to end */
  gboolean binned;    /* a cell takes all times up to the next, not just those nearest to it */
} PtGrid;

/* The grid whose cell 0 is `anchor`. */
PtGrid pt_grid_through(PtStep step, PtTime anchor);

/* Bins that start on round times by the clock of `like`: hours, midnights, Mondays, Januaries. */
PtGrid pt_grid_bins(PtStep step, PtTime like);

gint64 pt_grid_cell(const PtGrid *grid, PtTime time);
PtTime pt_grid_time(const PtGrid *grid, gint64 cell);

/* Where an instant lies, in cells and their fractions: cell c covers the span from c to c + 1. */
double pt_grid_position(const PtGrid *grid, gint64 time);

/* The share of a step that has passed at `time`, if it begins at `from` and the next at `to`. A
 * break between the two, such as a weekend, is no part of it. */
double pt_step_fraction(PtStep step, gint64 from, gint64 to, gint64 time);

/* Finds a grid of `step` with each of the ascending `times` at or near a cell of its own. */
gboolean pt_grid_fit(PtGrid *grid, PtStep step, const PtTime *times, guint count);

/* The same, finding the step too. Even if none fits, `grid->step` is left as the likeliest, or as
 * no step if the times are all equal. */
gboolean pt_grid_infer(PtGrid *grid, const PtTime *times, guint count);
