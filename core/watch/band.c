#include "core/watch/band.h"

#include <math.h>

#define STEP_WORDS (sizeof(PtBandStep) / sizeof(double))

/* A resolution is the least of the last changes, if there have been enough. */
#define LEAST_CHANGES 4
#define MOST_CHANGES 128

/* The values that a forecast must have seen for its errors to mean something. */
#define LEAST_HISTORY 16

PT_DEFINE_SHARED(PtBand, pt_band, NULL)

/* Among the levels from `least` to `most`; -1 if there is none. */
static int nearest_level(const PtForecast *forecast, double wanted, double least, double most) {
  const double *levels = forecast->levels;
  int best = -1;
  for (int i = 0; i < forecast->n_levels; i++)
    if (levels[i] >= least && levels[i] <= most &&
        (best < 0 || fabs(levels[i] - wanted) < fabs(levels[best] - wanted)))
      best = i;
  return best;
}

gboolean pt_band_levels_find(const PtForecast *forecast, PtBandLevels *levels) {
  *levels =
      (PtBandLevels){nearest_level(forecast, 0.1, 0, 0.49), nearest_level(forecast, 0.9, 0.51, 1),
                     nearest_level(forecast, 0.5, 0, 0.5), nearest_level(forecast, 0.5, 0.5, 1)};
  return levels->low >= 0 && levels->high >= 0;
}

double pt_band_median(const PtForecast *forecast, PtBandLevels levels, int row, int step) {
  const double *values = pt_forecast_at(forecast, row, step);
  return pt_interpolate((double[]){forecast->levels[levels.below], forecast->levels[levels.above]},
                        (double[]){values[levels.below], values[levels.above]}, 2, 0.5);
}

/* A sensor that rounds its readings gets bands narrower than one of its ticks. */
static double find_resolution(const double *history, int length) {
  double least = INFINITY;
  int changes = 0;
  for (int i = length - 1; i > 0 && changes < MOST_CHANGES; i--) {
    double change = fabs(history[i] - history[i - 1]);
    changes += change > 0;
    least = change > 0 && change < least ? change : least;
  }
  return changes >= LEAST_CHANGES ? least : 0;
}

static gboolean has_enough(const double *history, int length) {
  int values = 0;
  for (int i = length - 1; i >= 0 && values < LEAST_HISTORY; i--)
    values += !isnan(history[i]);
  return values == LEAST_HISTORY;
}

static PtBand *allocate(int horizon) {
  PtBand *band = g_atomic_rc_box_alloc0(sizeof(PtBand) + sizeof(PtBandStep) * horizon);
  band->horizon = horizon;
  return band;
}

PtBand *pt_band_new(const PtForecast *forecast, const PtForecast *naive, PtBandLevels levels,
                    int row) {
  const PtWindow *window = forecast->window;
  const double *history = pt_window_history(window, row);
  PtBand *band = allocate(window->horizon);
  band->outside = forecast->levels[levels.low] + 1 - forecast->levels[levels.high];
  band->low_score = -pt_normal_quantile(forecast->levels[levels.low]);
  band->high_score = pt_normal_quantile(forecast->levels[levels.high]);
  band->informed = has_enough(history, window->length);
  band->resolution = find_resolution(history, window->length);
  for (int step = 0; step < window->horizon; step++) {
    const double *values = pt_forecast_at(forecast, row, step);
    band->steps[step] =
        (PtBandStep){pt_band_median(forecast, levels, row, step), values[levels.low],
                     values[levels.high], *pt_forecast_at(naive, row, step)};
  }
  return band;
}

/* A side may be pressed flat against a floor; it then counts as a quarter of the band. */
double pt_band_deviations(const PtBand *band, int step, double value) {
  const PtBandStep *at = band->steps + step;
  gboolean above = value > at->median;
  double side = above ? at->high - at->median : at->median - at->low;
  double least = fmax(band->resolution, fmax(fabs(at->median) * 1e-12, DBL_MIN));
  side = fmax(fmax(side, (at->high - at->low) / 4), least);
  return (value - at->median) / side * (above ? band->high_score : band->low_score);
}

void pt_pack_band(GByteArray *bytes, const PtBand *band) {
  pt_pack_int(bytes, band->horizon);
  pt_pack_int(bytes, band->informed);
  pt_pack_real(bytes, band->outside);
  pt_pack_real(bytes, band->low_score);
  pt_pack_real(bytes, band->high_score);
  pt_pack_real(bytes, band->resolution);
  pt_pack_words(bytes, band->steps, STEP_WORDS * band->horizon);
}

PtBand *pt_unpack_band(PtUnpack *unpack) {
  PtBand *band = allocate((int)pt_unpack_count(unpack, sizeof(PtBandStep)));
  band->informed = (gboolean)pt_unpack_within(unpack, FALSE, TRUE);
  band->outside = pt_unpack_real(unpack);
  band->low_score = pt_unpack_real(unpack);
  band->high_score = pt_unpack_real(unpack);
  band->resolution = pt_unpack_real(unpack);
  pt_unpack_words(unpack, band->steps, STEP_WORDS * band->horizon);
  unpack->failed |= !(band->outside >= 0 && band->outside <= 1);
  return band;
}
