#include "core/series/mixture.h"

#include "core/order.h"
#include "core/series/forecast.h"

#include <stdlib.h>

typedef struct {
  double value, weight;
} Sample;

/* Each value is weighted by the probability that its level stands for. */
void pt_merge_quantiles(double *merged, const double *const *curves, int count,
                        const double *levels, int n_levels) {
  int n_samples = count * n_levels;
  g_autofree Sample *samples = g_new(Sample, n_samples);
  g_autofree double *values = g_new(double, n_samples), *cumulative = g_new(double, n_samples);
  double total = 0, below = 0;
  for (int i = 0; i < n_samples; i++) {
    int q = i % n_levels;
    samples[i].value = curves[i / n_levels][q];
    samples[i].weight = (q + 1 < n_levels ? levels[q + 1] : 1) - (q > 0 ? levels[q - 1] : 0);
    total += samples[i].weight;
  }
  qsort(samples, n_samples, sizeof *samples, pt_compare_doubles);
  for (int i = 0; i < n_samples; i++) {
    values[i] = samples[i].value;
    cumulative[i] = below += samples[i].weight / total;
  }
  for (int q = 0; q < n_levels; q++)
    merged[q] = pt_interpolate(cumulative, values, n_samples, levels[q]);
}
