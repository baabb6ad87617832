/* Regular time grids, and finding the one that a series lies on. */
#pragma once

#include "core/series/step.h"
#include "core/series/zone.h"

/* The share of its cells that must have a row for a grid to be believed on that alone. */
#define PT_LEAST_FILL 0.2

typedef struct {
  PtStep step;
  PtTime anchor;      /* cell 0; every cell is written in its notation */
  gboolean month_end; /* months step from end to end */
  gboolean binned;    /* a cell takes all times up to the next, not just those nearest to it */
  gboolean by_clock;  /* steps follow the local clock when its offset changes */
  GTimeZone *zone;    /* from pt_zone_find(); if NULL, every cell has the offset of the anchor */
} PtGrid;

/* Ascending, for times and cells as gint64, or for structs that start with one. */
static inline int pt_compare_times(const void *a, const void *b) {
  gint64 left = *(const gint64 *)a, right = *(const gint64 *)b;
  return (left > right) - (left < right);
}

/* The grid whose cell 0 is `anchor`. */
PtGrid pt_grid_through(PtStep step, PtTime anchor);

/* Bins that start on round times by the clock of `like`: hours, midnights, Mondays, Januaries. */
PtGrid pt_grid_bins(PtStep step, PtTime like);

gint64 pt_grid_cell(const PtGrid *grid, PtTime time);
PtTime pt_grid_time(const PtGrid *grid, gint64 cell);

/* The same cells, written with another offset. */
PtGrid pt_grid_with_offset(PtGrid grid, int offset);

/* A sample's time, to be compared with the times of cells. */
gint64 pt_grid_instant(const PtGrid *grid, PtTime time);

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
