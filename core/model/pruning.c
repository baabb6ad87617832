#include "core/model/pruning.h"

#include "core/order.h"

#include <math.h>
#include <stdlib.h>

/* The share of a matrix, by its Frobenius norm, that the channels which go may hold together. It
 * is under half of what rounding to bf16 changes. */
#define NEGLIGIBLE_CHANNELS 1e-3

/* Picking a row's channels costs about as much as this many more outputs. */
#define OUTPUTS_OF_PICKING 64

static double *sum_column_squares(const float *values, int rows, int columns) {
  double *sums = g_new0(double, columns);
  for (int row = 0; row < rows; row++)
    for (int column = 0; column < columns; column++, values++)
      sums[column] += (double)*values * *values;
  return sums;
}

/* A NaN is kept. */
static GArray *list_at_least(const double *values, int count, double least) {
  GArray *kept = g_array_new(FALSE, FALSE, sizeof(int));
  for (int i = 0; i < count; i++)
    if (!(values[i] < least))
      g_array_append_val(kept, i);
  return kept;
}

/* A normed input is no longer than sqrt(inputs), and no activation exceeds its argument in size. An
 * ordinary neuron is the average one, but counts as no more than 1. */
GArray *pt_living_neurons(PtNeurons layer, double negligible) {
  g_autofree double *bounds = sum_column_squares(layer.output, layer.outputs, layer.neurons);
  const float *hidden = layer.hidden;
  double ordinary = 0;
  for (int n = 0; negligible > 0 && n < layer.neurons; n++) {
    double squares = 0;
    for (int i = 0; i < layer.inputs; i++, hidden++)
      squares += (double)(layer.gain[i] * *hidden) * (layer.gain[i] * *hidden);
    bounds[n] =
        sqrt(bounds[n]) * (sqrt(layer.inputs * squares) + (layer.bias ? fabsf(layer.bias[n]) : 0));
    ordinary += bounds[n] / layer.neurons;
  }
  return list_at_least(bounds, layer.neurons, negligible * MIN(ordinary, 1));
}

/* Kernels take a subnormal gain for zero, so its channel must go. */
GArray *pt_living_channels(const float *weights, int outputs, int inputs, const float *gain) {
  g_autofree double *squares = sum_column_squares(weights, outputs, inputs);
  double total = 0;
  for (int i = 0; i < inputs; i++)
    total += squares[i] *= fpclassify(gain[i]) == FP_SUBNORMAL ? 0 : (double)gain[i] * gain[i];
  if (!isnormal(total))
    return NULL;

  g_autofree double *ascending = g_memdup2(squares, inputs * sizeof(double));
  qsort(ascending, inputs, sizeof(double), pt_compare_doubles);
  double spare = total * NEGLIGIBLE_CHANNELS * NEGLIGIBLE_CHANNELS;
  int gone = 0;
  while ((spare -= ascending[gone]) >= 0)
    gone++;
  if ((gint64)gone * outputs < (gint64)OUTPUTS_OF_PICKING * inputs)
    return NULL;
  return list_at_least(squares, inputs, ascending[gone]);
}
