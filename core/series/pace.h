/* How often a series reports: at the steps of a grid, or irregularly. */
#pragma once

#include "core/series/grid.h"

/* Fewer rows than this show too little of a pace to overrule anything else. */
#define PT_TELLING_ROWS 8

typedef struct {
  PtGrid
      grid; /* of irregular times, bins as wide as their average distance; no step for one time */
  gboolean irregular;
} PtPace;

/* `times` holds PtTime, ascending and distinct. A series that is too short or too sparse to show a
 * step tries `usual` first, which may be NULL. With `gappy`, a grid is believed however few of its
 * cells have a row. */
PtPace pt_pace_find(const GArray *times, const PtPace *usual, gboolean gappy);

/* As pt_grid_infer(), with that regard for a usual step. The times may repeat. */
gboolean pt_pace_fit(PtGrid *grid, const GArray *times, PtStep usual);

/* Sorts some PtTime, and keeps one of each. */
void pt_times_make_distinct(GArray *times);

static inline PtTime pt_times_last(const GArray *times) {
  return g_array_index(times, PtTime, times->len - 1);
}
