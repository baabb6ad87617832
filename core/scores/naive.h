/* Forecasts that need no model. Their bands are those of the normal random process for which each
 * is the best forecast, with the spread of its own errors over the history. */
#pragma once

#include "core/series/forecast.h"

typedef struct {
  enum {
    PT_NAIVE_SEASONAL, /* the latest value at the same phase */
    PT_NAIVE_LAST,
    PT_NAIVE_AVERAGE, /* the mean at the same phase over `seasons` */
    PT_NAIVE_MEAN,
  } method;
  int season; /* as in pt_window_season() */
  int seasons;
  gboolean bands; /* without them, every level is the point forecast */
} PtNaive;

/* Of the window's targets, at `levels`, an array of double. */
PtForecast *pt_naive_forecast(const PtNaive *naive, const PtWindow *window, const GArray *levels);

/* Seasonal naive with no band, at the single level 0.5: what scores are relative to. */
PtForecast *pt_naive_yardstick(const PtWindow *window, int season);
