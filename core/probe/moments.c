#include "core/probe/moments.h"

#include <math.h>

/* Rows that are multiplied in one sweep over the products, which may not fit the cache. */
#define BLOCK 4

PtMoments *pt_moments_new(int width) {
  PtMoments *self = g_new(PtMoments, 1);
  *self = (PtMoments){width, 0, g_new0(double, width), pt_doubles_new(width, width)};
  return self;
}

void pt_moments_free(PtMoments *self) {
  g_free(self->mean);
  g_free(self->products);
  g_free(self);
}

/* Welford's update: the outer product of `deviation` is what the row adds to the products. */
static void take_row(PtMoments *self, PtDoubles *const *parts, int count, int row,
                     double *deviation) {
  double weight = sqrt(self->count / (self->count + 1)), *mean = self->mean;
  self->count++;
  for (int part = 0; part < count; part++)
    for (int i = 0; i < parts[part]->columns; i++, mean++) {
      double distance = pt_doubles_row(parts[part], row)[i] - *mean;
      *deviation++ = weight * distance;
      *mean += distance / self->count;
    }
}

static void add_products(PtDoubles *products, const PtDoubles *block) {
  const double *a = pt_doubles_row(block, 0), *b = pt_doubles_row(block, 1),
               *c = pt_doubles_row(block, 2), *d = pt_doubles_row(block, 3);
  for (int i = 0; i < products->rows; i++) {
    double *restrict sums = pt_doubles_row(products, i);
    const double own[BLOCK] = {a[i], b[i], c[i], d[i]};
    for (int j = i; j < products->columns; j++)
      sums[j] += own[0] * a[j] + own[1] * b[j] + own[2] * c[j] + own[3] * d[j];
  }
}

void pt_moments_add(PtMoments *self, PtDoubles *const *parts, int count) {
  for (int first = 0; first < parts[0]->rows; first += BLOCK) {
    g_autoptr(PtDoubles) block = pt_doubles_new(BLOCK, self->width);
    for (int i = 0; i < MIN(BLOCK, parts[0]->rows - first); i++)
      take_row(self, parts, count, first + i, pt_doubles_row(block, i));
    add_products(self->products, block);
  }
}

static double product(const PtMoments *self, int i, int j) {
  return pt_doubles_row(self->products, MIN(i, j))[MAX(i, j)];
}

PtDoubles *pt_moments_shares(const PtMoments *self, PtColumnSpan span) {
  double trace = 0;
  for (int i = span.first; i < span.first + span.count; i++)
    trace += product(self, i, i);
  PtDoubles *shares = trace > 0 ? pt_doubles_new(span.count, span.count) : NULL;
  for (int i = 0; shares && i < span.count; i++)
    for (int j = 0; j < span.count; j++)
      pt_doubles_row(shares, i)[j] = product(self, span.first + i, span.first + j) / trace;
  return shares;
}

static double frobenius_norm(const PtMoments *self, PtColumnSpan rows, PtColumnSpan columns) {
  double squares = 0;
  for (int i = rows.first; i < rows.first + rows.count; i++)
    for (int j = columns.first; j < columns.first + columns.count; j++)
      squares += product(self, i, j) * product(self, i, j);
  return sqrt(squares);
}

double pt_moments_cka(const PtMoments *self, PtColumnSpan a, PtColumnSpan b) {
  double cross = frobenius_norm(self, a, b);
  double own = frobenius_norm(self, a, a) * frobenius_norm(self, b, b);
  return own > 0 ? cross * cross / own : NAN;
}
