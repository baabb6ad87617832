#include "core/model/prefix.h"

#include "core/order.h"

#include <math.h>
#include <stdlib.h>

/* The least deviation that a frame states, and the least ratio of a spread to it. */
#define LEAST 1e-3

static double quantile(const double *sorted, int count, double level) {
  double rank = level * (count - 1);
  int below = (int)rank;
  return sorted[below] + (sorted[below + 1] - sorted[below]) * (rank - below);
}

typedef struct {
  double deviation, interquartile;
} Spread;

/* In `unit`. The values are halved, so that no difference overflows. */
static Spread find_spread(const double *values, int length, double unit) {
  g_autofree double *halves = g_new(double, length + 1);
  int count = 0;
  for (int i = 0; i < length; i++)
    if (!isnan(values[i]))
      halves[count++] = values[i] / 2;
  if (count < 2)
    return (Spread){0};
  qsort(halves, count, sizeof *halves, pt_compare_doubles);
  return (Spread){pt_scale_fit(halves, count, FALSE).deviation / unit * 2,
                  (quantile(halves, count, 0.75) - quantile(halves, count, 0.25)) / unit * 2};
}

void pt_prefix_describe(float *frame, const double *history, int length, PtScale scale) {
  const double *end = history + length;
  while (length > 0 && isnan(end[-length]))
    length--;
  double unit = MAX(scale.deviation, LEAST);
  *frame++ = (float)asinh(CLAMP(scale.mean / unit, -G_MAXDOUBLE, G_MAXDOUBLE));
  *frame++ = (float)copysign(log1p(fabs(scale.mean)), scale.mean);
  *frame++ = (float)log(unit);
  *frame++ = (float)(scale.deviation < LEAST);
  for (int share = 1; share <= 8; share *= 2) {
    Spread spread = find_spread(end - length / share, length / share, unit);
    if (share > 1)
      *frame++ = (float)log(MAX(spread.deviation, LEAST));
    *frame++ = (float)log(MAX(spread.interquartile, LEAST));
  }
}

/* How many patches before REG the row begins; 1 if it does not count. */
static int patches_back(const PtTokens *tokens, const PtTokenRow *row, gboolean empty_rows_anchor) {
  if (row->n_context == row->n_prefix)
    return empty_rows_anchor ? row->reg_position : 1;
  return row->reg_position - g_array_index(tokens->positions, int, row->first + row->n_prefix);
}

void pt_prefix_place(PtTokens *tokens, gboolean empty_rows_anchor) {
  const PtTokenRow *rows = pt_tokens_row(tokens, 0);
  for (guint first = 0, end = 0; first < tokens->rows->len; first = end) {
    int back = 0;
    for (; end < tokens->rows->len && rows[end].group == rows[first].group; end++) {
      int own = patches_back(tokens, rows + end, empty_rows_anchor);
      back = MAX(back, own);
    }
    for (const PtTokenRow *row = rows + first; row < rows + end; row++)
      for (int i = 0; i < row->n_prefix; i++)
        g_array_index(tokens->positions, int, row->first + i) = row->reg_position - back - 1;
  }
}
