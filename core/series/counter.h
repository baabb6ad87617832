/* Counters: columns that only rise, but for resets, such as the readings of a meter. */
#pragma once

#include "core/series/forecast.h"

/* How some readings moved. It starts as zeros. */
typedef struct {
  guint readings, rises, resets;
  gboolean fell; /* other than by a reset, or below zero */
  double latest;
} PtTally;

/* Takes readings in time order, and passes over NaN. */
void pt_tally_add(PtTally *tally, double reading);

/* Whether they fall only by a reset now and then; a counter must also have risen often. */
gboolean pt_tally_seldom_falls(const PtTally *tally);
gboolean pt_tally_is_counter(const PtTally *tally);

/* Whether `count` readings, the first at `from` and the last at `to`, come weekly or more seldom.
 * Plain numbers may be years, unless they number rows. */
gboolean pt_is_slow(PtTime from, PtTime to, guint count, gboolean by_rows);

/* A population or a price index may rise for years and then fall, so a `slow` series also needs a
 * reset or its `name` to show that it counts. */
gboolean pt_tally_shows_counter(const PtTally *tally, gboolean slow, const char *name);

/* Lets `count` readings go on from `latest` as if the counter had never been reset. */
void pt_counter_unwind(double *readings, int count, double latest);

/* The last of a target's history that is not missing, or NaN. */
double pt_counter_latest(const PtWindow *window, int row);

gboolean pt_window_has_counter(const PtWindow *window);

/* What a model forecasts instead of `window`: the same, with each counter as its increments. */
PtWindow *pt_counters_difference(const PtWindow *window);

/* From a forecast of that, the forecast of the window itself. */
PtForecast *pt_counters_restore(const PtForecast *forecast);

/* If the row is a counter, keeps each quantile from falling, and from passing a later reading. */
void pt_counter_confine(PtForecast *forecast, int row);
