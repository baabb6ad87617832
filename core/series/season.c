#include "core/series/season.h"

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
