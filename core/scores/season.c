#include "core/scores/season.h"

#include <math.h>

int pt_window_season(const PtWindow *window, int wanted) {
  if (wanted || window->season)
    return wanted ? wanted : window->season;
  int usual = pt_step_season(window->grid.step);
  return window->grid.anchor.notation != PT_NOTATION_NUMBER && usual < window->length ? usual : 1;
}

double pt_seasonal_scale(const double *history, int length, int season) {
  double total = 0;
  int pairs = 0;
  for (int i = season; i < length; i++) {
    double change = fabs(history[i] - history[i - season]);
    total += isnan(change) ? 0 : change;
    pairs += !isnan(change);
  }
  return pairs ? total / pairs : 0;
}

static double latest(const double *history, int from, int stride) {
  while (from >= 0 && isnan(history[from]))
    from -= stride;
  return from >= 0 ? history[from] : NAN;
}

double pt_seasonal_naive(const double *history, int length, int season, int step) {
  double value = latest(history, length - season + step % season, season);
  return isnan(value) ? latest(history, length - 1, 1) : value;
}
