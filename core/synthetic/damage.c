#include "core/synthetic/damage.h"

#include "core/synthetic/draw.h"
#include "core/synthetic/summary.h"

void pt_damage_add_noise(PtWindow *window, int row, double deviations, GRand *random) {
  double *values = pt_window_history(window, row);
  double size = deviations * pt_summarise(values, window->length).deviation;
  for (int i = 0; i < window->length; i++) {
    values[i] += size * pt_random_normal(random);
    values[i] = CLAMP(values[i], -G_MAXDOUBLE, G_MAXDOUBLE);
    if (values[i] < 0)
      window->never_negative[row] = FALSE;
  }
}

void pt_damage_remove(PtWindow *window, int row, double share, GRand *random) {
  double *values = pt_window_history(window, row);
  int left = pt_summarise(values, window->length).observed;
  int wanted = MIN((int)lround(share * left), left - 1);
  for (int i = 0; wanted > 0; i++) {
    if (!isnan(values[i]) && g_rand_int_range(random, 0, left--) < wanted) {
      values[i] = NAN;
      wanted--;
    }
  }
}
