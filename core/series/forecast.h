/* Quantiles for each step of a window's horizon. */
#pragma once

#include "core/series/window.h"

/* The "level" that asks for the mean. */
#define PT_LEVEL_MEAN (-1.0)

/* How a target's recent forecasts have fared. NaN means that it is not known yet. */
typedef struct {
  double points;   /* the samples that the next two rest on */
  double coverage; /* of the calibrated band */
  double mase;     /* the median's error over seasonal naive's */
  double factor;   /* by which the bands are widened */
  double anomaly;  /* the newest sample's score */
} PtTrackRecord;

typedef struct {
  PtWindow *window;
  int n_rows; /* the window's first rows */
  int n_levels;
  double *levels;
  double *values;         /* [n_rows, horizon, n_levels] */
  double *deviations;     /* [n_rows]: of the history, which says how many digits matter */
  double *floors;         /* [n_rows]: what no value was let below, or -INFINITY */
  PtTrackRecord *records; /* [n_rows] once it is calibrated, else NULL */
} PtForecast;

PT_DECLARE_SHARED(PtForecast, pt_forecast)

PtForecast *pt_forecast_new(const PtWindow *window, int n_rows, const double *levels, int n_levels);

/* A copy that may be changed until it is shared. It has no records. */
PtForecast *pt_forecast_copy(const PtForecast *forecast);

/* An array that owns PtForecast. */
GPtrArray *pt_forecasts_new(void);

/* The values of one step, counted from 0. */
static inline double *pt_forecast_at(const PtForecast *forecast, int row, int step) {
  return forecast->values + ((gsize)row * forecast->window->horizon + step) * forecast->n_levels;
}

/* The place of `level` among the forecast's, or -1. */
int pt_forecast_find_level(const PtForecast *forecast, double level);

/* Reads "0.1,0.5,mean" into an array of double. */
GArray *pt_levels_parse(const char *list, GError **error);

/* Appends "q0.1" or "mean". */
void pt_level_append_name(GString *text, double level);

/* The standard normal distribution's quantile. */
double pt_normal_quantile(double level);

/* The polyline through (x[i], y[i]) at `at`, held flat past both ends. `x` ascends. */
double pt_interpolate(const double *x, const double *y, int count, double at);

/* The mean of the distribution whose quantile at level x[i] is y[i]. */
double pt_quantiles_mean(const double *x, const double *y, int count);

typedef struct {
  const GArray *levels; /* double */
  gboolean sort;
  double floor;  /* NaN means 0 for rows that were never negative; -INFINITY means none */
  gboolean pin;  /* an event's `value` replaces the forecast of the steps that it covers */
  gboolean snap; /* round the model's levels if the history is whole numbers; none at all gives 0 */
} PtFinish;

/* The targets of a model's forecast, as users get them. */
PtForecast *pt_forecast_finish(const PtForecast *model, const PtFinish *finish);
